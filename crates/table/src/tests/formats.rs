//! Workbooks and Parquet files.

use std::{io::Cursor, sync::Arc};

use parquet::{
    data_type::{BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, Int32Type, Int64Type},
    file::writer::{SerializedFileWriter, SerializedRowGroupWriter},
    schema::parser::parse_message_type,
};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::*;

/// A workbook of named sheets, each given as comma-separated rows, in which `@45322` is a date and `~1.5` a
/// duration. A last line such as `merge A1:B2 C3:C4` merges cells.
pub(super) fn workbook(sheets: &[(&str, &str)], from_1904: bool) -> Vec<u8> {
    let cell = |row: usize, (text, letter): (&str, char)| match (text.strip_prefix('@'), text.parse::<f64>())
    {
        _ if text.is_empty() => String::new(),
        _ if text.starts_with('~') => format!(r#"<c r="{letter}{row}" s="2"><v>{}</v></c>"#, &text[1..]),
        (Some(days), _) => format!(r#"<c r="{letter}{row}" s="1"><v>{days}</v></c>"#),
        (_, Ok(_)) => format!(r#"<c r="{letter}{row}"><v>{text}</v></c>"#),
        _ => format!(r#"<c r="{letter}{row}" t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let row = |(line, row): (&str, usize)| {
        format!(
            r#"<row r="{row}">{}</row>"#,
            line.split(',').zip('A'..).map(|it| cell(row, it)).collect::<String>()
        )
    };
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, xml: String| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    };
    let types = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: usize, kind: &str, to: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{types}/{kind}" Target="{to}"/>"#)
    };
    let (mut list, mut links) = (String::new(), String::new());
    for (id, (name, text)) in sheets.iter().enumerate() {
        let (text, merges) = text.split_once("merge ").unwrap_or((text, ""));
        let rows: String = text.lines().zip(1..).map(row).collect();
        let merges: String =
            merges.split_whitespace().map(|it| format!(r#"<mergeCell ref="{it}"/>"#)).collect();
        let merges = if merges.is_empty() { merges } else { format!("<mergeCells>{merges}</mergeCells>") };
        add(
            &format!("xl/worksheets/s{id}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData>{merges}</worksheet>"),
        );
        list += &format!(r#"<sheet name="{name}" r:id="r{id}"/>"#);
        links += &link(id, "worksheet", &format!("worksheets/s{id}.xml"));
    }
    let system = format!(r#"<workbookPr date1904="{}"/>"#, u8::from(from_1904));
    add(
        "xl/workbook.xml",
        format!(r#"<workbook xmlns:r="{types}">{system}<sheets>{list}</sheets></workbook>"#),
    );
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    add(
        "_rels/.rels",
        format!("<Relationships>{}</Relationships>", link(0, "officeDocument", "xl/workbook.xml")),
    );
    add(
        "xl/styles.xml",
        r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="46"/></cellXfs></styleSheet>"#.into(),
    );
    zip.finish().unwrap().into_inner()
}

/// Two row groups of two rows, with a blank in each optional column.
pub(super) fn parquet_file() -> Vec<u8> {
    fn add<T: DataType>(group: &mut SerializedRowGroupWriter<Vec<u8>>, values: &[T::T]) {
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<T>().write_batch(values, (values.len() == 1).then_some(&[1, 0]), None).unwrap();
        column.close().unwrap();
    }
    let schema = "message m { optional double x; optional binary g (UTF8); required boolean b; optional int32 d (DATE);
                  optional int64 t (TIMESTAMP(NANOS,true)); required int32 p (DECIMAL(5,2)); }";
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    for n in 0..2 {
        let mut group = writer.next_row_group().unwrap();
        add::<DoubleType>(&mut group, &[0.5 + f64::from(n)]);
        add::<ByteArrayType>(&mut group, &["é".into()]);
        add::<BoolType>(&mut group, &[true, false]);
        add::<Int32Type>(&mut group, &[19_753 + n]);
        add::<Int64Type>(&mut group, &[1_709_404_200_000_000_000]);
        add::<Int32Type>(&mut group, &[1999, -n]);
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

#[test]
fn a_workbook_gives_its_table_in_either_date_system() {
    for (day, from_1904) in [(45_322, false), (43_860, true)] {
        let data = format!(",Sales\n\n,x,t,g\n,1.5,@{day}.75,a\n,NA,1 Feb 2024,7\n,2,@{day},b\n,3\n");
        let bytes = workbook(&[("Notes", "Read me\nfirst"), ("Data", &data), ("Empty", "")], from_1904);
        for table in [read(&bytes), read(gzip(&bytes))] {
            assert_eq!(
                shown(&table),
                "x#[1.5||2|3] t@[2024-01-31 18:00:00|2024-02-01|2024-01-31|] g[a|7|b|]"
            );
            assert_noticed(&table, "--sheet picks from \"Notes\"");
            assert!(table.locate(0).ends_with("sheet \"Data\", row 4"));
        }
    }
}

#[test]
fn a_sheet_is_chosen_by_name_by_number_or_by_its_columns() {
    let bytes = workbook(&[("One", "a,b\n1,2"), ("Two", "c,d\n3,4")], false);
    let sheet =
        |sheet: &str| read_with(&bytes, &ReadOptions { sheet: Some(sheet.into()), ..Default::default() });
    let with_target = read_with(&bytes, &ReadOptions { verbatim: vec!["d".into()], ..Default::default() });
    for table in [sheet("two"), sheet("2"), with_target] {
        assert_eq!(shown(&table.unwrap()), "c#[3] d#[4]");
    }
    assert_eq!(shown(&read(&bytes)), "a#[1] b#[2]");
    assert_refused(sheet("Twoo"), &["nearest are \"Two\""]);
}

#[test]
fn parquet_types_become_numbers_times_and_categories() {
    let expected = "x#[0.5||1.5|] g[é||é|] b[true|false|true|false] d@[2024-01-31||2024-02-01|] \
                    t@[2024-03-02 18:30:00||2024-03-02 18:30:00|] p#[19.99|0|19.99|-0.01]";
    assert_eq!(shown(&read(parquet_file())), expected);
}

#[test]
fn wide_decimals_and_uuids_keep_their_values() {
    let schema = "message m { required fixed_len_byte_array(32) d (DECIMAL(70,40));
                  required fixed_len_byte_array(16) u (UUID); }";
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    let decimal = |tenths: i32| {
        let digits = (num_bigint::BigInt::from(10).pow(39) * tenths).to_signed_bytes_be();
        [vec![if tenths < 0 { 0xff } else { 0 }; 32 - digits.len()], digits].concat()
    };
    let mut group = writer.next_row_group().unwrap();
    for cells in [[decimal(73), decimal(-1)], [(0..16).collect(), vec![b'a'; 16]]] {
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<FixedLenByteArrayType>().write_batch(&cells.map(Into::into), None, None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    assert_eq!(
        shown(&read(writer.into_inner().unwrap())),
        "d#[7.3|-0.1] u[00010203-0405-0607-0809-0a0b0c0d0e0f|61616161-6161-6161-6161-616161616161]"
    );
}

#[test]
fn a_folder_of_parts_is_one_table() {
    let folder = tempfile::tempdir().unwrap();
    let add = |name: &str, bytes: &[u8]| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    };
    let read_folder = || Table::read(&folder, &ReadOptions::default());
    assert_refused(read_folder(), &["it is empty"]);
    add("town=New%20York/part-0.parquet", &parquet_file());
    add("town=12/part-0.parquet", &parquet_file());
    add("_SUCCESS", b"");
    let table = read_folder().unwrap();
    assert_eq!(
        shown_column(table.column("town").unwrap()),
        format!("town[12|12|12|12{}]", "|New York".repeat(4))
    );
    assert_eq!(shown_column(&table.columns()[0]), "x#[0.5||1.5||0.5||1.5|]");
    add("without-a-town.parquet", &parquet_file());
    assert_refused(read_folder(), &["without-a-town.parquet", "\"town\" is in only some"]);
    add("notes.txt", b"hello");
    assert_refused(read_folder(), &["notes.txt", "is not Parquet"]);
}
