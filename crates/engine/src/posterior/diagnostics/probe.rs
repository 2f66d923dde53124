//! The quantities on which chains are compared: their predictions at a few rows.

use std::collections::BTreeMap;

use crate::{
    base::{data::Data, parallel},
    posterior::ensemble::Ensemble,
};

const PROBES: usize = 64;

/// Draw after draw, the mean of the first target at each probe row, or the probability of the row's own class.
pub fn probe(ensemble: &Ensemble, data: &Data) -> Vec<f32> {
    let probes = &data.select_rows(&probe_rows(data));
    let run = |y: f32| if ensemble.heads[0].is_classes() { y as usize * probes.rows() } else { 0 };
    let at = ensemble.at(&probes.x, 0..probes.rows());
    let of_draw = |draw: usize| {
        let means = at.means(draw, probes.offsets.as_deref());
        probes
            .y
            .column(0)
            .iter()
            .enumerate()
            .map(move |(row, &y)| means[run(y) + row] as f32)
            .collect::<Vec<_>>()
    };
    parallel::map(0..ensemble.draws(), of_draw).concat()
}

/// Distinct rows, picked by a hash of their content so that fits with different seeds pick the same ones.
fn probe_rows(data: &Data) -> Vec<usize> {
    let mut hashes = vec![0_u32; data.rows()];
    let inputs = (0..data.x.columns()).map(|input| data.x.column(input));
    for cells in inputs.chain(data.offsets.as_deref()).chain([data.y.column(0)]) {
        for (hash, cell) in hashes.iter_mut().zip(cells) {
            let mixed = (*hash ^ cell.to_bits()).wrapping_add(1).wrapping_mul(0x9e37_79b1);
            *hash = mixed ^ (mixed >> 15);
        }
    }
    let mut smallest = BTreeMap::new();
    for (row, hash) in hashes.into_iter().enumerate() {
        if smallest.len() < PROBES || smallest.last_key_value().is_some_and(|(&last, _)| hash < last) {
            smallest.insert(hash, row);
        }
        if smallest.len() > PROBES {
            smallest.pop_last();
        }
    }
    smallest.into_values().collect()
}
