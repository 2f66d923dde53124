//! The groups of `--group`.

use std::{cmp::Reverse, hash::Hash};

use slabnet_engine::base::{
    data::{Data, Lookup},
    random::Random,
};

use super::{Arrangement, runs_by_key};
use crate::{
    encode::{Feature, Levels, cell_bits},
    error::{Error, Result},
    table::{Column, Table},
    words::counted,
};

/// With fewer groups than this, the fit warns that their spread is a guess.
const FEW_GROUPS: usize = 8;
/// A class is one for each group only if so many rows outside the commonest class agree with an earlier row of their group.
const FEWEST_AGREEING: usize = 5;

/// The feature of the groups in `rows` of `column`, and any warnings about them. A few series in time are no cause for
/// one, as those are scored on their own later rows.
pub(in crate::fit) fn group_feature(
    table: &Table,
    column: &Column,
    rows: &[usize],
    are_series: bool,
) -> Result<(Feature, Vec<String>)> {
    let (feature, name) = (Feature::of_groups(column, rows), column.name());
    let known = feature.levels().map_or(&[][..], |Levels { known, .. }| known);
    if known.len() < 2 {
        let what = known.first().map_or("no group".into(), |only| format!("only the group {:?}", only.label));
        return Err(Error::input(format!(
            "column {name:?} has {what} in the {} from {} on, and --group needs two or more; name another column, or \
             leave --group out",
            counted(rows.len(), "row"),
            table.locate(rows[0])
        ))
        .with_column(name)
        .with_option("group"));
    }
    let values = feature.values(column, rows);
    let blanks: Vec<usize> = rows.iter().zip(values).filter(|it| it.1.is_nan()).map(|it| *it.0).collect();
    let blank = blanks.first().map(|&first| {
        let (rows, place) = (counted(blanks.len(), "row"), table.locate(first));
        format!("took {rows} with a blank {name:?} as unrelated to any other (first: {place})")
    });
    let doubt = if known.iter().all(|group| group.count == 1.0) {
        Some(format!(
            "no two rows share a value of {name:?}, so a group's effect cannot be told from the noise"
        ))
    } else {
        (known.len() < FEW_GROUPS && !are_series).then(|| {
            format!(
                "column {name:?} has only {} groups, too few to learn their spread or to score new ones well; if no new \
                 group will come, name it in --category and leave --group out",
                known.len()
            )
        })
    };
    Ok((feature, blank.into_iter().chain(doubt).collect()))
}

/// For each row, the number of its group among `keys`. A row without a key is a group of its own.
fn group_keys<K: Hash + Eq>(keys: impl ExactSizeIterator<Item = Option<K>>) -> Vec<usize> {
    let mut numbers = vec![0; keys.len()];
    for (number, rows) in runs_by_key(keys.enumerate()).into_iter().enumerate() {
        rows.into_iter().for_each(|row| numbers[row] = number);
    }
    numbers
}

/// The same for `rows` of a `column`.
pub(super) fn of_column(column: &Column, rows: &[usize]) -> Vec<usize> {
    group_keys(rows.iter().map(|&row| (!column.is_blank(row)).then(|| cell_bits(column, row))))
}

/// The one among `groupings` whose groups in `rows` are held out whole.
pub(crate) fn outermost<'a>(groupings: &[&'a Column], rows: &[usize]) -> Option<&'a Column> {
    let keys: Vec<_> = groupings.iter().map(|column| of_column(column, rows)).collect();
    nest(&keys).first().map(|&at| groupings[at])
}

/// Of some `groupings`, as [`group_keys`] gives them: the one with the most groups, after those that hold it, from the
/// outermost in. Any other is crossed with these.
fn nest(groupings: &[Vec<usize>]) -> Vec<usize> {
    let mut nest: Vec<usize> = Vec::new();
    let mut finest_first: Vec<usize> = (0..groupings.len()).collect();
    finest_first.sort_by_key(|&at| Reverse(groupings[at].iter().max()));
    for at in finest_first {
        let is_held = |&inner: &usize| {
            let mut holders = vec![None; groupings[at].len()];
            groupings[inner]
                .iter()
                .zip(&groupings[at])
                .all(|(&inner, outer)| *holders[inner].get_or_insert(outer) == outer)
        };
        if nest.first().is_none_or(is_held) {
            nest.insert(0, at);
        }
    }
    nest
}

/// The groupings of a fit, of which there may be none.
pub(crate) struct Groups {
    /// Those that nest, from the outermost in, and those that are crossed with them.
    pub nested: Vec<Lookup>,
    pub crossed: Vec<Lookup>,
    /// Whether they have effects, and are not only held out together.
    pub have_effects: bool,
}

impl Groups {
    /// Those in the last `count` inputs of `data`.
    pub(in crate::fit) fn new(data: &Data, count: usize) -> Self {
        let lookup = |input: usize| Lookup { input, knots: data.inputs[input].kind.knots() };
        let all: Vec<Lookup> = (data.inputs.len() - count..data.inputs.len()).map(lookup).collect();
        let nest = nest(
            &all.iter()
                .map(|&it| group_keys((0..data.rows()).map(|row| level(data, it, row))))
                .collect::<Vec<_>>(),
        );
        let crossed = (0..count).filter(|at| !nest.contains(at)).map(|at| all[at]).collect();
        Self { nested: nest.into_iter().map(|at| all[at]).collect(), crossed, have_effects: true }
    }

    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        self.nested.iter().chain(&self.crossed).map(|it| it.input)
    }

    /// `rows` of `data` by their innermost group, each run in their order. Without groups they are one run.
    pub fn series(&self, data: &Data, rows: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
        runs_by_key(rows.map(|row| (row, self.nested.last().map_or(Some(0), |&it| level(data, it, row)))))
    }

    /// The first row of each innermost group in `data`, if there are groups.
    pub(in crate::fit) fn firsts(&self, data: &Data) -> Option<Arrangement> {
        let firsts = || self.series(data, 0..data.rows()).iter().map(|rows| rows[0]).collect();
        (!self.nested.is_empty()).then(|| Arrangement { rows: firsts(), related: None })
    }

    /// Each of `rows` with the next in its [`series`](Self::series).
    pub fn neighbours(&self, data: &Data, rows: impl Iterator<Item = usize>) -> Vec<[usize; 2]> {
        self.series(data, rows)
            .iter()
            .flat_map(|rows| rows.windows(2))
            .map(|pair| [pair[0], pair[1]])
            .collect()
    }

    /// The rows of `data`, with those of each nested group side by side. The outermost are held out together.
    pub(in crate::fit) fn arrange(&self, data: &Data, random: &mut Random) -> Arrangement {
        let regroup = |runs: Vec<Vec<usize>>, &by: &Lookup| {
            runs_by_key(runs.into_iter().flatten().map(|row| (row, level(data, by, row))))
        };
        Arrangement::of_runs(self.nested.iter().rev().fold(vec![(0..data.rows()).collect()], regroup), random)
    }

    /// If every group of some grouping has one class, its rows are one observation between them. An effect would
    /// explain that whole, and leave the columns nothing. So they share their weight instead. Gives that grouping's input.
    pub(in crate::fit) fn share_classes(&mut self, data: &mut Data) -> Option<usize> {
        let targets = |row: usize| data.y.row(row).map(f32::to_bits).collect::<Vec<_>>();
        let (input, runs) = self.nested.iter().find_map(|&by| {
            let runs = runs_by_key((0..data.rows()).map(|row| (row, level(data, by, row))));
            let agreeing =
                runs_by_key(runs.iter().flat_map(|rows| &rows[1..]).map(|&row| (row, Some(targets(row)))));
            let is_shown = agreeing.iter().map(Vec::len).sum::<usize>()
                >= agreeing.iter().map(Vec::len).max()? + FEWEST_AGREEING;
            let agree = |rows: &Vec<usize>| rows.iter().all(|&row| data.y.row(row).eq(data.y.row(rows[0])));
            (is_shown && runs.iter().all(agree)).then_some((by.input, runs))
        })?;
        let weights = data.weights.get_or_insert(vec![1.0; data.y.rows()]);
        runs.iter().for_each(|rows| rows.iter().for_each(|&row| weights[row] /= rows.len() as f32));
        self.have_effects = false;
        Some(input)
    }
}

/// The group of `row`, unless that is blank.
fn level(data: &Data, Lookup { input, knots }: Lookup, row: usize) -> Option<usize> {
    Some(data.x.column(input)[row] as usize).filter(|&level| level + 1 < knots)
}
