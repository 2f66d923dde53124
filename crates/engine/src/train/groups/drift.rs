//! Effects that move with time: their prior, and drawing them together with its settings.
//!
//! The rows' loss is replaced by a quadratic, which is an approximation unless the noise is Gaussian. The effects then
//! integrate out, so a setting is judged by every path that it allows.

use std::ops::Range;

use rand::{RngExt, seq::IndexedRandom};
use rand_distr::{ChiSquared, StandardNormal};

use super::{
    band::{Band, Innovation},
    cells::{Cells, Track},
    independent::spread_given,
    process::{Process, Reading, STATES, Step, TICKS, evidence},
    volatility,
};
use crate::base::random::Random;

/// The steps of a trend's walk and swing have Student's distribution with these degrees of freedom, so that a level can
/// shift. A swing is all but normal, or a shift could pass for one and fade.
const FREEDOMS: [f64; 2] = [4.0, 1000.0];
/// A wild last value is a step of the swing with this factor on its variance, and these prior odds.
const WILD: f64 = 1e6;
const WILD_ODDS: f64 = 0.005;
/// No setting is further than so many sds from the middle of its prior.
const FARTHEST: f64 = 4.0;
/// Each Metropolis step has one of these sds. A short series needs the longest and a large panel the shortest.
const STRIDES: [f64; 3] = [0.12, 0.45, 1.3];
/// An update sweeps the settings until it has read about so many cells, but at most so many times.
const SWEPT_CELLS: usize = 1500;
const MOST_SWEEPS: usize = 3;

/// The state of one set of tracks.
pub(super) struct Drift {
    pub process: Process,
    /// The mean and the sd of a normal prior on each setting. One with no sd is fixed.
    prior: [(f64, f64); 6],
    /// The log of the usual time from one cell to the next. A swing that faded faster would be noise, and a slope a walk.
    shortest: f64,
    /// For each series the log of a factor on how far it moves, and the sd of those.
    pub sizes: Vec<f64>,
    spread: f32,
    /// For each cell, factors on the variances of the walk and of the swing into it.
    jumps: Vec<[f64; 2]>,
    /// For each series, the regimes to expect after its last cell. A spell goes on.
    regimes: Vec<[f64; 2]>,
    pub states: Vec<f64>,
    /// The prior, and the posterior's precision within each block, when it was last pinned.
    pub innovations: Vec<Innovation>,
    band: Band,
}

impl Drift {
    /// For a target with these sds, in all and within a series.
    pub fn new(cells: &Cells, [whole, within]: [f64; 2], sizes: Vec<f64>) -> Self {
        let mut steps: Vec<u32> =
            cells.steps.iter().map(|&it| cells.gaps[it as usize]).filter(|&it| it > 0).collect();
        steps.sort_unstable();
        let shortest = steps.get(steps.len() / 2).map_or(0.0, |&it| (f64::from(it) / TICKS).ln());
        let around = |share: f64, sd: f64| ((share * within).ln(), sd);
        let prior = if cells.cycle.is_some() {
            [around(0.2, 2.0), around(0.1, 1.5), around(1e-4, 0.0), around(1e-4, 0.0), (0.0, 0.0), (0.0, 0.0)]
        } else {
            // The life of a slope is left very open, since steady growth is a slope that hardly fades.
            let start = (whole.ln(), if cells.grouping.is_some() { 1.5 } else { 0.0 });
            [start, around(0.4, 1.5), around(1.0, 1.5), around(0.15, 1.5), (1.0, 3.0), (shortest + 1.5, 1.2)]
        };
        let process = Process(prior.map(|(mean, _)| mean));
        let (jumps, states) = (vec![[1.0; 2]; cells.count()], vec![0.0; STATES * cells.count()]);
        Self {
            process,
            prior,
            shortest,
            regimes: vec![[1.0; 2]; sizes.len()],
            sizes,
            spread: 1.0,
            jumps,
            states,
            innovations: Vec::new(),
            band: Band::default(),
        }
    }

    /// Puts the settings at the middle of their prior, or far below where series are to be `still` but for their levels.
    pub fn restart(&mut self, cells: &Cells, still: bool) {
        let moving = usize::from(cells.cycle.is_none())..4;
        let is_still = |at: usize| still && cells.grouping.is_some() && moving.contains(&at);
        self.process = Process(std::array::from_fn(|at| {
            self.prior[at].0 - if is_still(at) { 2.0 * self.prior[at].1 } else { 0.0 }
        }));
    }

    /// The last cell of `track`, unless that is wild.
    pub fn last_cell(&self, track: &Track) -> usize {
        track.cells.end - 1 - usize::from(self.jumps[track.cells.end - 1][1] == WILD)
    }

    /// The mean factors on the variances of the walk and the swing after `track`, or in a new one.
    pub fn later_jumps(&self, cells: &Cells, track: Option<&Track>) -> [f64; 2] {
        let regimes = track.map_or([1.0; 2], |it| self.regimes[it.series]);
        let mean = |part: usize| regimes[part] * FREEDOMS[part] / (FREEDOMS[part] - 2.0);
        if cells.cycle.is_some() { [1.0; 2] } else { [0, 1].map(mean) }
    }

    /// The steps of each track under `process`, if the series have these `sizes`.
    fn steps<'a>(
        &'a self,
        cells: &'a Cells,
        (process, by_gap): (Process, &'a [Step]),
        (track, size): (&'a Track, f64),
    ) -> impl Iterator<Item = Step> + 'a {
        let factor = (2.0 * size).exp();
        // A season is as large as its series moves, but where a series starts has nothing to do with that.
        let first = if cells.cycle.is_some() {
            process.first(1.0).scaled(factor, [1.0; 2])
        } else {
            process.first(factor).scaled(1.0, self.jumps[track.cells.start])
        };
        let later = track.cells.clone().skip(1);
        std::iter::once(first)
            .chain(later.map(move |cell| by_gap[cells.steps[cell] as usize].scaled(factor, self.jumps[cell])))
    }

    /// The log likelihood of each series.
    pub fn evidence(&self, cells: &Cells, process: Process, sizes: &[f64], readings: &[Reading]) -> Vec<f64> {
        let (by_gap, mut sums) = (by_gap(cells, process), vec![0.0; sizes.len()]);
        for track in &cells.tracks {
            let steps = self.steps(cells, (process, &by_gap), (track, sizes[track.series]));
            sums[track.series] += evidence(steps.zip(readings[track.cells.clone()].iter().copied()));
        }
        sums
    }

    /// The step into each of `cells` under `process`.
    pub fn all_steps(&self, cells: &Cells, process: Process) -> Vec<Step> {
        let (by_gap, mut all) = (by_gap(cells, process), Vec::with_capacity(cells.count()));
        for track in &cells.tracks {
            all.extend(self.steps(cells, (process, &by_gap), (track, self.sizes[track.series])));
        }
        all
    }

    pub fn prior_innovations(&self, cells: &Cells) -> Vec<Innovation> {
        let steps = self.all_steps(cells, self.process);
        steps
            .iter()
            .enumerate()
            .map(|(cell, step)| step.innovations(cell))
            .collect::<Vec<_>>()
            .into_flattened()
    }

    /// A Metropolis step in the setting `at`, with the log of its prior odds, unless the prior rules it out.
    pub fn propose(&self, at: usize, random: &mut Random) -> Option<(Process, f64)> {
        let (mut process, (mean, sd)) = (self.process, Some(self.prior[at]).filter(|it| it.1 > 0.0)?);
        process.0[at] += stride(random);
        let [old, new] = [self.process, process].map(|it| (it.0[at] - mean) / sd);
        let is_possible = new.abs() <= FARTHEST && (at < 4 || process.0[at] >= self.shortest);
        is_possible.then_some((process, 0.5 * (old * old - new * new)))
    }

    /// Draws the settings, with the effects integrated out.
    pub fn learn(&mut self, cells: &Cells, readings: &[Reading], random: &mut Random) {
        let mut present = self.evidence(cells, self.process, &self.sizes, readings);
        for _ in 0..(SWEPT_CELLS / cells.count()).clamp(1, MOST_SWEEPS) {
            for at in 0..self.prior.len() {
                let Some((process, prior)) = self.propose(at, random) else { continue };
                let found = self.evidence(cells, process, &self.sizes, readings);
                if random.random::<f64>().ln()
                    < found.iter().sum::<f64>() - present.iter().sum::<f64>() + prior
                {
                    (self.process, present) = (process, found);
                }
            }
        }
        if self.sizes.len() > 1 {
            let sizes: Vec<f64> = self
                .sizes
                .iter()
                .map(|size| size + f64::from(self.spread.min(1.0)) * stride(random))
                .collect();
            let found = self.evidence(cells, self.process, &sizes, readings);
            for (((old, new), found), present) in self.sizes.iter_mut().zip(sizes).zip(found).zip(present) {
                let prior = 0.5 * (*old * *old - new * new) / f64::from(self.spread).powi(2);
                *old = if random.random::<f64>().ln() < found - present + prior { new } else { *old };
            }
            let squares = self.sizes.iter().map(|size| size * size).sum();
            self.spread = spread_given(self.sizes.len(), squares, (self.spread, 1.0), random);
        }
    }

    /// Draws whether each series ends in a wild value, with the effects integrated out. Once they had bent to fit one, they
    /// would not let it go.
    pub fn draw_ends(&mut self, cells: &Cells, readings: &[Reading], random: &mut Random) {
        let by_gap = by_gap(cells, self.process);
        for track in cells.tracks.iter().filter(|it| cells.cycle.is_none() && it.cells.len() > 2) {
            let last = track.cells.end - 1;
            let factors = [self.regimes[track.series][1], WILD];
            let [usual, wild] = factors.map(|factor| {
                self.jumps[last][1] = factor;
                let steps = self.steps(cells, (self.process, &by_gap), (track, self.sizes[track.series]));
                evidence(steps.zip(readings[track.cells.clone()].iter().copied()))
            });
            let is_wild = random.random::<f64>() * (1.0 + (usual - wild).exp() / WILD_ODDS) < 1.0;
            self.jumps[last][1] = factors[usize::from(is_wild)];
        }
    }

    /// Draws the states and then the jumps, and gives the effects.
    pub fn draw(&mut self, cells: &Cells, readings: &[Reading], random: &mut Random) -> Vec<f32> {
        let (innovations, all) = (self.prior_innovations(cells), 0..self.states.len());
        let band = Band::new(
            all.len(),
            innovations.iter().copied().chain(seen(readings.iter().map(|it| it.precision))),
        );
        self.states = as_states(readings.iter().map(|it| it.precision * it.value));
        band.solve(all, &mut self.states, Some(&mut || random.sample(StandardNormal)));
        for track in cells.tracks.iter().filter(|_| cells.cycle.is_none()) {
            self.draw_jumps(track, &innovations, random);
        }
        effects(&self.states).map(|it| it as f32).collect()
    }

    /// One time cannot tell a shift from a wild value, so the last step is no jump. Nor is a first level.
    fn draw_jumps(&mut self, track: &Track, innovations: &[Innovation], random: &mut Random) {
        for (part, first) in [track.cells.start + 1, track.cells.start].into_iter().enumerate() {
            let (own, freedom) = (first..track.cells.end - 1, FREEDOMS[part]);
            let chi_squared = ChiSquared::new(freedom + 1.0).expect("the freedom is positive");
            let square = |cell: usize| {
                self.jumps[cell][part] * innovations[STATES * cell + 1 + part].of(&self.states).powi(2)
            };
            let squares: Vec<f64> = own.clone().map(square).collect();
            let regimes = volatility::regimes(&squares, freedom, random);
            let usual = regimes.iter().sum::<f64>() / regimes.len() as f64;
            self.regimes[track.series][part] = regimes.last().map_or(1.0, |last| last.max(usual));
            for ((cell, square), regime) in own.zip(squares).zip(regimes) {
                self.jumps[cell][part] = (freedom * regime + square) / random.sample(chi_squared);
            }
        }
    }

    /// Prepares [`respond`](Self::respond) for cells with this `information`, and gives how far the prior would move
    /// each effect back. Where a track has several `blocks`, the first cell of each later one stands still between them.
    pub fn pin(&mut self, cells: &Cells, blocks: &[Range<usize>], information: &[f32]) -> Vec<f32> {
        self.innovations = self.prior_innovations(cells);
        let joints = blocks.iter().filter(|block| cells.gaps[cells.steps[block.start] as usize] > 0);
        let still = joints.flat_map(|block| STATES * block.start..STATES * (block.start + 1));
        let still = still.map(|at| Innovation([1e20, 0.0, 0.0].map(|factor| (at as u32, factor))));
        let terms = self.innovations.iter().copied().chain(seen(information.iter().map(|&it| it.into())));
        self.band = Band::new(self.states.len(), terms.chain(still));
        let mut pulls = vec![0.0; self.states.len()];
        self.innovations.iter().for_each(|it| it.spread(it.of(&self.states), &mut pulls));
        self.band.solve(0..pulls.len(), &mut pulls, None);
        effects(&pulls).map(|it| it as f32).collect()
    }

    /// How the states of some whole blocks of `cells` move under these `forces` on their effects.
    pub fn respond(&self, cells: &Range<usize>, forces: &[f64]) -> Vec<f64> {
        let mut states = as_states(forces.iter().copied());
        self.band.solve(STATES * cells.start..STATES * cells.end, &mut states, None);
        states
    }
}

fn stride(random: &mut Random) -> f64 {
    STRIDES.choose(random).expect("there are some") * random.sample::<f64, _>(StandardNormal)
}

fn by_gap(cells: &Cells, process: Process) -> Vec<Step> {
    cells.gaps.iter().map(|&gap| process.step(f64::from(gap) / TICKS)).collect()
}

/// The effect of each cell with these `states`.
pub(super) fn effects(states: &[f64]) -> impl Iterator<Item = f64> {
    states.as_chunks::<STATES>().0.iter().map(|[_, level, swing]| level + swing)
}

fn as_states(forces: impl Iterator<Item = f64>) -> Vec<f64> {
    forces.map(|force| [0.0, force, force]).collect::<Vec<_>>().into_flattened()
}

/// What readings with these `precisions` add to that of the states.
fn seen(precisions: impl Iterator<Item = f64>) -> impl Iterator<Item = Innovation> {
    precisions
        .map(f64::sqrt)
        .zip((1..).step_by(STATES))
        .map(|(root, level)| Innovation([(level, root), (level + 1, root), (level, 0.0)]))
}
