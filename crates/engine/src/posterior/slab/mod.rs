//! Each draw's chance that a column is in the slab.
//!
//! Once the spike has a width, a gate no longer says that: later layers can magnify the spike until it holds a strong
//! column, or mute the slab. So the two are told apart on the one scale that the data fix, the size of a column's
//! effect on the mean in standard errors. Near a draw those sizes are the coefficients of a linear model. They integrate
//! out, so a column can enter, leave or take another's place there far more often than it does in the network.

mod background;
mod effects;
mod shapes;
mod two_groups;

use std::ops::Range;

use rand::RngExt;

use self::{effects::Effects, shapes::Shapes, two_groups::TwoGroups};
use super::chain::Draw;
use crate::{
    base::{data::Data, parallel, random::Random},
    likelihood::{Heads, Likelihood},
    network::Network,
    prior::{blueprint::Role, default::DefaultPrior},
};

/// A smaller chance is not kept.
const LEAST_CHANCE: f64 = 1e-3;

/// Effects of groups or of time, which can make up for some of what a column does.
pub(crate) trait Absorb: Sync {
    /// The row from which each row takes `column` in a shuffle by this `turn`, unless any will do.
    fn donors(&self, column: usize, turn: f64) -> Option<Vec<usize>>;

    /// For a `column` of whole groups: the loss's slope in `output` for each group of the `draw`, with its effect giving way.
    /// Each stands at the group's first row.
    fn slopes(&self, column: usize, draw: &Network, output: usize) -> Option<Vec<f32>>;

    /// Takes what they can out of the `change` that this makes to each row, in output number `mean` of those that decide
    /// a mean. Gives what that costs under their prior, apart from the first-order term.
    fn absorb(&self, column: usize, mean: usize, change: &mut [f32]) -> f64;
}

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

/// Replaces what [`by_gates`] found for each of `draws` with chances, and draws its slab. So many as are `alike` share
/// one linear model, whose Newton step undoes much of what they differ by.
pub(crate) fn weigh(
    (draws, alike): (&mut [Draw], usize),
    (data, heads): (&Data, &[Likelihood]),
    prior: &DefaultPrior,
    absorb: Option<&dyn Absorb>,
    random: &mut Random,
) {
    let (kept, free): (Vec<usize>, Vec<usize>) = (0..data.columns())
        .partition(|&column| prior.blueprint.roles[prior.gates[column].mean] == Role::Always);
    let outstanding =
        (!prior.has_deep_background).then(|| background::outstanding(draws, &data.inputs, Heads::new(heads)));
    let is_read = |draw: &Draw, column: usize| {
        outstanding.as_ref().is_none_or(|it| it.contains(&column)) || is_open(draw, column)
    };
    let read = free.iter().copied().filter(|&column| draws.iter().any(|draw| is_read(draw, column)));
    let shapes = Shapes::new(data, read.collect(), &free);
    // One shuffle for all would give them an error in common, which no spread between chains could show.
    let turns: Vec<f64> = draws.chunks(alike).map(|_| random.random_range(0.25..0.75)).collect();
    let measured = parallel::shards(draws.chunks(alike).zip(turns), |(alike, turn)| {
        let draw = &alike[alike.len() / 2];
        Effects::of_each_run((draw, turn), (data, heads), &shapes, absorb, |column| is_read(draw, column))
    });
    // Targets share their gates and units, so one target's column always moves the others by a few standard errors.
    let sampler = |run: usize| TwoGroups::new(&shapes.is_neighbour, free.len(), run > 0);
    let mut samplers: Vec<TwoGroups> = (0..runs(Heads::new(heads)).count()).map(sampler).collect();
    let with_kept = |found: Vec<f64>| {
        let mut all: Vec<(u32, f32)> = (shapes.columns.iter().copied().zip(found))
            .filter(|it| it.1 > LEAST_CHANCE)
            .chain(kept.iter().map(|&column| (column, 1.0)))
            .map(|(column, chance)| (column as u32, chance as f32))
            .collect();
        all.sort_unstable_by_key(|it| it.0);
        all
    };
    for (alike, effects) in draws.chunks_mut(alike).zip(&measured) {
        samplers.iter_mut().zip(effects).for_each(|(it, effects)| it.burn_in(effects, random));
        for draw in alike {
            let mut runs: Vec<Vec<f64>> =
                samplers.iter_mut().zip(effects).map(|(it, effects)| it.chances(effects, random)).collect();
            if let [any, each @ ..] = &mut runs[..] {
                each.iter()
                    .flat_map(|run| run.iter().enumerate())
                    .for_each(|(at, own)| any[at] = any[at].max(*own));
            }
            let is_in = |at: usize| f64::from(samplers.iter().any(|it| it.is_in_slab(at)));
            draw.slab = with_kept((0..shapes.columns.len()).map(is_in).collect())
                .into_iter()
                .map(|it| it.0)
                .collect();
            draw.inclusion = runs.into_iter().map(with_kept).collect();
        }
    }
}

/// Whether [`by_gates`] found `column`.
fn is_open(draw: &Draw, column: usize) -> bool {
    draw.inclusion[0].binary_search_by_key(&(column as u32), |it| it.0).is_ok()
}
