//! Kinds, blanks, stray words and ambiguity.

use super::*;
use crate::{DateOrder, DecimalMark};

fn kind_of(cells: &str) -> Result<Kind> {
    read_with(column_of(cells.split(' ')), &ReadOptions::default()).map(|table| table.columns()[1].kind())
}

#[test]
fn words_for_blank_are_blank_only_among_values() {
    assert_eq!(shown(&read("x,t\n1,None\n?,NA\nNone,a\nnan,\n")), "x#[1|||] t[None|NA|a|]");
}

#[test]
fn a_stray_cell_is_an_error_with_its_place_and_a_remedy() {
    let cases = [
        ("oops", "is not a number"),
        ("#DIV/0!", "is not a number"),
        ("-inf", "is infinite"),
        ("1e999", "is infinite"),
        ("2,5", "another decimal mark"),
        ("5 kg", "another unit"),
        ("5%", "another unit"),
    ];
    // The late one comes after the column's notation is fixed.
    for (row, rows) in [(0, 30), (19_999, 20_000)] {
        for (stray, cause) in cases {
            let cells = (0..rows).map(|at| if at == row { stray.to_owned() } else { format!("{at}.5") });
            let place = format!("line {}, column \"x\": {stray:?}", row + 2);
            assert_refused(
                read_with(column_of(cells), &ReadOptions::default()),
                &[&place, cause, "--category"],
            );
        }
    }
    let options = ReadOptions { text: vec!["x".into()], ..Default::default() };
    assert_eq!(shown(&read_with("x\n007\n1.50\ninf\n", &options).unwrap()), "x[007|1.50|inf]");
}

#[test]
fn codes_are_categories_but_measurements_with_words_are_errors() {
    assert_eq!(kind_of(&"2 3 4 5more ".repeat(9)).unwrap(), Kind::Text);
    let tickets: String = (0..30).map(|n| format!("{n}1 {n}2 A/{n} ")).collect();
    assert_eq!(kind_of(&tickets).unwrap(), Kind::Text);
    assert_noticed(&read(column_of(tickets.split(' '))), "numbers and words are mixed");
    assert_refused(
        kind_of(&(0..30).map(|n| format!("{n} refused ")).collect::<String>()),
        &["29 later cells"],
    );
    assert_refused(kind_of(&format!("{}2023-02-29", "2023-02-28 ".repeat(20))), &["is not a date"]);
    assert_eq!(kind_of("20240131 20240201").unwrap(), Kind::Time);
    assert_eq!(kind_of("20240131 20240232").unwrap(), Kind::Number);
}

#[test]
fn a_column_that_turns_to_words_late_keeps_its_early_cells() {
    let cells =
        (0..40_000).map(|row| if row < 20_000 { format!("{}", row % 3) } else { format!("w{}", row % 5) });
    let table = read(column_of(cells));
    assert_eq!([2, 19_999, 20_001].map(|row| table.columns()[1].cell(row)), ["2", "1", "w1"]);
}

#[test]
fn a_doubtful_mark_is_settled_by_its_column_then_by_the_others() {
    assert_eq!(shown(&read("x;y\n1.234;1.234\n2.5;1.234,5\n")), "x#[1.234|2.5] y#[1234|1234.5]");
    let table = read("x,y\n\"27,3\",25.461\n\"24,82\",28.900\n");
    assert_eq!(shown(&table), "x#[27.3|24.82] y#[25461|28900]");
    assert_noticed(&table, "--decimal point");
    assert_eq!(shown(&read("x,y\n1.234,a\n")), "x#[1.234] y[a]");
    assert_noticed(&read("x,y\n\"1,234\",a\n"), "separating thousands");
    let late =
        read(column_of((0..20_000).map(|n| (n % 900).to_string()).chain(["1.200".into(), "1,5".into()])));
    assert_eq!(late.columns()[1].cell(20_000), "1200");
}

#[test]
fn true_ambiguity_names_the_flag_that_settles_it() {
    let mut options = ReadOptions::default();
    let (numbers, dates) = ("x;y\n1,234;a\n", "x,y\n01/02/2024,a\n03/03/2024,b\n");
    assert_refused(read_with(numbers, &options), &["line 2", "--decimal point for 1234", "comma for 1.234"]);
    assert_refused(read_with(column_of(["950", "1.200"]), &options), &["line 3", "--decimal"]);
    assert_refused(read_with(dates, &options), &["--date-order day-first for 2024-02-01", "month-first"]);
    assert_refused(kind_of("24/01/05 24/01/20 24/02/28"), &["year-first for 2024-01-05"]);
    assert_eq!(shown(&read("x\n13/01/24\n01/02/24\n")), "x@[2024-01-13|2024-02-01]");
    assert_eq!(shown(&read("x\n01.02.2024\n")), "x@[2024-02-01]");
    (options.decimal, options.date_order) = (Some(DecimalMark::Comma), Some(DateOrder::MonthFirst));
    assert_eq!(shown(&read_with(numbers, &options).unwrap()), "x#[1.234] y[a]");
    assert_eq!(shown(&read_with(dates, &options).unwrap()), "x@[2024-01-02|2024-03-03] y[a|b]");
}

#[test]
fn a_verbatim_column_keeps_its_spelling_beside_its_value() {
    let options = ReadOptions { verbatim: vec!["x".into()], ..Default::default() };
    let table = read_with("x\n01\n1.50\nNA\n", &options).unwrap();
    assert_eq!(shown(&table), "x#[01|1.50|NA]");
    assert!(
        matches!(table.columns()[0].values(), Values::Numbers(x) if x[..2] == [1.0, 1.5] && x[2].is_nan())
    );
}

#[test]
fn text_in_memory_is_read_like_a_file() {
    let codes = Column::categories("code", vec!["1".into(), "2".into()], [Some(0), Some(1)]).unwrap();
    let texts = [("x", ["1,5", "?"]), ("t", ["31/1/2024", "1/2/2024"]), ("w", ["a", "None"])];
    let table =
        Table::new(texts.map(|(name, cells)| Column::text(name, cells)).into_iter().chain([codes]).collect());
    let read = shown(&table.unwrap().interpret(&ReadOptions::default()).unwrap());
    assert_eq!(read, "x#[1.5|] t@[2024-01-31|2024-02-01] w[a|None] code[1|2]");
}

#[test]
fn a_column_converts_to_the_kind_that_it_had_at_the_fit() {
    let convert = |column: Column, kind| {
        let table = Table::new(vec![column])?;
        table.columns()[0].as_kind(kind, &table).map(|column| shown_column(&column))
    };
    assert_eq!(convert(Column::text("x", ["12%", "NA"]), Kind::Number).unwrap(), "x#[0.12|]");
    assert_eq!(convert(Column::text("x", ["True", "false"]), Kind::Number).unwrap(), "x#[1|0]");
    assert_eq!(convert(Column::numbers("x", [1.0, -0.0, f64::NAN]), Kind::Text).unwrap(), "x[1|0|]");
    assert_eq!(convert(Column::times("x", [86_400.0]), Kind::Text).unwrap(), "x[1970-01-02]");
    let numbers = Column::numbers("x", [20_240_131.0, 45_322.0, 1_706_659_200.0]);
    assert_eq!(convert(numbers, Kind::Time).unwrap(), "x@[2024-01-31|2024-01-31|2024-01-31]");
    assert_refused(
        convert(Column::text("x", ["1", "two"]), Kind::Number),
        &["row 2, column \"x\"", "\"two\""],
    );
    assert_refused(convert(Column::numbers("x", [1.0, f64::INFINITY]), Kind::Number), &["row 2", "infinite"]);
    assert_refused(convert(Column::times("x", [0.0]), Kind::Number), &["\"1970-01-01\" is not a number"]);
}
