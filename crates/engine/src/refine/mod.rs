//! From the draws of a fit to its [`Formula`]: the parts are cross-fitted, and one stacker weighs them.
//!
//! They are fitted after the networks, which do not adapt to them, so the whole only approximates a joint posterior.

mod blends;
mod choice;
mod constants;
mod noise;
mod parts;
mod shape;
mod stacker;
mod study;
mod task;
mod working;

use rand::seq::SliceRandom;

pub use self::task::{Disclosure, Fold, Reason, Task};
use self::{
    choice::Choice,
    constants::{LEAST_WEIGHT, PROOF},
    parts::{Candidate, PARTS},
    stacker::Stacker,
    study::{Split, Study},
};
use crate::{
    likelihood::{Heads, Likelihood},
    posterior::formula::{Formula, PHASES},
};

/// The formula of a fit, and that of each fold, which has not seen it.
pub struct Outcome {
    /// For all the draws.
    pub formula: Formula,
    /// For the draws of each fold, which are repeated to make up its own.
    pub of_folds: Vec<Formula>,
}

impl Outcome {
    /// The `draws` alone, with every part left out for this `reason`.
    pub fn plain(heads: &[Likelihood], draws: usize, folds: &[Fold], reason: Reason) -> Self {
        let mut formula = Formula::plain(heads, draws);
        formula
            .stacks
            .iter_mut()
            .for_each(|it| it.left_out = PARTS.map(|(name, _)| [name, reason].map(String::from)).into());
        Self {
            formula,
            of_folds: folds.iter().map(|fold| Formula::plain(heads, fold.unseen.draws())).collect(),
        }
    }
}

/// Fits the formula on the current pool.
pub fn run(task: &Task) -> Outcome {
    let (heads, splits) = (task.draws.heads, Split::all(task));
    let plain = |reason: Reason| Outcome::plain(heads, task.draws.draws(), &task.folds, reason);
    let mut outcome = plain("");
    for head in Heads::new(heads).iter() {
        let at = head.target;
        let own = refine(&Study::new(task, &splits, head)).unwrap_or_else(plain);
        for (all, mut own) in outcome
            .of_folds
            .iter_mut()
            .chain([&mut outcome.formula])
            .zip(own.of_folds.into_iter().chain([own.formula]))
        {
            (all.stacks[at], all.draws, all.groups) =
                (own.stacks.swap_remove(at), all.draws.max(own.draws), task.groups.clone());
        }
    }
    outcome
}

/// The outcome in which only the head of `study` is refined.
fn refine(study: &Study) -> Result<Outcome, Reason> {
    let Study { task, head, .. } = study;
    if task.held_out() < 3 {
        return Err("too few rows were held out to weigh it");
    }
    let (mut candidates, mut left_out) = (Vec::new(), Vec::new());
    for (at, (name, _)) in PARTS.into_iter().enumerate() {
        match Candidate::new(study, at) {
            Ok(candidate) => candidates.push(candidate),
            Err(reason) => left_out.push([name, reason].map(String::from)),
        }
    }
    task.go_on()?;
    let stacker = Stacker::new(study, &candidates);
    let all = stacker.posterior(|_| true).0.mean();
    let weight = |part: usize| stacker.weights(&all, |it| it == part).channels.into_iter().sum::<f32>();
    let choose = |is_weighed: Vec<bool>| Choice::new(study, &candidates, &stacker, is_weighed);
    let (mut choice, mut lines) =
        (choose((0..candidates.len()).map(|at| weight(at) >= LEAST_WEIGHT).collect()), Vec::new());
    if choice.is_weighed.contains(&true) && head.likelihood.is_number() {
        // The mean's loss misses the harm to rows that have little noise, and the likelihood that to the mean.
        let (narrowed, odds) = noise::narrowing(study, &choice.of_folds(&[]));
        if odds + choice.blends.evidence(&stacker.unknowns) >= 0.0 {
            lines = narrowed;
        } else {
            choice = choose(vec![false; candidates.len()]);
        }
    }

    let (parts, proven): (Vec<_>, Vec<_>) =
        choice.kept().map(|it| it.fit(study.whole())).collect::<Result<_, _>>()?;
    let mut weights = choice.blends.sample(task.draws.draws().div_ceil(PHASES));
    weights.shuffle(&mut study.random(0, 0));
    let mut formula = choice.formula(task.draws.draws(), parts, &weights, &lines);
    let stack = &mut formula.stacks[head.target];
    // A few noisy rows can be interpolated too, so only a part that the held-out rows clearly prefer can prove a column.
    if stack.mean_weights().own < 0.5 && choice.blends.evidence(&stacker.unknowns) > PROOF {
        stack.proven = proven.concat();
    }
    let unwanted = (0..candidates.len()).filter(|&at| !choice.is_kept(at));
    let unwanted =
        unwanted.map(|at| [candidates[at].name, "the held-out rows did not ask for it"].map(String::from));
    stack.left_out = left_out.into_iter().chain(unwanted).collect();
    Ok(Outcome { formula, of_folds: choice.of_folds(&lines) })
}
