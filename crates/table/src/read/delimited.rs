//! Delimited text as a source of rows.

use super::{
    comments::is_marked,
    decode::Decoder,
    dialect,
    input::Bytes,
    record::{Framing, Opened, Record, RowSource},
    split::{Split, line_breaks, line_starts, split},
};
use crate::{
    base::{Error, Result, limits},
    parse::options::ReadOptions,
};

/// The separator is chosen from this many lines at least, unless they are very long.
const SAMPLE_LINES: usize = 20;
const SAMPLE_BYTES: usize = 4 << 20;
/// It is chosen from below any comments, if they end within this many bytes.
const COMMENT_BYTES: usize = 64 << 20;

pub(super) fn open(bytes: Bytes, name: &str, options: &ReadOptions) -> Result<Opened> {
    if let Some(separator @ ('"' | '\n' | '\r')) = options.separator {
        return Err(Error::input(format!("{separator:?} cannot be the separator")).with_option("separator"));
    }
    let mut decoder = Decoder::new(bytes, options.encoding.as_deref())?;
    let mut text = String::new();
    let above = options.header_row.map_or(0, |row| row.saturating_sub(1));
    let enough = above.saturating_add(SAMPLE_LINES);
    while decoder.end.is_none() && text.len() < SAMPLE_BYTES && line_breaks(&text) < enough {
        decoder.append_to(&mut text);
    }
    let declared = dialect::declared(&text);
    // What lies outside the table need not be cells at all.
    let above = line_starts(&text).zip(2..).take(above.max(usize::from(declared.is_some())));
    let (start, line) = above.last().unwrap_or((0, 1));
    let below =
        if options.header_row.is_none() { below_comments(&mut decoder, &mut text, start) } else { start };
    let first_plain = line + line_breaks(&text[start..below]);
    let end = options.last_row.and_then(|row| line_starts(&text).nth(row.saturating_sub(1)));
    // The last comment may be the header.
    let last_comment =
        text[start..below].trim_end().rsplit(['\n', '\r']).next().filter(|it| !it.contains('"'));
    let from = last_comment.map_or(below, |it| start + text[start..below].trim_end().len() - it.len());
    let sample = &text[from..end.unwrap_or(text.len()).max(from)];
    // A lone name such as "floor area" must not be split when a model expects it.
    let first_line = sample.lines().next().unwrap_or_default();
    let lone_name = options.schema.iter().flat_map(|it| &it.columns).any(|(name, _)| name == first_line);
    let is_whole = end.is_some() || matches!(decoder.end, Some(Ok(())));
    let detected = || if lone_name { None } else { dialect::detect(sample, is_whole) };
    let separator = options.separator.or(declared).or_else(detected);
    let source = Lines { decoder, text, start, line, first_plain, separator, name: name.to_owned() };
    Ok(Opened::new(source, Framing::Lines(separator), name))
}

/// Where the first line from `start` on begins that is neither a comment nor empty, with some lines after it decoded.
/// Without such a line, or without a comment, it is `start`.
fn below_comments(decoder: &mut Decoder, text: &mut String, start: usize) -> usize {
    let mut below = start;
    loop {
        let lines = text[below..].split_inclusive(['\n', '\r']).filter(|it| it.ends_with(['\n', '\r']));
        below += lines.take_while(|it| is_marked(it) || it.trim().is_empty()).map(str::len).sum::<usize>();
        if text[start..below].trim().is_empty() || text.len() > COMMENT_BYTES {
            return start;
        }
        let rest = &text[below..];
        if decoder.end.is_some() || rest.len() >= SAMPLE_BYTES || line_breaks(rest) >= SAMPLE_LINES {
            return if rest.is_empty() || is_marked(rest) { start } else { below };
        }
        decoder.append_to(text);
    }
}

struct Lines {
    decoder: Decoder,
    text: String,
    /// Where the next record starts in `text`, and in the file's lines.
    start: usize,
    line: usize,
    /// The first line below any comments.
    first_plain: usize,
    separator: Option<char>,
    name: String,
}

impl Lines {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            let (rest, last) = (&self.text[self.start..], matches!(self.decoder.end, Some(Ok(()))));
            if rest.is_empty() && last {
                return Ok(false);
            }
            let own_line = (self.line < self.first_plain).then(|| rest.split(['\n', '\r']).next()).flatten();
            // A quote that a comment leaves open must not swallow the lines below.
            let is_prose =
                own_line.is_some_and(|it| split(it, true, self.separator, record) == Split::OpenQuote);
            match split(rest, last, self.separator.filter(|_| !is_prose), record) {
                Split::Done { bytes, lines } => {
                    record.check_limits()?;
                    record.line = self.line;
                    (self.start, self.line) = (self.start + bytes, self.line + lines);
                    return Ok(true);
                }
                Split::OpenQuote => {
                    return Err(Error::input(format!(
                        "the quote that opens cell {} is never closed; close it or remove it",
                        record.len() + 1
                    )));
                }
                Split::NeedsMore => {
                    record.check_limits()?;
                    self.refill()?;
                }
            }
        }
    }

    /// At least doubles the unread text, so that a long row is not split again and again.
    fn refill(&mut self) -> Result<()> {
        self.text.drain(..std::mem::take(&mut self.start));
        limits::ROW_BYTES.check(self.text.len() as u64)?;
        if let Some(Err(fault)) = &self.decoder.end {
            self.line += line_breaks(&self.text);
            return Err(fault.clone());
        }
        let wanted = (2 * self.text.len()).min(limits::ROW_BYTES.most as usize);
        while self.decoder.end.is_none() && self.text.len() <= wanted {
            self.decoder.append_to(&mut self.text);
        }
        Ok(())
    }
}

impl RowSource for Lines {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        self.next(record).map_err(|error| {
            error.within(format_args!("{}, line {}", self.name, self.line)).with_row(self.line)
        })
    }

    fn take_notice(&mut self) -> Option<String> {
        let encoding = self.decoder.guess.take()?.name();
        Some(format!(
            "the text is not UTF-8 and is read as {encoding}; if letters look wrong, pass --encoding"
        ))
    }
}
