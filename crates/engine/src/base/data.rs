//! An encoded table, as the fitting methods see it.

use std::{
    ops::{Deref, DerefMut, Range},
    sync::Arc,
};

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::random::random;

/// One encoded input. A column of the user's table gives one or more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// The column that it comes from.
    pub column: usize,
    /// How a network reads it.
    pub kind: InputKind,
}

/// The positions among `inputs` of those that come from `column`.
pub fn span(inputs: &[Input], column: usize) -> Range<usize> {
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

/// Hidden units tell so many categories apart: those with the first codes.
pub const EMBEDDED: usize = 1000;

impl InputKind {
    /// The same as hidden units see it. Later categories lie past the end of a lookup, and so read as unknown ones.
    pub fn embedded(self) -> Self {
        if let Self::Level { levels } = self {
            Self::Level { levels: levels.min(EMBEDDED + 1) }
        } else {
            self
        }
    }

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
    values: Cells,
}

/// Numbers that clones may share until one of them writes.
#[derive(Clone, Debug)]
enum Cells {
    Own(Vec<f32>),
    Shared(Arc<Vec<f32>>),
}

impl Default for Cells {
    fn default() -> Self {
        Self::Own(Vec::new())
    }
}

impl PartialEq for Cells {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Deref for Cells {
    type Target = Vec<f32>;

    #[inline(always)]
    fn deref(&self) -> &Vec<f32> {
        match self {
            Self::Own(cells) => cells,
            Self::Shared(cells) => cells,
        }
    }
}

impl DerefMut for Cells {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<f32> {
        match self {
            Self::Own(cells) => cells,
            Self::Shared(cells) => Arc::make_mut(cells),
        }
    }
}

impl Matrix {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns, values: Cells::Own(vec![0.0; rows * columns]) }
    }

    /// The matrix whose cell is `cell(row, column)`, filled column by column.
    pub fn from_fn(rows: usize, columns: usize, mut cell: impl FnMut(usize, usize) -> f32) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        (0..columns).for_each(|column| values.extend((0..rows).map(|row| cell(row, column))));
        Self { rows, columns, values: Cells::Own(values) }
    }

    /// Makes it free to clone, and slower to write.
    pub fn share(&mut self) {
        self.values = Cells::Shared(Arc::new(std::mem::take(&mut *self.values)));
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

    /// A column for each of its rows.
    pub fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |column, row| self.values[column * self.rows + row])
    }

    /// A matrix of the given rows, in the given order.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        let mut values = Vec::with_capacity(rows.len() * self.columns);
        for cells in (0..self.columns).map(|column| self.column(column)) {
            values.extend(rows.iter().map(|&row| cells[row]));
        }
        Self { rows: rows.len(), columns: self.columns, values: Cells::Own(values) }
    }
}

/// Runs of rows that are held out together.
#[derive(Clone, Debug)]
pub struct Related {
    /// Where each run starts, and then where the last one ends. There are two runs or more.
    pub cuts: Vec<usize>,
    /// What the rows of a run have in common.
    pub by: Relation,
}

/// Why rows belong together.
#[derive(Clone, Debug)]
pub enum Relation {
    /// They are copies of one row, or share a key.
    Key,
    /// They share effects of groups or of time.
    Effects(Structure),
    /// They are a period of time. The latest comes first.
    Period,
}

/// The effects that a table's rows share.
#[derive(Clone, Debug)]
pub struct Structure {
    /// They come after all that [`Data::inputs`] describes, and the last level of each stands for any new group.
    /// Without time, the rows of the first lie side by side, and then those of any that nest in it. With time, the rows
    /// of the last lie side by side, in order of time.
    pub groupings: Vec<Lookup>,
    /// Present if the effects drift.
    pub time: Option<Time>,
    /// The seed of the effects' draws.
    pub seed: u64,
}

/// A column of [`Data::x`], and the length of a lookup over it.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Lookup {
    pub input: usize,
    pub knots: usize,
}

/// When the rows happened.
#[derive(Clone, Debug)]
pub struct Time {
    /// That of each row: 0 at the first time, and 1 at the last.
    pub places: Vec<f64>,
    /// The input that will give a row's position among the `knots`. Those are in the same units, and include 1.
    pub input: usize,
    #[allow(missing_docs)]
    pub knots: Vec<f64>,
    /// The inputs that give a phase, such as the month. Each series has effects of its own for the first.
    pub cycles: Vec<Lookup>,
    /// A column of [`Data::x`] that counts the rows.
    pub row: usize,
}

/// A training table. Its rows, or its runs of related rows, are in random order, so any range of them is a fair batch
/// or fold.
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
    /// Present if some rows must be held out together.
    pub related: Option<Related>,
}

impl Data {
    /// A table in which each column of `x` is a plain number.
    pub fn numeric(x: Matrix, y: Matrix) -> Self {
        let inputs = (0..x.columns()).map(|column| Input { column, kind: InputKind::Number }).collect();
        Self { inputs, x, y, ..Self::default() }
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

    /// Why some of its rows belong together, if they do.
    pub fn relation(&self) -> Option<&Relation> {
        self.related.as_ref().map(|related| &related.by)
    }

    /// The effects that its rows share, if they do.
    pub fn structure(&self) -> Option<&Structure> {
        if let Relation::Effects(structure) = self.relation()? { Some(structure) } else { None }
    }

    /// The last place up to `row` at which the table can be cut without parting related rows.
    pub fn cut(&self, row: usize) -> usize {
        self.related.as_ref().map_or(row, |it| it.cuts[it.cuts.partition_point(|&cut| cut <= row) - 1])
    }

    /// About `rows`, as one or more whole runs of related rows.
    pub fn whole(&self, rows: Range<usize>) -> Range<usize> {
        let Some(Related { cuts, .. }) = self.related.as_ref().filter(|_| !rows.is_empty()) else {
            return rows;
        };
        let next = cuts[cuts.partition_point(|&cut| cut <= rows.start)];
        self.cut(rows.start)..self.cut(rows.end).max(next)
    }

    /// A table of `rows` of its rows in random order, related or not.
    pub fn sample(&self, rows: usize) -> Self {
        let mut chosen: Vec<usize> = (0..if self.related.is_some() { self.rows() } else { rows }).collect();
        if self.related.is_some() {
            chosen.shuffle(&mut random(0, 0));
        }
        self.select_rows(&chosen[..rows])
    }

    /// The two stretches of `rows`, which may wrap around the end of the table.
    pub(crate) fn unwrapped(&self, rows: &Range<usize>) -> [Range<usize>; 2] {
        let all = self.rows();
        [rows.start.min(all)..rows.end.min(all), rows.start.saturating_sub(all)..rows.end.saturating_sub(all)]
    }

    /// A table of the given rows, in the given order, which knows of no relation between them.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        let pick = |values: &Vec<f32>| rows.iter().map(|&row| values[row]).collect();
        Self {
            inputs: self.inputs.clone(),
            x: self.x.select_rows(rows),
            y: self.y.select_rows(rows),
            weights: self.weights.as_ref().map(pick),
            offsets: self.offsets.as_ref().map(pick),
            related: None,
        }
    }
}
