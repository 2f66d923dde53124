//! Targets: their families, their encoding and their predictive distributions. Only the interface so far.
#![allow(dead_code, unused_variables)]

use serde::{Deserialize, Serialize};
use slabnet_engine::{chain::Random, data::Matrix, likelihood::Likelihood};

use crate::{Error, FitOptions, Kind, Result, Table, choice::choice};

choice! {
    /// The likelihood of a target.
    #[derive(Default)]
    pub enum Family ("family") {
        /// Chosen from the target's values.
        #[default]
        Auto = "auto",
        /// Any real number.
        Normal = "normal",
        /// Classes.
        Class = "class",
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Noise {
    Learned,
    Constant,
    Residual,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Target {
    pub name: String,
    pub likelihood: Likelihood,
}

impl Target {
    pub fn family(&self) -> Family {
        unimplemented!()
    }
    pub fn labels(&self) -> &[String] {
        unimplemented!()
    }
    pub fn kind(&self) -> Kind {
        unimplemented!()
    }
    pub fn is_valid(&self) -> bool {
        unimplemented!()
    }
    pub fn interval_source(&self) -> &str {
        unimplemented!()
    }
    pub fn agrees_with(&self, other: &Self) -> bool {
        unimplemented!()
    }
}

pub(crate) struct Prepared {
    pub targets: Vec<Target>,
    pub y: Matrix,
    pub notices: Vec<String>,
    pub warnings: Vec<String>,
}

pub(crate) fn prepare(
    table: &Table,
    rows: &[usize],
    weights: Option<&[f32]>,
    options: &FitOptions,
    noise: Noise,
) -> Result<Prepared> {
    Err(Error::input("targets are not part of this build"))
}
pub(crate) fn weights(table: &Table, name: &str) -> Result<Vec<f64>> {
    unimplemented!()
}
pub(crate) fn offsets(table: &Table, name: &str) -> Result<Vec<f32>> {
    unimplemented!()
}
pub(crate) fn forecasts(targets: &[Target]) -> Vec<Forecast> {
    unimplemented!()
}

pub(crate) struct Forecast;

impl Forecast {
    pub fn set(&mut self, outputs: &[f64], offset: f64) {}
    pub fn mean(&mut self) -> f64 {
        unimplemented!()
    }
    pub fn sd_model(&mut self) -> Option<f64> {
        unimplemented!()
    }
    pub fn sd_noise(&mut self) -> f64 {
        unimplemented!()
    }
    pub fn quantile(&mut self, level: f64) -> f64 {
        unimplemented!()
    }
    pub fn sample(&mut self, random: &mut Random) -> f64 {
        unimplemented!()
    }
    pub fn probabilities(&mut self) -> &[f64] {
        unimplemented!()
    }
    pub fn class(&mut self) -> usize {
        unimplemented!()
    }
}
