//! Reads a file and prints the kind of each column, or with `--stream` only counts its rows, in batches.
//!
//! `cargo run --release --example read_table -- FILE [--stream]`. `benchmarks/reading.py` times it.

use std::{env, error::Error};

use slabnet::{ReadOptions, Table, TableReader};

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args().nth(1).ok_or("give a file")?;
    let options = ReadOptions::default();
    if env::args().any(|argument| argument == "--stream") {
        let mut reader = TableReader::open(path, &options)?;
        let mut rows = 0;
        while let Some(batch) = reader.next_batch()? {
            rows += batch.rows();
        }
        println!("{rows} rows");
        return Ok(());
    }
    let table = Table::read(path, &options)?;
    println!("{} rows", table.rows());
    for column in table.columns() {
        println!("{:?}: {:?}, first {:?}", column.name(), column.kind(), column.cell(0));
    }
    table.notices().iter().for_each(|notice| println!("{notice}"));
    Ok(())
}
