//! What a finished network runs on: some rows of a matrix, or each step of a [`Path`] to them.

use std::{borrow::Cow, cell::RefCell, ops::Range};

use super::{Network, Path, passes::Evaluator};
use crate::base::data::Matrix;

thread_local! {
    /// A forward pass never yields to another task, so one evaluator serves a thread.
    static EVALUATOR: RefCell<Evaluator> = RefCell::default();
}

/// A `range` of the rows of `x`.
pub struct Rows<'a> {
    /// The inputs.
    pub x: &'a Matrix,
    /// Which rows.
    pub range: Range<usize>,
    /// With one, there is a run of the rows for each of its steps.
    pub path: Option<&'a Path>,
}

impl<'a> Rows<'a> {
    /// Those rows as they are.
    pub fn new(x: &'a Matrix, range: Range<usize>) -> Self {
        Self { x, range, path: None }
    }

    /// Every row of `x`.
    pub fn all(x: &'a Matrix) -> Self {
        Self::new(x, 0..x.rows())
    }

    /// How many there are, over all steps.
    pub fn count(&self) -> usize {
        self.range.len() * self.path.map_or(1, Path::steps)
    }

    /// Their values of `input`.
    pub fn column(&self, input: usize) -> Cow<'a, [f32]> {
        let cells = &self.x.column(input)[self.range.clone()];
        self.path.map_or(cells.into(), |path| path.column(input, cells).into())
    }

    /// A matrix of them alone.
    pub fn to_matrix(&self) -> Matrix {
        let mut x = Matrix::zeros(self.count(), self.x.columns());
        (0..x.columns()).for_each(|input| x.column_mut(input).copy_from_slice(&self.column(input)));
        x
    }

    /// Writes a run for each output of `network`, less its grids, on this thread.
    pub fn run(&self, network: &Network, out: &mut [f32]) {
        let (x, range) = (self.x, self.range.clone());
        match self.path {
            Some(path) => path.run(network, &Self::new(x, range), out),
            None => EVALUATOR.with_borrow_mut(|it| it.forward(network, x, range, out)),
        }
    }

    /// The same as a matrix.
    pub fn outputs(&self, network: &Network) -> Matrix {
        let mut outputs = Matrix::zeros(self.count(), network.outputs);
        self.run(network, outputs.values_mut());
        outputs
    }
}
