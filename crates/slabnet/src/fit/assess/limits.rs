//! How high and how low a draw may put a mean.
//!
//! A network's output has a tail heavier than an exponential. So under a log link the posterior has no finite mean,
//! and the average of the draws is ruled by the largest. At the other end, a run of zeros is as likely under a rate
//! of nothing at all as under one too small to have shown yet, and the prior has far more room for the first.

use std::f64::consts::LN_2;

use slabnet_engine::{
    base::{parallel, sort::sortable},
    likelihood::{Head, Heads, Link},
    posterior::{
        ensemble::{BLOCK_ROWS, Ensemble},
        limits::Limits,
    },
};

use crate::{encode::targets::ABOVE_FITTED, fit::Problem};

/// A ceiling is [`ABOVE_FITTED`] times the highest rate that the median draw gives a training row. But it predicts no
/// more than this many times the largest target.
const ABOVE_OBSERVED: f32 = 2.9;
/// A nearly exact fit may go further than either: this over its relative error, which is taken to be at least the second.
const ERROR_AT_CEILING: f64 = 0.1;
const LEAST_ERROR: f64 = 1e-4;
/// The rule of three: even a whole table of zeros does not rule out a rate at which it would expect this many claims.
const UNSEEN_CLAIMS: usize = 3;
/// A floor stays this many times under the rates at which claims are seen, since there the draws have evidence.
const BELOW_SEEN: f64 = 10.0;

/// An ordinary number stays within this many times its range of its mean.
const RANGES: f64 = 2.4;
/// The draws behind a first look at the rates or at a total.
pub(super) const FEW_DRAWS: usize = 9;

const SOFT: Limits = Limits { ceiling: None, floor: None, slip: None, is_soft: true };

/// The limits of one head.
pub(super) struct Bounds {
    pub limits: Limits,
    /// The highest that a rescaling may lift the ceiling.
    pub utmost: f32,
}

impl Bounds {
    /// For these `draws`, on the current pool.
    pub fn of_each_head(problem: &Problem, draws: &Ensemble) -> Vec<Self> {
        let of_head = |head: Head| {
            let (limits, utmost) = match head.likelihood.link() {
                _ if problem.timeline.is_some() => (after(problem, &head, 0), f32::INFINITY),
                link if link.is_log() => {
                    rate_limits(problem, &head, &draws.thinned(FEW_DRAWS).without_noise())
                }
                Link::Identity => (number_limits(problem, &head, 0), f32::INFINITY),
                _ => (Limits::default(), f32::INFINITY),
            };
            Self { limits, utmost }
        };
        Heads::new(&problem.heads).iter().map(of_head).collect()
    }
}

/// The limits of a forecast from the rows from `first` on. A rate may fall for good, so it has no floor.
pub(super) fn after(problem: &Problem, head: &Head, first: usize) -> Limits {
    let (data, link) = (&problem.data, head.likelihood.link());
    if link == Link::Identity {
        return number_limits(problem, head, first);
    }
    let rates = (first..data.rows()).map(|row| data.y.column(head.target)[row].ln() - data.offset(row));
    let ceiling = Some(rates.fold(f32::NEG_INFINITY, f32::max) + ABOVE_FITTED.ln() as f32);
    Limits { ceiling: ceiling.filter(|it| link.is_log() && it.is_finite()), ..SOFT }
}

/// `figure` of each training row, given the outputs of the head's mean in each draw.
pub(super) fn by_row<T: Send>(
    problem: &Problem,
    head: &Head,
    ensemble: &Ensemble,
    figure: impl Fn(usize, &mut [f64]) -> T + Sync,
) -> Vec<T> {
    let (data, width) = (&problem.data, Heads::new(&problem.heads).outputs());
    let columns: Vec<usize> =
        (0..ensemble.draws()).flat_map(|draw| head.means.clone().map(move |it| draw * width + it)).collect();
    let of_block = |start: usize| {
        let outputs = ensemble.outputs(&data.x, start..data.rows().min(start + BLOCK_ROWS));
        let runs: Vec<&[f32]> = columns.iter().map(|&column| outputs.column(column)).collect();
        let mut own = vec![0.0; runs.len()];
        let of_row = |place: usize| {
            own.iter_mut().zip(&runs).for_each(|(own, run)| *own = run[place].into());
            figure(start + place, &mut own)
        };
        (0..outputs.rows()).map(of_row).collect::<Vec<T>>()
    };
    parallel::map((0..data.rows()).step_by(BLOCK_ROWS), of_block).into_iter().flatten().collect()
}

/// A head's first output on one training row, over a few draws.
struct Fitted {
    least: f64,
    median: f64,
    /// The gap between a draw's mean and the target, as a share of their average. At a zero it is 2.
    error: f64,
}

fn rate_limits(problem: &Problem, head: &Head, few: &Ensemble) -> (Limits, f32) {
    let data = &problem.data;
    let (y, weight) = (data.y.column(head.target), |row: usize| f64::from(data.weight(row)));
    let sum = |term: &dyn Fn(usize) -> f64| (0..y.len()).map(|row| weight(row) * term(row)).sum::<f64>();
    let fitted = by_row(problem, head, few, |row, outputs| {
        let error = |draw: &[f64]| {
            let (y, mean) = (f64::from(y[row]), head.likelihood.link().mean(draw, data.offset(row).into()));
            if y > 0.0 { 2.0 * (y - mean).abs() / (y + mean) } else { 2.0 }
        };
        let error = outputs.chunks_exact(head.means.len()).map(error).sum::<f64>() / few.draws() as f64;
        let mut firsts: Vec<f64> = outputs.iter().copied().step_by(head.means.len()).collect();
        firsts.sort_unstable_by(f64::total_cmp);
        Fitted { least: firsts[0], median: firsts[firsts.len() / 2], error }
    });
    // The draws of a nearly exact fit agree, so none can rule their average, and a trend may be followed further.
    let headroom = ERROR_AT_CEILING / (sum(&|row| fitted[row].error) / sum(&|_| 1.0)).max(LEAST_ERROR);
    // A zero says little of the size of an amount, so the other rows decide.
    let mut claims: Vec<usize> = (0..y.len()).filter(|&row| y[row] > 0.0).collect();
    claims.sort_by_cached_key(|&it| sortable(fitted[it].median));
    let Some(&highest) = claims.last() else { return (Limits::default(), f32::INFINITY) };
    let ceiling = (fitted[highest].median + ABOVE_FITTED.max(headroom).ln()).max(-1e3) as f32;
    let agreed = claims.iter().map(|&row| fitted[row].median.min(fitted[row].least + LN_2));
    let utmost = utmost(problem, head, agreed.fold(f64::MIN, f64::max) as f32, headroom as f32);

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
    (Limits { ceiling: Some(ceiling.min(utmost)), floor, ..SOFT }, utmost)
}

/// A small exposure makes a high rate by chance. So a rate that would predict too much at the largest exposure is
/// allowed only as far as it is observed, and `agreed` on by the draws to within a factor of two.
fn utmost(problem: &Problem, head: &Head, agreed: f32, headroom: f32) -> f32 {
    let (data, y) = (&problem.data, problem.data.y.column(head.target));
    let most = |term: &dyn Fn(usize) -> f32| (0..y.len()).map(term).fold(f32::MIN, f32::max);
    let safe = most(&|row| y[row]).ln() - most(&|row| data.offset(row)) + ABOVE_OBSERVED.max(headroom).ln();
    let utmost = safe.max(agreed.min(most(&|row| y[row].ln() - data.offset(row))));
    // Otherwise it would give away the largest target.
    if problem.options.private { (2.0 * utmost).floor() / 2.0 } else { utmost }
}

/// The limits of an ordinary number, which a slope through a few far rows could otherwise carry a long way.
fn number_limits(Problem { data, options, .. }: &Problem, head: &Head, first: usize) -> Limits {
    // These ask for a trend to be followed, or bound it themselves.
    if options.raw || options.offset.is_some() || options.bound.is_some() {
        return Limits::default();
    }
    let y = || data.y.column(head.target)[first..].iter().map(|&y| f64::from(y));
    let (mean, reach) = (
        y().sum::<f64>() / y().len() as f64,
        RANGES * (y().fold(f64::MIN, f64::max) - y().fold(f64::MAX, f64::min)),
    );
    let reach = if options.private { reach.log2().floor().exp2() } else { reach };
    Limits { ceiling: Some((mean + reach) as f32), floor: Some((mean - reach) as f32), ..SOFT }
}
