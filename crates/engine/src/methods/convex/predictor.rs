//! What a fit predicts with.

use super::validation::fitted_outputs;
use crate::{
    likelihood::Likelihood,
    network::{InputNode, Network},
    posterior::arc_cosine::KernelModel,
};

/// A fitted function.
#[derive(Clone, Debug)]
pub enum Predictor {
    /// One hidden layer, learned or random.
    Network(Network),
    /// The arc-cosine kernel in closed form.
    Kernel(KernelModel),
}

/// The constant of each of the heads' outputs: the `intercept` where it is fitted, and else its `noise`.
pub(crate) fn biases(heads: &[Likelihood], intercept: &[f64], noise: &[f64]) -> Vec<f64> {
    let mut biases = noise.to_vec();
    fitted_outputs(heads)
        .into_iter()
        .zip(intercept)
        .for_each(|(output, &constant)| biases[output] = constant);
    biases
}

/// The network of `neurons`. Each has its weights on the `columns` and then its bias, and its outer weights.
pub(crate) fn one_layer(
    heads: &[Likelihood],
    columns: usize,
    neurons: &[(Vec<f64>, Vec<f64>)],
    biases: &[f64],
) -> Network {
    let mut network = Network {
        input_nodes: (0..columns).map(InputNode::plain).collect(),
        outputs: biases.len(),
        ..Network::default()
    };
    for (inner, _) in neurons {
        network.push_unit(inner[columns] as f32, (0..columns).map(|column| (column, inner[column] as f32)));
    }
    let fitted = fitted_outputs(heads);
    for (output, &bias) in biases.iter().enumerate() {
        let links = |own: usize| {
            neurons.iter().enumerate().map(move |(unit, (_, outer))| (columns + unit, outer[own] as f32))
        };
        network.push_unit(bias as f32, fitted.binary_search(&output).into_iter().flat_map(links));
    }
    network.pruned()
}
