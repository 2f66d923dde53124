//! Any number of classes, from one score each.

use super::{Sample, batch::BLOCK};
use crate::base::math::{at_least, clamp, exp};

fn log_total(scores: &[f64]) -> f64 {
    let top = scores.iter().copied().fold(f64::MIN, f64::max);
    top + scores.iter().map(|score| (score - top).exp()).sum::<f64>().ln()
}

pub(super) fn log_probability(scores: &[f64], class: usize) -> f64 {
    scores.get(class).map_or(f64::NEG_INFINITY, |score| score - log_total(scores))
}

pub(super) fn probabilities(scores: &[f64], probabilities: &mut [f64]) {
    let top = scores.iter().copied().fold(f64::MIN, f64::max);
    let probabilities = &mut probabilities[..scores.len()];
    probabilities.iter_mut().zip(scores).for_each(|(odds, score)| *odds = (score - top).exp());
    let scale = 1.0 / probabilities.iter().sum::<f64>();
    probabilities.iter_mut().for_each(|odds| *odds *= scale);
}

pub(super) fn mean_index(scores: &[f64]) -> f64 {
    let total = log_total(scores);
    scores.iter().enumerate().map(|(class, score)| class as f64 * (score - total).exp()).sum()
}

/// The log shares of the classes, centred. An absent class counts as half a row.
pub(super) fn constant(sample: &Sample, classes: usize) -> Vec<f64> {
    let mut totals = vec![0.0; classes];
    for (row, &class) in sample.data.y.column(sample.target).iter().enumerate() {
        totals[class as usize] += f64::from(sample.data.weight(row));
    }
    let logs = totals.iter().map(|&total| if total > 0.0 { total } else { 0.5_f64 }.ln());
    let mean = logs.clone().sum::<f64>() / classes as f64;
    logs.map(|log| log - mean).collect()
}

#[inline(always)]
pub(super) fn slopes(y: &[f32], stride: usize, scores: &[f32], slopes: &mut [f32]) {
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
