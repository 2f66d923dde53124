//! A finished fit of networks, as the parts and the stacker see it.

use std::ops::Range;

use super::constants::CONSENSUS_DRAWS;
use crate::{
    base::{
        data::{Data, Matrix},
        linear::blocks,
        parallel,
    },
    likelihood::{Heads, Link},
    posterior::ensemble::{BLOCK_ROWS, Ensemble},
    train::schedule::{Effort, Watch},
};

/// Why a part is left out, as the end of a sentence for the user.
pub type Reason = &'static str;

/// Some rows, and the draws that had not seen them.
#[derive(Clone)]
pub struct Fold<'a> {
    /// At least one.
    pub rows: Range<usize>,
    /// At least one.
    pub unseen: Ensemble<'a>,
}

/// What a model may hold of its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disclosure {
    /// Nothing that a few rows decide.
    Private,
    /// No row.
    Summaries,
    /// Rows too.
    Rows,
}

/// The draws of a fit, and what they were fitted to.
pub struct Task<'a> {
    /// The table.
    pub data: &'a Data,
    /// Every draw, within its limits.
    pub draws: Ensemble<'a>,
    /// Those of each chain.
    pub chains: Vec<Ensemble<'a>>,
    /// What the chains held out.
    pub folds: Vec<Fold<'a>>,
    /// Each column's probability of being in the slab.
    pub inclusion: Vec<f64>,
    /// How much each column moves the networks.
    pub importance: Vec<f64>,
    /// The inputs that name a row's groups.
    pub groups: Vec<usize>,
    /// For each input: 1 if the outputs may only rise with it, −1 if they may only fall, or else 0.
    pub signs: Vec<f32>,
    /// For each input that is softly clipped, what it tends to.
    pub clips: Vec<Option<f32>>,
    /// For each number with a long tail, the input of its rank and the lookup that gives the number back.
    pub tails: Vec<(usize, Vec<f32>)>,
    /// What the parts may hold.
    pub disclosure: Disclosure,
    /// How long to learn for.
    pub effort: Effort,
    /// One seed gives one outcome.
    pub seed: u64,
    /// It can stop the parts.
    pub watch: &'a dyn Watch,
}

impl Task<'_> {
    /// The rows of all the folds.
    pub(super) fn held_out(&self) -> usize {
        self.folds.iter().map(|fold| fold.rows.len()).sum()
    }

    /// An error once the fit must end.
    pub(super) fn go_on(&self) -> Result<(), Reason> {
        if self.watch.stopped() {
            self.watch.hurry();
            return Err("the fit was cut short");
        }
        Ok(())
    }

    /// For each of `rows`, the outputs that give the average of what `draws` predict.
    pub(super) fn consensus(&self, draws: &Ensemble, rows: Range<usize>) -> Matrix {
        // Whole copies keep the effects of new groups evenly spread.
        let most = if self.groups.is_empty() { CONSENSUS_DRAWS } else { 2 * CONSENSUS_DRAWS };
        let (draws, heads) = (draws.thinned(most).without_noise(), Heads::new(draws.heads));
        let of_block = |rows: Range<usize>| {
            let (all, mut found) =
                (draws.outputs(&self.data.x, rows.clone()), Matrix::zeros(rows.len(), heads.outputs()));
            for head in heads.iter() {
                let (link, width) = (head.likelihood.link(), head.outputs.len());
                let (mut own, mut sums, mut chances) =
                    (vec![0.0; width], vec![0.0; width.max(2)], vec![0.0; width.max(2)]);
                for row in 0..rows.len() {
                    sums.fill(0.0);
                    for first in (head.outputs.start..all.columns()).step_by(heads.outputs()) {
                        own.iter_mut().zip(first..).for_each(|(own, at)| *own = all.column(at)[row].into());
                        match link {
                            Link::Logit | Link::Softmax(_) => link.probabilities(&own, &mut chances),
                            _ => chances[..width].copy_from_slice(&own),
                        }
                        sums.iter_mut().zip(&chances).for_each(|(sum, it)| *sum += it / draws.draws() as f64);
                    }
                    let log = |class: usize| sums[class].max(1e-30).ln();
                    for (at, output) in head.outputs.clone().enumerate() {
                        found.column_mut(output)[row] = match link {
                            Link::Logit => log(1) - log(0),
                            Link::Softmax(_) => log(at),
                            _ => sums[at],
                        } as f32;
                    }
                    // Scores that add up to nothing, as any part's do.
                    if let Link::Softmax(_) = link {
                        let mean =
                            head.means.clone().map(|it| found.column(it)[row]).sum::<f32>() / width as f32;
                        head.means.clone().for_each(|it| found.column_mut(it)[row] -= mean);
                    }
                }
            }
            found
        };
        let found = parallel::map(blocks(rows.clone(), BLOCK_ROWS), of_block);
        Matrix::from_fn(rows.len(), heads.outputs(), |row, at| {
            found[row / BLOCK_ROWS].column(at)[row % BLOCK_ROWS]
        })
    }
}
