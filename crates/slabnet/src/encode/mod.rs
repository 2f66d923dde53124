//! From the user's columns to the inputs of a network.
//!
//! A [`Feature`] reads its column as one or more signals in f64: the number itself, the parts of a time, or
//! the position of a category. Each input is one [`Transform`] of one signal, narrowed to f32 at the end.

mod bounds;
mod category;
mod feature;
mod fingerprint;
mod group;
mod leak;
mod number;
mod privacy;
mod readable;
mod screen;
pub(crate) mod targets;
mod transform;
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
pub(crate) use privacy::{CROWD, has_crowd, pool_values};
pub(crate) use readable::readable;
pub(crate) use screen::{Candidate, Unusable, screen};
pub(crate) use transform::{LARGEST_INPUT, SOFT_CLIP, Transform};

use crate::table::Column;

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

/// The columns that a model reads, in the order that [`Input::column`] counts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Encoder {
    pub features: Vec<Feature>,
}

impl Encoder {
    /// Learns to encode `columns`, which [`screen`] has passed.
    pub fn learn(columns: &[&Column], training: TrainingRows) -> Self {
        Self { features: parallel::map(columns, |column| Feature::learn(column, training)) }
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

    /// Encodes `rows` of the `columns` that the encoder was learned from, on the current pool.
    pub fn encode(&self, columns: &[&Column], rows: &[usize]) -> Matrix {
        let mut x = self.matrix(rows.len());
        let work = self.split(&mut x).into_iter().zip(&self.features).zip(columns);
        parallel::map(work, |((cells, feature), column)| feature.encode(column, rows, cells));
        x
    }

    /// What the user should know of the encoding.
    pub fn notices(&self) -> Vec<String> {
        let pooling = |feature: &Feature| {
            let levels = feature.levels().filter(|levels| levels.pooled > 0)?;
            let (name, kept, pooled) = (&feature.name, levels.known.len(), levels.pooled);
            Some(format!(
                "column {name:?} keeps its {kept} commonest categories, and pools the other {pooled}"
            ))
        };
        self.features.iter().filter_map(pooling).collect()
    }

    /// Whether an encoder from a file is safe to run.
    pub fn is_valid(&self) -> bool {
        !self.features.is_empty() && self.features.iter().all(Feature::is_valid)
    }
}

#[cfg(test)]
mod tests;
