//! Reading in batches for a fitted model.

use super::*;

#[test]
fn batches_hold_the_rows_of_the_whole_table() {
    let rows: String = (0..9000).map(|n| format!("{n},5;k{};{}.1.2024;{n}\n", n % 7, n % 28 + 1)).collect();
    let text = format!("x;g;t;y\n{rows};;;\n");
    let whole = read(&text);
    let batches = batches(&text, &ReadOptions::default()).unwrap();
    assert_eq!(batches.iter().map(Table::rows).collect::<Vec<_>>(), [4096, 4096, 808]);
    for (number, batch) in batches.iter().enumerate() {
        let rows: Vec<usize> = (number * 4096..).take(batch.rows()).collect();
        assert_eq!(shown(batch), shown(&whole.select_rows(&rows)));
    }
    assert_noticed(&batches[2], "line 9002");
}

#[test]
fn the_training_file_settles_only_what_the_new_file_cannot() {
    let options = after_fit(&read("t;x;y\n31/01/2024;1,5;1\n"));
    let lone = &batches("t;x\n01/02/2024;1,234\n", &options).unwrap()[0];
    assert_eq!(shown(lone), "t@[2024-02-01] x#[1.234]");
    assert_noticed(lone, "as in the training file");
    let american = format!("t,x\n{}1/13/2024,2.5\n", "1/2/2024,1.234\n".repeat(5000));
    assert_eq!(shown(&batches(american, &options).unwrap()[0].select_rows(&[0])), "t@[2024-01-02] x#[1.234]");
    assert_refused(batches("t,x\n2024-01-01,1.234\n", &options), &["--decimal"]);
}

#[test]
fn only_the_columns_that_a_model_needs_are_read() {
    let options = after_fit(&read("size,code,y\n1.5,a,1\n"));
    let table = &batches("junk,CODE ,sizes\ninf,007,1\n", &options).unwrap()[0];
    assert_eq!(shown(table), "CODE[007]");
    assert_refused(table.column("size"), &["nearest are \"sizes\""]);
    assert_eq!(batches("y\n1\n2\n", &options).unwrap()[0].rows(), 2);
    assert!(batches("size,code\n", &options).unwrap().is_empty());
    assert_refused(batches("size,code\nbig,a\n", &options), &["line 2, column \"size\"", "\"big\""]);
}

#[test]
fn a_column_that_is_only_copied_is_never_refused() {
    let options = ReadOptions { verbatim: vec!["t".into()], ..after_fit(&read("x,y\n1,2\n")) };
    assert_eq!(shown(&batches("x,t\n1,01/02/2024\n", &options).unwrap()[0]), "x#[1] t[01/02/2024]");
}

#[test]
fn a_file_without_a_header_is_matched_by_position_or_refused() {
    let columns = [("y", None), ("a", Some(Kind::Number)), ("b", Some(Kind::Number))];
    let columns = columns.map(|(name, kind)| (name.to_owned(), kind)).to_vec();
    let options = ReadOptions::default().after_training(columns, vec!["y".into()], Default::default());
    for text in ["9,1,2\n", "1,2\n"] {
        assert_eq!(shown(&batches(text, &options).unwrap()[0]), "a#[1] b#[2]");
    }
    assert_refused(batches("1,2,3,4\n", &options), &["no header and 4 columns"]);
    let words = after_fit(&read("a,x,1\nb,y,2\n"));
    assert_eq!(shown(&batches("a,y\n", &words).unwrap()[0]), "column 1[a] column 2[y]");
}

#[test]
fn threads_read_the_same_table() {
    const ROWS: usize = 30_000;
    let line = |row: usize| {
        format!(
            "k{},{row},{}.5,2024-01-{:02},{},1,2,3\n",
            row % 7,
            row % 11,
            1 + row % 28,
            ["", "4"][row % 2]
        )
    };
    let header = "label,a,b,when,c,d,e,f\n";
    let section = |rows: std::ops::Range<usize>| header.to_owned() + &rows.map(line).collect::<String>();
    let total = format!("Total,,,,,{0},{1},\n", ROWS / 3, 2 * ROWS / 3);
    let text = section(0..2 * ROWS / 3) + &section(2 * ROWS / 3..ROWS) + &total;
    let [one, three] =
        [1, 3].map(|threads| read_with(&text, &ReadOptions { threads, ..ReadOptions::default() }).unwrap());
    assert_eq!((one.rows(), one.notices()), (ROWS, three.notices()));
    assert!(shown(&one) == shown(&three));
}
