//! The training loop that all the optimisers share: Adam on minibatches, with a [`Rule`] for the prior.

use std::ops::Range;

use super::{Settings, columns};
use crate::{
    base::{data::Data, random::Random},
    likelihood::Likelihood,
    posterior::chain::Draw,
    prior::{
        blueprint::{Assembly, Role},
        variant::{Law, Variant},
    },
    train::{
        adam::Adam,
        objective::Objective,
        schedule::{Clock, Stage, Watch},
        start,
    },
};

/// The share of the steps that leave the fold out.
const FIRST_STAGE: f64 = 0.85;
/// The steps between reviews.
const BLOCK: usize = 20;
/// The first stage is cut into rounds. Columns may join after the early ones, and parameters may leave
/// after the later ones.
const ROUNDS: f32 = 12.0;
const SCOUTING_ROUNDS: f32 = 4.0;
/// A gate under this size counts as closed.
const COLLAPSED: f32 = 0.01;
/// Adam's largest step.
const RATE: f32 = 0.03;
/// The most held-out rows that the noise is measured on.
const MEASURED_ROWS: usize = 512;

/// What a rule sees of the fit. Everything of a parameter is in order of slot.
pub(super) struct View<'a> {
    pub(super) variant: &'a Variant,
    pub(super) assembly: &'a Assembly,
    pub(super) values: &'a [f32],
    /// The share of the first stage that is done.
    pub(super) done: f32,
    /// The standard error of a plain regression coefficient on these rows.
    pub(super) resolution: f32,
}

/// All that sets one route apart from another.
pub(super) trait Rule {
    /// The least noise to assume when the share `done` is done, as a share of the held-out error.
    fn noise_floor(&self, done: f32) -> f32;

    /// A factor on the likelihood's power that falls to 1. At its full strength from the start, a prior can
    /// flatten a network that has learned nothing yet.
    fn boost(&self, _done: f32) -> f32 {
        1.0
    }

    /// Follows a change of layout: slot `i` was number `origins[i]`, or is new.
    fn rearrange(&mut self, origins: &[Option<usize>], view: &View, random: &mut Random);

    /// Gets ready for a block of steps, or for a draw.
    fn review(&mut self, _view: &View, _random: &mut Random) {}

    /// The slots that can leave for good.
    fn spent(&mut self, _view: &View) -> Vec<usize> {
        Vec::new()
    }

    /// Whether the values are near a mode with exact zeros.
    fn is_at_mode(&self) -> bool {
        false
    }

    /// Turns a copy of the values into the point at which to take a gradient, or to draw a network.
    fn perturb(&mut self, _point: &mut [f32], _random: &mut Random) {}

    /// Moves `values`, given the `gradient` of the likelihood's part of the loss at the last point.
    fn step(&mut self, values: &mut [f32], gradient: &mut [f32], adam: &mut Adam, rate: f32);
}

/// The entries of `old` in a new layout, with `fresh()` for each newcomer.
pub(super) fn rearranged(old: &[f32], origins: &[Option<usize>], mut fresh: impl FnMut() -> f32) -> Vec<f32> {
    origins.iter().map(|origin| origin.map_or_else(&mut fresh, |origin| old[origin])).collect()
}

/// The draws from before and after a fit took in its held-out rows.
pub(super) struct Fit {
    pub(super) unseen: Vec<Draw>,
    pub(super) draws: Vec<Draw>,
    /// Whether the first stage ran to its end.
    pub(super) is_finished: bool,
}

/// One fit in progress.
pub(super) struct Descent<'a> {
    objective: Objective<'a>,
    settings: &'a Settings,
    heads: &'a [Likelihood],
    rule: Box<dyn Rule>,
    random: Random,
    held_out: Range<usize>,
    /// Each parameter's first value, or zero if it is out of play.
    first: Vec<f32>,
    values: Vec<f32>,
    /// The slots whose law is [`Law::One`].
    ones: Vec<usize>,
    point: Vec<f32>,
    gradient: Vec<f32>,
    adam: Adam,
    /// For each head, the held-out error if it is in the units of an output, or else 1.
    noises: Vec<f32>,
    total_weight: f32,
    done: f32,
}

impl<'a> Descent<'a> {
    /// A small random network, to be fitted to all rows but `held_out`.
    pub(super) fn new(
        (data, heads): (&'a Data, &'a [Likelihood]),
        settings: &'a Settings,
        held_out: Range<usize>,
        mut random: Random,
    ) -> Self {
        let variant = &settings.variant;
        let mut objective = Objective::new(data, &variant.prior.blueprint, heads, held_out.clone());
        objective.steadiness = 0.5;
        let known = |head: &Likelihood| if let Likelihood::Gaussian { sd } = *head { sd } else { 1.0 };
        let mut descent = Self {
            first: start::first_values(&objective, &variant.prior, &mut random),
            objective,
            settings,
            heads,
            rule: settings.route.rule(),
            random,
            held_out,
            values: Vec::new(),
            ones: Vec::new(),
            point: Vec::new(),
            gradient: Vec::new(),
            adam: Adam::new(0),
            noises: heads.iter().map(known).collect(),
            total_weight: (0..data.rows()).map(|row| data.weight(row)).sum(),
            done: 0.0,
        };
        descent.lay_out();
        descent
    }

    /// Runs both stages, as these `shares` of the work that `watch` follows.
    pub(super) fn run(mut self, watch: &dyn Watch, shares: Range<f64>) -> Fit {
        let Settings { steps, draws, .. } = *self.settings;
        let middle = shares.start + FIRST_STAGE * (shares.end - shares.start);
        let first_steps = (FIRST_STAGE * steps as f64) as usize;
        self.explore(Clock { watch, shares: shares.start..middle, steps: first_steps, step: 0 });
        let (is_finished, unseen) = (!watch.stopped(), self.draws(draws.div_ceil(2)));
        self.absorb(Clock { watch, shares: middle..shares.end, steps: steps - first_steps, step: 0 });
        Fit { unseen, draws: self.draws(draws), is_finished }
    }

    /// The first stage, which finds the network's structure without the held-out rows.
    fn explore(&mut self, mut clock: Clock) {
        let mut round = 0.0;
        while let Some(done) = clock.advance(Stage::Fitting, BLOCK) {
            self.done = done;
            if (done * ROUNDS).floor() > round {
                round = (done * ROUNDS).floor();
                if round < SCOUTING_ROUNDS { self.recruit() } else { self.prune() }
            }
            self.run_block(RATE * (2.0 * (1.0 - done)).min(1.0));
            self.measure_noise();
        }
    }

    /// The second stage, which takes in the held-out rows with smaller steps.
    fn absorb(&mut self, mut clock: Clock) {
        self.objective.leave_out(0..0);
        while let Some(done) = clock.advance(Stage::Fitting, BLOCK) {
            self.done = 1.0;
            self.run_block(RATE / 3.0 * (1.0 - done));
        }
    }

    /// `count` networks from the fit as it stands.
    fn draws(&mut self, count: usize) -> Vec<Draw> {
        let draw = |_| {
            self.consult(|rule, view, random| rule.review(view, random));
            self.choose_point();
            let links = self.objective.assembly.nonzero(&self.point);
            Draw { network: self.objective.network(&self.point).pruned(), links, width_multiplier: None }
        };
        (0..count).map(draw).collect()
    }

    fn run_block(&mut self, rate: f32) {
        let share = self.rule.noise_floor(self.done);
        let floored = self.heads.iter().zip(&self.noises).map(|(head, noise)| head.with_floor(share * noise));
        self.objective.heads = floored.collect();
        self.consult(|rule, view, random| rule.review(view, random));
        let power = self.settings.power * self.rule.boost(self.done);
        for _ in 0..BLOCK {
            self.choose_point();
            self.objective.gradient(&self.point, self.settings.batch, power, &mut self.gradient);
            self.ones.iter().for_each(|&slot| self.gradient[slot] = 0.0);
            self.rule.step(&mut self.values, &mut self.gradient, &mut self.adam, rate);
        }
    }

    fn choose_point(&mut self) {
        self.point.clone_from(&self.values);
        self.rule.perturb(&mut self.point, &mut self.random);
        self.ones.iter().for_each(|&slot| self.point[slot] = 1.0);
    }

    fn consult<T>(&mut self, ask: impl FnOnce(&mut dyn Rule, &View, &mut Random) -> T) -> T {
        let noise = self.noises.iter().copied().fold(f32::MAX, f32::min);
        let view = View {
            variant: &self.settings.variant,
            assembly: &self.objective.assembly,
            values: &self.values,
            done: self.done,
            resolution: noise / self.total_weight.sqrt(),
        };
        ask(self.rule.as_mut(), &view, &mut self.random)
    }

    /// Opens the gates of the columns that best explain the residuals.
    fn recruit(&mut self) {
        // A gate that has shrunk to nothing takes its links along, and no gradient brings them back. Closing
        // it lets it open again from its first values.
        let parameters = &self.objective.assembly.parameters;
        for (&parameter, value) in parameters.iter().zip(&self.values) {
            let variant = &self.settings.variant;
            if variant.role(parameter) == Role::Gate
                && variant.law(parameter) != Law::One
                && value.abs() < COLLAPSED
            {
                self.first[parameter as usize] = 0.0;
            }
        }
        self.lay_out();
        self.choose_point();
        self.objective.network(&self.point);
        for gate in start::missing_gates(&mut self.objective, &self.settings.variant.prior, &self.first) {
            self.first[gate] = 0.3;
        }
        self.lay_out();
    }

    fn prune(&mut self) {
        let mut spent = self.consult(|rule, view, random| {
            rule.review(view, random);
            rule.spent(view)
        });
        spent.iter().for_each(|&slot| self.values[slot] = 0.0);
        if self.rule.is_at_mode() {
            self.choose_point();
            spent.extend(columns::not_worth_their_links(&mut self.objective, &mut self.point));
        }
        for slot in spent {
            self.first[self.objective.assembly.parameters[slot] as usize] = 0.0;
        }
        self.lay_out();
    }

    /// Gives a slot to each parameter in play. Those that had one keep their state.
    fn lay_out(&mut self) {
        let before = self.objective.assembly.parameters.iter().copied().zip(0..);
        let before: std::collections::HashMap<u32, usize> = before.collect();
        self.objective.assemble(|parameter| self.first[parameter] != 0.0);
        let parameters = &self.objective.assembly.parameters;
        let origins: Vec<_> = parameters.iter().map(|parameter| before.get(parameter).copied()).collect();
        let value = |(origin, &parameter): (&Option<usize>, &u32)| {
            origin.map_or(self.first[parameter as usize], |origin| self.values[origin])
        };
        self.values = origins.iter().zip(parameters).map(value).collect();
        self.ones = (0..parameters.len())
            .filter(|&slot| self.settings.variant.law(parameters[slot]) == Law::One)
            .collect();
        self.adam.rearrange(&origins);
        self.consult(|rule, view, random| rule.rearrange(&origins, view, random));
    }

    /// Follows the error on held-out rows, since the network's own residuals understate the noise.
    fn measure_noise(&mut self) {
        let rows = self.held_out.start..self.held_out.end.min(self.held_out.start + MEASURED_ROWS);
        let is_number =
            |head: &Likelihood| matches!(head, Likelihood::Normal { .. } | Likelihood::Mixture { .. });
        if !self.heads.iter().any(is_number) {
            return;
        }
        let (outputs, mut first) = (self.objective.outputs(rows.clone()), 0);
        for (target, (head, noise)) in self.heads.iter().zip(&mut self.noises).enumerate() {
            if is_number(head) {
                let pairs =
                    outputs.column(first).iter().zip(&self.objective.data.y.column(target)[rows.clone()]);
                let error =
                    (pairs.map(|(mean, y)| (mean - y).powi(2)).sum::<f32>() / rows.len() as f32).sqrt();
                let ratio = (error / *noise).clamp(0.1, 10.0);
                *noise = (*noise * ratio.powf(if ratio < 1.0 { 0.3 } else { 0.1 })).max(1e-6);
            }
            first += head.outputs();
        }
    }
}
