//! Closing the gates of columns that a mode holds by chance. A column brings hundreds of possible links, so
//! a few of them stand out even if it is noise, and small steps never remove the last.

use crate::{
    prior::blueprint::Role,
    train::{objective::Objective, start},
};

/// A column with more links than this is not questioned.
const FEW_LINKS: usize = 8;

/// The slots of the gates that have few links, and whose closing costs less log likelihood than the Bayesian
/// information criterion charges for those. Each is set to zero in `values` before the next is tried.
pub(super) fn not_worth_their_links(objective: &mut Objective, values: &mut [f32]) -> Vec<usize> {
    let mut links = vec![0; values.len()];
    for run in &objective.assembly.runs {
        let live = values[run.slots.clone()].iter().filter(|&&value| value != 0.0).count();
        run.factors().for_each(|factor| links[factor] += live);
    }
    let is_gate =
        |slot: usize| objective.blueprint.roles[objective.assembly.parameters[slot] as usize] == Role::Gate;
    let mut gates: Vec<usize> =
        (0..values.len()).filter(|&slot| is_gate(slot) && links[slot] <= FEW_LINKS).collect();
    gates.sort_by_key(|&gate| links[gate]);

    let (rows, all_rows) = (start::sample_rows(objective), objective.rows.len() as f64);
    let mut loss = |values: &[f32]| objective.loss_on(rows.clone(), values) * all_rows / rows.len() as f64;
    let mut current = loss(values);
    gates.retain(|&gate| {
        let open = std::mem::take(&mut values[gate]);
        let closed = loss(values);
        // The gate counts as a weight, and so does a warp behind each link. The charge stops at three links,
        // since a column that others can stand in for costs little to close however useful it is.
        let weights = (1 + 2 * links[gate].min(3)) as f64;
        let is_worthless = closed - current < 0.5 * all_rows.ln() * weights;
        if is_worthless {
            current = closed;
        } else {
            values[gate] = open;
        }
        is_worthless
    });
    gates
}
