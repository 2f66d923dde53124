//! Reading the cells of a table in memory as those of a file would be read.

use std::borrow::Cow;

use super::{
    builder::ColumnBuilder,
    choice::{self, Hints},
    notices::ColumnNotices,
    options::{ReadOptions, Request, requests},
};
use crate::{
    base::Result,
    cell::{DecimalMark, Kind},
    frame::{Column, Table, Values},
};

/// Text in memory most often came from a comma-separated file.
const USUAL_MARK: Option<DecimalMark> = Some(DecimalMark::Point);

impl Table {
    /// The table with each [`Column::text`] that spells numbers or times turned into them, by the rules and with
    /// the errors of [`Table::read`]. A column that came from a file or from [`Column::categories`] stays.
    #[doc(hidden)]
    pub fn interpret(&self, options: &ReadOptions) -> Result<Cow<'_, Self>> {
        if !self.columns().iter().any(|column| column.unread) {
            return Ok(Cow::Borrowed(self));
        }
        let mut positions = Vec::new();
        let mut cells = Vec::new();
        for (position, request) in requests(options, &self.names)?.into_iter().enumerate() {
            let column = &self.columns()[position];
            let request = request.or(options.schema.is_none().then(Request::default));
            if let Some(request) = request.filter(|request| column.unread && request.kind != Some(Kind::Text))
            {
                positions.push(position);
                cells.push(ColumnBuilder::of(column, request));
            }
        }
        let mut notices = ColumnNotices::default();
        let read =
            choice::finish(&mut cells, &Hints::new(options, USUAL_MARK), self.origin.clone(), &mut notices)?;
        let notices = notices.take();
        if notices.is_empty() && read.columns().iter().all(|column| column.kind() == Kind::Text) {
            return Ok(Cow::Borrowed(self));
        }
        let mut table = self.clone();
        table.notices.extend(notices);
        table.conventions = read.conventions;
        for (position, column) in positions.into_iter().zip(read.columns) {
            table.columns[position] = column;
        }
        Ok(Cow::Owned(table))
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
        let cells = ColumnBuilder::of(self, Request { kind: Some(kind), verbatim: false });
        let hints = Hints { trained: table.conventions, usual_mark: USUAL_MARK, ..Hints::default() };
        let mut read =
            choice::finish(&mut [cells], &hints, table.origin.clone(), &mut ColumnNotices::default())?;
        Ok(Cow::Owned(read.columns.remove(0)))
    }
}
