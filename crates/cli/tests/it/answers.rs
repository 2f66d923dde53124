//! The commands that answer questions about a fitted model.

use crate::support::{Folder, assert_has, cells, shop};

fn numbers(row: &[&str]) -> Vec<f64> {
    row.iter().map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn contributions_add_up_in_the_csv() {
    let folder = Folder::with_shop();
    folder.write("two.csv", "size,baseline,region,decoy\n9,x,north,0.5\n1,y,west,\n");
    let csv = folder.run("explain shop.slab two.csv --carry baseline --mean-only");
    let rows = cells(&csv);
    assert_eq!(rows[0], ["baseline", "prediction", "_baseline", "size", "region", "decoy"]);
    for (row, size) in rows[1..].iter().zip([80.0, -80.0]) {
        let figures = numbers(&row[1..]);
        assert!((figures[1..].iter().sum::<f64>() - figures[0]).abs() < 1e-9);
        assert!((figures[2] - size).abs() < 4.0, "{csv}");
    }
}

#[test]
fn effects_give_shares_curves_and_gradients() {
    let folder = Folder::with_shop();
    assert_has(&folder.run("effects shop.slab --columns region"), &["total share", "north", "upper"]);
    let size = &folder.json("effects shop.slab")["responses"][0]["columns"][0];
    assert_eq!(size["name"], "size");
    assert!((size["slope"]["mean"].as_f64().unwrap() - 20.0).abs() < 2.0);
    let csv = folder.run("effects shop.slab --gradients shop.csv");
    assert_eq!(cells(&csv)[0], ["prediction", "size", "decoy", "sd_size", "sd_decoy"]);
    assert_eq!(cells(&csv).len(), 151);
}

#[test]
fn suggestions_respect_ranges_fixed_columns_and_candidates() {
    let folder = Folder::with_shop();
    let csv = folder.run("suggest shop.slab --minimise --count 2 --fix region=North");
    for row in &cells(&csv)[1..] {
        assert!((0.0..1.0).contains(&numbers(&row[..1])[0]) && row[1] == "north", "{csv}");
    }
    let best = folder.json("suggest shop.slab --maximise --tried shop.csv --reach 0.01 --fix region=north");
    let rows = shop(150);
    let sales = |row: &&Vec<&str>| numbers(&row[5..])[0];
    let rows = cells(&rows);
    let tried = numbers(&rows[1..].iter().max_by(|a, b| sales(a).total_cmp(&sales(b))).unwrap()[3..4])[0];
    assert!((best["settings"][2]["numbers"][0].as_f64().unwrap() - tried).abs() < 0.011);
    folder.write("plans.csv", "plan,size,region,decoy\n007,2,north,0\n008,9.50,north,0\n009,5,west,0\n");
    let csv = folder.run("suggest shop.slab --maximise --candidates plans.csv --strategy thompson");
    assert_eq!(cells(&csv)[1][..2], ["008", "9.50"]);
}

#[test]
fn bad_requests_are_refused_and_nothing_is_written() {
    let folder = Folder::with_shop();
    folder.write("new.csv", "size,region,decoy\n1,west,0\n");
    for (line, words) in [
        ("columns shop.slab --fdr 5", &["--fdr", "below 1"][..]),
        ("effects shop.slab --columns sise", &["sise", "\"size\""]),
        ("effects shop.slab --level 90", &["--level"]),
        ("effects shop.slab --out e.csv", &["--gradients"]),
        ("explain shop.slab shop.csv --target cost", &["cost", "\"sales\""]),
        ("explain shop.slab shop.csv --out shop.csv", &["is an input"]),
        ("report shop.slab new.csv", &["\"sales\" is missing"]),
        ("export shop.slab --max-draws 0", &["--max-draws"]),
        ("suggest shop.slab", &["--maximise"]),
        ("suggest shop.slab --maximise --count 0", &["--count"]),
        ("suggest shop.slab --maximise --fix region=east", &["east", "\"west\""]),
        ("suggest shop.slab --maximise --fix size=big", &["--fix", "big"]),
    ] {
        folder.refuses(line, words);
    }
    assert_eq!(folder.files(), ["new.csv", "shop.csv", "shop.slab"]);
}

#[test]
fn a_contrast_is_written_for_each_row_or_each_group() {
    let (folder, line) = (Folder::with_shop(), "contrast shop.slab shop.csv --column size --from 2 --to 3");
    let csv = folder.run(&format!("{line} --rows"));
    assert!(cells(&csv)[0] == ["difference", "lower", "upper"] && cells(&csv).len() == 151);
    folder.run(&format!("{line} --by region --out by.csv"));
    let csv = String::from_utf8(folder.read("by.csv")).unwrap();
    let rows = cells(&csv);
    assert_eq!(
        (&rows[0][..3], &rows[1][..2], rows.len()),
        (&["region", "rows", "difference"][..], &["north", "50"][..], 4)
    );
    assert!((numbers(&rows[1][2..3])[0] - 20.0).abs() < 5.0, "{csv}");
    assert_eq!(folder.json(&format!("{line} --by grade"))["groups"][1]["name"], "=High");
    folder.refuses(&format!("{line} --rows --by region"), &["--rows", "--by"]);
}
