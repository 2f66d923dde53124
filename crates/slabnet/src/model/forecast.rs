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

/// What `visit` gives for each block of `rows` in turn, given for each target a run of its means, or one for each class's
/// probability. It needs no distribution, which makes it far faster than [`forecast_rows`].
pub(super) fn mean_rows(
    targets: &[Target],
    (ensemble, x): (&Ensemble, &Matrix),
    rows: Range<usize>,
    offsets: Option<&[Offset]>,
    visit: impl Fn(&[Vec<&[f64]>]) -> Vec<f64> + Sync,
) -> Result<Vec<f64>, usize> {
    /// With no outputs to hold for each draw, a larger block fits the cache and fetches each network less often.
    const SIZE: usize = 6 * Compiled::ROWS;
    let block = |start: usize| {
        let own = start..rows.end.min(start + SIZE);
        let offsets = offsets.map(|it| &it[own.clone()]);
        let logs: Option<Vec<f32>> = offsets.map(|it| it.iter().map(|it| it.log() as f32).collect());
        let mut averages = ensemble.at(x, own.clone()).average(0..ensemble.draws(), logs.as_deref());
        let mut runs = averages.chunks_exact_mut(own.len());
        let of_target = |target: &Target| {
            let mut own: Vec<_> = runs.by_ref().take(target.likelihood.classes().max(1)).collect();
            if let [means] = &mut own[..] {
                target.restore_means(means, offsets);
            }
            own.into_iter().map(|run| &*run).collect()
        };
        let means: Vec<Vec<&[f64]>> = targets.iter().map(of_target).collect();
        let overflows = means.iter().flatten().filter_map(|run| run.iter().position(|it| !it.is_finite()));
        overflows.min().map_or_else(|| Ok(visit(&means)), |place| Err(start + place))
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
    let mut found = Vec::new();
    for own in parallel::map(rows.step_by(size), block) {
        found.append(&mut own?);
    }
    Ok(found)
}
