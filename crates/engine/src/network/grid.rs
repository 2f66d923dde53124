//! A lookup over time for each series of a panel.

use super::{Rows, look_up};
use crate::base::data::Input;

/// It is added to an output of a finished network. The passes do not know of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// That output.
    pub output: usize,
    /// The input that says which series a row is of, unless all rows share one lookup.
    pub series: Option<usize>,
    /// The input that gives the place in the lookup.
    pub input: usize,
    /// The length of each lookup.
    pub knots: usize,
    /// One lookup after another.
    pub values: Vec<f32>,
}

impl Grid {
    /// Its value on the row whose inputs are `cell(input)`.
    pub fn at(&self, cell: impl Fn(usize) -> f64) -> f64 {
        let series =
            self.series.map_or(0, |input| cell(input) as usize).min(self.values.len() / self.knots - 1);
        look_up(&self.values[series * self.knots..][..self.knots], cell(self.input))
    }

    /// Adds it to the `outputs` on `rows`, which are a run for each output.
    pub fn add_to(&self, rows: &Rows, outputs: &mut [f32]) {
        let [series, places] = [self.series.unwrap_or(self.input), self.input].map(|it| rows.column(it));
        for (output, row) in outputs[self.output * rows.count()..].iter_mut().zip(0..rows.count()) {
            *output +=
                self.at(|input| if input == self.input { places[row] } else { series[row] }.into()) as f32;
        }
    }

    /// The inputs that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = usize> + use<> {
        self.series.into_iter().chain([self.input])
    }

    pub(super) fn is_valid(&self, inputs: &[Input], outputs: usize) -> bool {
        let series = self.series.map_or(Some(1), |input| Some(inputs.get(input)?.kind.knots()));
        self.output < outputs
            && self.input < inputs.len()
            && self.knots >= 2
            && series.is_some_and(|it| it > 0 && it.checked_mul(self.knots) == Some(self.values.len()))
            && self.values.iter().all(|value| value.is_finite())
    }
}
