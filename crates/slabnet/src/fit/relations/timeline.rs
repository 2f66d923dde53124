//! The order of `--order`: when each row happened, which rows to score, and the times ahead.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

use slabnet_engine::base::{
    data::{Data, Lookup, Related, Relation, span},
    sort::sortable,
};

use super::{Arrangement, Groups};
use crate::{
    encode::{Encoder, TrainingRows},
    error::{Error, Result},
    options::FitOptions,
    table::{Column, Kind, Notice, NoticeKind, Table, Values},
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
/// The past is kept at one time for so many rows of a series, and at most at so many times.
const ROWS_PER_KNOT: usize = 8;
const MOST_KNOTS: usize = 128;
/// Stray times are at most this share of the rows, or one.
const STRAY_SHARE: f64 = 0.01;

/// When the rows of a fit happened. The rows to score come first, the latest of them first of all.
pub(crate) struct Timeline {
    /// One for each row, in the units of the column's first signal.
    pub times: Vec<f64>,
    /// For each row, the stretch of time that it is in.
    pub stretches: Vec<usize>,
    /// The rows of each backtest. All rows after them in the data are earlier in time.
    pub backtests: Vec<Range<usize>>,
    /// The inputs that only the effects of time read: the trend, its position, and the cycles.
    pub unread: Range<usize>,
    pub position: usize,
    pub cycles: Vec<Lookup>,
    /// The usual distance from one time to the next, and how many series there are.
    step: f64,
    series: usize,
}

impl Timeline {
    /// That of the `training` rows of `columns`, the last of which are so many `groupings`. It makes `feature` their
    /// order, and is finished by [`arrange`](Self::arrange).
    pub(in crate::fit) fn new(
        (encoder, feature): (&mut Encoder, usize),
        (columns, training): (&[&Column], TrainingRows),
        rows: &[usize],
        groupings: usize,
    ) -> Self {
        let groupings = encoder.features.iter().rev().take(groupings);
        let series = groupings.filter_map(|it| Some(it.levels()?.known.len())).max().unwrap_or(1);
        let column = columns[feature];
        let times = encoder.features[feature].signals[0].source.read(column, rows);
        let mut timed: Vec<(f64, usize)> = times.iter().copied().zip(rows.iter().copied()).collect();
        timed.sort_by_cached_key(|it| sortable(it.0));
        let periods: Vec<Vec<usize>> =
            timed.chunk_by(|a, b| a.0 == b.0).map(|rows| rows.iter().map(|it| it.1).collect()).collect();
        let others = encoder.features.iter_mut().zip(columns).enumerate().filter(|it| it.0 != feature);
        others.for_each(|(_, (other, column))| other.free_if_wandering(column, &periods));
        let sorted = sorted(&times);
        let mut gaps: Vec<f64> =
            sorted.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0).collect();
        gaps.sort_unstable_by(f64::total_cmp);
        let (first, step) = (span(&encoder.inputs(), feature).start, gaps[gaps.len() / 2]);
        let (stretches, backtests, cycles) = Default::default();
        let mut timeline = Self {
            times,
            stretches,
            backtests,
            unread: first..first,
            position: first + 1,
            cycles,
            step,
            series,
        };
        let length = sorted[sorted.len() - 1] - sorted[0];
        let cycles =
            encoder.features[feature].make_order(column, training, [step, length], timeline.knots(&sorted));
        timeline.unread.end = timeline.position + 1 + cycles;
        let inputs = encoder.inputs();
        timeline.cycles = (timeline.position + 1..timeline.unread.end)
            .map(|input| Lookup { input, knots: inputs[input].kind.knots() })
            .collect();
        timeline
    }

    /// Chooses the backtests, and puts their rows first.
    pub(in crate::fit) fn arrange(&mut self) -> Arrangement {
        let (rows, sorted) = (self.times.len(), sorted(&self.times));
        let earlier = |time: f64| sorted.partition_point(|&other| other < time);
        self.backtests = backtests(&sorted);
        let mut order: Vec<usize> = (0..rows).collect();
        order.sort_by_cached_key(|&row| {
            self.backtests.partition_point(|it| rows - it.end > earlier(self.times[row]))
        });
        let cuts: Vec<usize> =
            [0].into_iter().chain(self.backtests.iter().map(|it| it.end)).chain([rows]).collect();
        let related = (cuts.len() > 2).then_some(Related { cuts, by: Relation::Period });
        let arrangement = Arrangement { rows: order, related };
        self.times = arrangement.pick(&self.times);
        self.stretches = self.times.iter().map(|&time| STRETCHES * earlier(time) / rows).collect();
        arrangement
    }

    /// The rows from `first` on, in order of time.
    pub fn in_order(&self, first: usize) -> impl Iterator<Item = usize> + use<> {
        let mut rows: Vec<usize> = (first..self.times.len()).collect();
        rows.sort_by_cached_key(|&it| sortable(self.times[it]));
        rows.into_iter()
    }

    /// The times at which a fit to rows with these `times` keeps its effects: some of those with the last, and later
    /// ones. It is linear between them.
    pub fn knots(&self, times: &[f64]) -> Vec<f64> {
        let (times, intervals) =
            (sorted(times), (times.len() / self.series / ROWS_PER_KNOT).clamp(1, MOST_KNOTS));
        let (first, last) = (times[0], times[times.len() - 1]);
        let past = (0..=intervals).map(|step| times[step * (times.len() - 1) / intervals]);
        let distances =
            std::iter::successors(Some(self.step.max(NEAREST * (last - first))), |it| Some(it * RATIO));
        let within = distances
            .enumerate()
            .take_while(|&(at, distance)| at == 0 || distance < FARTHEST * (last - first));
        let mut knots: Vec<f64> =
            past.chain(within.map(|(_, distance)| (last + distance).max(last.next_up()))).collect();
        knots.dedup();
        knots
    }

    /// Sets of earlier rows, and for each of `rows` the set whose mean is its naive forecast. That is its series at the
    /// last time with the same phase of the first cycle, or else at the last time. A new series takes all the series.
    pub fn naive_rows(
        &self,
        (data, groups): (&Data, &Groups),
        rows: &Range<usize>,
    ) -> (Vec<Vec<usize>>, Vec<usize>) {
        let read =
            |by: Option<&Lookup>, row: usize| by.map(|it| data.x.column(it.input)[row].round() as usize);
        let keys = |row: usize| {
            let (series, phase) = (read(groups.nested.last(), row), read(self.cycles.first(), row));
            [(series, phase), (series, None), (None, phase), (None, None)]
        };
        let (mut places, mut sets) = (HashMap::new(), Vec::<Vec<usize>>::new());
        for (row, key) in self.in_order(rows.end).flat_map(|row| keys(row).map(|key| (row, key))) {
            let place = *places.entry(key).or_insert(sets.len());
            sets.resize(sets.len().max(place + 1), Vec::new());
            if sets[place].last().is_some_and(|&last| self.times[last] < self.times[row]) {
                sets[place].clear();
            }
            sets[place].push(row);
        }
        let place =
            |row: usize| *keys(row).iter().find_map(|key| places.get(key)).expect("there are earlier rows");
        (sets, rows.clone().map(place).collect())
    }
}

fn sorted(times: &[f64]) -> Vec<f64> {
    let mut sorted = times.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

/// Takes out of `rows` the few whose time in `column` is further from the others than those are from one another, as a
/// placeholder such as 2099-12-31 is. Gives the warning.
pub(in crate::fit) fn stray_times(table: &Table, column: &Column, rows: &mut Vec<usize>) -> Option<String> {
    let (Values::Numbers(times) | Values::Times(times)) = column.values() else { return None };
    let sorted = sorted(&rows.iter().map(|&row| times[row]).collect::<Vec<_>>());
    let (few, end) = (((STRAY_SHARE * rows.len() as f64) as usize).max(1), rows.len() - 1);
    let high =
        (end - few..end).find(|&at| sorted[at + 1] - sorted[at] > sorted[at] - sorted[few]).unwrap_or(end);
    let low = (1..=few).rfind(|&at| sorted[at] - sorted[at - 1] > sorted[high] - sorted[at]).unwrap_or(0);
    let is_stray = |row: usize| !(sorted[low]..=sorted[high]).contains(&times[row]);
    let has_enough =
        high - low >= FEWEST_EARLIER_ROWS && sorted[low..=high].chunk_by(f64::eq).count() >= FEWEST_TIMES;
    let first = rows.iter().copied().find(|&row| is_stray(row)).filter(|_| has_enough)?;
    rows.retain(|&row| !is_stray(row));
    Some(format!(
        "left out {} whose {:?} lies further from the other rows than all those span (first: {}, at {}); correct it if it \
         is a slip or a placeholder",
        counted(end + 1 - rows.len(), "row"),
        column.name(),
        column.cell(first),
        table.locate(first)
    ))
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
pub(in crate::fit) fn note_on_dates(encoder: &Encoder, options: &FitOptions) -> Option<Notice> {
    let dates = encoder.features.iter().filter(|it| it.kind == Kind::Time && it.last_date().is_some());
    let names: Vec<&str> = dates.map(|feature| &*feature.name).collect();
    let first = names.first().filter(|_| options.order.is_none())?;
    let text = format!(
        "the held-out rows lie among the others in {}, so their score does not apply to the future; to predict later \
         dates, pass --order {first:?}",
        listed(&names)
    );
    Some(Notice::new(NoticeKind::Unordered, text))
}
