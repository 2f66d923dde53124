//! Drawing a trend and a cycle of the same series together.
//!
//! Where the noise is small, each pins the other. A trend that had taken up the season would keep it for good, and
//! forecast none. So one Kalman filter carries both, with a state for each phase.

use rand::{RngExt, seq::IndexedRandom};
use rand_distr::StandardNormal;

use super::{
    cells::Cells,
    drift::{self, Drift},
    process::{Reading, STATES, Step},
};
use crate::base::{linear::add_scaled, random::Random, simd::vectorised};

/// The multiply-adds that an update may spend on this: so many in all, and so many more for each cell.
const WORK: usize = 500_000;
const WORK_PER_CELL: usize = 1400;
const MOST_PASSES: usize = 12;
/// The settings that it tries to change: whether each is the cycle's, and its place.
const SETTINGS: [(bool, usize); 8] =
    [(false, 1), (false, 2), (false, 3), (false, 4), (false, 5), (true, 0), (true, 1), (true, 1)];

/// A trend's partition and a cycle's, which is at least as fine.
pub(super) struct Seasonal {
    pub partitions: [usize; 2],
    /// For each series, the cycle's cells in order of time.
    series: Vec<Vec<Visit>>,
    /// How many states there are.
    size: usize,
    /// The work that earlier updates left unspent.
    credit: usize,
}

#[derive(Clone, Copy)]
struct Visit {
    /// Its cell of the trend and of the cycle.
    cells: [usize; 2],
    /// The state of its phase, and whether it is the first at its time.
    phase: usize,
    is_later: bool,
}

/// The steps into the cells of the trend and of the cycle.
type Steps = [Vec<Step>; 2];

impl Seasonal {
    /// One for each cycle among `all` the partitions.
    pub fn all(all: &[Cells]) -> Vec<Self> {
        let of_cycle = |(at, cycle): (usize, &Cells)| {
            let (size, grouping) = (STATES + cycle.cycle?.knots, cycle.grouping.map(|it| it.input));
            let trend = all.iter().position(|it| it.grouping.map(|it| it.input) == grouping)?;
            let mut series = vec![Vec::new(); all[trend].tracks.len()];
            for track in &cycle.tracks {
                series[track.series].extend(track.cells.clone().map(|cell| Visit {
                    cells: [all[trend].owners[cycle.firsts[cell]] as usize, cell],
                    phase: STATES + track.phase,
                    is_later: true,
                }));
            }
            for visits in &mut series {
                visits.sort_by_key(|visit| visit.cells[0]);
                (1..visits.len())
                    .for_each(|at| visits[at].is_later = visits[at].cells[0] > visits[at - 1].cells[0]);
            }
            Some(Self { partitions: [trend, at], series, size, credit: 0 })
        };
        all.iter().enumerate().filter_map(of_cycle).collect()
    }

    /// How many passes of the filter this update can afford. With many phases, it must save up for one. So many
    /// `cycles` share the work.
    pub fn passes(&mut self, cycles: usize) -> usize {
        let cells: usize = self.series.iter().map(Vec::len).sum();
        let cost = cells * self.size * self.size;
        self.credit += (WORK + WORK_PER_CELL * cells) / cycles;
        let passes = self.credit / cost;
        self.credit %= cost;
        passes.min(MOST_PASSES)
    }

    /// Draws some settings of the `drifts` with both integrated out, as far as the `passes` allow, and then their states.
    /// The `readings` are of their sum, on the cycle's cells. Gives their effects.
    pub fn draw(
        &self,
        (drifts, cells): ([&mut Drift; 2], [&Cells; 2]),
        readings: &[Reading],
        passes: usize,
        random: &mut Random,
    ) -> [Vec<f32>; 2] {
        let mut steps: Steps = [0, 1].map(|at| drifts[at].all_steps(cells[at], drifts[at].process));
        let mut known = None;
        for _ in 2..passes {
            let &(is_cycle, setting) = SETTINGS.choose(random).expect("there are some");
            let at = usize::from(is_cycle);
            let Some((process, prior)) = drifts[at].propose(setting, random) else { continue };
            let present = *known.get_or_insert_with(|| self.evidence(&steps, readings));
            let old = std::mem::replace(&mut steps[at], drifts[at].all_steps(cells[at], process));
            let found = self.evidence(&steps, readings);
            if random.random::<f64>().ln() < found - present + prior {
                (drifts[at].process, known) = (process, Some(found));
            } else {
                steps[at] = old;
            }
        }
        let [trend, cycle] = drifts;
        for visits in &self.series {
            let shocks = self.shocks(visits, &steps, readings, random);
            self.run(visits, &steps[0], &shocks, |Visit { cells, phase, .. }, states| {
                trend.states[STATES * cells[0]..][..STATES].copy_from_slice(&states[..STATES]);
                cycle.states[STATES * cells[1]..][..STATES].copy_from_slice(&[0.0, states[phase], 0.0]);
            });
        }
        [trend, cycle].map(|it| drift::effects(&it.states).map(|it| it as f32).collect())
    }

    /// The log likelihood of the `readings`, up to a term that no step changes.
    pub fn evidence(&self, steps: &Steps, readings: &[Reading]) -> f64 {
        let of_series = |visits: &Vec<Visit>| {
            self.filter(visits, steps, |at| readings[visits[at].cells[1]], |_, _, _| {})
        };
        self.series.iter().map(of_series).sum()
    }

    /// Gives the log likelihood of one series. `keep` gets each visit's gain, its error, and how the states covary with it.
    fn filter(
        &self,
        visits: &[Visit],
        steps: &Steps,
        reading: impl Fn(usize) -> Reading,
        mut keep: impl FnMut(f64, f64, &[f64]),
    ) -> f64 {
        let size = self.size;
        let (mut means, mut with, mut covariance) =
            (vec![0.0; size], vec![0.0; size], vec![0.0; size * size]);
        vectorised(
            #[inline(always)]
            || {
                let mut misfit = 0.0;
                for (at, &Visit { cells, phase, is_later }) in visits.iter().enumerate() {
                    if is_later {
                        steps[0][cells[0]].carry_covariance(&mut covariance, size);
                        steps[0][cells[0]].carry(&mut means);
                    }
                    covariance[phase * size + phase] += steps[1][cells[1]].added[1];
                    with.copy_from_slice(&covariance[phase * size..][..size]);
                    for state in [1, 2] {
                        add_scaled(&mut with, 1.0, &covariance[state * size..][..size]);
                    }
                    let Reading { value, precision } = reading(at);
                    let (ratio, error) =
                        (1.0 + precision * seen(&with, phase).max(0.0), value - seen(&means, phase));
                    let gain = precision / ratio;
                    add_scaled(&mut means, gain * error, &with);
                    for (row, &own) in covariance.chunks_exact_mut(size).zip(&with) {
                        // In this order the product rounds alike on both sides of the diagonal.
                        row.iter_mut().zip(&with).for_each(|(it, other)| *it -= gain * (own * other));
                    }
                    misfit += gain * error * error + ratio.ln();
                    keep(gain, error, &with);
                }
                -0.5 * misfit
            },
        )
    }

    /// A draw of what each visit adds to the trend's states and to its phase's, by Durbin and Koopman's smoother: a draw
    /// from the prior, plus the posterior mean given what that draw misses.
    fn shocks(
        &self,
        visits: &[Visit],
        steps: &Steps,
        readings: &[Reading],
        random: &mut Random,
    ) -> Vec<[f64; STATES + 1]> {
        let variances = |&Visit { cells, is_later, .. }: &Visit| {
            let [slope, walk, swing] = if is_later { steps[0][cells[0]].added } else { [0.0; STATES] };
            [slope, walk, swing, steps[1][cells[1]].added[1]]
        };
        let mut normal = |variance: f64| variance.sqrt() * random.sample::<f64, _>(StandardNormal);
        let mut shocks: Vec<_> = visits.iter().map(|visit| variances(visit).map(&mut normal)).collect();
        let mut missed = Vec::new();
        self.run(visits, &steps[0], &shocks, |Visit { cells, phase, .. }, states| {
            let Reading { value, precision } = readings[cells[1]];
            missed
                .push(Reading { value: value - seen(states, phase) - normal(precision.recip()), precision });
        });
        let (mut errors, mut withs, mut pulls) = (Vec::new(), Vec::new(), vec![0.0; self.size]);
        self.filter(
            visits,
            steps,
            |at| missed[at],
            |gain, error, with| {
                errors.push((gain, error));
                withs.extend_from_slice(with);
            },
        );
        for (at, visit) in visits.iter().enumerate().rev() {
            let ((gain, error), with) = (errors[at], &withs[at * self.size..][..self.size]);
            let pull = gain * (error - with.iter().zip(&pulls).map(|(a, b)| a * b).sum::<f64>());
            [1, 2, visit.phase].into_iter().for_each(|state| pulls[state] += pull);
            for ((shock, variance), state) in
                shocks[at].iter_mut().zip(variances(visit)).zip([0, 1, 2, visit.phase])
            {
                *shock += variance * pulls[state];
            }
            if visit.is_later {
                steps[0][visit.cells[0]].carry_back(&mut pulls);
            }
        }
        shocks
    }

    /// Shows the states at each of the `visits` to `see`, as these `shocks` leave them.
    fn run(
        &self,
        visits: &[Visit],
        steps: &[Step],
        shocks: &[[f64; STATES + 1]],
        mut see: impl FnMut(Visit, &[f64]),
    ) {
        let mut states = vec![0.0; self.size];
        for (&visit, shocks) in visits.iter().zip(shocks) {
            if visit.is_later {
                steps[visit.cells[0]].carry(&mut states);
            }
            [0, 1, 2, visit.phase].into_iter().zip(shocks).for_each(|(state, shock)| states[state] += shock);
            see(visit, &states);
        }
    }
}

/// The level, the swing and one `phase` among `states`, added up.
fn seen(states: &[f64], phase: usize) -> f64 {
    states[1] + states[2] + states[phase]
}
