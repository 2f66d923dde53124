//! Learning the metric and the covariance of a Gaussian process, by stochastic descent on blocks of rows.

mod evidence;
mod readings;

use std::collections::HashSet;

use rand::{RngExt, seq::IndexedRandom};

pub(super) use self::evidence::Criterion;
use self::{
    evidence::{Block, Solved},
    readings::Reading,
};
use super::{Reason, Task, constants::*, study::Study};
use crate::{
    base::{
        data::Matrix,
        linear::{dot, widen},
        math::sigmoid,
        parallel,
        random::Random,
        simd::vectorised,
    },
    network::Rows,
    posterior::{
        ensemble::thinned,
        kriging::{Covariance, Metric, metric::squared_distances},
    },
    train::{adam::Adam, schedule::Effort},
};

const AT_ONCE: usize = 4;
/// So many blocks of near rows are chosen by one metric.
const STALE: usize = 16;
/// [`Covariance::SMOOTH`] falls as far as Laplace's over about this many times the distance.
const SMOOTH_STRETCH: f32 = 10.0 / 3.0;
/// The most outputs of a mean. Each costs a channel.
const MOST_OUTPUTS: usize = 64;

/// The metric and the covariance, as they are being learned.
#[derive(Clone)]
pub(super) struct Shape {
    readings: Vec<Reading>,
    criterion: Criterion,
    /// See [`Study::is_coarse`].
    is_coarse: bool,
    /// The covariance is a mixture of these.
    ends: [Covariance; 2],
    /// The log scales, the mixing matrix less the identity, the log noise, and the log odds of the second end's share.
    values: Vec<f32>,
    mixed: usize,
}

/// The rows to learn from.
pub(super) struct Sample<'a> {
    study: &'a Study<'a>,
    rows: Vec<usize>,
    /// For each row of the table, what the process is to explain, and its weight.
    values: Matrix,
    weights: &'a [f32],
}

impl<'a> Sample<'a> {
    /// The target less this `share` of what the networks of `split` explain. It leaves out every other fold from that one
    /// on, so that one shape serves them all and is judged on none of its own rows.
    pub fn new(study: &'a Study, split: usize, share: f32) -> Self {
        let (data, folds) = (study.task.data, || study.task.folds[split..].iter().step_by(2));
        let mut rows: Vec<usize> =
            (0..study.rows()).filter(|row| !folds().any(|it| it.rows.contains(row))).collect();
        // To the likelihood, rows that agree in every cell would prove that there is no noise.
        let mut seen = HashSet::new();
        let cells =
            |row: usize| data.x.row(row).chain(data.y.row(row)).map(f32::to_bits).collect::<Vec<u32>>();
        if share == 0.0 {
            rows.truncate(KERNEL_ROWS);
            rows.retain(|&row| seen.insert(cells(row)));
        }
        Self { study, rows, values: study.response(split, share), weights: &study.working(split).weights }
    }

    pub fn rows(&self) -> usize {
        self.rows.len().max(1)
    }

    /// A label says little, so on few of them the scales stay near those that the networks suggest.
    fn scale_sd(&self) -> f32 {
        let of_labels = (self.rows.len() as f32 / LABELS_PER_SD).clamp(LEAST_SCALE_SD, SCALE_SD);
        if self.study.head.likelihood.is_classes() { of_labels } else { SCALE_SD }
    }
}

impl Shape {
    /// An error if a process would be too dear.
    pub fn suits(study: &Study) -> Result<(), Reason> {
        if study.centres.len() > MOST_OUTPUTS { Err("the target has too many classes") } else { Ok(()) }
    }

    /// Where the descent starts, unless there is nothing to read.
    pub fn new(study: &Study, criterion: Criterion) -> Option<Self> {
        let (mut readings, is_local) = (readings::choose(study, criterion), criterion == Criterion::LeftOut);
        // Between categories a smooth covariance is close to a product over the columns, so each set of them that
        // two rows share counts. Descent does not find it, since it needs far longer distances.
        let ends = if !is_local {
            [Covariance::SUPPLE, Covariance::SMOOTH]
        } else if readings::are_mostly_categories(&readings) {
            readings.iter_mut().for_each(|reading| reading.start *= SMOOTH_STRETCH);
            [Covariance::SMOOTH; 2]
        } else {
            [Covariance::ROUGH, Covariance::SUPPLE]
        };
        let numbers = readings.iter().filter(|reading| !reading.is_category()).count();
        let is_mixed = is_local && numbers > 1 && study.rows() >= ROWS_PER_ENTRY * numbers * numbers;
        let mixed = if is_mixed { numbers } else { 0 };
        let scales = readings.iter().map(|reading| reading.start.ln());
        let is_coarse = study.is_coarse();
        let noise = if is_local || is_coarse { 0.0 } else { -3.0 };
        let values = scales.chain(vec![0.0; mixed * mixed]).chain([noise, 0.0]).collect();
        (!readings.is_empty()).then_some(Self { readings, criterion, is_coarse, ends, values, mixed })
    }

    /// The average of some shapes with the same readings.
    pub fn mean(shapes: &[Self]) -> Self {
        let mean = |at: usize| shapes.iter().map(|shape| shape.values[at]).sum::<f32>() / shapes.len() as f32;
        Self { values: (0..shapes[0].values.len()).map(mean).collect(), ..shapes[0].clone() }
    }

    /// The columns that it must show that it needs, the most important first.
    pub fn doubtful(&self) -> Vec<usize> {
        let mut seen = HashSet::new();
        self.readings
            .iter()
            .filter(|it| it.is_doubtful && seen.insert(it.column))
            .map(|it| it.column)
            .collect()
    }

    /// The same without the axes of `column`, for a shape that mixes none, unless no other is left.
    pub fn without(&self, column: usize) -> Option<Self> {
        let mut shape = self.clone();
        for axis in (0..self.readings.len()).rev().filter(|&axis| self.readings[axis].column == column) {
            shape.readings.remove(axis);
            shape.values.remove(axis);
        }
        (!shape.readings.is_empty()).then_some(shape)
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

    /// See [`readings::embedded`].
    pub fn embedded(&self, task: &Task, random: &mut Random) -> (Metric, Vec<Option<f32>>) {
        readings::embedded(task, &self.readings, &self.scales(), random)
    }

    pub fn axes(&self) -> usize {
        self.readings.len()
    }

    /// That of the smoother of its two covariances.
    pub fn share(&self) -> f32 {
        sigmoid(self.values[self.values.len() - 1])
    }

    pub fn covariance(&self) -> Covariance {
        Covariance::between(self.ends, self.share().into())
    }

    /// The noise of a point with this `weight`. Neighbours are solved for in single precision, which needs more.
    pub fn noise(&self, weight: f64) -> f64 {
        let least = if self.criterion == Criterion::Likelihood { 1e-10 } else { 1e-3 };
        least + f64::from(self.values[self.values.len() - 2]).exp() / weight.max(1e-12)
    }

    /// That of a row of weight 1. A coarse target is never precise, however many rows agree.
    pub fn roughness(&self) -> f64 {
        if self.is_coarse { 1.0 } else { self.noise(1.0) }
    }

    /// The block of these `rows`, and their inputs.
    fn solve<'a>(&self, sample: &Sample, rows: &[usize], caps: &'a [f32]) -> Option<(Solved<'a>, Matrix)> {
        let weights: Vec<f64> = rows.iter().map(|&row| sample.weights[row].into()).collect();
        let (noises, x) =
            (weights.iter().map(|&it| self.noise(it)).collect(), sample.study.task.data.x.select_rows(rows));
        let (points, values) =
            (self.metric().points(&Rows::new(&x, 0..rows.len())), sample.values.select_rows(rows));
        let block =
            Block { points, caps, values, weights, noises, ends: self.ends, share: self.share().into() };
        Some((block.solve()?, x))
    }

    /// The negative log likelihood of some of the rows.
    pub fn loss(&self, sample: &Sample) -> f64 {
        let rows: Vec<usize> =
            thinned(sample.rows.len(), 2 * BLOCK).into_iter().map(|at| sample.rows[at]).collect();
        self.solve(sample, &rows, &self.metric().caps()).map_or(f64::INFINITY, |(solved, _)| solved.loss())
    }

    /// Learns from so many blocks at the standard effort. A first step on one alone moves each value by about `rate`.
    pub fn descend(
        &mut self,
        sample: &Sample,
        steps: usize,
        rate: f32,
        random: &mut Random,
    ) -> Result<(), Reason> {
        let (task, mut adam) = (sample.study.task, Adam::new(self.values.len()));
        let (mut points, mut variance) = (Matrix::default(), 0.0);
        let is_near = self.criterion == Criterion::LeftOut && sample.rows.len() > BLOCK;
        let steps = match task.effort {
            Effort::Quick => steps / if is_near { 3 } else { 2 },
            Effort::Standard => steps,
            Effort::Thorough => 2 * steps,
        };
        // Several blocks at once can run side by side, and their mean bears longer steps.
        let at_once = if is_near { AT_ONCE } else { 1 };
        let (steps, rate) = (steps.div_ceil(at_once), rate * (at_once as f32).powf(0.25));
        for step in 0..steps {
            task.go_on()?;
            let metric = self.metric();
            if is_near && step % (STALE / at_once) == 0 {
                points = metric.points(&Rows::new(&task.data.x, 0..sample.values.rows()));
            }
            let caps = metric.caps();
            let blocks = if is_near {
                let centres = (0..at_once).map(|_| random.random_range(0..sample.rows.len()));
                parallel::map(centres, |at| {
                    self.solve(sample, &near_rows(&points, &caps, &sample.rows, at), &caps)
                })
            } else {
                vec![self.solve(
                    sample,
                    &sample.rows.sample(random, BLOCK).copied().collect::<Vec<_>>(),
                    &caps,
                )]
            };
            let Some(blocks) = blocks.into_iter().collect::<Option<Vec<_>>>() else {
                let noise = self.values.len() - 2;
                self.values[noise] += 1.0;
                continue;
            };
            // One variance for all blocks of near rows, or one in which nothing varies would outweigh the rest.
            for (at, (solved, _)) in blocks.iter().enumerate() {
                let pace = if is_near { (1.0 / (step * at_once + at + 1) as f64).max(0.1) } else { 1.0 };
                variance = (1.0 - pace) * variance + pace * solved.variance(self.criterion);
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
        Ok(())
    }

    /// The slopes of the loss of a block, whose inputs are `x`, and of its share of the prior.
    fn slopes(&self, sample: &Sample, solved: &Solved, variance: f64, x: &Matrix) -> Vec<f32> {
        let share = x.rows() as f32 / sample.rows.len() as f32;
        let (axes, mixed, mixing) = (self.readings.len(), self.mixed, self.mixing());
        let found = solved.slopes(self.criterion, variance, mixed);
        let mut slopes: Vec<f32> = found.scales.iter().map(|&slope| slope as f32).collect();
        if mixed > 0 {
            let unmixed = readings::metric(&self.readings, &self.scales(), &[]).points(&Rows::all(x));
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
