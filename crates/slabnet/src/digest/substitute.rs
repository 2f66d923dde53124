//! How much worse the draws fit the training rows when one column has to do the work of several.

use std::ops::Range;

use slabnet_engine::{
    base::data::{Data, Matrix},
    likelihood,
    network::{Network, passes::Evaluator},
};

use super::association::Keys;
use crate::model::Model;

const MOST_ROWS: usize = 8192;
const FIRST_ROWS: usize = 128;
/// A loss of log likelihood past which the other rows need no look.
const HOPELESS: f64 = 40.0;

/// The log likelihood that a draw among `networks` loses, on average, when each of `columns` is rebuilt from
/// `source`.
pub(super) fn cost(
    model: &Model,
    data: &Data,
    networks: &[&Network],
    columns: &[usize],
    source: usize,
) -> f64 {
    let rows = data.rows().min(MOST_ROWS);
    let is_read = |column: usize| {
        let span = model.span(column);
        networks.iter().flat_map(|network| &network.taps).any(|tap| span.contains(&(tap.input as usize)))
    };
    let source_keys = Keys::new(model, data, source, rows);
    let donors: Vec<(usize, Vec<usize>)> = (columns.iter().copied())
        .filter(|&column| column != source && is_read(column))
        .map(|column| (column, Keys::new(model, data, column, rows).donors(&source_keys)))
        .collect();
    let (mut evaluator, mut lost, mut done) = (Evaluator::new(), 0.0, 0);
    while !donors.is_empty() && done < rows && lost < HOPELESS {
        let block = done..rows.min((2 * done).max(FIRST_ROWS));
        for network in networks {
            let mut loss = |donors| loss(&mut evaluator, model, data, network, block.clone(), donors);
            lost += (loss(&donors[..]) - loss(&[])) / networks.len() as f64;
        }
        done = block.end;
    }
    if lost.is_finite() { lost } else { HOPELESS }
}

/// The loss on `rows`, when each column among `donors` takes its cells from the rows listed with it.
fn loss(
    evaluator: &mut Evaluator,
    model: &Model,
    data: &Data,
    network: &Network,
    rows: Range<usize>,
    donors: &[(usize, Vec<usize>)],
) -> f64 {
    // Each tap gets an input of its own, so that a wide table is never copied whole.
    let (mut network, mut x) = (network.clone(), Matrix::zeros(rows.len(), network.taps.len()));
    for (place, tap) in network.taps.iter_mut().enumerate() {
        let input = std::mem::replace(&mut tap.input, place as u32) as usize;
        let donors = donors.iter().find(|(column, _)| *column == model.inputs[input].column);
        let cells = data.x.column(input);
        for (cell, row) in x.column_mut(place).iter_mut().zip(rows.clone()) {
            *cell = cells[donors.map_or(row, |(_, donors)| donors[row])];
        }
    }
    likelihood::loss(
        &model.heads(),
        data,
        rows.clone(),
        evaluator.outputs(&network, &x, 0..rows.len()).values(),
    )
}
