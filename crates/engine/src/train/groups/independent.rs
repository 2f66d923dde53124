//! Effects that are independent and normal: drawing them and their spread.

use rand::RngExt;
use rand_distr::{ChiSquared, StandardNormal};

use super::{
    cells::Cells,
    losses::{Direction, Losses},
};
use crate::base::random::Random;

/// The Metropolis steps for the spread given the effects. They read no row.
const SPREAD_STEPS: usize = 8;

/// Their prior.
pub(super) struct Independent {
    /// The mean of the spread's exponential prior.
    pub scale: f32,
    pub spread: f32,
}

impl Independent {
    /// Draws new `effects`, whose rows have had this `information`, and gives them with the present curvature in each.
    ///
    /// Until there are groups `in_use`, the spread stays wide. A network that has learned the groups by heart would
    /// shrink it, and that in turn would keep it from forgetting. Other groups get an effect too, but have no say.
    pub fn draw(
        &mut self,
        (losses, term): (&Losses, (&Cells, &Direction)),
        (effects, information): (&[f32], &[f32]),
        in_use: Option<&[usize]>,
        random: &mut Random,
    ) -> (Vec<f32>, Vec<f32>) {
        // A curvature is a secant over about half the noise each way.
        let reach =
            0.5 / (information.iter().sum::<f32>() / losses.data.rows() as f32).sqrt().max(1.0 / self.scale);
        let forward = self.proposals((losses, term), (effects, effects), reach);
        let (mut drawn, curvatures): (Vec<f32>, _) =
            forward.iter().map(|it| (it.draw(random), it.curvature)).unzip();
        let Some(used) = in_use else { return (drawn, curvatures) };

        let losses_at = |new: &[f32]| losses.of_cells(term, |cell| new[cell] - effects[cell]);
        let backward = self.proposals((losses, term), (effects, &drawn), reach);
        let (before, mut present) = (losses_at(effects), losses_at(&drawn));
        for (cell, (new, &old)) in drawn.iter_mut().zip(effects).enumerate() {
            let prior = 0.5 * f64::from((old * old - *new * *new) / self.spread.powi(2));
            let hastings = backward[cell].log_density(old) - forward[cell].log_density(*new);
            let is_accepted = random.random::<f64>().ln() < before[cell] - present[cell] + prior + hastings;
            if !is_accepted {
                (*new, present[cell]) = (old, before[cell]);
            }
        }
        let squares = used.iter().map(|&cell| f64::from(drawn[cell]).powi(2)).sum();
        self.spread = spread_given(used.len(), squares, (self.spread, self.scale), random);

        // Where the rows say little of each effect, the effects pin the spread. So both move together too.
        let step =
            2.0 / (used.iter().map(|&cell| information[cell]).sum::<f32>() + self.scale.powi(-2)).sqrt();
        let spread = (self.spread + step * random.sample::<f32, _>(StandardNormal)).abs();
        let stretched: Vec<f32> = drawn.iter().map(|effect| effect * (spread / self.spread)).collect();
        let after = losses_at(&stretched);
        let gain: f64 = used.iter().map(|&cell| present[cell] - after[cell]).sum();
        if random.random::<f64>().ln() < gain + f64::from((self.spread - spread) / self.scale)
            && is_usable(spread, self.scale)
        {
            (self.spread, drawn) = (spread, stretched);
        }
        (drawn, curvatures)
    }

    /// Those `from` some effects. No step is longer than the scale, since a loss that is nearly flat says little of
    /// where its minimum is.
    fn proposals(
        &self,
        (losses, (cells, direction)): (&Losses, (&Cells, &Direction)),
        (present, from): (&[f32], &[f32]),
        reach: f32,
    ) -> Vec<Proposal> {
        let [low, middle, high] = [-reach, 0.0, reach].map(|shift| {
            let by =
                |row: usize| from[cells.owners[row] as usize] - present[cells.owners[row] as usize] + shift;
            cells.sums(losses.slopes(direction, by).into_iter().map(f64::from))
        });
        let of_cell = |(cell, &effect): (usize, &f32)| {
            let curvature = ((high[cell] - low[cell]) as f32 / (2.0 * reach)).max(0.0);
            let precision = curvature + self.spread.powi(-2);
            let step = (middle[cell] as f32 + effect * self.spread.powi(-2)) / precision;
            Proposal { mean: effect - step.clamp(-self.scale, self.scale), precision, curvature }
        };
        from.iter().enumerate().map(of_cell).collect()
    }
}

/// Draws the effects of `outer` groups anew, and moves those of the `inner` ones so that every sum stays. Given the inner
/// effects alone, an outer one could hardly move. Each comes with its spread, and `parent` gives an inner group's outer one.
pub(super) fn reapportion(
    (outer, outer_spread): (&mut [f32], f32),
    (inner, inner_spread): (&mut [f32], f32),
    parent: impl Fn(usize) -> usize,
    random: &mut Random,
) {
    let mut sums = vec![(0.0, outer_spread.powi(-2)); outer.len()];
    for (cell, effect) in inner.iter_mut().enumerate() {
        *effect += outer[parent(cell)];
        let (pull, precision) = &mut sums[parent(cell)];
        (*pull, *precision) = (*pull + *effect * inner_spread.powi(-2), *precision + inner_spread.powi(-2));
    }
    for (effect, (pull, precision)) in outer.iter_mut().zip(sums) {
        *effect = Proposal { mean: pull / precision, precision, curvature: 0.0 }.draw(random);
    }
    inner.iter_mut().enumerate().for_each(|(cell, effect)| *effect -= outer[parent(cell)]);
}

/// Draws how much of their common level each of two crossed groupings has. No row's sum changes.
pub(super) fn trade_levels([one, other]: [(&mut [f32], f32); 2], random: &mut Random) {
    let pull = |(effects, spread): &(&mut [f32], f32)| effects.iter().sum::<f32>() / spread.powi(2);
    let precision = one.0.len() as f32 / one.1.powi(2) + other.0.len() as f32 / other.1.powi(2);
    let shift =
        Proposal { mean: (pull(&other) - pull(&one)) / precision, precision, curvature: 0.0 }.draw(random);
    one.0.iter_mut().for_each(|effect| *effect += shift);
    other.0.iter_mut().for_each(|effect| *effect -= shift);
}

/// Under this an effect would be lost in the rounding of its level.
fn is_usable(spread: f32, scale: f32) -> bool {
    spread > 1e-4 * scale
}

/// A new spread for `count` effects with this sum of `squares`, under an exponential prior with the mean `scale`.
pub(super) fn spread_given(
    count: usize,
    squares: f64,
    (spread, scale): (f32, f32),
    random: &mut Random,
) -> f32 {
    let log_density = |log: f64| {
        (1.0 - count as f64) * log - 0.5 * squares * (-2.0 * log).exp() - log.exp() / f64::from(scale)
    };
    let mut log = f64::from(spread).ln();
    // Among thousands of groups the steps below are too short to arrive, so first comes a draw that ignores the prior.
    if let Ok(freedom) = ChiSquared::new(count as f64 - 1.0) {
        let new = (squares / random.sample(freedom)).sqrt();
        if random.random::<f64>().ln() < (log.exp() - new) / f64::from(scale) && is_usable(new as f32, scale)
        {
            log = new.ln();
        }
    }
    for _ in 0..SPREAD_STEPS {
        let new = log + 1.7 / (count as f64 + 1.0).sqrt() * random.sample::<f64, _>(StandardNormal);
        if random.random::<f64>().ln() < log_density(new) - log_density(log)
            && is_usable(new.exp() as f32, scale)
        {
            log = new;
        }
    }
    log.exp() as f32
}

/// A normal distribution at the end of a Newton step, which under Gaussian noise is the effect's posterior.
struct Proposal {
    mean: f32,
    precision: f32,
    /// The rows' part of the precision.
    curvature: f32,
}

impl Proposal {
    fn draw(&self, random: &mut Random) -> f32 {
        self.mean + random.sample::<f32, _>(StandardNormal) / self.precision.sqrt()
    }

    fn log_density(&self, effect: f32) -> f64 {
        0.5 * f64::from(self.precision.ln() - self.precision * (effect - self.mean).powi(2))
    }
}
