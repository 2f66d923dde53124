//! The kernel part of the default model, Bach's F₂: a Gaussian process that is blended with each draw's network.
//!
//! Its channels are the networks' residuals, one for each output of the mean, and then for a number the target
//! itself. So a draw of a number is gain × network + residual × first channel + (1 − gain) × second channel.

mod covariance;
mod exact;
mod index;
mod kriging;
mod local;
pub(crate) mod metric;
#[cfg(test)]
mod tests;

use std::{ops::Range, sync::OnceLock};

pub use self::{
    covariance::Covariance,
    exact::Exact,
    kriging::{Field, Kriging, MOST_EXACT, Observations},
    local::{LEAST_PIVOT, Neighbourhood},
    metric::{Axis, LEAST_ROOM, Metric},
};
use crate::{
    base::{
        data::{Input, Matrix},
        math::{at_least, cos_turns},
        simd::vectorised,
    },
    likelihood::{Likelihood, Link},
};

/// So many draws in a row share a [`Blend`]. Their waves are a quarter turn apart, so they add up to nothing and
/// have the same variance everywhere.
pub const PHASES: usize = 4;

/// The [`Blending::untested`] of a new fit. The covariance is one estimate, and is not tested far from the rows.
pub const UNTESTED: f32 = 3.0;

/// The factor on the log odds of a row that leaves so much `unknown`. It stands in for averaging the probabilities over
/// the uncertainty of the process, which draws them together.
#[inline(always)]
fn moderation(rate: f32, usual: f32, unknown: f32) -> f32 {
    1.0 + rate * (usual - unknown)
}

/// How some draws weigh their networks against the process.
#[derive(Clone, Debug, PartialEq)]
pub struct Blend {
    /// The factor on the network's output, about its centre.
    pub gain: f32,
    /// The factor on the residuals.
    pub residual: f32,
    /// For a number, what stands in for the uncertainty of the process.
    pub wave: Option<Wave>,
}

/// A cosine over the points. Times the sd of the process, a random one is normal with that sd at every point.
#[derive(Clone, Debug, PartialEq)]
pub struct Wave {
    /// Its amplitude.
    pub radius: f32,
    /// In turns.
    pub phase: f32,
    /// Turns per unit of each axis.
    pub frequencies: Vec<f32>,
}

/// All of a [`Process`] but its rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Blending {
    /// How many draws it is blended with.
    pub draws: usize,
    /// One for each [`PHASES`] of them.
    pub blends: Vec<Blend>,
    /// For each output of the mean, its value in a constant model.
    pub centres: Vec<f32>,
    /// The networks were tested on rows with up to this [`Field::unknown`]. Beyond it they give way to the process.
    pub tested: f32,
    /// The factor on the variance far beyond that.
    pub untested: f32,
    /// For classes, the mean [`Field::unknown`] of the held-out rows. Log odds shrink on rows with more. Only files of format 2 have one.
    pub usual: Option<f32>,
    /// How fast they shrink.
    pub moderation: f32,
    /// Columns that the process shows to matter, whether or not a network reads them.
    pub proven: Vec<usize>,
}

/// The kernel part of one fit, which has a single target.
#[derive(Debug, PartialEq)]
pub struct Process {
    /// The regression on the rows.
    pub kriging: Kriging,
    /// How it joins the networks.
    pub blending: Blending,
}

/// A wave on some rows, and the same a quarter turn ahead.
type Heights = [Vec<f32>; PHASES / 2];

/// The field on some rows, and each blend's wave there once a draw has needed it.
pub(super) struct Shared {
    field: Field,
    waves: Vec<OnceLock<Heights>>,
}

impl Process {
    /// Whether its last channel is the target itself.
    pub fn has_level(&self) -> bool {
        self.kriging.observations().values.columns() > self.blending.centres.len()
    }

    /// About how much of the variance between the networks of a number is left in the draws.
    pub fn share_of_networks(&self) -> f64 {
        let (blends, left) = (&self.blending.blends, |it: &Blend| f64::from(it.gain).powi(2));
        blends.iter().map(left).sum::<f64>() / blends.len() as f64
    }

    /// The blend of `draw`, and the turns that its wave is ahead by.
    pub fn blend(&self, draw: usize) -> (&Blend, f32) {
        (&self.blending.blends[draw / PHASES], (draw % PHASES) as f32 / PHASES as f32)
    }

    /// What its draws share at `rows` of `x`.
    pub(super) fn at(&self, x: &Matrix, rows: Range<usize>) -> Shared {
        let field = self.kriging.at(x, rows);
        Shared { field, waves: vec![OnceLock::new(); self.blending.blends.len()] }
    }

    /// Turns the outputs of the network of `draw`, a run for each, into those of the whole draw.
    pub(super) fn apply(
        &self,
        draw: usize,
        Shared { field, waves }: &Shared,
        with_wave: bool,
        outputs: &mut [f32],
    ) {
        let (&Blend { gain, residual, ref wave }, rows) = (self.blend(draw).0, field.points.rows());
        if !self.has_level() {
            for (output, &centre) in self.blending.centres.iter().enumerate() {
                let found = field.means.column(output).iter().zip(&field.unknown);
                for (value, (mean, &unknown)) in outputs[output * rows..][..rows].iter_mut().zip(found) {
                    let factor = self
                        .blending
                        .usual
                        .map_or(1.0, |usual| moderation(self.blending.moderation, usual, unknown));
                    *value = factor * (centre + gain * (*value - centre) + residual * mean);
                }
            }
            return;
        }
        let centre = self.blending.centres[0];
        let means = field.means.column(0).iter().zip(field.means.column(1));
        for ((value, &unknown), (of_residuals, level)) in outputs.iter_mut().zip(&field.unknown).zip(means) {
            *value = centre
                + level
                + self.trust(unknown) * (gain * (*value - centre - level) + residual * of_residuals);
        }
        let Some(wave) = wave.as_ref().filter(|_| with_wave) else { return };
        let heights = waves[draw / PHASES].get_or_init(|| self.heights(wave, (gain, residual), field));
        // Half a turn on, a wave is its own negative.
        let sign = if draw % PHASES < PHASES / 2 { 1.0 } else { -1.0 };
        outputs
            .iter_mut()
            .zip(&heights[draw % (PHASES / 2)])
            .for_each(|(value, height)| *value += sign * height);
    }

    /// How far the networks count on a row that leaves so much `unknown`.
    #[inline(always)]
    fn trust(&self, unknown: f32) -> f32 {
        self.blending.tested / at_least(unknown, self.blending.tested)
    }

    /// The heights of `wave` on the rows of `field`, for the first draws of its blend.
    fn heights(&self, wave: &Wave, (gain, residual): (f32, f32), field: &Field) -> Heights {
        let mut turns = vec![wave.phase; field.points.rows()];
        let (mut ahead, untested) = (turns.clone(), self.blending.untested);
        vectorised(
            #[inline(always)]
            || {
                for (axis, frequency) in wave.frequencies.iter().enumerate() {
                    turns
                        .iter_mut()
                        .zip(field.points.column(axis))
                        .for_each(|(sum, at)| *sum += frequency * at);
                }
                let variances = field.variances.column(0).iter().zip(field.variances.column(1));
                let rows = field.unknown.iter().zip(variances);
                for ((own, ahead), (&unknown, (of_residuals, of_level))) in
                    turns.iter_mut().zip(&mut ahead).zip(rows)
                {
                    let trust = self.trust(unknown);
                    let whole = of_level + trust * (residual * of_residuals - gain * of_level);
                    let variance = whole * unknown * (untested + (1.0 - untested) * trust);
                    let size = wave.radius * at_least(variance, 0.0).sqrt();
                    (*own, *ahead) = (size * cos_turns(*own), size * cos_turns(*own + 0.25));
                }
            },
        );
        [turns, ahead]
    }

    /// Whether it is safe to run under these `heads`, as one from a file may not be.
    pub fn is_valid(&self, heads: &[Likelihood], inputs: &[Input]) -> bool {
        let (Blending { draws, blends, centres, tested, untested, usual, moderation, proven }, seen) =
            (&self.blending, self.kriging.observations());
        let is_sound = |Blend { gain, residual, wave }: &Blend| {
            let numbers = wave.iter().flat_map(|it| it.frequencies.iter().chain([&it.radius, &it.phase]));
            numbers.chain([gain, residual]).all(|number| number.is_finite())
                && wave.iter().all(|wave| wave.frequencies.len() == seen.metric.axes.len())
        };
        let &[head] = heads else { return false };
        seen.metric.is_valid(inputs)
            && !head.link().is_log()
            && centres.len() == head.mean_outputs()
            && seen.values.columns() == centres.len() + usize::from(head.link() == Link::Identity)
            && blends.len() == draws.div_ceil(PHASES)
            && blends.iter().all(is_sound)
            && centres.iter().chain([untested, moderation]).all(|number| number.is_finite())
            && (f32::MIN_POSITIVE..=1.0).contains(tested)
            && usual.is_none_or(|usual| usual.abs() <= 1.0)
            && proven.iter().all(|column| self.kriging.columns(inputs).contains(column))
    }
}
