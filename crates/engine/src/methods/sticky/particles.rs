//! One Langevin step for the parameters in play, on vectors.
//!
//! A spike-and-slab variable is a particle on a line whose middle stretch, the spike, all means zero.

use pulp::{Arch, Simd, WithSimd};

use super::constants::LARGEST_KICK;
use crate::base::math::clamp;

/// One particle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Particle {
    /// The distance from the nearer edge of the spike: negative inside it.
    pub(super) distance: f32,
    /// The sign of the value at that edge.
    pub(super) side: f32,
    /// Positive away from the spike.
    pub(super) momentum: f32,
    /// The mean square of the gradient.
    pub(super) mass: f32,
    /// The width of the spike.
    pub(super) spike: f32,
}

/// The particles in play, in order of slot. See [`Particle`].
#[derive(Default)]
pub(super) struct Particles {
    pub(super) values: Vec<f32>,
    pub(super) distances: Vec<f32>,
    pub(super) sides: Vec<f32>,
    pub(super) momenta: Vec<f32>,
    pub(super) masses: Vec<f32>,
    spikes: Vec<f32>,
}

/// What all particles share in one step.
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// The step size, in standard deviations of a parameter.
    pub(super) size: f32,
    /// The share of momentum that friction leaves.
    pub(super) keep: f32,
    /// How fast the masses follow the gradient.
    pub(super) adaptation: f32,
}

impl Particles {
    pub(super) fn clear(&mut self) {
        let Self { values, distances, sides, momenta, masses, spikes } = self;
        [values, distances, sides, momenta, masses, spikes].into_iter().for_each(Vec::clear);
    }

    pub(super) fn push(&mut self, particle: Particle) {
        self.values.push(particle.side * particle.distance.max(0.0));
        self.distances.push(particle.distance);
        self.sides.push(particle.side);
        self.momenta.push(particle.momentum);
        self.masses.push(particle.mass);
        self.spikes.push(particle.spike);
    }

    /// The mean squared momentum of the live particles, which is 1 at equilibrium.
    pub(super) fn heat(&self) -> f32 {
        let live = self.momenta.iter().zip(&self.values).filter(|(_, value)| **value != 0.0);
        let (sum, count) =
            live.fold((0.0, 0), |(sum, count), (momentum, _)| (sum + momentum * momentum, count + 1));
        sum / count.max(1) as f32
    }

    /// The mean squared kick that the live particles get from what changes between two `gradients` in a row, at this
    /// step `size`. That is the noise of batches, and any swing that is too fast for the step.
    pub(super) fn jitter(&self, [earlier, later]: [&[f32]; 2], size: f32) -> f32 {
        let live = (0..self.values.len()).filter(|&slot| self.values[slot] != 0.0);
        let square = |slot: usize| (size * (later[slot] - earlier[slot])).powi(2) / (self.masses[slot] + 1.0);
        let (sum, count) = live
            .fold((0.0, 0), |(sum, count), slot| (sum + square(slot).min(LARGEST_KICK.powi(2)), count + 1));
        sum / (2 * count.max(1)) as f32
    }

    /// Moves every particle. `key` seeds the noise of this step.
    pub(super) fn advance(&mut self, gradient: &[f32], step: Step, key: u32) {
        Arch::new().dispatch(Advance(self, gradient, step, key));
    }
}

struct Advance<'a>(&'a mut Particles, &'a [f32], Step, u32);

impl WithSimd for Advance<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self(Particles { values, distances, sides, momenta, masses, spikes }, gradient, step, key) = self;
        advance(values, distances, sides, momenta, masses, (spikes, gradient, step, key));
    }
}

/// Separate arguments tell the compiler that the slices do not overlap.
#[inline(always)]
fn advance(
    values: &mut [f32],
    distances: &mut [f32],
    sides: &mut [f32],
    momenta: &mut [f32],
    masses: &mut [f32],
    (spikes, gradient, step, key): (&[f32], &[f32], Step, u32),
) {
    let count = values.len();
    let (distances, sides, momenta) = (&mut distances[..count], &mut sides[..count], &mut momenta[..count]);
    let (masses, spikes, gradient) = (&mut masses[..count], &spikes[..count], &gradient[..count]);
    let noise = (1.0 - step.keep * step.keep).sqrt();
    for slot in 0..count {
        let (distance, side, momentum, mass) = (distances[slot], sides[slot], momenta[slot], masses[slot]);
        let (live, slope) = (distance >= 0.0, clamp(gradient[slot], -1e15, 1e15));
        let mass = if slope != 0.0 { mass + step.adaptation * (slope * slope - mass) } else { mass };

        let stride = step.size / (mass + 1.0).sqrt();
        // Inside the spike a particle coasts, so whether it will get out is known in advance.
        let kick = clamp(stride * (side * slope + distance), -LARGEST_KICK, LARGEST_KICK);
        let kicked = if live { momentum - kick } else { momentum };
        let stirred = step.keep * kicked + noise * triangular(key.wrapping_add(slot as u32));
        let stirred = if live { stirred } else { momentum };
        let moved = distance + 0.5 * stride * (kicked + stirred);
        let through = moved < -spikes[slot];
        let (moved, turn) = if through { (-moved - spikes[slot], -1.0) } else { (moved, 1.0) };
        (distances[slot], sides[slot], momenta[slot], masses[slot]) =
            (moved, side * turn, stirred * turn, mass);
        values[slot] = if moved > 0.0 { side * turn * moved } else { 0.0 };
    }
}

/// Noise of unit variance from a hash of `counter`. Friction sums many of them into a Gaussian.
#[inline(always)]
fn triangular(counter: u32) -> f32 {
    let mut bits = counter.wrapping_mul(0x9e37_79b1);
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x85eb_ca6b);
    bits = (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35);
    bits ^= bits >> 16;
    ((bits >> 16) as i32 - (bits & 0xffff) as i32) as f32 * (2.449_49 / 65_536.0)
}
