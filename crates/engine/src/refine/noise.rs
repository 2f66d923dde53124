//! How much of the networks' noise is left once the parts explain some of it.

use super::study::Study;
use crate::{
    base::{data::Matrix, linear::blocks, math, parallel},
    likelihood::{Heads, Likelihood, add_losses},
    posterior::{ensemble::Ensemble, formula::Formula},
};

/// The range of the log of the factor on the noise.
const AMOUNTS: (f32, f32) = (-12.0, 1.0);
const ROUNDS: usize = 12;
/// The held-out rows on which that is judged.
const ROWS: usize = 2000;

/// The lines that take from the noise what the `formulas` of the folds explain, and the log of how much likelier the
/// held-out rows then are. Calibration mends what the networks get wrong by themselves, so only the change counts.
pub(super) fn narrowing(study: &Study, formulas: &[Formula]) -> (Vec<[f32; 2]>, f64) {
    let folds = || study.task.folds.iter().zip(formulas);
    let (plain, joined) = parallel::join(
        || log_likelihood(study, folds().map(|(fold, _)| fold.unseen.clone()).collect()),
        || log_likelihood(study, folds().map(|(fold, formula)| fold.unseen.through(formula)).collect()),
    );
    let (before, after) = parallel::join(|| best_amount(&plain), || best_amount(&joined));
    // Beside the spread of new groups, any amount does about as well as any other. So a change must earn its nat.
    let change = if after.1 - joined(before.0) > 1.0 { after.0 - before.0 } else { 0.0 };
    (widening(study.head.likelihood, change), after.1 - before.1)
}

/// For each output, the gain and the shift that multiply the noise by e^`amount`.
fn widening(head: Likelihood, amount: f32) -> Vec<[f32; 2]> {
    let [at_zero, at_one] = [0.0, 1.0].map(|output| {
        let mut outputs = vec![output; head.outputs()];
        head.widen(&mut outputs, &mut [], amount);
        outputs
    });
    at_zero.into_iter().zip(at_one).map(|(shift, one)| [one - shift, shift]).collect()
}

/// The log likelihood of the held-out rows to the `draws` of each fold, as a function of the amount of [`widening`].
fn log_likelihood<'a>(
    Study { task, head, .. }: &'a Study<'a>,
    draws: Vec<Ensemble<'a>>,
) -> impl Fn(f32) -> f64 + use<'a> {
    let first_rows = task
        .folds
        .iter()
        .map(|it| it.rows.start..it.rows.end.min(it.rows.start + ROWS.div_ceil(draws.len())));
    let parts =
        first_rows.zip(&draws).flat_map(|(rows, draws)| blocks(rows, 64).map(move |rows| (rows, draws)));
    let parts =
        parallel::map(parts, |(rows, draws)| (rows.start, draws.thinned(32).outputs(&task.data.x, rows)));
    let (count, width): (usize, _) =
        (parts.iter().map(|it| it.1.rows()).sum(), Heads::new(task.draws.heads).outputs());
    move |amount: f32| {
        let lines = widening(head.likelihood, amount);
        let of_block = |(first, outputs): &(usize, Matrix)| {
            let (rows, count) = (*first..first + outputs.rows(), outputs.rows());
            let (mut own, mut losses, mut totals) =
                (Matrix::zeros(count, lines.len()), vec![0.0; count], vec![0.0; count]);
            for start in (head.outputs.start..outputs.columns()).step_by(width) {
                for (at, [gain, shift]) in lines.iter().enumerate() {
                    let cells = own.column_mut(at).iter_mut().zip(outputs.column(start + at));
                    cells.for_each(|(own, output)| *own = gain * output + shift);
                }
                losses.fill(0.0);
                add_losses(head, task.data, rows.clone(), own.values(), &mut losses);
                totals.iter_mut().zip(&losses).for_each(|(total, &loss)| *total += math::exp(-loss as f32));
            }
            let mean = |total: f32| f64::from(total) * width as f64 / outputs.columns() as f64;
            rows.zip(totals).fold((0.0, 0.0), |(sum, weights), (row, total)| {
                let weight = f64::from(task.data.weight(row));
                (sum + weight * mean(total).max(1e-30).ln(), weights + weight)
            })
        };
        let (sum, weights) = parallel::map(&parts, of_block)
            .into_iter()
            .fold((0.0, 0.0), |all, own| (all.0 + own.0, all.1 + own.1));
        sum * count as f64 / weights
    }
}

/// The amount at which `function` is greatest, by a golden-section search, and its value there.
fn best_amount(function: impl Fn(f32) -> f64) -> (f32, f64) {
    let log_likelihood = |amount: f32| (amount, function(amount));
    let (mut outer, mut far) = AMOUNTS;
    let mut best = log_likelihood(outer + 0.618 * (far - outer));
    for _ in 0..ROUNDS {
        let other = log_likelihood(outer + 0.618 * (best.0 - outer));
        (outer, far, best) = if other.1 > best.1 { (outer, best.0, other) } else { (far, other.0, best) };
    }
    // Where most rows follow an exact formula, the peak at no change is too sharp for a search to find.
    std::cmp::max_by(best, log_likelihood(0.0), |a, b| a.1.total_cmp(&b.1))
}
