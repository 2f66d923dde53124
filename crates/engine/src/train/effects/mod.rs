//! The move that chooses main effects, and faint gates with them. Both samplers use it.
//!
//! With the network held still, and a quadratic in place of the loss, the effects are a linear model whose
//! coefficients integrate out. Each Gibbs step drops one and redraws it from all regressors, or none, by their exact
//! odds: Bach's search for the best neuron, among linear ones. A Metropolis test on the true loss ends the move.

mod choice;
mod design;
mod gates;
mod pinned;
mod quadratic;
mod regression;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rand::{RngExt, seq::SliceRandom};

use self::{
    choice::Choice,
    design::Design,
    gates::{Habit, Offer},
    quadratic::{Anchor, Outputs, Quadratic},
    regression::Regression,
};
use crate::{
    base::{
        data::{Data, Matrix},
        linear::widen,
        random::Random,
    },
    likelihood::{self, Heads, Likelihood},
    network::{Network, passes::Evaluator},
    prior::{default::DefaultPrior, rates::Rates},
    train::groups::GroupEffects,
};

/// The most cells in a design. A larger table offers each move a random part of its columns.
const MOST_CELLS: usize = 1 << 22;
/// A move makes up to two to this power of Gibbs steps. Short moves pass the test where long ones would not.
const LONGEST: u32 = 6;
/// That number is multiplied by the rows over this, since the quadratic gets better as the passes get dearer.
const ROWS_PER_STEP: usize = 1000;
const MOST_STEPS: usize = 256;

/// What a chain keeps between moves.
pub(crate) struct EffectMove<'a> {
    prior: &'a DefaultPrior,
    anchor: Anchor,
    has_run: bool,
    /// The columns on offer, and their regressors' values.
    columns: Vec<usize>,
    design: Design,
    /// None if gates stay as they are.
    habit: Option<Habit>,
    /// The gates that the last move opened, each with the curvature of the loss in it.
    pub(crate) opened: Vec<(usize, f32)>,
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
    /// Gates that may not close yet.
    pub(crate) held_open: &'a [usize],
}

impl Site<'_> {
    /// The outputs of `network` on the two stretches of rows in use, and then on those left out.
    fn outputs(&self, network: &Network) -> Outputs {
        let (mut evaluator, left_out) = (Evaluator::new(), &self.left_out);
        let on = |rows: Range<usize>| {
            let mut outputs = evaluator.outputs(network, &self.data.x, rows.clone());
            self.groups.inspect(|groups| groups.shift(rows.clone(), outputs.values_mut(), rows.len()));
            (rows, outputs)
        };
        [0..left_out.start, left_out.end..self.data.rows(), left_out.clone()].map(on).into()
    }

    fn loss(&self, outputs: &Outputs) -> f64 {
        let on = |(rows, outputs): &(Range<usize>, Matrix)| {
            likelihood::loss(self.heads, self.data, rows.clone(), outputs.values())
        };
        outputs[..2].iter().map(on).sum()
    }
}

impl<'a> EffectMove<'a> {
    /// A move that changes no gate.
    pub(crate) fn new(prior: &'a DefaultPrior, rows: usize, heads: &[Likelihood]) -> Self {
        let anchor = Anchor::new(rows, heads, &prior.blueprint.centres);
        let (columns, design, habit, opened) = Default::default();
        Self { prior, anchor, has_run: false, columns, design, habit, opened }
    }

    /// One that changes them too, if a single output decides the mean: a gate moves all such outputs at once.
    pub(crate) fn with_gates(self) -> Self {
        Self { habit: (self.prior.effects.intercepts.len() == 1).then(Habit::default), ..self }
    }

    /// From now on, which gates are offered depends on nothing that the chain does.
    pub(crate) fn fix_habit(&mut self) {
        self.habit.iter_mut().for_each(|habit| habit.is_fixed = true);
    }

    pub(crate) fn moves_gates(&self) -> bool {
        self.habit.is_some()
    }

    /// Tries to change the effects and the intercept of one output among the `values` of all parameters, and says
    /// whether it did. Then what it has learned moves by the share `learning` towards the state before the move.
    pub(crate) fn run(
        &mut self,
        site: &Site,
        values: &mut [f32],
        learning: f32,
        random: &mut Random,
    ) -> bool {
        let (prior, &Site { data, heads, .. }) = (self.prior, site);
        self.opened.clear();
        if prior.effects.columns.is_empty() {
            return false;
        }
        if self.columns.len() < prior.gates.len() {
            self.offer(data, random);
        }
        let mean = random.random_range(0..prior.effects.intercepts.len());
        let output = Heads::new(heads).means().nth(mean).expect("each has an intercept");
        let mut choice = Choice::new(prior, &self.columns, mean, site.rates.of_columns(), values);
        let effects = choice.parameters.len();
        let mut offer =
            self.habit.as_ref().map(|it| Offer::new((prior, it), site, &self.columns, values, random));
        if let Some(offer) = &offer {
            for &(owner, _) in &offer.gates {
                choice.add_gate(owner, prior.gates[self.columns[owner]].mean, offer.log_preference, values);
            }
        }
        let old: Vec<f32> = choice.parameters.iter().map(|&parameter| values[parameter]).collect();
        let is_any_open = |coefficients: &[f32]| coefficients[effects..].iter().any(|&gate| gate != 0.0);

        // The linear model starts from the network with the gates on offer closed, which a move and its reverse share.
        let mut base = site.outputs(site.network);
        let old_loss = site.loss(&base);
        if let Some(offer) = &mut offer {
            if is_any_open(&old) {
                base = site.outputs(&offer.network(&vec![0.0; offer.gates.len()]));
            }
            add_secants(&mut self.design, offer, site, &base);
        }
        let learning = if std::mem::replace(&mut self.has_run, true) {
            learning
        } else {
            self.anchor.follow(heads, &base, 1.0);
            1.0
        };
        let quadratic = self.anchor.quadratic((data, heads), &base[..2], (mean, output));
        self.anchor.follow(heads, &base, learning);
        let pinned =
            site.groups.map(|it| pinned::pinned((&self.design, &quadratic), (it, mean), &site.left_out));
        let (design, whole) =
            pinned.as_ref().map_or((&self.design, &quadratic), |(design, whole)| (design, whole));
        let (new, curvatures) = propose((design, whole), &mut choice, (&old, effects), random);

        let sum = |coefficients: &[f32], among: Range<usize>| design.combine(members(coefficients, among));
        let changes: Vec<f32> = new.iter().zip(&old).map(|(new, old)| new - old).collect();
        let shifts = sum(&changes, 0..effects);
        let mut foreseen = sum(&new, effects..new.len());
        foreseen.iter_mut().zip(&shifts).for_each(|(sum, shift)| *sum += shift);
        let foreseen_rise = quadratic.rise(&foreseen) - quadratic.rise(&sum(&old, effects..old.len()));
        self.design.pop(new.len() - effects);

        let (mut outputs, mut is_reversible) = (base, true);
        if let Some((offer, habit)) = offer.as_mut().zip(self.habit.as_mut()) {
            habit.follow(offer, &quadratic.curvatures, learning);
            is_reversible = new[effects..] == old[effects..] || offer.is_reversible(site, &new[effects..]);
            if is_any_open(&new) {
                outputs = site.outputs(&offer.network(&new[effects..]));
            }
        }
        for (rows, outputs) in &mut outputs {
            let cells = outputs.column_mut(output).iter_mut().zip(&shifts[rows.clone()]);
            cells.for_each(|(cell, shift)| *cell += shift);
        }
        let excess = site.loss(&outputs) - old_loss - foreseen_rise;
        let is_accepted = is_reversible && random.random::<f64>().ln() < -excess;
        if is_accepted {
            choice.parameters.iter().zip(&new).for_each(|(&parameter, &value)| values[parameter] = value);
            let opened = (effects..new.len()).filter(|&at| old[at] == 0.0 && new[at] != 0.0);
            self.opened.extend(opened.map(|at| (choice.parameters[at], curvatures[at - effects] as f32)));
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
            cells += data.rows() * self.prior.effects.by_shape(column).count();
            has_room
        });
        self.design = Design::new(data, self.prior, &self.columns);
    }
}

/// Adds to `design` how fast the mean moves from `base` with each gate of `offer`, over a few standard errors.
fn add_secants(design: &mut Design, offer: &mut Offer, site: &Site, base: &Outputs) {
    let reach = (4.0 / (site.data.rows() as f32).sqrt()).min(0.5);
    for gate in 0..offer.gates.len() {
        let mut settings = vec![0.0; offer.gates.len()];
        settings[gate] = reach;
        let mut secants = vec![0.0; design.rows];
        for ((rows, opened), (_, closed)) in site.outputs(&offer.network(&settings)).iter().zip(base) {
            let changes = opened.column(0).iter().zip(closed.column(0));
            secants[rows.clone()].iter_mut().zip(changes).for_each(|(it, (a, b))| *it = (a - b) / reach);
        }
        design.push(secants.into_iter(), [1.0]);
    }
}

/// The regressors `among` these whose coefficients are not zero, each with its coefficient.
fn members(coefficients: &[f32], among: Range<usize>) -> impl Iterator<Item = (usize, f32)> {
    among.map(|at| (at, coefficients[at])).filter(|&(_, coefficient)| coefficient != 0.0)
}

/// The coefficient of every regressor after some Gibbs steps from `old`, and the curvature in each of those that
/// follow the `effects`. The quadratic's slopes are taken with those at zero.
fn propose(
    (design, quadratic): (&Design, &Quadratic),
    choice: &mut Choice,
    (old, effects): (&[f32], usize),
    random: &mut Random,
) -> (Vec<f32>, Vec<f64>) {
    let before = design.combine(members(old, 0..effects));
    let curvatures = widen(&quadratic.curvatures);
    let pull = |row: usize| curvatures[row] * f64::from(before[row]) - f64::from(quadratic.slopes[row]);
    let mut regression =
        Regression::new(design, &curvatures, &(0..before.len()).map(pull).collect::<Vec<_>>());
    let of_gates = regression.precisions[effects..].to_vec();
    regression.add(0);
    members(old, 1..old.len()).for_each(|(member, _)| regression.add(member));
    let steps = (design.rows / ROWS_PER_STEP).max(1) << random.random_range(0..=LONGEST);
    for _ in 0..steps.min(MOST_STEPS) {
        choice.step(&mut regression, random);
    }
    let mut new = vec![0.0; old.len()];
    regression.draw(random).into_iter().for_each(|(member, value)| new[member] = value);
    (new, of_gates)
}
