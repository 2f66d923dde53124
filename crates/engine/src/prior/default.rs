//! The default prior: a sparse deep network behind a gate for each column, with warps and skip links.
//!
//! Every parameter is exactly zero or else standard normal. Noise outputs have gates of their own, so a
//! column can matter to the spread and not to the mean. Every path from a monotone column to a mean has one sign.

use std::ops::Range;

use super::{
    Architecture, background,
    blueprint::{Blueprint, Destination, Role, Trend},
    effects::{self, Effects, Regressor},
    inputs::{Inputs, Source},
};
use crate::{
    base::data::Data,
    likelihood::{Heads, Likelihood, Link},
};

/// The probability that a link is live. Learning it drifts to a dense network.
const LINK_RATE: f32 = 0.3;
/// The sizes of a link that skips a layer and of a link into the noise, beside that of any other.
const SKIP: f32 = 0.5;
const NOISE: f32 = 0.3;
/// The factor on links from the inputs in a gentle network.
const GENTLE: f32 = 0.4;
/// The prior sd of an output's bias.
pub(crate) const OUTPUT_BIAS: f32 = 2.0;
/// The same for the log odds of an outlier. It must reach "none at all", or n clean rows would leave one in n.
pub(crate) const OUTLIER_BIAS: f32 = 6.0;

/// The prior probability that a parameter is not zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Inclusion {
    /// A known probability.
    Fixed(f32),
    /// One probability for all parameters of the role, drawn from Beta(1, b).
    Beta(f32),
}

impl Inclusion {
    /// The probability before any data.
    pub fn mean(self) -> f32 {
        match self {
            Self::Fixed(probability) => probability,
            Self::Beta(b) => 1.0 / (1.0 + b),
        }
    }
}

/// The parameters that let one column in.
#[derive(Clone, Copy, Debug)]
pub struct Gates {
    /// Into the mean.
    pub mean: usize,
    /// Into the noise, where the likelihood has any.
    pub noise: Option<usize>,
}

/// The default prior for one table.
#[derive(Clone, Debug)]
pub struct DefaultPrior {
    /// Its parameters.
    pub blueprint: Blueprint,
    /// For each of [`Role::ALL`].
    pub inclusion: [Inclusion; Role::ALL.len()],
    /// For each column.
    pub gates: Vec<Gates>,
    /// What columns add to the mean without a gate.
    pub effects: Effects,
    /// Whether there is a background, and it reaches the hidden layers.
    pub has_deep_background: bool,
    /// The links that start near zero. An effect of time would undo what they gave by chance, and so make it last.
    pub faint: Vec<usize>,
}

/// The units of one layer, and the outputs in runs that play one part.
struct Layout {
    layers: Vec<Range<usize>>,
    noise_layer: Range<usize>,
    means: Vec<Range<usize>>,
    noises: Vec<Range<usize>>,
}

impl DefaultPrior {
    /// The prior for `data` under `heads`.
    pub fn new(data: &Data, heads: &[Likelihood], architecture: &Architecture) -> Self {
        let columns = data.columns();
        let has_noise = Heads::new(heads).iter().any(|head| !head.noises.is_empty());
        let mut blueprint = Blueprint {
            centres: Heads::new(heads).constants(data),
            activation: architecture.activation,
            ..Blueprint::default()
        };
        let gates = (0..columns).map(|column| Gates {
            mean: blueprint.add_factor(if architecture.keep.contains(&column) {
                Role::Always
            } else {
                Role::Gate
            }),
            noise: has_noise.then(|| blueprint.add_factor(Role::NoiseGate)),
        });
        let gates = gates.collect();
        let inclusion = Role::ALL.map(|role| match role {
            Role::Scale | Role::Share | Role::Always => Inclusion::Fixed(1.0),
            Role::Gate => Inclusion::Beta((columns as f32 / 2.0).min(8.0 * (columns as f32).sqrt()).max(1.0)),
            Role::NoiseGate => Inclusion::Beta((columns as f32).max(1.0)),
            // It lets in three columns or more, so it is about as hard to open as their gates together.
            Role::GroupGate => Inclusion::Fixed(0.005),
            // None comes on by itself. `Effects` has their odds.
            Role::Effect => Inclusion::Fixed(0.0),
            Role::Width => Inclusion::Fixed(background::RATE),
            Role::Switch => Inclusion::Fixed(0.5),
            Role::Link => Inclusion::Fixed(LINK_RATE),
            Role::Knot => Inclusion::Fixed(0.5),
        });
        let Inputs { sources, shapes, tails, contrasts } =
            Inputs::new(&mut blueprint, data, heads, architecture);
        let mut prior = Self {
            blueprint,
            inclusion,
            gates,
            effects: Effects::default(),
            has_deep_background: false,
            faint: Vec::new(),
        };
        let layout = prior.add_units(data, heads, architecture, has_noise);
        prior.set_trends(&layout);
        prior.link_means(&sources, &contrasts, &layout, architecture);
        for [column, node, switch] in tails {
            prior.link(
                node,
                &layout.means,
                Role::Always,
                1.0,
                &[Some(prior.gates[column].mean), Some(switch)],
            );
        }
        prior.make_room_for_levels(&layout, &architecture.beside_levels);
        if let Some(chain) = architecture.background {
            prior.has_deep_background =
                background::add(&mut prior.blueprint, &prior.gates, data.rows(), chain);
        }
        prior.link_noises(&sources, &layout);
        prior.link_gaps(heads, &layout);
        prior.link_effects(shapes, &effects::sizes(data.rows(), heads), &layout);
        Self { blueprint: prior.blueprint.finish(), ..prior }
    }

    fn add_units(
        &mut self,
        data: &Data,
        heads: &[Likelihood],
        architecture: &Architecture,
        has_noise: bool,
    ) -> Layout {
        let blueprint = &mut self.blueprint;
        let (depth, width) = default_size(data.rows(), heads);
        let (depth, width) = (architecture.depth.unwrap_or(depth), architecture.width.unwrap_or(width));
        let mut next = blueprint.first_hidden();
        let mut take = |count: usize| {
            next += count;
            next - count..next
        };

        let layers: Vec<_> = (0..depth).map(|_| take(width)).collect();
        let noise_layer = take(if has_noise { width.min(8) } else { 0 });
        let as_nodes = |outputs: Range<usize>| noise_layer.end + outputs.start..noise_layer.end + outputs.end;
        let (means, noises) =
            Heads::new(heads).iter().map(|head| (as_nodes(head.means), as_nodes(head.noises))).unzip();
        blueprint.hidden = noise_layer.end - blueprint.first_hidden();
        let (hidden, outputs) =
            (blueprint.first_hidden()..noise_layer.end, noise_layer.end..blueprint.nodes());
        blueprint.add_group(Destination::Biases(hidden), Role::Always, 1.0, None);
        let first_bias = blueprint.roles.len();
        self.effects.intercepts = Heads::new(heads).means().map(|output| first_bias + output).collect();
        let outlier_odds: Vec<usize> = Heads::new(heads).outlier_odds().collect();
        for (output, node) in outputs.enumerate() {
            let size = if outlier_odds.contains(&output) { OUTLIER_BIAS } else { OUTPUT_BIAS };
            blueprint.add_group(Destination::Biases(node..node + 1), Role::Always, size, None);
        }
        Layout { layers, noise_layer, means, noises }
    }

    /// Half of each layer reads no monotone column. Of the rest, a ReLU that falls with one bends the other way from
    /// one that rises, so that between them they can make any monotone shape.
    fn set_trends(&mut self, layout: &Layout) {
        let (nodes, trends) = (self.blueprint.nodes(), &mut self.blueprint.trends);
        trends.resize(layout.layers.first().unwrap_or(&layout.noise_layer).start, Trend::Flat);
        for width in layout.layers.iter().map(Range::len) {
            let quarters = [Trend::Rising, Trend::Falling, Trend::Flat, Trend::Flat];
            let is_needed = trends.iter().any(|&trend| trend != Trend::Flat);
            trends.extend(
                (0..width).map(|unit| if is_needed { quarters[4 * unit / width] } else { Trend::Flat }),
            );
        }
        trends.resize(nodes, Trend::Free);
        layout.means.iter().for_each(|means| trends[means.clone()].fill(Trend::Rising));
    }

    fn link(
        &mut self,
        source: usize,
        nodes: &[Range<usize>],
        role: Role,
        base: f32,
        factors: &[Option<usize>],
    ) {
        for nodes in nodes.iter().cloned() {
            self.blueprint.add_group(
                Destination::Links { source, nodes },
                role,
                base,
                factors.iter().flatten().copied(),
            );
        }
    }

    fn link_means(
        &mut self,
        sources: &[Source],
        contrasts: &[[usize; 3]],
        layout: &Layout,
        architecture: &Architecture,
    ) {
        let [into_layer, into_output] = [(); 2].map(|()| Some(self.blueprint.add_factor(Role::Scale)));
        let base = fan_in(self.gates.len()) * if architecture.is_gentle { GENTLE } else { 1.0 };
        let first = &layout.layers[..layout.layers.len().min(1)];
        for &[node, gate, switch] in contrasts {
            self.link(node, first, Role::Link, base, &[Some(gate), Some(switch), into_layer]);
            self.link(node, &layout.means, Role::Link, SKIP * base, &[Some(gate), Some(switch), into_output]);
        }
        for source in sources {
            let gate = self.gates[source.column].mean;
            // A kept column always has a path to the mean, and a background holds a ridge regression.
            let is_dense = self.blueprint.roles[gate] == Role::Always
                || architecture.background.is_some() && !source.is_warp;
            let role = if is_dense { Role::Always } else { Role::Link };
            self.link(source.node, first, Role::Link, base, &[Some(gate), source.switch, into_layer]);
            self.link(
                source.node,
                &layout.means,
                role,
                SKIP * base,
                &[Some(gate), source.switch, into_output],
            );
        }
        for (depth, layer) in layout.layers.iter().enumerate() {
            let [into_layer, into_output] = [(); 2].map(|()| Some(self.blueprint.add_factor(Role::Scale)));
            let (base, next) = (fan_in(layer.len()), layout.layers.get(depth + 1..depth + 2));
            for node in layer.clone() {
                self.link(node, next.unwrap_or_default(), Role::Link, base, &[into_layer]);
                let base = if next.is_some() { SKIP * base } else { base };
                self.link(node, &layout.means, Role::Link, base, &[into_output]);
            }
        }
    }

    /// See [`Architecture::beside_levels`].
    fn make_room_for_levels(&mut self, layout: &Layout, factors: &[f32]) {
        for (means, factor) in layout.means.iter().zip(factors) {
            for group in &mut self.blueprint.groups {
                if matches!(&group.destination, Destination::Links { nodes, .. } if means.contains(&nodes.start))
                {
                    group.base *= factor;
                    self.faint.extend(group.parameters.clone());
                }
            }
        }
    }

    fn link_effects(&mut self, shapes: Vec<Vec<(usize, f64)>>, sizes: &[f32], layout: &Layout) {
        let outputs = self.effects.intercepts.len() as f64;
        for shapes in shapes {
            let mut regressors = Vec::new();
            for ((node, odds), &size) in
                shapes.into_iter().flat_map(|shape| std::iter::repeat(shape).zip(sizes))
            {
                regressors.push(Regressor {
                    node,
                    odds: odds / outputs,
                    size,
                    parameter: self.blueprint.roles.len(),
                });
                self.link(node, &layout.means, Role::Effect, size, &[]);
            }
            self.effects.columns.push(regressors);
        }
    }

    /// Behind one switch, the hidden units move the gaps between ordered classes too. Many columns can then bend the
    /// odds a little, where none would earn a noise gate.
    fn link_gaps(&mut self, heads: &[Likelihood], layout: &Layout) {
        let is_ordinal = |head: &Likelihood| matches!(head.link(), Link::Cumulative(3..));
        for (_, gaps) in heads.iter().zip(&layout.noises).filter(|(head, _)| is_ordinal(head)) {
            let factors = [Role::Switch, Role::Scale].map(|role| Some(self.blueprint.add_factor(role)));
            for layer in &layout.layers {
                for node in layer.clone() {
                    self.link(
                        node,
                        std::slice::from_ref(gaps),
                        Role::Link,
                        NOISE * fan_in(layer.len()),
                        &factors,
                    );
                }
            }
        }
    }

    fn link_noises(&mut self, sources: &[Source], layout: &Layout) {
        if layout.noise_layer.is_empty() {
            return;
        }

        for source in sources.iter().filter(|source| !source.is_warp) {
            let gate = [self.gates[source.column].noise];
            self.link(source.node, std::slice::from_ref(&layout.noise_layer), Role::Link, 1.0, &gate);
            self.link(source.node, &layout.noises, Role::Link, NOISE, &gate);
        }
        for node in layout.noise_layer.clone() {
            self.link(node, &layout.noises, Role::Link, NOISE, &[]);
        }
    }
}

/// The hidden layers and the units in each. Numbers repay depth, and many classes repay width.
pub fn default_size(rows: usize, heads: &[Likelihood]) -> (usize, usize) {
    // Classes in order share one output.
    let free_classes = |head: &Likelihood| head.classes().min(head.mean_outputs());
    let (depth, width, rows_to_grow) = match heads.iter().map(free_classes).max().unwrap_or(0) {
        0 => (3, 40.0, 12_000.0),
        1..=4 => (2, 48.0, 12_000.0),
        _ => (2, 80.0, 3000.0),
    };
    let growth = (rows as f32 / rows_to_grow).powf(0.25).clamp(1.0, 1.6)
        * (rows as f32 / 100.0).sqrt().clamp(0.5, 1.0);
    (depth, (width * growth) as usize)
}

/// The constant that keeps a sum over `nodes` possible links near unit variance, after a ReLU halves it.
/// It stops shrinking for many nodes, as most of a wide table's columns are expected to be out.
fn fan_in(nodes: usize) -> f32 {
    1.5 / (nodes as f32 * LINK_RATE).clamp(1.0, 14.0).sqrt()
}
