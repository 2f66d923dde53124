//! The kernel part of the default model.

use std::sync::LazyLock;

use slabnet::{Column, FitOptions, Model, PredictOptions, Table};

use crate::support::{means, numbers, quick, rmse, uniform, with};

fn table(rows: usize, seed: u64, y: impl Fn(f64, f64, f64) -> f64) -> Table {
    let [a, b, decoy, noise] = [0, 1, 2, 3].map(|stream| uniform(rows, 4 * seed + stream));
    let y: Vec<f64> = (0..rows).map(|row| y(a[row], b[row], noise[row])).collect();
    let columns = [("a", a), ("b", b), ("decoy", decoy), ("y", y)];
    Table::new(columns.map(|(name, values)| Column::numbers(name, values)).into()).unwrap()
}

/// A slope with ripples that are too fine for a small network.
fn rippled(rows: usize, seed: u64) -> Table {
    table(rows, seed, |a, b, noise| {
        2.0 * (a + b) + (20.0 * a * b + 9.0 * (3.0 * (a - b)).sin()).sin() + 0.1 * noise
    })
}

fn keeping(mut options: FitOptions) -> FitOptions {
    options.keep_rows = true;
    options
}

static ROWS: LazyLock<Table> = LazyLock::new(|| rippled(1500, 1));
static MODEL: LazyLock<Model> = LazyLock::new(|| Model::fit(&ROWS, &keeping(quick("y"))).unwrap());

fn error(model: &Model, table: &Table) -> f64 {
    rmse(&means(model, table), &numbers(table, "y"))
}

fn coverage(model: &Model, table: &Table) -> f64 {
    let found = model.predict(table, &PredictOptions::default()).unwrap().numbers.remove(0);
    let rows = numbers(table, "y").into_iter().enumerate();
    rows.filter(|&(row, y)| (found.lower[row]..=found.upper[row]).contains(&y)).count() as f64
        / table.rows() as f64
}

#[test]
fn it_follows_detail_that_the_networks_miss_and_a_default_model_does_without() {
    let (plain, new) = (Model::fit(&ROWS, &quick("y")).unwrap(), rippled(1000, 2));
    assert!(error(&MODEL, &new) < 0.92 * error(&plain, &new));
    assert!(coverage(&MODEL, &new) > 0.85);
    assert_eq!((MODEL.summary().kernel_rows, plain.summary().kernel_rows), (1500, 0));
    assert!(MODEL.held_rows().unwrap().contains("1500 training rows") && plain.held_rows().is_none());
}

#[test]
fn it_is_all_but_exact_on_a_few_rows_of_a_smooth_function() {
    let smooth = |rows, seed| table(rows, seed, |a, b, _| (3.0 * a).sin() * b + a * a);
    let (model, new) = (Model::fit(&smooth(100, 1), &keeping(FitOptions::new("y"))).unwrap(), smooth(500, 2));
    assert!(error(&model, &new) < 0.005);
    assert!(coverage(&model, &new) > 0.8);
    assert!(model.columns().columns.iter().all(|it| it.selected == (it.name != "decoy")));
}

#[test]
fn it_passes_through_a_few_exact_rows_and_not_through_noisy_ones() {
    let misfit = |noise: f64| {
        let rows = table(50, 1, |a, b, luck| (3.0 * a).sin() * b + a * a + noise * luck);
        error(&Model::fit(&rows, &keeping(FitOptions::new("y"))).unwrap(), &rows)
    };
    assert!(misfit(0.0) < 1e-3 && misfit(0.5) > 0.1, "{} and {}", misfit(0.0), misfit(0.5));
}

#[test]
fn a_row_in_a_gap_or_beyond_the_range_gets_a_wide_interval_and_a_flag() {
    let along = |x: Vec<f64>| {
        let y: Vec<f64> =
            x.iter().zip(uniform(x.len(), 9)).map(|(x, noise)| (5.0 * x).sin() + 0.1 * noise).collect();
        Table::new(vec![Column::numbers("x", x), Column::numbers("y", y)]).unwrap()
    };
    let seen = uniform(150, 1).into_iter().map(|x| 0.7 * x + 0.3 * x.signum()).collect();
    let model = Model::fit(&along(seen), &keeping(quick("y"))).unwrap();
    let found = model.predict(&along(vec![0.6, 0.0, 1.4]), &PredictOptions::default()).unwrap();
    let width = |row: usize| found.numbers[0].upper[row] - found.numbers[0].lower[row];
    assert!(width(1).min(width(2)) > 2.0 * width(0));
    assert!(
        ["wide gap", "far outside"].iter().all(|words| found.warnings.iter().any(|it| it.contains(words)))
    );
}

#[test]
fn it_is_off_where_the_networks_leave_only_noise() {
    for y in [|_, _, noise| noise, |a: f64, b: f64, noise: f64| a.abs() - b + noise] {
        assert_eq!(Model::fit(&table(2000, 3, y), &keeping(quick("y"))).unwrap().summary().kernel_rows, 0);
    }
}

#[test]
fn it_survives_a_file_and_a_merge() {
    let (new, other) = (rippled(200, 2), {
        let mut options = keeping(quick("y"));
        options.seed = 1;
        Model::fit(&ROWS, &options).unwrap()
    });
    let merged = Model::merge([MODEL.clone(), other.clone()]).unwrap();
    let average: Vec<f64> =
        means(&MODEL, &new).iter().zip(means(&other, &new)).map(|(a, b)| (a + b) / 2.0).collect();
    assert!(rmse(&means(&merged, &new), &average) < 1e-5);
    assert_eq!(means(&Model::from_bytes(&merged.to_bytes().unwrap()).unwrap(), &new), means(&merged, &new));
}

#[test]
fn it_leaves_a_monotone_column_alone() {
    let mut options = keeping(quick("y"));
    options.increasing = vec!["c".into()];
    let (c, y) = (uniform(ROWS.rows(), 20), numbers(&ROWS, "y"));
    let y: Vec<f64> = c.iter().zip(y).map(|(c, y)| y + c + 0.2 * (9.0 * c).sin()).collect();
    let model =
        Model::fit(&with(&ROWS, [Column::numbers("c", c), Column::numbers("y", y)]), &options).unwrap();
    assert!(model.summary().kernel_rows > 0);
    let along = (0..200).map(|step| f64::from(step) / 100.0 - 1.0).collect::<Vec<_>>();
    let others = ["a", "b", "decoy"].map(|name| Column::numbers(name, vec![0.3; 200]));
    let line = with(&Table::new(others.into()).unwrap(), [Column::numbers("c", along)]);
    assert!(means(&model, &line).windows(2).all(|pair| pair[1] >= pair[0] - 1e-5));
}
