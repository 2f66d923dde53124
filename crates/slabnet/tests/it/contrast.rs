//! The mean change in the prediction when one column changes.

use slabnet::{Column, ContrastOptions, Model, Table};

use crate::support::{MODEL, TABLE, assert_refused, column, flagged, means, normal, with};

#[test]
fn it_is_the_mean_difference_between_two_predictions() {
    let painted = |colour: &str| {
        means(&MODEL, &with(&TABLE, [Column::text("colour", [colour; 200])])).iter().sum::<f64>()
    };
    let without =
        Table::new(TABLE.columns().iter().filter(|it| it.name() != "colour").cloned().collect()).unwrap();
    let found = MODEL.contrast(&without, &ContrastOptions::new("colour", "blue", "red")).unwrap();
    assert!((found.difference - (painted("red") - painted("blue")) / 200.0).abs() < 1e-5, "{found:?}");
    assert!(found.warnings[0].contains("--keep \"colour\"") && found.note.contains("hidden confounding"));
}

#[test]
fn it_allows_for_a_measured_confounder() {
    let [health, luck, noise] = [1, 2, 3].map(|seed| normal(400, seed));
    let treated = |row: usize| f64::from(health[row] + luck[row] > 0.0);
    let y = column("y", 400, |row| 2.0 * health[row] + 0.5 * treated(row) + 0.5 * noise[row]);
    let table =
        Table::new(vec![column("treated", 400, treated), y, Column::numbers("health", health)]).unwrap();
    let model = Model::fit(&table, &flagged(&[("keep", "treated")])).unwrap();
    let found = model.contrast(&table, &ContrastOptions::new("treated", "0", "1")).unwrap();
    // The plain difference of means is 2.8. Least squares has a standard error of 0.06, so an interval of 0.2.
    let width = found.upper.unwrap() - found.lower.unwrap();
    assert!(
        (found.difference - 0.5).abs() < 0.24 && (0.1..0.45).contains(&width) && found.warnings.is_empty(),
        "{found:?}"
    );
}

#[test]
fn it_adjusts_for_a_column_that_predicts_the_treatment_or_else_names_it() {
    let [referral, decoy, luck, y] = [1, 2, 3, 4].map(|seed| normal(300, seed));
    let treated = column("treated", 300, |row| f64::from(referral[row] + 0.3 * luck[row] > 0.0));
    let others = [("referral", referral), ("decoy", decoy), ("y", y)]
        .map(|(name, cells)| Column::numbers(name, cells));
    let table = Table::new(others.into_iter().chain([treated]).collect()).unwrap();
    let fit = |flags: &[(&str, &str)]| {
        let model =
            Model::from_bytes(&Model::fit(&table, &flagged(flags)).unwrap().to_bytes().unwrap()).unwrap();
        model.contrast(&table, &ContrastOptions::new("treated", "0", "1")).unwrap()
    };
    // Least squares gives an interval of 0.38 without the referral, and of 0.59 with it.
    let found = fit(&[("keep", "treated")]);
    assert!(
        (0.4..0.9).contains(&(found.upper.unwrap() - found.lower.unwrap())) && found.warnings.is_empty(),
        "{found:?}"
    );
    // There is no effect, and the standard error is 0.18.
    assert!(found.difference.abs() < 3.0 * 0.18, "{found:?}");
    let constrained = fit(&[("keep", "treated"), ("increasing", "treated")]);
    assert!(constrained.warnings.concat().ends_with("--keep: \"referral\""), "{constrained:?}");
}

#[test]
fn values_that_the_model_cannot_read_are_refused() {
    let contrast = |column: &str, to: &str| MODEL.contrast(&TABLE, &ContrastOptions::new(column, "0", to));
    assert_refused(contrast("color", "red"), &["--column", "\"colour\""]);
    assert_refused(contrast("y", "1"), &["\"y\"", "input"]);
    assert_refused(contrast("colour", "red"), &["--from", "\"0\""]);
    assert_refused(contrast("a", "many"), &["--to", "many"]);
    assert!(contrast("a", "50").unwrap().warnings.concat().contains("outside the training range"));
}

#[test]
fn skewed_noise_that_adds_to_the_mean_does_not_inflate_an_effect() {
    // Each treated row has an untreated twin with the same noise, so the effect in the table is exactly 5.
    let noise = normal(400, 5);
    let y = column("y", 800, |row| 10.0 + 5.0 * (row % 2) as f64 + (1.5 * noise[row / 2]).exp());
    let table = Table::new(vec![column("treated", 800, |row| (row % 2) as f64), y]).unwrap();
    let model = Model::fit(&table, &flagged(&[("keep", "treated"), ("family", "normal")])).unwrap();
    let found = model.contrast(&table, &ContrastOptions::new("treated", "0", "1")).unwrap();
    let error = (found.upper.unwrap() - found.lower.unwrap()) / 3.29;
    assert!((found.difference - 5.0).abs() < 2.0 * error, "{found:?}");
}

#[test]
fn rows_and_groups_say_for_whom_a_treatment_works() {
    const ROWS: usize = 900;
    let [age, noise] = [1, 2].map(|seed| normal(ROWS, seed));
    let (treated, effect) = (|row: usize| (row % 2) as f64, |row: usize| [2.0, 0.0, -1.0][row % 3]);
    let table = Table::new(vec![
        column("treated", ROWS, treated),
        Column::text("clinic", (0..ROWS).map(|row| ["north", "east", "west"][row % 3])),
        column("y", ROWS, |row| age[row] + treated(row) * effect(row) + 0.5 * noise[row]),
        Column::numbers("age", age),
    ])
    .unwrap();
    let model = Model::fit(&table, &flagged(&[("keep", "treated")])).unwrap();
    let mut options = ContrastOptions::new("treated", "0", "1");
    (options.rows, options.by) = (true, Some("clinic".into()));
    let found = model.contrast(&table, &options).unwrap();
    let [to, from] =
        [1.0, 0.0].map(|value| means(&model, &with(&table, [column("treated", ROWS, |_| value)])));
    assert!((0..ROWS).all(|row| (found.each_row[row].difference - (to[row] - from[row])).abs() < 1e-4));
    // Each clinic compares 150 rows with 150.
    let error = 0.5 * (2.0_f64 / 150.0).sqrt();
    for (group, (name, first)) in found.groups.iter().zip([("east", 1), ("north", 0), ("west", 2)]) {
        let own: f64 = found.each_row.iter().skip(first).step_by(3).map(|it| it.difference / 300.0).sum();
        let width = group.change.upper.unwrap() - group.change.lower.unwrap();
        assert!(group.name == name && group.rows == 300 && (group.change.difference - own).abs() < 1e-9);
        assert!(
            (own - effect(first)).abs() < 4.0 * error && (error..10.0 * error).contains(&width),
            "{group:?}"
        );
    }
    options.by = Some("ward".into());
    assert_refused(model.contrast(&table, &options), &["--by", "ward"]);
}
