//! The fast slopes against differences of the exact log densities, and those against their definitions.

use rand::RngExt;

use super::{Likelihood::*, *};
use crate::base::{
    data::Matrix,
    random::{Random, random},
};

const ALL: [Likelihood; 9] = [
    Gaussian { sd: 0.7 },
    Normal { floor: 0.1 },
    Mixture { floor: 0.1 },
    Bernoulli,
    Softmax { classes: 4 },
    Poisson,
    NegativeBinomial,
    Gamma,
    Hurdle,
];

fn target(head: Likelihood, random: &mut Random) -> f32 {
    match head {
        Bernoulli | Softmax { .. } => random.random_range(0..head.classes()) as f32,
        Poisson | NegativeBinomial => random.random_range(-2.0..4.0_f32).exp().floor(),
        Hurdle if random.random() => 0.0,
        Gamma | Hurdle => random.random_range(-3.0..2.0_f32).exp(),
        _ => random.random_range(-3.0..3.0),
    }
}

/// A weighted table with exposures, and a target for each likelihood.
fn table(rows: usize, random: &mut Random) -> Data {
    let y = Matrix::from_fn(rows, ALL.len(), |_, head| target(ALL[head], random));
    let mut column = |low, high| Some((0..rows).map(|_| random.random_range(low..high)).collect());
    Data { y, weights: column(0.5, 2.0), offsets: column(-1.0, 1.0), ..Data::default() }
}

#[test]
fn slopes_match_differences_of_the_loss() {
    let random = &mut random(1, 0);
    let (data, rows, stride, count) = (table(160, random), 7..157, 152, outputs(&ALL));
    let values: Vec<f32> = (0..count * stride).map(|_| random.random_range(-2.0..3.0)).collect();
    let mut fast = vec![f32::NAN; values.len()];
    slopes(&ALL, &data, rows.clone(), &values, &mut fast);
    for (place, row) in rows.clone().enumerate() {
        for output in 0..count {
            let moved = |step: f32| {
                let mut own: Vec<f32> = values.iter().skip(place).step_by(stride).copied().collect();
                own[output] += step;
                (f64::from(own[output]), loss(&ALL, &data, row..row + 1, &own))
            };
            let (above, below) = (moved(1e-4), moved(-1e-4));
            let slow = (above.1 - below.1) / (above.0 - below.0);
            let fast = f64::from(fast[output * stride + place]);
            assert!((fast - slow).abs() < 2e-4 * (1.0 + slow.abs()), "output {output}: {fast} and {slow}");
        }
    }
    assert!(fast.chunks(stride).all(|run| run[rows.len()..] == [0.0; 2]));
}

#[test]
fn dispersion_slopes_keep_their_digits_at_the_extremes() {
    let cases = [(1e6, 1.001e6, -12.0), (3.0, 5.0, -12.0), (1e7, 2.0, 1.0), (0.01, 40.0, 5.0)];
    for head in [NegativeBinomial, Gamma] {
        for (mean, y, log_dispersion) in cases {
            let data = Data { y: Matrix::from_fn(1, 1, |_, _| y), ..Data::default() };
            let at =
                |step: f32| [f32::ln(mean), log_dispersion + step, 0.0, 0.0, 0.0][..head.outputs()].to_vec();
            let mut fast = at(0.0);
            slopes(&[head], &data, 0..1, &at(0.0), &mut fast);
            let [above, below] = [1.0, -1.0].map(|side| loss(&[head], &data, 0..1, &at(side / 128.0)));
            let slow = 64.0 * (above - below);
            assert!(
                (f64::from(fast[1]) - slow).abs() < 1e-3 * (1.0 + slow.abs()),
                "{head:?} {fast:?} {slow}"
            );
        }
    }
}

#[test]
fn wild_outputs_give_finite_slopes() {
    let random = &mut random(2, 0);
    let wild = [0.0, 50.0, -50.0, 1e8, -1e8, 1e38, -1e38, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let data = table(2000, random);
    let mut heads = ALL;
    heads[1..3].copy_from_slice(&[Normal { floor: 0.0 }, Mixture { floor: 0.0 }]);
    let values: Vec<f32> = (0..outputs(&heads) * 2000).map(|_| wild[random.random_range(0..10)]).collect();
    let mut found = vec![0.0; values.len()];
    slopes(&heads, &data, 0..2000, &values, &mut found);
    assert_eq!(found.iter().position(|slope| !(slope * slope).is_finite()), None);
}

#[test]
fn each_density_sums_to_one_and_has_the_stated_mean() {
    let (values, offset) = ([0.4, -1.9, -1.1, -0.8, -1.5], 0.2);
    for head in ALL {
        let (start, step) = match head {
            Gaussian { .. } | Normal { .. } | Mixture { .. } => (-50.0, 0.005),
            Gamma | Hurdle => (0.0005, 0.001),
            _ => (0.0, 1.0),
        };
        let points = if head.is_classes() { head.classes() } else { 60_000 };
        // The last output of a mixture gives its wide part a fair share.
        let values = [&values[..head.outputs() - 1], &[if head.outputs() > 4 { 2.5 } else { -0.5 }]].concat();
        let mass = |y| head.log_density(&values, Observed { y, offset }).exp();
        let grid = (0..points).map(|point| start + step * point as f64);
        let (total, mean) = grid.fold((0.0, 0.0), |(a, b), y| (a + step * mass(y), b + step * y * mass(y)));
        let atom = if head == Hurdle { mass(0.0) } else { 0.0 };
        assert!((total + atom - 1.0).abs() < 1e-5, "{head:?} sums to {total}");
        assert!((mean - head.mean(&values, offset)).abs() < 1e-5, "{head:?} has the mean {mean}");
    }
}

#[test]
fn the_constant_model_is_level_in_its_mean_outputs() {
    let mut data = table(500, &mut random(3, 0));
    data.offsets = None;
    let biases = initial_biases(&ALL, &data);
    let values: Vec<f32> = biases.iter().flat_map(|&bias| [bias; 500]).collect();
    let mut found = vec![0.0; values.len()];
    slopes(&ALL, &data, 0..500, &values, &mut found);
    let means: Vec<usize> = (0..biases.len()).filter(|&output| is_mean_output(&ALL, output)).collect();
    assert_eq!(means, [0, 1, 3, 8, 9, 10, 11, 12, 13, 14, 16, 21, 22]);
    for output in means {
        let slope = found[output * 500..][..500].iter().sum::<f32>() / 500.0;
        // The mixtures start from the best constant for their narrow part.
        assert!(
            slope.abs() < if [3, 16, 21].contains(&output) { 0.05 } else { 1e-3 },
            "output {output} has the slope {slope}"
        );
    }
}
