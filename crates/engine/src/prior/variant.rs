//! The priors that the optimisers fit: the default network, with other laws on its parameters.

use std::collections::HashMap;

use super::default::{DefaultPrior, Inclusion};
use crate::{
    likelihood::{Heads, Likelihood},
    prior::blueprint::{Basis, Blueprint, Destination, Group, Role},
};

/// The number of roles.
pub const ROLES: usize = Role::ALL.len();

/// The prior of each parameter of one role.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Law {
    /// Always this value.
    Fixed(f32),
    /// Standard normal.
    Normal,
    /// Zero, or else from the slab.
    Spiked(Inclusion),
    /// The logarithm of a half-Cauchy scale.
    LogHalfCauchy,
    /// A dropout mask.
    Mask,
}

/// A network's parameters and their laws.
#[derive(Clone, Debug)]
pub struct Variant {
    /// The parameters, and the gates among them.
    pub prior: DefaultPrior,
    /// For each of [`Role::ALL`].
    pub laws: [Law; ROLES],
    /// How many parameters have each role.
    counts: [usize; ROLES],
}

impl Variant {
    /// The parameters of `prior`, with the law that `law` gives for each role.
    pub fn new(prior: DefaultPrior, law: impl Fn(Role) -> Law) -> Self {
        let mut counts = [0; ROLES];
        prior.blueprint.roles.iter().for_each(|&role| counts[role as usize] += 1);
        Self { prior, laws: Role::ALL.map(law), counts }
    }

    /// The default prior as it is.
    pub fn spike_and_slab(mut prior: DefaultPrior) -> Self {
        secure_kept_columns(&mut prior);
        let inclusion = prior.inclusion;
        Self::new(prior, |role| match inclusion[role as usize] {
            Inclusion::Fixed(1.0) => Law::Normal,
            inclusion => Law::Spiked(inclusion),
        })
    }

    /// The default prior without what has no useful mode. A free scale would grow until every weight
    /// under it hid in the spike, and a noise that varied by row would shrink onto the rows that fit.
    pub fn for_modes(mut prior: DefaultPrior, heads: &[Likelihood]) -> Self {
        make_noise_constant(&mut prior, heads);
        remove_factors(&mut prior.blueprint, &[Role::Scale, Role::GroupGate]);
        // A product of two weights can shrink to zero, so a kept category goes to the mean as it is.
        let Blueprint { groups, roles, input_nodes, .. } = &mut prior.blueprint;
        for group in groups.iter() {
            if matches!(group.destination, Destination::Links { source, .. } if matches!(input_nodes.get(source), Some((_, Basis::Free(_)))))
                && roles[group.parameters.start] == Role::Always
            {
                roles[group.parameters.clone()].fill(Role::Scale);
            }
        }
        let mut variant = Self::spike_and_slab(prior);
        variant.laws[Role::Scale as usize] = Law::Fixed(1.0);
        variant
    }

    /// A dense network with a half-Cauchy scale on each layer, and another on all that leaves each input
    /// and each hidden unit. Gates only let in the columns that the scout has found.
    pub fn horseshoe(mut prior: DefaultPrior) -> Self {
        secure_kept_columns(&mut prior);
        remove_factors(&mut prior.blueprint, &[Role::GroupGate, Role::Switch]);
        add_unit_factors(&mut prior.blueprint, 0, Role::Scale);
        make_dense(&mut prior.blueprint);
        Self::new(prior, |role| match role {
            Role::Scale => Law::LogHalfCauchy,
            Role::Gate | Role::NoiseGate => Law::Fixed(1.0),
            _ => Law::Normal,
        })
    }

    /// A dense network with weight decay and a mask on each hidden unit. Gates are as for the horseshoe.
    pub fn dropout(mut prior: DefaultPrior, heads: &[Likelihood]) -> Self {
        make_noise_constant(&mut prior, heads);
        // Nothing here can turn a warp off, and at full size the warps fit noise.
        shrink_warps(&mut prior.blueprint, 0.1);
        remove_factors(&mut prior.blueprint, &[Role::Scale, Role::GroupGate, Role::Switch]);
        let first_hidden = prior.blueprint.first_hidden();
        add_unit_factors(&mut prior.blueprint, first_hidden, Role::Switch);
        secure_kept_columns(&mut prior);
        make_dense(&mut prior.blueprint);
        Self::new(prior, |role| match role {
            Role::Switch => Law::Mask,
            Role::Gate | Role::NoiseGate => Law::Fixed(1.0),
            _ => Law::Normal,
        })
    }

    /// The role of `parameter`.
    pub fn role(&self, parameter: u32) -> Role {
        self.prior.blueprint.roles[parameter as usize]
    }

    /// The law of `parameter`.
    pub fn law(&self, parameter: u32) -> Law {
        self.laws[self.role(parameter) as usize]
    }

    /// For each role with a spike, the prior log odds of the slab. A learned rate is at its posterior
    /// mean, given that each of `parameters` is in the slab with its `inclusion` and no other is.
    pub fn log_odds(&self, parameters: &[u32], inclusion: &[f32]) -> [Option<f32>; ROLES] {
        let mut live = [0.0; ROLES];
        for (&parameter, probability) in parameters.iter().zip(inclusion) {
            live[self.role(parameter) as usize] += probability;
        }
        std::array::from_fn(|role| match self.laws[role] {
            Law::Spiked(Inclusion::Fixed(rate)) => Some((rate / (1.0 - rate)).ln()),
            Law::Spiked(Inclusion::Beta(b)) => {
                Some(((1.0 + live[role]) / (b + self.counts[role] as f32 - live[role])).ln())
            }
            _ => None,
        })
    }
}

/// Leaves a kept column no way to vanish: its gate cannot shrink, and its categories have no spike.
fn secure_kept_columns(prior: &mut DefaultPrior) {
    let Blueprint { groups, roles, input_nodes, .. } = &mut prior.blueprint;
    let mut is_kept = vec![false; input_nodes.len()];
    for group in groups {
        match group.destination {
            Destination::Links { source, .. }
                if group.factors.iter().any(|&it| roles[it] == Role::Always) =>
            {
                group.factors.retain(|&factor| roles[factor] != Role::Always);
                is_kept[source] = true;
            }
            Destination::Knots { input_node, .. }
                if is_kept[input_node] && matches!(input_nodes[input_node].1, Basis::Free(_)) =>
            {
                roles[group.parameters.clone()].fill(Role::Always);
            }
            _ => {}
        }
    }
}

fn make_noise_constant(prior: &mut DefaultPrior, heads: &[Likelihood]) {
    let first_output = prior.blueprint.first_output();
    let is_noise =
        |node: usize| node.checked_sub(first_output).is_some_and(|output| !Heads::new(heads).is_mean(output));
    let feeds_noise = |group: &Group| matches!(&group.destination, Destination::Links { nodes, .. } if is_noise(nodes.start));
    prior.blueprint.groups.retain(|group| !feeds_noise(group));
    prior.gates.iter_mut().for_each(|gates| gates.noise = None);
}

fn remove_factors(blueprint: &mut Blueprint, unwanted: &[Role]) {
    for group in &mut blueprint.groups {
        group.factors.retain(|&factor| !unwanted.contains(&blueprint.roles[factor]));
    }
}

/// Gives each node from `first` on a factor on all its optional links.
fn add_unit_factors(blueprint: &mut Blueprint, first: usize, role: Role) {
    let mut factors = HashMap::new();
    for at in 0..blueprint.groups.len() {
        let group = &blueprint.groups[at];
        if let Destination::Links { source, .. } = group.destination
            && source >= first
            && blueprint.roles[group.parameters.start] == Role::Link
        {
            let factor = *factors.entry(source).or_insert_with(|| blueprint.add_factor(role));
            blueprint.groups[at].factors.push(factor);
        }
    }
}

fn shrink_warps(blueprint: &mut Blueprint, factor: f32) {
    for group in &mut blueprint.groups {
        if matches!(group.destination, Destination::Knots { input_node, .. } if matches!(blueprint.input_nodes[input_node].1, Basis::Hats(_)))
        {
            group.base *= factor;
        }
    }
}

fn make_dense(blueprint: &mut Blueprint) {
    blueprint.roles.iter_mut().filter(|role| **role == Role::Link).for_each(|role| *role = Role::Always);
}
