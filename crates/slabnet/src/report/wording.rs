//! Numbers and lists as a reader wants them.

/// A number in three significant digits.
pub(super) fn figure(value: f64) -> String {
    let rounded = crate::words::rounded(value, 3);
    let text = match rounded.abs() {
        0.0 => "0".into(),
        size @ 1e3..1e12 => format!("{}{}", if value < 0.0 { "-" } else { "" }, count(size as usize)),
        size @ 1e-4..1e3 => format!("{rounded:.*}", (2.0 - size.log10().floor()) as usize),
        _ => format!("{value:.2e}"),
    };
    text.replace('-', "−")
}

/// A whole number with its thousands marked.
pub(super) fn count(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", count(number / 1000), number % 1000) }
}

/// "1 row" or "1,200 rows".
pub(super) fn counted(number: usize, noun: &str) -> String {
    crate::words::counted(number, noun).replacen(&number.to_string(), &count(number), 1)
}

/// A share as a percentage, with a decimal only near the ends.
pub(super) fn percent(share: f64) -> String {
    let near_an_end = (0.0005..0.095).contains(&share) || (0.95..0.9995).contains(&share);
    format!("{:.*}%", usize::from(near_an_end), 100.0 * share)
}

/// The label of a tick, on an axis whose ticks are `step` apart.
pub(super) fn tick(value: f64, step: f64) -> String {
    let digits = |step: f64| (-(step * 1.001).log10().floor()).max(0.0) as usize;
    let text = match step {
        _ if value.abs() < step / 2.0 => "0".into(),
        1e-5..5e3 => format!("{value:.*}", digits(step)),
        5e3..5e5 => format!("{:.0}k", value / 1e3),
        5e5..1e9 => format!("{:.*}M", digits(step / 1e6), value / 1e6),
        _ => format!("{value:.*e}", digits(step / 10_f64.powf((value.abs() * 1.001).log10().floor()))),
    };
    text.replace('-', "−")
}

/// "a, b and c".
pub(super) fn series(items: &[String]) -> String {
    match items {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        _ => items.concat(),
    }
}

/// A message of the library's as a sentence.
pub(super) fn sentence(message: &str) -> String {
    let (first, rest) = message.split_at(message.chars().next().map_or(0, char::len_utf8));
    format!("{}{rest}.", first.to_uppercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits() {
        let all = [45_678.0, -999.7, 0.5, -0.012_34, 2e-9, 0.0].map(figure);
        assert_eq!(all, ["45,700", "−1,000", "0.500", "−0.0123", "2.00e−9", "0"]);
        assert_eq!([0.0, 0.012, 0.5, 0.997, 1.0].map(percent), ["0%", "1.2%", "50%", "99.7%", "100%"]);
    }
}
