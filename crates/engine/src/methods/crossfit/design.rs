//! Sparse matrices, and products of them, applied to the weights of every fold at once.

use std::array;

use super::{LANES, Lanes, WHOLE};
use crate::base::simd::vectorised;

/// A curve is a sum of broken lines with so many pieces, each with this prior scale.
const RESOLUTIONS: [(u32, f32); 3] = [(1, 1.0), (6, 0.5), (30, 0.2)];

/// A sparse matrix, stored by rows.
#[derive(Clone, Debug, Default)]
pub struct Sparse {
    ends: Vec<usize>,
    cells: Vec<(u32, f32)>,
    columns: usize,
}

impl Sparse {
    /// The matrix whose rows have these (column, value) cells.
    pub fn from_rows<R: IntoIterator<Item = (u32, f32)>>(rows: impl IntoIterator<Item = R>) -> Self {
        let mut matrix = Self::default();
        for row in rows {
            matrix.cells.extend(row);
            matrix.ends.push(matrix.cells.len());
        }
        matrix.cells.shrink_to_fit();
        matrix.columns = matrix.cells.iter().map(|cell| cell.0 as usize + 1).max().unwrap_or(0);
        matrix
    }

    /// Its product with `vector`, which has a value for each column.
    pub fn times(&self, vector: &[f32]) -> Vec<f32> {
        self.rows()
            .map(|row| row.iter().map(|&(column, value)| value * vector[column as usize]).sum())
            .collect()
    }

    /// The cells of each row.
    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = &[(u32, f32)]> {
        let mut start = 0;
        self.ends.iter().map(move |&end| &self.cells[std::mem::replace(&mut start, end)..end])
    }

    #[inline(always)]
    fn add_product(&self, vector: &[Lanes], sums: &mut [Lanes]) {
        for (row, total) in self.rows().zip(sums) {
            let mut sum = *total;
            row.iter().for_each(|&(column, value)| sum = add_scaled(sum, value, vector[column as usize]));
            *total = sum;
        }
    }

    #[inline(always)]
    fn transposed_product(&self, vector: &[Lanes], value: impl Fn(f32) -> f32) -> Vec<Lanes> {
        let mut sums = vec![[0.0; LANES]; self.columns];
        for (row, &factor) in self.rows().zip(vector) {
            for &(column, cell) in row {
                sums[column as usize] = add_scaled(sums[column as usize], value(cell), factor);
            }
        }
        sums
    }
}

#[inline(always)]
fn add_scaled(sum: Lanes, factor: f32, term: Lanes) -> Lanes {
    array::from_fn(|lane| sum[lane] + factor * term[lane])
}

/// The values of some terms in each row, as a product of sparse matrices.
///
/// Rows share words and words share pieces, so the factors have a tenth of their product's cells.
#[derive(Clone, Debug)]
pub struct Design {
    factors: Vec<Sparse>,
    /// About each term's sum of squares.
    pub(super) squares: Vec<f32>,
    /// Terms that only the fit to all rows may use.
    reserved: Vec<usize>,
}

impl Design {
    /// The product of `factors`, of which the first has the table's rows.
    pub fn new(factors: Vec<Sparse>) -> Self {
        let ones = vec![[1.0; LANES]; factors[0].ends.len()];
        let squares = factors.iter().fold(ones, |sums, it| it.transposed_product(&sums, |cell| cell * cell));
        Self { factors, squares: squares.into_iter().map(|lanes| lanes[0]).collect(), reserved: Vec::new() }
    }

    /// The same with some `terms` kept from the folds, since a held-out row had a say in their being there.
    pub fn reserving(self, terms: impl IntoIterator<Item = usize>) -> Self {
        Self { reserved: terms.into_iter().collect(), ..self }
    }

    /// One term for each category, of which a row has at most one.
    pub fn of_categories(codes: impl IntoIterator<Item = Option<u32>>) -> Self {
        Self::new(vec![Sparse::from_rows(codes.into_iter().map(|code| code.map(|code| (code, 1.0))))])
    }

    /// A curve in the ranks of `values`, and a term for NaN.
    pub fn of_curve(values: &[f64]) -> Self {
        let mut sorted: Vec<f64> = values.iter().copied().filter(|it| !it.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let cells = |&value: &f64| {
            if value.is_nan() {
                return vec![(0, 1.0)];
            }
            let ranks = sorted.partition_point(|&it| it < value) + sorted.partition_point(|&it| it <= value);
            let (share, mut first, mut cells) = (ranks as f32 / (2 * sorted.len()) as f32, 1, Vec::new());
            for (pieces, scale) in RESOLUTIONS {
                let place = share * pieces as f32;
                let (knot, along) = (first + place as u32, place.fract());
                cells.extend([(knot, scale * (1.0 - along)), (knot + 1, scale * along)]);
                first += pieces + 1;
            }
            cells
        };
        Self::new(vec![Sparse::from_rows(values.iter().map(cells))])
    }

    /// The number of terms.
    pub fn terms(&self) -> usize {
        self.squares.len()
    }

    /// Adds each row's sum of its terms times their `weights` to `sums`.
    pub(super) fn forward(&self, weights: &[Lanes], sums: &mut [Lanes]) {
        vectorised(
            #[inline(always)]
            || {
                let mut inner: Option<Vec<Lanes>> = None;
                for factor in self.factors[1..].iter().rev() {
                    let mut product = vec![[0.0; LANES]; factor.ends.len()];
                    factor.add_product(inner.as_deref().unwrap_or(weights), &mut product);
                    inner = Some(product);
                }
                self.factors[0].add_product(inner.as_deref().unwrap_or(weights), sums);
            },
        );
    }

    /// Each term's sum over the rows of its value times their `slopes`.
    pub(super) fn backward(&self, slopes: &[Lanes]) -> Vec<Lanes> {
        vectorised(
            #[inline(always)]
            || {
                let mut sums = self.factors[0].transposed_product(slopes, |cell| cell);
                for factor in &self.factors[1..] {
                    sums = factor.transposed_product(&sums, |cell| cell);
                }
                self.reserved.iter().for_each(|&term| sums[term][..WHOLE].fill(0.0));
                sums
            },
        )
    }
}
