//! One Hamiltonian trajectory over full batches.
//!
//! The gradient jumps at the ends of each spike and at the ReLU kinks. Leapfrog is still reversible and
//! still preserves volume there, so the Metropolis test makes it exact.

use std::ops::Range;

use super::{
    particle::Particle,
    ratio::{Term, ln_product},
};
use crate::{
    base::data::Data,
    likelihood::{self, Likelihood},
    network::{
        Network,
        passes::{Evaluator, Gradient},
    },
};

/// The rows that a chain conditions on.
pub(super) struct Observations<'a> {
    pub(super) data: &'a Data,
    pub(super) heads: &'a [Likelihood],
    pub(super) batch: Vec<Range<usize>>,
    /// The rows outside the batch, unless it has been [split](Self::split).
    pub(super) left_out: Range<usize>,
    evaluator: Evaluator,
}

impl<'a> Observations<'a> {
    /// Every row but those `left_out`.
    pub(super) fn new(data: &'a Data, heads: &'a [Likelihood], left_out: Range<usize>) -> Self {
        let batch = vec![0..left_out.start, left_out.end..data.rows()];
        Self { left_out, ..Self::of(data, heads, batch) }
    }

    /// Sets aside one row in every `parts`, and gives the rest and then those.
    pub(super) fn split(&self, parts: usize) -> (Self, Self) {
        let cut = |rows: &Range<usize>| rows.end - rows.len() / parts;
        let (rest, aside): (Vec<_>, Vec<_>) =
            self.batch.iter().map(|rows| (rows.start..cut(rows), cut(rows)..rows.end)).unzip();
        (Self::of(self.data, self.heads, rest), Self::of(self.data, self.heads, aside))
    }

    fn of(data: &'a Data, heads: &'a [Likelihood], mut batch: Vec<Range<usize>>) -> Self {
        batch.retain(|rows| !rows.is_empty());
        Self { data, heads, batch, left_out: 0..0, evaluator: Evaluator::new() }
    }

    pub(super) fn rows(&self) -> usize {
        self.batch.iter().map(Range::len).sum()
    }

    pub(super) fn prepare(&mut self, network: &Network) {
        self.evaluator.prepare(network);
    }

    /// The negative log likelihood.
    pub(super) fn loss(&mut self, network: &Network) -> f64 {
        let loss = |rows: &Range<usize>| {
            let outputs = self.evaluator.outputs(network, &self.data.x, rows.clone());
            likelihood::loss(self.heads, self.data, rows.clone(), outputs.values())
        };
        self.batch.iter().map(loss).sum()
    }

    /// Its gradient, for a network whose structure was [prepared](Self::prepare).
    pub(super) fn gradient(&mut self, network: &Network) -> &Gradient {
        let Self { data, heads, batch, evaluator, .. } = self;
        evaluator.gradient(network, &data.x, batch, &mut |rows, outputs, slopes| {
            likelihood::slopes(heads, data, rows, outputs, slopes);
        })
    }
}

/// A network of fixed structure, as a function of one value for each particle.
pub(super) trait Surface {
    fn network(&mut self, values: &[f32]) -> &Network;

    /// Turns the gradient of the last [`network`](Self::network) into the slopes of `point`.
    fn pull_back(&mut self, gradient: &Gradient, point: &mut Point);
}

/// The values at one end of a trajectory, and the slopes of the loss there.
#[derive(Clone, Debug)]
pub(super) struct Point {
    pub(super) values: Vec<f32>,
    pub(super) slopes: Vec<f32>,
}

/// A proposal.
pub(super) struct Trajectory {
    pub(super) start: Point,
    pub(super) end: Point,
    /// The fall in energy. Minus infinity if the trajectory diverged.
    pub(super) ln_ratio: f64,
}

/// Moves the particles by `steps` steps.
pub(super) fn run(
    particles: &mut [Particle],
    steps: usize,
    surface: &mut impl Surface,
    observations: &mut Observations,
) -> Trajectory {
    let mut point =
        Point { values: particles.iter().map(Particle::value).collect(), slopes: vec![0.0; particles.len()] };
    let network = surface.network(&point.values);
    observations.prepare(network);
    let before = ln_density(particles, observations.loss(network));
    let gradient = observations.gradient(network);
    surface.pull_back(gradient, &mut point);
    let start = point.clone();

    for step in 0..steps {
        let share = if step == 0 { 0.5 } else { 1.0 };
        for ((particle, value), &slope) in particles.iter_mut().zip(&mut point.values).zip(&point.slopes) {
            particle.kick(slope, share);
            if !particle.drift() {
                return Trajectory { end: start.clone(), start, ln_ratio: f64::NEG_INFINITY };
            }
            *value = particle.value();
        }
        let gradient = observations.gradient(surface.network(&point.values));
        surface.pull_back(gradient, &mut point);
    }
    particles.iter_mut().zip(&point.slopes).for_each(|(particle, &slope)| particle.kick(slope, 0.5));
    let after = ln_density(particles, observations.loss(surface.network(&point.values)));
    Trajectory { start, end: point, ln_ratio: after - before }
}

fn ln_density(particles: &[Particle], loss: f64) -> f64 {
    ln_product(&[
        (Term::Likelihood, -loss),
        (Term::Slab, -particles.iter().map(Particle::slab_energy).sum::<f64>()),
        (Term::Kinetic, -particles.iter().map(Particle::kinetic_energy).sum::<f64>()),
    ])
}
