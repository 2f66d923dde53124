//! From spelled cells to columns of numbers, times or categories.
//!
//! A cell such as `1.234` or `01/02/2024` can be read in several ways, so each is read in all of them. A
//! `survey` of its column finds the kind and the ways that fit, `choice` settles what is still open, and
//! `cells` holds the column meanwhile.

mod cells;
mod choice;
mod number;
mod survey;
mod time;

pub(super) use cells::Cells;
pub(super) use choice::{Context, finish, settle};
pub(super) use number::is_unit;
pub(super) use time::{from_serial, spell as spell_time};

use super::{DateOrder, DecimalMark, Kind, category::unpadded};

/// Whether unpadded `text` is what some program writes for a missing cell of any kind.
pub(crate) fn is_missing_mark(text: &str) -> bool {
    const MARKS: &[&str] = &["na", "n/a", "#n/a", "<na>", "nan", "null", "(null)", "\\n", "?"];
    MARKS.iter().any(|mark| text.eq_ignore_ascii_case(mark))
}

/// Whether unpadded `text` stands for a blank in a column of numbers or times.
fn is_blank_word(text: &str) -> bool {
    const WORDS: &[&str] = &[
        "",
        "n.a.",
        "n.a",
        "#na",
        "#nv",
        "-nan",
        "nat",
        "none",
        "nil",
        "missing",
        "(blank)",
        "-",
        "--",
        "---",
        "–",
        "—",
        ".",
        "..",
        "...",
        "0000-00-00",
    ];
    is_missing_mark(text) || WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// What a cell looks like on its own, for finding a file's separator and header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Look {
    Blank,
    Number,
    Time,
    Word,
}

impl Look {
    pub(super) fn of(cell: &str) -> Self {
        match unpadded(cell) {
            text if is_blank_word(text) => Self::Blank,
            text if number::read(text).is_some() => Self::Number,
            text if time::read(text).is_some() => Self::Time,
            _ => Self::Word,
        }
    }

    pub(super) fn is_value(self) -> bool {
        matches!(self, Self::Number | Self::Time)
    }
}

/// A set of decimal marks, or of date orders, as bits in the order of their enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Ways(u8);

impl Ways {
    fn all(kind: Kind) -> Self {
        Self(if kind == Kind::Time { 0b111 } else { 0b11 })
    }

    fn iter(self) -> impl Iterator<Item = usize> {
        (0..3).filter(move |way| self.0 >> way & 1 == 1)
    }

    fn filter(self, keep: impl Fn(usize) -> bool) -> Self {
        Self(self.iter().filter(|&way| keep(way)).map(|way| 1 << way).sum())
    }

    fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    fn is_single(self) -> bool {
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
struct Reading {
    /// One for each way, and NaN where that way does not fit.
    values: [f64; 3],
    /// Empty for none.
    unit: &'static str,
}

impl Reading {
    /// `None` if no way fits.
    fn new(values: [f64; 3], unit: &'static str) -> Option<Self> {
        values.iter().any(|value| !value.is_nan()).then_some(Self { values, unit })
    }

    /// Unpadded `text` as a `kind`. If that kind is `certain`, rather than a guess to be tested, spellings that
    /// programs substitute for it count too.
    fn of(text: &str, kind: Kind, certain: bool) -> Option<Self> {
        let own = if kind == Kind::Time { time::read(text) } else { number::read(text) };
        let substitute = || match kind {
            Kind::Time => match number::read(text).filter(|number| number.unit.is_empty())?.any_value() {
                days @ 10_000.0..80_000.0 => Some(from_serial(days)),
                seconds @ 1e8..1e10 => Some(seconds),
                milliseconds @ 1e11..1e13 => Some(milliseconds / 1e3),
                number => time::from_digits(number),
            },
            _ => ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word)).map(|n| n as f64),
        };
        own.or_else(|| Self::new([certain.then(substitute)??; 3], ""))
    }

    /// The value on which all of `ways` agree.
    fn value(&self, ways: Ways) -> Option<f64> {
        let first = self.values[ways.iter().next()?];
        ways.iter().all(|way| self.values[way] == first).then_some(first)
    }

    fn any_value(&self) -> f64 {
        self.values.into_iter().find(|value| !value.is_nan()).unwrap_or(f64::NAN)
    }

    /// Whether this belongs in a column whose numbers have `unit`. People leave the sign off money, and any
    /// unit off a zero, but a bare 12 among percentages could be either of two values.
    fn suits(&self, unit: &str) -> bool {
        let size = self.any_value().abs();
        self.unit == unit
            || self.unit.is_empty()
                && (size == 0.0
                    || size.is_infinite()
                    || number::is_currency(unit)
                    || unit == "%" && size < 1.0)
    }
}

/// How a column writes its numbers or times, as far as is known.
#[derive(Clone, Copy, Debug)]
struct Style {
    kind: Kind,
    ways: Ways,
    unit: &'static str,
}

impl Style {
    /// The finite value of `cell`, if it is written in this style.
    #[inline]
    fn read(self, cell: &str, certain: bool) -> Option<f64> {
        if self.kind == Kind::Number
            && self.unit.is_empty()
            && let Some(value) = number::plain(cell, self.ways)
        {
            return Some(value);
        }
        self.read_slowly(cell, certain)
    }

    fn read_slowly(self, cell: &str, certain: bool) -> Option<f64> {
        let reading = Reading::of(unpadded(cell), self.kind, certain).filter(|it| it.suits(self.unit))?;
        reading.value(self.ways).filter(|value| value.is_finite())
    }
}

/// A cell in quotes for a message, cut short if it is long.
pub(super) fn quoted(cell: &str) -> String {
    match cell.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &cell[..end]),
        None => format!("{cell:?}"),
    }
}

/// A number in the fewest digits that read back exactly.
pub(super) fn spell_number(value: f64) -> String {
    // Adding zero turns -0 into 0.
    (value + 0.0).to_string()
}
