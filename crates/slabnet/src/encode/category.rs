//! Learning the categories of a text column, and finding them again in another table.

use slabnet_engine::base::data::EMBEDDED;

use super::{
    InputStyle, TrainingRows,
    number::{flag_centre, scaled},
    privacy::label_rows,
    transform::Transform,
};
use crate::table::{Column, Values, category_key, is_missing_mark, other_truth, spelling_key};

/// Past these counts the rarest categories are read as unknown ones. A one-hot column costs far more than a
/// place in a lookup.
pub(super) const MOST_LEVELS: usize = 10_000;
const MOST_ONE_HOT_LEVELS: usize = 100;

/// One category.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Level {
    /// As the training table spelled it. Empty for a blank.
    pub label: String,
    /// Its `category_key`, which codes such as `AA` and `Aa` share.
    pub key: String,
    /// How many rows had it.
    pub count: f64,
}

/// The categories of a column.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Levels {
    /// The first `common` in order of their keys, and then the rest in that order.
    pub known: Vec<Level>,
    /// How many come first, as those that a network tells apart.
    pub common: usize,
    /// How many more were too rare to keep.
    pub pooled: usize,
}

impl Levels {
    /// The signal for a cell: the position of its category, or NaN if that is unknown.
    pub fn position(&self, label: &str) -> f64 {
        let with_key = |key: &str| {
            let within = |start: usize, run: &[Level]| {
                let first = run.partition_point(|level| *level.key < *key);
                (start + first..).take(run[first..].iter().take_while(|level| level.key == key).count())
            };
            let (common, rare) = self.known.split_at(self.known.len().min(self.common));
            within(0, common).chain(within(self.common, rare))
        };
        let (key, spelling) = (category_key(label), spelling_key(label));
        let exact = with_key(&key).find(|&at| spelling_key(&self.known[at].label) == spelling);
        // Where case told some categories apart, another case is another category.
        let keeps_case = || self.known.windows(2).any(|pair| pair[0].key == pair[1].key);
        let alike = || with_key(&key).next().filter(|_| key.is_empty() || !keeps_case());
        let as_blank = || with_key("").next().filter(|_| is_missing_mark(&key));
        let as_truth = || with_key(other_truth(&key)?).next();
        exact.or_else(alike).or_else(as_blank).or_else(as_truth).map_or(f64::NAN, |at| at as f64)
    }
}

/// The inputs of a `column` of text, and its categories: the values that at least the `fewest` rows have.
pub(super) fn learn(column: &Column, training: TrainingRows, fewest: usize) -> (Levels, Vec<Transform>) {
    let Values::Text { levels: labels, codes } = column.values() else { unreachable!("categories are text") };
    let mut counts = vec![0.0; labels.len() + 1];
    for (row, weight) in training.weighted_rows() {
        counts[(codes[row] as usize).min(labels.len())] += weight;
    }
    let total: f64 = counts.iter().sum();
    let seen = counts.iter().filter(|&&count| count > 0.0).count();
    let rows = label_rows(labels.len(), codes, training.rows);
    counts.iter_mut().zip(rows).filter(|&(_, rows)| rows < fewest).for_each(|(count, _)| *count = 0.0);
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
    let by_name = |a: &Level, b: &Level| (&a.key, &a.label).cmp(&(&b.key, &b.label));
    known.sort_by(|a, b| b.count.total_cmp(&a.count).then_with(|| by_name(a, b)));
    known.truncate(most);
    let embedded = known.len().min(EMBEDDED);
    known[..embedded].sort_by(by_name);
    known[embedded..].sort_by(by_name);

    let share = |level: usize| (known[level].count / total).min(1.0);
    let inputs = if known.len() == 2 {
        vec![scaled((share(1), (share(0) * share(1)).sqrt()), share(1), training)]
    } else if training.style == InputStyle::Lookups {
        vec![Transform::Level { levels: known.len() + 1 }]
    } else {
        let one_hot = |level| Transform::OneHot { level, centre: flag_centre(share(level), training) };
        (0..known.len()).map(one_hot).collect()
    };
    (Levels { known, common: embedded, pooled }, inputs)
}
