//! From the chains of a fit to a finished model: calibrated, scored, and with its columns weighed.

mod association;
mod held_out;
mod proxies;
mod substitute;

use slabnet_engine::posterior::{diagnostics, importance};

use super::Problem;
use crate::{
    error::{Error, ErrorKind, Result},
    model::{ChainResult, Model, Parts, RowHashes, Sketch, ensemble_of},
    options::Method,
};

/// The model of `chains`, none of which is empty, on the current pool.
pub(crate) fn assess(problem: &Problem, mut chains: Vec<ChainResult>, posterior: bool) -> Result<Model> {
    let Problem { data, heads, options, .. } = problem;
    let failed = |fault: &str| {
        let remedy = if options.raw { "try without --raw" } else { "try another --seed" };
        Error::new(ErrorKind::Internal, format!("the fit failed: {fault}; {remedy}"))
    };
    let ensemble = ensemble_of(heads, &data.inputs, &chains);
    ensemble.check().map_err(failed)?;
    let mut targets = problem.targets.clone();
    let held_out = held_out::score(data, heads, &mut targets, &chains);
    let is_markov = matches!(options.method(), Method::Sample | Method::Exact);
    let probed = if is_markov { diagnostics::probe(&ensemble, data) } else { Vec::new() };
    let (importance, used) = (importance::measure(&ensemble, data), ensemble.columns_read());
    let proxies = (posterior && options.prior.has_spikes())
        .then(|| proxies::find(problem, &ensemble, importance.as_deref()));
    let (background, hashes) = (problem.background.of_features(&used), RowHashes::take(data, &used));
    let sketch = Sketch { background, proxies: proxies.unwrap_or_default(), hashes };
    for result in &mut chains {
        (result.chain.unseen, result.folds) = (Vec::new(), Vec::new());
    }
    let (options, training, encoder) = (options.clone(), problem.training.clone(), problem.encoder.clone());
    let parts = Parts {
        options,
        training,
        encoder,
        targets,
        posterior,
        held_out,
        importance,
        probed,
        sketch,
        chains,
    };
    Model::new(parts).map_err(failed)
}
