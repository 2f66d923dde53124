//! What the writers put out stays text, and reads back.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::{CsvWriter, OutputFile, printable};

fn written(add: impl FnOnce(&mut CsvWriter<Vec<u8>>) -> std::io::Result<()>) -> String {
    let mut writer = CsvWriter::new(Vec::new());
    add(&mut writer).unwrap();
    String::from_utf8(writer.finish().unwrap()).unwrap()
}

#[test]
fn formulas_and_escapes_stay_text_and_numbers_stay_numbers() {
    let cases = [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("-2+3", "'-2+3"),
        ("＝A1", "'＝A1"),
        ("-1", "-1"),
        ("+1.5e3", "+1.5e3"),
        ("a;=b", "\"a;=b\""),
        ("a\t=b\tc", "a\t'=b\tc"),
        ("", "\"\""),
        ("say \"hi\"", "\"say \"\"hi\"\"\""),
        ("\u{1b}[2J", "\\u{1b}[2J"),
    ];
    for (text, expected) in cases {
        assert_eq!(written(|csv| csv.text(text).and_then(|()| csv.end_row())), format!("{expected}\n"));
    }
    assert_eq!(printable("a\u{202e}b\n"), "a\\u{202e}b\\n");
}

#[test]
fn numbers_are_short_and_read_back_exactly() {
    let row = written(|csv| [3.0, f64::NAN, 0.1, -2.5e-9].into_iter().try_for_each(|x| csv.number(x)));
    assert_eq!(row, "3,,0.1,-2.5e-9");
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let numbers: Vec<f64> =
        (0..40_000).map(|_| f64::from_bits(rng.random())).filter(|x| x.is_finite()).collect();
    let text = written(|csv| numbers.iter().try_for_each(|&x| csv.number(x).and_then(|()| csv.end_row())));
    assert_eq!(read(text).columns()[0].values(), &Values::Numbers(numbers));
}

#[test]
fn a_failed_write_keeps_its_kind() {
    let mut room = [0; 8];
    let error = CsvWriter::new(&mut room[..]).text(&"x".repeat(1 << 17)).unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::WriteZero);
}

#[test]
fn an_output_replaces_the_earlier_file_only_when_complete() {
    let earlier = file("earlier");
    let contents = || std::fs::read_to_string(earlier.path()).unwrap();
    OutputFile::create(&earlier, &[]).unwrap().write_all(b"abandoned").unwrap();
    assert_eq!(contents(), "earlier");
    assert_refused(OutputFile::create(&earlier, &[earlier.path()]), &["is an input"]);
    let mut output = OutputFile::create(&earlier, &[]).unwrap();
    output.write_all(b"later").unwrap();
    output.commit().unwrap();
    assert_eq!(contents(), "later");
}

#[test]
fn a_part_of_an_input_folder_is_not_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.parquet"), "").unwrap();
    assert_refused(OutputFile::create(folder.path().join("a.parquet"), &[folder.path()]), &["is an input"]);
    assert!(OutputFile::create(folder.path().join("out.csv"), &[folder.path()]).is_ok());
}
