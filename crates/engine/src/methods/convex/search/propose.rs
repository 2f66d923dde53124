//! The neuron search as a part for other methods: which units and columns would best explain these slopes?

use std::ops::Range;

use super::{Candidate, ascent::Ascent};
use crate::{
    base::{
        data::Matrix,
        linear::{add_scaled, dot, narrow, view, widen},
        random::Random,
        sort::sortable,
    },
    methods::convex::Norm,
};

/// A request for neurons. The columns are standardised for the search, and the slopes are centred.
#[derive(Clone, Debug)]
pub struct Query<'a> {
    /// The inputs.
    pub x: &'a Matrix,
    /// The columns of `x` that a neuron may read.
    pub columns: &'a [usize],
    /// The rows to search on, which must be in random order.
    pub rows: Range<usize>,
    /// The loss's slopes: one run of `rows.len()` per output.
    pub slopes: &'a [f32],
    /// [`Norm::L1`] finds neurons of a few columns, even among many.
    pub norm: Norm,
    /// How many neurons to give at most.
    pub count: usize,
    /// The budget, in units of roughly a nanosecond. See [`Query::ample_work`].
    pub work: f64,
}

/// A neuron (bias + Σ weight × column)₊, on the columns as they are in `x`.
#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    /// Its nonzero (column, weight) pairs, the most important first.
    pub weights: Vec<(usize, f32)>,
    /// Its bias.
    pub bias: f32,
    /// The outer weights, of length one, along which it lowers the loss fastest.
    pub outer: Vec<f32>,
    /// The length of the mean of slope × activation.
    pub correlation: f64,
    /// That correlation in standard errors. The search inflates it, so judge it against shuffled slopes.
    pub score: f64,
}

impl Query<'_> {
    /// A budget that starts from every one of `columns` columns, on up to 1,200 of `rows` rows.
    pub fn ample_work(rows: usize, columns: usize) -> f64 {
        let (rows, columns) = (rows.min(1200) as f64, columns as f64);
        10.0 * (columns + 30.0) * (rows * (0.5 + 0.06 * columns) + 300.0 + 12.0 * columns)
    }

    /// The best neurons found by many-start ascent on the calling thread, best first.
    pub fn propose(&self, random: &mut Random) -> Vec<Proposal> {
        let rows = self.rows.len();
        if rows == 0 || self.slopes.is_empty() {
            return Vec::new();
        }
        let mut z = Vec::with_capacity(rows * (self.columns.len() + 1));
        let mut scales = Vec::with_capacity(self.columns.len());
        for &column in self.columns {
            let (values, mean) = centred(&self.x.column(column)[self.rows.clone()]);
            let spread = (dot(&values, &values) / rows as f64).sqrt();
            let factor = if spread > 0.0 { 1.0 / spread } else { 0.0 };
            z.extend(values.iter().map(|value| (value * factor) as f32));
            scales.push((mean, factor));
        }
        z.resize(z.len() + rows, 1.0);
        let centred_slopes = self.slopes.chunks_exact(rows).flat_map(|run| centred(run).0);
        let slopes: Vec<f32> = centred_slopes.map(|slope| (slope / rows as f64) as f32).collect();
        let mut constant = vec![0.0; self.columns.len()];
        constant.push(1.0);
        let ascent = Ascent {
            z: view(&z, rows),
            slopes: view(&slopes, rows),
            spreads: &vec![1.0; constant.len()],
            constant: &constant,
            norm: self.norm,
            parallel: false,
        };
        let found = ascent.best(self.count, self.work, random);
        found.iter().map(|found| self.proposal(found, &scales, score(found, &z, &slopes, rows))).collect()
    }

    /// `found` on the columns as they were before `scales` of (mean, factor) standardised them.
    fn proposal(&self, found: &Candidate, scales: &[(f64, f64)], score: f64) -> Proposal {
        let mut used: Vec<usize> =
            (0..scales.len()).filter(|&at| found.inner[at] * scales[at].1 != 0.0).collect();
        used.sort_by_cached_key(|&it| sortable(-found.inner[it].abs()));
        let weight = |at: usize| found.inner[at] * scales[at].1;
        let shift: f64 = used.iter().map(|&at| weight(at) * scales[at].0).sum();
        Proposal {
            weights: used.iter().map(|&at| (self.columns[at], weight(at) as f32)).collect(),
            bias: (found.inner[scales.len()] - shift) as f32,
            outer: narrow(&found.outer).iter().map(|weight| -weight).collect(),
            correlation: found.correlation,
            score,
        }
    }
}

/// `values` less their mean, and that mean.
fn centred(values: &[f32]) -> (Vec<f64>, f64) {
    let mut values = widen(values);
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|value| *value -= mean);
    (values, mean)
}

/// The correlation of `found` over the standard error that it would have under shuffled slopes.
fn score(found: &Candidate, z: &[f32], slopes: &[f32], rows: usize) -> f64 {
    let combine = |runs: &[f32], weights: &[f64]| {
        let mut sums = vec![0.0; rows];
        for (run, &weight) in runs.chunks_exact(rows).zip(weights).filter(|(_, weight)| **weight != 0.0) {
            add_scaled(&mut sums, weight, &widen(run));
        }
        sums
    };
    let activations: Vec<f32> = combine(z, &found.inner).iter().map(|&sum| sum.max(0.0) as f32).collect();
    let (activations, pulls) = (centred(&activations).0, combine(slopes, &found.outer));
    let variance = dot(&activations, &activations) * dot(&pulls, &pulls) / rows as f64;
    if variance > 0.0 { found.correlation / variance.sqrt() } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{linear::gaussian, random::random};

    #[test]
    fn finds_a_pure_product_among_decoys() {
        let (rows, columns) = (600, 200);
        for seed in 0..10 {
            let mut random = random(seed, 0);
            let cells = gaussian(rows * (columns + 1), &mut random);
            let x = Matrix::from_fn(rows, columns + 1, |row, column| cells[column * rows + row] as f32);
            let slopes: Vec<f32> = (0..rows)
                .map(|row| x.column(17)[row] * x.column(151)[row] + 0.5 * x.column(columns)[row])
                .collect();
            let all: Vec<usize> = (0..columns).collect();
            let work = Query::ample_work(rows, columns);
            let query = Query {
                x: &x,
                columns: &all,
                rows: 0..rows,
                slopes: &slopes,
                norm: Norm::L1,
                count: 4,
                work,
            };
            let best = &query.propose(&mut random)[0];
            let mut leading: Vec<usize> = best.weights.iter().take(2).map(|&(column, _)| column).collect();
            leading.sort_unstable();
            assert_eq!(leading, [17, 151], "seed {seed}: {best:?}");
            assert!(best.score > 5.0, "{best:?}");
        }
    }

    #[test]
    fn a_proposal_reads_the_columns_as_given_and_lowers_the_loss() {
        let mut random = random(3, 0);
        let cells = gaussian(900, &mut random);
        let x = Matrix::from_fn(300, 3, |row, column| 50.0 + 10.0 * cells[column * 300 + row] as f32);
        let slopes: Vec<f32> = [2, 0]
            .iter()
            .flat_map(|&column| x.column(column)[100..].iter().map(|x| (x - 50.0).abs()))
            .collect();
        let query = Query {
            x: &x,
            columns: &[2, 0],
            rows: 100..300,
            slopes: &slopes,
            norm: Norm::L2,
            count: 1,
            work: 1e6,
        };
        let best = &query.propose(&mut random)[0];
        let activation = |row: usize| {
            (best.bias
                + best.weights.iter().map(|&(column, weight)| weight * x.column(column)[row]).sum::<f32>())
            .max(0.0)
        };
        let activations: Vec<f64> = (100..300).map(|row| f64::from(activation(row))).collect();
        let change: f64 = slopes
            .chunks(200)
            .zip(&best.outer)
            .map(|(run, &outer)| f64::from(outer) * dot(&centred(run).0, &activations) / 200.0)
            .sum();
        assert!(change < 0.0 && (change / best.correlation + 1.0).abs() < 1e-3, "{change} {best:?}");
    }
}
