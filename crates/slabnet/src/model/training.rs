//! What a model remembers of the table that it was fitted to, and how much of that goes into its file.

use super::Meanings;
use crate::{
    encode::Unusable,
    table::{Conventions, Notice},
};

#[derive(Clone, Debug)]
pub(crate) struct Training {
    /// The rows that counted.
    pub rows: usize,
    pub fingerprint: u64,
    /// The name of every column, in order.
    pub header: Vec<String>,
    pub left_out: Vec<(String, Unusable)>,
    pub conventions: Conventions,
    /// A file of format 1 has none.
    pub meanings: Option<Meanings>,
    pub notices: Vec<Notice>,
    pub warnings: Vec<String>,
}

impl Training {
    /// What a file keeps of it. A private one has no remark on the table, and no fingerprint, which would confirm a
    /// guess at its cells.
    pub fn to_store(&self, is_private: bool) -> Self {
        const WARNED: &str = "the fit warned about its table, in words that a private model does not keep";
        if is_private {
            let warnings = self.warnings.iter().take(1).map(|_| WARNED.into()).collect();
            return Self { fingerprint: 0, notices: Vec::new(), warnings, ..self.clone() };
        }
        // Each example is the first of its kind, so together they could spell out the table's first row.
        let stored = |it: &Notice| it.redacted.as_ref().unwrap_or(&it.text).clone().into();
        Self { notices: self.notices.iter().map(stored).collect(), ..self.clone() }
    }
}
