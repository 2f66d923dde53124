//! Predicting a file of any length as CSV, in constant memory.

use std::{
    collections::HashSet,
    io::{self, Write},
};

use super::{
    Model, PredictOptions,
    fields::{Field, Request},
    inputs::Encoded,
    oddities::Oddities,
};
use crate::{
    error::{Error, Result},
    pool,
    table::{Column, CsvWriter, TableReader, resolve_names},
};
use slabnet_engine::posterior::ensemble::BLOCK_ROWS;

/// The most figures to hold at once, which matters when there are thousands of samples.
const MOST_FIGURES: usize = 1 << 21;

pub(crate) fn predict_csv(
    model: &Model,
    reader: &mut TableReader,
    options: &PredictOptions,
    output: impl Write,
) -> Result<Vec<String>> {
    let request = Request::new(model, options)?;
    let names: Vec<&str> = reader.names().iter().map(String::as_str).collect();
    let carried = resolve_names(&options.carry, &names).map_err(|error| error.within("--carry"))?;
    let carried: Vec<String> = carried.into_iter().map(|position| names[position].to_owned()).collect();
    let mut rows = RowWriter { model, request: &request, flags: options.flags, csv: CsvWriter::new(output) };
    let mut header = Some(rows.header(&carried)?);
    let (pool, step) = (pool::new(options.threads)?, (MOST_FIGURES / request.fields.len()).max(BLOCK_ROWS));
    let (mut before, mut notices, mut oddities) = (0, Vec::new(), Oddities::default());
    while let Some(batch) = reader.next_batch()? {
        let encoded = pool.install(|| Encoded::new(model, &batch))?;
        let carried: Vec<&Column> = carried.iter().map(|name| batch.column(name)).collect::<Result<_>>()?;
        // The header waits for the first batch, so that a file of the wrong shape prints nothing.
        rows.write_header(header.take())?;
        for start in (0..batch.rows()).step_by(step) {
            let range = start..batch.rows().min(start + step);
            let values = pool.install(|| request.values(&encoded, range.clone(), before))?;
            for (row, values) in range.zip(values.chunks_exact(request.fields.len())) {
                rows.write(row, &carried, values, &encoded)?;
            }
        }
        before += batch.rows();
        notices.extend_from_slice(batch.notices());
        oddities.absorb(encoded.oddities);
    }
    rows.write_header(header)?;
    rows.csv.finish()?;
    Ok([notices, request.warnings, oddities.warnings(&model.encoder)].concat())
}

struct RowWriter<'a, W: Write> {
    model: &'a Model,
    request: &'a Request<'a>,
    flags: bool,
    csv: CsvWriter<W>,
}

impl<W: Write> RowWriter<'_, W> {
    fn header(&self, carried: &[String]) -> Result<Vec<String>> {
        let flags = self.flags.then(|| "flags".into());
        let names: Vec<String> = carried.iter().cloned().chain(self.request.names()).chain(flags).collect();
        let mut seen = HashSet::new();
        match names.iter().find(|&name| !seen.insert(name)) {
            Some(name) => Err(Error::input(format!(
                "the output would have two columns named {name:?}; check --carry, --quantiles and --at"
            ))),
            None => Ok(names),
        }
    }

    fn write_header(&mut self, names: Option<Vec<String>>) -> io::Result<()> {
        let Some(names) = names else { return Ok(()) };
        names.iter().try_for_each(|name| self.csv.text(name))?;
        self.csv.end_row()
    }

    fn write(
        &mut self,
        row: usize,
        carried: &[&Column],
        values: &[f64],
        encoded: &Encoded,
    ) -> io::Result<()> {
        carried.iter().try_for_each(|column| self.csv.text(&column.cell(row)))?;
        for (&(head, field), &value) in self.request.fields.iter().zip(values) {
            match (field, self.model.targets[head].labels()) {
                (Field::Class | Field::Sample(_), labels @ [_, ..]) => {
                    self.csv.text(&labels[value as usize])?
                }
                _ => self.csv.number(value)?,
            }
        }
        if self.flags {
            let from_here = &encoded.odd_cells[encoded.odd_cells.partition_point(|cell| cell.0 < row)..];
            let flags: Vec<String> = (from_here.iter().take_while(|cell| cell.0 == row))
                .map(|&(_, feature, oddity)| {
                    format!("{}:{}", oddity.flag(), self.model.encoder.features[feature].name)
                })
                .collect();
            self.csv.text(&flags.join("|"))?;
        }
        self.csv.end_row()
    }
}
