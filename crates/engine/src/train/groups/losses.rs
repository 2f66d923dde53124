//! The loss of the rows as a function of some effects, with the network and all other effects held still.

use super::cells::Cells;
use crate::{
    base::data::{Data, Matrix},
    likelihood::{self, Head, Likelihood, Link},
};

/// The outputs that an effect moves, each with its factor.
pub(super) type Direction = [(usize, f32)];

pub(super) struct Losses<'a> {
    pub data: &'a Data,
    pub heads: &'a [Likelihood],
    pub head: Head,
    /// With every effect as it stands.
    pub outputs: Matrix,
}

impl Losses<'_> {
    /// Moves the effect of each of `cells` from `old` to `new`.
    pub fn replace(&mut self, (cells, direction): (&Cells, &Direction), old: &mut Vec<f32>, new: Vec<f32>) {
        for &(output, factor) in direction {
            let rows = self.outputs.column_mut(output).iter_mut().zip(&cells.owners);
            rows.for_each(|(it, &cell)| *it += factor * (new[cell as usize] - old[cell as usize]));
        }
        *old = new;
    }

    fn moved(&self, direction: &Direction, by: impl Fn(usize) -> f32) -> Matrix {
        let mut outputs = self.outputs.clone();
        for &(output, factor) in direction {
            outputs.column_mut(output).iter_mut().enumerate().for_each(|(row, it)| *it += factor * by(row));
        }
        outputs
    }

    /// Each row's slope in `direction`, after it has moved `by` so much.
    pub fn slopes(&self, direction: &Direction, by: impl Fn(usize) -> f32) -> Vec<f32> {
        let rows = 0..self.data.rows();
        let all = likelihood::slopes_at(self.heads, self.data, rows.clone(), &self.moved(direction, by));
        rows.map(|row| direction.iter().map(|&(output, factor)| factor * all.column(output)[row]).sum())
            .collect()
    }

    /// The loss of each of `cells`, after its effect has moved `by` so much.
    pub fn of_cells(&self, (cells, direction): (&Cells, &Direction), by: impl Fn(usize) -> f32) -> Vec<f64> {
        let outputs = self.moved(direction, |row| by(cells.owners[row] as usize));
        cells.sums(likelihood::losses(self.heads, self.data, 0..self.data.rows(), outputs.values()))
    }
}

/// The value of `output` whose mean is the target of `row`, if there is one.
pub(super) fn on_link(data: &Data, head: &Head, output: usize, row: usize) -> Option<f32> {
    let (y, link) = (data.y.column(head.target)[row], head.likelihood.link());
    if link == Link::Identity {
        return Some(y);
    }
    (link.is_log() && output == head.means.start && y > 0.0).then(|| y.ln() - data.offset(row))
}
