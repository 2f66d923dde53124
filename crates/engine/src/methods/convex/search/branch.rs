//! Branch and bound on the sphere, for a few columns.
//!
//! The orthants are cut into ever thinner cones. On a cone most rows are on or off throughout. Each of the
//! others lies between a line and its chord, so a convex function bounds the search there, and its
//! largest value is at an edge of the cone.

use std::array::from_fn;

use super::{Candidate, Search};
use crate::{
    base::linear::dot,
    methods::convex::{Budget, Norm},
};

/// The most coordinates, the bias included.
pub(super) const MOST_SIZE: usize = 8;
/// Past this many cuts a cone is thinner than rounding.
const MOST_DEPTH: usize = 50 * MOST_SIZE;

/// A number for each coordinate or for each edge of a cone, padded with zeros.
type Lanes = [f64; MOST_SIZE];

/// What branch and bound learned about a limit.
pub enum Verdict {
    /// No neuron is above this bound, which is within the limit.
    Below(f64),
    /// This neuron is above the limit.
    Above(Candidate),
    /// The budget ended first.
    Unknown,
}

#[derive(Clone, Default)]
struct Cone {
    /// Vectors of norm one that span it.
    edges: [Lanes; MOST_SIZE],
    /// For each output, Σ g v·z at each edge, over the rows that are on throughout.
    settled: Vec<Lanes>,
    /// The rows that change sign, with v·z at each edge.
    crossing: Vec<(usize, Lanes)>,
}

struct Tree<'a, 'b> {
    search: &'a Search<'a>,
    /// The length of each row's slopes.
    sizes: Vec<f64>,
    limit: f64,
    /// The largest bound on a cone that was ruled out.
    bound: f64,
    /// Cones whose memory can be used again.
    spare: Vec<Cone>,
    middles: Vec<Lanes>,
    budget: &'a mut Budget<'b>,
    visits: usize,
}

impl Search<'_> {
    /// Whether any neuron's correlation is above `limit`.
    pub fn branch_and_bound(&self, limit: f64, budget: &mut Budget) -> Verdict {
        let (z, size) = (self.inputs.z(), self.inputs.size());
        if size > MOST_SIZE {
            return Verdict::Unknown;
        }
        let sizes = self.slopes.chunks_exact(self.outputs()).map(|slopes| Norm::L2.of(slopes)).collect();
        let mut tree = Tree {
            search: self,
            sizes,
            limit,
            bound: 0.0,
            spare: Vec::new(),
            middles: Vec::new(),
            budget,
            visits: 0,
        };
        for orthant in 0..1 << size {
            let sign = |at: usize| if orthant >> at & 1 == 1 { -1.0 } else { 1.0 };
            let sums = |row: usize| from_fn(|at| if at < size { sign(at) * z[(row, at)] } else { 0.0 });
            let mut cone = Cone {
                edges: from_fn(|edge| from_fn(|at| if at == edge && at < size { sign(at) } else { 0.0 })),
                settled: vec![[0.0; MOST_SIZE]; self.outputs()],
                crossing: (0..z.nrows()).map(|row| (row, sums(row))).collect(),
            };
            if let Err(verdict) = tree.visit(&mut cone, 0) {
                return verdict;
            }
        }
        Verdict::Below(tree.bound)
    }
}

impl Tree<'_, '_> {
    /// Rules `cone` out, or ends the search.
    fn visit(&mut self, cone: &mut Cone, depth: usize) -> Result<(), Verdict> {
        let (size, norm) = (self.search.inputs.size(), self.search.inputs.norm);
        self.budget.spend(150.0 + cone.crossing.len() as f64 * (14.0 + 4.0 * cone.settled.len() as f64));
        self.visits += 1;
        if depth > MOST_DEPTH || (self.visits % 1024 == 1 && self.budget.is_spent()) {
            return Err(Verdict::Unknown);
        }
        let bound = self.bound_on(cone);
        if bound <= self.limit {
            self.bound = self.bound.max(bound);
            return Ok(());
        }
        let pairs = (1..size).flat_map(|first| (0..first).map(move |second| (first, second)));
        let distance = |(first, second): (usize, usize)| {
            (0..MOST_SIZE).map(|at| (cone.edges[first][at] - cone.edges[second][at]).powi(2)).sum::<f64>()
        };
        let widest =
            pairs.map(|pair| (distance(pair), pair)).max_by(|left, right| left.0.total_cmp(&right.0));
        let (first, second) = widest.map_or((0, 0), |(_, pair)| pair);
        let mut middle: Lanes = from_fn(|at| cone.edges[first][at] + cone.edges[second][at]);
        let factor = 1.0 / norm.normalise(&mut middle);
        let between = |lanes: &Lanes| factor * (lanes[first] + lanes[second]);
        if self.value(cone, between) > self.limit {
            return Err(Verdict::Above(self.search.candidate(middle[..size].to_vec())));
        }
        let mut half = self.spare.pop().unwrap_or_default();
        for replaced in [first, second] {
            half.edges = cone.edges;
            half.edges[replaced] = middle;
            half.settled.clone_from(&cone.settled);
            half.crossing.clone_from(&cone.crossing);
            for lanes in half.settled.iter_mut().chain(half.crossing.iter_mut().map(|(_, sums)| sums)) {
                lanes[replaced] = between(lanes);
            }
            self.visit(&mut half, depth + 1)?;
        }
        self.spare.push(half);
        Ok(())
    }

    /// The correlation at the combination `between` of the cone's edges.
    fn value(&self, cone: &Cone, between: impl Fn(&Lanes) -> f64) -> f64 {
        let outputs = cone.settled.len();
        let total = |(output, settled): (usize, &Lanes)| {
            let term = |(row, sums): &(usize, Lanes)| {
                self.search.slopes[row * outputs + output] * between(sums).max(0.0)
            };
            (between(settled) + cone.crossing.iter().map(term).sum::<f64>()).powi(2)
        };
        cone.settled.iter().enumerate().map(total).sum::<f64>().sqrt()
    }

    /// An upper bound on the cone. Settles the rows that no longer cross it.
    fn bound_on(&mut self, cone: &mut Cone) -> f64 {
        let Cone { edges, settled, crossing } = cone;
        let (outputs, mut slack) = (settled.len(), [0.0; MOST_SIZE]);
        let add = |totals: &mut [Lanes], row: usize, lanes: &Lanes| {
            for (total, slope) in totals.iter_mut().zip(&self.search.slopes[row * outputs..]) {
                *total = from_fn(|at| total[at] + slope * lanes[at]);
            }
        };
        self.middles.clear();
        self.middles.resize(outputs, [0.0; MOST_SIZE]);
        crossing.retain(|(row, sums)| {
            let highest = sums.iter().fold(0.0, |most, &sum| if sum > most { sum } else { most });
            let lowest = sums.iter().fold(0.0, |least, &sum| if sum < least { sum } else { least });
            if lowest == 0.0 {
                add(settled, *row, sums);
            } else if highest > 0.0 {
                let line = highest / (highest - lowest);
                let half_width: Lanes =
                    sums.map(|sum| 0.5 * (if sum > 0.0 { sum } else { 0.0 } - line * sum));
                add(&mut self.middles, *row, &from_fn(|at| line * sums[at] + half_width[at]));
                slack = from_fn(|at| slack[at] + self.sizes[*row] * half_width[at]);
            }
            lowest < 0.0 && highest > 0.0
        });
        // The norm is at least its tangent at the centre. For ℓ1 it is that tangent.
        let mut centre: Lanes = from_fn(|at| edges.iter().map(|edge| edge[at]).sum());
        Norm::L2.normalise(&mut centre);
        let at_edge = |edge: usize| {
            let square: f64 = settled
                .iter()
                .zip(&self.middles)
                .map(|(settled, middle)| (settled[edge] + middle[edge]).powi(2))
                .sum();
            (square.sqrt() + slack[edge])
                / if self.search.inputs.norm == Norm::L1 { 1.0 } else { dot(&centre, &edges[edge]) }
        };
        (0..self.search.inputs.size()).map(at_edge).fold(0.0, f64::max)
    }
}
