//! Dealing rows into folds, so that groups stay together and every fold has its share of each class.

use std::cmp::Reverse;

use rand::seq::SliceRandom;
use slabnet_engine::base::random::Random;

/// The rows of each fold, in order. With at least as many groups as folds, none is empty.
pub(super) fn deal(
    mut groups: Vec<Vec<usize>>,
    class: impl Fn(usize) -> usize,
    folds: usize,
    random: &mut Random,
) -> Vec<Vec<usize>> {
    let classes = groups.iter().flatten().map(|&row| class(row) + 1).max().unwrap_or(0);
    let mut totals = vec![0.0; classes];
    groups.iter().flatten().for_each(|&row| totals[class(row)] += 1.0);
    // Large groups go first, so that the small ones can even things out.
    groups.shuffle(random);
    groups.sort_by_key(|group| Reverse(group.len()));
    let mut dealt: Vec<Vec<usize>> = vec![Vec::new(); folds];
    let mut counts = vec![vec![0.0; classes]; folds];
    for group in groups {
        let crowding = |fold: usize| {
            let shares = group.iter().map(|&row| counts[fold][class(row)] / totals[class(row)]);
            (shares.sum::<f64>(), dealt[fold].len(), fold)
        };
        let emptiest = (0..folds).map(crowding).min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let fold = emptiest.map_or(0, |(.., fold)| fold);
        group.iter().for_each(|&row| counts[fold][class(row)] += 1.0);
        dealt[fold].extend(group);
    }
    dealt.iter_mut().for_each(|rows| rows.sort_unstable());
    dealt
}

#[cfg(test)]
mod tests {
    use slabnet_engine::base::random::random;

    use super::*;

    #[test]
    fn each_class_is_spread_evenly() {
        let class = |row: usize| usize::from(row >= 80) + usize::from(row >= 98);
        let folds = deal((0..103).map(|row| vec![row]).collect(), class, 5, &mut random(1, 0));
        for rows in folds {
            let count = |wanted| rows.iter().filter(|&&row| class(row) == wanted).count();
            assert!(count(0) == 16 && (3..=4).contains(&count(1)) && count(2) == 1, "{rows:?}");
        }
    }

    #[test]
    fn groups_stay_whole_and_folds_stay_level() {
        let groups: Vec<Vec<usize>> = (1..=12).map(|size| (100 * size..101 * size).collect()).collect();
        let folds = deal(groups.clone(), |_| 0, 3, &mut random(1, 0));
        assert!(
            groups.iter().all(|group| folds.iter().any(|fold| group.iter().all(|row| fold.contains(row))))
        );
        assert_eq!(folds.iter().map(Vec::len).collect::<Vec<_>>(), [26; 3]);
    }
}
