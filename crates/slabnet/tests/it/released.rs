//! Every public item of the release. This file compiles only while they all exist, with their types.
#![allow(dead_code, clippy::extra_unused_lifetimes)]

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fmt::{Debug, Display},
    io::{self, Write},
    ops::ControlFlow,
    path::Path,
    str::FromStr,
};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use slabnet::*;

macro_rules! fields {
    ($($name:ident { $($field:ident: $type:ty),+ })+) => {
        $($(const _: fn(&$name) -> &$type = |it| &it.$field;)+)+
    };
}

macro_rules! variants {
    ($($name:ident { $($variant:ident $(($inner:pat))?),+ })+) => {
        $($(const _: fn($name) -> bool = |it| matches!(it, $name::$variant $(($inner))?);)+)+
    };
}

macro_rules! traits {
    ($([$($bounds:tt)+] { $($type:ty),+ })+) => {
        $(const _: () = {
            const fn implements<T: $($bounds)+>() {}
            $(implements::<$type>();)+
        };)+
    };
}

macro_rules! functions {
    ($($($path:ident)::+($($argument:ident: $type:ty),*) -> $result:ty;)+) => {
        $(const _: () = {
            fn call<'a>($($argument: $type),*) -> $result {
                $($path)::+($($argument),*)
            }
        };)+
    };
}

fields! {
    ClassPredictions {
        labels: Vec<String>, class: Vec<usize>, probabilities: Vec<Vec<f64>>, samples: Vec<Vec<usize>>
    }
    ColumnEffect {
        name: String, kind: Kind, first_order: Estimate, total: Estimate, slope: Option<Estimate>,
        curve: Vec<CurvePoint>
    }
    ColumnFinding {
        name: String, inclusion: Option<f64>, selected: bool, importance: Option<f64>,
        inclusion_noise: Option<f64>, inclusion_in_draws: Option<f64>
    }
    ColumnSet { columns: Vec<String>, probability: f64, correlation: f64 }
    ColumnSummary { name: String, role: &'static str, kind: Option<Kind>, details: String }
    ColumnValues { name: String, mean: Vec<f64>, sd: Vec<f64> }
    Columns {
        columns: Vec<ColumnFinding>, rule: String, expected_false_picks: Option<f64>, sets: Vec<ColumnSet>
    }
    CountPosterior {
        mean: f64, lower: usize, median: usize, upper: usize, probabilities: BTreeMap<usize, f64>
    }
    CrossValidation { score: Score, folds: Vec<Score> }
    CurvePoint { value: Option<f64>, label: String, effect: Estimate }
    CvOptions { folds: usize, group: Option<String> }
    Demo { table: Table, target: &'static str, truth: &'static [(&'static str, &'static str)], noise: f64 }
    Diagnostics {
        r_hat: f64, r_hat_max: f64, ess_bulk: f64, ess_tail: f64, prediction_error: Option<f64>,
        inclusion_error: Option<f64>, disputed_columns: Vec<String>
    }
    EffectOptions {
        target: Option<String>, columns: Vec<String>, level: f64, points: usize, threads: Option<usize>
    }
    Effects { level: f64, responses: Vec<ResponseEffects>, warnings: Vec<String> }
    Estimate { mean: f64, lower: Option<f64>, upper: Option<f64> }
    ExplainOptions { target: Option<String>, spread: bool, passes: Option<usize>, threads: Option<usize> }
    Explanations {
        target: String, class: Vec<String>, prediction: Vec<f64>, baseline: Vec<f64>,
        columns: Vec<ColumnValues>, warnings: Vec<String>
    }
    Export {
        onnx: Vec<u8>, draws: usize, total_draws: usize, inputs: Vec<String>, outputs: Vec<String>,
        losses: Vec<ExportLoss>
    }
    ExportLoss { output: String, rms: f64, largest: f64, sd: f64 }
    ExportOptions { max_draws: Option<usize> }
    FitOptions {
        targets: Vec<String>, family: Family, effort: Effort, time: Option<f64>, seed: u64,
        threads: Option<usize>, ignore: Vec<String>, keep: Vec<String>, category: Vec<String>,
        number: Vec<String>, weight: Option<String>, exposure: Option<String>, method: Option<Method>,
        prior: Prior, depth: Option<Depth>, width: Option<Width>, width_multiplier: Option<usize>,
        activation: Option<Activation>, spike: Option<Spike>, links: Option<usize>, link_penalty: Option<f64>,
        width_rate: Option<f64>, bound: Option<f64>, raw: bool, noise: Option<f64>, penalty: Option<f64>,
        radius: Option<f64>, input_norm: Option<InputNorm>, features: Option<usize>, tolerance: Option<f64>,
        steps: Option<Steps>
    }
    HeldOut { rows: usize, model: Score, constant: Score, linear: Score }
    Interaction { columns: [String; 2], share: Estimate }
    NumberPredictions {
        target: String, mean: Vec<f64>, lower: Vec<f64>, upper: Vec<f64>, sd_model: Vec<f64>,
        sd_noise: Vec<f64>, quantiles: Vec<Vec<f64>>, samples: Vec<Vec<f64>>
    }
    PredictOptions {
        level: Option<f64>, spread: bool, quantiles: Vec<f64>, samples: usize, seed: u64,
        threads: Option<usize>, carry: Vec<String>, flags: bool
    }
    Predictions {
        numbers: Vec<NumberPredictions>, classes: Option<ClassPredictions>, flagged: Vec<usize>,
        warnings: Vec<String>
    }
    Progress { stage: Stage, done: f64, notices: Vec<String>, warnings: Vec<String> }
    ReadOptions {
        sheet: Option<String>, separator: Option<char>, decimal: Option<DecimalMark>,
        date_order: Option<DateOrder>, header: Option<bool>, encoding: Option<String>, text: Vec<String>,
        numbers: Vec<String>, verbatim: Vec<String>, all_verbatim: bool
    }
    ReportOptions { title: Option<String>, threads: Option<usize> }
    ResponseEffects {
        target: String, name: String, baseline: f64, columns: Vec<ColumnEffect>,
        interactions: Vec<Interaction>
    }
    Score {
        name: Option<String>, rows: usize, log_likelihood: Option<f64>, rmse: Option<f64>, mae: Option<f64>,
        crps: Option<f64>, coverage_90: Option<f64>, poisson_deviance: Option<f64>, log_loss: Option<f64>,
        accuracy: Option<f64>, auc: Option<f64>, targets: Vec<Score>, groups: Vec<Score>,
        warnings: Vec<String>
    }
    ScoreOptions { by: Option<String>, threads: Option<usize> }
    Setting { name: String, numbers: Vec<f64>, cells: Vec<String> }
    SuggestOptions {
        goal: Goal, count: usize, strategy: Strategy, target: Option<String>, fixed: Vec<(String, String)>,
        reach: Option<f64>, seed: u64, threads: Option<usize>
    }
    Suggestions {
        settings: Vec<Setting>, rows: Vec<usize>, prediction: Vec<f64>, sd_model: Vec<f64>,
        expected_improvement: Vec<f64>, warnings: Vec<String>
    }
    Summary {
        method: Method, prior: Prior, family: Family, targets: Vec<TargetSummary>, rows: usize, chains: usize,
        draws: usize, links_mean: Option<f64>, width_posterior: Option<CountPosterior>,
        sparsity_posterior: Option<CountPosterior>, diagnostics: Option<Diagnostics>,
        facts: Map<String, Value>, held_out: Option<HeldOut>, columns: Vec<ColumnSummary>,
        settings: FitOptions, notices: Vec<String>, warnings: Vec<String>
    }
    TargetSummary { name: String, family: Family, labels: Vec<String>, intervals: String }
    Theory {
        depth: usize, width_multiplier: Magnitude, width: Magnitude, links: Magnitude, parameters: Magnitude,
        rate: Magnitude, rate_exponent: f64, approximation_bound: Magnitude,
        width_multiplier_ceiling: Magnitude, links_ceiling: Magnitude, settings: TheoryOptions,
        warnings: Vec<String>
    }
    TheoryOptions { rows: u64, columns: u64, smoothness: f64, constant: f64, delta: f64, holder_norm: f64 }
    Trace { predictions: Vec<Vec<f64>>, links: Vec<usize>, width_multiplier: Vec<usize> }
}

variants! {
    Activation { Relu, Sigmoid, Tanh }
    DateOrder { DayFirst, MonthFirst, YearFirst }
    DecimalMark { Point, Comma }
    Depth { Theory, Layers(_) }
    Effort { Quick, Standard, Thorough }
    ErrorKind { Input, Io(_), Interrupted, Internal }
    Family { Auto, Normal, Class, Count, Positive, ZeroHeavy }
    Goal { Maximise, Minimise }
    InputNorm { L1, L2 }
    Kind { Number, Text, Time }
    Method { Sample, Exact, Em, Vb, Bootstrap, Convex, Kernel }
    Prior { Default, Paper, Horseshoe, Dropout }
    Spike { Gaussian, Laplace }
    Stage { Preparing, Scouting, Fitting, BurningIn, Sampling, Scoring }
    Steps { Refit, LineSearch, Harmonic }
    Strategy { Improvement, Thompson }
    Width { Abc, Units(_) }
}

traits! {
    [Clone + Copy + Debug + Default + DeserializeOwned + Display + Eq + FromStr + Send + Serialize + Sync] {
        Activation, Effort, Family, InputNorm, Prior, Spike, Steps, Strategy
    }
    [Clone + Debug + Default + PartialEq + Send + Sync] { ClassPredictions, NumberPredictions, Predictions }
    [Clone + Debug + Send + Sync] { Column, Demo, Model, Progress, SuggestOptions, Table }
    [Clone + Debug + PartialEq + Send + Serialize + Sync] {
        ColumnEffect, ColumnFinding, ColumnSet, Columns, CountPosterior, CrossValidation, CurvePoint,
        Diagnostics, Effects, ExportLoss, Interaction, ResponseEffects, Setting, Trace
    }
    [Clone + Debug + Send + Serialize + Sync] { ColumnSummary, Export, Summary, TargetSummary, Theory }
    [Clone + Debug + Default + PartialEq + Send + Serialize + Sync] {
        ColumnValues, Explanations, Suggestions
    }
    [Debug + Send + Sync] { Job }
    [Clone + Debug + Default + Send + Sync] {
        CvOptions, EffectOptions, ExplainOptions, ExportOptions, PredictOptions, ReadOptions, ReportOptions,
        ScoreOptions
    }
    [Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync] {
        DateOrder, DecimalMark, Kind
    }
    [Clone + Copy + Debug + DeserializeOwned + Eq + FromStr + PartialEq + Send + Serialize + Sync] {
        Depth, Width
    }
    [Clone + Debug + Display + From<io::Error> + Send + Sync + std::error::Error] { Error }
    [Clone + Copy + Debug + Eq + PartialEq + Send + Sync] { ErrorKind }
    [Clone + Copy + Debug + PartialEq + Send + Serialize + Sync] { Estimate, TheoryOptions }
    [Clone + Debug + Default + DeserializeOwned + PartialEq + Send + Serialize + Sync] { FitOptions, Score }
    [Clone + Copy + Debug + DeserializeOwned + Display + Eq + FromStr + Send + Serialize + Sync] {
        Goal, Method, Stage
    }
    [Clone + Debug + DeserializeOwned + PartialEq + Send + Serialize + Sync] { HeldOut }
    [Clone + Copy + Debug + Display + PartialEq + Send + Serialize + Sync] { Magnitude }
    [Debug + Send] { TableReader }
}

functions! {
    Column::numbers(name: impl Into<String>, values: impl Into<Vec<f64>>) -> Column;
    Column::text(name: impl Into<String>, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Column;
    Column::categories(
        name: impl Into<String>, levels: Vec<String>, codes: impl IntoIterator<Item = Option<u32>>
    ) -> Result<Column>;
    Column::times(name: impl Into<String>, seconds: impl Into<Vec<f64>>) -> Column;
    Column::name(it: &Column) -> &str;
    Column::kind(it: &Column) -> Kind;
    Column::rows(it: &Column) -> usize;
    Column::cell(it: &Column, row: usize) -> Cow<'_, str>;
    Columns::ranked(it: &Columns) -> Vec<&ColumnFinding>;
    CrossValidation::standard_errors(it: &CrossValidation, target: usize) -> BTreeMap<&'static str, f64>;
    Demo::new(seed: u64) -> Result<Demo>;
    Demo::write_csv(it: &Demo, output: impl Write) -> Result<()>;
    Error::new(kind: ErrorKind, message: impl Into<String>) -> Error;
    Error::kind(it: &Error) -> ErrorKind;
    FitOptions::check(it: &FitOptions) -> Result<()>;
    FitOptions::new(target: impl Into<String>) -> FitOptions;
    FitOptions::set(it: &mut FitOptions, name: &str, value: &str) -> Result<()>;
    FitOptions::read_options(it: &FitOptions, base: ReadOptions) -> ReadOptions;
    Job::new(table: &Table, options: &FitOptions) -> Result<Job>;
    Job::chains(it: &Job) -> usize;
    Job::run_chain(
        it: &Job, index: usize, watcher: impl FnMut(&Progress) -> ControlFlow<()>
    ) -> Result<Vec<u8>>;
    Job::finish(it: &Job, parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Model>;
    Magnitude::value(it: Magnitude) -> Option<f64>;
    Magnitude::log10(it: Magnitude) -> f64;
    Model::explain(it: &Model, table: &Table, options: &ExplainOptions) -> Result<Explanations>;
    Model::effects(it: &Model, options: &EffectOptions) -> Result<Effects>;
    Model::gradients(it: &Model, table: &Table, options: &ExplainOptions) -> Result<Explanations>;
    Model::export(it: &Model, options: &ExportOptions) -> Result<Export>;
    Model::fit(table: &Table, options: &FitOptions) -> Result<Model>;
    Model::fit_watched(
        table: &Table, options: &FitOptions, watcher: impl FnMut(&Progress) -> ControlFlow<()>
    ) -> Result<Model>;
    Model::columns(it: &Model) -> Columns;
    Model::columns_at(it: &Model, fdr: f64) -> Result<Columns>;
    Model::save(it: &Model, path: impl AsRef<Path>) -> Result<()>;
    Model::load(path: impl AsRef<Path>) -> Result<Model>;
    Model::to_bytes(it: &Model) -> Result<Vec<u8>>;
    Model::from_bytes(bytes: &[u8]) -> Result<Model>;
    Model::read_options(it: &Model, base: ReadOptions) -> ReadOptions;
    Model::labelled_read_options(it: &Model, base: ReadOptions) -> ReadOptions;
    Model::merge(models: impl IntoIterator<Item = Model>) -> Result<Model>;
    Model::predict(it: &Model, table: &Table, options: &PredictOptions) -> Result<Predictions>;
    Model::predict_csv(
        it: &Model, reader: &mut TableReader, options: &PredictOptions, output: impl Write
    ) -> Result<Vec<String>>;
    Model::summary(it: &Model) -> Summary;
    Model::traces(it: &Model) -> Vec<Trace>;
    Model::report(it: &Model, table: &Table, options: &ReportOptions) -> Result<String>;
    Model::score(it: &Model, table: &Table, options: &ScoreOptions) -> Result<Score>;
    Model::score_stream(it: &Model, reader: &mut TableReader, options: &ScoreOptions) -> Result<Score>;
    Model::suggest(it: &Model, candidates: Option<&Table>, options: &SuggestOptions) -> Result<Suggestions>;
    PredictOptions::means() -> PredictOptions;
    Score::metrics(it: &Score) -> Vec<(&'static str, f64)>;
    Score::by_target(it: &Score) -> &[Score];
    SuggestOptions::new(goal: Goal) -> SuggestOptions;
    Table::new(columns: Vec<Column>) -> Result<Table>;
    Table::rows(it: &Table) -> usize;
    Table::columns(it: &Table) -> &[Column];
    Table::column(it: &'a Table, name: &str) -> Result<&'a Column>;
    Table::resolve(it: &Table, lists: &[String]) -> Result<Vec<String>>;
    Table::select_rows(it: &Table, rows: &[usize]) -> Table;
    Table::notices(it: &Table) -> &[String];
    Table::read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Table>;
    TableReader::open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<TableReader>;
    TableReader::names(it: &TableReader) -> &[String];
    TableReader::next_batch(it: &mut TableReader) -> Result<Option<Table>>;
    Theory::new(options: &TheoryOptions) -> Result<Theory>;
    TheoryOptions::new(rows: u64, columns: u64, smoothness: f64) -> TheoryOptions;
    cross_validate(table: &Table, fit: &FitOptions, options: &CvOptions) -> Result<CrossValidation>;
    cross_validate_watched(
        table: &Table, fit: &FitOptions, options: &CvOptions,
        watcher: impl FnMut(&Progress) -> ControlFlow<()>
    ) -> Result<CrossValidation>;
}

const _: fn(Result<()>) -> std::result::Result<(), Error> = |result| result;
const _: (Depth, Width, ErrorKind) =
    (Depth::Layers(1usize), Width::Units(1usize), ErrorKind::Io(io::ErrorKind::Other));

#[test]
fn each_choice_keeps_its_word() {
    macro_rules! words {
        ($($name:ident: $words:literal,)+) => {
            $(for word in $words.split(',') {
                let choice: $name = word.parse().unwrap();
                assert!($name::ALL.contains(&choice));
                assert_eq!([choice.name(), &choice.to_string()], [word; 2]);
                assert_eq!(serde_json::to_value(choice).unwrap(), word);
            })+
        };
    }
    words! {
        Activation: "relu,sigmoid,tanh",
        Effort: "quick,standard,thorough",
        Family: "auto,normal,class,count,positive,zero-heavy",
        Goal: "maximise,minimise",
        InputNorm: "l1,l2",
        Method: "sample,exact,em,vb,bootstrap,convex,kernel",
        Prior: "default,paper,horseshoe,dropout",
        Spike: "gaussian,laplace",
        Stage: "preparing,scouting,fitting,burning in,sampling,scoring",
        Steps: "refit,line-search,harmonic",
        Strategy: "improvement,thompson",
    }
}
