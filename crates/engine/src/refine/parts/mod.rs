//! The parts that may join the networks. A new one is a file here, and a line in [`PARTS`].

mod additive;
mod fourier;
mod kernel;
mod naive_bayes;
mod neighbours;
mod ridge;
mod spectrum;

use std::sync::Arc;

use super::{Reason, study::Study};
use crate::{
    base::parallel,
    posterior::formula::{Part, Role, Term},
};

/// Each part's name, and how it starts. The first is the one that takes over far from the rows.
pub(super) const PARTS: [(&str, Start); 4] = [
    ("kernel", kernel::start),
    ("neighbours", neighbours::start),
    ("ridge", ridge::start),
    ("naive Bayes", naive_bayes::start),
];

/// Learns what the splits share, or declines the table.
type Start = for<'a> fn(&'a Study<'a>) -> Result<Learner<'a>, Reason>;

/// A part, ready to be fitted to any split.
pub(super) struct Learner<'a> {
    pub roles: &'static [Role],
    /// The log odds that it needs, beyond those that any part does.
    pub price: f64,
    pub fit: Box<Fit<'a>>,
}

type Fit<'a> = dyn Fn(usize) -> Result<Fitted, Reason> + Send + Sync + 'a;

/// A part on one split.
pub(super) struct Fitted {
    pub term: Term,
    /// Columns that it cannot do without, though the networks do.
    pub proven: Vec<usize>,
    /// That of a row, as a share of its variance, if it knows.
    pub noise: f32,
}

impl From<Term> for Fitted {
    fn from(term: Term) -> Self {
        Self { term, proven: Vec::new(), noise: 1.0 }
    }
}

/// A part that is cross-fitted.
pub(super) struct Candidate<'a> {
    pub name: &'static str,
    pub learner: Learner<'a>,
    /// What it is without each fold.
    pub of_folds: Vec<Arc<Part>>,
    /// The [`Fitted::noise`] of each.
    pub noises: Vec<f32>,
}

impl<'a> Candidate<'a> {
    /// Number `at` of [`PARTS`].
    pub fn new(study: &'a Study, at: usize) -> Result<Self, Reason> {
        study.task.go_on()?;
        if study.task.folds.iter().any(|fold| fold.unseen.networks().is_empty()) {
            return Err("it would take rows in order of time to be independent");
        }
        let (name, learner) = (PARTS[at].0, PARTS[at].1(study)?);
        let of_fold = |split: usize| {
            study.task.go_on()?;
            (learner.fit)(split).map(|it| (learner.part(name, it.term), it.noise))
        };
        let (of_folds, noises) =
            parallel::map(0..study.whole(), of_fold).into_iter().collect::<Result<_, _>>()?;
        Ok(Self { name, learner, of_folds, noises })
    }

    /// The part on `split`, and the columns that it proves.
    pub fn fit(&self, split: usize) -> Result<(Arc<Part>, Vec<usize>), Reason> {
        let fitted = (self.learner.fit)(split)?;
        Ok((self.learner.part(self.name, fitted.term), fitted.proven))
    }
}

impl Learner<'_> {
    fn part(&self, name: &str, term: Term) -> Arc<Part> {
        Arc::new(Part { name: name.into(), roles: self.roles.into(), term })
    }
}

const NOTHING_TO_READ: Reason = "there is no column for it to read";
const UNSOLVED: Reason = "its equations have no stable solution";
