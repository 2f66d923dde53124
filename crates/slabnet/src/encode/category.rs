//! Learning the categories of a text column, and finding them again in another table.

use super::{
    InputStyle, TrainingRows,
    number::{flag_centre, scaled},
    privacy::{CROWD, label_rows},
    transform::Transform,
};
use crate::table::{category_key, is_missing_mark};

/// Past these counts the rarest categories are read as unknown ones. A one-hot column costs far more than a
/// place in a lookup.
const MOST_LEVELS: usize = 1000;
const MOST_ONE_HOT_LEVELS: usize = 100;

/// One category.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Level {
    /// As the training table spelled it. Empty for a blank.
    pub label: String,
    /// The form in which it is compared.
    pub key: String,
    /// How many rows had it.
    pub count: f64,
}

/// The categories of a column.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Levels {
    /// In order of their keys.
    pub known: Vec<Level>,
    /// How many more were too rare to keep.
    pub pooled: usize,
}

impl Levels {
    /// The signal for a cell: the position of its category, or NaN if that is unknown.
    pub fn position(&self, label: &str) -> f64 {
        let key = category_key(label);
        let find = |key: &str| self.known.binary_search_by(|level| level.key.as_str().cmp(key)).ok();
        let as_blank = || is_missing_mark(&key).then(|| find(""))?;
        find(&key).or_else(as_blank).map_or(f64::NAN, |position| position as f64)
    }
}

/// The categories and the inputs of a column whose cells are `codes` into `labels`.
pub(super) fn learn(labels: &[String], codes: &[u32], training: TrainingRows) -> (Levels, Vec<Transform>) {
    let mut counts = vec![0.0; labels.len() + 1];
    for (row, weight) in training.weighted_rows() {
        counts[(codes[row] as usize).min(labels.len())] += weight;
    }
    let total: f64 = counts.iter().sum();
    let seen = counts.iter().filter(|&&count| count > 0.0).count();
    if training.private {
        let rows = label_rows(labels.len(), codes, training.rows);
        counts.iter_mut().zip(rows).filter(|&(_, rows)| rows < CROWD).for_each(|(count, _)| *count = 0.0);
    }
    let mut known: Vec<Level> = (labels.iter().map(String::as_str).chain([""]).zip(counts))
        .filter(|&(_, count)| count > 0.0)
        .map(|(label, count)| Level { label: label.to_owned(), key: category_key(label), count })
        .collect();
    // A lone "NA" stays a category of its own, but in the place of the blank that other programs would write.
    let mut blanks = known.iter_mut().filter(|level| level.key.is_empty() || is_missing_mark(&level.key));
    if let (Some(only), None) = (blanks.next(), blanks.next()) {
        only.key.clear();
    }
    let most = if training.style == InputStyle::Lookups { MOST_LEVELS } else { MOST_ONE_HOT_LEVELS };
    let pooled = seen - known.len().min(most);
    known.sort_by(|a, b| b.count.total_cmp(&a.count).then_with(|| a.key.cmp(&b.key)));
    known.truncate(most);
    known.sort_by(|a, b| a.key.cmp(&b.key));

    let share = |level: usize| (known[level].count / total).min(1.0);
    let inputs = if known.len() == 2 {
        vec![scaled((0.0, 1.0), (share(1), (share(0) * share(1)).sqrt()), share(1), training)]
    } else if training.style == InputStyle::Lookups {
        vec![Transform::Level { levels: known.len() + 1 }]
    } else {
        let one_hot = |level| Transform::OneHot { level, centre: flag_centre(share(level), training) };
        (0..known.len()).map(one_hot).collect()
    };
    (Levels { known, pooled }, inputs)
}
