//! A sparse feed-forward network: what every fitting method ends in.

mod addend;
mod grid;
pub mod passes;
mod path;
mod rows;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::{grid::Grid, path::Path, rows::Rows};
use crate::base::data::Input;

/// What a hidden unit applies to its sum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    /// max(z, 0)
    #[default]
    Relu,
    /// 1 / (1 + exp(−z))
    Sigmoid,
    /// tanh z
    Tanh,
}

impl Activation {
    /// The function itself.
    pub fn apply(self, sum: f64) -> f64 {
        match self {
            Self::Relu => sum.max(0.0),
            Self::Sigmoid => 1.0 / (1.0 + (-sum).exp()),
            Self::Tanh => sum.tanh(),
        }
    }
}

/// A node that reads one input, either as it is or through a piecewise-linear lookup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InputNode {
    /// The input that it reads.
    pub input: u32,
    /// Where its lookup begins in [`Network::knots`].
    pub start: u32,
    /// The length of its lookup: zero for none, else at least two. Places past either end read that end.
    pub knots: u32,
}

impl InputNode {
    /// An input node that passes `input` on as it is.
    pub fn plain(input: usize) -> Self {
        Self { input: input as u32, start: 0, knots: 0 }
    }

    /// Its part of [`Network::knots`].
    pub fn lookup(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.knots as usize
    }
}

/// Nodes are the input nodes and then the units. Units are the linear ones, the hidden ones and then the outputs,
/// which are linear too. A unit adds its bias to a weighted sum of earlier nodes, none of them an output.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Network {
    /// The nodes that read inputs.
    pub input_nodes: Vec<InputNode>,
    /// The values of all lookups.
    pub knots: Vec<f32>,
    /// One per unit.
    pub biases: Vec<f32>,
    /// One per unit: where its links end in `sources` and `weights`.
    pub ends: Vec<u32>,
    /// One per link: the node that it reads.
    pub sources: Vec<u32>,
    /// One per link.
    pub weights: Vec<f32>,
    /// How many of the first units have no activation.
    pub linear: usize,
    /// How many of the last units are outputs.
    pub outputs: usize,
    /// The activation of the hidden units.
    pub activation: Activation,
    /// If set, the first output is clipped to ±bound.
    pub bound: Option<f32>,
    /// The effects of time, which are added last.
    pub grids: Vec<Grid>,
}

impl Network {
    /// The number of input nodes and units.
    pub fn nodes(&self) -> usize {
        self.input_nodes.len() + self.biases.len()
    }

    /// The node of the first output.
    pub fn first_output(&self) -> usize {
        self.nodes() - self.outputs
    }

    /// Whether `unit` applies the activation.
    pub fn is_hidden(&self, unit: usize) -> bool {
        (self.linear..self.biases.len() - self.outputs).contains(&unit)
    }

    /// The links into `unit`, as positions in `sources` and `weights`.
    #[inline(always)]
    pub fn links(&self, unit: usize) -> Range<usize> {
        let start = if unit == 0 { 0 } else { self.ends[unit - 1] };
        start as usize..self.ends[unit] as usize
    }

    /// Adds an input node with a lookup over `input`, and gives its node. The numbers of any units move up by one.
    pub fn push_lookup(&mut self, input: usize, knots: impl IntoIterator<Item = f32>) -> usize {
        let start = self.knots.len() as u32;
        self.knots.extend(knots);
        self.input_nodes.push(InputNode {
            input: input as u32,
            start,
            knots: self.knots.len() as u32 - start,
        });
        self.input_nodes.len() - 1
    }

    /// Adds a unit with links of (source node, weight), and gives its node.
    pub fn push_unit(&mut self, bias: f32, links: impl IntoIterator<Item = (usize, f32)>) -> usize {
        for (source, weight) in links {
            self.sources.push(source as u32);
            self.weights.push(weight);
        }
        self.ends.push(self.sources.len() as u32);
        self.biases.push(bias);
        self.nodes() - 1
    }

    /// Multiplies `output` by `gain`, and then adds `shift`.
    pub fn rescale(&mut self, output: usize, gain: f32, shift: f32) {
        let unit = self.biases.len() - self.outputs + output;
        let links = self.links(unit);
        self.weights[links].iter_mut().for_each(|weight| *weight *= gain);
        self.biases[unit] = gain * self.biases[unit] + shift;
    }

    /// Whether every index is in range and every number finite, for a table with these `inputs`.
    pub fn is_valid(&self, inputs: &[Input]) -> bool {
        let units = self.biases.len();
        let input_node_fits = |input_node: &InputNode| {
            (input_node.input as usize) < inputs.len()
                && input_node.knots != 1
                && input_node.lookup().end <= self.knots.len()
        };
        let reads_earlier = |unit: usize| {
            let limit = (self.input_nodes.len() + unit).min(self.first_output());
            self.sources[self.links(unit)].iter().all(|&source| (source as usize) < limit)
        };
        self.outputs > 0
            && self.linear.saturating_add(self.outputs) <= units
            && self.ends.len() == units
            && self.ends.is_sorted()
            && self.ends[units - 1] as usize == self.sources.len()
            && self.sources.len() == self.weights.len()
            && self.input_nodes.iter().all(input_node_fits)
            && (0..units).all(reads_earlier)
            && self.knots.iter().chain(&self.biases).chain(&self.weights).all(|value| value.is_finite())
            && self.grids.iter().all(|grid| grid.is_valid(inputs, self.outputs))
            && self.bound.is_none_or(|bound| bound > 0.0)
    }

    /// For each node, whether a path of nonzero links joins it to an output for which `counts` holds.
    pub fn reaching(&self, counts: impl Fn(usize) -> bool) -> Vec<bool> {
        let first_output = self.first_output();
        let mut reaches: Vec<bool> =
            (0..self.nodes()).map(|node| node >= first_output && counts(node - first_output)).collect();
        for unit in (0..self.biases.len()).rev() {
            if reaches[self.input_nodes.len() + unit] {
                for link in self.links(unit) {
                    reaches[self.sources[link] as usize] |= self.weights[link] != 0.0;
                }
            }
        }
        reaches
    }

    /// The columns, in order, that a live path joins to an output for which `counts` holds. A group's input may lie past
    /// the `inputs`.
    pub fn columns_used(&self, inputs: &[Input], counts: impl Fn(usize) -> bool) -> Vec<usize> {
        let varies = |input_node: &InputNode| {
            input_node.knots == 0 || self.knots[input_node.lookup()].windows(2).any(|pair| pair[0] != pair[1])
        };
        let grids = self.grids.iter().filter(|grid| counts(grid.output)).flat_map(Grid::inputs);
        let mut columns: Vec<usize> = (self.input_nodes.iter().zip(self.reaching(&counts)))
            .filter(|(input_node, reaches)| *reaches && varies(input_node))
            .map(|(input_node, _)| input_node.input as usize)
            .chain(grids)
            .filter_map(|input| Some(inputs.get(input)?.column))
            .collect();
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// The same function without zero links, or nodes that reach no output.
    pub fn pruned(&self) -> Self {
        let kept = self.reaching(|_| true);
        let mut renamed = vec![0; self.nodes()];
        let mut pruned = Self {
            outputs: self.outputs,
            activation: self.activation,
            bound: self.bound,
            grids: self.grids.clone(),
            ..Self::default()
        };
        for (node, input_node) in self.input_nodes.iter().enumerate().filter(|&(node, _)| kept[node]) {
            renamed[node] = pruned
                .push_lookup(input_node.input as usize, self.knots[input_node.lookup()].iter().copied());
        }
        for (unit, node) in (self.input_nodes.len()..self.nodes()).enumerate().filter(|&(_, node)| kept[node])
        {
            let live = self.links(unit).filter(|&link| self.weights[link] != 0.0);
            let links = live.map(|link| (renamed[self.sources[link] as usize], self.weights[link]));
            renamed[node] = pruned.push_unit(self.biases[unit], links);
            pruned.linear += usize::from(unit < self.linear);
        }
        pruned
    }

    /// For each node, how many links the longest path to it has.
    pub fn depths(&self) -> Vec<usize> {
        let mut depths = vec![0; self.input_nodes.len()];
        for unit in 0..self.biases.len() {
            let deepest = self.sources[self.links(unit)].iter().map(|&source| depths[source as usize]).max();
            depths.push(deepest.unwrap_or(0) + 1);
        }
        depths
    }

    /// The value of each node for one row of inputs, before any bound.
    pub fn node_values(&self, inputs: &[f64]) -> Vec<f64> {
        let mut values: Vec<f64> = (self.input_nodes.iter())
            .map(|input_node| look_up(&self.knots[input_node.lookup()], inputs[input_node.input as usize]))
            .collect();
        for (unit, &bias) in self.biases.iter().enumerate() {
            let term = |link: usize| f64::from(self.weights[link]) * values[self.sources[link] as usize];
            let sum = f64::from(bias) + self.links(unit).map(term).sum::<f64>();
            values.push(if self.is_hidden(unit) { self.activation.apply(sum) } else { sum });
        }
        values
    }

    /// The outputs for one row of inputs, in plain f64. The kernel is tested against this.
    pub fn evaluate(&self, inputs: &[f64]) -> Vec<f64> {
        let mut outputs = self.node_values(inputs).split_off(self.first_output());
        if let Some(bound) = self.bound.map(f64::from) {
            outputs[0] = outputs[0].clamp(-bound, bound);
        }
        self.grids.iter().for_each(|grid| outputs[grid.output] += grid.at(|input| inputs[input]));
        outputs
    }
}

/// The value of an input node with these `knots` at `place`.
pub fn look_up(knots: &[f32], place: f64) -> f64 {
    if knots.is_empty() {
        return place;
    }
    let place = place.clamp(0.0, (knots.len() - 1) as f64);
    let bin = (place as usize).min(knots.len() - 2);
    let (low, high) = (f64::from(knots[bin]), f64::from(knots[bin + 1]));
    low + (place - bin as f64) * (high - low)
}
