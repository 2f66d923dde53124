//! Random cosines that stand in for the error of kriging from rows.

use std::f32::consts::TAU;

use rand::{RngExt, seq::SliceRandom};
use rand_distr::StandardNormal;

use super::{Field, Observations, metric::spacing};
use crate::base::{
    data::Matrix,
    math::{at_least, cos_turns},
    random::Random,
    simd::vectorised,
};

/// A cosine over the points. Times the sd of the process, a random one is normal with that sd at every point.
#[derive(Clone, Debug, PartialEq)]
pub struct Wave {
    /// Its amplitude.
    pub radius: f32,
    /// In turns.
    pub phase: f32,
    /// Turns per unit of each axis.
    pub frequencies: Vec<f32>,
}

impl Wave {
    /// So many, whose radii are evenly spread quantiles of the length of a standard normal pair.
    pub(crate) fn draw(seen: &Observations, count: usize, random: &mut Random) -> Vec<Self> {
        let mut squares: Vec<f32> =
            (0..count).map(|step| -((step as f32 + 0.5) / count as f32).ln()).collect();
        let mean = squares.iter().sum::<f32>() / count as f32;
        // The error of the process turns over from about one point to the next.
        let frequency = 1.0 / (TAU * spacing(&seen.points, &seen.metric.caps()) as f32);
        squares.shuffle(random);
        let wave = |square: f32| Self {
            radius: (2.0 * square / mean).sqrt(),
            phase: random.random(),
            frequencies: seen
                .metric
                .axes
                .iter()
                .map(|_| frequency * random.sample::<f32, _>(StandardNormal))
                .collect(),
        };
        squares.into_iter().map(wave).collect()
    }

    /// The [`Field::errors`] of `field`: each of `waves`, and the same a quarter turn ahead.
    pub(crate) fn errors(waves: &[Self], field: &Field) -> Matrix {
        let rows = field.points.rows();
        let mut errors = Matrix::zeros(rows, 2 * waves.len());
        vectorised(
            #[inline(always)]
            || {
                for (wave, pair) in waves.iter().zip(errors.values_mut().chunks_exact_mut(2 * rows.max(1))) {
                    let (turns, ahead) = pair.split_at_mut(rows);
                    turns.fill(wave.phase);
                    for (axis, frequency) in wave.frequencies.iter().enumerate() {
                        turns
                            .iter_mut()
                            .zip(field.points.column(axis))
                            .for_each(|(sum, at)| *sum += frequency * at);
                    }
                    for ((own, ahead), &unknown) in turns.iter_mut().zip(ahead).zip(&field.unknown) {
                        let size = wave.radius * at_least(unknown, 0.0).sqrt();
                        (*own, *ahead) = (size * cos_turns(*own), size * cos_turns(*own + 0.25));
                    }
                }
            },
        );
        errors
    }

    pub(crate) fn is_valid(&self, axes: usize) -> bool {
        self.frequencies.len() == axes
            && self.frequencies.iter().chain([&self.radius, &self.phase]).all(|number| number.is_finite())
    }
}
