//! From a choice of parts to the formulas that weigh them.

use std::sync::Arc;

use super::{
    Fold,
    blends::Blends,
    constants::{HANDED_COST, LOGISTIC_VARIANCE, MOST_HANDED_COST, PROOF, STEEPNESS, UNTESTED},
    parts::{Candidate, PARTS},
    stacker::{Expansion, Stacker},
    study::Study,
};
use crate::posterior::formula::{Doubt, Formula, Part, Stack, Term};

/// The least draws with which a fold is scored, once their errors count.
const FOLD_DRAWS: usize = 32;

/// Some of the candidates, and the posterior of their weights.
pub(super) struct Choice<'a> {
    study: &'a Study<'a>,
    candidates: &'a [Candidate<'a>],
    stacker: &'a Stacker<'a>,
    pub is_weighed: Vec<bool>,
    pub blends: Blends,
    expansion: Expansion,
}

impl<'a> Choice<'a> {
    pub fn new(
        study: &'a Study,
        candidates: &'a [Candidate],
        stacker: &'a Stacker,
        is_weighed: Vec<bool>,
    ) -> Self {
        let (blends, expansion) = stacker.posterior(|part| is_weighed[part]);
        Self { study, candidates, stacker, is_weighed, blends, expansion }
    }

    /// The kernel stays even with no weight, since it knows where there were no rows.
    pub fn is_kept(&self, at: usize) -> bool {
        self.is_weighed[at] || self.candidates[at].name == PARTS[0].0
    }

    pub fn kept(&self) -> impl Iterator<Item = &Candidate<'a>> {
        (0..self.candidates.len()).filter(|&at| self.is_kept(at)).map(|at| &self.candidates[at])
    }

    /// How the weights fade, beside a kernel with this `variance`.
    ///
    /// They hold up to the variance that it leaves in the rows which chose them, plus the squared error that it would add
    /// by itself. Where it has a weight, it gets the benefit of the doubt about that error, and takes over as many of
    /// those rows as costs next to nothing. Where it has none, the networks get that benefit. So they do on a coarse
    /// target, whose rows could not show even a large error.
    fn doubt(&self, variance: f32) -> Doubt {
        let (Self { stacker, expansion, .. }, hands_over) = (self, !self.study.head.likelihood.is_classes());
        let cost =
            stacker.nats(expansion, &stacker.first_alone()) - stacker.nats(expansion, &self.blends.mean());
        // The root of the cost is a distance, which the rows measure to within the root of a proof.
        let least = (cost.max(PROOF).sqrt() - PROOF.sqrt()).powi(2) * expansion.nat;
        let most = (cost + PROOF).max(0.0) * expansion.nat;
        let task = self.study.task;
        let allowed = task.held_out() as f64 * HANDED_COST.min(MOST_HANDED_COST / task.data.rows() as f64);
        let (tested, steepness) = match (hands_over, self.is_weighed[0] && !self.study.is_coarse()) {
            (true, true) => (stacker.tested(allowed / cost.max(2.0 * allowed)) + least, STEEPNESS),
            (true, false) => (stacker.tested(0.0) + most, 1),
            // Labels cannot pin a kernel down as numbers can, and away from them it may be sure of the wrong class.
            (false, _) => (stacker.tested(0.0) + least + LOGISTIC_VARIANCE, 1),
        };
        Doubt {
            tested: (tested as f32 / variance).clamp(1e-30, 1e30),
            steepness,
            untested: UNTESTED,
            hands_over,
        }
    }

    /// That of so many `draws`, in which every other head is plain.
    pub fn formula(
        &self,
        draws: usize,
        parts: Vec<Arc<Part>>,
        weights: &[Vec<f64>],
        lines: &[[f32; 2]],
    ) -> Formula {
        let Study { task, head, centres, .. } = self.study;
        let doubt = parts.first().and_then(|part| {
            let Term::Features(kernel) = &part.term else { return None };
            Some(self.doubt(kernel.variances[centres.len()..].iter().sum::<f32>() / centres.len() as f32))
        });
        let weights = weights.iter().map(|it| self.stacker.weights(it, |at| self.is_kept(at))).collect();
        let mut formula = Formula { groups: task.groups.clone(), ..Formula::plain(task.draws.heads, draws) };
        formula.stacks[head.target] = Stack {
            centres: centres.clone(),
            parts,
            weights,
            doubt,
            lines: lines.into(),
            ..Stack::plain(&head.likelihood)
        };
        formula
    }

    /// That of each fold, at the mean weights.
    pub fn of_folds(&self, lines: &[[f32; 2]]) -> Vec<Formula> {
        let needs_errors = self.is_weighed.contains(&true) && !self.study.head.likelihood.is_classes();
        let of_fold = |(at, fold): (usize, &Fold)| {
            let parts: Vec<_> = self.kept().map(|it| it.of_folds[at].clone()).collect();
            let draws = if needs_errors { FOLD_DRAWS } else { 1 }.next_multiple_of(fold.unseen.draws());
            self.formula(draws, parts, &[self.blends.mean()], lines)
        };
        self.study.task.folds.iter().enumerate().map(of_fold).collect()
    }
}
