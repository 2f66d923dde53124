//! Notices about reading, gathered so that a thousand alike make one line.

use indexmap::IndexMap;

use crate::base::some_of;

/// Something assumed about a column.
pub(super) struct Notice {
    /// The `example` takes the place of any `{}`.
    text: String,
    example: String,
}

impl Notice {
    pub(super) fn with_example(text: &str, example: String) -> Self {
        Self { text: text.into(), example }
    }
}

impl<T: Into<String>> From<T> for Notice {
    fn from(text: T) -> Self {
        Self { text: text.into(), example: String::new() }
    }
}

/// What was assumed about columns.
#[derive(Default)]
pub(crate) struct ColumnNotices {
    /// For each notice its columns, each with its example until it has been told.
    columns: IndexMap<String, IndexMap<String, Option<String>>>,
}

impl ColumnNotices {
    pub(super) fn extend(&mut self, column: &str, notices: impl IntoIterator<Item = Notice>) {
        for Notice { text, example } in notices {
            self.columns.entry(text).or_default().entry(column.to_owned()).or_insert(Some(example));
        }
    }

    /// The notices that have not been told yet.
    pub(crate) fn take(&mut self) -> Vec<String> {
        let line = |(text, columns): (&String, &mut IndexMap<String, Option<String>>)| {
            let untold = columns.iter_mut().filter_map(|(name, example)| Some((name, example.take()?)));
            let untold: Vec<(&String, String)> = untold.collect();
            let notice = text.replacen("{}", &untold.first()?.1, 1);
            let list = some_of(untold.iter().map(|(name, _)| format!("{name:?}")), untold.len());
            Some(format!("column{} {list}: {notice}", if untold.len() > 1 { "s" } else { "" }))
        };
        self.columns.iter_mut().filter_map(line).collect()
    }
}
