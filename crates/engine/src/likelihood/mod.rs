//! How a network's outputs describe a target: one file per likelihood.
//!
//! A model with several targets has one head for each. Head `k` reads column `k` of [`Data::y`], and
//! the heads' outputs follow one another.

mod batch;
mod bernoulli;
pub(crate) mod gamma;
mod gaussian;
pub(crate) mod hurdle;
pub(crate) mod mixture;
mod negative_binomial;
pub(crate) mod normal;
mod poisson;
mod softmax;
pub(crate) mod special;
mod steady;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use crate::base::data::Data;
pub use batch::{loss, slopes};
pub use special::LOG_MEAN;
pub use steady::steady;

/// The distribution of one target, given a network's outputs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Likelihood {
    /// Gaussian noise of a known size. Output: the mean.
    Gaussian {
        /// The standard deviation.
        sd: f32,
    },
    /// Gaussian noise of a learned size. Outputs: the mean and the log sd.
    Normal {
        /// Its square is added to the variance.
        floor: f32,
    },
    /// A narrow and a wide Gaussian. Outputs: the mean of the two together, the narrow one's log sd, then
    /// the wide one's shift, the log of its extra sd, and its log odds plus 3.
    Mixture {
        /// Its square is added to both variances.
        floor: f32,
    },
    /// Two classes. Output: the log odds of class 1.
    Bernoulli,
    /// Any number of classes. Outputs: their log probabilities, up to a constant.
    Softmax {
        /// At least two.
        classes: usize,
    },
    /// Counts whose variance is their mean. Output: the log mean.
    Poisson,
    /// Counts with mean μ and variance μ + αμ². Outputs: log μ and log α.
    NegativeBinomial,
    /// A narrow and a wide gamma distribution, each with a variance of α times its squared mean. Outputs: the log
    /// mean of the two together, the narrow one's log α, then the log of the wide one's factor on the mean, the
    /// log of its extra α, and its log odds plus 3.
    Gamma,
    /// Zero, or else an amount as for `Gamma`. Outputs: those of `Gamma`, with the log odds of a nonzero amount second.
    Hurdle,
}

impl Likelihood {
    /// How many outputs it reads.
    pub fn outputs(&self) -> usize {
        match *self {
            Self::Gaussian { .. } | Self::Bernoulli | Self::Poisson => 1,
            Self::Normal { .. } | Self::NegativeBinomial => 2,
            Self::Mixture { .. } | Self::Gamma => 5,
            Self::Hurdle => 6,
            Self::Softmax { classes } => classes,
        }
    }

    /// How many leading outputs decide the mean or the classes. The rest describe the noise.
    pub fn mean_outputs(&self) -> usize {
        match *self {
            Self::Softmax { classes } => classes,
            Self::Hurdle => 2,
            _ => 1,
        }
    }

    /// The number of classes, or zero for a numeric target.
    pub fn classes(&self) -> usize {
        match *self {
            Self::Bernoulli => 2,
            Self::Softmax { classes } => classes,
            _ => 0,
        }
    }

    /// Whether the target is a class.
    pub fn is_classes(&self) -> bool {
        self.classes() > 0
    }

    /// Whether the target is a whole number of events.
    pub fn is_count(&self) -> bool {
        matches!(self, Self::Poisson | Self::NegativeBinomial)
    }

    /// Raises the noise floor to `least`, where there is one.
    pub fn with_floor(self, least: f32) -> Self {
        match self {
            Self::Normal { floor } => Self::Normal { floor: floor.max(least) },
            Self::Mixture { floor } => Self::Mixture { floor: floor.max(least) },
            other => other,
        }
    }

    /// The log density of `y`, or its log probability where `y` has one. `offset` is added to a log mean.
    pub fn log_density(&self, outputs: &[f64], y: f64, offset: f64) -> f64 {
        match *self {
            Self::Gaussian { sd } => gaussian::log_density(y - outputs[0], f64::from(sd).powi(2)),
            Self::Normal { floor } => {
                gaussian::log_density(y - outputs[0], normal::variance(outputs[1], floor))
            }
            Self::Mixture { floor } => mixture::log_density(outputs, floor, y),
            Self::Bernoulli => bernoulli::log_probability(outputs[0], y > 0.5),
            Self::Softmax { classes } => softmax::log_probability(&outputs[..classes], y as usize),
            Self::Poisson => poisson::log_probability(outputs[0] + offset, y),
            Self::NegativeBinomial => negative_binomial::log_probability(outputs[0] + offset, outputs[1], y),
            Self::Gamma => gamma::log_density(outputs[0] + offset, &outputs[1..], y),
            Self::Hurdle => hurdle::log_density(outputs, offset, y),
        }
    }

    /// The mean of the target. For classes that is the mean index, and so for two the probability of class 1.
    pub fn mean(&self, outputs: &[f64], offset: f64) -> f64 {
        match *self {
            Self::Gaussian { .. } | Self::Normal { .. } | Self::Mixture { .. } => outputs[0],
            Self::Bernoulli => bernoulli::probability(outputs[0]),
            Self::Softmax { classes } => softmax::mean_index(&outputs[..classes]),
            Self::Poisson | Self::NegativeBinomial | Self::Gamma => special::mean(outputs[0] + offset),
            Self::Hurdle => hurdle::nonzero(outputs) * special::mean(outputs[0] + offset),
        }
    }

    /// Writes the probability of each class. A numeric target has none.
    pub fn probabilities(&self, outputs: &[f64], probabilities: &mut [f64]) {
        match *self {
            Self::Bernoulli => {
                probabilities[..2].copy_from_slice(&[-outputs[0], outputs[0]].map(bernoulli::probability));
            }
            Self::Softmax { classes } => softmax::probabilities(&outputs[..classes], probabilities),
            _ => {}
        }
    }

    /// The outputs of a good constant model.
    fn constant(&self, sample: &Sample) -> Vec<f64> {
        match *self {
            Self::Gaussian { .. } => vec![sample.mean(|y, _| y)],
            Self::Normal { floor } => normal::constant(sample, floor).to_vec(),
            Self::Mixture { floor } => mixture::constant(sample, floor).to_vec(),
            Self::Bernoulli => vec![bernoulli::constant(sample)],
            Self::Softmax { classes } => softmax::constant(sample, classes),
            Self::Poisson => vec![poisson::constant(sample)],
            Self::NegativeBinomial => negative_binomial::constant(sample).to_vec(),
            Self::Gamma => gamma::constant(sample).to_vec(),
            Self::Hurdle => hurdle::constant(sample),
        }
    }
}

/// How many outputs the heads read between them.
pub fn outputs(heads: &[Likelihood]) -> usize {
    heads.iter().map(Likelihood::outputs).sum()
}

/// Whether `output` helps to decide a mean or a class, and not just the noise.
pub fn is_mean_output(heads: &[Likelihood], output: usize) -> bool {
    let mut roles = heads.iter().flat_map(|head| (0..head.outputs()).map(|own| own < head.mean_outputs()));
    roles.nth(output).unwrap_or(false)
}

/// The outputs of the best constant model. Dispersions match the variance, and a mixture starts near one Gaussian.
pub fn initial_biases(heads: &[Likelihood], data: &Data) -> Vec<f32> {
    let constants = heads.iter().enumerate().map(|(target, head)| head.constant(&Sample { data, target }));
    constants.flatten().map(|output| output as f32).collect()
}

/// One target's values, for fitting a constant.
struct Sample<'a> {
    data: &'a Data,
    target: usize,
}

impl Sample<'_> {
    /// The weighted sum of `term(y, exposure)`.
    fn sum(&self, term: impl Fn(f64, f64) -> f64) -> f64 {
        let weighted = |(row, &y): (usize, &f32)| {
            f64::from(self.data.weight(row)) * term(y.into(), f64::from(self.data.offset(row)).exp())
        };
        self.data.y.column(self.target).iter().enumerate().map(weighted).sum()
    }

    fn mean(&self, term: impl Fn(f64, f64) -> f64) -> f64 {
        self.sum(term) / self.sum(|_, _| 1.0).max(f64::MIN_POSITIVE)
    }
}
