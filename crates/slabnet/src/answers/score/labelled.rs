//! Scoring a model on rows whose targets are known, a batch at a time.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::{
    Score,
    tally::{Tally, Verdict},
};
use crate::{
    encode::targets::{
        Target, {self},
    },
    error::{Error, Result},
    model::{BLOCK_ROWS, Model, Oddities},
    pool,
    table::{Table, TableReader, category_key},
    words::counted,
};

const MOST_GROUPS: usize = 10_000;
/// A table in memory is scored this many rows at a time.
const BATCH_ROWS: usize = 8192;

/// How to score.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ScoreOptions {
    /// A column for each of whose values to give a score too.
    pub by: Option<String>,
    /// How many threads to use. The default is one per core.
    pub threads: Option<usize>,
}

impl Model {
    /// Scores the rows of `table` that have a target. If the model was fitted with weights, they count here too.
    pub fn score(&self, table: &Table, options: &ScoreOptions) -> Result<Score> {
        pool::run(options.threads, || self.score_here(table, options.by.as_deref()))
    }

    /// The same on the current pool.
    pub(crate) fn score_here(&self, table: &Table, by: Option<&str>) -> Result<Score> {
        let mut scorer = Scorer::new(self, by);
        scorer.add(table, &mut |_, _| ())?;
        scorer.finish()
    }

    /// Scores a file in bounded memory. Open it with [`labelled_read_options`](Self::labelled_read_options), and
    /// name the column to score by in [`verbatim`](crate::table::ReadOptions::verbatim).
    pub fn score_stream(&self, reader: &mut TableReader, options: &ScoreOptions) -> Result<Score> {
        pool::run(options.threads, || {
            let (mut scorer, mut notices) = (Scorer::new(self, options.by.as_deref()), Vec::new());
            while let Some(batch) = reader.next_batch()? {
                notices.extend_from_slice(batch.notices());
                scorer.add(&batch, &mut |_, _| ())?;
            }
            let mut score = scorer.finish()?;
            score.warnings.splice(..0, notices);
            Ok(score)
        })
    }
}

/// What can be amiss with a row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Snag {
    Blank,
    UnknownLabel,
    Impossible,
}

/// Hears of each row that is scored: a verdict for each target, and its weight.
pub(super) type Listener<'a> = dyn FnMut(&[Option<Verdict>], f64) + 'a;

/// The running score of one model.
pub(super) struct Scorer<'a> {
    model: &'a Model,
    by: Option<&'a str>,
    whole: Tally,
    /// By category key: the group's first spelling, and its tally.
    groups: HashMap<String, (String, Tally)>,
    /// For each target and snag: how many rows have it, and where the first is.
    snags: BTreeMap<(usize, Snag), (usize, String)>,
    oddities: Oddities,
    lacks_weights: bool,
}

impl<'a> Scorer<'a> {
    pub fn new(model: &'a Model, by: Option<&'a str>) -> Self {
        let (groups, snags, oddities) = Default::default();
        Self { model, by, whole: Tally::new(&model.targets), groups, snags, oddities, lacks_weights: false }
    }

    /// Scores the rows of `table` on the current pool.
    pub fn add(&mut self, table: &Table, listener: &mut Listener) -> Result<()> {
        let Model { targets, options, .. } = self.model;
        if let Some(Target { name, .. }) = targets.iter().find(|target| table.column(&target.name).is_err()) {
            return Err(Error::input(format!(
                "column {name:?} is missing, and scoring needs the target; for rows without it, use predict"
            )));
        }
        let observed = targets.iter().map(|target| target.observed(table)).collect::<Result<Vec<_>>>()?;
        let weighted_by = options.weight.as_ref().filter(|name| table.column(name).is_ok());
        self.lacks_weights = options.weight.is_some() && weighted_by.is_none();
        let weights = weighted_by.map(|name| targets::weights(table, name)).transpose()?;
        let weight = |row: usize| weights.as_ref().map_or(1.0, |weights| weights[row]);
        for (head, own) in observed.iter().enumerate() {
            (0..own.len())
                .filter(|&row| own[row].is_nan())
                .for_each(|row| self.note(head, Snag::Blank, table, row));
        }
        let counts = |&row: &usize| weight(row) > 0.0 && observed.iter().any(|own| !own[row].is_nan());
        let rows: Vec<usize> = (0..table.rows()).filter(counts).collect();
        for rows in rows.chunks(BATCH_ROWS) {
            let verdicts = self.judge(&table.select_rows(rows), |head, place| observed[head][rows[place]])?;
            for (&row, verdicts) in rows.iter().zip(verdicts.chunks_exact(targets.len())) {
                for (head, (target, verdict)) in targets.iter().zip(verdicts).enumerate() {
                    if target.likelihood.is_classes() && observed[head][row] >= target.labels().len() as f64 {
                        self.note(head, Snag::UnknownLabel, table, row);
                    } else if verdict.and_then(|it| it.log_likelihood).is_some_and(|it| !it.is_finite()) {
                        self.note(head, Snag::Impossible, table, row);
                    }
                }
                listener(verdicts, weight(row));
                self.whole.add(verdicts.iter().copied(), weight(row));
                if let Some(group) = self.group(table, row)? {
                    group.add(verdicts.iter().copied(), weight(row));
                }
            }
        }
        Ok(())
    }

    /// A verdict for each row of `batch`, and within a row for each target. `observed` takes (target, row).
    fn judge(
        &mut self,
        batch: &Table,
        observed: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Result<Vec<Option<Verdict>>> {
        let model = self.model;
        let mut encoded = model.encode(batch)?;
        self.oddities.absorb(std::mem::take(&mut encoded.oddities));
        let block = |start: usize| {
            let rows = start..batch.rows().min(start + BLOCK_ROWS);
            let outputs = model.outputs(&encoded.x, rows.clone());
            let (mut forecasts, mut of_row, mut verdicts) =
                (targets::forecasts(&model.targets), vec![], vec![]);
            for row in rows {
                outputs.row(row - start, &mut of_row);
                for (head, forecast) in forecasts.iter_mut().enumerate() {
                    forecast.set(&of_row, encoded.offset(row));
                    let y = observed(head, row);
                    verdicts.push((!y.is_nan()).then(|| Verdict::of(forecast, y)));
                }
            }
            verdicts
        };
        Ok((0..batch.rows()).into_par_iter().step_by(BLOCK_ROWS).flat_map_iter(block).collect())
    }

    fn note(&mut self, head: usize, snag: Snag, table: &Table, row: usize) {
        self.snags.entry((head, snag)).or_insert_with(|| (0, table.locate(row))).0 += 1;
    }

    fn group(&mut self, table: &Table, row: usize) -> Result<Option<&mut Tally>> {
        let Some(by) = self.by else { return Ok(None) };
        let column = table.column(by).map_err(|error| error.within("--by"))?;
        let cell = if column.is_blank(row) { "".into() } else { column.cell(row) };
        let key = category_key(&cell);
        if self.groups.len() >= MOST_GROUPS && !self.groups.contains_key(&key) {
            return Err(Error::input(format!(
                "--by {by:?} gives more groups than the limit of {MOST_GROUPS}"
            )));
        }
        let fresh = || (cell.trim().to_owned(), Tally::new(&self.model.targets));
        Ok(Some(&mut self.groups.entry(key).or_insert_with(fresh).1))
    }

    pub fn finish(self) -> Result<Score> {
        let Model { targets, options, encoder, .. } = self.model;
        let mut score = self.whole.finish(targets);
        if score.rows == 0 {
            return Err(Error::input("there is no row to score: none has a target and a weight above zero"));
        }
        let mut groups: Vec<_> = self.groups.into_iter().collect();
        let number = |key: &str| key.parse().unwrap_or(f64::INFINITY);
        groups.sort_by(|(a, _), (b, _)| number(a).total_cmp(&number(b)).then(a.cmp(b)));
        let named = |(_, (name, tally)): (_, (_, Tally))| Score { name: Some(name), ..tally.finish(targets) };
        score.groups = groups.into_iter().map(named).collect();
        for ((head, snag), (rows, first)) in self.snags {
            let (rows, name, family) = (counted(rows, "row"), &targets[head].name, targets[head].family());
            let (what, so) = match snag {
                Snag::Blank => ("is blank".into(), "those are left out"),
                Snag::UnknownLabel => ("has a label that the model never saw".into(), "those count as wrong"),
                Snag::Impossible => {
                    (format!("has a value that the family {family} rules out"), "there is no log likelihood")
                }
            };
            score.warnings.push(format!("in {rows}, the target {name:?} {what} (first: {first}), so {so}"));
        }
        if let Some(name) = options.weight.as_ref().filter(|_| self.lacks_weights) {
            score
                .warnings
                .push(format!("the column of weights {name:?} is missing, so every row counts once"));
        }
        score.warnings.extend(self.oddities.warnings(encoder));
        Ok(score)
    }
}
