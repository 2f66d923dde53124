//! How alike the values at two points are: a polynomial in their distance r, times e^−r.

use crate::base::math;

/// The polynomial's coefficients of r, r², r³ and r⁴. Its constant is 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Covariance(pub [f64; 4]);

impl Covariance {
    /// Laplace's, whose functions have no derivative.
    pub const ROUGH: Self = Self([0.0; 4]);
    /// Matérn's of order 5/2, whose functions have two.
    pub const SUPPLE: Self = Self([1.0, 1.0 / 3.0, 0.0, 0.0]);
    /// Matérn's of order 9/2, whose functions have four.
    pub const SMOOTH: Self = Self([1.0, 3.0 / 7.0, 2.0 / 21.0, 1.0 / 105.0]);

    /// A mixture of two, in which the second has this `share`.
    pub fn between([first, second]: [Self; 2], share: f64) -> Self {
        Self(std::array::from_fn(|at| first.0[at] + share * (second.0[at] - first.0[at])))
    }

    /// Its value at the distance `r`.
    pub fn at(self, r: f64) -> f64 {
        self.polynomial(r) * (-r).exp()
    }

    /// The same for coefficients in single precision, without a call.
    #[inline(always)]
    pub(super) fn fast_at([a, b, c, d]: [f32; 4], r: f32) -> f32 {
        let r = math::at_most(r, 40.0);
        (1.0 + r * (a + r * (b + r * (c + r * d)))) * math::exp(-r)
    }

    #[inline(always)]
    pub(crate) fn polynomial(self, r: f64) -> f64 {
        let [a, b, c, d] = self.0;
        1.0 + r * (a + r * (b + r * (c + r * d)))
    }

    /// Its slope in r², over e^−r.
    #[inline(always)]
    pub(crate) fn slope(self, r: f64) -> f64 {
        let [a, b, c, d] = self.0;
        ((a - 1.0) / (r + 1e-12) + (2.0 * b - a) + r * ((3.0 * c - b) + r * ((4.0 * d - c) - r * d))) / 2.0
    }
}
