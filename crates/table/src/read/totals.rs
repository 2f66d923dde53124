//! Telling a row of totals from a row of data that is called "Total": the totals add up.

use super::record::Record;
use crate::{cell::number, parse::builder::ColumnBuilder};

const TOTALS: [&str; 11] =
    ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "итого", "合计", "合計"];
/// Published totals are often sums of figures that were rounded afterwards.
const TOLERANCE: f64 = 0.005;

/// Whether `label` is a word that marks a row of totals.
pub fn is_total(label: &str) -> bool {
    let word = label.strip_suffix(':').unwrap_or(label);
    word.starts_with(char::is_alphabetic)
        && TOTALS.iter().any(|total| {
            total.len() == word.len() && word.chars().flat_map(char::to_lowercase).eq(total.chars())
        })
}

/// The sums of the columns, worked out only when they are asked for or a batch ends.
#[derive(Default)]
pub(super) struct Sums {
    columns: Vec<Sum>,
    /// The rows of this batch that are in them.
    rows: usize,
}

/// Each sum is taken with a decimal point and with a decimal comma.
#[derive(Clone, Default)]
struct Sum {
    count: usize,
    all: [f64; 2],
    /// What `all` was at the last header.
    earlier: [f64; 2],
}

impl Sums {
    /// Takes in the `rows` that `columns` hold.
    pub(super) fn catch_up(&mut self, columns: &[ColumnBuilder], rows: usize) {
        self.columns.resize(columns.len(), Sum::default());
        for (sum, cells) in self.columns.iter_mut().zip(columns) {
            cells.numbers_from(self.rows).for_each(|numbers| {
                sum.count += 1;
                sum.all = [sum.all[0] + numbers[0], sum.all[1] + numbers[1]];
            });
        }
        self.rows = rows;
    }

    pub(super) fn start_batch(&mut self) {
        self.rows = 0;
    }

    pub(super) fn start_section(&mut self) {
        self.columns.iter_mut().for_each(|sum| sum.earlier = sum.all);
    }

    /// Whether `record` totals its section or all rows. Beside its sums it may hold means and rates.
    pub(super) fn add_up_to(&self, record: &Record, positions: &[usize]) -> bool {
        let compare = |(sum, &position): (&Sum, &usize)| {
            let values = number::read(&record.cell(position)).filter(|_| sum.count > 1)?.values;
            let is_near = |way: usize, sum: f64| (values[way] - sum).abs() < TOLERANCE * sum.abs();
            Some(
                (0..2).any(|way| is_near(way, sum.all[way]) || is_near(way, sum.all[way] - sum.earlier[way])),
            )
        };
        let verdicts: Vec<bool> = self.columns.iter().zip(positions).filter_map(compare).collect();
        let adding = verdicts.iter().filter(|&&adds| adds).count();
        adding > 0 && 10 * adding >= verdicts.len()
    }
}
