//! The default method: the sticky Langevin sampler, under the default prior.

use slabnet_engine::chain::Watch;

use super::{Fitter, Needs, Outcome};
use crate::{Error, FitOptions, Result, encode::InputStyle, fit::Problem, target::Noise};

pub(super) struct Sample;

impl Fitter for Sample {
    fn options(&self, _: &FitOptions) -> &'static [&'static str] {
        &["keep", "depth", "width", "activation"]
    }

    fn needs(&self, _: &FitOptions) -> Needs {
        Needs { inputs: InputStyle::Lookups, noise: Noise::Learned, posterior: true }
    }

    fn chains(&self, _: &Problem) -> Result<usize> {
        Ok(1)
    }

    fn run(&self, _: &Problem, _: usize, _: &dyn Watch) -> Result<Outcome> {
        Err(Error::input("the sampler is not part of this build"))
    }
}
