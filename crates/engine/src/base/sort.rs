//! Sorting by a number. Each comparison that is written out compiles a sort of its own, and cached keys share one.

/// A key with the order of [`f64::total_cmp`].
pub fn sortable(number: impl Into<f64>) -> u64 {
    let bits = number.into().to_bits();
    if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_rise_with_their_numbers() {
        let rising = [f64::NEG_INFINITY, -2.5, -1e-300, -0.0, 0.0, 1e-300, 1.0, f64::INFINITY, f64::NAN];
        assert!(rising.map(sortable).is_sorted_by(|low, high| low < high));
    }
}
