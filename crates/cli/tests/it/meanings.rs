//! What a column meant at the fit, it means afterwards, or the command says so.

use crate::support::*;

fn wobble(row: usize, step: f64) -> f64 {
    (row as f64 * step).fract()
}

/// A folder with `m.slab`, fitted to 120 rows of `x,other,y`, and what the fit said. `y` gets noise within ±0.1.
fn fitted(flags: &str, row: impl Fn(usize) -> (String, f64)) -> (Folder, String) {
    let line = |at: usize| {
        let (x, y) = row(at);
        format!("{x},0.25,{:.3}\n", y + 0.2 * wobble(at, 0.414_214) - 0.1)
    };
    let folder = Folder::new();
    folder.write("m.csv", "x,other,y\n".to_owned() + &(0..120).map(line).collect::<String>());
    let (_, remarks) = folder.exits(0, format!("fit m.csv --target y --effort quick {flags}").trim());
    (folder, remarks)
}

/// Asserts that the rows of `text` are predicted near `expected`, and gives what was said.
#[track_caller]
fn predicts(folder: &Folder, text: &str, expected: &[f64]) -> String {
    folder.write("new.csv", text);
    let (csv, remarks) = folder.exits(0, "predict m.slab new.csv --mean-only");
    let found: Vec<f64> = csv.lines().skip(1).map(|line| line.parse().unwrap()).collect();
    let is_near = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.4);
    assert!(is_near && found.len() == expected.len(), "{found:?}");
    remarks
}

#[test]
fn each_row_gets_its_own_category_whatever_else_the_file_holds() {
    let (folder, _) = fitted("", |at| (["BB", "Bb", "bb", "Total"][at % 4].into(), (at % 4) as f64 * 2.0));
    assert_eq!(predicts(&folder, "x\nTotal\n", &[6.0]), "");
    predicts(
        &folder,
        &format!("x\n{}bb\nTotal\n", "BB\n".repeat(40)),
        &[vec![0.0; 40], vec![4.0, 6.0]].concat(),
    );
    assert_has(&predicts(&folder, "x,other\n,\n", &[]), &["skipped", "--last-row 2"]);
    folder.write("odd.csv", "x\nbB\n");
    assert_has(&folder.exits(0, "predict m.slab odd.csv").1, &["unseen", "\"bB\""]);
    assert_eq!(folder.json("score m.slab m.csv --by x")["groups"].as_array().unwrap().len(), 4);
    let classes = folder.json("fit m.csv --target x --effort quick -o classes.slab");
    assert_eq!(classes["targets"][0]["labels"], serde_json::json!(["BB", "Bb", "bb", "Total"]));
    assert!(folder.json("score classes.slab m.csv")["accuracy"].as_f64().unwrap() > 0.95);
}

#[test]
fn truth_values_may_come_back_as_numbers_and_a_constant_may_not_move() {
    let (folder, _) = fitted("", |at| (["False", "True"][at % 2].into(), (at % 2) as f64 * 3.0));
    assert_eq!(predicts(&folder, "x,other\n1.0,0.250\n0,\nTRUE,2.5e-1\n", &[3.0, 0.0, 3.0]), "");
    for moved in ["0.3", "high"] {
        let remarks = predicts(&folder, &format!("x,other\n1,0.25\n0,{moved}\n"), &[3.0, 0.0]);
        assert_has(&remarks, &["\"other\" was always \"0.25\"", moved, "line 3"]);
    }
}

#[test]
fn another_unit_is_refused_and_a_missing_one_is_told() {
    for (unit, alike, other) in [("lb", "lbs", "kg"), ("€", "EUR", "$")] {
        let (folder, _) = fitted("", |at| (format!("{} {unit}", at % 10), (at % 10) as f64));
        assert_eq!(predicts(&folder, &format!("x\n4 {alike}\n"), &[4.0]), "");
        assert_has(&predicts(&folder, "x\n4\n", &[4.0]), &[&format!("was in {unit} in training")]);
        folder.write("new.csv", format!("x,y\n4 {other},4\n"));
        for command in ["predict", "score", "explain"] {
            folder.refuses(
                &format!("{command} m.slab new.csv"),
                &["line 2", &format!("is in {other}, but was in {unit}")],
            );
        }
    }
}

#[test]
fn a_time_that_loses_its_zone_is_read_at_the_one_offset_of_training_or_refused() {
    let at_zones = |zones: [&str; 2]| {
        let time = |at: usize| format!("2024-03-{:02}T{:02}:00{}", 1 + at / 5, at % 8 * 3, zones[at / 60]);
        fitted("", |at| (time(at), if at % 8 < 4 { 0.0 } else { 5.0 })).0
    };
    let local = "x\n2024-03-04 03:00\n2024-03-04 18:00\n";
    for (zone, in_utc) in [("+09:00", "2024-03-04T09:00Z"), ("-0730", "2024-03-05T01:30Z")] {
        let folder = at_zones([zone; 2]);
        assert_eq!(predicts(&folder, &format!("x\n{in_utc}\n"), &[5.0]), "");
        assert_has(&predicts(&folder, local, &[0.0, 5.0]), &["had a time zone in training", &zone[..3]]);
    }
    let folder = at_zones(["+01:00", "+02:00"]);
    folder.write("new.csv", local);
    folder.refuses("predict m.slab new.csv", &["line 2", "no single known offset"]);

    let folder = at_zones([""; 2]);
    assert_has(&predicts(&folder, "x\n2024-03-04T18:00Z\n", &[5.0]), &["had no time zone in training"]);
    folder.write("new.csv", "x\n2024-03-04T18:00+09:00\n");
    folder.refuses("predict m.slab new.csv", &["line 2", "had none in training"]);
}

#[test]
fn a_bound_is_not_a_measurement_at_its_limit() {
    for method in ["sample", "kernel"] {
        let row = |at: usize| match at % 15 {
            0..3 => ("<1".into(), -4.0),
            step => ((step - 2).to_string(), step as f64 / 3.0),
        };
        let (folder, _) = fitted(&format!("--method {method}"), row);
        assert_eq!(predicts(&folder, "x\n<1\n1\n<0.5\n", &[-4.0, 1.0, -4.0]), "");
        assert_has(&predicts(&folder, "x\n>12\n", &[14.0 / 3.0]), &["did not learn, >12"]);
    }
}

#[test]
fn a_code_for_unknown_is_questioned_and_then_remembered() {
    let folder = Folder::new();
    let line = |at: usize| match at % 12 {
        0 => "3,-999\n".to_owned(),
        1 => format!("-999,{:.2}\n", 9.0 + wobble(at, 0.414_214) / 5.0),
        step => format!("{step},{:.2}\n", step as f64 / 2.0 + wobble(at, 0.414_214) / 5.0),
    };
    folder.write("m.csv", "x,y\n".to_owned() + &(0..120).map(line).collect::<String>());
    assert_has(
        &folder.exits(0, "fit m.csv --target y --effort quick").1,
        &["in 10 rows", "--missing \"-999\""],
    );
    assert_eq!(folder.json("fit m.csv --target y --effort quick --missing -999")["rows"], 110);
    assert_eq!(predicts(&folder, "x\n-999.0\n\"\"\n6\n", &[9.1, 9.1, 3.1]), "");
    assert_eq!(folder.json("score m.slab m.csv")["rows"], 110);
}

#[test]
fn one_wild_input_does_not_flatten_the_others() {
    for method in ["kernel", "convex"] {
        let row =
            |at: usize| (if at == 9 { "99999".into() } else { format!("0.{}", at % 10) }, (at % 10) as f64);
        let (folder, _) = fitted(&format!("--method {method}"), row);
        predicts(&folder, "x\n0.1\n0.5\n0.8\n", &[1.0, 5.0, 8.0]);
    }
}
