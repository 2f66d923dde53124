//! The values that one column may be given, and the scale on which they are searched.

use rand::RngExt;
use rand_distr::StandardNormal;
use slabnet_engine::base::random::Random;

use crate::{
    encode::{Feature, Source, Spread},
    table::DAY,
    words::rounded,
};

/// A column whose greatest value is so many times its least may be one of powers of ten.
const WIDE: f64 = 30.0;

pub(super) enum Axis {
    Range(Range),
    Choices(Vec<f64>),
}

#[derive(Clone, Copy)]
pub(super) struct Range {
    pub low: f64,
    pub high: f64,
    /// Its values are multiples of this.
    pub step: f64,
    /// If it is searched by powers of ten, the size below which values are as good as zero.
    unit: Option<f64>,
}

impl Axis {
    /// The training range of `feature`.
    pub fn of(feature: &Feature) -> Self {
        match &feature.signals[0].source {
            Source::Category(levels) => {
                let named = (0..levels.known.len()).filter(|&level| !levels.known[level].label.is_empty());
                Self::Choices(named.map(|level| level as f64).collect())
            }
            Source::Score => Self::Choices(Vec::new()),
            Source::Number(spread) => match spread.range() {
                (low, high) if spread.distinct <= 2 => Self::Choices(vec![low, high]),
                ends => Self::Range(Range::new(ends, spread.whole.then_some(1.0), Some(spread))),
            },
            Source::Time(_, days) => {
                let ((low, high), step) = (days.range(), if days.whole { DAY } else { 1.0 });
                Self::Range(Range::new(((low * DAY).round(), (high * DAY).round()), Some(step), None))
            }
        }
    }

    pub fn anywhere(&self, random: &mut Random) -> f64 {
        match self {
            Self::Range(range @ Range { low, high, step, .. }) => {
                let [from, to] = [low - step / 2.0, high + step / 2.0].map(|end| range.place(end));
                range.allowed(range.value(from + random.random::<f64>() * (to - from))).unwrap_or(*low)
            }
            Self::Choices(choices) if choices.is_empty() => f64::NAN,
            Self::Choices(choices) => choices[random.random_range(0..choices.len())],
        }
    }

    /// A value about `reach` of the range away from `value`.
    pub fn near(&self, value: f64, reach: f64, random: &mut Random) -> f64 {
        let Self::Range(range) = self else { return self.anywhere(random) };
        let shift = range.stride(value, reach) * random.sample::<f64, _>(StandardNormal);
        range.allowed(range.value(range.place(value) + shift)).unwrap_or(value)
    }

    /// Keeps a range within `reach` of its length from `centre`.
    pub fn narrow(&mut self, centre: f64, reach: f64) {
        if let Self::Range(range) = self
            && let Some(centre) = range.allowed(centre)
            && let span = range.stride(centre, reach)
            && let [Some(low), Some(high)] =
                [-span, span].map(|it| range.allowed(range.value(range.place(centre) + it)))
        {
            (range.low, range.high) = (low, high);
        }
    }

    /// Whether two values are within this share of the range.
    pub fn is_same(&self, one: f64, other: f64, resolution: f64) -> bool {
        match self {
            Self::Range(range) => {
                (range.place(one) - range.place(other)).abs() <= resolution * range.length()
            }
            Self::Choices(_) => one == other || one.is_nan() && other.is_nan(),
        }
    }

    /// The allowed value nearest to `value`, if that means anything.
    pub fn allowed(&self, value: f64) -> Option<f64> {
        match self {
            Self::Range(range) => range.allowed(value),
            Self::Choices(choices) => choices.contains(&value).then_some(value),
        }
    }
}

impl Range {
    /// Between two `ends`, on the scale that suits a number with this `spread`.
    pub fn new((low, high): (f64, f64), step: Option<f64>, spread: Option<&Spread>) -> Self {
        let unit = spread.and_then(least_of_powers).filter(|_| low >= 0.0);
        let unit = unit.map(|least| if low > 0.0 { low } else { least } / 4.0);
        // Four digits of the range are more than anyone can set.
        let finest = unit.map_or(high - low, |unit| (100.0 * unit).min(high - low));
        Self { low, high, step: step.unwrap_or(10_f64.powf(finest.log10().round() - 4.0)), unit }
    }

    /// The multiple of its step that is nearest to `value`, within its ends.
    pub fn on_grid(&self, value: f64) -> Option<f64> {
        let Self { low, high, step, .. } = *self;
        let steps = (value / step).round();
        // Dividing by a power of ten gives a number with a short spelling, which multiplying may not.
        let value = if step < 1.0 { steps / step.recip().round() } else { steps * step };
        value.is_finite().then(|| value.max(low).min(high) + 0.0)
    }

    fn allowed(&self, value: f64) -> Option<f64> {
        self.on_grid(if self.unit.is_some() && self.step < 1.0 { rounded(value, 4) } else { value })
    }

    /// Where `value` lies on the scale of the search. The inverse hyperbolic sine is a log that has a place for zero.
    fn place(&self, value: f64) -> f64 {
        self.unit.map_or(value, |unit| (value / unit).asinh())
    }

    fn value(&self, place: f64) -> f64 {
        self.unit.map_or(place, |unit| unit * place.sinh())
    }

    fn length(&self) -> f64 {
        self.place(self.high) - self.place(self.low)
    }

    /// So much of its length, but at least one step from `value`.
    fn stride(&self, value: f64, reach: f64) -> f64 {
        (reach * self.length()).max(self.place(value + self.step) - self.place(value))
    }
}

/// The least value above zero, if the values lie more evenly over powers of ten than over their range.
fn least_of_powers(spread: &Spread) -> Option<f64> {
    let positive: Vec<f64> = spread.deciles.into_iter().filter(|&it| it > 0.0).collect();
    let (&least, &greatest) = (positive.first()?, positive.last()?);
    let unevenness = |place: &dyn Fn(f64) -> f64| -> f64 {
        let share = |value: f64| (place(value) - place(least)) / (place(greatest) - place(least));
        positive
            .iter()
            .enumerate()
            .map(|(at, &it)| (share(it) - at as f64 / (positive.len() - 1) as f64).abs())
            .sum()
    };
    (spread.deciles[0] >= 0.0 && greatest >= WIDE * least && unevenness(&f64::ln) < unevenness(&|it| it))
        .then_some(least)
}
