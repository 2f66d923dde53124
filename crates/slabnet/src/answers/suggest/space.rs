//! The values that each column may be given.

use rand::RngExt;
use rand_distr::StandardNormal;
use slabnet_engine::base::{data::Matrix, random::Random};

use super::SuggestOptions;
use crate::{
    answers::explain::Surface,
    encode::{Feature, Source},
    error::{Error, Result},
    model::column_of_cell,
    table::{DAY, resolve_names},
};

/// Two numbers count as the same setting within this share of their range.
const RESOLUTION: f64 = 0.02;

/// A value for each feature, as [`Feature::values`] gives them.
pub(super) type Point = Vec<f64>;

enum Axis {
    /// From `low` to `high`, in multiples of `step`.
    Range {
        low: f64,
        high: f64,
        step: f64,
    },
    Choices(Vec<f64>),
}

pub(super) struct Space<'a> {
    surface: &'a Surface<'a>,
    axes: Vec<Axis>,
    /// The features that some draw depends on and that can vary, in order.
    pub free: Vec<usize>,
}

impl<'a> Space<'a> {
    /// The training ranges, but for the columns that `options` bound or fix.
    pub fn new(surface: &'a Surface<'a>, options: &SuggestOptions) -> Result<Self> {
        let features = &surface.model.encoder.features;
        let names: Vec<&str> = features.iter().map(|feature| &*feature.name).collect();
        let named = |name: &String, flag| {
            resolve_names(std::slice::from_ref(name), &names).map_err(|it| it.within(flag))
        };
        let mut axes: Vec<Axis> = features.iter().map(Axis::of).collect();
        for (name, low, high) in &options.bounds {
            for feature in named(name, "--bounds")? {
                axes[feature] = Axis::between(surface, &features[feature], low, high)?;
            }
        }
        for (name, cell) in &options.fixed {
            for feature in named(name, "--fix")? {
                axes[feature] = Axis::Choices(vec![parse(surface, &features[feature], cell, "--fix")?]);
            }
        }
        let varies =
            |&feature: &usize| !matches!(&axes[feature], Axis::Choices(choices) if choices.len() == 1);
        let free = surface.features().into_iter().filter(varies).collect();
        Ok(Self { surface, axes, free })
    }

    /// Keeps each number and time within `reach` of its range from its value in `best`.
    pub fn narrow(&mut self, best: &Point, reach: f64) {
        for (axis, &best) in self.axes.iter_mut().zip(best) {
            if let Axis::Range { low, high, step } = *axis
                && let Some(centre) = axis.allowed(best)
                && let span = (reach * (high - low)).max(step)
                && let [Some(low), Some(high)] = [centre - span, centre + span].map(|end| axis.allowed(end))
            {
                *axis = Axis::Range { low, high, step };
            }
        }
    }

    pub fn anywhere(&self, random: &mut Random) -> Point {
        self.axes.iter().map(|axis| axis.anywhere(random)).collect()
    }

    /// `run`, with any cell that is not allowed or not known drawn afresh.
    pub fn like(&self, run: &Point, random: &mut Random) -> Point {
        let mut point = self.anywhere(random);
        for &feature in &self.free {
            point[feature] = self.axes[feature].allowed(run[feature]).unwrap_or(point[feature]);
        }
        point
    }

    /// A value of `feature` about `reach` of its range away from `value`.
    pub fn near(&self, feature: usize, value: f64, reach: f64, random: &mut Random) -> f64 {
        match self.axes[feature] {
            ref axis @ Axis::Range { low, high, step } => {
                let shift = (reach * (high - low)).max(step) * random.sample::<f64, _>(StandardNormal);
                axis.allowed(value + shift).unwrap_or(value)
            }
            ref axis => axis.anywhere(random),
        }
    }

    /// Whether trying both would be trying one setting twice. Only features that matter count, if any does.
    pub fn is_repeat(&self, one: &Point, other: &Point) -> bool {
        let is_same = |&feature: &usize| match self.axes[feature] {
            Axis::Range { low, high, .. } => {
                (one[feature] - other[feature]).abs() <= RESOLUTION * (high - low)
            }
            Axis::Choices(_) => one[feature].to_bits() == other[feature].to_bits(),
        };
        if self.free.is_empty() {
            (0..self.axes.len()).all(|it| is_same(&it))
        } else {
            self.free.iter().all(is_same)
        }
    }

    pub fn encode(&self, points: &[Point]) -> Matrix {
        let mut x = self.surface.model.encoder.matrix(points.len());
        for (feature, _) in self.surface.model.used_features() {
            self.surface.set(&mut x, feature, &points.iter().map(|point| point[feature]).collect::<Vec<_>>());
        }
        x
    }
}

/// The value that `cell` spells for `feature`.
fn parse(surface: &Surface, feature: &Feature, cell: &str, flag: &str) -> Result<f64> {
    let column = column_of_cell(surface.model, feature, cell, None).map_err(|error| error.within(flag))?;
    let value = feature.values(&column, &[0])[0];
    match feature.levels() {
        Some(levels) if value.is_nan() => {
            let labels = levels.known.iter().map(|level| &*level.label);
            Err(Error::unknown("category", cell, labels).within(format!("{flag} {}", feature.name)))
        }
        _ => Ok(value),
    }
}

impl Axis {
    fn of(feature: &Feature) -> Self {
        match &feature.signals[0].source {
            Source::Category(levels) => {
                let named = (0..levels.known.len()).filter(|&level| !levels.known[level].label.is_empty());
                Self::Choices(named.map(|level| level as f64).collect())
            }
            Source::Number(spread) => match spread.range() {
                (low, high) if spread.distinct <= 2 => Self::Choices(vec![low, high]),
                (low, high) if spread.whole => Self::Range { low, high, step: 1.0 },
                (low, high) => Self::continuous(low, high),
            },
            Source::Time(_, days) => {
                let (low, high) = days.range();
                let step = if days.whole { DAY } else { 1.0 };
                Self::Range { low: (low * DAY).round(), high: (high * DAY).round(), step }
            }
        }
    }

    fn continuous(low: f64, high: f64) -> Self {
        // Four digits of the range are more than anyone can set.
        Self::Range { low, high, step: 10_f64.powf((high - low).log10().round() - 4.0) }
    }

    /// The values of `feature` from the cell `from` to the cell `to`.
    fn between(surface: &Surface, feature: &Feature, from: &str, to: &str) -> Result<Self> {
        let refuse = |reason: &str| Err(Error::input(format!("--bounds {}: {reason}", feature.name)));
        let (whole, unit) = match &feature.signals[0].source {
            Source::Category(_) => return refuse("a category has no range; use --fix or --candidates"),
            Source::Number(spread) => (spread.whole, 1.0),
            Source::Time(_, days) => (days.whole, DAY),
        };
        let (low, high) =
            (parse(surface, feature, from, "--bounds")?, parse(surface, feature, to, "--bounds")?);
        if !(low < high && (high - low).is_finite()) {
            return refuse(&format!("give two finite values with the lower first, not {from:?} and {to:?}"));
        }
        let is_whole = whole && low % unit == 0.0 && high % unit == 0.0;
        Ok(if is_whole { Self::Range { low, high, step: unit } } else { Self::continuous(low, high) })
    }

    fn anywhere(&self, random: &mut Random) -> f64 {
        match *self {
            Self::Range { low, high, step } => {
                let value = low - step / 2.0 + random.random::<f64>() * (high - low + step);
                self.allowed(value).unwrap_or(low)
            }
            Self::Choices(ref choices) if choices.is_empty() => f64::NAN,
            Self::Choices(ref choices) => choices[random.random_range(0..choices.len())],
        }
    }

    /// The allowed value nearest to `value`, if that means anything.
    fn allowed(&self, value: f64) -> Option<f64> {
        match *self {
            Self::Range { low, high, step } => {
                let steps = (value / step).round();
                // Dividing by a power of ten gives a number with a short spelling, which multiplying may not.
                let rounded = if step < 1.0 { steps / step.recip().round() } else { steps * step };
                rounded.is_finite().then(|| rounded.max(low).min(high) + 0.0)
            }
            Self::Choices(ref choices) => choices.contains(&value).then_some(value),
        }
    }
}
