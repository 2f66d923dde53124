//! One network whose outputs are the mean of those of several.

use std::collections::BTreeMap;

use crate::{network::Network, posterior::chain::Draw};

/// The `draws` side by side, sharing only their plain input nodes and their outputs. There must be one.
pub(super) fn average(draws: &[&Draw]) -> Draw {
    let networks: Vec<&Network> = draws.iter().map(|draw| &draw.network).collect();
    let Network { outputs, activation, .. } = *networks[0];
    let mut joined = Network { outputs, activation, ..Network::default() };
    let mut renamed: Vec<Vec<usize>> = networks.iter().map(|network| vec![0; network.nodes()]).collect();

    let input_nodes = networks
        .iter()
        .enumerate()
        .flat_map(|(at, it)| (0..it.input_nodes.len()).map(move |node| (at, node)));
    let mut input_nodes: Vec<(usize, usize)> = input_nodes.collect();
    input_nodes.sort_by_key(|&(at, node)| networks[at].input_nodes[node].input);
    for (at, node) in input_nodes {
        let input_node = networks[at].input_nodes[node];
        let is_shared = input_node.knots == 0
            && joined.input_nodes.last().is_some_and(|it| (it.input, it.knots) == (input_node.input, 0));
        if !is_shared {
            joined.push_lookup(
                input_node.input as usize,
                networks[at].knots[input_node.lookup()].iter().copied(),
            );
        }
        renamed[at][node] = joined.input_nodes.len() - 1;
    }

    let links_of = |network: &Network, unit: usize, renamed: &[usize]| -> Vec<(usize, f32)> {
        network
            .links(unit)
            .map(|link| (renamed[network.sources[link] as usize], network.weights[link]))
            .collect()
    };
    for hidden in [false, true] {
        for (network, renamed) in networks.iter().zip(&mut renamed) {
            for unit in (0..network.biases.len() - outputs).filter(|&unit| network.is_hidden(unit) == hidden)
            {
                let node = joined.push_unit(network.biases[unit], links_of(network, unit, renamed));
                renamed[network.input_nodes.len() + unit] = node;
                joined.linear += usize::from(!hidden);
            }
        }
    }

    let (share, mut merged) = (1.0 / draws.len() as f32, 0);
    for output in 0..outputs {
        let (mut bias, mut links) = (0.0, BTreeMap::new());
        for (network, renamed) in networks.iter().zip(&renamed) {
            let unit = network.biases.len() - outputs + output;
            bias += share * network.biases[unit];
            for (source, weight) in links_of(network, unit, renamed) {
                merged += usize::from(links.contains_key(&source));
                *links.entry(source).or_insert(0.0) += share * weight;
            }
        }
        joined.push_unit(bias, links);
        merged += draws.len() - 1;
    }
    let links = draws.iter().map(|draw| draw.links).sum::<usize>().saturating_sub(merged).max(outputs);
    Draw { network: joined, links, ..Draw::default() }
}
