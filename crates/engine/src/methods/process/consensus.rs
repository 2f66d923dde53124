//! What some networks say between them, and what that leaves for the kernel part.

use std::ops::Range;

use super::Task;
use crate::{
    base::data::Matrix,
    likelihood::{Link, Observed},
    network::Network,
    posterior::ensemble::Ensemble,
};

/// More draws than this hardly change their average.
const DRAWS: usize = 24;

/// For each of `rows`, the outputs of the mean that give the average of what the `networks` predict.
pub(super) fn consensus(task: &Task, networks: &[&Network], rows: Range<usize>) -> Matrix {
    let (heads, width) = ([task.head], task.head.mean_outputs());
    let ensemble = Ensemble::new(&heads, &task.data.inputs, networks.iter().copied(), None);
    let ensemble = ensemble.thinned(DRAWS).within([task.limits]).without_noise();
    let means = ensemble.averages(&task.data.x, rows.clone());
    let log = |row: usize, class: usize| means[class][row].max(1e-30).ln();
    Matrix::from_fn(rows.len(), width, |row, output| match task.head.link() {
        Link::Logit => log(row, 1) - log(row, 0),
        Link::Softmax(_) => log(row, output),
        _ => means[0][row],
    } as f32)
}

/// For each of the first rows and each output: the target, or whether it is that class, less what `outputs` expect.
pub(super) fn residuals(task: &Task, rows: usize, outputs: impl Fn(usize, usize) -> f32) -> Matrix {
    let width = task.head.mean_outputs();
    let (mut own, mut chances, mut found) =
        (vec![0.0; width], vec![0.0; width.max(2)], Matrix::zeros(rows, width));
    for row in 0..rows {
        let Observed { y, offset } = Observed::new(task.data, 0, row);
        own.iter_mut().enumerate().for_each(|(output, own)| *own = outputs(row, output).into());
        if width == 1 {
            found.column_mut(0)[row] = (y - task.head.mean(&own, offset)) as f32;
            continue;
        }
        task.head.probabilities(&own, &mut chances);
        for (class, chance) in chances.iter().enumerate() {
            found.column_mut(class)[row] = (f64::from(y == class as f64) - chance) as f32;
        }
    }
    found
}

/// The squared error of a number, or the log loss of a class.
pub(super) fn loss(task: &Task, row: usize, outputs: &[f64]) -> f64 {
    let observed = Observed::new(task.data, 0, row);
    if task.head.is_classes() {
        -task.head.log_density(outputs, observed)
    } else {
        (observed.y - outputs[0]).powi(2)
    }
}
