//! What the theorems of Polson and Ročková prescribe and promise for a table of a given size.

use std::fmt;

use serde::{Serialize, Serializer};
use slabnet_engine::prior::theory::{self, Setting};

use crate::error::{Error, Result};

/// A regression problem, and the constants that the theorems leave open.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TheoryOptions {
    /// n
    pub rows: u64,
    /// p
    pub columns: u64,
    /// α, the Hölder smoothness of the true function.
    pub smoothness: f64,
    /// C, in N* and N_n. The default is 1.
    pub constant: f64,
    /// δ, the power of log n in the rate. It must be above 1, and the default is 1.01.
    pub delta: f64,
    /// The α-Hölder norm of the true function. The default is 1.
    pub holder_norm: f64,
}

impl TheoryOptions {
    /// The problem, with the default constants.
    pub fn new(rows: u64, columns: u64, smoothness: f64) -> Self {
        Self { rows, columns, smoothness, constant: 1.0, delta: 1.01, holder_norm: 1.0 }
    }

    fn check(&self) -> Result<Setting> {
        /// Beyond this even the logarithm of a figure could overflow.
        const LARGEST: f64 = 1e100;
        let Self { rows, columns, smoothness, constant, delta, holder_norm } = *self;
        for (flag, count, least) in [("rows", rows, 2), ("columns", columns, 1)] {
            if count < least {
                return Err(Error::input(format!("--{flag} must be at least {least}, not {count}")));
            }
        }
        for (flag, value, floor) in [
            ("smoothness", smoothness, 0.0),
            ("constant", constant, 0.0),
            ("delta", delta, 1.0),
            ("holder-norm", holder_norm, 0.0),
        ] {
            if !(value > floor && value <= LARGEST) {
                return Err(Error::input(format!(
                    "--{flag} must be above {floor} and at most {LARGEST:e}, not {value:?}"
                )));
            }
        }
        Ok(Setting { rows, columns, smoothness, constant, delta, holder_norm })
    }
}

/// The paper's sizes and rates. As JSON it is what `slabnet theory --json` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Theory {
    /// L*, the number of hidden layers.
    pub depth: usize,
    /// N*
    pub width_multiplier: Magnitude,
    /// 12pN*, the units in each layer.
    pub width: Magnitude,
    /// The upper bound on s*, the number of nonzero parameters.
    pub links: Magnitude,
    /// T, the number of parameters at L* and N*.
    pub parameters: Magnitude,
    /// ε_n, the rate at which the posterior contracts.
    pub rate: Magnitude,
    /// −α/(2α+p), the power of n in that rate.
    pub rate_exponent: f64,
    /// How close the best network of this size comes to the true function, at worst.
    pub approximation_bound: Magnitude,
    /// N_n, which the posterior of N stays below.
    pub width_multiplier_ceiling: Magnitude,
    /// s_n, which the posterior of s stays below.
    pub links_ceiling: Magnitude,
    /// What was asked.
    pub settings: TheoryOptions,
    /// The conditions of the theorems that do not hold here.
    pub warnings: Vec<String>,
}

impl Theory {
    /// Works out the figures.
    ///
    /// ```
    /// let theory = slabnet::Theory::new(&slabnet::TheoryOptions::new(10_000, 2, 1.0))?;
    /// assert_eq!((theory.depth, theory.width_multiplier.value()), (44, Some(10.0)));
    /// # Ok::<(), slabnet::Error>(())
    /// ```
    pub fn new(options: &TheoryOptions) -> Result<Self> {
        let setting = options.check()?;
        let mut warnings = Vec::new();
        if setting.smoothness >= setting.columns as f64 {
            warnings.push("the theorems assume that the smoothness is below the number of columns".into());
        }
        let least = Magnitude(setting.least_width_multiplier());
        if setting.width_multiplier().log10() < least.log10() {
            warnings.push(format!(
                "the approximation bound is proved only for N of at least {least}, which N* is not"
            ));
        }
        if setting.links().log10() > setting.parameters().log10() {
            warnings.push("the bound on s* exceeds T, so at this size it asks for no sparsity".into());
        }
        Ok(Self {
            depth: setting.depth(),
            width_multiplier: Magnitude(setting.width_multiplier()),
            width: Magnitude(setting.width()),
            links: Magnitude(setting.links()),
            parameters: Magnitude(setting.parameters()),
            rate: Magnitude(setting.rate()),
            rate_exponent: setting.exponent(),
            approximation_bound: Magnitude(setting.approximation_bound()),
            width_multiplier_ceiling: Magnitude(setting.width_multiplier_ceiling()),
            links_ceiling: Magnitude(setting.links_ceiling()),
            settings: *options,
            warnings,
        })
    }
}

/// A positive number of any size. In JSON it is a number, or past the range of an f64 text such as `"2.5e1234"`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Magnitude(theory::Magnitude);

impl Magnitude {
    /// The number itself, if an f64 can hold it.
    pub fn value(self) -> Option<f64> {
        self.0.value()
    }

    /// Its logarithm to base ten.
    pub fn log10(self) -> f64 {
        self.0.log10()
    }

    fn whole(self) -> Option<u64> {
        self.value().filter(|&value| value.fract() == 0.0 && value < 1e15).map(|value| value as u64)
    }
}

impl fmt::Display for Magnitude {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.whole(), self.value()) {
            (Some(whole), _) => whole.fmt(f),
            (_, Some(value)) => crate::words::short(value).fmt(f),
            _ => {
                // Rounding may carry the digits up to ten.
                let exponent = (self.log10() + 3e-5).floor();
                write!(f, "{:.3}e{exponent}", 10_f64.powf(self.log10() - exponent))
            }
        }
    }
}

impl Serialize for Magnitude {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match (self.whole(), self.value()) {
            (Some(whole), _) => serializer.serialize_u64(whole),
            (_, Some(value)) => serializer.serialize_f64(value),
            _ => serializer.collect_str(self),
        }
    }
}
