//! The methods that optimise: EM, its bootstrap, and variational Bayes with its three priors.

use slabnet_engine::{
    methods::optimise::{self, Route, Settings, abc},
    prior::Architecture,
    train::schedule::Watch,
};

use super::{ChainResult, Fitter, Needs, cost, sample};
use crate::{
    encode::{InputStyle, targets::Noise},
    error::{Error, Result},
    fit::{Plan, Problem},
    model::Warning,
    options::{FitOptions, Prior, Width},
};

const NO_TRIAL: &str = "--width abc was cut short before it had tried a width, so the width is the default";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Optimiser {
    Em,
    Bootstrap,
    Vb,
}

impl Optimiser {
    fn route(self, options: &FitOptions) -> Route {
        let spike = options.spike.unwrap_or_default().for_engine();
        match (self, options.prior) {
            (Self::Em, _) => Route::Em(spike),
            (Self::Bootstrap, _) => Route::Bootstrap(spike),
            (Self::Vb, Prior::Horseshoe) => Route::Horseshoe,
            (Self::Vb, Prior::Dropout) => Route::Dropout,
            (Self::Vb, _) => Route::Vb,
        }
    }
}

impl Fitter for Optimiser {
    fn needs(&self, _: &FitOptions) -> Needs {
        Needs { inputs: InputStyle::Lookups, noise: Noise::Learned, posterior: *self != Self::Em }
    }

    fn chains(&self, problem: &Problem) -> Result<usize> {
        let options = &problem.options;
        match options.width_rate.filter(|&rate| rate > abc::LARGEST_RATE) {
            Some(rate) => Err(Error::input(format!(
                "with --width abc, --width-rate must be at most {}, not {rate}: a layer has about {} times that \
                 many units",
                abc::LARGEST_RATE,
                abc::UNITS
            ))),
            None => {
                let route = self.route(options);
                let chains = route.chains(options.effort.for_engine());
                cost::check_network(problem, chains, route.draws()).map(|()| chains)
            }
        }
    }

    fn run(&self, problem: &Problem, _: &Plan, index: usize, watch: &dyn Watch) -> Result<ChainResult> {
        let Problem { data, heads, options, .. } = problem;
        let (route, effort, seed) = (self.route(options), options.effort.for_engine(), options.seed);
        let fit = |architecture: &Architecture, watch: &dyn Watch| {
            let settings = Settings::new(data, heads, route, effort, architecture);
            ChainResult::from(optimise::run(data, heads, &settings, seed, index, watch))
        };
        let architecture = sample::architecture(problem);
        if options.width != Some(Width::Abc) {
            return Ok(fit(&architecture, watch));
        }
        let rate = options.width_rate.unwrap_or(abc::RATE);
        let search = abc::Search { data, heads, route, effort, architecture: &architecture, rate, seed };
        let widths = search.widths(&problem.width_trials, index, watch);
        let median = widths.get(widths.len() / 2).copied();
        let mut result = fit(&Architecture { width: median, ..architecture }, &abc::After::new(watch));
        match median {
            Some(width) => {
                result.facts.extend([("width".into(), width.into()), ("widths_kept".into(), widths.into())]);
            }
            None => result.warnings.push(Warning::Fit(NO_TRIAL.into())),
        }
        Ok(result)
    }
}
