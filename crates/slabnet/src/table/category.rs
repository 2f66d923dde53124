//! When two spellings are one category.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::{BLANK, Values};

/// The form in which categories are compared: without case, padding or differences of Unicode form.
/// A whole number loses a trailing `.0`, which programs add to a column of codes that has blanks.
pub(crate) fn category_key(text: &str) -> String {
    let folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        // Going through upper case makes "ß" meet "SS", and "ς" meet "σ".
        let upper = text.nfc().filter(|&c| !is_invisible(c)).flat_map(char::to_uppercase);
        upper.flat_map(char::to_lowercase).map(narrow).nfc().collect()
    };
    let key = folded.split_whitespace().collect::<Vec<_>>().join(" ");
    match key.strip_suffix(".0").or_else(|| key.strip_suffix(",0")) {
        Some(whole) if whole.parse::<i64>().is_ok() => whole.to_owned(),
        _ => key,
    }
}

/// `text` without the white space and invisible marks around it.
pub(super) fn unpadded(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c))
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}')
}

/// Maps the full-width Latin letters and digits of East Asian keyboards to ASCII.
pub(super) fn narrow(c: char) -> char {
    match c {
        '\u{ff01}'..='\u{ff5e}' => char::from((c as u32 - 0xfee0) as u8),
        _ => c,
    }
}

/// Collects a text column as codes into its distinct spellings.
#[derive(Default)]
pub(super) struct TextBuilder {
    known: HashMap<String, u32>,
    codes: Vec<u32>,
}

impl TextBuilder {
    pub(super) fn push(&mut self, cell: &str) {
        let code = match self.known.get(cell) {
            Some(&code) => code,
            None if cell.is_empty() => BLANK,
            None => {
                let code = self.known.len() as u32;
                self.known.insert(cell.to_owned(), code);
                code
            }
        };
        self.codes.push(code);
    }

    pub(super) fn finish(self) -> Spellings {
        let mut distinct = vec![String::new(); self.known.len()];
        for (text, code) in self.known {
            distinct[code as usize] = text;
        }
        Spellings { distinct, codes: self.codes }
    }
}

/// Cells exactly as they were written.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Spellings {
    pub(super) distinct: Vec<String>,
    pub(super) codes: Vec<u32>,
}

impl Spellings {
    pub(super) fn get(&self, row: usize) -> &str {
        self.distinct.get(self.codes[row] as usize).map_or("", String::as_str)
    }

    /// Merges the spellings of each category into the one that comes first in the rows.
    pub(super) fn categories(&self) -> Values {
        let mut by_key = HashMap::new();
        let mut levels = Vec::new();
        let mut merged = vec![None; self.distinct.len()];
        let mut level_of = |text: &str| match unpadded(text) {
            "" => BLANK,
            text => *by_key.entry(category_key(text)).or_insert_with(|| {
                levels.push(text.to_owned());
                levels.len() as u32 - 1
            }),
        };
        let codes = (self.codes.iter().map(|&code| code as usize))
            .map(|code| {
                merged
                    .get_mut(code)
                    .map_or(BLANK, |m| *m.get_or_insert_with(|| level_of(&self.distinct[code])))
            })
            .collect();
        Values::Text { levels, codes }
    }
}
