//! How one column is encoded, and which of its cells are unlike anything in training.

use slabnet_engine::base::simd::vectorised;

use super::{
    TrainingRows, bounds,
    category::{self, Levels},
    number::{self, Spread},
    privacy::CROWD,
    text::Text,
    transform::Transform,
};
use crate::table::{CalendarPart, Column, Kind, Values};

/// One column of the user's table, as a model reads it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Feature {
    pub name: String,
    pub kind: Kind,
    /// One for a number or a category, and several for a time. A text has its category and then its scores.
    pub signals: Vec<Signal>,
    /// Present if it is read by its words.
    pub text: Option<Text>,
}

/// One quantity read from a column, and the inputs made of it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Signal {
    pub source: Source,
    pub inputs: Vec<Transform>,
}

/// What a signal is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    /// The number in the cell.
    Number(Spread),
    /// One part of the time in the cell.
    Time(CalendarPart, Spread),
    /// The position of the cell's category.
    Category(Levels),
    /// One of the scores that the feature's text gives the cell.
    Score,
}

/// A way in which a cell is unlike the training rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Oddity {
    UnseenCategory,
    UnseenBlank,
    InGap,
    FarOut,
    /// A date after the last one.
    Later,
}

impl Feature {
    pub(super) fn learn(column: &Column, training: TrainingRows) -> Self {
        let signals = match column.values() {
            Values::Numbers(values) => {
                let (mut spread, mut inputs) = number::learn(|row| values[row], training);
                if !column.bounds().is_empty() {
                    inputs.extend(bounds::flags(column, values, training));
                    let mut measured = training.rows.iter().map(|&row| values[row]);
                    spread.whole =
                        measured.all(|x| x.is_nan() || x.fract() == 0.0 || column.bound_at(x).is_some());
                }
                vec![Signal { source: Source::Number(spread), inputs }]
            }
            Values::Times(seconds) => time_signals(seconds, training),
            Values::Text { .. } => {
                let (levels, inputs) =
                    category::learn(column, training, if training.private { CROWD } else { 1 });
                vec![Signal { source: Source::Category(levels), inputs }]
            }
        };
        Self { name: column.name().to_owned(), kind: column.kind(), signals, text: None }
    }

    /// The transform behind each of its inputs, in order.
    pub fn transforms(&self) -> impl Iterator<Item = &Transform> {
        self.signals.iter().flat_map(|signal| &signal.inputs)
    }

    /// How many inputs it gives.
    pub fn width(&self) -> usize {
        self.transforms().count()
    }

    /// Its categories, if it is text.
    pub fn levels(&self) -> Option<&Levels> {
        match &self.signals.first()?.source {
            Source::Category(levels) => Some(levels),
            Source::Number(_) | Source::Time(..) | Source::Score => None,
        }
    }

    /// The last day in training, counted from 1970, if it holds dates and not bare times of day.
    pub fn last_date(&self) -> Option<f64> {
        let Source::Time(CalendarPart::Trend, spread) = &self.signals[0].source else { return None };
        let (first, last) = spread.range();
        (first < 0.0 || last >= 1.0).then_some(last)
    }

    /// Whether it is a number or a time, and `row` of `column` lies after all training rows.
    pub fn is_ahead(&self, column: &Column, row: usize) -> bool {
        let source = &self.signals[0].source;
        matches!(source, Source::Number(spread) | Source::Time(_, spread) if source.read(column, &[row])[0] > spread.range().1)
    }

    /// Writes its inputs for `rows` of `column` into `cells`, one input after another.
    pub fn encode(&self, column: &Column, rows: &[usize], cells: &mut [f32]) {
        let scores = self.text.as_ref().map(|text| text.scores(column, rows));
        self.encode_with(&self.values(column, rows), &scores.unwrap_or_default(), cells);
    }

    /// The rows of `column` whose cells are unlike the training rows.
    pub fn oddities(&self, column: &Column, rows: &[usize]) -> Vec<(usize, Oddity)> {
        if let Some(text) = &self.text {
            // New wording is what a text is read for.
            let blanks = rows.iter().filter(|&&row| !text.has_blanks && column.is_blank(row));
            return blanks.map(|&row| (row, Oddity::UnseenBlank)).collect();
        }
        // The first signal of a time is its trend. The others are cycles.
        let (source, last_date) = (&self.signals[0].source, self.last_date());
        let judge = |row: usize, value: f64| match source {
            Source::Score => None,
            Source::Category(_) if value.is_nan() && column.is_blank(row) => Some(Oddity::UnseenBlank),
            Source::Category(_) => value.is_nan().then_some(Oddity::UnseenCategory),
            Source::Number(spread) | Source::Time(_, spread) if value.is_nan() => {
                (spread.blank == 0.0).then_some(Oddity::UnseenBlank)
            }
            Source::Number(spread) | Source::Time(_, spread) if spread.is_in_gap(value) => {
                Some(Oddity::InGap)
            }
            Source::Number(spread) | Source::Time(_, spread) => {
                let is_later = last_date.is_some_and(|last| value > last);
                spread.is_far(value).then_some(Oddity::FarOut).or(is_later.then_some(Oddity::Later))
            }
        };
        let ((least, greatest), [low, high], has_blanks) = match source {
            Source::Number(spread) | Source::Time(_, spread) => {
                (spread.range(), spread.gap.unwrap_or_default(), spread.blank > 0.0)
            }
            Source::Category(_) | Source::Score => ((f64::MIN, f64::MAX), [0.0; 2], false),
        };
        // Nearly every cell is plainly usual, which one branch can tell of a whole run.
        const RUN: usize = 64;
        let is_usual = |it: f64| {
            (least <= it) & (it <= greatest) & !((low < it) & (it < high)) | has_blanks & it.is_nan()
        };
        let (values, mut odd) = (source.read(column, rows), Vec::new());
        vectorised(
            #[inline(always)]
            || {
                for (rows, values) in rows.chunks(RUN).zip(values.chunks(RUN)) {
                    if !values.iter().fold(true, |all, &value| all & is_usual(value)) {
                        let cells = rows.iter().zip(values);
                        odd.extend(cells.filter_map(|(&row, &value)| Some((row, judge(row, value)?))));
                    }
                }
            },
        );
        odd
    }

    pub(super) fn is_valid(&self) -> bool {
        let is_valid = |signal: &Signal| {
            signal.source.kind() == self.kind && signal.inputs.iter().all(Transform::is_valid)
        };
        let scores = self.signals.iter().filter(|signal| signal.source == Source::Score).count();
        let has_text = |text: &Text| text.is_valid(scores) && self.levels().is_some();
        self.width() > 0
            && self.signals.iter().all(is_valid)
            && self.text.as_ref().map_or(scores == 0, has_text)
    }
}

fn time_signals(seconds: &[f64], training: TrainingRows) -> Vec<Signal> {
    let used: Vec<f64> = training.rows.iter().map(|&row| seconds[row]).collect();
    let mut parts = CalendarPart::useful(&used);
    if parts.is_empty() {
        // One time and blanks: only the flag is left.
        parts.push(CalendarPart::Trend);
    }
    // Seconds since 1970 are of no use to a network as they are.
    let training = TrainingRows { raw: false, ..training };
    let signal = |(position, part): (usize, CalendarPart)| {
        let (spread, mut inputs) = number::learn(|row| part.value(seconds[row]), training);
        inputs.retain(|input| position == 0 || !matches!(input, Transform::Blank { .. }));
        Signal { source: Source::Time(part, spread), inputs }
    };
    parts.into_iter().enumerate().map(signal).collect()
}

impl Source {
    fn kind(&self) -> Kind {
        match self {
            Self::Number(_) => Kind::Number,
            Self::Time(..) => Kind::Time,
            Self::Category(_) | Self::Score => Kind::Text,
        }
    }

    /// The signal in `rows` of a `column` of the feature's kind. A score is read by [`Text::scores`] instead.
    pub fn read(&self, column: &Column, rows: &[usize]) -> Vec<f64> {
        let rows = rows.iter();
        match (self, column.values()) {
            (Self::Number(_), Values::Numbers(values)) => rows.map(|&row| values[row]).collect(),
            (Self::Time(part, _), Values::Times(seconds)) => {
                rows.map(|&row| part.value(seconds[row])).collect()
            }
            (Self::Category(known), Values::Text { levels, codes }) => {
                let labels = levels.iter().map(String::as_str).chain([""]);
                let positions: Vec<f64> = labels.map(|label| known.position(label)).collect();
                rows.map(|&row| positions[(codes[row] as usize).min(levels.len())]).collect()
            }
            _ => unreachable!("column {:?} was not converted to the kind it had in training", column.name()),
        }
    }
}
