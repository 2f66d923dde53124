//! Limits on a fit's work. Work is counted, not timed, so that a fit can be repeated.

use crate::{
    base::parallel,
    train::schedule::{Stage, Watch},
};

/// An allowance of work, in units of roughly a nanosecond of one core.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    left: f64,
    /// The share of the watch's time allowance at which this budget ends too.
    deadline: f64,
    watch: &'a dyn Watch,
}

impl<'a> Budget<'a> {
    /// An allowance that also ends when `watch` stops or has spent the share `deadline` of its time.
    pub fn new(work: f64, deadline: f64, watch: &'a dyn Watch) -> Self {
        Self { left: work, deadline, watch }
    }

    pub(crate) fn left(&self) -> f64 {
        self.left.max(0.0)
    }

    pub(crate) fn spend(&mut self, work: f64) {
        self.left -= work;
    }

    /// Whether the user or the clock has ended it, however much work is left.
    pub(crate) fn is_cut_short(&self) -> bool {
        // The share that is spent stops at 1, so it must count to reach the deadline.
        self.watch.is_past(self.deadline.next_down()) || self.watch.stopped()
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.left <= 0.0 || self.is_cut_short()
    }

    /// Tells the watch that the share `done` of the fit is behind it.
    pub(crate) fn report(&self, done: f64) {
        self.watch.report(Stage::Fitting, done);
    }

    /// Runs `task` for each index below `count` in parallel, on equal parts of `work`.
    pub(crate) fn divide<T: Send>(
        &mut self,
        work: f64,
        count: usize,
        task: impl Fn(usize, &mut Self) -> T + Sync,
    ) -> Vec<T> {
        let lent = work.min(self.left) / count as f64;
        let mut parts = vec![Self { left: lent, ..*self }; count];
        let results = parallel::map(parts.iter_mut().enumerate(), |(index, part)| task(index, part));
        self.left -= parts.iter().map(|part| lent - part.left).sum::<f64>();
        results
    }

    /// Runs `task` on at most `work` of this budget.
    pub(crate) fn lend<T>(&mut self, work: f64, task: impl FnOnce(&mut Self) -> T) -> T {
        let lent = work.min(self.left);
        let mut part = Self { left: lent, ..*self };
        let result = task(&mut part);
        self.left -= lent - part.left;
        result
    }
}
