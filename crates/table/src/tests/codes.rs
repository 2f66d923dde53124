//! Cells that the user can tell apart stay apart.

use super::*;
use crate::Bound;

/// A table whose column `x` has each spelling so many times.
fn counted(spellings: &[(&str, usize)]) -> String {
    column_of(spellings.iter().flat_map(|&(text, count)| std::iter::repeat_n(text, count)))
}

fn levels(table: &Table) -> String {
    match table.column("x").unwrap().values() {
        Values::Text { levels, .. } => levels.join(" "),
        _ => "numbers".into(),
    }
}

fn as_categories(text: &str) -> Table {
    read_with(text, &ReadOptions { text: vec!["x".into()], ..Default::default() }).unwrap()
}

#[test]
fn case_tells_codes_apart_but_not_words() {
    let cases: [(&[(&str, usize)], &str); 8] = [
        (&[("BB", 60), ("Bb", 30), ("bb", 10)], "BB Bb bb"),
        (&[("BB", 99), ("Bb", 1)], "BB Bb"),
        (&[("CO", 20), ("Co", 20), ("Ni", 20)], "CO Co Ni"),
        (&[("RrYy", 20), ("rryy", 20), ("RRYY", 9), ("none", 9)], "RrYy rryy RRYY none"),
        (&[("east", 20), ("East", 20), ("EAST ", 20), ("west", 9)], "east west"),
        (&[("yes", 20), ("Yes", 20), ("no", 20), ("No", 20)], "yes no"),
        (&[("M", 60), ("m", 2), ("F", 60)], "M F"),
        (&[("7", 5), ("7.0", 5), ("a", 30), ("b", 30)], "7 a b"),
    ];
    for (spellings, expected) in cases {
        let text = counted(spellings);
        let cells = spellings.iter().flat_map(|&(text, count)| std::iter::repeat_n(text, count));
        let in_memory = Table::new(vec![Column::text("x", cells)]).unwrap();
        for table in [&read(&text), &in_memory.interpret(&ReadOptions::default()).unwrap()] {
            assert_eq!(levels(table), expected);
            let is_merged = expected.split(' ').count() < spellings.len();
            assert_noticed(
                table,
                if is_merged { "--category keeps them apart" } else { "different categories" },
            );
        }
        assert_eq!(levels(&as_categories(&text)).split(' ').count(), spellings.len());
    }
}

#[test]
fn leading_zeros_make_codes_however_late() {
    assert_eq!(levels(&read(counted(&[("02134", 3), ("90210", 90)]))), "02134 90210");
    let late = read(counted(&[("90210", 30_000), ("02134", 1)]));
    assert_eq!(levels(&late), "90210 02134");
    assert_noticed(&late, "--number");
    for numbers in [&[("01", 9), ("12", 9)], &[("012.5", 9), ("013", 9)], &[("5", 90), ("007", 1)]] {
        assert_eq!(levels(&read(counted(numbers))), "numbers");
    }
    let options = ReadOptions { numbers: vec!["x".into()], ..Default::default() };
    assert_eq!(shown(&read_with("x\n002\n010\n", &options).unwrap()), "x#[2|10]");
}

#[test]
fn long_integers_keep_their_digits() {
    let (one, other) = ("9007199254740993001", "9007199254740993002");
    assert_eq!(levels(&read(counted(&[(one, 1), (other, 1)]))), format!("{one} {other}"));
    assert_eq!(levels(&read(counted(&[("5", 30_000), (one, 4)]))), format!("5 {one}"));
    let target = ReadOptions { verbatim: vec!["x".into()], ..Default::default() };
    assert_eq!(
        levels(&read_with(counted(&[(one, 3), (other, 3)]), &target).unwrap()),
        format!("{one} {other}")
    );
    let nanoseconds = read(column_of((0..50).map(|n| 1_700_000_000_000_000_001_i64 + n * 1_000_000_007)));
    assert_eq!(levels(&nanoseconds), "numbers");
    assert_noticed(&nanoseconds, "drops digits");
}

#[test]
fn two_spellings_of_one_number_are_told_however_late() {
    for early in [5, 30_000] {
        let text = counted(&[("2.5", early), ("3.1", 9), ("3.10", 9)]);
        assert_noticed(
            &read(&text),
            "\"3.1\" and \"3.10\" are read as one number; if they are codes, --category",
        );
        assert_eq!(levels(&as_categories(&text)), "2.5 3.1 3.10");
    }
    for usual in [&[("3.10", 30_000), ("3.25", 9), ("3.10", 9)], &[("7", 9), ("7.0", 9), ("7.5", 9)]] {
        assert_eq!(read(counted(usual)).notices(), [""; 0]);
    }
}

#[test]
fn a_bound_among_measurements_is_a_number_past_its_limit() {
    let measured = || (1..=30).map(|n| format!("{n},5"));
    let table = read(column_of(measured().chain(["<1,5", "< 1,5", "≥ 40", ">=40"].map(String::from))));
    let column = &table.columns()[1];
    let (low, high) = (1.5_f64.next_down(), 40_f64.next_up());
    assert_eq!(column.bounds(), [Bound { value: low, below: true }, Bound { value: high, below: false }]);
    assert_eq!([0, 31, 33].map(|row| column.cell(row)), ["1.5", "<1.5", ">40"]);
    assert_noticed(&table, "bounds such as <1.5");
    let mostly_bounds = read(column_of(measured().chain((0..90).map(|n| format!("<{}", n % 6)))));
    assert_eq!(levels(&mostly_bounds), "numbers");
    assert_eq!(levels(&read(counted(&[("1", 9), ("2", 9), (">2", 9)]))), "1 2 >2");
    assert_eq!(levels(&read(counted(&[("<5", 9), ("5-9", 9), (">9", 9)]))), "<5 5-9 >9");
    let later = batches("x\n<3\n", &after_fit(&read("x,y\n1,1\n"))).unwrap();
    assert_eq!(shown(&later[0]), "x#[<3]");
}

#[test]
fn a_year_of_two_digits_in_the_future_is_questioned_however_late() {
    for early in [3, 30_000] {
        let table = read(counted(&[("25-Mar-99", early), ("25-Mar-68", 1)]));
        assert_noticed(&table, "\"25-Mar-68\" is read as 2068-03-25");
    }
    assert_eq!(read(counted(&[("25-Mar-99", 3), ("25-Mar-2068", 3)])).notices(), [""; 0]);
}

#[test]
fn a_column_knows_its_unit_and_its_zone() {
    let table =
        read("a,b,c,d,e\n,[m/s],,,\n5 lb,1,$3,2024-01-01T10:00+02:00,2024-01-01 10:00\n6 lbs,2,4,,\n");
    assert_eq!(
        table.columns().iter().map(Column::unit).collect::<Vec<_>>(),
        ["lb", "m/s", "$", "UTC+02:00", ""]
    );
}

#[test]
fn a_mark_for_a_blank_is_no_reason_to_merge_codes() {
    assert_eq!(levels(&read(counted(&[("AA", 96), ("Aa", 4), ("NA", 1)]))), "AA Aa NA");
}

#[test]
fn a_code_for_a_blank_takes_no_other_number_with_it_in_silence() {
    let missing = |list: &str| ReadOptions { missing: vec![list.into()], ..Default::default() };
    let table = read_with(column_of(["99999999", "100000000", "5"]), &missing("99999999")).unwrap();
    assert_eq!(shown_column(table.column("x").unwrap()), "x#[|100000000|5]");
    assert_noticed(
        &read_with(column_of(["1,5", "0", "-999,0"]), &missing("-999,0")).unwrap(),
        "is read as one number",
    );
}

#[test]
fn a_bare_sign_does_not_join_two_currencies() {
    let cells = (1..=30).map(|n| [format!("${n}"), format!("{n} USD"), format!("{n} CAD")][n % 3].clone());
    let found = read_with(column_of(["$1".to_owned()].into_iter().chain(cells)), &ReadOptions::default());
    assert!(!found.is_ok_and(|table| levels(&table) == "numbers"));
}

#[test]
fn times_with_and_without_a_zone_get_a_notice() {
    assert_noticed(&read(column_of(["2024-01-31 10:00+02:00", "2024-01-31 11:00"])), "have a zone");
}
