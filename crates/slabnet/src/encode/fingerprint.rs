//! A hash of a table's cells, which tells whether two fits saw the same data.

use crate::table::{Column, Values};

/// A hash of `rows` of `columns`, the same on every machine. It guards against mistakes, not forgery.
pub(crate) fn fingerprint<'a>(columns: impl IntoIterator<Item = &'a Column>, rows: &[usize]) -> u64 {
    let add_column =
        |hash: u64, column: &Column| rows.iter().map(|&row| cell_bits(column, row)).fold(hash, mix);
    columns.into_iter().fold(1, add_column)
}

/// What tells the cell in `row` from the others of its column.
pub(crate) fn cell_bits(column: &Column, row: usize) -> u64 {
    match column.values() {
        _ if column.is_blank(row) => u64::MAX,
        Values::Numbers(values) | Values::Times(values) => values[row].to_bits(),
        Values::Text { codes, .. } => codes[row].into(),
    }
}

/// `hash` with one more `word` in it.
pub(crate) fn mix(hash: u64, word: u64) -> u64 {
    (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}
