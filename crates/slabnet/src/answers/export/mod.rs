//! A whole model, its encoding included, as an ONNX file.

mod formula;
mod graph;
mod imputation;
mod inputs;
mod kriging;
mod networks;
mod outputs;
mod parts;
mod proto;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use slabnet_engine::{
    network::Network,
    posterior::{
        ensemble::{Ensemble, thinned},
        formula::{Mode, PHASES, Part},
    },
};

use crate::{
    answers::explain::{Surface, mean_and_sd},
    error::{Error, Result},
    model::{self, Model},
    table::Kind,
};
use formula::Blender;
use graph::Graph;
use imputation::Copies;
use networks::Readings;
use outputs::Averages;

/// How to export.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// Keep at most this many draws, evenly spread over the chains. The default is all.
    pub max_draws: Option<usize>,
}

/// An exported model.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Export {
    /// The bytes of the file.
    #[serde(skip)]
    pub onnx: Vec<u8>,
    /// The draws that it averages.
    pub draws: usize,
    /// The draws that the model has.
    pub total_draws: usize,
    /// The names of its inputs.
    pub inputs: Vec<String>,
    /// The names of its outputs.
    pub outputs: Vec<String>,
    /// What leaving draws out has cost each mean or probability. Empty if all were kept.
    pub losses: Vec<ExportLoss>,
    /// That the file holds training rows, if it does.
    pub warnings: Vec<String>,
}

/// How far an output is from the whole model's, in its own units, on typical rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExportLoss {
    /// The output's name.
    pub output: String,
    /// The root mean square difference.
    pub rms: f64,
    /// The largest difference.
    pub largest: f64,
    /// For scale: the standard deviation of the whole model's output over those rows.
    pub sd: f64,
}

impl ExportLoss {
    pub(super) fn between(output: String, whole: &[f64], part: &[f64]) -> Self {
        let gaps = whole.iter().zip(part).map(|(whole, part)| (whole - part).abs());
        let (mean, sd) = mean_and_sd(gaps.clone());
        Self {
            output,
            rms: mean.hypot(sd),
            largest: gaps.fold(0.0, f64::max),
            sd: mean_and_sd(whole.iter().copied()).1,
        }
    }
}

/// The name of each target's mean, or of each class's probability.
pub(super) fn outputs_of(model: &Model) -> Vec<String> {
    model.targets.iter().flat_map(|target| outputs::means(model, target)).collect()
}

pub(crate) fn export(model: &Model, options: &ExportOptions) -> Result<Export> {
    if options.max_draws == Some(0) {
        return Err(Error::input("--max-draws must be 1 or more"));
    }
    if model.targets[0].likelihood.is_duration() {
        return Err(Error::input(
            "a median duration is found by a search over all the draws' curves, which the exported graph cannot \
             make; use predict",
        ));
    }
    let surface = Surface::new(model, None)?;
    let all = surface.ensemble.networks();
    if all.is_empty() {
        return Err(Error::input(
            "the closed-form kernel has no network to export; fit again without --keep-rows, or with --features",
        ));
    }
    let kept = thinned(surface.draws(), options.max_draws.unwrap_or(usize::MAX));
    let spread = surface.is_uncertain() && kept.len() > 1;
    let columns = model.encoder.features.iter().map(|feature| &feature.name);
    let inputs: Vec<String> =
        columns.chain(&model.options.exposure).chain(&model.options.offset).cloned().collect();
    let outputs = outputs::names(model, spread);
    let mut reserved = HashSet::new();
    if let Some(name) = inputs.iter().chain(&outputs).find(|&name| !reserved.insert(name.clone())) {
        return Err(Error::input(format!(
            "column {name:?} has the name of an output, which ONNX forbids; rename it and fit again"
        )));
    }
    let (part, is_whole) = (surface.ensemble.thinned(kept.len()), kept.len() == surface.draws());
    let onnx = write(model, Graph::new(reserved), &part, is_whole, spread)?;
    if i32::try_from(onnx.len()).is_err() {
        return Err(Error::input("the file would pass ONNX's limit of 2 GB; give a smaller --max-draws"));
    }
    let (draws, total_draws, losses) = (kept.len(), surface.draws(), losses(surface, &kept));
    let warnings = model.held_rows().into_iter().filter(|_| model.kernel_rows() > 0).collect();
    Ok(Export { onnx, draws, total_draws, inputs, outputs, losses, warnings })
}

fn write(
    model: &Model,
    mut graph: Graph,
    ensemble: &Ensemble,
    is_whole: bool,
    spread: bool,
) -> Result<Vec<u8>> {
    let features = &model.encoder.features;
    let mut columns: Vec<_> =
        features.iter().map(|feature| inputs::declare(&mut graph, model, feature)).collect::<Result<_>>()?;
    let copies = Copies::add(&mut graph, &mut columns, &model::imputation::values(model));
    let logs = model.options.exposure.as_ref().map(|name| {
        let column = inputs::number(&mut graph, model, (name, Kind::Number), "The exposure, above zero.");
        let exposures = graph.apply("Transpose", &[column]);
        graph.apply("Log", &[exposures])
    });
    let added = model.options.offset.as_ref().map(|name| {
        let column =
            inputs::number(&mut graph, model, (name, Kind::Number), "The offset, on the scale of the link.");
        graph.apply("Transpose", &[column])
    });
    let offsets = logs.into_iter().chain(added).reduce(|logs, added| graph.apply("Add", &[logs, added]));
    let inputs = ensemble.inputs;
    let networks: Vec<Network> = ensemble.networks().into_iter().map(networks::with_a_input_node).collect();
    let maps: Vec<Network> = ensemble.parts().map(Part::network).map(networks::with_a_input_node).collect();
    let readings =
        Readings::new(&mut graph, &networks.iter().chain(&maps).collect::<Vec<_>>(), |graph, input| {
            let feature = inputs[input].column;
            inputs::encode(graph, &features[feature], columns[feature], input - model.span(feature).start)
        });
    let mut averages = Averages::new(model, offsets, spread);
    let blenders: Vec<_> = ensemble
        .formulas()
        .iter()
        .map(|it| Blender::new(&mut graph, &readings, it, ensemble.heads))
        .collect();
    // Errors cancel between two draws. Where some draws are left out, each takes both signs, and the next another error.
    let phased =
        |draw: usize, place: usize| if is_whole { place } else { place / PHASES * PHASES + draw % 2 };
    let turns: &[usize] =
        if is_whole || ensemble.parts().all(|it| it.errors() == 0) { &[0] } else { &[0, PHASES / 2] };
    for (draw, network) in networks.iter().enumerate() {
        let own = networks::bounded(&mut graph, &readings, network);
        for turn in turns {
            let blend = |(at, place): (usize, usize)| {
                blenders[at].apply(&mut graph, (phased(draw, place) ^ turn, network), own)
            };
            let outputs = ensemble.place(draw).map_or(own, blend);
            let outputs =
                copies.as_ref().map_or(outputs, |it| it.pick(&mut graph, outputs, ensemble.turn(draw)));
            averages.add(&mut graph, outputs);
        }
    }
    averages.finish(&mut graph);
    Ok(graph.finish())
}

fn losses(mut surface: Surface, kept: &[usize]) -> Vec<ExportLoss> {
    if kept.len() == surface.draws() {
        return Vec::new();
    }
    // In the graph each draw's errors cancel.
    surface.ensemble = surface.ensemble.in_mode(Mode::Steady);
    let (x, names) = (&surface.background, outputs_of(surface.model));
    let (whole, part) = (surface.average(0..surface.draws(), x), surface.average(kept.iter().copied(), x));
    let runs = whole.chunks_exact(x.rows()).zip(part.chunks_exact(x.rows()));
    (surface.responses.iter().zip(runs))
        .map(|(response, (whole, part))| ExportLoss::between(names[response.run()].clone(), whole, part))
        .collect()
}
