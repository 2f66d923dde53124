//! The search as a distance between two zonotopes, which finds a local maximum exactly.
//!
//! Σ gᵢ (v·zᵢ)₊ is how much further Σ \[0, 1\] gᵢzᵢ over the positive gᵢ reaches along v than Σ \[0, 1\] |gᵢ|zᵢ over
//! the rest does. Its maximum is the largest distance, in the dual norm, from a point of the first to the second.

use faer::{Mat, MatRef};

use super::{Candidate, Search};
use crate::{
    base::linear::{add_scaled, dot, product, scale, solve, view},
    methods::convex::{Budget, Norm},
};

/// A sum of segments from zero, widened by a cube.
pub(super) struct Zonotope {
    size: usize,
    /// The far end of each segment in turn.
    segments: Vec<f64>,
    /// Half the side of the cube.
    pub padding: f64,
}

impl Zonotope {
    /// The zonotope of the rows of `z` whose `pulls` have this `sign`.
    pub fn new(z: MatRef<f64>, pulls: &[f64], sign: f64) -> Self {
        let rows = z.row_iter().zip(pulls).filter(|(_, pull)| sign * **pull > 0.0);
        Self {
            size: z.ncols(),
            segments: rows.flat_map(|(row, pull)| row.iter().map(|z| z * pull.abs())).collect(),
            padding: 0.0,
        }
    }

    /// Its furthest point along `direction`.
    fn corner(&self, direction: &[f64]) -> Vec<f64> {
        let mut corner: Vec<f64> = direction.iter().map(|&value| self.padding.copysign(value)).collect();
        for segment in self.segments.chunks_exact(self.size).filter(|segment| dot(segment, direction) > 0.0) {
            add_scaled(&mut corner, 1.0, segment);
        }
        corner
    }

    /// The shortest vector from the zonotope to `point`, by Wolfe's method. `guess` is a guess at its direction.
    pub fn offset_to(&self, point: &[f64], guess: &[f64], budget: &mut Budget) -> Vec<f64> {
        let from_corner = |direction: &[f64]| -> Vec<f64> {
            point.iter().zip(self.corner(direction)).map(|(to, from)| to - from).collect()
        };
        let mut offset = from_corner(guess);
        let mut corral = vec![(1.0, offset.clone())];
        for _ in 0..20 * self.size {
            budget.spend(2500.0 + 2.5 * self.segments.len() as f64);
            let (square, next) = (dot(&offset, &offset), from_corner(&offset));
            if square - dot(&offset, &next) <= 1e-10 * square {
                break;
            }
            corral.push((0.0, next));
            settle(&mut corral);
            let mut nearer = vec![0.0; self.size];
            corral.iter().for_each(|(share, vector)| add_scaled(&mut nearer, *share, vector));
            if dot(&nearer, &nearer) >= square {
                break;
            }
            offset = nearer;
        }
        offset
    }
}

/// Moves the shares to the shortest convex combination of the vectors, and drops those left with none.
fn settle(corral: &mut Vec<(f64, Vec<f64>)>) {
    while corral.len() > 1 {
        // The shortest affine combination, as least squares on the differences from the first vector.
        let (first, count) = (&corral[0].1, corral.len() - 1);
        let differences: Vec<Vec<f64>> = corral[1..]
            .iter()
            .map(|(_, vector)| vector.iter().zip(first).map(|(to, from)| to - from).collect())
            .collect();
        let mut shares: Vec<f64> = differences.iter().map(|difference| -dot(difference, first)).collect();
        if !solve(
            Mat::from_fn(count, count, |row, column| dot(&differences[row], &differences[column])),
            &mut shares,
        ) {
            return;
        }
        shares.insert(0, 1.0 - shares.iter().sum::<f64>());
        let exits = corral.iter().zip(&shares).enumerate().filter(|(_, (_, new))| **new < 0.0);
        let exit = exits
            .map(|(at, ((old, _), new))| (old / (old - new), at))
            .min_by(|left, right| left.0.total_cmp(&right.0));
        let reach = exit.map_or(1.0, |(reach, _)| reach);
        corral.iter_mut().zip(shares).for_each(|((old, _), new)| *old += reach * (new - *old));
        let Some((_, leaving)) = exit else { return };
        corral.remove(leaving);
    }
}

impl Search<'_> {
    /// Climbs from `best` to a local maximum, by turns taking the first zonotope's furthest corner and that
    /// corner's offset from the second.
    pub fn polish(&self, mut best: Candidate, budget: &mut Budget) -> Candidate {
        for _ in 0..20 {
            if budget.is_cut_short() {
                break;
            }
            let pulls = product(self.slopes().transpose(), view(&best.outer, self.outputs()));
            let [first, mut second] = [1.0, -1.0].map(|sign| Zonotope::new(self.inputs.z(), &pulls, sign));
            if self.inputs.norm == Norm::L1 {
                // A corner is further than this in ℓ∞ exactly when it lies outside the padded zonotope.
                second.padding = best.correlation;
            }
            let mut inner = second.offset_to(&first.corner(&best.inner), &best.inner, budget);
            if self.inputs.norm == Norm::L1 {
                let largest = Norm::L1.dual(&inner).max(f64::MIN_POSITIVE);
                scale(&mut inner, 1.0 / largest);
                inner.iter_mut().filter(|weight| weight.abs() < 1e-7).for_each(|weight| *weight = 0.0);
            }
            let (next, last) = (self.candidate(inner), best.correlation);
            if next.correlation > last {
                best = next;
            }
            if best.correlation <= last * (1.0 + 1e-9) {
                break;
            }
        }
        best
    }
}
