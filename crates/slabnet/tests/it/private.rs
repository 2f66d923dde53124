//! A private model holds nothing that belongs to a few rows, and still answers.

use serde_json::Value;
use slabnet::{Column, EffectOptions, ExplainOptions, Model, ReportOptions, Table};

use crate::support::*;

const ROWS: usize = 150;

/// The shared table with one row that stands out in every way, a twin of `a`, and a column of rare labels.
fn people() -> Table {
    let table = simulate(ROWS, 4);
    let colour = |row: usize| if row == 9 { "heliotrope" } else { ["red", "green", "blue"][row % 3] };
    let twin: Vec<f64> =
        numbers(&table, "a").iter().zip(uniform(ROWS, 77)).map(|(a, noise)| a + noise / 2.0).collect();
    let (mut decoy, mut y) = (numbers(&table, "decoy"), numbers(&table, "y"));
    (decoy[9], y[9]) = (31.4159, 27_182.8);
    let family = Column::text("family", (0..ROWS).map(|row| format!("surname{}", row / 3)));
    let numbers =
        [("twin", twin), ("decoy", decoy), ("y", y)].map(|(name, values)| Column::numbers(name, values));
    with(&table, numbers.into_iter().chain([Column::text("colour", (0..ROWS).map(colour)), family]))
}

fn content(model: &Model) -> Value {
    let bytes = model.to_bytes().unwrap();
    let length = u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize;
    let header: Value = serde_json::from_slice(&bytes[8..8 + length]).unwrap();
    serde_json::from_str(header["__metadata__"]["slabnet"].as_str().unwrap()).unwrap()
}

fn all_numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(all_numbers).collect(),
        Value::Object(fields) => fields.values().flat_map(all_numbers).collect(),
        other => other.as_f64().into_iter().collect(),
    }
}

#[test]
fn a_private_file_holds_no_cell_of_one_row_and_still_answers() {
    let (table, mut options) = (people(), quick("y"));
    let cells: Vec<f64> = ["a", "twin", "decoy", "y"].iter().flat_map(|name| numbers(&table, name)).collect();
    let leaks = |model: &Model| {
        let content = content(model);
        let copied = all_numbers(&content).iter().filter(|number| cells.contains(number)).count();
        (copied, ["heliotrope", "surname", "27182", "row 10"].map(|text| content.to_string().contains(text)))
    };
    let (copied, texts) = leaks(&Model::fit(&table, &options).unwrap());
    assert!(copied > ROWS && texts == [true; 4]);
    options.private = true;
    let fitted = Model::fit(&table, &options).unwrap();
    assert_eq!(leaks(&fitted), (0, [false; 4]));
    assert!(fitted.summary().warnings.iter().any(|warning| warning.contains("27182.8")));

    let model = Model::from_bytes(&fitted.to_bytes().unwrap()).unwrap();
    assert!(model.to_bytes().unwrap() == fitted.to_bytes().unwrap());
    assert!(model.summary().warnings.iter().any(|warning| warning.contains("a private model does not keep")));
    let digest = &content(&model)["digest"];
    assert!(
        all_numbers(&digest["marks"]).is_empty() && all_numbers(&digest["background"]["extremes"]).is_empty()
    );
    // The stand-ins keep the tie between `a` and its twin, whose correlation is 0.89.
    let [a, twin] = [0, 3].map(|column| all_numbers(&digest["background"]["cells"][column]));
    assert!(rmse(&a, &twin) < 0.4);

    let new = with(&simulate(100, 5), [Column::numbers("twin", numbers(&simulate(100, 5), "a"))]);
    assert!(rmse(&means(&model, &new), &numbers(&new, "y")) < 0.8);
    let effects = model.effects(&EffectOptions::default()).unwrap();
    let slope = effects.responses[0].columns.iter().find(|column| column.name == "a").unwrap().slope.unwrap();
    assert!((slope.mean - 3.0).abs() < 0.6, "{slope:?}");
    let explained = model.explain(&new, &ExplainOptions::default()).unwrap();
    assert!(
        rmse(&explained.prediction, &means(&model, &new)) < 1e-4
            && (explained.baseline[0] - 0.67).abs() < 0.6
    );
    assert!(model.report(&table, &ReportOptions::default()).unwrap().contains("cannot tell"));

    options.seed = 1;
    assert!(Model::merge([model, Model::fit(&table, &options).unwrap()]).is_ok_and(|it| leaks(&it).0 == 0));
}

#[test]
fn what_cannot_be_private_is_refused() {
    let mut options = quick("colour");
    options.private = true;
    assert_refused(Model::fit(&people(), &options), &["--private", "heliotrope"]);
    options.set("method", "kernel").unwrap();
    assert_refused(Model::fit(&TABLE, &options), &["--private", "--features"]);
}
