//! The commands of the first five minutes.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    process::Stdio,
};

use crate::support::*;

#[test]
fn the_demo_finds_the_true_columns_and_saves_its_table() {
    let folder = Folder::new();
    let shown = folder.run("demo --effort quick --save-table houses.csv");
    assert_has(&shown, &["rmse", "linear", "constant", "5 of the 5 true columns"]);
    assert!(folder.read("houses.csv").starts_with(b"price,area,district,"));
}

#[test]
fn fit_prints_what_inspect_prints_and_repeats_itself_on_one_thread() {
    let folder = Folder::with_shop();
    let line =
        "fit shop.csv --target sales --effort quick --ignore grade --threads 1 --out again.slab --json";
    let (stdout, stderr) = folder.exits(0, line);
    assert_eq!(stdout, folder.run("inspect shop.slab --json"));
    assert!(folder.read("again.slab") == folder.read("shop.slab"));
    assert_has(&stderr, &["ID-like: \"id\""]);
    assert!(!stderr.contains(['\r', '\u{1b}']), "bars are for terminals");

    let summary = folder.json("inspect shop.slab");
    assert_eq!((summary["method"].as_str(), summary["rows"].as_u64()), (Some("sample"), Some(150)));
    assert!(summary["draws"].as_u64() > Some(10) && summary["links_mean"].as_f64() > Some(2.0));
    assert!(summary["family"].is_string() && summary["warnings"].is_array());
    assert_has(&folder.run("inspect shop.slab"), &["quick", "3 categories", "ignored", "held-out"]);
}

#[test]
fn columns_lists_the_inputs_and_the_rule() {
    let folder = Folder::with_shop();
    let found = folder.json("columns shop.slab");
    let columns = found["columns"].as_array().unwrap().iter();
    let selected: Vec<_> = columns.filter(|it| it["selected"] == true).map(|it| it["name"].clone()).collect();
    assert_eq!(selected, ["size", "region"]);
    assert!(found["expected_false_picks"].as_f64().unwrap() < 0.1);
    assert_has(&folder.run("columns shop.slab"), &["decoy", "inclusion_noise", "selected if"]);
}

#[test]
fn predict_keeps_the_order_of_rows_across_batches() {
    let folder = Folder::with_shop();
    folder.write("new.csv", shop(9000));
    folder.run("predict shop.slab new.csv --mean-only --carry id,sales --out out.csv");
    let csv = String::from_utf8(folder.read("out.csv")).unwrap();
    let rows = cells(&csv);
    assert_eq!((rows.len(), &rows[0][..]), (9001, &["id", "sales", "prediction"][..]));
    for (number, row) in rows[1..].iter().enumerate() {
        assert_eq!(row[0], format!("{number:04}"));
        assert!((row[1].parse::<f64>().unwrap() - row[2].parse::<f64>().unwrap()).abs() < 20.0, "{row:?}");
    }
}

#[test]
fn predict_gives_every_field_and_flags_odd_rows() {
    let folder = Folder::with_shop();
    folder.write("new.csv", "region,decoy,size\nNorth,0.5,5\neast,0.5,900\n");
    folder.run("fit shop.csv --target sales --ignore grade --keep-rows");
    let line = "predict shop.slab - --quantiles 0.05,0.5 --samples 2 --flags";
    let output = folder.command(line).stdin(File::open(folder.path("new.csv")).unwrap()).output().unwrap();
    let csv = String::from_utf8(output.stdout).unwrap();
    let rows = cells(&csv);
    assert_eq!(
        rows[0].join(" "),
        "prediction lower upper sd_model sd_noise q_0.05 q_0.5 sample_1 sample_2 flags"
    );
    let figures: Vec<f64> = rows[1][..7].iter().map(|cell| cell.parse().unwrap()).collect();
    assert!(
        (figures[0] - 130.0).abs() < 4.0 && figures[1] < figures[6] && figures[6] < figures[2],
        "{figures:?}"
    );
    assert!((figures[1] - figures[5]).abs() < 1e-6 && figures[3] < 2.0, "{figures:?}");
    assert!((2.0..5.0).contains(&figures[4]), "{figures:?}");
    assert!((7.0..14.0).contains(&(figures[2] - figures[1])), "{figures:?}");
    assert_eq!((rows[1][9], rows[2][9]), ("", "far:size|unseen:region"));
    assert_has(&String::from_utf8(output.stderr).unwrap(), &["\"east\"", "far outside", "line 3"]);

    folder.write("empty.csv", "region,decoy,size\n");
    assert_eq!(folder.run("predict shop.slab empty.csv --mean-only"), "prediction\n");
}

#[test]
fn classes_keep_their_spelling_and_stay_text() {
    let folder = Folder::with_shop();
    let (_, remarks) = folder.exits(0, "fit shop.csv --target grade --effort quick --out grade.slab");
    assert_has(&remarks, &["\"sales\"", "leak"]);
    let csv = folder.run("predict grade.slab shop.csv --carry grade");
    let rows = cells(&csv);
    assert_eq!(rows[0], ["grade", "prediction", "p_-1", "p_=High"]);
    assert!(rows[1..].iter().all(|row| ["-1", "'=High"].contains(&row[1])));
    assert!(rows[1..].iter().filter(|row| row[0] == row[1]).count() > 140);
    folder.refuses("predict grade.slab shop.csv --quantiles 0.5", &["classes"]);
}

#[test]
fn several_targets_get_prefixes_and_names_cannot_drive_a_terminal() {
    let folder = Folder::new();
    folder.write("shop.csv", shop(40).replacen("region", "\u{1b}[2J\u{202e}region", 1));
    let (stdout, stderr) = folder.exits(0, "fit shop.csv --target sales,size --effort quick");
    let shown =
        ["columns shop.slab", "columns shop.slab --json", "inspect shop.slab"].map(|line| folder.run(line));
    assert!(![stdout, stderr, shown.concat()].concat().contains(['\u{1b}', '\u{202e}']));
    assert_eq!(folder.json("columns shop.slab")["columns"][0]["name"], "\u{1b}[2J\u{202e}region");
    assert!(
        folder
            .run("predict shop.slab shop.csv --mean-only")
            .starts_with("sales_prediction,size_prediction\n")
    );
}

#[test]
fn merge_pools_models_with_different_seeds() {
    let folder = Folder::with_shop();
    let other =
        folder.json("fit shop.csv --target sales --effort quick --ignore grade --seed 1 --out other.slab");
    let merged = folder.json("merge shop.slab other.slab --out both.slab");
    assert_eq!(merged["draws"].as_u64().unwrap(), 2 * other["draws"].as_u64().unwrap());
    folder.refuses("merge both.slab other.slab --out more.slab", &["same draws"]);
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    let folder = Folder::with_shop();
    folder.write("new.csv", shop(20_000));
    let mut command = folder.command("predict shop.slab new.csv --mean-only");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((&*first, output.status.code(), &output.stderr[..]), ("prediction", Some(0), &b""[..]));
}

#[test]
fn every_command_of_the_tutorial_runs() {
    let folder = Folder::new();
    let lines =
        include_str!("../../../../docs/tutorial.md").lines().filter_map(|line| line.strip_prefix("slabnet "));
    for line in lines {
        let fits = line.starts_with("fit") || line.starts_with("demo");
        folder.run(&format!("{line}{}", if fits { " --effort quick" } else { "" }));
    }
    assert!(String::from_utf8(folder.read("districts.csv")).unwrap().contains("p_harbour"));
}
