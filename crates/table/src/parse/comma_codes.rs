//! Whether `--missing=-999,0` is a list of two codes, or one with a decimal comma.

use std::sync::Arc;

use super::{builder::ColumnBuilder, choice::Hints};
use crate::{
    base::{Error, Notice, Result},
    cell::{DecimalMark, Missing, as_one_code},
};

/// In a file with decimal commas, rewrites each such entry of `lists` as one code, for `columns` too, and gives the
/// notices. It asks if only the two codes occur, since either reading could then lose data.
pub(crate) fn settle(
    lists: &mut [String],
    columns: &mut [ColumnBuilder],
    hints: &Hints,
) -> Result<Vec<Notice>> {
    if lists.iter().all(|list| as_one_code(list).is_none()) || hints.mark(columns) != Some(DecimalMark::Comma)
    {
        return Ok(Vec::new());
    }
    let occurs = |code: &str| {
        let mut numbers = columns.iter().flat_map(|cells| cells.numbers_from(0));
        code.parse().is_ok_and(|code: f64| numbers.any(|[_, with_comma]| with_comma == code))
    };
    let mut notices = Vec::new();
    for at in 0..lists.len() {
        let list = &lists[at];
        let Some(one) = as_one_code(list) else { continue };
        let two = format!("--missing={}", list.replace(',', " --missing="));
        if !lists.contains(&one) && !occurs(&one) && list.split(',').any(occurs) {
            let message = format!(
                "--missing={list} is ambiguous beside decimal commas; pass --missing={one} for one code, or {two} for two"
            );
            return Err(Error::input(message).with_option("missing"));
        }
        notices.push(
            format!(
                "--missing={list} is read as one number, as the file has decimal commas; for two, pass {two}"
            )
            .into(),
        );
        lists[at] = one;
    }
    let missing = Arc::new(Missing::new(lists));
    columns.iter_mut().for_each(|cells| cells.missing = Arc::clone(&missing));
    Ok(notices)
}
