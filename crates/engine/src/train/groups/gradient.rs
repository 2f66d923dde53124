//! The gradient of a batch, while the effects give way.

use std::ops::Range;

use rand::seq::SliceRandom;

use super::{GroupEffects, PIECE, Tier, Touched};
use crate::{
    base::{data::Matrix, linear::blocks},
    likelihood::Likelihood,
    network::{
        Network,
        passes::{Gradient, Slopes},
    },
};

/// The steps between updates, for each [`UPDATED_ROWS`] of the table: an update reads every row. With time it
/// costs more, and is at most half as frequent, or a third with several cycles or series.
const STEPS: usize = 10;
const UPDATED_ROWS: usize = 2000;

impl GroupEffects<'_> {
    /// The gradient of the loss and the penalty of `size` of the rows `in_use`. Every few calls it first draws the
    /// effects anew.
    pub(crate) fn gradient(
        &mut self,
        (network, heads): (&Network, &[Likelihood]),
        in_use: Range<usize>,
        size: usize,
        slopes: &mut Slopes,
    ) -> &Gradient {
        let in_use = if self.structure.time.is_some() { self.part_blocks(in_use) } else { in_use };
        if self.steps >= self.next_update {
            self.update(network, heads, &in_use);
            let least =
                if self.structure.time.is_some() { 2 + usize::from(self.partitions.len() > 3) } else { 1 };
            let usual = STEPS * self.data.rows().div_ceil(UPDATED_ROWS).max(least);
            self.next_update = self.steps + usual.min(STEPS + self.steps / 4);
        }
        self.steps += 1;
        let batch = self.batch(in_use, size);
        let touched = self.touch(&batch);
        let outputs = self.anchor(network, &touched);
        let mut found = Matrix::zeros(outputs.rows(), outputs.columns());

        let Self { ref partitions, ref mut fields, .. } = *self;
        let mut shifted = Vec::new();
        let on_rows = &mut |rows: Range<usize>, outputs: &[f32], found: &mut [f32]| {
            let stride = outputs.len() / network.outputs;
            shifted.clear();
            shifted.extend_from_slice(outputs);
            fields
                .iter()
                .for_each(|it| it.shift(&partitions[it.cells].owners[rows.clone()], &mut shifted, stride));
            slopes(rows.clone(), &shifted, found);
            for field in fields.iter_mut() {
                let (Some(pin), cells) = (&mut field.pin, &partitions[field.cells]) else { continue };
                for (&cell, slope) in
                    cells.owners[rows.clone()].iter().zip(&found[field.direction[0].0 * stride..])
                {
                    pin.pulls[cell as usize] += slope;
                    pin.shares[cell as usize] += 1.0 / cells.sizes[cell as usize] as f32;
                }
            }
        };
        let innermost = self.nest.len() - 1;
        if partitions[self.nest[innermost].cells].count() == self.data.rows() && self.crossed.is_empty() {
            // Each row is an anchor too, so one pass serves for both.
            rows_among_anchors(&batch, &touched[innermost], (&outputs, &mut found), on_rows);
            self.gradient = Gradient::default();
        } else {
            self.gradient.clone_from(self.evaluator.gradient(network, &self.data.x, &batch, on_rows));
        }

        self.add_slopes_on_anchors(&touched, &mut found);
        let on_anchors = &mut |anchors: Range<usize>, _: &[f32], slopes: &mut [f32]| {
            slopes.fill(0.0);
            for (output, run) in slopes.chunks_exact_mut(slopes.len() / network.outputs).enumerate() {
                run[..anchors.len()].copy_from_slice(&found.column(output)[anchors.clone()]);
            }
        };
        let anchors = 0..outputs.rows();
        let through = self.evaluator.gradient(network, &self.anchors, &[anchors], on_anchors);
        let times = size as f32 / batch.iter().map(Range::len).sum::<usize>() as f32;
        let Gradient { weights, biases, knots } = &mut self.gradient;
        for (sums, own) in [(weights, &through.weights), (biases, &through.biases), (knots, &through.knots)] {
            sums.resize(own.len(), 0.0);
            sums.iter_mut().zip(own).for_each(|(sum, own)| *sum = times * (*sum + own));
        }
        &self.gradient
    }

    /// Makes a block start with the cell in which the rows `in_use` do, since only all the rows of a block balance its
    /// prior. Gives the rows from there on.
    fn part_blocks(&mut self, in_use: Range<usize>) -> Range<usize> {
        let Tier { cells, blocks, .. } = self.nest.last_mut().expect("some partition gives way");
        let cells = &self.partitions[*cells];
        let cell = cells.owners[in_use.start] as usize;
        let (first, at) = (cells.firsts[cell], blocks.partition_point(|block| block.end <= cell));
        if blocks[at].start < cell {
            let block = blocks[at].clone();
            blocks.splice(at..=at, [block.start..cell, cell..block.end]);
            (self.next_update, self.pieces) = (self.steps, Vec::new());
        }
        first..in_use.end
    }

    /// Adds to what is `found` at each anchor of the `touched` cells the slope by way of the effects. It uses up the pulls.
    fn add_slopes_on_anchors(&mut self, touched: &Touched, found: &mut Matrix) {
        for mean in 0..self.nest[0].fields.len() {
            let output = self.fields[self.nest[0].fields[mean]].direction[0].0;
            let mut found = found.column_mut(output);
            self.crossed.iter().for_each(|it| it.add_slopes(&mut self.fields[it.fields[mean]], &mut found));
            let mut backwards = found.iter_mut().rev();
            for (at, (tier, runs)) in self.nest.iter().zip(touched).enumerate().rev() {
                let cells = &self.partitions[tier.cells];
                for run in runs.iter().rev() {
                    for (cell, slope) in run.clone().zip(self.fields[tier.fields[mean]].slopes(run)).rev() {
                        let (pin, count) =
                            (self.fields[tier.fields[mean]].pinned_mut(), cells.anchors(cell).len());
                        (pin.pulls[cell], pin.shares[cell]) = (0.0, 0.0);
                        backwards.by_ref().take(count).for_each(|it| *it += slope / count as f32);
                        for outer in &self.nest[..at] {
                            let holder = self.partitions[outer.cells].owners[cells.firsts[cell]] as usize;
                            self.fields[outer.fields[mean]].pinned_mut().pulls[holder] += slope;
                        }
                    }
                }
            }
        }
    }

    /// About `size` of the rows `in_use`, which may wrap around the end of the table.
    fn batch(&mut self, in_use: Range<usize>, size: usize) -> Vec<Range<usize>> {
        let stretches = self.data.unwrapped(&in_use);
        if size >= in_use.len() {
            return stretches.into_iter().filter(|rows| !rows.is_empty()).collect();
        }
        let (mut batch, mut rows) = (Vec::new(), 0);
        while rows + PIECE / 2 < size || rows == 0 {
            match self.pieces.pop() {
                Some(piece) if stretches.iter().any(|it| it.start <= piece.start && piece.end <= it.end) => {
                    rows += piece.len();
                    batch.push(piece);
                }
                Some(_) => {}
                None => {
                    self.pieces = stretches.iter().flat_map(|rows| self.pieces_of(rows)).collect();
                    self.pieces.shuffle(&mut self.random);
                }
            }
        }
        batch
    }

    /// Cuts `rows` between the innermost blocks, as far as those are short enough.
    fn pieces_of(&self, rows: &Range<usize>) -> Vec<Range<usize>> {
        let (tier, mut pieces, mut start) = (&self.nest[self.nest.len() - 1], Vec::new(), rows.start);
        for end in tier.blocks.iter().map(|block| self.partitions[tier.cells].rows(block).end.min(rows.end)) {
            if end >= start + 3 * PIECE / 4 || (end == rows.end && end > start) {
                pieces.extend(blocks(start..end, (end - start).div_ceil(((end - start) / PIECE).max(1))));
                start = end;
            }
        }
        pieces
    }
}

/// Adds the `slopes` of a `batch` to those `found` at the anchors, which have these `outputs` and end with some `runs` of
/// rows that hold the batch.
fn rows_among_anchors(
    batch: &[Range<usize>],
    runs: &[Range<usize>],
    (outputs, found): (&Matrix, &mut Matrix),
    slopes: &mut Slopes,
) {
    for rows in batch {
        let later = runs.iter().map(|run| run.end.saturating_sub(run.start.max(rows.start)));
        let first = outputs.rows() - later.sum::<usize>();
        let own: Vec<&[f32]> =
            (0..outputs.columns()).map(|it| &outputs.column(it)[first..][..rows.len()]).collect();
        let mut of_rows = vec![0.0; own.len() * rows.len()];
        slopes(rows.clone(), &own.concat(), &mut of_rows);
        for (output, run) in of_rows.chunks_exact(rows.len()).enumerate() {
            found.column_mut(output)[first..].iter_mut().zip(run).for_each(|(sum, slope)| *sum += slope);
        }
    }
}
