//! Which inputs the kernel part reads, and how.

use super::Task;
use crate::{
    base::data::{InputKind, span},
    network::Network,
    posterior::process::{Axis, Metric},
    prior::scores,
};

/// Distances along more axes than this say little, and cost much.
const MOST_AXES: usize = 64;
/// A small table with up to so many columns offers them all, since a few rows may hide one from a network.
const MOST_OFFERED: usize = 24;
/// A column with at least this probability is included.
const INCLUDED: f64 = 0.5;

/// One axis, before it has a scale.
#[derive(Clone)]
pub(super) struct Reading {
    pub column: usize,
    pub is_included: bool,
    /// The scale to start from.
    pub start: f32,
    input: usize,
    /// A lookup, or none.
    knots: Vec<f32>,
    axis: Axis,
}

impl Reading {
    pub fn is_category(&self) -> bool {
        matches!(self.axis, Axis::Category { .. })
    }
}

/// The axes, with the numbers first. A small table keeps its numbers as they are, which keeps a smooth function
/// smooth. A larger one has their normal scores.
pub(super) fn choose(task: &Task, usage: &[f64], importance: &[f64]) -> Vec<Reading> {
    let (data, is_small) = (task.data, task.is_small());
    // What a small table offers beyond the slab must prove itself. A larger one takes the networks' word, unless they
    // expect no column in the slab: the process would then be credited with shrinking their noise.
    let offers_all = is_small && data.columns() <= MOST_OFFERED;
    let by_slab = offers_all || task.inclusion.iter().sum::<f64>() < 1.0;
    let is_included = |column: usize| if by_slab { &task.inclusion[..] } else { usage }[column] >= INCLUDED;
    let is_offered = |&column: &usize| !task.barred.contains(&column) && (offers_all || is_included(column));
    let mut columns: Vec<usize> = (0..data.columns()).filter(is_offered).collect();
    columns.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
    let greatest = columns.first().map_or(0.0, |&column| importance[column]).max(1e-9);
    let mut readings = Vec::new();
    for (column, input) in columns.iter().flat_map(|&it| span(&data.inputs, it).map(move |input| (it, input)))
    {
        let scored = match data.inputs[input].kind {
            InputKind::Position { .. } => continue,
            _ if is_small => scores::of_skewed(data, input),
            _ => scores::position_of(data, input).map(|at| (at, scores::normal_scores(data, at))),
        };
        let axis = match (data.inputs[input].kind, task.clips[input]) {
            (InputKind::Level { .. }, _) => Axis::Category { cap: 1.0 },
            (_, Some(limit)) if is_small && scored.is_none() => Axis::Clipped { limit, scale: 1.0 },
            _ => Axis::Number,
        };
        let (input, knots) = scored.unwrap_or((input, Vec::new()));
        let start = (importance[column] / greatest + if is_small { 0.3 } else { 0.03 }).sqrt() as f32;
        readings.push(Reading { column, is_included: is_included(column), start, input, knots, axis });
    }
    readings.truncate(MOST_AXES);
    readings.sort_by_key(Reading::is_category);
    let length = readings.iter().map(|reading| reading.start.powi(2)).sum::<f32>().sqrt();
    readings.iter_mut().for_each(|reading| reading.start *= 1.5 / length);
    readings
}

/// Whether categories make up most of the distance between two rows, at the start.
pub(super) fn are_mostly_categories(readings: &[Reading]) -> bool {
    let vote = |reading: &Reading| reading.start.powi(2) * if reading.is_category() { 1.0 } else { -1.0 };
    readings.iter().map(vote).sum::<f32>() > 0.0
}

/// The metric with these `scales`. The leading axes are then multiplied by `mixing`, a square matrix by rows.
pub(super) fn metric(readings: &[Reading], scales: &[f32], mixing: &[f32]) -> Metric {
    let mut map = Network { outputs: readings.len(), ..Network::default() };
    for reading in readings {
        map.push_lookup(reading.input, reading.knots.iter().copied());
    }
    let (mixed, mut axes) = (mixing.len().isqrt(), Vec::new());
    for (node, (reading, &scale)) in readings.iter().zip(scales).enumerate() {
        let (axis, weight) = match reading.axis {
            Axis::Number => (Axis::Number, scale),
            Axis::Clipped { limit, .. } => (Axis::Clipped { limit, scale }, 1.0),
            Axis::Category { .. } => (Axis::Category { cap: scale * scale }, 2.0 * scale),
        };
        if node < mixed {
            map.push_unit(
                0.0,
                (0..mixed).map(|source| (source, mixing[node * mixed + source] * scales[source])),
            );
        } else {
            map.push_unit(0.0, [(node, weight)]);
        }
        axes.push(axis);
    }
    Metric { map, axes }
}
