//! Making each draw's mean fit to be averaged, and the total on the training rows the observed one.
//!
//! The draws are truncated to what the table could show. See [`limits`](super::limits). And since
//! only some likelihoods match totals, one factor then rescales them.

use slabnet_engine::{
    base::{data::Matrix, parallel},
    likelihood::{self, Head, Heads, Link},
    network::Network,
    posterior::{
        ensemble::{BLOCK_ROWS, Ensemble},
        limits::Limits,
    },
};

use super::limits::{Fitted, limits, number_limits};
use crate::{
    encode::targets::Family,
    fit::Problem,
    model::{ChainResult, ensemble_of},
    words::{rounded, short},
};

/// The draws behind a first look at the rates or at a total.
const FEW_DRAWS: usize = 9;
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
        let mut warnings: Vec<String> =
            chains.iter_mut().flat_map(|it| std::mem::take(&mut it.warnings)).collect();
        warnings.push(format!(
            "left out {count} of {all} chains, which diverged: their predictions missed the training total more than \
             threefold; another --seed may keep them all"
        ));
        let mut diverged = diverged.into_iter();
        chains.retain(|_| diverged.next() == Some(false));
        chains[0].warnings = warnings;
    }
}

/// What becomes of the first output of each head.
pub(super) struct Correction {
    /// The outputs of one draw.
    width: usize,
    heads: Vec<Line>,
}

/// A head's first output becomes `gain` times itself plus `shift`, and then the `limits` apply.
struct Line {
    head: Head,
    gain: f32,
    shift: f32,
    limits: Limits,
    /// What that multiplies the total by.
    factor: f64,
}

impl Correction {
    /// Corrects the draws of `chains`, on the current pool. Their limits are left for an [`Ensemble`] to apply.
    pub fn make(problem: &Problem, chains: &mut [ChainResult]) -> Self {
        let heads = Heads::new(&problem.heads);
        let correct = |head: Head| {
            let mut line =
                Line { head: head.clone(), gain: 1.0, shift: 0.0, limits: Limits::default(), factor: 1.0 };
            if head.likelihood.link().is_log() {
                line.balance_rates(problem, &head, chains);
            } else if head.likelihood.link() == Link::Identity {
                line.limits = number_limits(problem, &head);
                if problem.has_total[head.target] {
                    line.balance_numbers(problem, &head, chains);
                }
            }
            line
        };
        Self { width: heads.outputs(), heads: heads.iter().map(correct).collect() }
    }

    /// That of each head.
    pub fn limits(&self) -> impl Iterator<Item = Limits> {
        self.heads.iter().map(|line| line.limits)
    }

    /// What each target's total was multiplied by.
    pub fn factors(&self) -> impl Iterator<Item = f64> {
        self.heads.iter().map(|line| line.factor)
    }

    /// The `outputs` of some other draws, corrected alike.
    pub fn applied(&self, mut outputs: Matrix) -> Matrix {
        let rows = outputs.rows();
        for draw in outputs.values_mut().chunks_exact_mut(self.width * rows.max(1)) {
            for Line { head, gain, shift, limits, .. } in &self.heads {
                draw[head.means.start * rows..][..rows].iter_mut().for_each(|it| *it = gain * *it + shift);
                limits.apply(head, draw, rows);
            }
        }
        outputs
    }

    pub fn warnings(&self, problem: &Problem) -> Vec<String> {
        let faulty = self.factors().zip(&problem.targets).filter(|(factor, _)| (factor - 1.0).abs() > FAULTY);
        let warnings = faulty.map(|(factor, target)| {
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
}

impl Line {
    fn balance_rates(&mut self, problem: &Problem, head: &Head, chains: &mut [ChainResult]) {
        let few = draws(problem, chains).thinned(FEW_DRAWS);
        let fitted = by_row(problem, head, &few, |_, outputs| {
            let mut firsts: Vec<f64> = outputs.iter().copied().step_by(head.means.len()).collect();
            firsts.sort_unstable_by(f64::total_cmp);
            Fitted { least: firsts[0], median: firsts[firsts.len() / 2] }
        });
        let utmost;
        (self.limits, utmost) = limits(problem, head, &fitted);
        // One round is exact, unless the ceiling cannot move with the draws.
        for _ in 0..30 {
            let limits = (0..head.target).map(|_| Limits::default()).chain([self.limits]);
            let Some(factor) = missing_factor(problem, head, &draws(problem, chains).within(limits)) else {
                break;
            };
            let (shift, Limits { ceiling, floor, .. }) = (factor.ln() as f32, self.limits);
            self.extend(chains, 1.0, shift, factor);
            let floor =
                floor.map(|floor| if head.likelihood.link() == Link::Log { floor + shift } else { floor });
            self.limits =
                Limits { ceiling: ceiling.map(|ceiling| utmost.min(ceiling + shift)), floor, ..self.limits };
            if shift < 1e-3 || self.limits.ceiling < Some(utmost) {
                break;
            }
        }
    }

    fn balance_numbers(&mut self, problem: &Problem, head: &Head, chains: &mut [ChainResult]) {
        let is_off = |tolerance: f64| move |factor: &f64| (factor - 1.0).abs() > tolerance;
        let (all, target) = (draws(problem, chains), &problem.targets[head.target]);
        let guess = missing_factor(problem, head, &all.thinned(FEW_DRAWS)).filter(is_off(TOLERATED / 2.0));
        let Some(means) = guess.map(|_| means(problem, head, &all)) else { return };
        let Some(factor) = factor_between(problem, head, &means).filter(is_off(TOLERATED)) else { return };
        // Skewed noise that adds to the mean asks for a shift. A factor would then inflate every effect.
        let (data, y) = (&problem.data, problem.data.y.column(head.target));
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            (0..y.len()).map(|row| f64::from(data.weight(row)) * term(y[row].into(), means[row])).sum()
        };
        let shifted = [1.0, sum(&|y, mean| y - mean) / sum(&|_, _| 1.0)];
        let scaled = [factor, (factor - 1.0) * target.center / target.scale];
        let misfit = |[gain, shift]: [f64; 2]| sum(&|y, mean| (y - gain * mean - shift).powi(2));
        let line = if misfit(shifted) < misfit(scaled) { shifted } else { scaled }.map(|it| it as f32);
        let few = ensemble_of(&problem.heads, &problem.data.inputs, chains).thinned(FEW_DRAWS);
        if harm(problem, head, &few, line) < MOST_HARM {
            self.extend(chains, line[0], line[1], factor);
        }
    }

    /// Multiplies the output by a further `gain` and adds `shift`, here and in the draws of `chains`.
    fn extend(&mut self, chains: &mut [ChainResult], gain: f32, shift: f32, factor: f64) {
        (self.gain, self.shift, self.factor) =
            (gain * self.gain, gain * self.shift + shift, factor * self.factor);
        for result in chains {
            result.networks_mut().for_each(|network| network.rescale(self.head.means.start, gain, shift));
            result.kernel.iter_mut().for_each(|kernel| kernel.rescale(self.head.means.start, gain, shift));
        }
    }
}

fn draws<'a>(problem: &'a Problem, chains: &'a [ChainResult]) -> Ensemble<'a> {
    ensemble_of(&problem.heads, &problem.data.inputs, chains).without_noise()
}

/// `figure` of each training row, given the outputs of the head's mean in each draw.
fn by_row<T: Send>(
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
    let (data, target) = (&problem.data, &problem.targets[head.target]);
    let term = |(row, y): (usize, f64)| f64::from(data.weight(row)) * (y + target.center / target.scale);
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
        let problem = Job::new(&table, &options).unwrap().into_problem();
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
