//! Making the total on the training rows the observed one, which only some likelihoods do by themselves.

use slabnet_engine::{
    likelihood::{self, Head, Heads, Link},
    network::Network,
    posterior::{
        ensemble::Ensemble,
        formula::{Formula, Mode},
        limits::Limits,
    },
};

use super::limits::{Bounds, FEW_DRAWS, by_row};
use crate::{
    encode::targets::Family,
    fit::Problem,
    model::{ChainResult, Warning, ensemble_of},
    words::{rounded, short},
};

/// A rescaling by more than this, up or down, shows a fault.
const FAULTY: f64 = 0.2;
/// An ordinary number is rescaled only if its total is further off than this.
const TOLERATED: f64 = 0.01;
/// Nor if that costs a row this much log likelihood. Where most rows follow an exact formula, it would move their
/// intervals off them.
const MOST_HARM: f64 = 0.5;

/// A chain whose draws miss the total of a rate by more than this factor has diverged.
const DIVERGED: f64 = 3.0;

/// Leaves out the chains that have diverged, with a warning, unless all have.
pub(super) fn drop_diverged(problem: &Problem, chains: &mut Vec<ChainResult>) {
    // A model for later rows keeps the past only in outline, and has no total to match.
    if problem.timeline.is_some() {
        return;
    }
    let has_diverged = |chain: &[ChainResult]| {
        let ensemble = ensemble_of(&problem.heads, &problem.data.inputs, chain);
        let misses = |head: &Head, network: &Network| {
            let draw = Ensemble::new(&problem.heads, &problem.data.inputs, [network], None);
            missing_factor(problem, head, &draw).is_none_or(|factor| factor.ln().abs() > DIVERGED.ln())
        };
        let (few, heads) = (ensemble.thinned(3), Heads::new(&problem.heads).iter());
        let mut rates = heads.filter(|head| head.likelihood.link().is_log());
        rates.any(|head| few.networks().into_iter().all(|network| misses(&head, network)))
    };
    let diverged: Vec<bool> = chains.chunks(1).map(|chain| chains.len() > 1 && has_diverged(chain)).collect();
    let (count, all) = (diverged.iter().filter(|&&it| it).count(), chains.len());
    if count > 0 && count < all {
        let mut warnings: Vec<Warning> =
            chains.iter_mut().flat_map(|it| std::mem::take(&mut it.warnings)).collect();
        warnings.push(Warning::Fit(format!(
            "left out {count} of {all} chains, which diverged: their predictions missed the training total more than \
             threefold; another --seed may keep them all"
        )));
        let mut diverged = diverged.into_iter();
        chains.retain(|_| diverged.next() == Some(false));
        chains[0].warnings = warnings;
    }
}

/// Gives the first output of each head its line in `formula` and in those `of_folds`, and moves its `bounds` along. Gives
/// what each target's total was multiplied by. It runs on the current pool.
pub(super) fn match_totals(
    problem: &Problem,
    networks: &Ensemble,
    (formula, of_folds): (&mut Formula, &mut [Formula]),
    bounds: &mut [Bounds],
) -> Vec<f64> {
    let set = |formula: &mut Formula, head: &Head, line: [f32; 2]| {
        let lines = &mut formula.stacks[head.target].lines;
        lines.splice(..lines.len().min(1), [line]);
    };
    let of_head = |head: Head| {
        let (mut line, mut factor) = ([1.0, 0.0], 1.0);
        if problem.timeline.is_some() {
            return factor;
        }
        if head.likelihood.link().is_log() {
            // One round is exact, unless the ceiling cannot move with the draws.
            for _ in 0..30 {
                let draws =
                    networks.through(formula).without_noise().within(bounds.iter().map(|it| it.limits));
                let Some(missing) = missing_factor(problem, &head, &draws) else { break };
                let (shift, Bounds { limits, utmost }) = (missing.ln() as f32, &mut bounds[head.target]);
                (line[1], factor) = (line[1] + shift, factor * missing);
                set(formula, &head, line);
                let floor =
                    limits.floor.map(|it| if head.likelihood.link() == Link::Log { it + shift } else { it });
                *limits =
                    Limits { ceiling: limits.ceiling.map(|it| utmost.min(it + shift)), floor, ..*limits };
                if shift < 1e-3 || limits.ceiling < Some(*utmost) {
                    break;
                }
            }
        } else if head.likelihood.link() == Link::Identity && problem.has_total[head.target] {
            let draws = networks.through(formula).in_mode(Mode::Steady);
            (line, factor) = of_numbers(problem, &head, &draws).unwrap_or((line, factor));
        }
        if factor != 1.0 {
            of_folds.iter_mut().chain([&mut *formula]).for_each(|formula| set(formula, &head, line));
        }
        factor
    };
    Heads::new(&problem.heads).iter().map(of_head).collect()
}

/// A warning for each of those `factors` that shows a fault.
pub(super) fn warnings(problem: &Problem, factors: &[f64]) -> Vec<String> {
    let faulty = factors.iter().zip(&problem.targets).filter(|(factor, _)| (*factor - 1.0).abs() > FAULTY);
    let warnings = faulty.map(|(&factor, target)| {
        let remedy = match target.family() {
            Family::ZeroHeavy if problem.options.exposure.is_some() => {
                "if the exposure scales the number of claims and not their size, use --family tweedie"
            }
            _ => "look for wild values, or try another --family",
        };
        format!(
            "the predictions of {:?} had to be multiplied by {} to match its total, so the model fits it badly; \
             {remedy}",
            target.name,
            short(rounded(factor, 3))
        )
    });
    warnings.collect()
}

/// The line and the factor for an ordinary number, if it needs any.
fn of_numbers(problem: &Problem, head: &Head, draws: &Ensemble) -> Option<([f32; 2], f64)> {
    let is_off = |tolerance: f64| move |factor: &f64| (factor - 1.0).abs() > tolerance;
    let few = draws.thinned(FEW_DRAWS);
    missing_factor(problem, head, &few).filter(is_off(TOLERATED / 2.0))?;
    let means = means(problem, head, &draws.clone().without_noise());
    let factor = factor_between(problem, head, &means).filter(is_off(TOLERATED))?;
    // Skewed noise that adds to the mean asks for a shift. A factor would then inflate every effect.
    let (data, y) = (&problem.data, problem.data.y.column(head.target));
    let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
        (0..y.len()).map(|row| f64::from(data.weight(row)) * term(y[row].into(), means[row])).sum()
    };
    let shifted = [1.0, sum(&|y, mean| y - mean) / sum(&|_, _| 1.0)];
    let scaled = [factor, (1.0 - factor) * origin(problem, head)];
    let misfit = |[gain, shift]: [f64; 2]| sum(&|y, mean| (y - gain * mean - shift).powi(2));
    let line = if misfit(shifted) < misfit(scaled) { shifted } else { scaled }.map(|it| it as f32);
    (harm(problem, head, &few, line) < MOST_HARM).then_some((line, factor))
}

/// Where a total is counted from. For an ordinary number that is its least value, so that its unit's zero does not matter.
fn origin(problem: &Problem, head: &Head) -> f64 {
    let least = problem.data.y.column(head.target).iter().copied().fold(f32::MAX, f32::min);
    if head.likelihood.link().is_log() { 0.0 } else { least.into() }
}

/// The log likelihood that the median draw loses on a row, by a gain and a shift of the head's mean.
fn harm(problem: &Problem, head: &Head, ensemble: &Ensemble, [gain, shift]: [f32; 2]) -> f64 {
    let (Problem { data, heads, .. }, width) = (problem, Heads::new(&problem.heads).outputs());
    let rows = data.rows().min(1000);
    let weight: f64 = (0..rows).map(|row| f64::from(data.weight(row))).sum();
    let of_draw = |outputs: &mut [f32]| {
        let before = likelihood::loss(heads, data, 0..rows, outputs);
        outputs[head.means.start * rows..][..rows].iter_mut().for_each(|mean| *mean = gain * *mean + shift);
        (likelihood::loss(heads, data, 0..rows, outputs) - before) / weight
    };
    let mut outputs = ensemble.outputs(&data.x, 0..rows);
    let mut harms: Vec<f64> = outputs.values_mut().chunks_exact_mut(width * rows).map(of_draw).collect();
    harms.sort_by(f64::total_cmp);
    harms[harms.len() / 2]
}

/// The observed total over the predicted one, if that is a number above zero.
fn missing_factor(problem: &Problem, head: &Head, ensemble: &Ensemble) -> Option<f64> {
    factor_between(problem, head, &means(problem, head, ensemble))
}

/// The predicted mean of each training row.
fn means(problem: &Problem, head: &Head, ensemble: &Ensemble) -> Vec<f64> {
    let (data, link) = (&problem.data, head.likelihood.link());
    by_row(problem, head, ensemble, |row, outputs| {
        let draws = outputs.chunks_exact(head.means.len());
        draws.map(|draw| link.mean(draw, data.offset(row).into())).sum::<f64>() / ensemble.draws() as f64
    })
}

fn factor_between(problem: &Problem, head: &Head, means: &[f64]) -> Option<f64> {
    let (data, origin) = (&problem.data, origin(problem, head));
    let term = |(row, y): (usize, f64)| f64::from(data.weight(row)) * (y - origin);
    let observed: f64 = data.y.column(head.target).iter().map(|&y| y.into()).enumerate().map(term).sum();
    let predicted: f64 = means.iter().copied().enumerate().map(term).sum();
    Some(observed / predicted).filter(|factor| factor.is_normal() && *factor > 0.0)
}

#[cfg(test)]
mod tests {
    use slabnet_engine::posterior::chain::{Chain, Draw};

    use super::*;
    use crate::{
        fit::Job,
        options::FitOptions,
        table::{Column, Table},
    };

    #[test]
    fn a_chain_that_misses_the_total_is_left_out_unless_all_do() {
        let column = |name: &str, period: u32| {
            Column::numbers(name, (0..40).map(|row| f64::from(row % period)).collect::<Vec<_>>())
        };
        let table = Table::new(vec![column("x", 7), column("y", 5)]).unwrap();
        let options = FitOptions { family: Family::Count, ..FitOptions::new("y") };
        let problem = Job::problem(&table, &options).unwrap();
        let kept = |means: &[f32]| {
            let constant = |mean: &f32| {
                let network = Network {
                    biases: vec![mean.ln(), 0.0],
                    ends: vec![0; 2],
                    outputs: 2,
                    ..Network::default()
                };
                ChainResult::from(Chain {
                    draws: vec![Draw { network, ..Draw::default() }],
                    ..Chain::default()
                })
            };
            let mut chains: Vec<ChainResult> = means.iter().map(constant).collect();
            drop_diverged(&problem, &mut chains);
            (chains.len(), chains[0].warnings.len())
        };
        assert_eq!(
            [kept(&[40.0, 2.0, 3.0, 0.1]), kept(&[1.5, 2.5]), kept(&[40.0, 50.0])],
            [(2, 1), (2, 0), (2, 0)]
        );
    }
}
