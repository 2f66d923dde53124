//! The columns of a linear background that are measured one by one. There are too many to measure them all.
//!
//! A share times a link has a long tail. So a chain can hold a strong column there to its end, and never open its gate.

use super::is_open;
use crate::{
    base::{data::Input, math::chance_square},
    likelihood::Heads,
    network::{InputNode, Network},
    posterior::chain::Draw,
};

/// The columns that move the mean more than any would if their effects were normal, in those `draws` where they are not
/// open. The merely largest would seem sure, when measured without the rest that can imitate them.
pub(super) fn outstanding(draws: &[Draw], inputs: &[Input], heads: Heads) -> Vec<usize> {
    let mut variances = vec![0.0; inputs.last().map_or(0, |input| input.column + 1)];
    for (draw, output) in draws.iter().flat_map(|draw| heads.means().map(move |output| (draw, output))) {
        let network = &draw.network;
        for (&node, slope) in network.input_nodes.iter().zip(linear_slopes(network, output)) {
            // A group's input may lie past the others.
            if let Some(input) = inputs.get(node.input as usize).filter(|it| !is_open(draw, it.column)) {
                variances[input.column] += slope * slope * variance(network, node);
            }
        }
    }
    let columns = variances.iter().filter(|&&it| it > 0.0).count();
    let most = chance_square(columns) * variances.iter().sum::<f32>() / columns as f32;
    (0..variances.len()).filter(|&column| variances[column] > most).collect()
}

/// The slope of `output` in each node, along the paths that pass no hidden unit.
fn linear_slopes(network: &Network, output: usize) -> Vec<f32> {
    let mut slopes = vec![0.0; network.nodes()];
    slopes[network.first_output() + output] = 1.0;
    for unit in (0..network.biases.len()).rev().filter(|&unit| !network.is_hidden(unit)) {
        let slope = slopes[network.input_nodes.len() + unit];
        network
            .links(unit)
            .for_each(|it| slopes[network.sources[it] as usize] += slope * network.weights[it]);
    }
    slopes
}

/// Roughly that of a `node` over the rows: a plain one reads a standardised input, and knots count alike.
fn variance(network: &Network, node: InputNode) -> f32 {
    let knots = &network.knots[node.lookup()];
    let mean = |power: i32| knots.iter().map(|knot| knot.powi(power)).sum::<f32>() / knots.len() as f32;
    if knots.is_empty() { 1.0 } else { mean(2) - mean(1).powi(2) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        base::data::{Data, Matrix},
        likelihood::Likelihood,
    };

    #[test]
    fn a_closed_column_stands_out_by_its_straight_paths_to_the_mean() {
        let mut network = Network { outputs: 2, linear: 1, ..Network::default() };
        let [open, direct, curved, noisy] = [0, 1, 2, 3].map(|input| network.push_lookup(input, []));
        let [level, flat] =
            [(4, [0.0, 2.0]), (5, [9.0, 9.0])].map(|(at, knots)| network.push_lookup(at, knots));
        let faint =
            Vec::from_iter((6..200).map(|input| (network.push_lookup(input, []), 1e-4 * input as f32)));
        let linear = network.push_unit(0.0, [(level, 2.0)]);
        let hidden = network.push_unit(0.0, [(curved, 9.0)]);
        let strong = [(open, 9.0), (direct, -0.5), (flat, 9.0), (linear, 0.2), (hidden, 1.0)];
        network.push_unit(0.0, strong.into_iter().chain(faint));
        network.push_unit(0.0, [(noisy, 9.0)]);
        let draw = Draw { network, inclusion: vec![vec![(0, 1.0)]], ..Draw::default() };
        let data = Data::numeric(Matrix::zeros(1, 200), Matrix::zeros(1, 1));
        assert_eq!(
            outstanding(&[draw], &data.inputs, Heads::new(&[Likelihood::Normal { floor: 0.0 }])),
            [1, 4]
        );
    }
}
