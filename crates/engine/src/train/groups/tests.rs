//! The gradient against differences of the loss, the updates against a posterior by quadrature, and the filter and the
//! band against dense algebra.

use faer::{Mat, Side, linalg::solvers::DenseSolveCore};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::{
    drift::Drift,
    process::{Process, Reading, STATES},
    *,
};
use crate::{
    base::data::{Lookup, Related, Relation, Time},
    likelihood,
    posterior::diagnostics::{mean, standard_error},
};

/// Groups of 1 to 9 rows. The inputs are a number that varies within groups, the group, and a set of five groups.
fn table(groups: usize, spread: f32, target: impl Fn(f32, &mut Random) -> f32) -> Data {
    let random = &mut random(5, 0);
    let owners: Vec<usize> = (0..groups).flat_map(|group| vec![group; 1 + group % 9]).collect();
    let effects: Vec<f32> = (0..groups).map(|_| spread * random.sample::<f32, _>(StandardNormal)).collect();
    let cell = |row: usize, input| {
        [random.random_range(-1.0..1.0), owners[row] as f32, (owners[row] / 5) as f32][input]
    };
    let x = Matrix::from_fn(owners.len(), 3, cell);
    let y = Matrix::from_fn(owners.len(), 1, |row, _| target(effects[owners[row]], random));
    let cuts = (0..=groups).map(|group| owners.partition_point(|&owner| owner < group)).collect();
    let by = Relation::Effects(Structure {
        groupings: vec![Lookup { input: 1, knots: groups + 1 }],
        time: None,
        seed: 1,
    });
    Data { related: Some(Related { cuts, by }), ..Data::numeric(x, y) }
}

fn line(bias: f32, slope: f32) -> Network {
    let mut network = Network { outputs: 1, ..Network::default() };
    let input = network.push_lookup(0, []);
    network.push_unit(bias, [(input, slope)]);
    network
}

/// `data` with other `groupings`, and perhaps with the `times` of its rows, which then grow further apart.
fn restructured(mut data: Data, groupings: &[(usize, usize)], times: Option<Vec<usize>>) -> Data {
    let time = times.map(|times| {
        let last = *times.iter().max().unwrap() as f64;
        let places = times.iter().map(|&time| (time as f64 / last).powf(1.3)).collect();
        Time { places, input: 0, knots: vec![0.0, 1.0, 2.0], cycles: Vec::new(), row: 0 }
    });
    let groupings = groupings.iter().map(|&(input, knots)| Lookup { input, knots }).collect();
    data.related.as_mut().unwrap().by = Relation::Effects(Structure { groupings, time, seed: 1 });
    data
}

/// A time for every two rows.
fn in_twos(data: &Data) -> Option<Vec<usize>> {
    Some((0..data.rows()).map(|row| row / 2).collect())
}

/// Asserts that the gradient and the linear model of `data` are those of its loss while the effects give way. Gives the
/// curvature in the bias, and the spreads of the groups.
fn assert_gives_way(data: &Data) -> (f64, Vec<f64>) {
    let (heads, rows) = ([Likelihood::Gaussian { sd: 0.5 }], 0..data.rows());
    let mut effects = GroupEffects::new(data, &heads).unwrap();
    let slopes = &mut |rows, outputs: &[f32], slopes: &mut [f32]| {
        likelihood::slopes(&heads, data, rows, outputs, slopes)
    };
    effects.prepare(&line(0.1, 0.4));
    effects.gradient((&line(0.1, 0.4), &heads), rows.clone(), rows.len(), slopes);
    let found = effects.gradient((&line(0.3, 0.7), &heads), rows.clone(), rows.len(), slopes).clone();

    let mut change: Vec<f32> = data.x.column(0).iter().map(|x| 0.1 * x + 0.1).collect();
    let innovations = effects.foresee(0, &mut change).into_iter().zip(effects.innovations(0, &(0..0)));
    let foreseen: f32 = innovations.map(|(change, old)| change * (old.unwrap() + 0.5 * change)).sum();
    let mut at = |network: Network| {
        let mut outputs = Evaluator::new().outputs(&network, &data.x, rows.clone());
        effects.follow(&network, rows.clone());
        effects.shift(rows.clone(), outputs.values_mut(), rows.len());
        (outputs, effects.penalty(rows.clone()))
    };
    let ((before, old), (after, new)) = (at(line(0.3, 0.7)), at(line(0.4, 0.8)));
    assert!(rows.clone().all(|row| (after.values()[row] - before.values()[row] - change[row]).abs() < 1e-4));
    assert!((new - old - f64::from(foreseen)).abs() < 0.01, "{foreseen} for {}", new - old);

    let mut loss = |network: Network| {
        let (outputs, penalty) = at(network);
        likelihood::loss(&heads, data, rows.clone(), outputs.values()) + penalty
    };
    let in_bias = (loss(line(0.4, 0.7)) - loss(line(0.2, 0.7))) / 0.2;
    let in_slope = (loss(line(0.3, 0.8)) - loss(line(0.3, 0.6))) / 0.2;
    assert!((f64::from(found.biases[0]) - in_bias).abs() < 0.02, "{found:?} for {in_bias}");
    assert!((f64::from(found.weights[0]) - in_slope).abs() < 0.02, "{found:?} for {in_slope}");
    let curvature = loss(line(1.3, 0.7)) - 2.0 * loss(line(0.3, 0.7)) + loss(line(-0.7, 0.7));
    let spread = |field: &Field| {
        if let Law::Independent(law) = &field.law { Some(f64::from(law.spread)) } else { None }
    };
    (curvature, effects.fields.iter().filter_map(spread).collect())
}

fn numbers(groups: usize) -> Data {
    table(groups, 1.0, |effect, random| effect + random.random_range(-0.5..0.5))
}

/// With the effects held still, the bias would have a curvature of 4 for each row.
#[test]
fn the_network_moves_as_if_groups_and_nested_groups_were_integrated_out() {
    let information = |group: u32, spread: f64| 1.0 / (spread.powi(2) + 0.25 / f64::from(1 + group % 9));
    let (curvature, spreads) = assert_gives_way(&numbers(70));
    let integrated: f64 = (0..70).map(|group| information(group, spreads[0])).sum();
    assert!((curvature / integrated - 1.0).abs() < 0.01, "{curvature} for {integrated}");

    let (curvature, spreads) = assert_gives_way(&restructured(numbers(70), &[(2, 15), (1, 71)], None));
    let of_set = |set: u32| (5 * set..5 * set + 5).map(|group| information(group, spreads[1])).sum::<f64>();
    let integrated: f64 = (0..14).map(|set| 1.0 / (spreads[0].powi(2) + 1.0 / of_set(set))).sum();
    assert!((curvature / integrated - 1.0).abs() < 0.01, "{curvature} for {integrated}");
}

#[test]
fn crossed_groups_give_way_to_a_column_of_their_own_and_leave_the_bias_to_the_nest() {
    let mut data = restructured(numbers(70), &[(1, 71), (2, 12)], None);
    for row in 0..data.rows() {
        let marker = (row % 11) as f32;
        (data.x.column_mut(0)[row], data.x.column_mut(2)[row]) = ((marker + 1.0).sin(), marker);
    }
    let (curvature, spreads) = assert_gives_way(&data);
    assert!(curvature < 70.0 / spreads[0].powi(2), "{curvature}");
}

#[test]
fn levels_in_time_give_way_in_one_block_in_several_and_by_series() {
    let sets = numbers(40).x.column(2).to_vec();
    let within_sets = (0..sets.len()).map(|row| row - sets.partition_point(|&it| it < sets[row])).collect();
    let cases = [
        (40, &[][..], in_twos(&numbers(40))),
        (90, &[], in_twos(&numbers(90))),
        (40, &[(2, 9)], in_twos(&numbers(40))),
        (40, &[(2, 9)], Some(within_sets)),
    ];
    for (groups, groupings, times) in cases {
        let data = restructured(numbers(groups), groupings, times);
        let (curvature, _) = assert_gives_way(&data);
        assert!(curvature < 0.1 * 4.0 * data.rows() as f64, "{curvature} for {groups}");
    }
}

/// Asserts that the `evidence` of `readings` and the `draws` of their effects are those of dense algebra, where the
/// effects have this `prior` covariance.
fn assert_dense(prior: &Mat<f64>, readings: &[Reading], evidence: f64, mut draw: impl FnMut() -> Vec<f32>) {
    const DRAWS: usize = 4000;
    let count = readings.len();
    let noise = Mat::from_fn(count, count, |a, b| f64::from(a == b) / readings[a].precision);
    let whole = (prior + noise).llt(Side::Lower).unwrap();
    let (values, inverse) = (Mat::from_fn(count, 1, |cell, _| readings[cell].value), whole.inverse());
    let volume: f64 = (0..count).map(|at| whole.L()[(at, at)].ln() + 0.5 * readings[at].precision.ln()).sum();
    let exact = -0.5 * (values.transpose() * &inverse * &values)[(0, 0)] - volume;
    assert!((evidence - exact).abs() < 1e-5, "{evidence} for {exact}");

    let (means, covariance) = (prior * &inverse * &values, prior - prior * &inverse * prior);
    let draws: Vec<Vec<f32>> = (0..DRAWS).map(|_| draw()).collect();
    for cell in 0..count {
        let scores = || {
            draws.iter().map(|it| (f64::from(it[cell]) - means[(cell, 0)]) / covariance[(cell, cell)].sqrt())
        };
        for (moment, expected) in [(1, 0.0), (2, 1.0)] {
            let terms: Vec<f64> = scores().map(|it| it.powi(moment)).collect();
            assert!(
                (mean(&terms) - expected).abs() < 4.5 * standard_error(&terms),
                "moment {moment} of cell {cell}"
            );
        }
    }
}

#[test]
fn the_filters_and_the_draws_of_a_trend_and_its_cycle_agree_with_dense_algebra() {
    // The two rows of a time have different phases.
    let mut data = restructured(numbers(6), &[], in_twos(&numbers(6)));
    data.x.column_mut(1).iter_mut().zip(0..).for_each(|(phase, row)| *phase = (row % 3) as f32);
    let mut structure = data.structure().unwrap().clone();
    structure.time.as_mut().unwrap().cycles.push(Lookup { input: 1, knots: 3 });
    let (all, random) = (Cells::all(&data, &structure), &mut random(3, 0));
    let processes = [[0.2, -0.5, 0.4, -0.7, -1.0, -1.5], [-0.3, -0.6, -9.0, -9.0, 0.0, 0.0]].map(Process);
    let fresh = |at: usize| {
        let mut drift = Drift::new(&all[at], [1.0, 1.0], vec![0.3]);
        drift.process = processes[at];
        drift
    };
    let [trend, cycle] = [0, 1].map(|at| {
        let states = STATES * all[at].count();
        let mut root = Mat::<f64>::zeros(states, states);
        for (row, innovation) in fresh(at).prior_innovations(&all[at]).iter().enumerate() {
            innovation.0.iter().for_each(|&(state, factor)| root[(row, state as usize)] += factor);
        }
        let seen = Mat::from_fn(all[at].count(), states, |cell, state| {
            f64::from(state / STATES == cell && state % STATES > 0)
        });
        let effects = &seen * root.partial_piv_lu().inverse();
        &effects * effects.transpose()
    });
    let reading = |(cell, &row): (usize, &usize)| Reading {
        value: data.y.column(0)[row].into(),
        precision: 1.0 + (cell % 3) as f64,
    };
    let readings = [0, 1].map(|at| all[at].firsts.iter().enumerate().map(reading).collect::<Vec<_>>());

    let evidence = fresh(0).evidence(&all[0], processes[0], &[0.3], &readings[0])[0];
    assert_dense(&trend, &readings[0], evidence, || fresh(0).draw(&all[0], &readings[0], random));

    let (seasonal, time) =
        (&Seasonal::all(&all)[0], |cell: usize| all[0].owners[all[1].firsts[cell]] as usize);
    let both = Mat::from_fn(all[1].count(), all[1].count(), |a, b| trend[(time(a), time(b))] + cycle[(a, b)]);
    let evidence =
        seasonal.evidence(&[0, 1].map(|at| fresh(at).all_steps(&all[at], processes[at])), &readings[1]);
    assert_dense(&both, &readings[1], evidence, || {
        let [trend, cycle] =
            seasonal.draw(([&mut fresh(0), &mut fresh(1)], [&all[0], &all[1]]), &readings[1], 1, random);
        cycle.iter().enumerate().map(|(cell, it)| it + trend[time(cell)]).collect()
    });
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
        let Law::Independent(law) = &effects.fields[0].law else { unreachable!() };
        f64::from(law.spread)
    };
    let batches: Vec<f64> =
        (0..31).map(|_| mean(&(0..200).map(&mut draw).collect::<Vec<_>>())).skip(1).collect();
    let (found, error) = (mean(&batches), standard_error(&batches));
    assert!((found - exact).abs() < 4.0 * error && error < 0.03, "{found} ± {error} for {exact}");
}
