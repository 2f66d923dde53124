//! Finding rows that are exact copies of others, as a bad join makes.
//!
//! In a table of a few categories, independent rows are equal by chance, and each of those is evidence. So equal rows
//! are copies only where chance cannot account for them.

use std::collections::HashMap;

use slabnet_engine::base::parallel;

use super::runs_by_key;
use crate::{
    encode::{cell_bits, mix},
    table::{Column, Kind, Values},
};

/// A row is distinctive if chance would give it fewer equals than this.
const DISTINCTIVE: f64 = 0.05;
/// Distinctive rows must repeat this many times as often as chance says, since that is a rough estimate. Or else
/// nearly all of them must.
const BEYOND_CHANCE: f64 = 5.0;
const NEARLY_ALL: f64 = 0.9;
/// Fewer different rows than this are a few categories, whatever they look like.
const FEWEST_DIFFERENT: usize = 20;

/// A row that repeats an earlier one.
#[derive(Clone, Copy)]
pub(crate) struct Duplicate {
    pub row: usize,
    pub original: usize,
}

/// Rows that are equal, by the first of them.
struct Run {
    row: usize,
    hash: u64,
    size: usize,
}

/// The copies among `rows`, going by `columns`, in the table's order. `targets` names some of the columns.
pub(crate) fn find(columns: &[&Column], targets: &[String], rows: &[usize]) -> Vec<Duplicate> {
    let mut hashes = vec![0_u64; rows.len()];
    for (at, column) in columns.iter().enumerate() {
        hashes
            .iter_mut()
            .zip(rows)
            .for_each(|(hash, &row)| *hash = hash.wrapping_add(cell_hash(at, column, row)));
    }
    let mut sorted = hashes.clone();
    sorted.sort_unstable();
    if !(FEWEST_DIFFERENT..rows.len()).contains(&sorted.chunk_by(u64::eq).count()) {
        return Vec::new();
    }
    let runs = runs_by_key(hashes.iter().map(Some).enumerate());
    let different: Vec<Run> =
        runs.iter().map(|run| Run { row: rows[run[0]], hash: hashes[run[0]], size: run.len() }).collect();
    let sizes: Vec<usize> = runs.iter().map(Vec::len).collect();
    let copies_in = |(run, separate): (&Vec<usize>, usize)| {
        let original = rows[run[0]];
        run[separate..].iter().map(move |&place| Duplicate { row: rows[place], original }).collect::<Vec<_>>()
    };
    let separate = separate_rows(&sizes, &equals_by_chance(columns, targets, &different));
    let mut copies: Vec<Duplicate> = runs.iter().zip(separate).flat_map(copies_in).collect();
    copies.sort_unstable_by_key(|copy| copy.row);
    copies
}

/// A row's hash is the sum of these, so that one column can be taken out of it.
fn cell_hash(at: usize, column: &Column, row: usize) -> u64 {
    // Sums of hashes that are less well mixed do collide.
    (0..3).fold(mix(mix(1, at as u64), cell_bits(column, row)), |hash, _| mix(hash, hash >> 32))
}

/// For each of the `different` rows, about how many more like it chance would give.
///
/// One estimate takes the columns as independent. The other allows for any dependence: where chance makes rows equal,
/// it also makes neighbours, which differ in one cell.
fn equals_by_chance(columns: &[&Column], targets: &[String], different: &[Run]) -> Vec<f64> {
    let others = (different.len() - 1) as f64;
    let (mut independent, mut by_neighbours) =
        (vec![others; different.len()], vec![0.0_f64; different.len()]);
    let of_column = |&(at, column): &(usize, &&Column)| {
        chances_in(column, at, targets.iter().any(|name| name == column.name()), different)
    };
    for some in columns.iter().enumerate().collect::<Vec<_>>().chunks(rayon::current_num_threads()) {
        for chances in parallel::map(some, of_column) {
            for (at, (share, equals)) in chances.into_iter().enumerate() {
                independent[at] *= share;
                by_neighbours[at] = by_neighbours[at].max(equals);
            }
        }
    }
    independent.into_iter().zip(by_neighbours).map(|(one, other)| one.max(other)).collect()
}

/// For each row, the share of the others with its cell in `column`, and the equals that its neighbours there imply.
fn chances_in(column: &Column, at: usize, is_target: bool, different: &[Run]) -> Vec<(f64, f64)> {
    let others = (different.len() - 1) as f64;
    let cells: Vec<u64> = different.iter().map(|run| cell_hash(at, column, run.row)).collect();
    let rests: Vec<u64> =
        different.iter().zip(&cells).map(|(run, &cell)| run.hash.wrapping_sub(cell)).collect();
    let (sharing, neighbours, adjacent) =
        (ties(&cells), ties(&rests), one_step_apart(column, different, &rests));
    // If inputs recur with other targets, so may those of a row that happens to show only one.
    let usual = if is_target {
        neighbours.iter().map(|count| count.min(1.0)).sum::<f64>() / different.len() as f64
    } else {
        0.0
    };
    let of_row = |(place, run): (usize, &Run)| {
        let odds = sharing[place] / (others - sharing[place]).max(1.0);
        // A label is meant to recur, so its own equal rows show how common it is.
        let own = if column.kind() == Kind::Text { run.size - 1 } else { 0 };
        let share = (sharing[place].max(own as f64) / others).min(1.0);
        (share, (neighbours[place].max(usual) * odds).max(adjacent[place] / 2.0))
    };
    different.iter().enumerate().map(of_row).collect()
}

/// For each row, its neighbours at the next number up or down. Rounding makes an equal as often as either of those.
fn one_step_apart(column: &Column, different: &[Run], rests: &[u64]) -> Vec<f64> {
    let mut counts = vec![0.0; different.len()];
    let (Values::Numbers(values) | Values::Times(values)) = column.values() else { return counts };
    let value = |place: usize| values[different[place].row];
    let mut order: Vec<usize> = (0..different.len()).collect();
    order.sort_unstable_by(|&a, &b| value(a).total_cmp(&value(b)));
    let gap = |pair: &[usize]| value(pair[1]) - value(pair[0]);
    let step = order.windows(2).map(gap).filter(|&gap| gap > 0.0).fold(f64::INFINITY, f64::min);
    order.sort_by_key(|&place| rests[place]);
    for pair in order.windows(2).filter(|pair| rests[pair[0]] == rests[pair[1]] && gap(pair) < 1.5 * step) {
        pair.iter().for_each(|&place| counts[place] += 1.0);
    }
    counts
}

/// For each of `keys`, how many others equal it.
fn ties(keys: &[u64]) -> Vec<f64> {
    let mut counts = HashMap::with_capacity(keys.len());
    keys.iter().for_each(|key| *counts.entry(key).or_insert(-1.0) += 1.0);
    keys.iter().map(|key| counts[key]).collect()
}

/// How many rows of each run of equal ones are separate observations, given its size and its `equals` by chance.
fn separate_rows(sizes: &[usize], equals: &[f64]) -> Vec<usize> {
    let runs = || sizes.iter().copied().zip(equals.iter().map(|&equals| equals < DISTINCTIVE));
    let mut distinctive: Vec<usize> = runs().filter(|run| run.1).map(|run| run.0).collect();
    distinctive.sort_unstable();
    let repeated = distinctive.iter().filter(|&&size| size > 1).count() as f64;
    let by_chance = equals.iter().map(|equals| equals.min(1.0)).sum::<f64>() / sizes.len() as f64;
    if distinctive.len() >= FEWEST_DIFFERENT
        && repeated > (BEYOND_CHANCE * by_chance).min(NEARLY_ALL) * distinctive.len() as f64
    {
        // The other rows were copied about as often as those that show it.
        let times = distinctive[(distinctive.len() - 1) / 2];
        return runs()
            .map(|(size, is_distinctive)| if is_distinctive { 1 } else { size.div_ceil(times) })
            .collect();
    }
    // A table that was pasted whole shows in its counts. Equal counts are a design.
    let is_design = sizes.iter().all(|&size| size == sizes[0]);
    let times = if is_design { 1 } else { sizes.iter().copied().fold(0, common_factor) };
    sizes.iter().map(|size| size / times).collect()
}

fn common_factor(one: usize, other: usize) -> usize {
    if other == 0 { one } else { common_factor(other, one % other) }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use slabnet_engine::base::random::{Random, random};

    use super::*;

    type Rows = Vec<Vec<f64>>;

    fn simulated(rows: usize, seed: u64, row: impl Fn(&mut Random) -> Vec<f64>) -> Rows {
        let random = &mut random(seed, 0);
        (0..rows).map(|_| row(random)).collect()
    }

    /// The first column is the target.
    fn copies(rows: &Rows) -> Vec<usize> {
        let column =
            |at: usize| Column::numbers(at.to_string(), rows.iter().map(|row| row[at]).collect::<Vec<_>>());
        let columns: Vec<Column> = (0..rows[0].len()).map(column).collect();
        let found =
            find(&columns.iter().collect::<Vec<_>>(), &["0".into()], &(0..rows.len()).collect::<Vec<_>>());
        assert!(found.iter().all(|copy| rows[copy.row] == rows[copy.original] && copy.original < copy.row));
        found.iter().map(|copy| copy.row).collect()
    }

    fn measured(random: &mut Random) -> Vec<f64> {
        (0..4).map(|_| random.random()).collect()
    }

    /// Flags that mostly agree with each other.
    fn flags(count: usize) -> impl Fn(&mut Random) -> Vec<f64> {
        move |random| {
            let chance = if random.random() { 0.15 } else { 0.85 };
            (0..count).map(|_| f64::from(random.random_bool(chance))).collect()
        }
    }

    /// Most rows are zero throughout, and the others have a few amounts.
    fn mostly_idle(random: &mut Random) -> Vec<f64> {
        let chance = if random.random_bool(0.3) { 0.3 } else { 0.0 };
        (0..12).map(|_| if random.random_bool(chance) { random.random() } else { 0.0 }).collect()
    }

    #[test]
    fn rows_that_are_equal_by_chance_are_kept_and_a_table_that_was_pasted_is_not() {
        for seed in 0..5 {
            let mut tables = vec![simulated(1000, seed, measured), simulated(1000, seed, mostly_idle)];
            tables.extend([5, 8, 12, 16].map(|count| simulated(1000, seed, flags(count))));
            for (kind, table) in tables.into_iter().enumerate() {
                assert_eq!(copies(&table), [0; 0], "{kind}");
                let extra = copies(&[&table[..], &table, &table].concat()).len();
                assert!((2000..2030).contains(&extra), "{kind}: {extra}");
            }
        }
    }

    #[test]
    fn a_join_that_repeats_some_rows_is_undone() {
        for table in [simulated(500, 1, measured), simulated(500, 2, flags(60))] {
            let again =
                (0..100).flat_map(|row| vec![table[row].clone(); if row == 0 { 300 } else { 1 + row % 3 }]);
            let joined: Rows = table.iter().cloned().chain(again).collect();
            assert_eq!(copies(&joined), (500..joined.len()).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_common_row_is_kept_beside_copies_of_others() {
        let table = simulated(1000, 1, mostly_idle);
        let busy = table.iter().filter(|row| row.iter().filter(|&&cell| cell > 0.0).count() > 2).take(50);
        let joined: Rows = table.iter().chain(busy).cloned().collect();
        assert_eq!(copies(&joined), (1000..1050).collect::<Vec<_>>());
    }

    #[test]
    fn replicates_with_a_coarse_outcome_are_kept() {
        let site = |at: usize| ((at / 6) as f64 * 0.618).fract();
        for seed in 0..5 {
            let luck = simulated(1200, seed, measured);
            let with_outcome = |outcome: &dyn Fn(f64, f64) -> f64| -> Rows {
                (0..1200).map(|at| vec![outcome(site(at), luck[at][0]), site(at), site(at).sqrt()]).collect()
            };
            assert_eq!(copies(&with_outcome(&|site, luck| f64::from(luck < 0.05 + 0.1 * site))), [0; 0]);
            assert_eq!(copies(&with_outcome(&|site, luck| (1e5 * site + 20.0 * luck).round())), [0; 0]);
            let exact = with_outcome(&|site, luck| site + luck);
            assert_eq!(copies(&[&exact[..], &exact[..300]].concat()), (1200..1500).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_label_may_recur_with_one_outcome() {
        let shops = Column::text("shop", (0..600).map(|row| format!("shop {}", row / 6)));
        let y = Column::numbers("y", (0..600).map(|row| f64::from(row / 6 % 2)).collect::<Vec<_>>());
        assert!(find(&[&shops, &y], &["y".into()], &(0..600).collect::<Vec<_>>()).is_empty());
    }

    #[test]
    fn replicates_of_a_design_with_an_exact_outcome_are_kept() {
        let row = |at: usize| vec![(at % 5) as f64, (at % 6) as f64, f64::from(at % 5 > at % 6)];
        assert_eq!(copies(&(0..300).map(row).collect()), [0; 0]);
    }
}
