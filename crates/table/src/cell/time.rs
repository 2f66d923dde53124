//! Dates and times of day in their usual spellings, as seconds since 1970 in UTC.

use jiff::{
    Timestamp,
    civil::{Date, DateTime},
    tz::{Offset, TimeZone},
};

use super::{Reading, calendar::DAY, units::UTC};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// In English, German, French, Spanish, Portuguese, Italian and Dutch. Three or more first letters will do.
const MONTHS: [&str; 12] = [
    "january januar jänner janvier enero janeiro gennaio januari",
    "february februar février fevrier febrero fevereiro febbraio februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august août aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dezembro dicembre",
];
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
/// Words that a date may hold and that add nothing to it.
const FILLERS: &[&str] =
    &["t", "st", "nd", "rd", "th", "er", "of", "de", "at", "年", "月", "日", "년", "월", "일"];
/// The names of zones, by their hours ahead of UTC.
const ZONES: [(&str, i32); 9] = [
    ("z utc gmt", 0),
    ("bst cet", 1),
    ("cest", 2),
    ("jst", 9),
    ("edt", -4),
    ("est cdt", -5),
    ("cst mdt", -6),
    ("mst pdt", -7),
    ("pst", -8),
];

/// The time that unpadded `text` names with the day first, the month first and the year first.
pub(crate) fn read(text: &str) -> Option<Reading> {
    if text.len() > 64 || !text.bytes().any(|b| b.is_ascii_digit()) {
        return None;
    }
    if let Some(seconds) = plain_iso(text) {
        return Reading::new([seconds; 3], "");
    }
    let text = text.to_lowercase();
    let unit = |offset: Option<i32>| offset.map_or("", |_| UTC);
    let Some((before, clock_text)) = split_at_clock(&text) else {
        let (times, offset) = date(&text).map(|days| (days, None)).or_else(|| compact(&text))?;
        return Reading::new(times, unit(offset));
    };
    let (seconds, offset, after) = clock(clock_text, before.is_empty())?;
    let days = match (before, after.trim()) {
        ("", "") => [0.0; 3],
        (only, "") | ("", only) => date(only)?,
        // The year comes last in "Mon Jan 1 10:00:00 2024".
        (before, year) => date(&format!("{before} {year}"))?,
    };
    Reading::new(days.map(|midnight| midnight + seconds), unit(offset))
}

/// The seconds ahead of UTC of the zone in a `text` that [`read`] takes, if it has one.
pub(crate) fn offset(text: &str) -> Option<i32> {
    let text = text.to_lowercase();
    match split_at_clock(&text) {
        Some((_, clock_text)) => clock(clock_text, true)?.1,
        None => compact(&text)?.1,
    }
}

/// The same for a zone alone, such as `+09:00`.
pub(crate) fn offset_of_zone(text: &str) -> Option<i32> {
    let mut rest = &*text.to_lowercase();
    zone(&mut rest).filter(|_| rest.is_empty() && !text.is_empty())
}

/// The offset at each of `times` of the zone `name`, such as `Europe/Paris` or `+09:00`. An unknown zone gives none.
pub(crate) fn offsets_in(name: &str, times: &[f64]) -> impl Iterator<Item = i32> {
    let fixed = || Some(TimeZone::fixed(Offset::from_seconds(offset_of_zone(name)?).ok()?));
    let zone = TimeZone::get(name).ok().or_else(fixed);
    let moments = times
        .iter()
        .filter(|time| !time.is_nan())
        .filter_map(|&time| Timestamp::from_second(time as i64).ok());
    moments.filter_map(move |moment| Some(zone.as_ref()?.to_offset(moment).seconds()))
}

fn split_at_clock(text: &str) -> Option<(&str, &str)> {
    Some(text.split_at(text[..text.find(':')?].trim_end_matches(|c: char| c.is_ascii_digit()).len()))
}

/// The fast path, for exactly 2024-01-31 or 2024-01-31 10:15:00.
fn plain_iso(text: &str) -> Option<f64> {
    let [_, _, _, _, b'-', _, _, b'-', _, _, clock @ ..] = text.as_bytes() else { return None };
    let ([] | [_, _, _, b':', _, _, b':', b'0'..=b'5', _]) = clock else { return None };
    Some(text.parse::<DateTime>().ok()?.duration_since(EPOCH).as_secs() as f64)
}

/// The date that a number such as 20240131 spells.
pub(crate) fn from_digits(number: f64) -> Option<f64> {
    let digits = number as u32;
    let plausible = number.fract() == 0.0 && (19_000_101..21_000_101).contains(&digits);
    plausible
        .then(|| midnight(digits / 10_000, digits / 100 % 100, digits % 100))
        .filter(|time| !time.is_nan())
}

/// Whether the date in `text` has no year of four digits.
pub(crate) fn lacks_century(text: &str) -> bool {
    let date = text.split(':').next().unwrap_or_default().as_bytes();
    !date.windows(4).any(|run| run.iter().all(u8::is_ascii_digit))
}

/// The time that a spreadsheet's count of days stands for, to the millisecond.
pub(crate) fn from_serial(days: f64) -> f64 {
    ((days - 25_569.0) * DAY * 1e3).round() / 1e3
}

/// A time in the ISO form, without the clock at midnight.
pub(crate) fn spell_time(seconds: f64) -> String {
    let micros = (seconds * 1e6).round();
    match EPOCH.checked_add(jiff::SignedDuration::from_micros(micros as i64)) {
        Ok(time) if seconds % DAY == 0.0 => time.date().to_string(),
        Ok(time) => format!("{} {}", time.date(), time.time()),
        Err(_) => format!("{seconds:e} seconds after 1970"),
    }
}

/// NaN if there is no such day.
pub(crate) fn midnight(year: u32, month: u32, day: u32) -> f64 {
    let date = || Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok();
    date().map_or(f64::NAN, |date| date.duration_since(EPOCH.date()).as_secs() as f64)
}

/// Takes the leading digits off `text`, and gives their value and their count.
fn take_digits(text: &mut &str) -> Option<(u32, usize)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    *text = rest;
    Some((digits.parse().ok()?, digits.len()))
}

fn take_word<'a>(text: &mut &'a str) -> &'a str {
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
    *text = rest;
    word
}

fn take(text: &mut &str, prefix: &str) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

/// The seconds after midnight UTC that `text` starts with, the offset of any zone, and what follows. A clock
/// without a date may be a duration, and so pass 24 hours.
fn clock(mut text: &str, may_be_duration: bool) -> Option<(f64, Option<i32>, &str)> {
    let sixtieths = |text: &mut &str| take_digits(text).filter(|&(n, digits)| digits == 2 && n <= 60);
    let (mut hour, _) =
        take_digits(&mut text).filter(|&(n, _)| n <= if may_be_duration { 999 } else { 24 })?;
    take(&mut text, ":");
    let minute = sixtieths(&mut text)?.0;
    let second = if take(&mut text, ":") { sixtieths(&mut text)?.0 } else { 0 };
    let mut fraction = 0.0;
    if text.as_bytes().get(1).is_some_and(u8::is_ascii_digit)
        && (take(&mut text, ".") || take(&mut text, ","))
    {
        let (value, digits) = take_digits(&mut text)?;
        fraction = f64::from(value) / 10f64.powi(digits as i32);
    }
    text = text.trim_start();
    for (half, add) in [("am", 0), ("a.m.", 0), ("pm", 12), ("p.m.", 12)] {
        if take(&mut text, half) {
            hour = (hour <= 12).then_some(hour % 12 + add)?;
        }
    }
    let before = text.trim_start().len();
    let offset = zone(&mut text)?;
    let stated = (text.len() < before).then_some(offset);
    Some((f64::from((hour * 3600 + minute * 60 + second) as i32 - offset) + fraction, stated, text))
}

/// Takes any time zone off `text`, and gives its seconds ahead of UTC.
fn zone(text: &mut &str) -> Option<i32> {
    *text = text.trim_start();
    let mut rest = *text;
    let word = take_word(&mut rest);
    let mut offset = 0;
    if let Some((_, hours)) = ZONES.iter().find(|(names, _)| names.split(' ').any(|name| name == word)) {
        (*text, offset) = (rest, hours * 3600);
    }
    let behind = take(text, "-");
    if behind || take(text, "+") {
        let (hours, minutes) = match take_digits(text)? {
            (both, 4) => (both / 100, both % 100),
            (hours, 1 | 2) if take(text, ":") => (hours, take_digits(text)?.0),
            (hours, 2) => (hours, 0),
            _ => return None,
        };
        let seconds = (hours <= 14 && minutes < 60).then(|| (hours * 3600 + minutes * 60) as i32)?;
        offset += if behind { -seconds } else { seconds };
    }
    Some(offset)
}

/// ISO 8601 without punctuation: 20240131T101500Z.
fn compact(mut text: &str) -> Option<([f64; 3], Option<i32>)> {
    let day = from_digits(take_digits(&mut text)?.0.into())?;
    let (digits, 6) = take(&mut text, "t").then(|| take_digits(&mut text))?? else { return None };
    let spelled = format!("{}:{:02}:{:02}{text}", digits / 10_000, digits / 100 % 100, digits % 100);
    clock(&spelled, false)
        .filter(|(.., rest)| rest.is_empty())
        .map(|(seconds, offset, _)| ([day + seconds; 3], offset))
}

#[derive(Clone, Copy)]
enum Field {
    /// A value and its count of digits.
    Digits(u32, usize),
    Month(u32),
}

/// The fields of a date, and the first mark between them other than a space or a comma.
fn fields(mut text: &str) -> Option<(Vec<Field>, Option<char>)> {
    let abbreviates =
        |word: &str, names: &str| word.len() >= 3 && names.split(' ').any(|n| n.starts_with(word));
    let (mut fields, mut mark) = (Vec::with_capacity(3), None);
    while let Some(next) = text.chars().next() {
        if next.is_ascii_digit() {
            fields.push(take_digits(&mut text).map(|(value, digits)| Field::Digits(value, digits))?);
        } else if next.is_alphabetic() {
            match take_word(&mut text) {
                "q" => {
                    let (quarter @ 1..=4, 1) = take_digits(&mut text)? else { return None };
                    fields.push(Field::Month(3 * quarter - 2));
                }
                "年" | "년" => mark = Some('-'),
                word if FILLERS.contains(&word) || abbreviates(word, WEEKDAYS) => {}
                word => {
                    fields.push(Field::Month(MONTHS.iter().position(|m| abbreviates(word, m))? as u32 + 1));
                }
            }
        } else {
            match next {
                '-' | '/' | '.' if !fields.is_empty() => mark = mark.or(Some(next)),
                ',' | '.' => {}
                _ if next.is_whitespace() => {}
                _ => return None,
            }
            text = &text[next.len_utf8()..];
        }
    }
    Some((fields, mark))
}

/// Midnight of the date in each order.
fn date(text: &str) -> Option<[f64; 3]> {
    use Field::{Digits, Month};
    // As in POSIX, two digits are a year from 1969 to 2068.
    let full = |year: u32| year + if year < 69 { 2000 } else { 1900 };
    let (fields, mark) = fields(text)?;
    // "1.2.10" is a version, "1 2 10" a list and "1234-05" a code.
    let dashed = matches!(mark, Some('-' | '/'));
    Some(match fields[..] {
        [Digits(y, 4), Digits(m, 1 | 2), Digits(d, 1 | 2)] if mark.is_some() => [midnight(y, m, d); 3],
        [Digits(a, 1 | 2), Digits(b, 1 | 2), Digits(y @ 1000.., 4)] if mark.is_some() => {
            [midnight(y, b, a), midnight(y, a, b), f64::NAN]
        }
        [Digits(a, a_digits @ (1 | 2)), Digits(b, b_digits @ (1 | 2)), Digits(c, 2)]
            if dashed || mark.is_some() && a_digits + b_digits == 4 =>
        {
            let year_first = if a_digits == 2 { midnight(full(a), b, c) } else { f64::NAN };
            [midnight(full(c), b, a), midnight(full(c), a, b), year_first]
        }
        [Digits(y @ 1800..2200, 4), Digits(m, 2)] | [Digits(m, 1 | 2), Digits(y @ 1800..2200, 4)]
            if dashed =>
        {
            [midnight(y, m, 1); 3]
        }
        [Digits(d, 1 | 2), Month(m), Digits(y, 4)]
        | [Month(m), Digits(d, 1 | 2), Digits(y, 4)]
        | [Digits(y, 4), Month(m), Digits(d, 1 | 2)] => [midnight(y, m, d); 3],
        [Digits(d, 1 | 2), Month(m), Digits(y, 2)] | [Month(m), Digits(d, 1 | 2), Digits(y, 2)] => {
            [midnight(full(y), m, d); 3]
        }
        [Month(m), Digits(y @ 1800..2200, 4)] | [Digits(y @ 1800..2200, 4), Month(m)] => {
            [midnight(y, m, 1); 3]
        }
        [Digits(digits, 8)] => [from_digits(digits.into())?; 3],
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cell::DateOrder::{self, *};

    fn iso(text: &str, order: DateOrder) -> Option<String> {
        read(text)?.value(order.into()).map(spell_time)
    }

    #[test]
    fn usual_spellings_name_the_same_time() {
        let dates = "2024-01-31|2024/1/31|31.01.2024|31/1/24|31-Jan-24|Jan 31, 2024|Wednesday, 31st of January 2024|\
                     31 janv. 2024|31 de enero de 2024|2024年1月31日|31JAN2024|2024-01-31 12:00 AM";
        for text in dates.split('|') {
            assert_eq!(iso(text, DayFirst).as_deref(), Some("2024-01-31"), "{text}");
        }
        let times = "2024-01-31T15:04:05|2024-01-31T15:04:05Z|2024-01-31 20:34:05+05:30|2024-01-31 10:04:05.000 -0500|20240131T150405Z|\
                     1/31/2024 3:04:05 PM|Wed Jan 31 15:04:05 UTC 2024|Wed, 31 Jan 2024 10:04:05 EST";
        for text in times.split('|') {
            assert_eq!(iso(text, MonthFirst).as_deref(), Some("2024-01-31 15:04:05"), "{text}");
        }
        for text in ["2024-04", "April 2024", "2024Q2", "04/2024"] {
            assert_eq!(iso(text, DayFirst).as_deref(), Some("2024-04-01"), "{text}");
        }
        assert_eq!(read("2024-03-02 18:30").unwrap().values, [1_709_404_200.0; 3]);
        assert_eq!(read("1:30:00.25").unwrap().values, [5400.25; 3]);
        assert_eq!(iso("9999-12-31", DayFirst).as_deref(), Some("9999-12-31"));
    }

    #[test]
    fn digits_alone_are_read_in_each_order() {
        let readings = [DayFirst, MonthFirst, YearFirst].map(|order| iso("01/02/03", order).unwrap());
        assert_eq!(readings, ["2003-02-01", "2003-01-02", "2001-02-03"]);
    }

    #[test]
    fn near_misses_are_not_times() {
        for text in
            ["2023-02-29", "1.2.10", "1 2 10", "1234-05", "10-19", "May", "16:9", "13:00 pm", "10.0.0.1"]
        {
            assert!(read(text).is_none(), "{text}");
        }
    }
}
