//! What counts as evidence: repeats do, and weights and copies do not.

use slabnet::{Column, CvOptions, Model, PredictOptions, Table, cross_validate};

use crate::support::{TABLE, assert_refused, column, flagged, means, normal, quick, score, selected, with};

const WEIGHT: (&str, &str) = ("weight", "w");
const REPEATS: (&str, &str) = ("repeats", "n");

fn pasted(table: &Table, times: usize) -> Table {
    table.select_rows(&(0..table.rows()).collect::<Vec<_>>().repeat(times))
}

/// `y` is `x0` and noise with an sd of 1. The other eleven columns mean nothing.
fn one_of_twelve(rows: usize) -> Table {
    let (x, noise) = (normal(rows, 0), normal(rows, 99));
    let inputs = (0..12).map(|at| Column::numbers(format!("x{at}"), normal(rows, at)));
    Table::new(inputs.chain([column("y", rows, |row| x[row] + noise[row])]).collect()).unwrap()
}

/// Four kinds in turn, with means 2 apart and noise with an sd of 1.
fn four_kinds(rows: usize) -> Table {
    let noise = normal(rows, 3);
    let kind = Column::text("kind", (0..rows).map(|row| ["a", "b", "c", "d"][row % 4]));
    Table::new(vec![kind, column("y", rows, |row| 2.0 * (row % 4) as f64 + noise[row])]).unwrap()
}

/// The root mean square of the posterior's sds for the four kinds, and its means. Seeds are pooled, since one short
/// fit gives an sd only roughly.
fn posterior(table: &Table, flag: (&str, &str)) -> (f64, Vec<f64>) {
    let fit = |seed: u64| Model::fit(table, &flagged(&[flag, ("seed", &seed.to_string())])).unwrap();
    let mut options = PredictOptions::default();
    options.spread = true;
    let model = Model::merge((0..4).map(fit)).unwrap();
    let found = model.predict(&table.select_rows(&[0, 1, 2, 3]), &options).unwrap().numbers.remove(0);
    ((found.sd_model.iter().map(|sd| sd * sd).sum::<f64>() / 4.0).sqrt(), found.mean)
}

#[test]
fn the_scale_of_weights_changes_nothing() {
    let (rows, spread) = (TABLE.rows(), normal(TABLE.rows(), 7));
    let weighted = |weight: &dyn Fn(usize) -> f64| {
        means(&Model::fit(&with(&TABLE, [column("w", rows, weight)]), &flagged(&[WEIGHT])).unwrap(), &TABLE)
    };
    let uneven = [1.0, 1e-4 / 3.0, 7777.7].map(|scale| weighted(&|row| scale * spread[row].exp()));
    assert!(uneven[0] == uneven[1] && uneven[0] == uneven[2]);
    assert_eq!(weighted(&|_| 6.1), means(&Model::fit(&TABLE, &quick("y")).unwrap(), &TABLE));
}

#[test]
fn survey_weights_select_no_noise() {
    let spread = normal(800, 50);
    let survey = with(&one_of_twelve(800), [column("w", 800, |row| 500.0 * (0.7 * spread[row]).exp())]);
    let picks = selected(&Model::fit(&survey, &flagged(&[WEIGHT])).unwrap());
    assert!(picks.contains(&"x0".into()) && picks.len() <= 2, "{picks:?}");
}

#[test]
fn uneven_weights_widen_the_posterior() {
    let table = four_kinds(600);
    let weighted = |heavy: f64| {
        posterior(&with(&table, [column("w", 600, |row| if row % 5 == 0 { heavy } else { 1.0 })]), WEIGHT).0
    };
    // They leave 0.285 of the rows' worth, for a ratio of 1.87.
    let ratio = weighted(20.0) / weighted(1.0);
    assert!((1.4..2.5).contains(&ratio), "{ratio}");
}

#[test]
fn a_row_with_three_repeats_gives_the_posterior_of_three_rows() {
    let table = four_kinds(120);
    let fit = |table: &Table, repeats: f64| {
        posterior(&with(table, [column("n", table.rows(), |_| repeats)]), REPEATS)
    };
    let (once, repeated, apart) = (fit(&table, 1.0), fit(&table, 3.0), fit(&pasted(&table, 3), 1.0));
    assert!((0.8..1.25).contains(&(repeated.0 / apart.0)), "{repeated:?} {apart:?}");
    assert!((1.35..2.2).contains(&(once.0 / repeated.0)), "{once:?} {repeated:?}");
    assert!(
        repeated.1.iter().zip(&apart.1).all(|(one, other)| (one - other).abs() < apart.0),
        "{repeated:?} {apart:?}"
    );
}

#[test]
fn repeats_count_in_a_score_and_must_be_counts() {
    let counted = with(&TABLE, [column("n", 200, |row| if row < 50 { 2.0 } else { 1.0 })]);
    let model = Model::fit(&counted, &flagged(&[REPEATS])).unwrap();
    assert_eq!(model.summary().columns[4].role, "repeats");
    let spelled_out = score(&model, &TABLE.select_rows(&(0..200).chain(0..50).collect::<Vec<_>>()));
    assert!((score(&model, &counted).rmse.unwrap() - spelled_out.rmse.unwrap()).abs() < 1e-6);
    assert!(spelled_out.warnings.iter().any(|it| it.contains("\"n\" is missing")));
    assert_refused(
        Model::fit(&with(&TABLE, [column("n", 200, |_| 0.005)]), &flagged(&[REPEATS])),
        &["--weight"],
    );
}

#[test]
fn copies_change_no_fit_and_no_score() {
    let table = one_of_twelve(60);
    let copied = with(&pasted(&table, 5), [column("id", 300, |row| row as f64)]);
    for method in ["sample", "em", "kernel"] {
        let [plain, model] =
            [&table, &copied].map(|it| Model::fit(it, &flagged(&[("method", method)])).unwrap());
        assert_eq!(means(&model, &table), means(&plain, &table));
        let summary = model.summary();
        assert_eq!(summary.held_out, plain.summary().held_out);
        assert!(
            summary.notices.iter().any(|it| it.contains("240 rows as exact copies") && it.contains("row 61"))
        );
        assert!(model.report(&copied, &Default::default()).unwrap().contains("made from the training table"));
    }
    let mut options = CvOptions::default();
    options.folds = 2;
    let [plain, found] = [&table, &copied].map(|it| cross_validate(it, &quick("y"), &options).unwrap().score);
    assert_eq!((found.rows, found.rmse), (60, plain.rmse));
}

#[test]
fn rows_that_are_equal_by_chance_all_count() {
    let noise = normal(300, 1);
    let (a, b) = (|row: usize| (row % 5) as f64, |row: usize| (row % 6) as f64);
    for blur in [0.0, 1.0] {
        let y = column("y", 300, |row| f64::from(a(row) + b(row) + blur * noise[row] > 4.5));
        let table = Table::new(vec![column("a", 300, a), column("b", 300, b), y]).unwrap();
        assert_eq!(Model::fit(&table, &quick("y")).unwrap().summary().rows, 300);
    }
}
