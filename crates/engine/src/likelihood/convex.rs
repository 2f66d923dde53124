//! The smooth convex losses of one row, with their curvatures and convex conjugates.

use super::Observed;

/// Keeps exponentials finite however far a trial step goes.
const LARGEST_EXPONENT: f64 = 200.0;

/// The loss of one target, as a function of the outputs that decide its mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    /// (y − f)² / 2
    Squared,
    Logistic,
    Softmax,
    /// The negative log probability, with a log link.
    Poisson,
    /// Half the gamma deviance, with a log link.
    Gamma,
    /// `Gamma` on a nonzero amount, plus `Logistic` on whether there is one.
    Hurdle,
    /// Half the Tweedie deviance of power 1.5 of the rate, times the exposure, with a log link.
    Tweedie,
}

impl Observed {
    fn is_nonzero(self) -> Self {
        Self { y: f64::from(self.y > 0.0), offset: 0.0 }
    }

    /// Twice the curvature of the Tweedie loss where it has this `slope`.
    fn tweedie_root(self, slope: f64) -> f64 {
        (slope * slope + 4.0 * self.y * self.offset.exp()).sqrt()
    }
}

impl Loss {
    /// The term that `value` and `conjugate` leave out, since no output changes it.
    pub fn constant(self, y: f64) -> f64 {
        if self == Self::Poisson { libm::lgamma(y + 1.0) } else { 0.0 }
    }

    /// The loss at `outputs`. Writes its `slopes`.
    #[inline]
    pub fn value(self, outputs: &[f64], observed: Observed, slopes: &mut [f64]) -> f64 {
        let (f, Observed { y, offset }) = (outputs[0], observed);
        match self {
            Self::Squared => {
                slopes[0] = f - y;
                0.5 * slopes[0] * slopes[0]
            }
            Self::Logistic => {
                let f = f + offset;
                let small = (-f.abs()).exp();
                slopes[0] = if f > 0.0 { 1.0 } else { small } / (1.0 + small) - y;
                f.max(0.0) + small.ln_1p() - y * f
            }
            Self::Softmax => {
                let most = outputs.iter().copied().fold(f, f64::max);
                slopes.iter_mut().zip(outputs).for_each(|(slope, output)| *slope = (output - most).exp());
                let total: f64 = slopes.iter().sum();
                slopes.iter_mut().for_each(|slope| *slope /= total);
                slopes[y as usize] -= 1.0;
                most + total.ln() - outputs[y as usize]
            }
            Self::Poisson => {
                let mean = (f + offset).min(LARGEST_EXPONENT).exp();
                slopes[0] = mean - y;
                mean - y * (f + offset)
            }
            Self::Gamma if y > 0.0 => {
                let log_ratio = y.ln() - f - offset;
                slopes[0] = -log_ratio.min(LARGEST_EXPONENT).exp_m1();
                -slopes[0] - log_ratio
            }
            Self::Gamma => {
                slopes[0] = 0.0;
                0.0
            }
            Self::Hurdle => {
                Self::Gamma.value(outputs, observed, slopes)
                    + Self::Logistic.value(&outputs[1..], observed.is_nonzero(), &mut slopes[1..])
            }
            Self::Tweedie => {
                let root = (0.5 * f).clamp(-LARGEST_EXPONENT, LARGEST_EXPONENT).exp();
                let (rising, falling) = (offset.exp() * root, y / root);
                slopes[0] = rising - falling;
                2.0 * (rising + falling - observed.tweedie_root(0.0))
            }
        }
    }

    /// The second derivative for a pair of outputs, where the loss has these `slopes`.
    #[inline]
    pub fn curvature(self, slopes: &[f64], observed: Observed, first: usize, second: usize) -> f64 {
        let y = observed.y;
        match self {
            Self::Squared => 1.0,
            Self::Logistic => (slopes[0] + y) * (1.0 - y - slopes[0]),
            Self::Softmax => {
                let probability = |class: usize| slopes[class] + f64::from(class == y as usize);
                probability(first) * (f64::from(first == second) - probability(second))
            }
            Self::Poisson => slopes[0] + y,
            Self::Gamma => f64::from(y > 0.0) * (1.0 - slopes[0]),
            Self::Hurdle if first != second => 0.0,
            Self::Hurdle if first == 0 => Self::Gamma.curvature(slopes, observed, 0, 0),
            Self::Hurdle => Self::Logistic.curvature(&slopes[1..], observed.is_nonzero(), 0, 0),
            Self::Tweedie => 0.5 * observed.tweedie_root(slopes[0]),
        }
    }

    /// The most that ⟨`slopes`, f⟩ − loss(f) can be. The slopes must be ones that the loss takes, or a share of them.
    pub fn conjugate(self, slopes: &[f64], observed: Observed) -> f64 {
        let (slope, Observed { y, offset }) = (slopes[0], observed);
        let times_log = |value: f64| if value > 0.0 { value * value.ln() } else { 0.0 };
        match self {
            Self::Squared => slope * (0.5 * slope + y),
            Self::Logistic => times_log(slope + y) + times_log(1.0 - y - slope) - slope * offset,
            Self::Softmax => slopes
                .iter()
                .enumerate()
                .map(|(class, slope)| times_log(slope + f64::from(class == y as usize)))
                .sum(),
            Self::Poisson => times_log(slope + y) - (slope + y) - slope * offset,
            Self::Gamma if y > 0.0 => slope * (y.ln() - offset + 1.0) + times_log(1.0 - slope),
            Self::Gamma => 0.0,
            Self::Hurdle => {
                Self::Gamma.conjugate(slopes, observed)
                    + Self::Logistic.conjugate(&slopes[1..], observed.is_nonzero())
            }
            Self::Tweedie => {
                let root = observed.tweedie_root(slope);
                let half = match slope {
                    _ if slope > 0.0 => (0.5 * (slope + root)).ln() - offset,
                    _ if y > 0.0 => (2.0 * y / (root - slope)).ln(),
                    _ => 0.0,
                };
                2.0 * (slope * half - root + observed.tweedie_root(0.0))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::linear::dot;

    #[test]
    fn slopes_curvatures_and_conjugates_agree_with_the_values() {
        use Loss::*;
        let cases = [
            (Squared, 1, -1.5),
            (Logistic, 1, 0.0),
            (Logistic, 1, 1.0),
            (Softmax, 3, 2.0),
            (Poisson, 1, 4.0),
            (Gamma, 1, 2.5),
            (Hurdle, 2, 0.0),
            (Hurdle, 2, 0.7),
            (Tweedie, 1, 0.0),
            (Tweedie, 1, 0.7),
            (Tweedie, 1, 9.0),
        ];
        for (loss, size, y) in cases {
            let (observed, nudge) = (Observed { y, offset: 0.3 }, 1e-6);
            let outputs = &[0.4, -1.1, 0.9][..size];
            let (mut slopes, mut moved_slopes) = (vec![0.0; size], vec![0.0; size]);
            let value = loss.value(outputs, observed, &mut slopes);
            assert!(
                (value + loss.conjugate(&slopes, observed) - dot(&slopes, outputs)).abs() < 1e-12,
                "{loss:?}"
            );
            for first in 0..size {
                let mut moved = outputs.to_vec();
                moved[first] += nudge;
                let rise = loss.value(&moved, observed, &mut moved_slopes) - value;
                assert!((rise / nudge - slopes[first]).abs() < 1e-5, "{loss:?}");
                for second in 0..size {
                    let bend = (moved_slopes[second] - slopes[second]) / nudge;
                    assert!(
                        (bend - loss.curvature(&slopes, observed, first, second)).abs() < 1e-5,
                        "{loss:?}"
                    );
                }
            }
        }
    }
}
