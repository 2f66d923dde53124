use rand::RngExt;
use rand_distr::StandardNormal;

use super::*;
use crate::{
    base::{
        data::{Data, Matrix},
        random::random,
    },
    likelihood::Likelihood,
};

const ROWS: usize = 700;

fn noise(seed: u64) -> Vec<f32> {
    random(seed, 0).sample_iter(StandardNormal).take(ROWS).collect()
}

fn task(y: &[f32], head: Likelihood, folds: Folds) -> Task {
    Task::new(Data { y: Matrix::from_fn(y.len(), 1, |row, _| y[row]), ..Data::default() }, &[head], folds)
}

fn squares(y: &[f32], folds: Folds) -> Task {
    task(y, Likelihood::Gaussian { sd: 1.0 }, folds)
}

fn independent() -> Folds {
    Folds::of_units((0..ROWS).collect())
}

fn categories(code: impl Fn(usize) -> usize) -> Design {
    Design::of_categories((0..ROWS).map(|row| Some(code(row) as u32)))
}

fn evidence(task: &Task, design: &Design) -> f64 {
    let constant = Ridge::new(task);
    constant.clone().with(&[design]).evidence_over(&constant)
}

#[test]
fn each_lane_reaches_the_optimum_of_its_own_rows() {
    let mut random = random(1, 1);
    let mut sparse = |rows: usize, columns: u32| {
        let row = |_| (0..3).map(|_| (random.random_range(0..columns), random.random())).collect::<Vec<_>>();
        Sparse::from_rows((0..rows).map(row))
    };
    let (outer, inner) = (sparse(ROWS, 30), sparse(30, 12));
    let unit = |term| (0..12).map(|at| f32::from(at == term)).collect::<Vec<_>>();
    let dense: Vec<Vec<f32>> = (0..12).map(|term| outer.times(&inner.times(&unit(term)))).collect();
    let design = Design::new(vec![outer, inner]);
    let y: Vec<f32> =
        noise(1).iter().zip(&dense[0]).map(|(noise, x)| f32::from(2.0 * x + noise > 0.5)).collect();
    let task = task(&y, Likelihood::Bernoulli, independent());
    let mut ridge = Ridge::new(&task);
    ridge.push(&design, 4.0);
    (0..3).for_each(|_| ridge.solve(1e-6));
    let (intercept, Block { weights, penalty, .. }) = (&ridge.blocks[0].weights[0][0], &ridge.blocks[1]);
    for lane in 0..LANES {
        let residual = |row: usize| {
            let sum: f32 = dense.iter().zip(&weights[0]).map(|(x, weight)| x[row] * weight[lane]).sum();
            1.0 / (1.0 + (-task.constants[0] - intercept[lane] - sum).exp()) - y[row]
        };
        for (x, weight) in dense.iter().zip(&weights[0]) {
            let rows = (0..ROWS).filter(|&row| task.folds.own[row] as usize != lane);
            let slope = rows.map(|row| x[row] * residual(row)).sum::<f32>() + penalty * weight[lane];
            assert!(slope.abs() < 0.02, "lane {lane} has the slope {slope}");
        }
    }
}

#[test]
fn a_row_learns_nothing_of_itself_its_group_or_later_times() {
    let y: Vec<f32> = noise(2).iter().enumerate().map(|(row, it)| noise(3)[row / 10] + 0.1 * it).collect();
    let (rows, tens) = (categories(|row| row), categories(|row| row / 10));
    assert!(evidence(&squares(&y, independent()), &rows).abs() < 0.5);
    assert!(evidence(&squares(&y, independent()), &tens) > 50.0);
    assert!(evidence(&squares(&y, independent()), &tens.clone().reserving(0..70)).abs() < 0.5);
    assert!(evidence(&squares(&y, Folds::of_units((0..ROWS).map(|row| row / 10).collect())), &tens) < 0.5);

    let folds = Folds::of_times(&(0..ROWS).map(|row| row as f64).collect::<Vec<_>>(), &[630.0, 560.0]);
    for row in 0..ROWS {
        let seen = (0..ROWS).filter(|&other| folds.learns(folds.own[row].into(), other));
        assert!(seen.max().unwrap() < if row < 630 { 560 } else { 630 });
    }
}

#[test]
fn evidence_is_half_the_square_of_z_whatever_the_scale_of_the_noise() {
    let (design, sign) =
        (categories(|row| row % 2), |row: usize| if row.is_multiple_of(2) { 1.0 } else { -1.0 });
    for (seed, scale) in [(4, 0.01), (5, 1.0), (6, 30.0)] {
        let y: Vec<f32> =
            noise(seed).iter().enumerate().map(|(row, it)| scale * (it + 0.3 * sign(row))).collect();
        let z =
            y.iter().enumerate().map(|(row, y)| y / scale * sign(row)).sum::<f32>() / (ROWS as f32).sqrt();
        let ratio = evidence(&squares(&y, independent()), &design) / f64::from(z * z / 2.0);
        assert!((0.75..1.2).contains(&ratio), "{ratio}");
    }
}

#[test]
fn noise_seldom_gains_what_three_standard_errors_would() {
    let design = categories(|row| row % 50);
    let gains = (0..200).map(|seed| evidence(&squares(&noise(seed), independent()), &design));
    // At a rate of 1%, more than 7 has a chance of 0.001.
    assert!(gains.filter(|&gain| gain > 4.5).count() <= 7);
}
