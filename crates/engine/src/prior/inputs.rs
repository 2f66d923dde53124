//! The default prior's first nodes: plain inputs, warps, embeddings, the shapes of main effects, and contrasts.

use std::sync::Arc;

use super::{
    Architecture,
    blueprint::{Basis, Blueprint, Destination, Hats, Rising, Role, Trend},
    contrasts, effects, scores,
};
use crate::{
    base::data::{Data, InputKind},
    likelihood::Likelihood,
};

/// A node that feeds the hidden layers, and the factors on all its links.
pub(super) struct Source {
    pub(super) node: usize,
    pub(super) column: usize,
    pub(super) switch: Option<usize>,
    pub(super) is_warp: bool,
}

/// The nodes that come before the hidden units.
pub(super) struct Inputs {
    pub(super) sources: Vec<Source>,
    /// For each column, the node and the prior odds of each of its main effects.
    pub(super) shapes: Vec<Vec<(usize, f64)>>,
    /// For each number with a long tail: its column, a node that gives it unclipped, and a switch.
    pub(super) tails: Vec<[usize; 3]>,
    /// The node of each contrast, with the gate of its group and its own switch.
    pub(super) contrasts: Vec<[usize; 3]>,
}

impl Inputs {
    /// Adds them to a `blueprint` that has no nodes yet.
    pub(super) fn new(
        blueprint: &mut Blueprint,
        data: &Data,
        heads: &[Likelihood],
        architecture: &Architecture,
    ) -> Self {
        let warps = if data.columns() <= 20 { 3 } else { 1 };
        let (mut sources, mut shapes) = (Vec::new(), vec![Vec::new(); data.columns()]);
        let mut tails = Vec::new();
        for (input, description) in
            data.inputs.iter().enumerate().filter(|it| !architecture.unread.contains(&it.0))
        {
            let (first, column) = (blueprint.input_nodes.len(), description.column);
            let kind = description.kind.embedded();
            let shares = scores::knot_shares(data.x.column(input), kind.knots(), 0.4);
            let trend = architecture.trend(input);
            let mut first_source = first;
            let switch = match kind {
                InputKind::Number => {
                    blueprint.add_input_node(input, Basis::Plain);
                    if let Some((position, knots)) = scores::of_skewed(data, input) {
                        first_source = blueprint.add_input_node(position, Basis::Fixed(knots.into()));
                    }
                    None
                }
                InputKind::Level { levels } => {
                    add_embedding(blueprint, input, levels);
                    None
                }
                InputKind::Position { .. } => Some(add_warps(blueprint, input, shares.clone(), warps, trend)),
            };
            let source = |node| Source { node, column, switch, is_warp: switch.is_some() };
            sources.extend((first_source..blueprint.input_nodes.len()).map(source));
            if let Some((_, knots)) = architecture.tails.iter().find(|tail| tail.0 == input) {
                let node = blueprint.add_input_node(input, Basis::Fixed(knots[..].into()));
                tails.push([column, node, blueprint.add_factor(Role::Switch)]);
            }
            // The coefficient of a main effect may take either sign.
            for (knots, odds) in effects::shapes(kind, &shares).into_iter().filter(|_| trend == Trend::Flat) {
                let node = if knots.is_empty() {
                    first
                } else {
                    blueprint.add_input_node(input, Basis::Fixed(knots.into()))
                };
                shapes[column].push((node, odds));
            }
        }
        blueprint.trends = blueprint.input_nodes.iter().map(|node| architecture.trend(node.0)).collect();
        Self { sources, shapes, tails, contrasts: add_contrasts(blueprint, data, heads, architecture) }
    }
}

fn add_embedding(blueprint: &mut Blueprint, input: usize, levels: usize) {
    for _ in 0..((levels as f32).log2().ceil() as usize).clamp(1, 4) {
        let input_node = blueprint.add_input_node(input, Basis::Free(levels));
        blueprint.add_group(
            Destination::Knots { input_node, coefficients: 0..levels },
            Role::Knot,
            1.0,
            None,
        );
    }
}

/// Gives the switch on them all.
fn add_warps(blueprint: &mut Blueprint, input: usize, shares: Vec<f32>, warps: usize, trend: Trend) -> usize {
    let switch = blueprint.add_factor(Role::Switch);
    let (bands, basis) = if trend == Trend::Flat {
        let hats = Hats::new(shares);
        (hats.bands(), Basis::Hats(Arc::new(hats)))
    } else {
        let rising = Rising::new(shares);
        (rising.hats.bands(), Basis::Rising(Arc::new(rising)))
    };
    // The finer bands have sizes of their own, so that each column finds its roughness.
    let bands: Vec<_> =
        bands.map(|band| ((band.start > 0).then(|| blueprint.add_factor(Role::Switch)), band)).collect();
    for _ in 0..warps {
        let input_node = blueprint.add_input_node(input, basis.clone());
        for (size, coefficients) in bands.iter().cloned() {
            blueprint.add_group(Destination::Knots { input_node, coefficients }, Role::Knot, 3.0, size);
        }
    }
    switch
}

fn add_contrasts(
    blueprint: &mut Blueprint,
    data: &Data,
    heads: &[Likelihood],
    architecture: &Architecture,
) -> Vec<[usize; 3]> {
    let mut found = Vec::new();
    for group in contrasts::find(data, heads, |input| {
        architecture.trend(input) == Trend::Flat && !architecture.unread.contains(&input)
    }) {
        let gate = blueprint.add_factor(Role::GroupGate);
        for weights in group {
            let node_of = |input| blueprint.input_nodes.partition_point(|input_node| input_node.0 < input);
            let on_nodes = weights.into_iter().map(|(input, weight)| (node_of(input), weight)).collect();
            found.push([blueprint.first_hidden(), gate, blueprint.add_factor(Role::Switch)]);
            blueprint.projections.push(on_nodes);
        }
    }
    found
}
