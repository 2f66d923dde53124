//! Harrell's concordance: how often, of two rows, the one that is known to have ended first was predicted to.

/// One row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outcome {
    /// With a minus sign if it is censored.
    pub duration: f64,
    pub predicted: f64,
    pub weight: f64,
}

/// The weighted share of such pairs, if there are any. Equal predictions count as half, and a row that is censored
/// at the time of another's event outlasted it.
pub(super) fn concordance(mut rows: Vec<Outcome>) -> Option<f64> {
    let mut predictions: Vec<f64> = rows.iter().map(|row| row.predicted).collect();
    predictions.sort_unstable_by(f64::total_cmp);
    let rank = |row: &Outcome| predictions.partition_point(|&other| other < row.predicted);
    rows.sort_by(|a, b| {
        b.duration.abs().total_cmp(&a.duration.abs()).then(a.duration.total_cmp(&b.duration))
    });
    // A Fenwick tree of the weights of the rows that lasted longer, by the ranks of their predictions.
    let (mut tree, mut right, mut pairs) = (vec![0.0; rows.len() + 1], 0.0, 0.0);
    let below = |tree: &[f64], rank: usize| -> f64 {
        std::iter::successors(Some(rank), |&at| (at > 0).then(|| at & (at - 1))).map(|at| tree[at]).sum()
    };
    for ties in rows.chunk_by(|a, b| a.duration == b.duration) {
        for row in ties.iter().filter(|row| row.duration > 0.0) {
            let (all, rank) = (below(&tree, rows.len()), rank(row));
            right += row.weight * (all - 0.5 * (below(&tree, rank) + below(&tree, rank + 1)));
            pairs += row.weight * all;
        }
        for row in ties {
            let mut at = rank(row) + 1;
            while at < tree.len() {
                tree[at] += row.weight;
                at += at & at.wrapping_neg();
            }
        }
    }
    (pairs > 0.0).then(|| right / pairs)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use slabnet_engine::base::random::random;

    use super::*;

    #[test]
    fn it_agrees_with_a_count_of_every_pair() {
        let mut random = random(2, 0);
        let row = |_| Outcome {
            duration: f64::from(random.random_range(1..15)) * if random.random() { 1.0 } else { -1.0 },
            predicted: f64::from(random.random_range(0..10)),
            weight: random.random_range(0.5..2.0),
        };
        let rows: Vec<Outcome> = (0..150).map(row).collect();
        let (mut right, mut pairs) = (0.0, 0.0);
        for (a, b) in rows.iter().filter(|a| a.duration > 0.0).flat_map(|a| rows.iter().map(move |b| (a, b)))
        {
            if b.duration.abs() > a.duration || b.duration == -a.duration {
                right += a.weight
                    * b.weight
                    * (f64::from(b.predicted > a.predicted) + 0.5 * f64::from(b.predicted == a.predicted));
                pairs += a.weight * b.weight;
            }
        }
        assert!((concordance(rows).unwrap() - right / pairs).abs() < 1e-12);
    }
}
