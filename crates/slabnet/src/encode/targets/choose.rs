//! Choosing a family for a target that is an amount, and saying why.

use super::{Family, Noise, family::LARGEST_COUNT, profile::Profile};
use crate::options::FitOptions;

/// The family for an amount, and the reason, which completes "because …".
pub(super) fn for_amount(profile: &Profile, options: &FitOptions, noise: Noise) -> (Family, String) {
    let (low, zeros) = (profile.low(), profile.share(0.0));
    let countable = low >= 0.0 && profile.is_whole() && profile.high() <= LARGEST_COUNT;
    if options.exposure.is_some() {
        let (family, what) = match low {
            _ if countable => (Family::Count, "whole numbers"),
            0.0 => (Family::ZeroHeavy, "amounts, some of them zero"),
            _ => (Family::Positive, "amounts above zero"),
        };
        return (family, format!("it has an exposure and holds {what}"));
    }
    let plain = || (Family::Normal, "it holds numbers".to_owned());
    if noise != Noise::Learned || options.noise.is_some() || options.raw || low < 0.0 || is_capped(profile) {
        return plain();
    }
    let starts_low = low < 0.25 * profile.mean;
    // A count varies at least as much as its mean, and that must still hold once the inputs have explained some.
    let varies_enough = low == 0.0 || (low <= 20.0 && starts_low && profile.sd.powi(2) > 2.0 * profile.mean);
    if countable && profile.grid() == 1.0 && varies_enough && profile.skew > 0.3 {
        (Family::Count, format!("it holds whole numbers from {low} up, with a tail to the right"))
    } else if zeros >= 0.1
        && profile.values[1..].iter().all(|(_, weight)| 2.0 * weight < zeros * profile.total)
    {
        (Family::ZeroHeavy, format!("{:.0}% of it is exactly zero and the rest is above zero", 100.0 * zeros))
    } else if low > 0.0 && profile.skew > 2.0 && starts_low {
        (
            Family::Positive,
            format!("it is above zero, with a long tail to the right (skewness {:.1})", profile.skew),
        )
    } else {
        plain()
    }
}

/// Whether values pile up at the top, as percentages and censored amounts do. No family with a tail suits that.
fn is_capped(profile: &Profile) -> bool {
    let [.., (_, before), (_, top)] = profile.values[..] else { return false };
    top > 0.01 * profile.total && top > 3.0 * before + 3.0
}
