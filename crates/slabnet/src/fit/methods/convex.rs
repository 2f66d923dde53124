//! Bach's convex network, and what it shares with the kernel: their settings and their results.

use serde_json::{Map, json};
use slabnet_engine::{
    methods::convex::{Fit, Form, Norm, Predictor, Settings, frank_wolfe::StepRule, network, search::Proof},
    posterior::chain::Draw,
    train::schedule::Watch,
};

use super::{ChainResult, Fitter, Needs, cost};
use crate::{
    encode::{InputStyle, targets::Noise},
    error::{Error, Result},
    fit::{Plan, Problem},
    model::Warning,
    options::{FitOptions, InputNorm, Steps},
    words::short,
};

pub(super) const NEEDS: Needs = Needs { inputs: InputStyle::Plain, noise: Noise::Residual, posterior: false };
/// The most cells of a dense matrix that either method will hold.
pub(super) const MOST_CELLS: usize = 400_000_000;

pub(super) struct Convex;

impl Fitter for Convex {
    fn needs(&self, _: &FitOptions) -> Needs {
        NEEDS
    }

    fn chains(&self, problem: &Problem) -> Result<usize> {
        let settings = settings(&problem.options);
        if let Some(steps) =
            problem.options.steps.filter(|_| settings.classic.is_some() && settings.form.is_none())
        {
            return Err(Error::input(format!(
                "--steps {steps} solves one problem, so it needs --radius or --penalty"
            )));
        }
        check_size(problem)?;
        // The fit and a fold each hold the rows, and so does an adapted norm.
        let copies = 2 + usize::from(settings.adapts);
        cost::check_cells(copies * problem.data.x.values().len(), "use fewer rows, or the default method")
            .map(|()| 1)
    }

    fn run(&self, problem: &Problem, _: &Plan, _: usize, watch: &dyn Watch) -> Result<ChainResult> {
        let Problem { data, heads, options, .. } = problem;
        let fit = network::fit(data, heads, &settings(options), options.seed, watch);
        let proof = match fit.certificate.proof {
            Proof::Exact => "exact search",
            Proof::BranchAndBound => "branch and bound",
            Proof::Semidefinite => "semidefinite relaxation",
            Proof::Ellipsoid => "ellipsoid relaxation",
            Proof::CauchySchwarz => "Cauchy-Schwarz",
        };
        let mut result = result(fit, options);
        result.facts.insert("gap_from".into(), proof.into());
        Ok(result)
    }
}

pub(super) fn settings(options: &FitOptions) -> Settings {
    let defaults = Settings::default();
    Settings {
        form: options.penalty.map(Form::Penalty).or(options.radius.map(Form::Radius)),
        norm: if options.input_norm == Some(InputNorm::L1) { Norm::L1 } else { Norm::L2 },
        adapts: options.input_norm.is_none() && options.penalty.or(options.radius).is_none(),
        classic: match options.steps.unwrap_or_default() {
            Steps::Refit => None,
            Steps::LineSearch => Some(StepRule::LineSearch),
            Steps::Harmonic => Some(StepRule::Harmonic),
        },
        neurons: options.features,
        may_keep_rows: options.keep_rows,
        tolerance: options.tolerance.unwrap_or(defaults.tolerance),
        effort: options.effort.for_engine(),
        ..defaults
    }
}

pub(super) fn check_size(problem: &Problem) -> Result<()> {
    let (rows, inputs) = (problem.data.rows(), problem.data.x.columns());
    if rows * inputs > MOST_CELLS {
        return Err(Error::input(format!(
            "--method {} takes at most {MOST_CELLS} encoded cells, and {rows} rows by {inputs} inputs is more; \
             use fewer rows or the default method",
            problem.options.method()
        )));
    }
    Ok(())
}

pub(super) fn result(fit: Fit, options: &FitOptions) -> ChainResult {
    let Fit { predictor, held_out, form, norm, is_adapted, certificate } = fit;
    let mut result = ChainResult { folds: held_out, ..ChainResult::default() };
    let mut neurons = None;
    match predictor {
        Predictor::Kernel(kernel) => result.kernel = Some(kernel),
        Predictor::Network(network) => {
            neurons = Some(network.biases.len() - network.outputs);
            let links = network.weights.iter().chain(&network.biases).filter(|&&value| value != 0.0).count();
            result.chain.draws.push(Draw { network, links, ..Draw::default() });
        }
    }
    let facts = [
        ("objective", json!(certificate.objective)),
        ("gap", json!(certificate.gap)),
        ("certified", json!(certificate.certified)),
        ("neurons", json!(neurons)),
        ("norm", json!(norm)),
        match form {
            Form::Penalty(penalty) => ("penalty", json!(penalty)),
            Form::Radius(radius) => ("radius", json!(radius)),
        },
    ];
    result.facts = Map::from_iter(facts.map(|(name, value)| (name.to_owned(), value)));
    if is_adapted {
        result.facts.insert("adapted_norm".into(), true.into());
    }
    if let Some(tolerance) = options.tolerance.filter(|_| !certificate.certified) {
        result.warnings.push(Warning::Fit(format!(
            "the proven gap is {} of the objective, above --tolerance {tolerance}; a proof needs few columns, and \
             gets more work under --effort thorough",
            short(certificate.gap / certificate.objective)
        )));
    }
    result
}
