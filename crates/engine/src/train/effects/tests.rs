//! The choice of main effects against importance sampling from the prior, under a loss that is not quadratic.

use rand::RngExt;

use super::*;
use crate::{
    base::{data::Matrix, random::random},
    posterior::diagnostics::Trace,
    prior::{
        Architecture,
        blueprint::{Assembly, Role},
        rates,
    },
};

const ROWS: usize = 8;
const HEADS: [Likelihood; 1] = [Likelihood::Poisson];

/// The network of the effects and the intercept alone.
fn network(prior: &DefaultPrior, values: &[f32]) -> Network {
    let mut assembly = Assembly::default();
    let counts = |it: usize| prior.blueprint.roles[it] == Role::Effect || it == prior.effects.intercepts[0];
    assembly.build(&prior.blueprint, |parameter| values[parameter] != 0.0 && counts(parameter));
    assembly.set(&prior.blueprint, &assembly.gather(values));
    assembly.network
}

#[test]
fn it_matches_importance_sampling() {
    let random = &mut random(std::env::var("SLABNET_TEST_SEED").map_or(0, |seed| seed.parse().unwrap()), 0);
    // The first two columns are correlated, so that they compete.
    let wave = |row: usize, column: usize| (row as f32 * [1.0, 1.1, 2.7][column]).sin();
    let y = Matrix::from_fn(ROWS, 1, |row, _| {
        (1.2 * wave(row, 0) + 0.9 * (row as f32 * 5.1).sin()).exp().floor()
    });
    let data = Data::numeric(Matrix::from_fn(ROWS, 3, wave), y);
    let prior = DefaultPrior::new(&data, &HEADS, &Architecture { width: Some(1), ..Architecture::default() });
    let figures = |values: &[f32]| {
        let [a, b, c] = [0, 1, 2].map(|column| f64::from(values[prior.effects.of(column)[0].parameter]));
        [f64::from(a != 0.0), f64::from(b != 0.0), f64::from(c != 0.0), a, a * a]
    };

    // Both sides hold the last gate open and the others closed.
    let is_wanted = |values: &Vec<f32>| (0..3).all(|it| (values[prior.gates[it].mean] != 0.0) == (it == 2));
    let simulated = std::iter::repeat_with(|| rates::simulate(&prior, random)).filter(is_wanted);
    let simulated: Vec<Vec<f32>> = simulated.take(60_000).collect();
    let weight = |values: &Vec<f32>| {
        let outputs = Evaluator::new().outputs(&network(&prior, values), &data.x, 0..ROWS);
        (-likelihood::loss(&HEADS, &data, 0..ROWS, outputs.values())).exp()
    };
    let weights: Vec<f64> = simulated.iter().map(weight).collect();
    let total: f64 = weights.iter().sum();

    let (mut values, mut effects) = (simulated[0].clone(), EffectMove::new(&prior, ROWS, &HEADS));
    values[prior.effects.intercepts[0]] = random.random_range(0.01..0.1);
    let mut step = |_| {
        let (network, rates) = (&network(&prior, &values), &Rates::draw(&prior, &values, random));
        let site = Site { data: &data, heads: &HEADS, left_out: 0..0, network, rates, groups: None };
        effects.run(&site, &mut values, 0.0, random);
        figures(&values)
    };
    let draws: Vec<[f64; 5]> = (0..40_000).map(&mut step).skip(500).collect();
    for figure in 0..5 {
        let weighted =
            || simulated.iter().zip(&weights).map(|(it, weight)| (figures(it)[figure], weight / total));
        let expected: f64 = weighted().map(|(value, weight)| value * weight).sum();
        let variance: f64 = weighted().map(|(value, weight)| (weight * (value - expected)).powi(2)).sum();
        let trace = Trace::new(&[draws.iter().map(|draw| draw[figure]).collect()]).unwrap();
        let (found, error) = (trace.mean(), trace.standard_error().hypot(variance.sqrt()));
        println!("{figure}: {found:.3} for {expected:.3} ± {error:.3}");
        assert!(
            error < 0.03 && (found - expected).abs() < 4.0 * error,
            "{figure}: {found} for {expected} ± {error}"
        );
    }
}
