//! Which columns a fit reads, and how. Looks only raise a doubt, and held-out rows settle it.

use slabnet_engine::{
    base::{data::Data, random::random, sort::sortable},
    likelihood::Likelihood,
    methods::crossfit::{Folds, Task},
};

use super::{memory, outcomes::Outcomes, relations, roles::Rows};
use crate::{
    encode::{
        Candidate, Reading, Serial, Trial, Unusable, guess, has_crowd, has_long_tail, has_many_small_groups,
        is_clock, is_id_name, repeats_often, screen, targets::Noise,
    },
    error::{Error, Result},
    options::FitOptions,
    table::{Column, Kind, Notice, Table, Values},
    words::{counted, listed},
};

/// The log likelihood that a doubtful column must gain on held-out rows: that of about three standard errors.
const CONVINCING: f64 = 4.5;
/// What so many rows do not show is too faint to matter.
const TRIAL_ROWS: usize = 20_000;
/// About how many bytes it takes to count the terms in a byte of text.
const BYTES_TO_COUNT: f64 = 10.0;

/// The columns to learn from, and what the user should know of the choice.
#[derive(Default)]
pub(super) struct Sifted<'a> {
    pub columns: Vec<&'a Column>,
    pub readings: Vec<Reading>,
    /// Categories that join those of `--group`.
    pub groupings: Vec<&'a Column>,
    pub left_out: Vec<(String, Unusable)>,
    pub notices: Vec<Notice>,
    pub warnings: Vec<String>,
}

/// What becomes of a column.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Plain,
    /// A category of its common values alone.
    Crowds,
    Text,
    /// More categories than a network can tell apart, which get the effects of groups.
    Groups,
    Out(Unusable),
}

/// A column and its fate so far.
struct Case<'a> {
    column: &'a Column,
    fate: Fate,
    /// Whether evidence could change that.
    is_open: bool,
    evidence: f64,
    warning: Option<String>,
}

/// The rows and the columns to learn from. Each choice bears on the other.
pub(super) fn sift<'a>(
    table: &Table,
    options: &FitOptions,
    candidates: &'a [Candidate],
) -> Result<(Rows, Sifted<'a>)> {
    let first = Rows::find(table, options, candidates, &[])?;
    let sifted = columns(table, options, candidates, &first)?;
    if first.copies.is_empty() {
        return Ok((first, sifted));
    }
    // A column that looked like an ID and stays does tell rows apart.
    let rows = Rows::find(table, options, candidates, &[&sifted.columns[..], &sifted.groupings].concat())?;
    let sifted =
        if rows.usable == first.usable { sifted } else { columns(table, options, candidates, &rows)? };
    Ok((rows, sifted))
}

fn columns<'a>(
    table: &Table,
    options: &FitOptions,
    candidates: &'a [Candidate],
    rows: &Rows,
) -> Result<Sifted<'a>> {
    let order = candidates.iter().find(|it| options.order.as_deref() == Some(it.column.name()));
    let looks = candidates.iter().zip(screen(candidates, &rows.usable)).map(|(it, look)| {
        let may_tell_time = !it.vouched && look.is_none_or(|look| look == Unusable::Id);
        let tells_time =
            may_tell_time && order.is_some_and(|order| is_clock(&it.column, &order.column, &rows.usable));
        (it, if tells_time { Some(Unusable::Clock) } else { look })
    });
    let mut cases: Vec<Case> = looks.map(|(it, look)| Case::new(it, look, options, &rows.usable)).collect();
    let mut scored = Vec::new();
    if cases.iter().any(|case| case.is_open || case.fate == Fate::Text) {
        // Nothing here may depend on the seed, as models to be merged must agree on it.
        let outcomes = Outcomes::new(table, options, rows, Noise::Learned, &mut random(0, 0))?;
        let bench = Bench { table, options, outcomes };
        bench.settle(&mut cases)?;
        scored = bench.scores(&cases)?;
    }
    find_groupings(&mut cases, options, &rows.usable);
    let mut sifted = Sifted::default();
    for Case { column, fate, warning, .. } in cases {
        sifted.warnings.extend(warning);
        let reading = match fate {
            Fate::Plain => Reading::Plain,
            Fate::Crowds => Reading::Crowds,
            Fate::Text => {
                let at = scored.iter().position(|(name, _)| name == column.name());
                scored.swap_remove(at.expect("each text was scored")).1
            }
            Fate::Groups => {
                sifted.groupings.push(column);
                continue;
            }
            Fate::Out(unusable) => {
                sifted.left_out.push((column.name().to_owned(), unusable));
                continue;
            }
        };
        sifted.columns.push(column);
        sifted.readings.push(reading);
    }
    sifted.notices = reasons(&sifted.left_out);
    if sifted.columns.is_empty() {
        let why: String = sifted.notices.iter().map(|notice| format!("; {notice}")).collect();
        return Err(Error::input(format!(
            "the table has no column to predict from, besides the target{why}"
        )));
    }
    sifted.notices.extend(sifted.groupings.iter().map(|column| {
        format!(
            "column {:?} has very many rare categories, so each gets a shrunken effect, as with --group; the closing \
             score is of new ones (--keep overrules this)",
            column.name()
        ).into()
    }));
    Ok(sifted)
}

/// Makes groupings of the categories that are too many for a lookup, if the fit can have groups and has another input.
fn find_groupings(cases: &mut [Case], options: &FitOptions, rows: &[usize]) {
    let is_grouping = |Case { column, fate, .. }: &Case| {
        let name = column.name().to_owned();
        matches!(fate, Fate::Plain | Fate::Crowds | Fate::Out(Unusable::Id))
            && column.kind() == Kind::Text
            && !options.is_kept(&name)
            && has_many_small_groups(column, rows)
            && FitOptions { group: vec![name], ..options.clone() }.check().is_ok()
    };
    // With time, each group would be a series.
    let has_input = || cases.iter().any(|case| !matches!(case.fate, Fate::Out(_)) && !is_grouping(case));
    if options.order.is_none() && has_input() {
        cases.iter_mut().filter(|case| is_grouping(case)).for_each(|case| case.fate = Fate::Groups);
    }
}

impl<'a> Case<'a> {
    fn new(candidate: &'a Candidate, look: Option<Unusable>, options: &FitOptions, rows: &[usize]) -> Self {
        let column = &*candidate.column;
        let is_in = |names: &[String]| names.iter().any(|name| name == column.name());
        let may_be_text = column.kind() == Kind::Text && !is_in(&options.category);
        let (fate, is_open) = match look {
            Some(unusable) => (Fate::Out(unusable), matches!(unusable, Unusable::Id | Unusable::FreeText)),
            None if is_in(&options.text) => (Fate::Text, false),
            None if may_be_text && candidate.vouched && guess(column, rows).is_some() => (Fate::Text, false),
            None => (
                if options.private && !has_crowd(column, rows) {
                    Fate::Out(Unusable::Rare)
                } else {
                    Fate::Plain
                },
                may_be_text && has_long_tail(column, rows),
            ),
        };
        Self { column, fate, is_open, evidence: f64::INFINITY, warning: None }
    }

    /// Takes the `evidence` that it predicts `rows`, where it may be a `serial` number.
    fn decide(&mut self, evidence: f64, serial: Serial, rows: &[usize]) {
        let (is_text, predicts) = (self.column.kind() == Kind::Text, evidence > CONVINCING);
        let is_of_order = serial.follows_file || serial.sorts_target;
        self.evidence = evidence;
        self.fate = match self.fate {
            _ if serial.is_label && serial.sorts_target => Fate::Out(Unusable::RowNumber),
            _ if is_text && predicts => Fate::Text,
            Fate::Out(_) if is_text && repeats_often(self.column, rows) => Fate::Crowds,
            // Only its spacing spoke against this number, and it may matter in ways that a curve does not show.
            _ if !is_text && (predicts || !(serial.is_label || serial.follows_file)) => Fate::Plain,
            fate => fate,
        };
        if predicts && is_of_order && !matches!(self.fate, Fate::Out(_)) {
            let name = self.column.name();
            self.warning = Some(format!(
                "column {name:?} runs in the order of the {}, as a row number does, so it may only reflect how the \
                 file was sorted; unless it is a setting or a time, leave it out with --ignore",
                if serial.follows_file { "rows" } else { "target" }
            ));
        }
    }
}

/// The rows that columns are tried on.
struct Bench<'a> {
    table: &'a Table,
    options: &'a FitOptions,
    outcomes: Outcomes,
}

impl Bench<'_> {
    fn settle(&self, cases: &mut [Case]) -> Result<()> {
        let Outcomes { rows, data, prepared, .. } = &self.outcomes;
        let open = cases.iter().filter(|case| case.is_open);
        let open: Vec<(&Column, bool)> = open.map(|case| (case.column, case.fate == Fate::Plain)).collect();
        if open.is_empty() {
            return Ok(());
        }
        let evidence = self.trial(cases, TRIAL_ROWS)?.evidence(&open);
        let head = prepared.targets[0].likelihood;
        // A censored duration has a minus sign.
        let y: Vec<f32> =
            data.y.column(0).iter().map(|&y| if head.is_duration() { y.abs() } else { y }).collect();
        for (case, evidence) in cases.iter_mut().filter(|case| case.is_open).zip(evidence) {
            let serial = (case.fate == Fate::Out(Unusable::Id))
                .then(|| Serial::of(case.column, rows, &y, head.is_classes()));
            case.decide(evidence, serial.flatten().unwrap_or_default(), rows);
        }
        if cases.iter().all(|case| matches!(case.fate, Fate::Out(_))) {
            // With nothing else to learn from, a run of whole numbers is the input, and so is prose.
            for case in cases.iter_mut().filter(|case| case.is_open && !is_id_name(case.column.name())) {
                match (case.column.kind(), case.fate) {
                    (Kind::Number, _) => case.fate = Fate::Plain,
                    (_, Fate::Out(Unusable::FreeText)) => case.fate = Fate::Text,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// The reading of each text, by its name.
    fn scores(&self, cases: &[Case]) -> Result<Vec<(String, Reading)>> {
        let mut texts: Vec<&Case> = cases.iter().filter(|case| case.fate == Fate::Text).collect();
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        // A penalty is chosen beside the texts before it, so the strongest comes first.
        texts.sort_by_cached_key(|it| sortable(-it.evidence));
        let texts: Vec<&Column> = texts.into_iter().map(|case| case.column).collect();
        let bytes = |column: &&Column| match column.values() {
            Values::Text { levels, .. } => levels.iter().map(String::len).sum(),
            Values::Numbers(_) | Values::Times(_) => 0,
        };
        let needed = BYTES_TO_COUNT * texts.iter().map(bytes).sum::<usize>() as f64;
        memory::check(needed, "use fewer rows, or --ignore some text")?;
        let scores = self.trial(cases, usize::MAX)?.scores(&texts);
        Ok(texts
            .iter()
            .zip(scores)
            .map(|(it, scored)| (it.name().into(), Reading::Text(scored.into())))
            .collect())
    }

    /// A trial on at `most` so many rows, beside the `cases` that are read as they are.
    fn trial<'a>(&'a self, cases: &[Case<'a>], most: usize) -> Result<Trial<'a>> {
        let Outcomes { rows: all, data, prepared, .. } = &self.outcomes;
        let rows = &all[..all.len().min(most)];
        let data: Data = data.select_rows(&(0..rows.len()).collect::<Vec<_>>());
        let heads: Vec<Likelihood> = prepared.targets.iter().map(|target| target.likelihood).collect();
        let folds: Folds = relations::folds(self.table, self.options, all, rows.len())?;
        let others = cases.iter().filter(|case| matches!(case.fate, Fate::Plain | Fate::Crowds));
        let others: Vec<&Column> = others.map(|case| case.column).collect();
        Ok(Trial::new(Task::new(data, &heads, folds), rows, &others))
    }
}

fn reasons(left_out: &[(String, Unusable)]) -> Vec<Notice> {
    let notice = |unusable: Unusable| {
        let names: Vec<&str> =
            left_out.iter().filter(|(_, why)| *why == unusable).map(|(name, _)| &**name).collect();
        let remedy = match unusable {
            Unusable::Id => " (no sign that it predicts; --number, --text or --category overrules this)",
            Unusable::FreeText => " (no sign that it predicts; --text overrules this)",
            Unusable::RowNumber => " (--number or --text overrules this)",
            Unusable::Clock => " (the trend stands for it; --keep overrules this)",
            Unusable::Empty | Unusable::Constant | Unusable::Rare => "",
        };
        let columns = counted(names.len(), "column");
        (!names.is_empty())
            .then(|| format!("left out {columns} as {}: {}{remedy}", unusable.reason(), listed(&names)))
    };
    Unusable::ALL.into_iter().filter_map(notice).map(Notice::loss).collect()
}
