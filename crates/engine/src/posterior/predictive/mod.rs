//! The predictive distribution of one row: the average of every draw's likelihood, then calibrated.

mod amounts;
mod calibration;
mod counts;
mod crps;
mod gaussians;
mod solve;
mod standard_normal;
#[cfg(test)]
mod tests;

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::{base::random::Random, likelihood::Likelihood};
use amounts::Amounts;
pub use calibration::{Calibration, Placement};
use counts::Counts;
use gaussians::Gaussians;

/// How much of a mixture's wide part counts towards the noise: nearly all, unless its `share` is under 0.2%.
///
/// Where the noise has no outliers that share shrinks, and then nothing in the data limits the part's width.
#[inline(always)]
fn credence(share: f32) -> f32 {
    let square = (share / 0.002) * (share / 0.002);
    square * square / (1.0 + square * square)
}

/// The mean of one draw's likelihood, and its variance less what [`credence`] discounts.
#[derive(Clone, Copy, Debug)]
struct Moments {
    mean: f64,
    variance: f64,
}

/// The uncalibrated distribution. Its levels are normal scores, Φ⁻¹(u), which keep their digits in both tails.
enum Form {
    Gaussians(Gaussians),
    Amounts(Amounts),
    Counts(Counts),
    Classes,
}

/// The predictive distribution of one target. It keeps its memory from row to row.
pub struct Predictive {
    likelihood: Likelihood,
    calibration: Calibration,
    /// For Poisson draws that stand as negative binomial ones: the log of the variance to add per unit of mean.
    log_excess: Option<f64>,
    /// One draw after another.
    outputs: Vec<f64>,
    offset: f64,
    moments: Vec<Moments>,
    probabilities: Vec<f64>,
    form: Form,
}

impl Predictive {
    /// A distribution that has yet to be [`set`](Self::set).
    pub fn new(likelihood: Likelihood, calibration: Calibration) -> Self {
        let form = match likelihood {
            Likelihood::Bernoulli | Likelihood::Softmax { .. } => Form::Classes,
            Likelihood::Poisson | Likelihood::NegativeBinomial => Form::Counts(Counts::default()),
            Likelihood::Gamma | Likelihood::Hurdle => Form::Amounts(Amounts::default()),
            _ => Form::Gaussians(Gaussians::default()),
        };
        let widened = likelihood == Likelihood::Poisson && calibration.noise > 1.0;
        let log_excess = widened.then(|| (calibration.noise.powi(2) - 1.0).ln());
        let likelihood = calibration.rescale(likelihood);
        let (outputs, moments, probabilities) = Default::default();
        Self { likelihood, calibration, log_excess, outputs, offset: 0.0, moments, probabilities, form }
    }

    /// Moves to another row. Each of the `draws`, of which there must be one, starts with this target's outputs.
    pub fn set<'a>(&mut self, draws: impl IntoIterator<Item = &'a [f64]>, offset: f64) {
        let (likelihood, width) = (self.likelihood, self.likelihood.outputs());
        self.offset = offset;
        self.outputs.clear();
        for draw in draws {
            match self.log_excess {
                Some(log_excess) => self.outputs.extend([draw[0], log_excess - draw[0] - offset]),
                None => self.outputs.extend_from_slice(&draw[..width]),
            }
        }
        self.moments.clear();
        match &mut self.form {
            Form::Gaussians(form) => form.set(likelihood, &self.outputs, &mut self.moments),
            Form::Amounts(form) => form.set(likelihood, &self.outputs, offset, &mut self.moments),
            Form::Counts(form) => form.set(likelihood, &self.outputs, offset, &mut self.moments),
            Form::Classes => self.average_probabilities(),
        }
    }

    fn average_probabilities(&mut self) {
        let mut own = vec![0.0; self.likelihood.classes()];
        self.probabilities.clone_from(&own);
        let draws = self.draws();
        for outputs in self.outputs.chunks_exact(self.likelihood.outputs()) {
            self.likelihood.probabilities(outputs, &mut own);
            self.probabilities.iter_mut().zip(&own).for_each(|(total, own)| *total += own);
        }
        self.probabilities.iter_mut().for_each(|total| *total /= draws as f64);
    }

    /// The number of draws.
    pub fn draws(&self) -> usize {
        self.outputs.len() / self.likelihood.outputs()
    }

    /// The probability of each class. A numeric target has none.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }

    /// The mean, which calibration leaves alone. For classes it is the mean index.
    pub fn mean(&self) -> f64 {
        match self.form {
            Form::Classes => self.probabilities.iter().enumerate().map(|(class, p)| class as f64 * p).sum(),
            _ => self.average(|draw| draw.mean),
        }
    }

    /// The standard deviation of the draws' means.
    pub fn sd_model(&self) -> f64 {
        let mean = self.mean();
        self.average(|draw| (draw.mean - mean).powi(2)).sqrt()
    }

    /// The median of the draws' noise sds. Their mean would be ruled by the few draws with a wild tail.
    pub fn sd_noise(&self) -> f64 {
        let mut variances: Vec<f64> = self.moments.iter().map(|draw| draw.variance).collect();
        match variances.len() {
            0 => 0.0,
            draws => variances.select_nth_unstable_by(draws / 2, f64::total_cmp).1.sqrt(),
        }
    }

    fn average(&self, term: impl Fn(&Moments) -> f64) -> f64 {
        self.moments.iter().map(term).sum::<f64>() / self.draws() as f64
    }

    /// The log density at `y`, or the log probability where `y` has one.
    pub fn log_density(&self, y: f64) -> f64 {
        if self.calibration.keeps_levels() {
            return self.uncalibrated_log_density(y);
        }
        self.calibration.log_density(&self.place(y))
    }

    fn uncalibrated_log_density(&self, y: f64) -> f64 {
        let (mut top, mut total) = (f64::MIN, 0.0);
        for outputs in self.outputs.chunks_exact(self.likelihood.outputs()) {
            let own = self.likelihood.log_density(outputs, y, self.offset);
            total = if own > top { total * (top - own).exp() + 1.0 } else { total + (own - top).exp() };
            top = top.max(own);
        }
        top + (total / self.draws() as f64).ln()
    }

    /// Where `y` falls before calibration.
    pub fn place(&self, y: f64) -> Placement {
        let at = match &self.form {
            Form::Gaussians(form) => form.precise_score(y),
            _ => self.score(y),
        };
        let below = match &self.form {
            Form::Counts(form) => form.score(y - 1.0),
            Form::Amounts(_) if y == 0.0 => -standard_normal::FARTHEST,
            _ => at,
        };
        // Merged draws are a poor guide to the far tails.
        let reach = if matches!(self.form, Form::Gaussians(_)) { standard_normal::FARTHEST } else { 5.0 };
        Placement { below, at, reach, log_density: self.uncalibrated_log_density(y) }
    }

    /// The probability of `y` or less.
    pub fn cdf(&self, y: f64) -> f64 {
        standard_normal::cdf(self.calibration.apply(self.score(y)))
    }

    fn score(&self, y: f64) -> f64 {
        match &self.form {
            Form::Gaussians(form) => form.score(y),
            Form::Amounts(form) => form.score(y),
            Form::Counts(form) => form.score(y),
            Form::Classes => {
                standard_normal::score(self.probabilities.iter().take((y + 1.0) as usize).sum::<f64>())
            }
        }
    }

    /// The least value whose [`cdf`](Self::cdf) reaches `level`.
    pub fn quantile(&self, level: f64) -> f64 {
        self.at_score(standard_normal::score(level))
    }

    /// A random value of the target, or the index of a random class.
    pub fn sample(&self, random: &mut Random) -> f64 {
        self.at_score(random.sample(StandardNormal))
    }

    fn at_score(&self, score: f64) -> f64 {
        // The fast cdf is flat beyond a score of 10, where a search would never end.
        let score = self.calibration.invert(score).clamp(-9.0, 9.0);
        match &self.form {
            Form::Gaussians(form) => form.quantile(score),
            Form::Amounts(form) => form.quantile(score),
            Form::Counts(form) => form.quantile(score),
            Form::Classes => {
                let mut rest = standard_normal::cdf(score);
                let reached = self.probabilities.iter().position(|probability| {
                    rest -= probability;
                    rest <= 0.0
                });
                reached.unwrap_or(self.probabilities.len() - 1) as f64
            }
        }
    }

    /// The continuous ranked probability score of `y`, by a quadrature good to about 0.1%.
    pub fn crps(&self, y: f64) -> f64 {
        let [low, middle, high] = [-3.5, 0.0, 3.5].map(|score| self.at_score(score));
        match self.form {
            Form::Counts(_) if high - low < 2000.0 => crps::by_sum(|x| self.cdf(x), low, high, y),
            _ => crps::by_quadrature(|x| self.cdf(x), [low, middle, high], y),
        }
    }
}
