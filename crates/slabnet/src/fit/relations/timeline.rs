//! The order of `--order`: when each row happened, which rows to score, and the times ahead.

use std::{collections::BTreeSet, ops::Range};

use slabnet_engine::base::data::{Data, InputKind, Related, Relation, span};

use super::Arrangement;
use crate::{
    encode::{Encoder, Transform},
    error::{Error, Result},
    options::FitOptions,
    table::{Column, Kind, Table, Values},
    words::{counted, listed},
};

pub(crate) const FEWEST_TIMES: usize = 5;
/// So many of the latest tenths of the rows are scored, each by a fit to the rows before it.
const BACKTESTS: usize = 2;
/// What such a fit needs.
const FEWEST_EARLIER_ROWS: usize = 10;
const FEWEST_EARLIER_TIMES: usize = 3;
/// Errors close in time go together, so the rows count as this many independent stretches.
const STRETCHES: usize = 40;
/// Each time ahead is this many times as far as the last, up to so many lengths of the series.
const RATIO: f64 = 1.4;
const FARTHEST: f64 = 100.0;
/// The first is at least this share of that length ahead.
const NEAREST: f64 = 1e-4;

/// When the rows of a fit happened. The rows to score come first, the latest of them first of all.
pub(crate) struct Timeline {
    /// One for each row, in the units of the column's first signal.
    pub times: Vec<f64>,
    /// For each row, the stretch of time that it is in.
    pub stretches: Vec<usize>,
    /// The rows of each backtest. All rows after them in the data are earlier in time.
    pub backtests: Vec<Range<usize>>,
    /// The inputs that rise with time, and the one among them that is a position.
    pub trend: Range<usize>,
    pub position: usize,
    /// The usual distance from one time to the next.
    step: f64,
}

impl Timeline {
    /// The timeline of `data`, which holds `rows` of the `column` behind `feature`, and the order that it is for.
    ///
    /// The `encoder` is changed to hold the trend at its last time, and to give later times positions of their own.
    pub(in crate::fit) fn new(
        (encoder, feature): (&mut Encoder, usize),
        column: &Column,
        rows: &[usize],
        data: &Data,
    ) -> (Self, Arrangement) {
        let signal = &mut encoder.features[feature].signals[0];
        let times = signal.source.read(column, rows);
        let mut sorted = times.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let earlier = |time: f64| sorted.partition_point(|&other| other < time);
        let mut gaps: Vec<f64> =
            sorted.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0).collect();
        gaps.sort_unstable_by(f64::total_cmp);

        let backtests = backtests(&sorted);
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_by_cached_key(|&row| {
            backtests.partition_point(|it| rows.len() - it.end > earlier(times[row]))
        });
        let cuts: Vec<usize> =
            [0].into_iter().chain(backtests.iter().map(|it| it.end)).chain([rows.len()]).collect();
        let related = (cuts.len() > 2).then_some(Related { cuts, by: Relation::Period });
        let arrangement = Arrangement { rows: order, related };
        let times = arrangement.pick(&times);

        let first = span(&data.inputs, feature).start;
        let trend = first..first + signal.inputs.len();
        let position =
            trend.clone().find(|&input| matches!(data.inputs[input].kind, InputKind::Position { .. }));
        let timeline = Self {
            stretches: times.iter().map(|&time| STRETCHES * earlier(time) / rows.len()).collect(),
            times,
            backtests,
            trend,
            position: position.expect("a number with five values has a position"),
            step: gaps[gaps.len() / 2],
        };
        let ahead = timeline.ahead(&sorted);
        for input in &mut signal.inputs {
            match input {
                Transform::Position { knots, .. } => knots.extend(&ahead),
                Transform::Scaled { limits, .. } => *limits = Some([f64::MIN, sorted[sorted.len() - 1]]),
                _ => {}
            }
        }
        (timeline, arrangement)
    }

    /// The later times at which a fit to rows with these `times` is carried on. It is linear between them.
    pub fn ahead(&self, times: &[f64]) -> Vec<f64> {
        let (first, last) =
            times.iter().fold((f64::MAX, f64::MIN), |(first, last), &it| (first.min(it), last.max(it)));
        let distances =
            std::iter::successors(Some(self.step.max(NEAREST * (last - first))), |it| Some(it * RATIO));
        let within = distances
            .enumerate()
            .take_while(|&(at, distance)| at == 0 || distance < FARTHEST * (last - first));
        let mut ahead: Vec<f64> = within.map(|(_, distance)| (last + distance).max(last.next_up())).collect();
        ahead.dedup();
        ahead
    }
}

/// The rows of each backtest among those with the `sorted` times, counted from the latest.
pub(super) fn backtests(sorted: &[f64]) -> Vec<Range<usize>> {
    let (mut backtests, rows, mut left) = (Vec::new(), sorted.len(), sorted.len());
    while backtests.len() < BACKTESTS {
        let start = sorted[left - (rows / 10).clamp(1, left)];
        let before = sorted.partition_point(|&time| time < start);
        if before < FEWEST_EARLIER_ROWS || sorted[..before].chunk_by(f64::eq).count() < FEWEST_EARLIER_TIMES {
            break;
        }
        backtests.push(rows - left..rows - before);
        left = before;
    }
    backtests
}

/// Refuses a `column` of `table` that cannot put its `rows` in order.
pub(crate) fn check_order(table: &Table, column: &Column, rows: &[usize]) -> Result<()> {
    let name = column.name();
    let refusal = |fault: String| {
        Error::input(format!("column {name:?} {fault}")).with_column(name).with_option("order")
    };
    let (Values::Numbers(times) | Values::Times(times)) = column.values() else {
        let row = rows.iter().copied().find(|&row| !column.is_blank(row)).unwrap_or(rows[0]);
        let fault = format!(
            "is text, such as {:?}, but --order needs dates or numbers; write it as those",
            column.cell(row)
        );
        return Err(table.at_row(row, refusal(fault)));
    };
    if let Some(&row) = rows.iter().find(|&&row| times[row].is_nan()) {
        let fault =
            "is blank, but --order needs to know when each row happened; fill the cell or remove the row";
        return Err(table.at_row(row, refusal(fault.into())));
    }
    match rows.iter().map(|&row| (times[row] + 0.0).to_bits()).collect::<BTreeSet<u64>>().len() {
        FEWEST_TIMES.. => Ok(()),
        count => Err(refusal(format!(
            "has only {}, and --order needs {FEWEST_TIMES} or more to learn how the target moves; leave --order out",
            counted(count, "different value")
        ))),
    }
}

/// The notice for a fit that reads dates and is not in their order.
pub(in crate::fit) fn note_on_dates(encoder: &Encoder, options: &FitOptions) -> Option<String> {
    let dates = encoder.features.iter().filter(|it| it.kind == Kind::Time && it.last_date().is_some());
    let names: Vec<&str> = dates.map(|feature| &*feature.name).collect();
    let first = names.first().filter(|_| options.order.is_none())?;
    Some(format!(
        "the held-out rows lie among the others in {}, so their score does not apply to the future; to predict later \
         dates, pass --order {first:?}",
        listed(&names)
    ))
}
