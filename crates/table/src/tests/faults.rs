//! Broken files, and files past a limit.

use super::*;

#[track_caller]
fn refused(bytes: impl AsRef<[u8]>, parts: &[&str]) {
    assert_refused(read_with(bytes, &ReadOptions::default()), parts);
}

#[test]
fn a_broken_file_is_refused_with_its_line_and_cause() {
    refused("", &["empty"]);
    refused("a,b\n", &["no rows"]);
    refused("a,b,c\n1,\"two\nlines\",3\n4,5\n6,7,8\n", &["line 4", "2 cells", "3 columns"]);
    refused("a,b\n1,x\n2,y,z\n3,w\n", &["line 3", "quotes"]);
    refused("a,b\n1,x\n2,\"open\n3,y\n4,\"z\"\n", &["line 3", "never closed"]);
    refused(["\u{feff}a,b\né,1\nü,2\nç,3\n".as_bytes(), b"\xff,4\n"].concat(), &["line 5", "--encoding"]);
    let packed = gzip((0..2000).map(|n| format!("{n},1\n")).collect::<String>());
    refused(&packed[..packed.len() / 2], &["gzip", "cut short"]);
    refused(b"PK\x03\x04 and no more", &["workbook is damaged"]);
    refused(b"PAR1\x15 and no more", &["Parquet file is damaged"]);
    refused("[{\"a\": 1}]", &["JSON"]);
    refused((0..=255).collect::<Vec<u8>>(), &["not text"]);
}

#[test]
fn a_name_that_a_guess_may_have_garbled_points_to_the_encoding() {
    let damaged = ["café,b\né,1\nü,2\n".as_bytes(), b"\xff,4\n"].concat();
    assert_noticed(&read(&damaged), "--encoding");
    assert_refused(read(&damaged).column("café"), &["no column", "--encoding"]);
    let options = ReadOptions { verbatim: vec!["café".into()], ..Default::default() };
    assert_refused(read_with(&damaged, &options), &["no column", "--encoding"]);
}

#[test]
fn a_file_past_a_limit_is_refused_by_name() {
    refused("1,".repeat(100_001), &["100,000 columns"]);
    refused(format!("a,b\n1,{}\n", "x".repeat((1 << 20) + 1)), &["line 2", "1 MiB in a cell"]);
    refused(format!("a,b\n1,\"{}", "x\n".repeat(10 << 20)), &["line 2", "16 MiB in a row", "quotes"]);
    let long_rows = gzip(format!("1,{}\n", "x".repeat(1 << 19)).repeat(2));
    refused([gzip("a,b\n"), long_rows.repeat(70)].concat(), &["unpacked size"]);
}

#[test]
fn a_message_holds_no_terminal_escape_and_no_endless_cell() {
    let text = format!("\u{1b}[2Jx\n{}\u{1b}[31m{}\n", "1\n".repeat(30), "z".repeat(9000));
    let message = read_with(text, &ReadOptions::default()).unwrap_err().to_string();
    assert!(!message.contains('\u{1b}') && message.len() < 400, "{message}");
}

#[test]
fn an_error_carries_its_row_column_and_option() {
    let fields = |text: &str, options: &ReadOptions| {
        let error = read_with(text, options).unwrap_err();
        (error.row(), error.column().map(String::from), error.option().map(String::from))
    };
    let (plain, some) = (ReadOptions::default(), |text: &str| Some(text.to_owned()));
    assert_eq!(fields("Title\nx,y\n1,1\n2,2\n3,3\n4,oops\n", &plain), (Some(6), some("y"), None));
    assert_eq!(fields("x,t\n1,01/02/2024\n", &plain), (Some(2), some("t"), some("date-order")));
    assert_eq!(fields("x,y\n1,a\n3\n4,b\n", &plain), (Some(3), None, None));
    let options = ReadOptions { text: vec!["z".into()], ..plain };
    assert_eq!(fields("x,y\n1,2\n", &options), (None, some("z"), some("category")));
}
