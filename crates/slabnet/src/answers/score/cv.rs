//! Cross-validation: every row is scored by a whole fit that never saw it, or its group.

use std::{collections::BTreeMap, ops::ControlFlow};

use serde::Serialize;
use slabnet_engine::posterior::diagnostics;

use super::{
    labelled::Scorer,
    splits::{Split, Splits},
};
use crate::{
    error::{Error, ErrorKind, Result},
    fit::{Progress, Stage},
    metrics::{Accumulator, Score},
    model::Model,
    options::FitOptions,
    pool,
    table::Table,
};

/// How to cross-validate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CvOptions {
    /// The number of folds, and so of fits. The default is 5.
    pub folds: usize,
}

impl Default for CvOptions {
    fn default() -> Self {
        Self { folds: 5 }
    }
}

/// What cross-validation found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CrossValidation {
    /// The score over all rows, which are ranked within their folds. In JSON its fields are at the top level.
    #[serde(flatten)]
    pub score: Score,
    /// The score of each fold.
    pub folds: Vec<Score>,
}

impl CrossValidation {
    /// Each figure's standard error for the target at this position, from its spread over the folds. Folds share
    /// training rows, so it is only a rough guide.
    pub fn standard_errors(&self, target: usize) -> BTreeMap<&'static str, f64> {
        let mut values: BTreeMap<_, Vec<f64>> = BTreeMap::new();
        let scores = self.folds.iter().filter_map(|fold| fold.by_target().get(target));
        scores.flat_map(Score::metrics).for_each(|(name, value)| values.entry(name).or_default().push(value));
        values.retain(|_, values| values.len() > 1);

        values.into_iter().map(|(name, values)| (name, diagnostics::standard_error(&values))).collect()
    }
}

/// Cross-validates a fit. Classes are spread evenly over the folds, and a cap on the time covers all the fits.
///
/// The rows of a [`FitOptions::group`] stay in one fold. With [`FitOptions::order`] the folds roll forward, and the
/// earliest rows are only learned from. Every method takes both here, if only for its folds.
pub fn cross_validate(table: &Table, fit: &FitOptions, options: &CvOptions) -> Result<CrossValidation> {
    cross_validate_watched(table, fit, options, |_| ControlFlow::Continue(()))
}

/// The same, with a `watcher` as in [`Model::fit_watched`]. If it breaks, there is no result.
pub fn cross_validate_watched(
    table: &Table,
    fit: &FitOptions,
    options: &CvOptions,
    mut watcher: impl FnMut(&Progress) -> ControlFlow<()>,
) -> Result<CrossValidation> {
    let Splits { fit, targets, folds, notices, warnings } = Splits::new(table, fit, options)?;
    let mut stopped = watcher(&Progress::new(Stage::Preparing, 0.0, notices, warnings)).is_break();
    let (mut whole, mut scores) = (Accumulator::new(&targets), Vec::new());
    for (index, Split { training, scored }) in folds.iter().enumerate() {
        let fitted = Model::fit_watched(&table.select_rows(training), &fit, |progress| {
            // What a fold notices was said of the whole table.
            let done = (index as f64 + progress.done) / folds.len() as f64;
            stopped |= watcher(&Progress::new(progress.stage, done, Vec::new(), progress.warnings.clone()))
                .is_break();
            if stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        if stopped {
            return Err(Error::new(
                ErrorKind::Interrupted,
                "interrupted before the last fold, so there is no score",
            ));
        }
        let score = fitted.and_then(|model| {
            pool::run(fit.threads, || {
                let mut scorer = Scorer::new(&model, None);
                scorer.add(&table.select_rows(scored), &mut |row, weight| {
                    whole.add(row.iter().copied(), weight)
                })?;
                scorer.finish()
            })
        });
        scores.push(score.map_err(|error| error.within(format_args!("fold {}", index + 1)))?);
    }
    Ok(CrossValidation { score: whole.finish(&targets).ranked_within(&scores), folds: scores })
}
