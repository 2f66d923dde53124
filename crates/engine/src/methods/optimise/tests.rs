//! Each route against the exact answer for a linear model with known noise.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use faer::{Mat, Side, linalg::solvers::DenseSolveCore};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Route, Settings, Spike, abc, average, dropout, em, run};
use crate::{
    base::random::random,
    prior::blueprint::{Basis, Blueprint, Destination, Role},
    train::schedule::{Effort, Watch},
};

use crate::{
    base::data::{Data, Matrix},
    likelihood::Likelihood,
    network::Network,
    posterior::diagnostics::{mean, standard_error, variance},
    prior::{
        Architecture,
        default::{DefaultPrior, Inclusion},
        variant::{Law, Variant},
    },
};

const ROWS: usize = 256;
const HEADS: [Likelihood; 1] = [Likelihood::Gaussian { sd: 1.0 }];
const RATE: f64 = 0.3;
const SPIKED: Law = Law::Spiked(Inclusion::Fixed(RATE as f32));

/// A regression, with the sums that its posterior depends on.
struct Linear {
    data: Data,
    gram: Mat<f64>,
    moments: Vec<f64>,
}

impl Linear {
    fn new(x: Matrix, truth: &[f32], mut noise: impl FnMut(usize) -> f32) -> Self {
        let y = Matrix::from_fn(ROWS, 1, |row, _| {
            x.row(row).zip(truth).map(|(x, b)| x * b).sum::<f32>() + noise(row)
        });
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum();
        let gram = Mat::from_fn(truth.len(), truth.len(), |a, b| dot(x.column(a), x.column(b)));
        let moments = (0..truth.len()).map(|column| dot(x.column(column), y.column(0))).collect();
        Self { data: Data::numeric(x, y), gram, moments }
    }

    /// Gaussian columns that are correlated with one another.
    fn correlated(truth: &[f32]) -> Self {
        let mut random = random(1, 0);
        let shared: Vec<f32> = (0..ROWS).map(|_| random.sample(StandardNormal)).collect();
        let cell = |row: usize, _| 0.5 * shared[row] + random.sample::<f32, _>(StandardNormal);
        Self::new(Matrix::from_fn(ROWS, truth.len(), cell), truth, |_| random.sample(StandardNormal))
    }

    /// Walsh functions, whose least-squares coefficients are exactly `truth`. The posterior factorises.
    fn orthogonal(truth: &[f32]) -> Self {
        let walsh =
            |row: usize, order: usize| if (row & order).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 };
        Self::new(Matrix::from_fn(ROWS, truth.len(), |row, column| walsh(row, column + 1)), truth, |row| {
            walsh(row, 31)
        })
    }

    /// The minimiser of the loss plus `ridge(j)` · w² / 2 + `tilt(j)` · w for each j of `support`, the rest
    /// being zero; and the log evidence for that support, if the ridge is the prior.
    fn solve(
        &self,
        support: &[usize],
        ridge: impl Fn(usize) -> f64,
        tilt: impl Fn(usize) -> f64,
    ) -> (Vec<f64>, f64) {
        let cell = |a: usize, b: usize| {
            self.gram[(support[a], support[b])] + if a == b { ridge(support[a]) } else { 0.0 }
        };
        let factor = Mat::from_fn(support.len(), support.len(), cell).llt(Side::Lower).unwrap();
        let (inverse, mut solution, mut evidence) = (factor.inverse(), vec![0.0; self.moments.len()], 0.0);
        for (a, &column) in support.iter().enumerate() {
            let terms = support
                .iter()
                .enumerate()
                .map(|(b, &other)| inverse[(a, b)] * (self.moments[other] - tilt(other)));
            solution[column] = terms.sum();
            evidence += 0.5 * solution[column] * self.moments[column] - factor.L()[(a, a)].ln();
        }
        (solution, evidence)
    }

    /// The most probable support under the spike and slab, by trying all that are not empty.
    fn best_support(&self) -> Vec<usize> {
        let columns = self.moments.len();
        let supports =
            (1..1_usize << columns).map(|set| (0..columns).filter(|at| set >> at & 1 == 1).collect());
        let log_posterior = |support: &Vec<usize>| {
            self.solve(support, |_| 1.0, |_| 0.0).1 + support.len() as f64 * (RATE / (1.0 - RATE)).ln()
        };
        supports.max_by(|a, b| log_posterior(a).total_cmp(&log_posterior(b))).unwrap()
    }

    /// Settings for one link from each column, with the law `link`, times a `factor` of its own.
    fn settings(&self, route: Route, link: Law, factor: Option<(Role, Law)>) -> Settings {
        let columns = self.moments.len();
        let input_nodes = (0..columns).map(|input| (input, Basis::Plain)).collect();
        let mut blueprint = Blueprint { input_nodes, centres: vec![0.0], ..Blueprint::default() };
        for source in 0..columns {
            let factor = factor.map(|(role, _)| blueprint.add_factor(role));
            // Unlike links, knots all start in play.
            blueprint.add_group(
                Destination::Links { source, nodes: columns..columns + 1 },
                Role::Knot,
                1.0,
                factor,
            );
        }
        let mut prior = DefaultPrior::new(&self.data, &HEADS, &Architecture::default());
        (prior.blueprint, prior.gates) = (blueprint.finish(), Vec::new());
        let variant = Variant::new(prior, |role| factor.filter(|it| it.0 == role).map_or(link, |it| it.1));
        let draws = if route.finds_modes() { 1 } else { 200 };
        Settings { route, variant, folds: 1, starts: 1, power: 1.0, steps: 6000, batch: ROWS, draws }
    }

    /// For each column, a statistic of its coefficient over the draws of each of `chains`.
    fn by_chain(&self, settings: &Settings, chains: usize) -> Vec<Vec<Vec<f64>>> {
        let chains: Vec<_> =
            (0..chains).map(|index| run(&self.data, &HEADS, settings, 7, index, &())).collect();
        let coefficient = |network: &Network, column: usize| {
            network.evaluate(&(0..self.moments.len()).map(|at| f64::from(at == column)).collect::<Vec<_>>())
                [0]
        };
        let of_column = |column| {
            chains
                .iter()
                .map(|it| it.draws.iter().map(|draw| coefficient(&draw.network, column)).collect())
                .collect()
        };
        (0..self.moments.len()).map(of_column).collect()
    }
}

/// Checks a statistic, averaged over chains, against its Monte Carlo error and an allowance for bias.
#[track_caller]
fn assert_near(chains: &[Vec<f64>], statistic: impl Fn(&[f64]) -> f64, exact: f64, bias: f64) {
    let estimates: Vec<f64> = chains.iter().map(|draws| statistic(draws)).collect();
    let (estimate, error) = (mean(&estimates), standard_error(&estimates));
    assert!((estimate - exact).abs() <= 4.0 * error + bias, "{estimate} ± {error} against {exact}");
}

const SPARSE: [f32; 6] = [1.0, 0.0, -0.7, 0.0, 0.0, 0.5];

#[test]
fn em_finds_the_mode_on_the_most_probable_support() {
    let linear = Linear::correlated(&SPARSE);
    let support = linear.best_support();
    let slab = f64::from(em::SLAB);
    let ridge = linear.solve(&support, |_| slab, |_| 0.0).0;
    let lasso = linear.solve(&support, |_| 0.0, |column| slab * f64::from(SPARSE[column].signum())).0;
    for (spike, exact) in [(Spike::Gaussian, ridge), (Spike::Laplace, lasso)] {
        let found = linear.by_chain(&linear.settings(Route::Em(spike), SPIKED, None), 1);
        for (found, exact) in found.iter().map(|chains| chains[0][0]).zip(exact) {
            // The slab's penalty alone moves a coefficient by about 1e-3.
            assert!(
                (found - exact).abs() < 3e-4 && (found == 0.0) == (exact == 0.0),
                "{spike:?}: {found}, {exact}"
            );
        }
    }
}

#[test]
fn the_bootstrap_has_the_mean_and_the_spread_of_the_posterior() {
    let truth = [1.0, 0.0, -0.8];
    let linear = Linear::orthogonal(&truth);
    let settings =
        Settings { steps: 1000, ..linear.settings(Route::Bootstrap(Spike::Gaussian), SPIKED, None) };
    let found = linear.by_chain(&settings, 200);
    let precision = ROWS as f64 + f64::from(em::SLAB);
    for column in [0, 2] {
        let exact = linear.moments[column] / precision;
        assert_near(&found[column], mean, exact, 0.0);
        assert_near(&found[column], |draw| (draw[0] - exact).powi(2), 1.0 / precision, 0.0);
    }
    let exact = inclusion(0.0);
    assert_near(&found[1], |draw| f64::from(draw[0] != 0.0), exact, exact);
}

/// The posterior probability of the slab for an orthogonal column with this `moment`.
fn inclusion(moment: f64) -> f64 {
    let precision = ROWS as f64 + 1.0;
    let odds = RATE / (1.0 - RATE) * (0.5 * moment * moment / precision).exp() / precision.sqrt();
    odds / (1.0 + odds)
}

#[test]
fn vb_is_exact_where_the_posterior_factorises() {
    let linear = Linear::orthogonal(&[0.8, 0.2, -0.16, 0.0]);
    let found = linear.by_chain(&linear.settings(Route::Vb, SPIKED, None), 16);
    let precision = ROWS as f64 + 1.0;
    for (chains, &moment) in found.iter().zip(&linear.moments) {
        let share_live =
            |draws: &[f64]| draws.iter().filter(|&&it| it != 0.0).count() as f64 / draws.len() as f64;
        // A probability that dips under 0.01 is cut to zero.
        assert_near(chains, share_live, inclusion(moment), 0.01);
        assert_near(chains, mean, inclusion(moment) * moment / precision, 0.0);
    }
    assert_near(&found[0], variance, 1.0 / precision, 0.0);
}

#[test]
fn the_horseshoe_is_near_its_posterior_mean_or_prunes() {
    let linear = Linear::orthogonal(&[2.0, -0.6, 0.25, 0.05]);
    let settings = linear.settings(Route::Horseshoe, Law::Normal, Some((Role::Scale, Law::LogHalfCauchy)));
    let found = linear.by_chain(&settings, 8);
    // A weight within one sd of zero loses its unit.
    assert_near(&found[3], mean, 0.0, 0.0);
    for (chains, &moment) in found[..3].iter().zip(&linear.moments) {
        let (mut total, mut first_moment) = (0.0, 0.0);
        for log_scale in (-1200..1200).map(|step| f64::from(step) / 100.0) {
            let precision = ROWS as f64 + (-2.0 * log_scale).exp();
            let log_evidence = 0.5 * moment * moment * (1.0 / precision - 1.0 / ROWS as f64) - log_scale;
            let weight = log_evidence.exp() / precision.sqrt() / log_scale.cosh();
            (total, first_moment) = (total + weight, first_moment + weight * moment / precision);
        }
        // The mean field is an approximation here: allow half a posterior sd.
        assert_near(chains, mean, first_moment / total, 0.5 / (ROWS as f64).sqrt());
    }
}

#[test]
fn dropout_on_a_linear_model_is_a_ridge() {
    let linear = Linear::correlated(&[1.0, -1.0, 0.5]);
    let odds = f64::from(dropout::RATE / (1.0 - dropout::RATE));
    let exact = linear.solve(&[0, 1, 2], |column| 1.0 + odds * linear.gram[(column, column)], |_| 0.0).0;
    let settings = linear.settings(Route::Dropout, Law::Normal, Some((Role::Switch, Law::Mask)));
    for (chains, exact) in linear.by_chain(&settings, 16).iter().zip(exact) {
        assert_near(chains, mean, exact, 0.0);
    }
}

#[test]
fn widths_are_drawn_from_a_poisson_without_its_zero() {
    let mut random = random(3, 0);
    for rate in [1e-9, 0.5, 4.0] {
        let draws: Vec<_> =
            (0..4000).map(|_| vec![abc::positive_poisson(rate, &mut random) as f64]).collect();
        assert_near(&draws, mean, -rate / (-rate).exp_m1(), 1e-6);
    }
}

#[test]
fn joined_networks_give_the_mean_of_their_outputs() {
    let Linear { data, .. } = Linear::correlated(&SPARSE);
    let settings = Settings {
        steps: 40,
        ..Settings::new(&data, &HEADS, Route::Vb, Effort::Quick, &Architecture::default())
    };
    let draws = run(&data, &HEADS, &settings, 0, 0, &()).draws;
    let joined = average(&draws[..3].iter().collect::<Vec<_>>()).network;
    assert!(joined.is_valid(&data.inputs));
    for row in 0..10 {
        let inputs: Vec<f64> = data.x.row(row).map(f64::from).collect();
        let outputs: Vec<f64> = draws[..3].iter().map(|draw| draw.network.evaluate(&inputs)[0]).collect();
        assert!((joined.evaluate(&inputs)[0] - mean(&outputs)).abs() < 1e-5);
    }
}

/// Stops a chain once it has been asked this many times.
struct Patience(AtomicUsize);

impl Watch for Patience {
    fn stopped(&self) -> bool {
        self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err()
    }
}

#[test]
fn only_the_first_chain_keeps_a_half_fitted_draw() {
    let Linear { data, .. } = Linear::correlated(&SPARSE);
    for route in [Route::Bootstrap(Spike::Laplace), Route::Vb, Route::Horseshoe, Route::Dropout] {
        let settings = Settings::new(&data, &HEADS, route, Effort::Quick, &Architecture::default());
        for (index, blocks) in [(0, 0), (0, 2), (1, 2)] {
            let chain = run(&data, &HEADS, &settings, 0, index, &Patience(blocks.into()));
            assert!(chain.unseen.is_empty() && chain.draws.is_empty() == (index > 0), "{route:?}");
            assert!(chain.draws.iter().all(|draw| draw.network.is_valid(&data.inputs)), "{route:?}");
        }
    }
}
