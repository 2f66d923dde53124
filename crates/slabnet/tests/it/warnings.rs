//! Each warning in the manual, on an input that earns it and on a like one that does not.
//!
//! Those about a chain, the clock, copies, weights and a file's own spellings are tested with their topics.

use slabnet::{
    Column, ContrastOptions, Goal, Job, Model, PredictOptions, SuggestOptions, Table, Theory, TheoryOptions,
};

use crate::support::*;

type Flags<'a> = &'a [(&'a str, &'a str)];

const ROWS: usize = 200;

#[track_caller]
fn assert_only_first(words: &str, [firing, silent]: [Vec<String>; 2]) {
    assert!(firing.concat().contains(words), "{words:?} is not in {firing:?}");
    assert!(!silent.concat().contains(words), "{words:?} is in {silent:?}");
}

fn fit(table: &Table, flags: Flags) -> Model {
    Model::fit(table, &flagged(flags)).unwrap()
}

/// The warnings of a fit to the shared table with these `columns`.
fn of_fit(columns: impl IntoIterator<Item = Column>, flags: Flags) -> Vec<String> {
    fit(&with(&TABLE, columns), flags).summary().warnings
}

/// The shared target, with these cells in its first rows.
fn target_from(cells: &[f64]) -> Column {
    let y = numbers(&TABLE, "y");
    column("y", ROWS, |row| *cells.get(row).unwrap_or(&y[row]))
}

#[test]
fn about_the_target() {
    let plain = || MODEL.summary().warnings;
    assert_only_first("code for unknown", [of_fit([target_from(&[-999.0; 6])], &[]), plain()]);
    assert_only_first("far from all other rows", [of_fit([target_from(&[12_345.6])], &[]), plain()]);
    let y = numbers(&TABLE, "y");
    let bounded = Column::text("y", y.iter().map(|y| if *y > 4.0 { ">4".into() } else { y.to_string() }));
    assert_only_first("is a bound such as", [of_fit([bounded], &[]), plain()]);
    let spent = normal(ROWS, 8);
    let amounts =
        |first: f64| [column("y", ROWS, |row| if row == 0 { first } else { (1.2 * spent[row]).exp() })];
    assert_only_first("is negative in 1 row", [-0.5, 0.5].map(|first| of_fit(amounts(first), &[])));
    for warnings in [plain(), of_fit([column("y", ROWS, |row| -spent[row].exp())], &[])] {
        assert!(!warnings.concat().contains("is negative"));
    }
    let labels = |rare: usize| {
        Column::text("y", (0..ROWS).map(|row| if row < rare { "odd" } else { ["p", "q"][row % 2] }))
    };
    assert_only_first("with fewer than 5 rows", [4, 5].map(|rare| of_fit([labels(rare)], &[])));
    let events = |count: usize| {
        [column("y", ROWS, |row| 1.0 + row as f64), column("ended", ROWS, |row| f64::from(row < count))]
    };
    assert_only_first("marks only", [9, 10].map(|count| of_fit(events(count), &[("event", "ended")])));
}

#[test]
fn about_columns_that_give_the_target_away() {
    let (y, noise) = (numbers(&TABLE, "y"), normal(ROWS, 5));
    let copy = |sd: f64| column("copy", ROWS, |row| y[row] + sd * noise[row]);
    assert_only_first("may leak", [0.01, 2.0].map(|sd| of_fit([copy(sd)], &[])));
    let parts = |factor: f64| {
        [column("p", ROWS, |row| 9.0 * noise[row]), column("q", ROWS, |row| y[row] - factor * noise[row])]
    };
    assert_only_first("--ignore", [9.0, 8.0].map(|factor| of_fit(parts(factor), &[])));
}

#[test]
fn about_groups() {
    let groups = |count: usize| {
        of_fit([Column::text("g", (0..ROWS).map(|row| format!("g{}", row % count)))], &[("group", "g")])
    };
    let usual = groups(8);
    assert_only_first("too few to learn their spread", [groups(7), usual.clone()]);
    assert_only_first("no two rows share", [groups(ROWS), usual]);
}

#[test]
fn about_a_constraint_that_the_rows_run_against() {
    assert_only_first(
        "run against --decreasing \"a\": \"y\" rises",
        ["decreasing", "increasing"].map(|flag| of_fit([], &[(flag, "a")])),
    );
    assert_only_first("run against", ["a", "decoy"].map(|name| of_fit([], &[("decreasing", name)])));
    let labels = || {
        Column::text("y", numbers(&TABLE, "y").iter().map(|&y| if y > 0.5 { "default" } else { "repaid" }))
    };
    let [against, along] = ["increasing", "decreasing"].map(|flag| of_fit([labels()], &[(flag, "a")]));
    assert!(!against.concat().contains("wild values"), "{against:?}");
    assert_only_first("the probability that \"y\" is \"repaid\" falls", [against, along]);
}

#[test]
fn about_a_poor_or_partial_fit() {
    let convex = |flags: Flags| of_fit([], &[&[("method", "convex")], flags].concat());
    assert_only_first("worse than", [convex(&[("penalty", "100")]), MODEL.summary().warnings]);
    assert_only_first(
        "the proven gap",
        ["1e-14", "1000"].map(|gap| convex(&[("penalty", "0.01"), ("tolerance", gap)])),
    );
    let claims = |first: f64| {
        [column("y", ROWS, |row| if row == 0 { first } else { (row % 4 * (1 + row % 7)) as f64 })]
    };
    assert_only_first(
        "had to be multiplied",
        [3e4, 3.0].map(|first| of_fit(claims(first), &[("family", "zero-heavy")])),
    );
    let job = Job::new(&TABLE, &quick("y")).unwrap();
    let parts: Vec<_> = (0..job.chains())
        .map(|at| job.run_chain(at, |_| std::ops::ControlFlow::Continue(())).unwrap())
        .collect();
    assert_only_first(
        "the model has only",
        [1, parts.len()].map(|count| job.finish(&parts[..count]).unwrap().summary().warnings),
    );
    for words in ["interrupted", "--time"] {
        assert!(!MODEL.summary().warnings.concat().contains(words));
    }
}

#[test]
fn about_new_rows() {
    let day = |days: f64| 1.7e9 + 86_400.0 * days;
    let a = numbers(&TABLE, "a").into_iter().map(|a| a + a.signum()).collect::<Vec<_>>();
    let columns = [
        Column::numbers("a", a),
        Column::times("day", (0..ROWS).map(|row| day(row as f64)).collect::<Vec<_>>()),
        Column::text("price", (0..ROWS).map(|row| format!("${}.5", row % 17))),
        column("steady", ROWS, |_| 3.0),
    ];
    let table = with(&TABLE, columns);
    let (model, usual) = (fit(&table, &[("keep", "a,colour,day,price")]), table.select_rows(&[5]));
    let of_row = |table: &Table| model.predict(table, &PredictOptions::means()).unwrap().warnings;
    let cases = [
        ("category unseen", Column::text("colour", ["pink"])),
        ("a blank, which it never had", Column::numbers("a", [f64::NAN])),
        ("far outside", Column::numbers("a", [9.0])),
        ("wide gap", Column::numbers("a", [0.0])),
        ("a later date", Column::times("day", [day(203.0)])),
        ("has no unit here", Column::numbers("price", [3.5])),
        ("had no unit in training", Column::text("a", ["$1.5"])),
        ("did not learn", Column::text("a", [">1.5"])),
        ("was always", Column::numbers("steady", [4.0])),
        ("held dates in training", Column::numbers("day", [45_250.0])),
        ("had no time zone", Column::text("day", ["2023-11-20T10:00Z"])),
    ];
    for (words, cell) in cases {
        assert_only_first(words, [of_row(&with(&usual, [cell])), of_row(&usual)]);
    }
}

#[test]
fn about_scores_and_times() {
    let weighed = with(&TABLE, [column("w", ROWS, |row| 1.0 + (row % 2) as f64)]);
    let model = fit(&weighed, &[("weight", "w")]);
    assert_only_first(
        "taken as 1 in every row",
        [&*TABLE, &weighed].map(|table| score(&model, table).warnings),
    );
    let blank = with(&TABLE, [target_from(&[f64::NAN])]);
    assert_only_first("is blank", [&blank, &TABLE].map(|table| score(&MODEL, table).warnings));

    let table = with(&TABLE, [column("y", ROWS, |row| 1.0 + row as f64), column("ended", ROWS, |_| 1.0)]);
    let model = fit(&table, &[("event", "ended")]);
    let at = |time: f64| {
        let mut options = PredictOptions::means();
        options.at = vec![time];
        model.predict(&table.select_rows(&[0]), &options).unwrap().warnings
    };
    assert_only_first("is extrapolated", [201.0, 199.0].map(at));
    assert_only_first(
        "mean duration",
        [&model, &MODEL].map(|it| it.effects(&Default::default()).unwrap().warnings),
    );
}

#[test]
fn about_answers() {
    let contrast = |model: &Model, to: &str| {
        model.contrast(&TABLE, &ContrastOptions::new("a", "0", to)).unwrap().warnings
    };
    assert_only_first(
        "was not kept",
        [&*MODEL, &fit(&TABLE, &[("keep", "a")])].map(|model| contrast(model, "0.5")),
    );
    assert_only_first("outside the training range", ["5", "0.5"].map(|to| contrast(&MODEL, to)));

    let (a, own) = (numbers(&TABLE, "a"), uniform(ROWS, 9));
    let effects = |sign: f64| {
        let kin = |row: usize| a[row] + own[row] / 4.0;
        let table =
            with(&TABLE, [column("kin", ROWS, kin), column("y", ROWS, |row| a[row] + sign * kin(row))]);
        fit(&table, &[("keep", "a,kin")]).effects(&Default::default()).unwrap().warnings
    };
    assert_only_first("small differences between correlated columns", [-1.0, 1.0].map(effects));

    let suggest = |model: &Model| model.suggest(None, &SuggestOptions::new(Goal::Maximise)).unwrap().warnings;
    assert_only_first("explore nothing", [&fit(&TABLE, &[("method", "kernel")]), &MODEL].map(suggest));
    let noise =
        with(&TABLE, [Column::numbers("y", normal(ROWS, 3))]).select_rows(&(0..20).collect::<Vec<_>>());
    assert_only_first(
        "the search stays within",
        [&fit(&noise, &[("keep", "a,colour,decoy")]), &MODEL].map(suggest),
    );
}

#[test]
fn about_the_conditions_of_the_theorems() {
    let theory = |rows, columns, smoothness| {
        Theory::new(&TheoryOptions::new(rows, columns, smoothness)).unwrap().warnings
    };
    assert_only_first("smoothness is below", [3.0, 1.0].map(|smoothness| theory(1000, 2, smoothness)));
    assert_only_first("asks for no sparsity", [1000, 1 << 40].map(|rows| theory(rows, 2, 1.0)));
    assert_only_first("proved only for N", [theory(1000, 3, 2.0), theory(1 << 40, 2, 1.0)]);
}

#[test]
fn a_notice_is_a_loss_by_its_kind_and_not_by_its_words() {
    let share = Column::text("cells are read as one share", (0..ROWS).map(|row| format!("{}%", row % 37)));
    let model = fit(&with(&TABLE, [share, column("still", ROWS, |_| 1.0), target_from(&[f64::NAN])]), &[]);
    let losses = slabnet::binding::losses(&model);
    assert!(model.summary().notices.concat().contains("percentages are read as fractions"));
    assert!(losses.len() == 2 && losses[0].contains("blank target") && losses[1].contains("\"still\""));
}
