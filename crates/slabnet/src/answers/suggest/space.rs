//! The values that each column may be given.

use rand::RngExt;
use rand_distr::StandardNormal;
use slabnet_engine::base::{data::Matrix, random::Random};

use crate::{
    answers::explain::Surface,
    encode::{Feature, Source},
    error::{Error, Result},
    model::column_for,
    table::{Column, DAY, Table, resolve_names},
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
    /// The training ranges, but for the columns that are `fixed` at a cell.
    pub fn new(surface: &'a Surface<'a>, fixed: &[(String, String)]) -> Result<Self> {
        let features = &surface.model.encoder.features;
        let names: Vec<&str> = features.iter().map(|feature| &*feature.name).collect();
        let mut axes: Vec<Axis> = features.iter().map(Axis::of).collect();
        for (name, cell) in fixed {
            for feature in
                resolve_names(std::slice::from_ref(name), &names).map_err(|it| it.within("--fix"))?
            {
                axes[feature] = Axis::Choices(vec![parse(surface, &features[feature], cell)?]);
            }
        }
        let varies =
            |&feature: &usize| !matches!(&axes[feature], Axis::Choices(choices) if choices.len() == 1);
        let free = surface.features().into_iter().filter(varies).collect();
        Ok(Self { surface, axes, free })
    }

    /// Keeps each number and time within `reach` of its range from its value in the background's `row`.
    pub fn narrow(&mut self, row: usize, reach: f64) {
        for (feature, axis) in self.axes.iter_mut().enumerate() {
            if let Axis::Range { low, high, step } = *axis
                && let Some(centre) = self.surface.model.sketch.background.values(feature).get(row)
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

    /// The background rows, with any cell that is not allowed or not known drawn afresh.
    pub fn tried(&self, random: &mut Random) -> Vec<Point> {
        let background = &self.surface.model.sketch.background;
        let mut points: Vec<Point> = (0..background.rows).map(|_| self.anywhere(random)).collect();
        for &feature in &self.free {
            for (point, value) in points.iter_mut().zip(background.values(feature)) {
                point[feature] = self.axes[feature].allowed(value).unwrap_or(point[feature]);
            }
        }
        points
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
fn parse(surface: &Surface, feature: &Feature, cell: &str) -> Result<f64> {
    let read = || {
        let table = Table::new(vec![Column::text(&feature.name, [cell])])?;
        Ok(feature.values(&*column_for(surface.model, feature, &table)?, &[0])[0])
    };
    let value: f64 = read().map_err(|error: Error| error.within("--fix"))?;
    match feature.levels() {
        Some(levels) if value.is_nan() => {
            let labels = levels.known.iter().map(|level| &*level.label);
            Err(Error::unknown("category", cell, labels).within(format!("--fix {}", feature.name)))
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
                // Four digits of the range are more than anyone can set.
                (low, high) => {
                    Self::Range { low, high, step: 10_f64.powf((high - low).log10().round() - 4.0) }
                }
            },
            Source::Time(_, days) => {
                let (low, high) = days.range();
                let step = if days.whole { DAY } else { 1.0 };
                Self::Range { low: (low * DAY).round(), high: (high * DAY).round(), step }
            }
        }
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
