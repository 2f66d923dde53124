//! Being unsure where the table is silent.

use slabnet::{Column, ExplainOptions, FitOptions, Model, PredictOptions, Table};

use crate::support::{column, coverage, flagged, means, normal, numbers, quick, rmse, uniform, with};

fn along(x: Vec<f64>, y: impl Fn(f64, f64) -> f64) -> Table {
    let y: Vec<f64> = x.iter().zip(normal(x.len(), 9)).map(|(&x, noise)| y(x, noise)).collect();
    Table::new(vec![Column::numbers("x", x), Column::numbers("y", y)]).unwrap()
}

#[test]
fn a_row_in_a_gap_or_beyond_the_range_gets_a_wide_interval_and_a_flag() {
    for (rows, family) in [(150, "normal"), (2000, "normal"), (400, "positive")] {
        let seen = uniform(rows, 1).into_iter().map(|x| 0.7 * x + 0.3 * x.signum()).collect();
        let link = |value: f64| if family == "normal" { value } else { value.exp() };
        let table = along(seen, |x, noise| link((5.0 * x).sin() + 0.05 * noise));
        let model = Model::fit(&table, &flagged(&[("family", family)])).unwrap();
        let found =
            model.predict(&along(vec![0.6, 0.0, 1.4], |_, _| 0.0), &PredictOptions::default()).unwrap();
        let (own, scale) =
            (&found.numbers[0], |value: f64| if family == "normal" { value } else { value.ln() });
        let width = |row: usize| scale(own.upper[row]) - scale(own.lower[row]);
        assert!(width(1).min(width(2)) > 1.5 * width(0), "{rows} rows of {family}: {own:?}");
        assert!(
            ["wide gap", "far outside"]
                .iter()
                .all(|words| found.warnings.iter().any(|it| it.contains(words)))
        );
    }
}

#[test]
fn a_clear_line_goes_on() {
    let line = |x: Vec<f64>| along(x, |x, noise| 15.0 * x + 0.3 * noise);
    let new = line(uniform(300, 2).into_iter().map(|x| 1.23 + 0.17 * x).collect());
    let model = Model::fit(&line(uniform(2000, 1)), &quick("y")).unwrap();
    assert!(rmse(&means(&model, &new), &numbers(&new, "y")) < 0.8 && coverage(&model, &new) > 0.8);
    // The rows cannot tell the networks from the kernel, so their weights differ widely with the seed.
    for seed in 3..9 {
        let (a, b) = (uniform(2000, seed), normal(2000, 20 + seed));
        let with_b = |table: &Table, b: &[f64]| {
            let y = numbers(table, "y");
            with(table, [column("y", y.len(), |row| y[row] + b[row]), column("b", y.len(), |row| b[row])])
        };
        let (model, new) = (Model::fit(&with_b(&line(a), &b), &quick("y")).unwrap(), with_b(&new, &b));
        let error = rmse(&means(&model, &new), &numbers(&new, "y"));
        assert!(error < 0.5 && coverage(&model, &new) > 0.8, "{seed}: {error}");
    }
}

#[test]
fn a_new_blank_or_category_is_averaged_over_the_values_that_it_could_have() {
    let table = |rows: usize, seed: u64| {
        let [a, b, noise] = [0, 1, 2].map(|stream| normal(rows, seed + stream));
        let y =
            column("y", rows, |row| 2.0 * a[row].abs() + b[row] + 3.0 * (row % 3) as f64 + 0.3 * noise[row]);
        let site = Column::text("site", (0..rows).map(|row| ["east", "north", "west"][row % 3]));
        Table::new(vec![Column::numbers("a", a), Column::numbers("b", b), site, y]).unwrap()
    };
    let (model, new) = (Model::fit(&table(400, 1), &FitOptions::new("y")).unwrap(), table(900, 5));
    let stored = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    for unknown in [Column::numbers("a", vec![f64::NAN; 900]), Column::text("site", ["south"; 900])] {
        let new = with(&new, [unknown]);
        let (found, covered) = (means(&stored, &new), coverage(&stored, &new));
        // The typical value of a would put the mean 1.6 too low. Its standard error is about 0.08.
        let bias = found.iter().zip(numbers(&new, "y")).map(|(found, y)| found - y).sum::<f64>() / 900.0;
        assert!(bias.abs() < 0.35 && (0.84..0.98).contains(&covered), "{bias} and {covered}");
        let first = new.select_rows(&[0, 1]);
        assert!(
            rmse(&model.explain(&first, &ExplainOptions::default()).unwrap().prediction, &found[..2]) < 1e-4
        );
    }
}

#[test]
fn a_share_stays_between_its_ends_and_a_line_that_happens_to_does_not() {
    let shares = along(uniform(500, 1), |x, noise| 1.0 / (1.0 + (-3.0 * x - noise).exp()));
    let found =
        Model::fit(&shares, &quick("y")).unwrap().predict(&shares, &PredictOptions::default()).unwrap();
    assert!(found.numbers[0].lower.iter().chain(&found.numbers[0].upper).all(|it| (0.0..=1.0).contains(it)));
    let line = |x: Vec<f64>| along(x, |x, noise| 0.5 + 0.4 * x + 0.005 * noise);
    assert!(means(&Model::fit(&line(uniform(300, 1)), &quick("y")).unwrap(), &line(vec![1.5]))[0] > 1.05);
}

#[test]
fn a_limit_narrows_no_interval_and_lets_a_precise_trend_go_on() {
    for (family, noise) in [("positive", 0.02), ("positive", 0.3), ("normal", 0.02)] {
        let link = |value: f64| if family == "normal" { value } else { value.exp() };
        let table = along(uniform(600, 1), |x, error| link(2.0 * x + noise * error));
        let model = Model::fit(&table, &flagged(&[("family", family)])).unwrap();
        let new = along(vec![1.8, 2.5, 6.0, -6.0], |x, _| link(2.0 * x));
        let (found, truth) = (model.predict(&new, &PredictOptions::default()).unwrap(), numbers(&new, "y"));
        let own = &found.numbers[0];
        let is_held = |row: usize| (own.lower[row]..own.upper[row]).contains(&truth[row]);
        // A noisy rate may be missed five ranges out, but only by an interval that reaches far past the ceiling.
        let is_vague = |row: usize| noise > 0.1 && row == 2 && own.upper[row] > 100.0 * own.mean[row];
        assert!((0..4).all(|row| is_held(row) || is_vague(row)), "{family} with noise {noise}: {own:?}");
        assert!(own.mean[2] < 0.9 * truth[2], "the limit must bind for this to test anything: {own:?}");
        assert!(noise > 0.1 || (own.mean[0] / truth[0] - 1.0).abs() < 0.1, "{family}: {own:?}");

        let mut options = PredictOptions::default();
        options.samples = 2000;
        let samples = &model.predict(&new, &options).unwrap().numbers[0].samples;
        let above = samples.iter().filter(|it| it[2] > own.upper[2]).count() as f64 / 2000.0;
        assert!((above - 0.05).abs() < 4.0 * (0.05 * 0.95 / 2000.0_f64).sqrt(), "{family}: {above}");
    }
}
