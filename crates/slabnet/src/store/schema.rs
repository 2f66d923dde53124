//! The JSON of a model file, in the current version. Each name here is part of the format.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use slabnet_engine::{
    likelihood,
    posterior::{adjustment, formula, kriging, limits, predictive},
};

use super::record::{Record, records};
use crate::{encode, encode::targets, metrics, model, options::FitOptions, table};

records! {
    plain bool, usize, u64, f32, f64, String, [f64; 2], [f64; 11], [usize; 2], [f32; 2], [String; 2], [f32; 8], [f32; 9];

    struct Content = model::Parts {
        options: Options, training: Training, encoder: Encoder, targets: Vec<Target>, posterior: bool, has_inclusion: bool,
        held_out: Option<HeldOut>, shortfalls: Vec<String>,
        importance: Option<Vec<f64>>, #[serde(default)] dense_share: Option<f64>,
        #[serde(default)] probe_scale: Option<f64>,
        #[serde(rename = "digest")] sketch: Sketch;
        probed, chains, passing_warnings
    }
    struct Part = super::Part { fingerprint: u64, options: Options, index: usize; chains }

    struct Training = model::Training {
        rows: usize, fingerprint: u64, header: Vec<String>, left_out: Vec<(String, Unusable)>,
        conventions: Conventions, meanings: Option<Meanings>, notices: Vec<Notice>, warnings: Vec<String>
    }
    struct Meanings = model::Meanings { units: Vec<(String, String)>, constants: Vec<Constant> }
    struct Constant = model::Constant { name: String, kind: Kind, cell: String }
    enum Unusable = encode::Unusable { Empty, Constant, Id, FreeText, RowNumber, Rare, Clock }
    struct Conventions = table::Conventions { decimal: Option<DecimalMark>, date_order: Option<DateOrder> }
    enum DecimalMark = table::DecimalMark { Point, Comma; _ }
    enum DateOrder = table::DateOrder { DayFirst, MonthFirst, YearFirst; _ }

    struct Encoder = encode::Encoder { features: Vec<Feature> }
    struct Feature = encode::Feature { name: String, kind: Kind, signals: Vec<Signal>, #[serde(default)] text: Option<Text> }
    struct Text = encode::Text {
        vocabulary: Vocabulary, weights: Vec<Vec<f32>>, centres: Vec<f32>, length: f32, has_blanks: bool,
        typical: Vec<Vec<f32>>
    }
    struct Vocabulary = encode::Vocabulary {
        words: Vec<String>, pairs: Vec<[usize; 2]>, pieces: Vec<String>, scales: Vec<f32>, cells: Vec<String>
    }
    enum Kind = table::Kind { Number, Text, Time; _ }
    struct Signal = encode::Signal { source: Source, inputs: Vec<Transform> }
    enum Source = encode::Source {
        Number(spread: Spread), Time(part: CalendarPart, spread: Spread), Category(levels: Levels), Score
    }
    struct Spread = encode::Spread { deciles: [f64; 11], distinct: usize, whole: bool, blank: f64, gap: Option<[f64; 2]> }
    enum CalendarPart = table::CalendarPart {
        Trend, SeasonSine, SeasonCosine, Weekday, Weekend, Hour, HourSine, HourCosine, Month, Week, MonthDay
    }
    struct Levels = encode::Levels { known: Vec<Level>, common: usize, pooled: usize }
    struct Level = encode::Level { label: String, key: String, count: f64 }
    enum Transform = encode::Transform {
        Scaled { centre: f64, scale: f64, clip: Option<f64>, fill: f64, limits: Option<[f64; 2]> },
        Position { knots: Vec<f64>, fill: f64 },
        Blank { centre: f64 }, Level { levels: usize }, OneHot { level: usize, centre: f64 },
        Bound { value: f64, below: bool, centre: f64 }
    }

    struct Target = targets::Target {
        name: String, likelihood: Likelihood, center: f64, scale: f64, labels: Labels, event: Option<String>,
        #[serde(default)] event_values: Vec<String>,
        intervals: Intervals, calibration: Calibration, limits: Limits, #[serde(default)] is_share: bool
    }
    enum Likelihood = likelihood::Likelihood {
        Gaussian { sd: f32 }, Normal { floor: f32 }, Mixture { floor: f32 }, Bernoulli, Softmax { classes: usize },
        Poisson, NegativeBinomial { least_shape: f32 }, Gamma, Hurdle,
        Tweedie { log_rate: f32 }, Ordinal { classes: usize }, Survival { curve: Curve, flexible: bool }
    }
    struct Curve = likelihood::Curve { points: [f32; 9], slopes: [f32; 8], level: f32, step: f32, zero: f32 }
    struct Limits = limits::Limits { ceiling: Option<f32>, floor: Option<f32>, slip: Option<f32>, is_soft: bool }
    struct Labels = targets::Labels { spellings: Vec<String>, values: Option<Vec<f64>> }
    enum Intervals = targets::Intervals { Calibrated, FixedNoise, Residuals, Absent }
    struct Calibration = predictive::Calibration { body: f64, tail: f64, noise: f64, rows: usize }

    struct Stack = formula::Stack {
        centres: Vec<f32>, weights: Vec<Weights>, doubt: Option<Doubt>, moderation: Option<Moderation>,
        lines: Vec<[f32; 2]>, proven: Vec<usize>, left_out: Vec<[String; 2]>;
        parts
    }
    struct Weights = formula::Weights { own: f32, channels: Vec<f32> }
    struct Doubt = formula::Doubt { tested: f32, steepness: usize, untested: f32, hands_over: bool }
    struct Moderation = formula::Moderation { usual: f32, rate: f32 }
    enum Role = formula::Role { Residual, Target }
    enum Axis = kriging::Axis { Number, Clipped { limit: f32, scale: f32 }, Category { cap: f32 } }
    struct Neighbourhood = kriging::Neighbourhood { count: usize, fading: usize, jitter: f32 }
    struct Wave = kriging::Wave { radius: f32, phase: f32, frequencies: Vec<f32> }
    struct Adjustment = adjustment::Adjustment { output: usize, input: usize, values: Vec<f32> }

    struct HeldOut = metrics::HeldOut { rows: usize, model: Score, constant: Score, linear: Score, naive: Option<Score> }
    struct Score = metrics::Score {
        name: Option<String>, rows: usize, log_likelihood: Option<f64>,
        rmse: Option<f64>, mae: Option<f64>, crps: Option<f64>, coverage_90: Option<f64>,
        poisson_deviance: Option<f64>, log_loss: Option<f64>, accuracy: Option<f64>, auc: Option<f64>,
        balance: Option<f64>, tweedie_deviance: Option<f64>, gini: Option<f64>,
        average_precision: Option<f64>, brier: Option<f64>, concordance: Option<f64>,
        #[serde(default)] targets: Vec<Score>;
        positive, naive, groups, warnings
    }

    struct Sketch = model::Sketch {
        background: Background, #[serde(rename = "twins")] proxies: Vec<Proxies>, #[serde(rename = "marks")] hashes: Hashes,
        #[serde(default)] confounders: Vec<[usize; 2]>, best: Vec<[f64; 2]>
    }
    struct Background = model::Background {
        rows: usize, cells: Vec<Vec<Option<f64>>>, #[serde(default)] tails: Vec<Vec<Excess>>,
        #[serde(default)] sums: Vec<Sum>, sampled: bool, extremes: Vec<[usize; 2]>
    }
    struct Excess = model::Excess { value: Option<f64>, share: f64 }
    struct Sum = model::Sum { features: Vec<usize>, total: f64 }
    struct Proxies = model::Proxies {
        columns: Vec<usize>, alone: Vec<f64>, correlation: f64, #[serde(default)] probability: Option<f64>
    }
    struct Hashes = model::Hashes { inputs: Vec<usize>, table: Option<u64>, #[serde(rename = "hashes")] rows: Vec<u64> }
}

/// Each option under its keyword, as in the `settings` that `inspect` prints. Those names are public and never
/// change, so a new option needs nothing here. One that is missing has its default.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub(super) struct Options(FitOptions);

impl TryFrom<Map<String, Value>> for Options {
    type Error = String;

    fn try_from(stored: Map<String, Value>) -> Result<Self, String> {
        let options = FitOptions::deserialize(&stored).map_err(|cause| cause.to_string())?;
        let known = serde_json::json!(options);
        let unknown = stored.keys().find(|&name| known.get(name).is_none());
        unknown.map_or(Ok(Self(options)), |name| Err(format!("unknown option {name:?}")))
    }
}

impl Record for Options {
    type Value = FitOptions;

    fn of(options: &FitOptions) -> Self {
        Self(options.clone())
    }

    fn restore(self) -> FitOptions {
        self.0
    }
}

/// Only a fit acts on the kind, so a file keeps just the text.
#[derive(Serialize, Deserialize)]
pub(super) struct Notice(String);

impl Record for Notice {
    type Value = table::Notice;

    fn of(notice: &table::Notice) -> Self {
        Self(notice.text.clone())
    }

    fn restore(self) -> table::Notice {
        self.0.into()
    }
}
