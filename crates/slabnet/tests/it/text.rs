//! Columns that are read by their words, and columns that look like row labels.

use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use slabnet::{Column, ContrastOptions, Goal, Model, SuggestOptions, Table};

use crate::support::*;

const NOISE: f64 = 0.5;

fn gibberish(rows: usize, words: usize, seed: u64) -> Vec<String> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut word = |_| (0..6).map(|_| random.random_range('a'..='z')).collect::<String>();
    (0..rows).map(|_| (0..words).map(&mut word).collect::<Vec<_>>().join(" ")).collect()
}

/// y = x + 2 for the first of `verdicts`, − 2 for the second, + noise. Each review is signed with a name of its own.
fn reviews(rows: usize, seed: u64, verdicts: [&str; 3]) -> Table {
    let (x, noise, names) = (uniform(rows, seed), normal(rows, seed + 100), gibberish(rows, 2, seed));
    let review = |row: usize| format!("It was {}, says {}", verdicts[row % 3], names[row]);
    let y = column("y", rows, |row| x[row] + [2.0, -2.0, 0.0][row % 3] + NOISE * noise[row]);
    Table::new(vec![Column::text("review", (0..rows).map(review)), Column::numbers("x", x), y]).unwrap()
}

const ENGLISH: [&str; 3] = ["excellent", "dreadful", "so so"];

fn error(model: &Model, table: &Table) -> f64 {
    rmse(&means(model, table), &numbers(table, "y"))
}

fn said(model: &Model) -> String {
    [model.summary().notices, model.summary().warnings].concat().join("\n")
}

#[test]
fn prose_is_one_column_in_every_answer_and_keeps_no_name() {
    let table = reviews(300, 1, ENGLISH);
    let model = Model::fit(&table, &quick("y")).unwrap();
    assert!(error(&model, &reviews(600, 2, ENGLISH)) < 1.2 * NOISE);
    assert!(error(&model, &reviews(600, 3, ["EXCELLENTT", "dreadfull", "so so"])) < 2.0 * NOISE);
    assert_eq!(selected(&model), ["review", "x"]);
    assert!(assert_answers(&model, &table, "review").contains("Strongest terms of review"));
    let effects = model.effects(&Default::default()).unwrap();
    let review = &effects.responses[0].columns[0];
    assert_eq!([&review.terms[0].term, &review.terms.last().unwrap().term], ["excellent", "dreadful"]);
    // The verdicts have a variance of 8/3, and x of 1/3.
    assert!((review.total.mean - 8.0 / 9.0).abs() < 0.05, "{review:?}");
    let change =
        ContrastOptions::new("review", "It was dreadful, says nobody", "It was excellent, says nobody");
    assert!((model.contrast(&table, &change).unwrap().difference - 4.0).abs() < 0.5);
    assert!(
        error(&model.compact(&table, &Default::default()).unwrap(), &reviews(600, 2, ENGLISH)) < 1.3 * NOISE
    );
    assert_refused(model.export(&Default::default()), &["\"review\"", "words", "--category"]);
    assert_refused(
        model.suggest(None, &SuggestOptions::new(Goal::Maximise)),
        &["\"review\"", "--candidates"],
    );

    let file = String::from_utf8_lossy(&model.to_bytes().unwrap()).into_owned();
    assert!(file.contains("excellent"));
    assert!(gibberish(300, 2, 1).iter().flat_map(|name| name.split(' ')).all(|name| !file.contains(name)));
}

#[test]
fn a_script_without_spaces_is_read_and_markup_stays_text() {
    let verdicts = ["とても美味しい<", "ひどく不味かった>", "อาหารธรรมดา"];
    let table = reviews(300, 4, verdicts);
    let cells: Vec<String> = (0..300).map(|row| table.columns()[0].cell(row).replace(' ', "")).collect();
    let table = with(&table, [Column::text("review", cells)]);
    let model = Model::fit(&table, &quick("y")).unwrap();
    assert!(model.summary().held_out.unwrap().model.rmse.unwrap() < 1.4 * NOISE);
    let effects = model.effects(&Default::default()).unwrap();
    assert!(effects.responses[0].columns[0].terms.iter().any(|it| it.term == "<"));
    assert!(!model.report(&table, &Default::default()).unwrap().contains("><<"));
}

#[test]
fn a_title_is_also_a_category_with_a_slope_of_its_own() {
    let jobs = |seed: u64| {
        let (x, noise, units) = (uniform(900, seed), normal(900, seed + 100), gibberish(900, 1, seed));
        let title = |row: usize| match row % 6 {
            0 => "clerk".into(),
            1 => "typist".into(),
            2 | 3 => format!("senior head of {}", units[row]),
            _ => format!("junior head of {}", units[row]),
        };
        let y =
            |row: usize| [2.0 * x[row], -2.0 * x[row], 2.0, 2.0, -2.0, -2.0][row % 6] + NOISE * noise[row];
        let y = column("y", 900, y);
        Table::new(vec![Column::text("title", (0..900).map(title)), Column::numbers("x", x), y]).unwrap()
    };
    // Without the slopes it would be 0.83.
    assert!(error(&Model::fit(&jobs(1), &quick("y")).unwrap(), &jobs(2)) < 1.25 * NOISE);
}

#[test]
fn random_words_are_left_out_by_name_and_not_selected_when_forced() {
    let junk = [Column::text("note", gibberish(200, 8, 1)), Column::text("code", gibberish(200, 1, 2))];
    let table = with(&TABLE, junk);
    let model = Model::fit(&table, &quick("y")).unwrap();
    assert!(
        ["free text: \"note\"", "ID-like: \"code\"", "--text"].iter().all(|it| said(&model).contains(it))
    );
    assert_eq!(means(&model, &TABLE), means(&MODEL, &TABLE));
    let forced = Model::fit(&table, &flagged(&[("text", "note,code")])).unwrap();
    assert!(said(&forced).contains("read 2 columns by words"));
    assert!(selected(&forced).iter().all(|name| name == "a" || name == "colour"));
    assert_refused(Model::fit(&table, &flagged(&[("text", "note"), ("category", "note")])), &["--text"]);
}

#[test]
fn a_text_that_names_the_group_does_not_flatter_the_score_of_new_groups() {
    let (effects, names, noise) = (normal(60, 1), gibberish(60, 3, 1), normal(600, 2));
    let [site, note] = ["site", "note"].map(|name| Column::text(name, (0..600).map(|row| &names[row / 10])));
    let y = column("y", 600, |row| 2.0 * effects[row / 10] + 0.1 * noise[row]);
    let table = Table::new(vec![site, note, Column::numbers("x", uniform(600, 3)), y]).unwrap();
    let model = Model::fit(&table, &flagged(&[("group", "site"), ("text", "note")])).unwrap();
    let held_out = model.summary().held_out.unwrap();
    assert!(held_out.model.rmse.unwrap() > 0.8 * held_out.constant.rmse.unwrap());
}

#[test]
fn a_swept_setting_stays_and_a_row_number_is_called_one() {
    let (z, noise) = (Column::numbers("z", uniform(100, 1)), normal(100, 2));
    let fit = |input: Column, y: &dyn Fn(usize) -> f64| {
        Model::fit(&Table::new(vec![input, z.clone(), column("y", 100, y)]).unwrap(), &quick("y")).unwrap()
    };
    let mut levels: Vec<f64> = (0..100).map(f64::from).collect();
    levels.shuffle(&mut ChaCha8Rng::seed_from_u64(1));
    for name in ["kelvin", "id"] {
        let swept = fit(column(name, 100, |row| 200.0 + levels[row]), &|row| 0.2 * levels[row] + noise[row]);
        assert!(selected(&swept) == [name] && !said(&swept).contains("row number"));
    }
    let in_order = fit(column("run", 100, |row| row as f64), &|row| 0.2 * row as f64 + noise[row]);
    assert!(selected(&in_order) == ["run"] && said(&in_order).contains("how the file was sorted"));

    let mut sorted = noise.clone();
    sorted.sort_by(f64::total_cmp);
    for label in
        [column("n", 100, |row| row as f64), Column::text("n", (0..100).map(|row| format!("r{row}")))]
    {
        let model = fit(label, &|row| sorted[row]);
        assert!(said(&model).contains("row number of a file that was sorted by the target: \"n\""));
    }
}

#[test]
fn a_grid_is_the_input_if_nothing_else_is_and_tells_equal_targets_apart() {
    let grid = |name| column(name, 120, |row| row as f64);
    let y = column("y", 120, |row| (row as f64 - 59.5).powi(2));
    let model = Model::fit(&Table::new(vec![grid("x"), y]).unwrap(), &quick("y")).unwrap();
    assert_eq!(model.summary().rows, 120);
    let table = Table::new(vec![grid("x"), grid("id"), column("y", 120, |row| row as f64)]).unwrap();
    assert_eq!(selected(&Model::fit(&table, &quick("y")).unwrap()), ["x"]);
}

#[test]
fn a_cell_past_the_limit_is_refused() {
    let cells = (0..200).map(|row| "word ".repeat(if row == 7 { 300_000 } else { 1 + row }));
    assert_refused(
        Model::fit(&with(&TABLE, [Column::text("note", cells)]), &quick("y")),
        &["\"note\"", "1 MiB"],
    );
}
