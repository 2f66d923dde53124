//! Cross-fitting: one head's table without each fold in turn, and then whole.

use std::{ops::Range, sync::OnceLock};

use super::{Task, constants::MOST_ROWS, working::Working};
use crate::{
    base::{
        data::Matrix,
        random::{Random, random},
    },
    likelihood::{Head, Heads, Link},
    network::look_up,
    posterior::{ensemble::Ensemble, inclusion::Usage},
};

/// Chains count their streams up from zero.
const STREAM: u64 = 1 << 62;

/// The rows that a part learns from, and the networks that it joins. All heads share it.
pub(super) struct Split<'a> {
    /// The rows that it leaves out.
    pub fold: Range<usize>,
    pub rows: Vec<usize>,
    /// The share of the networks that read each column, in the slab or in the background.
    pub usage: Vec<f64>,
    networks: &'a Ensemble<'a>,
    outputs: OnceLock<Matrix>,
}

impl<'a> Split<'a> {
    /// One for each fold, and then one with every row.
    pub fn all(task: &'a Task<'a>) -> Vec<Self> {
        let split = |(fold, networks): (Range<usize>, &'a Ensemble)| Self {
            rows: (0..task.data.rows().min(MOST_ROWS)).filter(|row| !fold.contains(row)).collect(),
            usage: Usage::new(networks, true).shares(0..networks.draws(), task.data.columns()),
            fold,
            networks,
            outputs: OnceLock::new(),
        };
        task.folds
            .iter()
            .map(|fold| (fold.rows.clone(), &fold.unseen))
            .chain([(0..0, &task.draws)])
            .map(split)
            .collect()
    }
}

/// All that a part is given. A split is named by its place, which is that of its fold or else [`whole`](Self::whole).
pub(super) struct Study<'a> {
    pub task: &'a Task<'a>,
    pub head: Head,
    /// For each output of the mean, its value in a constant model.
    pub centres: Vec<f32>,
    pub splits: &'a [Split<'a>],
    /// For each split, the loss about its networks, and their outputs less the centres and the effects of groups.
    lessons: Vec<OnceLock<(Working, Matrix)>>,
}

impl<'a> Study<'a> {
    pub fn new(task: &'a Task<'a>, splits: &'a [Split<'a>], head: Head) -> Self {
        let mut centres = Heads::new(task.draws.heads).constants(task.data)[head.means.clone()].to_vec();
        if let Link::Softmax(classes) = head.likelihood.link() {
            let mean = centres.iter().sum::<f32>() / classes as f32;
            centres.iter_mut().for_each(|centre| *centre -= mean);
        }
        Self { task, head, centres, splits, lessons: splits.iter().map(|_| OnceLock::new()).collect() }
    }

    /// The split with every row.
    pub fn whole(&self) -> usize {
        self.splits.len() - 1
    }

    /// The rows that any split learns from.
    pub fn rows(&self) -> usize {
        self.splits[self.whole()].rows.len()
    }

    /// Whether targets tie by chance, as labels do, and the zeros among counts or amounts. A row then says little.
    pub fn is_coarse(&self) -> bool {
        let (likelihood, y) = (self.head.likelihood, self.task.data.y.column(self.head.target));
        likelihood.is_classes() || (likelihood.link().is_log() && y.contains(&0.0))
    }

    /// The share of the networks of `split` that read `input`.
    pub fn usage(&self, split: usize, input: usize) -> f64 {
        self.splits[split].usage[self.task.data.inputs[input].column]
    }

    /// A stream of its own for each `purpose` of each split.
    pub fn random(&self, purpose: u64, split: usize) -> Random {
        random(self.task.seed, STREAM + (purpose << 40) + ((self.head.target as u64) << 16) + split as u64)
    }

    /// The loss about the networks of `split`.
    pub fn working(&self, split: usize) -> &Working {
        &self.lesson(split).0
    }

    /// The working response less the centres, and less this `share` of what the networks of `split` explain.
    pub fn response(&self, split: usize, share: f32) -> Matrix {
        let (Working { residuals, .. }, explained) = self.lesson(split);
        Matrix::from_fn(residuals.rows(), residuals.columns(), |row, at| {
            residuals.column(at)[row] + (1.0 - share) * explained.column(at)[row]
        })
    }

    /// The channels of a part with the roles of residual and then target.
    pub fn channels(&self, split: usize) -> Matrix {
        let (both, width) = ([1.0, 0.0].map(|share| self.response(split, share)), self.centres.len());
        Matrix::from_fn(self.rows(), 2 * width, |row, at| both[at / width].column(at % width)[row])
    }

    /// It is never made within a lock, since a thread that waits for the pool takes up other tasks.
    fn lesson(&self, split: usize) -> &(Working, Matrix) {
        if let Some(lesson) = self.lessons[split].get() {
            return lesson;
        }
        let (Self { task, head, .. }, Split { fold, networks, outputs, .. }) = (self, &self.splits[split]);
        if outputs.get().is_none() {
            outputs.set(task.consensus(networks, 0..self.rows())).ok();
        }
        let mut outputs = outputs.get().expect("it was just set").clone();
        let mut explained = Matrix::zeros(self.rows(), self.centres.len());
        for (at, output) in head.means.clone().enumerate() {
            let effects = self.group_effects(output);
            for (row, value) in outputs.column_mut(output).iter_mut().enumerate() {
                // To the networks of a fold every group is new.
                *value += if fold.is_empty() { 0.0 } else { effects[row] };
                explained.column_mut(at)[row] = *value - effects[row] - self.centres[at];
            }
        }
        self.lessons[split].get_or_init(|| (Working::new(task.data, head, &outputs), explained))
    }

    /// The mean effect of each row's groups on `output`.
    fn group_effects(&self, output: usize) -> Vec<f32> {
        let (Task { data, draws, groups, .. }, mut sums) = (self.task, vec![0.0; self.rows()]);
        for (weight, input, knots) in
            draws.networks().into_iter().flat_map(|it| it.lookups_into(output, groups))
        {
            let cells = sums.iter_mut().zip(data.x.column(input));
            cells.for_each(|(sum, &cell)| {
                *sum += weight * look_up(knots, cell.into()) as f32 / draws.draws() as f32
            });
        }
        sums
    }
}
