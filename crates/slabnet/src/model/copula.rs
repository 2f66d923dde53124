//! How the ranks of a table's columns go together, and normal rows whose ranks go together likewise.
//!
//! With many columns and few rows, a whole matrix of correlations would fix every rank in the table. So each column is
//! tied to only a few earlier ones, by partial correlations that are clear and are rounded to their standard error.

use rand::RngExt;
use rand_distr::StandardNormal;
use slabnet_engine::base::{
    linear::{add_scaled, dot, scale},
    parallel,
    random::random,
    standard_normal,
};

/// The ties are measured on at most this many rows.
const MOST_ROWS: usize = 2048;
/// A column has at most this many ties, and at most one for every `ROWS_PER_TIE` rows.
const MOST_TIES: usize = 8;
const ROWS_PER_TIE: usize = 10;
/// It looks for them among so many columns before it.
const WINDOW: usize = 256;
/// In standard errors of Fisher's z, the weakest tie that counts.
const CLEAR: f64 = 3.0;
/// The strongest, as Fisher's z.
const STRONGEST: f64 = 5.0;

/// An earlier column, and the correlation with it that the ties before this one leave.
type Tie = (usize, f64);

/// The places of `values` from the least to the greatest, with blanks last.
pub(super) fn order(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| {
        values[a].partial_cmp(&values[b]).unwrap_or(values[a].is_nan().cmp(&values[b].is_nan()))
    });
    order
}

/// The normal scores of the mid-ranks of the first `values`, centred and of length 1.
pub(super) fn scores(values: &[f64]) -> Vec<f64> {
    let values = &values[..values.len().min(MOST_ROWS)];
    let (mut scores, mut below, count) = (vec![0.0; values.len()], 0, values.len() as f64);
    for ties in order(values).chunk_by(|&a, &b| values[a] == values[b] || values[a].is_nan()) {
        let score = standard_normal::score((below as f64 + ties.len() as f64 / 2.0) / count);
        ties.iter().for_each(|&row| scores[row] = score);
        below += ties.len();
    }
    centred(scores)
}

/// So many `rows` of normal columns that are tied as these `scores` are. A column without scores gets no rows.
pub(super) fn simulate(scores: &[Vec<f64>], rows: usize) -> Vec<Vec<f64>> {
    let (random, mut columns) = (&mut random(0, 2), Vec::<Vec<f64>>::new());
    for (ties, own) in parallel::map(0..scores.len(), |column| ties(scores, column)).into_iter().zip(scores) {
        let (mut column, mut basis, mut left) = (vec![0.0; rows], Vec::new(), 1.0);
        for (other, correlation) in ties {
            basis.push(beyond(&basis, columns[other].clone()));
            add_scaled(&mut column, left * correlation, &basis[basis.len() - 1]);
            left *= (1.0 - correlation * correlation).sqrt();
        }
        let noise = centred((0..rows).map(|_| random.sample(StandardNormal)).collect());
        add_scaled(&mut column, left, &beyond(&basis, noise));
        column.truncate(if own.is_empty() { 0 } else { rows });
        columns.push(column);
    }
    columns
}

/// Those of `column`, by forward selection.
fn ties(scores: &[Vec<f64>], column: usize) -> Vec<Tie> {
    let (mut left, mut basis, mut ties) = (scores[column].clone(), Vec::new(), Vec::new());
    let error = (left.len() as f64).sqrt().recip();
    // For each candidate, the square of its length beyond the basis.
    let earlier = (column.saturating_sub(WINDOW)..column).filter(|&other| !scores[other].is_empty());
    let mut candidates: Vec<(usize, f64)> = earlier.map(|other| (other, 1.0)).collect();
    while ties.len() < MOST_TIES.min(left.len() / ROWS_PER_TIE) {
        let partial = |&(other, square): &(usize, f64)| (other, dot(&left, &scores[other]) / square.sqrt());
        let best = candidates.iter().map(partial).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
        let in_errors =
            |correlation: f64| correlation.clamp(-1.0, 1.0).atanh().clamp(-STRONGEST, STRONGEST) / error;
        let Some((other, correlation)) = best.filter(|it| in_errors(it.1).abs() > CLEAR) else { break };
        ties.push((other, (in_errors(correlation).round() * error).tanh()));
        let direction = beyond(&basis, scores[other].clone());
        candidates.retain_mut(|(other, square)| {
            *square -= dot(&direction, &scores[*other]).powi(2);
            *square > 1e-6
        });
        basis.push(direction);
        left = beyond(&basis[basis.len() - 1..], left);
    }
    ties
}

/// The part of `vector` that is orthogonal to an orthonormal `basis`, at length 1 unless there is next to none.
fn beyond(basis: &[Vec<f64>], mut vector: Vec<f64>) -> Vec<f64> {
    for direction in basis {
        let along = dot(&vector, direction);
        add_scaled(&mut vector, -along, direction);
    }
    let length = dot(&vector, &vector).sqrt().max(1e-6);
    scale(&mut vector, length.recip());
    vector
}

fn centred(values: Vec<f64>) -> Vec<f64> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    beyond(&[], values.into_iter().map(|value| value - mean).collect())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use slabnet_engine::base::linear::gaussian;

    use super::*;

    #[test]
    fn a_column_that_is_a_sum_of_others_stays_one() {
        let [a, b, c, noise] = [0, 1, 2, 3].map(|stream| gaussian(2000, &mut random(1, stream)));
        let sum: Vec<f64> = (0..2000).map(|row| a[row] - b[row] + 0.1 * noise[row]).collect();
        let [a, b, c, sum] =
            <[_; 4]>::try_from(simulate(&[a, b, c, sum].map(|it| scores(&it)), 256)).unwrap();
        assert!(dot(&sum, &centred(a.iter().zip(&b).map(|(a, b)| a - b).collect())) > 0.99);
        assert!(dot(&sum, &c).abs() < 4.0 / 16.0);
    }

    #[test]
    fn the_ranks_of_a_few_rows_cannot_be_told_from_their_ties() {
        let (random, mut orders, mut results) = (&mut random(1, 0), HashSet::new(), HashSet::new());
        let first: Vec<f64> = (0..10).map(f64::from).collect();
        for _ in 0..500 {
            let second: Vec<f64> = first.iter().zip(gaussian(10, random)).map(|(a, b)| a + 1.5 * b).collect();
            let columns = simulate(&[scores(&first), scores(&second)], 256);
            orders.insert(order(&second));
            results.insert(order(&columns[1]));
        }
        assert!(orders.len() > 400 && (2..=16).contains(&results.len()), "{}", results.len());
    }
}
