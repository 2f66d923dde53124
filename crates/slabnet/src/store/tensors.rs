//! The chains of a fit as a few long tensors, with the networks end to end.

use std::{ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use slabnet_engine::{
    base::data::Matrix,
    network::{Activation, Grid, InputNode, Network},
    posterior::{
        arc_cosine::KernelModel,
        chain::{Chain, Draw},
    },
};

use super::{
    archive::{Reader, Writer, corrupt},
    formula::{self, FormulaRecord},
    inclusion,
    record::Record,
    schema::Adjustment,
};
use crate::{
    error::Result,
    model::{ChainResult, Warning},
};

const ACTIVATIONS: [Activation; 3] = [Activation::Relu, Activation::Sigmoid, Activation::Tanh];

/// The part of a chain that is stored as JSON.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ChainRecord {
    draws: usize,
    unseen: usize,
    /// How many runs of inclusion probabilities each draw has.
    #[serde(default)]
    inclusion: usize,
    held_out: Range<usize>,
    /// The rows and inputs of a closed-form kernel.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    kernel: Option<[usize; 2]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    folds: Vec<Range<usize>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    formula: Option<FormulaRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    adjustments: Vec<Vec<Adjustment>>,
    /// The grids that each draw has. Their values are one tensor.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    grids: Vec<GridRecord>,
    facts: Map<String, Value>,
    warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GridRecord {
    output: usize,
    series: Option<usize>,
    input: usize,
    knots: usize,
    values: usize,
}

/// Adds the networks of `chains` to `writer`, and gives what else must be stored.
pub(super) fn write_chains(writer: &mut Writer, chains: &[ChainResult]) -> Vec<ChainRecord> {
    let mut tensors = Tensors::default();
    for ChainResult { chain, formula, .. } in chains {
        chain.draws.iter().for_each(|draw| tensors.push(&draw.network, draw.links, draw.width_multiplier));
        let parts = formula.iter().flat_map(|formula| formula.parts()).map(|part| part.network());
        chain.unseen.iter().chain(parts).for_each(|network| tensors.push(network, 0, None));
    }
    writer.add("shapes", &tensors.shapes);
    writer.add("bounds", &tensors.bounds);
    writer.add("taps", &tensors.input_nodes);
    writer.add("knots", &tensors.knots);
    writer.add("biases", &tensors.biases);
    writer.add("ends", &tensors.ends);
    writer.add("sources", &tensors.sources);
    writer.add("weights", &tensors.weights);
    let grids = chains.iter().flat_map(|result| &result.chain.draws).flat_map(|draw| &draw.network.grids);
    let grids: Vec<f32> = grids.flat_map(|grid| &grid.values).copied().collect();
    if !grids.is_empty() {
        writer.add("grids", &grids);
    }
    inclusion::write(writer, chains.iter().flat_map(|result| &result.chain.draws));
    if let Some(kernel) = chains.iter().find_map(|result| result.kernel.as_ref()) {
        writer.add("kernel_rows", kernel.rows.values());
        writer.add("kernel_coefficients", &kernel.coefficients);
    }
    let folds = chains.iter().flat_map(|result| &result.folds);
    let fold_outputs: Vec<f32> = folds.flat_map(|(_, outputs)| outputs.values()).copied().collect();
    if !fold_outputs.is_empty() {
        writer.add("fold_outputs", &fold_outputs);
    }
    let record = |(at, result): (usize, &ChainResult)| ChainRecord {
        draws: result.chain.draws.len(),
        unseen: result.chain.unseen.len(),
        inclusion: result.chain.draws.first().map_or(0, |draw| draw.inclusion.len()),
        held_out: result.chain.held_out.clone(),
        kernel: result.kernel.as_ref().map(|kernel| [kernel.rows.rows(), kernel.rows.columns()]),
        folds: result.folds.iter().map(|(rows, _)| rows.clone()).collect(),
        formula: result.formula.as_ref().map(|it| formula::write(writer, at, it)),
        adjustments: Record::of(&result.adjustments),
        grids: (result.chain.draws.iter().take(1).flat_map(|draw| &draw.network.grids))
            .map(|&Grid { output, series, input, knots, ref values }| GridRecord {
                output,
                series,
                input,
                knots,
                values: values.len(),
            })
            .collect(),
        facts: result.facts.clone(),
        warnings: result.warnings.iter().map(String::from).collect(),
    };
    chains.iter().enumerate().map(record).collect()
}

/// The chains that [`write_chains`] stored. Their networks are still to be checked.
pub(super) fn read_chains(reader: &Reader, records: Vec<ChainRecord>) -> Result<Vec<ChainResult>> {
    let tensors = Tensors {
        shapes: reader.get("shapes")?,
        bounds: reader.get("bounds")?,
        input_nodes: reader.get("taps")?,
        knots: reader.get("knots")?,
        biases: reader.get("biases")?,
        ends: reader.get("ends")?,
        sources: reader.get("sources")?,
        weights: reader.get("weights")?,
    };
    let mismatch = || corrupt("the sizes of its networks do not add up");
    let mut draws = tensors.draws().ok_or_else(mismatch)?.into_iter();
    let has_inclusion = records.iter().any(|record| record.inclusion > 0);
    let mut runs = if has_inclusion { inclusion::read(reader)? } else { Vec::new() }.into_iter();
    let mut slabs = if has_inclusion { inclusion::read_slabs(reader)? } else { Vec::new() }.into_iter();
    let has_grids = records.iter().any(|record| !record.grids.is_empty());
    let cells: Vec<f32> = if has_grids { reader.get("grids")? } else { Vec::new() };
    let mut cells = &cells[..];
    let result = |ChainRecord {
                      draws: kept,
                      unseen,
                      inclusion,
                      held_out,
                      kernel,
                      folds,
                      formula,
                      adjustments,
                      grids,
                      facts,
                      warnings,
                  }| {
        if draws.len() < usize::saturating_add(kept, unseen) {
            return Err(mismatch());
        }
        let with_inclusion = |draw: Draw| Draw {
            inclusion: runs.by_ref().take(inclusion).collect(),
            slab: slabs.by_ref().take(inclusion.min(1)).flatten().collect(),
            ..draw
        };
        let mut kept: Vec<Draw> = draws.by_ref().take(kept).map(with_inclusion).collect();
        if kept.iter().any(|draw| draw.inclusion.len() < inclusion) {
            return Err(mismatch());
        }
        for draw in &mut kept {
            for &GridRecord { output, series, input, knots, values } in &grids {
                let values = cells.split_off(..values).ok_or_else(mismatch)?.to_vec();
                draw.network.grids.push(Grid { output, series, input, knots, values });
            }
        }
        let unseen = draws.by_ref().take(unseen).map(|draw| draw.network).collect();
        let kernel = kernel.map(|shape| read_kernel(reader, shape)).transpose()?;
        let folds = read_folds(reader, folds)?;
        let read = |record| formula::read(reader, record, draws.by_ref().map(|draw| draw.network));
        let formula = formula.map(read).transpose()?.map(Arc::new);
        Ok(ChainResult {
            chain: Chain { draws: kept, held_out, unseen },
            kernel,
            formula,
            adjustments: Record::restore(adjustments),
            folds,
            facts,
            warnings: warnings.into_iter().map(Warning::Fit).collect(),
        })
    };
    records.into_iter().map(result).collect()
}

fn read_kernel(reader: &Reader, [rows, inputs]: [usize; 2]) -> Result<KernelModel> {
    let cells: Vec<f32> = reader.get("kernel_rows")?;
    if cells.is_empty() || rows.checked_mul(inputs) != Some(cells.len()) {
        return Err(corrupt("the size of its kernel does not add up"));
    }
    let rows = Matrix::from_fn(rows, inputs, |row, input| cells[input * rows + row]);
    Ok(KernelModel { rows, coefficients: reader.get("kernel_coefficients")? })
}

/// The outputs on each of `folds`. Only the part of a job has any, since a model has been scored already.
fn read_folds(reader: &Reader, folds: Vec<Range<usize>>) -> Result<Vec<(Range<usize>, Matrix)>> {
    if folds.is_empty() {
        return Ok(Vec::new());
    }
    let values: Vec<f32> = reader.get("fold_outputs")?;
    let rows = folds.iter().fold(0, |sum: usize, fold| sum.saturating_add(fold.len()));
    if values.is_empty() || !values.len().is_multiple_of(rows) {
        return Err(corrupt("the sizes of its folds do not add up"));
    }
    let (outputs, mut values) = (values.len() / rows, values.into_iter());
    let read = |fold: Range<usize>| {
        let matrix = Matrix::from_fn(fold.len(), outputs, |_, _| values.next().unwrap_or_default());
        (fold, matrix)
    };
    Ok(folds.into_iter().map(read).collect())
}

#[derive(Default)]
struct Tensors {
    /// Nine numbers per network, in the order of [`Tensors::push`].
    shapes: Vec<u32>,
    /// One per network. Zero stands for none.
    bounds: Vec<f32>,
    /// Three numbers per input node.
    input_nodes: Vec<u32>,
    knots: Vec<f32>,
    biases: Vec<f32>,
    ends: Vec<u32>,
    sources: Vec<u32>,
    weights: Vec<f32>,
}

impl Tensors {
    fn push(&mut self, network: &Network, parameters: usize, multiplier: Option<usize>) {
        let shape = [
            network.input_nodes.len(),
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
        self.input_nodes.extend(
            network
                .input_nodes
                .iter()
                .flat_map(|input_node| [input_node.input, input_node.start, input_node.knots]),
        );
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
        let (mut all_input_nodes, mut all_knots) = (self.input_nodes.as_chunks().0, &self.knots[..]);
        let (mut biases, mut ends) = (&self.biases[..], &self.ends[..]);
        let (mut sources, mut weights) = (&self.sources[..], &self.weights[..]);
        let draw = |(shape, &bound): (&[u32; 9], &f32)| {
            let [input_nodes, knots, units, links, linear, outputs, activation, parameters, multiplier] =
                shape.map(|count| count as usize);
            let input_node = |&[input, start, knots]: &[u32; 3]| InputNode { input, start, knots };
            let network = Network {
                input_nodes: take(&mut all_input_nodes, input_nodes)?.iter().map(input_node).collect(),
                knots: take(&mut all_knots, knots)?.to_vec(),
                biases: take(&mut biases, units)?.to_vec(),
                ends: take(&mut ends, units)?.to_vec(),
                sources: take(&mut sources, links)?.to_vec(),
                weights: take(&mut weights, links)?.to_vec(),
                linear,
                outputs,
                activation: *ACTIVATIONS.get(activation)?,
                bound: (bound != 0.0).then_some(bound),
                grids: Vec::new(),
            };
            Some(Draw {
                inclusion: Vec::new(),
                slab: Vec::new(),
                network,
                links: parameters,
                width_multiplier: (multiplier > 0).then_some(multiplier),
            })
        };
        self.shapes.as_chunks().0.iter().zip(&self.bounds).map(draw).collect()
    }
}
