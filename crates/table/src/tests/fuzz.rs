//! Seeded fuzzing of the reader. `SLABNET_FUZZ=100` runs a hundred times as many cases.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::{DateOrder, DecimalMark, cell::time::spell_time};

const PIECES: &[&str] = &[
    ",",
    ";",
    "\t",
    "|",
    " ",
    "\n",
    "\r\n",
    "\r",
    "\"",
    "\"\"",
    "\\",
    "#",
    "# ",
    "sep=",
    "0",
    "1",
    "12",
    "31",
    "999",
    "2024",
    "20240131",
    "4294967295",
    "99999999999999999999",
    ".",
    "-",
    "+",
    "/",
    ":",
    "e",
    "T",
    "Z",
    "q",
    "%",
    "$",
    "€",
    "(",
    ")",
    "kg",
    "NA",
    "inf",
    "Jan",
    "pm",
    "UTC",
    "Total",
    "x",
    "y",
    "é",
    "İ",
    "年",
    "１",
    "\u{a0}",
    "\u{2212}",
    "\u{feff}",
    "\0",
    "\u{1b}",
    "1.234",
    "1,5",
    "01/02/03",
    "10:15",
    "2024-01-31",
];

/// Runs `case` with one generator per seed, and names the seed that fails.
fn for_seeds(count: u64, case: impl Fn(&mut ChaCha8Rng)) {
    let scale = std::env::var("SLABNET_FUZZ").map_or(1, |scale| scale.parse().unwrap());
    for seed in 0..count * scale {
        let outcome = catch_unwind(AssertUnwindSafe(|| case(&mut ChaCha8Rng::seed_from_u64(seed))));
        assert!(outcome.is_ok(), "seed {seed} failed");
    }
}

fn pieces(rng: &mut ChaCha8Rng, most: usize) -> String {
    (0..rng.random_range(0..=most)).map(|_| *PIECES.choose(rng).unwrap()).collect()
}

fn mutate(bytes: &mut Vec<u8>, rng: &mut ChaCha8Rng) {
    for _ in 0..rng.random_range(1..4) {
        let at = rng.random_range(0..=bytes.len());
        let end = bytes.len().min(at + rng.random_range(0..4));
        let replacement = match rng.random_range(0..3) {
            0 => pieces(rng, 3).into_bytes(),
            1 => (at..end).map(|_| rng.random()).collect(),
            _ => Vec::new(),
        };
        bytes.splice(at..end, replacement);
    }
}

/// A file gives finite, equally long columns or a printable error.
fn check(bytes: &[u8], options: &ReadOptions) {
    match batches(bytes, options) {
        Err(error) => assert!(!error.to_string().contains(char::is_control), "{error:?}"),
        Ok(tables) => {
            for (table, column) in
                tables.iter().flat_map(|it| it.columns().iter().map(move |column| (it, column)))
            {
                assert_eq!(column.rows(), table.rows());
                if let Values::Numbers(values) | Values::Times(values) = column.values() {
                    assert!(!values.iter().any(|value| value.is_infinite()));
                }
            }
        }
    }
}

#[test]
fn no_text_makes_the_reader_panic() {
    let clean = "x,t,g,y\n1.5,2024-01-31,a,1\n2,2024-02-01 10:15,\"b,c\",2\n,31/1/24,a,3\n";
    let trained = after_fit(&read(clean));
    for_seeds(3000, |rng| {
        let mut bytes = if rng.random() { clean.into() } else { pieces(rng, 40).into_bytes() };
        mutate(&mut bytes, rng);
        let mut options = if rng.random() { trained.clone() } else { ReadOptions::default() };
        options.header = *[None, None, Some(true), Some(false)].choose(rng).unwrap();
        options.separator = *[None, None, None, Some(' '), Some('é')].choose(rng).unwrap();
        check(&bytes, &options);
    });
}

#[test]
fn no_cell_makes_a_parser_panic() {
    let starts =
        ["", "", "1,234.5", "2024-01-31T10:15:00.5+05:30", "31 Jan 2024 3:04 pm", "20240131T101500Z"];
    for_seeds(10_000, |rng| {
        let mut bytes = starts.choose(rng).unwrap().as_bytes().to_vec();
        mutate(&mut bytes, rng);
        let table = Table::new(vec![Column::text("x", [String::from_utf8_lossy(&bytes)])]).unwrap();
        for kind in [Kind::Number, Kind::Time] {
            if let Ok(column) = table.columns()[0].as_kind(kind, &table) {
                // Whatever was understood reads back from its plain spelling.
                let again = Column::text("x", [column.cell(0)]);
                let again = again.as_kind(kind, &table).unwrap_or_else(|error| panic!("{table:?}: {error}"));
                assert_eq!(again.cell(0), column.cell(0));
            }
        }
    });
}

#[test]
fn no_damage_to_a_binary_file_makes_the_reader_panic() {
    let sheet = "x,t,g\n1.5,@45322.5,a\n2,@1,b\n";
    let files = [formats::parquet_file(), formats::workbook(&[("S", sheet)], false), gzip(sheet)];
    for_seeds(500, |rng| {
        let mut bytes = files.choose(rng).unwrap().clone();
        for _ in 0..rng.random_range(1..4) {
            let at = rng.random_range(0..bytes.len());
            bytes[at] = rng.random();
        }
        check(&bytes, &ReadOptions::default());
    });
}

/// The `csv` crate writes a random table in a random dialect, and the reader must find the same cells.
#[test]
fn a_random_table_in_a_random_dialect_reads_back() {
    for_seeds(500, |rng| {
        let mark = *[DecimalMark::Point, DecimalMark::Comma].choose(rng).unwrap();
        let order = *[DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst].choose(rng).unwrap();
        let kinds = [Kind::Number, Kind::Number, Kind::Time, Kind::Text];
        let kinds: Vec<Kind> = (0..rng.random_range(2..7)).map(|_| *kinds.choose(rng).unwrap()).collect();
        let mut writer = csv::WriterBuilder::new()
            .delimiter(*b",;\t|".choose(rng).unwrap())
            .terminator(*[csv::Terminator::CRLF, csv::Terminator::Any(b'\n')].choose(rng).unwrap())
            .quote_style(*[csv::QuoteStyle::Necessary, csv::QuoteStyle::Always].choose(rng).unwrap())
            .from_writer(Vec::new());
        writer.write_record((0..kinds.len()).map(|at| format!("name {at}"))).unwrap();
        let mut expected = vec![Vec::new(); kinds.len()];
        for _ in 0..rng.random_range(3..30) {
            let cells = kinds.iter().map(|&kind| random_cell(kind, mark, order, rng));
            let (saved, plain): (Vec<String>, Vec<String>) = cells.unzip();
            writer.write_record(saved).unwrap();
            expected.iter_mut().zip(plain).for_each(|(column, cell)| column.push(cell));
        }
        let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
        let options = ReadOptions { decimal: Some(mark), date_order: Some(order), ..Default::default() };
        let table = read_with(&text, &options).unwrap_or_else(|error| panic!("{text}\n{error}"));
        let cells = |column: &Column| (0..column.rows()).map(|row| column.cell(row).into_owned()).collect();
        assert_eq!(table.columns().iter().map(cells).collect::<Vec<Vec<String>>>(), expected, "{text}");
    });
}

/// A cell as it is saved, and as it should read.
fn random_cell(kind: Kind, mark: DecimalMark, order: DateOrder, rng: &mut ChaCha8Rng) -> (String, String) {
    match kind {
        Kind::Number => {
            let number = f64::from(rng.random_range(-99_999..99_999)) / 10f64.powi(rng.random_range(0..5));
            let plain = number.to_string();
            (plain.replace('.', if mark == DecimalMark::Comma { "," } else { "." }), plain)
        }
        Kind::Time => {
            let plain = spell_time(f64::from(rng.random_range(0..20_000)) * 86_400.0);
            let (year, month, day) = (&plain[..4], &plain[5..7], &plain[8..]);
            let parts = [[day, month, year], [month, day, year], [year, month, day]][order as usize];
            (parts.join("/"), plain)
        }
        Kind::Text => {
            let text = format!("w{}w{}", pieces(rng, 3), rng.random::<u32>());
            (text.clone(), text)
        }
    }
}
