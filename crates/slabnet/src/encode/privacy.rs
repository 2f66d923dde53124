//! What `--private` lets a model know of a column: nothing that holds for only a few rows.

use crate::table::{Column, Values};

/// The fewest rows behind any value or label in a private model.
pub(crate) const CROWD: usize = 5;

/// Replaces the sorted values of (value, weight) `cells` with the means of groups of at least [`CROWD`].
///
/// Equal values stay together, and a group with a common value takes that one. Multiples of `step` give multiples of it.
pub(crate) fn pool_values(cells: &mut [(f64, f64)], step: f64) {
    let mut groups: Vec<usize> = Vec::new();
    for ties in cells.chunk_by(|a, b| a.0 == b.0) {
        match groups.last_mut() {
            Some(last) if *last < CROWD => *last += ties.len(),
            _ => groups.push(ties.len()),
        }
    }
    if let [.., before, last @ ..CROWD] = &mut groups[..] {
        *before += std::mem::take(last);
    }
    let is_stepped = cells.iter().all(|cell| cell.0 % step == 0.0);
    let mut rest = cells;
    for group in groups.into_iter().filter_map(|size| rest.split_off_mut(..size)) {
        let Some(&(first, _)) = group.first() else { continue };
        let mean = first + group.iter().map(|cell| (cell.0 - first) / group.len() as f64).sum::<f64>();
        let mean = if is_stepped { (mean / step).round() * step } else { mean };
        let common = group.chunk_by(|a, b| a.0 == b.0).find(|ties| ties.len() >= CROWD).map(|ties| ties[0].0);
        group.iter_mut().for_each(|cell| cell.0 = common.unwrap_or(mean));
    }
}

/// How many of `rows` have each of so many `labels`, and then how many are blank.
pub(super) fn label_rows(labels: usize, codes: &[u32], rows: &[usize]) -> Vec<usize> {
    let mut counts = vec![0; labels + 1];
    rows.iter().for_each(|&row| counts[(codes[row] as usize).min(labels)] += 1);
    counts
}

/// Whether enough of `rows` have a number, or share a label, for a private model to learn anything from `column`.
pub(crate) fn has_crowd(column: &Column, rows: &[usize]) -> bool {
    match column.values() {
        Values::Text { levels, codes } => {
            label_rows(levels.len(), codes, rows).iter().any(|&rows| rows >= CROWD)
        }
        Values::Numbers(_) | Values::Times(_) => {
            rows.iter().filter(|&&row| !column.is_blank(row)).count() >= CROWD
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rare_values_become_the_mean_of_a_crowd_and_common_ones_stay() {
        let pooled = |values: &[f64]| {
            let mut cells: Vec<(f64, f64)> = values.iter().map(|&value| (value, 1.0)).collect();
            pool_values(&mut cells, 1.0);
            cells.into_iter().map(|cell| cell.0).collect::<Vec<_>>()
        };
        let values = [&[0.0; 6][..], &[1.0, 2.0, 3.0, 4.0, 6.0, 90.0]].concat();
        assert_eq!(pooled(&values), [[0.0; 6], [18.0; 6]].concat());
        assert_eq!(pooled(&[0.5, 1.0, 1.0, 2.0, 3.0]), [1.5; 5]);
        assert_eq!(pooled(&[0.0, 0.0, 0.0, 0.0, 0.0, 60.0]), [0.0; 6]);
    }
}
