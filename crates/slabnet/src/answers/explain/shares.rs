//! Each column's share of the variance of a draw, and that of pairs: Sobol' indices by quasi-Monte Carlo.
//!
//! Columns are drawn independently of each other from the background. Every draw sees the same points, so the
//! spread between draws is the posterior's and not that of the integration. What the background misses of each
//! column's rare values is then added, for one column at a time.

use std::collections::HashMap;

use slabnet_engine::{
    base::{data::Matrix, parallel, sort::sortable},
    posterior::ensemble::thinned,
};

use super::{Surface, mean_and_sd};

const BLOCK_ROWS: usize = 256;
/// Multiplications. Past this there are fewer points, then fewer draws, and then fewer points still.
const BUDGET: usize = 8_000_000_000;
const BLOCKS: (usize, usize) = (2, 32);
/// With fewer blocks a share can be off by 0.05, which no interval shows.
const ENOUGH_BLOCKS: usize = 8;
const DRAWS: (usize, usize) = (16, 48);
/// A column's rare values are set against so many of its usual ones, on this range of rows.
const USUAL: usize = 32;
const RARE_ROWS: (usize, usize) = (2, 16);
/// Pairs are sought among this many columns.
const MOST_PAIRED: usize = 6;

/// One figure for each response.
type Figures = Vec<f64>;

/// The shares in one draw. A feature or a pair that it does not read is absent.
#[derive(Default)]
pub(super) struct Shares {
    /// What the feature explains alone.
    pub first_order: HashMap<usize, Figures>,
    /// What it explains alone or with others.
    pub total: HashMap<usize, Figures>,
    /// What takes both features, with or without others.
    pub pairs: HashMap<[usize; 2], Figures>,
}

/// The shares in each of a sample of the draws, on the current pool.
pub(super) fn measure(surface: &Surface) -> Vec<Shares> {
    let affordable = BUDGET / (surface.sweep_cost(1) * BLOCK_ROWS);
    let draws = thinned(surface.draws(), (affordable / ENOUGH_BLOCKS).clamp(DRAWS.0, DRAWS.1));
    let blocks = (affordable / draws.len()).clamp(BLOCKS.0, BLOCKS.1);
    let design = Design::new(surface);
    let mut shares = parallel::map(&draws, |&draw| design.singles(draw, blocks));
    let paired = most_interacting(&surface.features(), &shares);
    let with_draws = shares.iter_mut().zip(&draws);
    parallel::map(with_draws, |(shares, &draw)| {
        shares.pairs = design.pairs(draw, blocks.div_ceil(4), &paired)
    });
    shares
}

/// The features whose total share most exceeds their own, in order.
fn most_interacting(features: &[usize], draws: &[Shares]) -> Vec<usize> {
    let excess = |feature: &usize| {
        let sum = |shares: &HashMap<usize, Figures>| shares.get(feature).map_or(0.0, |it| it.iter().sum());
        draws.iter().map(|draw| sum(&draw.total) - sum(&draw.first_order)).sum::<f64>()
    };
    let mut ranked: Vec<(usize, f64)> = features.iter().map(|feature| (*feature, excess(feature))).collect();
    ranked.sort_by_cached_key(|it| sortable(-it.1));
    let mut chosen: Vec<usize> = ranked.into_iter().take(MOST_PAIRED).map(|(feature, _)| feature).collect();
    chosen.sort_unstable();
    chosen
}

/// Two independent sequences of rows, from multiples of the square roots of primes.
struct Design<'a> {
    surface: &'a Surface<'a>,
    /// For each feature that is read: its step in each sequence, and the background rows in order of its value.
    axes: HashMap<usize, ([f64; 2], Vec<usize>)>,
}

impl<'a> Design<'a> {
    fn new(surface: &'a Surface<'a>) -> Self {
        let is_prime = |number: &u32| (2..=number.isqrt()).all(|factor| !number.is_multiple_of(factor));
        let mut steps = (2..).filter(is_prime).map(|prime| f64::from(prime).sqrt().fract());
        let axis = |feature: usize| {
            let values = surface.model.sketch.background.values(feature);
            let mut order: Vec<usize> = (0..values.len()).collect();
            order.sort_by_cached_key(|&it| sortable(values[it]));
            (feature, ([(); 2].map(|()| steps.next().unwrap_or_default()), order))
        };
        Self { surface, axes: surface.features().into_iter().map(axis).collect() }
    }

    /// Puts `feature` of one block of a `sequence` in `x`.
    fn place(&self, x: &mut Matrix, feature: usize, sequence: usize, block: usize) {
        let (steps, order) = &self.axes[&feature];
        self.surface.borrow(x, feature, |row| {
            let share = ((block * BLOCK_ROWS + row + 1) as f64 * steps[sequence]).fract();
            order[((share * order.len() as f64) as usize).min(order.len() - 1)]
        });
    }

    /// Puts one block of a `sequence` in `x`, and gives the responses of `draw`.
    fn start(&self, x: &mut Matrix, draw: usize, sequence: usize, block: usize) -> Vec<f64> {
        self.surface.reads[draw].iter().for_each(|&feature| self.place(x, feature, sequence, block));
        self.surface.respond(draw, x)
    }

    /// The responses when `features` come from the second sequence, and the rest of `x` from the first.
    fn swap(&self, x: &mut Matrix, draw: usize, features: &[usize], block: usize) -> Vec<f64> {
        features.iter().for_each(|&feature| self.place(x, feature, 1, block));
        let responses = self.surface.respond(draw, x);
        features.iter().for_each(|&feature| self.place(x, feature, 0, block));
        responses
    }

    /// Saltelli's estimator of the first-order shares, and Jansen's of the total ones.
    fn singles(&self, draw: usize, blocks: usize) -> Shares {
        let mut x = self.surface.model.encoder.matrix(BLOCK_ROWS);
        let (mut shares, mut variances) = (Shares::default(), Figures::new());
        for block in 0..blocks {
            let second = self.start(&mut x, draw, 1, block);
            let first = self.start(&mut x, draw, 0, block);
            let centres: Figures =
                second.chunks_exact(BLOCK_ROWS).map(|run| mean_and_sd(run.iter().copied()).0).collect();
            add(&mut variances, first.len(), |at| (first[at] - second[at]).powi(2) / 2.0);
            for &feature in &self.surface.reads[draw] {
                let mixed = self.swap(&mut x, draw, &[feature], block);
                let change = |at: usize| mixed[at] - first[at];
                let own = |at: usize| (second[at] - centres[at / BLOCK_ROWS]) * change(at);
                add(shares.first_order.entry(feature).or_default(), first.len(), own);
                add(shares.total.entry(feature).or_default(), first.len(), |at| change(at).powi(2) / 2.0);
            }
        }
        for &feature in &self.surface.reads[draw] {
            for (response, [alone, total]) in self.of_rare(draw, feature).into_iter().enumerate() {
                let points = (blocks * BLOCK_ROWS) as f64;
                variances[response] += points * total;
                shares.first_order.entry(feature).and_modify(|sums| sums[response] += points * alone);
                shares.total.entry(feature).and_modify(|sums| sums[response] += points * total);
            }
        }
        shares.total.values_mut().for_each(|sums| divide(sums, &variances));
        for (feature, sums) in &mut shares.first_order {
            divide(sums, &variances);
            sums.iter_mut().zip(&shares.total[feature]).for_each(|(own, total)| *own = own.min(*total));
        }
        shares
    }

    /// For each response, what the rare values of `feature` add to the variance that it explains alone and in all.
    fn of_rare(&self, draw: usize, feature: usize) -> Vec<[f64; 2]> {
        let Surface { model, background, .. } = self.surface;
        let excesses = model.sketch.background.excesses(feature, &model.encoder.features[feature]);
        if excesses.is_empty() {
            return Vec::new();
        }
        let (cells, order) = (model.sketch.background.values(feature), &self.axes[&feature].1);
        let usual: Vec<f64> = thinned(order.len(), USUAL).into_iter().map(|at| cells[order[at]]).collect();
        let values = usual.iter().copied().chain(excesses.iter().map(|it| it.value.unwrap_or(f64::NAN)));
        let rows = (4 * BLOCK_ROWS / (USUAL + excesses.len())).clamp(RARE_ROWS.0, RARE_ROWS.1);
        let values: Vec<f64> = values.flat_map(|value| [value].repeat(rows)).collect();
        let mut responses = vec![Vec::new(); self.surface.responses.len()];
        for values in values.chunks(rows * (BLOCK_ROWS / rows)) {
            let mut x = background
                .select_rows(&(0..values.len()).map(|at| at % rows % background.rows()).collect::<Vec<_>>());
            self.surface.set(&mut x, feature, values);
            let found = self.surface.respond(draw, &x);
            responses.iter_mut().zip(found.chunks_exact(values.len())).for_each(|(all, own)| all.extend(own));
        }
        let added_variance = |height: &dyn Fn(usize) -> f64| {
            let centre = mean_and_sd((0..usual.len()).map(height)).0;
            let moment = |power: i32| -> f64 {
                let terms = excesses.iter().zip(usual.len()..);
                terms.map(|(excess, at)| excess.share * (height(at) - centre).powi(power)).sum()
            };
            moment(2) - moment(1).powi(2)
        };
        let of_response = |run: Vec<f64>| {
            let alone = added_variance(&|at| mean_and_sd(run[at * rows..][..rows].iter().copied()).0);
            [alone, mean_and_sd((0..rows).map(|row| added_variance(&|at| run[at * rows + row]))).0]
        };
        responses.into_iter().map(of_response).collect()
    }

    /// Liu and Owen's estimator, which is exactly zero for a pair that only adds up.
    fn pairs(&self, draw: usize, blocks: usize, among: &[usize]) -> HashMap<[usize; 2], Figures> {
        let mut x = self.surface.model.encoder.matrix(BLOCK_ROWS);
        let read: Vec<usize> =
            among.iter().copied().filter(|it| self.surface.reads[draw].contains(it)).collect();
        let (mut pairs, mut variances) = (HashMap::<_, Figures>::new(), Figures::new());
        for block in 0..blocks {
            let second = self.start(&mut x, draw, 1, block);
            let first = self.start(&mut x, draw, 0, block);
            add(&mut variances, first.len(), |at| (first[at] - second[at]).powi(2) / 2.0);
            let alone: Vec<_> = read.iter().map(|&it| self.swap(&mut x, draw, &[it], block)).collect();
            for (one, other) in (0..read.len()).flat_map(|other| (0..other).map(move |one| (one, other))) {
                let pair = [read[one], read[other]];
                let both = self.swap(&mut x, draw, &pair, block);
                let contrast = |at: usize| both[at] - alone[one][at] - alone[other][at] + first[at];
                add(pairs.entry(pair).or_default(), first.len(), |at| contrast(at).powi(2) / 4.0);
            }
        }
        pairs.values_mut().for_each(|sums| divide(sums, &variances));
        pairs
    }
}

/// Adds `term` at each of a block's `places` to the sum of its response.
fn add(sums: &mut Figures, places: usize, term: impl Fn(usize) -> f64) {
    sums.resize(places / BLOCK_ROWS, 0.0);
    for (response, sum) in sums.iter_mut().enumerate() {
        *sum += (response * BLOCK_ROWS..(response + 1) * BLOCK_ROWS).map(&term).sum::<f64>();
    }
}

fn divide(sums: &mut [f64], variances: &[f64]) {
    for (sum, &variance) in sums.iter_mut().zip(variances) {
        *sum = if variance > 0.0 { (*sum / variance).clamp(0.0, 1.0) } else { 0.0 };
    }
}
