//! Credible sets: columns of which one is nearly sure to matter, though none is by itself.

use slabnet_engine::{
    base::{data::Matrix, parallel, sort::sortable},
    likelihood::{self, Heads},
    posterior::{ensemble::thinned, inclusion::Usage},
    prior::background::MOST_DEEP,
};

use super::association::{Keys, Ranks};
use crate::{
    fit::Problem,
    model::{Proxies, SURE},
};

/// The least correlation of a member with the first.
const RELATED: f64 = 0.5;
/// Sets grow from so many of the likeliest columns, and that of a single effect has no more.
const MOST_SEEDS: usize = 64;
const RANKED_ROWS: usize = 512;
/// The weight of the view that one column is at work. If several are, the one that follows their sum best is often none
/// of them, so the rest goes to the draws.
const ONE_EFFECT: f64 = 2.0 / 3.0;

/// The sets in `problem`, none of which overlap, given each draw's `slab`.
pub(super) fn find(problem: &Problem, slab: &Usage) -> Vec<Proxies> {
    let shares = slab.shares(0..slab.0.len(), problem.data.columns());
    let mut free: Vec<usize> =
        (0..shares.len()).filter(|&it| shares[it] > 0.0 && shares[it] < SURE).collect();
    free.sort_by_cached_key(|&it| sortable(-shares[it]));
    // The first rows may be of few groups, or of a short time.
    let rows = thinned(problem.data.rows(), RANKED_ROWS);
    let ranks: Vec<Ranks> = parallel::map(&free, |&column| Keys::new(problem, column, &rows).ranks());
    let mut sets: Vec<Proxies> = Vec::new();
    for seed in 0..free.len().min(MOST_SEEDS) {
        let is_taken = |column: usize| sets.iter().any(|set| set.columns.contains(&column));
        if !is_taken(free[seed]) {
            let others =
                free.iter().zip(&ranks).map(|(&column, it)| (column, ranks[seed].correlation(it).abs()));
            sets.extend(grow(
                slab,
                free[seed],
                others.filter(|it| it.1 >= RELATED && !is_taken(it.0)).collect(),
            ));
        }
    }
    let is_silent = sets.is_empty() && shares.iter().all(|&share| share <= 0.5);
    if is_silent && shares.len() > MOST_DEEP && problem.data.related.is_none() {
        sets.extend(single_effect(problem, slab, &rows));
    }
    sets
}

/// The set of SuSiE's single effect, on the ranks of these `rows`. A wide table's background is not measured column by
/// column, so the draws can follow a clear signal and name no column for it.
fn single_effect(problem: &Problem, slab: &Usage, rows: &[usize]) -> Option<Proxies> {
    let (data, heads) = (problem.data.select_rows(rows), Heads::new(&problem.heads));
    let constants = heads.constants(&data);
    let outputs = Matrix::from_fn(rows.len(), constants.len(), |_, output| constants[output]);
    let slopes = likelihood::slopes_at(&problem.heads, &data, 0..rows.len(), &outputs);
    let targets: Vec<Ranks> =
        heads.means().map(|output| Keys::of_numbers(slopes.column(output)).ranks()).collect();
    let ranks: Vec<Ranks> =
        parallel::map(0..data.columns(), |column| Keys::new(problem, column, rows).ranks());
    // Bayes factors under Zellner's prior, with the information of one row.
    let count = (0..rows.len()).map(|row| f64::from(data.weight(row).min(1.0))).sum::<f64>();
    let log_factor = |squared: f64| {
        (count - 2.0) / 2.0 * count.ln_1p() - (count - 1.0) / 2.0 * (count * (1.0 - squared)).ln_1p()
    };
    let of_column = |own: &Ranks| {
        targets.iter().map(|it| log_factor(own.correlation(it).powi(2))).fold(f64::MIN, f64::max)
    };
    let mut logs: Vec<(usize, f64)> = ranks.iter().map(of_column).enumerate().collect();
    logs.sort_by_cached_key(|it| sortable(-it.1));
    // No effect at all is as likely beforehand as one.
    let none = ((ranks.len() * targets.len()) as f64).ln();
    let total = logs.iter().map(|it| it.1).chain([none]).map(|log| (log - logs[0].1).exp()).sum::<f64>();
    let (mut columns, mut probability) = (Vec::new(), 0.0);
    for &(column, log) in logs.iter().take(MOST_SEEDS) {
        if probability < SURE {
            columns.push(column);
            probability += (log - logs[0].1).exp() / total;
        }
    }
    let correlation =
        columns.iter().map(|&it| ranks[columns[0]].correlation(&ranks[it]).abs()).fold(1.0, f64::min);
    (probability > 0.5).then(|| Proxies {
        alone: vec![0.0; columns.len()],
        probability: Some(ONE_EFFECT * probability.min(1.0) + (1.0 - ONE_EFFECT) * slab.share(&columns)),
        columns,
        correlation,
    })
}

/// Adds to `seed` the `related` columns that the draws turn to without it, until they are sure of one. Each has its
/// correlation with the seed.
fn grow(slab: &Usage, seed: usize, related: Vec<(usize, f64)>) -> Option<Proxies> {
    let (mut columns, mut correlation) = (vec![seed], 1.0_f64);
    let mut missed: Vec<usize> = (0..slab.0.len()).filter(|&draw| slab.chance(draw, &[seed]) < 0.5).collect();
    let shares: Vec<f64> = related.iter().map(|it| slab.share(&[it.0])).collect();
    while missed.len() as f64 > (1.0 - SURE) * slab.0.len() as f64 {
        // A column that the draws have just as often beside the set does not stand in for it.
        let found = |column: usize| missed.iter().map(|&draw| slab.chance(draw, &[column])).sum::<f64>();
        let helps = related.iter().map(|&(column, near)| (found(column), column, near)).zip(&shares);
        let helps = helps.filter(|(it, share)| it.0 > *share * missed.len() as f64).map(|it| it.0);
        let (_, column, near) = helps.max_by(|a, b| (a.0 * a.2).total_cmp(&(b.0 * b.2)))?;
        missed.retain(|&draw| slab.chance(draw, &[column]) < 0.5);
        columns.push(column);
        correlation = correlation.min(near);
    }
    Some(Proxies { alone: vec![0.0; columns.len()], columns, correlation, probability: None })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_has_the_columns_that_take_turns_and_no_bystander() {
        let draws = (0..60)
            .map(|draw| [(draw % 3, 1.0)].into_iter().chain((draw % 4 > 0).then_some((3, 1.0))).collect());
        let slab = Usage(draws.collect());
        let set = grow(&slab, 0, vec![(1, 0.9), (2, 0.8), (3, 0.99)]).unwrap();
        assert_eq!((set.columns, set.correlation), (vec![0, 1, 2], 0.8));
        assert!(grow(&slab, 0, vec![(1, 0.9), (3, 0.99)]).is_none());
    }
}
