//! Writing CSV in which users' text stays text. The `csv` crate cannot be told to quote tabs and semicolons.

use std::io::{self, BufWriter, Write};

use crate::base::{escape, is_control, narrow, unpadded};

/// Writes CSV one cell at a time.
#[derive(Debug)]
pub struct CsvWriter<W: Write> {
    output: BufWriter<W>,
    cells_in_row: usize,
    last_was_blank: bool,
}

impl<W: Write> CsvWriter<W> {
    /// A writer that buffers what goes to `output`.
    pub fn new(output: W) -> Self {
        Self { output: BufWriter::with_capacity(1 << 16, output), cells_in_row: 0, last_was_blank: false }
    }

    /// Adds a cell of text. One that a spreadsheet would run as a formula gets a leading `'`, and terminal
    /// escapes are spelled out. A number such as `-1` is left as it is.
    pub fn text(&mut self, text: &str) -> io::Result<()> {
        self.start_cell(text.is_empty())?;
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b' ' | b'_' | b'.');
        if text.bytes().all(is_plain) {
            return self.output.write_all(text.as_bytes());
        }
        let text = text.replace("\r\n", "\n");
        let text = escape(&text, |c| is_control(c) && c != '\n' && c != '\t');
        let guard = if looks_like_formula(&text) { "'" } else { "" };
        // A spreadsheet in another locale splits at semicolons or tabs, which could expose a formula.
        if text.contains([',', '"', '\n', ';', '\t']) {
            write!(self.output, "\"{guard}{}\"", text.replace('"', "\"\""))
        } else {
            write!(self.output, "{guard}{text}")
        }
    }

    /// Adds a number, in the fewest digits that read back exactly. NaN is a blank.
    pub fn number(&mut self, value: f64) -> io::Result<()> {
        self.start_cell(value.is_nan())?;
        if value.is_nan() {
            return Ok(());
        }
        let mut buffer = zmij::Buffer::new();
        let digits = buffer.format(value);
        self.output.write_all(digits.strip_suffix(".0").unwrap_or(digits).as_bytes())
    }

    /// Ends the row.
    pub fn end_row(&mut self) -> io::Result<()> {
        // Readers skip an empty line, so a lone blank is quoted.
        let lone_blank = std::mem::take(&mut self.cells_in_row) == 1 && self.last_was_blank;
        self.output.write_all(if lone_blank { b"\"\"\n" } else { b"\n" })
    }

    /// Flushes the rows and hands the output back.
    pub fn finish(mut self) -> io::Result<W> {
        self.output.flush()?;
        Ok(self.output.into_inner()?)
    }

    fn start_cell(&mut self, blank: bool) -> io::Result<()> {
        self.cells_in_row += 1;
        self.last_was_blank = blank;
        if self.cells_in_row > 1 { self.output.write_all(b",") } else { Ok(()) }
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
