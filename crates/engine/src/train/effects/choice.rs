//! The prior on which regressors are members of the linear model, and the Gibbs step that changes them.

use std::ops::Range;

use rand::RngExt;

use super::regression::Regression;
use crate::{
    base::random::Random,
    prior::{default::DefaultPrior, effects::GATE_ODDS},
};

pub(super) struct Choice {
    /// For each regressor: its parameter, its place in `offered`, and its log odds in a column that is included anyway.
    pub(super) parameters: Vec<usize>,
    owners: Vec<usize>,
    own_odds: Vec<f64>,
    /// Its log odds of joining now: minus infinity for a member.
    log_odds: Vec<f64>,
    offered: Vec<Offered>,
}

/// One of the table's columns.
struct Offered {
    effects: Range<usize>,
    /// The regressor of its gate, if that is on offer.
    gate: Option<usize>,
    /// How many of its parts are on, its gate among them.
    parts: usize,
    log_entry_factor: f64,
}

impl Choice {
    /// The intercept of output number `mean` of those that decide a mean, and then its effects of these `columns`.
    pub(super) fn new(
        prior: &DefaultPrior,
        columns: &[usize],
        mean: usize,
        rate: f64,
        values: &[f32],
    ) -> Self {
        let effects = &prior.effects;
        let mut choice = Self {
            parameters: vec![effects.intercepts[mean]],
            owners: vec![0],
            own_odds: vec![0.0],
            log_odds: vec![f64::NEG_INFINITY],
            offered: Vec::new(),
        };
        for (owner, &column) in columns.iter().enumerate() {
            let first = choice.parameters.len();
            for regressor in effects.of(column) {
                choice.push(owner, regressor.parameter + mean, regressor.odds.ln(), values);
            }
            choice.offered.push(Offered {
                effects: first..choice.parameters.len(),
                gate: None,
                parts: effects.count(column, values) + usize::from(values[prior.gates[column].mean] != 0.0),
                log_entry_factor: effects.entry_factor(column, rate).ln(),
            });
            choice.refresh(owner);
        }
        choice
    }

    /// Adds the `gate` of the column at the place `owner`, with its log odds raised by `log_preference`.
    pub(super) fn add_gate(&mut self, owner: usize, gate: usize, log_preference: f64, values: &[f32]) {
        self.offered[owner].gate = Some(self.parameters.len());
        self.push(owner, gate, GATE_ODDS.ln() + log_preference, values);
        self.refresh(owner);
    }

    fn push(&mut self, owner: usize, parameter: usize, log_odds: f64, values: &[f32]) {
        self.parameters.push(parameter);
        self.owners.push(owner);
        self.own_odds.push(log_odds);
        self.log_odds.push(if values[parameter] != 0.0 { f64::NEG_INFINITY } else { 0.0 });
    }

    /// Half the time drops a member other than the intercept. Then draws from all states that lead to what is left.
    pub(super) fn step(&mut self, regression: &mut Regression, random: &mut Random) {
        if random.random() {
            if regression.size() == 1 {
                return;
            }
            self.set(regression.remove(random.random_range(1..regression.size())), false);
        }
        if let Some(member) = regression.choose(&self.log_odds, regression.size() as f64, random) {
            regression.add(member);
            self.set(member, true);
        }
    }

    fn set(&mut self, regressor: usize, is_member: bool) {
        let parts = &mut self.offered[self.owners[regressor]].parts;
        (*parts, self.log_odds[regressor]) =
            if is_member { (*parts + 1, f64::NEG_INFINITY) } else { (*parts - 1, 0.0) };
        self.refresh(self.owners[regressor]);
    }

    fn refresh(&mut self, owner: usize) {
        let Offered { ref effects, gate, parts, log_entry_factor } = self.offered[owner];
        for regressor in effects.clone().chain(gate) {
            if self.log_odds[regressor].is_finite() {
                self.log_odds[regressor] =
                    self.own_odds[regressor] + if parts == 0 { log_entry_factor } else { 0.0 };
            }
        }
    }
}
