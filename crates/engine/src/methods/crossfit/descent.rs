//! Nonlinear conjugate gradients, for the fits of all lanes in step.
//!
//! Outputs are linear in the weights, so a search along a direction needs no pass over the terms.

use std::array;

use super::{LANES, Lanes, Ridge, add};
use crate::{base::parallel, likelihood};

const MOST_STEPS: usize = 40;
const MOST_TRIES: usize = 10;
/// A search ends where the slope is this share of what it was.
const FLAT: f64 = 0.1;

/// One output's part of the descent, with a list for each block.
struct Course {
    gradient: Vec<Vec<Lanes>>,
    direction: Vec<Vec<Lanes>>,
}

type Sums = [f64; LANES];

impl Ridge<'_> {
    /// Moves the weights towards their best, until the squared gradient is this `share` of what it was.
    pub(super) fn solve(&mut self, share: f64) {
        let mut lanes: Vec<Lane> = parallel::map(0..LANES, |lane| Lane::new(self, lane));
        let zeros = || self.blocks.iter().map(|it| vec![[0.0; LANES]; it.design.terms()]).collect();
        let mut courses: Vec<Course> =
            (0..self.task.outputs()).map(|_| Course { gradient: zeros(), direction: zeros() }).collect();
        // The reciprocal of about each weight's curvature.
        let scales: Vec<Vec<f32>> = (self.blocks.iter())
            .map(|it| {
                let scale = |square: &f32| 1.0 / (it.penalty + self.task.information * square);
                it.design.squares.iter().map(scale).collect()
            })
            .collect();
        let (mut first, mut last) = (None, [f64::INFINITY; LANES]);
        for _ in 0..MOST_STEPS {
            let renew = |(output, course)| self.renew_gradient(output, course, &lanes, &scales);
            let [square, overlap] = total(parallel::map(courses.iter_mut().enumerate(), renew));
            let size: f64 = square.iter().sum();
            if size <= share * *first.get_or_insert(size) {
                break;
            }
            // Polak and Ribière's factor, which starts afresh where it is negative.
            let kept = array::from_fn(|at| ((square[at] - overlap[at]) / last[at]).max(0.0) as f32);
            last = square.map(|it| it.max(f64::MIN_POSITIVE));
            let turn = |(output, course)| self.turn(output, course, kept, &scales);
            let (sums, changes): (Vec<_>, Vec<_>) =
                parallel::map(courses.iter_mut().enumerate(), turn).into_iter().unzip();
            let [slope, pull, stiffness] = total(sums);
            let steps = parallel::map(lanes.iter_mut().enumerate(), |(at, lane)| {
                let change: Vec<f32> = changes.iter().flatten().map(|lanes: &Lanes| lanes[at]).collect();
                lane.search(self, &change, [slope[at], pull[at], stiffness[at]])
            });
            let steps: Lanes = array::from_fn(|at| steps[at]);
            for (at, block) in self.blocks.iter_mut().enumerate() {
                for (weights, course) in block.weights.iter_mut().zip(&courses) {
                    for (weight, direction) in weights.iter_mut().zip(&course.direction[at]) {
                        *weight = array::from_fn(|lane| weight[lane] + steps[lane] * direction[lane]);
                    }
                }
            }
        }
        self.outputs = add(self.fixed.to_vec(), self.blocks.iter());
    }

    /// Gives the new gradient's scaled products with itself and with the old one.
    fn renew_gradient(
        &self,
        output: usize,
        course: &mut Course,
        lanes: &[Lane],
        scales: &[Vec<f32>],
    ) -> [Sums; 2] {
        let rows = self.task.rows();
        let slopes: Vec<Lanes> = (output * rows..(output + 1) * rows)
            .map(|at| array::from_fn(|lane| lanes[lane].slopes[at]))
            .collect();
        let (mut square, mut overlap) = ([0.0; LANES], [0.0; LANES]);
        for ((block, old), scales) in self.blocks.iter().zip(&mut course.gradient).zip(scales) {
            let terms = block.design.backward(&slopes).into_iter().zip(&block.weights[output]);
            for (((sum, weight), old), scale) in terms.zip(old).zip(scales) {
                let new: Lanes = array::from_fn(|lane| sum[lane] + block.penalty * weight[lane]);
                add_products(&mut square, *scale, &new, &new);
                add_products(&mut overlap, *scale, &new, old);
                *old = new;
            }
        }
        [square, overlap]
    }

    /// Chooses the next direction. Gives along it the objective's slope, the penalty's slope and its curvature, and
    /// the change in each row's output.
    fn turn(
        &self,
        output: usize,
        course: &mut Course,
        kept: Lanes,
        scales: &[Vec<f32>],
    ) -> ([Sums; 3], Vec<Lanes>) {
        let [mut slope, mut pull, mut stiffness] = [[0.0; LANES]; 3];
        let mut changes = vec![[0.0; LANES]; self.task.rows()];
        for (at, block) in self.blocks.iter().enumerate() {
            let terms = course.direction[at].iter_mut().zip(&course.gradient[at]).zip(&block.weights[output]);
            for (((direction, gradient), weight), scale) in terms.zip(&scales[at]) {
                *direction = array::from_fn(|lane| kept[lane] * direction[lane] - scale * gradient[lane]);
                add_products(&mut slope, 1.0, direction, gradient);
                add_products(&mut pull, block.penalty, direction, weight);
                add_products(&mut stiffness, block.penalty, direction, direction);
            }
            block.design.forward(&course.direction[at], &mut changes);
        }
        ([slope, pull, stiffness], changes)
    }
}

#[inline(always)]
fn add_products(sums: &mut Sums, factor: f32, one: &Lanes, other: &Lanes) {
    *sums = array::from_fn(|lane| sums[lane] + f64::from(factor * one[lane] * other[lane]));
}

fn total<const N: usize>(parts: Vec<[Sums; N]>) -> [Sums; N] {
    array::from_fn(|at| array::from_fn(|lane| parts.iter().map(|part| part[at][lane]).sum()))
}

/// One fit's view of the rows, with a run of them for each output.
struct Lane {
    /// 1 for the rows that it learns from, else 0.
    mask: Vec<f32>,
    outputs: Vec<f32>,
    slopes: Vec<f32>,
    /// The last step, as a guess at the next.
    step: f64,
}

impl Lane {
    fn new(ridge: &Ridge, lane: usize) -> Self {
        let task = ridge.task;
        let mask = (0..task.rows()).map(|row| f32::from(task.folds.learns(lane, row))).collect();
        let outputs: Vec<f32> = ridge.outputs.iter().flatten().map(|lanes| lanes[lane]).collect();
        let mut new = Self { mask, slopes: vec![0.0; outputs.len()], outputs, step: 0.1 };
        new.renew_slopes(ridge);
        new
    }

    fn renew_slopes(&mut self, Ridge { task, .. }: &Ridge) {
        likelihood::slopes(&task.heads, &task.data, 0..task.rows(), &self.outputs, &mut self.slopes);
        for run in self.slopes.chunks_exact_mut(task.rows()) {
            run.iter_mut().zip(&self.mask).for_each(|(slope, mask)| *slope *= mask);
        }
    }

    /// Moves the outputs along `change` to about where the objective is flat, by secants, and gives the step.
    fn search(&mut self, ridge: &Ridge, change: &[f32], [slope, pull, stiffness]: [f64; 3]) -> f32 {
        if slope >= 0.0 {
            return 0.0;
        }
        let (mut below, mut above) = ((0.0, slope), None::<(f64, f64)>);
        let (mut step, mut taken) = (self.step, 0.0);
        for _ in 0..MOST_TRIES {
            let further = (step - std::mem::replace(&mut taken, step)) as f32;
            self.outputs.iter_mut().zip(change).for_each(|(output, change)| *output += further * change);
            self.renew_slopes(ridge);
            let now = dot(&self.slopes, change) + pull + step * stiffness;
            if now.abs() <= -FLAT * slope {
                break;
            }
            let root =
                |one: (f64, f64), other: (f64, f64)| one.0 - one.1 * (other.0 - one.0) / (other.1 - one.1);
            let before = below;
            if now < 0.0 {
                below = (step, now)
            } else {
                above = Some((step, now))
            }
            step = match above {
                // An exponential slope would hold a plain secant at one end.
                Some(above) => root(below, above).max(below.0 + 0.1 * (above.0 - below.0)),
                None => root(before, below).max(1.1 * step).min(10.0 * step),
            };
        }
        self.step = taken;
        taken as f32
    }
}

fn dot(one: &[f32], other: &[f32]) -> f64 {
    let ((one, rest), (other, others)) = (one.as_chunks(), other.as_chunks());
    let mut sums = [0.0; LANES];
    one.iter().zip(other).for_each(|(one, other)| add_products(&mut sums, 1.0, one, other));
    sums.into_iter().chain(rest.iter().zip(others).map(|(one, other)| f64::from(one * other))).sum()
}
