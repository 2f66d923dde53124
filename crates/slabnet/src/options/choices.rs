//! The values that options of a fit can take.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use slabnet_engine::train::schedule::Effort as EngineEffort;

use slabnet_engine::{methods::optimise, network};

use crate::{
    choice::choice,
    error::{Error, Result},
};

choice! {
    /// How much work a fit may do.
    #[derive(Default)]
    pub enum Effort ("effort") {
        /// About a fifth of the standard time.
        Quick = "quick",
        /// Seconds, for thousands of rows.
        #[default]
        Standard = "standard",
        /// Several times the standard time.
        Thorough = "thorough",
    }
}

choice! {
    /// What kind of value a target is, which decides its likelihood.
    #[derive(Default)]
    pub enum Family ("family") {
        /// Chosen from the target's values. The model's notices say what was chosen and why.
        #[default]
        Auto = "auto",
        /// Any real number.
        Normal = "normal" | "gaussian",
        /// One of several labels.
        Class = "class" | "binomial" | "multinomial",
        /// A whole number of events, from zero up.
        Count = "count" | "poisson" | "negative-binomial",
        /// An amount above zero, whose noise grows with it.
        Positive = "positive" | "gamma",
        /// An amount that is often exactly zero.
        ZeroHeavy = "zero-heavy",
        /// A Poisson number of gamma amounts, such as the claims on a policy.
        Tweedie = "tweedie",
        /// One of several labels that have an order.
        Ordinal = "ordinal",
        /// The time to an event, which for some rows has yet to happen.
        Survival = "survival",
    }
}

choice! {
    /// The prior over networks.
    #[derive(Default)]
    pub enum Prior ("prior") {
        /// Spikes and slabs on links and on whole columns.
        #[default]
        Default = "default",
        /// The prior of Polson and Ročková.
        Paper = "paper",
        /// A horseshoe on whole units.
        Horseshoe = "horseshoe",
        /// Dropout, which averages patterns of units with equal weights.
        Dropout = "dropout",
    }
}

choice! {
    /// The narrow density that stands for zero in a search for a mode.
    #[derive(Default)]
    pub enum Spike ("spike") {
        /// A Gaussian, as in EMVS.
        #[default]
        Gaussian = "gaussian",
        /// A Laplace density, as in the spike-and-slab lasso.
        Laplace = "laplace",
    }
}

choice! {
    /// What a hidden unit applies to its sum.
    #[derive(Default)]
    pub enum Activation ("activation") {
        /// max(z, 0)
        #[default]
        Relu = "relu",
        /// 1 / (1 + exp(−z))
        Sigmoid = "sigmoid",
        /// tanh z
        Tanh = "tanh",
    }
}

choice! {
    /// The norm that bounds the input weights of a convex network's neurons.
    #[derive(Default)]
    pub enum InputNorm ("input norm") {
        /// Sparse neurons, which select columns.
        L1 = "l1",
        /// Dense neurons.
        #[default]
        L2 = "l2",
    }
}

choice! {
    /// What a convex network does after it finds each new neuron.
    #[derive(Default)]
    pub enum Steps ("kind of step") {
        /// Refits all outer weights, and slides the neurons.
        #[default]
        Refit = "refit",
        /// Moves towards the neuron as far as lowers the objective.
        LineSearch = "line-search",
        /// Moves 2 / (t + 1) of the way to the neuron at step t.
        Harmonic = "harmonic",
    }
}

/// The number of hidden layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Depth {
    /// The depth that the theory of Polson and Ročková asks for.
    Theory,
    /// This many.
    #[serde(untagged)]
    Layers(usize),
}

/// The number of units in each hidden layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Width {
    /// Chosen by approximate Bayesian computation.
    Abc,
    /// This many.
    #[serde(untagged)]
    Units(usize),
}

impl FromStr for Depth {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(count_or_word(text, "theory")?.map_or(Self::Theory, Self::Layers))
    }
}

impl FromStr for Width {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(count_or_word(text, "abc")?.map_or(Self::Abc, Self::Units))
    }
}

fn count_or_word(text: &str, word: &str) -> Result<Option<usize>> {
    if text.trim().eq_ignore_ascii_case(word) {
        return Ok(None);
    }
    let count = text.trim().parse().map(Some);
    count.map_err(|_| Error::input(format!("{text:?} is neither a whole number nor {word:?}")))
}

impl Effort {
    pub(crate) fn for_engine(self) -> EngineEffort {
        match self {
            Self::Quick => EngineEffort::Quick,
            Self::Standard => EngineEffort::Standard,
            Self::Thorough => EngineEffort::Thorough,
        }
    }
}

impl Spike {
    pub(crate) fn for_engine(self) -> optimise::Spike {
        match self {
            Self::Gaussian => optimise::Spike::Gaussian,
            Self::Laplace => optimise::Spike::Laplace,
        }
    }
}

impl Activation {
    pub(crate) fn for_engine(self) -> network::Activation {
        match self {
            Self::Relu => network::Activation::Relu,
            Self::Sigmoid => network::Activation::Sigmoid,
            Self::Tanh => network::Activation::Tanh,
        }
    }
}
