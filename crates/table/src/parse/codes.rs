//! Cells that read as numbers but lose something by it: `01696`, `1.10` beside `1.1`, and very long integers.

use std::collections::HashMap;

use super::{builder::ColumnBuilder, notices::Remark};
use crate::{
    base::{NoticeKind, quoted, unpadded},
    cell::{Notation, spell_number},
};

/// Whole numbers of up to this many digits are exact in a float.
const EXACT_DIGITS: usize = 15;

/// Whether unpadded `text`, whose value is `number`, may be a code. This runs for every cell.
#[inline]
pub(super) fn is_suspect(text: &str, number: f64, has_fractions: bool) -> bool {
    if has_fractions { has_spare_zero(text, number) } else { is_padded(text) || text.len() > EXACT_DIGITS }
}

/// Months and hours have a leading zero too, but only two digits.
fn is_padded(text: &str) -> bool {
    text.len() > 2 && text.starts_with('0') && is_digits(text)
}

fn has_spare_zero(text: &str, number: f64) -> bool {
    text.ends_with('0') && number.fract() != 0.0
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` is an integer with more digits than `number` keeps.
fn is_rounded(text: &str, number: f64) -> bool {
    text.len() > EXACT_DIGITS && is_digits(text.trim_start_matches('-')) && spell_number(number) != text
}

/// The distinct spellings of a column's numbers, with their values and counts.
pub(super) struct Spelled<'a> {
    cells: &'a ColumnBuilder,
    numbers: Vec<(&'a str, f64, usize)>,
}

impl<'a> Spelled<'a> {
    pub(super) fn new(cells: &'a ColumnBuilder, notation: Notation) -> Self {
        let texts = cells.spelled.distinct().map(unpadded).zip(cells.spelled.counts());
        let texts = texts.filter(|(text, _)| !cells.missing.has_text(text));
        let numbers = texts.filter_map(|(text, count)| Some((text, notation.read(text, false)?, count)));
        Self { cells, numbers: numbers.collect() }
    }

    pub(super) fn has_suspect(&self, has_fractions: bool) -> bool {
        self.numbers.iter().any(|&(text, number, _)| is_suspect(text, number, has_fractions))
    }

    /// Why a column of whole numbers is one of codes, if it is. A target's spellings are kept in any case, so it
    /// is codes only where two would otherwise be one.
    pub(super) fn reason_for_codes(&self) -> Option<Remark> {
        let is_input = !self.cells.request.verbatim;
        let stored = || self.cells.values.iter().filter(|number| !number.is_nan());
        let count = |wanted: &dyn Fn(&str, f64) -> bool| -> usize {
            self.numbers.iter().filter(|&&(text, number, _)| wanted(text, number)).map(|it| it.2).sum()
        };
        let all = || count(&|_, _| true) + stored().count();
        if let Some(text) = self.first(is_rounded) {
            let distinct = self.numbers.iter().filter(|&&(text, number, _)| is_rounded(text, number)).count();
            let repeats = is_input && 2 * distinct <= count(&is_rounded);
            let notice = "integers such as {} have more digits than a number keeps, so they are read as \
                          categories; --number rounds them";
            return (repeats || self.twins(is_rounded).is_some())
                .then(|| Remark::with_example(NoticeKind::Choice, notice, quoted(text)));
        }
        let text = self.first(|text, _| is_padded(text)).filter(|_| is_input)?;
        let smallest = 10f64.powi(text.len() as i32 - 1);
        let as_wide = count(&|other, _| other.len() == text.len())
            + stored().filter(|&number| (smallest..10.0 * smallest).contains(number)).count();
        let is_usual = 2 * as_wide >= all() || 20 * count(&|text, _| is_padded(text)) >= all();
        let notice =
            "codes with leading zeros, such as {}, are read as categories; --number reads them as numbers";
        (is_usual && count(&|text, _| !is_digits(text)) == 0)
            .then(|| Remark::with_example(NoticeKind::Choice, notice, quoted(text)))
    }

    /// What reading them as numbers loses.
    pub(super) fn loss(&self) -> Option<Remark> {
        let is_long =
            |text: &str, number| has_spare_zero(text, number) || text.starts_with('0') && is_digits(text);
        if let Some(pair) = self.twins(|text, number| text.len() > 1 && is_long(text, number)) {
            let notice =
                "cells such as {} are read as one number; if they are codes, --category keeps them apart";
            return Some(Remark::with_example(NoticeKind::Loss, notice, pair));
        }
        let text = self.first(|text, number| is_rounded(text, number) || is_padded(text))?;
        let notice = "cells such as {} are read as numbers, which drops digits; --category keeps them";
        (!self.cells.request.verbatim).then(|| Remark::with_example(NoticeKind::Loss, notice, quoted(text)))
    }

    fn first(&self, wanted: impl Fn(&str, f64) -> bool) -> Option<&'a str> {
        self.numbers.iter().find(|&&(text, number, _)| wanted(text, number)).map(|it| it.0)
    }

    /// Two spellings of one number, of which one `is_odd`.
    fn twins(&self, is_odd: impl Fn(&str, f64) -> bool) -> Option<String> {
        let odd = self.numbers.iter().filter(|&&(text, number, _)| is_odd(text, number));
        let odd: HashMap<u64, &str, foldhash::fast::RandomState> =
            odd.map(|&(text, number, _)| (number.to_bits(), text)).collect();
        let pair = |text: &str, other: &str| format!("{} and {}", quoted(text), quoted(other));
        // Signs and the marks between thousands make no code.
        let is_bare = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || b"-.,".contains(&byte));
        let spelled = self.numbers.iter().find_map(|&(text, number, _)| {
            let other = odd.get(&number.to_bits()).filter(|&&other| other != text && is_bare(text))?;
            Some(pair(text, other))
        });
        // While suspects are watched for, a number that was stored had no zero to spare.
        let stored = self.cells.values.iter().filter(|_| self.cells.watches_for_codes && !odd.is_empty());
        let mut stored = stored.filter_map(|&number| {
            let other = odd
                .get(&number.to_bits())
                .filter(|other| is_suspect(other, number, number.fract() != 0.0))?;
            Some(pair(&spell_number(number), other))
        });
        spelled.or_else(|| stored.next())
    }
}
