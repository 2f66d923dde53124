//! A message about a published file names flags, and with those it reads.

use super::*;

/// The table that `text` gives when each error is answered with the first of `flags` that it names.
#[track_caller]
fn after_remedies(text: &str, flags: &[&str]) -> Table {
    let mut options = ReadOptions::default();
    for flag in flags {
        let message = read_with(text, &options).unwrap_err().to_string();
        let (_, after) =
            message.split_once(&format!("{flag} ")).unwrap_or_else(|| panic!("{flag} in: {message}"));
        let (number, quoted) = (after.split(|c: char| !c.is_ascii_digit()).next(), after.split('"').nth(1));
        match *flag {
            "--header-row" => options.header_row = number.unwrap().parse().ok(),
            "--first-row" => options.first_row = number.unwrap().parse().ok(),
            "--last-row" => options.last_row = number.unwrap().parse().ok(),
            "--ignore" => options.text.extend(quoted.map(String::from)),
            _ => options.missing.extend(quoted.map(String::from)),
        }
    }
    read_with(text, &options).unwrap()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

#[test]
fn a_long_footer_is_cut_off() {
    let table = format!("site,x\n{}", lines(90, |n| format!("s{n},{n}.5")));
    for footer in
        [lines(50, |n| format!("Note {n}")), lines(50, |n| format!("Note {n},see above")), "---\n".repeat(30)]
    {
        assert_eq!(after_remedies(&format!("{table}\n{footer}"), &["--last-row"]).rows(), 90);
    }
    let options = ReadOptions { last_row: Some(91), ..Default::default() };
    assert_eq!(read_with(format!("{table}\n\"never closed"), &options).unwrap().rows(), 90);
    assert_refused(
        read(table + &lines(150, |n| format!("Note {n}"))).column("x"),
        &["one column", "--separator"],
    );
}

#[test]
fn a_second_table_is_found_by_its_row() {
    let text = format!(
        "Summary,,\nsite,x,y\nall,1,2\n,,\nplace,x,y\n,kg,m\n{}",
        lines(40, |n| format!("s,{n},{n}.5"))
    );
    let table = after_remedies(&text, &["--header-row"]);
    assert_eq!((table.rows(), table.columns()[0].name()), (40, "place"));
    let preamble = format!("{}a;b\n1;2\n", lines(300, |n| format!("\"about, item {n}, and more")));
    let at =
        |header_row, header| read_with(&preamble, &ReadOptions { header_row, header, ..Default::default() });
    assert_eq!(shown(&at(Some(301), None).unwrap()), "a#[1] b#[2]");
    assert_eq!(shown(&at(Some(302), Some(false)).unwrap()), "column 1#[1] column 2#[2]");
    assert_refused(at(Some(400), None), &["--header-row is 400", "nothing on that line"]);
    assert_refused(at(Some(0), None), &["--header-row", "from 1"]);
}

#[test]
fn marks_and_remarks_become_blanks() {
    let text = format!("x,y\n{}7,***\n8,n.d.\n", lines(40, |n| format!("{n},{n}.5")));
    assert_eq!(after_remedies(&text, &["--missing"]).columns()[1].cell(41), "");
    let station = format!(
        "day rain sun\n{}",
        lines(40, |n| format!("{n} 2.5 {n}.5{}", ["", "#", "#  Unchecked"][n.saturating_sub(25) / 5]))
    );
    assert_eq!(after_remedies(&station, &["--missing", "--ignore"]).rows(), 40);
}

#[test]
fn a_missing_value_is_blank_in_every_spelling_and_kind() {
    let options =
        ReadOptions { missing: vec!["-99,unknown".into(), "1900-01-01".into()], ..Default::default() };
    let expected = "x#[|1.5|] g[a||] t@[2024-01-31||]";
    let text = "x;g;t\n-99,00;a;31.01.2024\n1,5;-99.0;01.01.1900\nunknown;Unknown;-99\n";
    assert_eq!(shown(&read_with(text, &options).unwrap()), expected);
    let columns = vec![
        Column::numbers("x", [-99.0, 1.5, f64::NAN]),
        Column::categories("g", ["a", "-99", "unknown"].map(String::from).into(), (0..3).map(Some)).unwrap(),
        Column::text("t", ["2024-01-31", "1 Jan 1900", "unknown"]),
    ];
    assert_eq!(shown(&Table::new(columns).unwrap().interpret(&options).unwrap()), expected);
    let without_header = read_with("unknown,unknown,5\n1,2,6\n3,4,7\n", &options).unwrap();
    assert_eq!(shown(&without_header), "column 1#[|1|3] column 2#[|2|4] column 3#[5|6|7]");
}

#[test]
fn a_separator_may_follow_a_pair_of_escaped_quotes() {
    assert_eq!(
        shown(&read("t,x\n\"the \\\"Rose\\\", Bath\",1\n\"b\",2\n")),
        "t[the \"Rose\", Bath|b] x#[1|2]"
    );
}

#[test]
fn a_second_table_is_not_read_as_more_rows() {
    let (first, second) = (lines(30, |n| format!("m{n},{n}.5,{n}")), lines(5, |n| format!("y{n},{n}.25,7")));
    for between in [
        "\nYearly totals\nkey,a,b\n",
        "Yearly totals,,\nkey,a,b\n",
        ",,\nkey,a,b\n",
        "\n# Years\nkey,a,b\n",
        "\nyear,c,d\n",
    ] {
        let text = format!("Returns\n\nkey,a,b\n{first}{between}{second}");
        let header = format!("line {}:", 33 + between.lines().count());
        assert_refused(
            batches(&text, &after_fit(&read(format!("key,a,b\n{first}")))),
            &[&header, "second table"],
        );
        assert_eq!(after_remedies(&text, &["--last-row"]).rows(), 30);
        assert_eq!(after_remedies(&text, &["--header-row"]).rows(), 5);
        if between.ends_with("key,a,b\n") {
            let whole = ReadOptions { last_row: Some(text.lines().count()), ..Default::default() };
            let table = read_with(&text, &whole).unwrap();
            assert_eq!((0..table.rows()).filter(|&row| !table.columns()[1].is_blank(row)).count(), 35);
        }
    }
}

#[test]
fn rows_that_describe_the_columns_are_passed_over() {
    let data = lines(40, |n| format!("ABC\t2020-01-{:02}\t{n}.5", n % 28 + 1));
    let expected = shown(&read(format!("site\tday\tflow\n{data}")));
    for between in ["5s\t10d\t8n\n", "Which site?\tOn which day?\tHow much?\nQID1\tQID2\tQID3\n", "-----\n"] {
        let text = format!("# gauge\nsite\tday\tflow\n{between}{data}");
        let named =
            |first_row| ReadOptions { first_row, verbatim: vec!["flow".into()], ..Default::default() };
        let first = 3 + between.lines().count();
        assert_refused(read_with(&text, &named(None)), &[&format!("--first-row {first}")]);
        assert_eq!(shown(&read_with(&text, &named(Some(first))).unwrap()), expected);
        assert_refused(read_with(&text, &named(Some(2))), &["--first-row", "below the header"]);
    }
}

#[test]
fn a_code_with_a_decimal_comma_is_one_code() {
    let with = |text: &str, list: &str| {
        read_with(text, &ReadOptions { missing: vec![list.into()], ..Default::default() })
    };
    for (list, code) in [("-999,0", "-999,0"), ("-999,0", "-999"), ("-99,9", "-99,90")] {
        let table = with(&format!("x;y\n{code};0\n1,5;9\n0;{code}\n"), list).unwrap();
        assert_eq!(shown(&table), "x#[|1.5|0] y#[0|9|]");
        assert_noticed(&table, "one number");
        let again = ReadOptions { missing: vec![list.into()], ..Default::default() };
        assert_eq!(shown(&table.interpret(&again).unwrap()), shown(&table));
    }
    assert_eq!(shown(&with("x,y\n-999,0\n1.5,9\n", "-999,0").unwrap()), "x#[|1.5] y#[|9]");
    assert_refused(
        with("x;y\n998;1,5\n2;999\n", "998,999"),
        &["--missing=998 --missing=999", "--missing=998.999"],
    );
    let remembered =
        ReadOptions { missing: crate::settled_missing(&["998,999".into()]), ..Default::default() };
    assert_eq!(shown(&read_with("x;y\n998;1,5\n2;999\n", &remembered).unwrap()), "x#[|2] y#[1.5|]");
}
