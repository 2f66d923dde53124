//! The parameters that are in play, packed side by side, and the network that they make.

use std::ops::Range;

use super::{Basis, Blueprint, Destination, Group, Role, Spike};
use crate::network::{Network, passes::Gradient};

const UNASKED: u32 = u32::MAX;
const ABSENT: u32 = u32::MAX - 1;

/// The part of one group that is in play.
#[derive(Clone, Debug)]
pub struct Run {
    /// Its place in [`Blueprint::groups`].
    pub group: usize,
    /// The slots of its parameters.
    pub slots: Range<usize>,
    base: f32,
    sign: Option<f32>,
    /// The slot of each factor, and whether it enters through its exponential.
    factors: [(u32, bool); 3],
    /// The slot of the share that is added to the first, if the spike has a width.
    share: u32,
    /// Its part of `Assembly::wires`.
    wires: Range<usize>,
}

impl Run {
    /// The slots of its factors.
    pub fn factors(&self) -> impl Iterator<Item = usize> + use<> {
        self.factors.into_iter().filter(|&(slot, _)| slot != ABSENT).map(|(slot, _)| slot as usize)
    }

    /// The slots of its gate, if that is in play, and of the share that is added to it.
    pub fn shared_gate(&self) -> Option<(Option<usize>, usize)> {
        let slot = |slot: u32| (slot != ABSENT).then_some(slot as usize);
        Some((slot(self.factors[0].0), slot(self.share)?))
    }

    #[inline(always)]
    fn multipliers(&self, values: &[f32], width: f32) -> [f32; 3] {
        let mut multipliers = [if self.share == ABSENT { 1.0 } else { 0.0 }, 1.0, 1.0];
        for (multiplier, &(slot, exponential)) in multipliers.iter_mut().zip(&self.factors) {
            if let Some(&value) = values.get(slot as usize) {
                *multiplier = if exponential { crate::base::math::exp(value) } else { value };
            }
        }
        multipliers[0] += values.get(self.share as usize).map_or(0.0, |share| width * share);
        multipliers
    }
}

/// A network made of some of a blueprint's parameters. Each of those has a slot, and the values and
/// gradients that pass in and out are in order of slot.
#[derive(Default)]
pub struct Assembly {
    /// Only what lies on a path to an output. Its values are those last given to [`set`](Self::set).
    pub network: Network,
    /// The parameter in each slot.
    pub parameters: Vec<u32>,
    /// The groups in play.
    pub runs: Vec<Run>,
    /// A slot, and its place in `flat`, for each parameter that the network holds.
    wires: Vec<(u32, u32)>,
    /// The network's weights, biases and lookup coefficients, and the gradient in each.
    flat: Vec<f32>,
    flat_gradient: Vec<f32>,
    knot_gradient: Vec<f32>,
    /// The blueprint's input node behind each of the network's.
    input_nodes: Vec<usize>,
    /// The slot of each factor that has been asked about.
    factor_slots: Vec<u32>,
    asked: Vec<usize>,
    /// The spike and the slot of its width, if that is in play.
    spike: Option<(Spike, usize)>,
}

impl Assembly {
    /// Lays out the parameters for which `in_play` holds. It is asked once about each, in order of slot, but
    /// not about those that cannot matter because a factor of theirs is out of play.
    pub fn build(&mut self, blueprint: &Blueprint, mut in_play: impl FnMut(usize) -> bool) {
        self.factor_slots.resize(blueprint.roles.len(), UNASKED);
        self.asked.drain(..).for_each(|factor| self.factor_slots[factor] = UNASKED);
        self.parameters.clear();
        self.runs.clear();
        self.wires.clear();
        self.spike = blueprint.spike.and_then(|spike| {
            let slot = self.slot_of(spike.parameter, &mut in_play);
            (slot != ABSENT).then_some((spike, slot as usize))
        });
        let mut reaches = vec![false; blueprint.nodes()];
        reaches[blueprint.first_output()..].fill(true);
        let mut feeds = vec![false; blueprint.nodes()];
        for (at, group) in blueprint.groups.iter().enumerate() {
            if matches!(group.destination, Destination::Knots { input_node, .. } if !feeds[input_node]) {
                continue;
            }
            let share = group.share.filter(|_| self.spike.is_some());
            let share = share.map_or(ABSENT, |share| self.slot_of(share, &mut in_play));
            let Some(factors) = self.factors_of(blueprint, group, share != ABSENT, &mut in_play) else {
                continue;
            };
            let (first_slot, first_wire) = (self.parameters.len(), self.wires.len());
            for (parameter, place) in group.parameters.clone().zip(group.destination.places()) {
                if in_play(parameter) {
                    if reaches[if let Destination::Knots { input_node, .. } = group.destination {
                        input_node
                    } else {
                        place
                    }] {
                        self.wires.push((self.parameters.len() as u32, place as u32));
                    }
                    self.parameters.push(parameter as u32);
                }
            }
            let (slots, wires) = (first_slot..self.parameters.len(), first_wire..self.wires.len());
            if let Destination::Links { source, .. } = group.destination {
                feeds[source] = true;
                reaches[source] |= !wires.is_empty();
            }
            if !slots.is_empty() {
                let Group { base, sign, .. } = *group;
                self.runs.push(Run { group: at, slots, base, sign, factors, share, wires });
            }
        }
        for (projection, node) in blueprint.projections.iter().zip(blueprint.input_nodes.len()..) {
            if reaches[node] {
                projection.iter().for_each(|&(input_node, _)| reaches[input_node] = true);
            }
        }
        self.wire(blueprint, &reaches);
    }

    /// None if one is out of play, unless that is a gate and the group `has_share`.
    fn factors_of(
        &mut self,
        blueprint: &Blueprint,
        group: &Group,
        has_share: bool,
        in_play: &mut impl FnMut(usize) -> bool,
    ) -> Option<[(u32, bool); 3]> {
        let mut factors = [(ABSENT, false); 3];
        assert!(group.factors.len() <= factors.len(), "a weight has at most three factors");
        for (at, (entry, &factor)) in factors.iter_mut().zip(&group.factors).enumerate() {
            *entry = (self.slot_of(factor, in_play), blueprint.roles[factor] == Role::Scale);
            if entry.0 == ABSENT && !(has_share && at == 0) {
                return None;
            }
        }
        Some(factors)
    }

    fn slot_of(&mut self, factor: usize, in_play: &mut impl FnMut(usize) -> bool) -> u32 {
        if self.factor_slots[factor] == UNASKED {
            self.asked.push(factor);
            self.factor_slots[factor] = ABSENT;
            if in_play(factor) {
                self.factor_slots[factor] = self.parameters.len() as u32;
                self.parameters.push(factor as u32);
            }
        }
        self.factor_slots[factor]
    }

    fn width(&self, values: &[f32]) -> f32 {
        self.spike.map_or(0.0, |(spike, slot)| spike.width(values[slot]))
    }

    /// Builds the network from the nodes that reach an output, and points each wire at its place.
    fn wire(&mut self, blueprint: &Blueprint, reaches: &[bool]) {
        let mut network = Network {
            outputs: blueprint.centres.len(),
            activation: blueprint.activation,
            ..Network::default()
        };
        let mut renamed = vec![0; blueprint.nodes()];
        self.input_nodes.clear();
        for (input_node, (input, basis)) in
            blueprint.input_nodes.iter().enumerate().filter(|&(input_node, _)| reaches[input_node])
        {
            renamed[input_node] = network.push_lookup(*input, std::iter::repeat_n(0.0, basis.knots()));
            self.input_nodes.push(input_node);
        }
        for (projection, node) in blueprint.projections.iter().zip(blueprint.input_nodes.len()..) {
            if reaches[node] {
                renamed[node] = network
                    .push_unit(0.0, projection.iter().map(|&(input_node, w)| (renamed[input_node], w)));
                network.linear += 1;
            }
        }
        let mut next_link = vec![0; blueprint.nodes()];
        for run in self
            .runs
            .iter()
            .filter(|run| matches!(blueprint.groups[run.group].destination, Destination::Links { .. }))
        {
            self.wires[run.wires.clone()].iter().for_each(|&(_, node)| next_link[node as usize] += 1);
        }
        for node in (blueprint.first_hidden()..blueprint.nodes()).filter(|&node| reaches[node]) {
            let links = std::mem::replace(&mut next_link[node], network.sources.len());
            renamed[node] = network.push_unit(0.0, std::iter::repeat_n((0, 0.0), links));
        }
        let first_bias = network.weights.len();
        let first_knot = first_bias + network.biases.len();
        for run in self.runs.iter().rev() {
            for (_, place) in &mut self.wires[run.wires.clone()] {
                let at = *place as usize;
                *place = match blueprint.groups[run.group].destination {
                    Destination::Links { source, .. } => {
                        network.sources[next_link[at]] = renamed[source] as u32;
                        next_link[at] += 1;
                        next_link[at] - 1
                    }
                    Destination::Biases(_) => first_bias + renamed[at] - network.input_nodes.len(),
                    Destination::Knots { input_node, .. } => {
                        first_knot + network.input_nodes[renamed[input_node]].lookup().start + at
                    }
                } as u32;
            }
        }
        self.flat.clone_from(&network.weights);
        self.flat.resize(first_knot + network.knots.len(), 0.0);
        self.network = network;
    }

    /// Gives the network the weights that these `values` make.
    pub fn set(&mut self, blueprint: &Blueprint, values: &[f32]) {
        let width = self.width(values);
        for run in &self.runs {
            let multiplier = run.base * run.multipliers(values, width).iter().product::<f32>();
            for &(slot, place) in &self.wires[run.wires.clone()] {
                let weight = multiplier * values[slot as usize];
                self.flat[place as usize] = run.sign.map_or(weight, |sign| weight.copysign(sign));
            }
        }
        let network = &mut self.network;
        let (weights, rest) = self.flat.split_at(network.weights.len());
        let (biases, coefficients) = rest.split_at(network.biases.len());
        network.weights.copy_from_slice(weights);
        network.biases.copy_from_slice(biases);
        for (bias, centre) in network.biases.iter_mut().rev().zip(blueprint.centres.iter().rev()) {
            *bias += centre;
        }
        for (input_node, &planned) in network.input_nodes.iter().zip(&self.input_nodes) {
            let (coefficients, knots) =
                (&coefficients[input_node.lookup()], &mut network.knots[input_node.lookup()]);
            match &blueprint.input_nodes[planned].1 {
                Basis::Hats(hats) => hats.expand(coefficients, knots),
                Basis::Rising(rising) => rising.expand(coefficients, knots),
                Basis::Fixed(fixed) => knots.copy_from_slice(fixed),
                Basis::Free(_) | Basis::Plain => knots.copy_from_slice(coefficients),
            }
        }
    }

    /// Writes `times` the gradient in each slot to `out`, given the network's `gradient` at these `values`.
    pub fn pull_back(
        &mut self,
        blueprint: &Blueprint,
        values: &[f32],
        gradient: &Gradient,
        times: f32,
        out: &mut Vec<f32>,
    ) {
        let (width, mut in_width) = (self.width(values), 0.0);
        let flat = &mut self.flat_gradient;
        flat.clear();
        [&gradient.weights, &gradient.biases, &gradient.knots]
            .iter()
            .for_each(|part| flat.extend_from_slice(part));
        self.knot_gradient.clone_from(&gradient.knots);
        let coefficients = &mut flat[gradient.weights.len() + gradient.biases.len()..];
        for (input_node, &planned) in self.network.input_nodes.iter().zip(&self.input_nodes) {
            let lookup = input_node.lookup();
            let (slopes, coefficients) =
                (&mut self.knot_gradient[lookup.clone()], &mut coefficients[lookup.clone()]);
            match &blueprint.input_nodes[planned].1 {
                Basis::Hats(hats) => hats.contract(slopes, coefficients),
                Basis::Rising(rising) => rising.contract(&self.network.knots[lookup], slopes, coefficients),
                Basis::Plain | Basis::Free(_) | Basis::Fixed(_) => {}
            }
        }

        out.clear();
        out.resize(values.len(), 0.0);
        for run in &self.runs {
            let ([a, b, c], base) = (run.multipliers(values, width), times * run.base);
            let (multiplier, mut along) = (base * a * b * c, 0.0);
            for &(slot, place) in &self.wires[run.wires.clone()] {
                let flip = run.sign.map_or(1.0, |sign| sign * (multiplier * values[slot as usize]).signum());
                let slope = flip * flat[place as usize];
                out[slot as usize] = multiplier * slope;
                along += slope * values[slot as usize];
            }
            for ((slot, exponential), others) in run.factors.into_iter().zip([b * c, a * c, a * b]) {
                if let Some(slope) = out.get_mut(slot as usize) {
                    *slope += along * if exponential { multiplier } else { base * others };
                }
            }
            if let Some(slope) = out.get_mut(run.share as usize) {
                *slope += along * base * b * c * width;
                in_width += along * base * b * c * values[run.share as usize];
            }
        }
        if let Some((spike, slot)) = self.spike {
            out[slot] = in_width * spike.slope(values[slot]);
        }
    }

    /// The network of these `values` if the spike had no width. It leaves that one [`set`](Self::set).
    pub fn without_background(&mut self, blueprint: &Blueprint, values: &[f32]) -> &Network {
        let mut values = values.to_vec();
        self.spike.iter().for_each(|&(_, slot)| values[slot] = 0.0);
        self.set(blueprint, &values);
        &self.network
    }

    /// Copies the slots' entries of the flat vector `all`.
    pub fn gather(&self, all: &[f32]) -> Vec<f32> {
        self.parameters.iter().map(|&parameter| all[parameter as usize]).collect()
    }

    /// Copies `values` to the slots' entries of the flat vector `all`.
    pub fn scatter(&self, values: &[f32], all: &mut [f32]) {
        self.parameters.iter().zip(values).for_each(|(&parameter, &value)| all[parameter as usize] = value);
    }

    /// How many weights, biases and lookup coefficients are nonzero at these `values`, on a path or not.
    pub fn nonzero(&self, values: &[f32]) -> usize {
        let width = self.width(values);
        let open = self.runs.iter().filter(|run| !run.multipliers(values, width).contains(&0.0));
        open.map(|run| values[run.slots.clone()].iter().filter(|&&value| value != 0.0).count()).sum()
    }
}
