//! Finding rows that are exact copies of others.
//!
//! In a table of a few categories, independent rows are equal by chance. Holding those out together would leave only
//! the other outcomes of the same inputs to learn from. So copies count only if chance cannot account for them.

use std::collections::HashSet;

use rand::seq::SliceRandom;
use slabnet_engine::base::{
    data::{Data, Related, span},
    random::Random,
};

use super::Arrangement;
use crate::{encode::mix, table::Table, words::counted};

/// Copies must be this many times as common as chance would make them. A column that predicts well raises chance too.
const BEYOND_CHANCE: f64 = 20.0;
/// From this share of the rows, copies get a warning and not a notice.
const MANY: f64 = 0.05;
/// The different rows on which the chance of a tie in each column is measured.
const MEASURED_ROWS: usize = 2000;

/// The copies in a table.
pub(crate) struct Copies {
    /// For each row, a hash of its inputs, offset and targets.
    hashes: Vec<u64>,
}

impl Copies {
    /// The copies in `data`, if it has more than chance gives.
    pub fn find(data: &Data) -> Option<Self> {
        let hash = |columns: &mut dyn Iterator<Item = &[f32]>| {
            let mut hashes = vec![1; data.rows()];
            for cells in columns {
                hashes
                    .iter_mut()
                    .zip(cells)
                    .for_each(|(hash, cell)| *hash = mix(*hash, (cell + 0.0).to_bits().into()));
            }
            hashes
        };
        let inputs =
            hash(&mut (0..data.x.columns()).map(|input| data.x.column(input)).chain(data.offsets.as_deref()));
        let targets = hash(&mut (0..data.y.columns()).map(|target| data.y.column(target)));
        let hashes: Vec<u64> =
            inputs.iter().zip(&targets).map(|(&inputs, &targets)| mix(mix(1, inputs), targets)).collect();
        let copied = Some(share_of_ties(hashes.clone())).filter(|&share| share > 0.0)?;

        // Rows with the same inputs and different targets show how often the same target would come by chance.
        let same_target = share_of_ties(targets.clone());
        let by_targets = (share_of_ties(inputs) - copied) * same_target / (1.0 - same_target);
        // Where the inputs decide the target there are none, but the columns still have only so many combinations.
        let mut seen = HashSet::new();
        let different: Vec<usize> =
            (0..data.rows()).filter(|&row| seen.insert(hashes[row])).take(MEASURED_ROWS).collect();
        let in_column = |column: usize| {
            let cell = |row: usize| {
                span(&data.inputs, column).map(|it| data.x.column(it)[row].to_bits().into()).fold(1, mix)
            };
            share_of_ties(different.iter().map(|&row| cell(row)).collect())
        };
        let by_columns = (0..data.columns()).map(in_column).product::<f64>()
            * share_of_ties(different.iter().map(|&row| targets[row]).collect());
        (copied > BEYOND_CHANCE * by_targets.max(by_columns)).then_some(Self { hashes })
    }

    /// The rows with the copies of each side by side. Past the first `held` rows they are mixed up again, since a
    /// batch of copies gives a noisy gradient.
    pub fn arrange(&self, held: usize, random: &mut Random) -> Arrangement {
        let mut found = Arrangement::by_key(self.hashes.iter().map(|&hash| Some(hash)).enumerate(), random);
        if let Some(Related { cuts, .. }) = &mut found.related {
            let mixed = cuts.partition_point(|&cut| cut <= held).min(cuts.len() - 1);
            found.rows[cuts[mixed]..].shuffle(random);
            cuts.drain((mixed + 1).min(cuts.len() - 1)..cuts.len() - 1);
        }
        found
    }

    /// The same for the rows in another `order`.
    pub fn rearranged(&self, order: &Arrangement) -> Self {
        Self { hashes: order.pick(&self.hashes) }
    }

    /// What to tell the user, and whether it is a warning. `rows` has the row of `table` behind each of the data's.
    pub fn remark(&self, table: &Table, rows: &[usize]) -> (String, bool) {
        let mut hashed: Vec<(u64, usize)> = self.hashes.iter().copied().zip(rows.iter().copied()).collect();
        hashed.sort_unstable();
        let copies: Vec<usize> =
            hashed.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| pair[1].1).collect();
        let first = table.locate(copies.iter().copied().min().unwrap_or_default());
        let text = format!(
            "found {} of {} repeating an earlier row exactly (first: {first}); copies are held out together, but each \
             counts as evidence, so if they are not separate observations remove them",
            counted(copies.len(), "row"),
            rows.len()
        );
        (text, copies.len() as f64 >= MANY * rows.len() as f64)
    }
}

/// The share of the pairs among `hashes` that are equal.
fn share_of_ties(mut hashes: Vec<u64>) -> f64 {
    let pairs = |count: usize| count as f64 * (count as f64 - 1.0);
    hashes.sort_unstable();
    hashes.chunk_by(u64::eq).map(|ties| pairs(ties.len())).sum::<f64>() / pairs(hashes.len())
}
