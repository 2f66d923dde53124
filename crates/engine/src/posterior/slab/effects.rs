//! The linear model near one draw, which has a regressor for each column: the column's effect in that draw.

use std::ops::Range;

use faer::{Accum, Mat};

use super::{Absorb, is_open, runs, shapes::Shapes};
use crate::{
    base::{
        data::{Data, Matrix, span},
        linear::{multiply, view, widen},
    },
    likelihood::{self, Heads, Likelihood},
    network::passes::Evaluator,
    posterior::chain::Draw,
};

/// An effect of so many standard errors needs no more rows to measure it.
const PLAIN: f64 = 20.0;
/// The widest slab holds this.
const LARGEST: f64 = 3000.0;
/// The rows that are run at once.
const BLOCK: usize = 128;
/// The links times the rows of all the runs for a draw's background, which each have at least a block.
const BACKGROUND_WORK: usize = 20_000_000;
/// A column takes the shape of an effect that it can imitate, by this power of their correlation.
const LIKENESS: i32 = 8;
/// It leans to its first shape by so many standard errors.
const LEAN: f64 = 0.3;

/// The log likelihood of sizes θ, in standard errors, is about θᵀ `pulls` − ½ θᵀ `correlations` θ.
pub(super) struct Effects {
    pub correlations: Mat<f64>,
    pub pulls: Vec<f64>,
}

impl Effects {
    /// Those of the columns of `shapes`, for each of the [`runs`]. A column has no size unless it `is_read`. To shuffle
    /// it is to `turn` it by this share of the rows.
    pub fn of_each_run(
        (draw, turn): (&Draw, f64),
        (data, heads): (&Data, &[Likelihood]),
        shapes: &Shapes,
        absorb: Option<&dyn Absorb>,
        is_read: impl Fn(usize) -> bool,
    ) -> Vec<Self> {
        let (sizes, coefficients) = shuffle((draw, turn), (data, heads), shapes, absorb, is_read);
        let outputs = Evaluator::new().outputs(&draw.network, &data.x, 0..shapes.rows);
        let slopes = likelihood::slopes_at(heads, data, 0..shapes.rows, &outputs);
        let of_run = |(run, sizes): (Range<usize>, Vec<f64>)| {
            let own: Vec<usize> = run.filter(|&output| Heads::new(heads).moves_mean(output)).collect();
            let coefficients =
                Mat::from_fn(coefficients.nrows(), own.len(), |shape, at| coefficients[(shape, own[at])]);
            let directions = directions(shapes, coefficients, &sizes);
            let by_output =
                |of: &[&[f32]]| Mat::from_fn(shapes.rows, of.len(), |row, at| f64::from(of[at][row]));
            let mut along =
                by_output(&Vec::from_iter(own.iter().map(|&it| slopes.column(it)))) * directions.transpose();
            for (&column, span) in shapes.columns.iter().zip(&shapes.spans) {
                let of_groups = own.iter().map(|&output| absorb?.slopes(column, &draw.network, output));
                if let Some(slopes) = of_groups.collect::<Option<Vec<_>>>() {
                    let slopes = by_output(&Vec::from_iter(slopes.iter().map(Vec::as_slice)));
                    let own = slopes * directions.subrows(span.start, span.len()).transpose();
                    along.subcols_mut(span.start, span.len()).copy_from(own);
                }
            }
            Self::new(shapes, &directions, &sizes, (&along, shapes.rows as f64 / data.rows() as f64))
        };
        runs(Heads::new(heads)).zip(sizes).map(of_run).collect()
    }

    /// At these `sizes` in these `directions`, the loss has these slopes `along` each shape, on the share of the rows that is `seen`.
    fn new(shapes: &Shapes, directions: &Mat<f64>, sizes: &[f64], (along, seen): (&Mat<f64>, f64)) -> Self {
        let (spans, count, values) = (&shapes.spans, sizes.len(), shapes.values());
        let overlaps = directions * directions.transpose();
        let mut scores = Mat::<f64>::zeros(shapes.rows, count);
        for (at, shape) in
            spans.iter().enumerate().flat_map(|(at, span)| span.clone().map(move |it| (at, it)))
        {
            let terms = values.col(shape).iter().zip(along.col(shape).iter());
            scores.col_as_slice_mut(at).iter_mut().zip(terms).for_each(|(sum, (a, b))| *sum -= a * b);
        }
        // The scores' own covariance allows for uneven noise, but a few rows can decide it. So it counts by half.
        let sandwich = scores.transpose() * &scores;
        let errors: Vec<f64> = (0..count).map(|at| sandwich[(at, at)].sqrt().max(1e-100)).collect();
        let correlation = |a: usize, b: usize| {
            let pairs = spans[a].clone().flat_map(|one| spans[b].clone().map(move |other| (one, other)));
            let plain: f64 = pairs.map(|pair| shapes.gram[pair] * overlaps[pair]).sum();
            if a == b { 1.0 } else { (plain + sandwich[(a, b)] / errors[a] / errors[b]) / 2.0 }
        };
        let correlations = Mat::from_fn(count, count, correlation);
        let fitted = &correlations * view(sizes, count);
        let pull = |at: usize| fitted[(at, 0)] + seen.sqrt() * scores.col(at).sum() / errors[at];
        Self { pulls: (0..count).map(pull).collect(), correlations }
    }
}

/// Each column's effect in its shapes, at length one. It has about these `coefficients`, a column for each output. Copies
/// get the same shape, and a column with no effect of its own gets that of the effects which it could take over.
fn directions(shapes: &Shapes, mut coefficients: Mat<f64>, sizes: &[f64]) -> Mat<f64> {
    let normalise = |all: &mut Mat<f64>| {
        for span in &shapes.spans {
            let mut own = all.subrows_mut(span.start, span.len());
            own *= own.norm_l2().max(1e-100).recip();
        }
    };
    normalise(&mut coefficients);
    let mut sums = Mat::<f64>::zeros(coefficients.nrows(), coefficients.ncols());
    for (source, &size) in shapes.spans.iter().zip(sizes).filter(|it| *it.1 > 0.0) {
        let imitations = shapes.gram.subcols(source.start, source.len())
            * coefficients.subrows(source.start, source.len());
        for span in &shapes.spans {
            let cells =
                || (0..imitations.ncols()).flat_map(|output| span.clone().map(move |shape| (shape, output)));
            let [squares, agreement] = [&imitations, &coefficients]
                .map(|other| cells().map(|at| imitations[at] * other[at]).sum::<f64>());
            // The sign keeps a difference between two columns a difference.
            let weight = (size * squares.powi(LIKENESS / 2)).copysign(agreement + 0.0);
            cells().for_each(|at| sums[at] += weight * imitations[at]);
        }
    }
    for span in shapes.spans.iter().filter(|span| !span.is_empty()) {
        let missing = (LEAN - sums.subrows(span.start, span.len()).norm_l2()).max(0.0);
        sums[(span.start, 0)] += missing.copysign(sums[(span.start, 0)]);
    }
    normalise(&mut sums);
    sums
}

/// For each of the [`runs`], each column's effect in standard errors: the root of the log likelihood that shuffling it
/// loses, apart from the first-order term, which is noise. A shuffle moves the mean by √2 times the effect. Also how far
/// the effect on each output goes with each of the `shapes`.
fn shuffle(
    (draw, turn): (&Draw, f64),
    (data, heads): (&Data, &[Likelihood]),
    shapes: &Shapes,
    absorb: Option<&dyn Absorb>,
    is_read: impl Fn(usize) -> bool,
) -> (Vec<Vec<f64>>, Mat<f64>) {
    let (network, rows, all) = (&draw.network, data.rows(), Heads::new(heads));
    let used = network.columns_used(&data.inputs, |output| all.moves_mean(output));
    let mut columns: Vec<(usize, usize)> = shapes.columns.iter().copied().enumerate().collect();
    columns.retain(|(_, column)| used.contains(column) && is_read(*column));
    let step = (turn * rows as f64).round() as usize;
    let background_rows = BACKGROUND_WORK / (columns.len() * network.weights.len()).max(1);
    let mut lost: Vec<Vec<f64>> = runs(all).map(|_| vec![0.0; shapes.columns.len()]).collect();
    let (mut sizes, mut coefficients) = (lost.clone(), Mat::zeros(shapes.gram.nrows(), all.outputs()));
    let (mut evaluator, mut block) = (Evaluator::new(), 0..0);
    while block.end < rows && !columns.is_empty() {
        let length = if absorb.is_some() { rows } else { block.end.clamp(BLOCK, 8 * BLOCK) };
        block = block.end..rows.min(block.end + length);
        let mut x = data.x.select_rows(&Vec::from_iter(block.clone()));
        let turned: Vec<usize> = block.clone().map(|row| (row + step) % rows).collect();
        let whole = evaluator.outputs(network, &x, 0..block.len());
        let loss = likelihood::loss(heads, data, block.clone(), whole.values());
        let slopes = widen(likelihood::slopes_at(heads, data, block.clone(), &whole).values());
        for &(at, column) in &columns {
            let donors = absorb.and_then(|it| it.donors(column, turn));
            let donors = donors.as_ref().map_or(&turned[..], |it| &it[block.clone()]);
            for input in span(&data.inputs, column) {
                let cells = data.x.column(input);
                x.column_mut(input).iter_mut().zip(donors).for_each(|(cell, &donor)| *cell = cells[donor]);
            }
            let mut shuffled = evaluator.outputs(network, &x, 0..block.len());
            for input in span(&data.inputs, column) {
                x.column_mut(input).copy_from_slice(&data.x.column(input)[block.clone()]);
            }
            let costs = absorb.map_or(Vec::new(), |it| absorbed((it, column), all, &whole, &mut shuffled));
            let mut falls = widen(whole.values());
            falls.iter_mut().zip(shuffled.values()).for_each(|(fall, &new)| *fall -= f64::from(new));
            let falls = view(&falls, block.len());
            if block.start < shapes.rows {
                let (own, seen) = (&shapes.spans[at], block.end.min(shapes.rows) - block.start);
                let values = shapes.values().submatrix(block.start, own.start, seen, own.len());
                let sums = coefficients.subrows_mut(own.start, own.len());
                multiply(sums, Accum::Add, values.transpose(), falls.subrows(0, seen));
            }
            for (run, outputs) in runs(all).enumerate() {
                let (mut moved, lost) = (whole.clone(), &mut lost[run][at]);
                *lost += costs.iter().filter(|it| outputs.contains(&it.0)).map(|it| it.1).sum::<f64>();
                for output in outputs.filter(|&output| all.moves_mean(output)) {
                    *lost += falls.col(output).transpose() * view(&slopes, block.len()).col(output);
                    moved.column_mut(output).copy_from_slice(shuffled.column(output));
                }
                *lost += likelihood::loss(heads, data, block.clone(), moved.values()) - loss;
                sizes[run][at] = (lost.abs() * rows as f64 / block.end as f64).sqrt().min(LARGEST);
            }
        }
        // An open gate may be there for a few rows, so it is followed through them all.
        let is_in_doubt = |at: usize| lost.iter().any(|run| run[at] < PLAIN * PLAIN);
        columns.retain(|&(at, column)| {
            is_in_doubt(at) && (is_open(draw, column) || block.end < background_rows)
        });
    }
    // Only the differences between classes count.
    for head in all.iter().filter(|head| head.likelihood.is_classes() && head.means.len() > 1) {
        for mut row in coefficients.subcols_mut(head.means.start, head.means.len()).row_iter_mut() {
            let mean = row.sum() / head.means.len() as f64;
            row.as_mut().iter_mut().for_each(|it| *it -= mean);
        }
    }
    (sizes, coefficients)
}

/// Takes out of the `shuffled` outputs what the effects of groups and of time would, or else a column that is constant within
/// groups, or that drifts, would seem far surer than it is. Gives each output that decides a mean, with the cost there.
fn absorbed(
    (effects, column): (&dyn Absorb, usize),
    heads: Heads,
    whole: &Matrix,
    shuffled: &mut Matrix,
) -> Vec<(usize, f64)> {
    let of_mean = |(mean, output): (usize, usize)| {
        let (new, old) = (shuffled.column_mut(output), whole.column(output));
        new.iter_mut().zip(old).for_each(|(new, old)| *new -= old);
        let cost = effects.absorb(column, mean, new);
        new.iter_mut().zip(old).for_each(|(new, old)| *new += old);
        (output, cost)
    };
    heads.means().enumerate().map(of_mean).collect()
}
