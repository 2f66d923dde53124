//! Claims, spending and counts: they stay sane and balanced, and a fit that loses to a baseline says so.

use std::env;

use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Gamma, Poisson, StandardNormal};
use slabnet::{
    Column, EffectOptions, ExplainOptions, Family, Model, PredictOptions, ReportOptions, ScoreOptions, Table,
};
use slabnet_engine::posterior::diagnostics::{mean, standard_error};

use crate::support::*;

fn fit(table: &Table, flags: &[(&str, &str)]) -> slabnet::Result<Model> {
    let mut options = quick("y");
    flags.iter().try_for_each(|(name, value)| options.set(name, value))?;
    Model::fit(table, &options)
}

fn of_numbers<const N: usize>(columns: [(&str, Vec<f64>); N]) -> Table {
    Table::new(columns.map(|(name, values)| Column::numbers(name, values)).into()).unwrap()
}

fn claims(random: &mut ChaCha8Rng, expected: f64, size: f64) -> f64 {
    let number: f64 = random.sample(Poisson::new(expected.max(1e-12)).unwrap());
    if number == 0.0 { 0.0 } else { random.sample(Gamma::new(1.5 * number, size / 1.5).unwrap()).ceil() }
}

/// A small table with some of: heavy tails, a wild cell, blanks, rare categories, tiny exposures, a region of zeros.
/// The second table has new rows, a third of them far outside the first.
fn awkward(family: &str, random: &mut ChaCha8Rng) -> [Table; 2] {
    let rows = *[20, 40, 80, 200].choose(random).unwrap();
    let [skew, strength, level, spread] = [1.5, 1.5, 1.0, 2.0].map(|most| random.random_range(0.0..most));
    let mut normals = || (0..2 * rows).map(|_| random.sample(StandardNormal)).collect::<Vec<f64>>();
    let [mut a, mut b, c, noise, time] = [(); 5].map(|()| normals());
    let (has_desert, has_exposure) = (random.random_bool(0.4), family != "normal" && random.random_bool(0.4));
    let time: Vec<f64> =
        time.iter().map(|&z| if has_exposure { z.min(0.0) * spread } else { 0.0 }.exp()).collect();
    let mut draw = |row: usize| {
        let mean = time[row] * (5.0 * level - 2.5 + strength * a[row] + spread * noise[row] / 2.0).exp();
        match family {
            "positive" => 100.0 * mean,
            _ if row < 2 => (1 + row) as f64,
            _ if has_desert && b[row] > 0.0 => 0.0,
            "count" => random.sample(Poisson::new(mean).unwrap()),
            _ => claims(random, mean, 300.0),
        }
    };
    let y: Vec<f64> = (0..2 * rows).map(&mut draw).collect();
    a.iter_mut().for_each(|a| *a = (*a * skew).sinh() + *a);
    (b[3], b[4]) = (f64::NAN, if random.random_bool(0.3) { 9999.0 } else { b[4] });
    for row in (rows..2 * rows).step_by(3) {
        (a[row], b[row]) = (30.0 * a[row], -30.0 * b[row]);
    }
    let kind = Column::text("kind", c.iter().map(|c| format!("k{}", (2.0 * c).round())));
    let table = with(&of_numbers([("a", a), ("b", b), ("y", y)]), [kind]);
    let table = with(&table, has_exposure.then(|| Column::numbers("time", time)));
    [0..rows, 0..2 * rows].map(|rows| table.select_rows(&rows.collect::<Vec<_>>()))
}

fn highest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, f64::max)
}

/// `SLABNET_SWEEP_FITS` makes it longer.
#[test]
fn no_family_runs_away_in_any_method() {
    let families = ["count", "tweedie", "zero-heavy", "positive", "normal"];
    let routes = [
        ("method", "sample"),
        ("method", "em"),
        ("method", "convex"),
        ("method", "vb"),
        ("method", "kernel"),
        ("method", "sample"),
        ("prior", "horseshoe"),
        ("method", "bootstrap"),
        ("prior", "dropout"),
        ("method", "exact"),
        ("prior", "paper"),
    ];
    let fits = env::var("SLABNET_SWEEP_FITS").map_or(22, |fits| fits.parse().unwrap());
    let mut faults = Vec::new();
    for case in 0..fits {
        let (family, route) = (families[case % families.len()], routes[case % routes.len()]);
        let [train, all] = awkward(family, &mut ChaCha8Rng::seed_from_u64(case as u64));
        let exposure = train.column("time").is_ok().then_some(("exposure", "time"));
        let flags: Vec<_> = [("family", family), route].into_iter().chain(exposure).collect();
        let model = fit(&train, &flags).unwrap();
        let (y, predicted) = (numbers(&train, "y"), means(&model, &all));
        // Means alone take a short cut past the distribution.
        let slow = model.predict(&all, &PredictOptions::default()).unwrap().numbers.remove(0).mean;
        assert!(
            predicted.iter().zip(slow).all(|(fast, slow)| (fast - slow).abs() <= 1e-9 * slow.abs()),
            "{flags:?}"
        );
        let [largest, most] = [&predicted, &y].map(|values| highest(values.iter().copied()));
        let balance = predicted[..y.len()].iter().sum::<f64>() / y.iter().sum::<f64>();
        // Predictions must stay proportional, so a rate seen and fitted in a short exposure may pass in a long one.
        let is_proportional = || {
            let time = numbers(&all, "time");
            let rate = |values: &[f64]| highest(values.iter().zip(&time).map(|(value, time)| value / time));
            let shown = rate(&y).min(1.5 * rate(&predicted[..y.len()]));
            rate(&predicted) <= 1.001 * shown && largest < 5.0 * most
        };
        let error = y.iter().zip(&predicted).map(|(y, mean)| 2.0 * (y - mean).abs() / (y + mean));
        let error = error.sum::<f64>() / y.len() as f64;
        if largest > 3.0 * most {
            let is_near = |row: usize| row < y.len() || !(row - y.len()).is_multiple_of(3);
            let near = highest((0..predicted.len()).filter(|&row| is_near(row)).map(|row| predicted[row]));
            println!(
                "{case} {flags:?}: {:.2} times the largest target, {:.2} near the rows, error {error:.3}",
                largest / most,
                near / most
            );
        }
        // Only a nearly exact fit may follow its trend further.
        let runs_away = largest > (0.1 / error).max(3.0) * most && !(exposure.is_some() && is_proportional());
        if runs_away || (family != "normal" && (balance - 1.0).abs() > 0.01) {
            faults.push(format!("{case} {flags:?}: {largest} for {most}, balance {balance}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Trips that most people never make and a few make very often, with their expected number.
fn trips(rows: usize, seed: u64) -> (Table, Vec<f64>) {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let [rating, distance, toll, zeal] = [0, 1, 2, 3].map(|stream| normal(rows, 4 * seed + stream));
    let rating: Vec<f64> = rating.iter().map(|it| (3.0 * it).clamp(0.0, 5.0).floor()).collect();
    let rate =
        |row: usize| f64::from(rating[row] > 0.0) * (1.5 - 0.5 * distance[row] - 0.3 * toll[row]).exp();
    let expected: Vec<f64> = (0..rows).map(|row| rate(row) + 0.01).collect();
    let y = (0..rows)
        .map(|row| random.sample(Poisson::new(expected[row] * (zeal[row] - 0.5).exp()).unwrap()))
        .collect();
    let cost = |share: f64| (0..rows).map(|row| (0.6 * distance[row] + share * toll[row]).exp()).collect();
    (of_numbers([("near", cost(0.0)), ("far", cost(0.1)), ("rating", rating.clone()), ("y", y)]), expected)
}

#[test]
fn a_few_large_counts_among_zeros_do_not_hand_the_fit_to_a_wild_part() {
    for seed in 0..40 {
        let (model, (new, expected)) = (fit(&trips(400, seed).0, &[]).unwrap(), trips(2000, 100));
        let excess = |means: &[f64]| -> f64 {
            means.iter().zip(&expected).map(|(mean, truth)| mean - truth - truth * (mean / truth).ln()).sum()
        };
        let share = excess(&means(&model, &new)) / excess(&[expected.iter().sum::<f64>() / 2000.0; 2000]);
        assert!(share < 0.7, "at seed {seed} it has {share} of a constant's deviance from the truth");
    }
}

/// Policies whose claims have the rate 150 exp(0.8 a), doubled in town. `decoy` does nothing.
fn policies(rows: usize, seed: u64) -> (Table, Vec<f64>) {
    let [a, decoy, years] = [0, 1, 2].map(|stream| uniform(rows, 3 * seed + stream));
    let years: Vec<f64> = years.iter().map(|it| 0.51 + it / 2.0).collect();
    let is_town = |row: usize| row.is_multiple_of(4);
    let rates: Vec<f64> =
        (0..rows).map(|row| 150.0 * (0.8 * a[row]).exp() * (1.0 + f64::from(is_town(row)))).collect();
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let y =
        rates.iter().zip(&years).map(|(rate, years)| claims(random, years * rate / 500.0, 500.0)).collect();
    let area = Column::text("area", (0..rows).map(|row| if is_town(row) { "town" } else { "country" }));
    (with(&of_numbers([("a", a), ("decoy", decoy), ("years", years), ("y", y)]), [area]), rates)
}

#[test]
fn claims_in_whole_units_are_priced_by_their_exposure() {
    let (table, rates) = policies(5000, 1);
    let [mut years, mut y] = ["years", "y"].map(|name| numbers(&table, name));
    (years[7], y[7]) = (0.0, 0.0);
    let table = with(&table, [Column::numbers("years", years.clone()), Column::numbers("y", y.clone())]);
    let model = fit(&table, &[("exposure", "years")]).unwrap();
    let summary = model.summary();
    assert_eq!((summary.family, summary.rows, summary.shortfalls.len()), (Family::Tweedie, 4999, 0));
    assert!(summary.notices.iter().any(|notice| notice.contains("1 row with no exposure")));

    // Three coefficients from about 1,000 claims leave an error of 0.06.
    let found = means(&model, &with(&table, [Column::numbers("years", vec![1.0; 5000])]));
    let logs = |rates: &[f64]| rates.iter().map(|rate| rate.ln()).collect::<Vec<_>>();
    assert!(rmse(&logs(&found), &logs(&rates)) < 0.15);
    let predicted = means(&model, &table);
    assert!(predicted[7] == 0.0 && (predicted[0] / (found[0] * years[0]) - 1.0).abs() < 1e-6);

    let mut options = ScoreOptions::default();
    options.by = Some("area".into());
    let score = model.score(&table, &options).unwrap();
    assert!((score.balance.unwrap() - 1.0).abs() < 1e-4 && score.warnings[0].contains("no exposure"));
    let exposed = || (0..5000).filter(|&row| row != 7);
    let deviance = |row: usize| {
        let (rate, mean) = (y[row] / years[row], found[row]);
        years[row] * (4.0 * rate / mean.sqrt() + 4.0 * mean.sqrt() - 8.0 * rate.sqrt())
    };
    let (exposure, total) = (years.iter().sum::<f64>(), y.iter().sum::<f64>());
    assert!(
        (exposed().map(deviance).sum::<f64>() / exposure / score.tweedie_deviance.unwrap() - 1.0).abs()
            < 1e-6
    );
    let mut order: Vec<usize> = exposed().collect();
    order.sort_by(|&a, &b| found[a].total_cmp(&found[b]));
    let (mut lorenz, mut area) = (0.0, 0.0);
    for row in order {
        area += years[row] / exposure * (lorenz + y[row] / total / 2.0);
        lorenz += y[row] / total;
    }
    assert!((score.gini.unwrap() - (1.0 - 2.0 * area)).abs() < 1e-4);
    assert!(
        score.groups.iter().all(|group| group.gini.is_some() && (group.balance.unwrap() - 1.0).abs() < 0.1)
    );

    let mut options = EffectOptions::default();
    (options.ratios, options.columns) = (true, vec!["area".into()]);
    let area = &model.effects(&options).unwrap().responses[0].columns[0];
    assert_eq!((area.base.as_deref(), area.curve[0].effect.mean), (Some("country"), 1.0));
    assert!((area.curve[1].effect.mean / 2.0).ln().abs() < 4.0 * 0.065, "{area:?}");
    assert_refused(
        MODEL.effects(&{
            options.columns.clear();
            options
        }),
        &["--ratios", "log link"],
    );
    let rows = table.select_rows(&(0..500).collect::<Vec<_>>());
    assert!(model.report(&rows, &ReportOptions::default()).unwrap().contains("Totals by decile"));

    y[7] = 90.0;
    assert_refused(
        fit(&with(&table, [Column::numbers("y", y)]), &[("exposure", "years")]),
        &["row 8", "exposure"],
    );
}

#[test]
fn a_rate_is_right_whatever_the_unit_of_the_exposure() {
    let (rows, random) = (400, &mut ChaCha8Rng::seed_from_u64(1));
    let a = uniform(rows, 1);
    let expected: Vec<f64> = a.iter().map(|a| 20.0 * a.exp()).collect();
    let y: Vec<f64> = expected.iter().map(|&mean| claims(random, mean / 2.0, 2.0).max(1.0)).collect();
    let exposed = |dose: f64| of_numbers([("a", a.clone()), ("dose", vec![dose; rows]), ("y", y.clone())]);
    let families = ["count", "positive", "zero-heavy", "tweedie"].map(|family| (family, "sample"));
    for (family, method) in families.into_iter().chain([("count", "convex"), ("count", "kernel")]) {
        let flags = [("exposure", "dose"), ("family", family), ("method", method)];
        let fit = |dose: f64| fit(&exposed(dose), &flags);
        for dose in [1e-18, 1e18] {
            let model = fit(dose).unwrap();
            let (totals, rates) = (means(&model, &exposed(dose)), means(&model, &exposed(1.0)));
            let rates_match = |rates: &[f64]| {
                rates.iter().zip(&totals).all(|(rate, total)| (rate * dose / total - 1.0).abs() < 1e-4)
            };
            assert!(rates_match(&rates), "{family} at {dose:e}");
            let whole = model.predict(&exposed(1.0), &PredictOptions::default()).unwrap();
            assert!(rates_match(&whole.numbers[0].mean), "{family} at {dose:e}");
            let noise = rmse(&y, &expected);
            assert!(rmse(&totals, &expected) < noise / 2.0, "{family} by {method} at {dose:e}");
            if method == "sample" {
                let error = model.summary().diagnostics.unwrap().prediction_error.unwrap();
                assert!((1e-3 * noise..noise).contains(&error), "{family} at {dose:e}: {error}");
            }
        }
        assert_refused(fit(1e40), &["\"dose\"", "another unit"]);
    }
}

#[test]
fn the_least_rows_of_an_amount_that_spans_ten_decades_are_fitted_too() {
    let errors = (0..48).map(|seed| {
        let (a, random) = (uniform(400, seed), &mut ChaCha8Rng::seed_from_u64(seed));
        let logs: Vec<f64> = a.iter().map(|a| 5.0 * 10f64.ln() * a).collect();
        let y = logs.iter().map(|log| random.sample(Gamma::new(10.0, log.exp() / 10.0).unwrap())).collect();
        let table = of_numbers([("a", a), ("y", y)]);
        let model = fit(&table, &[("effort", "standard")]).unwrap();
        rmse(&means(&model, &table).iter().map(|it| it.ln()).collect::<Vec<_>>(), &logs)
    });
    let errors: Vec<f64> = errors.collect();
    // One row's noise is 0.32 of its mean.
    assert!(mean(&errors) + 3.0 * standard_error(&errors) < 0.16, "{errors:?}");
}

#[test]
fn an_offset_is_added_on_the_scale_of_the_link() {
    let (rows, random) = (600, &mut ChaCha8Rng::seed_from_u64(2));
    let [a, shift, noise] = [0, 1, 2].map(|stream| uniform(rows, 20 + stream));
    type Link = fn(f64) -> f64;
    let links: [(_, _, Link, _); 3] = [
        ("normal", 1e6, |it| it, 0.05),
        ("count", 1.0, f64::ln, 0.15),
        ("class", 3.0, |p| (p / (1.0 - p)).ln(), 0.45),
    ];
    for (family, size, link, tolerance) in links {
        let shift: Vec<f64> = shift.iter().map(|it| size * it).collect();
        let truth: Vec<f64> = a.iter().zip(&shift).map(|(a, shift)| 1.0 + a + shift).collect();
        let mut draw = |(truth, noise): (&f64, &f64)| match family {
            "normal" => truth + noise / 5.0,
            "count" => random.sample(Poisson::new(truth.exp()).unwrap()),
            _ => f64::from(random.random::<f64>() * (1.0 + (-truth).exp()) < 1.0),
        };
        let y = truth.iter().zip(&noise).map(&mut draw).collect();
        let table = of_numbers([("a", a.clone()), ("shift", shift), ("y", y)]);
        let model = fit(&table, &[("family", family), ("offset", "shift")]).unwrap();
        let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        let mut predicted = model.predict(&table, &PredictOptions::means()).unwrap();
        let predicted = predicted
            .classes
            .map_or_else(|| predicted.numbers.remove(0).mean, |it| it.probabilities[1].clone());
        assert!(
            rmse(&predicted.iter().copied().map(link).collect::<Vec<_>>(), &truth) < tolerance,
            "{family}"
        );
        assert!(model.summary().shortfalls.is_empty(), "{family}");

        let explained = model.explain(&table.select_rows(&[0, 1, 2]), &ExplainOptions::default()).unwrap();
        assert!(rmse(&explained.prediction, &predicted[..3]) < 1e-4, "{family}");
        for (row, a) in a[..3].iter().enumerate() {
            let gap = explained.prediction[row] - explained.baseline[row];
            assert!((gap - explained.columns[0].mean[row]).abs() < 1e-6);
            assert!(a.abs() < 0.3 || gap * a > 0.0, "{family}");
        }
        assert_refused(
            model.predict(&of_numbers([("a", vec![0.0])]), &PredictOptions::means()),
            &["\"shift\"", "offset"],
        );
    }
    let tariff = of_numbers([
        ("a", a),
        ("shift", vec![400.0; rows]),
        ("y", noise.iter().map(|it| it.exp()).collect()),
    ]);
    assert_refused(fit(&tariff, &[("family", "positive"), ("offset", "shift")]), &["row 1", "logarithm"]);
}

#[test]
fn a_large_rescaling_is_a_warning() {
    // The wide part of the noise discounts one claim that is larger than all the others together.
    let (table, _) = policies(1500, 2);
    let mut y = numbers(&table, "y");
    y[0] = 30.0 * y.iter().sum::<f64>();
    let table = with(&table, [Column::numbers("y", y)]);
    let model = fit(&table, &[("exposure", "years"), ("family", "zero-heavy")]).unwrap();
    assert!(
        model
            .summary()
            .warnings
            .iter()
            .any(|it| it.contains("multiplied by") && it.contains("--family tweedie"))
    );
    assert!((model.score(&table, &ScoreOptions::default()).unwrap().balance.unwrap() - 1.0).abs() < 1e-3);
}

#[test]
fn a_fit_that_loses_to_a_straight_line_says_so_first() {
    let x: Vec<f64> = uniform(300, 1).iter().map(|it| (4.0 * it).exp()).collect();
    let y: Vec<f64> = x.iter().zip(uniform(300, 2)).map(|(x, noise)| 3.0 * x + noise / 10.0).collect();
    let table = of_numbers([("x", x), ("y", y)]);
    let model = fit(&table, &[("family", "normal"), ("method", "convex"), ("penalty", "0.02")]).unwrap();
    let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    let summary = model.summary();
    // The noise has an sd of 0.058, which a line reaches only on the unclipped input.
    assert!(summary.held_out.unwrap().linear.rmse.unwrap() < 0.07);
    assert!(
        summary.warnings[0].contains("worse than a linear model")
            && summary.shortfalls == summary.warnings[..1]
    );
    let page = model.report(&table, &ReportOptions::default()).unwrap();
    assert!(page.find("worse than a linear model").unwrap() < page.find("<p class=\"lead\">").unwrap());
    assert!(MODEL.summary().shortfalls.is_empty());
}

#[test]
fn one_wild_target_is_named_and_moves_no_other_prediction() {
    let mut y = numbers(&TABLE, "y");
    y[17] = 99_999.0;
    let model = fit(&with(&TABLE, [Column::numbers("y", y)]), &[]).unwrap();
    assert!(model.summary().warnings.iter().any(|warning| warning.contains("99999 at row 18")));
    let new = simulate(200, 2);
    assert!(rmse(&means(&model, &new), &numbers(&new, "y")) < 1.0);
}

#[test]
fn neither_balancing_nor_a_part_moves_intervals_off_an_exact_formula() {
    let bills = |seed: u64| {
        let [a, luck] = [0, 1].map(|stream| uniform(400, 2 * seed + stream));
        let bill =
            |(a, luck): (&f64, &f64)| 1000.0 + 500.0 * a + if *luck > 0.8 { 5000.0 * luck } else { 0.0 };
        of_numbers([("y", a.iter().zip(&luck).map(bill).collect()), ("a", a)])
    };
    for seed in 1..4 {
        let model = fit(&bills(seed), &[("family", "normal")]).unwrap();
        let score = model.score(&bills(0), &ScoreOptions::default()).unwrap();
        assert!(
            score.coverage_90.unwrap() > 0.8 && score.log_likelihood.unwrap() > -3.0,
            "{seed}: {score:?}"
        );
    }
}
