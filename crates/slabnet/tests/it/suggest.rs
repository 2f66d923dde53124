//! Where `suggest` looks, and what it warns of.

use slabnet::{Column, Goal, Model, SuggestOptions, Suggestions, Table};

use crate::support::{TABLE, assert_refused, column, flagged, uniform};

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
fn it_warns_of_an_unread_offset() {
    let x = uniform(40, 1);
    let y = column("y", 40, |row| (9.0 * x[row].powi(2)).exp());
    let table =
        Table::new(vec![Column::numbers("x", x.clone()), column("base", 40, |row| row as f64), y]).unwrap();
    let warnings = |flags: &[(&str, &str)]| {
        let model = Model::fit(&table, &flagged(flags)).unwrap();
        model.suggest(Some(&table), &SuggestOptions::new(Goal::Minimise)).unwrap().warnings.concat()
    };
    assert!(!warnings(&[]).contains("offset"));
    let with_offset = warnings(&[("family", "normal"), ("offset", "base")]);
    assert!(with_offset.contains("offset of 0"), "{with_offset}");
}

fn suggested(
    table: &Table,
    goal: Goal,
    change: impl FnOnce(&mut SuggestOptions),
) -> slabnet::Result<Suggestions> {
    let model = Model::from_bytes(&Model::fit(table, &flagged(&[("family", "normal")]))?.to_bytes()?)?;
    let mut options = SuggestOptions::new(goal);
    (options.count, options.reach) = (3, Some(1.0));
    change(&mut options);
    model.suggest(None, &options)
}

#[test]
fn a_setting_that_spans_powers_of_ten_is_searched_by_them() {
    let powers: Vec<f64> = uniform(200, 1).into_iter().map(|it| 3.5 * (it - 1.0)).collect();
    for zeros in [0, 30] {
        let rate = column("rate", 200, |row| if row < zeros { 0.0 } else { 10_f64.powf(powers[row]) });
        let loss = column("y", 200, |row| (if row < zeros { -7.0 } else { powers[row] } + 5.2).abs());
        let found = suggested(&Table::new(vec![rate, loss]).unwrap(), Goal::Minimise, |_| ()).unwrap();
        let rates = &found.settings[0].numbers;
        assert!((rates[0].log10() + 5.2).abs() < 0.7 && rates.len() == 3, "{found:?}");
    }
}

#[test]
fn the_shares_of_a_mixture_keep_their_sum() {
    let parts = [1, 2, 3]
        .map(|seed| uniform(80, seed).into_iter().map(|it| -(0.5 + it / 2.0).ln()).collect::<Vec<_>>());
    // Each share is rounded by itself, so a row adds up to 99.9, 100 or 100.1.
    let share = |at: usize, row: usize| {
        (1000.0 * parts[at][row] / parts.iter().map(|it| it[row]).sum::<f64>()).round() / 10.0
    };
    let mut columns: Vec<Column> =
        (0..3).map(|at| column(["a", "b", "c"][at], 80, |row| share(at, row))).collect();
    let heat = uniform(80, 4);
    columns.push(column("y", 80, |row| 2.0 * share(0, row) + share(1, row) + 20.0 * heat[row]));
    columns.insert(1, Column::numbers("heat", heat));
    let table = Table::new(columns).unwrap();
    let fixed = |cell: &str| vec![("c".to_owned(), cell.to_owned())];
    for (fixed, reach) in [(Vec::new(), 1.0), (fixed("40"), 0.1)] {
        let found =
            suggested(&table, Goal::Maximise, |it| (it.fixed, it.reach) = (fixed, Some(reach))).unwrap();
        for row in 0..3 {
            let sum: f64 = [0, 2, 3].iter().map(|&at| found.settings[at].numbers[row]).sum();
            assert!((sum - 100.0).abs() < 0.01, "{found:?}");
        }
        assert!(
            reach < 1.0 || found.settings[0].numbers[0] > 70.0 && found.settings[1].numbers[0] > 0.5,
            "{found:?}"
        );
    }
    assert_refused(
        suggested(&table, Goal::Maximise, |it| it.fixed = fixed("120")),
        &["add up to 100", "--fix"],
    );
    assert!(!suggested(&TABLE, Goal::Maximise, |_| ()).unwrap().warnings.concat().contains("add up"));
}

#[test]
fn a_run_is_not_offered_again_and_an_exhausted_search_says_so() {
    let (a, b) = (|row: usize| (row % 6) as f64, |row: usize| (row / 6) as f64);
    let grid = Table::new(vec![
        column("a", 36, a),
        column("b", 36, b),
        column("y", 36, |row| a(row) + 2.0 * b(row)),
    ])
    .unwrap();
    let model = Model::fit(&grid, &flagged(&[("family", "normal")])).unwrap();
    for candidates in [None, Some(&grid)] {
        let after = |rows: Vec<usize>| {
            let mut options = SuggestOptions::new(Goal::Maximise);
            (options.count, options.tried) = (5, Some(grid.select_rows(&rows)));
            let found = model.suggest(candidates, &options).unwrap();
            let row =
                |at: usize| (found.settings[0].numbers[at] + 6.0 * found.settings[1].numbers[at]) as usize;
            (
                (0..found.prediction.len()).map(row).collect::<Vec<_>>(),
                found.warnings.concat().contains("nothing is left"),
            )
        };
        assert_eq!(after((2..36).collect()), (vec![1, 0], true));
        assert_eq!(after((0..36).collect()), (Vec::new(), true));
        let (rows, is_done) = after((0..18).collect());
        assert!(rows.len() == 5 && rows.iter().all(|&row| row >= 18) && !is_done, "{rows:?}");
    }
}
