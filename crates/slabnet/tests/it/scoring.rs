//! Each family from fit to score, and cross-validation.

use std::ops::ControlFlow;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Gamma, Poisson};
use slabnet::{
    Column, CvOptions, ErrorKind, Family, Model, PredictOptions, ScoreOptions, Table, cross_validate,
    cross_validate_watched,
};

use crate::support::{
    MODEL, TABLE, assert_refused, means, numbers, quick, rmse, score, simulate, uniform, with,
};

fn assert_close(found: Option<f64>, expected: f64) {
    assert!((found.unwrap() - expected).abs() < 1e-9 * (1.0 + expected.abs()), "{found:?} is not {expected}");
}

#[test]
fn a_score_is_that_of_the_predictions() {
    let new = simulate(300, 2);
    let (y, found) = (numbers(&new, "y"), score(&MODEL, &new));
    let predicted = MODEL.predict(&new, &PredictOptions::default()).unwrap().numbers.remove(0);
    let inside = (0..300).filter(|&row| (predicted.lower[row]..=predicted.upper[row]).contains(&y[row]));
    assert_close(found.rmse, rmse(&predicted.mean, &y));
    assert_close(found.coverage_90, inside.count() as f64 / 300.0);
    assert!(found.rows == 300 && found.crps < found.mae && found.log_loss.is_none());
}

#[test]
fn groups_and_blank_targets_account_for_every_row() {
    let mut y = numbers(&TABLE, "y");
    y[..5].fill(f64::NAN);
    let mut options = ScoreOptions::default();
    options.by = Some("colour".into());
    let found = MODEL.score(&with(&TABLE, [Column::numbers("y", y)]), &options).unwrap();
    let names: Vec<_> = found.groups.iter().map(|group| group.name.as_deref().unwrap()).collect();
    assert_eq!((names, found.rows), (vec!["blue", "green", "red"], 195));
    assert_close(found.mae, found.groups.iter().map(|it| it.mae.unwrap() * it.rows as f64 / 195.0).sum());
    assert!(found.warnings[0].contains("in 5 rows"), "{:?}", found.warnings);
    assert_refused(
        MODEL.score(&Table::new(TABLE.columns()[..3].to_vec()).unwrap(), &options),
        &["\"y\"", "missing"],
    );
}

#[test]
fn a_weight_of_two_scores_as_the_row_twice_and_units_carry_through() {
    let weighted = |table: &Table, weight: fn(usize) -> f64| {
        with(table, [Column::numbers("w", (0..table.rows()).map(weight).collect::<Vec<_>>())])
    };
    let thousands = numbers(&TABLE, "y").iter().map(|y| 1024.0 * y).collect::<Vec<_>>();
    let table = with(&TABLE, [Column::numbers("y", thousands)]);
    let mut options = quick("y");
    options.weight = Some("w".into());
    let model = Model::fit(&weighted(&table, |_| 1.0), &options).unwrap();
    let twice = table.select_rows(&(0..200).chain(0..50).collect::<Vec<_>>());
    let by_weight = score(&model, &weighted(&table, |row| if row < 50 { 2.0 } else { 1.0 }));
    for ((_, a), (_, b)) in by_weight.metrics().into_iter().zip(score(&model, &twice).metrics()) {
        assert_close(Some(a), b);
    }
    let gap = score(&MODEL, &TABLE).log_likelihood.unwrap() - score(&model, &table).log_likelihood.unwrap();
    assert!((gap - 1024_f64.ln()).abs() < 0.15, "{gap}");
}

/// A target of `family` whose mean is `truth`: the exposure `t` times a function of `a`.
fn exposed(family: Family, rows: usize, seed: u64) -> (Table, Vec<f64>) {
    let [a, t] = [0, 1].map(|stream| uniform(rows, 2 * seed + stream));
    let t: Vec<f64> = t.iter().map(|log| log.exp()).collect();
    let truth: Vec<f64> = a.iter().zip(&t).map(|(a, t)| 20.0 * t * a.exp()).collect();
    let mut random = ChaCha8Rng::seed_from_u64(100 + seed);
    let draw = |mean: &f64| match (family, mean * random.sample(Gamma::new(4.0, 0.25).unwrap())) {
        (Family::Count, amount) => random.sample(Poisson::new(amount).unwrap()),
        (Family::ZeroHeavy, amount) => 2.0 * amount * f64::from(random.random::<bool>()),
        (_, amount) => amount,
    };
    let y = Column::numbers("y", truth.iter().map(draw).collect::<Vec<_>>());
    (Table::new(vec![Column::numbers("a", a), Column::numbers("t", t), y]).unwrap(), truth)
}

#[test]
fn counts_and_amounts_get_their_means_and_intervals() {
    for family in [Family::Count, Family::Positive, Family::ZeroHeavy] {
        let mut options = quick("y");
        options.exposure = Some("t".into());
        options.family = if family == Family::ZeroHeavy { family } else { Family::Auto };
        let model = Model::fit(&exposed(family, 800, 1).0, &options).unwrap();
        let held_out = model.summary().held_out.unwrap();
        assert_eq!(
            (model.summary().family, held_out.linear.poisson_deviance.is_some()),
            (family, family == Family::Count)
        );
        let (new, truth) = exposed(family, 1000, 2);
        let ratios: Vec<f64> =
            means(&model, &new).iter().zip(truth).map(|(found, truth)| found / truth).collect();
        assert!(rmse(&ratios, &[1.0; 1000]) < 0.2, "{family}");
        // Calibration on 160 rows leaves a standard error of 0.025. Zeros are always inside, which adds 0.05.
        let coverage =
            score(&model, &new).coverage_90.unwrap() - 0.05 * f64::from(family == Family::ZeroHeavy);
        assert!((coverage - 0.9).abs() < 0.08, "{family}: {coverage}");
        let negative = score(&model, &with(&new, [Column::numbers("y", vec![-1.0; 1000])]));
        assert!(negative.log_likelihood.is_none() && negative.warnings[0].contains("rules out"));
    }
}

#[test]
fn several_targets_are_scored_one_by_one() {
    let table = with(
        &TABLE,
        [Column::numbers("z", numbers(&TABLE, "y").iter().map(|y| -100.0 * y).collect::<Vec<_>>())],
    );
    let found = score(&Model::fit(&table, &quick("y,z")).unwrap(), &table);
    let [y, z] = &found.targets[..] else { panic!("{found:?}") };
    assert!((70.0..140.0).contains(&(z.rmse.unwrap() / y.rmse.unwrap())) && y.rmse < Some(0.4));
    assert_close(found.log_likelihood, y.log_likelihood.unwrap() + z.log_likelihood.unwrap());
}

#[test]
fn cross_validation_by_group_does_not_let_a_model_recognise_its_rows() {
    // Each patient has six rows that are alike but no copies, and a label that nothing else predicts.
    let patients: Vec<f64> = (0..240).map(|row| f64::from(row / 6)).collect();
    let labels = uniform(40, 7);
    let table = Table::new(vec![
        Column::text("chart", patients.iter().map(|patient| format!("c{patient}"))),
        Column::text(
            "y",
            patients.iter().map(|&patient| if labels[patient as usize] > 0.0 { "ill" } else { "well" }),
        ),
        Column::numbers("patient", patients),
        Column::numbers("pulse", uniform(240, 8)),
    ])
    .unwrap();
    let (mut fit, mut options) = (quick("y"), CvOptions::default());
    (fit.keep, options.folds) = (vec!["chart".into()], 2);
    let mixed = cross_validate(&table, &fit, &options).unwrap();
    fit.group = vec!["patient".into()];
    let apart = cross_validate(&table, &fit, &options).unwrap();
    assert!(mixed.score.accuracy > Some(0.85) && apart.score.accuracy < Some(0.75), "{mixed:?} {apart:?}");
    assert!(apart.score.rows == 240 && apart.folds.iter().all(|fold| fold.rows % 6 == 0));

    let stopped = cross_validate_watched(&table, &fit, &options, |_| ControlFlow::Break(()));
    assert_eq!(stopped.unwrap_err().kind(), ErrorKind::Interrupted);
    options.folds = 41;
    assert_refused(cross_validate(&table, &fit, &options), &["--folds", "40 groups"]);
}
