//! The column to predict: choosing its family, encoding it, and reading predictions back in its own units.

mod choose;
mod codes;
mod durations;
mod family;
mod forecast;
mod labels;
mod levels;
mod offset;
mod prepare;
mod profile;
mod roles;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use slabnet_engine::{
    likelihood::Likelihood,
    posterior::{limits::Limits, predictive::Calibration},
};

pub(crate) use crate::options::Family;
use crate::{
    error::Result,
    table::{Kind, Table},
};
pub(crate) use durations::kaplan_meier;
pub(crate) use forecast::{ABOVE_FITTED, Forecast, forecasts};
pub(crate) use labels::Labels;
pub(crate) use offset::{Offset, unexposed};
pub(crate) use prepare::{LARGEST_RAW, Prepared, prepare};
pub(crate) use roles::{numbers, row_weights, weights};

/// What a fitting method can learn about the noise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Noise {
    /// Its size and shape, row by row.
    Learned,
    /// One level for all rows.
    Constant,
    /// Nothing: the method minimises a fixed loss, and held-out residuals give the intervals.
    Residual,
}

/// Where a target's intervals come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Intervals {
    /// The draws and the noise that they learned, calibrated on held-out rows.
    Calibrated,
    /// The draws and the noise that the user fixed.
    FixedNoise,
    /// The residuals of held-out rows.
    Residuals,
    /// Nowhere: a compact model knows only the mean.
    Absent,
}

/// All that a model knows about one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Target {
    pub name: String,
    pub likelihood: Likelihood,
    /// The user's value is `center + scale * y`, where y is what the likelihood describes.
    pub center: f64,
    pub scale: f64,
    /// Empty for a numeric target.
    pub labels: Labels,
    /// For a duration, the column that says whether it ended in the event.
    pub event: Option<String>,
    /// The cells of that column that mean an event. Without any, it holds truth values.
    pub event_values: Vec<String>,
    pub intervals: Intervals,
    pub calibration: Calibration,
    /// What each draw is truncated to.
    pub limits: Limits,
    /// Whether it cannot leave the range from 0 to 1.
    pub is_share: bool,
}

impl Target {
    pub fn family(&self) -> Family {
        Family::of(self.likelihood)
    }

    /// The classes as the user spelled them. A numeric target has none.
    pub fn labels(&self) -> &[String] {
        &self.labels.spellings
    }

    /// Of two classes, the one that scores, effects and constraints are about.
    pub fn positive(&self) -> Option<&String> {
        if let [_, second] = self.labels() { Some(second) } else { None }
    }

    /// How to read the target's column in a file to score.
    pub fn kind(&self) -> Kind {
        if self.likelihood.is_classes() { self.labels.kind() } else { Kind::Number }
    }

    /// Where the intervals come from, in words. Classes have none.
    pub fn interval_source(&self) -> &'static str {
        match (self.intervals, self.calibration.rows) {
            _ if self.likelihood.is_classes() => "none",
            _ if self.likelihood.is_duration() => "the posterior",
            (Intervals::Absent, _) => "none, as the model is compact",
            (Intervals::FixedNoise, _) => "the draws and the noise given by --noise",
            (Intervals::Calibrated, 0) => "the posterior, with too few held-out rows to calibrate it",
            (Intervals::Calibrated, _) => "the posterior, calibrated on held-out rows",
            (Intervals::Residuals, 0) => "the spread of the target, as no rows were held out",
            (Intervals::Residuals, _) => "held-out residuals",
        }
    }

    /// Whether it is a number of which only the mean is known.
    pub fn is_mean_only(&self) -> bool {
        self.intervals == Intervals::Absent && !self.likelihood.is_classes()
    }

    /// Whether the two differ only in what their fits found, so that their draws can be pooled.
    pub fn agrees_with(&self, other: &Self) -> bool {
        *self == Self { calibration: self.calibration, limits: self.limits, ..other.clone() }
    }

    /// The same target under the simplest likelihood with the same link, which has no outputs for noise.
    pub fn for_baseline(&self) -> Self {
        Self { likelihood: self.likelihood.baseline(), calibration: Calibration::default(), ..self.clone() }
    }

    /// Whether its parts fit together, as those read from a file may not.
    pub fn is_valid(&self) -> bool {
        let scaled = self.center.is_finite() && self.scale.is_finite() && self.scale > 0.0;
        self.likelihood.is_valid()
            && scaled
            && self.event.is_some() == self.likelihood.is_duration()
            && self.limits.is_valid(self.likelihood)
            && self.labels.is_valid(self.likelihood.classes())
            && self.calibration.is_valid()
    }

    /// The target in each row of `table`, as the likelihood describes it. A blank is NaN, and a label that the
    /// model does not know is the index after the last. A duration that is censored has a minus sign.
    pub fn observed(&self, table: &Table) -> Result<Vec<f64>> {
        if self.likelihood.is_classes() {
            return self.labels.indices(table, &self.name);
        }
        if let (Likelihood::Survival { curve, .. }, Some(event)) = (&self.likelihood, &self.event) {
            return self.durations(table, event, curve);
        }
        Ok(roles::numbers(table, &self.name)?.iter().map(|y| (y - self.center) / self.scale).collect())
    }
}
