//! The standard normal distribution, whose scores stand for quantile levels.

use std::f64::consts::{SQRT_2, TAU};

use rand::seq::SliceRandom;
use statrs::function::erf::erfc_inv;

use super::random::Random;

/// The score of a level of 0 or 1. Its tail is near the least that an `f64` can hold.
pub(crate) const FARTHEST: f64 = 37.0;

pub(crate) fn density(score: f64) -> f64 {
    (-0.5 * score * score).exp() / TAU.sqrt()
}

pub(crate) fn cdf(score: f64) -> f64 {
    0.5 * libm::erfc(-score / SQRT_2)
}

/// Φ⁻¹(level), always finite.
pub fn score(level: f64) -> f64 {
    (-SQRT_2 * erfc_inv(2.0 * level.clamp(0.0, 1.0))).clamp(-FARTHEST, FARTHEST)
}

/// The probability between two scores, from the tail in which it keeps its digits.
pub(crate) fn between(low: f64, high: f64) -> f64 {
    if low > 0.0 { cdf(-low) - cdf(-high) } else { cdf(high) - cdf(low) }
}

/// `count` scores in random order. With those of the other `chains` they are evenly spaced quantiles.
pub fn strata(count: usize, (index, chains): (usize, usize), random: &mut Random) -> Vec<f32> {
    let level = |step: usize| (step as f64 + (index as f64 + 0.5) / chains as f64) / count as f64;
    let mut scores: Vec<f32> = (0..count).map(|step| score(level(step)) as f32).collect();
    scores.shuffle(random);
    scores
}
