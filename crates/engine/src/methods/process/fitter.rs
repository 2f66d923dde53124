//! Fitting the process without each fold, and then on all the rows.

use std::{collections::HashMap, ops::Range};

use super::{
    Fold, Outcome, Task,
    consensus::{consensus, residuals},
    learn::{Sample, Shape},
    noise, readings,
    stack::{Stack, Trial},
    waves,
};
use crate::{
    base::{
        data::Matrix,
        linear::blocks,
        parallel,
        random::{Random, random},
    },
    network::Network,
    posterior::{
        ensemble::BLOCK_ROWS,
        process::{Blending, Covariance, Field, Kriging, Neighbourhood, Observations, Process, UNTESTED},
    },
    train::schedule::Effort,
};

/// The process keeps no more rows than this.
pub(super) const MOST_ROWS: usize = 1 << 16;
/// The log odds that the process needs, and then each column in it, to overrule the networks on that column.
const PROOF: f64 = 5.0;
/// With less noise than this share of its variance, a process takes a small table to be exact.
const EXACT_NOISE: f64 = 0.01;
/// A few noisy rows can be interpolated too, so the held-out ones must give it these log odds.
const EXACT_ODDS: f64 = 1.0;
/// The metric of a large table is learned on the target less this share of what the networks explain.
const EXPLAINED: f32 = 0.6;
/// The least draws with which a fold is scored, and the most rows of one on which the noise is judged.
const FOLD_DRAWS: usize = 32;
const NOISE_ROWS: usize = 1000;
/// Chains count their streams up from zero.
const STREAM: u64 = 1 << 62;

/// The process as it is without each fold.
pub(super) struct Attempt {
    shapes: Vec<Shape>,
    krigings: Vec<Kriging>,
}

pub(super) struct Fitter<'a> {
    task: &'a Task<'a>,
    /// The rows that may be kept.
    rows: usize,
    pub centres: Vec<f32>,
    /// The residuals of a constant model.
    levels: Matrix,
    steps: usize,
}

impl<'a> Fitter<'a> {
    pub fn new(task: &'a Task<'a>) -> Self {
        let rows = task.data.rows().min(MOST_ROWS);
        let centres = task.centres();
        let steps = match task.effort {
            Effort::Quick => 80.0,
            Effort::Standard => 250.0 * patience(task),
            Effort::Thorough => 600.0 * patience(task),
        } as usize;
        Self { task, rows, levels: residuals(task, rows, |_, output| centres[output]), centres, steps }
    }

    /// The length of the first steps. Those of a large table are noisy.
    fn rate(&self) -> f32 {
        if self.task.is_small() { 0.25 } else { 0.1 / patience(self.task).sqrt() }
    }

    fn residuals(&self, networks: &[&Network]) -> Matrix {
        let outputs = consensus(self.task, networks, 0..self.rows);
        residuals(self.task, self.rows, |row, output| outputs.column(output)[row])
    }

    /// What the metric is learned on: the target, less a share of what the networks explain if the table is large.
    fn lesson(&self, residuals: &Matrix) -> Matrix {
        let share = if self.task.is_small() { 0.0 } else { EXPLAINED };
        Matrix::from_fn(self.rows, residuals.columns(), |row, output| {
            share * residuals.column(output)[row] + (1.0 - share) * self.levels.column(output)[row]
        })
    }

    fn rows_outside<'f>(&self, folds: impl Iterator<Item = &'f Fold<'f>> + Clone) -> Vec<usize> {
        (0..self.rows).filter(|row| !folds.clone().any(|fold| fold.rows.contains(row))).collect()
    }

    /// One shape is learned without the even folds and one without the odd, so that none is judged on its own rows.
    /// None if the process has nothing to read.
    pub fn attempt(&self, importance: &[f64]) -> Option<Attempt> {
        let task = self.task;
        let readings = readings::choose(task, &task.usage(&task.chains.concat()), importance);
        if readings.is_empty() {
            return None;
        }
        let residuals = parallel::map(&task.folds, |fold| self.residuals(&fold.unseen));
        let learn = |(first, fixed): (usize, Option<Covariance>)| {
            let (rows, values) =
                (self.rows_outside(task.folds[first..].iter().step_by(2)), self.lesson(&residuals[first]));
            let (mut shape, sample) =
                (Shape::new(readings.clone(), self.rows, fixed), Sample { task, rows, values: &values });
            shape.descend(&sample, self.steps, self.rate(), &mut random(task.seed, STREAM + first as u64));
            (shape.loss(&sample), shape)
        };
        let covariances = if task.is_small() {
            vec![Some(Covariance::mixed(1.0)), Some(Covariance::SMOOTH)]
        } else {
            vec![None]
        };
        let with = |fixed: Option<Covariance>| -> (Vec<f64>, Vec<Shape>) {
            parallel::map(0..task.folds.len().min(2), |first| learn((first, fixed))).into_iter().unzip()
        };
        let tried = parallel::map(covariances, with)
            .into_iter()
            .map(|(losses, shapes)| (losses.iter().sum::<f64>(), shapes));
        let (_, shapes) = tried.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let of_fold = |(at, fold): (usize, &Fold)| {
            self.krige(&shapes[at % 2], &self.rows_outside([fold].into_iter()), &residuals[at])
        };
        let krigings =
            parallel::map(task.folds.iter().enumerate(), of_fold).into_iter().collect::<Option<_>>()?;
        Some(Attempt { shapes, krigings })
    }

    /// The process on `rows`. Rows at one point become one, with their mean values.
    fn krige(&self, shape: &Shape, rows: &[usize], residuals: &Matrix) -> Option<Kriging> {
        let (data, metric) = (self.task.data, shape.metric());
        let all = metric.points(&data.x, 0..self.rows);
        let level = (!self.task.head.is_classes()).then(|| self.levels.column(0));
        let channels: Vec<&[f32]> =
            (0..residuals.columns()).map(|it| residuals.column(it)).chain(level).collect();
        let (mut places, mut firsts, mut weights, mut sums) =
            (HashMap::new(), Vec::new(), Vec::new(), Vec::new());
        for &row in rows {
            let place =
                *places.entry(all.row(row).map(f32::to_bits).collect::<Vec<_>>()).or_insert(firsts.len());
            if place == firsts.len() {
                firsts.push(row);
                weights.push(0.0);
                sums.resize(sums.len() + channels.len(), 0.0);
            }
            let weight = f64::from(data.weight(row));
            weights[place] += weight;
            for (sum, channel) in sums[place * channels.len()..].iter_mut().zip(&channels) {
                *sum += weight * f64::from(channel[row]);
            }
        }
        let mean =
            |place: usize, channel: usize| sums[place * channels.len() + channel] / weights[place].max(1e-30);
        Kriging::new(Observations {
            metric,
            covariance: shape.covariance(),
            neighbourhood: Neighbourhood::among(firsts.len()),
            points: all.select_rows(&firsts),
            values: Matrix::from_fn(firsts.len(), channels.len(), |place, channel| {
                mean(place, channel) as f32
            }),
            noises: weights.iter().map(|&weight| shape.noise(weight) as f32).collect(),
        })
    }

    pub fn trials(&self, attempt: Option<&Attempt>) -> Vec<Trial> {
        let of_fold = |(at, fold): (usize, &Fold)| {
            let outputs = consensus(self.task, &fold.unseen, fold.rows.clone());
            let of_block = |rows: Range<usize>| {
                let field = attempt.map(|attempt| attempt.krigings[at].at(&self.task.data.x, rows.clone()));
                let trial = |row: usize| {
                    let mut trial = Trial::new(row, outputs.row(row - fold.rows.start).collect());
                    if let Some(Field { means, .. }) = &field {
                        trial.field = means.row(row - rows.start).collect();
                    }
                    trial
                };
                rows.clone().map(trial).collect::<Vec<_>>()
            };
            parallel::map(blocks(fold.rows.clone(), BLOCK_ROWS), of_block)
        };
        parallel::map(self.task.folds.iter().enumerate(), of_fold).into_iter().flatten().flatten().collect()
    }

    /// The process on all the rows, unless the held-out ones speak against it.
    pub fn conclude(&self, attempt: Attempt, stack: &Stack) -> Option<Outcome> {
        let Attempt { shapes, krigings } = attempt;
        let (task, random) = (self.task, &mut random(self.task.seed, STREAM + 2));
        let tested = if task.is_small() { self.tested(&krigings) } else { 1.0 };
        let is_exact =
            task.is_small() && Shape::mean(&shapes).noise(1.0) < EXACT_NOISE && stack.evidence() > EXACT_ODDS;
        let interpolating = is_exact.then(|| stack.interpolating());
        let process = |kriging: Kriging, draws: usize, proven: Vec<usize>, random: &mut Random| {
            let stack = interpolating.as_ref().unwrap_or(stack);
            let blends = waves::blends(kriging.observations(), stack, draws, !task.head.is_classes(), random);
            Process {
                kriging,
                blending: Blending {
                    draws,
                    blends,
                    centres: self.centres.clone(),
                    tested,
                    untested: UNTESTED,
                    usual: None,
                    moderation: 0.0,
                    proven,
                },
            }
        };
        let of_fold = |(kriging, fold): (Kriging, &Fold)| {
            process(kriging, FOLD_DRAWS.next_multiple_of(fold.unseen.len()), Vec::new(), random)
        };
        let of_folds: Vec<Process> = krigings.into_iter().zip(&task.folds).map(of_fold).collect();
        let (lines, odds) =
            if task.head.is_classes() { (Vec::new(), stack.evidence()) } else { self.narrowing(&of_folds) };
        // Squared errors miss the harm to rows that have little noise, and the likelihood that to the mean.
        if (odds + stack.evidence()) / 2.0 <= task.price() {
            return None;
        }

        let networks = task.chains.concat();
        let residuals = self.residuals(&networks);
        let (mut shape, values) = (Shape::mean(&shapes), self.lesson(&residuals));
        let sample = Sample { task, rows: (0..self.rows).collect(), values: &values };
        let start = shape.clone();
        shape.descend(&sample, self.steps, self.rate() / 2.0, random);
        // With next to no noise the descent can leap to a worse mode, and no held-out row is left to notice.
        if task.is_small() && start.loss(&sample) < shape.loss(&sample) {
            shape = start;
        }
        let proven = self.sift(&mut shape, &sample, [stack.evidence() > PROOF, is_exact], random);
        let kriging =
            (!shape.readings.is_empty()).then(|| self.krige(&shape, &sample.rows, &residuals))??;
        Some(Outcome { process: Some(process(kriging, networks.len(), proven, random)), of_folds, lines })
    }

    /// The share of the process's variance that is unknown at all but the loneliest tenth of the held-out rows.
    fn tested(&self, krigings: &[Kriging]) -> f32 {
        let of_fold =
            |(kriging, fold): (&Kriging, &Fold)| kriging.at(&self.task.data.x, fold.rows.clone()).unknown;
        let mut all: Vec<f32> = krigings.iter().zip(&self.task.folds).flat_map(of_fold).collect();
        all.sort_by(f32::total_cmp);
        all[all.len() * 9 / 10].clamp(1e-12, 1.0)
    }

    /// The lines that take from the noise what the process explains, and the log of how much likelier the held-out
    /// rows then are.
    fn narrowing(&self, of_folds: &[Process]) -> (Vec<[f32; 2]>, f64) {
        let task = self.task;
        let best = |is_joined: bool| {
            let outputs = |(fold, process): (&Fold, &Process)| {
                let ensemble =
                    task.ensemble(fold.unseen.iter().copied().cycle().take(process.blending.draws));
                let ensemble = if is_joined { ensemble.with_process(process, 0) } else { ensemble };
                ensemble.outputs(&task.data.x, first_rows(fold))
            };
            noise::best_amount(task, &parallel::map(task.folds.iter().zip(of_folds), outputs))
        };
        let ((before, plain), (after, joined)) = parallel::join(|| best(false), || best(true));
        (noise::widening(task.head, after - before), joined - plain)
    }

    /// Takes out of `shape` each column that is not included, unless it is proven or the table is exact. Gives those
    /// that are proven.
    fn sift(
        &self,
        shape: &mut Shape,
        sample: &Sample,
        [may_prove, is_exact]: [bool; 2],
        random: &mut Random,
    ) -> Vec<usize> {
        let mut doubtful: Vec<usize> =
            shape.readings.iter().filter(|it| !it.is_included).map(|it| it.column).collect();
        doubtful.dedup();
        let mut proven = Vec::new();
        for column in doubtful.into_iter().rev() {
            let (before, mut without) = (shape.loss(sample), shape.without(column));
            let is_missed = |without: &Shape| without.loss(sample) - before > PROOF;
            if is_missed(&without) {
                without.descend(sample, self.steps / 2, 0.25, random);
            }
            if may_prove && is_missed(&without) {
                proven.push(column)
            } else if !is_exact {
                *shape = without
            }
        }
        proven
    }
}

/// Blocks differ more in a longer table, which repays more and shorter steps. This is the factor on their number.
fn patience(task: &Task) -> f32 {
    if task.effort == Effort::Quick { 1.0 } else { (task.data.rows() as f32 / 3000.0).clamp(1.0, 3.0) }
}

fn first_rows(fold: &Fold) -> Range<usize> {
    fold.rows.start..fold.rows.end.min(fold.rows.start + NOISE_ROWS)
}
