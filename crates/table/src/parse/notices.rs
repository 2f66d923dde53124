//! Notices about reading, gathered so that a thousand alike make one line.

use indexmap::IndexMap;

use crate::base::{Notice, NoticeKind, some_of};

/// Something assumed about a column.
pub(super) struct Remark {
    /// The `example` takes the place of any `{}`.
    text: String,
    kind: NoticeKind,
    example: String,
}

impl Remark {
    pub(super) fn with_example(kind: NoticeKind, text: &str, example: String) -> Self {
        Self { text: text.into(), kind, example }
    }
}

impl<T: Into<String>> From<T> for Remark {
    fn from(text: T) -> Self {
        Self { text: text.into(), kind: NoticeKind::Choice, example: String::new() }
    }
}

/// What was assumed about columns.
#[derive(Default)]
pub(crate) struct ColumnNotices {
    /// For each remark its columns, each with its example until it has been told.
    columns: IndexMap<(String, NoticeKind), IndexMap<String, Option<String>>>,
}

impl ColumnNotices {
    pub(super) fn extend(&mut self, column: &str, remarks: impl IntoIterator<Item = Remark>) {
        for Remark { text, kind, example } in remarks {
            self.columns.entry((text, kind)).or_default().entry(column.to_owned()).or_insert(Some(example));
        }
    }

    /// The notices that have not been told yet.
    pub(crate) fn take(&mut self) -> Vec<Notice> {
        let of_remark = |((text, kind), columns): (&(String, _), &mut IndexMap<String, Option<String>>)| {
            let untold = columns.iter_mut().filter_map(|(name, example)| Some((name, example.take()?)));
            let untold: Vec<(&String, String)> = untold.collect();
            let example = &untold.first()?.1;
            let list = some_of(untold.iter().map(|(name, _)| format!("{name:?}")), untold.len());
            let plural = if untold.len() > 1 { "s" } else { "" };
            let line = |example: &str| format!("column{plural} {list}: {}", text.replacen("{}", example, 1));
            let redacted = (!example.is_empty()).then(|| line("\"…\""));
            Some(Notice { text: line(example), kind: *kind, redacted })
        };
        self.columns.iter_mut().filter_map(of_remark).collect()
    }
}
