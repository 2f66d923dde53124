//! Rows that wait to be parsed, so that threads can take a column each.

use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};

use super::record::{Record, Slot};
use crate::parse::builder::ColumnBuilder;

/// Rows wait up to so many cells or bytes: enough to outweigh waking the threads, and few enough to stay in cache.
const MOST_CELLS: usize = 1 << 16;
const MOST_BYTES: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Backlog {
    threads: usize,
    /// Started when the backlog first fills.
    pool: Option<ThreadPool>,
    /// The first `rows` wait, and the others lend their memory.
    records: Vec<Record>,
    rows: usize,
    bytes: usize,
}

impl Backlog {
    /// With fewer than two `threads`, no row waits.
    pub(super) fn new(threads: usize) -> Self {
        Self { threads, ..Self::default() }
    }

    /// Takes the cells of `record` at these `positions`, and may leave it with any others.
    pub(super) fn push(&mut self, record: &mut Record, columns: &mut [ColumnBuilder], positions: &[usize]) {
        if self.threads < 2 {
            return columns.iter_mut().zip(positions).for_each(|(cells, &at)| parse(record, at, cells));
        }
        self.records.resize_with(self.records.len().max(self.rows + 1), Record::default);
        self.bytes += record.text.len() + record.len();
        std::mem::swap(record, &mut self.records[self.rows]);
        self.rows += 1;
        if self.rows * columns.len() >= MOST_CELLS || self.bytes >= MOST_BYTES {
            // If threads cannot start, this one does the work.
            let start =
                || ThreadPoolBuilder::new().num_threads(self.threads.min(columns.len().max(1))).build().ok();
            self.pool = self.pool.take().or_else(start);
            self.flush(columns, positions);
        }
    }

    /// Parses the rows that wait. `columns` are not up to date until then.
    pub(super) fn flush(&mut self, columns: &mut [ColumnBuilder], positions: &[usize]) {
        let records = &self.records[..self.rows];
        let fill =
            |(cells, &at): (&mut ColumnBuilder, &usize)| records.iter().for_each(|it| parse(it, at, cells));
        match &self.pool {
            Some(pool) => pool.install(|| columns.par_iter_mut().zip(positions).for_each(fill)),
            None => columns.iter_mut().zip(positions).for_each(fill),
        }
        (self.rows, self.bytes) = (0, 0);
    }
}

#[inline(always)]
fn parse(record: &Record, position: usize, cells: &mut ColumnBuilder) {
    match record.slots.get(position) {
        Some(&Slot::Text(start, end)) => cells.push_text(&record.text[start as usize..end as usize]),
        Some(&Slot::Number(number)) => cells.push_number(number),
        Some(&Slot::Seconds(seconds)) => cells.push_seconds(seconds),
        Some(&Slot::Clock(seconds)) => cells.push_clock(seconds),
        None => cells.push_text(""),
    }
}
