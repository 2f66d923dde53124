//! The draws' inclusion probabilities as three tensors, with their runs end to end.

use slabnet_engine::posterior::chain::Draw;

use super::archive::{Reader, Writer, corrupt};
use crate::error::Result;

/// Adds those of `draws` to `writer`, if they have any.
pub(super) fn write<'a>(writer: &mut Writer, draws: impl Iterator<Item = &'a Draw>) {
    let runs: Vec<_> = draws.flat_map(|draw| &draw.inclusion).collect();
    if !runs.is_empty() {
        let (columns, chances): (Vec<u32>, Vec<f32>) = runs.iter().copied().flatten().copied().unzip();
        writer.add("inclusion_lengths", &runs.iter().map(|run| run.len() as u32).collect::<Vec<_>>());
        writer.add("inclusion_columns", &columns);
        writer.add("inclusion_chances", &chances);
    }
}

/// Every run that [`write`] stored.
pub(super) fn read(reader: &Reader) -> Result<Vec<Vec<(u32, f32)>>> {
    let (lengths, columns): (Vec<u32>, Vec<u32>) =
        (reader.get("inclusion_lengths")?, reader.get("inclusion_columns")?);
    let chances: Vec<f32> = reader.get("inclusion_chances")?;
    if chances.len() != columns.len()
        || lengths.iter().map(|&it| u64::from(it)).sum::<u64>() != columns.len() as u64
    {
        return Err(corrupt("the sizes of its inclusion probabilities do not add up"));
    }
    let mut pairs = columns.into_iter().zip(chances);
    Ok(lengths.into_iter().map(|length| pairs.by_ref().take(length as usize).collect()).collect())
}
