//! Scoring a model on rows whose targets are known, a batch at a time.

use std::collections::BTreeMap;

use super::naive::Naive;
use crate::{
    answers::by::Groups,
    encode::targets::{self, Target},
    error::{Error, Result},
    metrics::{Accumulator, RowScore, Score},
    model::{Encoded, Model, Oddities, Parts},
    options::FitOptions,
    table::{Table, TableReader},
    words::counted,
};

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

/// What a table says happened in each row, and how much the row counts.
pub(crate) struct Labelled {
    /// For each target, as [`Target::observed`] gives it.
    pub observed: Vec<Vec<f64>>,
    /// All 1 if the table has none.
    pub weights: Vec<f64>,
    /// Whether each row has no exposure, and so counts for nothing.
    unexposed: Vec<bool>,
}

impl Labelled {
    pub fn new(targets: &[Target], options: &FitOptions, table: &Table) -> Result<Self> {
        let observed = targets.iter().map(|target| target.observed(table)).collect::<Result<_>>()?;
        let mut weights = targets::row_weights(table, options)?;
        let unexposed = targets::unexposed(table, options)?;
        weights.iter_mut().zip(&unexposed).filter(|it| *it.1).for_each(|(weight, _)| *weight = 0.0);
        Ok(Self { observed, weights, unexposed })
    }

    /// The rows that a score counts.
    pub fn scored_rows(&self) -> Vec<usize> {
        let counts =
            |&row: &usize| self.weights[row] > 0.0 && self.observed.iter().any(|own| !own[row].is_nan());
        (0..self.weights.len()).filter(counts).collect()
    }
}

pub(crate) fn score(model: &Model, table: &Table, by: Option<&str>) -> Result<Score> {
    let mut scorer = Scorer::new(model, by);
    scorer.add(table, &mut |_, _| ())?;
    scorer.finish()
}

pub(crate) fn score_stream(model: &Model, reader: &mut TableReader, options: &ScoreOptions) -> Result<Score> {
    let (mut scorer, mut notices) = (Scorer::new(model, options.by.as_deref()), Vec::new());
    while let Some(batch) = reader.next_batch()? {
        notices.extend_from_slice(batch.notices());
        scorer.add(&batch, &mut |_, _| ())?;
    }
    let mut score = scorer.finish()?;
    score.warnings.splice(..0, notices);
    Ok(score)
}

/// What can be amiss with a row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Blank,
    Unexposed,
    UnknownLabel,
    Impossible,
}

/// Hears of each row that is scored: a score for each target, and its weight.
pub(super) type Listener<'a> = dyn FnMut(&[Option<RowScore>], f64) + 'a;

/// The running score of one model.
pub(super) struct Scorer<'a> {
    model: &'a Model,
    whole: Accumulator,
    naive: Option<Naive<'a>>,
    groups: Option<Groups<'a, Accumulator>>,
    /// For each target and fault: how many rows have it, and where the first is.
    faults: BTreeMap<(usize, Fault), (usize, String)>,
    oddities: Oddities,
    /// The columns of weights or repeats that the table lacks.
    lacking: Vec<String>,
}

impl<'a> Scorer<'a> {
    pub fn new(model: &'a Model, by: Option<&'a str>) -> Self {
        let (faults, oddities) = Default::default();
        Self {
            model,
            whole: Accumulator::new(&model.targets),
            naive: Naive::new(model),
            groups: by.map(|column| Groups::new(model, column)),
            faults,
            oddities,
            lacking: Vec::new(),
        }
    }

    /// Scores the rows of `table` on the current pool.
    pub fn add(&mut self, table: &Table, listener: &mut Listener) -> Result<()> {
        let Parts { targets, options, .. } = &**self.model;
        let mut needed = targets.iter().flat_map(|target| [&target.name].into_iter().chain(&target.event));
        if let Some(name) = needed.find(|name| table.column(name).is_err()) {
            return Err(Error::input(format!(
                "column {name:?} is missing, and scoring needs the target; for rows without it, use predict"
            )));
        }
        // A table in memory has yet to lose the cells that the model knows for blank.
        let blanks =
            (!options.missing.is_empty()).then(|| self.model.labelled_read_options(Default::default()));
        let blanked = blanks.map(|options| table.interpret(&options)).transpose()?;
        let table = blanked.as_deref().unwrap_or(table);
        let labelled @ Labelled { observed, weights, unexposed } = &Labelled::new(targets, options, table)?;
        self.naive.iter_mut().try_for_each(|naive| naive.add(table, labelled))?;
        self.lacking = options.weighing().filter(|name| table.column(name).is_err()).cloned().collect();
        for (head, own) in observed.iter().enumerate() {
            (0..own.len())
                .filter(|&row| own[row].is_nan())
                .for_each(|row| self.note(head, Fault::Blank, table, row));
        }
        (0..table.rows())
            .filter(|&row| unexposed[row])
            .for_each(|row| self.note(0, Fault::Unexposed, table, row));
        for rows in labelled.scored_rows().chunks(BATCH_ROWS) {
            let batch = table.select_rows(rows);
            let encoded = Encoded::new(self.model, &batch)?;
            let scores = encoded.forecast(0..rows.len(), |place, forecasts, scores| {
                let cases = forecasts.iter().zip(observed.iter().map(|own| own[rows[place]]));
                scores.extend(cases.map(|(forecast, y)| (!y.is_nan()).then(|| RowScore::of(forecast, y))));
            })?;
            self.oddities.absorb(encoded.oddities);
            for (&row, scores) in rows.iter().zip(scores.chunks_exact(targets.len())) {
                for (head, (target, score)) in targets.iter().zip(scores).enumerate() {
                    if target.likelihood.is_classes() && observed[head][row] >= target.labels().len() as f64 {
                        self.note(head, Fault::UnknownLabel, table, row);
                    } else if score.and_then(|it| it.log_likelihood).is_some_and(|it| !it.is_finite()) {
                        self.note(head, Fault::Impossible, table, row);
                    }
                }
                listener(scores, weights[row]);
                self.whole.add(scores.iter().copied(), weights[row]);
                if let Some(group) = self.group(table, row)? {
                    group.add(scores.iter().copied(), weights[row]);
                }
            }
        }
        Ok(())
    }

    fn note(&mut self, head: usize, fault: Fault, table: &Table, row: usize) {
        self.faults.entry((head, fault)).or_insert_with(|| (0, table.locate(row))).0 += 1;
    }

    fn group(&mut self, table: &Table, row: usize) -> Result<Option<&mut Accumulator>> {
        let fresh = || Accumulator::new(&self.model.targets);
        self.groups.as_mut().map(|groups| groups.of(table, row, fresh)).transpose()
    }

    pub fn finish(self) -> Result<Score> {
        let Parts { targets, options, encoder, .. } = &**self.model;
        let mut score = self.whole.finish(targets);
        if score.rows == 0 {
            return Err(Error::input("there is no row to score: none has a target and a weight above zero"));
        }
        let naives = self.naive.into_iter().flat_map(Naive::scores);
        score.by_target_mut().iter_mut().zip(naives).for_each(|(own, naive)| own.naive = naive.map(Box::new));
        let named = |(name, totals): (_, Accumulator)| Score { name: Some(name), ..totals.finish(targets) };
        score.groups = self.groups.into_iter().flat_map(Groups::sorted).map(named).collect();
        for ((head, fault), (rows, first)) in self.faults {
            let (rows, name, family) = (counted(rows, "row"), &targets[head].name, targets[head].family());
            let (what, so) = match fault {
                Fault::Blank if options.event.is_some() => {
                    ("or its event is blank".into(), "those are left out")
                }
                Fault::Blank => ("is blank".into(), "those are left out"),
                Fault::Unexposed => ("is zero and has no exposure".into(), "those are left out"),
                Fault::UnknownLabel => {
                    ("has a label that the model never saw".into(), "those count as wrong")
                }
                Fault::Impossible => {
                    (format!("has a value that the family {family} rules out"), "there is no log likelihood")
                }
            };
            score.warnings.push(format!("in {rows}, the target {name:?} {what} (first: {first}), so {so}"));
        }
        for name in &self.lacking {
            score
                .warnings
                .push(format!("the column of weights {name:?} is missing, so it is taken as 1 in every row"));
        }
        score.warnings.extend(self.oddities.warnings(encoder));
        Ok(score)
    }
}
