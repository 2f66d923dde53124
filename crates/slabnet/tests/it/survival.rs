//! Durations with right censoring.

use std::sync::LazyLock;

use slabnet::{Column, ContrastOptions, CvOptions, Model, PredictOptions, Table, cross_validate};

use crate::support::{
    self, assert_answers, assert_refused, column, flagged, means, normal, numbers, score, selected, uniform,
    with,
};

const EVENT: (&str, &str) = ("event", "died");

static PATIENTS: LazyLock<Table> = LazyLock::new(|| patients(500, 1));
static MODEL: LazyLock<Model> = LazyLock::new(|| Model::fit(&PATIENTS, &flagged(&[EVENT])).unwrap());

/// A Weibull duration of shape 2 and scale 100 exp(a / 2). The `clinic` sets only when a row is censored.
fn patients(rows: usize, seed: u64) -> Table {
    let ([a, clinic, blur], luck) =
        ([0, 1, 2].map(|stream| normal(rows, 4 * seed + stream)), uniform(rows, 4 * seed + 3));
    let duration = |row: usize| 100.0 * (a[row] / 2.0).exp() * (-(0.5 + luck[row] / 2.0).ln()).sqrt();
    let limit = |row: usize| 120.0 * (clinic[row] + blur[row] / 4.0).exp();
    let y = column("y", rows, |row| duration(row).min(limit(row)));
    let died = column("died", rows, |row| f64::from(duration(row) <= limit(row)));
    Table::new(vec![Column::numbers("a", a), Column::numbers("clinic", clinic), died, y]).unwrap()
}

#[test]
fn a_column_that_drives_only_the_censoring_is_not_selected() {
    // Beside one true column alone, the prior would give any other odds of two to one.
    let table =
        with(&PATIENTS, (0..8).map(|at| Column::numbers(format!("decoy{at}"), normal(500, 100 + at))));
    let picks = |flag| {
        let selected = selected(&Model::fit(&table, &flagged(&[flag])).unwrap());
        ["a", "clinic"].map(|name| selected.iter().any(|it| it == name))
    };
    assert_eq!([picks(EVENT), picks(("ignore", "died"))], [[true, false], [true, true]]);
}

#[test]
fn a_column_can_stretch_a_bent_curve() {
    let (a, [early, late]) = (normal(1500, 1), [2, 3].map(|seed| uniform(1500, seed)));
    let weibull = |luck: f64, shape: f64| (-(0.5 + luck / 2.0).ln()).powf(1.0 / shape);
    let bathtub = |row: usize| a[row].exp() * (4.0 * weibull(early[row], 0.6)).min(weibull(late[row], 4.0));
    let columns =
        vec![column("y", 1500, bathtub), column("died", 1500, |_| 1.0), Column::numbers("a", a.clone())];
    let model = Model::fit(&Table::new(columns).unwrap(), &flagged(&[EVENT])).unwrap();
    let mut options = PredictOptions::default();
    for a in [-1.5_f64, 1.5] {
        let times = [0.1, 0.6, 1.0, 1.3];
        options.at = times.iter().map(|time| time * a.exp()).collect();
        let row = Table::new(vec![Column::numbers("a", vec![a])]).unwrap();
        for (found, time) in model.predict(&row, &options).unwrap().numbers[0].survival.iter().zip(times) {
            let truth = (-(time / 4.0).powf(0.6) - time.powi(4)).exp();
            assert!((found[0] - truth).abs() < 0.08, "{a}, {time}: {} for {truth}", found[0]);
        }
    }
}

#[test]
fn durations_in_whole_years_give_the_curve_at_each_year() {
    let (a, luck) = (normal(1000, 1), uniform(1000, 2));
    let years = |row: usize| (1.5 * (a[row] / 2.0).exp() * (-(0.5 + luck[row] / 2.0).ln()).sqrt()).ceil();
    let died = column("died", 1000, |row| f64::from(years(row) <= 3.0));
    let table =
        Table::new(vec![Column::numbers("a", a.clone()), died, column("y", 1000, |row| years(row).min(3.0))])
            .unwrap();
    let mut options = PredictOptions::default();
    options.at = vec![1.0, 2.0, 3.0];
    let found = Model::fit(&table, &flagged(&[EVENT])).unwrap().predict(&table, &options).unwrap();
    for (found, time) in found.numbers[0].survival.iter().zip(options.at) {
        let truth: Vec<f64> = a.iter().map(|a| (-(time / 1.5).powi(2) / a.exp()).exp()).collect();
        // A share of a few hundred rows has a standard error of about 0.02.
        assert!(support::rmse(found, &truth) < 0.05, "{time}: {}", support::rmse(found, &truth));
    }
}

#[test]
fn curves_and_medians_are_near_the_truth_and_agree() {
    let new = Table::new(vec![column("a", 3, |row| row as f64 - 1.0), column("clinic", 3, |_| 0.0)]).unwrap();
    let mut options = PredictOptions::default();
    options.at = vec![0.0, 40.0, 80.0, 160.0];
    let found = MODEL.predict(&new, &options).unwrap().numbers.remove(0);
    for (row, scale) in [-0.5, 0.0, 0.5].map(|log| 100.0 * f64::exp(log)).into_iter().enumerate() {
        // About 300 events leave a standard error of up to 0.04, and of 0.05 in the log of a median.
        let gaps = options
            .at
            .iter()
            .zip(&found.survival)
            .map(|(time, own)| own[row] - (-(time / scale).powi(2)).exp());
        assert!(gaps.map(f64::abs).all(|gap| gap < 0.14), "{found:?}");
        assert!((found.mean[row] / scale / f64::sqrt(f64::ln(2.0))).ln().abs() < 0.18, "{found:?}");
    }
    options.at = vec![found.lower[0], found.mean[0], found.upper[0], 1e5];
    let again = MODEL.predict(&new, &options).unwrap();
    assert!(
        again.numbers[0]
            .survival
            .iter()
            .zip([0.95, 0.5, 0.05, 0.0])
            .all(|(own, level)| (own[0] - level).abs() < 1e-3)
    );
    assert!(again.warnings[0].contains("extrapolated"));
}

#[test]
fn answers_are_about_the_mean_up_to_the_longest_duration() {
    let longest = numbers(&PATIENTS, "y").into_iter().fold(0.0, f64::max);
    let found =
        |from, to| MODEL.contrast(&PATIENTS, &ContrastOptions::new("a", from, to)).unwrap().difference;
    // The mean is 100 Γ(3/2) exp(a / 2), and rows this short all but never reach the limit.
    assert!((found("-1", "0") - 34.9).abs() < 7.0, "{}", found("-1", "0"));
    assert!(found("0", "1000") < longest);
}

#[test]
fn a_censored_row_scores_the_log_of_its_survival() {
    let (row, mut options) =
        (with(&PATIENTS.select_rows(&[0]), [column("died", 1, |_| 0.0)]), PredictOptions::means());
    let y = numbers(&row, "y")[0];
    options.at = vec![y, 0.9999 * y];
    let at = MODEL.predict(&row, &options).unwrap().numbers.remove(0).survival.concat();
    assert!((score(&MODEL, &row).log_likelihood.unwrap() - at[0].ln()).abs() < 1e-4);
    let density = score(&MODEL, &with(&row, [column("died", 1, |_| 1.0)])).log_likelihood.unwrap().exp();
    assert!((density * 1e-4 * y / (at[1] - at[0]) - 1.0).abs() < 0.01);
}

#[test]
fn every_answer_works_but_export() {
    assert!(assert_answers(&MODEL, &PATIENTS, "a").contains("Kaplan"));
    assert_refused(MODEL.export(&Default::default()), &["median", "predict"]);
    let mut options = CvOptions::default();
    options.folds = 2;
    let found = cross_validate(&PATIENTS, &flagged(&[EVENT]), &options).unwrap().score;
    // The true ranking scores 0.72, with a standard error of 0.02.
    assert!((0.65..0.8).contains(&found.concordance.unwrap()) && found.rmse.is_none(), "{found:?}");
    assert_eq!(MODEL.summary().held_out.unwrap().constant.concordance, Some(0.5));
}

#[test]
fn bad_durations_and_events_are_refused_by_row() {
    let fit = |column: Column| Model::fit(&with(&PATIENTS, [column]), &flagged(&[EVENT]));
    assert_refused(fit(column("y", 500, |row| 3.0 - row as f64)), &["row 5", "negative", "correct the row"]);
    assert_refused(fit(column("died", 500, |_| 0.0)), &["\"died\"", "no event", "row 1", "1 or true"]);
    assert_refused(fit(column("died", 500, |row| (row % 3) as f64)), &["row 3", "\"2\"", "--event-value"]);
    assert_refused(flagged(&[("family", "survival")]).check(), &["--event"]);
    assert_refused(flagged(&[EVENT, ("method", "kernel")]).check(), &["--event", "--method sample"]);
    let mut options = PredictOptions::default();
    options.at = vec![1.0];
    assert_refused(support::MODEL.predict(&support::TABLE, &options), &["--at", "--event"]);
}

#[test]
fn coded_events_give_the_model_of_ones_and_zeros() {
    let (died, expected) = (numbers(&PATIENTS, "died"), score(&MODEL, &PATIENTS));
    let coded = |codes: [&str; 4]| {
        with(&PATIENTS, [Column::text("died", (0..500).map(|row| codes[2 * died[row] as usize + row % 2]))])
    };
    for (codes, values) in
        [(["0:LIVING", "lost", "1:DECEASED", "Relapse"], "1:deceased,relapse"), (["1", "1", "2", "2"], "2")]
    {
        let table = coded(codes);
        assert_refused(Model::fit(&table, &flagged(&[EVENT])), &["--event-value"]);
        assert_refused(
            Model::fit(&table, &flagged(&[EVENT, ("event-value", "dead")])),
            &["no event", codes[2]],
        );
        let model = Model::fit(&table, &flagged(&[EVENT, ("event-value", values)])).unwrap();
        assert_eq!(score(&Model::from_bytes(&model.to_bytes().unwrap()).unwrap(), &table), expected);
    }
    assert_refused(flagged(&[("event-value", "2")]).check(), &["needs --event"]);
}

#[test]
fn medians_past_follow_up_get_a_warning() {
    let warns = |model: &Model| {
        model.summary().warnings.iter().any(|it| it.contains("most medians are extrapolated"))
    };
    let (y, died) = (numbers(&PATIENTS, "y"), numbers(&PATIENTS, "died"));
    let ended = [
        column("y", 500, |row| y[row].min(45.0)),
        column("died", 500, |row| died[row] * f64::from(y[row] < 45.0)),
    ];
    assert!(warns(&Model::fit(&with(&PATIENTS, ended), &flagged(&[EVENT])).unwrap()) && !warns(&MODEL));
}

#[test]
fn explanations_stay_within_follow_up_where_medians_do_not() {
    let (y, died) = (numbers(&PATIENTS, "y"), numbers(&PATIENTS, "died"));
    let ended = [
        column("y", 500, |row| y[row].min(20.0)),
        column("died", 500, |row| died[row] * f64::from(y[row] < 20.0)),
    ];
    let table = with(&PATIENTS, ended);
    let model = Model::fit(&table, &flagged(&[EVENT])).unwrap();
    let (few, within) = (table.select_rows(&[0, 1, 2, 3, 4]), |it: &f64| it.abs() <= 20.001);
    assert!(!means(&model, &few).iter().all(within));
    let found = model.explain(&few, &Default::default()).unwrap();
    assert!(
        found
            .columns
            .iter()
            .flat_map(|it| &it.mean)
            .chain(&found.prediction)
            .chain(&found.baseline)
            .all(within)
    );
}
