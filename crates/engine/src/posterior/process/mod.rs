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

use std::ops::Range;

pub use self::{
    covariance::Covariance,
    exact::Exact,
    index::jitter,
    kriging::{Field, Kriging, MOST_EXACT, Observations},
    local::{FADING, LEAST_PIVOT, NEIGHBOURS},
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

/// The factor on the variance far from any row that was tested. The covariance is one estimate, and is not tested there.
pub const UNTESTED: f32 = 3.0;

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

    /// As much of the field at `rows` of `x` as its draws read.
    pub(super) fn field(&self, x: &Matrix, rows: Range<usize>) -> Field {
        if self.has_level() { self.kriging.at(x, rows) } else { self.kriging.means_at(x, rows) }
    }

    /// Turns the outputs of the network of `draw`, a run for each, into those of the whole draw.
    pub(super) fn apply(&self, draw: usize, field: &Field, with_wave: bool, outputs: &mut [f32]) {
        let ((&Blend { gain, residual, ref wave }, ahead), rows) = (self.blend(draw), field.points.rows());
        if !self.has_level() {
            for (output, &centre) in self.blending.centres.iter().enumerate() {
                for (value, mean) in
                    outputs[output * rows..][..rows].iter_mut().zip(field.means.column(output))
                {
                    *value = centre + gain * (*value - centre) + residual * mean;
                }
            }
            return;
        }
        let (centre, tested) = (self.blending.centres[0], self.blending.tested);
        let trust = |unknown: f32| tested / at_least(unknown, tested);
        let means = field.means.column(0).iter().zip(field.means.column(1));
        for ((value, &unknown), (of_residuals, level)) in outputs.iter_mut().zip(&field.unknown).zip(means) {
            *value = centre
                + level
                + trust(unknown) * (gain * (*value - centre - level) + residual * of_residuals);
        }
        let Some(wave) = wave.as_ref().filter(|_| with_wave) else { return };
        let mut turns = vec![wave.phase + ahead; rows];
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
                let rows = turns.iter().zip(&field.unknown).zip(variances);
                for (value, ((&turns, unknown), (of_residuals, of_level))) in outputs.iter_mut().zip(rows) {
                    let whole = of_level + trust(*unknown) * (residual * of_residuals - gain * of_level);
                    let variance = whole * unknown * (UNTESTED + (1.0 - UNTESTED) * trust(*unknown));
                    *value += wave.radius * at_least(variance, 0.0).sqrt() * cos_turns(turns);
                }
            },
        );
    }

    /// Whether it is safe to run under these `heads`, as one from a file may not be.
    pub fn is_valid(&self, heads: &[Likelihood], inputs: &[Input]) -> bool {
        let (Blending { draws, blends, centres, tested, proven }, seen) =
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
            && centres.iter().all(|number| number.is_finite())
            && (f32::MIN_POSITIVE..=1.0).contains(tested)
            && proven.iter().all(|column| self.kriging.columns(inputs).contains(column))
    }
}
