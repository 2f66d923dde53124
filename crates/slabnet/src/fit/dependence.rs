//! What groups and time change in the targets of a fit, and in the order of its rows.

use slabnet_engine::base::{data::Data, random::Random};

use super::{
    outcomes::Outcomes,
    relations::{Groups, Timeline, scale},
};
use crate::{
    encode::{
        Encoder,
        targets::{self, Noise},
    },
    error::Result,
    options::{Family, FitOptions},
    table::Table,
};

/// How the rows of a fit depend on one another, which may be not at all.
pub(super) struct Dependence {
    pub groups: Groups,
    pub timeline: Option<Timeline>,
    /// Each row with the next of its group or series, before they are arranged.
    pairs: Vec<[usize; 2]>,
}

impl Dependence {
    /// That of `data`, whose last inputs are so many `groupings`.
    pub fn new(data: &Data, groupings: usize, timeline: Option<Timeline>) -> Self {
        let groups = Groups::new(data, groupings);
        let pairs = match &timeline {
            Some(timeline) => groups.neighbours(data, timeline.in_order(0)),
            None if groupings == 0 => Vec::new(),
            None => groups.neighbours(data, 0..data.rows()),
        };
        Self { groups, timeline, pairs }
    }

    /// Fits a series on a log scale if it moves in proportion to its level, which its values alone do not show.
    pub fn review_family(
        &self,
        outcomes: &mut Outcomes,
        table: &Table,
        options: &FitOptions,
        noise: Noise,
    ) -> Result<()> {
        let Outcomes { rows, data, offsets, prepared } = outcomes;
        let is_open = self.timeline.is_some()
            && options.family == Family::Auto
            && offsets.is_none()
            && options.noise.is_none();
        let ([target], true) = (&prepared.targets[..], is_open) else { return Ok(()) };
        if target.family() != Family::Normal {
            return Ok(());
        }
        let values = targets::numbers(table, &target.name)?;
        if scale::moves_in_proportion(&rows.iter().map(|&row| values[row]).collect::<Vec<_>>(), &self.pairs) {
            let notice = format!(
                "family positive for {:?}, because it is above zero and moves in proportion to its level (--family overrides this)",
                target.name
            );
            let options = FitOptions { family: Family::Positive, ..options.clone() };
            *prepared = targets::prepare(table, rows, data.weights.as_deref(), None, &options, noise)?;
            prepared.notices.push(notice);
            data.y = std::mem::take(&mut prepared.y);
        }
        Ok(())
    }

    /// Suits the units and the weights of `outcomes` to it, and puts rows that are held out together side by side. Gives
    /// any notice.
    pub fn arrange(
        &mut self,
        outcomes: &mut Outcomes,
        encoder: &Encoder,
        random: &mut Random,
    ) -> Option<String> {
        let Outcomes { rows, data, offsets, prepared } = outcomes;
        scale::shorten_units(data, &mut prepared.targets, &self.pairs);
        let are_classes = prepared.targets.iter().all(|target| target.likelihood.is_classes());
        let shared =
            (are_classes && self.timeline.is_none()).then(|| self.groups.share_classes(data)).flatten();
        let order = match &mut self.timeline {
            Some(timeline) => timeline.arrange(),
            None if self.groups.nested.is_empty() => return None,
            None => self.groups.arrange(data, random),
        };
        (*data, *rows, *offsets) =
            (order.of(data), order.pick(rows), offsets.as_ref().map(|it| order.pick(it)));
        shared.map(|input| {
            let name = &encoder.features[data.inputs[input].column].name;
            format!("each group of {name:?} has one class, so its rows count as one observation, and groups get no effects")
        })
    }
}
