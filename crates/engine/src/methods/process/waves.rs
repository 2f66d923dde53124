//! Giving each draw its blend, and a wave that stands in for the uncertainty of the process.

use std::f32::consts::TAU;

use rand::{RngExt, seq::SliceRandom};
use rand_distr::StandardNormal;

use super::stack::Stack;
use crate::{
    base::random::Random,
    posterior::process::{Blend, Observations, PHASES, Wave, metric::squared_distances},
};

/// The blends of so many `draws`.
pub(super) fn blends(
    seen: &Observations,
    stack: &Stack,
    draws: usize,
    is_number: bool,
    random: &mut Random,
) -> Vec<Blend> {
    let mut pairs = stack.sample(draws.div_ceil(PHASES));
    pairs.shuffle(random);
    // Draws that are left over could not cancel one another's waves.
    let mut radii = if is_number { radii(draws / PHASES) } else { Vec::new() };
    radii.shuffle(random);
    let frequency = 1.0 / (TAU * spacing(seen));
    let blend = |(at, [gain, residual]): (usize, [f32; 2])| {
        let wave = radii.get(at).map(|&radius| Wave {
            radius,
            phase: random.random(),
            frequencies: seen
                .metric
                .axes
                .iter()
                .map(|_| frequency * random.sample::<f32, _>(StandardNormal))
                .collect(),
        });
        Blend { gain, residual, wave }
    };
    pairs.into_iter().enumerate().map(blend).collect()
}

/// Evenly spread quantiles of the length of a standard normal pair, scaled to its mean square of 2.
fn radii(count: usize) -> Vec<f32> {
    let squares: Vec<f32> = (0..count).map(|step| -((step as f32 + 0.5) / count as f32).ln()).collect();
    let mean = squares.iter().sum::<f32>() / count as f32;
    squares.into_iter().map(|square| (2.0 * square / mean).sqrt()).collect()
}

/// The root mean square distance from a point to its nearest. The error of the process turns over within about that.
fn spacing(seen: &Observations) -> f32 {
    let (points, caps) = (&seen.points, seen.metric.caps());
    let (count, mut squares) = (points.rows().min(32), vec![0.0; points.rows()]);
    let nearest = |point: usize| {
        squared_distances(points, &caps, points.row(point), &mut squares);
        squares.iter().copied().filter(|&square| square > 0.0).fold(1e6, f64::min)
    };
    ((0..count).map(nearest).sum::<f64>() / count as f64).sqrt().max(1e-12) as f32
}
