//! What a model remembers of the table that it was fitted to, and how much of that goes into its file.

use super::Meanings;
use crate::{encode::Unusable, table::Conventions};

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
    pub notices: Vec<String>,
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
        Self { notices: self.notices.iter().map(|notice| without_example(notice)).collect(), ..self.clone() }
    }
}

/// A notice on how columns were read, less the cells that it quotes. Each is the first of its kind, so together they
/// could spell out the table's first row.
fn without_example(notice: &str) -> String {
    let Some((columns, text)) = notice.split_once(": ").filter(|_| notice.starts_with("column")) else {
        return notice.into();
    };
    // The example ends where the sentence goes on, or where the remedy begins.
    let (fact, remedy) = text.split_at(text.rfind("; ").unwrap_or(text.len()));
    let has_example = fact.contains("such as \"") || fact.contains(", as \"");
    match (fact.find('"'), fact.rfind('"')) {
        (Some(first), Some(last)) if has_example => {
            let rest = Some(&fact[last + 1..]).filter(|rest| !rest.contains(|c: char| c.is_ascii_digit()));
            format!("{columns}: {}\"…\"{}{remedy}", &fact[..first], rest.unwrap_or_default())
        }
        _ => notice.into(),
    }
}
