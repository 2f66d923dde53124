//! The values that each family takes, and the likelihood that it gives them.

use slabnet_engine::likelihood::Likelihood;

use super::{Family, Noise, profile::Profile};
use crate::{
    error::{Error, Result},
    options::FitOptions,
};

/// The log mean of a count must stay within the likelihood's bounds.
pub(super) const LARGEST_COUNT: f64 = 1e12;
/// So must that of a rate, with room for the rows to differ.
const LARGEST_LOG_RATE: f64 = 60.0;

/// One row of a numeric target.
pub(super) struct Exposed {
    pub y: f64,
    /// What its exposure and its offset multiply a rate by.
    pub exposure: f64,
    pub weight: f64,
}

impl Family {
    pub(super) fn of(likelihood: Likelihood) -> Self {
        match likelihood {
            Likelihood::Gaussian { .. } | Likelihood::Normal { .. } | Likelihood::Mixture { .. } => {
                Self::Normal
            }
            Likelihood::Bernoulli | Likelihood::Softmax { .. } => Self::Class,
            Likelihood::Poisson | Likelihood::NegativeBinomial { .. } => Self::Count,
            Likelihood::Gamma => Self::Positive,
            Likelihood::Hurdle => Self::ZeroHeavy,
            Likelihood::Tweedie { .. } => Self::Tweedie,
            Likelihood::Ordinal { .. } => Self::Ordinal,
            Likelihood::Survival { .. } => Self::Survival,
        }
    }

    /// The rule that a target of `y` breaks, if any.
    pub(super) fn refuses(self, y: f64) -> Option<&'static str> {
        let negative = (y < 0.0).then_some("only --family normal takes negative numbers");
        match self {
            Self::Auto | Self::Class | Self::Ordinal | Self::Normal => None,
            Self::Count => negative
                .or((y.fract() != 0.0)
                    .then_some("--family count needs whole numbers; use positive, zero-heavy or normal"))
                .or((y > LARGEST_COUNT).then_some("the limit for a count is 1e12; use --family positive")),
            Self::Positive => {
                negative.or((y == 0.0).then_some("--family positive needs amounts above 0; use zero-heavy"))
            }
            Self::ZeroHeavy | Self::Tweedie | Self::Survival => negative,
        }
    }

    /// For a numeric target: its likelihood, and the center and scale that take it to the likelihood's units.
    pub(super) fn likelihood(
        self,
        profile: &Profile,
        exposed: &[Exposed],
        options: &FitOptions,
        noise: Noise,
    ) -> Result<(Likelihood, f64, f64)> {
        let unit = if options.raw { 1.0 } else { profile.mean / (1.0 - profile.share(0.0)) };
        let log_rate = (rate(exposed) / if self == Self::Count { 1.0 } else { unit }).ln();
        if let Some(name) = options.exposure.as_ref().filter(|_| log_rate.abs() > LARGEST_LOG_RATE) {
            let fault = format!(
                "the exposure {name:?} is out of all proportion to the target, whose rate is {:.1e}; \
                 give it in another unit",
                rate(exposed)
            );
            return Err(Error::input(fault).with_option("exposure"));
        }
        Ok(match self {
            Self::Auto | Self::Class | Self::Ordinal | Self::Survival => {
                unreachable!("the family is chosen, and is one of plain numbers")
            }
            Self::Normal => normal(profile, options, noise)?,
            Self::Count if noise == Noise::Residual => (Likelihood::Poisson, 0.0, 1.0),
            Self::Count => (Likelihood::NegativeBinomial { least_shape: least_shape(exposed) }, 0.0, 1.0),
            Self::Positive => (Likelihood::Gamma, 0.0, unit),
            Self::ZeroHeavy => (Likelihood::Hurdle, 0.0, unit),
            Self::Tweedie => {
                let log_rate = log_rate.round().clamp(-LARGEST_LOG_RATE, LARGEST_LOG_RATE) as f32;
                (Likelihood::Tweedie { log_rate }, 0.0, unit)
            }
        })
    }
}

fn rate(rows: &[Exposed]) -> f64 {
    rows.iter().map(|it| it.weight * it.y).sum::<f64>()
        / rows.iter().map(|it| it.weight * it.exposure).sum::<f64>()
}

/// The inputs can only explain dispersion, so no row needs much more of it than the table has around one rate.
fn least_shape(rows: &[Exposed]) -> f32 {
    let rate = rate(rows);
    let excess: f64 = rows.iter().map(|it| it.weight * ((it.y - rate * it.exposure).powi(2) - it.y)).sum();
    let dispersion = excess / rows.iter().map(|it| it.weight * (rate * it.exposure).powi(2)).sum::<f64>();
    // Rounding keeps the order of the rows out of it, so that fits with different seeds can be merged.
    (-(2.0 * dispersion.max(1.0)).log2().round()).exp2() as f32
}

fn normal(profile: &Profile, options: &FitOptions, noise: Noise) -> Result<(Likelihood, f64, f64)> {
    let spread = profile.sd;
    let (center, scale) = if options.raw { (0.0, 1.0) } else { (profile.mean, spread) };
    // Rounding to a grid is noise with an sd of 0.29 steps. Without a floor, ties would pull the sd to 0.
    let floor = ((0.3 * profile.grid()).clamp(1e-3 * spread, 0.4 * spread) / scale) as f32;
    let likelihood = match (options.noise, noise) {
        (Some(sd), _) if !(1e-9..=1e9).contains(&(sd / scale)) => {
            return Err(Error::input(format!(
                "--noise {sd:e} is out of all proportion to the target, whose sd is {spread:.2e}"
            )));
        }
        (Some(sd), _) => Likelihood::Gaussian { sd: (sd / scale) as f32 },
        (None, Noise::Residual) => Likelihood::Gaussian { sd: 1.0 },
        (None, Noise::Constant) => Likelihood::Normal { floor },
        (None, Noise::Learned) => Likelihood::Mixture { floor },
    };
    Ok((likelihood, center, scale))
}
