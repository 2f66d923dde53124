//! Elementary functions of `f32` without branches or calls, so that a loop over them vectorises.
//!
//! They avoid `mul_add`, which is a slow library call on a processor without FMA. None returns NaN.

use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E, TAU};

use pulp::Simd;

/// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
const LN_2_HIGH: f32 = 355.0 / 512.0;
const LN_2_LOW: f32 = -2.121_944_4e-4;

/// The larger of the two, as one instruction. NaN gives `low`.
#[inline(always)]
pub fn at_least(x: f32, low: f32) -> f32 {
    if x > low { x } else { low }
}

/// The smaller of the two, as one instruction. NaN gives `high`.
#[inline(always)]
pub fn at_most(x: f32, high: f32) -> f32 {
    if x < high { x } else { high }
}

/// `x` brought into `low..=high`. NaN gives `low`.
#[inline(always)]
pub fn clamp(x: f32, low: f32, high: f32) -> f32 {
    at_most(at_least(x, low), high)
}

/// Splits e^x into 2^k and e^r − 1, where |r| ≤ ln(2) / 2.
#[inline(always)]
fn exp_parts(x: f32) -> (f32, f32) {
    // Adding 1.5 · 2^23 rounds to a whole number and leaves it in the low bits.
    const ROUND: f32 = 12_582_912.0;
    let x = clamp(x, -86.0, 88.0);
    let shifted = x * LOG2_E + ROUND;
    let k = shifted - ROUND;
    let r = x - k * LN_2_HIGH - k * LN_2_LOW;
    let square = r * r;
    let tail = (0.5 + r * (1.0 / 6.0)) + square * (1.0 / 24.0 + r * (1.0 / 120.0) + square * (1.0 / 720.0));
    (f32::from_bits(shifted.to_bits().wrapping_add(127) << 23), r + square * tail)
}

/// e^x, to a relative error of 3e-7. It is constant outside `-86..=88`, so always normal and finite.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    let (power, rest) = exp_parts(x);
    power * (1.0 + rest)
}

/// The natural logarithm, to a relative error of 3e-7. `x` is first brought among the positive normal numbers.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    let bits = clamp(x, f32::MIN_POSITIVE, f32::MAX).to_bits() as i32;
    // x = 2^k · m with m in [√½, √2), and ln m = 2 artanh((m − 1) / (m + 1)).
    let k = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m = f32::from_bits((bits - (k << 23)) as u32);
    let s = (m - 1.0) / (m + 1.0);
    let t = s * s;
    let ln_m = s * (2.0 + t * (2.0 / 3.0 + t * (2.0 / 5.0 + t * (2.0 / 7.0))));
    k as f32 * LN_2_HIGH + (k as f32 * LN_2_LOW + ln_m)
}

/// ln(1 + x) for x > −1, accurate near zero too.
#[inline(always)]
pub fn ln_1p(x: f32) -> f32 {
    let sum = 1.0 + x;
    // The second term restores what rounding took from the sum.
    ln(sum) + (x - (sum - 1.0)) / sum
}

/// ln(1 + e^x).
#[inline(always)]
pub fn softplus(x: f32) -> f32 {
    at_least(x, 0.0) + ln_1p(exp(-x.abs()))
}

/// 1 / (1 + e^−x).
#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + exp(at_most(-x, 80.0)))
}

/// The hyperbolic tangent. It is odd, and accurate near zero too.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    clamp(vector_tanh(pulp::Scalar, x), -1.0, 1.0)
}

/// The same on a vector, with fused multiply-adds where there are any. It may pass ±1 by as much as its error.
#[inline(always)]
pub fn vector_tanh<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    // A ratio of polynomials in x², highest power first, that was fitted for the least relative error. Dividing both
    // by a leading coefficient saves a product.
    const ABOVE: [f64; 5] = [1.523_018_5e-8, 2.189_450_7e-5, 3.571_589e-3, 0.134_444_9, 1.0];
    const BELOW: [f64; 5] = [8.522_355e-7, 3.411_277e-4, 0.026_164_409, 0.467_778_18, 1.0];
    let scaled = |coefficient: f64| simd.splat_f32s((coefficient / BELOW[0]) as f32);
    let x = simd.min_f32s(simd.max_f32s(x, simd.splat_f32s(-8.25)), simd.splat_f32s(8.25));
    let (square, mut above, mut below) = (simd.mul_f32s(x, x), scaled(ABOVE[0]), scaled(BELOW[0]));
    for term in 1..ABOVE.len() {
        above = simd.mul_add_e_f32s(above, square, scaled(ABOVE[term]));
        below = simd.mul_add_e_f32s(below, square, scaled(BELOW[term]));
    }
    simd.div_f32s(simd.mul_f32s(x, above), below)
}

/// The cosine of so many whole `turns`, to an absolute error of 1e-6 where they are few.
#[inline(always)]
pub fn cos_turns(turns: f32) -> f32 {
    // As in `exp_parts`. The cosine is then the sine of an angle within a quarter turn.
    const ROUND: f32 = 12_582_912.0;
    let turns = clamp(turns, -4e6, 4e6);
    let x = TAU * (0.25 - (turns - ((turns + ROUND) - ROUND)).abs());
    let square = x * x;
    let terms = [110.0, 72.0, 42.0, 20.0, 6.0].into_iter();
    x * terms.fold(1.0, |rest, divisor| 1.0 - square * (1.0 / divisor) * rest)
}

/// About the largest square that chance gives among so many standard normal values.
pub(crate) fn chance_square(count: usize) -> f32 {
    2.0 * (count as f32).ln() + 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn worst_error(fast: fn(f32) -> f32, exact: fn(f64) -> f64, points: impl Iterator<Item = f32>) -> f64 {
        points.map(|x| (f64::from(fast(x)) / exact(x.into()) - 1.0).abs()).fold(0.0, f64::max)
    }

    fn grid(low: f32, high: f32) -> impl Iterator<Item = f32> {
        (0..20_000).map(move |step| low + (high - low) * (step as f32 + 0.5) / 20_000.0)
    }

    #[test]
    fn each_function_is_close_to_its_f64_version() {
        let small = || grid(-30.0, 0.0).map(f32::exp);
        assert!(worst_error(exp, f64::exp, grid(-86.0, 88.0)) < 3e-7);
        assert!(worst_error(ln, f64::ln, grid(-80.0, 80.0).map(f32::exp).chain(grid(0.5, 2.0))) < 3e-7);
        assert!(worst_error(ln_1p, f64::ln_1p, grid(-0.9, 50.0).chain(small())) < 5e-7);
        assert!(worst_error(sigmoid, |x| 1.0 / (1.0 + (-x).exp()), grid(-80.0, 80.0)) < 5e-7);
        assert!(worst_error(tanh, f64::tanh, grid(-15.0, 15.0).chain(small())) < 1e-6);
        let cosine = |turns: f32| (f64::from(turns) * std::f64::consts::TAU).cos();
        assert!(grid(-3.0, 3.0).all(|turns| (f64::from(cos_turns(turns)) - cosine(turns)).abs() < 1e-6));
    }

    #[test]
    fn no_input_gives_an_infinity_or_nan() {
        for x in [0.0, -1.0, 1e-44, f32::MAX, f32::MIN, f32::INFINITY, f32::NEG_INFINITY, f32::NAN] {
            assert!([exp(x), ln(x), sigmoid(x), tanh(x)].iter().all(|y| y.is_finite()), "{x}");
        }
        assert_eq!([exp(0.0), ln(1.0), sigmoid(0.0), tanh(0.0), tanh(1e9)], [1.0, 0.0, 0.5, 0.0, 1.0]);
    }
}
