//! Predicting tables in memory.

use slabnet::{Column, Model, PredictOptions, Table};

use crate::support::*;

#[test]
fn a_row_is_predicted_the_same_alone_and_among_others() {
    let table = simulate(300, 3);
    let all = MODEL.predict(&table, &PredictOptions::default()).unwrap().numbers.remove(0);
    assert_eq!(all.mean, means(&MODEL, &table));
    for row in [0, 127, 128, 299] {
        let one =
            MODEL.predict(&table.select_rows(&[row]), &PredictOptions::default()).unwrap().numbers.remove(0);
        assert_eq!(
            [one.mean[0], one.lower[0], one.upper[0]],
            [all.mean[row], all.lower[row], all.upper[row]]
        );
    }
    assert!(means(&MODEL, &table.select_rows(&[])).is_empty());
}

#[test]
fn intervals_quantiles_and_samples_agree() {
    const SAMPLES: usize = 4000;
    let mut options = PredictOptions::default();
    (options.level, options.quantiles, options.samples) = (Some(0.5), vec![0.25, 0.75], SAMPLES);
    let predicted = MODEL.predict(&TABLE.select_rows(&[1, 1]), &options).unwrap().numbers.remove(0);
    assert_eq!(predicted.quantiles, [predicted.lower.clone(), predicted.upper.clone()]);
    let inside =
        predicted.samples.iter().filter(|it| (predicted.lower[0]..predicted.upper[0]).contains(&it[0]));
    let standard_error = 0.5 / (SAMPLES as f64).sqrt();
    assert!((inside.count() as f64 / SAMPLES as f64 - 0.5).abs() < 4.0 * standard_error);
    assert_ne!(predicted.samples[0][0], predicted.samples[0][1], "equal rows get samples of their own");
    options.level = Some(90.0);
    assert_refused(MODEL.predict(&TABLE, &options), &["--level", "90"]);
}

#[test]
fn columns_are_matched_by_name() {
    let mut columns = TABLE.columns()[..3].to_vec();
    columns.reverse();
    columns.insert(1, Column::numbers("extra", [f64::INFINITY; 200]));
    assert_eq!(means(&MODEL, &Table::new(columns).unwrap()), means(&MODEL, &TABLE));
    let without_a = Table::new(TABLE.columns()[1..].to_vec()).unwrap();
    assert_refused(MODEL.predict(&without_a, &PredictOptions::default()), &["\"a\"", "missing"]);
}

#[test]
fn odd_cells_are_predicted_and_flagged() {
    let columns = [
        Column::numbers("a", [0.5, 1e9, 0.5, f64::NAN, 1.1]),
        Column::text("colour", ["RED ", "red", "pink", "red", "red"]),
    ];
    let predicted = MODEL.predict(&with(&simulate(5, 1), columns), &PredictOptions::default()).unwrap();
    assert!(predicted.numbers[0].upper.iter().all(|upper| upper.is_finite()));
    assert_eq!(predicted.flagged, [1, 2, 3]);
    for words in
        [["\"a\"", "far outside", "row 2"], ["\"colour\"", "\"pink\"", "row 3"], ["\"a\"", "blank", "row 4"]]
    {
        let has_all = |warning: &String| words.iter().all(|word| warning.contains(word));
        assert!(predicted.warnings.iter().any(has_all), "{words:?}: {:?}", predicted.warnings);
    }
    let infinite = with(&simulate(2, 1), [Column::numbers("a", [0.0, f64::INFINITY])]);
    assert_refused(MODEL.predict(&infinite, &PredictOptions::default()), &["row 2", "\"a\"", "infinite"]);
}

#[test]
fn a_row_that_overflows_is_refused_by_its_number() {
    let offsets = |rows, far: f64| column("o", rows, move |row| if row % 1500 == 1499 { far } else { 0.0 });
    let tiny = Column::numbers("y", numbers(&TABLE, "y").iter().map(|y| y * 1e-20).collect::<Vec<_>>());
    let model = Model::fit(&with(&TABLE, [offsets(200, 0.0), tiny]), &flagged(&[("offset", "o")])).unwrap();
    for far in [1e200, -1e299] {
        let table = with(&simulate(3000, 2), [offsets(3000, far)]);
        for options in [PredictOptions::means(), PredictOptions::default()] {
            assert_refused(model.predict(&table, &options), &["row 1500", "overflow"]);
        }
    }
}
