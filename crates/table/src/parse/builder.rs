//! One column while it is read: values where its notation is known, and spellings for the other cells.

use super::options::Request;
use crate::{
    base::{Error, Result, quoted, unpadded},
    cell::{
        Kind, Notation, Reading, is_blank_word, spell_number,
        time::{self, spell_time},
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
    rows: usize,
}

impl ColumnBuilder {
    pub(crate) fn new(name: String, request: Request) -> Self {
        let (notation, values, spelled) = Default::default();
        Self { name, request, notation, values, spelled, looks_like_text: false, rows: 0 }
    }

    /// The cells of a finished column, to be read again.
    pub(crate) fn of(column: &Column, request: Request) -> Self {
        let mut cells = Self::new(column.name().to_owned(), request);
        match column.values() {
            Values::Text { levels, codes } => {
                (cells.spelled, cells.rows) = (TextBuilder::resume(levels, codes), codes.len());
            }
            Values::Numbers(numbers) => numbers.iter().for_each(|&number| cells.push_number(number)),
            Values::Times(_) => (0..column.rows()).for_each(|row| cells.push_text(&column.cell(row))),
        }
        cells
    }

    #[inline]
    pub(crate) fn push_text(&mut self, cell: &str) {
        if !cell.is_empty() {
            match self
                .notation
                .filter(|_| !self.request.verbatim)
                .and_then(|notation| notation.read(cell, false))
            {
                Some(value) => self.store(value),
                None => self.spelled.set(self.rows, cell),
            }
        }
        self.rows += 1;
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
        let (values, spellings) = match notation {
            Some(notation) => {
                (self.parse_spellings(notation, origin)?, keeps_spelling.then(|| self.take_spellings()))
            }
            None => {
                let spellings = self.take_spellings();
                (spellings.categories(), keeps_spelling.then_some(spellings))
            }
        };
        (self.values, self.spelled, self.rows) = Default::default();
        Ok(Column { spellings, ..Column::new(&self.name, values) })
    }

    fn take_spellings(&mut self) -> Spellings {
        self.spell_values();
        std::mem::take(&mut self.spelled).finish(self.rows)
    }

    fn parse_spellings(&mut self, notation: Notation, origin: &Origin) -> Result<Values> {
        if notation.kind != self.stored_kind() {
            self.adopt(notation);
        }
        let certain = self.request.kind.is_some();
        let read = |text| notation.read(text, certain).or(is_blank_word(unpadded(text)).then_some(f64::NAN));
        let parsed: Vec<Option<f64>> = self.spelled.distinct().map(read).collect();
        let mut values =
            if self.request.verbatim { self.values.clone() } else { std::mem::take(&mut self.values) };
        values.resize(self.rows, f64::NAN);
        values.shrink_to_fit();
        for (row, &code) in self.spelled.codes().iter().enumerate().filter(|&(_, &code)| code != BLANK) {
            values[row] = parsed[code as usize].ok_or_else(|| self.stray(row, notation, &parsed, origin))?;
        }
        Ok(if notation.kind == Kind::Time { Values::Times(values) } else { Values::Numbers(values) })
    }

    /// The error for the cell in `row`, the first that is not in `notation`.
    fn stray(&self, row: usize, notation: Notation, parsed: &[Option<f64>], origin: &Origin) -> Error {
        let codes = self.spelled.codes();
        let text = unpadded(self.spelled.text(codes[row]));
        let noun = if notation.kind == Kind::Time { "date or time" } else { "number" };
        let cause = match Reading::of(text, notation.kind, false) {
            None => format!("is not a {noun}"),
            Some(reading) if reading.any_value().is_infinite() => "is infinite".to_owned(),
            Some(reading) if !reading.suits(notation.unit) => {
                "has another unit than the rest of its column".into()
            }
            Some(_) if notation.kind == Kind::Time => {
                "has day and month in another order than its column".into()
            }
            Some(_) => "has another decimal mark than the rest of its column".to_owned(),
        };
        let others = match codes.iter().filter(|&&code| parsed.get(code as usize) == Some(&None)).count() - 1
        {
            0 => String::new(),
            1 => " (1 later cell is wrong too)".to_owned(),
            count => format!(" ({count} later cells are wrong too)"),
        };
        let alternative = match self.request.kind {
            None => format!(", or pass --category {:?} to read the column as categories", self.name),
            Some(_) => String::new(),
        };
        let text = quoted(text);
        self.error(
            row,
            origin,
            format!("{text} {cause}{others}; correct the cell or leave it blank{alternative}"),
        )
    }

    pub(super) fn error(&self, row: usize, origin: &Origin, message: String) -> Error {
        let place = format!("{}, column {:?}", origin.locate(row), self.name);
        Error::input(message).within(place).with_row(origin.line(row)).with_column(&self.name)
    }
}

/// The dates that a column spells if all its numbers are like 20240131, and they are not all one.
pub(super) fn as_compact_dates(numbers: &[f64]) -> Option<Vec<f64>> {
    let date = |&number: &f64| if number.is_nan() { Some(number) } else { time::from_digits(number) };
    let dates: Vec<f64> = numbers.iter().map(date).collect::<Option<_>>()?;
    let mut filled = dates.iter().filter(|date| !date.is_nan());
    let first = filled.next()?;
    filled.any(|date| date != first).then_some(dates)
}
