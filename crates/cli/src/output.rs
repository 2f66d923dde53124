//! Writing to the terminal. Results go to standard output, remarks to standard error, and users' text stays text.

use std::{
    io::{self, IsTerminal, Write},
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;
use slabnet::{Error, ErrorKind, Result};
use slabnet_table::{OutputFile, printable};

/// Whether a file goes to standard output, so that what is said about it must not.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Prepares to write a file. The path `-` is standard output, which `json` needs
/// for itself.
pub fn file(path: &Path, inputs: &[&Path], json: bool) -> Result<OutputFile> {
    let file = if path == Path::new("-") {
        OutputFile::standard_output(inputs)
    } else {
        OutputFile::create(path, inputs)
    }?;
    if json && file.is_standard_output() {
        return Err(Error::new(
            ErrorKind::Input,
            "--json needs standard output, so the output must go to a file",
        ));
    }
    IS_TAKEN.store(file.is_standard_output(), Relaxed);
    Ok(file)
}

/// The same for bytes that would garble a terminal.
pub fn binary_file(path: &Path, inputs: &[&Path], json: bool) -> Result<OutputFile> {
    let file = file(path, inputs, json)?;
    if file.is_standard_output() && io::stdout().is_terminal() {
        return Err(Error::new(
            ErrorKind::Input,
            "the output is not text; name a file with --out, or redirect it",
        ));
    }
    Ok(file)
}

fn print(text: &str) -> Result<()> {
    Ok(if IS_TAKEN.load(Relaxed) {
        writeln!(io::stderr(), "{text}")
    } else {
        writeln!(io::stdout(), "{text}")
    }?)
}

/// Prints one line of a result.
pub fn line(text: &str) -> Result<()> {
    print(&printable(text))
}

/// Prints an empty line and then `text`.
pub fn heading(text: &str) -> Result<()> {
    line("").and_then(|()| line(text))
}

/// Prints `value` as JSON.
pub fn json(value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(value)
        .map_err(|cause| Error::new(ErrorKind::Internal, cause.to_string()))?;
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        // JSON escapes the control characters below the space, and leaves the others to act on a terminal.
        if c > '~' && printable(c.encode_utf8(&mut [0; 4])).starts_with('\\') {
            safe += &format!("\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    Ok(writeln!(io::stdout(), "{safe}")?)
}

/// Prints an indented table, with its columns of numbers aligned on the right. The `header` may be empty.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
    let rows: Vec<Vec<String>> = rows.into_iter().collect();
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    if !header.is_empty() {
        table.set_header(header.iter().map(|name| printable(name)));
    }
    table.add_rows(rows.iter().map(|row| row.iter().map(|cell| printable(cell))));
    for (position, column) in table.column_iter_mut().enumerate() {
        let mut cells = rows.iter().filter_map(|row| row.get(position)).filter(|cell| !cell.is_empty());
        column.set_padding((2, 0));
        if position > 0 && cells.all(|cell| cell.parse::<f64>().is_ok()) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    print(&table.trim_fmt())
}

/// A number to four significant digits, or to all those of its whole part.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-4..1e12 => format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.3e}"),
    }
}

/// Says what was decided or assumed.
pub fn note(text: &str) {
    remark("note", text);
}

/// Gives a reason to doubt the result.
pub fn warn(text: &str) {
    remark("warning", text);
}

/// Says why there is no result.
pub fn error(text: &str) {
    remark("error", text);
}

fn remark(label: &str, text: &str) {
    // With standard error closed, the work should still go on.
    let _ = writeln!(io::stderr(), "{label}: {}", printable(text));
}
