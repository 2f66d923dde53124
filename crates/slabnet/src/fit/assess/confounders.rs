//! The columns that go with a kept one.
//!
//! Selection drops a column that says little about the target, however much it says about a treatment, and the
//! treatment is then credited with its effect.

use slabnet_engine::{
    base::{data::span, parallel, random::random, sort::sortable, standard_normal},
    likelihood::Heads,
    posterior::{
        adjustment,
        ensemble::{Ensemble, thinned},
    },
};

use super::association::Keys;
use crate::{fit::Problem, model::ChainResult, options::Method};

const MEASURED_ROWS: usize = 2000;
/// The chance that a kept column is paired with any that is independent of it.
const FALSE_ALARMS: f64 = 0.01;
/// About a squared correlation. Below it, a dropped column moves an effect by under a third of its standard error.
const LEAST_SHARE: f64 = 0.01;
/// With this many rows for each regressor, useless ones widen an interval by a twentieth at most.
const ROWS_PER_TERM: usize = 10;
const MOST_COEFFICIENTS: usize = 256;
/// Chains count their streams up from zero, and the fit's shuffles down from the last.
const STREAM: u64 = 1 << 48;

/// How one column of `--keep` goes with the others.
struct Treatment {
    column: usize,
    /// For each column, the normal score of its association.
    scores: Vec<f64>,
    /// The columns that are clearly associated with it.
    confounders: Vec<usize>,
    /// Whether there are any, or the columns are so between them.
    is_confounded: bool,
}

/// What `contrast` needs to allow for the columns that go with a kept one.
pub(super) struct Confounding {
    /// For each draw, or none.
    adjustments: Vec<Vec<adjustment::Adjustment>>,
    /// Each kept column with each associated one that the adjustments leave out.
    unadjusted: Vec<[usize; 2]>,
}

impl Confounding {
    pub fn find(problem: &Problem, ensemble: &Ensemble) -> Self {
        let Problem { data, options, keep, .. } = problem;
        let treatments = treatments(problem);
        let columns = regression(problem, &treatments);
        let mut adjusted: Vec<usize> = treatments.iter().map(|it| it.column).collect();
        adjusted.retain(|column| columns.contains(column) && can_adjust(problem, *column));
        let adjust =
            || adjustment::draw(ensemble, data, (&adjusted, &columns), &mut random(options.seed, STREAM));
        let adjustments = (!adjusted.is_empty()).then(adjust).flatten().unwrap_or_default();
        let is_adjusted = |&[own, other]: &[usize; 2]| {
            !adjustments.is_empty() && adjusted.contains(&own) && columns.contains(&other)
        };
        let pairs = treatments.iter().flat_map(|it| it.confounders.iter().map(|&other| [it.column, other]));
        let unadjusted = pairs.filter(|pair| !keep.contains(&pair[1]) && !is_adjusted(pair)).collect();
        Self { adjustments, unadjusted }
    }

    /// Gives each chain the adjustments of its draws, and gives back the pairs that they leave out.
    pub fn share_out(self, chains: &mut [ChainResult]) -> Vec<[usize; 2]> {
        let mut adjustments = self.adjustments.into_iter();
        for result in chains {
            result.adjustments = adjustments.by_ref().take(result.chain.draws.len()).collect();
        }
        self.unadjusted
    }
}

/// The step takes rows to be independent given a draw of the posterior, and knows of no constraint.
fn can_adjust(Problem { options, encoder, .. }: &Problem, column: usize) -> bool {
    let name = &encoder.features[column].name;
    matches!(options.method(), Method::Sample | Method::Exact)
        && options.group.is_empty()
        && !options.increasing.iter().chain(&options.decreasing).any(|it| it == name)
}

/// The columns of `--keep` that are confounded.
fn treatments(problem: &Problem) -> Vec<Treatment> {
    let Problem { data, encoder, options, keep, .. } = problem;
    let measured = thinned(data.rows(), MEASURED_ROWS);
    let rows = measured.len();
    let ranks = |column: usize| Keys::new(problem, column, &measured).ranks();
    let kept = keep.iter().filter(|&&column| options.keep.contains(&encoder.features[column].name));
    let kept: Vec<_> = kept.map(|&column| (column, ranks(column))).collect();
    if kept.is_empty() {
        return Vec::new();
    }
    let tests = |other: usize| {
        let own = ranks(other);
        let test =
            |(column, ranks): &(usize, _)| if *column == other { (0.0, 0.0) } else { own.chi_squared(ranks) };
        kept.iter().map(test).collect::<Vec<_>>()
    };
    let tests: Vec<_> = parallel::map(0..data.columns(), tests);
    let is_clear = |test: (f64, f64), alarms: f64| {
        normal_score(test) > -standard_normal::score(alarms) && test.0 - test.1 > LEAST_SHARE * rows as f64
    };
    let treatment = |(at, &(column, _)): (usize, &(usize, _))| {
        let confounders =
            (0..data.columns()).filter(|&it| is_clear(tests[it][at], FALSE_ALARMS / data.columns() as f64));
        let confounders: Vec<usize> = confounders.collect();
        let free = (0..data.columns()).filter(|other| !keep.contains(other)).map(|other| tests[other][at]);
        let together = free.fold((0.0, 0.0), |sum, test| (sum.0 + test.0, sum.1 + test.1));
        let is_confounded =
            confounders.iter().any(|other| !keep.contains(other)) || is_clear(together, FALSE_ALARMS);
        Treatment {
            column,
            scores: tests.iter().map(|it| normal_score(it[at])).collect(),
            confounders,
            is_confounded,
        }
    };
    kept.iter().enumerate().map(treatment).filter(|it| it.is_confounded).collect()
}

/// Wilson and Hilferty's normal score of a chi-squared variable.
fn normal_score((statistic, freedom): (f64, f64)) -> f64 {
    let variance = 2.0 / (9.0 * freedom);
    if freedom > 0.0 { ((statistic / freedom).cbrt() - 1.0 + variance) / variance.sqrt() } else { f64::MIN }
}

/// The `treatments`, and then the columns most associated with one, as far as the rows can bear them.
fn regression(Problem { data, heads, .. }: &Problem, treatments: &[Treatment]) -> Vec<usize> {
    let priority = |column: usize| {
        let of = |it: &Treatment| if it.column == column { f64::MAX } else { it.scores[column] };
        treatments.iter().map(of).fold(f64::MIN, f64::max)
    };
    let mut columns: Vec<usize> = (0..data.columns()).collect();
    columns.sort_by_cached_key(|&it| sortable(-priority(it)));
    let mut room = (data.rows() / ROWS_PER_TERM).min(MOST_COEFFICIENTS / Heads::new(heads).means().count());
    columns.retain(|&column| {
        let terms: usize = data.inputs[span(&data.inputs, column)].iter().map(adjustment::terms).sum();
        room.checked_sub(terms).map(|left| room = left).is_some()
    });
    columns
}
