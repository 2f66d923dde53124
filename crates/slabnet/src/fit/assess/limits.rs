//! How high and how low a draw may put a rate.
//!
//! A network's output has a tail heavier than an exponential. So under a log link the posterior has no finite mean,
//! and the average of the draws is ruled by the largest. At the other end, a run of zeros is as likely under a rate
//! of nothing at all as under one too small to have shown yet, and the prior has far more room for the first.

use slabnet_engine::{
    likelihood::{Head, Link},
    posterior::limits::Limits,
};

use crate::fit::Problem;

/// A ceiling is this many times the highest rate that the median draw gives a training row.
const ABOVE_FITTED: f64 = 5.0;
/// But it predicts no more than this many times the largest target.
const ABOVE_OBSERVED: f32 = 2.9;
/// The rule of three: even a whole table of zeros does not rule out a rate at which it would expect this many claims.
const UNSEEN_CLAIMS: f64 = 3.0;
/// In a table with only a few claims, a floor stays under this share of the mean.
const HIGHEST_FLOOR: f64 = 0.25;

/// The limits of `head`, whose first output has these `medians` over the draws on the training rows. Also the
/// highest that a rescaling may lift the ceiling.
pub(super) fn limits(problem: &Problem, head: &Head, medians: &[f64]) -> (Limits, f32) {
    let data = &problem.data;
    let (y, weight) = (data.y.column(head.target), |row: usize| f64::from(data.weight(row)));
    // A zero says little of the size of an amount, so the other rows decide.
    let mut claims: Vec<usize> = (0..y.len()).filter(|&row| y[row] > 0.0).collect();
    claims.sort_by(|&a, &b| medians[a].total_cmp(&medians[b]));
    let Some(&highest) = claims.last() else { return (Limits::default(), f32::INFINITY) };
    let ceiling = (medians[highest] + ABOVE_FITTED.ln()).max(-1e3) as f32;
    let utmost = utmost(problem, head, medians[highest] as f32);

    let count = |rows: &[usize]| rows.iter().map(|&row| weight(row)).sum::<f64>();
    let total = |rows: &[usize]| rows.iter().map(|&row| weight(row) * f64::from(y[row])).sum::<f64>();
    let floor = (claims.len() < y.len()).then(|| {
        let share = (UNSEEN_CLAIMS / claims.len() as f64).min(HIGHEST_FLOOR);
        if head.likelihood.link() == Link::Hurdle {
            let chance = share * count(&claims) / (0..y.len()).map(weight).sum::<f64>();
            return (chance / (1.0 - chance)).ln() as f32;
        }
        // An unseen claim would be like those at the lowest rates.
        let lowest = &claims[..claims.len().div_ceil(10)];
        let size = (total(lowest) / count(lowest)).min(total(&claims) / count(&claims));
        let exposure: f64 = (0..y.len()).map(|row| weight(row) * f64::from(data.offset(row)).exp()).sum();
        (share * count(&claims) * size / exposure).ln() as f32
    });
    (Limits { ceiling: Some(ceiling.min(utmost)), floor }, utmost)
}

/// A small exposure makes a high rate by chance. So a rate that would predict too much at the largest exposure is
/// allowed only as far as it is both observed and `fitted`.
fn utmost(problem: &Problem, head: &Head, fitted: f32) -> f32 {
    let (data, y) = (&problem.data, problem.data.y.column(head.target));
    let most = |term: &dyn Fn(usize) -> f32| (0..y.len()).map(term).fold(f32::MIN, f32::max);
    let safe = most(&|row| y[row]).ln() - most(&|row| data.offset(row)) + ABOVE_OBSERVED.ln();
    let utmost = safe.max(fitted.min(most(&|row| y[row].ln() - data.offset(row))));
    // Otherwise it would give away the largest target.
    if problem.options.private { (2.0 * utmost).floor() / 2.0 } else { utmost }
}
