//! The part of the paper's network that reaches an output, and the [`Network`] that computes it.

use super::PaperPrior;
use crate::network::{InputNode, Network, passes::Gradient};

/// A slot. The order is that of a forward pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    /// The layer of the unit that it feeds.
    pub layer: usize,
    /// That unit's place in its layer.
    pub unit: usize,
    /// The input, or the unit of the layer before, that it reads. None for a shift.
    pub source: Option<usize>,
}

/// The units that a path of links joins to an output, and the links into them. Nothing else affects f.
///
/// Units are exchangeable, so these are numbered from zero in each layer.
#[derive(Clone, Debug, PartialEq)]
pub struct Core {
    /// The number of units in each layer, outputs included.
    pub units: Vec<usize>,
    /// In order, with their values.
    pub links: Vec<(Link, f32)>,
}

impl Core {
    /// The core of a network with these weights and shifts, in any order and zero or not.
    pub fn new(prior: &PaperPrior, links: impl IntoIterator<Item = (Link, f32)>) -> Self {
        let mut links: Vec<(Link, f32)> = links.into_iter().filter(|&(_, value)| value != 0.0).collect();
        links.sort_unstable_by_key(|&(link, _)| link);
        let mut core = Self { units: vec![0; prior.depth + 1], links: Vec::with_capacity(links.len()) };
        let mut reaching: Vec<usize> = (0..prior.signals()).collect();
        for layer in (0..=prior.depth).rev() {
            let mut own = links.split_off(links.partition_point(|(link, _)| link.layer < layer));
            own.retain_mut(|(link, _)| {
                reaching.binary_search(&link.unit).map(|unit| link.unit = unit).is_ok()
            });
            core.units[layer] = reaching.len();
            if layer > 0 {
                reaching = distinct_sources(own.iter().map(|(link, _)| link));
                for source in own.iter_mut().filter_map(|(link, _)| link.source.as_mut()) {
                    *source = reaching.partition_point(|unit| unit < source);
                }
            }
            core.links.extend(own.into_iter().rev());
        }
        core.links.reverse();
        core
    }

    /// The number of slots into its units when N is `multiplier`.
    pub fn slots(&self, prior: &PaperPrior, multiplier: usize) -> f64 {
        let slots =
            |(layer, &units): (usize, &usize)| units as f64 * prior.unit_slots(layer, multiplier) as f64;
        self.units.iter().enumerate().map(slots).sum()
    }

    /// The network that it stands for, with these values for the noise outputs.
    pub fn network(&self, prior: &PaperPrior, noise: &[f32]) -> Network {
        let (links, mut values): (Vec<Link>, Vec<f32>) = self.links.iter().copied().unzip();
        values.extend(noise);
        let mut wiring = Wiring::new(prior, &self.units, &links);
        wiring.set(&values);
        wiring.network
    }
}

fn distinct_sources<'a>(links: impl Iterator<Item = &'a Link>) -> Vec<usize> {
    let mut sources: Vec<usize> = links.filter_map(|link| link.source).collect();
    sources.sort_unstable();
    sources.dedup();
    sources
}

/// Where a parameter goes in the network.
#[derive(Clone, Copy, Debug)]
enum Place {
    Weight { link: usize, gain: f32 },
    Bias { unit: usize, origin: f32 },
}

/// A network of fixed structure. Its parameters are the given links, and then the noise outputs.
#[derive(Clone, Debug)]
pub struct Wiring {
    /// It holds the values that were last [set](Self::set).
    pub network: Network,
    places: Vec<Place>,
}

impl Wiring {
    /// For `links` in any order, among the first `units[layer]` units of each layer.
    pub fn new(prior: &PaperPrior, units: &[usize], links: &[Link]) -> Self {
        let inputs = distinct_sources(links.iter().filter(|link| link.layer == 0));
        let input_nodes = inputs.iter().map(|&input| InputNode::plain(input)).collect();
        let mut network =
            Network { input_nodes, outputs: prior.outputs.len(), bound: prior.bound, ..Network::default() };
        let mut places = vec![Place::Bias { unit: 0, origin: 0.0 }; links.len()];
        let mut order: Vec<usize> = (0..links.len()).collect();
        order.sort_unstable_by_key(|&index| links[index]);
        let mut order = order.into_iter().peekable();

        let mut first_source = 0;
        for (layer, &count) in units.iter().enumerate() {
            let first_node = network.nodes();
            let (mut unit, is_hidden) = (0, layer < prior.depth);
            let gain = if is_hidden { 1.0 } else { prior.gain };
            for place in 0..if is_hidden { count } else { prior.outputs.len() } {
                let origin = if is_hidden { 0.0 } else { prior.outputs[place].origin };
                let bias = Place::Bias { unit: network.biases.len(), origin };
                let mut incoming = Vec::new();
                if !is_hidden && prior.outputs[place].is_noise {
                    places.push(bias);
                } else {
                    while let Some(index) =
                        order.next_if(|&i| (links[i].layer, links[i].unit) == (layer, unit))
                    {
                        places[index] = links[index].source.map_or(bias, |source| {
                            let input_node = || inputs.partition_point(|&input| input < source);
                            incoming
                                .push((if layer == 0 { input_node() } else { first_source + source }, 0.0));
                            Place::Weight { link: network.weights.len() + incoming.len() - 1, gain }
                        });
                    }
                    unit += 1;
                }
                network.push_unit(origin, incoming);
            }
            first_source = first_node;
        }
        Self { network, places }
    }

    /// Writes the parameters into the network.
    pub fn set(&mut self, values: &[f32]) {
        for (&place, &value) in self.places.iter().zip(values) {
            match place {
                Place::Weight { link, gain } => self.network.weights[link] = gain * value,
                Place::Bias { unit, origin } => self.network.biases[unit] = origin + value,
            }
        }
    }

    /// Turns the network's gradient into that of the parameters.
    pub fn pull_back(&self, gradient: &Gradient, slopes: &mut [f32]) {
        for (&place, slope) in self.places.iter().zip(slopes) {
            *slope = match place {
                Place::Weight { link, gain } => gain * gradient.weights[link],
                Place::Bias { unit, .. } => gradient.biases[unit],
            };
        }
    }
}
