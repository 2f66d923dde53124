//! The move that chooses main effects. Both samplers use it.
//!
//! With the network held still, and a quadratic in place of the loss, the effects are a linear model whose
//! coefficients integrate out. Each Gibbs step drops one and redraws it from all regressors, or none, by their exact
//! odds: Bach's search for the best neuron, among linear ones. A Metropolis test on the true loss ends the move.

mod design;
mod pinned;
mod quadratic;
mod regression;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rand::{RngExt, seq::SliceRandom};

use self::{
    design::Design,
    quadratic::{Anchor, Outputs},
    regression::Regression,
};
use crate::{
    base::{data::Data, random::Random},
    likelihood::{self, Heads, Likelihood},
    network::{Network, passes::Evaluator},
    prior::{default::DefaultPrior, rates::Rates},
    train::groups::GroupEffects,
};

/// The most cells in a design. A larger table offers each move a random part of its columns.
const MOST_CELLS: usize = 1 << 21;
/// A move makes up to two to this power of Gibbs steps. Short moves pass the test where long ones would not.
const LONGEST: u32 = 6;

/// What a chain keeps between moves.
pub(crate) struct EffectMove<'a> {
    prior: &'a DefaultPrior,
    anchor: Anchor,
    /// The columns on offer, and their regressors' values.
    columns: Vec<usize>,
    design: Design,
}

/// Where a chain stands.
pub(crate) struct Site<'a> {
    pub(crate) data: &'a Data,
    pub(crate) heads: &'a [Likelihood],
    pub(crate) left_out: Range<usize>,
    pub(crate) network: &'a Network,
    pub(crate) rates: &'a Rates,
    /// They must have followed the network.
    pub(crate) groups: Option<&'a GroupEffects<'a>>,
}

impl<'a> EffectMove<'a> {
    pub(crate) fn new(prior: &'a DefaultPrior, rows: usize, heads: &[Likelihood]) -> Self {
        let anchor = Anchor::new(rows, heads, &prior.blueprint.centres);
        Self { prior, anchor, columns: Vec::new(), design: Design { width: 1, cells: Vec::new() } }
    }

    /// Tries to change the effects and the intercept of one output among the `values` of all parameters, and says
    /// whether it did. Then its quadratic's anchor moves by the share `learning` towards the state before the move.
    pub(crate) fn run(
        &mut self,
        site: &Site,
        values: &mut [f32],
        learning: f32,
        random: &mut Random,
    ) -> bool {
        let &Site { data, heads, network, .. } = site;
        if self.prior.effects.columns.is_empty() {
            return false;
        }
        if self.columns.len() < self.prior.gates.len() {
            self.offer(data, random);
        }
        let mut evaluator = Evaluator::new();
        let stretches = [0..site.left_out.start, site.left_out.end..data.rows(), site.left_out.clone()];
        let mut outputs: Outputs =
            stretches.map(|rows| (rows.clone(), evaluator.outputs(network, &data.x, rows))).into();
        for (rows, outputs) in &mut outputs {
            site.groups.inspect(|groups| groups.shift(rows.clone(), outputs.values_mut(), rows.len()));
        }
        let mean = random.random_range(0..self.prior.effects.intercepts.len());
        let output = Heads::new(heads).means().nth(mean).expect("each has an intercept");
        let quadratic = self.anchor.quadratic((data, heads), &outputs[..2], (mean, output));
        self.anchor.follow(heads, &outputs, learning);
        let pinned =
            site.groups.map(|it| pinned::pinned((&self.design, &quadratic), it.pins(mean), &site.left_out));
        let (design, whole) =
            pinned.as_ref().map_or((&self.design, &quadratic), |(design, whole)| (design, whole));

        let mut choice = Choice::new(self.prior, &self.columns, mean, site.rates.of_columns(), values);
        let old: Vec<(usize, f32)> = (choice.parameters.iter().map(|&it| values[it]).enumerate())
            .filter(|&(at, value)| at == 0 || value != 0.0)
            .collect();
        let before = design.combine(&old);
        let pull = |row: usize| {
            f64::from(whole.curvatures[row]) * f64::from(before[row]) - f64::from(whole.slopes[row])
        };
        let pulls: Vec<f64> = (0..before.len()).map(pull).collect();
        let mut regression = Regression::new(design, &whole.curvatures, &pulls);
        old.iter().for_each(|&(member, _)| regression.add(member));
        for _ in 0..1 << random.random_range(0..=LONGEST) {
            choice.step(&mut regression, random);
        }
        let new = regression.draw(random);

        let mut shifts = design.combine(&new);
        shifts.iter_mut().zip(&before).for_each(|(shift, before)| *shift -= before);
        let mut rise = 0.0;
        for (rows, mut outputs) in outputs.into_iter().take(2) {
            rise -= likelihood::loss(heads, data, rows.clone(), outputs.values());
            outputs
                .column_mut(output)
                .iter_mut()
                .zip(&shifts[rows.clone()])
                .for_each(|(it, shift)| *it += shift);
            rise += likelihood::loss(heads, data, rows, outputs.values());
        }
        let is_accepted = random.random::<f64>().ln() < quadratic.rise(&shifts) - rise;
        if is_accepted {
            old.iter().for_each(|&(member, _)| values[choice.parameters[member]] = 0.0);
            new.iter().for_each(|&(member, value)| values[choice.parameters[member]] = value);
        }
        is_accepted
    }

    /// Picks as many columns as fit in a design, whatever the state.
    fn offer(&mut self, data: &Data, random: &mut Random) {
        self.columns = (0..self.prior.gates.len()).collect();
        self.columns.shuffle(random);
        let mut cells = 0;
        self.columns.retain(|&column| {
            let has_room = cells < MOST_CELLS;
            cells += data.rows() * self.prior.effects.of(column).len();
            has_room
        });
        self.design = Design::new(data, self.prior, &self.columns);
    }
}

/// The prior on which columns of a design are members.
struct Choice {
    /// For each column of the design: its parameter, its place in `offered`, and its log odds in a column that is
    /// included anyway.
    parameters: Vec<usize>,
    owners: Vec<usize>,
    own_odds: Vec<f64>,
    /// Its log odds of joining now: minus infinity for a member.
    log_odds: Vec<f64>,
    offered: Vec<Offered>,
}

/// One of the table's columns.
struct Offered {
    regressors: Range<usize>,
    /// How many of its parts are on, its gate among them.
    parts: usize,
    log_entry_factor: f64,
}

impl Choice {
    fn new(prior: &DefaultPrior, columns: &[usize], mean: usize, rate: f64, values: &[f32]) -> Self {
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
                let is_member = values[regressor.parameter + mean] != 0.0;
                choice.parameters.push(regressor.parameter + mean);
                choice.owners.push(owner);
                choice.own_odds.push(regressor.odds.ln());
                choice.log_odds.push(if is_member { f64::NEG_INFINITY } else { 0.0 });
            }
            choice.offered.push(Offered {
                regressors: first..choice.parameters.len(),
                parts: effects.count(column, values) + usize::from(values[prior.gates[column].mean] != 0.0),
                log_entry_factor: effects.entry_factor(column, rate).ln(),
            });
            choice.refresh(owner);
        }
        choice
    }

    /// Half the time drops a member other than the intercept. Then draws from all states that lead to what is left.
    fn step(&mut self, regression: &mut Regression, random: &mut Random) {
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
        let Offered { ref regressors, parts, log_entry_factor } = self.offered[owner];
        for regressor in regressors.clone() {
            if self.log_odds[regressor].is_finite() {
                self.log_odds[regressor] =
                    self.own_odds[regressor] + if parts == 0 { log_entry_factor } else { 0.0 };
            }
        }
    }
}
