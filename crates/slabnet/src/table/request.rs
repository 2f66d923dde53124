//! What the options ask of each column.

use super::{Kind, ReadOptions, names::Names};
use crate::Result;

/// How to read one column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Request {
    /// `None` leaves it to the cells.
    pub(super) kind: Option<Kind>,
    /// Whether each cell's spelling is kept.
    pub(super) verbatim: bool,
}

/// A request for each of `names` that the options mention. A mention of an unknown column is an error, since
/// going on without it could end in a misleading one about a cell.
pub(super) fn requests(options: &ReadOptions, names: &Names) -> Result<Vec<Option<Request>>> {
    let mut requests =
        vec![options.all_verbatim.then_some(Request { kind: None, verbatim: true }); names.all().len()];
    for position in names.resolve(&options.verbatim)? {
        // A column that is only copied beside predictions has nothing to parse, and so nothing to refuse.
        let kind = options.training.is_some().then_some(Kind::Text);
        requests[position] = Some(Request { kind, verbatim: true });
    }
    for (lists, kind) in [(&options.text, Kind::Text), (&options.numbers, Kind::Number)] {
        for position in names.resolve(lists)? {
            requests[position].get_or_insert_default().kind = Some(kind);
        }
    }
    for (name, kind) in options.training.iter().flat_map(|training| &training.columns) {
        if let (Some(position), Some(_)) = (names.position(name), kind) {
            requests[position].get_or_insert_default().kind = *kind;
        }
    }
    Ok(requests)
}
