//! Kriging from each query's nearest points, an approximation whose cost hardly grows with the points.
//!
//! Each query has a small system of its own, and sixteen of them are solved at once, one to a lane.

use super::{
    Field, Observations,
    covariance::Covariance,
    index::{Index, Nearest},
    metric::term,
};
use crate::base::{
    math::{at_least, clamp},
    simd::vectorised,
};

/// A new fit with up to so many points counts every one of them for each query.
const MOST_EXACT: usize = 512;
/// The solver has room for so many neighbours. Stored models need it never to fall.
const NEIGHBOURS: usize = 24;
/// Rounding can take a pivot below zero, so none is less than this.
pub const LEAST_PIVOT: f32 = 1e-6;
const LANES: usize = 16;

type Lanes = [f32; LANES];

/// Which points a query is predicted from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbourhood {
    /// How many of the nearest.
    pub count: usize,
    /// So many of the furthest fade out, so that nothing jumps when one gives way to another.
    pub fading: usize,
    /// The most by which [`stretch`](Self::stretch) exceeds 1.
    pub jitter: f32,
}

impl Neighbourhood {
    /// That of a new fit with so many `points`, unless it is to count them all.
    pub fn among(points: usize) -> Option<Self> {
        (points > MOST_EXACT).then_some(Self { count: NEIGHBOURS, fading: 4, jitter: 0.02 })
    }

    /// The factor on the squared distances of `point`, so that ties fall the same way in any program.
    pub fn stretch(self, point: usize) -> f32 {
        1.0 + self.jitter * ((point as u32).wrapping_mul(0x9E37_79B9) as f32 / u32::MAX as f32)
    }

    pub(super) fn is_valid(self, points: usize) -> bool {
        self.fading <= self.count
            && (1..points.min(NEIGHBOURS + 1)).contains(&self.count)
            && (0.0..=1.0).contains(&self.jitter)
    }
}

pub(super) struct Local {
    pub neighbourhood: Neighbourhood,
    index: Index,
    caps: Vec<f32>,
    /// For each point: its coordinates, its values and its noise.
    records: Vec<f32>,
}

/// The systems of some queries.
struct Batch {
    /// For each neighbour, its record.
    records: Vec<Lanes>,
    /// For each axis.
    queries: Vec<Lanes>,
    /// How much each neighbour counts, from 0 to 1.
    tapers: [Lanes; NEIGHBOURS],
    /// The rows of Cholesky's factor L, with the inverse of its diagonal. Then L⁻¹ times the query's covariances,
    /// and times each channel's values.
    rows: Vec<[Lanes; NEIGHBOURS]>,
}

impl Local {
    pub fn new(observations: &Observations, neighbourhood: Neighbourhood) -> Self {
        let Observations { metric, points, values, noises, .. } = observations;
        let record = |point: usize| points.row(point).chain(values.row(point)).chain([noises[point]]);
        let records = (0..points.rows()).flat_map(record).collect();
        let index = Index::new(points, metric.caps(), |point| neighbourhood.stretch(point));
        Self { neighbourhood, index, caps: metric.caps(), records }
    }

    pub fn fill(&self, observations: &Observations, field: &mut Field) {
        let (axes, channels) = (self.caps.len(), observations.values.columns());
        let mut batch = Batch {
            records: vec![[0.0; LANES]; NEIGHBOURS * (axes + channels + 1)],
            queries: vec![[0.0; LANES]; axes],
            tapers: [[0.0; LANES]; NEIGHBOURS],
            rows: vec![[[0.0; LANES]; NEIGHBOURS]; NEIGHBOURS + 1 + channels],
        };
        let (mut query, mut bounds) = (Vec::new(), Vec::new());
        vectorised(
            #[inline(always)]
            || {
                for start in (0..field.points.rows()).step_by(LANES) {
                    let lanes = LANES.min(field.points.rows() - start);
                    for lane in 0..lanes {
                        query.clear();
                        query.extend(field.points.row(start + lane));
                        self.gather(&query, &self.index.nearest(&query, &mut bounds), lane, &mut batch);
                    }
                    self.solve(observations, &mut batch);
                    let (own, values) = (&batch.rows[NEIGHBOURS], &batch.rows[NEIGHBOURS + 1..]);
                    let write = |run: &mut [f32], found: Lanes| {
                        run[start..][..lanes].copy_from_slice(&found[..lanes])
                    };
                    write(&mut field.unknown, inner(own, own).map(|known| 1.0 - known));
                    for (channel, values) in values.iter().enumerate() {
                        write(field.means.column_mut(channel), inner(own, values));
                        let variance = inner(values, values).map(|sum| sum / self.neighbourhood.count as f32);
                        write(field.variances.column_mut(channel), variance);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn gather(&self, query: &[f32], nearest: &Nearest<{ NEIGHBOURS + 1 }>, lane: usize, batch: &mut Batch) {
        let Neighbourhood { count, fading, .. } = self.neighbourhood;
        let (width, edge) = (batch.records.len() / NEIGHBOURS, nearest.squares[count]);
        let margin = at_least(edge - nearest.squares[count - fading], f32::MIN_POSITIVE);
        batch.queries.iter_mut().zip(query).for_each(|(lanes, &value)| lanes[lane] = value);
        for (neighbour, record) in batch.records.chunks_exact_mut(width).enumerate() {
            let own = &self.records[nearest.points[neighbour] as usize * width..][..width];
            record.iter_mut().zip(own).for_each(|(lanes, &value)| lanes[lane] = value);
            batch.tapers[neighbour][lane] = clamp((edge - nearest.squares[neighbour]) / margin, 0.0, 1.0);
        }
    }

    #[inline(always)]
    fn solve(&self, observations: &Observations, batch: &mut Batch) {
        let Batch { records, queries, tapers, rows } = batch;
        let (axes, width) = (self.caps.len(), records.len() / NEIGHBOURS);
        let polynomial = observations.covariance.0.map(|it| it as f32);
        for row in 0..rows.len() {
            let (earlier, rest) = rows.split_at_mut(row);
            let (own, count) = (&mut rest[0], row.min(NEIGHBOURS));
            let (point, taper) = if row < NEIGHBOURS {
                (&records[row * width..][..axes], tapers[row])
            } else {
                (&queries[..], [1.0; LANES])
            };
            for (other, record) in records.chunks_exact(width).take(count).enumerate() {
                let entry = match row.checked_sub(NEIGHBOURS + 1) {
                    Some(channel) => record[axes + channel],
                    None => self.covariances(polynomial, point, record),
                };
                let known = inner(&own[..other], &earlier[other][..other]);
                // Copies, which the compiler knows not to overlap.
                let (mut found, other_taper, pivot) = (entry, tapers[other], earlier[other][other]);
                for lane in 0..LANES {
                    found[lane] = (entry[lane] * taper[lane] * other_taper[lane] - known[lane]) * pivot[lane];
                }
                own[other] = found;
            }
            if row < NEIGHBOURS {
                let (known, noise) = (inner(&own[..row], &own[..row]), records[(row + 1) * width - 1]);
                for lane in 0..LANES {
                    own[row][lane] = 1.0 / at_least(1.0 + noise[lane] - known[lane], LEAST_PIVOT).sqrt();
                }
            }
        }
    }

    #[inline(always)]
    fn covariances(&self, polynomial: [f32; 4], one: &[Lanes], other: &[Lanes]) -> Lanes {
        let mut squares = [0.0; LANES];
        for ((one, other), &cap) in one.iter().zip(other).zip(&self.caps) {
            for lane in 0..LANES {
                squares[lane] += term(one[lane], other[lane], cap);
            }
        }
        for square in &mut squares {
            *square = Covariance::fast_at(polynomial, square.sqrt());
        }
        squares
    }
}

#[inline(always)]
fn inner(one: &[Lanes], other: &[Lanes]) -> Lanes {
    let mut sums = [0.0; LANES];
    for (one, other) in one.iter().zip(other) {
        for lane in 0..LANES {
            sums[lane] += one[lane] * other[lane];
        }
    }
    sums
}
