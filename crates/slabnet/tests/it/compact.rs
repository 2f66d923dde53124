//! Compact models.

use slabnet::{
    Column, CompactOptions, Family, Goal, Model, PredictOptions, ReportOptions, ScoreOptions, SuggestOptions,
    Table,
};

use crate::support::{MODEL, TABLE, assert_refused, means, numbers, quick, rmse, simulate, with};

fn compact(model: &Model) -> Model {
    let compact = model.compact(&TABLE, &CompactOptions::default()).unwrap();
    Model::from_bytes(&compact.to_bytes().unwrap()).unwrap()
}

#[test]
fn it_imitates_the_mean_as_closely_as_it_says_and_invents_nothing_else() {
    let (small, new) = (compact(&MODEL), simulate(500, 2));
    let gap = rmse(&means(&small, &new), &means(&MODEL, &new));
    let said = small.summary().facts["compact"]["losses"][0]["rms"].as_f64().unwrap();
    assert!(gap < 0.03 && (0.5..2.0).contains(&(said / gap)), "{gap} but {said}");

    let unseen = with(&new, [Column::text("colour", ["mauve"; 500])]);
    assert!(rmse(&means(&small, &unseen), &means(&MODEL, &unseen)) < 0.1);

    let found = small.predict(&new, &PredictOptions::default()).unwrap();
    let own = &found.numbers[0];
    assert!([&own.lower, &own.upper, &own.sd_model, &own.sd_noise].iter().all(|all| all[0].is_nan()));
    assert!(found.warnings[0].contains("only the mean"));
    let score = small.score(&new, &ScoreOptions::default()).unwrap();
    assert!(score.rmse.is_some() && score.coverage_90.or(score.crps).or(score.log_likelihood).is_none());
    assert!(small.columns().columns.iter().all(|column| column.inclusion.is_none()));
    assert_refused(small.report(&new, &ReportOptions::default()), &["compact"]);
    assert_refused(small.columns_at(0.1), &["compact"]);
    assert!(
        small
            .suggest(None, &SuggestOptions::new(Goal::Maximise))
            .unwrap()
            .warnings
            .concat()
            .contains("compact")
    );
    assert_refused(Model::merge([small]), &["compact"]);
    assert_refused(MODEL.compact(&simulate(5, 1), &CompactOptions::default()), &["10 rows"]);
}

#[test]
fn it_imitates_classes() {
    let level = |y: &f64| ["low", "middle", "high"][usize::from(*y > 0.0) + usize::from(*y > 2.0)];
    let table = with(&TABLE, [Column::text("y", numbers(&TABLE, "y").iter().map(level))]);
    let (model, new) = (Model::fit(&table, &quick("y")).unwrap(), simulate(500, 2));
    let [whole, small] = [&model, &compact(&model)].map(|model| {
        model.predict(&new, &PredictOptions::means()).unwrap().classes.unwrap().probabilities.concat()
    });
    assert!(rmse(&whole, &small) < 0.02);
}

#[test]
fn it_imitates_an_amount_and_stays_monotone() {
    let amounts: Vec<f64> =
        numbers(&TABLE, "y").iter().map(|y| 1000.0 * (y + (5.0 * y).sin()).max(0.0)).collect();
    let mut options = quick("y");
    (options.family, options.increasing) = (Family::ZeroHeavy, vec!["a".into()]);
    let model = Model::fit(&with(&TABLE, [Column::numbers("y", amounts)]), &options).unwrap();
    let (small, new) = (compact(&model), simulate(500, 2));
    assert!(rmse(&means(&small, &new), &means(&model, &new)) < 60.0);
    let along: Vec<f64> = (0..300).map(|step| f64::from(step) / 100.0 - 1.5).collect();
    let others = [Column::text("colour", ["red"; 300]), Column::numbers("decoy", vec![0.2; 300])];
    let line = Table::new([Column::numbers("a", along)].into_iter().chain(others).collect()).unwrap();
    assert!(means(&small, &line).windows(2).all(|pair| pair[1] >= pair[0] * (1.0 - 1e-5)));
}
