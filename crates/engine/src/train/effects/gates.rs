//! Gates as regressors, so that they open, close and trade places with main effects in the same move.
//!
//! On a long table a doubtful column moves the mean so little that the mean is nearly linear in its gate. Gradient
//! steps would take many passes over the rows to close such a gate, and longer to hand its signal to an effect.

use rand::{RngExt, seq::IndexedRandom};

use super::Site;
use crate::{
    base::random::Random,
    network::{Network, passes::Evaluator},
    prior::{
        blueprint::{Assembly, Role},
        default::DefaultPrior,
    },
};

/// An open gate is faint if it moves the mean by fewer standard errors than one of these, drawn for each move.
const BARS: [f32; 3] = [5.0, 10.0, 20.0];
/// The rows on which that is judged.
const JUDGED_ROWS: usize = 128;
/// About how many faint gates a move offers at most, and how many closed ones. Each costs a pass over the table.
const FAINT: f64 = 5.0;
const CLOSED: f64 = 1.5;

/// What a chain has learned about which gates to offer. It does not read the present state, so a move and its
/// reverse share it.
#[derive(Default)]
pub(super) struct Habit {
    /// The curvature of the loss in a shift of the mean.
    information: f32,
    /// The number of faint gates.
    faint: f64,
    /// Whether it has stopped learning.
    pub(super) is_fixed: bool,
}

impl Habit {
    /// Moves this `share` of the way to what the move that made `offer` met.
    pub(super) fn follow(&mut self, offer: &Offer, curvatures: &[f32], share: f32) {
        let share = if self.is_fixed && self.information > 0.0 { 0.0 } else { share };
        self.information += share * (curvatures.iter().sum::<f32>() - self.information);
        self.faint += f64::from(share) * (offer.faint as f64 - self.faint);
    }
}

/// The gates that one move may change.
pub(super) struct Offer<'a> {
    prior: &'a DefaultPrior,
    /// For each gate: the place of its column among those on offer, and its slot.
    pub(super) gates: Vec<(usize, usize)>,
    /// The log of how much likelier a gate is to be offered when faint than when closed. Its odds must allow for that.
    pub(super) log_preference: f64,
    /// The network with those gates in play, and the value in each slot.
    assembly: Assembly,
    values: Vec<f32>,
    /// The mean square change in the output that makes a gate strong, and the gates that are.
    bar: f32,
    strong: Vec<usize>,
    faint: usize,
}

impl<'a> Offer<'a> {
    /// Picks among the gates of `columns`. What a closed one hides among the `values` is drawn afresh.
    pub(super) fn new(
        (prior, habit): (&'a DefaultPrior, &Habit),
        site: &Site,
        columns: &[usize],
        values: &mut [f32],
        random: &mut Random,
    ) -> Self {
        let (blueprint, mut assembly) = (&prior.blueprint, Assembly::default());
        let mut exposed = vec![false; values.len()];
        assembly.build(blueprint, |parameter| {
            exposed[parameter] = true;
            blueprint.is_live(parameter, values[parameter])
        });
        let bar = BARS.choose(random).expect("there are some").powi(2);
        let bar = if habit.information > 0.0 { bar / habit.information } else { 0.0 };
        let if_faint = (FAINT / habit.faint).min(1.0);
        let if_closed = (CLOSED / columns.len() as f64).min(if_faint);
        let mut offer = Self {
            prior,
            gates: Vec::new(),
            log_preference: (if_faint / if_closed).ln(),
            values: assembly.gather(values),
            assembly,
            bar,
            strong: Vec::new(),
            faint: 0,
        };
        offer.strong = offer.strong_gates(site, offer.values.clone());

        let mut chosen = Vec::new();
        for (owner, gate) in columns.iter().map(|&column| prior.gates[column].mean).enumerate() {
            if blueprint.roles[gate] == Role::Gate
                && !offer.strong.contains(&gate)
                && !site.held_open.contains(&gate)
            {
                offer.faint += usize::from(values[gate] != 0.0);
                if random.random_bool(if values[gate] != 0.0 { if_faint } else { if_closed }) {
                    chosen.push((owner, gate));
                }
            }
        }
        let (mut slots, gates) = (0, &mut offer.gates);
        offer.assembly.build(blueprint, |parameter| {
            let role = blueprint.roles[parameter];
            if !exposed[parameter] {
                values[parameter] = site.rates.fresh(role, random);
            }
            let owner = if role == Role::Gate { chosen.iter().find(|it| it.1 == parameter) } else { None };
            gates.extend(owner.map(|&(owner, _)| (owner, slots)));
            let is_in_play = owner.is_some() || blueprint.is_live(parameter, values[parameter]);
            slots += usize::from(is_in_play);
            is_in_play
        });
        offer.values = offer.assembly.gather(values);
        offer
    }

    /// The network with the gates on offer at these `settings`.
    pub(super) fn network(&mut self, settings: &[f32]) -> Network {
        self.assembly.set(&self.prior.blueprint, &self.values_at(settings));
        self.assembly.network.pruned()
    }

    /// Whether a move from these `settings` could make the same offer.
    pub(super) fn is_reversible(&mut self, site: &Site, settings: &[f32]) -> bool {
        self.strong_gates(site, self.values_at(settings)) == self.strong
    }

    fn values_at(&self, settings: &[f32]) -> Vec<f32> {
        let mut values = self.values.clone();
        self.gates.iter().zip(settings).for_each(|(&(_, slot), &setting)| values[slot] = setting);
        values
    }

    fn strong_gates(&mut self, site: &Site, mut values: Vec<f32>) -> Vec<usize> {
        let (blueprint, rows) = (&self.prior.blueprint, site.data.rows().min(JUDGED_ROWS));
        let parameters = self.assembly.parameters.iter().map(|&parameter| parameter as usize).enumerate();
        let mut open: Vec<(usize, usize)> = parameters
            .filter(|&(slot, it)| blueprint.roles[it] == Role::Gate && values[slot] != 0.0)
            .collect();
        let mut evaluator = Evaluator::new();
        let mut outputs = |values: &[f32]| {
            self.assembly.set(blueprint, values);
            evaluator.outputs(&self.assembly.network, &site.data.x, 0..rows)
        };
        let whole = outputs(&values);
        open.retain(|&(slot, _)| {
            let setting = std::mem::take(&mut values[slot]);
            let without = outputs(&values);
            values[slot] = setting;
            let squares = whole.column(0).iter().zip(without.column(0)).map(|(a, b)| (a - b).powi(2));
            squares.sum::<f32>() > self.bar * rows as f32
        });
        open.into_iter().map(|(_, gate)| gate).collect()
    }
}
