//! The targets, weights and offsets of the rows that count, in a random order.

use rand::seq::SliceRandom;
use slabnet_engine::{
    base::{data::Data, random::Random},
    likelihood::Link,
};

use super::roles::Rows;
use crate::{
    encode::targets::{self, Noise, Offset, Prepared},
    error::Result,
    options::FitOptions,
    table::Table,
};

pub(super) struct Outcomes {
    /// The row of the table behind each row of `data`.
    pub rows: Vec<usize>,
    /// It has no inputs yet.
    pub data: Data,
    pub offsets: Option<Vec<Offset>>,
    /// Its values have moved to `data`.
    pub prepared: Prepared,
}

impl Outcomes {
    pub fn new(
        table: &Table,
        options: &FitOptions,
        rows: &Rows,
        noise: Noise,
        random: &mut Random,
    ) -> Result<Self> {
        let mut order: Vec<usize> = (0..rows.usable.len()).collect();
        order.shuffle(random);
        let shuffled: Vec<usize> = order.iter().map(|&place| rows.usable[place]).collect();
        let weights: Option<Vec<f32>> =
            rows.weights.as_ref().map(|weights| shuffled.iter().map(|&row| weights[row] as f32).collect());
        let unshuffled = rows.offsets(table, options)?;
        let offsets: Option<Vec<Offset>> =
            unshuffled.as_ref().map(|(offsets, _)| order.iter().map(|&place| offsets[place]).collect());
        let mut prepared =
            targets::prepare(table, &shuffled, weights.as_deref(), offsets.as_deref(), options, noise)?;
        let link = prepared.targets[0].likelihood.link();
        unshuffled.map(|(offsets, table)| Offset::check(&offsets, &table, options, link)).transpose()?;
        let logs = offsets.as_ref().filter(|_| link != Link::Identity);
        let logs = logs.map(|offsets| offsets.iter().map(|offset| offset.log() as f32).collect());
        let data = Data { y: std::mem::take(&mut prepared.y), weights, offsets: logs, ..Data::default() };
        Ok(Self { rows: shuffled, data, offsets, prepared })
    }
}
