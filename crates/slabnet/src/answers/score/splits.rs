//! Which rows each fit of a cross-validation learns from, and which it is scored on.

use std::collections::HashSet;

use slabnet_engine::base::random::random;

use super::{CvOptions, Labelled, folds::deal};
use crate::{
    encode::targets::{Family, Target},
    error::{Error, Result},
    fit::{
        Job,
        relations::{FEWEST_TIMES, check_order, outermost, runs_by_key},
    },
    options::FitOptions,
    table::{Column, Notice, NoticeKind, Table, Values},
    words::counted,
};

/// A fit shuffles with the last stream of its seed, and its chains use the first ones.
const DEALING_STREAM: u64 = u64::MAX - 1;

/// What is settled once, on the whole table.
pub(super) struct Splits {
    /// The options of each fit.
    pub fit: FitOptions,
    pub targets: Vec<Target>,
    pub folds: Vec<Split>,
    pub notices: Vec<Notice>,
    pub warnings: Vec<String>,
}

/// The rows of one fit, in the table's order.
pub(super) struct Split {
    pub training: Vec<usize>,
    pub scored: Vec<usize>,
}

impl Splits {
    pub fn new(table: &Table, given: &FitOptions, options: &CvOptions) -> Result<Self> {
        if options.folds < 2 {
            return Err(Error::input(format!("--folds must be at least 2, not {}", options.folds)));
        }
        let names = table.resolve(&given.group).map_err(|error| error.within("--group"))?;
        let groupings = names.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
        // A method that cannot use the groups or the order still gets their folds.
        let mut fit = FitOptions { group: Vec::new(), order: None, ..given.clone() };
        let ordered = FitOptions { order: given.order.clone(), ..fit.clone() };
        if ordered.check().is_ok() {
            fit = ordered;
        }
        let grouped = FitOptions { group: names.clone(), ..fit.clone() };
        fit.ignore.extend(names.into_iter().filter(|name| !has_role(&grouped, table, name)));
        let problem = Job::problem(table, &fit)?;
        let (targets, mut notices) = (problem.targets, problem.training.notices);
        notices.retain(|notice| given.order.is_none() || notice.kind != NoticeKind::Unordered);

        let Labelled { observed, .. } = Labelled::new(&targets, &problem.options, table)?;
        let mut rows = problem.rows;
        rows.sort_unstable();
        let group = outermost(&groupings, &rows);
        let folds = if let Some(name) = &given.order {
            let table = table.interpret(&problem.options.read_options(Default::default()))?;
            rolling(
                &table,
                table.column(name).map_err(|error| error.within("--order"))?,
                &rows,
                options.folds,
            )?
        } else {
            let random = &mut random(fit.seed, DEALING_STREAM);
            let runs = match group {
                Some(column) => groups(column, &rows, &mut notices),
                None => rows.iter().map(|&row| vec![row]).collect(),
            };
            if runs.len() < options.folds {
                let unit = if group.is_some() { "group" } else { "row" };
                let units = counted(runs.len(), unit);
                return Err(Error::input(format!(
                    "--folds is {}, but the table has only {units}",
                    options.folds
                )));
            }
            let class = |row: usize| match targets[0].family() {
                Family::Class | Family::Ordinal => observed[0][row] as usize,
                Family::Survival => usize::from(observed[0][row] > 0.0),
                _ => 0,
            };
            let split = |scored: Vec<usize>| Split {
                training: rows.iter().copied().filter(|row| scored.binary_search(row).is_err()).collect(),
                scored,
            };
            deal(runs, class, options.folds, random).into_iter().map(split).collect()
        };
        let has_two_groups = |Split { training, .. }: &Split| {
            groupings.iter().all(|it| {
                let known = training.iter().filter(|&&row| !it.is_blank(row));
                known.map(|&row| it.value(row)).collect::<HashSet<_>>().len() > 1
            })
        };
        if folds.iter().all(has_two_groups) && grouped.resolve(table).is_ok() {
            fit = grouped;
        }
        for (flag, is_given, is_used) in [
            ("group", group.is_some(), !fit.group.is_empty()),
            ("order", given.order.is_some(), fit.order.is_some()),
        ] {
            notices.extend(
                (is_given && !is_used)
                    .then(|| format!("these fits cannot use --{flag}, so it only sets the folds").into()),
            );
        }
        // Left to itself, `auto` might choose differently in some fold, and a fold might lack a level.
        if targets.iter().all(|target| target.family() == targets[0].family()) {
            fit.family = targets[0].family();
        }
        if fit.family == Family::Ordinal {
            fit.levels = targets[0].labels().to_vec();
        }
        fit.time = fit.time.map(|time| time / options.folds as f64);
        Ok(Self { fit, targets, folds, notices, warnings: problem.training.warnings })
    }
}

/// Whether `fit` needs the column `name` for something else than its groups.
fn has_role(fit: &FitOptions, table: &Table, name: &String) -> bool {
    let lists = [&fit.targets, &fit.keep, &fit.increasing, &fit.decreasing].into_iter().flatten();
    let single =
        [&fit.weight, &fit.repeats, &fit.exposure, &fit.offset, &fit.order, &fit.event].into_iter().flatten();
    table.resolve(&lists.chain(single).cloned().collect::<Vec<_>>()).is_ok_and(|roles| roles.contains(name))
}

/// `rows` by their value of `column`.
fn groups(column: &Column, rows: &[usize], notices: &mut Vec<Notice>) -> Vec<Vec<usize>> {
    let blanks = rows.iter().filter(|&&row| column.is_blank(row)).count();
    if blanks > 0 {
        notices.push(
            format!("took {} with a blank --group as unrelated to any other", counted(blanks, "row")).into(),
        );
    }
    runs_by_key(rows.iter().map(|&row| (row, (!column.is_blank(row)).then(|| column.value(row)))))
}

/// Cuts the times of `rows` into one more stretch than there are `folds`. Each but the first is scored by a fit to
/// all before it.
fn rolling(table: &Table, column: &Column, rows: &[usize], folds: usize) -> Result<Vec<Split>> {
    check_order(table, column, rows)?;
    let (Values::Numbers(times) | Values::Times(times)) = column.values() else {
        unreachable!("text was refused")
    };
    let mut different: Vec<f64> = rows.iter().map(|&row| times[row]).collect();
    different.sort_unstable_by(f64::total_cmp);
    different.dedup();
    // The first stretch must itself be long enough to fit.
    let first = different.len().div_ceil(folds + 1).max(FEWEST_TIMES);
    if different.len() < first + folds {
        let (name, values) = (column.name(), different.len());
        return Err(Error::input(format!(
            "--folds is {folds}, but {name:?} has only {values} values, of which the first fit needs {FEWEST_TIMES}; \
             lower --folds"
        )));
    }
    let stretch = |row: usize| {
        let later = different.partition_point(|&time| time < times[row]).checked_sub(first);
        later.map_or(0, |later| 1 + later * folds / (different.len() - first))
    };
    let split = |fold: usize| Split {
        training: rows.iter().copied().filter(|&row| stretch(row) < fold).collect(),
        scored: rows.iter().copied().filter(|&row| stretch(row) == fold).collect(),
    };
    Ok((1..=folds).map(split).collect())
}
