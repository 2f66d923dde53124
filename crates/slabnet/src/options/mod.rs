//! The options of a fit, and setting them by name.

mod check;
mod choices;

use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use self::choices::{Activation, Depth, Effort, InputNorm, Method, Prior, Spike, Steps, Width};
use crate::{
    encode::targets::Family,
    error::{Error, Result},
    table::ReadOptions,
};

/// What to fit, and how. Only the target has no default.
///
/// In the lists of columns, an entry is one name or several with commas between.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct FitOptions {
    /// The column to predict, or several numeric ones.
    pub targets: Vec<String>,
    /// The likelihood.
    pub family: Family,
    /// How much work to do.
    pub effort: Effort,
    /// A cap on the wall time, in seconds. When it bites, the fit is no longer repeatable.
    pub time: Option<f64>,
    /// One seed gives one model, at any number of threads.
    pub seed: u64,
    /// How many threads to use. The default is one per core.
    #[serde(skip)]
    pub threads: Option<usize>,

    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns to force into the model.
    pub keep: Vec<String>,
    /// Columns to treat as categories, whatever they look like.
    pub category: Vec<String>,
    /// Columns to treat as numbers.
    pub number: Vec<String>,
    /// The column that says how many times each row counts.
    pub weight: Option<String>,
    /// The column of exposures, to which each row's mean is proportional.
    pub exposure: Option<String>,

    /// How to fit. The default is the first method that suits the prior.
    pub method: Option<Method>,
    /// The prior over networks.
    pub prior: Prior,
    /// The number of hidden layers.
    pub depth: Option<Depth>,
    /// The number of units in each hidden layer.
    pub width: Option<Width>,
    /// N, for layers of 12pN units under the paper's prior.
    pub width_multiplier: Option<usize>,
    /// What hidden units apply to their sums.
    pub activation: Option<Activation>,
    /// The spike of EM and of its bootstrap.
    pub spike: Option<Spike>,
    /// A fixed number s of nonzero parameters, under the paper's prior.
    pub links: Option<usize>,
    /// λ in the paper's prior exp(−λs) on that number.
    pub link_penalty: Option<f64>,
    /// The rate of the paper's Poisson prior on N.
    pub width_rate: Option<f64>,
    /// F, where the paper's prior clips the function to [−F, F].
    pub bound: Option<f64>,
    /// Take numeric inputs and the target as they are: no scaling, clipping or warps.
    pub raw: bool,
    /// A fixed standard deviation of constant Gaussian noise, in the target's units.
    pub noise: Option<f64>,

    /// The weight of the norm in a convex or kernel objective.
    pub penalty: Option<f64>,
    /// A bound on that norm, in place of a penalty.
    pub radius: Option<f64>,
    /// The norm on the input weights of each neuron.
    pub input_norm: Option<InputNorm>,
    /// A number of random features, in place of the closed-form kernel. For a convex network, the most neurons.
    pub features: Option<usize>,
    /// The duality gap to stop at, relative to the objective. The default is 0.001.
    pub tolerance: Option<f64>,
    /// The kind of Frank-Wolfe step.
    pub steps: Option<Steps>,
}

impl FitOptions {
    /// The defaults, for predicting `target`.
    pub fn new(target: impl Into<String>) -> Self {
        Self { targets: vec![target.into()], ..Self::default() }
    }

    /// Sets an option from text, by the name of its flag or its field. A list of columns is added to.
    ///
    /// ```
    /// let mut options = slabnet::FitOptions::new("price");
    /// options.set("effort", "quick")?;
    /// assert_eq!(options.effort, slabnet::Effort::Quick);
    /// # Ok::<(), slabnet::Error>(())
    /// ```
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let flag = name.trim_start_matches('-').replace('_', "-");
        let flag = if flag == "targets" { "target" } else { &flag };
        let Some((_, set)) = SETTERS.iter().find(|(known, _)| *known == flag) else {
            return Err(Error::unknown("option", name, SETTERS.iter().map(|(known, _)| *known)));
        };
        set(self, value).map_err(|error| error.within(format_args!("--{flag}")))
    }

    /// `base`, with what these options say about reading the training file.
    pub fn read_options(&self, mut base: ReadOptions) -> ReadOptions {
        // A stray word in a column that is ignored must not stop the fit.
        base.text.extend(self.category.iter().chain(&self.ignore).cloned());
        base.numbers.extend(self.number.iter().chain(&self.weight).chain(&self.exposure).cloned());
        base.verbatim.extend(self.targets.iter().cloned());
        base
    }
}

type Setter = fn(&mut FitOptions, &str) -> Result<()>;

const SETTERS: &[(&str, Setter)] = &[
    ("target", |options, text| add(&mut options.targets, text)),
    ("family", |options, text| text.parse().map(|value| options.family = value)),
    ("effort", |options, text| text.parse().map(|value| options.effort = value)),
    ("time", |options, text| fill(&mut options.time, real(text))),
    ("seed", |options, text| whole(text).map(|value| options.seed = value)),
    ("threads", |options, text| fill(&mut options.threads, whole(text))),
    ("ignore", |options, text| add(&mut options.ignore, text)),
    ("keep", |options, text| add(&mut options.keep, text)),
    ("category", |options, text| add(&mut options.category, text)),
    ("number", |options, text| add(&mut options.number, text)),
    ("weight", |options, text| fill(&mut options.weight, Ok(text.into()))),
    ("exposure", |options, text| fill(&mut options.exposure, Ok(text.into()))),
    ("method", |options, text| fill(&mut options.method, text.parse())),
    ("prior", |options, text| text.parse().map(|value| options.prior = value)),
    ("depth", |options, text| fill(&mut options.depth, text.parse())),
    ("width", |options, text| fill(&mut options.width, text.parse())),
    ("width-multiplier", |options, text| fill(&mut options.width_multiplier, whole(text))),
    ("activation", |options, text| fill(&mut options.activation, text.parse())),
    ("spike", |options, text| fill(&mut options.spike, text.parse())),
    ("links", |options, text| fill(&mut options.links, whole(text))),
    ("link-penalty", |options, text| fill(&mut options.link_penalty, real(text))),
    ("width-rate", |options, text| fill(&mut options.width_rate, real(text))),
    ("bound", |options, text| fill(&mut options.bound, real(text))),
    ("raw", |options, text| parse(&text.to_lowercase(), "true or false").map(|value| options.raw = value)),
    ("noise", |options, text| fill(&mut options.noise, real(text))),
    ("penalty", |options, text| fill(&mut options.penalty, real(text))),
    ("radius", |options, text| fill(&mut options.radius, real(text))),
    ("input-norm", |options, text| fill(&mut options.input_norm, text.parse())),
    ("features", |options, text| fill(&mut options.features, whole(text))),
    ("tolerance", |options, text| fill(&mut options.tolerance, real(text))),
    ("steps", |options, text| fill(&mut options.steps, text.parse())),
];

fn add(list: &mut Vec<String>, text: &str) -> Result<()> {
    list.push(text.to_owned());
    Ok(())
}

fn fill<T>(option: &mut Option<T>, value: Result<T>) -> Result<()> {
    value.map(|value| *option = Some(value))
}

fn real(text: &str) -> Result<f64> {
    parse(text, "a number")
}

fn whole<T: FromStr>(text: &str) -> Result<T> {
    parse(text, "a whole number of 0 or more")
}

fn parse<T: FromStr>(text: &str, wanted: &str) -> Result<T> {
    text.trim().parse().map_err(|_| Error::input(format!("{text:?} is not {wanted}")))
}
