//! The value that one cell spells. A cell such as `1.234` or `01/02/2024` is read in every way that fits.

pub(crate) mod calendar;
mod missing;
pub(crate) mod number;
pub(crate) mod time;
pub mod units;

use serde::{Deserialize, Serialize};

pub(crate) use self::missing::as_one_code;
pub use self::missing::{Missing, settled_missing};
use self::time::from_serial;
use crate::base::unpadded;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Real numbers.
    Number,
    /// Categories or other text.
    Text,
    /// Dates, times of day, or both.
    Time,
}

/// The character between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// The order of day, month and year in a date of digits alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    /// `31/12/24`
    DayFirst,
    /// `12/31/24`
    MonthFirst,
    /// `24/12/31`
    YearFirst,
}

/// How a file wrote its numbers and dates, as far as it showed. A model keeps those of its training file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conventions {
    /// The decimal mark.
    pub decimal: Option<DecimalMark>,
    /// The order of day and month.
    pub date_order: Option<DateOrder>,
}

/// A cell such as `<0.05` or `>20`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    /// The nearest number past the limit, so that it differs from a measurement at the limit.
    pub value: f64,
    /// Whether the cell lies below the limit.
    pub below: bool,
}

impl std::fmt::Display for Bound {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (sign, limit) =
            if self.below { ('<', self.value.next_up()) } else { ('>', self.value.next_down()) };
        write!(f, "{sign}{}", spell_number(limit))
    }
}

/// Whether unpadded `text` is what some program writes for a missing cell of any kind.
pub fn is_missing_mark(text: &str) -> bool {
    const MARKS: &[&str] = &["na", "n/a", "#n/a", "<na>", "nan", "null", "(null)", "\\n", "?"];
    MARKS.iter().any(|mark| text.eq_ignore_ascii_case(mark))
}

/// Whether unpadded `text` stands for a blank in a column of numbers or times.
pub(crate) fn is_blank_word(text: &str) -> bool {
    const WORDS: &[&str] = &["n.a.", "n.a", "#na", "#nv", "-nan", "nat", "none", "nil", "missing", "(blank)"];
    matches!(text, "" | "-" | "--" | "---" | "–" | "—" | "." | ".." | "..." | "0000-00-00")
        || is_missing_mark(text)
        || WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// What a cell looks like on its own, for finding a file's separator and header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Look {
    Blank,
    Number,
    Time,
    Word,
}

impl Look {
    pub(crate) fn of(cell: &str) -> Self {
        match unpadded(cell) {
            text if is_blank_word(text) => Self::Blank,
            text if number::read(text).is_some() => Self::Number,
            text if time::read(text).is_some() => Self::Time,
            _ => Self::Word,
        }
    }

    pub(crate) fn is_value(self) -> bool {
        matches!(self, Self::Number | Self::Time)
    }
}

/// A set of decimal marks, or of date orders, as bits in the order of their enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ways(u8);

impl Ways {
    pub(crate) fn all(kind: Kind) -> Self {
        Self(if kind == Kind::Time { 0b111 } else { 0b11 })
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = usize> {
        (0..3).filter(move |way| self.0 >> way & 1 == 1)
    }

    pub(crate) fn filter(self, keep: impl Fn(usize) -> bool) -> Self {
        Self(self.iter().filter(|&way| keep(way)).map(|way| 1 << way).sum())
    }

    pub(crate) fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn is_single(self) -> bool {
        self.0.count_ones() == 1
    }
}

impl From<DecimalMark> for Ways {
    fn from(mark: DecimalMark) -> Self {
        Self(1 << mark as u8)
    }
}

impl From<DateOrder> for Ways {
    fn from(order: DateOrder) -> Self {
        Self(1 << order as u8)
    }
}

/// The values of one cell.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    /// One for each way, and NaN where that way does not fit.
    pub(crate) values: [f64; 3],
    /// Empty for none.
    pub(crate) unit: &'static str,
}

impl Reading {
    /// `None` if no way fits.
    fn new(values: [f64; 3], unit: &'static str) -> Option<Self> {
        values.iter().any(|value| !value.is_nan()).then_some(Self { values, unit })
    }

    /// Unpadded `text` as a `kind`. If that kind is `certain`, rather than a guess to be tested, spellings that
    /// programs substitute for it count too.
    pub(crate) fn of(text: &str, kind: Kind, certain: bool) -> Option<Self> {
        let own = if kind == Kind::Time { time::read(text) } else { number::read(text) };
        let substitute = || match kind {
            Kind::Time => match number::read(text).filter(|number| number.unit.is_empty())?.any_value() {
                days @ 10_000.0..80_000.0 => Some((from_serial(days), units::DAY_COUNTS)),
                seconds @ 1e8..1e10 => Some((seconds, units::UTC)),
                milliseconds @ 1e11..1e13 => Some((milliseconds / 1e3, units::UTC)),
                number => Some((time::from_digits(number)?, "")),
            },
            _ => {
                Some((["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word))? as f64, ""))
            }
        };
        own.or_else(|| certain.then(substitute)?.and_then(|(value, unit)| Self::new([value; 3], unit)))
    }

    /// The value on which all of `ways` agree.
    pub(crate) fn value(&self, ways: Ways) -> Option<f64> {
        let first = self.values[ways.iter().next()?];
        ways.iter().all(|way| self.values[way] == first).then_some(first)
    }

    pub(crate) fn any_value(&self) -> f64 {
        self.values.into_iter().find(|value| !value.is_nan()).unwrap_or(f64::NAN)
    }

    /// Whether this belongs in a column whose values have `unit`. People leave the sign off money, and any
    /// unit off a zero, but a bare 12 among percentages could be either of two values.
    pub(crate) fn suits(&self, kind: Kind, unit: &str) -> bool {
        let size = self.any_value().abs();
        kind == Kind::Time
            || units::same(self.unit, unit)
            || self.unit.is_empty()
                && (size == 0.0
                    || size.is_infinite()
                    || units::is_currency(unit)
                    || unit == "%" && size < 1.0)
    }
}

/// How a column writes its numbers or times, as far as is known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Notation {
    pub(crate) kind: Kind,
    pub(crate) ways: Ways,
    pub(crate) unit: &'static str,
}

impl Notation {
    /// The finite value of `cell`, if it is written in this notation.
    #[inline(always)]
    pub(crate) fn read(self, cell: &str, certain: bool) -> Option<f64> {
        if self.kind == Kind::Number
            && self.unit.is_empty()
            && let Some(value) = number::plain(cell, self.ways)
        {
            return Some(value);
        }
        self.read_slowly(cell, certain)
    }

    fn read_slowly(self, cell: &str, certain: bool) -> Option<f64> {
        self.value_of(Reading::of(unpadded(cell), self.kind, certain)?)
    }

    /// Unpadded `text` as a bound on a number in this notation.
    pub(crate) fn bound(self, text: &str) -> Option<Bound> {
        let (reading, below) = number::bound(text).filter(|_| self.kind == Kind::Number)?;
        Some(Bound { value: self.value_of(reading)?, below })
    }

    fn value_of(self, reading: Reading) -> Option<f64> {
        reading.value(self.ways).filter(|value| value.is_finite() && reading.suits(self.kind, self.unit))
    }
}

/// A number in the fewest digits that read back exactly.
pub(crate) fn spell_number(value: f64) -> String {
    // Adding zero turns -0 into 0.
    (value + 0.0).to_string()
}
