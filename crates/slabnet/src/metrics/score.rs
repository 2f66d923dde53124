//! The figures that scoring gives.

use serde::{Deserialize, Serialize};

use crate::encode::targets::Target;

/// Scores on rows that the scored draws had not seen.
///
/// Each row is predicted by the chains that left it out. The saved model averages all chains and has seen
/// every row, so it tends to do a little better.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HeldOut {
    /// The rows that were scored.
    pub rows: usize,
    /// The model's score.
    pub model: Score,
    /// That of the mean, or of the classes' shares.
    pub constant: Score,
    /// That of a ridge regression: linear, logistic or log-linear, as suits the family.
    pub linear: Score,
    /// With `--order` and an amount, that of the value a season before, or else of the last one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub naive: Option<Score>,
}

/// How well predictions match what happened. Each figure is a weighted mean over rows, in the target's units.
///
/// A figure that does not apply is `None`, and is left out of JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Score {
    /// The target or the group that this is about, in `targets` and `groups`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// With two classes, the one that `average_precision` is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub positive: Option<String>,
    /// The rows that were scored.
    pub rows: usize,
    /// The log density or log probability of the truth: higher is better. Several targets add up.
    /// It is `None` for a baseline but that of a duration, and if the family rules out a value that happened.
    pub log_likelihood: Option<f64>,
    /// The root mean squared error of the predicted mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// The mean absolute error of the predicted mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mae: Option<f64>,
    /// The continuous ranked probability score, which is to a distribution what `mae` is to one number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crps: Option<f64>,
    /// The share of rows within their central 90% interval, ends included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage_90: Option<f64>,
    /// For counts, the Poisson deviance of the predicted mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub poisson_deviance: Option<f64>,
    /// Minus the natural log of the true class's probability, taken as at least 1e-15.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_loss: Option<f64>,
    /// The share of rows whose most probable class is the true one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f64>,
    /// The area under the ROC curve, if there are two classes and both occur.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auc: Option<f64>,
    /// The predicted total over the observed one, for a number that is never negative.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub balance: Option<f64>,
    /// For counts and amounts, the Tweedie deviance of power 1.5 of the predicted rate, weighted by exposure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tweedie_deviance: Option<f64>,
    /// For counts and amounts, twice the area between the diagonal and the Lorenz curve of the observed total
    /// over the exposure, with rows in order of their predicted rate. It is 0 for a constant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gini: Option<f64>,
    /// With two classes: the precision at each row of the `positive` one, in order of its probability, as a mean over those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub average_precision: Option<f64>,
    /// The squared error of the probabilities: that of one of two classes, or the sum over more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brier: Option<f64>,
    /// For durations, Harrell's index: of two rows, how often the one known to end first has the shorter median.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub concordance: Option<f64>,
    /// When a forecast of an amount is scored, the errors of its series' value a season before in the same table, or
    /// else of the last one there. A row with no earlier one is left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub naive: Option<Box<Score>>,
    /// With several targets, the figures of each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<Score>,
    /// When scoring by a column, the figures for each of its values.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Score>,
    /// Rows that were left out, and anything else that bears on the figures.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Score {
    /// The figures that apply, each with its name in JSON.
    pub fn metrics(&self) -> Vec<(&'static str, f64)> {
        let all = [
            ("rmse", self.rmse),
            ("mae", self.mae),
            ("crps", self.crps),
            ("poisson_deviance", self.poisson_deviance),
            ("coverage_90", self.coverage_90),
            ("log_loss", self.log_loss),
            ("accuracy", self.accuracy),
            ("auc", self.auc),
            ("log_likelihood", self.log_likelihood),
            ("balance", self.balance),
            ("tweedie_deviance", self.tweedie_deviance),
            ("gini", self.gini),
            ("average_precision", self.average_precision),
            ("brier", self.brier),
            ("concordance", self.concordance),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    /// The same, naming the positive class of each of its `targets`.
    pub(crate) fn about(mut self, targets: &[Target]) -> Self {
        self.by_target_mut()
            .iter_mut()
            .zip(targets)
            .for_each(|(own, target)| own.positive = target.positive().cloned());
        self
    }

    /// The same with each figure that ranks rows as its mean over `folds`, where any has it. Each fold has its own fit,
    /// whose level leans away from that fold's rows, so a ranking across folds is biased.
    pub(crate) fn ranked_within(mut self, folds: &[Self]) -> Self {
        let ranking = |score: &Self| [score.auc, score.average_precision, score.gini, score.concordance];
        for (target, own) in self.by_target_mut().iter_mut().enumerate() {
            let pooled = ranking(own);
            [own.auc, own.average_precision, own.gini, own.concordance] = std::array::from_fn(|figure| {
                let folds = folds.iter().filter_map(|fold| fold.by_target().get(target));
                // A fold of one class has a precision, but nothing to rank.
                let ranked = folds.filter(|fold| fold.auc.is_some() || fold.average_precision.is_none());
                let found = ranked.filter_map(|fold| Some((ranking(fold)[figure]?, fold.rows as f64)));
                let (sum, rows) =
                    found.fold((0.0, 0.0), |all, (value, rows)| (all.0 + rows * value, all.1 + rows));
                pooled[figure].map(|pooled| if rows > 0.0 { sum / rows } else { pooled })
            });
        }
        self
    }

    pub(crate) fn by_target_mut(&mut self) -> &mut [Score] {
        if self.targets.is_empty() { std::slice::from_mut(self) } else { &mut self.targets }
    }

    /// The score of each target: this one if there is only one.
    pub fn by_target(&self) -> &[Score] {
        if self.targets.is_empty() { std::slice::from_ref(self) } else { &self.targets }
    }
}
