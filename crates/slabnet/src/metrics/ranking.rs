//! The area under the ROC curve or the Lorenz curve, in bounded memory.

use slabnet_engine::base::sort::sortable;

/// Past this many rows, those whose log odds agree to three decimals are merged.
const EXACT_ROWS: usize = 1 << 20;

/// The weight of each class at each predicted log odds, or the exposure and the observed total at each log rate.
#[derive(Clone, Debug, Default)]
pub(super) struct Ranking {
    points: Vec<(f64, [f64; 2])>,
    rounded: bool,
}

impl Ranking {
    pub fn add(&mut self, log_odds: f64, weights: [f64; 2]) {
        self.points.push((log_odds, weights));
        if self.points.len() > EXACT_ROWS {
            self.rounded = true;
            self.merge_ties();
        }
    }

    fn merge_ties(&mut self) {
        if self.rounded {
            self.points
                .iter_mut()
                .for_each(|(odds, _)| *odds = (odds.clamp(-50.0, 50.0) * 1e3).round() / 1e3);
        }
        self.points.sort_by_cached_key(|it| sortable(it.0));
        self.points.dedup_by(|(odds, weights), (kept_odds, kept)| {
            if odds == kept_odds {
                *kept = [kept[0] + weights[0], kept[1] + weights[1]];
            }
            odds == kept_odds
        });
    }

    /// The chance that a row of the second class outranks one of the first. A tie counts as half.
    pub fn area(&mut self) -> Option<f64> {
        self.merge_ties();
        let (mut firsts, mut seconds, mut wins) = (0.0, 0.0, 0.0);
        for &(_, [first, second]) in &self.points {
            wins += second * (firsts + 0.5 * first);
            firsts += first;
            seconds += second;
        }
        (firsts > 0.0 && seconds > 0.0).then(|| wins / (firsts * seconds))
    }

    /// The share of the second class among the rows that rank as high as one of that class, as a mean over those.
    pub fn average_precision(&mut self) -> Option<f64> {
        self.merge_ties();
        let (mut all, mut seconds, mut sum) = (0.0, 0.0, 0.0);
        for &(_, [first, second]) in self.points.iter().rev() {
            (all, seconds) = (all + first + second, seconds + second);
            sum += second * seconds / all;
        }
        (seconds > 0.0).then(|| sum / seconds)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use slabnet_engine::base::random::random;

    use super::*;

    #[test]
    fn the_area_is_the_weighted_share_of_pairs_in_order() {
        let mut random = random(1, 0);
        let mut row =
            || (f64::from(random.random_range(0..20)), random.random(), random.random_range(0.5..2.0));
        let rows: Vec<(f64, bool, f64)> = (0..200).map(|_| row()).collect();
        let mut ranking = Ranking::default();
        rows.iter().for_each(|&(odds, second, weight)| {
            ranking.add(odds, [!second, second].map(|it| weight * f64::from(it)))
        });
        let (mut wins, mut pairs) = (0.0, 0.0);
        for (a, b) in rows.iter().flat_map(|a| rows.iter().map(move |b| (a, b))).filter(|(a, b)| a.1 && !b.1)
        {
            wins += a.2 * b.2 * (f64::from(a.0 > b.0) + 0.5 * f64::from(a.0 == b.0));
            pairs += a.2 * b.2;
        }
        let rounded = Ranking { rounded: true, ..ranking.clone() };
        assert!(
            [ranking, rounded].into_iter().all(|mut it| (it.area().unwrap() - wins / pairs).abs() < 1e-12)
        );
    }

    #[test]
    fn tied_rows_share_one_precision() {
        let mut ranking = Ranking::default();
        [(3.0, [0.0, 1.0]), (2.0, [2.0, 0.0]), (2.0, [0.0, 1.0]), (1.0, [0.0, 2.0]), (0.0, [5.0, 0.0])]
            .into_iter()
            .for_each(|(odds, weights)| ranking.add(odds, weights));
        assert_eq!(ranking.average_precision(), Some((1.0 + 2.0 / 4.0 + 2.0 * 4.0 / 6.0) / 4.0));
    }
}
