//! The one way from the outputs of the draws to the predictive distribution of each row.

use std::{cell::LazyCell, ops::Range};

use slabnet_engine::{
    base::{data::Matrix, parallel},
    network::passes::Compiled,
    posterior::ensemble::Ensemble,
};

use crate::encode::targets::{Forecast, Offset, Target, forecasts};

/// What `visit` gathers from each of `rows` in turn, given a forecast for each target. The error is the first row
/// whose outputs overflow.
///
/// More than one block of rows needs a pool.
pub(crate) fn forecast_rows<T: Send>(
    targets: &[Target],
    (ensemble, x): (&Ensemble, &Matrix),
    rows: Range<usize>,
    offsets: Option<&[Offset]>,
    visit: impl Fn(usize, &[Forecast], &mut Vec<T>) + Sync,
) -> Result<Vec<T>, usize> {
    let block = |start: usize| {
        let own = start..rows.end.min(start + Compiled::ROWS);
        let outputs = ensemble.outputs(x, own.clone());
        let free = LazyCell::new(|| ensemble.clone().within([]).outputs(x, own.clone()));
        let (mut forecasts, mut of_row, mut found) = (forecasts(targets), Vec::new(), Vec::new());
        for (place, row) in own.clone().enumerate() {
            of_row.clear();
            of_row.extend(outputs.row(place).map(f64::from));
            if !of_row.iter().all(|output| output.is_finite()) {
                return Err(row);
            }
            let offset = offsets.map_or_else(Offset::default, |offsets| offsets[row]);
            for forecast in &mut forecasts {
                forecast.set(&of_row, offset);
                if forecast.is_held_back(&of_row) {
                    forecast.release(&of_row, &Vec::from_iter(free.row(place).map(f64::from)));
                }
            }
            visit(row, &forecasts, &mut found);
        }
        Ok(found)
    };
    in_blocks(rows.clone(), Compiled::ROWS, block)
}

/// What `visit` gathers from each of `rows` in turn, given for each target its mean or its classes'
/// probabilities. It needs no distribution, which makes it far faster than [`forecast_rows`].
pub(super) fn mean_rows(
    targets: &[Target],
    (ensemble, x): (&Ensemble, &Matrix),
    rows: Range<usize>,
    offsets: Option<&[Offset]>,
    visit: impl Fn(&[Vec<f64>], &mut Vec<f64>) + Sync,
) -> Result<Vec<f64>, usize> {
    /// With no outputs to hold for each draw, a larger block fits the cache and fetches each network less often.
    const SIZE: usize = 6 * Compiled::ROWS;
    let block = |start: usize| {
        let own = start..rows.end.min(start + SIZE);
        let logs: Option<Vec<f32>> =
            offsets.map(|it| it[own.clone()].iter().map(|it| it.log() as f32).collect());
        let averages = ensemble.at(x, own.clone()).average(0..ensemble.draws(), logs.as_deref());
        let mut means: Vec<_> = targets.iter().map(|it| vec![0.0; it.likelihood.classes().max(1)]).collect();
        let mut found = Vec::new();
        for row in own.clone() {
            let (offset, mut runs) =
                (offsets.map_or_else(Offset::default, |it| it[row]), averages.chunks_exact(own.len()));
            for (target, means) in targets.iter().zip(&mut means) {
                means.iter_mut().zip(runs.by_ref()).for_each(|(mean, run)| *mean = run[row - start]);
                if let [mean] = &mut means[..] {
                    *mean = target.mean_of(*mean, offset);
                }
            }
            if !means.iter().flatten().all(|mean| mean.is_finite()) {
                return Err(row);
            }
            visit(&means, &mut found);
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
