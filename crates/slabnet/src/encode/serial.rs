//! Telling a row number from a setting that was swept.

use super::screen::is_id_name;
use crate::table::{Column, Values};

/// What a column of serial numbers, such as 17 or `row-17`, has to do with the order of the rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Serial {
    /// Its name or its prefix says that it labels rows, or it counts from 0 or 1.
    pub is_label: bool,
    /// It only rises, or only falls, down the file.
    pub follows_file: bool,
    /// Sorting by it sorts the target.
    pub sorts_target: bool,
}

impl Serial {
    /// That of `column`, if it has a number in each of `rows`. The target there is `y`.
    pub fn of(column: &Column, rows: &[usize], y: &[f32], is_class: bool) -> Option<Self> {
        let mut cells: Vec<(f64, usize, f32)> = numbers(column, rows)?
            .into_iter()
            .zip(rows)
            .zip(y)
            .map(|((it, &row), &y)| (it, row, y))
            .collect();
        cells.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let mut runs: Vec<f32> = cells.iter().map(|cell| cell.2).collect();
        runs.dedup();
        if is_class {
            // Classes may come in any order, but each only once.
            runs.sort_unstable_by(f32::total_cmp);
        }
        let is_text = matches!(column.values(), Values::Text { .. });
        Some(Self {
            is_label: is_text || is_id_name(column.name()) || [0.0, 1.0].contains(&cells[0].0),
            follows_file: is_monotone(&cells.iter().map(|cell| cell.1).collect::<Vec<_>>()),
            sorts_target: is_monotone(&runs),
        })
    }
}

fn is_monotone<T: PartialOrd>(values: &[T]) -> bool {
    values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b)
}

/// The numbers in `rows`. Those of text must all follow one prefix.
fn numbers(column: &Column, rows: &[usize]) -> Option<Vec<f64>> {
    if let Values::Numbers(values) = column.values() {
        return Some(rows.iter().map(|&row| values[row]).collect());
    }
    let first = column.value(rows[0]);
    let prefix = first.trim_end_matches(|c: char| c.is_ascii_digit());
    rows.iter()
        .map(|&row| Some(column.value(row).strip_prefix(prefix)?.parse::<u64>().ok()? as f64))
        .collect()
}
