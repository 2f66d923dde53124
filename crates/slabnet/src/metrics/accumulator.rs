//! From what happened in each row to a [`Score`], as a running total.

use super::{
    Score,
    concordance::{Outcome, concordance},
    ranking::Ranking,
};
use crate::encode::targets::{Family, Forecast, Target};

/// A class that a model rules out, or has never seen, costs this much and no more.
const LEAST_PROBABILITY: f64 = 1e-15;

/// A number and its prediction, in the target's units.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Amount {
    pub observed: f64,
    pub predicted: f64,
    pub exposure: f64,
}

impl Amount {
    /// `y` is as [`Target::observed`] gives it.
    pub fn of(forecast: &Forecast, y: f64) -> Self {
        let Target { center, scale, .. } = *forecast.target;
        Self { observed: center + scale * y, predicted: forecast.mean(), exposure: forecast.offset.exposure }
    }

    /// The prediction per unit of exposure.
    pub fn rate(self) -> f64 {
        self.predicted / self.exposure
    }

    /// The Tweedie deviance of power 1.5 of that rate, times the exposure.
    fn tweedie_deviance(self) -> f64 {
        4.0 * (self.predicted.sqrt() - self.observed.sqrt()).powi(2) / self.rate().sqrt()
    }
}

/// How one forecast fared, in the target's units. What was not measured is `None`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RowScore {
    pub log_likelihood: Option<f64>,
    pub error: Option<f64>,
    pub crps: Option<f64>,
    pub covered: Option<bool>,
    pub deviance: Option<f64>,
    pub amount: Option<Amount>,
    tweedie_deviance: Option<f64>,
    log_loss: Option<f64>,
    correct: Option<bool>,
    /// With two classes: the log odds of the second, and whether it happened.
    ranked: Option<(f64, bool)>,
    brier: Option<f64>,
    /// A duration, with a minus sign if it is censored, and its predicted median.
    lasted: Option<(f64, f64)>,
}

impl RowScore {
    /// Judges the mean or the class probabilities alone. `y` is as [`Target::observed`] gives it.
    pub fn of_point(forecast: &Forecast, y: f64) -> Self {
        let target = forecast.target;
        if target.likelihood.is_duration() {
            // Narrowing lets durations tie again after the scales of different folds.
            let lasted = Some((f64::from((target.scale * y) as f32), forecast.mean()));
            // A probability, unlike a density, has no units.
            let units = if y > 0.0 { target.scale.ln() } else { 0.0 };
            let log_likelihood = Some(forecast.predictive.log_density(y) - units);
            return Self { log_likelihood, lasted, ..Self::default() };
        }
        if target.likelihood.is_classes() {
            let (class, probabilities) = (y as usize, forecast.probabilities());
            let probability = probabilities.get(class).map_or(0.0, |&own| own).max(LEAST_PROBABILITY);
            let ranked = match *probabilities {
                [first, second] if class < 2 => Some((second.ln() - first.ln(), class == 1)),
                _ => None,
            };
            let (log_loss, correct) = (Some(-probability.ln()), Some(forecast.class() == class));
            let squares: f64 = probabilities.iter().map(|own| own * own).sum();
            let errors = (squares - 2.0 * probabilities.get(class).unwrap_or(&0.0) + 1.0).max(0.0);
            let brier = Some(if probabilities.len() == 2 { errors / 2.0 } else { errors });
            return Self { log_loss, correct, ranked, brier, ..Self::default() };
        }
        let mean = forecast.predictive.mean();
        let deviance = (target.family() == Family::Count)
            .then(|| 2.0 * (mean - y + if y == 0.0 { 0.0 } else { y * (y / mean).ln() }));
        let amount = Some(Amount::of(forecast, y));
        let tweedie_deviance =
            amount.filter(|_| target.likelihood.link().is_log()).map(Amount::tweedie_deviance);
        Self { error: Some(target.scale * (mean - y)), deviance, amount, tweedie_deviance, ..Self::default() }
    }

    /// The figure that best judges a mean of its family. An error is squared in units of `scale`.
    pub fn loss(&self, scale: f64) -> f64 {
        let squared_error = self.error.map(|error| (error / scale).powi(2));
        let of_mean = self.log_loss.or(self.deviance).or(self.tweedie_deviance).or(squared_error);
        of_mean.or(self.log_likelihood.map(|it| -it)).unwrap_or(f64::NAN)
    }

    /// Adds the log likelihood. For a number it comes from `log_density`, in the units of the likelihood.
    pub fn with_likelihood(self, target: &Target, y: f64, log_density: impl FnOnce() -> f64) -> Self {
        let log_likelihood = match target.family() {
            Family::Class | Family::Ordinal => {
                return Self { log_likelihood: self.log_loss.map(|loss| -loss), ..self };
            }
            Family::Survival => return self,
            Family::Count if y < 0.0 || y.fract() != 0.0 => f64::NEG_INFINITY,
            // A probability, unlike a density, has no units.
            Family::ZeroHeavy | Family::Tweedie if y == 0.0 => log_density(),
            _ => log_density() - target.scale.ln(),
        };
        Self { log_likelihood: Some(log_likelihood), ..self }
    }

    /// Judges the whole distribution.
    pub fn of(forecast: &Forecast, y: f64) -> Self {
        let Forecast { target, predictive, .. } = forecast;
        if target.is_mean_only() {
            return Self::of_point(forecast, y);
        }
        let mut score = Self::of_point(forecast, y).with_likelihood(target, y, || predictive.log_density(y));
        if score.amount.is_some() {
            score.crps = Some(target.scale * predictive.crps(y));
            score.covered = Some((forecast.bare_quantile(0.05)..=forecast.bare_quantile(0.95)).contains(&y));
        }
        score
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Mean {
    sum: f64,
    weight: f64,
}

impl Mean {
    fn add(&mut self, value: Option<impl Into<f64>>, weight: f64) {
        if let Some(value) = value {
            self.sum += weight * value.into();
            self.weight += weight;
        }
    }

    fn get(self) -> Option<f64> {
        Some(self.sum / self.weight).filter(|mean| mean.is_finite())
    }
}

/// The running totals of one target.
#[derive(Clone, Debug, Default)]
struct Totals {
    rows: usize,
    log_likelihood: Mean,
    /// Errors are squared in this unit, lest they overflow or vanish.
    unit: f64,
    squared_error: Mean,
    absolute_error: Mean,
    crps: Mean,
    covered: Mean,
    deviance: Mean,
    log_loss: Mean,
    correct: Mean,
    ranking: Ranking,
    brier: Mean,
    outcomes: Vec<Outcome>,
    /// In `unit`s.
    observed: f64,
    predicted: f64,
    has_negatives: bool,
    tweedie_deviance: Mean,
    lorenz: Ranking,
}

/// The running totals of every target.
#[derive(Clone, Debug)]
pub(crate) struct Accumulator {
    rows: usize,
    totals: Vec<Totals>,
}

impl Accumulator {
    pub fn new(targets: &[Target]) -> Self {
        let totals = targets.iter().map(|target| Totals { unit: target.scale, ..Totals::default() });
        Self { rows: 0, totals: totals.collect() }
    }

    /// Adds a row, with a score for each target that it has.
    pub fn add(&mut self, scores: impl IntoIterator<Item = Option<RowScore>>, weight: f64) {
        self.rows += 1;
        for (totals, score) in self.totals.iter_mut().zip(scores) {
            let Some(score) = score else { continue };
            totals.rows += 1;
            totals.log_likelihood.add(score.log_likelihood, weight);
            totals.squared_error.add(score.error.map(|error| (error / totals.unit).powi(2)), weight);
            totals.absolute_error.add(score.error.map(f64::abs), weight);
            totals.crps.add(score.crps, weight);
            totals.covered.add(score.covered, weight);
            totals.deviance.add(score.deviance, weight);
            totals.log_loss.add(score.log_loss, weight);
            totals.correct.add(score.correct, weight);
            totals.brier.add(score.brier, weight);
            totals.outcomes.extend(score.lasted.map(|(duration, predicted)| Outcome {
                duration,
                predicted,
                weight,
            }));
            if let Some((log_odds, second)) = score.ranked {
                totals.ranking.add(log_odds, [!second, second].map(|it| weight * f64::from(it)));
            }
            let Some(amount @ Amount { observed, predicted, exposure }) = score.amount else { continue };
            totals.observed += weight * (observed / totals.unit);
            totals.predicted += weight * (predicted / totals.unit);
            // Centring a zero and back leaves a little rounding.
            totals.has_negatives |= observed < -1e-5 * totals.unit;
            if let Some(deviance) = score.tweedie_deviance {
                totals.tweedie_deviance.add(Some(deviance / exposure), weight * exposure);
                // Rates that are equal but for rounding must tie.
                let log_rate = (1e6 * (amount.rate() / totals.unit).ln()).round() / 1e6;
                totals.lorenz.add(log_rate, [weight * exposure, weight * (observed / totals.unit)]);
            }
        }
    }

    pub fn finish(self, targets: &[Target]) -> Score {
        let score = |(mut totals, target): (Totals, &Target)| Score {
            name: (targets.len() > 1).then(|| target.name.clone()),
            positive: target.positive().cloned(),
            rows: totals.rows,
            log_likelihood: totals.log_likelihood.get(),
            rmse: totals.squared_error.get().map(|mean| totals.unit * mean.sqrt()),
            mae: totals.absolute_error.get(),
            crps: totals.crps.get(),
            coverage_90: totals.covered.get(),
            poisson_deviance: totals.deviance.get(),
            log_loss: totals.log_loss.get(),
            accuracy: totals.correct.get(),
            auc: totals.ranking.area(),
            balance: (!totals.has_negatives && totals.observed > 1e-5)
                .then(|| totals.predicted / totals.observed),
            tweedie_deviance: totals.tweedie_deviance.get(),
            gini: totals.lorenz.area().filter(|_| !totals.has_negatives).map(|area| 2.0 * area - 1.0),
            average_precision: totals.ranking.average_precision(),
            brier: totals.brier.get(),
            concordance: concordance(totals.outcomes),
            ..Score::default()
        };
        let mut targets: Vec<Score> = self.totals.into_iter().zip(targets).map(score).collect();
        if targets.len() == 1 {
            return targets.remove(0);
        }
        let log_likelihood = targets.iter().map(|score| score.log_likelihood).sum();
        Score { rows: self.rows, log_likelihood, targets, ..Score::default() }
    }
}
