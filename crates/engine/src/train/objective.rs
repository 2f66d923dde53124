//! The negative log likelihood of a blueprint's parameters, and its gradient from minibatches.

use std::ops::Range;

use crate::{
    base::data::{Data, Matrix},
    likelihood::{self, Likelihood},
    network::{Network, passes::Evaluator},
    prior::blueprint::{Assembly, Blueprint},
    train::groups::GroupEffects,
};

/// Everything needed to take the gradients of one chain.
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
    /// The share of the pull on each mean that ignores the learned noise. See [`likelihood::steady`].
    pub least_squares: f32,
    /// Each batch is this many times as large as is asked for.
    pub(crate) batch_factor: usize,
    /// The effects of the table's groups, if it has any. Every output, loss and gradient here includes them.
    pub(crate) groups: Option<GroupEffects<'a>>,
    /// The running dispersion of each head.
    variances: Vec<f32>,
    evaluator: Evaluator,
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
        let (assembly, evaluator, batch) = Default::default();
        let mut objective = Self {
            data,
            blueprint,
            heads: heads.to_vec(),
            rows: 0..0,
            assembly,
            least_squares: 0.0,
            batch_factor: 1,
            groups: GroupEffects::new(data, heads),
            variances: vec![1.0; heads.len()],
            evaluator,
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

    /// The rows last given to [`leave_out`](Self::leave_out).
    pub fn left_out(&self) -> Range<usize> {
        self.rows.end - self.data.rows()..self.rows.start
    }

    /// Puts in play the parameters for which `in_play` holds. See [`Assembly::build`].
    pub fn assemble(&mut self, in_play: impl FnMut(usize) -> bool) {
        self.assembly.build(self.blueprint, in_play);
        self.evaluator.prepare(&self.assembly.network);
        self.groups.iter_mut().for_each(|groups| groups.prepare(&self.assembly.network));
    }

    /// The network at these `values` of the slots, which the groups' effects then follow.
    pub fn network(&mut self, values: &[f32]) -> &Network {
        self.assembly.set(self.blueprint, values);
        self.groups.iter_mut().for_each(|groups| groups.follow(&self.assembly.network, 0..self.data.rows()));
        &self.assembly.network
    }

    /// The outputs on `rows`, at the values last used.
    pub fn outputs(&mut self, rows: Range<usize>) -> Matrix {
        let mut outputs = self.evaluator.outputs(&self.assembly.network, &self.data.x, rows.clone());
        if let Some(groups) = &mut self.groups {
            groups.follow(&self.assembly.network, rows.clone());
            groups.shift(rows.clone(), outputs.values_mut(), rows.len());
        }
        outputs
    }

    /// What the groups' effects add to the loss of the `rows` whose [`outputs`](Self::outputs) were last taken.
    pub(crate) fn group_penalty(&self, rows: Range<usize>) -> f64 {
        self.groups.as_ref().map_or(0.0, |groups| groups.penalty(rows))
    }

    /// The negative log likelihood of all the rows in use, at these `values`.
    pub fn loss(&mut self, values: &[f32]) -> f64 {
        self.assembly.set(self.blueprint, values);
        let cursor = self.cursor;
        self.next_batch(self.rows.len());
        let loss = self.batch.clone().into_iter().map(|rows| self.last_loss_on(rows)).sum();
        self.cursor = cursor;
        loss
    }

    /// The same on any `rows`, in use or not.
    pub fn loss_on(&mut self, rows: Range<usize>, values: &[f32]) -> f64 {
        self.assembly.set(self.blueprint, values);
        self.last_loss_on(rows)
    }

    fn last_loss_on(&mut self, rows: Range<usize>) -> f64 {
        if self.groups.is_none() {
            let loss = |rows, outputs: Vec<f32>| likelihood::loss(&self.heads, self.data, rows, &outputs);
            return self
                .evaluator
                .on_outputs(&self.assembly.network, &self.data.x, rows, loss)
                .into_iter()
                .sum();
        }
        let outputs = self.outputs(rows.clone());
        likelihood::loss(&self.heads, self.data, rows.clone(), outputs.values()) + self.group_penalty(rows)
    }

    /// Writes `power` times the gradient in each slot to `out`, estimated from the next `size` rows.
    pub fn gradient(&mut self, values: &[f32], size: usize, power: f32, out: &mut Vec<f32>) {
        let size = (self.batch_factor * size).min(self.rows.len());
        self.next_batch(size);
        self.assembly.set(self.blueprint, values);
        let Self { ref heads, data, least_squares, .. } = *self;
        // Levels in time are drawn under the learned noise, and only its pulls balance their prior.
        let has_time = data.structure().is_some_and(|it| it.time.is_some());
        let slopes = |variances: &mut Vec<f32>, rows: Range<usize>, outputs: &[f32], slopes: &mut [f32]| {
            likelihood::slopes(heads, data, rows.clone(), outputs, slopes);
            if least_squares > 0.0 && !has_time {
                likelihood::steady(heads, data, rows, (outputs, slopes), least_squares, variances);
            }
        };
        let (network, variances) = (&self.assembly.network, &mut self.variances);
        let gradient = if let Some(groups) = &mut self.groups {
            let slopes = &mut |rows, outputs: &[f32], out: &mut [f32]| slopes(variances, rows, outputs, out);
            groups.gradient((network, heads), self.rows.clone(), size, slopes)
        } else {
            let (gradient, ends) =
                self.evaluator.gradient_in_shards(network, &data.x, &self.batch, variances, slopes);
            // Each shard has moved a dispersion part of the way to its own rows'. Together they go less than all the way.
            for (head, variance) in variances.iter_mut().enumerate() {
                *variance += ends.iter().map(|own| own[head] - *variance).sum::<f32>();
            }
            gradient
        };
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
