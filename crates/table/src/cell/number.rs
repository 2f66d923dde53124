//! Numbers as people write them: either decimal mark, thousands, signs, percent, currency and units.

use super::{
    DecimalMark, Reading, Ways,
    units::{CURRENCIES, UNITS},
};
use crate::base::narrow;

/// The value of a cell that needs no thought: a number as programs write it, with a mark only if `ways` is one.
#[inline(always)]
pub(crate) fn plain(cell: &str, ways: Ways) -> Option<f64> {
    let parse = |bytes: &[u8]| fast_float2::parse(bytes).ok().filter(|value: &f64| value.is_finite());
    if ways == DecimalMark::Point.into() {
        return parse(cell.as_bytes());
    } else if !ways.is_single() {
        return cell.parse::<i64>().ok().map(|whole| whole as f64);
    }
    // The parser knows only the point, so the two marks trade places.
    let mut buffer = [0; 32];
    let swapped = buffer.get_mut(..cell.len()).filter(|_| !cell.ends_with(','))?;
    for (new, old) in swapped.iter_mut().zip(cell.bytes()) {
        *new = if matches!(old, b',' | b'.') { old ^ b',' ^ b'.' } else { old };
    }
    parse(swapped)
}

/// The value of unpadded `text` with a decimal point and with a decimal comma.
pub(crate) fn read(text: &str) -> Option<Reading> {
    if !text.is_ascii() && text.chars().any(|c| usual_form(c) != c) {
        return read(&text.chars().map(usual_form).collect::<String>());
    }
    let Some(first) = text.bytes().position(|b| b.is_ascii_digit()) else { return infinity(text) };
    let end = text.bytes().rposition(|b| b.is_ascii_digit())? + 1;
    // A mark may open or close the digits, as in ".5" and "5.", unless it ends a word, as in "Rs.5".
    let before_mark = text[..first].strip_suffix(['.', ',']).filter(|s| !s.ends_with(char::is_alphabetic));
    let start = before_mark.map_or(first, str::len);
    let end = if &text[end..] == "." { end + 1 } else { end };
    let (negative, unit) = surroundings(&text[..start], &text[end..])?;
    let digits = &text[start..end];
    let shift = match unit {
        "%" => -2,
        "‰" => -3,
        _ => 0,
    };
    let value = |mark| magnitude(digits, mark, shift).map_or(f64::NAN, |x| if negative { -x } else { x });
    let point = value('.');
    // Nobody writes dollars or pounds with a decimal comma and three places.
    let comma = if matches!(unit, "$" | "£" | "¥") && !point.is_nan() && digits.contains(',') {
        f64::NAN
    } else {
        value(',')
    };
    Reading::new([point, comma, f64::NAN], unit)
}

/// The value of a bound such as `<0.05` or `3+`, which is the nearest number past its limit, and whether it lies below.
pub(crate) fn bound(text: &str) -> Option<(Reading, bool)> {
    let below = text.starts_with(['<', '≤']);
    let after_sign =
        text.strip_prefix(['<', '≤', '>', '≥']).map(|rest| rest.strip_prefix('=').unwrap_or(rest));
    let limit = read(after_sign.or_else(|| text.strip_suffix('+'))?.trim())?;
    let values = limit.values.map(if below { f64::next_down } else { f64::next_up });
    limit.any_value().is_finite().then_some((Reading { values, ..limit }, below))
}

fn usual_form(c: char) -> char {
    match c {
        '\u{2212}' => '-',
        '\u{a0}' | '\u{202f}' | '\u{2009}' => ' ',
        _ => narrow(c),
    }
}

fn infinity(text: &str) -> Option<Reading> {
    let word = text.strip_prefix(['+', '-']).unwrap_or(text);
    let infinite = ["inf", "infinity", "∞"].iter().any(|name| word.eq_ignore_ascii_case(name));
    infinite.then_some(Reading { values: [f64::INFINITY, f64::INFINITY, f64::NAN], unit: "" })
}

/// Whether the text around the digits makes them negative, and the unit that it gives them.
fn surroundings(before: &str, after: &str) -> Option<(bool, &'static str)> {
    if before.is_empty() && after.is_empty() {
        return Some((false, ""));
    }
    let (open, before) = without_one(before, '(');
    let (close, after) = without_one(after, ')');
    let (minus, before) = without_one(before, '-');
    let (plus, before) = without_one(before, '+');
    let (late_minus, after) = without_one(after, '-');
    if open != close || [open, minus, plus, late_minus].into_iter().filter(|&sign| sign).count() > 1 {
        return None;
    }
    let unit = match (before, after) {
        ("", "") => "",
        ("%", "") => "%",
        (before, "") => CURRENCIES.iter().find(|&&known| known == before)?,
        ("", after) => UNITS.iter().chain(CURRENCIES).find(|&&known| known == after)?,
        _ => return None,
    };
    Some((open || minus || late_minus, unit))
}

/// Whether `text` has `sign` at either end, and the rest of it.
fn without_one(text: &str, sign: char) -> (bool, &str) {
    let text = text.trim_ascii();
    text.strip_prefix(sign)
        .or_else(|| text.strip_suffix(sign))
        .map_or((false, text), |s| (true, s.trim_ascii()))
}

/// `digits` times ten to the `shift`, rounded once, so that "12.3%" is exactly the number "0.123".
fn magnitude(digits: &str, mark: char, shift: i32) -> Option<f64> {
    if shift == 0
        && let Some(value) =
            plain(digits, if mark == '.' { DecimalMark::Point } else { DecimalMark::Comma }.into())
    {
        return Some(value);
    }
    let (mantissa, exponent) = match digits.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?),
        None => (digits, 0),
    };
    let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
    if !all_digits(fraction) || !(all_digits(whole) || is_grouped(whole)) {
        return None;
    }
    let mut plain = String::with_capacity(digits.len() + 8);
    plain.extend(whole.chars().filter(char::is_ascii_digit));
    plain.push('.');
    plain.push_str(fraction);
    if exponent != 0 || shift != 0 {
        plain = format!("{plain}e{}", exponent.saturating_add(shift));
    }
    fast_float2::parse(plain).ok()
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|b| b.is_ascii_digit())
}

/// Whether `whole` is digits in groups of three, or in India's groups of two before the last three.
fn is_grouped(whole: &str) -> bool {
    let Some(gap) = whole.chars().find(|c| matches!(c, ',' | '.' | ' ' | '\'')) else { return false };
    if whole.len() < 5 || !whole.as_bytes()[..whole.len() - 3].ends_with(&[gap as u8]) {
        return false;
    }
    let groups: Vec<&str> = whole.split(gap).collect();
    let [first, middle @ .., last] = &groups[..] else { return false };
    let all_of = |size| middle.iter().all(|group| group.len() == size) && (1..=size).contains(&first.len());
    groups.iter().all(|group| all_digits(group))
        && !first.starts_with('0')
        && last.len() == 3
        && (all_of(3) || gap == ',' && all_of(2))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn both(text: &str) -> [Option<f64>; 2] {
        [DecimalMark::Point, DecimalMark::Comma].map(|mark| read(text)?.value(mark.into()))
    }

    #[test]
    fn a_spelling_shows_its_decimal_mark_or_leaves_it_open() {
        let point = [
            ("1,234.5", 1234.5),
            ("0.123", 0.123),
            ("1234.567", 1234.567),
            ("12,34,567", 1_234_567.0),
            ("1'234.5", 1234.5),
            (".5", 0.5),
            ("-1.5E+3", -1500.0),
            ("$1,234", 1234.0),
            ("($1,234.50)", -1234.5),
            ("$-0.5", -0.5),
            ("12.3%", 0.123),
            ("\u{2212}１２.５", -12.5),
            ("7.5-", -7.5),
            ("Rs.5.25", 5.25),
        ];
        for (text, value) in point {
            assert_eq!(both(text), [Some(value), None], "{text}");
        }
        for (text, value) in [("1.234,5 €", 1234.5), ("1\u{a0}234,5", 1234.5), ("1.234.567", 1_234_567.0)] {
            assert_eq!(both(text), [None, Some(value)], "{text}");
        }
        assert_eq!(both("1.234"), [Some(1.234), Some(1234.0)]);
        assert_eq!(both("-1,234"), [Some(-1234.0), Some(-1.234)]);
        assert_eq!(both("1 234 kg"), [Some(1234.0); 2]);
    }

    #[test]
    fn either_mark_rounds_as_the_standard_library_does() {
        for step in 0..20_000u64 {
            let digits = (step.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (18 + step % 40)).to_string();
            let (whole, fraction) = digits.split_at(step as usize % digits.len());
            let text = format!("-{whole}.{fraction}");
            assert_eq!(plain(&text, DecimalMark::Point.into()), text.parse().ok(), "{text}");
            assert_eq!(
                plain(&text.replace('.', ","), DecimalMark::Comma.into()),
                text.parse().ok(),
                "{text}"
            );
        }
    }

    #[test]
    fn near_misses_are_not_numbers() {
        let words =
            ["14.6 9", "1,2,3", "1.2.3", "about 5", "5more", "3+", "<5", "--5", "(5", "1-2", "$5€", "e5"];
        for text in words {
            assert_eq!(both(text), [None; 2], "{text}");
        }
    }
}
