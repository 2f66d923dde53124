//! Gibbs sampling of which [`Effects`] are in the spike and which in the slab, with their sizes integrated out.

use faer::{
    Accum, Mat, Par, Side,
    linalg::{
        matmul::matmul,
        solvers::{DenseSolveCore, Llt},
    },
};
use rand::RngExt;

use super::effects::Effects;
use crate::base::{
    linear::{add_scaled, dot, product, view},
    random::Random,
};

/// The narrowest and the widest spike, in standard errors. No number of rows tells the narrowest from none, and a
/// column is plain to see at three times the widest. The prior is even in the log.
const WIDTHS: [f64; 2] = [0.3, 1.5];
/// A neighbour's spike is a point, as nearly as the arithmetic allows. Its share of the background is in the draw already.
/// And it was picked for imitating a column that is read, so a few hundred would add up to any effect of that one.
const POINT: f64 = 0.02;
/// The slab has a Cauchy's tails. It mixes normals with these sds and shares. The unit is a standard error, or the width
/// of a spike that is wider than one.
const SLABS: [(f64, f64); 6] =
    [(4.0, 0.42), (11.0, 0.38), (30.0, 0.14), (90.0, 0.04), (300.0, 0.015), (1500.0, 0.005)];
/// However many columns stand out, the prior odds of another are at most these. It needs evidence of its own, and its
/// shape was fitted to the same rows.
const MOST_ODDS: f64 = 0.5;
/// The sweeps over the columns after each move of the width.
const SWEEPS: usize = 4;
/// The moves that burn in the first effects. Later ones get one, as they are much like the last.
const FIRST_MOVES: usize = 3;

/// The state, which goes on from one draw to the next.
pub(super) struct TwoGroups {
    /// For each effect, its place among [`SLABS`] unless it is in the spike.
    slabs: Vec<Option<usize>>,
    is_neighbour: Vec<bool>,
    width: f64,
    is_widest: bool,
    /// The columns in all. Their share in the slab has an even prior, as in Scott and Berger's allowance for many tests.
    columns: usize,
    has_run: bool,
}

/// The posterior of the sizes, given the variance of each.
struct Posterior {
    variances: Vec<f64>,
    covariance: Mat<f64>,
    means: Vec<f64>,
}

impl TwoGroups {
    /// For some effects among more `columns`, given whether each `is_neighbour`. If it `is_widest`, the spike stays so.
    pub fn new(is_neighbour: &[bool], columns: usize, is_widest: bool) -> Self {
        let width = if is_widest { WIDTHS[1] } else { 1.0 };
        Self {
            slabs: vec![None; is_neighbour.len()],
            is_neighbour: is_neighbour.to_vec(),
            width,
            is_widest,
            columns,
            has_run: false,
        }
    }

    pub fn is_in_slab(&self, at: usize) -> bool {
        self.slabs[at].is_some()
    }

    /// Brings the state into line with new `effects`.
    pub fn burn_in(&mut self, effects: &Effects, random: &mut Random) {
        let moves = if std::mem::replace(&mut self.has_run, true) { 1 } else { FIRST_MOVES };
        (0..moves).for_each(|_| _ = self.chances(effects, random));
    }

    /// The chance of each of `effects` to be in the slab, as the mean of its conditional chances.
    pub fn chances(&mut self, effects: &Effects, random: &mut Random) -> Vec<f64> {
        let mut sums = vec![0.0; self.slabs.len()];
        let Some(mut posterior) = self.move_width(effects, random) else {
            return (0..sums.len()).map(|at| f64::from(self.is_in_slab(at))).collect();
        };
        for _ in 0..SWEEPS {
            for (at, sum) in sums.iter_mut().enumerate() {
                *sum += self.redraw(at, effects, &mut posterior, random);
            }
            self.swap(effects, &mut posterior, random);
        }
        sums.into_iter().map(|sum| (sum / SWEEPS as f64).min(1.0)).collect()
    }

    /// A Metropolis step. Gives the posterior after it, unless rounding has spoilt the effects.
    fn move_width(&mut self, effects: &Effects, random: &mut Random) -> Option<Posterior> {
        let at_width = |width: f64| {
            let variances: Vec<f64> =
                self.slabs.iter().enumerate().map(|(at, &slab)| self.variance(at, slab, width)).collect();
            evidence(effects, &variances).map(|(log, factor)| (log, factor, variances, width))
        };
        let (mut present, width) =
            (at_width(self.width)?, self.width * random.random_range(-0.7..0.7_f64).exp());
        if !self.is_widest && (WIDTHS[0]..WIDTHS[1]).contains(&width) {
            let least = present.0 + random.random::<f64>().ln();
            present = at_width(width).filter(|it| it.0 > least).unwrap_or(present);
        }
        let (_, factor, variances, width) = present;
        let covariance = factor.inverse();
        self.width = width;
        Some(Posterior {
            means: product(covariance.as_ref(), view(&effects.pulls, variances.len())),
            variances,
            covariance,
        })
    }

    /// Draws the group of one effect, and gives its chance of the slab.
    fn redraw(
        &mut self,
        at: usize,
        effects: &Effects,
        posterior: &mut Posterior,
        random: &mut Random,
    ) -> f64 {
        let others = self.slabs.iter().flatten().count() - usize::from(self.is_in_slab(at));
        let odds = (others + 1) as f64 / (self.columns - others) as f64;
        let odds = odds.min(MOST_ODDS) * self.dilution(effects, at, at);
        let (spread, mean) = (posterior.covariance[(at, at)], posterior.means[at]);
        let gain = |slab| gain((spread, mean), posterior.variances[at], self.variance(at, slab, self.width));
        let slabs = SLABS.iter().enumerate().map(|(slab, (_, share))| (odds * share).ln() + gain(Some(slab)));
        let (choice, chances) = choose(slabs.chain([gain(None)]).collect(), random);
        self.set(at, (choice < SLABS.len()).then_some(choice), posterior);
        1.0 - chances[SLABS.len()]
    }

    /// Takes effects out of the slab one at a time, and gives the place to any in the spike by its exact odds.
    fn swap(&mut self, effects: &Effects, posterior: &mut Posterior, random: &mut Random) {
        let mut members: Vec<usize> = (0..self.slabs.len()).filter(|&at| self.is_in_slab(at)).collect();
        let spikes: Vec<f64> = (0..self.slabs.len()).map(|at| self.variance(at, None, self.width)).collect();
        for _ in 0..members.len() {
            let place = random.random_range(0..members.len());
            let (from, slab) = (members[place], self.slabs[members[place]]);
            let (factor, column) =
                (posterior.factor(from, spikes[from]), posterior.covariance.col_as_slice(from));
            let of_taker = |at: usize| {
                let spread = posterior.covariance[(at, at)] - factor * column[at] * column[at];
                let mean = posterior.means[at] - factor * column[at] * posterior.means[from];
                let is_free = at == from || !self.is_in_slab(at);
                if is_free {
                    gain((spread, mean), spikes[at], posterior.variances[from])
                        - gain((spread, mean), spikes[at], spikes[at])
                        + self.dilution(effects, at, from).ln()
                } else {
                    f64::NEG_INFINITY
                }
            };
            members[place] = choose((0..self.slabs.len()).map(of_taker).collect(), random).0;
            if members[place] != from {
                self.set(members[place], slab, posterior);
                self.set(from, None, posterior);
            }
        }
    }

    /// The prior's factor for one effect beside those in the slab, apart from one that is `leaving`.
    fn dilution(&self, effects: &Effects, at: usize, leaving: usize) -> f64 {
        let others = effects.correlations.col_as_slice(at).iter().zip(&self.slabs).enumerate();
        others
            .filter(|&(other, (_, slab))| slab.is_some() && other != leaving)
            .map(|(_, (&it, _))| dilution(it))
            .product()
    }

    fn variance(&self, at: usize, slab: Option<usize>, width: f64) -> f64 {
        let spike = if self.is_neighbour[at] { POINT } else { width };
        slab.map_or(spike, |slab| SLABS[slab].0 * width.max(1.0)).powi(2)
    }

    fn set(&mut self, at: usize, slab: Option<usize>, posterior: &mut Posterior) {
        if std::mem::replace(&mut self.slabs[at], slab) == slab {
            return;
        }
        let (new, column) =
            (self.variance(at, slab, self.width), posterior.covariance.col_as_slice(at).to_vec());
        let (factor, mean) = (posterior.factor(at, new), posterior.means[at]);
        add_scaled(&mut posterior.means, -factor * mean, &column);
        let column = view(&column, column.len());
        matmul(&mut posterior.covariance, Accum::Add, column, column.transpose(), -factor, Par::Seq);
        posterior.variances[at] = new;
    }
}

impl Posterior {
    /// Sherman and Morrison's factor for a `new` variance of one size.
    fn factor(&self, at: usize, new: f64) -> f64 {
        let change = new.recip() - self.variances[at].recip();
        change / (1.0 + change * self.covariance[(at, at)])
    }
}

/// The prior's factor on two effects in the slab with this `correlation`. No rows can speak against a second column that
/// was given the first one's shape, so the prior must, as in George's dilution priors.
fn dilution(correlation: f64) -> f64 {
    (1.0 - correlation.powi(16)).max(1e-6).sqrt()
}

/// The log of the marginal likelihood under these `variances`, up to a constant, and the factor of the precision.
fn evidence(Effects { correlations, pulls }: &Effects, variances: &[f64]) -> Option<(f64, Llt<f64>)> {
    let (mut precision, mut whitened) =
        (correlations.clone(), Mat::from_fn(pulls.len(), 1, |at, _| pulls[at]));
    variances.iter().enumerate().for_each(|(at, variance)| precision[(at, at)] += variance.recip());
    let factor = precision.llt(Side::Lower).ok()?;
    factor.L().solve_lower_triangular_in_place(&mut whitened);
    let volume: f64 =
        variances.iter().enumerate().map(|(at, it)| (it * factor.L()[(at, at)].powi(2)).ln()).sum();
    let log = (dot(whitened.col_as_slice(0), whitened.col_as_slice(0)) - volume) / 2.0;
    log.is_finite().then_some((log, factor))
}

/// The same, up to another constant, when a size with this posterior under an `old` variance gets a `new` one.
fn gain((spread, mean): (f64, f64), old: f64, new: f64) -> f64 {
    let precision = (spread.recip() - old.recip()).max(0.0);
    ((mean / spread).powi(2) / (precision + new.recip()) - (precision * new).ln_1p()) / 2.0
}

/// One of some options with these `logs` of their odds, and the chance of each.
fn choose(mut logs: Vec<f64>, random: &mut Random) -> (usize, Vec<f64>) {
    let most = logs.iter().copied().fold(f64::MIN, f64::max);
    logs.iter_mut().for_each(|it| *it = (*it - most).exp());
    let (total, mut left) = (logs.iter().sum::<f64>(), random.random::<f64>());
    logs.iter_mut().for_each(|it| *it /= total);
    let is_reached = |chance: &f64| {
        left -= chance;
        left < 0.0
    };
    (logs.iter().position(is_reached).unwrap_or(logs.len() - 1), logs)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        base::random::random,
        posterior::diagnostics::{mean, standard_error},
    };

    fn effects(correlation: impl Fn(usize, usize) -> f64, sizes: &[f64]) -> Effects {
        let correlations =
            Mat::from_fn(sizes.len(), sizes.len(), |a, b| if a == b { 1.0 } else { correlation(a, b) });
        Effects { pulls: product(correlations.as_ref(), view(sizes, sizes.len())), correlations }
    }

    fn sampled(effects: &Effects, columns: usize) -> Vec<(f64, f64)> {
        sampled_with(effects, &vec![false; effects.pulls.len()], columns)
    }

    /// The mean chance of each effect, and its Monte Carlo error.
    fn sampled_with(effects: &Effects, is_neighbour: &[bool], columns: usize) -> Vec<(f64, f64)> {
        let of_chain = |chain: u64| {
            let (mut state, random) = (TwoGroups::new(is_neighbour, columns, false), &mut random(0, chain));
            let mut sums = vec![0.0; effects.pulls.len()];
            (0..10).for_each(|_| state.burn_in(effects, random));
            (0..200).for_each(|_| add_scaled(&mut sums, 0.005, &state.chances(effects, random)));
            sums
        };
        let chains: Vec<Vec<f64>> = (0..30).map(of_chain).collect();
        let own = (0..effects.pulls.len()).map(|at| chains.iter().map(|it| it[at]).collect::<Vec<_>>());
        own.map(|it| (mean(&it), standard_error(&it))).collect()
    }

    #[test]
    fn it_agrees_with_the_sum_over_every_state() {
        let effects = effects(|a, b| if a + b == 1 { 0.9 } else { 0.2 }, &[6.0, 0.0, 2.5]);
        let (mut sums, mut total, options) = ([0.0; 3], 0.0, SLABS.len() + 1);
        let prior_of = TwoGroups::new(&[false, true, false], 5, false);
        for (state, step) in (0..options.pow(3)).flat_map(|state| (0..40).map(move |step| (state, step))) {
            let slabs = [0, 1, 2].map(|at| (state / options.pow(at) % options).checked_sub(1));
            let width = WIDTHS[0] * (WIDTHS[1] / WIDTHS[0]).powf((f64::from(step) + 0.5) / 40.0);
            // A set of k among five has the weight k! (5 − k)!, until the odds reach their bound.
            let prior = [120.0, 24.0, 12.0, 12.0 * MOST_ODDS][slabs.iter().flatten().count()]
                * if slabs[0].and(slabs[1]).is_some() { dilution(0.9) } else { 1.0 }
                * slabs.iter().flatten().map(|&slab| SLABS[slab].1).product::<f64>();
            let variances = [0, 1, 2].map(|at| prior_of.variance(at, slabs[at], width));
            let weight = prior * evidence(&effects, &variances).unwrap().0.exp();
            total += weight;
            sums.iter_mut().zip(slabs).for_each(|(sum, slab)| *sum += weight * f64::from(slab.is_some()));
        }
        for ((found, error), sum) in sampled_with(&effects, &prior_of.is_neighbour, 5).into_iter().zip(sums) {
            assert!((found - sum / total).abs() < 4.0 * error, "{found} ± {error} for {}", sum / total);
        }
    }

    #[test]
    fn a_copy_takes_half_of_a_strong_effect_among_thousands_of_columns() {
        for (found, error) in sampled(&effects(|_, _| 1.0, &[200.0, 0.0]), 5000) {
            assert!((found - 0.5).abs() < 4.0 * error && error < 0.02, "{found} ± {error}");
        }
    }

    #[test]
    fn many_neighbours_do_not_add_up_to_the_effect_that_they_imitate() {
        let effects =
            effects(|a, b| if a.min(b) == 0 { 0.7 } else { 0.49 }, &[&[12.0][..], &[0.0; 40]].concat());
        let is_neighbour = Vec::from_iter((0..41).map(|at| at > 0));
        let [picked, usual] = [sampled_with(&effects, &is_neighbour, 4000), sampled(&effects, 4000)];
        assert!(picked[0].0 > 0.95 && usual[0].0 < 0.5, "{:?} and {:?}", picked[0], usual[0]);
    }

    #[test]
    fn a_size_stands_out_among_zeros_and_not_among_its_like() {
        let first =
            |others: f64| sampled(&effects(|_, _| 0.0, &[&[4.5][..], &[others; 19]].concat()), 20)[0].0;
        assert!(first(0.0) > 0.9 && first(2.0) < 0.5, "{} and {}", first(0.0), first(2.0));
    }
}
