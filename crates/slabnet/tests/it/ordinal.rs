//! Classes in order, and the intervals of class probabilities.

use std::sync::LazyLock;

use slabnet::{Column, CvOptions, Family, Model, PredictOptions, Table, cross_validate};

use crate::support::{
    assert_answers, assert_refused, column, flagged, normal, score, selected, uniform, with,
};

const LEVELS: [&str; 4] = ["poor", "fair", "good", "best"];
const CUTS: [f64; 3] = [-2.0, 0.0, 1.5];
const LISTED: (&str, &str) = ("levels", "poor,fair,good,best");

static GRADES: LazyLock<Table> = LazyLock::new(|| grades(400, 1).0);
static MODEL: LazyLock<Model> =
    LazyLock::new(|| Model::fit(&GRADES, &flagged(&[LISTED, ("effort", "standard")])).unwrap());

/// Proportional odds in 2a, and each row's true probabilities.
fn grades(rows: usize, seed: u64) -> (Table, Vec<[f64; 4]>) {
    let (a, luck) = (normal(rows, 3 * seed), uniform(rows, 3 * seed + 1));
    let below = |row: usize| CUTS.map(|cut| 1.0 / (1.0 + (2.0 * a[row] - cut).exp()));
    let y = Column::text(
        "y",
        (0..rows).map(|row| LEVELS[below(row).partition_point(|&it| 2.0 * it - 1.0 < luck[row])]),
    );
    let truth = (0..rows)
        .map(below)
        .map(|[low, middle, high]| [low, middle - low, high - middle, 1.0 - high])
        .collect();
    // A lone decoy beside a true column would have prior odds of 2 to 1, and often be selected.
    let decoys = (0..8).map(|at| Column::numbers(format!("decoy{at}"), normal(rows, 100 * seed + at)));
    (Table::new([Column::numbers("a", a), y].into_iter().chain(decoys).collect()).unwrap(), truth)
}

#[test]
fn probabilities_are_in_the_order_of_the_levels_and_near_the_truth() {
    let ((new, truth), mut options) = (grades(500, 2), PredictOptions::default());
    assert!(MODEL.predict(&new, &options).unwrap().classes.unwrap().lower.is_empty());
    (options.intervals, options.level) = (true, Some(0.95));
    let found = MODEL.predict(&new, &options).unwrap().classes.unwrap();
    assert!(found.labels == LEVELS && MODEL.summary().family == Family::Ordinal && selected(&MODEL) == ["a"]);
    let mean =
        |term: &dyn Fn(usize, usize) -> f64| (0..2000).map(|at| term(at % 4, at / 4)).sum::<f64>() / 2000.0;
    let error = mean(&|class, row| (found.probabilities[class][row] - truth[row][class]).powi(2)).sqrt();
    // The width of an interval says what error to expect: it spans about four standard errors.
    let expected =
        mean(&|class, row| ((found.upper[class][row] - found.lower[class][row]) / 4.0).powi(2)).sqrt();
    assert!(error < 2.5 * expected && expected < 0.05, "{error} for {expected}");
}

#[test]
fn the_brier_score_is_that_of_the_probabilities() {
    let found = MODEL.predict(&GRADES, &PredictOptions::means()).unwrap().classes.unwrap();
    let y = GRADES.column("y").unwrap();
    let square = |at: usize| {
        (found.probabilities[at % 4][at / 4] - f64::from(y.cell(at / 4) == LEVELS[at % 4])).powi(2)
    };
    assert!(
        (score(&MODEL, &GRADES).brier.unwrap() - (0..1600).map(square).sum::<f64>() / 400.0).abs() < 1e-12
    );
}

#[test]
fn every_answer_works_and_cv_keeps_a_level_that_a_fold_lacks() {
    assert!(assert_answers(&MODEL, &GRADES, "a").contains("Brier score"));
    let a = normal(60, 5);
    let stars = column("y", 60, |row| if row == 0 { 10.0 } else { f64::from(a[row] > 0.0) });
    let (table, mut options) =
        (Table::new(vec![Column::numbers("a", a), stars]).unwrap(), CvOptions::default());
    options.folds = 2;
    let found = cross_validate(&table, &flagged(&[("family", "ordinal")]), &options).unwrap();
    assert!(
        found.folds.iter().all(|fold| !fold.warnings.concat().contains("never saw"))
            && found.score.accuracy > Some(0.8)
    );
}

#[test]
fn levels_that_do_not_fit_the_target_are_refused() {
    let table = with(&GRADES, [Column::text("y", (0..400).map(|row| LEVELS[row % 4]))]);
    let fit = |flags: &[(&str, &str)]| Model::fit(&table, &flagged(flags));
    assert_refused(fit(&[("levels", "poor,fair,best")]), &["row 3", "\"good\"", "add it to --levels"]);
    assert_refused(fit(&[("levels", "poor,fair,good,best,fair")]), &["\"fair\" twice"]);
    assert_refused(fit(&[("family", "ordinal")]), &["no order", "--levels"]);
    assert_refused(fit(&[LISTED, ("family", "class")]), &["--levels", "--family ordinal"]);
    assert_refused(fit(&[LISTED, ("method", "convex")]), &["--levels", "--method sample"]);
}
