//! Ridge regression on many sparse terms, cross-fitted so that no row's score has seen its own target.
//!
//! Seven folds and the fit to all rows are the eight lanes of a vector, so one pass over the terms serves them all.

mod descent;
mod design;
mod folds;
mod task;
#[cfg(test)]
mod tests;

use std::{array, ptr, sync::Arc};

pub use design::{Design, Sparse};
pub use folds::Folds;
pub use task::Task;

use crate::base::parallel;
use folds::WHOLE;

const LANES: usize = 8;
type Lanes = [f32; LANES];
/// For each output, its value in each row.
type Outputs = Vec<Vec<Lanes>>;

/// Penalties start at the information of so many rows, and fall by this factor at most so many times.
const FIRST_PENALTY: f32 = 81.0;
const FALL: f32 = 3.0;
const MOST_FALLS: usize = 10;
/// The share of the squared gradient that a solve leaves. Each starts from the last, and closer ones predict no better.
const ROUGH: f64 = 0.01;

/// Some terms with one penalty.
#[derive(Clone)]
struct Block<'a> {
    design: &'a Design,
    penalty: f32,
    /// For each output, a weight for each term.
    weights: Vec<Vec<Lanes>>,
}

/// The fits of every fold to some designs, which are told apart by their addresses.
#[derive(Clone)]
pub struct Ridge<'a> {
    task: &'a Task,
    /// What the blocks add to.
    fixed: Arc<Outputs>,
    blocks: Vec<Block<'a>>,
    outputs: Outputs,
    /// The total loss of the rows, each in the fit that held it out.
    loss: f64,
}

/// What some designs add to one output, less its mean over the rows.
pub struct Score {
    /// In each row, from the fit that held the row out.
    pub held_out: Vec<f32>,
    /// Each term's weight in the fit to all rows, one design after another.
    pub weights: Vec<f32>,
    /// The mean of that fit's sums.
    pub centre: f32,
}

impl<'a> Ridge<'a> {
    /// The fits of a constant.
    pub fn new(task: &'a Task) -> Self {
        Self::above(task, task.constants.iter().map(|&it| vec![[it; LANES]; task.rows()]).collect())
    }

    /// These fits without `left_out`, and with their other weights held still. Trying more terms then costs only those.
    pub fn frozen(&self, left_out: Option<&Design>) -> Self {
        let is_kept = |block: &&Block| left_out.is_none_or(|design| !ptr::eq(block.design, design));
        Self::above(self.task, add(self.fixed.to_vec(), self.blocks.iter().filter(is_kept)))
    }

    /// These fits with `designs` too, under the one penalty that does best on held-out rows.
    pub fn with(mut self, designs: &[&'a Design]) -> Self {
        if designs.iter().all(|design| design.terms() == 0) {
            return self;
        }
        let first = self.blocks.len();
        designs.iter().for_each(|design| self.push(design, FIRST_PENALTY));
        self.refit();
        for _ in 0..MOST_FALLS {
            let mut next = self.clone();
            next.blocks[first..].iter_mut().for_each(|block| block.penalty /= FALL);
            next.refit();
            if next.loss < self.loss { self = next } else { break }
        }
        self
    }

    /// The log likelihood that these fits gain over `other` on held-out rows, divided by the dispersion. For one
    /// regressor that is z² / 2.
    pub fn evidence_over(&self, other: &Self) -> f64 {
        (other.loss - self.loss) / self.task.dispersion(&other.outputs, &self.outputs)
    }

    /// For each output, the score of `designs`.
    pub fn scores(&self, designs: &[&Design]) -> Vec<Score> {
        let is_wanted = |block: &&Block| designs.iter().any(|&design| ptr::eq(block.design, design));
        let (blocks, rows) = (self.blocks.iter().filter(is_wanted), self.task.rows());
        let score = |(output, sums): (usize, Vec<Lanes>)| {
            // Each fold has its own mean, which would tell of the targets that it lacks.
            let mean = |lane: usize| sums.iter().map(|it| f64::from(it[lane])).sum::<f64>() / rows as f64;
            let centres: Lanes = array::from_fn(|lane| mean(lane) as f32);
            let own = |(sum, &lane): (&Lanes, &u8)| sum[lane as usize] - centres[lane as usize];
            Score {
                held_out: sums.iter().zip(&self.task.folds.own).map(own).collect(),
                weights: blocks.clone().flat_map(|it| &it.weights[output]).map(|it| it[WHOLE]).collect(),
                centre: centres[WHOLE],
            }
        };
        let zeros = vec![vec![[0.0; LANES]; rows]; self.task.outputs()];
        add(zeros, blocks.clone()).into_iter().enumerate().map(score).collect()
    }

    fn above(task: &'a Task, fixed: Outputs) -> Self {
        let mut ridge = Self { task, outputs: fixed.clone(), fixed: fixed.into(), blocks: vec![], loss: 0.0 };
        ridge.push(&task.intercept, 1.0);
        ridge.refit();
        ridge
    }

    /// Adds terms with no weight yet, under a penalty that is worth so many `rows`.
    fn push(&mut self, design: &'a Design, rows: f32) {
        let weights = vec![vec![[0.0; LANES]; design.terms()]; self.task.outputs()];
        self.blocks.push(Block { design, penalty: rows * self.task.information, weights });
    }

    fn refit(&mut self) {
        self.solve(ROUGH);
        self.loss = self.task.loss(&self.outputs);
    }
}

/// `outputs` plus those of `blocks`.
fn add<'a>(outputs: Outputs, blocks: impl Iterator<Item = &'a Block<'a>> + Clone + Sync) -> Outputs {
    parallel::map(outputs.into_iter().enumerate(), |(output, mut sums)| {
        blocks.clone().for_each(|block| block.design.forward(&block.weights[output], &mut sums));
        sums
    })
}
