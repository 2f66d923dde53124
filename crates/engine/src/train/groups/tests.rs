//! The gradient against differences of the loss, and the updates against a posterior by quadrature.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::*;
use crate::{
    likelihood,
    posterior::diagnostics::{mean, standard_error},
};

/// Groups of 1 to 9 rows. The inputs are a number that varies within groups, and the group.
fn table(groups: usize, spread: f32, target: impl Fn(f32, &mut Random) -> f32) -> Data {
    let random = &mut random(5, 0);
    let owners: Vec<usize> = (0..groups).flat_map(|group| vec![group; 1 + group % 9]).collect();
    let effects: Vec<f32> = (0..groups).map(|_| spread * random.sample::<f32, _>(StandardNormal)).collect();
    let cell =
        |row: usize, input| if input == 0 { random.random_range(-1.0..1.0) } else { owners[row] as f32 };
    let x = Matrix::from_fn(owners.len(), 2, cell);
    let y = Matrix::from_fn(owners.len(), 1, |row, _| target(effects[owners[row]], random));
    let cuts = (0..=groups).map(|group| owners.partition_point(|&owner| owner < group)).collect();
    let by = Relation::Group(GroupInput { input: 1, levels: groups + 1, seed: 1 });
    Data { related: Some(Related { cuts, by }), ..Data::numeric(x, y) }
}

fn line(bias: f32, slope: f32) -> Network {
    let mut network = Network { outputs: 1, ..Network::default() };
    let input = network.push_lookup(0, []);
    network.push_unit(bias, [(input, slope)]);
    network
}

#[test]
fn the_gradient_is_that_of_the_loss_with_the_levels_held_still() {
    let data = table(70, 1.0, |effect, random| effect + random.random_range(-0.5..0.5));
    let (heads, rows) = ([Likelihood::Gaussian { sd: 0.5 }], 0..data.rows());
    let mut effects = GroupEffects::new(&data, &heads).unwrap();
    let slopes = &mut |rows, outputs: &[f32], slopes: &mut [f32]| {
        likelihood::slopes(&heads, &data, rows, outputs, slopes)
    };
    effects.prepare(&line(0.3, 0.7));
    let found = effects.gradient((&line(0.3, 0.7), &heads), rows.clone(), rows.len(), slopes).clone();
    let mut loss = |network: Network| {
        let mut outputs = Evaluator::new().outputs(&network, &data.x, rows.clone());
        effects.follow(&network, rows.clone());
        effects.shift(rows.clone(), outputs.values_mut(), rows.len());
        likelihood::loss(&heads, &data, rows.clone(), outputs.values()) + effects.penalty(rows.clone())
    };
    let in_bias = (loss(line(0.4, 0.7)) - loss(line(0.2, 0.7))) / 0.2;
    let in_slope = (loss(line(0.3, 0.8)) - loss(line(0.3, 0.6))) / 0.2;
    assert!((f64::from(found.biases[0]) - in_bias).abs() < 0.01, "{found:?} for {in_bias}");
    assert!((f64::from(found.weights[0]) - in_slope).abs() < 0.01, "{found:?} for {in_slope}");
    // With the effects held still, the bias would have a curvature of 4 for each row.
    let curvature = (loss(line(0.4, 0.7)) - 2.0 * loss(line(0.3, 0.7)) + loss(line(0.2, 0.7))) / 0.01;
    let variance = f64::from(effects.parts[0].spread).powi(2);
    let integrated: f64 = (0..70).map(|group| 1.0 / (variance + 0.25 / f64::from(1 + group % 9))).sum();
    assert!((curvature / integrated - 1.0).abs() < 0.01, "{curvature} for {integrated}");
}

#[test]
fn the_spread_of_binary_rows_has_the_posterior_mean_that_quadrature_gives() {
    let data =
        table(27, 1.5, |effect, random| f32::from(random.random::<f32>() < 1.0 / (1.0 + (-effect).exp())));
    let evidence = |spread: f64| {
        let of_group = |ends: &[usize]| {
            let at = |score: f64| {
                let chance = 1.0 / (1.0 + (-spread * score).exp());
                let rows = data.y.column(0)[ends[0]..ends[1]].iter();
                (-0.5 * score * score).exp()
                    * rows.map(|&y| if y > 0.0 { chance } else { 1.0 - chance }).product::<f64>()
            };
            (-100..=100).map(|step| at(0.05 * f64::from(step))).sum::<f64>()
        };
        (-spread).exp() * data.related.as_ref().unwrap().cuts.windows(2).map(of_group).product::<f64>()
    };
    let grid = || (0..200).map(|step| 0.02 + 0.04 * f64::from(step));
    let exact = grid().map(|it| it * evidence(it)).sum::<f64>() / grid().map(evidence).sum::<f64>();

    let (heads, network) = ([Likelihood::Bernoulli], line(0.0, 0.0));
    let mut effects = GroupEffects::new(&data, &heads).unwrap();
    effects.start_sampling();
    let mut draw = |_| {
        effects.update(&network, &heads, &(0..data.rows()));
        f64::from(effects.parts[0].spread)
    };
    let batches: Vec<f64> =
        (0..31).map(|_| mean(&(0..200).map(&mut draw).collect::<Vec<_>>())).skip(1).collect();
    let (found, error) = (mean(&batches), standard_error(&batches));
    assert!((found - exact).abs() < 4.0 * error && error < 0.03, "{found} ± {error} for {exact}");
}
