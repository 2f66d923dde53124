//! Effects, contributions, sets of columns and reports, from real fits.

use std::f64::consts::PI;

use slabnet::{
    Column, EffectOptions, ExplainOptions, ExportOptions, FitOptions, Goal, Model, ReportOptions,
    SuggestOptions, Table,
};

use crate::support::{MODEL, TABLE, assert_refused, means, numbers, quick, rmse, simulate, uniform, with};

fn column(name: &str, rows: usize, value: impl Fn(usize) -> f64) -> Column {
    Column::numbers(name, (0..rows).map(value).collect::<Vec<_>>())
}

#[test]
fn the_shares_of_the_ishigami_function_are_the_analytic_ones() {
    let x = [1, 2, 3].map(|seed| uniform(1000, seed).into_iter().map(|it| PI * it).collect::<Vec<_>>());
    let y = |row: usize| x[0][row].sin() * (1.0 + 0.1 * x[2][row].powi(4)) + 7.0 * x[1][row].sin().powi(2);
    let inputs =
        ["x1", "x2", "x3"].into_iter().zip(&x).map(|(name, values)| Column::numbers(name, &values[..]));
    let table = Table::new(inputs.chain([column("y", 1000, y)]).collect()).unwrap();
    let model = Model::fit(&table, &FitOptions::new("y")).unwrap();
    let effects = model.effects(&EffectOptions::default()).unwrap().responses.remove(0);
    for (name, first_order, total) in [("x1", 0.3139, 0.5576), ("x2", 0.4424, 0.4424), ("x3", 0.0, 0.2437)] {
        let found = effects.columns.iter().find(|column| column.name == name).unwrap();
        let errors = [found.first_order.mean - first_order, found.total.mean - total];
        assert!(errors.iter().all(|error| error.abs() < 0.03), "{name}: {errors:?}");
    }
    assert_eq!(effects.interactions[0].columns, ["x1", "x3"]);
    assert!((effects.interactions[0].share.mean - 0.2437).abs() < 0.03);
}

#[test]
fn contributions_recover_an_additive_function_and_survive_saving() {
    let (new, options) = (simulate(60, 2), ExplainOptions::default());
    let found = MODEL.explain(&new, &options).unwrap();
    let centre = numbers(&TABLE, "a").iter().sum::<f64>() / 200.0;
    let of_a: Vec<f64> = numbers(&new, "a").iter().map(|a| 3.0 * (a - centre)).collect();
    let of_colour: Vec<f64> = (0..60).map(|row| 2.0 * (f64::from(row % 3 == 0) - 0.335)).collect();
    for (column, exact) in found.columns.iter().zip([of_a, of_colour, vec![0.0; 60]]) {
        assert!(rmse(&column.mean, &exact) < 0.12, "{}", column.name);
    }
    assert!(rmse(&found.prediction, &means(&MODEL, &new)) < 1e-6);
    let loaded = Model::from_bytes(&MODEL.to_bytes().unwrap()).unwrap();
    assert_eq!(loaded.explain(&new, &options).unwrap(), found);
}

#[test]
fn near_copies_are_a_set_and_neither_is_certain() {
    let (a, jitter) = (numbers(&TABLE, "a"), uniform(200, 9));
    let copy = column("copy", 200, |row| 5.0 - a[row] + jitter[row] / 500.0);
    let shade = Column::text("shade", (0..200).map(|row| ["dark", "pale", "mid"][row % 3]));
    let found = Model::fit(&with(&TABLE, [copy, shade]), &quick("y")).unwrap().columns();
    let inclusion =
        |name: &String| found.columns.iter().find(|it| it.name == *name).unwrap().inclusion.unwrap();
    let mut sets: Vec<String> = found.sets.iter().map(|set| set.columns.join(" ")).collect();
    sets.sort();
    assert_eq!(sets, ["a copy", "colour shade"]);
    for set in &found.sets {
        assert!(set.probability > 0.99 && set.correlation > 0.99);
        assert!(set.columns.iter().all(|name| (0.1..0.9).contains(&inclusion(name))), "{found:?}");
    }
}

#[test]
fn correlated_columns_that_both_matter_are_both_certain() {
    let (a, own, y) = (numbers(&TABLE, "a"), uniform(200, 9), numbers(&TABLE, "y"));
    let kin = |row: usize| a[row] + own[row] / 3.0;
    let table = with(&TABLE, [column("kin", 200, kin), column("y", 200, |row| y[row] + 3.0 * kin(row))]);
    let found = Model::fit(&table, &quick("y")).unwrap().columns_at(0.01).unwrap();
    let selected: Vec<&str> = found.columns.iter().filter(|it| it.selected).map(|it| &*it.name).collect();
    assert_eq!((selected, found.sets.len()), (vec!["a", "colour", "kin"], 0));
}

#[test]
fn a_report_knows_the_training_rows_in_any_order() {
    let report = |table: &Table| MODEL.report(table, &ReportOptions::default()).unwrap();
    let rows = |count: usize| TABLE.select_rows(&(0..count).rev().collect::<Vec<_>>());
    assert!(report(&rows(200)).contains("made from the training table"));
    assert!(report(&rows(199)).contains("This is not the training table"));
    let fresh = report(&simulate(200, 2));
    assert!(fresh.contains("On 200 rows of this table") && !fresh.contains("has seen those rows"));
}

#[test]
fn a_kernel_gets_every_answer_but_an_export_and_no_invented_uncertainty() {
    let (table, mut options) = (simulate(40, 1), quick("y"));
    options.set("method", "kernel").unwrap();
    options.keep_rows = true;
    let model = Model::fit(&table, &options).unwrap();
    let effects = model.effects(&EffectOptions::default()).unwrap().responses.remove(0);
    assert_eq!((&*effects.columns[0].name, effects.columns[0].total.lower), ("a", None));
    let explained = model.explain(&table, &ExplainOptions::default()).unwrap();
    assert!(rmse(&explained.prediction, &means(&model, &table)) < 1e-6 && explained.columns[0].sd.is_empty());
    let suggested = model.suggest(None, &SuggestOptions::new(Goal::Maximise)).unwrap();
    assert!(suggested.settings[1].cells == ["red"] && suggested.sd_model[0].is_nan());
    assert!(model.report(&table, &ReportOptions::default()).unwrap().contains("no network to draw"));
    assert_refused(model.export(&ExportOptions::default()), &["--features"]);
    assert_refused(model.columns_at(0.1), &["--fdr", "kernel"]);
}
