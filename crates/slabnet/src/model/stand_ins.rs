//! Rows for the background of a private model, made from summaries of the table alone.
//!
//! Each column takes the means of groups of its sorted values. A Gaussian copula with the table's rank correlations
//! then puts the columns together.

use rand::RngExt;
use rand_distr::StandardNormal;
use slabnet_engine::{
    base::{random::random, standard_normal},
    posterior::ensemble::thinned,
};

use crate::{
    encode::{Feature, pool_values},
    table::{DAY, Kind},
};

/// More columns than this are taken as independent.
const MOST_TIED: usize = 256;

/// So many `rows` of each of `features`, which has these `columns` of values on some different training rows.
pub(super) fn stand_ins(
    features: &[Feature],
    columns: &[Vec<f64>],
    weights: &[f64],
    rows: usize,
) -> Vec<Vec<f64>> {
    let random = &mut random(0, 2);
    let noise: Vec<Vec<f64>> =
        columns.iter().map(|_| (0..rows).map(|_| random.sample(StandardNormal)).collect()).collect();
    let factor = (columns.len() <= MOST_TIED).then(|| correlation_factor(columns));
    let of_column = |(at, (feature, values)): (usize, (&Feature, &Vec<f64>))| {
        let tied = |row: usize| match &factor {
            Some(factor) => factor[at].iter().zip(&noise).map(|(loading, own)| loading * own[row]).sum(),
            None => noise[at][row],
        };
        let (latent, mut cells): (Vec<f64>, _) = ((0..rows).map(tied).collect(), vec![0.0; rows]);
        let quantiles = quantiles(feature, values, weights, rows);
        order(&latent).into_iter().zip(quantiles).for_each(|(row, value)| cells[row] = value);
        cells
    };
    features.iter().zip(columns).enumerate().map(of_column).collect()
}

/// The places of `values` from the least to the greatest, with blanks last.
fn order(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| {
        values[a].partial_cmp(&values[b]).unwrap_or(values[a].is_nan().cmp(&values[b].is_nan()))
    });
    order
}

/// Evenly spaced quantiles, none of them a value that only a few rows have.
fn quantiles(feature: &Feature, values: &[f64], weights: &[f64], count: usize) -> Vec<f64> {
    let mut cells: Vec<(f64, f64)> =
        order(values).into_iter().map(|row| (values[row], weights[row])).collect();
    if feature.kind != Kind::Text {
        let known = cells.partition_point(|cell| !cell.0.is_nan());
        let is_daily = feature.kind == Kind::Time && cells[..known].iter().all(|cell| cell.0 % DAY == 0.0);
        pool_values(&mut cells[..known], if is_daily { DAY } else { 1.0 });
    }
    let (total, mut below, mut cells) = (weights.iter().sum::<f64>(), 0.0, cells.into_iter().peekable());
    let at = |step: usize| {
        let wanted = total * step as f64 / (2 * count) as f64;
        while let Some((_, weight)) = cells.next_if(|cell| below + cell.1 <= wanted) {
            below += weight;
        }
        cells.peek().map_or(f64::NAN, |cell| cell.0)
    };
    thinned(2 * count, count).into_iter().map(at).collect()
}

/// The Cholesky factor of the correlations of the columns' normal scores, shrunk so that few rows do not show through.
fn correlation_factor(columns: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let scores: Vec<Vec<f64>> = columns.iter().map(|values| unit_scores(values)).collect();
    let kept = columns[0].len() as f64 / (columns[0].len() + columns.len()) as f64;
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut factor: Vec<Vec<f64>> = Vec::new();
    for own in &scores {
        let mut loadings = Vec::new();
        for (earlier, other) in factor.iter().zip(&scores) {
            loadings.push((kept * dot(own, other) - dot(&loadings, earlier)) / earlier[loadings.len()]);
        }
        loadings.push((1.0 - dot(&loadings, &loadings)).max(1e-9).sqrt());
        factor.push(loadings);
    }
    factor
}

/// The normal scores of the mid-ranks, centred and of length 1.
fn unit_scores(values: &[f64]) -> Vec<f64> {
    let (mut scores, mut below, count) = (vec![0.0; values.len()], 0, values.len() as f64);
    for ties in order(values).chunk_by(|&a, &b| values[a] == values[b] || values[a].is_nan()) {
        let score = standard_normal::score((below as f64 + ties.len() as f64 / 2.0) / count);
        ties.iter().for_each(|&row| scores[row] = score);
        below += ties.len();
    }
    let mean = scores.iter().sum::<f64>() / count;
    let length = scores.iter().map(|score| (score - mean).powi(2)).sum::<f64>().sqrt().max(1e-9);
    scores.into_iter().map(|score| (score - mean) / length).collect()
}
