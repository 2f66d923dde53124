//! The one descent, for the optimisers and for the sampler's start: Adam on minibatches, with a [`Rule`] for the prior.

use std::ops::Range;

use crate::{
    base::{data::Matrix, random::Random},
    likelihood::{self, Heads, Likelihood},
    posterior::chain::Draw,
    prior::{
        blueprint::{Assembly, Role},
        variant::{Law, Variant},
    },
    train::{
        adam::Adam,
        objective::Objective,
        pruning,
        schedule::{Clock, Stage},
        start,
    },
};

/// The steps between reviews.
const BLOCK: usize = 20;
/// The first stage is cut into rounds. Columns may join after the early ones, and parameters may leave
/// after the later ones.
const ROUNDS: f32 = 12.0;
const SCOUTING_ROUNDS: f32 = 4.0;
/// A gate under this size counts as closed.
const COLLAPSED: f32 = 0.01;
/// Adam's usual largest step.
pub(crate) const RATE: f32 = 0.03;
/// The most held-out rows that the noise and the loss are measured on.
pub(crate) const MEASURED_ROWS: usize = 1024;

/// What a rule sees of the fit. Everything of a parameter is in order of slot.
pub(crate) struct View<'a> {
    pub(crate) variant: &'a Variant,
    pub(crate) assembly: &'a Assembly,
    pub(crate) values: &'a [f32],
    /// The share of the first stage that is done.
    pub(crate) done: f32,
    /// The standard error of a plain regression coefficient on these rows.
    pub(crate) resolution: f32,
}

/// All that sets one route apart from another.
pub(crate) trait Rule {
    /// The least noise to assume when the share `done` is done, as a share of the held-out error.
    fn noise_floor(&self, done: f32) -> f32;

    /// Adam's largest step, when the held-out error is `noise`.
    fn rate(&self, _noise: f32) -> f32 {
        RATE
    }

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

/// The rows in each step, and the power on their likelihood.
#[derive(Clone, Copy)]
pub(crate) struct Batch {
    pub(crate) rows: usize,
    pub(crate) power: f32,
}

/// Where a descent ended. Both vectors cover every parameter, with zeros for those out of play.
pub(crate) struct End {
    pub(crate) values: Vec<f32>,
    /// The mean square of each gradient.
    pub(crate) squares: Vec<f32>,
    /// The least held-out error among the heads that learn their noise.
    pub(crate) noise: Option<f32>,
}

/// One fit in progress.
pub(crate) struct Descent<'a, 'b> {
    objective: &'b mut Objective<'a>,
    variant: &'b Variant,
    heads: Vec<Likelihood>,
    rule: Box<dyn Rule>,
    batch: Batch,
    random: &'b mut Random,
    held_out: Range<usize>,
    /// Each parameter's first value, or zero if it is out of play.
    first: Vec<f32>,
    values: Vec<f32>,
    /// The slots whose law is [`Law::Fixed`], with their values.
    fixed: Vec<(usize, f32)>,
    point: Vec<f32>,
    gradient: Vec<f32>,
    adam: Adam,
    /// For each head, the held-out error if it is in the units of an output, or else 1.
    noises: Vec<f32>,
    total_weight: f32,
    done: f32,
}

impl<'a, 'b> Descent<'a, 'b> {
    /// A descent from the values `first`. `objective` must leave out the rows `held_out`, which measure the noise.
    pub(crate) fn new(
        objective: &'b mut Objective<'a>,
        variant: &'b Variant,
        (rule, batch): (Box<dyn Rule>, Batch),
        held_out: Range<usize>,
        first: Vec<f32>,
        random: &'b mut Random,
    ) -> Self {
        let (data, heads) = (objective.data, objective.heads.clone());
        let (values, fixed, point, gradient) = Default::default();
        objective.assembly = Assembly::default();
        let mut descent = Self {
            noises: heads.iter().map(|head| head.known_sd().unwrap_or(1.0)).collect(),
            total_weight: (0..data.rows()).map(|row| data.weight(row)).sum(),
            objective,
            variant,
            heads,
            rule,
            batch,
            random,
            held_out,
            first,
            values,
            fixed,
            point,
            gradient,
            adam: Adam::new(0),
            done: 0.0,
        };
        descent.lay_out();
        descent
    }

    fn end(&mut self) -> End {
        self.choose_point();
        let spread = |slots: &[f32]| {
            let mut all = vec![0.0; self.first.len()];
            self.objective.assembly.scatter(slots, &mut all);
            all
        };
        let learned = self.heads.iter().zip(&self.noises).filter(|(head, _)| head.has_floor());
        End {
            values: spread(&self.point),
            squares: spread(&self.adam.mean_squares().collect::<Vec<_>>()),
            noise: learned.map(|(_, &noise)| noise).reduce(f32::min),
        }
    }

    /// The first stage, which finds the network's structure without the held-out rows.
    pub(crate) fn explore(&mut self, mut clock: Clock) {
        while self.explore_block(&mut clock).is_some() {}
    }

    /// The point of the first stage with the least held-out loss.
    pub(crate) fn best(mut self, mut clock: Clock) -> End {
        let (mut best, mut least) = (self.end(), f64::INFINITY);
        while let Some(outputs) = self.explore_block(&mut clock) {
            // Under an early floor, a learned noise that has sunk to nothing would look as good as any.
            let heads = self.floored(1.0);
            let loss = likelihood::loss(&heads, self.objective.data, self.measured_rows(), outputs.values())
                + self.objective.group_penalty(self.measured_rows());
            if loss < least {
                (best, least) = (self.end(), loss);
            }
        }
        best
    }

    /// Runs a block of the first stage, if any is left, and gives the outputs on the rows that are measured.
    fn explore_block(&mut self, clock: &mut Clock) -> Option<Matrix> {
        let round = (self.done * ROUNDS).floor();
        self.done = clock.advance(Stage::Fitting, BLOCK)?;
        // A fit that is late from the start has taken no step yet to judge columns by.
        if (self.done * ROUNDS).floor() > round && !self.point.is_empty() {
            if self.done * ROUNDS < SCOUTING_ROUNDS { self.recruit() } else { self.prune() }
        }
        self.run_block(self.rule.rate(self.least_noise()) * (2.0 * (1.0 - self.done)).min(1.0));
        let outputs = self.objective.outputs(self.measured_rows());
        self.measure_noise(&outputs);
        Some(outputs)
    }

    fn measured_rows(&self) -> Range<usize> {
        self.held_out.start..self.held_out.end.min(self.held_out.start + MEASURED_ROWS)
    }

    /// The second stage, which takes in the held-out rows with smaller steps.
    pub(crate) fn absorb(&mut self, mut clock: Clock) {
        self.objective.leave_out(0..0);
        while let Some(done) = clock.advance(Stage::Fitting, BLOCK) {
            self.done = 1.0;
            self.run_block(RATE / 3.0 * (1.0 - done));
        }
    }

    /// `count` networks from the fit as it stands.
    pub(crate) fn draws(&mut self, count: usize) -> Vec<Draw> {
        let draw = |_| {
            self.consult(|rule, view, random| rule.review(view, random));
            self.choose_point();
            let links = self.objective.assembly.nonzero(&self.point);
            Draw { network: self.objective.network(&self.point).pruned(), links, ..Draw::default() }
        };
        (0..count).map(draw).collect()
    }

    /// The heads under the floor that the noise has when the share `done` is done.
    fn floored(&self, done: f32) -> Vec<Likelihood> {
        let share = self.rule.noise_floor(done);
        self.heads.iter().zip(&self.noises).map(|(head, noise)| head.with_floor(share * noise)).collect()
    }

    fn run_block(&mut self, rate: f32) {
        self.objective.heads = self.floored(self.done);
        self.consult(|rule, view, random| rule.review(view, random));
        let power = self.batch.power * self.rule.boost(self.done);
        for _ in 0..BLOCK {
            self.choose_point();
            self.objective.gradient(&self.point, self.batch.rows, power, &mut self.gradient);
            self.fixed.iter().for_each(|&(slot, _)| self.gradient[slot] = 0.0);
            self.rule.step(&mut self.values, &mut self.gradient, &mut self.adam, rate);
        }
    }

    fn choose_point(&mut self) {
        self.point.clone_from(&self.values);
        self.rule.perturb(&mut self.point, self.random);
        self.fixed.iter().for_each(|&(slot, value)| self.point[slot] = value);
    }

    fn least_noise(&self) -> f32 {
        self.noises.iter().copied().fold(f32::MAX, f32::min)
    }

    fn consult<T>(&mut self, ask: impl FnOnce(&mut dyn Rule, &View, &mut Random) -> T) -> T {
        let view = View {
            variant: self.variant,
            assembly: &self.objective.assembly,
            values: &self.values,
            done: self.done,
            resolution: self.least_noise() / self.total_weight.sqrt(),
        };
        ask(self.rule.as_mut(), &view, self.random)
    }

    /// Opens the gates of the columns that best explain the residuals.
    fn recruit(&mut self) {
        // A gate that has shrunk to nothing takes its links along, and no gradient brings them back. Closing
        // it lets it open again from its first values.
        let parameters = &self.objective.assembly.parameters;
        for (&parameter, value) in parameters.iter().zip(&self.values) {
            if self.variant.role(parameter) == Role::Gate
                && !matches!(self.variant.law(parameter), Law::Fixed(_))
                && value.abs() < COLLAPSED
            {
                self.first[parameter as usize] = 0.0;
            }
        }
        self.lay_out();
        self.choose_point();
        self.objective.network(&self.point);
        for gate in start::missing_gates(self.objective, &self.variant.prior, &self.first) {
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
            spent.extend(pruning::not_worth_their_links(self.objective, &mut self.point));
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
        let fixed = |(slot, &parameter): (usize, &u32)| {
            if let Law::Fixed(value) = self.variant.law(parameter) { Some((slot, value)) } else { None }
        };
        self.fixed = parameters.iter().enumerate().filter_map(fixed).collect();
        self.adam.rearrange(&origins);
        self.consult(|rule, view, random| rule.rearrange(&origins, view, random));
    }

    /// Follows the error on held-out rows, since the network's own residuals understate the noise.
    fn measure_noise(&mut self, outputs: &Matrix) {
        let rows = self.measured_rows();
        for head in Heads::new(&self.heads).iter().filter(|head| head.likelihood.has_floor()) {
            let y = &self.objective.data.y.column(head.target)[rows.clone()];
            let squares = outputs.column(head.means.start).iter().zip(y).map(|(mean, y)| (mean - y).powi(2));
            let noise = &mut self.noises[head.target];
            let ratio = ((squares.sum::<f32>() / rows.len() as f32).sqrt() / *noise).clamp(0.1, 10.0);
            *noise = (*noise * ratio.powf(if ratio < 1.0 { 0.3 } else { 0.1 })).max(1e-6);
        }
    }
}
