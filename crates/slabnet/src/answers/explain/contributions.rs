//! Each column's contribution to each row's prediction: Shapley values against the background, by sampling.
//!
//! A path starts at a background row and takes on the explained row's cells one at a time, in a random order.
//! Each column is credited with the change that it brings. Every background row starts as many paths, so where
//! effects add up the order does not matter and sampling adds no error. All rows follow the same paths.
//!
//! A Gaussian process mostly costs far more than a network. What it changes is measured on fewer of the paths.

use std::slice;

use rand::seq::SliceRandom;
use slabnet_engine::{
    base::{linear::blocks, random::random},
    network::Path,
    posterior::{
        ensemble::{Ensemble, thinned},
        formula::{Mode, Term},
    },
};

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
/// So many steps, over all the rows that are run together, stay in the cache.
const CACHED_STEPS: usize = 4096;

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
        let walker = Walker { surface: &surface, block };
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
}

impl Walker<'_> {
    fn nothing(&self) -> Cells {
        vec![Vec::new(); self.surface.model.encoder.features.len()]
    }

    /// Adds the mean contributions under `ensemble`, times `sign`, to `cells`. Each path has a draw of its own. Every
    /// second pass retraces the one before in reverse, which splits the interaction of any two columns evenly.
    fn follow(&self, ensemble: &Ensemble, passes: usize, paths: usize, sign: f64, cells: &mut Cells) {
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

    fn spreads(&self) -> Cells {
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
        &self,
        (ensemble, draws): (&Ensemble, &[usize]),
        start: usize,
        order: &[usize],
        weight: f64,
        cells: &mut [Cells],
    ) {
        let &Self { surface, block } = self;
        let path = Path::new(&surface.background, start, order.iter().map(|&it| surface.model.span(it)));
        let together = (CACHED_STEPS / path.steps()).max(1).next_power_of_two();
        for rows in blocks(0..block.rows.len(), together) {
            let at = ensemble.along(&path, &block.x, rows.clone());
            for (&draw, cells) in draws.iter().zip(&mut *cells) {
                let values = block.respond(surface, draw, &at, rows.clone());
                for (&feature, pair) in order.iter().zip(values.windows(2 * rows.len()).step_by(rows.len())) {
                    cells[feature].resize(block.rows.len(), 0.0);
                    let changes = pair.iter().zip(&pair[rows.len()..]).map(|(before, after)| after - before);
                    cells[feature][rows.clone()]
                        .iter_mut()
                        .zip(changes)
                        .for_each(|(cell, it)| *cell += weight * it);
                }
            }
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
