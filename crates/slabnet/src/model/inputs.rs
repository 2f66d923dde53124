//! Finding a model's columns in a new table, and encoding them.

use std::{borrow::Cow, collections::HashMap};

use slabnet_engine::base::data::Matrix;

use super::{Model, oddities::Oddities};
use crate::{
    encode::{Feature, Oddity, readable, targets},
    error::{Error, Result},
    table::{Column, Kind, ReadOptions, Table},
};

/// A new table as a model sees it.
pub(crate) struct Encoded {
    /// The inputs of columns that no draw reads are zero.
    pub x: Matrix,
    /// The log exposures.
    pub offsets: Option<Vec<f32>>,
    /// The cells that are unlike the training rows: each one's row, feature and fault, in that order.
    pub odd_cells: Vec<(usize, usize, Oddity)>,
    /// The same by column, for warnings.
    pub oddities: Oddities,
}

impl Encoded {
    /// The log exposure of `row`.
    pub fn offset(&self, row: usize) -> f64 {
        self.offsets.as_ref().map_or(0.0, |offsets| offsets[row].into())
    }
}

impl Model {
    /// `base`, with what the model knows about reading a file to predict: which columns it needs, of what
    /// kinds, and how the training file wrote numbers and dates.
    pub fn read_options(&self, base: ReadOptions) -> ReadOptions {
        self.reading(base, [])
    }

    /// The same for a file to score, which has the targets too.
    pub fn labelled_read_options(&self, base: ReadOptions) -> ReadOptions {
        let targets = self.targets.iter().map(|target| (&target.name, target.kind()));
        self.reading(base, targets.chain(self.options.weight.iter().map(|name| (name, Kind::Number))))
    }

    fn reading<'a>(
        &'a self,
        base: ReadOptions,
        more: impl IntoIterator<Item = (&'a String, Kind)>,
    ) -> ReadOptions {
        let features = self.used_features().map(|(_, feature)| (&feature.name, feature.kind));
        let exposure = self.options.exposure.iter().map(|name| (name, Kind::Number));
        let kinds: HashMap<&String, Kind> = features.chain(exposure).chain(more).collect();
        let columns = self.training.header.iter().map(|name| (name.clone(), kinds.get(name).copied()));
        let targets = self.targets.iter().map(|target| target.name.clone()).collect();
        base.after_training(columns.collect(), targets, self.training.conventions)
    }

    /// The features that some draw reads, each with its position.
    pub(crate) fn used_features(&self) -> impl Iterator<Item = (usize, &Feature)> {
        self.encoder.features.iter().enumerate().filter(|&(position, _)| self.used[position])
    }

    /// The column of `table` that stands for `feature`, ready to encode.
    pub(crate) fn column_for<'a>(&self, feature: &Feature, table: &'a Table) -> Result<Cow<'a, Column>> {
        readable(self.find(&feature.name, "the model uses", table)?, feature.kind, table)
    }

    fn find<'a>(&self, name: &str, role: &str, table: &'a Table) -> Result<&'a Column> {
        // A name that differs only in case will do, unless it was another column in training.
        let is_another = |column: &Column| {
            column.name() != name && self.training.header.iter().any(|it| it == column.name())
        };
        let hint = match table.column(name) {
            Ok(column) if !is_another(column) => return Ok(column),
            Ok(column) => format!("{:?} was another column in training", column.name()),
            Err(error) => error.to_string(),
        };
        Err(Error::input(format!("column {name:?} is missing, and {role} it; add it or rename one ({hint})")))
    }

    /// Encodes every row of `table`.
    pub(crate) fn encode(&self, table: &Table) -> Result<Encoded> {
        let table = &*table.interpret(&self.read_options(ReadOptions::default()))?;
        let rows: Vec<usize> = (0..table.rows()).collect();
        let mut x = self.encoder.matrix(rows.len());
        let mut cells = self.encoder.split(&mut x);
        let (mut odd_cells, mut oddities) = (Vec::new(), Oddities::default());
        for (position, feature) in self.used_features() {
            let column = self.column_for(feature, table)?;
            feature.encode(&column, &rows, cells[position]);
            for (row, oddity) in feature.oddities(&column, &rows) {
                oddities.count(position, oddity, || (column.cell(row).into_owned(), table.locate(row)));
                odd_cells.push((row, position, oddity));
            }
        }
        odd_cells.sort_unstable();
        let offsets = |name: &String| {
            targets::offsets(table, self.find(name, "the model's exposure is in", table)?.name())
        };
        let offsets = self.options.exposure.as_ref().map(offsets).transpose()?;
        Ok(Encoded { x, offsets, odd_cells, oddities })
    }
}
