//! The dense background: a spike with a width gives every column a small share in the mean.
//!
//! A share multiplies the same links as the column's gate, so it costs nothing where that is open.

use super::{
    blueprint::{Blueprint, Destination, Role, Spike},
    default::Gates,
};

/// With a column for so few rows, the width can be the slab's own. With more, its bound falls by their root.
const ROWS_PER_COLUMN: f32 = 25.0;
/// The prior probability that there is a width. Real tables are seldom sparse, and those that are soon show it.
pub(super) const RATE: f32 = 0.9;
/// With more columns the background leaves out their warps, which would double its cost.
const MOST_WARPED: usize = 40;
/// With more columns the background is linear, since links to the hidden layers would outweigh all else.
pub const MOST_DEEP: usize = 400;
/// A chain's background takes about so many columns for each row, and at least so many. The rows pin down no more
/// directions than their number, and that many columns span those well.
const COLUMNS_PER_ROW: usize = 10;
const LEAST_COLUMNS: usize = 1000;

/// Gives a share to the columns whose gates can close, and says whether those reach the hidden layers. In a very wide
/// table, each `chain` takes every so many columns.
pub(super) fn add(blueprint: &mut Blueprint, gates: &[Gates], rows: usize, chain: usize) -> bool {
    let widest = (ROWS_PER_COLUMN * gates.len() as f32 / rows as f32).sqrt().min(1.0);
    blueprint.spike = Some(Spike { parameter: blueprint.add_factor(Role::Width), widest });
    let stride = gates.len().div_ceil((COLUMNS_PER_ROW * rows).max(LEAST_COLUMNS)).max(1);
    let mut shares = vec![None; blueprint.roles.len()];
    for gate in gates.iter().skip(chain % stride).step_by(stride).map(|gates| gates.mean) {
        shares[gate] = (blueprint.roles[gate] == Role::Gate).then(|| blueprint.add_factor(Role::Share));
    }
    let (first_output, is_deep) = (blueprint.first_output(), gates.len() <= MOST_DEEP);
    for group in &mut blueprint.groups {
        let is_warp = group.factors.iter().any(|&factor| blueprint.roles[factor] == Role::Switch);
        if let Destination::Links { nodes, .. } = &group.destination
            && (!is_warp || gates.len() <= MOST_WARPED)
            && (is_deep || nodes.start >= first_output)
        {
            group.share = group.factors.first().and_then(|&gate| shares[gate]);
        }
    }
    is_deep
}
