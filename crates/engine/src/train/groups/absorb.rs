//! What the effects could make up for, if the network lost a column.

use super::{GroupEffects, field::Law};
use crate::{network::Network, posterior::slab::Absorb};

impl Absorb for GroupEffects<'_> {
    /// A column of whole groups takes those of other groups, or the effects could not follow it.
    fn donors(&self, column: usize, turn: f64) -> Option<Vec<usize>> {
        let cells = &self.partitions[self.holders[column]?];
        let step = (turn * cells.count() as f64).round() as usize;
        let donor = |&cell: &u32| cells.firsts[(cell as usize + step) % cells.count()];
        Some(cells.owners.iter().map(donor).collect())
    }

    /// That is the slope of the effect's prior. The rows' own slopes add up to the same, but for far more noise.
    fn slopes(&self, column: usize, draw: &Network, output: usize) -> Option<Vec<f32>> {
        let cells = &self.partitions[self.holders[column]?];
        let (input, mut slopes) = ([cells.grouping?.input], vec![0.0; self.data.rows()]);
        let (spread, input, scores) = draw.lookups_into(output, &input).next()?;
        cells
            .firsts
            .iter()
            .for_each(|&row| slopes[row] = -scores[self.data.x.column(input)[row] as usize] / spread);
        Some(slopes)
    }

    /// Each grouping in turn shrinks the means of what is left, and the column's own goes first.
    fn absorb(&self, column: usize, mean: usize, change: &mut [f32]) -> f64 {
        let cost = |innovation: f32| 0.5 * f64::from(innovation).powi(2);
        if self.structure.time.is_some() {
            return self.foresee(mean, change).into_iter().map(cost).sum();
        }
        let (mut fields, mut total) = (Vec::from_iter(self.fields.iter().filter(|it| it.mean == mean)), 0.0);
        fields.sort_by_key(|it| Some(it.cells) != self.holders[column]);
        for field in fields {
            let (Law::Independent(law), cells) = (&field.law, &self.partitions[field.cells]) else {
                continue;
            };
            let (weights, sums) = (
                field.pin.as_ref().map_or(&field.information, |pin| &pin.weights),
                cells.sums(change.iter().map(|&it| f64::from(it))),
            );
            let taken = |cell: usize| {
                sums[cell] as f32 / cells.sizes[cell] as f32 * weights[cell]
                    / (weights[cell] + law.spread.powi(-2))
            };
            let taken: Vec<f32> = (0..cells.count()).map(taken).collect();
            change.iter_mut().zip(&cells.owners).for_each(|(it, &cell)| *it -= taken[cell as usize]);
            total += taken.iter().map(|it| cost(it / law.spread)).sum::<f64>();
        }
        total
    }
}
