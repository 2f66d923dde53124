//! What the two additive parts read.

use super::NOTHING_TO_READ;
use crate::{
    base::data::span,
    prior::scores,
    refine::{Reason, study::Study},
    train::linear::Design,
};

/// A column with more pairs of a category and an output would make the model too large.
const MOST_KNOTS: usize = 1 << 18;

/// The inputs that the networks read, with numbers as their normal scores. No effect is free to break an order.
pub(super) fn design<'a>(study: &'a Study) -> Result<Design<'a>, Reason> {
    let task = study.task;
    let is_free = |column: usize| span(&task.data.inputs, column).all(|it| task.signs[it] == 0.0);
    let is_read = |&input: &usize| {
        let own = task.data.inputs[input];
        study.usage(study.whole(), input) > 0.0
            && is_free(own.column)
            && !task.groups.contains(&input)
            && scores::position_of(task.data, input).is_none()
            && own.kind.knots() * study.centres.len() <= MOST_KNOTS
    };
    Some(Design::new(task.data, (0..task.data.inputs.len()).filter(is_read)))
        .filter(|design| design.len() > 1)
        .ok_or(NOTHING_TO_READ)
}
