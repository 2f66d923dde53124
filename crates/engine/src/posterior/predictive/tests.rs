//! Each predictive distribution against slow sums of its own exact density.

use super::*;
use crate::{
    base::random::random,
    likelihood::{Likelihood::*, Support},
};

const COUNTS: Likelihood = NegativeBinomial { least_shape: 0.01 };
const STRETCHED: Calibration = Calibration { body: 1.2, tail: 0.8, noise: 1.5, rows: 100 };

/// Draws whose outputs scatter around `center` with the sd `scatter`.
fn scattered(likelihood: Likelihood, calibration: Calibration, center: &[f64], scatter: f64) -> Predictive {
    let mut random = random(4, 0);
    let mut draw = || center.iter().map(|x| x + scatter * random.sample::<f64, _>(StandardNormal)).collect();
    let draws: Vec<Vec<f64>> = (0..37).map(|_| draw()).collect();
    let mut predictive = Predictive::new(likelihood, calibration);
    predictive.set(draws.iter().map(Vec::as_slice), 0.1);
    predictive
}

fn cases(calibration: Calibration) -> Vec<Predictive> {
    let cases: [(Likelihood, &[f64], f64); 10] = [
        (Gaussian { sd: 0.3 }, &[5.0], 0.5),
        (Normal { floor: 0.05 }, &[-2.0, -1.0], 0.3),
        (Mixture { floor: 0.05 }, &[1.0, -1.5, 3.0, -0.5, 1.5], 0.2),
        (Poisson, &[0.5], 0.2),
        (COUNTS, &[3.0, -1.0], 0.15),
        (COUNTS, &[6.6, -3.0], 0.05),
        (Gamma, &[0.5, -2.5, 0.7, -2.0, 1.5], 0.1),
        (Gamma, &[0.5, -7.0, 0.0, -7.0, 0.0], 0.02),
        (Hurdle, &[0.5, -0.4, -1.0, 0.2, -2.0, 0.0], 0.1),
        (Tweedie { log_rate: 0.0 }, &[-1.2, 0.3, 0.0, -1.0, -0.8], 0.1),
    ];
    cases.map(|(likelihood, center, scatter)| scattered(likelihood, calibration, center, scatter)).into()
}

/// Points that span the distribution, the width that each stands for, and the probability of each.
fn masses(predictive: &Predictive) -> (Vec<(f64, f64)>, f64) {
    let [low, high] = [1e-7, 1.0 - 1e-7].map(|level| predictive.quantile(level));
    let whole = predictive.likelihood.is_count();
    let step = if whole { 1.0 } else { (high - low) / 3000.0 };
    let points =
        (0..=((high - low) / step) as usize).map(|at| low + step * (at as f64 + 0.5 * f64::from(!whole)));
    let atom = (predictive.likelihood.support() == Support::NonNegative)
        .then(|| (0.0, predictive.log_density(0.0).exp()));
    (atom.into_iter().chain(points.map(|y| (y, step * predictive.log_density(y).exp()))).collect(), step)
}

#[test]
fn the_cdf_and_crps_agree_with_sums_of_the_density() {
    for predictive in cases(Calibration::default()).into_iter().chain(cases(STRETCHED)) {
        let (name, (masses, step)) = (predictive.likelihood, masses(&predictive));
        let mut total = 0.0;
        for &(y, mass) in &masses {
            total += mass;
            let end = if name.is_count() || y == 0.0 { y } else { y + 0.5 * step };
            assert!((predictive.cdf(end) - total).abs() < 3e-3, "{name:?} at {y}");
        }
        for y in [predictive.quantile(0.3), predictive.quantile(0.97), 3.0 * predictive.quantile(0.999)] {
            // Twice the pinball loss, averaged over the levels.
            let (mut level, mut slow) = (0.0, 0.0);
            for &(x, mass) in &masses {
                slow += 2.0 * mass * (f64::from(x > y) - level - 0.5 * mass) * (x - y);
                level += mass;
            }
            let fast = predictive.crps(y);
            assert!((fast / slow - 1.0).abs() < 5e-3, "{name:?} at {y}: {fast} and {slow}");
        }
    }
}

#[test]
fn the_two_standard_deviations_make_up_the_variance() {
    for predictive in cases(Calibration::default()) {
        let (masses, _) = masses(&predictive);
        let mean: f64 = masses.iter().map(|(y, mass)| y * mass).sum();
        let sd = masses.iter().map(|(y, mass)| (y - mean).powi(2) * mass).sum::<f64>().sqrt();
        assert!((predictive.mean() - mean).abs() < 1e-3 * sd, "{:?}", predictive.likelihood);
        let noise = predictive.average(|draw| draw.variance).sqrt();
        assert!((predictive.sd_model().hypot(noise) / sd - 1.0).abs() < 1e-3);

        // Where the draws agree, their median noise is the whole of the spread.
        let mut single = Predictive::new(predictive.likelihood, Calibration::default());
        single.set([&predictive.outputs[..]], 0.1);
        let squares = self::masses(&single).0.into_iter().map(|(y, mass)| (y - single.mean()).powi(2) * mass);
        assert!((single.sd_noise() / squares.sum::<f64>().sqrt() - 1.0).abs() < 1e-3);
    }
}

#[test]
fn neither_a_rare_wide_part_nor_a_few_wild_draws_inflate_the_noise() {
    let sd_noise = |likelihood, draws: [[f64; 5]; 3]| {
        let mut predictive = Predictive::new(likelihood, Calibration::default());
        predictive.set(draws.iter().map(|draw| &draw[..]), 0.0);
        predictive.sd_noise()
    };
    let (rare, wild) = ([0.0, -4.0, 2.0, 2.0, -7.0], [0.0, -4.0, 2.0, 2.0, 0.0]);
    assert!((sd_noise(Mixture { floor: 0.0 }, [rare, wild, rare]).ln() + 4.0).abs() < 0.01);
    assert!((sd_noise(Gamma, [rare, wild, rare]).ln() + 2.0).abs() < 0.01);
}

#[test]
fn quantiles_match_a_bisection_even_across_gaps_and_spikes() {
    let mut all = cases(STRETCHED);
    let plain = Calibration::default();
    all.push(scattered(Gaussian { sd: 1e-3 }, plain, &[1e4], 10.0));
    all.push(scattered(Mixture { floor: 1e-4 }, plain, &[0.0, -7.0, 50.0, 0.0, 2.0], 2.0));
    all.push(scattered(Gamma, plain, &[0.0, 1.5, 0.0, 0.0, 0.0], 1.0));
    all.push(scattered(COUNTS, plain, &[15.0, 0.0], 1.0));
    for predictive in all {
        let sd = predictive.sd_model().hypot(predictive.sd_noise());
        for level in [1e-4, 0.05, 0.31, 0.5, 0.77, 0.95, 0.9999] {
            let (mut low, mut high) = (-1e12, 1e12);
            for _ in 0..120 {
                let middle = 0.5 * (low + high);
                *(if predictive.cdf(middle) < level { &mut low } else { &mut high }) = middle;
            }
            let fast = predictive.quantile(level);
            assert!(
                (fast - high).abs() < 1e-4 * sd,
                "{:?} {level}: {fast} and {high}",
                predictive.likelihood
            );
        }
    }
}

#[test]
fn samples_follow_the_distribution() {
    let mut all = cases(STRETCHED);
    all.push(scattered(Softmax { classes: 3 }, Calibration::default(), &[0.0, 1.0, -1.0], 1.0));
    let (random, count) = (&mut random(5, 0), 2000);
    for predictive in all {
        let y = predictive.quantile(0.7);
        let share = (0..count).filter(|_| predictive.sample(random) <= y).count() as f64 / count as f64;
        let level = predictive.cdf(y);
        assert!((share - level).abs() < 4.5 * (level * (1.0 - level) / count as f64).sqrt());
    }
}

#[test]
fn the_noise_factor_widens_a_likelihood_that_has_no_noise_output() {
    for likelihood in [Gaussian { sd: 0.3 }, Poisson] {
        let [plain, wide] =
            [Calibration::default(), STRETCHED].map(|c| scattered(likelihood, c, &[2.0], 0.1));
        assert!((wide.sd_noise() / plain.sd_noise() - 1.5).abs() < 1e-6 && wide.mean() == plain.mean());
    }
}

#[test]
fn class_probabilities_are_averaged_over_draws() {
    let mut predictive = Predictive::new(Bernoulli, Calibration::default());
    predictive.set([&[0.0][..], &[3.0_f64.ln()]], 0.0);
    assert!((predictive.probabilities()[1] - 0.625).abs() < 1e-12);
    assert!((predictive.log_density(0.0) - 0.375_f64.ln()).abs() < 1e-12);
}

fn learned(model: &Predictive, truth: &Predictive, rows: usize) -> Calibration {
    let random = &mut random(6, 0);
    Calibration::learn(&(0..rows).map(|_| (model.place(truth.sample(random)), 1.0)).collect::<Vec<_>>())
}

#[test]
fn calibration_finds_a_wrong_width_and_leaves_a_right_one_alone() {
    let gaussian = |sd| scattered(Gaussian { sd }, Calibration::default(), &[0.0], 0.0);
    for sd in [0.6, 1.7] {
        let found = learned(&gaussian(1.0), &gaussian(sd), 4000);
        assert!((found.body / f64::from(sd)).ln().abs() < 4.0 * 0.89 / 4000_f64.sqrt(), "{found:?}");
        assert!((found.tail / f64::from(sd)).ln().abs() < 4.0 * 4.0 / 4000_f64.sqrt(), "{found:?}");
    }
    // Nine rows in ten are zero here, so ties must be broken evenly.
    let sparse = scattered(Poisson, Calibration::default(), &[-2.4], 0.0);
    let found = learned(&sparse, &sparse, 4000);
    assert!(found.body.ln().abs() < 0.05 && found.tail.ln().abs() < 0.2, "{found:?}");
    assert_eq!(learned(&gaussian(1.0), &gaussian(2.0), 10), Calibration::default());
}

#[test]
fn a_narrowing_needs_more_evidence_than_a_widening() {
    let model = scattered(Gaussian { sd: 1.0 }, Calibration::default(), &[0.0], 0.0);
    // The scores of a hundred rows lie at the quantiles of a normal distribution with this sd.
    let body = |sd: f64| {
        let score = |row: u32| sd * crate::base::standard_normal::score((f64::from(row) + 0.5) / 100.0);
        Calibration::learn(&Vec::from_iter((0..100).map(|row| (model.place(score(row)), 1.0)))).body
    };
    assert!(body(1.17) > 1.05 && body(1.0 / 1.17) == 1.0 && body(0.6) < 0.7);
}

#[test]
fn more_chains_relieve_a_modest_widening_but_not_a_large_one() {
    let body = |body, times| Calibration { body, ..Calibration::default() }.for_more_chains(times).body;
    assert_eq!([body(1.3, 1.0), body(0.5, 1.0), body(1.0, 4.0)], [1.3, 0.5, 1.0]);
    assert!((1.0..1.1).contains(&body(1.3, 4.0)) && body(3.0, 4.0) > 2.0 && body(0.5, 4.0) < 0.5);
}

#[test]
fn a_huge_calibration_leaves_quantiles_near_the_draws() {
    let huge = Calibration { body: 8.0, tail: 10.0, ..Calibration::default() };
    let predictive = scattered(Normal { floor: 0.0 }, huge, &[0.0, 0.0], 0.0);
    assert!((predictive.quantile(0.999) - 9.1).abs() < 0.01 && predictive.crps(0.0) < 9.0);
}
