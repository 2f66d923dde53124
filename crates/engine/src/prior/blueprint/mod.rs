//! Every weight that a network might have, as one flat vector of parameters.
//!
//! A weight is a constant, times its own parameter, times up to three factors that it shares with others.
//! An [`Assembly`] turns the parameters that are in play into a network, and its gradient back.

mod assembly;
mod hats;
mod rising;
mod spike;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use assembly::{Assembly, Run};
pub use hats::Hats;
pub use rising::Rising;
pub use spike::Spike;

use crate::network::Activation;

/// What a parameter does. A prior treats all parameters of one role alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A factor that enters through its exponential.
    Scale,
    /// A factor on all that a column gives to the mean.
    Gate,
    /// A factor on all that a column gives to the noise directly.
    NoiseGate,
    /// A factor on the contrasts of one group of collinear columns.
    GroupGate,
    /// A factor on an optional part, such as a warp.
    Switch,
    /// The width of the gates' [`Spike`].
    Width,
    /// A column's place within that width.
    Share,
    /// A weight.
    Link,
    /// A coefficient of a lookup.
    Knot,
    /// The coefficient of a main effect.
    Effect,
    /// A bias, or anything else that is never zero.
    Always,
}

impl Role {
    /// Each role, at the index `role as usize`.
    pub const ALL: [Self; 11] = [
        Self::Scale,
        Self::Gate,
        Self::NoiseGate,
        Self::GroupGate,
        Self::Switch,
        Self::Width,
        Self::Share,
        Self::Link,
        Self::Knot,
        Self::Effect,
        Self::Always,
    ];
}

/// Where the parameters of a [`Group`] go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// The links from one node to a range of nodes.
    Links {
        /// The node that they read.
        source: usize,
        /// The nodes that they feed.
        nodes: Range<usize>,
    },
    /// The biases of a range of nodes.
    Biases(Range<usize>),
    /// A range of the coefficients of one input node's lookup.
    Knots {
        /// The input node.
        input_node: usize,
        /// Places in its basis.
        coefficients: Range<usize>,
    },
}

impl Destination {
    fn places(&self) -> Range<usize> {
        let (Self::Links { nodes: range, .. }
        | Self::Biases(range)
        | Self::Knots { coefficients: range, .. }) = self;
        range.clone()
    }
}

/// How a node moves with the columns that the mean must rise with, and against those that it must fall with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trend {
    /// It never falls.
    Rising,
    /// It never rises.
    Falling,
    /// It does not depend on them.
    Flat,
    /// It may do anything, since it reaches no mean.
    Free,
}

/// Consecutive parameters that share a constant and their factors.
#[derive(Clone, Debug)]
pub struct Group {
    /// Where they go.
    pub destination: Destination,
    /// Their places in the flat vector.
    pub parameters: Range<usize>,
    /// The constant.
    pub base: f32,
    /// The parameters that multiply them all, at most three. Those most often zero come first.
    pub factors: Vec<usize>,
    /// 1 or −1 if the weights have that sign, whatever those of their parameters and factors.
    pub sign: Option<f32>,
    /// If the first factor is a gate that the [`Spike`] adds to, the column's share.
    pub share: Option<usize>,
}

/// How an input node's coefficients become its knots.
#[derive(Clone, Debug)]
pub enum Basis {
    /// No lookup.
    Plain,
    /// This many knots, each its own coefficient.
    Free(usize),
    /// A sum of hat functions, for a warp.
    Hats(std::sync::Arc<Hats>),
    /// A warp that never falls.
    Rising(std::sync::Arc<Rising>),
    /// These knots, and no coefficients.
    Fixed(Box<[f32]>),
}

impl Basis {
    /// The number of knots, which is at least the number of coefficients.
    pub fn knots(&self) -> usize {
        match self {
            Self::Plain => 0,
            Self::Free(knots) => *knots,
            Self::Hats(hats) => hats.knots(),
            Self::Rising(rising) => rising.hats.knots() + 1,
            Self::Fixed(knots) => knots.len(),
        }
    }
}

/// Nodes are the input nodes, the projections, the hidden units and the outputs, in that order.
#[derive(Clone, Debug, Default)]
pub struct Blueprint {
    /// The input and basis of each input node.
    pub input_nodes: Vec<(usize, Basis)>,
    /// Linear units with fixed weights on input nodes.
    pub projections: Vec<Vec<(usize, f32)>>,
    /// The number of hidden units.
    pub hidden: usize,
    /// A constant that is added to each output.
    pub centres: Vec<f32>,
    /// The activation of the hidden units.
    pub activation: Activation,
    /// One for each node, set before any links are added. Nodes past its end are [`Trend::Flat`].
    pub trends: Vec<Trend>,
    /// The role of each parameter.
    pub roles: Vec<Role>,
    /// Sorted by [`finish`](Self::finish).
    pub groups: Vec<Group>,
    /// None if a closed gate always means exactly zero.
    pub spike: Option<Spike>,
}

impl Blueprint {
    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.first_output() + self.centres.len()
    }

    /// The node of the first hidden unit.
    pub fn first_hidden(&self) -> usize {
        self.input_nodes.len() + self.projections.len()
    }

    /// The node of the first output.
    pub fn first_output(&self) -> usize {
        self.first_hidden() + self.hidden
    }

    /// Whether `parameter` counts at this `value`. A scale does even at zero.
    pub fn is_live(&self, parameter: usize, value: f32) -> bool {
        value != 0.0 || self.roles[parameter] == Role::Scale
    }

    /// Adds a node that reads `input`. All such nodes go in before any group of links.
    pub fn add_input_node(&mut self, input: usize, basis: Basis) -> usize {
        self.input_nodes.push((input, basis));
        self.input_nodes.len() - 1
    }

    /// Adds a parameter for groups to share.
    pub fn add_factor(&mut self, role: Role) -> usize {
        self.roles.push(role);
        self.roles.len() - 1
    }

    /// Adds one parameter for each place of `destination`. Links get the sign that keeps the trends of their ends,
    /// and are left out where no sign would.
    pub fn add_group(
        &mut self,
        destination: Destination,
        role: Role,
        base: f32,
        factors: impl IntoIterator<Item = usize>,
    ) {
        let factors: Vec<usize> = factors.into_iter().collect();
        for (destination, sign) in self.signed(destination) {
            let parameters = self.roles.len()..self.roles.len() + destination.places().len();
            self.roles.resize(parameters.end, role);
            if !parameters.is_empty() {
                let factors = factors.clone();
                self.groups.push(Group { destination, parameters, base, factors, sign, share: None });
            }
        }
    }

    /// `destination` in parts that have one sign each.
    fn signed(&self, destination: Destination) -> Vec<(Destination, Option<f32>)> {
        let trend = |node: usize| self.trends.get(node).copied().unwrap_or(Trend::Flat);
        let (source, nodes) = match destination {
            Destination::Links { source, nodes }
                if matches!(trend(source), Trend::Rising | Trend::Falling) =>
            {
                (source, nodes.collect::<Vec<usize>>())
            }
            other => return vec![(other, None)],
        };
        let part = |run: &[usize]| {
            let sign = match trend(run[0]) {
                Trend::Flat => return None,
                Trend::Free => None,
                Trend::Rising | Trend::Falling => {
                    Some(if trend(run[0]) == trend(source) { 1.0 } else { -1.0 })
                }
            };
            Some((Destination::Links { source, nodes: run[0]..run[0] + run.len() }, sign))
        };
        nodes.chunk_by(|&a, &b| trend(a) == trend(b)).filter_map(part).collect()
    }

    /// Orders the groups from the outputs back, so that one pass finds what reaches an output.
    pub fn finish(mut self) -> Self {
        self.groups.sort_by_key(|group| match group.destination {
            Destination::Links { source, .. } => (0, usize::MAX - source),
            Destination::Biases(_) => (1, 0),
            Destination::Knots { input_node, .. } => (2, input_node),
        });
        self
    }
}
