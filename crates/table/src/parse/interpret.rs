//! Reading the cells of a table in memory as those of a file would be read.

use std::{borrow::Cow, sync::Arc};

use super::{
    builder::{COMPACT_DATES, ColumnBuilder, as_compact_dates},
    choice::{self, Hints},
    notices::ColumnNotices,
    options::{ReadOptions, Request, requests},
};
use crate::{
    base::Result,
    cell::{DecimalMark, Kind, Missing, as_one_code},
    frame::{Column, Table, Values},
};

/// Text in memory most often came from a comma-separated file.
const USUAL_MARK: Option<DecimalMark> = Some(DecimalMark::Point);

impl Table {
    /// The table with each [`Column::text`] that spells numbers or times turned into them, by the rules and with
    /// the errors of [`Table::read`]. A column that came from a file or from [`Column::categories`] stays.
    #[doc(hidden)]
    pub fn interpret(&self, options: &ReadOptions) -> Result<Cow<'_, Self>> {
        let has = |list: &String| self.missing.contains(list);
        let added = options
            .missing
            .iter()
            .filter(|list| !has(list) && !as_one_code(list).is_some_and(|one| has(&one)));
        let lists: Vec<String> = self.missing.iter().chain(added).cloned().collect();
        let (missing, mut table) = (Arc::new(Missing::new(&lists)), Cow::Borrowed(self));
        if lists != self.missing {
            table.to_mut().columns.iter_mut().for_each(|column| column.blank(&missing));
            table.to_mut().missing = lists;
        }
        let is_fit = options.schema.is_none();
        if !self.columns.iter().any(|column| column.unread && (is_fit || column.kind() == Kind::Text)) {
            return Ok(table);
        }
        let (mut positions, mut cells, mut notices) = (Vec::new(), Vec::new(), ColumnNotices::default());
        for (position, request) in requests(options, &self.names)?.into_iter().enumerate() {
            let column = &table.columns[position];
            let Some(request) = request.or(is_fit.then(Request::default)).filter(|_| column.unread) else {
                continue;
            };
            match &column.values {
                Values::Text { .. } if request.kind != Some(Kind::Text) => {
                    positions.push(position);
                    cells.push(ColumnBuilder::of(column, request, &missing));
                }
                Values::Numbers(numbers)
                    if request == Request::default()
                        && let Some(dates) = as_compact_dates(numbers) =>
                {
                    notices.extend(&column.name, [COMPACT_DATES.into()]);
                    let dates = Column::times(&column.name, dates);
                    table.to_mut().columns[position] = dates;
                }
                _ => {}
            }
        }
        let read =
            choice::finish(&mut cells, &Hints::new(options, USUAL_MARK), self.origin.clone(), &mut notices)?;
        let notices = notices.take();
        if !notices.is_empty() || read.columns().iter().any(|column| column.kind() != Kind::Text) {
            let table = table.to_mut();
            table.notices.extend(notices);
            table.conventions = read.conventions;
            positions.into_iter().zip(read.columns).for_each(|(at, column)| table.columns[at] = column);
        }
        Ok(table)
    }
}

impl Column {
    /// The column as `kind`, with no infinity in it. `table` is the one it belongs to, which locates a cell
    /// that does not convert.
    #[doc(hidden)]
    pub fn as_kind(&self, kind: Kind, table: &Table) -> Result<Cow<'_, Self>> {
        let finite = match &self.values {
            Values::Numbers(values) | Values::Times(values) => {
                !values.iter().any(|value| value.is_infinite())
            }
            Values::Text { .. } => true,
        };
        if kind == self.kind() && finite {
            return Ok(Cow::Borrowed(self));
        }
        if kind == Kind::Text {
            let cells =
                (0..self.rows()).map(|row| if self.is_blank(row) { "".into() } else { self.cell(row) });
            return Ok(Cow::Owned(Self::text(&self.name, cells)));
        }
        let cells = ColumnBuilder::of(
            self,
            Request { kind: Some(kind), verbatim: false },
            &Arc::new(Missing::new(&table.missing)),
        );
        let hints = Hints { trained: table.conventions, usual_mark: USUAL_MARK, ..Hints::default() };
        let mut read =
            choice::finish(&mut [cells], &hints, table.origin.clone(), &mut ColumnNotices::default())?;
        Ok(Cow::Owned(read.columns.remove(0)))
    }
}
