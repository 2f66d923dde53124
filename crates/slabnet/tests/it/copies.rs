//! Exact copies of a row are held out together.

use slabnet::{Column, CvOptions, Model, Table, cross_validate};

use crate::support::{column, flagged, normal, quick};

/// `different` rows of pure noise with an sd of 1, each `times` over.
fn pasted(different: usize, times: usize) -> Table {
    let columns = ["a", "b", "c", "y"]
        .into_iter()
        .zip(0..)
        .map(|(name, seed)| Column::numbers(name, normal(different, seed).repeat(times)));
    Table::new(columns.collect()).unwrap()
}

#[test]
fn no_method_is_scored_on_rows_that_it_knows_by_heart() {
    for method in ["sample", "em", "kernel"] {
        let summary = Model::fit(&pasted(60, 5), &flagged(&[("method", method)])).unwrap().summary();
        let held_out = summary.held_out.unwrap();
        assert!(
            held_out.rows.is_multiple_of(5)
                && held_out.model.rmse > held_out.constant.rmse.map(|it| 0.8 * it),
            "{held_out:?}"
        );
        assert!(
            summary.warnings.iter().any(|it| it.contains("240 rows of 300") && it.contains("row 61")),
            "{method}"
        );
    }
    let mut options = CvOptions::default();
    options.folds = 2;
    let found = cross_validate(&pasted(60, 5), &quick("y"), &options).unwrap();
    assert!(found.score.rows == 300 && found.score.rmse > Some(0.8), "{found:?}");
}

#[test]
fn two_different_rows_still_give_a_model() {
    for method in ["sample", "vb", "convex", "kernel"] {
        let summary = Model::fit(&pasted(2, 10), &flagged(&[("method", method), ("family", "normal")]))
            .unwrap()
            .summary();
        assert!(summary.warnings.iter().any(|it| it.contains("18 rows of 20")), "{method}");
    }
}

#[test]
fn rows_that_are_equal_by_chance_are_not_copies() {
    let noise = normal(300, 1);
    let (a, b) = (|row: usize| (row % 2) as f64, |row: usize| (row % 3) as f64);
    for blur in [0.0, 1.0] {
        let y = column("y", 300, |row| f64::from(a(row) + b(row) + blur * noise[row] > 1.5));
        let table = Table::new(vec![column("a", 300, a), column("b", 300, b), y]).unwrap();
        let summary = Model::fit(&table, &quick("y")).unwrap().summary();
        assert!(
            !summary.warnings.iter().chain(&summary.notices).any(|it| it.contains("repeating")),
            "{summary:?}"
        );
    }
}
