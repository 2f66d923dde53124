//! The default prior: a sparse deep network behind a gate for each column, with warps and skip links.
//!
//! Every parameter is exactly zero or else standard normal. Noise outputs have gates of their own, so a
//! column can matter to the spread and not to the mean.

use std::{ops::Range, sync::Arc};

use super::{Shape, contrasts};
use crate::{
    blueprint::{Basis, Blueprint, Hats, Role, Target},
    data::{Data, InputKind},
    knob::knob,
    likelihood::{self, Likelihood},
};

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
pub struct Prior {
    /// Its parameters.
    pub blueprint: Blueprint,
    /// For each of [`Role::ALL`].
    pub inclusion: [Inclusion; Role::ALL.len()],
    /// For each column.
    pub gates: Vec<Gates>,
}

/// A node of the first layer, and the factors on all its links.
struct Source {
    node: usize,
    column: usize,
    switch: Option<usize>,
    is_warp: bool,
}

/// The units of one layer, and the outputs in runs that play one part.
struct Layout {
    layers: Vec<Range<usize>>,
    noise_layer: Range<usize>,
    means: Vec<Range<usize>>,
    noises: Vec<Range<usize>>,
}

impl Prior {
    /// The prior for `data` under `heads`.
    pub fn new(data: &Data, heads: &[Likelihood], shape: &Shape) -> Self {
        let columns = data.columns();
        let has_noise = heads.iter().any(|head| head.outputs() > head.mean_outputs());
        let mut blueprint = Blueprint {
            centres: likelihood::initial_biases(heads, data),
            activation: shape.activation,
            ..Blueprint::default()
        };
        let gates = (0..columns).map(|column| Gates {
            mean: blueprint.add_factor(if shape.keep.contains(&column) { Role::Always } else { Role::Gate }),
            noise: has_noise.then(|| blueprint.add_factor(Role::NoiseGate)),
        });
        let gates = gates.collect();
        let inclusion = Role::ALL.map(|role| match role {
            Role::Scale | Role::Always => Inclusion::Fixed(1.0),
            Role::Gate => Inclusion::Beta(
                ((columns * columns) as f32 / (columns as f32 + knob("gate_b", 200.0))).max(1.0),
            ),
            Role::NoiseGate => Inclusion::Beta((columns as f32 * knob("noise_b", 1.0)).max(1.0)),
            Role::Switch if knob("rho_switch", 0.5) == 0.0 => Inclusion::Beta(1.0),
            Role::Switch => Inclusion::Fixed(knob("rho_switch", 0.5)),
            Role::Link => Inclusion::Fixed(knob("rho", 0.3)),
            Role::Knot => Inclusion::Fixed(knob("rho_knot", 0.5)),
        });
        let mut prior = Self { blueprint, inclusion, gates };
        let sources = prior.add_taps(data);
        let contrasts = prior.add_contrasts(data);
        let layout = prior.add_units(data, heads, shape, has_noise);
        prior.link_means(&sources, &contrasts, &layout);
        prior.link_noises(&sources, &layout);
        Self { blueprint: prior.blueprint.finish(), ..prior }
    }

    fn add_taps(&mut self, data: &Data) -> Vec<Source> {
        let blueprint = &mut self.blueprint;
        let warps = if data.columns() <= 20 { knob("warps", 3.0) } else { knob("warps_wide", 1.0) } as usize;
        let mut sources = Vec::new();
        for (input, description) in data.inputs.iter().enumerate() {
            let mut add = |blueprint: &mut Blueprint, basis, switch: Option<usize>| {
                let (node, is_warp) = (blueprint.taps.len(), matches!(basis, Basis::Hats(_)));
                blueprint.taps.push((input, basis));
                sources.push(Source { node, column: description.column, switch, is_warp });
                node
            };
            match description.kind {
                InputKind::Number => _ = add(blueprint, Basis::Plain, None),
                InputKind::Level { levels } => {
                    let width =
                        ((levels as f32).log2().ceil() as usize).clamp(1, knob("embed", 4.0) as usize);
                    for _ in 0..width {
                        let tap = add(blueprint, Basis::Free(levels), None);
                        let target = Target::Knots { tap, coefficients: 0..levels };
                        blueprint.add_fan(target, Role::Knot, knob("level_sd", 1.0), None);
                    }
                }
                InputKind::Position { knots } => {
                    let hats = Arc::new(Hats::new(knot_shares(data.x.column(input), knots)));
                    let switch = blueprint.add_factor(Role::Switch);
                    // The finer bands have sizes of their own, so that each column finds its roughness.
                    let role = if knob("band_switch", 1.0) > 0.0 { Role::Switch } else { Role::Scale };
                    let bands: Vec<_> = (hats.bands())
                        .map(|band| ((band.start > 0).then(|| blueprint.add_factor(role)), band))
                        .collect();
                    for _ in 0..warps {
                        let tap = add(blueprint, Basis::Hats(hats.clone()), Some(switch));
                        for (at, (size, coefficients)) in bands.iter().cloned().enumerate() {
                            let base = knob("knot_sd", 3.0) * knob("rough", 1.0).powi(at as i32);
                            blueprint.add_fan(Target::Knots { tap, coefficients }, Role::Knot, base, size);
                        }
                    }
                }
            }
        }
        sources
    }

    /// Gives the node and the switch of each contrast.
    fn add_contrasts(&mut self, data: &Data) -> Vec<(usize, usize)> {
        let blueprint = &mut self.blueprint;
        let tap_of = |input| blueprint.taps.partition_point(|tap| tap.0 < input);
        let on_taps = |weights: Vec<(usize, f32)>| {
            weights.into_iter().map(|(input, weight)| (tap_of(input), weight)).collect()
        };
        blueprint.projections = contrasts::find(data).into_iter().map(on_taps).collect();
        (blueprint.taps.len()..blueprint.first_hidden())
            .map(|node| (node, blueprint.add_factor(Role::Switch)))
            .collect()
    }

    fn add_units(&mut self, data: &Data, heads: &[Likelihood], shape: &Shape, has_noise: bool) -> Layout {
        let blueprint = &mut self.blueprint;
        let width = shape.width.unwrap_or_else(|| default_width(data));
        let mut next = blueprint.first_hidden();
        let mut take = |count: usize| {
            next += count;
            next - count..next
        };
        let depth = shape.depth.unwrap_or(knob("depth", 2.0) as usize);
        let layers: Vec<_> =
            (0..depth).map(|at| take((width as f32 * knob("taper", 1.0).powi(at as i32)) as usize)).collect();
        let noise_layer = take(if has_noise { width.min(8) } else { 0 });
        let (means, noises): (Vec<_>, Vec<_>) = heads
            .iter()
            .map(|head| (take(head.mean_outputs()), take(head.outputs() - head.mean_outputs())))
            .unzip();
        blueprint.hidden = noise_layer.end - blueprint.first_hidden();
        let (hidden, outputs) =
            (blueprint.first_hidden()..noise_layer.end, noise_layer.end..blueprint.nodes());
        blueprint.add_fan(Target::Biases(hidden), Role::Always, knob("bias_sd", 1.0), None);
        blueprint.add_fan(Target::Biases(outputs), Role::Always, knob("out_bias_sd", 2.0), None);
        Layout { layers, noise_layer, means, noises }
    }

    /// The constant that keeps a sum over `nodes` possible links near unit variance.
    fn fan_in(&self, nodes: usize) -> f32 {
        knob("gain", 1.5)
            * (nodes as f32 * self.inclusion[Role::Link as usize].mean())
                .clamp(1.0, knob("fan_cap", 14.0))
                .powf(-0.5)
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
            self.blueprint.add_fan(
                Target::Links { source, nodes },
                role,
                base,
                factors.iter().flatten().copied(),
            );
        }
    }

    fn link_means(&mut self, sources: &[Source], contrasts: &[(usize, usize)], layout: &Layout) {
        let skip = knob("skip", 0.5);
        let [into_layer, into_output] = [(); 2].map(|()| Some(self.blueprint.add_factor(Role::Scale)));
        let base = self.fan_in(self.gates.len());
        let first = &layout.layers[..layout.layers.len().min(1)];
        for &(node, switch) in contrasts {
            self.link(node, first, Role::Link, base, &[Some(switch), into_layer]);
            self.link(node, &layout.means, Role::Link, skip * base, &[Some(switch), into_output]);
        }
        for source in sources {
            let gate = self.gates[source.column].mean;
            // A kept column always has a path to the mean.
            let role = if self.blueprint.roles[gate] == Role::Always { Role::Always } else { Role::Link };
            self.link(source.node, first, Role::Link, base, &[Some(gate), source.switch, into_layer]);
            self.link(
                source.node,
                &layout.means,
                role,
                skip * base,
                &[Some(gate), source.switch, into_output],
            );
        }
        for (depth, layer) in layout.layers.iter().enumerate() {
            let [into_layer, into_output] = [(); 2].map(|()| Some(self.blueprint.add_factor(Role::Scale)));
            let (base, next) = (self.fan_in(layer.len()), layout.layers.get(depth + 1..depth + 2));
            for node in layer.clone() {
                self.link(node, next.unwrap_or_default(), Role::Link, base, &[into_layer]);
                let base = if next.is_some() { skip * base } else { base };
                self.link(node, &layout.means, Role::Link, base, &[into_output]);
            }
        }
    }

    fn link_noises(&mut self, sources: &[Source], layout: &Layout) {
        if layout.noise_layer.is_empty() {
            return;
        }
        let size = knob("noise_sd", 0.3);
        for source in sources.iter().filter(|source| !source.is_warp) {
            let gate = [self.gates[source.column].noise];
            self.link(source.node, std::slice::from_ref(&layout.noise_layer), Role::Link, 1.0, &gate);
            self.link(source.node, &layout.noises, Role::Link, size, &gate);
        }
        for node in layout.noise_layer.clone() {
            self.link(node, &layout.noises, Role::Link, size, &[]);
        }
        let switch = Some(self.blueprint.add_factor(Role::Switch));
        for layer in &layout.layers {
            let (base, scale) = (size * self.fan_in(layer.len()), self.blueprint.add_factor(Role::Scale));
            for node in layer.clone() {
                self.link(node, &layout.noises, Role::Link, base, &[switch, Some(scale)]);
            }
        }
    }
}

/// The units per layer.
pub fn default_width(data: &Data) -> usize {
    (knob("width", 48.0) * (data.rows() as f32 / 2000.0).max(1.0).powf(knob("width_pow", 0.0))) as usize
}

/// The share of the rows nearest each knot, mixed with an even share so that rare values can differ too.
fn knot_shares(places: &[f32], knots: usize) -> Vec<f32> {
    let (places, even) =
        (&places[..places.len().min(2048)], if places.is_empty() { 1.0 } else { knob("even", 0.4) });
    let mut shares = vec![even / knots as f32; knots];
    for place in places {
        shares[((place + 0.5) as usize).min(knots - 1)] += (1.0 - even) / places.len() as f32;
    }
    shares
}
