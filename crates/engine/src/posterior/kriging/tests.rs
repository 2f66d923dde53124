use faer::{Mat, Side, linalg::solvers::Solve};
use rand::RngExt;

use super::{index::Index, metric::squared_distances, *};
use crate::{
    base::{data::Matrix, random::random},
    network::{Network, Rows},
};

/// Two numbers and a category of four.
fn scattered(rows: usize, seed: u64) -> Matrix {
    let random = &mut random(seed, 0);
    Matrix::from_fn(rows, 3, |_, axis| match axis {
        2 => 2.0 * random.random_range(0..4) as f32,
        _ => random.random_range(-3.0..3.0),
    })
}

fn observations(count: usize) -> Observations {
    let mut map = Network { outputs: 3, ..Network::default() };
    for input in 0..3 {
        map.push_lookup(input, []);
    }
    for node in 0..3 {
        map.push_unit(0.0, [(node, 1.0)]);
    }
    let points = scattered(count, 1);
    Observations {
        metric: Metric { map, axes: vec![Axis::Number, Axis::Number, Axis::Category { cap: 0.5 }] },
        covariance: Covariance::between([Covariance::ROUGH, Covariance::SUPPLE], 0.6),
        neighbourhood: Neighbourhood::among(count),
        values: Matrix::from_fn(count, 2, |row, channel| (points.column(channel)[row] * 2.0).sin()),
        noises: (0..count).map(|point| 0.05 + 0.1 * (point % 3) as f32).collect(),
        points,
    }
}

fn squares(seen: &Observations, point: impl Iterator<Item = f32>) -> Vec<f64> {
    let mut squares = vec![0.0; seen.points.rows()];
    squared_distances(&seen.points, &seen.metric.caps(), point, &mut squares);
    squares
}

fn stretch(point: usize) -> f32 {
    Neighbourhood::among(usize::MAX).unwrap().stretch(point)
}

/// The points by their jittered squared distances from `query`, the nearest first.
fn ranked(seen: &Observations, query: impl Iterator<Item = f32>) -> Vec<(usize, f64)> {
    let jittered = |(point, square): (usize, f64)| (point, square * f64::from(stretch(point)));
    let mut all: Vec<_> = squares(seen, query).into_iter().enumerate().map(jittered).collect();
    all.sort_by(|a, b| a.1.total_cmp(&b.1));
    all
}

/// Asserts that `field` has at `row` what the textbook gives from these points, each with its taper.
fn assert_kriged(seen: &Observations, field: &Field, row: usize, points: &[(usize, f64)]) {
    let covariances = |squares: Vec<f64>| -> Vec<f64> {
        points.iter().map(|&(point, taper)| taper * seen.covariance.at(squares[point].sqrt())).collect()
    };
    let among: Vec<_> =
        points.iter().map(|&(point, _)| covariances(squares(seen, seen.points.row(point)))).collect();
    let system = Mat::from_fn(points.len(), points.len(), |a, b| {
        if a == b { 1.0 + f64::from(seen.noises[points[a].0]) } else { points[a].1 * among[a][b] }
    });
    let own = covariances(squares(seen, field.points.row(row)));
    let weights = system.llt(Side::Lower).unwrap().solve(Mat::from_fn(own.len(), 1, |at, _| own[at]));
    let weighed =
        |value: &dyn Fn(usize) -> f64| (0..own.len()).map(|at| weights[(at, 0)] * value(at)).sum::<f64>();
    assert!((f64::from(field.unknown[row]) - (1.0 - weighed(&|at| own[at]))).abs() < 1e-4);
    for channel in 0..2 {
        let mean = weighed(&|at| points[at].1 * f64::from(seen.values.column(channel)[points[at].0]));
        assert!((f64::from(field.means.column(channel)[row]) - mean).abs() < 1e-4);
    }
}

#[test]
fn the_index_finds_the_points_that_a_sort_does() {
    let (seen, queries) = (observations(3000), scattered(50, 2));
    let index = Index::new(&seen.points, seen.metric.caps(), stretch);
    for row in 0..queries.rows() {
        let nearest = index.nearest::<25>(&queries.row(row).collect::<Vec<_>>(), &mut Vec::new());
        let expected: Vec<u32> = ranked(&seen, queries.row(row))[..25].iter().map(|it| it.0 as u32).collect();
        assert_eq!(nearest.points[..], expected);
    }
}

#[test]
fn keys_sort_alike_where_subnormal_numbers_are_read_as_zero() {
    let keys = [(0.0, 0), (0.0, 7), (1e-44, 2), (1e-39, 1), (1.0, 0), (f32::MAX, u32::MAX)];
    let keys = keys.map(|(square, point)| index::key(square, point));
    assert!(keys.iter().all(|key| key.is_normal()) && keys.is_sorted_by(|a, b| a < b));
}

#[test]
fn exact_kriging_is_the_textbooks() {
    let (seen, queries) = (observations(60), scattered(140, 2));
    let field = Kriging::new(seen.clone()).unwrap().at(&Rows::new(&queries, 0..140));
    let all: Vec<_> = (0..60).map(|point| (point, 1.0)).collect();
    (0..140).for_each(|row| assert_kriged(&seen, &field, row, &all));
}

#[test]
fn local_kriging_is_the_textbooks_on_the_tapered_neighbours() {
    for (count, fading) in [(24, 4), (10, 2)] {
        let neighbourhood = Neighbourhood::among(usize::MAX).map(|it| Neighbourhood { count, fading, ..it });
        let (seen, queries) = (Observations { neighbourhood, ..observations(1000) }, scattered(37, 2));
        let field = Kriging::new(seen.clone()).unwrap().at(&Rows::new(&queries, 0..37));
        for row in 0..37 {
            let all = ranked(&seen, queries.row(row));
            let (edge, fading) = (all[count].1, all[count - fading].1);
            let taper =
                |&(point, square): &(usize, f64)| (point, ((edge - square) / (edge - fading)).min(1.0));
            assert_kriged(&seen, &field, row, &all[..count].iter().map(taper).collect::<Vec<_>>());
        }
    }
}

#[test]
fn waves_have_the_variance_that_is_unknown() {
    let (seen, queries) = (observations(30), scattered(20, 2));
    let (waves, field) = (
        Wave::draw(&seen, 6, &mut random(1, 0)),
        Kriging::new(seen).unwrap().at(&Rows::new(&queries, 0..20)),
    );
    let errors = Wave::errors(&waves, &field);
    for (row, unknown) in field.unknown.iter().enumerate() {
        assert!((errors.row(row).map(|it| it * it).sum::<f32>() / 12.0 / unknown - 1.0).abs() < 1e-3);
    }
}

#[test]
fn features_are_the_plain_sum_of_their_waves_and_lines_in_any_batch() {
    let (metric, x) = (Metric { axes: vec![Axis::Number; 3], ..observations(1).metric }, scattered(40, 2));
    let basis = Basis { metric, frequencies: scattered(50, 3).transposed() };
    let features = Features { coefficients: scattered(basis.size(), 4), basis, variances: vec![2.0] };
    let field = features.at(&Rows::new(&x, 0..40), true);
    for row in 0..40 {
        let point = || x.row(row).map(f64::from);
        let angle = |at: usize| {
            features
                .basis
                .frequencies
                .column(at)
                .iter()
                .zip(point())
                .map(|(&it, x)| f64::from(it) * x)
                .sum::<f64>()
                * std::f64::consts::TAU
        };
        let plain: Vec<f64> = (0..50)
            .map(|at| angle(at).cos())
            .chain((0..50).map(|at| angle(at).sin()))
            .chain(point())
            .collect();
        let [mean, first, second] = [0, 1, 2].map(|at| {
            plain.iter().zip(features.coefficients.column(at)).map(|(a, &b)| a * f64::from(b)).sum::<f64>()
        });
        assert!((f64::from(field.means.column(0)[row]) - mean).abs() < 1e-3);
        assert!((f64::from(field.unknown[row]).sqrt() - first.hypot(second) / 2.0_f64.sqrt()).abs() < 1e-3);
        assert_eq!(
            features.at(&Rows::new(&x, row..row + 1), false).means.values(),
            [field.means.column(0)[row]]
        );
    }
}

#[test]
fn observations_that_do_not_add_up_are_refused() {
    let seen = observations(10);
    assert!(Kriging::new(Observations { noises: vec![0.1; 9], ..seen.clone() }).is_none());
    assert!(Kriging::new(Observations { noises: vec![f32::NAN; 10], ..seen.clone() }).is_none());
    assert!(Kriging::new(Observations { noises: vec![-5.0; 10], ..seen }).is_none());
}
