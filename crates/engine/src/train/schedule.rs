//! How long a chain runs, who follows it, and which rows it holds out.

use std::ops::Range;

use crate::base::data::Data;

/// How much work a fit may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// About a third of the standard time.
    Quick,
    /// The default.
    #[default]
    Standard,
    /// Several times the standard time.
    Thorough,
}

/// The part of its work that a chain is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Looking for the columns and the noise level to start from.
    Scouting,
    /// Optimising.
    Fitting,
    /// Sampling, without keeping draws.
    BurningIn,
    /// Keeping draws.
    Sampling,
}

/// Follows one chain, and can cut it short.
pub trait Watch: Sync {
    /// Hears that the chain is in `stage`, with the share `done` of all its work behind it.
    fn report(&self, _stage: Stage, _done: f64) {}

    /// Whether the chain must return now, with the best that it has.
    fn stopped(&self) -> bool {
        false
    }

    /// The share of this chain's time allowance that is spent, or zero if it has none. A chain that falls
    /// behind skips ahead in its schedule, and so still ends with draws.
    fn time_spent(&self) -> f64 {
        0.0
    }

    /// Hears that the chain has left out work to keep to its time.
    fn hurry(&self) {}

    /// Whether more than this `share` of the time is spent, for a caller that then leaves work undone.
    fn is_past(&self, share: f64) -> bool {
        let is_past = self.time_spent() > share;
        if is_past {
            self.hurry();
        }
        is_past
    }
}

/// Lets a chain run to its end unseen.
impl Watch for () {}

/// Follows a stretch of a chain's work, and skips ahead in it when time runs short.
pub(crate) struct Clock<'a> {
    pub(crate) watch: &'a dyn Watch,
    /// The stretch, as shares of the whole.
    pub(crate) shares: Range<f64>,
    pub(crate) steps: usize,
    pub(crate) step: usize,
}

impl Clock<'_> {
    /// Counts `steps` more, and gives the share of the stretch that lies before them; or `None` at its end.
    pub(crate) fn advance(&mut self, stage: Stage, steps: usize) -> Option<f32> {
        let length = self.shares.end - self.shares.start;
        let due = (self.watch.time_spent() - self.shares.start) / length * self.steps as f64;
        // Setting up takes a little time, which a chain that is not pressed soon makes up.
        const SLACK: f64 = 0.02;
        if due > self.step as f64 + SLACK / length * self.steps as f64 {
            self.watch.hurry();
            self.step = due as usize;
        }
        let done = self.step as f64 / self.steps as f64;
        self.step += steps;
        self.watch.report(stage, self.shares.start + length * done.min(1.0));
        (done < 1.0 && !self.watch.stopped()).then_some(done as f32)
    }
}

/// The rows that chain `index` of `chains` leaves out at first: its own fold, of at most a tenth of the rows or of
/// the runs of related rows.
pub fn fold(data: &Data, index: usize, chains: usize) -> Range<usize> {
    const MOST_ROWS: usize = 5000;
    let cuts = data.related.as_ref().map(|related| &related.cuts);
    let runs = cuts.map_or(data.rows(), |cuts| cuts.len() - 1);
    let size = (runs / chains.max(10)).min(MOST_ROWS * runs / data.rows()).max(1);
    // With fewer runs than chains, several chains leave out the same one.
    let first = if cuts.is_some() { index * size % runs } else { index * size };
    let start = |run: usize| cuts.map_or(run.min(runs), |cuts| cuts[run.min(runs)]);
    start(first)..start(first + size)
}
