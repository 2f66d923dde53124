//! The chains of a fit as a few long tensors, with the networks end to end.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use slabnet_engine::{
    chain::{Chain, Draw},
    network::{Activation, Network, Tap},
};

use super::archive::{Reader, Writer, corrupt};
use crate::{Result, fit::Outcome};

const ACTIVATIONS: [Activation; 3] = [Activation::Relu, Activation::Sigmoid, Activation::Tanh];

/// The part of a chain that is stored as JSON.
#[derive(Serialize, Deserialize)]
pub(crate) struct ChainRecord {
    draws: usize,
    unseen: usize,
    held_out: Range<usize>,
    facts: Map<String, Value>,
    warnings: Vec<String>,
}

/// Adds the networks of `chains` to `writer`, and gives what else must be stored.
pub(crate) fn write_chains(writer: &mut Writer, chains: &[Outcome]) -> Vec<ChainRecord> {
    let mut tensors = Tensors::default();
    for Outcome { chain, .. } in chains {
        chain.draws.iter().for_each(|draw| tensors.push(&draw.network, draw.links, draw.width_multiplier));
        chain.unseen.iter().for_each(|network| tensors.push(network, 0, None));
    }
    writer.add("shapes", &tensors.shapes);
    writer.add("bounds", &tensors.bounds);
    writer.add("taps", &tensors.taps);
    writer.add("knots", &tensors.knots);
    writer.add("biases", &tensors.biases);
    writer.add("ends", &tensors.ends);
    writer.add("sources", &tensors.sources);
    writer.add("weights", &tensors.weights);
    let record = |outcome: &Outcome| ChainRecord {
        draws: outcome.chain.draws.len(),
        unseen: outcome.chain.unseen.len(),
        held_out: outcome.chain.held_out.clone(),
        facts: outcome.facts.clone(),
        warnings: outcome.warnings.clone(),
    };
    chains.iter().map(record).collect()
}

/// The chains that [`write_chains`] stored. Their networks are still to be checked.
pub(crate) fn read_chains(reader: &Reader, records: Vec<ChainRecord>) -> Result<Vec<Outcome>> {
    let tensors = Tensors {
        shapes: reader.get("shapes")?,
        bounds: reader.get("bounds")?,
        taps: reader.get("taps")?,
        knots: reader.get("knots")?,
        biases: reader.get("biases")?,
        ends: reader.get("ends")?,
        sources: reader.get("sources")?,
        weights: reader.get("weights")?,
    };
    let mismatch = || corrupt("the sizes of its networks do not add up");
    let mut draws = tensors.draws().ok_or_else(mismatch)?.into_iter();
    let outcome = |ChainRecord { draws: kept, unseen, held_out, facts, warnings }| {
        if draws.len() < usize::saturating_add(kept, unseen) {
            return Err(mismatch());
        }
        let kept = draws.by_ref().take(kept).collect();
        let unseen = draws.by_ref().take(unseen).map(|draw| draw.network).collect();
        Ok(Outcome { chain: Chain { draws: kept, held_out, unseen }, facts, warnings })
    };
    records.into_iter().map(outcome).collect()
}

#[derive(Default)]
struct Tensors {
    /// Nine numbers per network, in the order of [`Tensors::push`].
    shapes: Vec<u32>,
    /// One per network. Zero stands for none.
    bounds: Vec<f32>,
    /// Three numbers per tap.
    taps: Vec<u32>,
    knots: Vec<f32>,
    biases: Vec<f32>,
    ends: Vec<u32>,
    sources: Vec<u32>,
    weights: Vec<f32>,
}

impl Tensors {
    fn push(&mut self, network: &Network, parameters: usize, multiplier: Option<usize>) {
        let shape = [
            network.taps.len(),
            network.knots.len(),
            network.biases.len(),
            network.weights.len(),
            network.linear,
            network.outputs,
            ACTIVATIONS.iter().take_while(|&&activation| activation != network.activation).count(),
            parameters,
            multiplier.unwrap_or(0),
        ];
        self.shapes.extend(shape.map(|count| count as u32));
        self.bounds.push(network.bound.unwrap_or(0.0));
        self.taps.extend(network.taps.iter().flat_map(|tap| [tap.input, tap.start, tap.knots]));
        self.knots.extend(&network.knots);
        self.biases.extend(&network.biases);
        self.ends.extend(&network.ends);
        self.sources.extend(&network.sources);
        self.weights.extend(&network.weights);
    }

    /// Every network, or `None` if the shapes ask for more than the tensors hold.
    fn draws(&self) -> Option<Vec<Draw>> {
        fn take<'a, T>(rest: &mut &'a [T], count: usize) -> Option<&'a [T]> {
            rest.split_off(..count)
        }
        let (mut all_taps, mut all_knots) = (self.taps.as_chunks().0, &self.knots[..]);
        let (mut biases, mut ends) = (&self.biases[..], &self.ends[..]);
        let (mut sources, mut weights) = (&self.sources[..], &self.weights[..]);
        let draw = |(shape, &bound): (&[u32; 9], &f32)| {
            let [taps, knots, units, links, linear, outputs, activation, parameters, multiplier] =
                shape.map(|count| count as usize);
            let tap = |&[input, start, knots]: &[u32; 3]| Tap { input, start, knots };
            let network = Network {
                taps: take(&mut all_taps, taps)?.iter().map(tap).collect(),
                knots: take(&mut all_knots, knots)?.to_vec(),
                biases: take(&mut biases, units)?.to_vec(),
                ends: take(&mut ends, units)?.to_vec(),
                sources: take(&mut sources, links)?.to_vec(),
                weights: take(&mut weights, links)?.to_vec(),
                linear,
                outputs,
                activation: *ACTIVATIONS.get(activation)?,
                bound: (bound != 0.0).then_some(bound),
            };
            Some(Draw {
                network,
                links: parameters,
                width_multiplier: (multiplier > 0).then_some(multiplier),
            })
        };
        self.shapes.as_chunks().0.iter().zip(&self.bounds).map(draw).collect()
    }
}
