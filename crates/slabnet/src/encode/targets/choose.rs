//! Choosing a family for a target that is an amount, and saying why.

use super::{Family, Noise, family::LARGEST_COUNT, profile::Profile};
use crate::options::FitOptions;

/// The family for an amount, and the reason, which completes "because …". `rates` is the target per unit of exposure.
pub(super) fn for_amount(
    whole: &Profile,
    rates: &Profile,
    options: &FitOptions,
    noise: Noise,
) -> (Family, String) {
    // One wild row has no say in the shape, though the family must be able to take it.
    let (tame, tame_rates) = (whole.without_wild(1.0), rates.without_wild(1.0));
    let (profile, rates) = (tame.as_ref().unwrap_or(whole), tame_rates.as_ref().unwrap_or(rates));
    let (low, zeros) = (profile.low(), whole.share(0.0));
    let is_whole = whole.low() >= 0.0 && whole.is_whole() && whole.high() <= LARGEST_COUNT;
    let countable = is_whole && !is_money(profile, rates);
    if options.exposure.is_some() {
        let (family, what) = match zeros {
            _ if countable => (Family::Count, "counts"),
            0.0 => (Family::Positive, "amounts above zero"),
            _ => (Family::Tweedie, "amounts, some of them zero"),
        };
        return (family, format!("it has an exposure and holds {what}"));
    }
    let plain = || (Family::Normal, "it holds numbers".to_owned());
    let is_fixed = noise != Noise::Learned || options.noise.is_some() || options.raw;
    if is_fixed || whole.low() < 0.0 || is_capped(profile) {
        return plain();
    }
    let starts_low = low < 0.25 * profile.mean;
    let has_long_tail = starts_low && profile.skew > 2.0;
    // A count varies at least as much as its mean, and that must still hold once the inputs have explained some.
    let varies_enough = low == 0.0 || (low <= 20.0 && starts_low && profile.sd.powi(2) > 2.0 * profile.mean);
    let zero_stands_out =
        zeros >= 0.1 && profile.values[1..].iter().all(|(_, weight)| 2.0 * weight < zeros * profile.total);
    if countable && profile.grid() == 1.0 && varies_enough && profile.skew > 0.3 {
        (Family::Count, format!("it holds whole numbers from {low} up, with a tail to the right"))
    } else if zero_stands_out || (zeros > 0.0 && has_long_tail) {
        let family = if options.offset.is_some() { Family::Tweedie } else { Family::ZeroHeavy };
        let digits = if zeros < 0.01 { 2 } else { 0 };
        (family, format!("{:.digits$}% of it is exactly zero and the rest is above zero", 100.0 * zeros))
    } else if has_long_tail {
        (
            Family::Positive,
            format!("it is above zero, with a long tail to the right (skewness {:.1})", profile.skew),
        )
    } else {
        plain()
    }
}

/// Whether whole numbers are amounts that were rounded, and not counts of anything.
fn is_money(profile: &Profile, rates: &Profile) -> bool {
    let zeros = profile.share(0.0);
    let few = profile.average(|y| f64::from(y > 0.0 && y <= 3.0));
    let large = profile.average(|y| f64::from(y >= 500.0));
    // A count that is often zero is often 1, 2 or 3 too.
    let leaps_from_zero = zeros * profile.total >= 5.0 && few < 0.2 * zeros && few < 0.1 * (1.0 - zeros);
    // Chance moves a count of 500 by 5%, so it explains nothing of a spread that is ten times that.
    leaps_from_zero || (large > 0.5 * (1.0 - zeros) && few < 0.02 && rates.sd > 0.5 * rates.mean)
}

/// Whether values pile up at the top, as percentages and censored amounts do. No family with a tail suits that.
fn is_capped(profile: &Profile) -> bool {
    let [.., (_, before), (_, top)] = profile.values[..] else { return false };
    top > 0.01 * profile.total && top > 3.0 * before + 3.0
}
