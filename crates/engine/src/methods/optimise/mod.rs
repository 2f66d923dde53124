//! The routes to a posterior that optimise: EM, its bootstrap, variational Bayes and dropout.
//!
//! They share one training loop, and each is a rule for it. A fit first leaves out a fold, which sets its
//! noise level and later scores it, and then takes that fold in.

pub mod abc;
mod average;
mod dropout;
mod em;
mod spread;
#[cfg(test)]
mod tests;
mod vb;

use std::{borrow::Cow, ops::Range};

use rand::RngExt;
use rand_distr::Gamma;

use self::average::average;
pub use self::em::Spike;
use crate::{
    base::parallel,
    base::{
        data::Data,
        random::{Random, random},
    },
    likelihood::Likelihood,
    posterior::chain::{Chain, Draw},
    prior::{Architecture, default::DefaultPrior, variant::Variant},
    train::{
        descent::{Batch, Descent, Rule},
        objective::Objective,
        schedule::{Clock, Effort, Watch, fold},
        start,
    },
};

/// The share of the steps that leave the fold out.
const FIRST_STAGE: f64 = 0.85;

/// A prior, and a way to fit it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// One sparse network: the mean of a few modes under the default prior.
    Em(Spike),
    /// A mode for each chain, under random weights on the rows and on the prior.
    Bootstrap(Spike),
    /// Mean-field variational Bayes for the default prior.
    Vb,
    /// The same for a horseshoe on whole units.
    Horseshoe,
    /// Monte Carlo dropout.
    Dropout,
}

impl Route {
    /// The number of chains at this `effort`.
    pub fn chains(self, effort: Effort) -> usize {
        let [quick, standard, thorough] = match self {
            Self::Em(_) => [1, 1, 1],
            Self::Bootstrap(_) => [8, 16, 48],
            Self::Vb | Self::Horseshoe | Self::Dropout => [2, 4, 8],
        };
        match effort {
            Effort::Quick => quick,
            Effort::Standard => standard,
            Effort::Thorough => thorough,
        }
    }

    /// The draws that each chain keeps.
    pub fn draws(self) -> usize {
        if self.finds_modes() { 1 } else { 20 }
    }

    fn finds_modes(self) -> bool {
        matches!(self, Self::Em(_) | Self::Bootstrap(_))
    }

    fn rule(self) -> Box<dyn Rule> {
        match self {
            Self::Em(spike) => Box::new(em::Em::new(spike, false)),
            Self::Bootstrap(spike) => Box::new(em::Em::new(spike, true)),
            Self::Vb | Self::Horseshoe => Box::new(vb::Vb::new()),
            Self::Dropout => Box::new(dropout::Dropout::default()),
        }
    }
}

/// The prior and the length of each chain.
#[derive(Clone, Debug)]
pub struct Settings {
    /// How to fit.
    pub route: Route,
    /// The prior.
    pub variant: Variant,
    /// The number of folds, which the chains take in turn.
    pub folds: usize,
    /// The random starts whose modes each chain joins into one network.
    pub starts: usize,
    /// The power on the likelihood.
    pub power: f32,
    /// The steps of both stages together.
    pub steps: usize,
    /// The rows in each step.
    pub batch: usize,
    /// The draws that each chain keeps.
    pub draws: usize,
}

impl Settings {
    /// The settings for `data` at this `effort`.
    pub fn new(
        data: &Data,
        heads: &[Likelihood],
        route: Route,
        effort: Effort,
        architecture: &Architecture,
    ) -> Self {
        let prior = DefaultPrior::new(data, heads, architecture);
        let variant = match route {
            Route::Em(_) | Route::Bootstrap(_) => Variant::for_modes(prior, heads),
            Route::Vb => Variant::spike_and_slab(prior),
            Route::Horseshoe => Variant::horseshoe(prior),
            Route::Dropout => Variant::dropout(prior, heads),
        };
        let length = match effort {
            Effort::Quick => 0.4,
            Effort::Standard => 1.0,
            Effort::Thorough => 2.0,
        };
        let chains = route.chains(effort);
        // A fold is scored by several of the bootstrap's modes together, as a new row will be.
        let folds = if matches!(route, Route::Bootstrap(_)) { chains / 4 } else { chains };
        let steps = (length * (0.2 * data.rows() as f32).max(3000.0)) as usize;
        let draws = route.draws();
        // The mean of a few modes has a much lower error than one. The doubled likelihood keeps
        // links that the path would cut before they had found their use.
        let (starts, power) = match (route, effort) {
            (Route::Em(_), Effort::Quick) => (1, 2.0),
            (Route::Em(_), Effort::Standard) => (4, 2.0),
            (Route::Em(_), Effort::Thorough) => (8, 2.0),
            _ => (1, 1.0),
        };
        Self { route, variant, folds, starts, power, steps, batch: 128, draws }
    }
}

/// Runs chain number `index`.
pub fn run(
    data: &Data,
    heads: &[Likelihood],
    settings: &Settings,
    seed: u64,
    index: usize,
    watch: &dyn Watch,
) -> Chain {
    let held_out = fold(data, index % settings.folds, settings.folds);
    let mut chain = fit((data, heads), settings, held_out, random(seed, index as u64), watch);
    // A half-fitted chain would spoil finished ones, but a model needs one draw.
    if chain.unseen.is_empty() && index > 0 {
        chain.draws.clear();
    }
    chain
}

/// Fits each of the settings' starts, side by side on the current pool, and pools their draws.
fn fit(
    (data, heads): (&Data, &[Likelihood]),
    settings: &Settings,
    held_out: Range<usize>,
    mut seeds: Random,
    watch: &dyn Watch,
) -> Chain {
    let Settings { route, starts, .. } = *settings;
    let weighted = match route {
        Route::Bootstrap(_) => Cow::Owned(reweighted(data, &mut seeds)),
        _ => Cow::Borrowed(data),
    };
    let seed: u64 = seeds.random();
    let lanes = rayon::current_num_threads().min(starts);
    let waves = starts.div_ceil(lanes);
    let mut fits: Vec<Fit> = Vec::new();
    for wave in 0..waves {
        let shares = wave as f64 / waves as f64..(wave + 1) as f64 / waves as f64;
        let descend = |start: usize| {
            let stream = random(seed, start as u64);
            descend((&weighted, heads), settings, held_out.clone(), stream, watch, shares.clone())
        };
        let wave = wave * lanes..starts.min((wave + 1) * lanes);
        fits.extend(parallel::map(wave, descend));
    }
    // A half-fitted start would spoil finished ones.
    let is_finished = fits.iter().any(|fit| fit.is_finished);
    fits.retain(|fit| fit.is_finished == is_finished);
    let pooled = |draws: fn(&Fit) -> &Vec<Draw>| match &fits[..] {
        [only] => draws(only).clone(),
        _ if !is_finished => draws(&fits[0]).clone(),
        _ => vec![average(&fits.iter().flat_map(draws).collect::<Vec<_>>())],
    };
    let (mut unseen, mut draws) = (pooled(|fit| &fit.unseen), pooled(|fit| &fit.draws));
    if !matches!(route, Route::Vb | Route::Horseshoe) {
        spread::settle(&mut unseen, &mut draws, data, heads, held_out.clone());
    }
    let unseen = unseen.into_iter().map(|draw| draw.network).filter(|_| is_finished).collect();
    Chain { draws, held_out, unseen }
}

/// The draws from before and from after a fit took in its held-out rows.
struct Fit {
    unseen: Vec<Draw>,
    draws: Vec<Draw>,
    /// Whether the first stage ran to its end.
    is_finished: bool,
}

/// Runs both stages from a small random network, as these `shares` of the work that `watch` follows.
fn descend(
    (data, heads): (&Data, &[Likelihood]),
    settings: &Settings,
    held_out: Range<usize>,
    mut random: Random,
    watch: &dyn Watch,
    shares: Range<f64>,
) -> Fit {
    let Settings { route, ref variant, power, steps, batch, draws, .. } = *settings;
    let mut objective = Objective::new(data, &variant.prior.blueprint, heads, held_out.clone());
    objective.least_squares = 0.5;
    let gates =
        start::first_gates(&mut objective, &variant.prior, &vec![0.0; variant.prior.blueprint.roles.len()]);
    let first = start::first_values(&variant.prior, gates, &mut random);
    let rule = (route.rule(), Batch { rows: batch, power });
    let mut descent = Descent::new(&mut objective, variant, rule, held_out, first, &mut random);
    let middle = shares.start + FIRST_STAGE * (shares.end - shares.start);
    let first_steps = (FIRST_STAGE * steps as f64) as usize;
    descent.explore(Clock { watch, shares: shares.start..middle, steps: first_steps, step: 0 });
    let (is_finished, unseen) = (!watch.stopped(), descent.draws(draws.div_ceil(2)));
    descent.absorb(Clock { watch, shares: middle..shares.end, steps: steps - first_steps, step: 0 });
    Fit { unseen, draws: descent.draws(draws), is_finished }
}

/// `data` with a weight of Exp(1) for each time that a row counts.
fn reweighted(data: &Data, random: &mut Random) -> Data {
    let weight = |row| Gamma::new(data.weight(row), 1.0).map_or(0.0, |sum| random.sample(sum));
    Data { weights: Some((0..data.rows()).map(weight).collect()), ..data.clone() }
}
