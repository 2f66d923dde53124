//! Each column's contribution to each row's prediction: Shapley values against the background, by sampling.
//!
//! A path starts at a background row and takes on the explained row's cells one at a time, in a random order.
//! Each column is credited with the change that it brings. Every background row starts as many paths, so where
//! effects add up the order does not matter and sampling adds no error. All rows follow the same paths.
//!
//! A Gaussian process mostly costs far more than a network. What it changes is measured on fewer of the paths.

use std::{ops::Range, slice};

use rand::seq::SliceRandom;
use slabnet_engine::{
    base::{data::Matrix, random::random},
    posterior::ensemble::{BLOCK_ROWS, Ensemble, thinned},
};

use slabnet_engine::posterior::formula::{Mode, Term};

use super::{
    ExplainOptions, Explanations, Surface, mean_and_sd,
    rows::{self, Block, Cells},
};
use crate::{
    error::{Error, Result},
    model::Model,
    table::Table,
};

const LEAST_PATHS: usize = 256;
/// The paths that a dear part follows.
const KERNEL_PATHS: usize = 48;
const MOST_PASSES: usize = 1000;
/// A model with a dearer sweep gets one pass by default.
const CHEAP_SWEEP: usize = 40_000;
/// Standard deviations come from this many draws, each of which follows the same few paths.
const SPREAD_DRAWS: usize = 24;
const SPREAD_PATHS: usize = 8;

pub(crate) fn explain(model: &Model, table: &Table, options: &ExplainOptions) -> Result<Explanations> {
    if let Some(passes) = options.passes.filter(|passes| !(1..=MOST_PASSES).contains(passes)) {
        return Err(Error::input(format!("--passes must be from 1 to {MOST_PASSES}, not {passes}")));
    }
    let (surface, warnings) = rows::surface(model, options)?;
    let passes = options.passes.unwrap_or(if surface.sweep_cost(1) <= CHEAP_SWEEP { 2 } else { 1 });
    let spread = options.spread && surface.is_uncertain();
    let features: Vec<usize> = (0..model.encoder.features.len()).collect();
    let steady = surface.ensemble.clone().in_mode(Mode::Steady);
    let is_dear = steady.parts().any(|part| match &part.term {
        Term::Additive(_) => false,
        Term::Features(_) => true,
        Term::Neighbours { kriging, .. } => kriging.exact().is_none(),
    });
    let networks = is_dear.then(|| steady.clone().in_mode(Mode::Networks));
    let mut explanations = rows::gather(&surface, table, &features, spread, |block| {
        // A few rows would not fill a tile, so several steps of a path are run at once.
        let longest = surface.reads.iter().map(Vec::len).max().unwrap_or(0);
        let mixed = model.encoder.matrix(block.rows.len() * (BLOCK_ROWS / block.rows.len()).min(longest + 1));
        let mut walker = Walker { surface: &surface, block, mixed };
        let (mut means, paths) = (walker.nothing(), LEAST_PATHS.next_multiple_of(surface.background.rows()));
        walker.follow(networks.as_ref().unwrap_or(&steady), passes, paths, 1.0, &mut means);
        if let Some(networks) = &networks {
            walker.follow(&steady, passes, KERNEL_PATHS, 1.0, &mut means);
            walker.follow(networks, passes, KERNEL_PATHS, -1.0, &mut means);
        }
        settle(&mut means, block);
        [means, if spread { walker.spreads() } else { Cells::new() }]
    })?;
    explanations.warnings.extend(warnings);
    Ok(explanations)
}

struct Walker<'a> {
    surface: &'a Surface<'a>,
    block: &'a Block,
    /// For each of some steps, rows that are partly a background row and partly the block.
    mixed: Matrix,
}

impl Walker<'_> {
    fn nothing(&self) -> Cells {
        vec![Vec::new(); self.surface.model.encoder.features.len()]
    }

    /// Adds the mean contributions under `ensemble`, times `sign`, to `cells`. Each path has a draw of its own. Every
    /// second pass retraces the one before in reverse, which splits the interaction of any two columns evenly.
    fn follow(&mut self, ensemble: &Ensemble, passes: usize, paths: usize, sign: f64, cells: &mut Cells) {
        let (draws, starts) = (self.surface.draws(), self.surface.background.rows());
        for (pass, path) in (0..passes).flat_map(|pass| (0..paths).map(move |path| (pass, path))) {
            let draw = (path * draws / paths + pass / 2) % draws;
            let mut order = self.surface.reads[draw].clone();
            order.shuffle(&mut random((pass / 2) as u64, path as u64));
            if pass % 2 == 1 {
                order.reverse();
            }
            let start = (pass / 2 * paths + path) % starts;
            self.walk(
                (ensemble, &[draw]),
                start,
                &order,
                sign / (passes * paths) as f64,
                slice::from_mut(cells),
            );
        }
    }

    fn spreads(&mut self) -> Cells {
        let mut order = self.surface.features();
        let draws = thinned(self.surface.draws(), SPREAD_DRAWS);
        let mut of_draws = vec![self.nothing(); draws.len()];
        for path in 0..SPREAD_PATHS {
            if path % 2 == 0 {
                order.shuffle(&mut random(0, path as u64))
            } else {
                order.reverse()
            }
            let start = path % self.surface.background.rows();
            self.walk(
                (&self.surface.ensemble, &draws),
                start,
                &order,
                1.0 / SPREAD_PATHS as f64,
                &mut of_draws,
            );
        }
        let mut spreads = self.nothing();
        for feature in order {
            let of_row = |row| mean_and_sd(of_draws.iter().map(|it| *it[feature].get(row).unwrap_or(&0.0))).1;
            spreads[feature] = (0..self.block.rows.len()).map(of_row).collect();
        }
        spreads
    }

    /// Follows one path from the background row `start`, and adds `weight` times each change to the `cells` of each of some
    /// draws. They share the work of the parts.
    fn walk(
        &mut self,
        (ensemble, draws): (&Ensemble, &[usize]),
        start: usize,
        order: &[usize],
        weight: f64,
        cells: &mut [Cells],
    ) {
        let Self { surface, block, mixed } = self;
        order.iter().for_each(|&feature| surface.borrow(mixed, feature, |_| start));
        let (rows, mut before) = (block.rows.len(), vec![Vec::new(); draws.len()]);
        let steps: Vec<Option<usize>> = [None].into_iter().chain(order.iter().copied().map(Some)).collect();
        for steps in steps.chunks(mixed.rows() / rows) {
            let take_on = |mixed: &mut Matrix, slots: &dyn Fn(usize) -> Range<usize>| {
                for (slot, feature) in steps.iter().enumerate() {
                    for input in feature.iter().flat_map(|&feature| surface.model.span(feature)) {
                        let runs = mixed.column_mut(input).chunks_exact_mut(rows).take(slots(slot).end);
                        runs.skip(slots(slot).start)
                            .for_each(|run| run.copy_from_slice(block.x.column(input)));
                    }
                }
            };
            take_on(mixed, &|slot| slot..usize::MAX);
            let at = ensemble.at(mixed, 0..steps.len() * rows);
            for ((&draw, cells), before) in draws.iter().zip(&mut *cells).zip(&mut before) {
                for (step, after) in steps.iter().zip(block.respond(surface, draw, &at).chunks_exact(rows)) {
                    if let &Some(feature) = step {
                        cells[feature].resize(rows, 0.0);
                        for (cell, (after, before)) in
                            cells[feature].iter_mut().zip(after.iter().zip(&*before))
                        {
                            *cell += weight * (after - before);
                        }
                    }
                    after.clone_into(before);
                }
            }
            take_on(mixed, &|slot| 0..slot);
        }
    }
}

/// The paths pair draws with background rows, and do not try every pair. That leaves a small gap, which goes to
/// the contributions in proportion to their sizes.
fn settle(cells: &mut Cells, block: &Block) {
    let size = |contribution: f64| contribution.abs() + f64::MIN_POSITIVE;
    for (row, (baseline, prediction)) in block.baselines.iter().zip(&block.predictions).enumerate() {
        let own = || cells.iter().filter_map(|cells| cells.get(row).copied());
        let (gap, total) = (prediction - baseline - own().sum::<f64>(), own().map(size).sum::<f64>());
        for cell in cells.iter_mut().filter_map(|cells| cells.get_mut(row)) {
            *cell += gap * (size(*cell) / total);
        }
    }
}
