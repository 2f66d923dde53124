//! How much the factors above a parameter magnify its gradient.
//!
//! A link's mass is kept apart from that gain, so its steps lengthen at once when its gate narrows. A step
//! size may depend on other parameters without changing what the dynamics sample.

use crate::prior::blueprint::{Blueprint, Role, Target};

pub(super) struct Gains {
    /// For each parameter, its fan. A factor has none.
    fans: Vec<Option<u32>>,
    /// For each fan, its constant and the factors between it and the outputs.
    chains: Vec<(f32, Vec<usize>)>,
}

impl Gains {
    pub(super) fn new(blueprint: &Blueprint) -> Self {
        let mut fans = vec![None; blueprint.roles.len()];
        let mut readers = vec![None; blueprint.nodes()];
        let mut chains = Vec::new();
        for (at, fan) in blueprint.fans.iter().enumerate() {
            fans[fan.parameters.clone()].fill(Some(at as u32));
            let mut chain = (fan.base, fan.factors.clone());
            match fan.target {
                Target::Links { source, .. } => _ = readers[source].get_or_insert(fan),
                Target::Knots { tap, .. } => {
                    chain.1.extend(readers[tap].iter().flat_map(|reader| &reader.factors))
                }
                Target::Biases(_) => {}
            }
            chains.push(chain);
        }
        Self { fans, chains }
    }

    pub(super) fn fan(&self, parameter: usize) -> Option<usize> {
        self.fans[parameter].map(|fan| fan as usize)
    }

    /// The squared gain of `fan`, allowing for how far each factor can move in a block of this `length`.
    pub(super) fn squared(
        &self,
        fan: Option<usize>,
        roles: &[Role],
        values: &[f32],
        masses: &[f32],
        length: f32,
    ) -> f32 {
        let Some((base, factors)) = fan.map(|fan| &self.chains[fan]) else { return 1.0 };
        let squared = |&factor: &usize| match roles[factor] {
            Role::Scale => (2.0 * values[factor]).exp(),
            _ => values[factor].powi(2) + length * length / (masses[factor] + 1.0),
        };
        (base * base * factors.iter().map(squared).product::<f32>()).max(1e-20)
    }
}
