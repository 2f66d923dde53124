//! What a likelihood's file must say, and the words that it says it in.

use super::batch::{Rows, Runs};
pub(super) use super::{Likelihood, convex::Loss, link::Link, marginal::Marginal};
use crate::base::data::Data;

/// All that a likelihood decides. [`Likelihood`] documents the methods that it passes on.
pub(crate) trait Definition {
    fn properties(&self) -> Properties;

    fn log_density(&self, outputs: &[f64], observed: Observed) -> f64;

    /// Adds the negative log density of each of `rows` to its loss. The commonest likelihoods do so on vectors.
    fn add_losses(&self, rows: Rows, losses: &mut [f64]) {
        let Outputs { mean, noise, shared } = self.properties().outputs;
        rows.add_exact(
            mean + noise + shared,
            |outputs, observed| self.log_density(outputs, observed),
            losses,
        );
    }

    /// Writes the slopes of the negative log density, all finite.
    fn slopes(&self, runs: Runs);

    /// The outputs of a good constant model.
    fn constant(&self, sample: &Sample) -> Vec<f64>;

    fn widen(&self, biases: &mut [f32], weights: &mut [f32], amount: f32);

    /// Its average over draws. See [`Likelihood::takes_noise_factor`].
    fn marginal(&self, noise_factor: f64) -> Box<dyn Marginal>;

    /// The log density under a noise factor, for a likelihood that takes one.
    fn log_density_with(&self, _noise_factor: f64, outputs: &[f64], observed: Observed) -> f64 {
        self.log_density(outputs, observed)
    }

    fn with_floor(&self, _least: f32) -> Option<Likelihood> {
        None
    }

    /// The output that gives the log odds of an outlier, where the noise may have none.
    fn outlier_odds(&self) -> Option<usize> {
        None
    }

    fn known_sd(&self) -> Option<f32> {
        None
    }

    /// A likelihood with fields checks them here.
    fn is_valid(&self) -> bool {
        true
    }
}

pub(crate) struct Properties {
    pub outputs: Outputs,
    pub support: Support,
    pub link: Link,
    /// What the convex methods fit the mean by. They leave the noise to held-out rows, and cannot fit without one.
    pub loss: Option<Loss>,
    /// It has the same scale and no outputs for noise.
    pub baseline: Likelihood,
}

/// How many outputs play each part, in the order of [`Head`](super::Head).
pub(crate) struct Outputs {
    pub mean: usize,
    pub noise: usize,
    pub shared: usize,
}

/// The values that a target can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// Any number.
    Real,
    /// Numbers above zero.
    Positive,
    /// Those, and a mass at zero.
    NonNegative,
    /// Whole numbers from zero up.
    Counts,
    /// The indices of this many classes.
    Classes(usize),
    /// Numbers above zero, where −y stands for any duration longer than y.
    Durations,
}

impl Support {
    /// Whether `y` can occur.
    pub fn contains(self, y: f64) -> bool {
        match self {
            Self::Real => true,
            Self::Positive => y > 0.0,
            Self::NonNegative => y >= 0.0,
            Self::Durations => y != 0.0,
            Self::Counts | Self::Classes(_) => self.has_atom(y),
        }
    }

    /// Whether `y` has a probability to itself, and not a density.
    pub fn has_atom(self, y: f64) -> bool {
        match self {
            Self::Real | Self::Positive | Self::Durations => false,
            Self::NonNegative => y == 0.0,
            Self::Counts => y >= 0.0 && y.fract() == 0.0,
            Self::Classes(classes) => Self::Counts.has_atom(y) && y < classes as f64,
        }
    }
}

/// All that a likelihood reads of one row.
#[derive(Clone, Copy, Debug)]
pub struct Observed {
    /// The target.
    pub y: f64,
    /// Added to a log mean, or to the log odds of two classes.
    pub offset: f64,
}

impl Observed {
    /// What `data` has for `target` in `row`.
    pub fn new(data: &Data, target: usize, row: usize) -> Self {
        Self { y: data.y.column(target)[row].into(), offset: data.offset(row).into() }
    }
}

/// One target's values, for fitting a constant.
pub(crate) struct Sample<'a> {
    pub data: &'a Data,
    pub target: usize,
}

impl Sample<'_> {
    /// The weighted sum of `term(y, exposure)`.
    pub fn sum(&self, term: impl Fn(f64, f64) -> f64) -> f64 {
        let weighted = |row: usize| {
            let Observed { y, offset } = Observed::new(self.data, self.target, row);
            f64::from(self.data.weight(row)) * term(y, offset.exp())
        };
        (0..self.data.rows()).map(weighted).sum()
    }

    pub fn mean(&self, term: impl Fn(f64, f64) -> f64) -> f64 {
        self.sum(term) / self.sum(|_, _| 1.0).max(f64::MIN_POSITIVE)
    }
}
