//! Sets of rows that share an effect.

use std::ops::Range;

use super::process::TICKS;
use crate::base::{
    data::{Data, Lookup, Structure, Time, span},
    linear::blocks,
};

/// A group has an anchor for every so many rows, and at most so many anchors.
const ANCHORS: usize = 4;
/// The most times that give way to the network together. A batch follows each such block that it touches.
const BLOCK: usize = 160;

/// A partition of the rows: by group, or by time within each series and each phase of a cycle.
pub(super) struct Cells {
    pub grouping: Option<Lookup>,
    pub cycle: Option<Lookup>,
    /// The cell of each row.
    pub owners: Vec<u32>,
    /// The first row of each cell, and how many it has.
    pub firsts: Vec<usize>,
    pub sizes: Vec<usize>,
    /// Empty without time.
    pub tracks: Vec<Track>,
    /// For each cell: its time, and the place among `gaps` of the time since the one before.
    pub ticks: Vec<u32>,
    pub steps: Vec<u32>,
    pub gaps: Vec<u32>,
}

/// Cells that follow one another in time.
pub(super) struct Track {
    pub cells: Range<usize>,
    /// Its series, counted from zero, and that one's level of the grouping.
    pub series: usize,
    pub level: usize,
    pub phase: usize,
}

impl Cells {
    /// The partitions of a table: with time those of each trend and cycle, and otherwise one for each grouping.
    pub fn all(data: &Data, Structure { groupings, time, .. }: &Structure) -> Vec<Self> {
        let Some(time) = time else {
            return groupings.iter().map(|&it| Self::new(data, Some(it), None, None)).collect();
        };
        let own = || groupings.iter().copied().map(Some);
        let trends = own().chain([None]).map(|grouping| (grouping, None));
        let shared = time.cycles.iter().map(|&cycle| (None, Some(cycle)));
        let seasons =
            time.cycles.first().into_iter().flat_map(|&cycle| own().map(move |it| (it, Some(cycle))));
        trends
            .chain(shared)
            .chain(seasons)
            .map(|(by, cycle)| Self::new(data, by, cycle, Some(time)))
            .collect()
    }

    pub fn new(data: &Data, grouping: Option<Lookup>, cycle: Option<Lookup>, time: Option<&Time>) -> Self {
        let read = |lookup: Option<Lookup>, row: usize| {
            lookup.map_or(0, |it| data.x.column(it.input)[row].round() as usize)
        };
        // A group is known by its first row, so that cells keep the rows' order. A blank is a group of its own.
        let mut starts = vec![usize::MAX; grouping.map_or(1, |it| it.knots)];
        let key = |row: usize| {
            let level = read(grouping, row);
            starts[level] =
                if grouping.is_some_and(|it| level + 1 == it.knots) { row } else { starts[level].min(row) };
            (
                starts[level],
                read(cycle, row),
                time.map_or(0, |it| (it.places[row] * TICKS).round() as u32),
                row,
            )
        };
        let mut keys: Vec<_> = (0..data.rows()).map(key).collect();
        keys.sort_unstable();
        let (firsts, sizes, tracks, ticks, steps, gaps) = Default::default();
        let mut cells =
            Self { grouping, cycle, owners: vec![0; keys.len()], firsts, sizes, tracks, ticks, steps, gaps };
        for (series, keys) in keys.chunk_by(|a, b| a.0 == b.0).enumerate() {
            for track in keys.chunk_by(|a, b| a.1 == b.1) {
                let (first, mut before) = (cells.count(), track[0].2);
                for cell in track.chunk_by(|a, b| a.2 == b.2) {
                    let (.., tick, row) = cell[0];
                    cell.iter().for_each(|key| cells.owners[key.3] = cells.firsts.len() as u32);
                    cells.firsts.push(row);
                    cells.sizes.push(cell.len());
                    cells.ticks.push(tick);
                    cells.steps.push(tick - std::mem::replace(&mut before, tick));
                }
                let (level, phase) = (read(grouping, track[0].3), track[0].1);
                cells.tracks.extend(time.map(|_| Track {
                    cells: first..cells.firsts.len(),
                    series,
                    level,
                    phase,
                }));
            }
        }
        cells.gaps.clone_from(&cells.steps);
        cells.gaps.sort_unstable();
        cells.gaps.dedup();
        cells.steps.iter_mut().for_each(|step| *step = cells.gaps.partition_point(|gap| gap < step) as u32);
        cells
    }

    pub fn count(&self) -> usize {
        self.firsts.len()
    }

    /// Whether `values`, one for each row, are constant within each cell.
    pub fn hold(&self, values: &[f32]) -> bool {
        self.owners.iter().zip(values).all(|(&cell, &value)| value == values[self.firsts[cell as usize]])
    }

    /// For each column, the coarsest of the `partitions` by group within whose cells it is constant.
    pub fn holders(partitions: &[Self], data: &Data) -> Vec<Option<usize>> {
        let is_held = |input: usize, by: &Self| by.tracks.is_empty() && by.hold(data.x.column(input));
        let holder = |column: usize| {
            let holds = |&at: &usize| span(&data.inputs, column).all(|input| is_held(input, &partitions[at]));
            (0..partitions.len()).filter(holds).min_by_key(|&at| partitions[at].count())
        };
        (0..data.columns()).map(holder).collect()
    }

    /// The sum of `values`, one for each row, in each cell.
    pub fn sums(&self, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.count()];
        self.owners.iter().zip(values).for_each(|(&cell, value)| sums[cell as usize] += value);
        sums
    }

    /// Those of [`all`](Self::all) the `partitions` that give way, from the outermost in. The rows of each cell of the
    /// last lie side by side.
    pub fn nest(partitions: &[Self], Structure { groupings, time, .. }: &Structure) -> Vec<usize> {
        if time.is_some() {
            return [groupings.len()].into_iter().chain(groupings.len().checked_sub(1)).collect();
        }
        let mut nest: Vec<usize> = Vec::new();
        for (at, cells) in partitions.iter().enumerate() {
            let is_within = |&outer: &usize| {
                partitions[outer].firsts.iter().all(|&row| cells.firsts[cells.owners[row] as usize] == row)
            };
            if cells.owners.is_sorted() && nest.last().is_none_or(is_within) {
                nest.push(at);
            }
        }
        nest
    }

    /// The rows of some `cells`, if they lie side by side.
    pub fn rows(&self, cells: &Range<usize>) -> Range<usize> {
        self.firsts[cells.start]..self.firsts[cells.end - 1] + self.sizes[cells.end - 1]
    }

    /// A few rows from all over `cell` if it is a group, and its first if it is a time.
    pub fn anchors(&self, cell: usize) -> impl ExactSizeIterator<Item = usize> + Clone + use<> {
        let (first, size) = (self.firsts[cell], self.sizes[cell]);
        let count = size.div_ceil(ANCHORS).min(if self.tracks.is_empty() { ANCHORS } else { 1 });
        (0..count).map(move |at| first + at * size / count)
    }

    /// The runs of cells that give way to the network together.
    pub fn blocks(&self) -> Vec<Range<usize>> {
        if self.tracks.is_empty() {
            return blocks(0..self.count(), 1).collect();
        }
        let evenly =
            |cells: &Range<usize>| blocks(cells.clone(), cells.len().div_ceil(cells.len().div_ceil(BLOCK)));
        self.tracks.iter().flat_map(|track| evenly(&track.cells)).collect()
    }
}
