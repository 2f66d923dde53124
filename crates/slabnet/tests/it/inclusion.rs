//! Inclusion probabilities on tables whose columns are known, at sizes where the sampler's approximations are in use.

use std::f64::consts::PI;

use slabnet::{Column, ColumnFinding, Family, FitOptions, Model, Table};

use crate::support::{quick, uniform};

/// Standard normal values, by Box and Muller's transform.
pub fn normal(rows: usize, stream: u64) -> Vec<f64> {
    let seed: u64 = std::env::var("SLABNET_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let pairs = uniform(2 * rows, 10_000 * seed + stream);
    pairs.chunks(2).map(|pair| (-2.0 * pair[0].abs().ln()).sqrt() * (PI * pair[1]).cos()).collect()
}

pub fn independent(rows: usize, columns: u64) -> Vec<Vec<f64>> {
    (1..=columns).map(|stream| normal(rows, stream)).collect()
}

/// What the default fit finds about `x`, when the target is `f(row, noise)`.
fn findings(x: Vec<Vec<f64>>, family: Family, f: impl Fn(&[f64], f64) -> f64) -> Vec<ColumnFinding> {
    let target = |(row, noise): (usize, f64)| f(&x.iter().map(|it| it[row]).collect::<Vec<_>>(), noise);
    let y: Vec<f64> = normal(x[0].len(), 0).into_iter().enumerate().map(target).collect();
    let inputs = x.into_iter().enumerate().map(|(at, values)| Column::numbers(format!("x{at}"), values));
    let mut options = FitOptions::new("y");
    options.family = family;
    let table = Table::new(inputs.chain([Column::numbers("y", y)]).collect()).unwrap();
    Model::fit(&table, &options).unwrap().columns().columns
}

/// The first `real` columns must be sure. Chance may lift one other above 0.5, but none near certainty.
#[track_caller]
fn assert_found(found: &[ColumnFinding], real: usize) {
    let inclusions: Vec<f64> = found.iter().map(|column| column.inclusion.unwrap()).collect();
    let (real, others) = inclusions.split_at(real);
    let likely: Vec<f64> = others.iter().copied().filter(|&it| it > 0.5).collect();
    assert!(real.iter().all(|&it| it > 0.9), "{real:.2?}");
    assert!(likely.len() <= 1 && likely.iter().all(|&it| it < 0.95), "{likely:.2?}");
}

#[test]
fn pure_noise_on_4000_rows_selects_nothing() {
    let found = findings(independent(4000, 10), Family::Auto, |_, noise| noise);
    assert_found(&found, 0);
    assert!(found.iter().all(|column| column.inclusion_error.unwrap() < 0.25), "{found:?}");
}

#[test]
fn a_skewed_target_draws_in_no_other_column() {
    for family in [Family::Auto, Family::Normal] {
        let skewed = |x: &[f64], noise: f64| (x[0] + 0.5 * x[1] + 0.7 * noise).exp();
        assert_found(&findings(independent(3000, 10), family, skewed), 2);
    }
}

#[test]
fn three_columns_are_found_among_500_on_70_rows() {
    let f = |x: &[f64], noise: f64| x[0] - x[1] + 1.5 * x[2].abs() + 0.4 * noise;
    assert_found(&findings(independent(70, 500), Family::Auto, f), 3);
}

#[test]
fn a_collinear_group_does_not_come_in_behind_a_column_that_goes_with_its_differences() {
    let mut x = independent(600, 6);
    let (signal, common) = (x[0].clone(), normal(600, 99));
    for (column, lean) in x[2..].iter_mut().zip([0.05, -0.05, 0.05, -0.05]) {
        (0..600).for_each(|row| column[row] = common[row] + lean * signal[row] + 0.05 * column[row]);
    }
    assert_found(&findings(x, Family::Auto, |x, noise| x[0] + 0.5 * x[1] + 0.3 * noise), 2);
}

#[test]
fn a_wide_table_names_columns_for_a_signal_that_many_share_and_none_for_noise() {
    let (signal, mut x) = (normal(50, 9000), independent(50, 450));
    x[..150]
        .iter_mut()
        .for_each(|column| column.iter_mut().zip(&signal).for_each(|(it, shared)| *it += shared));
    let named = |y: &[f64]| {
        let inputs = x.iter().enumerate().map(|(at, values)| Column::numbers(at.to_string(), values.clone()));
        let table = Table::new(inputs.chain([Column::numbers("y", y.to_vec())]).collect()).unwrap();
        let found = Model::fit(&table, &quick("y")).unwrap().columns();
        // No set is sure unless the draws hold its members.
        for set in &found.sets {
            let members = found.columns.iter().filter(|it| set.columns.contains(&it.name));
            assert!(set.probability < 0.7 + members.filter_map(|it| it.inclusion).sum::<f64>(), "{set:?}");
        }
        let sets = found.sets.into_iter().flat_map(|set| set.columns);
        let names = sets.chain(found.columns.into_iter().filter(|it| it.selected).map(|it| it.name));
        names.map(|name| name.parse().unwrap()).collect::<Vec<usize>>()
    };
    let found = named(&signal);
    assert!(!found.is_empty() && found.iter().all(|&column| column < 150), "{found:?}");
    assert_eq!(named(&normal(50, 0)), [0; 0]);
}

#[test]
fn only_the_columns_that_move_the_noise_are_said_to() {
    let f =
        |x: &[f64], noise: f64| x[0] + x[1].abs() + x[2].sin() + 0.3 * (0.5 * (x[0] + x[5])).exp() * noise;
    let found = findings(independent(2000, 6), Family::Normal, f);
    let moves_noise: Vec<bool> = found.iter().map(|column| column.inclusion_noise.unwrap() > 0.5).collect();
    assert_eq!(moves_noise, [true, false, false, false, false, true], "{found:?}");
    assert_found(&found, 3);
}

#[test]
fn the_papers_prior_gives_no_inclusion_and_says_why() {
    use crate::support::{TABLE, flagged};
    let found = Model::fit(&TABLE, &flagged(&[("prior", "paper")])).unwrap().columns();
    assert!(found.columns.iter().all(|column| column.inclusion.is_none()) && found.dense_share.is_none());
    assert!(found.rule.contains("columns that mean nothing"), "{}", found.rule);
}

#[test]
fn a_count_does_not_overrule_the_flag_that_it_implies() {
    let mut x = independent(2000, 4);
    x[0].iter_mut().for_each(|value| *value = f64::from(*value > 0.6));
    x[3] = x[0].iter().zip(&x[3]).map(|(flag, value)| flag * (1.0 + (3.0 * value).abs().round())).collect();
    let found = findings(x, Family::Normal, |x, noise| 1.5 * x[0] + x[1] + 0.5 * noise);
    assert!(found[0].inclusion.unwrap() > 0.5 && found[3].inclusion < found[0].inclusion, "{found:?}");
}

#[test]
fn each_of_several_targets_has_its_own_columns() {
    let x = independent(500, 5);
    let target = |name: &str, column: usize| {
        let noisy =
            x[column].iter().zip(normal(500, 50 + column as u64)).map(|(x, noise)| x.abs() + 0.5 * noise);
        Column::numbers(name, noisy.collect::<Vec<_>>())
    };
    let inputs = x.iter().enumerate().map(|(at, values)| Column::numbers(format!("x{at}"), values.clone()));
    let table = Table::new(inputs.chain([target("a", 0), target("b", 1)]).collect()).unwrap();
    let mut options = FitOptions::new("a");
    options.targets.push("b".into());
    let found = Model::fit(&table, &options).unwrap().columns().columns;
    let likely: Vec<Vec<bool>> =
        found.iter().map(|it| it.inclusion_by_target.iter().map(|&p| p > 0.5).collect()).collect();
    assert_eq!(likely[..2], [[true, false], [false, true]], "{found:?}");
    assert_found(&found, 2);
}
