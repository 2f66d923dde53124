//! One column while it is read: values where its style is known, and spellings for the other cells.

use super::{Reading, Style, is_blank_word, quoted, spell_number, spell_time, time};
use crate::{
    Error, Result,
    table::{
        BLANK, Column, Kind, Values,
        category::{Spellings, TextBuilder, unpadded},
        frame::Origin,
        request::Request,
    },
};

/// A column under construction. A row is in `values` or in `spelled`, or in neither if it is empty.
pub(in crate::table) struct Cells {
    pub(super) name: String,
    pub(super) request: Request,
    /// Once it is known, cells are parsed as they come, at 8 bytes each.
    pub(super) style: Option<Style>,
    /// Times if the style says so, otherwise numbers. NaN for the other rows, and it may stop short.
    pub(super) values: Vec<f64>,
    /// It may stop short too.
    pub(super) spelled: TextBuilder,
    /// Whether an early look found text, so that another is not worth its time before the end.
    pub(super) looks_like_text: bool,
    rows: usize,
}

impl Cells {
    pub(in crate::table) fn new(name: String, request: Request) -> Self {
        let (style, values, spelled) = Default::default();
        Self { name, request, style, values, spelled, looks_like_text: false, rows: 0 }
    }

    /// The cells of a finished column, to be read again.
    pub(in crate::table) fn of(column: &Column, request: Request) -> Self {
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
    pub(in crate::table) fn push_text(&mut self, cell: &str) {
        if !cell.is_empty() {
            match self.style.filter(|_| !self.request.verbatim).and_then(|style| style.read(cell, false)) {
                Some(value) => self.store(value),
                None => self.spelled.set(self.rows, cell),
            }
        }
        self.rows += 1;
    }

    /// Adds a cell that the file holds as a number. NaN is a blank.
    pub(in crate::table) fn push_number(&mut self, number: f64) {
        let kind = self.request.kind.or(self.style.map(|style| style.kind));
        if number.is_finite() && kind.is_none_or(|kind| kind == Kind::Number) {
            self.store(number);
        } else if !number.is_nan() {
            self.spelled.set(self.rows, &spell_number(number));
        }
        self.rows += 1;
    }

    /// The bytes of distinct text held.
    pub(in crate::table) fn text_bytes(&self) -> usize {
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
        self.style.map_or(Kind::Number, |style| style.kind)
    }

    /// Copies the values among the spellings.
    fn spell_values(&mut self) {
        let spell = if self.stored_kind() == Kind::Time { spell_time } else { spell_number };
        for (row, &value) in self.values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            self.spelled.set(row, &spell(value));
        }
    }

    /// Fixes the style in which later cells are read.
    pub(super) fn adopt(&mut self, style: Style) {
        if style.kind != self.stored_kind() {
            self.spell_values();
            self.values.clear();
        }
        self.style = Some(style);
    }

    /// Hands over the rows so far as a column in `style`, or of text if there is none.
    pub(super) fn take(&mut self, style: Option<Style>, origin: &Origin) -> Result<Column> {
        // Numbers that the file holds as numbers have no spelling to keep.
        let keeps_spelling = self.request.verbatim && self.spelled.bytes() > 0;
        let (values, spellings) = match style {
            Some(style) => {
                (self.parse_spellings(style, origin)?, keeps_spelling.then(|| self.take_spellings()))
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

    fn parse_spellings(&mut self, style: Style, origin: &Origin) -> Result<Values> {
        if style.kind != self.stored_kind() {
            self.adopt(style);
        }
        let certain = self.request.kind.is_some();
        let read = |text| style.read(text, certain).or(is_blank_word(unpadded(text)).then_some(f64::NAN));
        let parsed: Vec<Option<f64>> = self.spelled.distinct().map(read).collect();
        let mut values =
            if self.request.verbatim { self.values.clone() } else { std::mem::take(&mut self.values) };
        values.resize(self.rows, f64::NAN);
        values.shrink_to_fit();
        for (row, &code) in self.spelled.codes().iter().enumerate().filter(|&(_, &code)| code != BLANK) {
            values[row] = parsed[code as usize].ok_or_else(|| self.stray(row, style, &parsed, origin))?;
        }
        Ok(if style.kind == Kind::Time { Values::Times(values) } else { Values::Numbers(values) })
    }

    /// The error for the cell in `row`, the first that is not in `style`.
    fn stray(&self, row: usize, style: Style, parsed: &[Option<f64>], origin: &Origin) -> Error {
        let codes = self.spelled.codes();
        let text = unpadded(self.spelled.text(codes[row]));
        let noun = if style.kind == Kind::Time { "date or time" } else { "number" };
        let cause = match Reading::of(text, style.kind, false) {
            None => format!("is not a {noun}"),
            Some(reading) if reading.any_value().is_infinite() => "is infinite".to_owned(),
            Some(reading) if !reading.suits(style.unit) => {
                "has another unit than the rest of its column".into()
            }
            Some(_) if style.kind == Kind::Time => {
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
        Error::input(format!(
            "{} {cause}{others}; correct the cell or leave it blank{alternative}",
            quoted(text)
        ))
        .within(self.place(row, origin))
    }

    pub(super) fn place(&self, row: usize, origin: &Origin) -> String {
        format!("{}, column {:?}", origin.locate(row), self.name)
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
