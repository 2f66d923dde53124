//! From the user's columns to the inputs of a network.
//!
//! A [`Feature`] reads its column as one or more signals in f64: the number itself, the parts of a time, the
//! position of a category, or the scores of a text. Each input is one [`Transform`] of one signal, narrowed to f32 at the end.

mod bounds;
mod category;
mod feature;
mod fingerprint;
mod group;
mod leak;
mod number;
mod order;
mod privacy;
mod readable;
mod screen;
mod serial;
pub(crate) mod targets;
mod text;
mod transform;
mod trial;
mod values;

use slabnet_engine::base::{
    data::{Input, Matrix},
    parallel,
};

pub(crate) use category::{Level, Levels};
pub(crate) use feature::{Feature, Oddity, Signal, Source};
pub(crate) use fingerprint::{cell_bits, fingerprint, mix};
pub(crate) use leak::{leak_warning, total_warning};
pub(crate) use number::Spread;
pub(crate) use order::is_clock;
pub(crate) use privacy::{CROWD, has_crowd, pool_values};
pub(crate) use readable::readable;
pub(crate) use screen::{
    Candidate, Unusable, guess, has_long_tail, has_many_small_groups, is_id_name, repeats_often, screen,
};
pub(crate) use serial::Serial;
pub(crate) use text::{Text, Vocabulary};
pub(crate) use transform::{LARGEST_INPUT, SOFT_CLIP, Transform};
pub(crate) use trial::Trial;

use crate::{
    table::Column,
    words::{counted, listed},
};

/// The inputs that a fitting method can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InputStyle {
    /// Standardised numbers, with lookups for warps and categories.
    Lookups,
    /// Standardised numbers and centred one-hot columns.
    Plain,
}

/// What an encoder is learned from, beside the columns.
#[derive(Clone, Copy)]
pub(crate) struct TrainingRows<'a> {
    /// The rows that count, in the table's order.
    pub rows: &'a [usize],
    /// One per row of the table.
    pub weights: Option<&'a [f64]>,
    pub style: InputStyle,
    /// Whether numbers are taken as they are.
    pub raw: bool,
    /// Whether to keep only values and labels that a crowd of rows has.
    pub private: bool,
}

impl TrainingRows<'_> {
    /// Each row that counts, and how many times.
    pub fn weighted_rows(&self) -> impl Iterator<Item = (usize, f64)> {
        self.rows.iter().map(|&row| (row, self.weights.map_or(1.0, |weights| weights[row])))
    }
}

/// How a fit reads a column.
pub(crate) enum Reading {
    /// As its kind suggests.
    Plain,
    /// As a category of only the values that a crowd of rows has.
    Crowds,
    /// By its words.
    Text(Box<text::Scored>),
}

impl Reading {
    /// [`Feature::values`] in training `rows`, where any text has one that stands for it.
    pub fn values(&self, feature: &Feature, column: &Column, rows: &[usize]) -> Vec<f64> {
        match self {
            Self::Text(scored) => rows.iter().map(|&row| scored.values[row]).collect(),
            Self::Plain | Self::Crowds => feature.values(column, rows),
        }
    }
}

/// The columns that a model reads, in the order that [`Input::column`] counts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Encoder {
    pub features: Vec<Feature>,
}

impl Encoder {
    /// Learns to encode `columns`, which [`screen`] has passed.
    pub fn learn(columns: &[&Column], readings: &mut [Reading], training: TrainingRows) -> Self {
        let learn = |(column, reading): (&&Column, &mut Reading)| match reading {
            Reading::Plain => Feature::learn(column, training),
            Reading::Crowds => Feature::learn(column, TrainingRows { private: true, ..training }),
            Reading::Text(scored) => scored.feature(column, training),
        };
        Self { features: parallel::map(columns.iter().zip(readings), learn) }
    }

    /// What each encoded input is.
    pub fn inputs(&self) -> Vec<Input> {
        let of_column = |(column, feature): (usize, &Feature)| {
            feature.transforms().map(|transform| Input { column, kind: transform.kind() }).collect::<Vec<_>>()
        };
        self.features.iter().enumerate().flat_map(of_column).collect()
    }

    /// A matrix of zeros with room for `rows` encoded rows.
    pub fn matrix(&self, rows: usize) -> Matrix {
        Matrix::zeros(rows, self.features.iter().map(Feature::width).sum())
    }

    /// The cells of `x` that belong to each feature.
    pub fn split<'a>(&self, x: &'a mut Matrix) -> Vec<&'a mut [f32]> {
        let rows = x.rows();
        let mut rest = x.values_mut();
        self.features.iter().filter_map(|feature| rest.split_off_mut(..feature.width() * rows)).collect()
    }

    /// Encodes `rows` of the `columns` that the encoder was learned from, on the current pool. A text has the scores
    /// of fits that held the rows out.
    pub fn encode(&self, columns: &[&Column], readings: &[Reading], rows: &[usize]) -> Matrix {
        let mut x = self.matrix(rows.len());
        let work = self.split(&mut x).into_iter().zip(&self.features).zip(columns).zip(readings);
        parallel::map(work, |(((cells, feature), column), reading)| match reading {
            Reading::Text(scored) => {
                let pick = |scores: &Vec<f32>| rows.iter().map(|&row| scores[row]).collect();
                let scores: Vec<Vec<f32>> = scored.held_out.iter().map(pick).collect();
                feature.encode_with(&reading.values(feature, column, rows), &scores, cells);
            }
            Reading::Plain | Reading::Crowds => feature.encode(column, rows, cells),
        });
        x
    }

    /// What the user should know of the encoding.
    pub fn notices(&self) -> Vec<String> {
        let pooling = |feature: &Feature| {
            let levels = feature.levels().filter(|levels| levels.pooled > 0 && feature.text.is_none())?;
            let (name, kept, pooled) = (&feature.name, levels.known.len(), levels.pooled);
            Some(format!(
                "column {name:?} keeps its {kept} commonest categories, and pools the other {pooled}"
            ))
        };
        let texts: Vec<&str> =
            self.features.iter().filter(|it| it.text.is_some()).map(|it| &*it.name).collect();
        let texts = (!texts.is_empty()).then(|| {
            let columns = counted(texts.len(), "column");
            format!("read {columns} by words and letters: {} (--category overrules this)", listed(&texts))
        });
        texts.into_iter().chain(self.features.iter().filter_map(pooling)).collect()
    }

    /// Whether an encoder from a file is safe to run.
    pub fn is_valid(&self) -> bool {
        !self.features.is_empty() && self.features.iter().all(Feature::is_valid)
    }
}

#[cfg(test)]
mod tests;
