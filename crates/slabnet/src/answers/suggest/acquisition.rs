//! What a point is worth trying, given what every draw says of it and the suggestions already made.

use std::cmp::Ordering;

use rand::seq::SliceRandom;
use slabnet_engine::base::{data::Matrix, parallel, random::Random};

use super::{Runs, Strategy, SuggestOptions};
use crate::answers::explain::Surface;

/// The strategy's score, and then the mean gain, which settles ties.
#[derive(Clone, Copy, Debug)]
pub(super) struct Worth(f64, f64);

impl Worth {
    pub fn compare(self, other: Self) -> Ordering {
        self.0.total_cmp(&other.0).then(self.1.total_cmp(&other.1))
    }
}

/// A gain is the response, with the sign that makes more of it better.
pub(super) struct Acquisition<'a> {
    surface: &'a Surface<'a>,
    pub sign: f64,
    strategy: Strategy,
    /// Each draw's best gain among the runs so far. Going by the draws, not the targets, discounts lucky noise.
    incumbents: Vec<f64>,
    /// The same, with the suggestions so far.
    records: Vec<f64>,
    /// The draws in random order. Thompson sampling follows the first, and then turns to the next.
    turns: Vec<usize>,
}

impl<'a> Acquisition<'a> {
    pub fn new(surface: &'a Surface<'a>, runs: &Runs, options: &SuggestOptions, random: &mut Random) -> Self {
        let (sign, at, head) = (options.goal.sign(), surface.at(&runs.x), surface.responses[0].head);
        let (target, stored) = (&surface.model.targets[head], surface.model.sketch.best.get(head));
        let stored = stored.filter(|_| !runs.are_given).map(|ends| ends[usize::from(sign > 0.0)]);
        let best = |draw: usize| match stored {
            Some(best) => sign * (target.center + target.scale * best),
            None => {
                surface.responses(draw, &at, None).into_iter().map(|it| sign * it).fold(f64::MIN, f64::max)
            }
        };
        let incumbents: Vec<f64> = (0..surface.draws()).map(best).collect();
        let mut turns: Vec<usize> = (0..surface.draws()).collect();
        turns.shuffle(random);
        Self { surface, sign, strategy: options.strategy, records: incumbents.clone(), incumbents, turns }
    }

    /// For each row of `x`, its gain in each draw, on the current pool.
    pub fn gains(&self, x: &Matrix) -> Vec<Vec<f64>> {
        if x.rows() == 0 {
            return Vec::new();
        }
        let at = self.surface.at(x);
        let runs = parallel::map(0..self.surface.draws(), |draw| self.surface.responses(draw, &at, None));
        (0..x.rows()).map(|row| runs.iter().map(|run| self.sign * run[row]).collect()).collect()
    }

    pub fn worth(&self, gains: &[f64]) -> Worth {
        let score = match self.strategy {
            Strategy::Improvement => improvement(gains, &self.records),
            Strategy::Thompson => gains[self.turns[0]],
        };
        Worth(score, gains.iter().sum())
    }

    /// Counts the point with these `gains` as suggested.
    pub fn take(&mut self, gains: &[f64]) {
        self.records.iter_mut().zip(gains).for_each(|(record, gain)| *record = record.max(*gain));
        self.turns.rotate_left(1);
    }

    /// The expected improvement of a point, whatever else was suggested.
    pub fn improvement_alone(&self, gains: &[f64]) -> f64 {
        improvement(gains, &self.incumbents)
    }
}

fn improvement(gains: &[f64], records: &[f64]) -> f64 {
    gains.iter().zip(records).map(|(gain, record)| (gain - record).max(0.0)).sum::<f64>() / gains.len() as f64
}
