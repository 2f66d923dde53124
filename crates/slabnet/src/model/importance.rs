//! How much each column moves the predicted mean: the root of its total-effect variance, by shuffling it.
//!
//! Only the draws that read a column are run again for it, so thousands of dead columns cost nothing.

use std::ops::Range;

use rayon::prelude::*;
use slabnet_engine::{
    base::data::{Data, Matrix},
    likelihood::{Likelihood, is_mean_output},
    methods::convex::KernelModel,
    network::{Network, passes::Evaluator},
};

use super::Model;

const MOST_ROWS: usize = 512;
const FEWEST_ROWS: usize = 64;
const MOST_DRAWS: usize = 48;
const FEWEST_DRAWS: usize = 2;
/// A tap costs about as much as this many links.
const TAP_COST: usize = 8;
/// Links times rows, over all runs. Past this the samples of rows and of draws shrink.
const BUDGET: usize = 2_000_000_000;

/// One draw, or the closed-form kernel.
#[derive(Clone, Copy)]
enum Function<'a> {
    Network(&'a Network),
    Kernel(&'a KernelModel),
}

impl Function<'_> {
    /// Its cost on one row, in links. An arc cosine costs about as much as 500.
    fn links(self) -> usize {
        match self {
            Self::Network(network) => network.weights.len() + TAP_COST * network.taps.len(),
            Self::Kernel(kernel) => kernel.rows.rows() * (kernel.rows.columns() + 500),
        }
    }
}

/// The importance of each feature, as a share of the target's standard deviation, on the current pool.
/// None for a kernel so wide that this would take longer than its fit.
pub(super) fn measure(model: &Model, data: &Data) -> Option<Vec<f64>> {
    let heads = model.heads();
    let networks = model.draws().map(|draw| Function::Network(&draw.network));
    let functions: Vec<Function> = networks.chain(model.kernel().map(Function::Kernel)).collect();
    let used = |function: Function| match function {
        Function::Network(network) => {
            network.columns_used(&model.inputs, |output| is_mean_output(&heads, output))
        }
        Function::Kernel(_) => (0..model.encoder.features.len()).collect(),
    };
    let last = *functions.last()?;
    let cost = (last.links() * used(last).len()).max(1);
    if model.kernel().is_some() && cost > BUDGET {
        return None;
    }
    let draws = (BUDGET / cost / (2 * FEWEST_ROWS)).clamp(FEWEST_DRAWS, MOST_DRAWS).min(functions.len());
    let rows = (BUDGET / cost / draws).clamp(FEWEST_ROWS, MOST_ROWS).min(data.rows());

    let sample = data.select_rows(&(0..rows).collect::<Vec<_>>());
    let thinned = (0..draws).into_par_iter().map(|step| functions[step * functions.len() / draws]);
    let runs: Vec<_> = thinned
        .map(|function| {
            (function, used(function), means(&mut Evaluator::new(), function, &heads, &sample.x, &sample))
        })
        .collect();
    let variances = variances(&heads, data);
    let total_weight: f64 = (0..rows).map(|row| f64::from(sample.weight(row))).sum();
    let importance = |(kernel, x): &mut (Evaluator, Matrix), column: usize| {
        let inputs = model.span(column);
        // The rows are in random order, so turning them round by one is a shuffle.
        turn(x, inputs.clone(), |cells| cells.rotate_left(1));
        let mut shift = vec![0.0; rows * variances.len()];
        for (function, _, before) in runs.iter().filter(|(_, used, _)| used.binary_search(&column).is_ok()) {
            let after = means(kernel, *function, &heads, x, &sample);
            shift
                .iter_mut()
                .zip(after.iter().zip(before))
                .for_each(|(sum, (after, before))| *sum += after - before);
        }
        turn(x, inputs, |cells| cells.rotate_right(1));
        let of_row = |(row, shift): (usize, &[f64])| {
            let squares =
                shift.iter().zip(&variances).map(|(sum, variance)| (sum / draws as f64).powi(2) / variance);
            f64::from(sample.weight(row)) * squares.sum::<f64>()
        };
        let squares: f64 = shift.chunks_exact(variances.len()).enumerate().map(of_row).sum();
        // The difference of two independent values has twice the variance of one.
        (squares / total_weight / 2.0 / heads.len() as f64).sqrt()
    };
    let columns = (0..model.encoder.features.len()).into_par_iter();
    let all: Vec<f64> = columns.map_init(|| (Evaluator::new(), sample.x.clone()), importance).collect();
    all.iter().all(|importance| importance.is_finite()).then_some(all)
}

fn turn(x: &mut Matrix, inputs: Range<usize>, rotate: impl Fn(&mut [f32])) {
    inputs.for_each(|input| rotate(x.column_mut(input)));
}

/// For each row of `x`, the function's mean of each target, or its probability of each class.
fn means(
    kernel: &mut Evaluator,
    function: Function,
    heads: &[Likelihood],
    x: &Matrix,
    sample: &Data,
) -> Vec<f64> {
    let outputs = match function {
        Function::Network(network) => kernel.outputs(network, x, 0..x.rows()),
        Function::Kernel(closed_form) => closed_form.outputs(x, 0..x.rows()),
    };
    let (mut means, mut of_row) = (Vec::new(), Vec::new());
    for row in 0..x.rows() {
        of_row.clear();
        of_row.extend(outputs.row(row).map(f64::from));
        let mut rest = &of_row[..];
        for head in heads {
            let (own, later) = rest.split_at(head.outputs());
            if head.is_classes() {
                let start = means.len();
                means.resize(start + head.classes(), 0.0);
                head.probabilities(own, &mut means[start..]);
            } else {
                means.push(head.mean(own, sample.offset(row).into()));
            }
            rest = later;
        }
    }
    means
}

/// For each entry of a row of [`means`], the variance of its target. That of classes is summed over them.
fn variances(heads: &[Likelihood], data: &Data) -> Vec<f64> {
    let total: f64 = (0..data.rows()).map(|row| f64::from(data.weight(row))).sum();
    let of_head = |(position, head): (usize, &Likelihood)| {
        let cells = data.y.column(position).iter().enumerate();
        let cells = cells.map(|(row, &y)| (f64::from(y), f64::from(data.weight(row)) / total));
        if head.is_classes() {
            let mut shares = vec![0.0; head.classes()];
            cells.for_each(|(class, share)| shares[class as usize] += share);
            vec![shares.iter().map(|share| share * (1.0 - share)).sum(); shares.len()]
        } else {
            let mean: f64 = cells.clone().map(|(y, share)| y * share).sum();
            vec![cells.map(|(y, share)| (y - mean).powi(2) * share).sum()]
        }
    };
    heads.iter().enumerate().flat_map(of_head).collect()
}
