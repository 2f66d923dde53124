//! The one way from the outputs of the draws to the predictive distribution of each row.

use std::ops::Range;

use rayon::prelude::*;
use slabnet_engine::{base::data::Matrix, posterior::ensemble::BLOCK_ROWS};

use crate::encode::targets::{Forecast, Offset, Target, forecasts};

/// What `visit` gathers from each of `rows` in turn, given a forecast for each target. The error is the first row
/// whose `outputs` overflow.
///
/// More than one block of rows needs a pool.
pub(crate) fn forecast_rows<T: Send>(
    targets: &[Target],
    rows: Range<usize>,
    outputs: impl Fn(Range<usize>) -> Matrix + Sync,
    offsets: Option<&[Offset]>,
    visit: impl Fn(usize, &[Forecast], &mut Vec<T>) + Sync,
) -> Result<Vec<T>, usize> {
    let block = |start: usize| {
        let outputs = outputs(start..rows.end.min(start + BLOCK_ROWS));
        let (mut forecasts, mut of_row, mut found) = (forecasts(targets), Vec::new(), Vec::new());
        for (place, row) in (start..start + outputs.rows()).enumerate() {
            of_row.clear();
            of_row.extend(outputs.row(place).map(f64::from));
            if !of_row.iter().all(|output| output.is_finite()) {
                return Err(row);
            }
            let offset = offsets.map_or_else(Offset::default, |offsets| offsets[row]);
            forecasts.iter_mut().for_each(|forecast| forecast.set(&of_row, offset));
            visit(row, &forecasts, &mut found);
        }
        Ok(found)
    };
    if rows.len() <= BLOCK_ROWS {
        return if rows.is_empty() { Ok(Vec::new()) } else { block(rows.start) };
    }
    let blocks: Vec<_> = rows.clone().into_par_iter().step_by(BLOCK_ROWS).map(block).collect();
    Ok(blocks.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}
