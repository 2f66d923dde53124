//! What a numeric target looks like, in `f64` and whatever its scale.

/// The distinct values of a numeric target, and their moments.
pub(super) struct Profile {
    /// Each value with its weight, in increasing order.
    pub values: Vec<(f64, f64)>,
    /// How many rows have the least value, and the greatest.
    end_rows: [usize; 2],
    pub total: f64,
    pub mean: f64,
    pub sd: f64,
    pub skew: f64,
}

impl Profile {
    /// There must be a value, and every weight must be above zero.
    pub fn new(weighted: impl Iterator<Item = (f64, f64)>) -> Self {
        let mut values: Vec<(f64, f64)> = weighted.collect();
        values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let rows_at = |at: usize| values.iter().filter(|it| it.0 == values[at].0).count();
        let end_rows = [0, values.len() - 1].map(rows_at);
        values.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            kept.1 += if same { next.1 } else { 0.0 };
            same
        });
        let total = values.iter().map(|(_, weight)| weight).sum();
        let mut profile = Self { values, end_rows, total, mean: 0.0, sd: 0.0, skew: 0.0 };
        // In these units no power overflows or vanishes, and a large offset costs no digits.
        let (low, unit) = (profile.low(), (profile.high() - profile.low()).max(f64::MIN_POSITIVE));
        let mean = profile.average(|y| (y - low) / unit);
        let [variance, third] =
            [2, 3].map(|power| profile.average(|y| ((y - low) / unit - mean).powi(power)));
        (profile.mean, profile.sd) = (low + unit * mean, unit * variance.sqrt());
        profile.skew = third / variance.powf(1.5);
        profile
    }

    /// The value of a lone row whose distance from all the others is over `times` their range.
    pub fn wild(&self, times: f64) -> Option<f64> {
        let [(low, _), (second, _), ..] = self.values[..] else { return None };
        let [.., (before, _), (high, _)] = self.values[..] else { return None };
        let ends = [(low, second - low, high - second), (high, high - before, before - low)];
        let mut lone = ends.into_iter().zip(self.end_rows).filter(|&(_, rows)| rows == 1).map(|(end, _)| end);
        lone.find(|&(_, gap, range)| range > 0.0 && gap > times * range).map(|(value, ..)| value)
    }

    /// The other rows, if one is [`wild`](Self::wild).
    pub fn without_wild(&self, times: f64) -> Option<Self> {
        self.wild(times)
            .map(|wild| Self::new(self.values.iter().copied().filter(|&(value, _)| value != wild)))
    }

    pub fn average(&self, term: impl Fn(f64) -> f64) -> f64 {
        self.values.iter().map(|&(y, weight)| weight / self.total * term(y)).sum()
    }

    pub fn low(&self) -> f64 {
        self.values[0].0
    }

    pub fn high(&self) -> f64 {
        self.values[self.values.len() - 1].0
    }

    /// The share of the rows that have exactly this value.
    pub fn share(&self, value: f64) -> f64 {
        self.average(|y| f64::from(y == value))
    }

    pub fn is_whole(&self) -> bool {
        self.values.iter().all(|(y, _)| y.fract() == 0.0)
    }

    /// The step of the grid that the target is recorded on: the median gap between neighbouring values.
    pub fn grid(&self) -> f64 {
        let mut gaps: Vec<f64> = self.values.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
        let middle = (gaps.len() - 1) / 2;
        *gaps.select_nth_unstable_by(middle, f64::total_cmp).1
    }
}
