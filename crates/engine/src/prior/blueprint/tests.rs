//! An assembly against finite differences, and against the assembly of every parameter.

use std::sync::Arc;

use rand::RngExt;

use super::*;
use crate::{
    base::{data::Matrix, random::random},
    network::passes::Evaluator,
};

/// Three input nodes, a projection, four hidden units and two outputs, with every kind of group and factor.
fn blueprint(is_monotone: bool) -> Blueprint {
    use Trend::*;
    let shares: Vec<f32> = (1..12).map(|knot| knot as f32 / 66.0).collect();
    let (hats, rising) = (Hats::new(shares.clone()), super::Rising::new(shares));
    let (bands, warp) = if is_monotone {
        (rising.hats.bands(), Basis::Rising(Arc::new(rising)))
    } else {
        (hats.bands(), Basis::Hats(Arc::new(hats)))
    };
    let trends = [Flat, Falling, Flat, Flat, Rising, Flat, Falling, Rising, Rising, Free];
    let mut blueprint = Blueprint {
        input_nodes: vec![(0, Basis::Plain), (1, warp), (1, Basis::Free(11))],
        projections: vec![vec![(0, 0.5)]],
        hidden: 4,
        trends: if is_monotone { trends.into() } else { Vec::new() },
        centres: vec![0.3, -1.0],
        activation: Activation::Tanh,
        ..Blueprint::default()
    };
    let [switch, scale] = [Role::Switch, Role::Scale].map(|role| blueprint.add_factor(role));
    for source in 0..8 {
        let gate = blueprint.add_factor(Role::Gate);
        let factors = [gate, scale, switch].into_iter().take(source % 4);
        let nodes = source.max(3) + 1..10;
        blueprint.add_group(Destination::Links { source, nodes }, Role::Link, 0.7, factors);
    }
    blueprint.spike = Some(Spike { parameter: blueprint.add_factor(Role::Width), widest: 0.6 });
    let shares = [(); 8].map(|()| blueprint.add_factor(Role::Share));
    for (group, share) in
        blueprint.groups.iter_mut().filter(|it| !it.factors.is_empty()).step_by(2).zip(shares)
    {
        group.share = Some(share);
    }
    blueprint.add_group(Destination::Biases(4..10), Role::Always, 0.5, None);
    for coefficients in bands {
        blueprint.add_group(Destination::Knots { input_node: 1, coefficients }, Role::Knot, 2.0, [scale]);
    }
    blueprint.add_group(Destination::Knots { input_node: 2, coefficients: 0..11 }, Role::Knot, 1.0, None);
    blueprint.finish()
}

fn values(blueprint: &Blueprint, seed: u64) -> Vec<f32> {
    let mut random = random(seed, 0);
    let mut draw = |role| {
        if matches!(role, Role::Scale | Role::Share) || random.random_bool(0.7) {
            random.random_range(-1.0..1.0)
        } else {
            0.0
        }
    };
    blueprint.roles.iter().map(|&role| draw(role)).collect()
}

#[test]
fn leaving_out_zeros_keeps_the_function() {
    for seed in 0..40 {
        let (blueprint, mut assembly) = (blueprint(seed % 2 == 1), Assembly::default());
        let all = values(&blueprint, seed);
        let [sparse, dense] = [false, true].map(|everything| {
            assembly.build(&blueprint, |parameter| everything || all[parameter] != 0.0);
            assembly.set(&blueprint, &assembly.gather(&all));
            assembly.network.evaluate(&[0.7, 6.4])
        });
        assert!(sparse.iter().zip(&dense).all(|(a, b)| (a - b).abs() < 1e-6), "{sparse:?} for {dense:?}");
    }
}

#[test]
fn the_gradient_matches_finite_differences() {
    let x = Matrix::from_fn(1, 2, |_, column| [0.7, 6.4][column]);
    for seed in 0..20 {
        let (blueprint, mut assembly, mut evaluator) =
            (blueprint(seed >= 10), Assembly::default(), Evaluator::new());
        // Some parameters are in play at zero, as they are when about to wake.
        let all = values(&blueprint, seed);
        assembly.build(&blueprint, |parameter| all[parameter] != 0.0 || parameter % 2 == 0);
        let (values, mut found) = (assembly.gather(&all), Vec::new());
        assembly.set(&blueprint, &values);
        evaluator.prepare(&assembly.network);
        let gradient =
            evaluator.gradient(&assembly.network, &x, std::slice::from_ref(&(0..1)), &mut |_, _, slopes| {
                slopes.fill(0.0);
                (slopes[0], slopes[slopes.len() / 2]) = (1.0, 1.0);
            });
        assembly.pull_back(&blueprint, &values, gradient, 3.0, &mut found);
        // A signed weight has a kink at zero.
        for (slot, &found) in
            found.iter().enumerate().filter(|&(slot, _)| seed < 10 || values[slot].abs() > 0.002)
        {
            let [low, high] = [-0.002, 0.002].map(|step| {
                let mut moved = values.clone();
                moved[slot] += step;
                assembly.set(&blueprint, &moved);
                assembly.network.evaluate(&[0.7, 6.4]).iter().sum::<f64>()
            });
            let expected = 3.0 * (high - low) / 0.004;
            assert!((f64::from(found) - expected).abs() < 2e-3, "slot {slot}: {found} for {expected}");
        }
    }
}

#[test]
fn standard_coefficients_make_a_brownian_path() {
    let hats = Hats::new(vec![1.0 / 11.0; 11]);
    let mut variances = [0.0; 10];
    for coefficient in 0..10 {
        let (mut coefficients, mut knots) = ([0.0; 11], [0.0; 11]);
        coefficients[coefficient] = 1.0;
        hats.expand(&coefficients, &mut knots);
        variances
            .iter_mut()
            .zip(knots.windows(2))
            .for_each(|(sum, pair)| *sum += (pair[1] - pair[0]).powi(2));
    }
    assert!(variances.iter().all(|variance| (variance - 0.1).abs() < 1e-6), "{variances:?}");
}
