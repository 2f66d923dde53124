//! The range that a draw's mean or class probabilities are held within.

use serde::{Deserialize, Serialize};

use crate::{
    base::{
        math::{at_least, exp, ln},
        simd::vectorised,
    },
    likelihood::{Head, Likelihood, Link},
};

/// Bounds on the outputs that decide one head's mean. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The most that the first of them may be: a mean, its log, or the log of an amount.
    pub ceiling: Option<f32>,
    /// The least that the last of them may be: that mean or its log, or the log odds of an amount.
    pub floor: Option<f32>,
    /// The chance that a row is labelled as any one class whatever its inputs, and so the least that a class gets.
    /// Only files of format 2 have one.
    pub slip: Option<f32>,
    /// Whether an interval may follow a trend past them. In files of format 2 it may not.
    pub is_soft: bool,
}

impl Limits {
    /// Holds one draw's `outputs` within them, which are a run of `rows` for each output. NaN stays NaN.
    pub fn apply(self, head: &Head, outputs: &mut [f32], rows: usize) {
        if let Some(floor) = self.floor {
            let run = &mut outputs[(head.means.end - 1) * rows..][..rows];
            run.iter_mut().for_each(|it| *it = if *it < floor { floor } else { *it });
        }
        if let Some(ceiling) = self.ceiling {
            let run = &mut outputs[head.means.start * rows..][..rows];
            run.iter_mut().for_each(|it| *it = if *it > ceiling { ceiling } else { *it });
        }
        if let Some(slip) = self.slip {
            let scores = &mut outputs[head.means.start * rows..head.means.end * rows];
            vectorised(
                #[inline(always)]
                || {
                    if head.means.len() == 1 {
                        slip_odds(slip, scores)
                    } else {
                        slip_scores(slip, scores, rows)
                    }
                },
            );
        }
    }

    /// The wider of each bound, which two fits to one table both have or both lack, and the larger slip.
    pub fn union(self, other: Self) -> Self {
        Self {
            ceiling: self.ceiling.into_iter().chain(other.ceiling).reduce(f32::max),
            floor: self.floor.into_iter().chain(other.floor).reduce(f32::min),
            slip: self.slip.into_iter().chain(other.slip).reduce(f32::max),
            is_soft: self.is_soft || other.is_soft,
        }
    }

    /// Whether they suit this `likelihood`, as those read from a file may not.
    pub fn is_valid(self, likelihood: Likelihood) -> bool {
        let has_scores = matches!(likelihood.link(), Link::Logit | Link::Softmax(_));
        self.ceiling.into_iter().chain(self.floor).all(f32::is_finite)
            && self
                .slip
                .is_none_or(|slip| has_scores && slip >= 1e-30 && slip * (likelihood.classes() as f32) < 1.0)
    }
}

/// Past this gap between scores, a class has nothing but its slip.
const REACH: f32 = 80.0;

#[inline(always)]
fn slip_odds(slip: f32, log_odds: &mut [f32]) {
    for it in log_odds {
        let against = exp(at_least(-it.abs(), -REACH));
        let size = ln((1.0 - slip + slip * against) / (slip + (1.0 - slip) * against));
        *it = if it.is_nan() { *it } else { size.copysign(*it) };
    }
}

#[inline(always)]
fn slip_scores(slip: f32, scores: &mut [f32], rows: usize) {
    let (mut tops, mut totals) = (vec![f32::MIN; rows], vec![0.0; rows]);
    let kept = 1.0 - slip * (scores.len() / rows.max(1)) as f32;
    for run in scores.chunks_exact(rows.max(1)) {
        tops.iter_mut().zip(run).for_each(|(top, &score)| *top = at_least(score, *top));
    }
    for run in scores.chunks_exact_mut(rows.max(1)) {
        for ((score, top), total) in run.iter_mut().zip(&tops).zip(&mut totals) {
            *score = if score.is_nan() { *score } else { exp(at_least(*score - top, -REACH)) };
            *total += *score;
        }
    }
    for run in scores.chunks_exact_mut(rows.max(1)) {
        for (odds, total) in run.iter_mut().zip(&totals) {
            *odds = if total.is_nan() { *total } else { ln(slip + kept * *odds / total) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{base::linear::widen, likelihood::Heads};

    #[test]
    fn a_slip_mixes_the_probabilities_with_even_ones() {
        let cases = [-200.0, -9.0, -0.3, 0.0, 2.0, 200.0].into_iter().flat_map(|score: f32| {
            [
                (Likelihood::Bernoulli, vec![score]),
                (Likelihood::Softmax { classes: 3 }, vec![1.0, score, -2.0]),
            ]
        });
        for (likelihood, scores) in cases {
            let (classes, mut slipped) = (likelihood.classes(), scores.clone());
            let head = Heads::new(&[likelihood]).iter().next().unwrap();
            Limits { slip: Some(0.004), ..Limits::default() }.apply(&head, &mut slipped, 1);
            let [before, after] = [&scores, &slipped].map(|scores| {
                let mut chances = vec![0.0; classes];
                likelihood.probabilities(&widen(scores), &mut chances);
                chances
            });
            for (before, after) in before.into_iter().zip(after) {
                let expected = 0.004 + (1.0 - 0.004 * classes as f64) * before;
                assert!((after / expected - 1.0).abs() < 1e-4, "{scores:?}: {after} for {expected}");
            }
        }
    }
}
