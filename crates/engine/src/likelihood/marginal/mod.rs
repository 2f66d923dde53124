//! A likelihood averaged over draws, before calibration. Several likelihoods share each form.

mod counts;
mod durations;
mod gammas;
mod gaussians;
mod solve;

use std::slice::ChunksExact;

use super::Link;
use crate::base::standard_normal;
pub(super) use counts::Counts;
pub(super) use durations::Durations;
pub(super) use gammas::{GammaPart, Gammas};
pub(super) use gaussians::{Gaussians, Spread, Wide};

/// The distribution of one row. Its levels are normal scores, Φ⁻¹(u), which keep their digits in both tails.
pub(crate) trait Marginal: Send + Sync {
    /// Moves to the row with these outputs of each draw. For a number, adds each draw's `moments`.
    fn set(&mut self, draws: ChunksExact<f64>, offset: f64, moments: &mut Vec<Moments>);

    /// The score of the probability of `y` or less.
    fn score(&self, y: f64) -> f64;

    /// The least value that has this score.
    fn quantile(&self, score: f64) -> f64;

    /// The score as exactly as it can be had, and the size up to which to trust it.
    fn precise_score(&self, y: f64) -> (f64, f64) {
        // Merged draws are a poor guide to the far tails.
        (self.score(y), 5.0)
    }

    /// The probability of each class. A number has none.
    fn probabilities(&self) -> &[f64] {
        &[]
    }
}

/// The mean of one draw's likelihood, and its variance less what [`noise_weight`] discounts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moments {
    pub mean: f64,
    pub variance: f64,
}

/// How much of a mixture's wide part counts towards the noise: nearly all, unless its `share` is under 0.2%.
///
/// Where the noise has no outliers that share shrinks, and then nothing in the data limits the part's width.
#[inline(always)]
fn noise_weight(share: f32) -> f32 {
    let square = (share / 0.002) * (share / 0.002);
    square * square / (1.0 + square * square)
}

/// The mean probability of each class.
pub(super) struct Classes {
    link: Link,
    probabilities: Vec<f64>,
}

impl Classes {
    pub fn boxed(link: Link, classes: usize) -> Box<dyn Marginal> {
        Box::new(Self { link, probabilities: vec![0.0; classes] })
    }
}

impl Marginal for Classes {
    fn set(&mut self, draws: ChunksExact<f64>, _: f64, _: &mut Vec<Moments>) {
        // The draws stand in for rows, so that these are the very numbers of a prediction without a distribution.
        let (count, width) = (draws.len(), draws.clone().next().map_or(0, <[f64]>::len));
        let (mut runs, mut each) = (vec![0.0; width * count], vec![0.0; self.probabilities.len() * count]);
        for (draw, outputs) in draws.enumerate() {
            outputs.iter().enumerate().for_each(|(output, &it)| runs[output * count + draw] = it as f32);
        }
        self.link.add_means((&mut runs, count), None, &mut each);
        let classes = self.probabilities.iter_mut().zip(each.chunks_exact(count));
        classes.for_each(|(mean, run)| *mean = run.iter().sum::<f64>() / count as f64);
    }

    fn score(&self, y: f64) -> f64 {
        standard_normal::score(self.probabilities.iter().take((y + 1.0) as usize).sum())
    }

    fn quantile(&self, score: f64) -> f64 {
        let mut rest = standard_normal::cdf(score);
        let reached = self.probabilities.iter().position(|probability| {
            rest -= probability;
            rest <= 0.0
        });
        reached.unwrap_or(self.probabilities.len() - 1) as f64
    }

    fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }
}
