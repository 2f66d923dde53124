//! Counting the cells of new rows that are unlike the training rows, and warning of them once.

use std::collections::BTreeMap;

use crate::{
    encode::{Encoder, Feature, Oddity, Source},
    words::{counted, short},
};

/// How often each feature had each fault. Its size does not grow with the rows.
#[derive(Default)]
pub(crate) struct Oddities {
    cells: BTreeMap<(usize, Oddity), Occurrences>,
    /// By topic, the first warning about a whole column.
    columns: BTreeMap<String, String>,
}

struct Occurrences {
    rows: usize,
    /// The first such cell, and where it was.
    first: (String, String),
}

impl Oddities {
    pub(super) fn count(&mut self, feature: usize, oddity: Oddity, first: impl FnOnce() -> (String, String)) {
        self.cells
            .entry((feature, oddity))
            .or_insert_with(|| Occurrences { rows: 0, first: first() })
            .rows += 1;
    }

    pub(super) fn remark(&mut self, topic: &str, warning: Option<String>) {
        if let Some(warning) = warning {
            self.columns.entry(topic.to_owned()).or_insert(warning);
        }
    }

    /// Adds those of another column, or of the next batch of rows.
    pub fn absorb(&mut self, later: Self) {
        later.columns.into_iter().for_each(|(topic, warning)| self.remark(&topic, Some(warning)));
        for (key, Occurrences { rows, first }) in later.cells {
            self.cells.entry(key).or_insert(Occurrences { rows: 0, first }).rows += rows;
        }
    }

    /// One warning per feature and fault, up to a screenful.
    pub fn warnings(&self, encoder: &Encoder) -> Vec<String> {
        const SHOWN: usize = 20;
        let warning = |(&(feature, oddity), found): (&(usize, Oddity), &Occurrences)| {
            let (feature, (cell, place)): (&Feature, _) = (&encoder.features[feature], &found.first);
            let what = match (oddity, &feature.signals[0].source) {
                (Oddity::UnseenBlank, _) => "a blank, which it never had in training".into(),
                (Oddity::UnseenCategory, Source::Category(levels)) if levels.pooled > 0 => {
                    format!("a category that was rare or unseen in training, such as {cell:?}")
                }
                (Oddity::UnseenCategory, _) => format!("a category unseen in training, such as {cell:?}"),
                (Oddity::InGap, _) => {
                    format!("a value in a wide gap between those of training, such as {cell}")
                }
                (Oddity::FarOut, Source::Number(spread)) => {
                    let (least, greatest) = (short(spread.range().0), short(spread.range().1));
                    format!("a value far outside the training range of {least} to {greatest}, such as {cell}")
                }
                (Oddity::FarOut, _) => "a time far outside the training range".into(),
                (Oddity::Later, _) => format!(
                    "a later date than any in training, such as {cell}, which only a fit with --order {:?} allows for",
                    feature.name
                ),
            };
            let (name, rows) = (&feature.name, counted(found.rows, "row"));
            format!("in {rows}, column {name:?} has {what} (first: {place}); trust those predictions less")
        };
        let all = self.columns.values().cloned().chain(self.cells.iter().map(warning));
        let mut warnings: Vec<String> = all.take(SHOWN).collect();
        if let more @ 1.. = self.columns.len() + self.cells.len() - warnings.len() {
            warnings.push(format!("and {} like these", counted(more, "more warning")));
        }
        warnings
    }
}

impl Oddity {
    /// Its name in the `flags` column.
    pub(super) fn flag(self) -> &'static str {
        match self {
            Self::UnseenCategory => "unseen",
            Self::UnseenBlank => "blank",
            Self::InGap => "gap",
            Self::FarOut => "far",
            Self::Later => "later",
        }
    }
}
