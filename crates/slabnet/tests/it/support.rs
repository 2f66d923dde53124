//! A small simulated table, and one model of it that the tests share.

use std::{fmt::Debug, sync::LazyLock};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use slabnet::{
    Column, Effort, ErrorKind, FitOptions, Model, PredictOptions, Result, Score, ScoreOptions, Table,
};

pub static TABLE: LazyLock<Table> = LazyLock::new(|| simulate(200, 1));
pub static MODEL: LazyLock<Model> = LazyLock::new(|| Model::fit(&TABLE, &quick("y")).unwrap());

pub fn quick(target: &str) -> FitOptions {
    let mut options = FitOptions::new(target);
    options.effort = Effort::Quick;
    options
}

pub fn uniform(rows: usize, seed: u64) -> Vec<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..rows).map(|_| random.random_range(-1.0..1.0)).collect()
}

pub fn normal(rows: usize, seed: u64) -> Vec<f64> {
    ChaCha8Rng::seed_from_u64(seed).sample_iter(StandardNormal).take(rows).collect()
}

/// A quick fit of `y` with these further flags.
pub fn flagged(flags: &[(&str, &str)]) -> FitOptions {
    let mut options = quick("y");
    flags.iter().for_each(|(flag, text)| options.set(flag, text).unwrap());
    options
}

pub fn column(name: &str, rows: usize, cell: impl Fn(usize) -> f64) -> Column {
    Column::numbers(name, (0..rows).map(cell).collect::<Vec<_>>())
}

pub fn score(model: &Model, table: &Table) -> Score {
    model.score(table, &ScoreOptions::default()).unwrap()
}

pub fn selected(model: &Model) -> Vec<String> {
    model.columns().columns.into_iter().filter(|it| it.selected).map(|it| it.name).collect()
}

/// Asserts that `model`, which was fitted to `table`, can be saved, merged, explained and reported on. Gives the page.
#[track_caller]
pub fn assert_answers(model: &Model, table: &Table, strongest: &str) -> String {
    let (few, options) = (table.select_rows(&[0, 1, 2]), PredictOptions::default());
    let loaded = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(loaded.predict(&few, &options).unwrap(), model.predict(&few, &options).unwrap());
    let mut other = model.summary().settings;
    other.seed += 1;
    let merged = Model::merge([loaded, Model::fit(table, &other).unwrap()]).unwrap();
    assert_eq!(merged.summary().draws, 2 * model.summary().draws);

    let explained = model.explain(&few, &Default::default()).unwrap();
    let sum = explained.baseline[0] + explained.columns.iter().map(|column| column.mean[0]).sum::<f64>();
    assert!((sum - explained.prediction[0]).abs() < 1e-4 * (1.0 + sum.abs()), "{explained:?}");
    assert_eq!(model.effects(&Default::default()).unwrap().responses[0].columns[0].name, strongest);
    let page = model.report(table, &Default::default()).unwrap();
    assert!(page.contains("made from the training table") && !page.contains("NaN"));
    page
}

/// y = 3a + (2 if the colour is red) + noise with a standard deviation of 0.29. `decoy` does nothing.
pub fn simulate(rows: usize, seed: u64) -> Table {
    let [a, decoy, noise] = [0, 1, 2].map(|stream| uniform(rows, 3 * seed + stream));
    let colour = |row: usize| ["red", "green", "blue"][row % 3];
    let y = |row: usize| 3.0 * a[row] + 2.0 * f64::from(colour(row) == "red") + noise[row] / 2.0;
    let y = Column::numbers("y", (0..rows).map(y).collect::<Vec<_>>());
    let colour = Column::text("colour", (0..rows).map(colour));
    Table::new(vec![Column::numbers("a", a), colour, Column::numbers("decoy", decoy), y]).unwrap()
}

/// `table` with `columns` in place of any of the same name.
pub fn with(table: &Table, columns: impl IntoIterator<Item = Column>) -> Table {
    let mut all = table.columns().to_vec();
    for column in columns {
        match all.iter().position(|other| other.name() == column.name()) {
            Some(position) => all[position] = column,
            None => all.push(column),
        }
    }
    Table::new(all).unwrap()
}

pub fn numbers(table: &Table, name: &str) -> Vec<f64> {
    let column = table.column(name).unwrap();
    (0..table.rows()).map(|row| column.cell(row).parse().unwrap()).collect()
}

pub fn means(model: &Model, table: &Table) -> Vec<f64> {
    model.predict(table, &PredictOptions::means()).unwrap().numbers.remove(0).mean
}

/// The share of the rows of `table` that their 90% intervals cover.
pub fn coverage(model: &Model, table: &Table) -> f64 {
    score(model, table).coverage_90.unwrap()
}

pub fn part(model: &Model, name: &str) -> slabnet::PartSummary {
    model.summary().parts.into_iter().find(|part| part.name == name).unwrap()
}

pub fn rmse(predicted: &[f64], actual: &[f64]) -> f64 {
    assert_eq!(predicted.len(), actual.len());
    (predicted.iter().zip(actual).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / actual.len() as f64).sqrt()
}

/// Asserts that `result` blames the input, in a message with all of `words`.
#[track_caller]
pub fn assert_refused(result: Result<impl Debug>, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{words:?} are not all in: {error}");
}
