//! The table of a fit's options. Each row gives a field, its setter, its checks and the command's flag.
//!
//! A row is `field: type = "VALUE IN THE HELP"`, followed by methods of [`Flag`]. Python's keywords are in
//! `python/slabnet/_parameters.py`, and a test there holds them to this table.

use super::{
    choices::{Activation, Depth, Effort, Family, InputNorm, Prior, Spike, Steps, Width},
    columns::Role,
    flag::{Flag, Range},
    methods::{Method, Solver},
};

pub(crate) const MOST_LINKS: usize = 10_000_000;
const MOST_LAYERS: usize = 500;
const MOST_UNITS: usize = 100_000;

macro_rules! options {
    ($($heading:literal { $(
        $(#[doc = $help:literal])+ $(#[serde($serde:meta)])?
        $field:ident: $type:ty = $value:literal $(, $rule:ident($($argument:expr),*))*;
    )+ })+) => {
        /// What to fit, and how. Only the target has no default.
        ///
        /// In the lists of columns, an entry is one name or several with commas between.
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        pub struct FitOptions {
            $($($(#[doc = $help])+ $(#[serde($serde)])? pub $field: $type,)+)+
        }

        pub(super) static FLAGS: &[Flag] = &[$($(
            Flag::new(stringify!($field), $heading, $value, concat!($($help),+), |it| &it.$field, |it| &mut it.$field)
                $(.$rule($($argument),*))*,
        )+)+];
    };
}

options! {
    "Fit" {
        /// The column to predict, or several that all hold numbers or all hold two classes.
        targets: Vec<String> = "COL", spelled("target"), role(Role::Target);
        /// The likelihood.
        family: Family = "FAMILY",
            only(|it| has_default_network(it) || !matches!(it.family, Family::Ordinal | Family::Survival));
        /// The target's classes in rising order, which makes the family ordinal.
        levels: Vec<String> = "A,B,C", only(has_default_network);
        /// Of two classes, the one that scores, effects and constraints are about. The default is the second.
        positive: Option<String> = "LABEL";
        /// How much work to do.
        effort: Effort = "EFFORT";
        /// A cap on the wall time, in seconds. A fit that this cuts short is not repeatable.
        time: Option<f64> = "SECONDS", range(Range::Positive);
        /// One seed gives one model, at any number of threads.
        seed: u64 = "N";
        /// Let the model hold training rows, for its kernel. Whoever gets the model can then read them.
        keep_rows: bool = "", only(|it| matches!(it.method(), Method::Sample | Method::Kernel));
        /// Keep out of the model every value or label that fewer than five rows have.
        private: bool = "";
        /// How many threads to use. The default is one per core.
        #[serde(skip)]
        threads: Option<usize> = "N", range(Range::Positive);
    }
    "Columns (lists are comma-separated or repeated)" {
        /// Columns to leave out.
        ignore: Vec<String> = "COLS", role(Role::Ignored);
        /// Columns to force into the model.
        keep: Vec<String> = "COLS", role(Role::Input), only(has_default_network);
        /// Numbers with which the prediction, or the probability of the positive class, never falls.
        increasing: Vec<String> = "COLS", role(Role::Input), only(has_default_network);
        /// Numbers with which the prediction, or that probability, never rises.
        decreasing: Vec<String> = "COLS", role(Role::Input), only(has_default_network);
        /// Columns to treat as categories, whatever they look like.
        category: Vec<String> = "COLS", role(Role::Category);
        /// Columns to treat as numbers.
        number: Vec<String> = "COLS", role(Role::Number);
        /// Columns to read by their words and letters, whatever they look like.
        text: Vec<String> = "COLS", role(Role::Text);
        /// More spellings of a blank, such as -999 or ***. The model remembers them.
        missing: Vec<String> = "TEXTS";
        /// The column that says how much each row counts beside the others. Its scale does not matter.
        weight: Option<String> = "COL", role(Role::Measure);
        /// The column that says how many separate observations each row stands for. Copies of a row then count too.
        repeats: Option<String> = "COL", role(Role::Measure);
        /// The column of exposures, such as times or sizes, to which each row's mean is proportional.
        exposure: Option<String> = "COL", role(Role::Measure);
        /// The column that is added to each row's mean on the scale of its link, such as the log of a present tariff.
        offset: Option<String> = "COL", role(Role::Measure);
        /// The column that is 0 or false where the target, a duration, is censored. It makes the family survival.
        event: Option<String> = "COL", role(Role::Target), only(has_default_network);
        /// The cells of --event that mean an event, such as DECEASED. Any other is censored.
        event_value: Vec<String> = "TEXTS";
        /// Columns whose equal values mark related rows, nested or crossed. Each group gets an effect, and is held out whole.
        #[serde(with = "super::value::one_or_more")]
        group: Vec<String> = "COLS", role(Role::Group), only(is_sampled);
        /// The time or number that the rows are in order of. The model is for later rows, and is scored on the latest.
        order: Option<String> = "COL", role(Role::Input), only(is_sampled);
    }
    "Network" {
        /// How to fit. The default is the first method that suits the prior.
        method: Option<Method> = "METHOD";
        /// The prior over networks.
        prior: Prior = "PRIOR";
        /// The number of hidden layers, or `theory` for the paper's depth.
        depth: Option<Depth> = "N", range(Range::Count(MOST_LAYERS)),
            only(|it| has_paper_prior(it) || (has_default_network(it) && it.depth != Some(Depth::Theory)));
        /// The number of units in each hidden layer, or `abc` to choose it by simulation.
        width: Option<Width> = "N", range(Range::Count(MOST_UNITS)),
            only(|it| if it.width == Some(Width::Abc) { chooses_width(it) } else { !is_convex(it) });
        /// What hidden units apply to their sums. The default method mixes relu and tanh, and the others use relu.
        activation: Option<Activation> = "NAME", only(has_default_network);
        /// The spike of EM and of its bootstrap. The default is gaussian.
        spike: Option<Spike> = "SHAPE", only(|it| matches!(it.method(), Method::Em | Method::Bootstrap));
        /// Take numeric inputs and the target as they are: no scaling, clipping or warps.
        raw: bool = "";
        /// A fixed standard deviation of constant Gaussian noise, in the target's units.
        noise: Option<f64> = "SD", range(Range::Positive);
    }
    "With --prior paper" {
        /// A fixed N, for layers of 12pN units.
        width_multiplier: Option<usize> = "N", range(Range::Count(MOST_UNITS)), only(has_paper_prior);
        /// The rate of the Poisson prior on N.
        width_rate: Option<f64> = "RATE", range(Range::Positive),
            only(|it| has_paper_prior(it) || chooses_width(it));
        /// A fixed number s of nonzero parameters.
        links: Option<usize> = "S", range(Range::Count(MOST_LINKS)), only(has_paper_prior);
        /// λ in the prior exp(−λs) on the number of nonzero parameters.
        link_penalty: Option<f64> = "LAMBDA", range(Range::NotNegative), only(has_paper_prior);
        /// Clip the function to [−F, F].
        bound: Option<f64> = "F", range(Range::Positive), only(has_paper_prior);
    }
    "With --method convex or kernel" {
        /// The weight of the norm in the objective.
        penalty: Option<f64> = "LAMBDA", range(Range::Positive), only(is_convex);
        /// A bound on that norm, in place of a penalty.
        radius: Option<f64> = "DELTA", range(Range::Positive), only(is_convex);
        /// The norm on the input weights of each neuron. The default is l2.
        input_norm: Option<InputNorm> = "NORM", only(is_convex);
        /// A number of random features, in place of the closed-form kernel. For convex, the most neurons.
        features: Option<usize> = "N", range(Range::Count(MOST_UNITS)), only(is_convex);
        /// The duality gap to stop at, relative to the objective. The default is 0.001.
        tolerance: Option<f64> = "GAP", range(Range::Positive), only(is_convex);
        /// The kind of Frank-Wolfe step. The default is refit.
        steps: Option<Steps> = "KIND", only(|it| it.method() == Method::Convex);
    }
}

/// Pairs of options that say the same thing in two ways.
pub(super) const RIVALS: &[(&str, &str, &str)] = &[
    ("links", "link-penalty", "one fixes the number of links and the other puts a prior on it"),
    ("width", "width-multiplier", "each fixes the width"),
    ("width-multiplier", "width-rate", "one fixes the width and the other puts a prior on it"),
    // `--width abc` is not meant, since it draws the width from the prior that the rate sets.
    ("width", "width-rate", "one fixes the width and the other puts a prior on it"),
    ("penalty", "radius", "they are two forms of the same problem"),
    ("event", "levels", "one makes the target a duration and the other a class"),
    ("private", "keep-rows", "a private model holds nothing of any one row"),
    ("private", "group", "a group's effect is close to its rows' targets"),
    ("private", "order", "the level that is carried on is close to the last rows' targets"),
    ("private", "event", "a survival curve keeps the shortest and the longest duration"),
    ("raw", "order", "a trend is carried on through the warp of its column"),
    ("event", "exposure", "a duration has no rate to scale"),
    ("event", "offset", "a duration has no mean to add to"),
    ("event", "increasing", "survival curves may cross, which would break the order"),
    ("event", "decreasing", "survival curves may cross, which would break the order"),
    ("event", "noise", "a duration has no Gaussian noise"),
];

fn is_convex(options: &FitOptions) -> bool {
    options.method().solver() == Solver::Convex
}

fn is_sampled(options: &FitOptions) -> bool {
    options.method() == Method::Sample
}

fn has_paper_prior(options: &FitOptions) -> bool {
    options.prior == Prior::Paper
}

fn has_default_network(options: &FitOptions) -> bool {
    !is_convex(options) && !has_paper_prior(options)
}

fn chooses_width(options: &FitOptions) -> bool {
    options.width == Some(Width::Abc) && options.method().solver() == Solver::Optimiser
}
