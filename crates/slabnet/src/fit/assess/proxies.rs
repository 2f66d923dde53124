//! Finding groups of correlated columns that can stand in for each other, and sharing out their probability.
//!
//! Chains seldom cross between two such columns: they keep both, or stay with whichever came first. How often
//! the draws use *some* member is sound, and which member they use is not. So that question goes back to the
//! data. Each member in turn does the work of all, and is weighed by how well the draws then fit. This is an
//! approximation, since the draws are not refitted.

use slabnet_engine::{
    base::parallel,
    network::Network,
    posterior::{
        ensemble::{Ensemble, thinned},
        inclusion::Usage,
    },
};

use super::{
    association::{Keys, Ranks},
    substitute,
};
use crate::{
    fit::Problem,
    model::{Proxies, SURE},
};

/// Correlations from which columns may form a set, are tried in each other's place, and are nearly identical.
const RELATED: f64 = 0.5;
const CLOSE: f64 = 0.9;
const IDENTICAL: f64 = 0.99;
/// Nearly identical columns share this much of their weight evenly. A slight error of measurement could turn
/// the evidence between them round, and the likelihood knows nothing of that.
const DOUBT: f64 = 0.2;
/// Log likelihoods between members count by half, because the draws were fitted to one of them.
const TEMPER: f64 = 0.5;
/// A weight or an inclusion below this is no reason to be in a group.
const SLIGHT: f64 = 0.02;
const LEAST_SEED_INCLUSION: f64 = 0.1;
const MOST_SEEDS: usize = 64;
const MOST_NEIGHBOURS: usize = 24;
const RANKED_ROWS: usize = 512;
const TRIAL_DRAWS: usize = 8;

/// A column, and its correlation with the seed of a group.
type Member = (usize, f64);

/// The groups in `problem`, none of which overlap.
pub(super) fn find(
    problem: &Problem,
    ensemble: &Ensemble,
    usage: Usage,
    importance: Option<&[f64]>,
) -> Vec<Proxies> {
    let features = problem.data.columns();
    let shares = usage.shares(0..ensemble.draws(), features);
    let mut seeds: Vec<usize> =
        (0..features).filter(|&column| shares[column] >= LEAST_SEED_INCLUSION).collect();
    if let Some(importance) = importance {
        seeds.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
    }
    seeds.truncate(MOST_SEEDS);
    // The first rows may be of few groups, or of a short time.
    let rows = thinned(problem.data.rows(), RANKED_ROWS);
    let rank = |column| Keys::new(problem, column, &rows).ranks();
    let ranks: Vec<Ranks> = parallel::map(0..features, rank);
    let related: Vec<Vec<Member>> = parallel::map(&seeds, |&seed| related(&ranks, seed));

    let search = Search { problem, usage, ranks: &ranks, networks: ensemble.networks() };
    let mut free: Vec<bool> = (0..features).map(|column| !problem.keep.contains(&column)).collect();
    let mut groups = Vec::new();
    for way in [Search::by_substitution, Search::by_draws] {
        for members in &related {
            let available = members.iter().copied().filter(|&(column, _)| free[column]);
            if free[members[0].0]
                && let Some(proxies) = way(&search, available.take(MOST_NEIGHBOURS + 1).collect())
            {
                proxies.columns.iter().for_each(|&column| free[column] = false);
                groups.push(proxies);
            }
        }
    }
    groups
}

/// `seed`, and then the columns related to it, the closest first.
fn related(ranks: &[Ranks], seed: usize) -> Vec<Member> {
    let others = (0..ranks.len()).filter(|&column| column != seed);
    let mut members: Vec<Member> = others
        .map(|column| (column, ranks[seed].correlation(&ranks[column]).abs()))
        .filter(|&(_, correlation)| correlation >= RELATED)
        .collect();
    members.sort_by(|a, b| b.1.total_cmp(&a.1));
    members.insert(0, (seed, 1.0));
    members
}

struct Search<'a> {
    problem: &'a Problem,
    usage: Usage,
    ranks: &'a [Ranks],
    networks: Vec<&'a Network>,
}

impl Search<'_> {
    /// The largest group of the seed and its closest neighbours whose work one column can do.
    fn by_substitution(&self, mut members: Vec<Member>) -> Option<Proxies> {
        // What a second column must add to the log likelihood to earn its place, by Schwarz's criterion.
        let price = (self.problem.data.rows() as f64).ln() / 2.0;
        // A count can do all the work of a flag that it implies, but only by a shape that the likelihood never pays for.
        let seed = &self.ranks[members[0].0];
        members
            .retain(|&(column, correlation)| correlation >= CLOSE && self.ranks[column].is_as_fine_as(seed));
        while members.len() > 1 && members[..2].iter().all(|&(source, _)| self.cost(&members, source) > price)
        {
            members.truncate(2 * members.len() / 3);
        }
        if members.len() < 2 {
            return None;
        }
        let costs: Vec<f64> = parallel::map(&members, |&(source, _)| self.cost(&members, source));
        let alone = weights(&members, &costs, price);
        let belongs = |&((column, _), alone): &(Member, f64)| {
            column == members[0].0 || alone >= SLIGHT / 4.0 || self.usage.share(&[column]) >= 5.0 * SLIGHT
        };
        let (kept, alone): (Vec<Member>, Vec<f64>) =
            members.iter().copied().zip(alone).filter(belongs).unzip();
        group(&kept, alone)
    }

    /// The neighbours that the draws turn to when they do without the seed, if together they are sure.
    fn by_draws(&self, members: Vec<Member>) -> Option<Proxies> {
        let mut chosen = vec![members[0]];
        let mut covered = self.usage.share(&columns(&chosen));
        while covered < SURE {
            let with = |member: &Member| self.usage.share(&[columns(&chosen), vec![member.0]].concat());
            let shares =
                members.iter().filter(|it| self.usage.share(&[it.0]) < SURE).map(|it| (*it, with(it)));
            let (best, share) = shares.max_by(|a, b| a.1.total_cmp(&b.1))?;
            if share < covered + SLIGHT {
                return None;
            }
            chosen.push(best);
            covered = share;
        }
        group(&chosen, vec![0.0; chosen.len()])
    }

    fn cost(&self, members: &[Member], source: usize) -> f64 {
        let columns = columns(members);
        let draws: Vec<usize> =
            (0..self.networks.len()).filter(|&draw| self.usage.chance(draw, &columns) > 0.5).collect();
        let networks: Vec<&Network> =
            thinned(draws.len(), TRIAL_DRAWS).into_iter().map(|place| self.networks[draws[place]]).collect();
        substitute::cost(self.problem, &networks, &columns, source)
    }
}

/// For each member, the chance that it alone matters, from the log likelihood that it `costs` to use it alone.
fn weights(members: &[Member], costs: &[f64], price: f64) -> Vec<f64> {
    let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
    let odds: Vec<f64> = costs.iter().map(|cost| (TEMPER * (least - cost)).exp()).collect();
    let total: f64 = odds.iter().sum();
    let one_is_enough = 1.0 / (1.0 + (least - price).exp() / total);
    let identical = || members.iter().zip(&odds).filter(|((_, correlation), _)| *correlation >= IDENTICAL);
    let even = identical().map(|(_, odds)| odds).sum::<f64>() / identical().count() as f64;
    let weight = |(&(_, correlation), &odds): (&Member, &f64)| {
        let odds = if correlation >= IDENTICAL { (1.0 - DOUBT) * odds + DOUBT * even } else { odds };
        (one_is_enough * odds / total).min(1.0)
    };
    members.iter().zip(&odds).map(weight).collect()
}

fn columns(members: &[Member]) -> Vec<usize> {
    members.iter().map(|&(column, _)| column).collect()
}

fn group(members: &[Member], alone: Vec<f64>) -> Option<Proxies> {
    let correlation = members.iter().map(|&(_, correlation)| correlation).fold(1.0, f64::min);
    (members.len() > 1).then(|| Proxies { columns: columns(members), alone, correlation })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inclusion(draws: [&[usize]; 2], correlation: f64, costs: [f64; 2]) -> [f64; 2] {
        let (members, usage) = (
            [(0, 1.0), (1, correlation)],
            Usage(draws.map(|it| it.iter().map(|&column| (column, 1.0)).collect()).into()),
        );
        let mut inclusion = [0, 1].map(|column| usage.share(&[column]));
        group(&members, weights(&members, &costs, 3.5)).unwrap().share_out(&usage, &mut inclusion);
        inclusion.map(|it| (it * 10.0).round() / 10.0)
    }

    #[test]
    fn copies_share_evenly_whatever_the_chains_did() {
        for draws in [[&[0][..], &[0]], [&[0, 1], &[0, 1]], [&[0], &[1]]] {
            assert_eq!(inclusion(draws, 1.0, [0.0, 0.0]), [0.5, 0.5]);
        }
    }

    #[test]
    fn evidence_settles_it_unless_the_columns_are_nearly_identical() {
        assert_eq!(inclusion([&[0], &[0]], 0.95, [0.0, 40.0]), [1.0, 0.0]);
        assert_eq!(inclusion([&[0], &[0]], 0.999, [0.0, 40.0]), [0.9, 0.1]);
        assert_eq!(inclusion([&[0], &[0]], 0.95, [0.0, -40.0]), [0.0, 1.0]);
    }

    #[test]
    fn columns_that_are_both_needed_stay_certain() {
        assert_eq!(inclusion([&[0, 1], &[0, 1]], 0.999, [40.0, 40.0]), [1.0, 1.0]);
    }
}
