//! The answers against exact ones, on a model whose draws are known functions.

use std::sync::LazyLock;

use rand::RngExt;
use slabnet_engine::{
    base::random::random,
    network::{InputNode, Network},
    posterior::chain::{Chain, Draw},
};

use super::*;
use crate::{
    answers::{
        export::ExportOptions,
        suggest::{Goal, Strategy, SuggestOptions},
    },
    fit::Job,
    model::Model,
    options::FitOptions,
    table::{Column, Table},
};

const NAMES: [&str; 5] = ["a", "b", "c", "d", "unread"];
const ROWS: usize = 4096;

/// The mean of the draws.
fn truth(x: [f64; 4]) -> f64 {
    2.0 * x[0] + 3.0 * x[1].max(0.0) + (x[2] + x[3]).max(0.0)
}

/// The draws are the truth times factors from 0.9 to 1.1, and each column is evenly spread over (−1, 1).
static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let even = |name: &str| {
        let mut values: Vec<f64> = (0..ROWS).map(|row| (2 * row + 1) as f64 / ROWS as f64 - 1.0).collect();
        rand::seq::SliceRandom::shuffle(&mut values[..], &mut random(7, name.as_bytes()[0].into()));
        Column::numbers(name, values)
    };
    let table = Table::new(NAMES.into_iter().chain(["y"]).map(even).collect()).unwrap();
    let options = FitOptions { raw: true, noise: Some(1.0), ..FitOptions::new("y") };
    let draw = |step: u8| {
        let factor = 0.9 + 0.2 * f32::from(step) / 15.0;
        let mut network =
            Network { input_nodes: (0..4).map(InputNode::plain).collect(), outputs: 1, ..Network::default() };
        let (bend, joint) =
            (network.push_unit(0.0, [(1, 1.0)]), network.push_unit(0.0, [(2, 1.0), (3, 1.0)]));
        network.push_unit(0.0, [(0, 2.0 * factor), (bend, 3.0 * factor), (joint, factor)]);
        Draw { network, ..Draw::default() }
    };
    let chain = Chain { draws: (0..16).map(draw).collect(), ..Chain::default() };
    Job::new(&table, &options).unwrap().model_of(vec![chain.into()])
});

/// The standard deviation of the factors.
const SPREAD: f64 = 0.061_464;

fn points(count: usize) -> (Vec<[f64; 4]>, Table) {
    let mut random = random(3, 0);
    let points: Vec<[f64; 4]> =
        (0..count).map(|_| [(); 4].map(|()| random.random_range(-1.0..1.0))).collect();
    let column = |at: usize| Column::numbers(NAMES[at], points.iter().map(|it| it[at]).collect::<Vec<_>>());
    let table = Table::new((0..4).map(column).collect()).unwrap();
    (points, table)
}

#[track_caller]
fn assert_near(found: f64, exact: f64, tolerance: f64) {
    assert!((found - exact).abs() <= tolerance, "{found} is not within {tolerance} of {exact}");
}

#[test]
fn contributions_are_the_shapley_values() {
    let (points, table) = points(140);
    let found = MODEL.explain(&table, &ExplainOptions::default()).unwrap();
    // Standard deviations are measured from the first few background rows.
    let start = mean_and_sd(MODEL.sketch.background.values(0).into_iter().take(8)).0;
    let [cs, ds] = [2, 3].map(|feature| MODEL.sketch.background.values(feature));
    let joint = |c: Option<f64>, d: Option<f64>| {
        mean_and_sd(cs.iter().zip(&ds).map(|(&x, &y)| (c.unwrap_or(x) + d.unwrap_or(y)).max(0.0))).0
    };
    for (row, &[a, b, c, d]) in points.iter().enumerate() {
        let of_c =
            (joint(Some(c), None) - joint(None, None) + joint(Some(c), Some(d)) - joint(None, Some(d))) / 2.0;
        let of_d = joint(Some(c), Some(d)) - joint(None, None) - of_c;
        for (column, exact) in found.columns.iter().zip([2.0 * a, 3.0 * b.max(0.0) - 0.75, of_c, of_d, 0.0]) {
            // Pairing each background row with one draw costs SPREAD × 1.2 / √256, which is 0.005.
            assert_near(column.mean[row], exact, 0.02);
        }
        let sum: f64 = found.columns.iter().map(|column| column.mean[row]).sum();
        assert_near(found.prediction[row], truth([a, b, c, d]), 1e-5);
        assert_near(sum, found.prediction[row] - found.baseline[row], 1e-12);
        assert_near(found.columns[0].sd[row], 2.0 * (a - start).abs() * SPREAD, 1e-4);
    }
    let alone = MODEL.explain(&table.select_rows(&[139]), &ExplainOptions::default()).unwrap();
    assert_eq!(alone.columns[2].mean[0], found.columns[2].mean[139]);
}

#[test]
fn shares_curves_and_slopes_are_the_analytic_ones() {
    let effects = MODEL.effects(&EffectOptions::default()).unwrap().responses.remove(0);
    let (alone, together) = ([4.0 / 3.0, 15.0 / 16.0, 4.0 / 45.0, 4.0 / 45.0, 0.0], 2.0 / 45.0);
    let variance = alone.iter().sum::<f64>() + together;
    for (place, name) in NAMES.into_iter().enumerate() {
        let column = effects.columns.iter().find(|column| column.name == name).unwrap();
        let shared = if ["c", "d"].contains(&name) { together } else { 0.0 };
        assert_near(column.first_order.mean, alone[place] / variance, 0.004);
        assert_near(column.total.mean, (alone[place] + shared) / variance, 0.004);
    }
    let [interaction] = &effects.interactions[..] else { panic!("{:?}", effects.interactions) };
    assert_eq!(interaction.columns, ["c", "d"]);
    assert_near(interaction.share.mean, together / variance, 0.002);
    for CurvePoint { value, effect, .. } in &effects.columns[1].curve {
        let exact = 3.0 * value.unwrap().max(0.0) - 0.75;
        assert_near(effect.mean, exact, 0.01);
        assert_near(effect.upper.unwrap() - effect.lower.unwrap(), 0.2 * exact.abs(), 0.01);
    }
    assert_eq!((effects.columns[1].curve.len() > 16, effects.columns[4].curve.len()), (true, 0));
    assert_near(effects.columns[1].slope.unwrap().mean, 1.5, 0.02);
}

#[test]
fn gradients_are_the_derivatives() {
    let (points, table) = points(40);
    let found = MODEL.gradients(&table, &ExplainOptions::default()).unwrap();
    let is_smooth = |(_, [_, b, c, d]): &(usize, [f64; 4])| b.abs().min((c + d).abs()) > 0.01;
    for (row, [_, b, c, d]) in points.into_iter().enumerate().filter(is_smooth) {
        let joint = f64::from(c + d > 0.0);
        for (column, exact) in found.columns.iter().zip([2.0, 3.0 * f64::from(b > 0.0), joint, joint, 0.0]) {
            assert_near(column.mean[row], exact, 1e-3);
            assert_near(column.sd[row], exact * SPREAD, 1e-3);
        }
    }
}

#[test]
fn suggestions_find_the_optimum_and_differ() {
    for strategy in [Strategy::Improvement, Strategy::Thompson] {
        let fixed = vec![("a".into(), "0.5".into())];
        let options = SuggestOptions { count: 3, strategy, fixed, ..SuggestOptions::new(Goal::Maximise) };
        let found = MODEL.suggest(None, &options).unwrap();
        assert_eq!(found.settings[0].numbers, [0.5; 3]);
        assert_near(found.prediction[0], truth([0.5, 1.0, 1.0, 1.0]), 0.05);
        assert!(found.prediction[1] < found.prediction[0] - 0.01);
        assert!(found.settings.iter().flat_map(|setting| &setting.numbers).all(|value| value.abs() < 1.0));
    }
}

#[test]
fn candidates_are_chosen_once_each() {
    let (points, table) = points(5);
    let options = SuggestOptions { count: 9, ..SuggestOptions::new(Goal::Minimise) };
    let found = MODEL.suggest(Some(&table.select_rows(&[0, 1, 2, 3, 4, 0, 1])), &options).unwrap();
    let mut best: Vec<usize> = (0..5).collect();
    best.sort_by(|&a, &b| truth(points[a]).total_cmp(&truth(points[b])));
    assert_eq!(found.rows, best);
    assert!(found.warnings.contains(&"found only 5 different settings to suggest".into()));
}

#[test]
fn an_export_of_one_draw_reports_its_distance_from_the_mean() {
    let export = MODEL.export(&ExportOptions { max_draws: Some(1) }).unwrap();
    let (mean, variance) = (0.75_f64 + 1.0 / 3.0, 4.0 / 3.0 + 15.0 / 16.0 + 2.0 / 9.0);
    // The middle draw's factor is half a step above 1.
    assert_near(export.losses[0].rms, 0.1 / 15.0 * (mean * mean + variance).sqrt(), 0.001);
    assert_eq!(export.outputs, ["prediction"]);
}

#[test]
fn a_rare_value_has_its_share_and_its_point_on_the_curve() {
    const ROWS: usize = 20_000;
    let rare = |row: usize| row % 2000 == 7;
    let x: Vec<f64> = (0..ROWS).map(|row| (row as f64 * 0.618_034).fract() * 12_f64.sqrt()).collect();
    let kinds = [
        Column::numbers("rare", (0..ROWS).map(|row| f64::from(rare(row))).collect::<Vec<_>>()),
        Column::numbers(
            "rare",
            (0..ROWS).map(|row| if rare(row) { f64::NAN } else { 1.0 }).collect::<Vec<_>>(),
        ),
        Column::text("rare", (0..ROWS).map(|row| if rare(row) { "yes" } else { "no" })),
    ];
    for column in kinds {
        let table =
            Table::new(vec![Column::numbers("x", x.clone()), column, Column::numbers("y", x.clone())])
                .unwrap();
        let options = FitOptions { raw: true, noise: Some(1.0), ..FitOptions::new("y") };
        let mut network =
            Network { input_nodes: (0..2).map(InputNode::plain).collect(), outputs: 1, ..Network::default() };
        network.push_unit(0.0, [(0, 1.0), (1, 50.0)]);
        let chain = Chain { draws: vec![Draw { network, ..Draw::default() }; 4], ..Chain::default() };
        let model = Job::new(&table, &options).unwrap().model_of(vec![chain.into()]);
        let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        let found = model.effects(&EffectOptions::default()).unwrap().responses.remove(0).columns;
        let own = 2500.0 * 0.0005 * 0.9995;
        for (column, exact) in found.iter().zip([own / (own + 1.0), 1.0 / (own + 1.0)]) {
            assert_near(column.first_order.mean, exact, 0.01);
            assert_near(column.total.mean, exact, 0.01);
        }
        assert_near(found[0].curve[1].effect.mean - found[0].curve[0].effect.mean, 50.0, 1e-3);
    }
}
