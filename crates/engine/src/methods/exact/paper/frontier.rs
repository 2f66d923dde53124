//! Finds every parameter that can matter during one trajectory, by exploring back from the outputs.
//!
//! A link that wakes may read an idle unit. That unit's own links are then drawn from the idle ones. The
//! reverse trajectory explores the same slots, so the slots that neither looks at stay integrated out.

use std::collections::BTreeMap;

use rand::RngExt;

use super::State;
use crate::{
    base::random::Random,
    methods::exact::particle::{Motion, Particle, Waking},
    prior::paper::{Link, PaperPrior},
};

/// The slots that are live, and feed a unit that reaches an output, at some time in a trajectory.
pub(super) struct Frontier {
    /// The number of such units in each layer. Those of the core come first.
    pub(super) units: Vec<usize>,
    pub(super) links: Vec<Link>,
    /// One per link.
    pub(super) particles: Vec<Particle>,
    /// The slots of all other units, and how many of them are live.
    pub(super) other_slots: f64,
    pub(super) other_links: usize,
}

impl Frontier {
    pub(super) fn explore(
        prior: &PaperPrior,
        state: &State,
        motion: impl Fn(usize) -> Motion,
        steps: usize,
        random: &mut Random,
    ) -> Self {
        let State { core, multiplier, .. } = state;
        let mut frontier = Self {
            units: core.units.clone(),
            links: Vec::new(),
            particles: Vec::new(),
            other_slots: state.idle_slots(prior, *multiplier),
            other_links: state.idle,
        };
        for layer in (0..=prior.depth).rev() {
            let (motion, slots) = (motion(layer), prior.unit_slots(layer, *multiplier));
            let shift = prior.sources(layer, *multiplier);
            let mut newcomers = BTreeMap::new();
            for unit in 0..frontier.units[layer] {
                let live: BTreeMap<usize, f32> = if unit < core.units[layer] {
                    let first =
                        core.links.partition_point(|(link, _)| (link.layer, link.unit) < (layer, unit));
                    let own = core.links[first..]
                        .iter()
                        .take_while(|(link, _)| (link.layer, link.unit) == (layer, unit));
                    own.map(|(link, value)| (link.source.unwrap_or(shift), *value)).collect()
                } else {
                    frontier.take_idle_links(slots, random)
                };
                let mut found: Vec<(usize, Particle)> = live
                    .iter()
                    .map(|(&slot, &value)| (slot, Particle::live(value, motion, random)))
                    .collect();
                if motion.half_spike > 0.0 {
                    Waking::new(motion, steps).among(slots, random, |slot, particle| {
                        if !live.contains_key(&slot) {
                            found.push((slot, particle));
                        }
                    });
                }
                for (slot, particle) in found {
                    let source = (slot < shift).then(|| match layer.checked_sub(1) {
                        Some(below) if slot >= core.units[below] => {
                            *newcomers.entry(slot).or_insert_with(|| {
                                frontier.units[below] += 1;
                                frontier.units[below] - 1
                            })
                        }
                        _ => slot,
                    });
                    frontier.links.push(Link { layer, unit, source });
                    frontier.particles.push(particle);
                }
            }
        }
        frontier
    }

    /// Looks at the `slots` of an idle unit, and gives those that turn out to be live, with their values.
    fn take_idle_links(&mut self, slots: usize, random: &mut Random) -> BTreeMap<usize, f32> {
        let mut live = BTreeMap::new();
        for slot in 0..slots {
            if random.random::<f64>() * self.other_slots < self.other_links as f64 {
                let size = 1.0 - random.random::<f32>();
                live.insert(slot, if random.random() { size } else { -size });
                self.other_links -= 1;
            }
            self.other_slots -= 1.0;
        }
        live
    }
}
