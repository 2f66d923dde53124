//! One spike-and-slab parameter as a particle on a line, where the spike is a flat stretch of width 2κ.

use std::f64::consts::FRAC_2_PI;

use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};

use crate::base::random::Random;

/// The prior of a parameter that is not zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Slab {
    /// Uniform on [−1, 1]: a reflecting wall at each end.
    Uniform,
    /// Gaussian about zero.
    Gaussian { precision: f64 },
}

/// What a particle moves under. None of it may depend on the particle's own state.
#[derive(Clone, Copy, Debug)]
pub(super) struct Motion {
    pub(super) slab: Slab,
    /// κ. With zero the parameter cannot die.
    pub(super) half_spike: f64,
    /// The distance covered in one step at unit speed.
    pub(super) step: f64,
}

/// A position and a momentum. It measures from the nearer end of the spike, so a huge κ costs no precision.
#[derive(Clone, Copy, Debug)]
pub(super) struct Particle {
    motion: Motion,
    /// The sign of the position.
    side: f64,
    /// The size of the value, or if negative the depth in the spike.
    distance: f64,
    /// The momentum, away from the middle.
    speed: f64,
}

impl Particle {
    /// A live parameter, with a fresh momentum.
    pub(super) fn live(value: f32, motion: Motion, random: &mut Random) -> Self {
        let (side, distance) = (f64::from(value.signum()), f64::from(value.abs()));
        Self { motion, side, distance, speed: random.sample(StandardNormal) }
    }

    pub(super) fn value(&self) -> f32 {
        (self.side * self.distance.max(0.0)) as f32
    }

    pub(super) fn kinetic_energy(&self) -> f64 {
        0.5 * self.speed * self.speed
    }

    pub(super) fn slab_energy(&self) -> f64 {
        0.5 * self.slab_force() * self.distance
    }

    fn slab_force(&self) -> f64 {
        match self.motion.slab {
            Slab::Uniform => 0.0,
            Slab::Gaussian { precision } => precision * self.distance.max(0.0),
        }
    }

    /// Applies the `share` of a step's force, given the slope of the loss in the value.
    pub(super) fn kick(&mut self, slope: f32, share: f64) {
        if self.distance > 0.0 {
            self.speed -= share * self.motion.step * (self.side * f64::from(slope) + self.slab_force());
        }
    }

    /// Moves one step, unless the speed is absurd. The reverse path has the same speeds, so that rule is fair.
    pub(super) fn drift(&mut self) -> bool {
        const FASTEST: f64 = 100.0;
        if !(-FASTEST..FASTEST).contains(&self.speed) {
            return false;
        }
        self.distance += self.motion.step * self.speed;
        loop {
            if self.distance < -self.motion.half_spike {
                self.distance = -2.0 * self.motion.half_spike - self.distance;
                self.side = -self.side;
            } else if self.distance > 1.0 && self.motion.slab == Slab::Uniform {
                self.distance = 2.0 - self.distance;
            } else {
                return true;
            }
            self.speed = -self.speed;
        }
    }
}

/// Draws the dead parameters that leave the spike during a trajectory.
///
/// A dead parameter lies anywhere in the spike and feels no force. If it stays inside, it changes neither
/// the network nor the energy, so it need not be drawn at all.
#[derive(Clone, Copy, Debug)]
pub(super) struct Waking {
    motion: Motion,
    /// The distance covered in the whole trajectory at unit speed.
    reach: f64,
}

impl Waking {
    pub(super) fn new(motion: Motion, steps: usize) -> Self {
        Self { motion, reach: motion.step * steps as f64 }
    }

    /// E|speed| · reach / 2κ bounds the chance of waking. This many candidates are thinned to the truth.
    fn candidate_chance(&self) -> f64 {
        (FRAC_2_PI.sqrt() * self.reach / (2.0 * self.motion.half_spike)).min(1.0)
    }

    /// Calls `wake` for each of `count` dead parameters that wakes, in time proportional to their number.
    pub(super) fn among(&self, count: usize, random: &mut Random, mut wake: impl FnMut(usize, Particle)) {
        let chance = self.candidate_chance();
        let rate = -(-chance).ln_1p();
        let mut next = 0_usize;
        loop {
            next = next.saturating_add((random.sample::<f64, _>(Exp1) / rate) as usize);
            if next >= count {
                return;
            }
            let (speed, depth) = if chance < 1.0 {
                // Candidates come in proportion to their speed, which turns a Gaussian into a Rayleigh.
                let speed = (2.0 * random.sample::<f64, _>(Exp1)).sqrt();
                (speed, speed * self.reach * random.random::<f64>())
            } else {
                (
                    random.sample::<f64, _>(StandardNormal).abs(),
                    2.0 * self.motion.half_spike * random.random::<f64>(),
                )
            };
            if depth < (speed * self.reach).min(2.0 * self.motion.half_spike) {
                let side = if random.random() { 1.0 } else { -1.0 };
                wake(next, Particle { motion: self.motion, side, distance: -depth, speed });
            }
            next += 1;
        }
    }
}
