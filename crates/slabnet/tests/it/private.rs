//! A model holds no row, a private one nothing that belongs to a few rows, and both still answer.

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
    assert!(copied > 0 && texts == [true; 4]);
    options.private = true;
    let fitted = Model::fit(&table, &options).unwrap();
    assert_eq!(leaks(&fitted), (0, [false; 4]));
    assert!(fitted.summary().warnings.iter().any(|warning| warning.contains("27182.8")));

    let model = Model::from_bytes(&fitted.to_bytes().unwrap()).unwrap();
    assert!(model.to_bytes().unwrap() == fitted.to_bytes().unwrap());
    assert!(model.summary().warnings.iter().any(|warning| warning.contains("a private model does not keep")));
    let digest = &content(&model)["digest"];
    assert!(all_numbers(&digest["marks"]).is_empty() && all_numbers(&digest["best"]).is_empty());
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
    options.keep_rows = true;
    assert_refused(Model::fit(&TABLE, &options), &["--private", "--keep-rows"]);
}

#[test]
fn a_default_file_has_no_row_of_even_a_tiny_table() {
    for rows in [10, 13, 40, 300] {
        let (table, names) = (simulate(rows, 2), ["a", "decoy"]);
        let model = Model::fit(&table, &quick("y")).unwrap();
        let digest = &content(&model)["digest"];
        let simulated = all_numbers(&digest["background"]["cells"]);
        assert!(names.iter().flat_map(|name| numbers(&table, name)).all(|cell| !simulated.contains(&cell)));
        assert!(all_numbers(&digest["marks"]["hashes"]).is_empty() && model.held_rows().is_none());
        // Each draw's prediction at a row would be one more equation for that row.
        let probed: Vec<_> = model.traces().into_iter().flat_map(|trace| trace.predictions).collect();
        let mean = |probe: usize| probed.iter().map(|draw| draw[probe]).sum::<f64>() / probed.len() as f64;
        let fitted = means(&model, &table);
        let is_of_a_row = |probe: &usize| fitted.iter().any(|it| (it - mean(*probe)).abs() < 1e-5);
        assert!((0..probed[0].len()).filter(is_of_a_row).count() < 3);
    }
}

#[test]
fn the_cells_that_notices_quote_are_shown_and_not_stored() {
    let account = Column::text("account", (0..200).map(|row| format!("9876543210987654{row:03}")));
    let born = Column::text("born: day", (0..200).map(|row| format!("{}-Mar-68", 1 + row % 28)));
    let model = Model::fit(&with(&TABLE, [account, born]), &quick("y")).unwrap();
    let (shown, stored) = (model.summary().notices.concat(), content(&model).to_string());
    assert!(
        ["9876543210987654000", "1-Mar-68", "2068-03-01"].iter().all(|cell| shown.contains(cell)),
        "{shown}"
    );
    assert!(["98765432", "Mar-68", "2068-03"].iter().all(|cell| !stored.contains(cell)));
    assert!(stored.contains("lands in the future") && stored.contains("write the years in four digits"));
    let kept = Model::from_bytes(&model.to_bytes().unwrap()).unwrap().summary().notices.concat();
    assert!(kept.contains("column \"born: day\": a year of two digits"), "{kept}");

    let far = with(&TABLE, [column("a", 200, |row| if row == 7 { 31_415.5 } else { 0.0 })]);
    let compact = MODEL.compact(&far, &Default::default()).unwrap();
    assert!(compact.summary().warnings.concat().contains("31415.5"));
    assert!(!content(&compact).to_string().contains("31415.5"));
}
