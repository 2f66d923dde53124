//! A few shapes of each column that may be in the slab. They say how far one column can imitate another's effect.

use std::ops::Range;

use faer::{Mat, MatRef};

use crate::{
    base::{
        data::{Data, InputKind, span},
        linear::{add_scaled, dot, length, product, scale, view, widen},
        sort::sortable,
    },
    network::look_up,
    prior::{effects, scores},
};

/// Columns that no draw reads are added up to this many in all. With more, they are those nearest to one that is read.
const MOST_COLUMNS: usize = 256;
/// How near they must be, as a correlation on so many rows.
const NEAR: f64 = 0.5;
const NEAR_ROWS: usize = 512;
/// A long table's shapes cover only its first rows.
const MOST_CELLS: usize = 1 << 21;
const MOST_SHAPES: usize = 12;

pub(super) struct Shapes {
    /// In order.
    pub columns: Vec<usize>,
    /// Whether each is here only for being near another.
    pub is_neighbour: Vec<bool>,
    /// The shapes of each. They are centred and orthonormal.
    pub spans: Vec<Range<usize>>,
    pub rows: usize,
    /// One shape after another.
    cells: Vec<f64>,
    /// Their products.
    pub gram: Mat<f64>,
}

impl Shapes {
    /// Those of the columns that are `read`, and of others among the `free` ones that might take their place.
    pub fn new(data: &Data, read: Vec<usize>, free: &[usize]) -> Self {
        let has_all = free.len() <= MOST_COLUMNS;
        let columns = if has_all { free.to_vec() } else { with_neighbours(data, read.clone(), free) };
        let is_neighbour = columns.iter().map(|it| !has_all && read.binary_search(it).is_err()).collect();
        let lookups: Vec<_> = columns.iter().map(|&column| lookups(data, column)).collect();
        let rows = data.rows().min(MOST_CELLS / lookups.iter().map(Vec::len).sum::<usize>().max(1));
        let (mut cells, mut spans) = (Vec::new(), Vec::new());
        for lookups in lookups {
            let first = cells.len();
            for (input, knots) in lookups {
                let shape = data.x.column(input)[..rows].iter().map(|&cell| look_up(&knots, cell.into()));
                cells.extend(orthonormal(shape.collect(), &cells[first..]).unwrap_or_default());
            }
            spans.push(first / rows..cells.len() / rows);
        }
        let gram = view(&cells, rows).transpose() * view(&cells, rows);
        Self { columns, is_neighbour, spans, rows, cells, gram }
    }

    pub fn values(&self) -> MatRef<'_, f64> {
        view(&self.cells, self.rows)
    }
}

/// The input and the knots of each shape of `column`. A number goes by its rank, so that its log has the same shapes.
fn lookups(data: &Data, column: usize) -> Vec<(usize, Vec<f32>)> {
    let of_input = |input: usize| {
        let kind = data.inputs[input].kind.embedded();
        let even = if let InputKind::Level { .. } = kind { 0.0 } else { 0.4 };
        let shapes = effects::shapes(kind, &scores::knot_shares(data.x.column(input), kind.knots(), even));
        shapes.into_iter().map(move |(knots, _)| (input, knots))
    };
    let inputs = span(&data.inputs, column).filter(|&input| scores::position_of(data, input).is_none());
    inputs.flat_map(of_input).take(MOST_SHAPES).collect()
}

/// What a constant and the `earlier` shapes leave of `shape`, at length one, if they leave anything.
fn orthonormal(mut shape: Vec<f64>, earlier: &[f64]) -> Option<Vec<f64>> {
    let (whole, mean) = (length(&shape), shape.iter().sum::<f64>() / shape.len() as f64);
    shape.iter_mut().for_each(|value| *value -= mean);
    for other in earlier.chunks_exact(shape.len()) {
        let along = dot(&shape, other);
        add_scaled(&mut shape, -along, other);
    }
    let left = length(&shape);
    scale(&mut shape, left.recip());
    (left > 1e-4 * whole).then_some(shape)
}

fn with_neighbours(data: &Data, mut read: Vec<usize>, free: &[usize]) -> Vec<usize> {
    if read.len() >= MOST_COLUMNS {
        return read;
    }
    let rows = data.rows().min(NEAR_ROWS);
    let first_input = |&column: &usize| {
        let cells = &data.x.column(span(&data.inputs, column).start)[..rows];
        orthonormal(widen(cells), &[]).unwrap_or_else(|| vec![0.0; rows])
    };
    let known: Vec<f64> = read.iter().flat_map(first_input).collect();
    let nearness = |column: &usize| {
        let correlations = product(view(&known, rows).transpose(), view(&first_input(column), rows));
        (correlations.into_iter().map(f64::abs).fold(0.0, f64::max), *column)
    };
    let others = free.iter().filter(|column| read.binary_search(column).is_err());
    let mut near: Vec<(f64, usize)> = others.map(nearness).filter(|it| it.0 >= NEAR).collect();
    near.sort_by_cached_key(|it| sortable(-it.0));
    read.extend(near.into_iter().take(MOST_COLUMNS - read.len()).map(|it| it.1));
    read.sort_unstable();
    read
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{data::Matrix, linear::gaussian, random::random};

    #[test]
    fn a_wide_table_offers_only_the_columns_that_are_near_one_that_is_read() {
        let (rows, columns) = (200, MOST_COLUMNS + 50);
        let values = gaussian(rows * columns, &mut random(0, 0));
        let cell = |row: usize, column: usize| {
            values[column * rows + row] - if column == 290 { 2.0 * values[7 * rows + row] } else { 0.0 }
        };
        let data = Data::numeric(
            Matrix::from_fn(rows, columns, |row, column| cell(row, column) as f32),
            Matrix::zeros(rows, 1),
        );
        let shapes = Shapes::new(&data, vec![3, 7], &Vec::from_iter(0..columns));
        assert_eq!(
            (&shapes.columns[..], &shapes.is_neighbour[..]),
            (&[3, 7, 290][..], &[false, false, true][..])
        );
        assert!((shapes.gram[(1, 1)] - 1.0).abs() < 1e-9 && shapes.gram[(1, 2)] < -0.8);
    }
}
