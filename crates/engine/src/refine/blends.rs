//! The posterior of some weights under a quadratic loss and a spike and a slab for each, by listing every subset.

use faer::{Mat, Side, linalg::solvers::Solve};

use crate::{base::linear::dot, likelihood::special::log_total};

/// One weight.
#[derive(Clone, Copy)]
pub(super) struct Unknown {
    /// The part that it belongs to, with the log odds that the part needs.
    pub part: Option<(usize, f64)>,
    /// What the networks' own weight gains for each unit of it.
    pub on_own: f64,
    /// The mean and the sd of its slab.
    pub prior: [f64; 2],
}

/// A negative log likelihood: ½ θᵀ `curvatures` θ − θᵀ `pulls`.
pub(super) struct Quadratic {
    pub curvatures: Mat<f64>,
    pub pulls: Vec<f64>,
}

impl Quadratic {
    pub fn at(&self, weights: &[f64]) -> f64 {
        let bent = |row: usize| weights[row] * dot(self.curvatures.col_as_slice(row), weights);
        (0..weights.len()).map(bent).sum::<f64>() / 2.0 - dot(&self.pulls, weights)
    }
}

/// The likeliest weights of each subset, with the log of its probability.
pub(super) struct Blends(Vec<(Vec<f64>, f64)>);

impl Blends {
    /// Only the unknowns for which `is_free` holds may leave their spike. No weight of a part is negative, nor is the
    /// networks', so an order that each keeps is kept by the blend.
    ///
    /// A subset's weights are the best under the quadratic, and it counts by the `exact` loss there.
    pub fn new(
        (loss, exact): (&Quadratic, impl Fn(&[f64]) -> f64),
        unknowns: &[Unknown],
        is_free: impl Fn(&Unknown) -> bool,
    ) -> Self {
        let free: Vec<usize> = (0..unknowns.len()).filter(|&at| is_free(&unknowns[at])).collect();
        let of_subset = |subset: usize| {
            let members: Vec<usize> =
                (0..free.len()).filter(|at| subset >> at & 1 == 1).map(|at| free[at]).collect();
            let prior = |at: usize| unknowns[members[at]].prior;
            let system = Mat::from_fn(members.len(), members.len(), |a, b| {
                loss.curvatures[(members[a], members[b])] + f64::from(a == b) / prior(a)[1].powi(2)
            });
            let factor = system.llt(Side::Lower).ok()?;
            let right = Mat::from_fn(members.len(), 1, |at, _| {
                loss.pulls[members[at]] + prior(at)[0] / prior(at)[1].powi(2)
            });
            let (solved, mut weights, mut log) = (factor.solve(right), vec![0.0; unknowns.len()], 0.0);
            for (at, &member) in members.iter().enumerate() {
                let [mean, sd] = prior(at);
                weights[member] = solved[(at, 0)];
                log -= ((weights[member] - mean) / sd).powi(2) / 2.0 + (sd * factor.L()[(at, at)]).ln();
            }
            Some((weights, log))
        };
        // Where a rival is all but exact, even a small share of the networks' error is too much.
        let rivals = free.iter().filter(|&&at| unknowns[at].on_own < 0.0);
        let alone =
            rivals.map(|&rival| ((0..unknowns.len()).map(|at| f64::from(at == rival)).collect(), 0.0));
        let mut blends: Vec<(Vec<f64>, f64)> =
            (0..1 << free.len()).filter_map(of_subset).chain(alone).collect();
        for (weights, log) in &mut blends {
            let mut parts: Vec<_> = unknowns
                .iter()
                .zip(&*weights)
                .filter_map(|(it, &by)| it.part.filter(|_| by != 0.0))
                .collect();
            parts.dedup();
            *log -= exact(weights) + parts.iter().map(|(_, price)| price).sum::<f64>();
        }
        blends.retain(|(weights, log)| {
            let is_allowed = |(it, &weight): (&Unknown, &f64)| it.part.is_none() || weight >= 0.0;
            log.is_finite() && own(unknowns, weights) >= 0.0 && unknowns.iter().zip(weights).all(is_allowed)
        });
        if blends.is_empty() {
            blends.push((vec![0.0; unknowns.len()], 0.0));
        }
        let total = log_total(&blends.iter().map(|it| it.1).collect::<Vec<_>>());
        Self(blends.into_iter().map(|(weights, log)| (weights, log - total)).collect())
    }

    /// The posterior mean.
    pub fn mean(&self) -> Vec<f64> {
        (0..self.0[0].0.len())
            .map(|at| self.0.iter().map(|(weights, log)| weights[at] * log.exp()).sum())
            .collect()
    }

    /// The likeliest weights.
    pub fn mode(&self) -> Vec<f64> {
        self.0.iter().max_by(|a, b| a.1.total_cmp(&b.1)).expect("there is always one").0.clone()
    }

    /// The log odds that some part belongs in the model.
    pub fn evidence(&self, unknowns: &[Unknown]) -> f64 {
        let has_part =
            |weights: &[f64]| unknowns.iter().zip(weights).any(|(it, &by)| it.part.is_some() && by != 0.0);
        let [with, without] = [true, false].map(|wanted| {
            let logs = self.0.iter().filter(|it| has_part(&it.0) == wanted).map(|it| it.1);
            log_total(&logs.chain([-1e300]).collect::<Vec<_>>())
        });
        with - without
    }

    /// The weights at `count` evenly spread quantiles of the posterior.
    pub fn sample(&self, count: usize) -> Vec<Vec<f64>> {
        let (mut below, mut found) = (0.0, Vec::new());
        for (weights, log) in &self.0 {
            below += log.exp();
            found.resize(((below * count as f64).round() as usize).min(count), weights.clone());
        }
        found
    }
}

/// The networks' own weight.
pub(super) fn own(unknowns: &[Unknown], weights: &[f64]) -> f64 {
    1.0 + unknowns.iter().zip(weights).map(|(it, weight)| it.on_own * weight).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    const RESIDUAL: Unknown = Unknown { part: Some((0, 0.0)), on_own: 0.0, prior: [0.6, 0.6] };
    const RIVAL: Unknown = Unknown { part: Some((0, 0.0)), on_own: -1.0, prior: [0.4, 0.35] };

    /// The blends of one `unknown`, which the rows put at `estimate` with this standard `error`.
    fn blends(unknown: Unknown, estimate: f64, error: f64) -> Blends {
        let curvatures = Mat::from_fn(1, 1, |_, _| error.powi(-2));
        let loss = Quadratic { curvatures, pulls: vec![estimate / (error * error)] };
        Blends::new((&loss, |it: &[f64]| loss.at(it)), &[unknown], |_| true)
    }

    #[test]
    fn the_evidence_is_the_ratio_of_two_normal_densities_less_the_price() {
        let log_density = |gap: f64, variance: f64| -(gap * gap / variance + variance.ln()) / 2.0;
        let expected = log_density(0.3 - 0.6, 0.04 + 0.36) - log_density(0.3, 0.04);
        for price in [0.0, 2.0] {
            let unknown = Unknown { part: Some((0, price)), ..RESIDUAL };
            assert!((blends(unknown, 0.3, 0.2).evidence(&[unknown]) - expected + price).abs() < 1e-9);
        }
    }

    #[test]
    fn no_weight_is_negative_and_an_exact_rival_takes_all() {
        assert_eq!(blends(RESIDUAL, -0.5, 0.1).sample(8), vec![vec![0.0]; 8]);
        assert_eq!(blends(RIVAL, 1.01, 0.01).sample(8), vec![vec![1.0]; 8]);
        assert!((blends(RIVAL, 0.5, 0.01).mean()[0] - 0.5).abs() < 1e-3);
    }

    #[test]
    fn a_blend_counts_by_its_exact_loss() {
        let flat = Quadratic { curvatures: Mat::zeros(1, 1), pulls: vec![0.0] };
        let steep = |weights: &[f64]| (20.0 * weights[0]).exp();
        assert!(Blends::new((&flat, |it: &[f64]| flat.at(it)), &[RIVAL], |_| true).mean()[0] > 0.3);
        assert_eq!(Blends::new((&flat, steep), &[RIVAL], |_| true).mean(), [0.0]);
    }

    #[test]
    fn the_mode_is_one_subset_where_the_mean_mixes_them() {
        let doubtful = blends(RESIDUAL, 0.2, 0.2);
        assert!(doubtful.mode() == [0.0] && doubtful.mean()[0] > 0.05);
    }
}
