//! The baselines against models whose truth is linear.

use rand::RngExt;
use rand_distr::{Poisson, StandardNormal};

use super::*;
use crate::base::{
    data::{InputKind, Matrix},
    random::random,
};

/// A category, then numbers that are nearly collinear and far from zero.
fn table(rows: usize, columns: usize, head: Likelihood) -> (Data, Vec<f32>) {
    let mut random = random(1, 0);
    let mut noise = || random.sample::<f32, _>(StandardNormal);
    let common: Vec<f32> = (0..rows).map(|_| noise()).collect();
    let x = Matrix::from_fn(rows, columns, |row, column| match column {
        0 => (row % 3) as f32,
        _ => 5.0 + common[row] + 0.1 * noise(),
    });
    let of_row = |row| [0.0, 1.0, -0.5][row % 3] + 5.0 * (x.column(1)[row] - x.column(2)[row]);
    let truth: Vec<f32> = (0..rows).map(of_row).collect();
    let y = Matrix::from_fn(rows, 1, |row, _| match head {
        Likelihood::Poisson => random.sample(Poisson::new(truth[row].exp()).unwrap()),
        Likelihood::Gaussian { .. } => truth[row] + random.sample::<f32, _>(StandardNormal),
        _ => f32::from(random.random::<f32>() < crate::base::math::sigmoid(truth[row])),
    });
    let mut data = Data::numeric(x, y);
    data.inputs[0].kind = InputKind::Level { levels: 3 };
    (data, truth)
}

#[test]
fn a_linear_truth_is_recovered_under_each_link() {
    let heads = [Likelihood::Gaussian { sd: 1.0 }, Likelihood::Poisson, Likelihood::Softmax { classes: 2 }];
    for head in heads {
        let (data, truth) = table(3000, 6, head);
        let folds = [0..300, 300..600];
        for (network, fold) in linear(&data, &[head], &folds).iter().zip(folds) {
            let outputs = Evaluator::new().outputs(network, &data.x, fold.clone());
            let found = |place| outputs.row(place).reduce(|first, second| second - first).unwrap();
            let error: f32 = fold.enumerate().map(|(place, row)| (found(place) - truth[row]).powi(2)).sum();
            // Eight coefficients, each with a variance of at most about 5 / rows.
            assert!(error / 300.0 < 4.0 * 8.0 * 5.0 / 2700.0, "{head:?}: {error}");
        }
    }
}

#[test]
fn neither_baseline_learns_from_its_fold() {
    let head = [Likelihood::Gaussian { sd: 1.0 }];
    let (mut data, _) = table(60, 400, head[0]);
    data.y.column_mut(0)[10..20].fill(1000.0);
    for baseline in [constant, linear] {
        let network = &baseline(&data, &head, &[10..20, 20..21])[0];
        assert!(
            Evaluator::new()
                .outputs(network, &data.x, 10..20)
                .values()
                .iter()
                .all(|output| output.abs() < 10.0)
        );
    }
}
