//! Gaussian noise of a known size.

use std::f64::consts::TAU;

use super::{
    batch::{RowSlope, Runs},
    definition::*,
    marginal::{Gaussians, Spread},
    special::squarable,
};

pub(super) fn log_density(error: f64, variance: f64) -> f64 {
    -0.5 * (error * error / variance + (TAU * variance).ln())
}

#[derive(Clone, Copy)]
pub(super) struct Gaussian {
    pub sd: f32,
}

impl Definition for Gaussian {
    fn properties(&self) -> Properties {
        Properties {
            outputs: Outputs { mean: 1, noise: 0, shared: 0 },
            support: Support::Real,
            link: Link::Identity,
            loss: Some(Loss::Squared),
            baseline: Likelihood::Gaussian { sd: 1.0 },
        }
    }

    fn log_density(&self, outputs: &[f64], Observed { y, .. }: Observed) -> f64 {
        log_density(y - outputs[0], f64::from(self.sd).powi(2))
    }

    fn slopes(&self, runs: Runs) {
        runs.fill(*self);
    }

    fn constant(&self, sample: &Sample) -> Vec<f64> {
        vec![sample.mean(|y, _| y)]
    }

    fn widen(&self, _: &mut [f32], _: &mut [f32], _: f32) {}

    fn marginal(&self, noise_factor: f64) -> Box<dyn Marginal> {
        let sd = self.sd * noise_factor as f32;
        Gaussians::boxed(move |[_]| Spread { variance: sd * sd, wide: None })
    }

    fn log_density_with(&self, noise_factor: f64, outputs: &[f64], observed: Observed) -> f64 {
        Self { sd: self.sd * noise_factor as f32 }.log_density(outputs, observed)
    }

    fn known_sd(&self) -> Option<f32> {
        Some(self.sd)
    }

    fn is_valid(&self) -> bool {
        self.sd.is_normal() && self.sd > 0.0
    }
}

impl RowSlope<1> for Gaussian {
    #[inline(always)]
    fn at(&self, [mean]: [f32; 1], y: f32) -> [f32; 1] {
        [squarable(mean - y) * self.sd.powi(-2)]
    }
}
