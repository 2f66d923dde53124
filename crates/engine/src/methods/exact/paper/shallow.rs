//! A shallow sparse network with weights in [−1, 1], fitted by proximal Adam under a concave penalty.

use std::ops::Range;

use rand::RngExt;

use crate::{
    base::{random::Random, sort::sortable},
    likelihood::Likelihood,
    methods::exact::leapfrog::Observations,
    prior::paper::{Link, PaperPrior, Width, Wiring},
    train::schedule::Watch,
};

/// The widths of the fitted layers before any growth, where the prior allows so many units.
pub(super) const WIDTHS: [usize; 2] = [48, 24];
const BATCH_ROWS: usize = 256;
/// The structure changes only between rounds.
const ROUNDS: usize = 40;

/// The rows in even batches. A batch may span the held-out fold, and so be two ranges.
fn batches(ranges: &[Range<usize>]) -> Vec<Vec<Range<usize>>> {
    let count = ranges.iter().map(Range::len).sum::<usize>().div_ceil(BATCH_ROWS);
    let part = |rows: &Range<usize>, batch: usize| {
        rows.start + rows.len() * batch / count..rows.start + rows.len() * (batch + 1) / count
    };
    (0..count).map(|batch| ranges.iter().map(|rows| part(rows, batch)).collect()).collect()
}

/// A shallow network and Adam's memory. The vectors hold the links and then the noise outputs.
pub(super) struct Fit<'a> {
    prior: &'a PaperPrior,
    units: Vec<usize>,
    links: Vec<Link>,
    values: Vec<f32>,
    /// Running means of the slope and of its square.
    moments: Vec<[f32; 2]>,
    steps: i32,
}

impl<'a> Fit<'a> {
    /// The part of `prior` that is fitted, at `growth` times its least N. Padding needs two units for each output.
    pub(super) fn prior(prior: &PaperPrior, growth: usize) -> PaperPrior {
        let units = prior.units(growth * prior.least_multiplier());
        let depth = if units >= 2 * prior.signals() { prior.depth.min(WIDTHS.len()) } else { prior.depth };
        PaperPrior { depth, width: Width::Units(units), ..prior.clone() }
    }

    /// A dense random network on `inputs`.
    pub(super) fn new(prior: &'a PaperPrior, growth: usize, inputs: &[usize], random: &mut Random) -> Self {
        let width = |layer: usize| {
            (growth * WIDTHS[layer.min(WIDTHS.len() - 1)]).max(prior.signals()).min(prior.units(1))
        };
        let units: Vec<usize> = (0..prior.depth).map(width).chain([prior.signals()]).collect();
        let (mut links, mut values) = (Vec::new(), Vec::new());
        for (layer, &count) in units.iter().enumerate() {
            let sources = if layer == 0 { inputs.to_vec() } else { (0..units[layer - 1]).collect() };
            let is_hidden = layer < prior.depth;
            let spread =
                (2.0 / sources.len() as f32).sqrt().min(1.0) / if is_hidden { 1.0 } else { prior.gain };
            for unit in 0..count {
                for source in sources.iter().copied().map(Some).chain(is_hidden.then_some(None)) {
                    links.push(Link { layer, unit, source });
                    values.push(random.random_range(-spread..spread));
                }
            }
        }
        values.resize(links.len() + prior.outputs.len() - prior.signals(), 0.0);
        Self { prior, units, links, moments: vec![[0.0; 2]; values.len()], values, steps: 0 }
    }

    pub(super) fn links(&self) -> impl Iterator<Item = (Link, f32)> {
        self.links.iter().copied().zip(self.values.iter().copied())
    }

    pub(super) fn noise(&self) -> &[f32] {
        &self.values[self.links.len()..]
    }

    /// The `count` of `inputs` that the fit leans on most.
    pub(super) fn strongest_inputs(&self, mut inputs: Vec<usize>, count: usize) -> Vec<usize> {
        let mut strengths = vec![0.0; self.prior.inputs];
        for (index, link) in self.links.iter().enumerate().filter(|(_, link)| link.layer == 0) {
            if let Some(input) = link.source {
                strengths[input] += self.strength(index).powi(2);
            }
        }
        inputs.sort_by_cached_key(|&it| sortable(-strengths[it]));
        inputs.truncate(count);
        inputs
    }

    /// About how much the loss would notice the removal of a link.
    fn strength(&self, index: usize) -> f32 {
        self.values[index].abs() * self.moments[index][1].sqrt()
    }

    /// Fits with a penalty of `cost`, and ends with no more than `most` links.
    pub(super) fn run(
        &mut self,
        observations: &Observations,
        steps: usize,
        cost: f32,
        most: impl Fn(&Self) -> usize,
        watch: &dyn Watch,
    ) {
        let steps = steps * (observations.rows() / 2000).clamp(1, 4);
        let mut batches = batches(&observations.batch).into_iter().cycle();
        for round in 0..ROUNDS {
            let done = round as f32 / ROUNDS as f32;
            if !watch.stopped() && !watch.is_past(0.5) {
                // Much of the target counts as noise at first, so that a dense network cannot memorise it.
                let floor = 0.5 * (1.0 - 2.0 * done).max(0.0).powi(2);
                let heads: Vec<Likelihood> =
                    observations.heads.iter().map(|head| head.with_floor(floor)).collect();
                let mut batch = Observations::new(observations.data, &heads, 0..0);
                let (rate, cost) = (0.01 * (2.0 - 2.0 * done).min(1.0), cost * (4.0 * done).min(1.0));
                self.descend(
                    &mut batch,
                    batches.by_ref().take(steps / ROUNDS),
                    observations.rows(),
                    rate,
                    cost,
                );
            }
            if done >= 0.5 {
                self.prune(most(self), (0.85 - done) * ROUNDS as f32);
            }
        }
    }

    /// One step for each batch, on the loss of all `rows` plus cost · ln(1 + |value| / SMALL) for each link.
    fn descend(
        &mut self,
        observations: &mut Observations,
        batches: impl Iterator<Item = Vec<Range<usize>>>,
        rows: usize,
        rate: f32,
        cost: f32,
    ) {
        const SMALL: f32 = 0.1;
        let mut wiring = Wiring::new(self.prior, &self.units, &self.links);
        let mut slopes = vec![0.0; self.values.len()];
        observations.prepare(&wiring.network);
        for batch in batches {
            observations.batch = batch;
            let scale = rows as f32 / observations.rows().max(1) as f32;
            wiring.set(&self.values);
            wiring.pull_back(observations.gradient(&wiring.network), &mut slopes);
            self.steps += 1;
            let memory = 1.0 - 0.99_f32.powi(self.steps);
            for (index, (value, [mean, square])) in self.values.iter_mut().zip(&mut self.moments).enumerate()
            {
                // The tiny term keeps a dead unit's moments from decaying into subnormal numbers.
                let slope = (scale * slopes[index]).clamp(-1e15, 1e15) + 1e-12;
                *mean += 0.1 * (slope - *mean);
                *square += 0.01 * (slope * slope - *square);
                let step = rate / ((*square / memory).sqrt() + 1e-3);
                let moved = *value - step * *mean;
                *value = if index < self.links.len() {
                    (moved.abs() - step * cost / (SMALL + value.abs())).clamp(0.0, 1.0).copysign(moved)
                } else {
                    moved
                };
            }
        }
    }

    /// Drops the zero links, and enough of the weakest others to be down to `most` in `rounds` more rounds.
    fn prune(&mut self, most: usize, rounds: f32) {
        let mut kept: Vec<usize> = (0..self.links.len()).filter(|&index| self.values[index] != 0.0).collect();
        if kept.len() > most {
            kept.sort_by_cached_key(|&it| sortable(-self.strength(it)));
            let share = (most as f32 / kept.len() as f32).powf(1.0 / rounds.max(1.0));
            kept.truncate(if rounds <= 1.0 { most } else { (kept.len() as f32 * share).ceil() as usize });
        }
        let links = kept.iter().map(|&index| self.links[index]).collect();
        kept.extend(self.links.len()..self.values.len());
        self.links = links;
        self.values = kept.iter().map(|&index| self.values[index]).collect();
        self.moments = kept.iter().map(|&index| self.moments[index]).collect();
    }
}
