//! Refusing options that are out of range or make no sense together.

use super::{Depth, FitOptions, Method, Prior, Width};
use crate::{
    encode::{
        Encoder, Feature, Source,
        targets::{Family, LARGEST_RAW},
    },
    error::{Error, Result},
    fit::methods,
};

const MOST_LAYERS: usize = 500;
const MOST_UNITS: usize = 100_000;
const MOST_LINKS: usize = 10_000_000;

/// Pairs of options that say the same thing in two ways.
const RIVALS: [(&str, &str, &str); 5] = [
    ("links", "link-penalty", "one fixes the number of links and the other puts a prior on it"),
    ("width", "width-multiplier", "each fixes the width"),
    ("width-multiplier", "width-rate", "one fixes the width and the other puts a prior on it"),
    ("width", "width-rate", "one fixes the width and the other puts a prior on it"),
    ("penalty", "radius", "they are two forms of the same problem"),
];

impl FitOptions {
    /// Checks all that can be checked without the table. A fit does so too.
    pub fn check(&self) -> Result<()> {
        if self.targets.is_empty() {
            return Err(Error::input("name the column to predict with --target"));
        }
        self.check_ranges()?;
        self.check_method()?;
        let given = self.model_options();
        let by_abc = self.width == Some(Width::Abc);
        for (one, other, reason) in RIVALS {
            // ABC draws the width from the prior that the rate sets.
            if given.contains(&one) && given.contains(&other) && !(by_abc && other == "width-rate") {
                return Err(Error::input(format!("give --{one} or --{other}, not both: {reason}")));
            }
        }
        if self.noise.is_some() && !matches!(self.family, Family::Auto | Family::Normal) {
            let family = self.family;
            return Err(Error::input(format!(
                "--noise fixes a Gaussian noise, which --family {family} lacks"
            )));
        }
        Ok(())
    }

    /// Refuses what cannot be done with the columns that `encoder` reads.
    pub(crate) fn check_against(&self, encoder: &Encoder) -> Result<()> {
        let is_too_large = |feature: &&Feature| match &feature.signals[0].source {
            Source::Number(spread) => spread.deciles.iter().any(|value| value.abs() > LARGEST_RAW),
            Source::Time(..) | Source::Category(_) => false,
        };
        if let Some(Feature { name, .. }) = encoder.features.iter().filter(|_| self.raw).find(is_too_large) {
            return Err(Error::input(format!(
                "column {name:?} has values past {LARGEST_RAW:e}, the limit with --raw; rescale it, or drop --raw"
            )));
        }
        // The paper's prior stores only its live links, and has limits of its own.
        if let (Some(Width::Units(units)), false) = (self.width, self.prior == Prior::Paper) {
            let layers = if let Some(Depth::Layers(layers)) = self.depth { layers } else { 2 };
            let links = units.saturating_mul(encoder.inputs().len() + (layers - 1) * units);
            if links > MOST_LINKS {
                return Err(Error::input(format!(
                    "this network has {links} possible links, and the limit is {MOST_LINKS}; lower --width or --depth"
                )));
            }
        }
        Ok(())
    }

    /// The method that was asked for, or else the first that suits the prior and the width.
    pub(crate) fn method(&self) -> Method {
        let suitable = self.methods_for_prior();
        let by_abc =
            |method: &&Method| self.width == Some(Width::Abc) && self.is_read_by(**method, "width abc");
        self.method.or(suitable.iter().find(by_abc).or(suitable.first()).copied()).unwrap_or(Method::Sample)
    }

    fn methods_for_prior(&self) -> Vec<Method> {
        let suits = |&method: &Method| methods::fitter(method).priors().contains(&self.prior);
        Method::ALL.iter().copied().filter(suits).collect()
    }

    fn is_read_by(&self, method: Method, option: &str) -> bool {
        methods::fitter(method).options(self).contains(&option)
    }

    /// The options that are set and that only some methods read.
    fn model_options(&self) -> Vec<&'static str> {
        let options = [
            ("keep", !self.keep.is_empty()),
            ("depth", self.depth.is_some()),
            ("depth theory", self.depth == Some(Depth::Theory)),
            ("width", self.width.is_some()),
            ("width abc", self.width == Some(Width::Abc)),
            ("width-multiplier", self.width_multiplier.is_some()),
            ("activation", self.activation.is_some()),
            ("spike", self.spike.is_some()),
            ("links", self.links.is_some()),
            ("link-penalty", self.link_penalty.is_some()),
            ("width-rate", self.width_rate.is_some()),
            ("bound", self.bound.is_some()),
            ("penalty", self.penalty.is_some()),
            ("radius", self.radius.is_some()),
            ("input-norm", self.input_norm.is_some()),
            ("features", self.features.is_some()),
            ("tolerance", self.tolerance.is_some()),
            ("steps", self.steps.is_some()),
        ];
        options.into_iter().filter_map(|(name, is_set)| is_set.then_some(name)).collect()
    }

    fn check_method(&self) -> Result<()> {
        let (method, prior) = (self.method(), self.prior);
        if !methods::fitter(method).priors().contains(&prior) {
            let suitable: Vec<&str> = self.methods_for_prior().into_iter().map(Method::name).collect();
            return Err(Error::input(format!(
                "--method {method} cannot fit --prior {prior}; use --method {}, or leave --method out",
                suitable.join(" or ")
            )));
        }
        match self.model_options().into_iter().find(|option| !self.is_read_by(method, option)) {
            Some(option) => Err(Error::input(format!(
                "--{option} has no meaning for {}; it goes with {}",
                as_flags(method, prior),
                self.readers_of(option).join(", or ")
            ))),
            None => Ok(()),
        }
    }

    /// The methods and priors that read `option`, as flags.
    fn readers_of(&self, option: &str) -> Vec<String> {
        let mut readers = Vec::new();
        for &prior in Prior::ALL {
            let other = Self { prior, ..self.clone() };
            let methods = other.methods_for_prior().into_iter().filter(|&it| other.is_read_by(it, option));
            readers.extend(methods.map(|method| as_flags(method, prior)));
        }
        readers
    }

    fn check_ranges(&self) -> Result<()> {
        let layers = if let Some(Depth::Layers(layers)) = self.depth { Some(layers) } else { None };
        let units = if let Some(Width::Units(units)) = self.width { Some(units) } else { None };
        for (flag, count, most) in [
            ("depth", layers, MOST_LAYERS),
            ("width", units, MOST_UNITS),
            ("width-multiplier", self.width_multiplier, MOST_UNITS),
            ("features", self.features, MOST_UNITS),
            ("links", self.links, MOST_LINKS),
        ] {
            if let Some(count) = count.filter(|count| !(1..=most).contains(count)) {
                return Err(Error::input(format!("--{flag} must be from 1 to {most}, not {count}")));
            }
        }
        for (flag, value) in [
            ("time", self.time),
            ("threads", self.threads.map(|threads| threads as f64)),
            ("width-rate", self.width_rate),
            ("bound", self.bound),
            ("noise", self.noise),
            ("penalty", self.penalty),
            ("radius", self.radius),
            ("tolerance", self.tolerance),
        ] {
            if let Some(value) = value.filter(|value| !(value.is_finite() && *value > 0.0)) {
                return Err(Error::input(format!("--{flag} must be a finite number above 0, not {value}")));
            }
        }
        match self.link_penalty.filter(|value| !(value.is_finite() && *value >= 0.0)) {
            Some(value) => {
                Err(Error::input(format!("--link-penalty must be finite and 0 or more, not {value}")))
            }
            None => Ok(()),
        }
    }
}

fn as_flags(method: Method, prior: Prior) -> String {
    match prior {
        Prior::Default => format!("--method {method}"),
        _ => format!("--method {method} --prior {prior}"),
    }
}
