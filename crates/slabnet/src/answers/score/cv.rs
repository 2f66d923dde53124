//! Cross-validation: every row is scored by a whole fit that never saw it, or its group.

use std::{
    collections::{BTreeMap, HashMap},
    ops::ControlFlow,
};

use serde::Serialize;
use slabnet_engine::{base::random::random, posterior::diagnostics};

use super::{Labelled, folds::deal, labelled::Scorer};
use crate::{
    encode::targets::Target,
    error::{Error, ErrorKind, Result},
    fit::{Job, Progress, Stage},
    metrics::{Accumulator, Score},
    model::Model,
    options::FitOptions,
    pool,
    table::Table,
    words::counted,
};

/// A fit shuffles with the last stream of its seed, and its chains use the first ones.
const DEALING_STREAM: u64 = u64::MAX - 1;

/// How to cross-validate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CvOptions {
    /// The number of folds, and so of fits. The default is 5.
    pub folds: usize,
    /// A column whose equal values mark related rows, which stay in one fold. It is not an input, unless
    /// [`FitOptions::keep`] names it.
    pub group: Option<String>,
}

impl Default for CvOptions {
    fn default() -> Self {
        Self { folds: 5, group: None }
    }
}

/// What cross-validation found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CrossValidation {
    /// The score over all rows. In JSON its fields are at the top level.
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
    let mut stopped = watcher(&Progress { stage: Stage::Preparing, done: 0.0, notices, warnings }).is_break();
    let (mut whole, mut scores) = (Accumulator::new(&targets), Vec::new());
    for (index, rows) in folds.iter().enumerate() {
        let mut others = [&folds[..index], &folds[index + 1..]].concat().concat();
        others.sort_unstable();
        let fitted = Model::fit_watched(&table.select_rows(&others), &fit, |progress| {
            // What a fold notices was said of the whole table.
            let done = (index as f64 + progress.done) / folds.len() as f64;
            stopped |= watcher(&Progress { done, notices: Vec::new(), ..progress.clone() }).is_break();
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
                scorer.add(&table.select_rows(rows), &mut |row, weight| {
                    whole.add(row.iter().copied(), weight)
                })?;
                scorer.finish()
            })
        });
        scores.push(score.map_err(|error| error.within(format_args!("fold {}", index + 1)))?);
    }
    Ok(CrossValidation { score: whole.finish(&targets), folds: scores })
}

/// What is settled once, on the whole table.
struct Splits {
    /// The options of each fit.
    fit: FitOptions,
    targets: Vec<Target>,
    folds: Vec<Vec<usize>>,
    notices: Vec<String>,
    warnings: Vec<String>,
}

impl Splits {
    fn new(table: &Table, fit: &FitOptions, options: &CvOptions) -> Result<Self> {
        if options.folds < 2 {
            return Err(Error::input(format!("--folds must be at least 2, not {}", options.folds)));
        }
        let group = options.group.as_ref().map(|name| table.column(name)).transpose();
        let group = group.map_err(|error| error.within("--group"))?;
        let mut fit = fit.clone();
        if let Some(name) = group.map(|column| column.name().to_owned()) {
            let roles: Vec<String> = fit
                .targets
                .iter()
                .chain(&fit.keep)
                .chain(&fit.increasing)
                .chain(&fit.decreasing)
                .chain(&fit.weight)
                .chain(&fit.exposure)
                .chain(&fit.offset)
                .cloned()
                .collect();
            if !table.resolve(&roles).is_ok_and(|roles| roles.contains(&name)) {
                fit.ignore.push(name);
            }
        }
        let problem = Job::new(table, &fit)?.into_problem();
        let (targets, mut notices) = (problem.targets, problem.training.notices);
        // Left to itself, `auto` might choose differently in some fold.
        if targets.iter().all(|target| target.family() == targets[0].family()) {
            fit.family = targets[0].family();
        }
        fit.time = fit.time.map(|time| time / options.folds as f64);

        let Labelled { observed, weights, .. } = Labelled::new(&targets, &problem.options, table)?;
        let counts = |&row: &usize| weights[row] > 0.0 && observed.iter().all(|own| !own[row].is_nan());
        let (mut groups, mut known) = (Vec::<Vec<usize>>::new(), HashMap::new());
        for row in (0..table.rows()).filter(counts) {
            let key = group.filter(|column| !column.is_blank(row)).map(|column| column.value(row));
            let place = key.map_or(groups.len(), |key| *known.entry(key).or_insert(groups.len()));
            match groups.get_mut(place) {
                Some(rows) => rows.push(row),
                None => groups.push(vec![row]),
            }
        }
        if group.is_some() && groups.len() > known.len() {
            let rows = counted(groups.len() - known.len(), "row");
            notices.push(format!("took {rows} with a blank --group as unrelated to any other"));
        }
        if groups.len() < options.folds {
            let units = counted(groups.len(), if group.is_some() { "group" } else { "row" });
            return Err(Error::input(format!(
                "--folds is {}, but the table has only {units}",
                options.folds
            )));
        }
        let class =
            |row: usize| if targets[0].likelihood.is_classes() { observed[0][row] as usize } else { 0 };
        let folds = deal(groups, class, options.folds, &mut random(fit.seed, DEALING_STREAM));
        Ok(Self { fit, targets, folds, notices, warnings: problem.training.warnings })
    }
}
