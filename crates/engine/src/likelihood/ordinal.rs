//! Classes in order: a logistic variable falls between two cuts.
//!
//! The gaps between the cuts count as noise, so they are the same in every row until the data say otherwise.
//! Until then the odds are proportional.

use super::{
    batch::{BLOCK, Runs},
    bernoulli::log_probability,
    definition::*,
    marginal::Classes,
    special::probability,
};
use crate::base::{
    math::{clamp, exp, sigmoid},
    simd::vectorised,
};

/// The least and the greatest log of a gap.
pub const LOG_GAP: (f32, f32) = (-12.0, 5.0);

pub(super) struct Ordinal {
    pub classes: usize,
}

/// How often gap number `gap` counts towards cut number `cut`. The middle cut is at zero.
pub fn gap_in_cut(classes: usize, gap: usize, cut: usize) -> f64 {
    f64::from(gap < cut) - f64::from(gap < (classes - 2) / 2)
}

fn gap(output: f64) -> f64 {
    output.max(LOG_GAP.0.into()).min(LOG_GAP.1.into()).exp()
}

/// Writes the probability of each class.
pub(super) fn probabilities(outputs: &[f64], probabilities: &mut [f64]) {
    let classes = probabilities.len();
    probabilities[1..classes - 1].iter_mut().zip(&outputs[1..]).for_each(|(own, &output)| *own = gap(output));
    let mut cut = -outputs[0] - probabilities[1..][..(classes - 2) / 2].iter().sum::<f64>();
    probabilities[0] = probability(cut);
    for own in &mut probabilities[1..classes - 1] {
        let (above, gap) = (probability(-cut), *own);
        cut += gap;
        // A difference of two probabilities would lose its digits in the upper tail.
        *own = above * probability(cut) * -(-gap).exp_m1();
    }
    probabilities[classes - 1] = probability(-cut);
}

impl Definition for Ordinal {
    fn properties(&self) -> Properties {
        Properties {
            outputs: Outputs { mean: 1, noise: self.classes.saturating_sub(2), shared: 0 },
            support: Support::Classes(self.classes),
            link: Link::Cumulative(self.classes),
            loss: None,
            baseline: Likelihood::Softmax { classes: self.classes },
        }
    }

    fn log_density(&self, outputs: &[f64], Observed { y, .. }: Observed) -> f64 {
        let (class, last) = (y as usize, self.classes - 1);
        if class > last {
            return f64::NEG_INFINITY;
        }
        let (lower, middle) = (class.saturating_sub(1), (self.classes - 2) / 2);
        let between: f64 = outputs[1..][lower.min(middle)..lower.max(middle)].iter().map(|&it| gap(it)).sum();
        let cut = if lower < middle { -between } else { between } - outputs[0];
        if class == 0 || class == last {
            return log_probability(cut, class == 0);
        }
        let gap = gap(outputs[class]);
        log_probability(cut, false) + log_probability(cut + gap, true) + (-(-gap).exp_m1()).ln()
    }

    fn slopes(&self, runs: Runs) {
        vectorised(
            #[inline(always)]
            || slopes(self.classes, runs),
        );
    }

    fn constant(&self, sample: &Sample) -> Vec<f64> {
        // An absent class counts as half a row.
        let total =
            |class: usize| Some(sample.sum(|y, _| f64::from(y == class as f64))).filter(|&it| it > 0.0);
        let totals: Vec<f64> = (0..self.classes).map(|class| total(class).unwrap_or(0.5)).collect();
        let cut =
            |class: usize| (totals[..class].iter().sum::<f64>() / totals[class..].iter().sum::<f64>()).ln();
        let cuts: Vec<f64> = (1..self.classes).map(cut).collect();
        let gaps = cuts.windows(2).map(|pair| (pair[1] - pair[0]).ln().max(LOG_GAP.0.into()));
        [-cuts[(self.classes - 2) / 2]].into_iter().chain(gaps).collect()
    }

    fn widen(&self, biases: &mut [f32], weights: &mut [f32], amount: f32) {
        let (centre, gaps) = biases.split_at_mut(1);
        centre.iter_mut().chain(weights).for_each(|it| *it *= (-amount).exp());
        gaps.iter_mut().for_each(|gap| *gap -= amount);
    }

    fn marginal(&self, _: f64) -> Box<dyn Marginal> {
        Classes::boxed(Link::Cumulative(self.classes), self.classes)
    }

    fn is_valid(&self) -> bool {
        self.classes >= 2
    }
}

#[inline(always)]
fn slopes(classes: usize, Runs { y, stride, outputs, slopes, .. }: Runs) {
    let (middle, last) = ((classes - 2) / 2, (classes - 1) as f32);
    let (to_centre, to_gaps) = slopes.split_at_mut(stride);
    for (block, y) in y.chunks(BLOCK).enumerate() {
        let places = block * BLOCK..block * BLOCK + y.len();
        // The cuts on either side of each row's class, less its centre. Then the slopes in them.
        let mut lower = [0.0; BLOCK];
        lower.iter_mut().zip(&outputs[places.clone()]).for_each(|(cut, centre)| *cut = -centre);
        let mut upper = lower;
        let runs = outputs[stride..].chunks_exact(stride).zip(to_gaps.chunks_exact_mut(stride));
        for (number, (logs, gaps)) in runs.enumerate() {
            let (class, below) = ((number + 1) as f32, f32::from(number < middle));
            let cells = gaps[places.clone()].iter_mut().zip(&logs[places.clone()]).zip(y);
            for (((gap, &log), &y), (lower, upper)) in cells.zip(lower.iter_mut().zip(&mut upper)) {
                *gap = exp(clamp(log, LOG_GAP.0, LOG_GAP.1));
                *lower += *gap * (f32::from(class < y) - below);
                *upper += *gap * (f32::from(class <= y) - below);
            }
        }
        for ((slope, &y), (lower, upper)) in
            to_centre[places.clone()].iter_mut().zip(y).zip(lower.iter_mut().zip(&mut upper))
        {
            // Smaller slopes would turn subnormal, and so slow, on their way back through a network.
            *lower = f32::from(y > 0.0) * sigmoid(clamp(*lower, -30.0, 30.0));
            *upper = -f32::from(y < last) * sigmoid(clamp(-*upper, -30.0, 30.0));
            *slope = -*lower - *upper;
        }
        for (number, gaps) in to_gaps.chunks_exact_mut(stride).enumerate() {
            let (class, below) = ((number + 1) as f32, f32::from(number < middle));
            for ((slope, &y), (lower, upper)) in
                gaps[places.clone()].iter_mut().zip(y).zip(lower.iter().zip(&upper))
            {
                let gap = *slope;
                // Both are gap / (e^gap − 1), which the second loses to rounding near zero.
                let (near, far) = (1.0 - gap * (0.5 - gap / 12.0), gap / (exp(clamp(gap, 0.1, 30.0)) - 1.0));
                let moved = lower * (f32::from(class < y) - below) + upper * (f32::from(class <= y) - below);
                *slope = gap * moved - f32::from(class == y) * if gap < 0.1 { near } else { far };
            }
        }
    }
}
