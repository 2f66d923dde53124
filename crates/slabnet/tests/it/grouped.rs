//! `--group`: an effect for each group, and whole groups held out.

use std::sync::LazyLock;

use slabnet::{Column, CvOptions, Model, PredictOptions, Table, cross_validate};

use crate::support::{
    assert_answers, assert_refused, column, flagged, means, normal, rmse, score, selected, with,
};

const MARKERS: u64 = 10;

static VISITS: LazyLock<Table> = LazyLock::new(|| visits(40, 8, 1));
static MODEL: LazyLock<Model> =
    LazyLock::new(|| Model::fit(&VISITS, &flagged(&[("group", "patient")])).unwrap());

/// y = 2 × dose + the patient's effect, of sd 1, + noise of sd 0.3. Each marker is the same for all of a patient's
/// visits, and means nothing.
fn visits(patients: usize, each: usize, seed: u64) -> Table {
    let (rows, stream) = (patients * each, |number: u64| 100 * seed + number);
    let (dose, noise, effects) =
        (normal(rows, stream(0)), normal(rows, stream(1)), normal(patients, stream(2)));
    let marker = |number: u64| {
        let values = normal(patients, stream(3 + number));
        column(&format!("marker{number}"), rows, |row| values[row / each])
    };
    let others = [
        Column::text("patient", (0..rows).map(|row| format!("p{seed}-{}", row / each))),
        column("y", rows, |row| 2.0 * dose[row] + effects[row / each] + 0.3 * noise[row]),
        Column::numbers("dose", dose),
    ];
    Table::new(others.into_iter().chain((0..MARKERS).map(marker)).collect()).unwrap()
}

#[test]
fn markers_of_a_whole_group_are_not_mistaken_for_its_effect() {
    let plain = Model::fit(&VISITS, &flagged(&[("ignore", "patient")])).unwrap();
    let (found, fooled) = (selected(&MODEL), selected(&plain));
    assert!(found[0] == "dose" && found.len() <= 2 && fooled.len() > 4, "{found:?} and {fooled:?}");
    // The sd of 40 effects has a standard error of 0.11.
    let spread = MODEL.summary().facts["group_sd"].as_f64().unwrap();
    assert!((spread - 1.0).abs() < 0.4, "{spread}");
}

#[test]
fn a_known_group_has_its_own_effect_and_a_new_one_a_wider_interval() {
    let predict = |table: &Table| MODEL.predict(table, &PredictOptions::default()).unwrap();
    let width =
        |table: &Table| predict(table).numbers.iter().map(|it| it.upper[0] - it.lower[0]).sum::<f64>();
    let new = visits(10, 1, 2);
    assert!(score(&MODEL, &VISITS).rmse < Some(0.35) && width(&new) > 2.0 * width(&VISITS));
    assert!(!predict(&new).warnings.concat().contains("patient"));

    let unnamed = predict(&Table::new(new.columns()[1..].to_vec()).unwrap());
    assert_eq!(unnamed.numbers, predict(&new).numbers);
    assert!(unnamed.warnings[0].contains("new group"));
}

#[test]
fn intervals_cover_new_groups() {
    let new = visits(500, 1, 2);
    let coverage = |seed: u64| {
        let model = Model::fit(&visits(40, 8, seed), &flagged(&[("group", "patient")])).unwrap();
        score(&model, &new).coverage_90.unwrap()
    };
    // The error in one table's spread moves its coverage by 0.04. With that of the new rows, the mean has one of 0.02.
    let mean = (3..11).map(coverage).sum::<f64>() / 8.0;
    assert!((mean - 0.9).abs() < 0.07, "{mean}");
}

#[test]
fn the_closing_score_and_cv_are_of_new_groups_under_any_method() {
    let held_out = MODEL.summary().held_out.unwrap();
    assert!(held_out.rows.is_multiple_of(8) && held_out.model.rmse > Some(0.5), "{held_out:?}");
    let mut options = CvOptions::default();
    options.folds = 2;
    for method in ["sample", "kernel"] {
        let found =
            cross_validate(&VISITS, &flagged(&[("group", "patient"), ("method", method)]), &options).unwrap();
        assert!(found.folds.iter().all(|fold| fold.rows == 160 && fold.rmse > Some(0.6)), "{found:?}");
    }
}

#[test]
fn every_answer_works() {
    assert!(assert_answers(&MODEL, &VISITS, "dose").contains("had not seen its group"));
    assert_eq!(MODEL.summary().columns[0].role, "group");
}

#[test]
fn groups_that_cannot_be_learned_are_refused_or_warned_of() {
    let fit = |patient: fn(usize) -> String, flags: &[(&str, &str)]| {
        let table = with(&visits(10, 3, 3), [Column::text("patient", (0..30).map(patient))]);
        Model::fit(&table, &flagged(&[flags, &[("group", "patient")]].concat()))
    };
    assert_refused(fit(|_| "Ann".into(), &[]), &["\"patient\"", "\"Ann\"", "row 1", "leave --group out"]);
    assert_refused(fit(|row| format!("p{row}"), &[("method", "vb")]), &["--group", "--method sample"]);
    assert_refused(fit(|row| format!("p{row}"), &[("keep", "patient")]), &["--keep", "--group"]);
    let warnings = |patient| fit(patient, &[]).unwrap().summary().warnings.concat();
    assert!(warnings(|row| format!("p{row}")).contains("no two rows share"));
    let few = warnings(|row| ["a", "b", ""][row % 3].into());
    assert!(few.contains("only 2 groups") && few.contains("10 rows with a blank"), "{few}");
}

#[test]
fn markers_that_agree_in_a_few_large_groups_are_no_set() {
    let model = Model::fit(&visits(40, 150, 2), &flagged(&[("group", "patient")])).unwrap();
    assert!(model.columns().sets.is_empty(), "{:?}", model.columns());
}

#[test]
fn a_group_may_be_called_na() {
    let region = Column::text(
        "patient",
        (0..320).map(|row| if row < 8 { "NA".into() } else { format!("r{}", row / 8) }),
    );
    let model = Model::fit(&with(&VISITS, [region]), &flagged(&[("group", "patient")])).unwrap();
    assert!(!model.summary().warnings.concat().contains("blank"));
}

/// The name of a grouping, and each row's group.
type Key = (&'static str, fn(usize) -> usize);

/// y = dose + `effect(row)` + noise of sd 0.5, with columns of groups that `keys` give.
fn with_effects(rows: usize, seed: u64, keys: &[Key], effect: impl Fn(usize) -> f64) -> Table {
    let (dose, noise) = (normal(rows, seed), normal(rows, seed + 1));
    let y = column("y", rows, |row| dose[row] + effect(row) + 0.5 * noise[row]);
    let keys =
        keys.iter().map(|&(name, key)| Column::text(name, (0..rows).map(|row| format!("g{}", key(row)))));
    Table::new(keys.chain([y, Column::numbers("dose", dose)]).collect()).unwrap()
}

#[test]
fn groupings_may_be_nested_or_crossed() {
    let (schools, pupils, markers) = (normal(30, 60), normal(180, 61), normal(17, 62));
    let keys: [Key; 3] = [("pupil", |row| row / 4), ("marker", |row| row % 17), ("school", |row| row / 24)];
    let table = |seed| {
        with_effects(720, seed, &keys, |row| {
            2.0 * schools[row / 24] + 0.5 * pupils[row / 4] + markers[row % 17]
        })
    };
    let model = Model::fit(&table(63), &flagged(&[("group", "pupil,marker,school")])).unwrap();
    let spreads: Vec<f64> = serde_json::from_value(model.summary().facts["group_sd"].clone()).unwrap();
    // Those of 17 markers have a relative standard error of 0.17.
    assert!(
        spreads.iter().zip([0.5, 1.0, 2.0]).all(|(found, truth)| (found / truth - 1.0).abs() < 0.55),
        "{spreads:?}"
    );
    assert!(
        model.summary().held_out.unwrap().rows.is_multiple_of(24)
            && score(&model, &table(65)).rmse < Some(0.62)
    );
    assert!(model.columns().columns.len() == 1);
}

#[test]
fn a_column_of_outer_or_crossed_groups_is_judged_by_their_spread() {
    let (schools, pupils, markers) = (normal(40, 110), normal(400, 111), normal(37, 112));
    let keys: [Key; 3] = [("school", |row| row / 40), ("pupil", |row| row / 4), ("marker", |row| row % 37)];
    let of_groups = |name: &str, key: usize, seed: u64| {
        let values = normal(40, seed);
        column(name, 1600, |row| values[keys[key].1(row)])
    };
    let (wealth, severity) = (normal(40, 113), normal(40, 114));
    let effect = |row: usize| {
        schools[row / 40]
            + pupils[row / 4]
            + markers[row % 37]
            + 1.5 * (wealth[row / 40] + severity[row % 37])
    };
    let nulls = (0..8).map(|at| of_groups(&format!("null{at}"), at % 2 * 2, 120 + at as u64));
    let columns = nulls.chain([of_groups("wealth", 0, 113), of_groups("severity", 2, 114)]);
    let table = with(&with_effects(1600, 115, &keys, effect), columns.collect::<Vec<_>>());
    let found = selected(&Model::fit(&table, &flagged(&[("group", "school,pupil,marker")])).unwrap());
    // One null in eight may seem to matter by chance.
    let has = |name: &&str| found.iter().any(|it| it == name);
    assert!(["dose", "wealth", "severity"].iter().all(has) && found.len() <= 4, "{found:?}");
}

#[test]
fn groups_that_lie_far_apart_are_fitted_and_kept_when_compact() {
    let effects = normal(60, 70);
    let table = |seed| with_effects(480, seed, &[("site", |row| row / 8)], |row| 300.0 * effects[row / 8]);
    let (model, new) = (Model::fit(&table(71), &flagged(&[("group", "site")])).unwrap(), table(73));
    assert!(score(&model, &new).rmse < Some(0.62));
    let compact = model.compact(&table(71), &Default::default()).unwrap();
    assert!(rmse(&means(&compact, &new), &means(&model, &new)) < 0.3);
}

#[test]
fn one_large_group_does_not_narrow_the_intervals_of_new_ones() {
    let effects = normal(2000, 80);
    let uneven = with_effects(600, 81, &[("site", |row| row.saturating_sub(500))], |row| {
        if row <= 500 { 0.2 } else { effects[row] }
    });
    let model = Model::fit(&uneven, &flagged(&[("group", "site")])).unwrap();
    let covered =
        score(&model, &with_effects(1000, 83, &[("site", |row| 1000 + row)], |row| effects[1000 + row]))
            .coverage_90
            .unwrap();
    // The error in the spread of 100 groups moves that by 0.025.
    assert!((covered - 0.9).abs() < 0.08, "{covered}");
}

#[test]
fn a_class_that_is_one_for_each_group_is_predicted_for_new_ones() {
    let table = |seed: u64| {
        let (usage, chance, noise) = (normal(200, seed), normal(200, seed + 1), normal(800, seed + 2));
        let class = |row: usize| if usage[row / 4] + chance[row / 4] > 0.0 { "yes" } else { "no" };
        let customer = Column::text("customer", (0..800).map(|row| format!("c{seed}-{}", row / 4)));
        let usage = column("usage", 800, |row| usage[row / 4] + 0.1 * noise[row]);
        Table::new(vec![customer, usage, Column::text("y", (0..800).map(class))]).unwrap()
    };
    let model = Model::fit(&table(90), &flagged(&[("group", "customer")])).unwrap();
    // The best is 0.50, with a standard error of 0.035, and a constant has 0.69.
    assert!(
        score(&model, &table(93)).log_loss < Some(0.6)
            && model.summary().notices.concat().contains("has one class")
    );
}

#[test]
fn very_many_rare_categories_get_effects_without_the_flag() {
    let effects = normal(10_500, 100);
    let table =
        |rows, seed| with_effects(rows, seed, &[("card", |row| row % 10_500)], |row| effects[row % 10_500]);
    let model = Model::fit(&table(21_000, 101), &flagged(&[("width", "2"), ("depth", "1")])).unwrap();
    assert_eq!(model.summary().settings.group, ["card"]);
    // The best is 0.60. A plain mean for each has 0.61, and no effect 1.12.
    let found = score(&model, &table(2000, 103));
    assert!(found.rmse < Some(0.65));
    // The coverage has a standard error of 0.007, and the spread one of 0.008.
    let spread = model.summary().facts["group_sd"].as_f64().unwrap();
    assert!(
        (found.coverage_90.unwrap() - 0.9).abs() < 0.035 && (spread - 1.0).abs() < 0.04,
        "{found:?} at {spread}"
    );
}
