//! A column's effect curve: the mean prediction as the column varies and the others stay as they were.

use rayon::prelude::*;
use serde::Serialize;
use slabnet_engine::{
    base::{data::Matrix, sort::sortable},
    posterior::ensemble::thinned,
};

use super::{EffectOptions, Estimate, Surface, Term, gradients, mean_and_sd, terms};
use crate::{
    encode::Feature,
    table::{DAY, Kind},
};

/// Multiplications. Past this the curves average over fewer rows, and then come from fewer draws.
const BUDGET: usize = 8_000_000_000;
const FEWEST_ROWS: usize = 48;
const DRAWS: (usize, usize) = (24, 200);
const WEEK: f64 = 7.0 * DAY;
/// A curve over a longer time leaves each row its weekday and hour, which its points are too far apart to show.
const LONG: f64 = 12.0 * WEEK;

/// One point of an effect curve.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CurvePoint {
    /// The number, or the time in seconds since 1970. A category or a blank has none.
    pub value: Option<f64>,
    /// The cell as text, which is empty for a blank.
    pub label: String,
    /// How much higher the mean prediction is here than over the column's usual values, or its ratio to that at the
    /// base level.
    #[serde(flatten)]
    pub effect: Estimate,
}

/// What one column does to one response.
#[derive(Clone, Default)]
pub(super) struct Curve {
    pub points: Vec<CurvePoint>,
    /// The mean derivative, for a numeric column.
    pub slope: Option<Estimate>,
    /// The label of the point that ratios are to.
    pub base: Option<String>,
    pub terms: Vec<Term>,
}

/// The rows and the draws that curves are averaged over.
pub(super) struct Tracer<'a> {
    surface: &'a Surface<'a>,
    draws: Vec<usize>,
    x: Matrix,
    points: usize,
    ratios: bool,
    level: Option<f64>,
}

impl<'a> Tracer<'a> {
    pub fn new(surface: &'a Surface<'a>, options: &EffectOptions, level: Option<f64>) -> Self {
        let EffectOptions { points, ratios, .. } = *options;
        let affordable = BUDGET / (surface.sweep_cost(DRAWS.0) * points);
        let draws = thinned(surface.draws(), (affordable / FEWEST_ROWS).clamp(DRAWS.0, DRAWS.1));
        let rows = (affordable / draws.len()).max(FEWEST_ROWS).min(surface.background.rows());
        let x = surface.background.select_rows(&(0..rows).collect::<Vec<_>>());
        Self { surface, draws, x, points, ratios, level }
    }

    /// For each of `features`, its curve for each response, on the current pool.
    pub fn trace(&self, features: &[usize]) -> Vec<Vec<Curve>> {
        features.par_iter().map_init(|| self.x.clone(), |x, &feature| self.curves(x, feature)).collect()
    }

    fn curves(&self, x: &mut Matrix, position: usize) -> Vec<Curve> {
        let model = self.surface.model;
        let (feature, typical) =
            (&model.encoder.features[position], model.sketch.background.values(position));
        if !model.used_features().any(|(used, _)| used == position) {
            return vec![Curve::default(); self.surface.responses.len()];
        }
        let mut sorted = model.sketch.background.sorted(position);
        let mut has_blanks = sorted.len() < typical.len();
        let rare = model.sketch.background.tails.get(position).into_iter().flatten();
        for excess in rare.filter(|excess| excess.share > 0.0) {
            has_blanks |= excess.value.is_none();
            sorted.extend(excess.value);
        }
        sorted.sort_unstable_by(f64::total_cmp);
        let grid = grid(feature, &sorted, has_blanks, self.points);
        let own = &typical[..x.rows()];
        let is_long = feature.kind == Kind::Time && sorted.last().is_some_and(|last| last - sorted[0] > LONG);
        let moved = |own: f64, to: f64| match ((to - own) / WEEK).round() {
            weeks if is_long && !weeks.is_nan() => own + weeks * WEEK,
            _ => to,
        };
        let mut means_at = |value: &dyn Fn(f64) -> f64| {
            self.surface.set(x, position, &own.iter().map(|&own| value(own)).collect::<Vec<_>>());
            self.means(x, position)
        };
        let heights: Vec<_> = grid.iter().map(|&to| means_at(&|own| moved(own, to))).collect();
        let known = own.iter().filter(|own| !own.is_nan()).count().max(1) as f64 / own.len() as f64;
        let nudged = gradients::step(feature)
            .map(|step| (2.0 * step * known, means_at(&|own| own - step), means_at(&|own| own + step)));
        // A text's categories may be a small part of its cells, so the curve is centred on them all.
        let as_they_are = feature.text.as_ref().map(|_| means_at(&|own| own));
        let terms = terms::strongest(self.surface, &self.draws, x, position);
        self.surface.copy(x, position, &self.x);

        let (usual, draws) = (frequencies(feature, &grid, &typical), self.draws.len());
        let base = (self.ratios && !grid.is_empty()).then(|| base(feature, &grid, &sorted));
        let of_response = |response: usize| {
            let places = || (0..draws).map(move |draw| draw * self.surface.responses.len() + response);
            // Taken from the first height, a flat curve is exactly zero.
            let rise = |height: &[f64], at: usize| {
                height[at] - as_they_are.as_ref().unwrap_or_else(|| &heights[0])[at]
            };
            let centre = |at| heights.iter().zip(&usual).map(|(it, share)| share * rise(it, at)).sum::<f64>();
            let centres: Vec<f64> =
                places().map(|at| if as_they_are.is_some() { 0.0 } else { centre(at) }).collect();
            let point = |(&value, height): (&f64, &Vec<f64>)| CurvePoint {
                value: (feature.kind != Kind::Text && !value.is_nan()).then_some(value),
                label: feature.spell(value),
                effect: match base {
                    // A draw that does not read the column has no heights, and a ratio of 1.
                    Some(base) => Estimate::of_ratios(
                        places()
                            .map(|at| if height[at] > 0.0 { height[at] / heights[base][at] } else { 1.0 }),
                        self.level,
                    ),
                    None => {
                        Estimate::of(places().zip(&centres).map(|(at, it)| rise(height, at) - it), self.level)
                    }
                },
            };
            let slope = nudged.as_ref().map(|(run, below, above)| {
                Estimate::of(places().map(|at| (above[at] - below[at]) / run), self.level)
            });
            let base = base.map(|base| feature.spell(grid[base]));
            let terms = terms.get(response).cloned().unwrap_or_default();
            Curve { points: grid.iter().zip(&heights).map(point).collect(), slope, base, terms }
        };
        (0..self.surface.responses.len()).map(of_response).collect()
    }

    /// For each draw and each response, the mean over `x`. It is zero in a draw that does not read `feature`.
    fn means(&self, x: &Matrix, feature: usize) -> Vec<f64> {
        let (responses, at) = (self.surface.responses.len(), self.surface.at(x));
        let mut means = vec![0.0; self.draws.len() * responses];
        for (&draw, means) in self.draws.iter().zip(means.chunks_exact_mut(responses)) {
            if self.surface.reads[draw].binary_search(&feature).is_ok() {
                let values = self.surface.responses(draw, &at, None);
                let runs = means.iter_mut().zip(values.chunks_exact(x.rows()));
                runs.for_each(|(mean, run)| *mean = mean_and_sd(run.iter().copied()).0);
            }
        }
        means
    }
}

/// Where to evaluate a curve: at the commonest categories, or else in rising order with any blank last.
fn grid(feature: &Feature, sorted: &[f64], has_blanks: bool, points: usize) -> Vec<f64> {
    if let Some(levels) = feature.levels() {
        let mut commonest: Vec<usize> = (0..levels.known.len()).collect();
        commonest.sort_by_cached_key(|&it| sortable(-levels.known[it].count));
        return commonest.into_iter().take(points).map(|level| level as f64).collect();
    }
    let mut grid = sorted.to_vec();
    grid.dedup();
    if grid.len() > points {
        // Half follow the data and half are evenly spaced, so that neither a crowd nor a long tail is missed.
        let (dense, last) = (points / 2 + 1, sorted.len() - 1);
        let spacing = (sorted[last] - sorted[0]) / (points - dense + 1) as f64;
        let nearest = |value: f64| grid[grid.partition_point(|&it| it < value).min(grid.len() - 1)];
        let even = (1..=points - dense).map(|step| nearest(sorted[0] + step as f64 * spacing));
        let mut chosen: Vec<f64> =
            (0..dense).map(|step| sorted[step * last / (dense - 1)]).chain(even).collect();
        chosen.sort_unstable_by(f64::total_cmp);
        chosen.dedup();
        grid = chosen;
    }
    grid.extend(has_blanks.then_some(f64::NAN));
    grid
}

/// The place in `grid` of the commonest category, or of the number nearest the median.
fn base(feature: &Feature, grid: &[f64], sorted: &[f64]) -> usize {
    let median = sorted.get(sorted.len() / 2).filter(|_| feature.kind != Kind::Text);
    let distance = |&place: &usize| median.map_or(0.0, |median| (grid[place] - median).abs());
    (0..grid.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
}

/// The share of the `typical` values that each point of `grid` stands for.
fn frequencies(feature: &Feature, grid: &[f64], typical: &[f64]) -> Vec<f64> {
    let mut counts = vec![0.0; grid.len()];
    for &value in typical {
        if let Some(place) = grid.iter().position(|&it| it == value || (it.is_nan() && value.is_nan())) {
            counts[place] += 1.0;
        } else if feature.kind != Kind::Text {
            let above = grid.partition_point(|&it| it < value);
            let along = (value - grid[above - 1]) / (grid[above] - grid[above - 1]);
            counts[above - 1] += 1.0 - along;
            counts[above] += along;
        }
    }
    let total = counts.iter().sum::<f64>().max(1.0);
    counts.into_iter().map(|count| count / total).collect()
}
