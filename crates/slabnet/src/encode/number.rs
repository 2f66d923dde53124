//! Learning how to encode a number: its scale, the knots of its warp, and a flag for blanks.

use super::{InputStyle, SOFT_CLIP, TrainingRows, pool_values, transform::Transform};

/// How many intervals a warp has when it is learned from `rows` rows.
fn warp_intervals(rows: f64) -> usize {
    ((rows / 25.0) as usize).clamp(8, 128)
}

/// What training showed of a numeric signal.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Spread {
    /// The least value, the nine deciles and the greatest. Each is a value that occurred.
    pub deciles: [f64; 11],
    /// How many different values occurred.
    pub distinct: usize,
    /// Whether all of them were whole numbers.
    pub whole: bool,
    /// The share of rows that were blank.
    pub blank: f64,
    /// A wide stretch among the values that has none, less its edges.
    pub gap: Option<[f64; 2]>,
}

impl Spread {
    /// The least and the greatest value.
    pub fn range(&self) -> (f64, f64) {
        (self.deciles[0], self.deciles[10])
    }

    /// Whether `value` lies outside the range by more than a tenth of the range's length.
    pub fn is_far(&self, value: f64) -> bool {
        let (least, greatest) = self.range();
        let margin = (greatest - least) / 10.0;
        value < least - margin || value > greatest + margin
    }

    /// Whether `value` lies within the range, but well away from all that occurred.
    pub fn is_in_gap(&self, value: f64) -> bool {
        self.gap.is_some_and(|[low, high]| low < value && value < high)
    }
}

/// The spread and the inputs of the signal `value(row)`, which is not blank in every row.
pub(super) fn learn(value: impl Fn(usize) -> f64, training: TrainingRows) -> (Spread, Vec<Transform>) {
    let cells = || training.weighted_rows().map(|(row, weight)| (value(row), weight));
    let (exact, pooled) = (Ecdf::new(cells(), false), training.private.then(|| Ecdf::new(cells(), true)));
    let ecdf = pooled.as_ref().unwrap_or(&exact);
    let spread = Spread {
        deciles: std::array::from_fn(|step| ecdf.values[ecdf.quantile(step, 10)]),
        distinct: exact.values.len(),
        whole: ecdf.values.iter().all(|value| value.fract() == 0.0),
        blank: ecdf.blank / (ecdf.blank + ecdf.total()),
        gap: exact.gap().filter(|_| !training.private),
    };
    let fill = spread.deciles[5];
    let mut inputs = Vec::new();
    if spread.distinct > 1 {
        // Without a warp to spread them out again, one wild value would squeeze all the others together.
        let limits = ecdf.tame_range().filter(|_| training.style == InputStyle::Plain && !training.raw);
        let mut input = scaled(exact.moments(limits), fill, training);
        if let Transform::Scaled { limits: own, .. } = &mut input {
            *own = limits;
        }
        inputs.push(input);
    }
    if ecdf.values.len() > 2 && training.style == InputStyle::Lookups && !training.raw {
        inputs.push(Transform::Position { knots: ecdf.knots(warp_intervals(ecdf.total())), fill });
    }
    if ecdf.blank > 0.0 {
        inputs.push(Transform::Blank { centre: flag_centre(spread.blank, training) });
    }
    (spread, inputs)
}

/// The plain input for a signal with this mean and standard deviation.
pub(super) fn scaled(moments: (f64, f64), fill: f64, training: TrainingRows) -> Transform {
    let ((centre, scale), clip) = if training.raw { ((0.0, 1.0), None) } else { (moments, Some(SOFT_CLIP)) };
    Transform::Scaled { centre, scale: scale.max(f64::MIN_POSITIVE), clip, fill, limits: None }
}

/// What to take from a flag that is 1 in this `share` of the rows.
pub(super) fn flag_centre(share: f64, training: TrainingRows) -> f64 {
    if training.raw { 0.0 } else { share }
}

/// The distinct values of a signal. Nothing in it depends on the order of the rows, or on whether a row
/// came twice or with twice the weight.
struct Ecdf {
    /// In rising order.
    values: Vec<f64>,
    /// The weight of each value and all below it.
    running: Vec<f64>,
    /// The weight of the blanks.
    blank: f64,
}

impl Ecdf {
    fn new(cells: impl Iterator<Item = (f64, f64)>, is_pooled: bool) -> Self {
        let mut cells: Vec<(f64, f64)> = cells.collect();
        let blank = cells.iter().filter(|(value, _)| value.is_nan()).fold(0.0, |sum, cell| sum + cell.1);
        cells.retain(|(value, _)| !value.is_nan());
        cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        if is_pooled {
            pool_values(&mut cells, 1.0);
        }
        let (mut values, mut running, mut total) = (Vec::new(), Vec::new(), 0.0);
        for ties in cells.chunk_by(|a, b| a.0 == b.0) {
            total += ties.iter().map(|(_, weight)| weight).sum::<f64>();
            values.push(ties[0].0);
            running.push(total);
        }
        Self { values, running, blank }
    }

    fn total(&self) -> f64 {
        self.running[self.running.len() - 1]
    }

    /// The position in `values` of the quantile at `step / steps`.
    fn quantile(&self, step: usize, steps: usize) -> usize {
        let wanted = self.total() * step as f64 / steps as f64;
        let last = self.values.len() - 1;
        if step == steps { last } else { self.running[..last].partition_point(|&below| below < wanted) }
    }

    /// If some values are wild, the limits that leave the others as they are.
    fn tame_range(&self) -> Option<[f64; 2]> {
        /// Wild values lie beyond a gap this many times as wide as the values before it. A long tail has none.
        const GAP: f64 = 3.0;
        let (values, [low, high]) = (&self.values, [1, 9].map(|step| self.quantile(step, 10)));
        let is_gap = |inner: usize, outer: usize, far_end: usize| {
            (values[outer] - values[inner]).abs() > GAP * (values[inner] - values[far_end]).abs()
        };
        let least = (1..=low).rev().find(|&at| is_gap(at, at - 1, high)).map(|at| values[at]);
        let greatest = (high..values.len() - 1).find(|&at| is_gap(at, at + 1, low)).map(|at| values[at]);
        (low < high && least.or(greatest).is_some())
            .then(|| [least.unwrap_or(f64::MIN), greatest.unwrap_or(f64::MAX)])
    }

    /// The middle of the widest step between the outer deciles, if it is wide and chance would hardly leave it.
    fn gap(&self) -> Option<[f64; 2]> {
        let values = &self.values[self.quantile(1, 10)..=self.quantile(9, 10)];
        let widest = values.windows(2).max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])))?;
        let (width, count) = (widest[1] - widest[0], values.len() as f64);
        let share = width / (values[values.len() - 1] - values[0]);
        let is_gap = count >= 10.0 && share > 0.15 && count * (1.0 - share).powf(count) < 1e-3;
        is_gap.then(|| [widest[0] + width / 10.0, widest[1] - width / 10.0])
    }

    /// The mean and the standard deviation of the values held within limits, worked out on [0, 1] so that no unit or
    /// offset costs precision.
    fn moments(&self, limits: Option<[f64; 2]>) -> (f64, f64) {
        let [low, high] = limits.unwrap_or([f64::MIN, f64::MAX]);
        let (least, greatest) = (self.values[0].max(low), self.values[self.values.len() - 1].min(high));
        let length = greatest - least;
        let average = |term: &dyn Fn(f64) -> f64| {
            let before = std::iter::once(&0.0).chain(&self.running);
            let weights = self.running.iter().zip(before).map(|(through, before)| through - before);
            let terms = self.values.iter().map(|value| term((value.clamp(least, greatest) - least) / length));
            terms.zip(weights).map(|(term, weight)| term * weight).sum::<f64>() / self.total()
        };
        let mean = average(&|place| place);
        (least + length * mean, length * average(&|place| (place - mean).powi(2)).sqrt())
    }

    /// Knots at quantiles. Where ties make those coincide, the spare knots spread over the other values.
    fn knots(&self, intervals: usize) -> Vec<f64> {
        let mut chosen: Vec<usize> = (0..=intervals).map(|step| self.quantile(step, intervals)).collect();
        chosen.dedup();
        let spare = (intervals + 1).min(self.values.len()) - chosen.len();
        if spare > 0 {
            let others: Vec<usize> =
                (0..self.values.len()).filter(|position| chosen.binary_search(position).is_err()).collect();
            chosen.extend((0..spare).map(|step| others[(2 * step + 1) * others.len() / (2 * spare)]));
            chosen.sort_unstable();
        }
        chosen.into_iter().map(|position| self.values[position]).collect()
    }
}
