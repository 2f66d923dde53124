//! Users' text: when two spellings are the same, and how to show one safely.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// The form in which spellings that look alike are equal: without padding or differences of Unicode form.
pub fn spelling_key(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return text.into();
    }
    let plain: String = text.chars().filter(|&c| !is_invisible(c)).map(narrow).nfc().collect();
    plain.split_whitespace().collect::<Vec<_>>().join(" ").into()
}

/// How other programs write the truth value whose [`category_key`] is `key`.
pub fn other_truth(key: &str) -> Option<&'static str> {
    let pairs = [("true", "1"), ("false", "0"), ("1", "true"), ("0", "false")];
    pairs.into_iter().find(|&(one, _)| one == key).map(|(_, other)| other)
}

/// The form in which spellings that may mean the same are equal: without case, padding or differences of Unicode
/// form. A whole number loses a trailing `.0`, which programs add to a column of codes that has blanks.
pub fn category_key(text: &str) -> String {
    let folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        // Going through upper case makes "ß" meet "SS", and "ς" meet "σ".
        let upper = text.nfc().filter(|&c| !is_invisible(c)).flat_map(char::to_uppercase);
        upper.flat_map(char::to_lowercase).map(narrow).nfc().collect()
    };
    let key = if folded.contains(char::is_whitespace) {
        folded.split_whitespace().collect::<Vec<_>>().join(" ")
    } else {
        folded
    };
    match key.strip_suffix(".0").or_else(|| key.strip_suffix(",0")) {
        Some(whole) if whole.parse::<i64>().is_ok() => whole.to_owned(),
        _ => key,
    }
}

/// `text` without the white space and invisible marks around it.
#[inline]
pub(crate) fn unpadded(text: &str) -> &str {
    let bytes = text.as_bytes();
    if bytes.first().is_none_or(u8::is_ascii_graphic) && bytes.last().is_none_or(u8::is_ascii_graphic) {
        return text;
    }
    // Fixed-width exports pad with zeros, and DOS ends a file with Ctrl-Z.
    text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c) || matches!(c, '\0' | '\u{1a}'))
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}')
}

/// Maps to ASCII the full-width letters and digits of East Asian keyboards, and a word processor's punctuation.
pub(crate) fn narrow(c: char) -> char {
    match c {
        '\u{ff01}'..='\u{ff5e}' => char::from((c as u32 - 0xfee0) as u8),
        '’' => '\'',
        '–' => '-',
        _ => c,
    }
}

/// `text` with its control characters, and the marks that reorder text, spelled out as `\n` or `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, is_control)
}

pub(crate) fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub(crate) fn escape(text: &str, unsafe_char: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&unsafe_char) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if unsafe_char(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped.into()
}
