//! Where the level of a target goes after the last training time.
//!
//! A network holds still past that time. What it has seen of the level is its own change with time, averaged over
//! some rows, plus the mean of its residuals at each time. A Gaussian process carries that series on.

mod process;

use std::ops::Range;

use rand::RngExt;

pub use self::process::Outlook;
use self::process::Point;
use crate::{
    base::{
        data::{Data, Matrix},
        random::Random,
    },
    likelihood::{self, Heads, Likelihood, Link},
    network::{Network, passes::Evaluator},
    posterior::ensemble::thinned,
    train::schedule::Effort,
};

/// A series has about this many points, so that its steps are a fair share of the distances that it is asked about.
const POINTS: usize = 48;
/// The draws and the rows that the network's change with time is averaged over.
const DRAWS: usize = 4;
const ROWS: usize = 64;

/// The rows that some networks were fitted to, and when each happened.
pub struct History<'a> {
    /// The rows.
    pub data: &'a Data,
    /// The likelihood of each target.
    pub heads: &'a [Likelihood],
    /// One for each row. At least two differ.
    pub times: &'a [f64],
    /// The inputs that rise with time.
    pub trend: Range<usize>,
}

impl History<'_> {
    /// For each output that decides a mean, what to add to the `networks` at each of the `later` times.
    pub fn outlooks(
        &self,
        networks: &[&Network],
        later: &[f64],
        effort: Effort,
        random: &mut Random,
    ) -> Vec<Vec<Outlook>> {
        let Self { data, heads, times, .. } = *self;
        let networks: Vec<&Network> =
            thinned(networks.len(), DRAWS).into_iter().map(|draw| networks[draw]).collect();
        let mut order: Vec<usize> = (0..data.rows()).collect();
        order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        let (first, last) = (times[order[0]], times[order[order.len() - 1]]);
        let place = |time: f64| (time - last) / (last - first);
        let periods = periods(&order, times);
        let sample: Vec<usize> = (0..ROWS).map(|_| random.random_range(0..data.rows())).collect();
        let mut x = data.x.select_rows(&sample);
        let mut level_in = |period: &[usize]| {
            for input in self.trend.clone() {
                let spread =
                    thinned(period.len(), ROWS).into_iter().map(|at| data.x.column(input)[period[at]]);
                x.column_mut(input).iter_mut().zip(spread.cycle()).for_each(|(cell, value)| *cell = value);
            }
            let outputs = average(&networks, &x);
            let mean =
                |output| outputs.column(output).iter().map(|&it| f64::from(it)).sum::<f64>() / ROWS as f64;
            (0..outputs.columns()).map(mean).collect::<Vec<f64>>()
        };
        let levels: Vec<Vec<f64>> = periods.iter().map(|period| level_in(period)).collect();
        let (present, later): (_, Vec<f64>) =
            (&levels[levels.len() - 1], later.iter().map(|&it| place(it)).collect());
        let of_output = |(output, residuals): (usize, Vec<f64>)| {
            let point = |(period, level): (&&[usize], &Vec<f64>)| {
                let sum = |term: &dyn Fn(usize) -> f64| {
                    period.iter().map(|&row| f64::from(data.weight(row)) * term(row)).sum::<f64>()
                };
                let weight = sum(&|_| 1.0);
                let value = level[output] - present[output] + sum(&|row| residuals[row]) / weight;
                Point { place: sum(&|row| place(times[row])) / weight, value, weight }
            };
            process::outlooks(periods.iter().zip(&levels).map(point).collect(), &later, effort, random)
        };
        Heads::new(heads).means().zip(self.residuals(&average(&networks, &data.x))).map(of_output).collect()
    }

    /// For each output that decides a mean, how far each row would have it move: for a number its residual, and
    /// otherwise a step of Fisher scoring.
    fn residuals(&self, outputs: &Matrix) -> Vec<Vec<f64>> {
        let (&Self { data, heads, .. }, mut slopes) = (self, outputs.clone());
        likelihood::slopes(heads, data, 0..data.rows(), outputs.values(), slopes.values_mut());
        let (rows, weight) = (0..data.rows(), |row: usize| f64::from(data.weight(row)));
        let mut all = Vec::new();
        for head in Heads::new(heads).iter() {
            for output in head.means {
                let slope = |row: usize| f64::from(slopes.column(output)[row]) / weight(row);
                let information = rows.clone().map(|row| weight(row) * slope(row).powi(2)).sum::<f64>()
                    / rows.clone().map(weight).sum::<f64>();
                let residual = |row: usize| match head.likelihood.link() {
                    Link::Identity => {
                        f64::from(data.y.column(head.target)[row] - outputs.column(output)[row])
                    }
                    _ => -slope(row) / information.max(1e-9),
                };
                all.push(rows.clone().map(residual).collect());
            }
        }
        all
    }
}

/// The rows, which are in `order` of time, in periods of whole times. The last has one time, and going back they grow
/// to their usual length, so that the present level is known well.
fn periods<'a>(order: &'a [usize], times: &[f64]) -> Vec<&'a [usize]> {
    let mut sizes: Vec<usize> = order.chunk_by(|&a, &b| times[a] == times[b]).map(<[usize]>::len).collect();
    let (usual, mut rest, mut periods) = (sizes.len().div_ceil(POINTS), order, Vec::new());
    while !sizes.is_empty() {
        let length = (1 << periods.len().saturating_sub(1).min(30)).min(usual).min(sizes.len());
        let rows: usize = sizes.drain(sizes.len() - length..).sum();
        periods.extend(rest.split_off(rest.len() - rows..));
    }
    periods.reverse();
    periods
}

/// The mean outputs of `networks` on the rows of `x`.
fn average(networks: &[&Network], x: &Matrix) -> Matrix {
    let (mut evaluator, mut mean) = (Evaluator::new(), Matrix::zeros(x.rows(), networks[0].outputs));
    for network in networks {
        let own = evaluator.outputs(network, x, 0..x.rows());
        mean.values_mut()
            .iter_mut()
            .zip(own.values())
            .for_each(|(sum, own)| *sum += own / networks.len() as f32);
    }
    mean
}
