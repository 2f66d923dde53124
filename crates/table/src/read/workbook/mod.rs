//! Excel and OpenDocument workbooks as a source of rows.

mod cells;
mod merged;

use std::{
    collections::HashSet,
    fmt::Display,
    fs::File,
    io::{BufReader, Read, Seek},
    sync::mpsc::{Receiver, sync_channel},
    thread,
};

use calamine::{Data, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsb, Xlsx};
use zip::ZipArchive;

use self::merged::Merges;
use super::{
    header::expected_names,
    record::{Framing, Opened, Record, RowSource, read_error},
    without_panics,
};
use crate::{
    base::{Error, Result, limits, some_of},
    frame::Names,
    parse::options::ReadOptions,
};

type Workbook = Sheets<BufReader<File>>;

/// The rows of each sheet that are looked at to choose one.
const PREVIEW_ROWS: usize = 30;

pub(super) fn open(file: File, name: &str, options: &ReadOptions) -> Result<Opened> {
    let opened = without_panics(damaged, || {
        let (mut workbook, may_have_merges) = load(file.try_clone().map_err(read_error)?)?;
        let (sheet, notice) = match &options.sheet {
            Some(wanted) => {
                (named_sheet(&workbook, wanted).map_err(|error| error.with_option("sheet"))?, None)
            }
            None => likeliest_sheet(&mut workbook, options)?,
        };
        let merges =
            if may_have_merges { Merges::of(&mut workbook, &sheet, &file)? } else { Merges::default() };
        Ok((workbook, sheet, merges, notice))
    });
    let (mut workbook, sheet, mut merges, notice) = opened.map_err(|error| error.within(name))?;
    let place = format!("{name}, sheet {sheet:?}");
    // The reader of cells borrows its workbook, so the two live on a thread, which ends with the receiver.
    let (sender, receiver) = sync_channel(64);
    let failed_at = place.clone();
    let send_rows = move || {
        let mut last = None;
        let mut send = |mut record: Record| {
            merges.fill(&mut record);
            let gap = last.replace(record.line).map_or(record.line, |last| last + 1)..record.line;
            let rows = gap.map(|line| Record { line, ..Record::default() }).chain([record]);
            rows.map(Ok).all(|row| sender.send(row).is_ok())
        };
        if let Err(error) = without_panics(damaged, || visit_rows(&mut workbook, &sheet, &mut send)) {
            sender.send(Err(error.within(failed_at))).ok();
        }
    };
    thread::Builder::new().spawn(send_rows).map_err(read_error)?;
    Ok(Opened {
        notices: Vec::from_iter(notice.map(Into::into)),
        ..Opened::new(receiver, Framing::Grid, &place)
    })
}

impl RowSource for Receiver<Result<Record>> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        let Ok(next) = self.recv() else { return Ok(false) };
        *record = next?;
        Ok(true)
    }
}

fn damaged(cause: impl Display) -> Error {
    Error::input(format!(
        "the workbook is damaged, cut short or locked by a password ({cause}); save it again"
    ))
}

/// The workbook, and whether any sheet may have merged cells. Finding those takes another pass over a sheet.
fn load(mut file: File) -> Result<(Workbook, bool)> {
    let mut magic = [0; 2];
    file.read_exact(&mut magic).map_err(read_error)?;
    let parts = if &magic == b"PK" { Some(checked_parts(&file)?) } else { None };
    file.rewind().map_err(read_error)?;
    let file = BufReader::new(file);
    let Some((parts, mentions_merges)) = parts else {
        return Ok((Sheets::Xls(Xls::new(file).map_err(damaged)?), true));
    };
    let has = |ending: &str| parts.iter().any(|part| part.to_ascii_lowercase().ends_with(ending));
    if has("workbook.bin") {
        Ok((Sheets::Xlsb(Xlsb::new(file).map_err(damaged)?), true))
    } else if has("workbook.xml") {
        Ok((Sheets::Xlsx(Xlsx::new(file).map_err(damaged)?), mentions_merges))
    } else if has("content.xml") {
        Ok((Sheets::Ods(Ods::new(file).map_err(damaged)?), mentions_merges))
    } else {
        Err(Error::input("this is a zip archive, not a workbook; unpack it first, or use gzip"))
    }
}

/// The names in a zip archive once its contents have proved to be within the limits, and whether those mention
/// merged cells. They are unpacked to be measured, because the sizes that an archive states may be false.
fn checked_parts(file: &File) -> Result<(Vec<String>, bool)> {
    /// Each chunk starts with the end of the last, in case a word lies across the two.
    const OVERLAP: usize = 16;
    let by_ratio = limits::unpacked_from(file.metadata().map_err(read_error)?.len());
    let limit = if by_ratio.most < limits::UNPACKED_BYTES.most { by_ratio } else { limits::UNPACKED_BYTES };
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let (mut names, mut total, mut chunk, mut mentions_merges) = (Vec::new(), 0u64, Vec::new(), false);
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(damaged)?;
        names.push(String::from_utf8_lossy(part.name_raw()).into_owned());
        limit.check(total.saturating_add(part.size()))?;
        while let count @ 1.. = part.by_ref().take(1 << 16).read_to_end(&mut chunk).map_err(damaged)? {
            total += count as u64;
            limit.check(total)?;
            mentions_merges |= merged::is_mentioned(&chunk);
            chunk.drain(..chunk.len().saturating_sub(OVERLAP));
        }
    }
    Ok((names, mentions_merges))
}

fn named_sheet(workbook: &Workbook, wanted: &str) -> Result<String> {
    let sheets = Names::new(workbook.sheet_names());
    let numbered = || wanted.parse::<usize>().ok()?.checked_sub(1);
    let found = sheets.spelled(wanted).or_else(numbered).and_then(|position| sheets.all().get(position));
    found.cloned().ok_or_else(|| Error::unknown("sheet", wanted, sheets.all().iter().map(String::as_str)))
}

/// The first visible sheet that has an expected column, or else the first that looks like a table.
fn likeliest_sheet(workbook: &mut Workbook, options: &ReadOptions) -> Result<(String, Option<String>)> {
    let expected = expected_names(options);
    let mut filled = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec().into_iter().filter(|it| it.typ == SheetType::WorkSheet) {
        let (mut rows, mut wide_rows, mut matches) = (0, 0, 0);
        visit_rows(workbook, &sheet.name, &mut |record| {
            wide_rows += usize::from(record.filled().nth(1).is_some());
            matches = matches.max(record.cells().filter(|cell| expected.spelled(cell).is_some()).count());
            rows += 1;
            rows < PREVIEW_ROWS
        })?;
        if rows > 0 {
            let visible = sheet.visible == SheetVisible::Visible;
            filled.push(((visible, matches > 0 && wide_rows > 1, wide_rows > 1, matches > 0), sheet.name));
        }
    }
    let best = filled.iter().map(|(rank, _)| *rank).max();
    let position = filled.iter().position(|(rank, _)| Some(*rank) == best);
    let (_, sheet) =
        filled.remove(position.ok_or_else(|| Error::input("every sheet of the workbook is empty"))?);
    let others = some_of(filled.iter().map(|(_, name)| format!("{name:?}")), filled.len());
    let notice =
        (!filled.is_empty()).then(|| format!("read the sheet {sheet:?}; --sheet picks from {others}"));
    Ok((sheet, notice))
}

/// Gives each row that holds something to `visit`, until that returns false.
fn visit_rows(workbook: &mut Workbook, sheet: &str, visit: &mut dyn FnMut(Record) -> bool) -> Result<()> {
    let mut record = Record::default();
    let mut add = |(row, column): (u32, u32), value: &Data, are_durations: bool| -> Result<bool> {
        let line = row as usize + 1;
        if *value == Data::Empty {
            return Ok(true);
        }
        if line != record.line && record.len() > 0 && !visit(std::mem::take(&mut record)) {
            return Ok(false);
        }
        record.line = line;
        cells::put(&mut record, column as usize, value, are_durations)
            .map_err(|error| error.within(format_args!("row {line}")).with_row(line))?;
        Ok(true)
    };
    if let Sheets::Xlsx(workbook) = workbook {
        let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
        while let Some(cell) = reader.next_cell().map_err(damaged)? {
            if !add(cell.get_position(), &cell.get_value().clone().into(), false)? {
                return Ok(());
            }
        }
    } else {
        let range = workbook.worksheet_range(sheet).map_err(damaged)?;
        let (top, left) = range.start().unwrap_or_default();
        let long = range.used_cells().filter(|(.., value)| cells::is_past_the_clock(value));
        let durations: HashSet<usize> = long.map(|(_, column, _)| column).collect();
        for (row, column, value) in range.used_cells() {
            if !add((top + row as u32, left + column as u32), value, durations.contains(&column))? {
                return Ok(());
            }
        }
    }
    if record.len() > 0 {
        visit(record);
    }
    Ok(())
}
