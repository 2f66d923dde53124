//! How the prediction changes, on average over some rows, when one column goes from one value to another.

use serde::Serialize;
use slabnet_engine::{
    base::{data::Matrix, parallel},
    likelihood::Link,
    network::Network,
    posterior::{
        diagnostics::{mean, standard_error},
        ensemble::Ensemble,
    },
};

use slabnet_engine::posterior::formula::Mode;

use super::{
    by::Groups,
    explain::{Estimate, Surface},
};
use crate::{
    encode::{Feature, Oddity, targets},
    error::{Error, Result},
    model::{Encoded, Model, SURE, check_probability, column_of_cell, inclusion},
    options::FitOptions,
    table::{ReadOptions, Table, resolve_names},
};

const CAUSAL: &str = "this is the effect of changing the column only if there is no hidden confounding: every common \
                      cause of it and the target must be an input, and no input a consequence of it";
/// The rows are run this many at a time.
const BLOCK_ROWS: usize = 4096;

/// Which contrast to work out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ContrastOptions {
    /// The column to change.
    pub column: String,
    /// The value that it starts from, as a cell of a file would spell it.
    pub from: String,
    /// The value that it goes to.
    pub to: String,
    /// The target or the class. The default is the first target, or the positive one of two classes.
    pub target: Option<String>,
    /// The probability in the credible interval. The default is 0.9.
    pub level: f64,
    /// Whether to give each row's change too.
    pub rows: bool,
    /// A column for each of whose values to give the mean change too.
    pub by: Option<String>,
    /// How many threads to use. The default is one per core.
    pub threads: Option<usize>,
}

impl ContrastOptions {
    /// The default options for changing `column`.
    pub fn new(column: impl Into<String>, from: impl Into<String>, to: impl Into<String>) -> Self {
        Self {
            column: column.into(),
            from: from.into(),
            to: to.into(),
            target: None,
            level: 0.9,
            rows: false,
            by: None,
            threads: None,
        }
    }
}

/// The mean change in a prediction over some rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Contrast {
    /// The column that was changed.
    pub column: String,
    /// The target's name.
    pub target: String,
    /// For classes, the one whose probability this is about.
    pub class: Option<String>,
    /// The rows that it is the mean over.
    pub rows: usize,
    /// The posterior mean of the change.
    pub difference: f64,
    /// The lower end of its credible interval, if the method gives a posterior.
    pub lower: Option<f64>,
    /// The upper end.
    pub upper: Option<f64>,
    /// The probability in that interval.
    pub level: f64,
    /// The change in each row, if that was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub each_row: Vec<Change>,
    /// The mean change for each value of the column `by`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<GroupChange>,
    /// What it takes for the change to be a causal effect.
    pub note: String,
    /// Reasons to read the figures with care.
    pub warnings: Vec<String>,
}

/// The change in one row's prediction, or the mean change in some rows'.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Its posterior mean.
    pub difference: f64,
    /// The lower end of its credible interval, if the method gives a posterior.
    pub lower: Option<f64>,
    /// The upper end.
    pub upper: Option<f64>,
}

/// The mean change in the rows that share a value.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GroupChange {
    /// That value, which is empty for a blank.
    pub name: String,
    /// How many rows have it.
    pub rows: usize,
    /// In JSON its fields are at the top level. They are null if the rows all weigh nothing.
    #[serde(flatten)]
    pub change: Change,
}

/// The weighted sum of the changes in some rows, under each draw and then under each draw's network alone.
#[derive(Default)]
struct Total {
    rows: usize,
    weight: f64,
    sums: [Vec<f64>; 2],
}

impl Total {
    /// Adds the row at `place` of a block with these `changes`.
    fn add(&mut self, changes: &[Vec<Vec<f64>>], place: usize, weight: f64) {
        (self.rows, self.weight) = (self.rows + 1, self.weight + weight);
        for (sums, draws) in self.sums.iter_mut().zip(changes) {
            sums.resize(draws.len(), 0.0);
            sums.iter_mut().zip(draws).for_each(|(sum, draw)| *sum += weight * draw[place]);
        }
    }

    fn change(self, level: Option<f64>) -> Change {
        let [mut changes, plain] =
            self.sums.map(|sums| sums.into_iter().map(|sum| sum / self.weight).collect::<Vec<_>>());
        // Blending narrows the draws by the networks' share, and the parts' errors average out over rows.
        if !plain.is_empty() && standard_error(&plain) > standard_error(&changes) {
            let shift = mean(&changes) - mean(&plain);
            changes = plain.into_iter().map(|change| change + shift).collect();
        }
        let Estimate { mean: difference, lower, upper } = Estimate::of(changes.into_iter(), level);
        Change { difference, lower, upper }
    }
}

pub(crate) fn contrast(model: &Model, table: &Table, options: &ContrastOptions) -> Result<Contrast> {
    let level = options.level;
    check_probability("--level", level)?;
    let position = position(model, &options.column)?;
    let feature = &model.encoder.features[position];
    let adjusted = adjusted(model, position);
    let mut surface = Surface::new(model, options.target.as_deref())?;
    if surface.has_rival_classes() {
        return Err(Error::input(
            "the model has several classes; name the one whose probability to compare with --class",
        ));
    }
    let mut warnings: Vec<String> = surface
        .keep_first()
        .into_iter()
        .chain(shrinkage(model, feature))
        .chain(confounding(model, position))
        .collect();
    let mut value =
        |flag, cell| value(model, feature, cell, &mut warnings).map_err(|error| error.in_option(flag));
    let ends = [value("from", &options.from)?, value("to", &options.to)?];

    let encoded = Encoded::without(model, table, Some(position))?;
    let weights = targets::row_weights(table, &model.options)?;
    let total: f64 = weights.iter().sum();
    if total <= 0.0 {
        return Err(Error::input("there is no row to average over"));
    }
    if let Some(networks) = &adjusted {
        surface.ensemble = surface.ensemble.in_mode(Mode::Networks).with_networks(networks);
    }
    let plain =
        surface.ensemble.parts().next().is_some().then(|| surface.ensemble.clone().in_mode(Mode::Networks));
    let interval = surface.is_uncertain().then_some(level);
    let (mut whole, mut each_row) = (Total::default(), Vec::new());
    let mut groups = options.by.as_ref().map(|column| Groups::new(model, column));
    for rows in (0..table.rows()).collect::<Vec<usize>>().chunks(BLOCK_ROWS) {
        let ensembles = [&surface.ensemble].into_iter().chain(&plain);
        let changes: Vec<_> =
            ensembles.map(|it| changes((&surface, it), &encoded, (position, &ends), rows)).collect();
        for (place, &row) in rows.iter().enumerate() {
            whole.add(&changes, place, weights[row]);
            if let Some(groups) = &mut groups {
                groups.of(table, row, Total::default)?.add(&changes, place, weights[row]);
            }
            if options.rows {
                let mut own = Total::default();
                own.add(&changes, place, 1.0);
                each_row.push(own.change(interval));
            }
        }
    }
    let named = |(name, total): (String, Total)| GroupChange {
        name,
        rows: total.rows,
        change: total.change(interval),
    };
    let Change { difference, lower, upper } = whole.change(interval);
    if !difference.is_finite() {
        return Err(Error::input(
            "a row makes the model overflow; check the values of the rows, and --from and --to",
        ));
    }
    warnings.extend(surface.caveats().into_iter().chain(encoded.oddities.warnings(&model.encoder)));
    let response = &surface.responses[0];
    Ok(Contrast {
        column: feature.name.clone(),
        target: model.targets[response.head].name.clone(),
        class: response.class.map(|_| response.name.clone()),
        rows: table.rows(),
        difference,
        lower,
        upper,
        level,
        each_row,
        groups: groups.into_iter().flat_map(Groups::sorted).map(named).collect(),
        note: CAUSAL.into(),
        warnings,
    })
}

/// The draws with their effects of the feature at `position` adjusted for confounding, if the fit found any.
fn adjusted(model: &Model, position: usize) -> Option<Vec<Network>> {
    let (inputs, mut networks, mut is_changed) = (model.span(position), Vec::new(), false);
    for result in &model.chains {
        for (at, draw) in result.chain.draws.iter().enumerate() {
            let mut network = draw.network.clone();
            for adjustment in
                result.adjustments.get(at).into_iter().flatten().filter(|it| inputs.contains(&it.input))
            {
                adjustment.apply(&mut network);
                is_changed = true;
            }
            networks.push(network);
        }
    }
    is_changed.then_some(networks)
}

/// For each draw of `ensemble`, the change in each of `rows` as the feature at `position` goes between the `ends`.
fn changes(
    (surface, ensemble): (&Surface, &Ensemble),
    encoded: &Encoded,
    (position, ends): (usize, &[Vec<f32>; 2]),
    rows: &[usize],
) -> Vec<Vec<f64>> {
    // On the scale of a mean, an offset cancels.
    let offsets = encoded.offsets.as_ref().filter(|_| ensemble.heads[0].link() != Link::Identity);
    let offsets: Option<Vec<f32>> =
        offsets.map(|all| rows.iter().map(|&row| all[row].log() as f32).collect());
    let inputs: [Matrix; 2] = ends.each_ref().map(|end| {
        let mut x = encoded.x.select_rows(rows);
        surface.model.span(position).zip(end).for_each(|(input, &cell)| x.column_mut(input).fill(cell));
        x
    });
    let evaluations = inputs.each_ref().map(|x| ensemble.at(x, 0..rows.len()));
    let of_draw = |draw: usize| {
        let [from, to] = evaluations.each_ref().map(|at| surface.responses(draw, at, offsets.as_deref()));
        to.into_iter().zip(from).map(|(to, from)| to - from).collect()
    };
    parallel::map(0..surface.draws(), of_draw)
}

/// The position among the features of the column called `name`.
fn position(model: &Model, name: &str) -> Result<usize> {
    let header: Vec<&str> = model.training.header.iter().map(String::as_str).collect();
    let found = resolve_names(&[name.to_owned()], &header).map_err(|error| error.in_option("column"))?;
    let position =
        model.encoder.features.iter().position(|it| matches!(found[..], [at] if header[at] == it.name));
    position.ok_or_else(|| {
        Error::input(format!("{name:?} is not one input of the model; name one that is")).in_option("column")
    })
}

/// A warning if the fit was free to leave `feature` out.
fn shrinkage(model: &Model, feature: &Feature) -> Option<String> {
    let name = &feature.name;
    let keeping = FitOptions { keep: vec![name.clone()], ..model.options.clone() };
    let method = if keeping.check().is_ok() { "" } else { "the default method and " };
    (!model.options.is_kept(name)).then(|| {
        format!("column {name:?} was not kept, so selection shrinks its effect towards zero; fit again with {method}--keep {name:?}")
    })
}

/// A warning if some draws lack a column that goes with the one at `position`.
fn confounding(model: &Model, position: usize) -> Option<String> {
    let inclusion = inclusion::probabilities(model, &model.slab(None));
    let name = |column: usize| &model.encoder.features[column].name;
    let pairs =
        model.sketch.confounders.iter().filter(|&&[kept, other]| kept == position && inclusion[other] < SURE);
    let doubtful: Vec<String> = pairs.map(|&[_, other]| format!("{:?}", name(other))).collect();
    (!doubtful.is_empty()).then(|| {
        format!(
            "selection may drop columns that predict {:?} and credit it with their effects, so the interval may \
             miss; fit again and add these to --keep: {}",
            name(position),
            doubtful.join(", ")
        )
    })
}

/// The inputs that `cell` gives in the column of `feature`.
fn value(model: &Model, feature: &Feature, cell: &str, warnings: &mut Vec<String>) -> Result<Vec<f32>> {
    let (name, options) = (&feature.name, model.read_options(ReadOptions::default()));
    let column = column_of_cell(model, feature, cell, Some(&options))?;
    match feature.oddities(&column, &[0]).first().map(|&(_, oddity)| oddity) {
        Some(Oddity::UnseenCategory) => {
            let known = feature.levels().into_iter().flat_map(|levels| &levels.known);
            return Err(Error::unknown(
                &format!("category of {name:?} called"),
                cell,
                known.map(|it| &*it.label),
            ));
        }
        Some(Oddity::UnseenBlank) => {
            return Err(Error::input(format!("column {name:?} was never blank in training; give a value")));
        }
        Some(_) if model.options.order.as_ref() == Some(name) && feature.is_ahead(&column, 0) => {}
        Some(Oddity::FarOut | Oddity::Later) => {
            warnings.push(format!(
                "{cell} lies outside the training range of {name:?}; trust this contrast less"
            ));
        }
        Some(Oddity::InGap) => {
            warnings.push(format!(
                "{cell} lies in a gap among the training values of {name:?}; trust this contrast less"
            ));
        }
        None => {}
    }
    let mut inputs = vec![0.0; feature.width()];
    feature.encode(&column, &[0], &mut inputs);
    Ok(inputs)
}
