//! How much of the networks' noise is left once the process explains some of it.

use std::ops::Range;

use super::Task;
use crate::{
    base::{data::Matrix, linear::blocks, parallel},
    likelihood::{Likelihood, Observed},
};

/// The range of the log of the factor on the noise.
const AMOUNTS: (f32, f32) = (-9.0, 1.0);
const ROUNDS: usize = 12;

/// For each output, the gain and the shift that multiply the noise by e^`amount`.
pub(super) fn widening(head: Likelihood, amount: f32) -> Vec<[f32; 2]> {
    let [at_zero, at_one] = [0.0, 1.0].map(|output| {
        let mut outputs = vec![output; head.outputs()];
        head.widen(&mut outputs, &mut [], amount);
        outputs
    });
    at_zero.into_iter().zip(at_one).map(|(shift, one)| [one - shift, shift]).collect()
}

/// The amount of [`widening`] under which the held-out rows are likeliest, and their log likelihood then. Each of
/// `outputs` has those of some draws on the first rows of a fold.
pub(super) fn best_amount(task: &Task, outputs: &[Matrix]) -> (f32, f64) {
    let folds = task.folds.iter().zip(outputs);
    let parts: Vec<_> = folds
        .flat_map(|(fold, outputs)| {
            blocks(0..outputs.rows(), 32).map(move |it| (fold.rows.start, outputs, it))
        })
        .collect();
    let count: usize = outputs.iter().map(Matrix::rows).sum();
    let log_likelihood = |amount: f32| {
        let lines = widening(task.head, amount);
        let of_block = |(first, outputs, places): &(usize, &Matrix, Range<usize>)| {
            let (mut own, mut sum, mut weights) = (Vec::new(), 0.0, 0.0);
            for (place, row) in places.clone().map(|place| (place, first + place)) {
                let values = outputs.row(place).zip(lines.iter().cycle());
                own.clear();
                own.extend(values.map(|(value, [gain, shift])| f64::from(gain * value + shift)));
                let (observed, weight) = (Observed::new(task.data, 0, row), f64::from(task.data.weight(row)));
                let draws =
                    own.chunks_exact(lines.len()).map(|draw| task.head.log_density(draw, observed).exp());
                sum += weight * (draws.sum::<f64>() * lines.len() as f64 / own.len() as f64).max(1e-30).ln();
                weights += weight;
            }
            (sum, weights)
        };
        let (sum, weights) = parallel::map(&parts, of_block)
            .into_iter()
            .fold((0.0, 0.0), |all, own| (all.0 + own.0, all.1 + own.1));
        (amount, sum * count as f64 / weights)
    };
    // A golden-section search.
    let (mut outer, mut far) = AMOUNTS;
    let mut best = log_likelihood(outer + 0.618 * (far - outer));
    for _ in 0..ROUNDS {
        let other = log_likelihood(outer + 0.618 * (best.0 - outer));
        (outer, far, best) = if other.1 > best.1 { (outer, best.0, other) } else { (far, other.0, best) };
    }
    // Where most rows follow an exact formula, the peak at no change is too sharp for a search to find.
    std::cmp::max_by(best, log_likelihood(0.0), |a, b| a.1.total_cmp(&b.1))
}
