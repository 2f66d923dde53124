//! How much each column moves the predicted mean: the root of its total-effect variance, by shuffling it.
//!
//! Only the draws that read a column are run again for it, so thousands of dead columns cost nothing.

use super::{
    ensemble::{Ensemble, thinned},
    formula::Mode,
    inclusion::Usage,
};
use crate::{
    base::{
        data::{Data, Matrix, span},
        parallel,
    },
    likelihood::Likelihood,
};

const ROWS: (usize, usize) = (64, 512);
const DRAWS: (usize, usize) = (2, 24);
const PARTS: usize = 64;
/// Links times rows, over all runs. Past this the samples of rows and of draws shrink.
const BUDGET: usize = 2_000_000_000;

/// The importance of each column, as a share of the target's standard deviation, on the current pool.
/// None for a kernel so wide that this would take longer than its fit.
pub fn measure(ensemble: &Ensemble, data: &Data) -> Option<Vec<f64>> {
    let steady = ensemble.clone().in_mode(Mode::Steady);
    // A part that reads thousands of columns would be run whole for each of them.
    let is_dear = steady.shared_cost() * data.columns() * ROWS.0 > BUDGET;
    let ensemble = &if is_dear { steady.in_mode(Mode::Networks) } else { steady };
    let (all, last) = (ensemble.draws(), ensemble.draws().checked_sub(1)?);
    let cost = (ensemble.cost(last) * ensemble.columns_used(last, true).len()).max(1);
    if ensemble.network(last).is_none() && cost > BUDGET {
        return None;
    }
    let draws = (BUDGET / cost / (2 * ROWS.0)).clamp(DRAWS.0, DRAWS.1).min(all);
    let rows = (BUDGET / cost / draws).clamp(ROWS.0, ROWS.1).min(data.rows());

    let sample = data.sample(rows);
    let (offsets, unshuffled) = (sample.offsets.as_deref(), ensemble.at(&sample.x, 0..rows));
    let runs = parallel::map((0..draws).map(|step| step * all / draws), |draw| {
        (draw, ensemble.columns_felt(draw), unshuffled.means(draw, offsets))
    });
    let variances = variances(ensemble.heads, data);
    let total_weight: f64 = (0..rows).map(|row| f64::from(sample.weight(row))).sum();
    let comparable = |mean: f64| comparable(&ensemble.heads[0], mean);
    let importance = |x: &mut Matrix, column: usize| {
        // The rows are in random order, so turning them round by one is a shuffle.
        span(&data.inputs, column).for_each(|input| x.column_mut(input).rotate_left(1));
        let (mut shift, shuffled) = (vec![0.0; rows * variances.len()], ensemble.at(x, 0..rows));
        for (draw, _, before) in runs.iter().filter(|(_, used, _)| used.binary_search(&column).is_ok()) {
            let changes = shuffled
                .means(*draw, offsets)
                .into_iter()
                .zip(before)
                .map(|(after, &before)| comparable(after) - comparable(before));
            shift.iter_mut().zip(changes).for_each(|(sum, change)| *sum += change);
        }
        span(&data.inputs, column).for_each(|input| x.column_mut(input).rotate_right(1));
        let of_row = |row: usize| {
            let runs = shift.chunks_exact(rows).zip(&variances);
            let squares = runs.map(|(run, variance)| (run[row] / draws as f64).powi(2) / variance);
            f64::from(sample.weight(row)) * squares.sum::<f64>()
        };
        // The difference of two independent values has twice the variance of one.
        ((0..rows).map(of_row).sum::<f64>() / total_weight / 2.0 / ensemble.heads.len() as f64).sqrt()
    };
    // A copy of the sample for each column of a wide table would cost more than the rest.
    let columns: Vec<usize> = (0..data.columns()).collect();
    let of_part = |columns: &[usize]| {
        let mut x = sample.x.clone();
        columns.iter().map(|&column| importance(&mut x, column)).collect::<Vec<f64>>()
    };
    let found = parallel::map(columns.chunks(columns.len().div_ceil(PARTS).max(1)), of_part).concat();
    found.iter().all(|importance| importance.is_finite()).then_some(found)
}

/// The share of the variance in the predicted means that comes from the columns that `slab` leaves in the spike. Each
/// draw is run with all of those shuffled, and again with all the others shuffled.
pub fn dense_share(ensemble: &Ensemble, slab: &Usage, data: &Data) -> f64 {
    let (sample, draws) = (data.sample(data.rows().min(ROWS.1)), thinned(ensemble.draws(), DRAWS.1));
    let variances = variances(ensemble.heads, data);
    let means = |draw: usize, x: &Matrix| {
        let means = ensemble.means(draw, x, sample.offsets.as_deref()).into_iter();
        means.map(|mean| comparable(&ensemble.heads[0], mean)).collect::<Vec<f64>>()
    };
    let of_draw = |&draw: &usize| {
        [None, Some(false), Some(true)].map(|shuffled| {
            let mut x = sample.x.clone();
            for column in (0..data.columns()).filter(|&it| shuffled == Some(slab.chance(draw, &[it]) > 0.5)) {
                span(&data.inputs, column).for_each(|input| x.column_mut(input).rotate_left(1));
            }
            means(draw, &x)
        })
    };
    let runs = parallel::map(&draws, of_draw);
    let [of_spike, of_slab] = [1, 2].map(|part| {
        let of_cell = |cell: usize| {
            let shift: f64 = runs.iter().map(|run| run[part][cell] - run[0][cell]).sum();
            f64::from(sample.weight(cell % sample.rows())) * shift * shift / variances[cell / sample.rows()]
        };
        (0..sample.rows() * variances.len()).map(of_cell).sum::<f64>()
    });
    Some(of_spike / (of_spike + of_slab)).filter(|share| share.is_finite()).unwrap_or(0.0)
}

/// Durations are compared by their logs, or a few medians far past the longest follow-up would decide.
fn comparable(head: &Likelihood, value: f64) -> f64 {
    if head.is_duration() { value.abs().ln() } else { value }
}

/// For each run of [`Ensemble::means`], the variance of its target. That of classes is summed over them.
fn variances(heads: &[Likelihood], data: &Data) -> Vec<f64> {
    let total: f64 = (0..data.rows()).map(|row| f64::from(data.weight(row))).sum();
    let of_head = |(position, head): (usize, &Likelihood)| {
        let cells = data.y.column(position).iter().enumerate();
        let cells = cells.map(|(row, &y)| (comparable(head, y.into()), f64::from(data.weight(row)) / total));
        if head.is_classes() {
            let mut shares = vec![0.0; head.classes()];
            cells.for_each(|(class, share)| shares[class as usize] += share);
            vec![shares.iter().map(|share| share * (1.0 - share)).sum(); shares.len()]
        } else {
            let mean: f64 = cells.clone().map(|(y, share)| y * share).sum();
            vec![cells.map(|(y, share)| (y - mean).powi(2) * share).sum()]
        }
    };
    heads.iter().enumerate().flat_map(of_head).collect()
}
