//! A feature's cells as plain numbers, for answers that make up rows of their own.
//!
//! A value is the number itself, a time in seconds, or the position of a category. NaN is blank or unknown. A text
//! has further values past its categories, which stand for its other cells.

use std::borrow::Cow;

use super::{Feature, Source, number::Spread};
use crate::table::{Column, Values};

impl Feature {
    /// The values in `rows` of a `column` of the feature's kind.
    pub fn values(&self, column: &Column, rows: &[usize]) -> Vec<f64> {
        match column.values() {
            Values::Times(seconds) => rows.iter().map(|&row| seconds[row]).collect(),
            Values::Numbers(values) if !column.bounds().is_empty() => {
                let known = |value| column.bound_at(value).and_then(|bound| self.bound_for(bound));
                rows.iter().map(|&row| known(values[row]).map_or(values[row], |bound| bound.value)).collect()
            }
            _ => self.signals[0].source.read(column, rows),
        }
    }

    /// Writes the inputs for `values` into `cells`, one input after another.
    pub fn encode_values(&self, values: &[f64], cells: &mut [f32]) {
        let scores = self.text.as_ref().map(|text| text.scores_at(values));
        self.encode_with(values, &scores.unwrap_or_default(), cells);
    }

    /// The same with these `scores` for any text.
    pub fn encode_with(&self, values: &[f64], scores: &[Vec<f32>], cells: &mut [f32]) {
        let (mut runs, mut scores) = (cells.chunks_mut(values.len().max(1)), scores.iter());
        for signal in &self.signals {
            let read: Cow<[f64]> = match &signal.source {
                Source::Time(part, _) => values.iter().map(|&value| part.value(value)).collect(),
                Source::Score => scores.next().into_iter().flatten().map(|&score| f64::from(score)).collect(),
                Source::Category(levels) if self.text.is_some() => values
                    .iter()
                    .map(|&it| if it < levels.known.len() as f64 { it } else { f64::NAN })
                    .collect(),
                Source::Number(_) | Source::Category(_) => values.into(),
            };
            signal
                .inputs
                .iter()
                .zip(&mut runs)
                .for_each(|(transform, run)| transform.apply_to_all(&read, run));
        }
    }

    /// `value` as a cell of a file would spell it.
    pub fn spell(&self, value: f64) -> String {
        match &self.signals[0].source {
            _ if value.is_nan() => String::new(),
            _ if let Some(bound) = self.bounds().find(|bound| bound.value == value) => bound.to_string(),
            Source::Score => String::new(),
            Source::Number(_) => Column::numbers("", [value]).cell(0).into_owned(),
            Source::Time(..) => Column::times("", [value]).cell(0).into_owned(),
            Source::Category(levels) => {
                levels.known.get(value as usize).map(|level| level.label.clone()).unwrap_or_default()
            }
        }
    }

    /// What training showed of it, if it is a number.
    pub fn spread(&self) -> Option<&Spread> {
        if let Source::Number(spread) = &self.signals[0].source { Some(spread) } else { None }
    }
}
