//! Small pieces of wording that messages share.

/// "1 row" or "12 rows".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few `names` in quotes, and how many more there are.
pub fn listed(names: &[&str]) -> String {
    const SHOWN: usize = 8;
    let quoted: Vec<String> = names.iter().take(SHOWN).map(|name| format!("{name:?}")).collect();
    match names.len() - quoted.len() {
        0 => quoted.join(", "),
        more => format!("{} and {more} more", quoted.join(", ")),
    }
}

/// A number in at most six significant digits, or all the digits of its whole part.
pub fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    match value.abs() {
        1e5..1e15 => format!("{value:.0}"),
        0.0 | 1e-4..1e5 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

/// The first few of `items`, and a count of the rest.
pub(crate) fn some_of(items: impl IntoIterator<Item = String>, count: usize) -> String {
    const SHOWN: usize = 3;
    let shown = items.into_iter().take(SHOWN).collect::<Vec<_>>().join(", ");
    if count > SHOWN { format!("{shown} and {} more", count - SHOWN) } else { shown }
}

/// A cell in quotes for a message, cut short if it is long.
pub(crate) fn quoted(cell: &str) -> String {
    match cell.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &cell[..end]),
        None => format!("{cell:?}"),
    }
}

/// `value` to this many significant `digits`, of which there is at least one.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
