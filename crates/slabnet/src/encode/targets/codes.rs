//! Whether a few whole numbers are amounts, like a rating, or codes for classes, like digits.
//!
//! Two things tell them apart. Amounts thin out towards an end of their range. And rows with neighbouring
//! amounts look more alike than rows with distant ones, while neighbouring codes are as unlike as any.

use super::profile::Profile;
use crate::table::{Column, Values};

const MOST_CODES: usize = 100;
/// Up to this many values lose little as classes, even if they have an order.
const FEW_CODES: usize = 4;
const SAMPLE_ROWS: usize = 4000;
const SAMPLE_COLUMNS: usize = 1000;

/// Why the target should be taken as classes, if it should. `y` has its value in each of `rows`.
pub(super) fn reason_for_classes(
    profile: &Profile,
    y: &[f64],
    rows: &[usize],
    inputs: &[&Column],
) -> Option<String> {
    let count = profile.values.len();
    if !profile.is_whole() || count > MOST_CODES || y.len() < 5 * count {
        return None;
    }
    let rank = |y: &f64| profile.values.partition_point(|(value, _)| value < y);
    let ranks: Vec<usize> = y.iter().take(SAMPLE_ROWS).map(rank).collect();
    let gaps = Gaps::measure(&ranks, count, rows, inputs);
    let thins_out = thins_out(profile);
    // With rare values the distant pairs are measured badly, so the evidence must be stronger.
    let (least_gap, least_ratio) = if thins_out { (1.0, 0.8) } else { (0.0, 0.65) };
    let numbered =
        profile.high() - profile.low() == (count - 1) as f64 && (0.0..=1.0).contains(&profile.low());
    let because = if gaps.near_is_clear && gaps.near > least_gap && gaps.near > least_ratio * gaps.far {
        "and the other columns show no order among them"
    } else if !thins_out
        && (count <= FEW_CODES || (numbered && count <= 10 && (is_even(profile) || !gaps.far_is_clear)))
    {
        "which look like codes"
    } else {
        return None;
    };
    Some(format!("it has only {count} different whole numbers, {because}"))
}

/// Whether the value at one end is much rarer than the commonest.
fn thins_out(profile: &Profile) -> bool {
    let commonest = profile.values.iter().map(|(_, weight)| *weight).fold(0.0, f64::max);
    let rarest_end = profile.values[0].1.min(profile.values[profile.values.len() - 1].1);
    rarest_end * if profile.values.len() <= FEW_CODES { 15.0 } else { 4.0 } < commonest
}

/// Whether all values are equally common but for chance, as the classes of a designed table are.
fn is_even(profile: &Profile) -> bool {
    let expected = profile.total / profile.values.len() as f64;
    profile
        .values
        .iter()
        .all(|(_, weight)| (weight - expected).abs() < (3.0 * expected.sqrt()).max(0.1 * expected))
}

/// The mean squared distance between the average rows of two values, less what chance gives.
struct Gaps {
    /// For neighbouring values.
    near: f64,
    near_is_clear: bool,
    /// For the other pairs. If the values have an order it is several times `near`.
    far: f64,
    far_is_clear: bool,
}

impl Gaps {
    fn measure(ranks: &[usize], count: usize, rows: &[usize], inputs: &[&Column]) -> Self {
        let mut sizes = vec![0.0; count];
        ranks.iter().for_each(|&rank| sizes[rank] += 1.0);
        let rows = &rows[..ranks.len()];
        let columns = inputs.iter().step_by(inputs.len().div_ceil(SAMPLE_COLUMNS).max(1));
        let signals = columns.flat_map(|column| signals(column, rows));
        let centers: Vec<Vec<f64>> = signals.filter_map(|signal| centers(&signal, ranks, &sizes)).collect();
        let dimensions = centers.len() as f64;
        let average = |near: bool| {
            let pairs = (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
            let (mut excess, mut precisions, mut compared) = (0.0, 0.0, 0.0);
            for (a, b) in pairs.filter(|&(a, b)| (b == a + 1) == near && sizes[a] * sizes[b] > 0.0) {
                let precision = sizes[a] * sizes[b] / (sizes[a] + sizes[b]);
                let distance: f64 = centers.iter().map(|center| (center[a] - center[b]).powi(2)).sum();
                // By chance each dimension adds a χ² with one degree of freedom.
                excess += precision * distance - dimensions;
                precisions += precision;
                compared += 1.0;
            }
            (excess / precisions, excess > 4.0 * compared * (2.0 * dimensions).sqrt())
        };
        let [(near, near_is_clear), (far, far_is_clear)] = [true, false].map(average);
        Self { near, near_is_clear, far, far_is_clear }
    }
}

/// A column as numbers: itself, or one indicator for each of its first categories. NaN is blank.
fn signals(column: &Column, rows: &[usize]) -> Vec<Vec<f64>> {
    match column.values() {
        Values::Numbers(values) | Values::Times(values) => {
            vec![rows.iter().map(|&row| values[row]).collect()]
        }
        Values::Text { levels, .. } if levels.len() > 30 => Vec::new(),
        Values::Text { levels, codes } => (0..levels.len() as u32)
            .map(|level| rows.iter().map(|&row| f64::from(codes[row] == level)).collect())
            .collect(),
    }
}

/// The mean of the standardised `signal` among the rows of each rank, unless it is constant.
fn centers(signal: &[f64], ranks: &[usize], sizes: &[f64]) -> Option<Vec<f64>> {
    let present = || signal.iter().zip(ranks).filter(|(value, _)| value.is_finite());
    let mean = present().map(|(value, _)| value).sum::<f64>() / present().count() as f64;
    let sd = (present().map(|(value, _)| (value - mean).powi(2)).sum::<f64>() / signal.len() as f64).sqrt();
    (sd.is_normal() && sd > 1e-14 * mean.abs()).then(|| {
        let mut centers = vec![0.0; sizes.len()];
        present()
            .for_each(|(value, &rank)| centers[rank] += ((value - mean) / sd).clamp(-4.0, 4.0) / sizes[rank]);
        centers
    })
}
