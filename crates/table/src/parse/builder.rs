//! One column while it is read: values where its notation is known, and spellings for the other cells.

use std::{collections::BTreeSet, sync::Arc, time::UNIX_EPOCH};

use super::{codes, notices::Remark, options::Request, stray};
use crate::{
    base::{Error, NoticeKind, Result, quoted, unpadded},
    cell::{
        Bound, Kind, Missing, Notation, is_blank_word, number, spell_number,
        time::{self, spell_time},
        units,
    },
    frame::{BLANK, Column, Origin, Spellings, TextBuilder, Values},
};

/// A column under construction. A row is in `values` or in `spelled`, or in neither if it is empty.
pub(crate) struct ColumnBuilder {
    pub(super) name: String,
    pub(super) request: Request,
    /// Once it is known, cells are parsed as they come, at 8 bytes each.
    pub(super) notation: Option<Notation>,
    /// Times if the notation says so, otherwise numbers. NaN for the other rows, and it may stop short.
    pub(super) values: Vec<f64>,
    /// It may stop short too.
    pub(super) spelled: TextBuilder,
    /// Whether an early look found text, so that another is not worth its time before the end.
    pub(super) looks_like_text: bool,
    /// Whether numbers that may be codes are kept as they are spelled.
    pub(super) watches_for_codes: bool,
    pub(super) missing: Arc<Missing>,
    /// The unit that the file gives apart from the cells.
    pub(crate) unit: String,
    /// The same for the name of their zone.
    pub(crate) zone: Option<String>,
    /// Those of the zones of the times in `values`.
    offsets: BTreeSet<i32>,
    /// In seconds since 1970.
    now: f64,
    rows: usize,
}

impl ColumnBuilder {
    pub(crate) fn new(name: String, request: Request, missing: &Arc<Missing>) -> Self {
        let (notation, values, spelled, looks_like_text, unit, zone, offsets, rows) = Default::default();
        let (watches_for_codes, missing) = (request.kind.is_none(), Arc::clone(missing));
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        Self {
            name,
            request,
            notation,
            values,
            spelled,
            looks_like_text,
            watches_for_codes,
            missing,
            unit,
            zone,
            offsets,
            now,
            rows,
        }
    }

    /// The cells of a finished column, to be read again.
    pub(crate) fn of(column: &Column, request: Request, missing: &Arc<Missing>) -> Self {
        let mut cells = Self::new(column.name().to_owned(), request, missing);
        match column.values() {
            Values::Text { levels, codes } => {
                (cells.spelled, cells.rows) = (TextBuilder::resume(levels, codes), codes.len());
            }
            Values::Numbers(numbers) => numbers.iter().for_each(|&number| cells.push_number(number)),
            Values::Times(_) => (0..column.rows()).for_each(|row| cells.push_text(&column.cell(row))),
        }
        cells
    }

    #[inline(always)]
    pub(crate) fn push_text(&mut self, cell: &str) {
        if !cell.is_empty() {
            let notation = self.notation.filter(|_| !self.request.verbatim);
            let read = |notation: Notation| {
                notation.read(cell, false).filter(|&x| !self.is_doubtful(cell, x, notation))
            };
            match notation.and_then(read) {
                Some(value) => {
                    if notation.is_some_and(|it| it.kind == Kind::Time && it.unit == units::UTC) {
                        self.offsets.extend(time::offset(cell));
                    }
                    self.store(value)
                }
                None => self.spelled.set(self.rows, cell),
            }
        }
        self.rows += 1;
    }

    /// Whether `value` may not be all that `cell` means, so that its spelling is needed at the end.
    #[inline(always)]
    fn is_doubtful(&self, cell: &str, value: f64, notation: Notation) -> bool {
        match notation.kind {
            Kind::Time => value > self.now && time::lacks_century(cell),
            _ => {
                cell.len() > 2
                    && self.watches_for_codes
                    && codes::is_suspect(unpadded(cell), value, notation.ways.is_single())
            }
        }
    }

    /// A notice of the first date that two digits of a year put in the future.
    pub(super) fn future_date(&self, notation: Notation) -> Option<Remark> {
        let dates = self.spelled.distinct().filter(|text| time::lacks_century(text));
        let mut times = dates.filter_map(|text| Some((unpadded(text), notation.read(text, false)?)));
        let (text, time) = times.find(|&(_, time)| time > self.now)?;
        let notice = "a year of two digits lands in the future, as {}; if that is wrong, write the years in four digits";
        Some(Remark::with_example(
            NoticeKind::Loss,
            notice,
            format!("{} is read as {}", quoted(text), spell_time(time)),
        ))
    }

    /// Whether some of the times that it has kept the spellings of have a zone, and others none.
    pub(super) fn mixes_zones(&self) -> bool {
        let clocks = self.spelled.distinct().filter(|text| text.contains(':'));
        let mut zones = clocks.filter_map(|text| Some(time::read(unpadded(text))?.unit == units::UTC));
        zones.next().is_some_and(|first| zones.any(|other| other != first))
    }

    /// Adds a duration. It is a time only to a model that took such cells for times.
    pub(crate) fn push_seconds(&mut self, seconds: f64) {
        if self.request.kind == Some(Kind::Time) {
            return self.push_text(&spell_time(seconds));
        }
        if self.unit != units::SECONDS {
            self.unit = units::SECONDS.into();
        }
        self.push_number(seconds);
    }

    /// Adds what a workbook holds alike for a time of day and for a short duration.
    pub(crate) fn push_clock(&mut self, seconds: f64) {
        match self.request.kind {
            Some(Kind::Number) => self.push_seconds(seconds),
            _ => self.push_text(&spell_time(seconds)),
        }
    }

    /// The numbers from row `first` on, each with a decimal point and with a decimal comma.
    pub(crate) fn numbers_from(&self, first: usize) -> impl Iterator<Item = [f64; 2]> {
        let kind = self.request.kind.unwrap_or(self.stored_kind());
        let first = if kind == Kind::Number && !self.looks_like_text { first } else { usize::MAX };
        let codes = self.spelled.codes().iter().skip(first).filter(|&&code| code != BLANK);
        let spelled = codes.filter_map(|&code| number::read(unpadded(self.spelled.text(code))));
        let stored = self.values.iter().skip(first).filter(|value| !value.is_nan());
        stored.map(|&value| [value; 2]).chain(spelled.map(|reading| [reading.values[0], reading.values[1]]))
    }

    /// Adds a cell that the file holds as a number. NaN is a blank.
    pub(crate) fn push_number(&mut self, number: f64) {
        let kind = self.request.kind.or(self.notation.map(|notation| notation.kind));
        if number.is_finite() && kind.is_none_or(|kind| kind == Kind::Number) {
            self.store(number);
        } else if !number.is_nan() {
            self.spelled.set(self.rows, &spell_number(number));
        }
        self.rows += 1;
    }

    /// The bytes of distinct text held.
    pub(crate) fn text_bytes(&self) -> usize {
        self.spelled.bytes()
    }

    #[inline]
    fn store(&mut self, value: f64) {
        if self.values.len() < self.rows {
            self.values.resize(self.rows, f64::NAN);
        }
        self.values.push(value);
    }

    /// The kind of what `values` holds.
    pub(super) fn stored_kind(&self) -> Kind {
        self.notation.map_or(Kind::Number, |notation| notation.kind)
    }

    /// Copies the values among the spellings.
    fn spell_values(&mut self) {
        let spell = if self.stored_kind() == Kind::Time { spell_time } else { spell_number };
        for (row, &value) in self.values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            self.spelled.set(row, &spell(value));
        }
    }

    /// Fixes the notation in which later cells are read.
    pub(super) fn adopt(&mut self, notation: Notation) {
        if notation.kind != self.stored_kind() {
            self.spell_values();
            self.values.clear();
        }
        self.notation = Some(notation);
    }

    /// Hands over the rows so far as a column in `notation`, or of text if there is none.
    pub(super) fn take(&mut self, notation: Option<Notation>, origin: &Origin) -> Result<Column> {
        // Numbers that the file holds as numbers have no spelling to keep.
        let keeps_spelling = self.request.verbatim && self.spelled.bytes() > 0;
        let mut column = match notation {
            Some(notation) => {
                let column = self.parse_spellings(notation, origin)?;
                Column { spellings: keeps_spelling.then(|| self.take_spellings()), ..column }
            }
            None => {
                let spellings = self.take_spellings();
                let column = Column::new(&self.name, spellings.categories());
                Column { spellings: keeps_spelling.then_some(spellings), ..column }
            }
        };
        (self.values, self.spelled, self.rows) = Default::default();
        column.blank(&self.missing);
        Ok(column)
    }

    fn take_spellings(&mut self) -> Spellings {
        self.spell_values();
        std::mem::take(&mut self.spelled).finish(self.rows)
    }

    fn parse_spellings(&mut self, notation: Notation, origin: &Origin) -> Result<Column> {
        if notation.kind != self.stored_kind() {
            self.adopt(notation);
        }
        let (certain, mut bounds) = (self.request.kind.is_some(), Vec::<Bound>::new());
        let read = |text: &str| match self.missing.has_text(text) {
            true => Some(f64::NAN),
            false => (notation.read(text, certain).or_else(|| is_blank_word(text).then_some(f64::NAN)))
                .or_else(|| {
                    notation.bound(text).inspect(|&bound| bounds.push(bound)).map(|bound| bound.value)
                }),
        };
        let parsed: Vec<Option<f64>> = self.spelled.distinct().map(unpadded).map(read).collect();
        let mut rows = self.spelled.codes().iter();
        if let Some(row) = rows.position(|&code| parsed.get(code as usize) == Some(&None)) {
            return Err(stray::error(self, row, notation, &parsed, origin));
        }
        let mut values =
            if self.request.verbatim { self.values.clone() } else { std::mem::take(&mut self.values) };
        values.resize(self.rows, f64::NAN);
        values.shrink_to_fit();
        for (value, &code) in values.iter_mut().zip(self.spelled.codes()) {
            *value = parsed.get(code as usize).copied().flatten().unwrap_or(*value);
        }
        bounds.sort_by(|a, b| a.value.total_cmp(&b.value));
        bounds.dedup();
        let is_time = notation.kind == Kind::Time;
        let unit = match notation.unit {
            units::UTC => {
                self.offsets.extend(self.spelled.distinct().filter_map(time::offset));
                // Unix times have none.
                if self.offsets.is_empty() { units::at_offset(0) } else { self.zoned_unit() }
            }
            "" if is_time && let Some(zone) = &self.zone => {
                self.offsets.extend(time::offsets_in(zone, &values));
                self.zoned_unit()
            }
            "" if is_time == units::is_zoned(&self.unit) => self.unit.clone(),
            own => own.to_owned(),
        };
        let values = if is_time { Values::Times(values) } else { Values::Numbers(values) };
        Ok(Column { bounds, unit, ..Column::new(&self.name, values) })
    }

    fn zoned_unit(&self) -> String {
        self.offsets
            .first()
            .filter(|_| self.offsets.len() == 1)
            .map_or(units::UTC.into(), |&only| units::at_offset(only))
    }

    pub(super) fn error(&self, row: usize, origin: &Origin, message: String) -> Error {
        let place = format!("{}, column {:?}", origin.locate(row), self.name);
        Error::input(message).within(place).with_row(origin.line(row)).with_column(&self.name)
    }
}

pub(super) const COMPACT_DATES: &str = "numbers like 20240131 are read as dates; --number keeps them";

/// The dates that a column spells if all its numbers are like 20240131, and they are not all one.
pub(super) fn as_compact_dates(numbers: &[f64]) -> Option<Vec<f64>> {
    let date = |&number: &f64| if number.is_nan() { Some(number) } else { time::from_digits(number) };
    let dates: Vec<f64> = numbers.iter().map(date).collect::<Option<_>>()?;
    let mut filled = dates.iter().filter(|date| !date.is_nan());
    let first = filled.next()?;
    filled.any(|date| date != first).then_some(dates)
}
