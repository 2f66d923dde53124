//! The draws' inclusion probabilities and slabs as tensors, with their runs end to end.

use slabnet_engine::posterior::chain::Draw;

use super::archive::{Reader, Writer, corrupt};
use crate::error::Result;

/// Adds those of `draws` to `writer`, if they have any.
pub(super) fn write<'a>(writer: &mut Writer, draws: impl Iterator<Item = &'a Draw>) {
    let draws: Vec<&Draw> = draws.filter(|draw| !draw.inclusion.is_empty()).collect();
    let runs: Vec<_> = draws.iter().flat_map(|draw| &draw.inclusion).collect();
    if !runs.is_empty() {
        let (columns, chances): (Vec<u32>, Vec<f32>) = runs.iter().copied().flatten().copied().unzip();
        writer.add("inclusion_lengths", &runs.iter().map(|run| run.len() as u32).collect::<Vec<_>>());
        writer.add("inclusion_columns", &columns);
        writer.add("inclusion_chances", &chances);
        writer.add("slab_lengths", &draws.iter().map(|draw| draw.slab.len() as u32).collect::<Vec<_>>());
        writer.add("slab_columns", &draws.iter().flat_map(|draw| &draw.slab).copied().collect::<Vec<_>>());
    }
}

/// Every run that [`write`] stored.
pub(super) fn read(reader: &Reader) -> Result<Vec<Vec<(u32, f32)>>> {
    let (columns, chances): (Vec<u32>, Vec<f32>) =
        (reader.get("inclusion_columns")?, reader.get("inclusion_chances")?);
    cut(columns.into_iter().zip(chances), reader.get("inclusion_lengths")?)
}

/// Every slab.
pub(super) fn read_slabs(reader: &Reader) -> Result<Vec<Vec<u32>>> {
    cut(reader.get::<u32>("slab_columns")?.into_iter(), reader.get("slab_lengths")?)
}

fn cut<T>(mut items: impl ExactSizeIterator<Item = T>, lengths: Vec<u32>) -> Result<Vec<Vec<T>>> {
    if lengths.iter().map(|&it| u64::from(it)).sum::<u64>() != items.len() as u64 {
        return Err(corrupt("the sizes of its inclusion probabilities do not add up"));
    }
    Ok(lengths.into_iter().map(|length| items.by_ref().take(length as usize).collect()).collect())
}
