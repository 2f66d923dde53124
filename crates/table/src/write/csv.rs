//! Writing CSV in which users' text stays text.

use std::io::{self, Write};

use crate::base::{escape, is_control, narrow, unpadded};

/// Writes CSV one cell at a time.
#[derive(Debug)]
pub struct CsvWriter<W: Write>(csv::Writer<W>);

impl<W: Write> CsvWriter<W> {
    /// A writer that buffers what goes to `output`.
    pub fn new(output: W) -> Self {
        // A spreadsheet in another locale splits at semicolons, and the mark of a comment is always quoted.
        Self(csv::WriterBuilder::new().comment(Some(b';')).buffer_capacity(1 << 16).from_writer(output))
    }

    /// Adds a cell of text. What a spreadsheet would run as a formula, at its start or after a tab, gets a leading
    /// `'`, and terminal escapes are spelled out. A number such as `-1` is left as it is.
    pub fn text(&mut self, text: &str) -> io::Result<()> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b' ' | b'_' | b'.');
        if text.bytes().all(is_plain) {
            return self.cell(text);
        }
        let text = text.replace("\r\n", "\n");
        let text = escape(&text, |c| is_control(c) && c != '\n' && c != '\t');
        let after_tabs =
            text.split('\t').enumerate().map(|(at, part)| match at > 0 && looks_like_formula(part) {
                true => format!("'{part}"),
                false => part.to_owned(),
            });
        let guard = if looks_like_formula(&text) { "'" } else { "" };
        self.cell(&format!("{guard}{}", after_tabs.collect::<Vec<_>>().join("\t")))
    }

    /// Adds a number, in the fewest digits that read back exactly. NaN is a blank.
    pub fn number(&mut self, value: f64) -> io::Result<()> {
        let mut buffer = zmij::Buffer::new();
        let digits = if value.is_nan() { "" } else { buffer.format(value) };
        self.cell(digits.strip_suffix(".0").unwrap_or(digits))
    }

    /// Ends the row.
    pub fn end_row(&mut self) -> io::Result<()> {
        self.0.write_record(None::<&str>).map_err(io_error)
    }

    /// Flushes the rows and hands the output back.
    pub fn finish(self) -> io::Result<W> {
        self.0.into_inner().map_err(csv::IntoInnerError::into_error)
    }

    fn cell(&mut self, text: &str) -> io::Result<()> {
        self.0.write_field(text).map_err(io_error)
    }
}

/// The crate's own conversion hides the kind, by which a closed pipe is told from a failure.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}

fn looks_like_formula(text: &str) -> bool {
    let mut chars = unpadded(text).chars().map(narrow);
    match chars.next() {
        Some('=' | '@') => true,
        Some('+' | '-') => {
            let rest: String = chars.collect();
            let plain = |c: char| c.is_ascii_digit() || matches!(c, '.' | ',' | '%' | ' ');
            !(rest.chars().all(plain) || rest.parse::<f64>().is_ok_and(f64::is_finite))
        }
        _ => false,
    }
}
