//! Merged cells, whose value a workbook stores in the first alone.

use std::{cmp::Reverse, fs::File, io::BufReader};

use calamine::{Dimensions, Sheets};
use memchr::memmem;
use quick_xml::{
    XmlVersion,
    events::{BytesStart, Event},
};
use zip::ZipArchive;

use super::{Workbook, damaged};
use crate::{
    base::Result,
    read::record::{Record, Slot},
};

/// Whether this piece of XML has a word that Excel or OpenDocument uses for merged cells.
pub(super) fn is_mentioned(xml: &[u8]) -> bool {
    [&b"mergeCell"[..], b"-spanned"].iter().any(|word| memmem::find(xml, word).is_some())
}

/// The merged regions of a sheet.
#[derive(Default)]
pub(super) struct Merges {
    /// The last starts first.
    below: Vec<Dimensions>,
    /// Those that the last row lay in, each with its value, and its text if it has any.
    open: Vec<(Dimensions, Slot, String)>,
}

impl Merges {
    pub(super) fn of(workbook: &mut Workbook, sheet: &str, file: &File) -> Result<Self> {
        let mut below = match workbook {
            Sheets::Xlsx(workbook) => workbook.merge_cells_by_sheet_name(sheet).map_err(damaged)?,
            Sheets::Xlsb(workbook) => workbook.merge_cells_by_sheet_name(sheet).map_err(damaged)?,
            Sheets::Xls(workbook) => workbook.merge_cells_by_sheet_name(sheet).map_err(damaged)?,
            Sheets::Ods(_) => in_open_document(file, sheet)?,
        };
        below.sort_by_key(|region| Reverse(region.start));
        Ok(Self { below, open: Vec::new() })
    }

    /// Copies values down into `record`, the next row, and notes its runs of merged cells. Those are filled in
    /// once the row is known to be data, so that a title does not come to look like a header.
    pub(super) fn fill(&mut self, record: &mut Record) {
        let row = (record.line - 1) as u32;
        self.open.retain(|(region, ..)| region.end.0 >= row);
        for (region, value, text) in &self.open {
            if let Slot::Text(..) = value {
                record.push_text(text)
            } else {
                record.slots.push(*value)
            }
            record.move_last_to(region.start.1 as usize);
        }
        while let Some(region) = self.below.pop_if(|region| region.start.0 <= row) {
            let column = region.start.1 as usize;
            if region.start.0 == row && record.is_filled(column) {
                self.open.push((region, record.slots[column], record.cell(column).into()));
            }
        }
        let runs = self.open.iter().map(|(region, ..)| region.start.1 as usize..region.end.1 as usize + 1);
        record.merged = runs.filter(|run| run.len() > 1).collect();
    }
}

/// The reader of workbooks does not give these.
fn in_open_document(file: &File, sheet: &str) -> Result<Vec<Dimensions>> {
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let mut xml =
        quick_xml::Reader::from_reader(BufReader::new(archive.by_name("content.xml").map_err(damaged)?));
    let text = |tag: &BytesStart, name: &str| {
        Some(tag.try_get_attribute(name).ok()??.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
    };
    let count =
        |tag: &BytesStart, name| text(tag, name).and_then(|it| it.parse().ok()).unwrap_or(1u32).max(1);
    let (mut regions, mut buffer, mut is_ours) = (Vec::new(), Vec::new(), false);
    let (mut row, mut next_row, mut column) = (0u32, 0u32, 0u32);
    loop {
        buffer.clear();
        let tag = match xml.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Start(tag) | Event::Empty(tag) => tag,
            Event::Eof => return Ok(regions),
            _ => continue,
        };
        match tag.local_name().as_ref() {
            "table" => (is_ours, next_row) = (text(&tag, "table:name").as_deref() == Some(sheet), 0),
            "table-row" => {
                (row, column) = (next_row, 0);
                next_row = row.saturating_add(count(&tag, "table:number-rows-repeated"));
            }
            "table-cell" | "covered-table-cell" if is_ours => {
                let last_row = row.saturating_add(count(&tag, "table:number-rows-spanned") - 1);
                let last_column = column.saturating_add(count(&tag, "table:number-columns-spanned") - 1);
                if (last_row, last_column) != (row, column) {
                    regions.push(Dimensions { start: (row, column), end: (last_row, last_column) });
                }
                column = column.saturating_add(count(&tag, "table:number-columns-repeated"));
            }
            _ => {}
        }
    }
}
