//! Where `suggest` starts from, and what it warns of.

use slabnet::{Column, Goal, Model, SuggestOptions, Table};

use crate::support::{assert_refused, column, flagged, uniform};

#[test]
fn the_best_row_of_a_count_is_that_with_the_highest_rate() {
    // The rate rises with x, and the exposure falls faster.
    let x = |row: usize| row as f64 / 59.0;
    let years = |row: usize| 100.0 * (-4.0 * x(row)).exp();
    let claims = column("y", 60, |row| (years(row) * 10.0 * (2.0 * x(row)).exp()).round());
    let table = Table::new(vec![column("x", 60, x), column("years", 60, years), claims]).unwrap();
    let model = Model::fit(&table, &flagged(&[("exposure", "years")])).unwrap();
    let mut options = SuggestOptions::new(Goal::Maximise);
    options.reach = Some(0.05);
    for tried in [None, Some(table)] {
        options.tried = tried;
        assert!(model.suggest(None, &options).unwrap().settings[0].numbers[0] > 0.85);
    }
}

#[test]
fn the_runs_that_are_given_say_where_to_look_and_what_to_beat() {
    let x = uniform(60, 1);
    let table =
        Table::new(vec![Column::numbers("x", x.clone()), column("y", 60, |row| 3.0 * x[row])]).unwrap();
    let model = Model::fit(&table, &flagged(&[])).unwrap();
    let mut options = SuggestOptions::new(Goal::Maximise);
    options.reach = Some(0.1);
    assert!(model.suggest(None, &options).unwrap().expected_improvement[0] < 0.2);
    options.tried = Table::new(vec![Column::numbers("x", [-0.8, -0.5])]).ok();
    let found = model.suggest(None, &options).unwrap();
    assert!((found.settings[0].numbers[0] + 0.3).abs() < 0.03, "{found:?}");
    assert!((found.expected_improvement[0] - 0.6).abs() < 0.2, "{found:?}");
    options.tried = Table::new(vec![Column::numbers("z", [0.0])]).ok();
    assert_refused(model.suggest(None, &options), &["--tried", "\"x\""]);
}

#[test]
fn it_warns_of_an_unread_offset_and_of_exact_runs_that_pass_for_amounts() {
    let x = uniform(40, 1);
    let y = column("y", 40, |row| (9.0 * x[row].powi(2)).exp());
    let table =
        Table::new(vec![Column::numbers("x", x.clone()), column("base", 40, |row| row as f64), y]).unwrap();
    let warnings = |flags: &[(&str, &str)]| {
        let model = Model::fit(&table, &flagged(flags)).unwrap();
        model.suggest(Some(&table), &SuggestOptions::new(Goal::Minimise)).unwrap().warnings.concat()
    };
    assert!(warnings(&[]).contains("--family normal"));
    let with_offset = warnings(&[("family", "normal"), ("offset", "base")]);
    assert!(with_offset.contains("offset of 0") && !with_offset.contains("--family"), "{with_offset}");
}
