//! A workbook's dates, durations and merged cells.

use std::io::Cursor;

use zip::{ZipWriter, write::SimpleFileOptions};

use super::{formats::workbook, *};

fn sheet(rows: &str) -> Table {
    read(workbook(&[("S", rows)], false))
}

/// An OpenDocument file of one sheet. Each of `rows` is the XML of its cells.
fn open_document(rows: &[String]) -> Vec<u8> {
    let rows: String =
        rows.iter().map(|cells| format!("<table:table-row>{cells}</table:table-row>")).collect();
    let content = format!(
        r#"<office:document-content><table:table table:name="S">{rows}</table:table></office:document-content>"#
    );
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let kind = "application/vnd.oasis.opendocument.spreadsheet";
    for (name, text) in [("mimetype", kind), ("META-INF/manifest.xml", "<m/>"), ("content.xml", &content)] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn dates_are_right_at_midnight_and_before_1900() {
    let table = sheet("t\n@45300.99999999997\n@-36522\n@-0.25\n@1\n@59\n@61\n@0.5");
    let expected =
        "2024-01-10|1800-01-01|1899-12-29 18:00:00|1900-01-01|1900-02-28|1900-03-01|1970-01-01 12:00:00";
    assert_eq!(shown(&table), format!("t@[{expected}]"));
    assert_eq!(shown(&read(workbook(&[("S", "t\n@1\n@-1")], true))), "t@[1904-01-02|1903-12-31]");
}

#[test]
fn a_duration_is_seconds_unless_the_model_took_it_for_a_time() {
    let bytes = workbook(&[("S", "wait\n~1.5\n~0.25")], false);
    let table = read(&bytes);
    assert_eq!((&*shown(&table), table.columns()[0].unit()), ("wait#[129600|21600]", "s"));
    let as_time = after_fit(&read("wait,y\n36:00,1\n"));
    assert_eq!(
        shown(&batches(&bytes, &as_time).unwrap()[0]),
        "wait@[1970-01-02 12:00:00|1970-01-01 06:00:00]"
    );
}

#[test]
fn merged_cells_fill_the_data_but_not_titles_or_notes() {
    let rows = "Survey\nsite,size,,kind,part\n,length,width\nPeak,1,2,a,b\n,3,,c\n,5,6,a,b\nVale,7,8,a,b\nSource: field notes\n\
                merge A1:E1 A2:A3 B2:C2 D2:D3 E2:E3 A4:A6 B5:C5 D5:E5 A8:E8";
    let expected = "site[Peak|Peak|Peak|Vale] length#[1|3|5|7] width#[2|3|6|8] kind[a|c|a|a] part[b|c|b|b]";
    assert_eq!(shown(&sheet(rows)), expected);
}

#[test]
fn an_empty_row_of_a_sheet_is_told_and_can_be_kept() {
    let bytes = workbook(&[("S", "Title\n\nx,y\n1,2\n\n3,4")], false);
    assert_noticed(&read(&bytes), "empty cells (row 5); to read that as data, pass --last-row 6");
    let options = ReadOptions { header_row: Some(3), last_row: Some(6), ..Default::default() };
    assert_eq!(shown(&read_with(&bytes, &options).unwrap()), "x#[1||3] y#[2||4]");
}

#[test]
fn open_document_has_clocks_durations_and_merged_cells() {
    let text = |text: &str, more: &str| format!(r#"<table:table-cell office:string-value="{text}" {more}/>"#);
    let time = |time: &str| format!(r#"<table:table-cell office:time-value="{time}"/>"#);
    let rows = [
        ["team", "start", "worked"].map(|name| text(name, "")).concat(),
        text("day", r#"table:number-rows-spanned="2""#) + &time("PT08H30M00S") + &time("PT02H00M00S"),
        "<table:covered-table-cell/>".to_owned() + &time("PT17H05M09S") + &time("PT30H00M00S"),
    ];
    let expected = "team[day|day] start@[1970-01-01 08:30:00|1970-01-01 17:05:09] worked#[7200|108000]";
    assert_eq!(shown(&read(open_document(&rows))), expected);
}

#[test]
fn short_times_are_durations_for_a_model_that_had_durations() {
    let worked = |time: &str| {
        let name = |name: &str| format!(r#"<table:table-cell office:string-value="{name}"/>"#);
        let cells = format!(r#"<table:table-cell office:time-value="{time}"/>{}"#, name("a"));
        open_document(&[name("worked") + &name("y"), cells])
    };
    let options = after_fit(&read(worked("PT30H00M00S")));
    for later in [worked("PT06H00M00S"), workbook(&[("S", "worked,y\n@0.25,a")], false)] {
        let table = &batches(later, &options).unwrap()[0];
        assert_eq!((&*shown(table), table.columns()[0].unit()), ("worked#[21600]", "s"));
    }
}
