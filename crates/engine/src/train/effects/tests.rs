//! The choice of main effects against importance sampling from the prior, under a loss that is not quadratic.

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

/// The network at `values`. Unless it `is_whole`, only the effects and the intercept count.
fn network(prior: &DefaultPrior, values: &[f32], is_whole: bool) -> Network {
    let mut assembly = Assembly::default();
    let counts = |it: usize| prior.blueprint.roles[it] == Role::Effect || it == prior.effects.intercepts[0];
    assembly.build(&prior.blueprint, |parameter| values[parameter] != 0.0 && (is_whole || counts(parameter)));
    assembly.set(&prior.blueprint, &assembly.gather(values));
    assembly.network
}

#[test]
fn it_matches_importance_sampling() {
    compare(false);
}

#[test]
fn with_gates_it_matches_importance_sampling() {
    compare(true);
}

fn compare(moves_gates: bool) {
    let random = &mut random(std::env::var("SLABNET_TEST_SEED").map_or(0, |seed| seed.parse().unwrap()), 0);
    // The first two columns are correlated, so that they compete.
    let wave = |row: usize, column: usize| (row as f32 * [1.0, 1.1, 2.7][column]).sin();
    let y = Matrix::from_fn(ROWS, 1, |row, _| {
        (1.2 * wave(row, 0) + 0.9 * (row as f32 * 5.1).sin()).exp().floor()
    });
    let data = Data::numeric(Matrix::from_fn(ROWS, 3, wave), y);
    let architecture = Architecture { depth: Some(1), width: Some(1), ..Architecture::default() };
    let prior = DefaultPrior::new(&data, &HEADS, &architecture);
    let figures = |values: &[f32]| {
        let [a, b, c] = [0, 1, 2].map(|column| f64::from(values[prior.effects.of(column)[0].parameter]));
        let [d, e, f] = [0, 1, 2].map(|column| f64::from(values[prior.gates[column].mean] != 0.0));
        [f64::from(a != 0.0), f64::from(b != 0.0), f64::from(c != 0.0), a, a * a, d, e, f]
    };

    // What lies behind no gate never moves, so both sides hold it at one value. So they do gates that do not move.
    let mut ungated = Assembly::default();
    ungated.build(&prior.blueprint, |it| ![Role::Gate, Role::Effect].contains(&prior.blueprint.roles[it]));
    let held =
        ungated.parameters.iter().map(|&it| it as usize).filter(|&it| it != prior.effects.intercepts[0]);
    let simulate = || {
        let mut values = rates::simulate(&prior, random);
        held.clone().for_each(|parameter| values[parameter] = 0.2);
        values
    };
    let is_wanted = |values: &Vec<f32>| moves_gates || figures(values)[5..] == [0.0, 0.0, 1.0];
    let simulated: Vec<Vec<f32>> = std::iter::repeat_with(simulate).filter(is_wanted).take(100_000).collect();
    let weight = |values: &Vec<f32>| {
        let outputs = Evaluator::new().outputs(&network(&prior, values, moves_gates), &data.x, 0..ROWS);
        (-likelihood::loss(&HEADS, &data, 0..ROWS, outputs.values())).exp()
    };
    let weights: Vec<f64> = simulated.iter().map(weight).collect();
    let total: f64 = weights.iter().sum();

    let likeliest = (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap();
    let (mut values, effects) = (simulated[likeliest].clone(), EffectMove::new(&prior, ROWS, &HEADS));
    let mut effects = if moves_gates { effects.with_gates() } else { effects };
    let mut step = |_| {
        let (network, rates) =
            (&network(&prior, &values, moves_gates), &Rates::draw(&prior, &values, random));
        let site =
            Site { data: &data, heads: &HEADS, left_out: 0..0, network, rates, groups: None, held_open: &[] };
        effects.run(&site, &mut values, 0.0, random);
        figures(&values)
    };
    let draws: Vec<[f64; 8]> = (0..40_000).map(&mut step).skip(500).collect();
    for figure in 0..if moves_gates { 8 } else { 5 } {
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
