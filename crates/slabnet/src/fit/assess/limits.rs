//! How high and how low a draw may put a mean.
//!
//! A network's output has a tail heavier than an exponential. So under a log link the posterior has no finite mean,
//! and the average of the draws is ruled by the largest. At the other end, a run of zeros is as likely under a rate
//! of nothing at all as under one too small to have shown yet, and the prior has far more room for the first.

use std::f64::consts::LN_2;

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
const UNSEEN_CLAIMS: usize = 3;
/// A floor stays this many times under the rates at which claims are seen, since there the draws have evidence.
const BELOW_SEEN: f64 = 10.0;

/// A head's first output on one training row, over a few draws.
pub(super) struct Fitted {
    pub least: f64,
    pub median: f64,
}

/// The limits of `head`, given what is `fitted` to each row. Also the highest that a rescaling may lift the ceiling.
pub(super) fn limits(problem: &Problem, head: &Head, fitted: &[Fitted]) -> (Limits, f32) {
    let data = &problem.data;
    let (y, weight) = (data.y.column(head.target), |row: usize| f64::from(data.weight(row)));
    // A zero says little of the size of an amount, so the other rows decide.
    let mut claims: Vec<usize> = (0..y.len()).filter(|&row| y[row] > 0.0).collect();
    claims.sort_by(|&a, &b| fitted[a].median.total_cmp(&fitted[b].median));
    let Some(&highest) = claims.last() else { return (Limits::default(), f32::INFINITY) };
    let ceiling = (fitted[highest].median + ABOVE_FITTED.ln()).max(-1e3) as f32;
    let agreed = claims.iter().map(|&row| fitted[row].median.min(fitted[row].least + LN_2));
    let utmost = utmost(problem, head, agreed.fold(f64::MIN, f64::max) as f32);

    let sum = |term: &dyn Fn(usize) -> f64| (0..y.len()).map(|row| weight(row) * term(row)).sum::<f64>();
    let unseen = UNSEEN_CLAIMS as f64 / claims.len() as f64;
    let floor = (claims.len() < y.len()).then(|| {
        if head.likelihood.link() == Link::Hurdle {
            let chance = unseen.min(1.0 / BELOW_SEEN) * sum(&|row| f64::from(y[row] > 0.0)) / sum(&|_| 1.0);
            return (chance / (1.0 - chance)).ln() as f32;
        }
        let rate = sum(&|row| y[row].into()) / sum(&|row| f64::from(data.offset(row)).exp());
        let seen = fitted[claims[UNSEEN_CLAIMS.min(claims.len()) - 1]].median.min(rate.ln());
        (unseen * rate).ln().min(seen - BELOW_SEEN.ln()).max(-1e3) as f32
    });
    (Limits { ceiling: Some(ceiling.min(utmost)), floor, slip: None }, utmost)
}

/// A small exposure makes a high rate by chance. So a rate that would predict too much at the largest exposure is
/// allowed only as far as it is observed, and `agreed` on by the draws to within a factor of two.
fn utmost(problem: &Problem, head: &Head, agreed: f32) -> f32 {
    let (data, y) = (&problem.data, problem.data.y.column(head.target));
    let most = |term: &dyn Fn(usize) -> f32| (0..y.len()).map(term).fold(f32::MIN, f32::max);
    let safe = most(&|row| y[row]).ln() - most(&|row| data.offset(row)) + ABOVE_OBSERVED.ln();
    let utmost = safe.max(agreed.min(most(&|row| y[row].ln() - data.offset(row))));
    // Otherwise it would give away the largest target.
    if problem.options.private { (2.0 * utmost).floor() / 2.0 } else { utmost }
}

/// The limits of an ordinary number, which a slope through a few far rows could otherwise carry a long way.
pub(super) fn number_limits(problem: &Problem, head: &Head) -> Limits {
    let (options, target) = (&problem.options, &problem.targets[head.target]);
    // These ask for a trend to be followed, or bound it themselves.
    if options.raw || options.offset.is_some() || options.bound.is_some() {
        return Limits::default();
    }
    let zero = -target.center / target.scale;
    let sizes = problem.data.y.column(head.target).iter().map(|&y| (f64::from(y) - zero).abs());
    let reach = f64::from(ABOVE_OBSERVED) * sizes.fold(0.0, f64::max);
    let reach = if options.private { reach.log2().floor().exp2() } else { reach };
    Limits { ceiling: Some((zero + reach) as f32), floor: Some((zero - reach) as f32), slip: None }
}
