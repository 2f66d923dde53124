//! The solver against the normal equations.

use faer::Mat;
use rand::RngExt;

use super::*;
use crate::{
    base::{
        data::{Data, InputKind, Matrix},
        linear::solve,
        random::random,
    },
    network::{look_up, passes::Evaluator},
    prior::scores,
};

#[test]
fn it_solves_the_normal_equations() {
    let (rows, random) = (60, &mut random(1, 0));
    // A position, and five categories of which no row has the last.
    let x = Matrix::from_fn(rows, 2, |_, input| {
        [random.random_range(0.0..3.0), random.random_range(0..4) as f32][input]
    });
    let mut data = Data::numeric(x, Matrix::from_fn(rows, 2, |_, _| random.random_range(0.05..1.0)));
    (data.inputs[0].kind, data.inputs[1].kind) =
        (InputKind::Position { knots: 4 }, InputKind::Level { levels: 5 });
    let (pulls, curvatures, knots) = (data.y.column(0), data.y.column(1), scores::normal_scores(&data, 0));
    let cell = |row: usize, term: usize| match term {
        0 => 1.0,
        1 => look_up(&knots, data.x.column(0)[row].into()),
        _ => f64::from(data.x.column(1)[row] as usize == term - 2),
    };
    let penalties = [0.0, 5.0, 3.0, 3.0, 3.0, 3.0, 3.0];
    let products = Mat::from_fn(7, 7, |a, b| {
        let term = |row: usize| f64::from(curvatures[row]) * cell(row, a) * cell(row, b);
        f64::from(a == b) * penalties[a] + (0..rows).map(term).sum::<f64>()
    });
    let mut exact: Vec<f64> =
        (0..7).map(|term| (0..rows).map(|row| f64::from(pulls[row]) * cell(row, term)).sum()).collect();
    assert!(solve(products, &mut exact));

    let design = Design::new(&data, 0..2);
    let mut ridge = Ridge::new(&design, &[0.0], (vec![0..25, 25..rows], 30.0), |rows, outputs, slopes| {
        slopes.fill(0.0);
        rows.enumerate().for_each(|(at, row)| slopes[at] = curvatures[row] * outputs[at] - pulls[row]);
    });
    ridge.solve(&penalties, 1e-9);
    for (row, &found) in
        Evaluator::new().outputs(&ridge.network, &data.x, 0..rows).values().iter().enumerate()
    {
        let expected: f64 = (0..7).map(|term| exact[term] * cell(row, term)).sum();
        assert!((f64::from(found) - expected).abs() < 1e-4, "{found} for {expected}");
    }
}
