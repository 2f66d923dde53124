//! The error for a cell that does not fit its column, with the remedies that would work.

use super::builder::ColumnBuilder;
use crate::{
    base::{Error, quoted, unpadded},
    cell::{Kind, Notation, Reading, number},
    frame::Origin,
};

/// More or longer spellings than this are not marks for a blank.
const MOST_MARKS: usize = 3;
const LONGEST_MARK: usize = 20;
/// So many rows below a header may describe its columns, with their widths, types or questions.
const MOST_HEADINGS: usize = 10;

/// For the cell in `row`, the first that is not in `notation`. `parsed` has the value of each spelling.
pub(super) fn error(
    cells: &ColumnBuilder,
    row: usize,
    notation: Notation,
    parsed: &[Option<f64>],
    origin: &Origin,
) -> Error {
    let (name, codes) = (&cells.name, cells.spelled.codes());
    let text = unpadded(cells.spelled.text(codes[row]));
    let limit = number::bound(text).filter(|_| notation.kind == Kind::Number).map(|(limit, _)| limit);
    let reading = Reading::of(text, notation.kind, false).or(limit);
    let cause = match reading {
        None if notation.kind == Kind::Time => "is not a date or time",
        None => "is not a number",
        Some(reading) if reading.any_value().is_infinite() => "is infinite",
        Some(reading) if !reading.suits(notation.kind, notation.unit) => {
            "has another unit than the rest of its column"
        }
        Some(_) if notation.kind == Kind::Time => "has day and month in another order than its column",
        Some(_) => "has another decimal mark than the rest of its column",
    };
    let others = match codes.iter().filter(|&&code| parsed.get(code as usize) == Some(&None)).count() - 1 {
        0 => String::new(),
        1 => " (1 later cell is wrong too)".to_owned(),
        count => format!(" ({count} later cells are wrong too)"),
    };
    let fault = format!("{} {cause}{others}", quoted(text));
    if origin.is_file() && text == name {
        let line = origin.line(row);
        let remedy =
            format!("it repeats the column's name, so if the table starts here, pass --header-row {line}");
        return cells.error(row, origin, format!("{fault}; {remedy}")).with_option("header-row");
    }

    let mut remedies = vec!["correct the cell or leave it blank".to_owned()];
    let strays = cells.spelled.distinct().zip(parsed).filter(|(_, value)| value.is_none());
    let marks: Vec<&str> = strays.map(|(text, _)| unpadded(text)).take(MOST_MARKS + 1).collect();
    let is_mark = |text: &&str| text.len() <= LONGEST_MARK && !text.contains(',');
    if reading.is_none_or(|it| it.any_value().is_infinite())
        && marks.len() <= MOST_MARKS
        && marks.iter().all(is_mark)
    {
        remedies.push(format!("pass --missing {:?} if that means a blank", marks.join(",")));
    }
    let is_value = |code: &u32| parsed.get(*code as usize).is_some_and(|it| it.is_some_and(|x| !x.is_nan()));
    let is_footer = !codes[row..].iter().any(is_value) && cells.values.iter().skip(row).all(|x| x.is_nan());
    let is_data = |row: &usize| {
        codes.get(*row).is_some_and(is_value) || cells.values.get(*row).is_some_and(|x| !x.is_nan())
    };
    let first_value = (0..codes.len().max(cells.values.len())).find(is_data);
    if let Some(first) =
        first_value.filter(|&first| origin.is_file() && (row + 1..=MOST_HEADINGS).contains(&first))
    {
        let last_stray = (row..first)
            .rfind(|&row| codes.get(row).is_some_and(|&it| parsed.get(it as usize) == Some(&None)));
        remedies.push(format!(
            "pass --first-row {} if the data start there",
            origin.line(last_stray.unwrap_or(row)) + 1
        ));
    }
    // A number with a mark on it is one more row.
    let is_marked = notation.kind == Kind::Number
        && text.starts_with(|c: char| c.is_ascii_digit())
        && !text.contains(' ');
    if origin.is_file() && row > 0 && is_footer && !is_marked {
        remedies.push(format!("pass --last-row {} if the table ends there", origin.line(row - 1)));
    }
    if cells.request.kind.is_none() {
        remedies.push(format!("pass --category {name:?} to read the column as categories"));
        if !cells.request.verbatim {
            remedies.push(format!("--ignore {name:?} to leave it out"));
        }
    }
    cells.error(row, origin, format!("{fault}; {}", remedies.join(", or ")))
}
