//! The settings that may be suggested: a value on each column's axis, with every sum kept.

use rand::{RngExt, seq::SliceRandom};
use slabnet_engine::base::{data::Matrix, random::Random};

use super::{
    SuggestOptions,
    axis::{Axis, Range},
};
use crate::{
    answers::explain::Surface,
    encode::{Feature, Source},
    error::{Error, Result},
    model::{Sum, column_of_cell},
    table::{DAY, resolve_names},
    words::{listed, short},
};

/// Two suggestions count as the same setting within this share of each range.
const RESOLUTION: f64 = 0.02;
/// A suggestion may come closer to a run, to refine it.
const RUN_RESOLUTION: f64 = 0.001;

/// A value for each feature, as [`Feature::values`] gives them.
pub(super) type Point = Vec<f64>;

pub(super) struct Space<'a> {
    surface: &'a Surface<'a>,
    axes: Vec<Axis>,
    sums: &'a [Sum],
    /// The features that some draw depends on, or all if there are none.
    read: Vec<usize>,
    /// The features that can vary and that matter, if only to a sum, in order.
    pub free: Vec<usize>,
}

impl<'a> Space<'a> {
    /// The training ranges, but for the columns that `options` bound or fix.
    pub fn new(surface: &'a Surface<'a>, sums: &'a [Sum], options: &SuggestOptions) -> Result<Self> {
        let features = &surface.model.encoder.features;
        let names: Vec<&str> = features.iter().map(|feature| &*feature.name).collect();
        let named = |name: &String, flag| {
            resolve_names(std::slice::from_ref(name), &names).map_err(|it| it.within(flag))
        };
        let mut axes: Vec<Axis> = features.iter().map(Axis::of).collect();
        for (name, low, high) in &options.bounds {
            for feature in named(name, "--bounds")? {
                axes[feature] = between(surface, &features[feature], low, high)?;
            }
        }
        for (name, cell) in &options.fixed {
            for feature in named(name, "--fix")? {
                axes[feature] = Axis::Choices(vec![parse(surface, &features[feature], cell, "--fix")?]);
            }
        }
        let is_empty = |axis: &Axis| matches!(axis, Axis::Choices(choices) if choices.is_empty());
        if let Some(feature) = axes.iter().position(is_empty) {
            let name = names[feature];
            return Err(Error::input(format!(
                "the model holds no value of {name:?} to suggest, as it is text that seldom repeats; give --candidates"
            )));
        }
        let varies =
            |&feature: &usize| !matches!(&axes[feature], Axis::Choices(choices) if choices.len() == 1);
        let mut read = surface.features();
        let mut free: Vec<usize> =
            read.iter().chain(sums.iter().flat_map(|sum| &sum.features)).copied().filter(varies).collect();
        free.sort_unstable();
        free.dedup();
        if read.is_empty() {
            read.extend(0..axes.len());
        }
        Ok(Self { surface, axes, sums, read, free })
    }

    /// Keeps each number and time within `reach` of its range from its value in `best`.
    pub fn narrow(&mut self, best: &Point, reach: f64, random: &mut Random) {
        // The best run may break a sum once some of its cells are bounded or fixed.
        let settled = self.like(best, random).unwrap_or_else(|| best.clone());
        for (feature, axis) in self.axes.iter_mut().enumerate() {
            let is_term = self.sums.iter().any(|sum| sum.features.contains(&feature));
            axis.narrow(if is_term { settled[feature] } else { best[feature] }, reach);
        }
    }

    /// A random point, unless it cannot be made to keep the sums.
    pub fn anywhere(&self, random: &mut Random) -> Option<Point> {
        self.settled(self.axes.iter().map(|axis| axis.anywhere(random)).collect(), random)
    }

    /// `run`, with any cell that is not allowed or not known drawn afresh.
    pub fn like(&self, run: &Point, random: &mut Random) -> Option<Point> {
        let mut point: Point = self.axes.iter().map(|axis| axis.anywhere(random)).collect();
        for &feature in &self.free {
            point[feature] = self.axes[feature].allowed(run[feature]).unwrap_or(point[feature]);
        }
        self.settled(point, random)
    }

    /// `parent` with some of its features moved by about `reach` of their ranges: one in some children, and nearly all
    /// in others.
    pub fn near(&self, parent: &Point, reach: f64, random: &mut Random) -> Option<Point> {
        let mut child = parent.clone();
        let changes = (self.free.len() as f64).powf(random.random()).round() as usize;
        for _ in 0..changes.min(self.free.len()) {
            let feature = self.free[random.random_range(0..self.free.len())];
            child[feature] = self.axes[feature].near(parent[feature], reach, random);
        }
        self.settled(child, random)
    }

    /// `point` with the terms of each sum moved to keep it, if they can be.
    fn settled(&self, mut point: Point, random: &mut Random) -> Option<Point> {
        let gap =
            |point: &Point, sum: &Sum| sum.total - sum.features.iter().map(|&it| point[it]).sum::<f64>();
        for sum in self.sums {
            let (whole, mut terms) = (gap(&point, sum), sum.features.clone());
            let room = |term: usize, value: f64| match &self.axes[term] {
                Axis::Range(Range { low, high, .. }) => {
                    if whole > 0.0 {
                        high - value
                    } else {
                        value - low
                    }
                }
                Axis::Choices(_) => 0.0,
            };
            let all_room: f64 = terms.iter().map(|&term| room(term, point[term])).sum();
            for &term in terms.iter().filter(|_| all_room > 0.0) {
                point[term] = self.nearest(term, point[term] + whole * room(term, point[term]) / all_room);
            }
            // What rounding leaves goes to whichever term can take it.
            terms.shuffle(random);
            terms.iter().for_each(|&term| point[term] = self.nearest(term, point[term] + gap(&point, sum)));
        }
        let is_kept = |sum: &Sum| {
            let step = |&term: &usize| {
                if let Axis::Range(range) = &self.axes[term] { Some(range.step) } else { None }
            };
            let finest = sum.features.iter().filter_map(step).reduce(f64::min).unwrap_or(0.0);
            gap(&point, sum).abs() <= 0.5 * finest + 1e-6 * sum.total.abs()
        };
        self.sums.iter().all(is_kept).then_some(point)
    }

    /// The number nearest to `value` that `feature` may be given.
    fn nearest(&self, feature: usize, value: f64) -> f64 {
        match &self.axes[feature] {
            Axis::Range(range) => range.on_grid(value),
            Axis::Choices(choices) => {
                choices.iter().copied().min_by(|a, b| (a - value).abs().total_cmp(&(b - value).abs()))
            }
        }
        .unwrap_or(value)
    }

    /// Each sum in words.
    pub fn sums(&self) -> Vec<String> {
        let features = &self.surface.model.encoder.features;
        let names =
            |sum: &Sum| listed(&sum.features.iter().map(|&it| &*features[it].name).collect::<Vec<_>>());
        self.sums.iter().map(|sum| format!("{} add up to {}", names(sum), short(sum.total))).collect()
    }

    /// Whether trying both would be trying one setting twice. Only features that matter count, if any does.
    pub fn is_repeat(&self, one: &Point, other: &Point) -> bool {
        let is_same = |&feature: &usize| self.axes[feature].is_same(one[feature], other[feature], RESOLUTION);
        if self.free.is_empty() {
            (0..self.axes.len()).all(|it| is_same(&it))
        } else {
            self.free.iter().all(is_same)
        }
    }

    /// Whether, for all that the model knows, `point` is `run`.
    pub fn is_run(&self, point: &Point, run: &Point) -> bool {
        self.read.iter().all(|&it| self.axes[it].is_same(point[it], run[it], RUN_RESOLUTION))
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

/// The values of `feature` from the cell `from` to the cell `to`.
fn between(surface: &Surface, feature: &Feature, from: &str, to: &str) -> Result<Axis> {
    let refuse = |reason: &str| Err(Error::input(format!("--bounds {}: {reason}", feature.name)));
    let (whole, unit) = match &feature.signals[0].source {
        Source::Category(_) | Source::Score => {
            return refuse("a category has no range; use --fix or --candidates");
        }
        Source::Number(spread) => (spread.whole, 1.0),
        Source::Time(_, days) => (days.whole, DAY),
    };
    let (low, high) = (parse(surface, feature, from, "--bounds")?, parse(surface, feature, to, "--bounds")?);
    if !(low < high && (high - low).is_finite()) {
        return refuse(&format!("give two finite values with the lower first, not {from:?} and {to:?}"));
    }
    let is_whole = whole && low % unit == 0.0 && high % unit == 0.0;
    Ok(Axis::Range(Range::new((low, high), is_whole.then_some(unit), feature.spread())))
}
