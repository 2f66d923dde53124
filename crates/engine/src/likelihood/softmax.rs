//! Any number of classes, from one score each.

use super::{
    batch::{BLOCK, Runs},
    definition::*,
    marginal::Classes,
    special::log_total,
};
use crate::base::{
    math::{at_least, clamp, exp},
    simd::vectorised,
};

pub(super) struct Softmax {
    pub classes: usize,
}

impl Definition for Softmax {
    fn properties(&self) -> Properties {
        Properties {
            outputs: Outputs { mean: self.classes, noise: 0, shared: 0 },
            support: Support::Classes(self.classes),
            link: Link::Softmax(self.classes),
            loss: Some(Loss::Softmax),
            baseline: Likelihood::Softmax { classes: self.classes },
        }
    }

    fn log_density(&self, outputs: &[f64], Observed { y, .. }: Observed) -> f64 {
        let scores = &outputs[..self.classes];
        scores.get(y as usize).map_or(f64::NEG_INFINITY, |score| score - log_total(scores))
    }

    fn slopes(&self, runs: Runs) {
        vectorised(
            #[inline(always)]
            || slopes(runs.y, runs.stride, runs.outputs, runs.slopes),
        );
    }

    fn constant(&self, sample: &Sample) -> Vec<f64> {
        let mut totals = vec![0.0; self.classes];
        for (row, &class) in sample.data.y.column(sample.target).iter().enumerate() {
            totals[class as usize] += f64::from(sample.data.weight(row));
        }
        // An absent class counts as half a row.
        let logs = totals.iter().map(|&total| if total > 0.0 { total } else { 0.5_f64 }.ln());
        let mean = logs.clone().sum::<f64>() / self.classes as f64;
        logs.map(|log| log - mean).collect()
    }

    fn widen(&self, biases: &mut [f32], weights: &mut [f32], amount: f32) {
        biases.iter_mut().chain(weights).for_each(|it| *it *= (-amount).exp());
    }

    fn marginal(&self, _: f64) -> Box<dyn Marginal> {
        Classes::boxed(Link::Softmax(self.classes), self.classes)
    }

    fn is_valid(&self) -> bool {
        self.classes >= 2
    }
}

#[inline(always)]
fn slopes(y: &[f32], stride: usize, scores: &[f32], slopes: &mut [f32]) {
    for (block, y) in y.chunks(BLOCK).enumerate() {
        let places = block * BLOCK..block * BLOCK + y.len();
        let (mut tops, mut totals) = ([f32::MIN; BLOCK], [0.0; BLOCK]);
        for run in scores.chunks_exact(stride) {
            for (top, &score) in tops.iter_mut().zip(&run[places.clone()]) {
                *top = at_least(score, *top);
            }
        }
        for (run, odds) in scores.chunks_exact(stride).zip(slopes.chunks_exact_mut(stride)) {
            let cells = odds[places.clone()].iter_mut().zip(&run[places.clone()]);
            for ((odds, score), (top, total)) in cells.zip(tops.iter().zip(&mut totals)) {
                // Smaller slopes would turn subnormal, and so slow, on their way back through a network.
                *odds = exp(clamp(score - top, -30.0, 0.0));
                *total += *odds;
            }
        }
        for total in &mut totals[..y.len()] {
            *total = 1.0 / *total;
        }
        for (class, run) in slopes.chunks_exact_mut(stride).enumerate() {
            for ((slope, scale), &y) in run[places.clone()].iter_mut().zip(&totals).zip(y) {
                *slope = *slope * scale - f32::from(y == class as f32);
            }
        }
    }
}
