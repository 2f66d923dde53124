//! Two classes: which is the positive one, how folds rank them, and several such targets at once.

use std::sync::LazyLock;

use slabnet::{
    Column, ContrastOptions, CvOptions, ExplainOptions, Family, Goal, Model, PredictOptions, SuggestOptions,
    Table, cross_validate,
};

use crate::support::*;

/// A fifth of the loans are bad, the more so with debt. `late` is 1 with a high `z`.
static LOANS: LazyLock<Table> = LazyLock::new(|| {
    let [debt, z, luck] = [1, 2, 3].map(|seed| normal(400, seed));
    let y =
        Column::text("y", (0..400).map(|row| if debt[row] + 0.6 * luck[row] > 1.0 { "bad" } else { "good" }));
    let late = column("late", 400, |row| f64::from(z[row] - 0.3 * luck[row] > 0.0));
    Table::new(vec![Column::numbers("debt", debt), Column::numbers("z", z), y, late]).unwrap()
});

#[test]
fn scores_effects_and_constraints_are_about_the_positive_class_and_name_it() {
    let plain = Model::fit(&LOANS, &flagged(&[("ignore", "late")])).unwrap();
    let options = flagged(&[("ignore", "late"), ("positive", "Bad"), ("increasing", "debt")]);
    let model = Model::from_bytes(&Model::fit(&LOANS, &options).unwrap().to_bytes().unwrap()).unwrap();
    let [of_good, of_bad] = [&plain, &model].map(|model| score(model, &LOANS));
    assert_eq!([of_good.positive.unwrap(), of_bad.positive.unwrap()], ["good", "bad"]);
    assert!(
        of_good.average_precision > Some(0.95) && (0.6..0.9).contains(&of_bad.average_precision.unwrap())
    );

    let summary = model.summary();
    assert!(summary.notices.concat().contains("the probability that \"y\" is \"bad\""));
    assert!(!summary.warnings.concat().contains("run against") && of_bad.auc > Some(0.85));
    let effects = model.effects(&Default::default()).unwrap().responses.remove(0);
    assert!(effects.columns[0].slope.unwrap().mean > 0.1);
    let named = [
        summary.held_out.unwrap().model.positive,
        Some(effects.name),
        model.explain(&LOANS.select_rows(&[0]), &Default::default()).unwrap().class.pop(),
        model.contrast(&LOANS, &ContrastOptions::new("debt", "0", "1")).unwrap().class,
        model.suggest(None, &SuggestOptions::new(Goal::Minimise)).unwrap().class,
    ];
    assert!(named.iter().all(|name| name.as_deref() == Some("bad")), "{named:?}");
    assert!(model.report(&LOANS, &Default::default()).unwrap().contains("Average precision of bad"));
}

#[test]
fn the_positive_class_may_be_a_number_and_must_be_one_of_two() {
    let fit = |table: &Table, target: &str, label: &str| {
        let mut options = quick(target);
        options.positive = Some(label.into());
        Model::fit(table, &options)
    };
    let found = score(&fit(&LOANS, "late", "0.0").unwrap(), &LOANS);
    assert!(found.positive.unwrap() == "0" && found.accuracy > Some(0.85));
    assert_refused(fit(&LOANS, "y", "god"), &["--positive", "\"good\""]);
    assert_refused(fit(&LOANS, "late", "yes please"), &["--positive"]);
    assert_refused(fit(&LOANS, "debt", "1"), &["--positive", "normal"]);
    assert_refused(fit(&TABLE, "colour", "red"), &["--positive", "3 labels"]);
}

#[test]
fn a_constant_ranks_no_better_and_no_worse_than_chance() {
    let constant = |table: &Table, family: &str| {
        Model::fit(table, &flagged(&[("family", family)])).unwrap().summary().held_out.unwrap().constant
    };
    assert!((constant(&LOANS, "class").auc.unwrap() - 0.5).abs() < 1e-12);
    let counts = with(&TABLE, [column("y", 200, |row| (row * row % 7) as f64)]);
    assert!(constant(&counts, "count").gini.unwrap().abs() < 1e-12);

    let found = cross_validate(&LOANS, &flagged(&[("method", "kernel")]), &CvOptions::default()).unwrap();
    let within: f64 = found.folds.iter().map(|fold| fold.auc.unwrap() * fold.rows as f64 / 400.0).sum();
    assert!((found.score.auc.unwrap() - within).abs() < 1e-12);
}

#[test]
fn several_targets_of_two_values_are_classes() {
    for method in ["sample", "em", "convex", "kernel"] {
        let model = Model::fit(&LOANS, &flagged(&[("target", "late"), ("method", method)])).unwrap();
        assert!(model.summary().targets.iter().all(|target| target.family == Family::Class));
        let found = score(&model, &LOANS).targets;
        assert!(found.len() == 2 && found.iter().all(|it| it.auc > Some(0.88)), "{method}: {found:?}");
    }
    let model = Model::fit(&LOANS, &flagged(&[("target", "late")])).unwrap();
    assert_answers(&model, &LOANS, "debt");
    let (few, mut options) = (LOANS.select_rows(&[0, 1, 2, 3, 4, 5]), PredictOptions::default());
    options.intervals = true;
    let predicted = model.predict(&few, &options).unwrap().multilabel;
    for own in &predicted {
        assert!((0..6).all(|row| {
            (own.lower[1][row] - 0.02..own.upper[1][row] + 0.02).contains(&own.probabilities[1][row])
        }));
    }
    let mut options = ExplainOptions::default();
    options.target = Some("late".into());
    let explained = model.explain(&few, &options).unwrap();
    assert!(explained.class[0] == "1" && rmse(&explained.prediction, &predicted[1].probabilities[1]) < 1e-5);
    assert_eq!(model.effects(&Default::default()).unwrap().responses[1].columns[0].name, "z");
    assert_refused(model.compact(&LOANS, &Default::default()), &["one target"]);
    assert_refused(Model::fit(&LOANS, &flagged(&[("target", "z")])), &["all have two classes"]);
}
