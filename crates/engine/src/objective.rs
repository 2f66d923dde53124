//! The negative log likelihood of a blueprint's parameters, and its gradient from minibatches.

use std::ops::Range;

use crate::{
    blueprint::{Assembly, Blueprint},
    data::{Data, Matrix},
    kernel::Kernel,
    likelihood::{self, Likelihood},
    network::Network,
};

/// Everything needed to take gradients on one thread.
pub struct Objective<'a> {
    /// The table.
    pub data: &'a Data,
    /// The parameters.
    pub blueprint: &'a Blueprint,
    /// The likelihood of each target.
    pub heads: Vec<Likelihood>,
    /// The rows that batches are drawn from, in a cycle.
    pub rows: Range<usize>,
    /// The parameters in play.
    pub assembly: Assembly,
    /// The share of the pull on each mean that comes from plain least squares, where the noise is learned.
    ///
    /// A noise model can explain hard rows away as noisy, which starves the mean of their gradient. Where the noise
    /// is Gaussian and constant the two pulls agree, and this changes nothing.
    pub steadiness: f32,
    /// The mean squared residual of each head, lately.
    variances: Vec<f32>,
    kernel: Kernel,
    cursor: usize,
    batch: Vec<Range<usize>>,
}

impl<'a> Objective<'a> {
    /// An objective on all rows but `left_out`, with nothing in play yet.
    pub fn new(
        data: &'a Data,
        blueprint: &'a Blueprint,
        heads: &[Likelihood],
        left_out: Range<usize>,
    ) -> Self {
        let (assembly, kernel, batch) = Default::default();
        let mut objective = Self {
            data,
            blueprint,
            heads: heads.to_vec(),
            rows: 0..0,
            assembly,
            steadiness: 0.0,
            variances: vec![1.0; heads.len()],
            kernel,
            cursor: 0,
            batch,
        };
        objective.leave_out(left_out);
        objective
    }

    /// Uses all rows but these. The rest are one range that wraps around the end of the table.
    pub fn leave_out(&mut self, rows: Range<usize>) {
        self.rows = rows.end..rows.start + self.data.rows();
    }

    /// Puts in play the parameters for which `in_play` holds. See [`Assembly::build`].
    pub fn assemble(&mut self, in_play: impl FnMut(usize) -> bool) {
        self.assembly.build(self.blueprint, in_play);
        self.kernel.prepare(&self.assembly.network);
    }

    /// The network at these `values` of the slots.
    pub fn network(&mut self, values: &[f32]) -> &Network {
        self.assembly.set(self.blueprint, values);
        &self.assembly.network
    }

    /// The outputs on `rows`, at the values last used.
    pub fn outputs(&mut self, rows: Range<usize>) -> Matrix {
        self.kernel.outputs(&self.assembly.network, &self.data.x, rows)
    }

    /// The negative log likelihood of all the rows in use, at these `values`.
    pub fn loss(&mut self, values: &[f32]) -> f64 {
        self.assembly.set(self.blueprint, values);
        let cursor = self.cursor;
        self.next_batch(self.rows.len());
        let on_rows = |rows: &Range<usize>| {
            let outputs = self.kernel.outputs(&self.assembly.network, &self.data.x, rows.clone());
            likelihood::loss(&self.heads, self.data, rows.clone(), outputs.values())
        };
        let loss = self.batch.iter().map(on_rows).sum();
        self.cursor = cursor;
        loss
    }

    /// Writes `power` times the gradient in each slot to `out`, estimated from the next `size` rows.
    pub fn gradient(&mut self, values: &[f32], size: usize, power: f32, out: &mut Vec<f32>) {
        let size = size.min(self.rows.len());
        self.next_batch(size);
        self.assembly.set(self.blueprint, values);
        let (heads, data, steadiness, variances) =
            (&self.heads, self.data, self.steadiness, &mut self.variances);
        let slopes = &mut |rows: Range<usize>, outputs: &[f32], slopes: &mut [f32]| {
            likelihood::slopes(heads, data, rows.clone(), outputs, slopes);
            if steadiness > 0.0 {
                steady(heads, data, rows, (outputs, slopes), steadiness, variances);
            }
        };
        let gradient = self.kernel.gradient(&self.assembly.network, &data.x, &self.batch, slopes);
        let times = power * self.rows.len() as f32 / size.max(1) as f32;
        self.assembly.pull_back(self.blueprint, values, gradient, times, out);
    }

    fn next_batch(&mut self, size: usize) {
        self.batch.clear();
        let mut wanted = size;
        if size == self.rows.len() {
            self.cursor = self.rows.start;
        }
        while wanted > 0 {
            if !self.rows.contains(&self.cursor) {
                self.cursor = self.rows.start;
            }
            let start = self.cursor % self.data.rows();
            let length = wanted.min(self.rows.end - self.cursor).min(self.data.rows() - start);
            self.batch.push(start..start + length);
            (self.cursor, wanted) = (self.cursor + length, wanted - length);
        }
    }
}

/// Blends `share` of the slope of least squares into that of each mean, and updates the running `variances`.
fn steady(
    heads: &[Likelihood],
    data: &Data,
    rows: Range<usize>,
    (outputs, slopes): (&[f32], &mut [f32]),
    share: f32,
    variances: &mut [f32],
) {
    let (stride, mut first) = (outputs.len() / likelihood::outputs(heads), 0);
    let memory = (rows.len() as f32 / data.rows().clamp(1024, 8192) as f32 / 2.0).min(1.0);
    for (target, (head, variance)) in heads.iter().zip(variances).enumerate() {
        if let Likelihood::Normal { floor } | Likelihood::Mixture { floor } = *head {
            let (precision, mut squares, mut total) = (share / variance.max(floor * floor), 0.0, 0.0);

            let cells =
                slopes[first..].iter_mut().zip(&outputs[first..]).zip(&data.y.column(target)[rows.clone()]);
            for (((slope, mean), y), row) in cells.zip(rows.clone()) {
                let (error, weight) = (crate::math::clamp(mean - y, -1e3, 1e3), data.weight(row));
                *slope = (1.0 - share) * *slope + precision * weight * error;
                (squares, total) = (squares + weight * error * error, total + weight);
            }
            *variance += memory * (squares / total.max(f32::MIN_POSITIVE) - *variance);
        }
        first += head.outputs() * stride;
    }
}
