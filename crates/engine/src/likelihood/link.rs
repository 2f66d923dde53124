//! From a head's outputs to its mean, or to the probabilities of its classes.

use super::{
    hazard::{Curve, Spline},
    ordinal,
    special::{self, probability},
};

/// The scale on which a head's leading outputs give its mean. An exported model mirrors each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    /// The mean itself.
    Identity,
    /// The log of the mean.
    Log,
    /// The log mean of an amount, then the log odds that there is one.
    Hurdle,
    /// The log odds of the second of two classes.
    Logit,
    /// The log probabilities of this many classes, up to a constant.
    Softmax(usize),
    /// The centre and the log gaps between the cuts of this many classes in order.
    Cumulative(usize),
    /// A departure from this survival curve. Its mean is cut off at the curve's end.
    Survival(Curve),
}

impl Link {
    /// Whether the mean is proportional to the exponential of the first output.
    pub fn is_log(self) -> bool {
        matches!(self, Self::Log | Self::Hurdle)
    }

    /// Whether the outputs for the noise have a say in the mean too.
    pub fn reads_noise(self) -> bool {
        matches!(self, Self::Cumulative(_) | Self::Survival(_))
    }

    /// The mean of the target. For classes that is the mean index, and so for two the probability of class 1.
    pub fn mean(self, outputs: &[f64], offset: f64) -> f64 {
        match self {
            Self::Identity => outputs[0],
            Self::Log => special::mean(outputs[0] + offset),
            Self::Hurdle => probability(outputs[1]) * special::mean(outputs[0] + offset),
            Self::Logit => probability(outputs[0] + offset),
            Self::Softmax(classes) => {
                let total = special::log_total(&outputs[..classes]);
                (0..classes).map(|class| class as f64 * (outputs[class] - total).exp()).sum()
            }
            Self::Cumulative(classes) => {
                let mut probabilities = vec![0.0; classes];
                ordinal::probabilities(outputs, &mut probabilities);
                probabilities.iter().enumerate().map(|(class, share)| class as f64 * share).sum()
            }
            Self::Survival(curve) => Spline::new(&curve).restricted_mean(outputs),
        }
    }

    /// Writes the probability of each class. A numeric target has none.
    pub fn probabilities(self, outputs: &[f64], probabilities: &mut [f64]) {
        match self {
            Self::Identity | Self::Log | Self::Hurdle | Self::Survival(_) => {}
            Self::Cumulative(classes) => ordinal::probabilities(outputs, &mut probabilities[..classes]),
            Self::Logit => probabilities[..2].copy_from_slice(&[-outputs[0], outputs[0]].map(probability)),
            Self::Softmax(classes) => {
                let (scores, probabilities) = (&outputs[..classes], &mut probabilities[..classes]);
                let top = scores.iter().copied().fold(f64::MIN, f64::max);
                probabilities.iter_mut().zip(scores).for_each(|(odds, score)| *odds = (score - top).exp());
                let scale = 1.0 / probabilities.iter().sum::<f64>();
                probabilities.iter_mut().for_each(|odds| *odds *= scale);
            }
        }
    }
}
