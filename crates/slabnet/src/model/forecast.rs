//! The one way from the outputs of the draws to the predictive distribution of each row.

use std::ops::Range;

use slabnet_engine::{
    base::{data::Matrix, parallel},
    likelihood::Heads,
    network::passes::Compiled,
    posterior::ensemble::Ensemble,
};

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
        let outputs = outputs(start..rows.end.min(start + Compiled::ROWS));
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
    in_blocks(rows.clone(), Compiled::ROWS, block)
}

/// The mean of each target, row after row, where every link is the identity. It needs no distribution, which makes it
/// far faster than [`forecast_rows`].
pub(super) fn mean_rows(
    targets: &[Target],
    ensemble: &Ensemble,
    x: &Matrix,
    rows: Range<usize>,
    offsets: Option<&[Offset]>,
) -> Result<Vec<f64>, usize> {
    /// With no outputs to hold for each draw, a larger block fits the cache and fetches each network less often.
    const SIZE: usize = 6 * Compiled::ROWS;
    let firsts: Vec<usize> = Heads::new(ensemble.heads).means().collect();
    let block = |start: usize| {
        let own = start..rows.end.min(start + SIZE);
        let (averages, mut found) = (ensemble.at(x, own.clone()).average(&firsts), Vec::new());
        for row in own.clone() {
            for (target, run) in targets.iter().zip(averages.chunks_exact(own.len())) {
                let mean = run[row - start] + offsets.map_or(0.0, |offsets| target.shift(offsets[row]));
                found.push(Some(target.center + target.scale * mean).filter(|it| it.is_finite()).ok_or(row)?);
            }
        }
        Ok(found)
    };
    in_blocks(rows.clone(), SIZE, block)
}

/// What `block` gives for the start of each block of `rows`, end to end.
fn in_blocks<T: Send>(
    rows: Range<usize>,
    size: usize,
    block: impl Fn(usize) -> Result<Vec<T>, usize> + Sync + Send,
) -> Result<Vec<T>, usize> {
    if rows.len() <= size {
        return if rows.is_empty() { Ok(Vec::new()) } else { block(rows.start) };
    }
    let blocks: Vec<_> = parallel::map(rows.step_by(size), block);
    Ok(blocks.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}
