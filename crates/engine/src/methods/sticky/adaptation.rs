//! What a chain learns about how to step: the step size and each parameter's mass.

use super::constants::{BATCH, BLOCK, FRICTION, MOST_HEAT};
use crate::{
    prior::{
        blueprint::{Blueprint, Destination, Group, Role, Spike},
        default::DefaultPrior,
    },
    train::objective::Objective,
};

pub(super) struct Adaptation {
    pub(super) step_size: f32,
    longest_step: f32,
    heat: f32,
    jitter: f32,
    /// For every parameter, the mean square of its gradient over its squared gain. Zero is unknown.
    pub(super) masses: Vec<f32>,
    /// For each role, the mass of a newcomer.
    pub(super) usual_masses: [f32; Role::ALL.len()],
    pub(super) gains: Gains,
}

impl Adaptation {
    /// Starts from the mean `squares` of the gradients at `values`.
    pub(super) fn new(
        objective: &Objective,
        prior: &DefaultPrior,
        values: &[f32],
        squares: Vec<f32>,
        step_size: f32,
    ) -> Self {
        let (gains, mut masses) = (Gains::new(objective.blueprint), squares);
        for parameter in objective.assembly.parameters.iter().map(|&parameter| parameter as usize) {
            let (group, length) = (gains.group(parameter), step_size * BLOCK as f32);
            masses[parameter] /= gains.squared(group, &objective.blueprint.roles, values, &masses, length);
        }
        let usual_masses = Default::default();
        let mut adaptation =
            Self { step_size, longest_step: step_size, heat: 1.0, jitter: 0.0, masses, usual_masses, gains };
        adaptation.learn_usual_masses(objective, prior, values);
        adaptation
    }

    /// Shortens the step while the particles' mean squared momentum, `heat`, is too high, as far as the `jitter` of their
    /// kicks can explain that. A chain that runs downhill is hot too, and shorter steps would strand it there.
    pub(super) fn follow(&mut self, heat: f32, jitter: f32) {
        self.heat += 0.4 * (heat - self.heat);
        self.jitter += 0.4 * (jitter - self.jitter);
        // Friction balances the jitter at half of this excess, which leaves room for the estimate's error.
        let explained = 1.0 + self.jitter / FRICTION;
        let (largest, excess) = (self.longest_step, (self.heat.min(explained) - MOST_HEAT).min(1.0));
        self.step_size = (self.step_size * (-0.2 * excess).exp()).clamp(largest / 30.0, largest);
    }

    /// The geometric mean of the known masses of each role.
    pub(super) fn learn_usual_masses(&mut self, objective: &Objective, prior: &DefaultPrior, values: &[f32]) {
        let mut sums = [(0.0, 0.0); Role::ALL.len()];
        for parameter in objective.assembly.parameters.iter().map(|&parameter| parameter as usize) {
            if values[parameter] != 0.0 && self.masses[parameter] > 0.0 {
                let (logs, count) = &mut sums[objective.blueprint.roles[parameter] as usize];
                (*logs, *count) = (*logs + (self.masses[parameter] + 1.0).ln(), *count + 1.0);
            }
        }
        let rows = objective.rows.len() as f32;
        self.usual_masses = sums.map(|(logs, count)| if count > 0.0 { (logs / count).exp() } else { rows });
        // A gate that has never been open sees random links, and a gradient like that of one plain weight.
        for role in [Role::Gate, Role::NoiseGate, Role::GroupGate, Role::Share] {
            self.usual_masses[role as usize] = 0.3 * rows;
        }
        // Effects come and go too often to learn their own, and their regressors have about the intercept's size.
        let of_intercepts = prior.effects.intercepts.iter().filter_map(|&bias| self.masses.get(bias));
        // Groups and levels give way to the intercept, though, and not to a column that varies within them.
        let batches = (rows / (objective.batch_factor * BATCH) as f32).max(1.0);
        let least = objective.groups.iter().map(|groups| batches * groups.information()).fold(1.0, f32::max);
        self.usual_masses[Role::Effect as usize] = of_intercepts.copied().fold(least, f32::max);
    }
}

/// A parameter, and any share that adds to it.
type Factor = (usize, Option<usize>);

/// How much the factors above a parameter magnify its gradient.
///
/// A link's mass is kept apart from that gain, so its steps lengthen at once when its gate narrows. A step
/// size may depend on other parameters without changing what the dynamics sample.
pub(super) struct Gains {
    /// For each parameter, its group. A factor has none.
    groups: Vec<Option<u32>>,
    /// For each group, its constant and the factors between it and the outputs. The last is that of the shares.
    chains: Vec<(f32, Vec<Factor>)>,
    spike: Spike,
}

impl Gains {
    pub(super) fn new(blueprint: &Blueprint) -> Self {
        let mut groups = vec![None; blueprint.roles.len()];
        let mut readers = vec![None; blueprint.nodes()];
        let mut chains = Vec::new();
        let factors = |group: &Group| -> Vec<_> {
            group.factors.iter().enumerate().map(|(at, &it)| (it, group.share.filter(|_| at == 0))).collect()
        };
        for (at, group) in blueprint.groups.iter().enumerate() {
            groups[group.parameters.clone()].fill(Some(at as u32));
            let mut chain = (group.base, factors(group));
            match group.destination {
                Destination::Links { source, .. } => _ = readers[source].get_or_insert(group),
                Destination::Knots { input_node, .. } => {
                    chain.1.extend(readers[input_node].iter().flat_map(|&reader| factors(reader)))
                }
                Destination::Biases(_) => {}
            }
            chains.push(chain);
        }
        let spike = blueprint.spike.unwrap_or_default();
        for share in blueprint.groups.iter().filter_map(|group| group.share) {
            groups[share] = Some(chains.len() as u32);
        }
        chains.push((1.0, vec![(spike.parameter, None)]));
        Self { groups, chains, spike }
    }

    pub(super) fn group(&self, parameter: usize) -> Option<usize> {
        self.groups[parameter].map(|group| group as usize)
    }

    /// The squared gain of `group`, allowing for how far each factor can move in a block of this `length`.
    pub(super) fn squared(
        &self,
        group: Option<usize>,
        roles: &[Role],
        values: &[f32],
        masses: &[f32],
        length: f32,
    ) -> f32 {
        let Some((base, factors)) = group.map(|group| &self.chains[group]) else { return 1.0 };
        let reach = |factor: usize| length * length / (masses[factor] + 1.0);
        let parameter = self.spike.parameter;
        let width = || self.spike.width(values[parameter]);
        let squared = |&(factor, share): &Factor| match (roles[factor], share) {
            (Role::Scale, _) => (2.0 * values[factor]).exp(),
            (Role::Width, _) => self.spike.width(values[parameter].hypot(reach(factor).sqrt())).powi(2),
            (_, Some(share)) if values[parameter] != 0.0 => {
                (values[factor] + width() * values[share]).powi(2)
                    + length * length / (masses[share] + width().powi(-2))
            }
            _ => values[factor].powi(2) + reach(factor),
        };
        (base * base * factors.iter().map(squared).product::<f32>()).max(1e-20)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_heat_that_jitter_explains_shortens_the_step() {
        let step_after = |heat: f32, jitter: f32| {
            let gains = Gains { groups: Vec::new(), chains: Vec::new(), spike: Spike::default() };
            let (masses, usual_masses) = Default::default();
            let mut adaptation = Adaptation {
                step_size: 0.1,
                longest_step: 0.1,
                heat: 1.0,
                jitter: 0.0,
                masses,
                usual_masses,
                gains,
            };
            (0..10).for_each(|_| adaptation.follow(heat, jitter));
            adaptation.step_size
        };
        assert_eq!([step_after(2.0, 0.0), step_after(1.0, 0.1)], [0.1; 2]);
        assert!(step_after(2.0, 0.1) < 0.05);
    }
}
