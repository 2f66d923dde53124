//! Many-start ascent: a search for any dimension, which finds good neurons and proves nothing.

use faer::MatRef;
use rand::{RngExt, seq::SliceRandom};

use super::Candidate;
use crate::{
    base::{
        linear::{add_scaled, blocks, dot, gaussian, narrow, view, widen},
        parallel,
        random::Random,
    },
    methods::convex::{
        Norm,
        layer::{BLOCK, Layer},
        norm::project_on_l1_ball,
    },
};

/// Starts that share one pass over the rows.
const BATCH: usize = 48;
/// The fewest rows that the first round may screen its starts on.
const FEWEST_SCREENING_ROWS: usize = 600;

/// A round climbs for `passes`, with a step that falls from `first_step` to `last_step`.
struct Round {
    passes: usize,
    first_step: f64,
    last_step: f64,
}

const ROUNDS: [Round; 3] = [
    Round { passes: 3, first_step: 0.7, last_step: 0.4 },
    Round { passes: 8, first_step: 0.4, last_step: 0.1 },
    Round { passes: 20, first_step: 0.12, last_step: 0.004 },
];

/// One search by ascent.
#[derive(Clone, Copy)]
pub(crate) struct Ascent<'a> {
    /// One row z per row of data.
    pub z: MatRef<'a, f32>,
    /// The slopes over the number of rows, one column per output.
    pub slopes: MatRef<'a, f32>,
    /// The mean square of each column of `z`.
    pub spreads: &'a [f64],
    /// The weights whose product with every row is one.
    pub constant: &'a [f64],
    pub norm: Norm,
    /// Whether to use the current rayon pool. The result is the same either way.
    pub parallel: bool,
}

struct Climber {
    inner: Vec<f64>,
    outer: Vec<f64>,
    velocity: Vec<f64>,
    best: Candidate,
}

impl Climber {
    fn new(start: Candidate) -> Self {
        let (inner, outer) = (start.inner.clone(), start.outer.clone());
        Self { velocity: vec![0.0; inner.len()], inner, outer, best: Candidate { correlation: 0.0, ..start } }
    }
}

impl Ascent<'_> {
    /// The work of one start in one pass over `rows` rows.
    fn pass_cost(&self, rows: usize) -> f64 {
        rows as f64 * Layer::cost(self.z.ncols(), self.slopes.ncols()) + 300.0 + 12.0 * self.z.ncols() as f64
    }

    /// The work that a search for `count` neurons does on any budget.
    pub fn least_work(&self, count: usize) -> f64 {
        (count * ROUNDS.iter().map(|round| round.passes).sum::<usize>()) as f64
            * self.pass_cost(self.z.nrows())
    }

    /// At most `count` unlike neurons, best first, for about `work`.
    pub fn best(&self, count: usize, work: f64, random: &mut Random) -> Vec<Candidate> {
        let (rows, inputs) = self.z.shape();
        let affordable =
            |round: &Round, rows| (work / 3.0 / (round.passes as f64 * self.pass_cost(rows))) as usize;
        // A product shows only from the axis of one of its columns, so trade rows for a start on every axis.
        let mut screening_rows = rows;
        while self.norm == Norm::L1
            && screening_rows / 2 >= FEWEST_SCREENING_ROWS
            && affordable(&ROUNDS[0], screening_rows) < inputs
        {
            screening_rows /= 2;
        }
        let mut found = self.starts(affordable(&ROUNDS[0], screening_rows).max(2 * count), random);
        found = self.on_first(screening_rows).climb(found, &ROUNDS[0]);
        found.truncate(affordable(&ROUNDS[1], rows).max(count));
        found = self.climb(found, &ROUNDS[1]);
        found = self.unlike(found, affordable(&ROUNDS[2], rows).max(count));
        self.unlike(self.climb(found, &ROUNDS[2]), count)
    }

    fn on_first(&self, rows: usize) -> Self {
        Self { z: self.z.subrows(0, rows), slopes: self.slopes.subrows(0, rows), ..*self }
    }

    /// Starts on the axes in turn under ℓ1, and in random directions under ℓ2.
    fn starts(&self, count: usize, random: &mut Random) -> Vec<Candidate> {
        let (rows, inputs) = self.z.shape();
        let mut axes: Vec<usize> = (0..inputs).collect();
        axes.shuffle(random);
        let start = |index: usize| {
            let mut inner = vec![0.0; inputs];
            if self.norm == Norm::L1 {
                inner[axes[index % inputs]] = if random.random() { 1.0 } else { -1.0 };
            } else {
                inner = gaussian(inputs, random);
            }
            if self.norm == Norm::L2 || index >= inputs {
                // Bend at a row, so that the neuron is neither dead nor linear.
                let row = self.z.row(random.random_range(0..rows));
                let sum: f64 = row.iter().zip(&inner).map(|(&z, v)| f64::from(z) * v).sum();
                if inputs > 1 {
                    add_scaled(&mut inner, -sum, self.constant);
                }
            }
            let mut outer = gaussian(self.slopes.ncols(), random);
            self.norm.normalise(&mut inner);
            Norm::L2.normalise(&mut outer);
            Candidate { inner, outer, correlation: 0.0 }
        };
        (0..count).map(start).collect()
    }

    /// The best place that each start reaches, best first.
    fn climb(&self, starts: Vec<Candidate>, round: &Round) -> Vec<Candidate> {
        let mut climbers: Vec<Climber> = starts.into_iter().map(Climber::new).collect();
        let decay = (round.last_step / round.first_step).powf(1.0 / (round.passes - 2) as f64);
        let climb_batch = |batch: &mut [Climber]| {
            (0..round.passes).for_each(|pass| self.pass(batch, round.first_step * decay.powi(pass as i32)));
        };
        if self.parallel {
            parallel::map(climbers.chunks_mut(BATCH), climb_batch);
        } else {
            climbers.chunks_mut(BATCH).for_each(climb_batch);
        }
        let mut found: Vec<Candidate> = climbers.into_iter().map(|climber| climber.best).collect();
        Candidate::rank(&mut found);
        found
    }

    /// Scores every climber where it stands, and moves it uphill.
    fn pass(&self, climbers: &mut [Climber], step: f64) {
        let (inputs, outputs) = (self.z.ncols(), self.slopes.ncols());
        let inner: Vec<f32> = climbers.iter().flat_map(|climber| narrow(&climber.inner)).collect();
        let outer: Vec<f32> = climbers.iter().flat_map(|climber| narrow(&climber.outer)).collect();
        let mut layer = Layer::new(view(&inner, inputs), view(&outer, outputs));
        let mut slopes = Vec::new();
        for rows in blocks(0..self.z.nrows(), BLOCK) {
            let block = self.z.subrows(rows.start, rows.len());
            slopes.clear();
            self.slopes.subrows(rows.start, rows.len()).col_iter().for_each(|run| slopes.extend(run.iter()));
            layer.activate(block);
            layer.backward(block, &slopes);
        }
        let (gradients, sums) = layer.gradient();
        for (climber, (gradient, sums)) in
            climbers.iter_mut().zip(gradients.chunks(inputs).zip(sums.chunks(outputs)))
        {
            let mut outer = widen(sums);
            let correlation = Norm::L2.normalise(&mut outer);
            if correlation > climber.best.correlation {
                climber.best = Candidate { inner: climber.inner.clone(), outer: outer.clone(), correlation };
            }
            match self.norm {
                Norm::L1 => step_l1(climber, widen(gradient), step),
                Norm::L2 => self.step_l2(climber, widen(gradient), step),
            }
            self.norm.normalise(&mut climber.inner);
            if outputs > 1 && correlation > 0.0 {
                climber.outer = outer;
            }
        }
    }

    /// A step along the sphere that changes v·z by the share `step`, whatever the scales of the columns.
    fn step_l2(&self, climber: &mut Climber, mut gradient: Vec<f64>, step: f64) {
        let radial = dot(&gradient, &climber.inner);
        add_scaled(&mut gradient, -radial, &climber.inner);
        let size = self.overlap(&climber.inner, &climber.inner);
        let metric = self.spreads.iter().map(|spread| spread + size);
        let steepness: f64 =
            gradient.iter().zip(metric.clone()).map(|(slope, metric)| slope * slope / metric).sum();
        if steepness > 0.0 {
            let factor = (2.0 * size / steepness).sqrt();
            for ((velocity, slope), metric) in climber.velocity.iter_mut().zip(&gradient).zip(metric) {
                *velocity = 0.4 * *velocity + factor * slope / metric;
            }
            add_scaled(&mut climber.inner, step, &climber.velocity);
        }
    }

    /// Roughly the mean over rows of (left·z)(right·z).
    fn overlap(&self, left: &[f64], right: &[f64]) -> f64 {
        left.iter().zip(right).zip(self.spreads).map(|((left, right), spread)| left * right * spread).sum()
    }

    /// The first `count` of `ranked` that are not near copies of a better one.
    fn unlike(&self, ranked: Vec<Candidate>, count: usize) -> Vec<Candidate> {
        const MOST_COSINE: f64 = 0.99;
        let mut kept: Vec<(Candidate, f64)> = Vec::new();
        for candidate in ranked.into_iter().filter(|candidate| candidate.correlation > 0.0) {
            if kept.len() == count {
                break;
            }
            let size = self.overlap(&candidate.inner, &candidate.inner).sqrt();
            let copies = |(other, other_size): &(Candidate, f64)| {
                dot(&candidate.outer, &other.outer) * self.overlap(&candidate.inner, &other.inner)
                    > MOST_COSINE * size * other_size
            };
            if !kept.iter().any(copies) {
                kept.push((candidate, size));
            }
        }
        kept.into_iter().map(|(candidate, _)| candidate).collect()
    }
}

/// A projected step, which takes up the columns with the steepest slopes and drops the rest.
fn step_l1(climber: &mut Climber, gradient: Vec<f64>, step: f64) {
    let steepest = Norm::L1.dual(&gradient);
    if steepest > 0.0 {
        for (velocity, slope) in climber.velocity.iter_mut().zip(gradient) {
            *velocity = 0.3 * *velocity + slope / steepest;
        }
        add_scaled(&mut climber.inner, step, &climber.velocity);
        project_on_l1_ball(&mut climber.inner);
    }
}
