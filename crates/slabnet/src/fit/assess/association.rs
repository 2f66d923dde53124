//! How closely one column follows another.

use slabnet_engine::base::{data::span, sort::sortable};

use crate::{encode::Transform, fit::Problem};

/// Categories are compared only with columns of at most this many values.
const MOST_VALUES: usize = 64;

/// One column on some rows of a table, as a number per row that is equal where the cells are.
pub(super) struct Keys {
    /// Infinite for a blank.
    values: Vec<f32>,
    /// Whether their order means nothing.
    nominal: bool,
}

/// A column in the form in which it is quick to compare.
pub(super) struct Ranks {
    /// Centred, and of length one. Empty for categories.
    ranks: Vec<f32>,
    /// The position of each row's value among the `distinct` ones.
    codes: Vec<usize>,
    distinct: usize,
}

impl Keys {
    pub fn new(Problem { encoder, data, .. }: &Problem, column: usize, rows: &[usize]) -> Self {
        let feature = &encoder.features[column];
        let mut values = vec![0.0; rows.len()];
        for (transform, input) in feature.signals[0].inputs.iter().zip(span(&data.inputs, column)) {
            for (key, cell) in values.iter_mut().zip(rows.iter().map(|&row| data.x.column(input)[row])) {
                match transform {
                    Transform::Scaled { .. } | Transform::Level { .. } => *key = cell,
                    Transform::Blank { .. } if cell > 0.0 => *key = f32::INFINITY,
                    Transform::OneHot { level, .. } if cell > 0.0 => *key = (level + 1) as f32,
                    _ => {}
                }
            }
        }
        Self { values, nominal: feature.levels().is_some_and(|levels| levels.known.len() > 2) }
    }

    pub fn of_numbers(values: &[f32]) -> Self {
        Self { values: values.into(), nominal: false }
    }

    pub fn ranks(&self) -> Ranks {
        let rows = self.values.len();
        let (mut ranks, mut codes, mut distinct, mut below) = (vec![0.0; rows], vec![0; rows], 0, 0);
        let mut order: Vec<usize> = (0..rows).collect();
        order.sort_by_cached_key(|&it| sortable(self.values[it]));
        for ties in order.chunk_by(|&a, &b| self.values[a] == self.values[b]) {
            for &row in ties {
                (ranks[row], codes[row]) = ((2 * below + ties.len()) as f32 - rows as f32, distinct);
            }
            (below, distinct) = (below + ties.len(), distinct + 1);
        }
        let length = ranks.iter().map(|rank| rank * rank).sum::<f32>().sqrt().max(1.0);
        let ranks = if self.nominal { Vec::new() } else { ranks.iter().map(|rank| rank / length).collect() };
        Ranks { ranks, codes, distinct }
    }
}

impl Ranks {
    /// Spearman's correlation. With categories, it is the lesser of Goodman and Kruskal's two lambdas.
    pub fn correlation(&self, other: &Self) -> f64 {
        if self.ranks.is_empty() || other.ranks.is_empty() {
            let most = MOST_VALUES.min(self.codes.len() / 8);
            let comparable = self.distinct.max(other.distinct) <= most;
            return if comparable { self.lambda(other).min(other.lambda(self)) } else { 0.0 };
        }
        f64::from(self.ranks.iter().zip(&other.ranks).map(|(a, b)| a * b).sum::<f32>()).clamp(-1.0, 1.0)
    }

    /// Pearson's statistic for the table of the two columns' categories or quarters, and its degrees of freedom.
    pub fn chi_squared(&self, other: &Self) -> (f64, f64) {
        let (mut joint, mut margins) = (vec![0.0; MOST_VALUES * MOST_VALUES], [[0.0; MOST_VALUES]; 2]);
        for (own, others) in self.bins().zip(other.bins()) {
            joint[own * MOST_VALUES + others] += 1.0;
            margins[0][own] += 1.0;
            margins[1][others] += 1.0;
        }
        let share = |(at, &count): (usize, &f64)| {
            count * count / (margins[0][at / MOST_VALUES] * margins[1][at % MOST_VALUES])
        };
        let total: f64 = joint.iter().enumerate().filter(|(_, count)| **count > 0.0).map(share).sum();
        let freedom = margins.iter().map(|counts| counts.iter().filter(|&&it| it > 0.0).count() - 1);
        (self.codes.len() as f64 * (total - 1.0), freedom.product::<usize>() as f64)
    }

    /// Each row's category, with the last ones pooled, or else the quarter that its rank lies in.
    fn bins(&self) -> impl Iterator<Item = usize> {
        let (mut counts, mut below) = (vec![0; self.distinct], 0);
        self.codes.iter().for_each(|&code| counts[code] += 1);
        let bin = |(code, count): (usize, usize)| {
            below += count;
            if self.ranks.is_empty() {
                code.min(MOST_VALUES - 1)
            } else {
                2 * (2 * below - count) / self.codes.len()
            }
        };
        let bins: Vec<usize> = counts.into_iter().enumerate().map(bin).collect();
        self.codes.iter().map(move |&code| bins[code])
    }

    /// The share of wrong guesses at this column that knowing `other` saves.
    fn lambda(&self, other: &Self) -> f64 {
        let (mut joint, mut alone) =
            (vec![0_u32; self.distinct * other.distinct], vec![0_u32; self.distinct]);
        for (&own, &known) in self.codes.iter().zip(&other.codes) {
            joint[known * self.distinct + own] += 1;
            alone[own] += 1;
        }
        let hits = |counts: &[u32]| f64::from(counts.iter().copied().max().unwrap_or(0));
        let informed: f64 = joint.chunks_exact(self.distinct).map(hits).sum();
        (informed - hits(&alone)) / (self.codes.len() as f64 - hits(&alone)).max(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(nominal: bool, value: impl Fn(usize) -> f32) -> Keys {
        Keys { values: (0..60).map(value).collect(), nominal }
    }

    #[test]
    fn a_falling_function_of_a_column_follows_it() {
        let column = keys(false, |row| (row * 7 % 20) as f32);
        let source = keys(false, |row| (-column.values[row]).exp());
        assert!(column.ranks().correlation(&source.ranks()) < -0.9999);
    }

    #[test]
    fn the_chi_squared_statistic_counts_quarters_and_categories() {
        let (number, thirds) =
            (keys(false, |row| row as f32).ranks(), keys(true, |row| (row % 3) as f32).ranks());
        let halves = keys(false, |row| f32::from(row < 30)).ranks();
        for ((found, freedom), expected) in
            [(number.chi_squared(&halves), (60.0, 3.0)), (thirds.chi_squared(&number), (0.0, 6.0))]
        {
            assert!((found - expected.0).abs() < 1e-9 && freedom == expected.1, "{found} on {freedom}");
        }
    }

    #[test]
    fn a_recoded_category_follows_it_and_an_unrelated_one_does_not() {
        let column = keys(true, |row| (row % 3) as f32);
        let (recoded, unrelated) =
            (keys(false, |row| [5.0, 9.0, 1.0][row % 3]), keys(true, |row| (row % 4) as f32));
        assert_eq!(column.ranks().correlation(&recoded.ranks()), 1.0);
        assert_eq!(column.ranks().correlation(&unrelated.ranks()), 0.0);
    }
}
