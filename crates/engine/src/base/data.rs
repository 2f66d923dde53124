//! An encoded table, as the fitting methods see it.

use serde::{Deserialize, Serialize};

/// One encoded input. A column of the user's table gives one or more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// The column that it comes from.
    pub column: usize,
    /// How a network reads it.
    pub kind: InputKind,
}

/// The positions among `inputs` of those that come from `column`.
pub fn span(inputs: &[Input], column: usize) -> std::ops::Range<usize> {
    let before = |column: usize| inputs.partition_point(|input| input.column < column);
    before(column)..before(column + 1)
}

/// How a network reads an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputKind {
    /// A real number, used as it is.
    Number,
    /// A place in `0..=knots - 1`, read through a piecewise-linear lookup: a warp.
    Position {
        /// At least two.
        knots: usize,
    },
    /// A whole number in `0..levels`, read through a lookup: an embedding.
    Level {
        /// At least two.
        levels: usize,
    },
}

impl InputKind {
    /// The length of a lookup over this input, or zero for a plain number.
    pub fn knots(self) -> usize {
        match self {
            Self::Number => 0,
            Self::Position { knots } => knots,
            Self::Level { levels } => levels,
        }
    }
}

/// A matrix of finite numbers, stored one column after another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Vec<f32>,
}

impl Matrix {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns, values: vec![0.0; rows * columns] }
    }

    /// The matrix whose cell is `cell(row, column)`, filled column by column.
    pub fn from_fn(rows: usize, columns: usize, mut cell: impl FnMut(usize, usize) -> f32) -> Self {
        let cells = (0..columns).flat_map(|column| (0..rows).map(move |row| (row, column)));
        let mut values = Vec::with_capacity(rows * columns);
        values.extend(cells.map(|(row, column)| cell(row, column)));
        Self { rows, columns, values }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One column.
    pub fn column(&self, column: usize) -> &[f32] {
        &self.values[column * self.rows..][..self.rows]
    }

    /// One column, to write.
    pub fn column_mut(&mut self, column: usize) -> &mut [f32] {
        &mut self.values[column * self.rows..][..self.rows]
    }

    /// Every cell, column by column.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// Every cell, column by column, to write.
    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// The cells of one row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        (0..self.columns).map(move |column| self.values[column * self.rows + row])
    }

    /// A matrix of the given rows, in the given order.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        Self::from_fn(rows.len(), self.columns, |row, column| self.column(column)[rows[row]])
    }
}

/// A training table. Its rows are in random order, so any range of them is a fair batch or fold.
#[derive(Clone, Debug, Default)]
pub struct Data {
    /// What each column of `x` is, in order of [`Input::column`].
    pub inputs: Vec<Input>,
    /// The inputs.
    pub x: Matrix,
    /// One column per target: a scaled number, a count, or the index of a class.
    pub y: Matrix,
    /// How many times each row counts.
    pub weights: Option<Vec<f32>>,
    /// Added to each row's log mean, as the log of its exposure is, or to its log odds of two classes.
    pub offsets: Option<Vec<f32>>,
}

impl Data {
    /// A table in which each column of `x` is a plain number.
    pub fn numeric(x: Matrix, y: Matrix) -> Self {
        let inputs = (0..x.columns()).map(|column| Input { column, kind: InputKind::Number }).collect();
        Self { inputs, x, y, weights: None, offsets: None }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.y.rows()
    }

    /// The number of the user's columns behind the inputs.
    pub fn columns(&self) -> usize {
        self.inputs.last().map_or(0, |input| input.column + 1)
    }

    /// How many times `row` counts.
    pub fn weight(&self, row: usize) -> f32 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The offset of `row`.
    pub fn offset(&self, row: usize) -> f32 {
        self.offsets.as_ref().map_or(0.0, |offsets| offsets[row])
    }

    /// A table of the given rows, in the given order.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        let pick = |values: &Vec<f32>| rows.iter().map(|&row| values[row]).collect();
        Self {
            inputs: self.inputs.clone(),
            x: self.x.select_rows(rows),
            y: self.y.select_rows(rows),
            weights: self.weights.as_ref().map(pick),
            offsets: self.offsets.as_ref().map(pick),
        }
    }
}
