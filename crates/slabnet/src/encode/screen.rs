//! Finding the columns that a model cannot learn from, and those whose looks raise a doubt.

use std::borrow::Cow;

use slabnet_engine::base::parallel;

use super::{
    category::MOST_LEVELS,
    privacy::{CROWD, label_rows},
};
use crate::table::{Column, Values};

/// A value with fewer rows than this is rare.
const FEW_ROWS: usize = 20;

/// A column that may become a feature.
pub(crate) struct Candidate<'a> {
    pub column: Cow<'a, Column>,
    /// Whether the user named it as an input, which overrules the guesses at IDs and free text.
    pub vouched: bool,
}

/// Why a column is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unusable {
    Empty,
    Constant,
    Id,
    FreeText,
    /// It numbers the rows in order of the target.
    RowNumber,
    /// For a private model.
    Rare,
    /// It only tells the time of `--order`.
    Clock,
}

impl Unusable {
    pub const ALL: [Self; 7] =
        [Self::Empty, Self::Constant, Self::Id, Self::FreeText, Self::RowNumber, Self::Rare, Self::Clock];

    /// Completes "left out as …".
    pub fn reason(self) -> &'static str {
        match self {
            Self::Empty => "empty",
            Self::Constant => "constant",
            Self::Id => "ID-like",
            Self::FreeText => "free text",
            Self::RowNumber => "the row number of a file that was sorted by the target",
            Self::Rare => "too rare to keep private",
            Self::Clock => "the time of --order in other units",
        }
    }
}

/// For each candidate, why it is or seems to be of no use over `rows`, if so.
pub(crate) fn screen(candidates: &[Candidate], rows: &[usize]) -> Vec<Option<Unusable>> {
    parallel::map(candidates, |Candidate { column, vouched }| {
        lack_of_variety(column, rows).or_else(|| if *vouched { None } else { guess(column, rows) })
    })
}

/// Whether `column` looks like an ID or like prose.
pub(crate) fn guess(column: &Column, rows: &[usize]) -> Option<Unusable> {
    match column.values() {
        Values::Numbers(values) => judge_numbers(column.name(), values, rows),
        Values::Text { levels, codes } => judge_text(column.name(), levels, codes, rows),
        Values::Times(_) => None,
    }
}

/// Whether a category has enough values with few rows for their spelling to be worth a trial.
pub(crate) fn has_long_tail(column: &Column, rows: &[usize]) -> bool {
    const FEWEST_VALUES: usize = 10;
    let rare: Vec<usize> = value_rows(column, rows).filter(|count| (1..FEW_ROWS).contains(count)).collect();
    rare.len() >= FEWEST_VALUES && 100 * rare.iter().sum::<usize>() >= rows.len()
}

/// Whether a category has more values than a lookup keeps, and most of `rows` share a rare one with some other.
pub(crate) fn has_many_small_groups(column: &Column, rows: &[usize]) -> bool {
    let counts = || value_rows(column, rows).filter(|&count| count > 0);
    counts().count() > MOST_LEVELS
        && 2 * counts().filter(|count| (2..FEW_ROWS).contains(count)).sum::<usize>() > rows.len()
}

/// Whether a tenth of `rows` have a value that a crowd shares.
pub(crate) fn repeats_often(column: &Column, rows: &[usize]) -> bool {
    10 * value_rows(column, rows).filter(|&count| count >= CROWD).sum::<usize>() >= rows.len()
}

/// How many of `rows` have each value of a text, but for the blank.
fn value_rows(column: &Column, rows: &[usize]) -> impl Iterator<Item = usize> {
    let Values::Text { levels, codes } = column.values() else { unreachable!("only text has labels") };
    label_rows(levels.len(), codes, rows).into_iter().take(levels.len())
}

fn lack_of_variety(column: &Column, rows: &[usize]) -> Option<Unusable> {
    let first = *rows.first()?;
    let like_first = |&row: &usize| match column.values() {
        Values::Text { codes, .. } => codes[row] == codes[first],
        Values::Numbers(values) | Values::Times(values) => {
            values[row] == values[first] || (values[row].is_nan() && values[first].is_nan())
        }
    };
    let unusable = if column.is_blank(first) { Unusable::Empty } else { Unusable::Constant };
    rows.iter().all(like_first).then_some(unusable)
}

/// Whole numbers are IDs if hardly any repeats and the name says so, or if none repeats and they fill their range.
fn judge_numbers(name: &str, values: &[f64], rows: &[usize]) -> Option<Unusable> {
    const FEWEST_FOR_A_COUNTER: usize = 20;
    if rows.iter().any(|&row| values[row].fract() != 0.0) {
        return None;
    }
    let mut distinct: Vec<f64> = rows.iter().map(|&row| values[row]).collect();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    let (count, span) = (rows.len(), distinct[distinct.len() - 1] - distinct[0]);
    let is_counter = count >= FEWEST_FOR_A_COUNTER && distinct.len() == count && span < 2.0 * count as f64;
    let is_id =
        if is_id_name(name) { 10 * distinct.len() >= 9 * count } else { is_counter && !is_time_name(name) };
    is_id.then_some(Unusable::Id)
}

/// Text is doubtful if most of its values occur once. A name that suggests it lowers the bar.
fn judge_text(name: &str, levels: &[String], codes: &[u32], rows: &[usize]) -> Option<Unusable> {
    let mut counts = vec![0_usize; levels.len()];
    for &row in rows {
        if let Some(count) = counts.get_mut(codes[row] as usize) {
            *count += 1;
        }
    }
    let present = || levels.iter().zip(&counts).filter(|(_, count)| **count > 0);
    let (filled, distinct) = (counts.iter().sum::<usize>(), present().count());
    let lone = counts.iter().filter(|&&count| count == 1).count();
    let is_wordy =
        present().map(|(level, _)| level.split_whitespace().count()).sum::<usize>() >= 4 * distinct;
    let is_varied = lone >= 5 && 2 * lone >= distinct && 10 * lone >= filled;
    if is_wordy && (is_varied || (lone > 0 && is_prose_name(name))) {
        return Some(Unusable::FreeText);
    }
    let mostly_own = if is_id_name(name) { distinct } else { lone };
    ((lone >= 10 && lone == filled) || (mostly_own >= 20 && 2 * mostly_own > filled)).then_some(Unusable::Id)
}

/// The words of a name in lower case, split at punctuation and where a capital follows a small letter.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_small = false;
    for c in name.chars() {
        if after_small && c.is_uppercase() {
            spaced.push(' ');
        }
        after_small = c.is_lowercase();
        spaced.extend(c.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
}

pub(crate) fn is_id_name(name: &str) -> bool {
    match words(name).as_slice() {
        [only] => {
            ["id", "index", "idx", "row", "rowid", "key", "no", "nr", "serial"].contains(&only.as_str())
        }
        [first, .., last] => first == "id" || last == "id",
        [] => false,
    }
}

/// A series has one row for each of these, and they are still worth learning from.
fn is_time_name(name: &str) -> bool {
    mentions(name, &["year", "yr", "month", "week", "day", "hour", "minute", "time", "t", "age"])
}

fn is_prose_name(name: &str) -> bool {
    mentions(name, &["comment", "note", "remark"])
}

fn mentions(name: &str, nouns: &[&str]) -> bool {
    words(name).iter().any(|word| nouns.contains(&word.strip_suffix('s').unwrap_or(word)))
}
