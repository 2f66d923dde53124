//! The command against what the releases wrote and printed, which `tests/released` holds.

use std::{fs, path::Path};

use serde_json::Value;

use crate::support::*;

const RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/released");
/// Networks run in f32, and processors add in different orders.
const TOLERANCE: f64 = 2e-4;
/// A gradient divides the rounding of two predictions by a thousandth of a column's range.
const GRADIENT_TOLERANCE: f64 = 2e-3;
/// Fields that hold sentences, which may be reworded.
const PROSE: [&str; 5] = ["details", "intervals", "notices", "rule", "warnings"];

fn read(name: &str) -> String {
    fs::read_to_string(Path::new(RELEASED).join(name)).unwrap()
}

fn copies() -> Folder {
    let folder = Folder::new();
    for entry in fs::read_dir(RELEASED).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.path(entry.file_name().to_str().unwrap())).unwrap();
    }
    folder
}

/// Runs each recorded command of `name` on copies of the files, and compares what it prints.
fn replay(name: &str) {
    let (folder, mut faults) = (copies(), Vec::new());
    for line in read(&format!("{name}.jsonl")).lines() {
        let record: Value = serde_json::from_str(line).unwrap();
        let Some(command) = record["command"].as_str() else { continue };
        let printed = folder.run(command);
        let (then, now) = match (record["csv"].as_str(), record.get("json")) {
            (Some(csv), _) => (columns(csv), columns(&printed)),
            (_, json) => (json.unwrap_or(&record["fields"]).clone(), serde_json::from_str(&printed).unwrap()),
        };
        if let Some(csv) = record["csv"].as_str() {
            assert_eq!(printed.lines().next(), csv.lines().next(), "{command}");
        }
        compare(&then, &now, record.get("fields").is_none(), &format!("{command}: "), &mut faults);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// CSV as an object with a list for each column.
fn columns(csv: &str) -> Value {
    let rows = cells(csv);
    let cell = |text: &str| text.parse::<f64>().map_or_else(|_| text.into(), Value::from);
    let column = |at: usize| rows[1..].iter().map(|row| cell(row[at])).collect::<Value>();
    rows[0].iter().enumerate().map(|(at, &name)| (name, column(at))).collect()
}

/// Notes each field of `then` that `now` lacks, and with `values` each that differs. New fields are welcome.
fn compare(then: &Value, now: &Value, values: bool, path: &str, faults: &mut Vec<String>) {
    let agrees = match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            for (name, then) in then {
                let (path, values) = (format!("{path}.{name}"), values && !PROSE.contains(&&**name));
                match now.get(name) {
                    Some(now) => compare(then, now, values, &path, faults),
                    None => faults.push(format!("{path} is gone")),
                }
            }
            true
        }
        (Value::Array(then), Value::Array(now)) => {
            for (at, (then, now)) in then.iter().zip(now).enumerate() {
                compare(then, now, values, &format!("{path}[{at}]"), faults);
            }
            !values || then.len() == now.len()
        }
        (Value::Number(then), Value::Number(now)) if values && then.is_f64() => {
            let (then, now) = (then.as_f64().unwrap(), now.as_f64().unwrap());
            let tolerance = if path.contains("--gradients") { GRADIENT_TOLERANCE } else { TOLERANCE };
            (then - now).abs() <= tolerance * then.abs().max(1.0)
        }
        _ if values => then == now,
        _ => then.is_null() || std::mem::discriminant(then) == std::mem::discriminant(now),
    };
    if !agrees {
        faults.push(format!("{path} was {then} and is {now}"));
    }
}

macro_rules! replays {
    ($($name:ident)+) => {
        $(#[test]
        fn $name() {
            replay(&stringify!($name).replace('_', "-"));
        })+
    };
}

replays! {
    normal count positive zero_heavy two_classes three_classes two_targets count_again
    exact paper horseshoe dropout convex kernel kernel_classes random_features
    commands
    v2_normal v2_count v2_positive v2_zero_heavy v2_tweedie v2_ordinal v2_survival v2_two_targets
    v2_all_rows v2_nearest_rows v2_class_rows v2_classes_rows v2_closed_kernel v2_faint v2_naive v2_slip
    v2_groups v2_order v2_adjusted v2_compact v2_private
}

#[test]
fn an_old_file_says_that_it_holds_rows_and_its_compact_form_has_none() {
    let folder = copies();
    let notices = |name: &str| folder.json(&format!("inspect {name}.slab"))["notices"].to_string();
    assert_has(&notices("v2-nearest-rows"), &["holds 595 training rows"]);
    assert_has(&notices("v2-count"), &["holds 120 training rows"]);
    folder.run("compact v2-all-rows.slab short-train.csv --out small.slab");
    assert!(notices("small") == "[]" && !notices("v2-private").contains("training row"));
    folder.run("report v2-faint.slab long-train.csv --out page.html");
    assert_has(&String::from_utf8(folder.read("page.html")).unwrap(), &["made from the training table"]);
}

#[test]
fn every_flag_is_still_taken() {
    let folder = Folder::new();
    for line in read("flags.txt").lines() {
        let (command, flags) = line.split_once(' ').unwrap();
        for flag in flags.split(' ') {
            // The parser reads from the left, so it reaches --help only past a flag that it knows.
            folder.run(&format!("{command} {flag} --help"));
        }
    }
    folder.refuses("fit --no-such-flag=1 --help", &["--no-such-flag"]);
}

#[test]
fn the_options_of_each_fit_are_still_valid() {
    let folder = Folder::new();
    let names =
        fs::read_dir(RELEASED).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    for name in names.filter(|name| name.ends_with(".slab")) {
        let record = read(&name.replace(".slab", ".jsonl"));
        let first: Value = serde_json::from_str(record.lines().next().unwrap()).unwrap();
        // Options are checked before the table is looked for.
        folder.refuses(first["fit"].as_str().unwrap(), &["cannot", "train.csv"]);
    }
}

#[test]
fn the_comparison_finds_a_lost_field_and_a_changed_figure() {
    let faults = |then: &str, now: &str, values: bool| {
        let ([then, now], mut faults) =
            ([then, now].map(|json| serde_json::from_str(json).unwrap()), Vec::new());
        compare(&then, &now, values, "", &mut faults);
        faults.len()
    };
    assert_eq!(faults(r#"{"a":[1.0]}"#, r#"{"a":[1.00001],"b":2}"#, true), 0);
    assert_eq!(faults(r#"{"a":[1.0],"b":2}"#, r#"{"a":[1.001]}"#, true), 2);
    assert_eq!(faults(r#"{"a":[1.0],"b":2}"#, r#"{"a":[7.0],"b":"2"}"#, false), 1);
}
