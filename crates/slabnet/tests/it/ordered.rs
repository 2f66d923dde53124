//! `--order`: a trend that carries on, and scores from the latest rows.

use std::{
    ops::{ControlFlow, Range},
    sync::LazyLock,
};

use slabnet::{Column, CvOptions, Model, PredictOptions, Table, cross_validate, cross_validate_watched};
use slabnet_engine::posterior::diagnostics::{mean, standard_error};

use crate::support::{
    assert_answers, assert_refused, column, flagged, means, normal, numbers, quick, rmse, score, selected,
    with,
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

/// Months from 2018, in the middle of each.
fn months(months: Range<usize>, y: impl Fn(usize) -> f64) -> Table {
    let date = |month: usize| (17_546.0 + 30.437 * month as f64).floor() * DAY;
    let (dates, y): (Vec<f64>, Vec<f64>) = months.map(|month| (date(month), y(month))).unzip();
    Table::new(vec![Column::times("date", dates), Column::numbers("y", y)]).unwrap()
}

#[test]
fn a_forecast_follows_a_shift_growth_and_decay_but_not_one_wild_value() {
    let shapes: [fn(f64) -> f64; 4] = [
        |t| if t < 52.0 { 40.0 } else { 70.0 },
        |t| 80.0 * 1.035_f64.powf(t),
        |t| 700.0 * 0.96_f64.powf(t),
        |_| 200.0,
    ];
    for (at, shape) in shapes.into_iter().enumerate() {
        let (noise, wild) =
            (normal(60, 20 + at as u64), |month: usize| 800.0 * f64::from(at == 3 && month == 59));
        let past = months(0..60, |month| shape(month as f64) * (1.0 + 0.02 * noise[month]) + wild(month));
        for effort in ["quick", "standard"] {
            let model = Model::fit(&past, &flagged(&[("order", "date"), ("effort", effort)])).unwrap();
            let found = means(&model, &months(60..72, |_| 0.0));
            let ratios: Vec<f64> =
                found.iter().zip(60..).map(|(it, month)| it / shape(month.into())).collect();
            assert!(rmse(&ratios, &[1.0; 12]) < 0.1, "shape {at}, {effort}: {ratios:?}");
        }
    }
}

#[test]
fn columns_that_only_drift_are_not_selected() {
    let walk = |seed: u64| -> Vec<f64> {
        normal(300, seed)
            .into_iter()
            .scan(0.0, |sum, step| Some(std::mem::replace(sum, *sum + step)))
            .collect()
    };
    let (level, x, noise) = (walk(30), walk(31), normal(300, 32));
    let y = column("y", 300, |row| level[row] + x[row] + 0.5 * noise[row]);
    let walks = (0..5).map(|at| Column::numbers(format!("walk{at}"), walk(33 + at)));
    let table =
        Table::new(walks.chain([y, column("t", 300, |row| row as f64), Column::numbers("x", x)]).collect());
    let found = selected(&Model::fit(&table.unwrap(), &flagged(&[("order", "t")])).unwrap());
    assert!(found.contains(&"x".into()) && found.len() <= 3, "{found:?}");
}

#[test]
fn a_spell_in_which_everything_swings_keeps_the_mean_inclusion_under_a_half() {
    let mean_inclusion = |seed: u64| {
        let swing = |at: u64| -> Vec<f64> {
            let kicks = normal(300, 100 + 10 * seed + at).into_iter().enumerate();
            let kicks = kicks.map(|(row, kick)| if (100..120).contains(&row) { 4.0 * kick } else { kick });
            kicks.scan(0.0, |last, kick| Some(std::mem::replace(last, 0.7 * *last + kick))).collect()
        };
        let (level, noise) = (swing(8), normal(300, 109 + 10 * seed));
        let others =
            [column("y", 300, |row| level[row] + 0.3 * noise[row]), column("t", 300, |row| row as f64)];
        let table =
            Table::new((0..8).map(|at| Column::numbers(format!("z{at}"), swing(at))).chain(others).collect());
        let options = flagged(&[("order", "t"), ("effort", "standard")]);
        let found = Model::fit(&table.unwrap(), &options).unwrap().columns().columns;
        found.iter().filter(|it| it.name != "t").map(|it| it.inclusion.unwrap()).sum::<f64>() / 8.0
    };
    // On one scale for all times, most of them would be selected.
    let found: Vec<f64> = (0..16).map(mean_inclusion).collect();
    assert!(mean(&found) + 2.0 * standard_error(&found) < 0.5, "{found:?}");
}

/// Six shops, each with its own trend and its own best month. The last three are ten times as large and as noisy.
fn panel(range: Range<usize>) -> Table {
    let (noise, count) = (normal(6 * range.end, 40), range.len());
    let (shop, month) = (|row: usize| row / count, |row: usize| range.start + row % count);
    let y = |row: usize| {
        let own = 0.1 * (shop(row) as f64 - 2.5) * month(row) as f64
            + 4.0 * f64::from(month(row) % 12 == shop(row));
        [1.0, 10.0][shop(row) / 3] * (own + 0.3 * noise[6 * month(row) + shop(row)])
    };
    let dates = months(range.clone(), |_| 0.0)
        .select_rows(&(0..6 * count).map(|row| row % count).collect::<Vec<_>>());
    with(
        &dates,
        [
            column("y", 6 * count, y),
            Column::text("shop", (0..6 * count).map(|row| format!("s{}", shop(row)))),
        ],
    )
}

#[test]
fn each_series_has_its_own_trend_season_and_scale_in_a_file_and_when_compact() {
    let (past, later) = (panel(0..48), panel(48..60));
    let model = Model::fit(&past, &flagged(&[("order", "date"), ("group", "shop")])).unwrap();
    let (found, y) =
        (model.predict(&later, &PredictOptions::default()).unwrap().numbers.remove(0), numbers(&later, "y"));
    // Last year's values are 2.1 and 21 off, and a large shop's best month alone is worth 11.
    let errors = [0..36, 36..72].map(|rows| rmse(&found.mean[rows.clone()], &y[rows]));
    assert!(errors[0] < 0.8 && errors[1] < 6.5, "{errors:?}");
    let width = |row: usize| found.upper[row] - found.lower[row];
    assert!(width(40) > 4.0 * width(4), "{found:?}");
    assert!(!model.summary().warnings.concat().contains("too few to learn their spread"));
    let held_out = model.summary().held_out.unwrap();
    let naive = held_out.naive.unwrap().rmse.unwrap();
    assert!((naive - 14.8).abs() < 1.5 && held_out.model.rmse < Some(0.6 * naive), "{naive}");
    // In a scored table, all but each shop's first month have an earlier value.
    let naive = score(&model, &panel(48..84)).naive.unwrap();
    assert!(naive.rows == 210 && (10.0..25.0).contains(&naive.rmse.unwrap()), "{naive:?}");

    assert_eq!(means(&Model::from_bytes(&model.to_bytes().unwrap()).unwrap(), &later), means(&model, &later));
    let compact = model.compact(&past, &Default::default()).unwrap();
    assert!(rmse(&means(&compact, &later), &found.mean) < 0.2);
}

#[test]
fn a_stray_date_is_named_and_left_out() {
    let date = |row: usize| if row == 17 { 47_481.0 } else { 19_000.0 + row as f64 } * DAY;
    let table = with(&PAST, [Column::times("date", (0..200).map(date).collect::<Vec<_>>())]);
    let summary = Model::fit(&table, &flagged(&[("order", "date")])).unwrap().summary();
    let warnings = summary.warnings.concat();
    assert!(warnings.contains("2099-12-31") && warnings.contains("row 18"), "{warnings}");
    assert!(summary.rows == 199 && summary.held_out.unwrap().model.rmse < Some(1.0));
}

#[test]
fn a_backtest_knows_nothing_of_the_later_total_or_maximum() {
    let noise = normal(60, 50);
    let table = months(0..60, |month| (0.1 * noise[month]).exp() * if month < 54 { 1.0 } else { 19.0 });
    let model = Model::fit(&table, &flagged(&[("order", "date"), ("family", "positive")])).unwrap();
    let balance = model.summary().held_out.unwrap().model.balance.unwrap();
    // Half of the scored rows leap, and all are forecast to be about 1.
    assert!((balance - 0.1).abs() < 0.02, "{balance}");
}

#[test]
fn series_of_very_different_sizes_are_all_fitted() {
    let mean = |row: usize| 10_f64.powi((row % 5) as i32) * (1.0 + 0.004 * (row / 5) as f64);
    let (noise, dates) = (normal(240, 55), months(0..48, |_| 0.0));
    let shop = Column::text("shop", (0..240).map(|row| format!("s{}", row % 5)));
    let y = column("y", 240, |row| mean(row) * (1.0 + 0.01 * noise[row]));
    let all = with(&dates.select_rows(&(0..240).map(|row| row / 5).collect::<Vec<_>>()), [shop, y]);
    let past = all.select_rows(&(0..210).collect::<Vec<_>>());
    let found = means(&Model::fit(&past, &flagged(&[("order", "date"), ("group", "shop")])).unwrap(), &all);
    let ratios: Vec<f64> = (210..240).map(|row| found[row] / mean(row)).collect();
    assert!(rmse(&ratios, &[1.0; 30]) < 0.03, "{ratios:?}");
}

#[test]
fn a_season_that_series_share_is_forecast_beside_columns_of_the_calendar() {
    let (noise, month) = (normal(480, 56), |row: usize| row / 8);
    let mean = |row: usize| {
        (3.0 + 0.3 * (row % 8) as f64
            + 0.01 * month(row) as f64
            + 0.3 * (month(row) as f64 * std::f64::consts::FRAC_PI_6).sin())
        .exp()
    };
    let others = [
        Column::text("shop", (0..480).map(|row| format!("s{}", row % 8))),
        column("y", 480, |row| mean(row) * (1.0 + 0.02 * noise[row])),
        column("year", 480, |row| (2018 + month(row) / 12) as f64),
        column("month", 480, |row| (month(row) % 12) as f64),
    ];
    let all = with(&months(0..60, |_| 0.0).select_rows(&(0..480).map(month).collect::<Vec<_>>()), others);
    let past = all.select_rows(&(0..384).collect::<Vec<_>>());
    let model = Model::fit(&past, &flagged(&[("order", "date"), ("group", "shop")])).unwrap();
    assert!(model.summary().notices.concat().contains("the time of --order in other units: \"year\""));
    let mut losses = Vec::new();
    let stopped = cross_validate_watched(&past, &flagged(&[("order", "date")]), &Default::default(), |it| {
        losses.extend_from_slice(&it.losses);
        ControlFlow::Break(())
    });
    assert!(stopped.is_err() && losses.concat().contains("\"year\""), "{losses:?}");
    let found = means(&model, &all);
    let ratios: Vec<f64> = (384..480).map(|row| found[row] / mean(row)).collect();
    // Last year's values are 0.11 off, and a forecast with no season 0.2.
    assert!(rmse(&ratios, &[1.0; 96]) < 0.06, "{ratios:?}");
}
