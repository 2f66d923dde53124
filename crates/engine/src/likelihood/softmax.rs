//! Any number of classes, from one score each.

use std::ops::Range;

use super::{
    batch::{BLOCK, Rows, Runs},
    definition::*,
    marginal::Classes,
    special::log_total,
};
use crate::base::{
    math::{at_least, clamp, exp, ln},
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

    fn add_losses(&self, Rows { y, outputs, .. }: Rows, losses: &mut [f64]) {
        let stride = outputs.len() / self.classes;
        vectorised(
            #[inline(always)]
            || {
                for (block, losses) in losses.chunks_mut(BLOCK).enumerate() {
                    let places = block * BLOCK..block * BLOCK + losses.len();
                    let (tops, mut totals) = (tops(outputs, stride, &places), [0.0; BLOCK]);
                    for run in outputs.chunks_exact(stride) {
                        let cells = totals.iter_mut().zip(&tops).zip(&run[places.clone()]);
                        cells.for_each(|((total, top), score)| *total += exp(score - top));
                    }
                    for ((loss, place), (top, total)) in
                        losses.iter_mut().zip(places).zip(tops.iter().zip(totals))
                    {
                        let own = outputs.get(y[place] as usize * stride + place);
                        *loss += own.map_or(f64::INFINITY, |own| (top - own + ln(total)).into());
                    }
                }
            },
        );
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

/// The highest of the `scores` at each of a block of `places`.
#[inline(always)]
fn tops(scores: &[f32], stride: usize, places: &Range<usize>) -> [f32; BLOCK] {
    let mut tops = [f32::MIN; BLOCK];
    for run in scores.chunks_exact(stride) {
        tops.iter_mut().zip(&run[places.clone()]).for_each(|(top, &score)| *top = at_least(score, *top));
    }
    tops
}

#[inline(always)]
fn slopes(y: &[f32], stride: usize, scores: &[f32], slopes: &mut [f32]) {
    for (block, y) in y.chunks(BLOCK).enumerate() {
        let places = block * BLOCK..block * BLOCK + y.len();
        let (tops, mut totals) = (tops(scores, stride, &places), [0.0; BLOCK]);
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
