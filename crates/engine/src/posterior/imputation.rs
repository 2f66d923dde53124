//! Multiple imputation: draws read a cell that training never showed as different values of its column.

use std::ops::Range;

use super::formula::PHASES;
use crate::base::data::Matrix;

/// In the first input of a column, it says that the cell is not known.
pub const UNKNOWN: f32 = f32::MAX;

/// The columns whose cells may be [`UNKNOWN`].
#[derive(Clone, Debug, Default)]
pub struct Imputation {
    /// How many values each has. Draws take them in a cycle.
    pub count: usize,
    /// Each column's inputs, and a row of those for each of its values. One more row has those of a blank.
    pub columns: Vec<(Range<usize>, Matrix)>,
}

/// The unknown cells of some rows.
pub(super) struct Gaps {
    /// The places of the rows that have any.
    pub places: Vec<usize>,
    /// Each one's position among those, and its column's among [`Imputation::columns`].
    cells: Vec<(usize, usize)>,
}

impl Imputation {
    /// Which values draw number `draw` of a fit takes. Those whose errors cancel share them.
    pub fn turn(&self, draw: usize) -> usize {
        draw / PHASES % self.count
    }

    /// Reads each unknown cell of `x` as a blank.
    pub fn blank_out(&self, x: &mut Matrix) {
        for (inputs, values) in &self.columns {
            let blank = values.column(0)[self.count];
            x.column_mut(inputs.start)
                .iter_mut()
                .filter(|cell| **cell == UNKNOWN)
                .for_each(|cell| *cell = blank);
        }
    }

    /// Those in `rows` of `x`, if there are any.
    pub(super) fn gaps(&self, x: &Matrix, rows: Range<usize>) -> Option<Gaps> {
        let mut cells = Vec::new();
        for (at, (inputs, _)) in self.columns.iter().enumerate() {
            let own = &x.column(inputs.start)[rows.clone()];
            // Gaps are rare, and this search runs on vectors.
            if own.contains(&UNKNOWN) {
                cells.extend((0..own.len()).filter(|&place| own[place] == UNKNOWN).map(|place| (place, at)));
            }
        }
        cells.sort_unstable();
        let mut places = Vec::new();
        for (place, _) in &mut cells {
            places.extend((places.last() != Some(place)).then_some(*place));
            *place = places.len() - 1;
        }
        (!cells.is_empty()).then_some(Gaps { places, cells })
    }

    /// The rows of `x` that have `gaps`, with the values of this `turn` in them.
    pub(super) fn filled(&self, x: &Matrix, gaps: &Gaps, turn: usize) -> Matrix {
        let mut x = x.select_rows(&gaps.places);
        for &(row, at) in &gaps.cells {
            let (inputs, values) = &self.columns[at];
            inputs.clone().zip(values.row(turn)).for_each(|(input, value)| x.column_mut(input)[row] = value);
        }
        x
    }
}
