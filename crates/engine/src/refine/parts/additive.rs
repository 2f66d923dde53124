//! What the two additive parts share: which inputs they read, and the network that sums their effects.

use super::{
    NOTHING_TO_READ,
    backfit::{Cells, Effects, Regressor},
};
use crate::{
    base::data::span,
    network::Network,
    posterior::formula::Term,
    prior::scores,
    refine::{Reason, study::Study},
};

/// A column with more pairs of a category and an output would make the model too large.
const MOST_KNOTS: usize = 1 << 18;

/// The inputs that the networks of `split` read, each with the share of them that do. No effect is free to break an order.
pub(super) fn regressors(study: &Study, split: usize) -> Result<(Vec<Regressor>, Vec<f64>), Reason> {
    let (task, split) = (study.task, &study.splits[split]);
    let is_free = |column: usize| span(&task.data.inputs, column).all(|it| task.signs[it] == 0.0);
    let is_read = |&input: &usize| {
        let own = task.data.inputs[input];
        split.usage[own.column] > 0.0
            && is_free(own.column)
            && !task.groups.contains(&input)
            && scores::position_of(task.data, input).is_none()
            && own.kind.knots() * study.centres.len() <= MOST_KNOTS
    };
    let of_input = |input: usize| {
        (Regressor::new(task.data, input, &split.rows), split.usage[task.data.inputs[input].column])
    };
    let found: (Vec<_>, Vec<_>) = (0..task.data.inputs.len()).filter(is_read).map(of_input).unzip();
    if found.0.is_empty() && split.fold.is_empty() { Err(NOTHING_TO_READ) } else { Ok(found) }
}

/// The sum of the `effects` of `regressors`.
pub(super) fn term(regressors: &[Regressor], effects: &Effects) -> Term {
    let mut network = Network { outputs: effects.len(), ..Network::default() };
    let mut units = vec![(0.0, Vec::new()); effects.len()];
    for (at, Regressor { input, knots, cells }) in regressors.iter().enumerate() {
        let shared =
            matches!(cells, Cells::Numbers(_)).then(|| network.push_lookup(*input, knots.iter().copied()));
        for ((bias, links), effects) in units.iter_mut().zip(effects) {
            let effect = effects[at].iter().map(|&value| value as f32);
            links.push(match shared {
                Some(node) => (node, effects[at][0] as f32),
                None => (network.push_lookup(*input, effect), 1.0),
            });
            *bias += shared.map_or(0.0, |_| effects[at][1] as f32);
        }
    }
    for (bias, links) in units {
        network.push_unit(bias, links);
    }
    Term::Additive(network)
}
