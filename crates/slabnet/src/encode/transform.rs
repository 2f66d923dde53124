//! The few functions that turn a signal into an input. In a signal, NaN is a blank or an unknown category.

use std::hint::select_unpredictable;

use slabnet_engine::base::{data::InputKind, simd::vectorised};

/// In a new fit, a softly clipped input stays within this many standard deviations of the mean.
pub(crate) const SOFT_CLIP: f64 = 4.0;

/// No input is larger, so that its square is finite in f32.
pub(crate) const LARGEST_INPUT: f64 = 1e15;

/// Each step of a binary search waits for the last, so this many go side by side.
const SEARCHES: usize = 8;

/// One input as a function of one signal.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Transform {
    /// z = (value − centre) / scale, and then z / √(1 + (z / clip)²) if there is a `clip`. NaN is read as `fill`, and the value is
    /// first held within any `limits`.
    Scaled { centre: f64, scale: f64, clip: Option<f64>, fill: f64, limits: Option<[f64; 2]> },
    /// The value's place among rising `knots`: linear between them and flat outside. NaN is read as `fill`.
    Position { knots: Vec<f64>, fill: f64 },
    /// 1 − centre for NaN, else −centre.
    Blank { centre: f64 },
    /// The position of a category. NaN is the last of the `levels`.
    Level { levels: usize },
    /// 1 − centre for the category at `level`, else −centre.
    OneHot { level: usize, centre: f64 },
    /// 1 − centre for `value`, which stands for a bound such as `<0.05`, else −centre.
    Bound { value: f64, below: bool, centre: f64 },
}

impl Transform {
    /// How a network reads the input.
    pub fn kind(&self) -> InputKind {
        match self {
            Self::Position { knots, .. } => InputKind::Position { knots: knots.len() },
            &Self::Level { levels } => InputKind::Level { levels },
            Self::Scaled { .. } | Self::Blank { .. } | Self::OneHot { .. } | Self::Bound { .. } => {
                InputKind::Number
            }
        }
    }

    /// The input for one value of the signal.
    #[inline(always)]
    pub fn apply(&self, value: f64) -> f32 {
        let filled = |fill: f64| if value.is_nan() { fill } else { value };
        let input = match *self {
            Self::Scaled { centre, scale, clip, fill, limits } => {
                let value = limits.map_or(filled(fill), |[low, high]| filled(fill).max(low).min(high));
                let z = ((value - centre) / scale).clamp(-LARGEST_INPUT, LARGEST_INPUT);
                clip.map_or(z, |clip| z / (1.0 + (z / clip).powi(2)).sqrt())
            }
            Self::Position { ref knots, fill } => places(knots, [filled(fill)])[0],
            Self::Blank { centre } => f64::from(value.is_nan()) - centre,
            Self::Level { levels } => filled((levels - 1) as f64),
            Self::OneHot { level, centre } => f64::from(value == level as f64) - centre,
            Self::Bound { value: bound, centre, .. } => f64::from(value == bound) - centre,
        };
        input as f32
    }

    /// Writes the input for each of `values`.
    pub(super) fn apply_to_all(&self, values: &[f64], cells: &mut [f32]) {
        let pairs = cells.iter_mut().zip(values);
        match *self {
            // The usual case, in a loop of its own that vectorises.
            Self::Scaled { centre, scale, clip: Some(clip), fill, limits: None } => {
                vectorised(
                    #[inline(always)]
                    move || {
                        let usual = Self::Scaled { centre, scale, clip: Some(clip), fill, limits: None };
                        for (cell, &value) in pairs {
                            *cell = usual.apply(value);
                        }
                    },
                );
            }
            Self::Position { ref knots, fill } => {
                let (blocks, rest) = values.as_chunks::<SEARCHES>();
                let (runs, last) = cells.split_at_mut(SEARCHES * blocks.len());
                for (run, block) in runs.as_chunks_mut().0.iter_mut().zip(blocks) {
                    *run = places(knots, block.map(|it| if it.is_nan() { fill } else { it }))
                        .map(|it| it as f32);
                }
                last.iter_mut().zip(rest).for_each(|(cell, &value)| *cell = self.apply(value));
            }
            _ => pairs.for_each(|(cell, &value)| *cell = self.apply(value)),
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        match self {
            Self::Scaled { scale, clip, .. } => *scale > 0.0 && clip.is_none_or(|clip| clip > 0.0),
            Self::Position { knots, .. } => knots.len() >= 2 && knots.is_sorted_by(|low, high| low < high),
            Self::Level { levels } => *levels >= 2,
            Self::Blank { centre } | Self::OneHot { centre, .. } | Self::Bound { centre, .. } => {
                (0.0..=1.0).contains(centre)
            }
        }
    }
}

/// Where each of `values` lies among the `knots`.
#[inline(always)]
fn places<const N: usize>(knots: &[f64], values: [f64; N]) -> [f64; N] {
    let (mut bins, mut left) = ([0; N], knots.len() - 1);
    while left > 1 {
        let half = left / 2;
        for (bin, &value) in bins.iter_mut().zip(&values) {
            *bin = select_unpredictable(knots[*bin + half] <= value, *bin + half, *bin);
        }
        left -= half;
    }
    std::array::from_fn(|at| {
        let (low, high) = (knots[bins[at]], knots[bins[at] + 1]);
        bins[at] as f64 + ((values[at] - low) / (high - low)).clamp(0.0, 1.0)
    })
}
