//! Fitting: what it finds, the roles of columns, bad tables, stopping, and fitting in parts.

use std::ops::ControlFlow::{Break, Continue};

use slabnet::{Column, Effort, FitOptions, Job, Model, PredictOptions, Progress, Result, Stage, Table};

use crate::support::*;

fn job(table: &Table, settings: &[(&str, &str)]) -> Result<Job> {
    let mut options = quick("y");
    settings.iter().try_for_each(|(name, value)| options.set(name, value))?;
    Job::new(table, &options)
}

/// A model of one chain, which is enough to see what a fit made of the table.
fn one_chain(table: &Table, settings: &[(&str, &str)]) -> Model {
    let job = job(table, settings).unwrap();
    job.finish([job.run_chain(0, |_| Continue(())).unwrap()]).unwrap()
}

#[test]
fn a_fit_finds_the_signal_and_its_columns() {
    let new = simulate(500, 2);
    assert!(rmse(&means(&MODEL, &new), &numbers(&new, "y")) < 0.36);
    let found = MODEL.columns();
    let selected: Vec<_> = found.columns.iter().map(|column| (&*column.name, column.selected)).collect();
    assert_eq!(selected, [("a", true), ("colour", true), ("decoy", false)]);
    // The parts have standard deviations of √3, √8 / 3 and 0, and the whole has 1.99.
    for (column, truth) in found.columns.iter().zip([0.87, 0.47, 0.0]) {
        assert!((column.importance.unwrap() - truth).abs() < 0.1, "{column:?}");
    }
    assert!(found.expected_false_picks.unwrap() < 0.05);
    let held_out = MODEL.summary().held_out.unwrap();
    assert!(held_out.model.rmse.unwrap() < held_out.constant.rmse.unwrap() / 3.0);
}

#[test]
fn threads_and_parts_give_the_same_bytes() {
    let job = job(&TABLE, &[("threads", "1")]).unwrap();
    let parts: Vec<_> =
        (0..job.chains()).rev().map(|index| job.run_chain(index, |_| Continue(())).unwrap()).collect();
    assert!(job.finish(&parts).unwrap().to_bytes().unwrap() == MODEL.to_bytes().unwrap());

    let partial = job.finish(&parts[1..]).unwrap().summary();
    assert!(partial.warnings.iter().any(|warning| warning.contains("only")), "{:?}", partial.warnings);
    assert_refused(job.run_chain(job.chains(), |_| Continue(())), &["no chain"]);
    assert_refused(self::job(&TABLE, &[("seed", "5")]).unwrap().finish(&parts), &["other options"]);
    assert_refused(self::job(&simulate(200, 9), &[]).unwrap().finish(&parts), &["another table"]);
}

#[test]
fn merged_models_pool_their_draws() {
    let other = one_chain(&TABLE, &[("seed", "1")]);
    let merged = Model::merge([MODEL.clone(), other.clone()]).unwrap();
    let [first, second, both] = [&*MODEL, &other, &merged].map(|model| model.summary().draws as f64);
    assert_eq!(first + second, both);
    let pairs = means(&MODEL, &TABLE).into_iter().zip(means(&other, &TABLE));
    let expected: Vec<f64> = pairs.map(|(a, b)| (first * a + second * b) / both).collect();
    assert!(rmse(&means(&merged, &TABLE), &expected) < 1e-6);
    assert_refused(Model::merge([merged, other]), &["same draws", "--seed"]);
    assert_refused(Model::merge([MODEL.clone(), one_chain(&simulate(20, 3), &[])]), &["different tables"]);
}

#[test]
fn rows_and_columns_that_are_left_out_are_reported_and_change_nothing() {
    let clean = TABLE.select_rows(&(0..60).collect::<Vec<_>>());
    let clean = with(&clean, [Column::numbers("w", [1.0; 60])]);
    let longer = TABLE.select_rows(&(0..63).collect::<Vec<_>>());
    let (mut y, mut weights) = (numbers(&longer, "y"), vec![1.0; 63]);
    (y[60], y[61], y[62], weights[62]) = (f64::NAN, f64::NAN, 1e6, 0.0);
    let extras = [
        Column::numbers("y", y),
        Column::numbers("w", weights),
        Column::numbers("one", [1.0; 63]),
        Column::text("id", (0..63).map(|row| format!("r{row}"))),
        Column::numbers("secret", [f64::INFINITY; 63]),
    ];
    let model = one_chain(&with(&longer, extras), &[("weight", "w"), ("ignore", "secret")]);
    let summary = model.summary();
    assert_eq!(summary.rows, 60);
    for words in
        ["2 rows with a blank target", "1 row with a weight of zero", "constant: \"one\"", "ID-like: \"id\""]
    {
        assert!(
            summary.notices.iter().any(|notice| notice.contains(words)),
            "{words}: {:?}",
            summary.notices
        );
    }
    let roles: Vec<&str> = summary.columns.iter().map(|column| column.role).collect();
    assert_eq!(roles, ["input", "input", "input", "target", "weight", "left out", "left out", "ignored"]);
    assert_eq!(means(&model, &TABLE), means(&one_chain(&clean, &[("weight", "w")]), &TABLE));
}

#[test]
fn weights_pull_the_fit_towards_heavy_rows() {
    let y: Vec<f64> =
        uniform(120, 4).iter().enumerate().map(|(row, noise)| noise + (row % 2) as f64).collect();
    let weights: Vec<f64> = (0..120).map(|row| if row % 2 == 1 { 3.0 } else { 1.0 }).collect();
    let expected = y.iter().zip(&weights).map(|(y, weight)| y * weight).sum::<f64>() / 240.0;
    let columns = vec![Column::text("x", (0..120).map(|row| ["a", "b"][row / 60])), Column::numbers("y", y)];
    let table = with(&Table::new(columns).unwrap(), [Column::numbers("w", weights)]);
    let mean = means(&one_chain(&table, &[("weight", "w")]), &table).iter().sum::<f64>() / 120.0;
    // Without weights it would be 0.25 lower. The posterior's standard deviation is 0.046.
    assert!((mean - expected).abs() < 0.1, "{mean} against {expected}");
}

#[test]
fn the_mean_count_is_proportional_to_the_exposure() {
    let years: Vec<f64> = (0..90).map(|row| f64::from(1 + row % 9)).collect();
    let counts: Vec<f64> =
        years.iter().zip(uniform(90, 5)).map(|(years, noise)| (years * (4.0 + noise)).round()).collect();
    let columns =
        [("x", uniform(90, 6)), ("years", years), ("y", counts)].map(|(name, it)| Column::numbers(name, it));
    let model =
        one_chain(&Table::new(columns.into()).unwrap(), &[("exposure", "years"), ("family", "count")]);
    let new = Table::new(vec![Column::numbers("x", [0.0, 0.0])]).unwrap();
    let predicted = means(&model, &with(&new, [Column::numbers("years", [1.0, 10.0])]));
    assert!(
        (predicted[0] - 4.0).abs() < 0.5 && (predicted[1] / predicted[0] - 10.0).abs() < 1e-4,
        "{predicted:?}"
    );
    assert_refused(model.predict(&new, &PredictOptions::default()), &["\"years\"", "exposure"]);
}

#[test]
fn several_targets_share_a_model_and_a_kept_column_is_in_every_draw() {
    let z: Vec<f64> =
        numbers(&TABLE, "a").iter().zip(uniform(200, 7)).map(|(a, noise)| 100.0 * a + noise * 10.0).collect();
    let model =
        one_chain(&with(&TABLE, [Column::numbers("z", z.clone())]), &[("target", "z"), ("keep", "decoy")]);
    let predicted = model.predict(&TABLE, &PredictOptions::means()).unwrap().numbers;
    assert_eq!((&*predicted[0].target, &*predicted[1].target), ("y", "z"));
    assert!(rmse(&predicted[0].mean, &numbers(&TABLE, "y")) < 0.4 && rmse(&predicted[1].mean, &z) < 8.0);
    assert_eq!(model.columns().columns[2].inclusion, Some(1.0));
}

#[test]
fn bad_tables_and_roles_are_refused() {
    let mut a = numbers(&TABLE, "a");
    a[4] = f64::NEG_INFINITY;
    assert_refused(job(&with(&TABLE, [Column::numbers("a", a)]), &[]), &["row 5", "\"a\"", "infinite"]);
    let huge =
        with(&TABLE, [Column::numbers("a", uniform(200, 1).iter().map(|a| a * 1e20).collect::<Vec<_>>())]);
    assert_refused(job(&huge, &[("raw", "true")]), &["\"a\"", "--raw"]);
    assert_refused(job(&TABLE, &[("width", "50000")]), &["--width", "limit"]);
    assert_refused(job(&simulate(9, 1), &[]), &["9 rows", "at least 10"]);
    assert_refused(job(&with(&TABLE, [Column::numbers("y", [2.0; 200])]), &[]), &["\"y\""]);
    assert_refused(job(&TABLE, &[("ignore", "a,colour"), ("ignore", "decoy")]), &["no column"]);
    assert_refused(job(&TABLE, &[("ignore", "color")]), &["--ignore", "\"color\"", "\"colour\""]);
    assert_refused(job(&TABLE, &[("ignore", "y")]), &["both --target and --ignore"]);
    assert_refused(job(&TABLE, &[("ignore", "a"), ("keep", "a")]), &["both --ignore and --keep"]);
    assert_refused(job(&TABLE, &[("category", "a"), ("number", "a")]), &["both --category and --number"]);
    assert_refused(job(&TABLE, &[("number", "colour")]), &["row 1", "\"red\""]);
    assert_refused(job(&TABLE, &[("weight", "a")]), &["row", "\"a\""]);
}

#[test]
fn a_fit_that_is_stopped_or_hurried_still_gives_a_model() {
    let mut options = FitOptions::new("y");
    options.effort = Effort::Thorough;
    let stop =
        |progress: &Progress| if progress.stage == Stage::Preparing { Continue(()) } else { Break(()) };
    let stopped = Model::fit_watched(&TABLE, &options, stop).unwrap();
    options.time = Some(1e-3);
    for (model, word) in [(stopped, "interrupted"), (Model::fit(&TABLE, &options).unwrap(), "--time")] {
        let warnings = model.summary().warnings;
        assert!(warnings.iter().any(|warning| warning.contains(word)), "{warnings:?}");
        assert!(means(&model, &TABLE).iter().all(|mean| mean.is_finite()));
    }
}

#[test]
fn a_straight_line_is_followed_into_a_long_tail() {
    use crate::support::{column, means, normal, quick, rmse};
    let (logs, noise) = (normal(400, 1), normal(400, 2));
    let x = |row: usize| (1.8 * logs[row]).exp();
    let table =
        Table::new(vec![column("x", 400, x), column("y", 400, |row| 3.0 * x(row) + 0.5 * noise[row])])
            .unwrap();
    let model = Model::fit(&table, &quick("y")).unwrap();
    let mut sorted: Vec<f64> = (0..400).map(x).collect();
    sorted.sort_by(f64::total_cmp);
    // Midway between the largest values, where a bent input has no row to correct it.
    let between = |row: usize| (sorted[395 + row] + sorted[396 + row]) / 2.0;
    let truth: Vec<f64> = (0..4).map(|row| 3.0 * between(row)).collect();
    let error = rmse(&means(&model, &Table::new(vec![column("x", 4, between)]).unwrap()), &truth);
    assert!(error < 0.02 * truth[3], "{error} beside {truth:?}");
}
