//! `--order`: a trend that carries on, and scores from the latest rows.

use std::{ops::Range, sync::LazyLock};

use slabnet::{Column, CvOptions, Model, PredictOptions, Table, cross_validate};

use crate::support::{
    assert_answers, assert_refused, column, flagged, means, normal, numbers, quick, rmse, with,
};

const DAY: f64 = 86_400.0;

static PAST: LazyLock<Table> = LazyLock::new(|| days(0..200));
static MODEL: LazyLock<Model> = LazyLock::new(|| Model::fit(&PAST, &flagged(&[("order", "date")])).unwrap());

/// y rises by 0.1 a day, and is 2 × price lower, with noise of sd 0.5.
fn days(days: Range<usize>) -> Table {
    let (price, noise) = (normal(days.end, 1), normal(days.end, 2));
    let all = Table::new(vec![
        Column::times("date", (0..days.end).map(|day| (19_000 + day) as f64 * DAY).collect::<Vec<_>>()),
        column("y", days.end, |day| 0.1 * day as f64 - 2.0 * price[day] + 0.5 * noise[day] - 10.0),
        Column::numbers("price", price),
    ]);
    all.unwrap().select_rows(&days.collect::<Vec<_>>())
}

#[test]
fn a_trend_carries_on_and_intervals_widen() {
    let later = days(200..280);
    let steady = with(&later, [column("price", 80, |_| 0.0)]);
    let found = MODEL.predict(&steady, &PredictOptions::default()).unwrap();
    let width = |row: usize| found.numbers[0].upper[row] - found.numbers[0].lower[row];
    assert!(width(77) > 1.1 * width(0) && found.flagged.is_empty(), "{found:?}");
    // A level that stayed put would be 4.6 off.
    let error = rmse(&means(&MODEL, &later), &numbers(&later, "y"));
    assert!(error < 1.5, "{error}");
}

#[test]
fn the_closing_score_and_cv_learn_only_from_earlier_rows() {
    let held_out = MODEL.summary().held_out.unwrap();
    // The mean of all earlier rows is about 9.5 too low, and that of all other rows 8.9.
    assert!(held_out.rows == 40 && held_out.constant.rmse > Some(9.0), "{held_out:?}");
    // No fit to earlier rows can know of a late leap.
    let y = numbers(&PAST, "y");
    let leaping = with(&PAST, [column("y", 200, |row| y[row] + 50.0 * f64::from(row >= 180))]);
    let model = Model::fit(&leaping, &flagged(&[("order", "date")])).unwrap();
    assert!(model.summary().held_out.unwrap().model.rmse > Some(30.0));
    let mut options = CvOptions::default();
    options.folds = 3;
    for method in ["sample", "kernel"] {
        let found =
            cross_validate(&leaping, &flagged(&[("order", "date"), ("method", method)]), &options).unwrap();
        assert!(
            found.score.rows == 150 && found.folds[1].rmse < Some(10.0) && found.folds[2].rmse > Some(25.0),
            "{found:?}"
        );
    }
}

#[test]
fn without_it_a_date_gets_a_note_and_later_dates_a_flag() {
    let plain = Model::fit(&PAST, &quick("y")).unwrap();
    assert!(plain.summary().notices.concat().contains("does not apply to the future"));
    assert!(!MODEL.summary().notices.concat().contains("--order"));
    let found = plain.predict(&days(198..202), &PredictOptions::means()).unwrap();
    assert!(found.flagged == [2, 3] && found.warnings[0].contains("--order \"date\""), "{found:?}");
}

#[test]
fn every_answer_works() {
    assert!(assert_answers(&MODEL, &PAST, "date").contains("any later row"));
}

#[test]
fn a_known_group_keeps_its_effect_at_later_times() {
    let shops = |table: &Table| {
        let y = numbers(table, "y");
        let shop = Column::text("shop", (0..table.rows()).map(|row| format!("s{}", row % 10)));
        with(table, [shop, column("y", table.rows(), |row| y[row] + 3.0 * (row % 10) as f64)])
    };
    let model = Model::fit(&shops(&PAST), &flagged(&[("order", "date"), ("group", "shop")])).unwrap();
    let later = shops(&days(200..220));
    // The shops' effects have an sd of 8.6.
    assert!(rmse(&means(&model, &later), &numbers(&later, "y")) < 2.0);
    assert!(model.summary().held_out.unwrap().model.rmse < Some(3.0));
}

#[test]
fn a_column_that_gives_no_order_is_refused() {
    let fit = |date: Column| Model::fit(&with(&PAST, [date]), &flagged(&[("order", "date")]));
    assert_refused(
        fit(column("date", 200, |row| if row == 6 { f64::NAN } else { row as f64 })),
        &["row 7", "blank", "fill"],
    );
    assert_refused(
        fit(column("date", 200, |row| (row % 2) as f64)),
        &["2 different values", "leave --order out"],
    );
    assert_refused(
        fit(Column::text("date", ["spring", "autumn"].repeat(100))),
        &["row 1", "\"spring\"", "dates or numbers"],
    );
}

#[test]
fn cv_leaves_the_first_fit_enough_times() {
    let months = |count: usize| with(&PAST, [column("date", 200, |row| (row * count / 200) as f64)]);
    let (options, folds) = (flagged(&[("order", "date"), ("method", "kernel")]), CvOptions::default());
    assert_eq!(cross_validate(&months(12), &options, &folds).unwrap().folds.len(), 5);
    crate::support::assert_refused(cross_validate(&months(9), &options, &folds), &["lower --folds"]);
}
