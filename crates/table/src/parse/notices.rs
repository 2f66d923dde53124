//! Notices about reading, gathered so that a thousand alike make one line.

use indexmap::IndexMap;

use crate::base::some_of;

/// What was assumed about columns.
#[derive(Default)]
pub(crate) struct ColumnNotices {
    /// For each notice its columns, and whether each has been told.
    columns: IndexMap<String, IndexMap<String, bool>>,
}

impl ColumnNotices {
    pub(crate) fn extend(&mut self, column: &str, notices: impl IntoIterator<Item = String>) {
        for notice in notices {
            self.columns.entry(notice).or_default().entry(column.to_owned()).or_insert(false);
        }
    }

    /// The notices that have not been told yet.
    pub(crate) fn take(&mut self) -> Vec<String> {
        let line = |(notice, columns): (&String, &mut IndexMap<String, bool>)| {
            let untold = columns
                .iter_mut()
                .filter_map(|(name, told)| (!std::mem::replace(told, true)).then_some(name));
            let names: Vec<&String> = untold.collect();
            let list = some_of(names.iter().map(|name| format!("{name:?}")), names.len());
            (!names.is_empty())
                .then(|| format!("column{} {list}: {notice}", if names.len() > 1 { "s" } else { "" }))
        };
        self.columns.iter_mut().filter_map(line).collect()
    }
}
