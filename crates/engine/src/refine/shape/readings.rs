//! Which inputs a Gaussian process reads, and how.

use rand::RngExt;

use super::Criterion;
use crate::{
    base::{
        data::{InputKind, span},
        random::Random,
        sort::sortable,
    },
    network::Network,
    posterior::kriging::{Axis, Metric},
    prior::scores,
    refine::{
        Task,
        constants::{MOST_AXES, MOST_OFFERED},
        study::Study,
    },
};

/// The most coordinates that stand for one category.
const EMBEDDING: usize = 8;

/// One axis, before it has a scale.
#[derive(Clone)]
pub(super) struct Reading {
    pub column: usize,
    /// Whether the process must show that it needs the column.
    pub is_doubtful: bool,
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

/// The axes, with the numbers first. Under the likelihood a number stays as it is unless it is skewed, which keeps a smooth
/// function smooth. Neighbours are sought among normal scores, and never along a column that must keep an order.
pub(super) fn choose(study: &Study, criterion: Criterion) -> Vec<Reading> {
    let (task @ Task { data, importance, .. }, is_smooth) = (study.task, criterion == Criterion::Likelihood);
    let offers_all = is_smooth && data.columns() <= MOST_OFFERED;
    let is_offered = |&column: &usize| {
        (offers_all || study.splits[study.whole()].usage[column] >= 0.5)
            && span(&data.inputs, column)
                .all(|it| !task.groups.contains(&it) && (is_smooth || task.signs[it] == 0.0))
    };
    let mut columns: Vec<usize> = (0..data.columns()).filter(is_offered).collect();
    columns.sort_by_cached_key(|&it| sortable(-importance[it]));
    let greatest = columns.first().map_or(0.0, |&column| importance[column]).max(1e-9);
    let mut readings = Vec::new();
    for (column, input) in columns.iter().flat_map(|&it| span(&data.inputs, it).map(move |input| (it, input)))
    {
        let scored = match data.inputs[input].kind {
            InputKind::Position { .. } => continue,
            _ if is_smooth => scores::of_skewed(data, input),
            _ => scores::position_of(data, input).map(|at| (at, scores::normal_scores(data, at))),
        };
        let axis = match (data.inputs[input].kind, task.clips[input]) {
            (InputKind::Level { .. }, _) => Axis::Category { cap: 1.0 },
            (_, Some(limit)) if is_smooth && scored.is_none() => Axis::Clipped { limit, scale: 1.0 },
            _ => Axis::Number,
        };
        let (input, knots) = scored.unwrap_or((input, Vec::new()));
        let start = (importance[column] / greatest + if is_smooth { 0.3 } else { 0.03 }).sqrt() as f32;
        let is_doubtful = offers_all && task.inclusion[column] < 0.5;
        readings.push(Reading { column, is_doubtful, start, input, knots, axis });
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

/// The metric with these `scales` in which categories are points, about as far apart as their cap. Also, for each axis that
/// enters by a straight line alone, the sign that the line must have or 0.
pub(super) fn embedded(
    task: &Task,
    readings: &[Reading],
    scales: &[f32],
    random: &mut Random,
) -> (Metric, Vec<Option<f32>>) {
    let (mut plain, mut plain_scales) = (Vec::new(), Vec::new());
    for (reading, &scale) in readings.iter().zip(scales) {
        let levels = if reading.is_category() { task.data.inputs[reading.input].kind.knots() } else { 0 };
        let coordinate = |at: usize| {
            // Two corners of a simplex differ in two coordinates, and two of a cube in half of them.
            let mut knot = |level: usize| match levels <= EMBEDDING {
                true => f32::from(level == at) * 0.5_f32.sqrt(),
                false => f32::from(random.random::<bool>()) * (2.0 / EMBEDDING as f32).sqrt(),
            };
            Reading { knots: (0..levels).map(&mut knot).collect(), axis: Axis::Number, ..reading.clone() }
        };
        plain
            .extend((0..levels.min(EMBEDDING)).map(coordinate).chain((levels == 0).then(|| reading.clone())));
        plain_scales.resize(plain.len(), scale);
    }
    let mut lines: Vec<_> =
        plain.iter().map(|reading| Some(task.signs[reading.input]).filter(|&it| it != 0.0)).collect();
    // In normal scores a line bends ever more steeply, just where the rows thin out.
    for (input, knots) in &task.tails {
        if let Some(scored) = readings.iter().find(|reading| reading.input == *input) {
            plain.push(Reading { knots: knots.clone(), ..scored.clone() });
            plain_scales.push(1.0);
            lines.push(Some(task.signs[*input]));
        }
    }
    (metric(&plain, &plain_scales, &[]), lines)
}
