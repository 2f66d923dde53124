//! The values of some regressors on every row.

use crate::{
    base::{data::Data, simd::vectorised},
    network::look_up,
    prior::{
        blueprint::Basis,
        default::{DefaultPrior, OUTPUT_BIAS},
    },
};

/// Sums are kept in this many lanes, which the processor overlaps.
const LANES: usize = 16;

/// One regressor: a shape times the prior sd of its coefficient.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub(super) shape: usize,
    pub(super) size: f64,
}

/// The intercept's regressor comes first. Those that differ only in size share a shape.
#[derive(Default)]
pub(super) struct Design {
    pub(super) terms: Vec<Term>,
    pub(super) rows: usize,
    /// One shape after another.
    pub(super) cells: Vec<f32>,
}

impl Design {
    /// The regressors of these `columns`, in order.
    pub(super) fn new(data: &Data, prior: &DefaultPrior, columns: &[usize]) -> Self {
        let mut design = Self { rows: data.rows(), ..Self::default() };
        design.push(std::iter::repeat_n(1.0, data.rows()), [OUTPUT_BIAS]);
        for sizes in columns.iter().flat_map(|&column| prior.effects.by_shape(column)) {
            let (input, basis) = &prior.blueprint.input_nodes[sizes[0].node];
            let knots = if let Basis::Fixed(knots) = basis { &knots[..] } else { &[] };
            let shape = data.x.column(*input).iter().map(|&cell| look_up(knots, cell.into()) as f32);
            design.push(shape, sizes.iter().map(|regressor| regressor.size));
        }
        design
    }

    /// Adds a shape, with a regressor for each of these `sizes`.
    pub(super) fn push(&mut self, values: impl Iterator<Item = f32>, sizes: impl IntoIterator<Item = f32>) {
        let shape = self.shapes().len();
        self.cells.extend(values);
        self.terms.extend(sizes.into_iter().map(|size| Term { shape, size: size.into() }));
    }

    /// Takes off the last `count` regressors, which must each have a shape of their own.
    pub(super) fn pop(&mut self, count: usize) {
        self.terms.truncate(self.terms.len() - count);
        self.cells.truncate(self.cells.len() - count * self.rows);
    }

    pub(super) fn shapes(&self) -> impl ExactSizeIterator<Item = &[f32]> {
        (0..self.terms.last().map_or(0, |term| term.shape + 1)).map(|shape| self.shape(shape))
    }

    pub(super) fn shape(&self, shape: usize) -> &[f32] {
        &self.cells[shape * self.rows..][..self.rows]
    }

    /// For each shape, the sum over rows of `term(cell)` times the row's weight.
    pub(super) fn sums(&self, weights: &[f64], term: impl Fn(f64) -> f64) -> Vec<f64> {
        let (runs, rest) = weights.as_chunks::<LANES>();
        let mut sums = vec![0.0; self.shapes().len()];
        vectorised(
            #[inline(always)]
            || {
                for (sum, shape) in sums.iter_mut().zip(self.shapes()) {
                    let (cells, last) = shape.as_chunks::<LANES>();
                    let mut lanes = [0.0; LANES];
                    for (cells, weights) in cells.iter().zip(runs) {
                        for lane in 0..LANES {
                            lanes[lane] += weights[lane] * term(cells[lane].into());
                        }
                    }
                    for ((lane, weight), &cell) in lanes.iter_mut().zip(rest).zip(last) {
                        *lane += weight * term(cell.into());
                    }
                    *sum = lanes.as_chunks::<4>().0.iter().map(|it| (it[0] + it[1]) + (it[2] + it[3])).sum();
                }
            },
        );
        sums
    }

    /// For each row, the sum of these regressors times their coefficients.
    pub(super) fn combine(&self, coefficients: impl IntoIterator<Item = (usize, f32)>) -> Vec<f32> {
        let mut sums = vec![0.0; self.rows];
        for (regressor, coefficient) in coefficients {
            let Term { shape, size } = self.terms[regressor];
            let by = coefficient * size as f32;
            sums.iter_mut().zip(self.shape(shape)).for_each(|(sum, cell)| *sum += by * cell);
        }
        sums
    }
}
