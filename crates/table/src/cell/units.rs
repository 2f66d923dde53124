//! The units that a column's cells may carry. The empty text is no unit.

use super::time;

pub(super) const CURRENCIES: &[&str] = &[
    "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫", "₴", "₦", "₱", "฿", "R$", "US$", "A$", "C$",
    "CA$", "AU$", "NZ$", "HK$", "kr", "kr.", "zł", "Kč", "Ft", "Rs", "Rs.", "Rp", "円", "元", "USD", "EUR",
    "GBP", "JPY", "CHF", "CAD", "AUD", "CNY", "INR", "BRL", "MXN", "SEK", "NOK", "DKK", "PLN", "CZK", "RUB",
    "ZAR",
];

pub(super) const UNITS: &[&str] = &[
    "%", "‰", "mm", "cm", "m", "km", "in", "ft", "mi", "m²", "km²", "m³", "sqft", "ha", "mg", "g", "kg",
    "lb", "lbs", "oz", "ml", "mL", "l", "cc", "ms", "s", "sec", "min", "h", "hours", "days", "weeks",
    "months", "years", "°", "°C", "°F", "km/h", "m/s", "mph", "mpg", "rpm", "hp", "bhp", "kW", "kWh", "Hz",
    "kHz", "MHz", "GHz", "Pa", "hPa", "kPa", "MPa", "bar", "psi", "dB", "ppm", "kcal", "kB", "MB", "GB",
];

/// Each lists the spellings of one unit. A bare sign such as `$` stands for several currencies.
const SYNONYMS: &[&str] = &[
    "lb lbs",
    "ml mL cc",
    "s sec",
    "h hours",
    "$ US$ USD",
    "$ C$ CA$ CAD",
    "$ A$ AU$ AUD",
    "$ NZ$",
    "$ HK$",
    "$ MXN",
    "€ EUR",
    "£ GBP",
    "¥ ￥ 円 JPY",
    "¥ ￥ 元 CNY",
    "₹ Rs Rs. INR",
    "R$ BRL",
    "kr kr. SEK",
    "kr kr. NOK",
    "kr kr. DKK",
    "zł PLN",
    "Kč CZK",
    "₽ RUB",
];

/// The unit of times that came with zones of several offsets, or of one that is not known.
pub const UTC: &str = "UTC";
/// The unit of times that came as a spreadsheet's numbers.
pub const DAY_COUNTS: &str = "counts of days";
/// The unit of durations.
pub const SECONDS: &str = "s";

/// The unit of times that were all so many `seconds` ahead of UTC.
pub fn at_offset(seconds: i32) -> String {
    let minutes = seconds.abs() / 60;
    format!("{UTC}{}{:02}:{:02}", if seconds < 0 { '-' } else { '+' }, minutes / 60, minutes % 60)
}

/// Whether times in `unit` came with a zone.
pub fn is_zoned(unit: &str) -> bool {
    unit.starts_with(UTC)
}

/// The inverse of [`at_offset`].
pub fn offset_of(unit: &str) -> Option<i32> {
    time::offset_of_zone(unit.strip_prefix(UTC)?)
}

/// Whether two units are one, however they are spelled.
pub fn same(one: &str, other: &str) -> bool {
    if one.is_empty() || other.is_empty() {
        return one.len() == other.len();
    }
    let has_both = |names: &&str| [one, other].iter().all(|unit| names.split(' ').any(|name| name == *unit));
    one == other || SYNONYMS.iter().any(has_both)
}

/// Of two spellings of one unit, the `first`, unless it is a bare sign that the `other` narrows to one currency.
pub(crate) fn narrower(first: &'static str, other: &'static str) -> &'static str {
    let meanings =
        |unit: &str| SYNONYMS.iter().filter(|names| names.split(' ').any(|name| name == unit)).count();
    if meanings(other) < meanings(first) { other } else { first }
}

/// Whether numbers in `unit` are read as fractions.
pub fn is_share(unit: &str) -> bool {
    matches!(unit, "%" | "‰")
}

pub(crate) fn is_currency(unit: &str) -> bool {
    CURRENCIES.contains(&unit)
}

/// Whether `text` is a currency or a usual unit of measure.
pub(crate) fn is_unit(text: &str) -> bool {
    is_currency(text) || UNITS.contains(&text)
}
