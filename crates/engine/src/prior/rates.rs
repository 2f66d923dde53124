//! The chance that each parameter of the default prior is live, given the rest. Both samplers read it here.

use rand::RngExt;
use rand_distr::{Beta, StandardNormal};

use super::{
    blueprint::Role,
    default::{DefaultPrior, Inclusion},
    effects::GATE_ODDS,
};
use crate::base::random::Random;

/// The learned rates, and the odds that follow from them and from the main effects that are on.
#[derive(Clone, Debug)]
pub struct Rates {
    of_role: [f64; Role::ALL.len()],
    /// The odds of each gate of the mean, at the place of its parameter.
    of_gate: Vec<f64>,
}

impl Rates {
    /// The rates at their prior means, given the `values` of all parameters.
    pub fn new(prior: &DefaultPrior, values: &[f32]) -> Self {
        Self::at(prior, prior.inclusion.map(|inclusion| inclusion.mean().into()), values)
    }

    /// A draw of the learned rates, given the `values` of all parameters.
    pub fn draw(prior: &DefaultPrior, values: &[f32], random: &mut Random) -> Self {
        let mut counts = [[0.0; 2]; Role::ALL.len()];
        for (column, gates) in prior.gates.iter().enumerate() {
            let is_included = values[gates.mean] != 0.0 || prior.effects.count(column, values) > 0;
            counts[prior.blueprint.roles[gates.mean] as usize][usize::from(is_included)] += 1.0;
            if let Some(gate) = gates.noise {
                counts[Role::NoiseGate as usize][usize::from(values[gate] != 0.0)] += 1.0;
            }
        }
        Self::at(prior, posterior_rates(prior, counts, random), values)
    }

    fn at(prior: &DefaultPrior, of_role: [f64; Role::ALL.len()], values: &[f32]) -> Self {
        let mut of_gate = vec![0.0; prior.gates.iter().map(|gates| gates.mean + 1).max().unwrap_or(0)];
        for (column, gates) in prior.gates.iter().enumerate() {
            of_gate[gates.mean] = match prior.effects.count(column, values) {
                0 => GATE_ODDS * prior.effects.entry_factor(column, of_role[Role::Gate as usize]),
                _ => GATE_ODDS,
            };
        }
        Self { of_role, of_gate }
    }

    /// The chance that a column is included.
    pub fn of_columns(&self) -> f64 {
        self.of_role[Role::Gate as usize]
    }

    /// The odds that `parameter`, which has this `role` and `value`, is live. A main effect stays on or off, since
    /// only its own move changes that.
    pub fn odds(&self, parameter: usize, role: Role, value: f32) -> f64 {
        match role {
            Role::Gate => self.of_gate[parameter],
            Role::Effect if value != 0.0 => f64::INFINITY,
            _ => self.of_role[role as usize] / (1.0 - self.of_role[role as usize]),
        }
    }

    /// A value from the prior, for a parameter of this `role` that lies behind a factor.
    pub fn fresh(&self, role: Role, random: &mut Random) -> f32 {
        let is_live = f64::from(random.random::<f32>()) < self.of_role[role as usize];
        if is_live { random.sample(StandardNormal) } else { 0.0 }
    }
}

/// For each role, a rate given the `counts` of dead and of live parameters.
fn posterior_rates(
    prior: &DefaultPrior,
    counts: [[f64; 2]; Role::ALL.len()],
    random: &mut Random,
) -> [f64; Role::ALL.len()] {
    std::array::from_fn(|role| match (prior.inclusion[role], counts[role]) {
        (Inclusion::Fixed(rate), _) => rate.into(),
        (Inclusion::Beta(b), [dead, live]) => {
            let posterior = Beta::new(1.0 + live, f64::from(b) + dead).expect("the shapes are positive");
            random.sample(posterior).clamp(1e-12, 1.0 - 1e-12)
        }
    })
}

/// The value of every parameter, drawn from `prior`.
pub fn simulate(prior: &DefaultPrior, random: &mut Random) -> Vec<f32> {
    let rates = Rates { of_role: posterior_rates(prior, Default::default(), random), of_gate: Vec::new() };
    let (roles, effects) = (&prior.blueprint.roles, &prior.effects);
    let mut values: Vec<f32> = roles.iter().map(|&role| rates.fresh(role, random)).collect();
    let part = |odds: f64, random: &mut Random| {
        if random.random_bool(odds / (1.0 + odds)) { random.sample(StandardNormal) } else { 0.0 }
    };
    // So far a column's gate says whether it is included. Its parts are drawn until one of them is on.
    for (column, gates) in prior.gates.iter().enumerate() {
        let mut is_due = values[gates.mean] != 0.0;
        while is_due {
            if roles[gates.mean] == Role::Gate {
                values[gates.mean] = part(GATE_ODDS, random);
            }
            for regressor in effects.of(column) {
                values[effects.parameters(regressor)].fill_with(|| part(regressor.odds, random));
            }
            is_due = values[gates.mean] == 0.0 && effects.count(column, &values) == 0;
        }
    }
    values
}
