//! How much worse the draws fit the training rows when one column has to do the work of several.

use std::ops::Range;

use slabnet_engine::{base::data::Matrix, likelihood, network::Network, posterior::ensemble::Ensemble};

use super::association::Keys;
use crate::fit::Problem;

const MOST_ROWS: usize = 8192;
const FIRST_ROWS: usize = 128;
/// A loss of log likelihood past which the other rows need no look.
const HOPELESS: f64 = 40.0;

/// The log likelihood that a draw among `networks` loses, on average, when each of `columns` is rebuilt from
/// `source`.
pub(super) fn cost(problem: &Problem, networks: &[&Network], columns: &[usize], source: usize) -> f64 {
    let (inputs, rows) = (&problem.data.inputs, problem.data.rows().min(MOST_ROWS));
    let is_read = |column: usize| {
        networks
            .iter()
            .flat_map(|network| &network.input_nodes)
            .any(|input_node| inputs[input_node.input as usize].column == column)
    };
    let first_rows: Vec<usize> = (0..rows).collect();
    let source_keys = Keys::new(problem, source, &first_rows);
    let donors: Vec<(usize, Vec<usize>)> = (columns.iter().copied())
        .filter(|&column| column != source && is_read(column))
        .map(|column| (column, Keys::new(problem, column, &first_rows).donors(&source_keys)))
        .collect();
    let (mut lost, mut done) = (0.0, 0);
    while !donors.is_empty() && done < rows && lost < HOPELESS {
        let block = done..rows.min((2 * done).max(FIRST_ROWS));
        for network in networks {
            let loss = |donors| loss(problem, network, block.clone(), donors);
            lost += (loss(&donors[..]) - loss(&[])) / networks.len() as f64;
        }
        done = block.end;
    }
    if lost.is_finite() { lost } else { HOPELESS }
}

/// The loss on `rows`, when each column among `donors` takes its cells from the rows listed with it.
fn loss(problem: &Problem, network: &Network, rows: Range<usize>, donors: &[(usize, Vec<usize>)]) -> f64 {
    let Problem { data, heads, .. } = problem;
    // Each input node gets an input of its own, so that a wide table is never copied whole.
    let (mut network, mut x) = (network.clone(), Matrix::zeros(rows.len(), network.input_nodes.len()));
    for (place, input_node) in network.input_nodes.iter_mut().enumerate() {
        let input = std::mem::replace(&mut input_node.input, place as u32) as usize;
        let donors = donors.iter().find(|(column, _)| *column == data.inputs[input].column);
        let cells = data.x.column(input);
        for (cell, row) in x.column_mut(place).iter_mut().zip(rows.clone()) {
            *cell = cells[donors.map_or(row, |(_, donors)| donors[row])];
        }
    }
    let outputs = Ensemble::new(heads, &[], [&network], None).outputs(&x, 0..rows.len());
    likelihood::loss(heads, data, rows, outputs.values())
}
