//! The constant and linear models that a fit's closing score is set beside.
//!
//! Both take likelihoods without noise outputs, and give one network per fold that has not seen the fold.

#[cfg(test)]
mod tests;

use std::{f64::consts::TAU, ops::Range};

use crate::{
    base::{
        data::{Data, InputKind, Relation},
        parallel,
    },
    likelihood::{self, Heads, Likelihood, Link},
    network::{Network, passes::Evaluator},
    train::linear::{Design, Ridge},
};

/// The most rows that a baseline learns from, and the fewest that the cost of a wide table cuts that to.
pub const ROWS: Range<usize> = 2000..50_000;
/// The multiply-adds in one pass over those rows.
const WORK: usize = 4_000_000;

/// The best constant outputs.
pub fn constant(data: &Data, heads: &[Likelihood], folds: &[Range<usize>]) -> Vec<Network> {
    let network = |fold: &Range<usize>| {
        let biases = best_constant(data, heads, &around(fold, data, ROWS.end));
        Network { ends: vec![0; biases.len()], outputs: biases.len(), biases, ..Network::default() }
    };
    folds.iter().map(network).collect()
}

/// A ridge regression on the plain inputs and the categories.
///
/// Its penalty is the one that does best on the folds themselves, which favours the baseline slightly.
pub fn linear(data: &Data, heads: &[Likelihood], folds: &[Range<usize>]) -> Vec<Network> {
    let most = (WORK / (data.inputs.len() * Heads::new(heads).outputs()).max(1)).clamp(ROWS.start, ROWS.end);
    let all = folds.iter().map(|fold| fold.start).min().unwrap_or(0)
        ..folds.iter().map(|fold| fold.end).max().unwrap_or(0);
    // Where rows are plentiful, one fit serves every fold.
    let shared = data.rows() - all.len() >= most && !is_in_order(data);
    let left_out = if shared { std::slice::from_ref(&all) } else { folds };
    let is_plain = |&input: &usize| !matches!(data.inputs[input].kind, InputKind::Position { .. });
    let design = Design::new(data, (0..data.inputs.len()).filter(is_plain));
    let ridge = |fold| {
        let rows = around(fold, data, most);
        let (intercepts, curvature) = (best_constant(data, heads, &rows), curvature(data, &heads[0], &rows));
        Ridge::new(&design, &intercepts, (rows, curvature), |rows, outputs, slopes| {
            likelihood::slopes(heads, data, rows, outputs, slopes)
        })
    };
    let mut fits = parallel::map(left_out, ridge);
    let mut evaluator = Evaluator::new();
    let mut held_out_loss = |(fit, fold): (&Ridge<_>, &Range<usize>)| {
        let rows = fold.start..fold.end.min(fold.start + most);
        likelihood::loss(heads, data, rows.clone(), evaluator.outputs(&fit.network, &data.x, rows).values())
    };
    let scored = left_out.iter().flat_map(|fold| fold.clone().take(most));
    let weight: f64 = scored.map(|row| f64::from(data.weight(row)) * heads.len() as f64).sum();
    // Least squares takes the noise to be 1, so a nat is worth more where the errors are smaller.
    let nat = |loss: f64| match heads[0].link() {
        Link::Identity => (2.0 * loss / weight - TAU.ln()).clamp(1e-9, 1.0),
        Link::Log
        | Link::Hurdle
        | Link::Logit
        | Link::Softmax(_)
        | Link::Cumulative(_)
        | Link::Survival(_) => 1.0,
    };
    let (mut best, mut networks, mut stalls) = (f64::INFINITY, Vec::new(), 0);
    let mut penalty = 10.0 * design.len() as f64;
    while stalls < 2 && penalty > 1e-5 {
        let penalties: Vec<f64> = design.variances.iter().map(|variance| penalty * variance).collect();
        parallel::map(&mut fits, |fit| fit.solve(&penalties, nat(best)));
        let loss: f64 = fits.iter().zip(left_out).map(&mut held_out_loss).sum();
        // A gain of a tenth of a nat is not worth another solve.
        stalls = if loss < best - 0.1 * nat(best) { 0 } else { stalls + 1 };
        // Past the best penalty the loss climbs, and the solves are slowest.
        stalls += usize::from(loss > best + 3.0 * nat(best));
        if loss < best || networks.is_empty() {
            (best, networks) = (loss, fits.iter().map(|fit| fit.network.clone()).collect());
        }
        penalty /= 8.0;
    }
    networks.into_iter().cycle().take(folds.len()).collect()
}

/// Roughly the second derivative of the loss of `rows` in an intercept.
fn curvature(data: &Data, head: &Likelihood, rows: &[Range<usize>]) -> f64 {
    let of_row = |row: usize| match head.link() {
        Link::Identity => 1.0,
        Link::Log | Link::Hurdle => f64::from(data.y.column(0)[row]).max(1e-3),
        Link::Logit | Link::Softmax(_) | Link::Cumulative(_) => 0.5 / head.classes() as f64,
        Link::Survival(_) => f64::from(data.y.column(0)[row] > 0.0).max(1e-3),
    };
    rows.iter().cloned().flatten().map(|row| f64::from(data.weight(row)) * of_row(row)).sum()
}

/// Up to `most` rows outside `fold`, none of which is known to be later in time.
fn around(fold: &Range<usize>, data: &Data, most: usize) -> Vec<Range<usize>> {
    let after = fold.end..data.rows().min(fold.end + most);
    let before = if is_in_order(data) { 0..0 } else { 0..fold.start.min(most - after.len()) };
    [before, after].into_iter().filter(|rows| !rows.is_empty()).collect()
}

fn is_in_order(data: &Data) -> bool {
    matches!(data.relation(), Some(Relation::Period))
}

fn best_constant(data: &Data, heads: &[Likelihood], rows: &[Range<usize>]) -> Vec<f32> {
    let rows: Vec<usize> = rows.iter().cloned().flatten().collect();
    let pick = |values: &Vec<f32>| rows.iter().map(|&row| values[row]).collect();
    let (weights, offsets) = (data.weights.as_ref().map(pick), data.offsets.as_ref().map(pick));
    let targets = Data { y: data.y.select_rows(&rows), weights, offsets, ..Data::default() };
    Heads::new(heads).constants(&targets)
}
