//! The groups' effects in a draw: a lookup over the groups' input, in units of the spread, which is its weight.

use std::ops::Range;

use super::GroupEffects;
use crate::{
    base::{random::Random, standard_normal::strata},
    network::Network,
    posterior::chain::Chain,
};

/// The effects of a new group that each draw for held-out rows is tried with. A chain has few such draws.
const TRIES: usize = 6;

impl GroupEffects<'_> {
    /// `network` with the effects as last followed. A level that no row has is left at zero, for [`complete`].
    pub(crate) fn added_to(&self, mut network: Network) -> Network {
        let (levels, unknown) = (self.data.x.column(self.input.input), self.input.levels - 1);
        for part in &self.parts {
            let mut knots = vec![0.0; self.input.levels];
            for (group, &first) in part.groups.iter().zip(self.cuts) {
                knots[levels[first] as usize] = group.effect() / part.spread;
            }
            knots[unknown] = 0.0;
            network.add_lookup(part.output, part.spread, self.input.input, knots);
        }
        network
    }
}

/// Gives a new group an effect in each draw of chain number `index` of `chains`, so that over all chains those
/// effects are evenly spread. To the draws for held-out rows, every group is new.
pub fn complete(chain: &mut Chain, input: usize, (index, chains): (usize, usize), random: &mut Random) {
    let Some(parts) = chain.draws.first().map(|draw| lookups(&draw.network, input).len()) else { return };
    chain.unseen = chain.unseen.iter().flat_map(|network| vec![network.clone(); TRIES]).collect();
    for part in 0..parts {
        let scores = strata(chain.draws.len(), (index, chains), random);
        for (draw, score) in chain.draws.iter_mut().zip(scores) {
            let knots = lookups(&draw.network, input).swap_remove(part).1;
            draw.network.knots[knots].iter_mut().filter(|knot| **knot == 0.0).for_each(|knot| *knot = score);
        }
        let scores = strata(chain.unseen.len(), (0, 1), random);
        for (network, score) in chain.unseen.iter_mut().zip(scores) {
            let (node, knots) = lookups(network, input).swap_remove(part);
            network.knots[knots].fill(score);
            network.input_nodes[node].knots = 2;
        }
    }
    chain.unseen.iter_mut().for_each(|network| *network = network.pruned());
}

/// The spread of the groups' effects on `output` in a draw, where the groups are `input`.
pub fn spread(network: &Network, input: usize, output: usize) -> f32 {
    let nodes = lookups(network, input);
    let links = network.links(network.biases.len() - network.outputs + output);
    let mut own = links.filter(|&link| nodes.iter().any(|(node, _)| *node == network.sources[link] as usize));
    own.next().map_or(0.0, |link| network.weights[link].abs())
}

/// The nodes that read `input`, each with its knots.
fn lookups(network: &Network, input: usize) -> Vec<(usize, Range<usize>)> {
    let nodes = network.input_nodes.iter().enumerate().filter(|(_, node)| node.input as usize == input);
    nodes.map(|(at, node)| (at, node.lookup())).collect()
}
