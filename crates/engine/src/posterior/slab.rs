//! Each draw's chance that a column is in the slab.
//!
//! Once the spike has a width, a gate no longer says that: later layers can magnify the spike until it holds a strong
//! column, or mute the slab. So the two are told apart on the one scale that the data fix, the size of a column's
//! effect on the mean in standard errors.

use std::ops::Range;

use super::{chain::Draw, two_groups::TwoGroups};
use crate::{
    base::{
        data::{Data, Matrix, span},
        parallel,
    },
    likelihood::{self, Heads, Likelihood},
    network::{Network, passes::Evaluator},
    prior::{blueprint::Role, default::DefaultPrior},
};

/// An effect of so many standard errors is in the slab whatever the other rows say.
const PLAIN: f64 = 20.0;
/// The rows that are run at once.
const BLOCK: usize = 128;
/// The links times the rows of all the runs for a draw's background, which each have at least a block.
const BACKGROUND_WORK: usize = 40_000_000;
/// A table of this many times so many rows has one in as many draws measured, as its draws are much alike.
const ROWS_PER_DRAW: usize = 3000;
const MOST_SKIPPED: usize = 4;
/// A smaller chance is not kept.
const LEAST_CHANCE: f64 = 1e-4;

/// Lets levels in time take up what they can of a change on every row, in the output at this place among those that
/// decide a mean. Gives what that costs.
pub(crate) type Absorb<'a> = dyn Fn(usize, &mut [f32]) -> f64 + Sync + 'a;

/// [`Draw::inclusion`] by gates and main effects alone, given the `network` without its background.
pub(crate) fn by_gates(network: &Network, data: &Data, heads: &[Likelihood]) -> Vec<Vec<(u32, f32)>> {
    let heads = Heads::new(heads);
    let joined_to = |outputs: Range<usize>| {
        let columns = network.columns_used(&data.inputs, |it| outputs.contains(&it) && heads.moves_mean(it));
        columns.into_iter().map(|column| (column as u32, 1.0)).collect()
    };
    runs(heads).map(joined_to).collect()
}

/// The outputs of all targets, and then those of each of several.
fn runs(heads: Heads) -> impl Iterator<Item = Range<usize>> {
    let several = heads.iter().count() > 1;
    std::iter::once(0..heads.outputs()).chain(heads.iter().filter(move |_| several).map(|head| head.outputs))
}

/// Replaces what [`by_gates`] found for each of `draws` with chances.
pub(crate) fn weigh(
    draws: &mut [Draw],
    data: &Data,
    heads: &[Likelihood],
    prior: &DefaultPrior,
    absorb: Option<&Absorb>,
) {
    let every = data.rows().div_ceil(ROWS_PER_DRAW).clamp(1, MOST_SKIPPED);
    let is_kept = |column: usize| prior.blueprint.roles[prior.gates[column].mean] == Role::Always;
    let free: Vec<usize> = (0..data.columns()).filter(|&column| !is_kept(column)).collect();
    let model = || TwoGroups::new(free.len(), prior.column_odds_against());
    // Targets share their gates and units, so one target's column always moves the others by a few standard errors.
    let models = [model(), model().at_widest()];
    let of_draws = |alike: &mut [Draw]| {
        let sizes = effect_sizes(&alike[alike.len() / 2], data, heads, prior.has_deep_background, absorb);
        let of_run = |(run, sizes): (usize, Vec<f64>)| {
            let mut chances = vec![1.0; data.columns()];
            let found =
                models[run.min(1)].chances(&free.iter().map(|&column| sizes[column]).collect::<Vec<_>>());
            free.iter().zip(found).for_each(|(&column, chance)| chances[column] = chance);
            chances
        };
        let mut runs: Vec<Vec<f64>> = sizes.into_iter().enumerate().map(of_run).collect();
        if let [any, each @ ..] = &mut runs[..] {
            each.iter()
                .flat_map(|run| run.iter().enumerate())
                .for_each(|(at, own)| any[at] = any[at].max(*own));
        }
        let sparse = |run: Vec<f64>| {
            (0..).zip(run).filter(|it| it.1 > LEAST_CHANCE).map(|(at, it)| (at, it as f32)).collect()
        };
        let inclusion: Vec<_> = runs.into_iter().map(sparse).collect();
        alike.iter_mut().for_each(|draw| draw.inclusion.clone_from(&inclusion));
    };
    parallel::shards(draws.chunks_mut(every), of_draws);
}

/// For each of the [`runs`], each column's effect in standard errors: the root of the log likelihood that shuffling it
/// loses, apart from the first-order term, which is noise. A shuffle moves the mean by √2 times the effect.
fn effect_sizes(
    draw: &Draw,
    data: &Data,
    heads: &[Likelihood],
    with_background: bool,
    absorb: Option<&Absorb>,
) -> Vec<Vec<f64>> {
    let (network, rows) = (&draw.network, data.rows());
    let is_open = |column: usize| draw.inclusion[0].binary_search_by_key(&(column as u32), |it| it.0).is_ok();
    let mut columns = network.columns_used(&data.inputs, |output| Heads::new(heads).moves_mean(output));
    columns.retain(|&column| with_background || is_open(column));
    let background_rows = BACKGROUND_WORK / (columns.len() * network.weights.len()).max(1);
    let runs: Vec<Range<usize>> = runs(Heads::new(heads)).collect();
    let (mut lost, mut sizes) =
        (vec![vec![0.0; data.columns()]; runs.len()], vec![vec![0.0; data.columns()]; runs.len()]);
    let mut evaluator = Evaluator::new();
    let mut block = 0..0;
    while block.end < rows && !columns.is_empty() {
        let length = if absorb.is_some() { rows } else { block.end.clamp(BLOCK, 8 * BLOCK) };
        block = block.end..rows.min(block.end + length);
        let mut x = Matrix::from_fn(block.len(), data.x.columns(), |row, input| {
            data.x.column(input)[block.start + row]
        });
        let whole = evaluator.outputs(network, &x, 0..block.len());
        let (loss, mut slopes) =
            (likelihood::loss(heads, data, block.clone(), whole.values()), whole.clone());
        likelihood::slopes(heads, data, block.clone(), whole.values(), slopes.values_mut());
        for &column in &columns {
            // The next row is of the same group, whose own effect can undo all that the background does to it.
            let step = if is_open(column) || absorb.is_some() { rows / 2 } else { 1 };
            let fill = |x: &mut Matrix, step: usize| {
                for input in span(&data.inputs, column) {
                    let cells = x.column_mut(input).iter_mut().zip(block.clone());
                    cells.for_each(|(cell, row)| *cell = data.x.column(input)[(row + step) % rows]);
                }
            };
            fill(&mut x, step);
            let mut shuffled = evaluator.outputs(network, &x, 0..block.len());
            fill(&mut x, 0);
            let costs =
                absorb.map_or(Vec::new(), |it| absorbed(it, Heads::new(heads), &whole, &mut shuffled));
            for (run, outputs) in runs.iter().enumerate() {
                let (mut moved, mut first_order) = (whole.clone(), 0.0);
                for output in outputs.clone().filter(|&output| Heads::new(heads).moves_mean(output)) {
                    let changes =
                        shuffled.column(output).iter().zip(whole.column(output)).map(|(new, old)| new - old);
                    first_order +=
                        changes.zip(slopes.column(output)).map(|(a, b)| f64::from(a * b)).sum::<f64>();
                    moved.column_mut(output).copy_from_slice(shuffled.column(output));
                }
                lost[run][column] +=
                    costs.iter().filter(|it| outputs.contains(&it.0)).map(|it| it.1).sum::<f64>();
                lost[run][column] +=
                    likelihood::loss(heads, data, block.clone(), moved.values()) - loss - first_order;
                sizes[run][column] =
                    (lost[run][column].abs() * rows as f64 / block.end as f64).sqrt().min(PLAIN);
            }
        }
        // An open gate may be there for a few rows, so it is followed through them all.
        let is_in_doubt = |column: usize| lost.iter().any(|run| run[column] < PLAIN * PLAIN);
        columns.retain(|&column| is_in_doubt(column) && (is_open(column) || block.end < background_rows));
    }
    sizes
}

/// Takes out of the `shuffled` outputs what levels in time would, or else a column that drifts would seem far surer than
/// it is. Gives each output that decides a mean, with the cost there.
fn absorbed(absorb: &Absorb, heads: Heads, whole: &Matrix, shuffled: &mut Matrix) -> Vec<(usize, f64)> {
    let of_mean = |(mean, output): (usize, usize)| {
        let (new, old) = (shuffled.column_mut(output), whole.column(output));
        new.iter_mut().zip(old).for_each(|(new, old)| *new -= old);
        let cost = absorb(mean, new);
        new.iter_mut().zip(old).for_each(|(new, old)| *new += old);
        (output, cost)
    };
    heads.means().enumerate().map(of_mean).collect()
}
