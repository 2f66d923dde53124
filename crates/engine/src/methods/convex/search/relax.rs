//! Upper bounds on the search in any dimension. All start from a₊ = (a + |a|) / 2.
//!
//! For unit v, any tᵢ > 0 and any ‖wᵢ‖ ≤ 1, (wᵢ·v)(v·zᵢ) ≤ |v·zᵢ| ≤ ((v·zᵢ)² / tᵢ + tᵢ) / 2. That turns the search
//! into an eigenvalue problem. It is the dual of the semidefinite relaxation in V = vvᵀ, whose best choice
//! is tᵢ² = zᵢᵀVzᵢ and wᵢ ∝ Vzᵢ. Taking V as the identity puts one zonotope inside an ellipsoid, and an
//! ellipsoid inside the other. Every choice gives a true bound, so none needs to converge.

use faer::Mat;

use super::Search;
use crate::{
    base::linear::{add_scaled, dot, eigen, length, product, view},
    methods::convex::{Budget, Norm},
};

const SEMIDEFINITE_STEPS: usize = 40;

/// Σ gᵢ (v·zᵢ)₊ ≤ constant + vᵀ(outside − inside)v on the sphere. Scaling every tᵢ trades the first two.
struct Majorant {
    constant: f64,
    outside: Vec<f64>,
    inside: Vec<f64>,
}

impl Majorant {
    /// The quadratic form when every tᵢ is multiplied by `stretch`.
    fn form(&self, size: usize, stretch: f64) -> Mat<f64> {
        let entry = |row: usize, column: usize| {
            self.outside[column * size + row] / stretch - self.inside[column * size + row]
        };
        Mat::from_fn(size, size, |row, column| 0.5 * (entry(row, column) + entry(column, row)))
    }

    fn bound(&self, size: usize, stretch: f64) -> f64 {
        eigen(self.form(size, stretch).as_ref())
            .map_or(f64::INFINITY, |(values, _)| stretch * self.constant + values[size - 1])
    }
}

/// One output's slopes with one sign, and the rows with Σ gᵢzᵢ as one more.
struct Side<'a> {
    rows: &'a [f64],
    pulls: &'a [f64],
    size: usize,
}

impl Side<'_> {
    fn majorant(&self, shape: &Mat<f64>) -> Majorant {
        let z = view(self.rows, self.size);
        let mut inside = product(shape.as_ref(), z);
        let (mut outside, mut constant) = (self.rows.to_vec(), 0.0);
        for ((outside, inside), &pull) in
            outside.chunks_mut(self.size).zip(inside.chunks_mut(self.size)).zip(self.pulls)
        {
            let (typical, reach) = (dot(outside, inside).max(1e-200).sqrt(), length(inside).max(1e-100));
            constant += 0.25 * pull.max(0.0) * typical;
            outside.iter_mut().for_each(|value| *value *= 0.25 * pull.max(0.0) / typical);
            inside.iter_mut().for_each(|value| *value *= 0.5 * (-pull).max(0.0) / reach);
        }
        let [outside, inside] =
            [outside, inside].map(|scaled| product(view(&scaled, self.size), z.transpose()));
        Majorant { constant, outside, inside }
    }

    fn ellipsoid(&self) -> f64 {
        let majorant = self.majorant(&Mat::identity(self.size, self.size));
        let stretches = (0..6).map(|step| (self.size as f64).powf(-0.12 * f64::from(step)));
        stretches.map(|stretch| majorant.bound(self.size, stretch)).fold(f64::INFINITY, f64::min)
    }

    /// Climbs the relaxation by exponentiated gradient steps on V, and keeps the least bound on the way.
    fn semidefinite(&self, budget: &Budget) -> f64 {
        let size = self.size;
        let (mut exponent, mut least, mut rate) = (Mat::<f64>::zeros(size, size), f64::INFINITY, 1.0);
        for _ in (0..SEMIDEFINITE_STEPS).take_while(|_| !budget.is_cut_short()) {
            let Some((values, vectors)) = eigen(exponent.as_ref()) else { break };
            let shares: Vec<f64> =
                values.iter().map(|value| (value - values[size - 1]).exp() + 1e-9).collect();
            let total: f64 = shares.iter().sum();
            let scaled =
                Mat::from_fn(size, size, |row, column| vectors[(row, column)] * shares[column] / total);
            let majorant =
                self.majorant(&view(&product(scaled.as_ref(), vectors.transpose()), size).to_owned());
            let (bound, form) = (majorant.bound(size, 1.0), majorant.form(size, 1.0));
            rate *= if bound < least { 1.1 } else { 0.7 };
            least = least.min(bound);
            for column in 0..size {
                add_scaled(
                    exponent.col_as_slice_mut(column),
                    rate / majorant.constant.max(bound),
                    form.col_as_slice(column),
                );
            }
        }
        least
    }
}

impl Search<'_> {
    /// A bound that costs one pass over the rows.
    pub fn cauchy_schwarz(&self) -> f64 {
        let (z, norm) = (self.inputs.z(), self.inputs.norm);
        let lengths: Vec<f64> =
            z.col_iter().map(|column| column.iter().map(|z| z * z).sum::<f64>().sqrt()).collect();
        let linear = product(z.transpose(), self.slopes().transpose());
        let linear: Vec<f64> = linear.chunks(z.ncols()).map(|sums| norm.dual(sums)).collect();
        0.5 * (length(&linear) + length(self.slopes) * norm.dual(&lengths))
    }

    /// The bound from replacing the zonotopes by ellipsoids, if the budget affords it.
    pub fn ellipsoid(&self, budget: &mut Budget) -> Option<f64> {
        self.relaxed(1.0, 6.0, budget, |side, _| side.ellipsoid())
    }

    /// The bound from the semidefinite relaxation, if the budget affords it.
    pub fn semidefinite(&self, budget: &mut Budget) -> Option<f64> {
        self.relaxed(SEMIDEFINITE_STEPS as f64, 2.0 * SEMIDEFINITE_STEPS as f64, budget, |side, budget| {
            side.semidefinite(budget)
        })
    }

    /// Joins a `bound` for each output and sign. It holds for ℓ1 too, whose ball lies inside that of ℓ2.
    fn relaxed(
        &self,
        passes: f64,
        eigenproblems: f64,
        budget: &mut Budget,
        bound: impl Fn(&Side, &Budget) -> f64,
    ) -> Option<f64> {
        let (z, size) = (self.inputs.z(), self.inputs.size());
        let width = size as f64;
        let one_side = passes * z.nrows() as f64 * (30.0 + width * (6.0 + 0.2 * width))
            + eigenproblems * width * width * (100.0 + 0.5 * width);
        let work = 2.0 * self.outputs() as f64 * one_side;
        if work > budget.left() || budget.is_cut_short() {
            return None;
        }
        budget.spend(work);
        let mut rows: Vec<f64> = z.row_iter().flat_map(|row| row.iter().copied()).collect();
        let mut bounds = Vec::new();
        for slopes in self.slopes().row_iter() {
            rows.truncate(z.nrows() * size);
            rows.extend(product(z.transpose(), slopes.transpose().as_mat()));
            let signed = |sign: f64| {
                let pulls: Vec<f64> = slopes.iter().map(|slope| sign * slope).chain([1.0]).collect();
                bound(&Side { rows: &rows, pulls: &pulls, size }, budget)
            };
            bounds.push(signed(1.0).max(signed(-1.0)).max(0.0));
        }
        Some(Norm::L2.of(&bounds))
    }
}
