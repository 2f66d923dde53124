//! Groups that are crossed with the nest, and have columns of their own.
//!
//! Real rows as anchors would mix a change in those columns with every other. So these anchors are made up: a few rows
//! that take each group's own cells in turn. The nest's anchors take the first group's, from which rises are measured.

use std::ops::Range;

use super::{cells::Cells, field::Field};

/// The rows that each group's cells are put in.
const BASES: usize = 8;

pub(super) struct Crossed {
    /// Its partition, and its field on each output that decides a mean.
    pub cells: usize,
    pub fields: Vec<usize>,
    /// Those that are constant within its groups.
    pub inputs: Vec<usize>,
    /// The first group, and those with rows in the present batch.
    pub touched: Vec<usize>,
}

impl Crossed {
    pub fn touch(&mut self, cells: &Cells, batch: &[Range<usize>]) {
        let owners = batch.iter().cloned().flatten().map(|row| cells.owners[row] as usize);
        self.touched = owners.chain([0]).collect();
        self.touched.sort_unstable();
        self.touched.dedup();
    }

    /// For each anchor, the row that gives its own inputs and the row that gives the others.
    pub fn anchors(&self, cells: &Cells) -> impl Iterator<Item = [usize; 2]> {
        let base = |at: usize| at * cells.owners.len() / BASES;
        self.touched.iter().flat_map(move |&cell| (0..BASES).map(move |at| [cells.firsts[cell], base(at)]))
    }

    /// Lets `field` give way to the network, whose `outputs` start with those on the anchors. It uses those up.
    pub fn follow(&self, field: &mut Field, outputs: &mut &[f32]) {
        let own = outputs.split_off(..self.touched.len() * BASES).expect("it has anchors");
        let mean = |outputs: &[f32]| outputs.iter().sum::<f32>() / BASES as f32;
        for (&cell, outputs) in self.touched.iter().zip(own.chunks_exact(BASES)) {
            let (pin, value) = (field.pinned_mut(), mean(outputs) - mean(&own[..BASES]));
            (pin.means[cell], pin.rises[cell]) = (value, value - pin.origins[cell]);
            field.give_way(&(cell..cell + 1));
        }
    }

    /// Adds the slopes by way of `field` to those `found` on the anchors, which come first and are used up, as are the pulls.
    pub fn add_slopes(&self, field: &mut Field, found: &mut &mut [f32]) {
        let own = found.split_off_mut(..self.touched.len() * BASES).expect("it has anchors");
        for (at, &cell) in self.touched.iter().enumerate() {
            let (slope, pin) = (field.slopes(&(cell..cell + 1))[0] / BASES as f32, field.pinned_mut());
            (pin.pulls[cell], pin.shares[cell]) = (0.0, 0.0);
            own[at * BASES..][..BASES].iter_mut().for_each(|it| *it += slope);
            own[..BASES].iter_mut().for_each(|it| *it -= slope);
        }
    }

    /// If `change` is constant within its groups, takes from it all but the first group's. Gives each group's rise.
    pub fn take(cells: &Cells, change: &mut [f32]) -> Vec<f32> {
        if !cells.hold(change) {
            return vec![0.0; cells.count()];
        }
        let (rises, first) = (cells.firsts.iter().map(|&row| change[row] - change[0]).collect(), change[0]);
        change.fill(first);
        rises
    }
}
