//! The effects in a draw. Those of groups are a lookup over the groups' input, in units of the spread, which is its
//! weight. Those of time are [`Grid`]s, with one path into the future.

use std::ops::Range;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{
    GroupEffects,
    cells::{Cells, Track},
    drift::{self, Drift},
    field::Law,
    process::{STATES, TICKS},
};
use crate::{
    base::{
        data::{Lookup, Structure, Time},
        random::{Random, random},
        standard_normal::strata,
    },
    network::{Grid, Network, look_up},
    posterior::chain::Chain,
};

/// The effects of a new group that each draw for held-out rows is tried with. A chain has few such draws.
const TRIES: usize = 6;

impl GroupEffects<'_> {
    /// `network` with the effects as last followed. A group that no row has is left at zero, and each row's own effects
    /// of time are a lookup over [`Time::row`], both for [`complete`].
    pub(crate) fn added_to(&mut self, mut network: Network) -> Network {
        // Draws come in pairs with opposite paths, whose mean is then free of chance.
        let (mut stream, sign) = (
            random(self.structure.seed, 1 + self.draws / 2),
            if self.draws.is_multiple_of(2) { 1.0 } else { -1.0 },
        );
        let score = &mut || sign * stream.sample::<f64, _>(StandardNormal);
        self.draws += 1;
        let (data, mut of_rows) = (self.data, vec![Vec::new(); network.outputs]);
        for field in &self.fields {
            let (cells, output) = (&self.partitions[field.cells], field.direction[0].0);
            let level = |Lookup { input, .. }: Lookup, row: usize| data.x.column(input)[row] as usize;
            match (&field.law, cells.grouping, &self.structure.time) {
                (Law::Independent(law), Some(grouping), _) => {
                    let mut knots = vec![0.0; grouping.knots];
                    cells
                        .firsts
                        .iter()
                        .zip(&field.effects)
                        .for_each(|(&row, it)| knots[level(grouping, row)] = it / law.spread);
                    knots[grouping.knots - 1] = 0.0;
                    for &(output, factor) in &field.direction {
                        network.add_lookup(
                            output,
                            factor * law.spread,
                            grouping.input,
                            knots.iter().copied(),
                        );
                    }
                }
                (Law::Drift(drift), grouping, Some(time)) => {
                    let paths = Paths { cells, drift, states: field.states(drift), time };
                    let mut grid = paths.grid(output, score);
                    let own = &mut of_rows[output];
                    own.resize(data.rows(), 0.0);
                    own.iter_mut()
                        .zip(&cells.owners)
                        .for_each(|(it, &cell)| *it += field.effects[cell as usize]);
                    if let Some(grouping) = grouping.filter(|_| cells.cycle.is_none()) {
                        let (spread, levels) = paths.take_levels(&mut grid);
                        own.iter_mut()
                            .enumerate()
                            .for_each(|(row, it)| *it -= spread * levels[level(grouping, row)]);
                        network.add_lookup(output, spread, grouping.input, levels);
                    }
                    network.grids.push(grid);
                }
                _ => unreachable!("a partition is by group or by time"),
            }
        }
        for (time, (output, own)) in self.structure.time.iter().cycle().zip(of_rows.into_iter().enumerate()) {
            if !own.is_empty() {
                network.add_lookup(output, 1.0, time.row, own);
            }
        }
        network
    }
}

/// The tracks of one field in one draw.
struct Paths<'a> {
    cells: &'a Cells,
    drift: &'a Drift,
    states: Vec<f64>,
    time: &'a Time,
}

impl Paths<'_> {
    /// Its grid on `output`. Each path stays so many sds from its mean as `score` gives.
    fn grid(&self, output: usize, score: &mut impl FnMut() -> f64) -> Grid {
        let Self { cells, drift, time, .. } = self;
        let series = cells.grouping.map_or(1, |it| it.knots);
        let Lookup { input, knots } =
            cells.cycle.unwrap_or(Lookup { input: time.input, knots: time.knots.len() });
        let mut values = vec![f32::NAN; series * knots];
        let is_known = |track: &&Track| cells.grouping.is_none() || track.level + 1 < series;
        let sds = drift.process.first(1.0).sds();
        // From the `state` at time `last`, at each knot that is not earlier.
        let carry_on = |own: &mut [f32], (last, state): (f64, [f64; STATES]), size: f64, jumps: [f64; 2]| {
            for (value, knot) in own.iter_mut().zip(&time.knots).filter(|it| *it.1 > last - 1.0 / TICKS) {
                let (factors, variance) = drift.process.outlook((knot - last).max(0.0), jumps);
                *value = (factors.iter().zip(state).map(|(a, b)| a * b).sum::<f64>() + size * variance.sqrt())
                    as f32;
            }
        };
        for track in cells.tracks.iter().filter(is_known) {
            let (own, last) = (&mut values[track.level * knots..][..knots], drift.last_cell(track));
            let (state, size) =
                (self.states.as_chunks::<STATES>().0[last], drift.sizes[track.series].exp() * score());
            let jumps = drift.later_jumps(cells, Some(track));
            if cells.cycle.is_some() {
                // A season is carried on to its next turn, and stays there.
                let turn = f64::from(cells.gaps[cells.steps[last] as usize]) / TICKS;
                own[track.phase] = (state[1] + size * drift.process.outlook(turn, jumps).1.sqrt()) as f32;
            } else {
                self.summarise(track, own, score());
                carry_on(own, (f64::from(cells.ticks[last]) / TICKS, state), size, jumps);
            }
        }
        for own in values.chunks_exact_mut(knots) {
            if cells.cycle.is_some() {
                own.iter_mut().filter(|it| it.is_nan()).for_each(|it| *it = (sds[1] * score()) as f32);
            } else if own[0].is_nan() {
                own.fill(0.0);
                carry_on(
                    own,
                    (1.0, [sds[0] * score(), 0.0, sds[2] * score()]),
                    score(),
                    drift.later_jumps(cells, None),
                );
            }
        }
        Grid { output, series: cells.grouping.map(|it| it.input), input, knots, values }
    }

    /// Sets `values` to the mean effect of `track` near each knot, plus `score` times the sd about those. So the past
    /// is kept only in outline.
    fn summarise(&self, track: &Track, values: &mut [f32], score: f64) {
        let place = |cell: usize| {
            let (knots, time) = (&self.time.knots, f64::from(self.cells.ticks[cell]) / TICKS);
            let bin = knots[1..knots.len() - 1].partition_point(|&knot| knot < time);
            (bin, ((time - knots[bin]) / (knots[bin + 1] - knots[bin])).clamp(0.0, 1.0))
        };
        let own = drift::effects(&self.states[STATES * track.cells.start..]);
        let points: Vec<((usize, f64), f64)> = track.cells.clone().map(place).zip(own).collect();
        let mut sums = vec![(0.0, 0.0); values.len()];
        for &((bin, share), effect) in &points {
            for (sum, weight) in sums[bin..].iter_mut().zip([1.0 - share, share]) {
                *sum = (sum.0 + weight * effect, sum.1 + weight);
            }
        }
        let mut nearest = points[0].1;
        for (value, (sum, weight)) in values.iter_mut().zip(sums) {
            nearest = if weight > 0.0 { sum / weight } else { nearest };
            *value = nearest as f32;
        }
        let miss = |&((bin, share), effect): &((usize, f64), f64)| {
            (look_up(values, bin as f64 + share) - effect).powi(2)
        };
        let sd = (points.iter().map(miss).sum::<f64>() / points.len() as f64).sqrt();
        values.iter_mut().for_each(|value| *value += (score * sd) as f32);
    }

    /// Takes each known series' level at the last time out of `grid`. Gives their spread, and them in units of that.
    fn take_levels(&self, grid: &mut Grid) -> (f32, Vec<f32>) {
        let now = self.time.knots.partition_point(|&knot| knot < 1.0);
        let mut levels = vec![0.0; grid.values.len() / grid.knots];
        let known = || {
            self.cells
                .tracks
                .iter()
                .map(|track| track.level)
                .filter(|level| (level + 1) * grid.knots < grid.values.len())
        };
        known().for_each(|level| levels[level] = grid.values[level * grid.knots + now]);
        let spread =
            (levels.iter().map(|it| it * it).sum::<f32>() / known().count() as f32).sqrt().max(1e-20);
        for (own, level) in grid.values.chunks_exact_mut(grid.knots).zip(&mut levels) {
            own.iter_mut().for_each(|value| *value -= *level);
            *level /= spread;
        }
        (spread, levels)
    }
}

/// Finishes the draws of chain number `index` of `chains`, which has this `structure`.
pub fn complete(chain: &mut Chain, structure: &Structure, place: (usize, usize), random: &mut Random) {
    if let Some(time) = &structure.time {
        chain.unseen.clear();
        for network in chain.draws.iter_mut().map(|draw| &mut draw.network) {
            let nodes: Vec<u32> =
                lookups(network, time.row).into_iter().map(|(node, _)| node as u32).collect();
            network
                .weights
                .iter_mut()
                .zip(&network.sources)
                .filter(|it| nodes.contains(it.1))
                .for_each(|it| *it.0 = 0.0);
            *network = network.pruned();
        }
    }
    chain.unseen = chain.unseen.iter().flat_map(|network| vec![network.clone(); TRIES]).collect();
    structure.groupings.iter().for_each(|grouping| add_new_groups(chain, grouping.input, place, random));
    chain.unseen.iter_mut().for_each(|network| *network = network.pruned());
}

/// Gives a new group an effect in each draw of chain number `index` of `chains`, so that over all chains those
/// effects are evenly spread. To the draws for held-out rows, every group is new.
fn add_new_groups(chain: &mut Chain, input: usize, (index, chains): (usize, usize), random: &mut Random) {
    let Some(parts) = chain.draws.first().map(|draw| lookups(&draw.network, input).len()) else { return };
    for part in 0..parts {
        let scores = strata(chain.draws.len(), (index, chains), random);
        for (draw, score) in chain.draws.iter_mut().zip(scores) {
            let knots = lookups(&draw.network, input).swap_remove(part).1;
            draw.network.knots[knots].iter_mut().filter(|knot| **knot == 0.0).for_each(|knot| *knot = score);
        }
        let scores = strata(chain.unseen.len(), (0, 1), random);
        for (network, score) in chain.unseen.iter_mut().zip(scores) {
            let (node, knots) = lookups(network, input).swap_remove(part);
            network.knots[knots].fill(score);
            network.input_nodes[node].knots = 2;
        }
    }
}

/// The spread of the groups' effects on `output` in a draw, where the groups are `input`.
pub fn spread(network: &Network, input: usize, output: usize) -> f32 {
    let nodes = lookups(network, input);
    let links = network.links(network.biases.len() - network.outputs + output);
    let mut own = links.filter(|&link| nodes.iter().any(|(node, _)| *node == network.sources[link] as usize));
    own.next().map_or(0.0, |link| network.weights[link].abs())
}

/// The nodes that read `input`, each with its knots.
fn lookups(network: &Network, input: usize) -> Vec<(usize, Range<usize>)> {
    let nodes = network.input_nodes.iter().enumerate().filter(|(_, node)| node.input as usize == input);
    nodes.map(|(at, node)| (at, node.lookup())).collect()
}
