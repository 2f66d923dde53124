//! The next settings to try. Each draw is one whole function, so a draw's best point is a sample of the optimum.

mod acquisition;
mod axis;
mod region;
mod runs;
mod search;
mod space;

use serde::Serialize;
use slabnet_engine::base::{data::Matrix, parallel, random::random};

use crate::{
    answers::explain::{Surface, mean_and_sd},
    choice::choice,
    error::{Error, Result},
    model::{Encoded, Model},
    table::{Kind, ReadOptions, Table, Values},
    words::counted,
};
use acquisition::Acquisition;
use runs::Runs;
use space::Space;

const MOST_SUGGESTIONS: usize = 1000;
/// An expected improvement below this share of the standard deviation of the predictions is nothing.
const NEGLIGIBLE: f64 = 0.001;

choice! {
    /// Which way is better.
    pub enum Goal ("goal") {
        /// Higher.
        Maximise = "maximise",
        /// Lower.
        Minimise = "minimise",
    }
}

impl Goal {
    /// The factor that makes more of a response better.
    fn sign(self) -> f64 {
        if self == Self::Maximise { 1.0 } else { -1.0 }
    }
}

choice! {
    /// How to weigh a good prediction against an uncertain one.
    #[derive(Default)]
    pub enum Strategy ("strategy") {
        /// Expected improvement on the best so far, where each suggestion counts as tried for the next.
        #[default]
        Improvement = "improvement",
        /// Thompson sampling: each suggestion is the best point of another draw.
        Thompson = "thompson",
    }
}

/// What to look for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SuggestOptions {
    /// Which way is better.
    pub goal: Goal,
    /// How many settings to suggest. The default is 1.
    pub count: usize,
    /// How to choose them.
    pub strategy: Strategy,
    /// The target or the class. The default is the first target, or the second of two classes.
    pub target: Option<String>,
    /// Columns that cannot be chosen, each with its cell. Not for use with candidates.
    pub fixed: Vec<(String, String)>,
    /// Numbers and times, each with the lowest and the highest cell to try in place of its training range.
    pub bounds: Vec<(String, String, String)>,
    /// The runs so far, which a model does not hold. They need no target. Without them, it goes by its predictions
    /// and the best value in training.
    pub tried: Option<Table>,
    /// How far from the best run to look, as a share of each column's range, after up to 256 training rows. With 1
    /// there is no limit. The default grows with the model's held-out accuracy.
    pub reach: Option<f64>,
    /// One seed gives one answer.
    pub seed: u64,
    /// How many threads to use. The default is one per core.
    pub threads: Option<usize>,
}

impl SuggestOptions {
    /// The default options for `goal`.
    pub fn new(goal: Goal) -> Self {
        let (strategy, target, fixed, bounds) = Default::default();
        Self {
            goal,
            count: 1,
            strategy,
            target,
            fixed,
            bounds,
            tried: None,
            reach: None,
            seed: 0,
            threads: None,
        }
    }
}

/// Settings to try. Each list has one entry per suggestion.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Suggestions {
    /// Each input column of the model, or else each column of the candidates.
    pub settings: Vec<Setting>,
    /// The positions among the candidates, from zero. Empty without candidates.
    pub rows: Vec<usize>,
    /// For classes, the one whose probability this is about.
    pub class: Option<String>,
    /// The predicted mean at an exposure of 1, or the class's probability.
    pub prediction: Vec<f64>,
    /// Its uncertainty. It is NaN if the method gives no posterior.
    pub sd_model: Vec<f64>,
    /// By how much it is expected to beat the best run so far, if tried alone.
    pub expected_improvement: Vec<f64>,
    /// Reasons to doubt the suggestions.
    pub warnings: Vec<String>,
}

/// The suggested values of one column.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Setting {
    /// The column's name.
    pub name: String,
    /// The values of a numeric column. Empty for any other.
    pub numbers: Vec<f64>,
    /// The values as text.
    pub cells: Vec<String>,
}

pub(crate) fn suggest(
    model: &Model,
    candidates: Option<&Table>,
    options: &SuggestOptions,
) -> Result<Suggestions> {
    let count = options.count;
    if !(1..=MOST_SUGGESTIONS).contains(&count) {
        return Err(Error::input(format!("--count must be from 1 to {MOST_SUGGESTIONS}, not {count}")));
    }
    if candidates.is_some()
        && (!options.fixed.is_empty() || !options.bounds.is_empty() || options.reach.is_some())
    {
        return Err(Error::input(
            "--fix, --bounds and --reach do not go with candidates; list only the rows that can be tried",
        ));
    }
    if let Some(reach) = options.reach.filter(|&reach| !(reach > 0.0 && reach <= 1.0)) {
        return Err(Error::input(format!("--reach must be above 0 and at most 1, not {reach}")));
    }
    let mut surface = Surface::new(model, options.target.as_deref())?;
    if surface.has_rival_classes() {
        return Err(Error::input(format!(
            "the model has several classes; name the one whose probability to {} with --class",
            options.goal
        )));
    }
    let choice = surface.keep_first();
    let runs = Runs::new(&surface, options)?;
    let mut acquisition = Acquisition::new(&surface, &runs, options, &mut random(options.seed, 0));
    let (mut suggestions, x) = match candidates {
        Some(table) => among(model, table, &runs, &mut acquisition, count)?,
        None => within_ranges(model, &surface, &runs, &mut acquisition, options)?,
    };
    suggestions.appraise(&surface, &acquisition, &x, count);
    suggestions.class = surface.responses[0].class.map(|_| surface.responses[0].name.clone());
    suggestions.warnings.extend(choice);
    Ok(suggestions)
}

fn among(
    model: &Model,
    table: &Table,
    runs: &Runs,
    acquisition: &mut Acquisition,
    count: usize,
) -> Result<(Suggestions, Matrix)> {
    if table.rows() == 0 {
        return Err(Error::input("there are no candidates to choose from"));
    }
    let encoded = Encoded::new(model, table)?;
    let (gains, mut rows) = (acquisition.gains(&encoded.x), Vec::new());
    let mut open: Vec<bool> = runs.among(model, table)?.into_iter().map(|is_tried| !is_tried).collect();
    let is_same = |a: usize, b: usize| table.columns().iter().all(|it| it.cell(a) == it.cell(b));
    while rows.len() < count {
        let scored = (0..table.rows()).filter(|&row| open[row]);
        let scores = parallel::map(scored, |row| (row, acquisition.worth(&gains[row])));
        let Some(&(best, _)) = scores.iter().min_by(|a, b| b.1.compare(a.1)) else { break };
        acquisition.take(&gains[best]);
        (0..table.rows()).filter(|&row| gains[row] == gains[best] && is_same(row, best)).for_each(|row| {
            open[row] = false;
        });
        rows.push(best);
    }
    let chosen = table.interpret(&model.read_options(ReadOptions::default()))?.select_rows(&rows);
    let setting = |column: &crate::table::Column| Setting {
        name: column.name().to_owned(),
        numbers: if let Values::Numbers(numbers) = column.values() { numbers.clone() } else { Vec::new() },
        cells: (0..rows.len()).map(|row| column.cell(row).into_owned()).collect(),
    };
    let (settings, x) = (chosen.columns().iter().map(setting).collect(), encoded.x.select_rows(&rows));
    let mut warnings = encoded.oddities.warnings(&model.encoder);
    let unread =
        |name| format!("the candidates are ranked and predicted at an offset of 0, whatever their {name:?}");
    warnings.extend(model.options.offset.as_ref().map(unread));
    Ok((Suggestions { settings, rows, warnings, ..Default::default() }, x))
}

fn within_ranges(
    model: &Model,
    surface: &Surface,
    runs: &Runs,
    acquisition: &mut Acquisition,
    options: &SuggestOptions,
) -> Result<(Suggestions, Matrix)> {
    let (mut space, random) = (Space::new(surface, &runs.sums, options)?, &mut random(options.seed, 1));
    let kept = |sum| format!("in every training row {sum}, and so they do in each suggestion");
    let mut warnings: Vec<String> = space.sums().into_iter().map(kept).collect();
    match region::trusted(surface, space.free.len(), options) {
        Some(reach) => {
            space.narrow(&runs.points[0], reach, random);
            warnings.extend(options.reach.is_none().then(|| region::notice(reach)));
        }
        None if options.reach.is_some_and(|reach| reach < 1.0) => {
            return Err(Error::input("--reach needs a numeric target and at most 256 training rows"));
        }
        None => {}
    }
    let points = search::choose(&space, runs, acquisition, options.count, random)?;
    let setting = |(position, feature): (usize, &crate::encode::Feature)| {
        let values = points.iter().map(|point| point[position]);
        Setting {
            name: feature.name.clone(),
            numbers: values.clone().filter(|_| feature.kind == Kind::Number).collect(),
            cells: values.map(|value| feature.spell(value)).collect(),
        }
    };
    let settings = model.encoder.features.iter().enumerate().map(setting).collect();
    Ok((Suggestions { settings, warnings, ..Default::default() }, space.encode(&points)))
}

impl Suggestions {
    /// Fills in what the model expects of the suggestions, which are the rows of `x`.
    fn appraise(&mut self, surface: &Surface, acquisition: &Acquisition, x: &Matrix, wanted: usize) {
        for gains in acquisition.gains(x) {
            let (mean, sd) = mean_and_sd(gains.iter().copied());
            self.prediction.push(acquisition.sign * mean);
            self.sd_model.push(if surface.is_uncertain() { sd } else { f64::NAN });
            self.expected_improvement.push(acquisition.improvement_alone(&gains));
        }
        let spread = mean_and_sd(surface.average(0..surface.draws(), &surface.background).into_iter()).1;
        if x.rows() == 0 {
            self.warnings.push("nothing is left to gain here: every setting has been tried".into());
        } else if self.expected_improvement.iter().all(|&gain| gain <= NEGLIGIBLE * spread) {
            self.warnings.push(
                "nothing is left to gain here, as far as the model can tell: it expects none of these settings to \
                 beat the best run"
                    .into(),
            );
        }
        if (1..wanted).contains(&x.rows()) {
            self.warnings.push(format!("found only {} to suggest", counted(x.rows(), "different setting")));
        }
        if !surface.is_uncertain() {
            let cause = match surface.model.is_compact() {
                true => "a compact model".into(),
                false => format!("--method {}", surface.model.options.method()),
            };
            self.warnings.push(format!(
                "{cause} gives no posterior, so these are just the best predictions and explore nothing"
            ));
        }
    }
}
