//! Columns that add up to the same total in every row, as the shares of a mixture do.

use slabnet_engine::base::linear::{add_scaled, dot};

use crate::{encode::Feature, table::Kind, words::rounded};

/// A table with more numeric columns is not searched.
const MOST_COLUMNS: usize = 128;
/// The candidates come from so many rows, and are then checked on all that are given.
const ROWS: usize = 256;
/// Rounding may leave a sum this share of the spread of its steadiest column.
const SLACK: f64 = 0.25;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sum {
    pub features: Vec<usize>,
    pub total: f64,
}

impl Sum {
    /// Those among `features`, whose cells `values` gives in random order. Each column is regressed on the earlier ones.
    pub fn find(features: &[Feature], values: &dyn Fn(usize) -> Vec<f64>) -> Vec<Self> {
        let is_number = |&at: &usize| features[at].kind == Kind::Number;
        let numbers: Vec<usize> = (0..features.len()).filter(is_number).collect();
        let columns = numbers.iter().filter(|_| numbers.len() <= MOST_COLUMNS).map(|&at| (at, values(at)));
        let columns: Vec<_> =
            columns.filter(|(_, cells)| !cells.is_empty() && cells.iter().all(|it| it.is_finite())).collect();
        let centred = |cells: &[f64]| -> Vec<f64> {
            let cells = &cells[..cells.len().min(ROWS)];
            let mean = cells.iter().sum::<f64>() / cells.len() as f64;
            cells.iter().map(|cell| cell - mean).collect()
        };
        let squares: Vec<f64> = columns.iter().map(|it| centred(&it.1)).map(|it| dot(&it, &it)).collect();
        // Orthogonal residuals, each with the factors on the columns that make it up.
        let (mut basis, mut sums) = (Vec::<(Vec<f64>, Vec<f64>)>::new(), Vec::new());
        for (at, (_, cells)) in columns.iter().enumerate() {
            let (mut left, mut factors) = (centred(cells), vec![0.0; columns.len()]);
            factors[at] = 1.0;
            for (direction, own) in &basis {
                let along = dot(&left, direction) / dot(direction, direction);
                add_scaled(&mut left, -along, direction);
                add_scaled(&mut factors, -along, own);
            }
            let residual = dot(&left, &left);
            let is_term = |&other: &usize| {
                (factors[other] - 1.0).abs() < 0.5 && SLACK * SLACK * squares[other] > residual
            };
            let terms: Vec<_> = (0..=at).filter(is_term).map(|other| &columns[other]).collect();
            match Self::of(&terms) {
                Some(sum) => sums.push(sum),
                None if residual > 1e-12 * squares[at] => basis.push((left, factors)),
                None => {}
            }
        }
        sums
    }

    /// The sum of these features with their cells, if it is constant but for their rounding.
    fn of(terms: &[&(usize, Vec<f64>)]) -> Option<Self> {
        let rows = terms.get(1)?.1.len();
        let mut totals: Vec<f64> = (0..rows).map(|row| terms.iter().map(|term| term.1[row]).sum()).collect();
        totals.sort_unstable_by(f64::total_cmp);
        let cells = || terms.iter().flat_map(|term| &term.1);
        let largest = cells().fold(0.0_f64, |largest, cell| largest.max(cell.abs()));
        let is_step = |step: &f64| cells().all(|cell| (cell / step - (cell / step).round()).abs() < 1e-3);
        let step = (0..9).map(|digits| 0.1_f64.powi(digits)).find(is_step).unwrap_or(0.0);
        // Cells may also have passed through single precision.
        let rounding = terms.len() as f64 * (step / 2.0 + 1e-6 * largest);
        let total = totals[rows / 2];
        let is_kept = total - totals[0] <= rounding && totals[rows - 1] - total <= rounding;
        let total = if total.abs() < 1e-6 * largest { 0.0 } else { rounded(total, 6) };
        is_kept.then(|| Self { features: terms.iter().map(|term| term.0).collect(), total })
    }
}
