//! The lines of comment that a file may start with. A header or a row of data may start with their marks too.

use super::record::Record;

const MARKS: [&str; 4] = ["#", "%", "!", "//"];

/// Whether a line or a first cell starts with the mark of a comment.
pub(super) fn is_marked(text: &str) -> bool {
    MARKS.iter().any(|mark| text.starts_with(mark))
}

/// The number of marked rows that `rows` start with.
pub(super) fn leading(rows: &[Record]) -> usize {
    rows.iter().take_while(|row| is_marked(&row.cell(0))).count()
}

/// Whether a marked `row` reads as prose, and not as a row whose first cell is like `#12` or `#ff0000`.
pub(super) fn is_prose(row: &Record) -> bool {
    let first = row.cell(0);
    let after_mark = MARKS.iter().find_map(|mark| first.strip_prefix(mark));
    after_mark.is_some_and(|rest| {
        !rest.starts_with(char::is_alphanumeric)
            || rest.contains([' ', '_', ':'])
            || row.filled().nth(1).is_none()
    })
}
