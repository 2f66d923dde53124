//! Learning the metric and the covariance, by stochastic descent on blocks of near rows.

use rand::RngExt;

use super::{
    Task,
    evidence::{Block, Criterion, Solved},
    readings::{self, Reading},
};
use crate::{
    base::{
        data::Matrix,
        linear::{dot, widen},
        math::sigmoid,
        parallel,
        random::Random,
        simd::vectorised,
    },
    posterior::process::{Covariance, Metric, metric::squared_distances},
    train::adam::Adam,
};

const BLOCK: usize = 128;
const AT_ONCE: usize = 4;
/// The rows on which two shapes are compared.
const JUDGED: usize = 256;
/// So many blocks are chosen by one metric.
const STALE: usize = 16;
/// The prior sds of a log scale about its start, and of an entry of the mixing matrix about the identity's.
const SCALE_SD: f32 = 2.0;
const MIXING_SD: f32 = 0.5;
/// For classes the first grows with the rows, by 1 for so many, from the least.
const LABELS_PER_SD: f32 = 4000.0;
const LEAST_SCALE_SD: f32 = 0.3;
/// Numbers are mixed where there are this many rows for each entry of the matrix.
const ROWS_PER_ENTRY: usize = 40;
/// [`Covariance::SMOOTH`] falls as far as Laplace's over about this many times the distance.
const SMOOTH_STRETCH: f32 = 10.0 / 3.0;
/// The least noise, of a small table and of one that is solved in single precision.
const LEAST_NOISE: (f64, f64) = (1e-11, 1e-3);

/// The metric and the covariance, as they are being learned.
#[derive(Clone)]
pub(super) struct Shape {
    pub readings: Vec<Reading>,
    is_small: bool,
    /// The covariance, unless it is learned.
    fixed: Option<Covariance>,
    /// The log scales, the mixing matrix less the identity, the log noise, and the log odds of the smooth share.
    values: Vec<f32>,
    mixed: usize,
}

/// The rows to learn from.
pub(super) struct Sample<'a> {
    pub task: &'a Task<'a>,
    pub rows: Vec<usize>,
    /// For each row of the table, what the process is to explain.
    pub values: &'a Matrix,
}

impl Sample<'_> {
    /// A label says little, so on few of them the scales stay near those that the networks suggest.
    fn scale_sd(&self) -> f32 {
        let of_labels = (self.rows.len() as f32 / LABELS_PER_SD).clamp(LEAST_SCALE_SD, SCALE_SD);
        if self.task.head.is_classes() { of_labels } else { SCALE_SD }
    }
}

impl Shape {
    /// A small table gives its covariance as `small`.
    pub fn new(mut readings: Vec<Reading>, rows: usize, small: Option<Covariance>) -> Self {
        let is_small = small.is_some();
        // Between categories a smooth covariance is close to a product over the columns, so each set of them that
        // two rows share counts. Descent does not find it, since it needs far longer distances.
        let is_product = !is_small && readings::are_mostly_categories(&readings);
        if is_product {
            readings.iter_mut().for_each(|reading| reading.start *= SMOOTH_STRETCH);
        }
        let fixed = small.or(is_product.then_some(Covariance::SMOOTH));
        let numbers = readings.iter().filter(|reading| !reading.is_category()).count();
        let is_mixed = !is_small && numbers > 1 && rows >= ROWS_PER_ENTRY * numbers * numbers;
        let mixed = if is_mixed { numbers } else { 0 };
        let scales = readings.iter().map(|reading| reading.start.ln());
        let rest = if is_small { [-3.0, 0.0] } else { [0.0, 0.0] };
        let values = scales.chain(vec![0.0; mixed * mixed]).chain(rest).collect();
        Self { readings, is_small, fixed, values, mixed }
    }

    /// The average of some shapes with the same readings.
    pub fn mean(shapes: &[Self]) -> Self {
        let mean = |at: usize| shapes.iter().map(|shape| shape.values[at]).sum::<f32>() / shapes.len() as f32;
        Self { values: (0..shapes[0].values.len()).map(mean).collect(), ..shapes[0].clone() }
    }

    /// The same without the axes of `column`, for a shape that mixes none.
    pub fn without(&self, column: usize) -> Self {
        let mut shape = self.clone();
        for axis in (0..self.readings.len()).rev().filter(|&axis| self.readings[axis].column == column) {
            shape.readings.remove(axis);
            shape.values.remove(axis);
        }
        shape
    }

    fn scales(&self) -> Vec<f32> {
        self.values[..self.readings.len()].iter().map(|log| log.exp()).collect()
    }

    fn mixing(&self) -> Vec<f32> {
        let entries = self.values[self.readings.len()..][..self.mixed * self.mixed].iter().enumerate();
        entries.map(|(at, entry)| entry + f32::from(at % (self.mixed + 1) == 0)).collect()
    }

    pub fn metric(&self) -> Metric {
        readings::metric(&self.readings, &self.scales(), &self.mixing())
    }

    fn criterion(&self) -> Criterion {
        if self.is_small { Criterion::Likelihood } else { Criterion::LeftOut }
    }

    fn share(&self) -> f32 {
        sigmoid(self.values[self.values.len() - 1])
    }

    pub fn covariance(&self) -> Covariance {
        self.fixed.unwrap_or(Covariance::mixed(self.share().into()))
    }

    /// The noise of a point with this `weight`.
    pub fn noise(&self, weight: f64) -> f64 {
        let least = if self.is_small { LEAST_NOISE.0 } else { LEAST_NOISE.1 };
        least + f64::from(self.values[self.values.len() - 2]).exp() / weight.max(1e-12)
    }

    fn solve<'a>(&self, sample: &Sample, rows: &[usize], x: &Matrix, caps: &'a [f32]) -> Option<Solved<'a>> {
        let weights: Vec<f64> = rows.iter().map(|&row| sample.task.data.weight(row).into()).collect();
        let noises = weights.iter().map(|&weight| self.noise(weight)).collect();
        let points = if caps.is_empty() {
            Matrix::zeros(rows.len(), 0)
        } else {
            self.metric().points(x, 0..rows.len())
        };
        Block {
            points,
            caps,
            values: sample.values.select_rows(rows),
            weights,
            noises,
            covariance: self.covariance(),
        }
        .solve()
    }

    /// The negative log likelihood of some of the rows.
    pub fn loss(&self, sample: &Sample) -> f64 {
        let (rows, caps) = (&sample.rows[..sample.rows.len().min(JUDGED)], self.metric().caps());
        let solved = self.solve(sample, rows, &sample.task.data.x.select_rows(rows), &caps);
        solved.map_or(f64::INFINITY, |solved| solved.loss())
    }

    /// Learns from `steps` blocks. A first step on one alone moves each value by about `rate`.
    pub fn descend(&mut self, sample: &Sample, steps: usize, rate: f32, random: &mut Random) {
        let (x, mut adam) = (&sample.task.data.x, Adam::new(self.values.len()));
        let (mut points, mut variance) = (Matrix::default(), 0.0);
        let is_whole = sample.rows.len() <= BLOCK;
        // Several blocks at once can run side by side, and their mean bears longer steps.
        let at_once = if self.is_small || is_whole { 1 } else { AT_ONCE };
        let (steps, rate) = (steps.div_ceil(at_once), rate * (at_once as f32).powf(0.25));
        for step in 0..steps {
            let metric = self.metric();
            if !is_whole && step % (STALE / at_once) == 0 && !self.readings.is_empty() {
                points = metric.points(x, 0..sample.values.rows());
            }
            let caps = metric.caps();
            let solve = |centre: usize| {
                let rows = if is_whole {
                    sample.rows.clone()
                } else {
                    near_rows(&points, &caps, &sample.rows, centre)
                };
                let own = x.select_rows(&rows);
                Some((self.solve(sample, &rows, &own, &caps)?, own))
            };
            let centres =
                (0..at_once).map(|_| if is_whole { 0 } else { random.random_range(0..sample.rows.len()) });
            let Some(blocks) = parallel::map(centres, solve).into_iter().collect::<Option<Vec<_>>>() else {
                let noise = self.values.len() - 2;
                self.values[noise] += 1.0;
                continue;
            };
            // One variance for all blocks, or a block in which nothing varies would outweigh the rest.
            for (at, (solved, _)) in blocks.iter().enumerate() {
                let pace = if is_whole || self.is_small {
                    1.0
                } else {
                    (1.0 / (step * at_once + at + 1) as f64).max(0.1)
                };
                variance = (1.0 - pace) * variance + pace * solved.variance(self.criterion());
            }
            let mut slopes = vec![0.0; self.values.len()];
            let of_block = |(solved, own): &(Solved, Matrix)| self.slopes(sample, solved, variance, own);
            for own in parallel::map(&blocks, of_block) {
                slopes.iter_mut().zip(own).for_each(|(mean, own)| *mean += own / at_once as f32);
            }
            let before = self.values.clone();
            adam.step(&mut self.values, &slopes, rate * (2.0 * (1.0 - step as f32 / steps as f32)).min(1.0));
            // An entry of the matrix is no logarithm, so it takes shorter steps.
            let entries = self.values.iter_mut().zip(before).skip(self.readings.len());
            for (entry, before) in entries.take(self.mixed * self.mixed) {
                *entry = before + 0.3 * (*entry - before);
            }
        }
    }

    /// The slopes of the loss of a block, whose inputs are `x`, and of its share of the prior.
    fn slopes(&self, sample: &Sample, solved: &Solved, variance: f64, x: &Matrix) -> Vec<f32> {
        let share = x.rows() as f32 / sample.rows.len() as f32;
        let (axes, mixed, mixing) = (self.readings.len(), self.mixed, self.mixing());
        let found = solved.slopes(self.criterion(), variance, mixed);
        let mut slopes: Vec<f32> = found.scales.iter().map(|&slope| slope as f32).collect();
        if mixed > 0 {
            let unmixed = readings::metric(&self.readings, &self.scales(), &[]).points(x, 0..x.rows());
            let unmixed: Vec<Vec<f64>> = (0..mixed).map(|axis| widen(unmixed.column(axis))).collect();
            for (at, entry) in mixing.iter().enumerate() {
                let slope = dot(&found.points[at / mixed], &unmixed[at % mixed]) as f32;
                slopes[at % mixed] += entry * slope;
                let is_free = at % (mixed + 1) != 0;
                slopes.push(if is_free { slope + share * entry / MIXING_SD.powi(2) } else { 0.0 });
            }
        }
        for (axis, slope) in slopes[..axes].iter_mut().enumerate() {
            *slope +=
                share * (self.values[axis] - self.readings[axis].start.ln()) / sample.scale_sd().powi(2);
        }
        let smooth = self.share();
        slopes.extend([found.noise as f32, found.share as f32 * smooth * (1.0 - smooth)]);
        slopes
    }
}

/// The [`BLOCK`] of `rows` that lie nearest to the one at the place `centre`.
fn near_rows(points: &Matrix, caps: &[f32], rows: &[usize], centre: usize) -> Vec<usize> {
    if caps.is_empty() {
        return rows[..BLOCK].to_vec();
    }
    let (centre, mut squares) = (rows[centre], vec![0.0; points.rows()]);
    vectorised(
        #[inline(always)]
        || squared_distances(points, caps, points.row(centre), &mut squares),
    );
    // The bits of a positive number rise with it.
    let mut keys: Vec<u64> =
        rows.iter().map(|&row| u64::from((squares[row] as f32).to_bits()) << 32 | row as u64).collect();
    keys.select_nth_unstable(BLOCK);
    keys[..BLOCK].iter().map(|&key| key as u32 as usize).collect()
}
