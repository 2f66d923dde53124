//! How a network's outputs describe a target. Each likelihood has one file, which implements [`Definition`].

mod batch;
mod bernoulli;
pub(crate) mod convex;
mod definition;
mod gamma;
mod gaussian;
mod hazard;
mod heads;
mod hurdle;
mod link;
pub(crate) mod marginal;
mod means;
mod mixture;
mod negative_binomial;
mod normal;
mod ordinal;
mod poisson;
mod softmax;
pub(crate) mod special;
mod steady;
mod survival;
#[cfg(test)]
mod tests;
mod tweedie;

use serde::{Deserialize, Serialize};

pub(crate) use batch::add_losses;
pub use batch::{loss, losses, slopes, slopes_at};
use definition::{Definition, Properties};
pub use definition::{Observed, Support};
pub use hazard::Curve;
pub use heads::{Head, Heads};
pub use link::Link;
pub use ordinal::{LOG_GAP, gap_in_cut};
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
    NegativeBinomial {
        /// It is added to 1 / α. With α free to grow, zeros would be likely under any mean, however large.
        least_shape: f32,
    },
    /// A narrow and a wide gamma distribution, each with a variance of α times its squared mean. Outputs: the log
    /// mean of the two together, the narrow one's log α, then the log of the wide one's factor on the mean, the
    /// log of its extra α, and its log odds plus 3.
    Gamma,
    /// Zero, or else an amount as for `Gamma`. Outputs: those of `Gamma`, with the log odds of a nonzero amount second.
    Hurdle,
    /// A Poisson number of gamma amounts. Outputs: the log mean of their total and a shift of an amount's log size.
    /// Then, for all rows: that log size, the log odds of the share of the log mean that it follows, and its log α.
    Tweedie {
        /// The first output of a typical row.
        log_rate: f32,
    },
    /// Classes in order. Outputs: the centre of a logistic variable, and the log gaps between the cuts that part it.
    Ordinal {
        /// At least two.
        classes: usize,
    },
    /// A duration that may be censored. Outputs: its delay and the log steepness of its curve. Then, for all rows, how
    /// the curve departs from the table's own.
    Survival {
        /// The table's own curve.
        curve: Curve,
        /// Without this it has only the first output, as a baseline does.
        flexible: bool,
    },
}

impl Likelihood {
    /// Puts a question to its file.
    #[inline(always)]
    pub(crate) fn ask<T>(&self, question: impl FnOnce(&dyn Definition) -> T) -> T {
        match *self {
            Self::Gaussian { sd } => question(&gaussian::Gaussian { sd }),
            Self::Normal { floor } => question(&normal::Normal { floor }),
            Self::Mixture { floor } => question(&mixture::Mixture { floor }),
            Self::Bernoulli => question(&bernoulli::Bernoulli),
            Self::Softmax { classes } => question(&softmax::Softmax { classes }),
            Self::Poisson => question(&poisson::Poisson),
            Self::NegativeBinomial { least_shape } => {
                question(&negative_binomial::NegativeBinomial { least_shape })
            }
            Self::Gamma => question(&gamma::Gamma),
            Self::Hurdle => question(&hurdle::Hurdle),
            Self::Tweedie { log_rate } => question(&tweedie::Tweedie { log_rate }),
            Self::Ordinal { classes } => question(&ordinal::Ordinal { classes }),
            Self::Survival { ref curve, flexible } => question(&survival::Survival { curve, flexible }),
        }
    }

    #[inline]
    pub(crate) fn properties(&self) -> Properties {
        self.ask(|it| it.properties())
    }

    /// How many outputs it reads.
    pub fn outputs(&self) -> usize {
        let counts = self.properties().outputs;
        counts.mean + counts.noise + counts.shared
    }

    /// How many leading outputs decide the mean or the classes.
    pub fn mean_outputs(&self) -> usize {
        self.properties().outputs.mean
    }

    /// The values that the target can take.
    pub fn support(&self) -> Support {
        self.properties().support
    }

    /// How the outputs give the mean or the classes.
    pub fn link(&self) -> Link {
        self.properties().link
    }

    /// The likelihood of the constant and linear models that a fit is compared with.
    pub fn baseline(&self) -> Self {
        self.properties().baseline
    }

    /// The number of classes, or zero for a numeric target.
    pub fn classes(&self) -> usize {
        if let Support::Classes(classes) = self.support() { classes } else { 0 }
    }

    /// Whether the target is a class.
    pub fn is_classes(&self) -> bool {
        self.classes() > 0
    }

    /// Whether the target is a whole number of events.
    pub fn is_count(&self) -> bool {
        self.support() == Support::Counts
    }

    /// Whether the target is a duration that may be censored.
    pub fn is_duration(&self) -> bool {
        self.support() == Support::Durations
    }

    /// Whether the target is a number that is seen whole: neither a class nor a duration.
    pub fn is_number(&self) -> bool {
        !self.is_classes() && !self.is_duration()
    }

    /// Whether it learns its noise above a floor.
    pub fn has_floor(&self) -> bool {
        self.ask(|it| it.with_floor(0.0)).is_some()
    }

    /// Raises the noise floor to `least`, where there is one.
    pub fn with_floor(self, least: f32) -> Self {
        self.ask(|it| it.with_floor(least)).unwrap_or(self)
    }

    /// The standard deviation of the noise, where that is fixed.
    pub fn known_sd(&self) -> Option<f32> {
        self.ask(|it| it.known_sd())
    }

    /// Whether it has noise but no output for it, so that only a calibration's factor can change it.
    pub fn takes_noise_factor(&self) -> bool {
        self.is_number() && self.outputs() == self.mean_outputs()
    }

    /// Whether its fields are usable, as those read from a file may not be.
    pub fn is_valid(&self) -> bool {
        self.ask(|it| it.is_valid())
    }

    /// The log density of a value, or its log probability where it has one.
    pub fn log_density(&self, outputs: &[f64], observed: Observed) -> f64 {
        self.ask(|it| it.log_density(outputs, observed))
    }

    /// See [`Link::mean`].
    pub fn mean(&self, outputs: &[f64], offset: f64) -> f64 {
        self.link().mean(outputs, offset)
    }

    /// See [`Link::probabilities`].
    pub fn probabilities(&self, outputs: &[f64], probabilities: &mut [f64]) {
        self.link().probabilities(outputs, probabilities);
    }

    /// Multiplies the noise by e^`amount`, or divides log odds by that, through the `biases` and `weights` of its
    /// own output units.
    pub fn widen(&self, biases: &mut [f32], weights: &mut [f32], amount: f32) {
        self.ask(|it| it.widen(biases, weights, amount));
    }
}
