//! Following a fit from the calling thread, stopping it, and sharing out its time.

use std::{
    ops::ControlFlow,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    time::{Duration, Instant},
};

use slabnet_engine::train::schedule::{self, Watch};

use crate::{choice::choice, error::Result, options::FitOptions, pool, table::Notice};

choice! {
    /// The part of its work that a fit is in.
    pub enum Stage ("stage") {
        /// Encoding the table.
        Preparing = "preparing",
        /// Looking for the columns and the noise level to start from.
        Scouting = "scouting",
        /// Optimising.
        Fitting = "fitting",
        /// Sampling, without keeping draws.
        BurningIn = "burning in",
        /// Keeping draws.
        Sampling = "sampling",
        /// Scoring the held-out rows and ranking the columns.
        Scoring = "scoring",
    }
}

/// How far a fit has come.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What the earliest running chain is doing.
    pub stage: Stage,
    /// The share of the work that is done, from 0 to 1.
    pub done: f64,
    /// What the fit has decided or found about the table since the last call.
    pub notices: Vec<String>,
    /// Those of the `notices` which say that data is lost, may be misread or may be given away.
    pub losses: Vec<String>,
    /// The warnings since the last call.
    pub warnings: Vec<String>,
}

impl Progress {
    pub(crate) fn new(stage: Stage, done: f64, notices: Vec<Notice>, warnings: Vec<String>) -> Self {
        let losses = Notice::losses(&notices);
        Self { stage, done, notices: notices.into_iter().map(|it| it.text).collect(), losses, warnings }
    }
}

/// Runs `work` on a new pool, and meanwhile calls `watcher` on this thread, where Python can check for signals.
pub(super) fn supervise<T: Send>(
    options: &FitOptions,
    mut watcher: impl FnMut(&Progress) -> ControlFlow<()>,
    work: impl FnOnce(&Control) -> Result<T> + Send,
) -> Result<T> {
    const PERIOD: Duration = Duration::from_millis(50);
    let control = &Control::new(options.time);
    let (sender, receiver) = mpsc::channel();
    let mut poll = || {
        if watcher(&control.progress()).is_break() {
            control.stop();
        }
    };
    pool::new(options.threads)?.in_place_scope(|scope| {
        poll();
        scope.spawn(move |_| drop(sender.send(pool::guard(|| work(control)))));
        loop {
            let result = receiver.recv_timeout(PERIOD);
            poll();
            if let Ok(result) = result {
                return result;
            }
        }
    })
}

/// What the threads of one fit share.
pub(super) struct Control {
    started: Instant,
    /// The seconds from the start by which the chains should end.
    deadline: Option<f64>,
    stop: AtomicBool,
    has_draws: AtomicBool,
    board: Mutex<Board>,
}

#[derive(Default)]
struct Board {
    /// Each chain's stage while it runs, and the share of it that is done.
    chains: Vec<(Option<Stage>, f64)>,
    stage: Option<Stage>,
    notices: Vec<Notice>,
    warnings: Vec<String>,
}

impl Control {
    pub fn new(time: Option<f64>) -> Self {
        /// The rest is for scoring and saving.
        const SHARE_FOR_CHAINS: f64 = 0.9;
        let (stop, has_draws, board) = Default::default();
        Self {
            started: Instant::now(),
            deadline: time.map(|time| time * SHARE_FOR_CHAINS),
            stop,
            has_draws,
            board,
        }
    }

    pub fn stop(&self) {
        self.stop.store(true, Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.load(Relaxed)
    }

    /// Whether the time is up. It never is before some chain has draws to make a model of.
    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| self.has_draws.load(Relaxed) && self.now() > deadline)
    }

    /// Whether the time ran out so long ago that the user would notice.
    pub fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| self.now() > 1.3 * deadline + 0.1)
    }

    pub fn announce(&self, notices: &[Notice], warnings: &[String]) {
        let mut board = self.board();
        board.notices.extend_from_slice(notices);
        board.warnings.extend_from_slice(warnings);
    }

    pub fn expect_chains(&self, chains: usize) {
        self.board().chains = vec![(None, 0.0); chains];
    }

    pub fn begin_scoring(&self) {
        self.board().stage = Some(Stage::Scoring);
    }

    /// The watch for a chain that starts now, and shares the time left with `turns − 1` more on its thread.
    pub fn watch(&self, slot: usize, turns: usize) -> ChainWatch<'_> {
        let started = self.now();
        // If encoding a large table used up the time, the first chains still need some to learn anything.
        let least = if self.has_draws.load(Relaxed) { 0.0 } else { 0.5 };
        let allowance =
            self.deadline.map(|deadline| (deadline - started).max(least * deadline) / turns as f64);
        ChainWatch { control: self, slot, started, allowance, is_hurried: AtomicBool::new(false) }
    }

    /// The watch for what goes before the chains. It stops once their time is up.
    pub fn piloting(&self) -> impl Watch {
        struct Piloting<'a>(ChainWatch<'a>);
        impl Watch for Piloting<'_> {
            fn stopped(&self) -> bool {
                self.0.stopped() || self.0.time_spent() >= 1.0
            }
        }
        Piloting(self.watch(0, 1))
    }

    /// The watch for what follows the chains.
    pub fn closing(&self) -> ChainWatch<'_> {
        ChainWatch { allowance: None, ..self.watch(0, 1) }
    }

    fn progress(&self) -> Progress {
        let mut board = self.board();
        board.stage = board.chains.iter().find_map(|(stage, _)| *stage).or(board.stage);
        let done =
            board.chains.iter().fold(0.0, |sum, (_, done)| sum + done) / board.chains.len().max(1) as f64;
        let (notices, warnings) = (std::mem::take(&mut board.notices), std::mem::take(&mut board.warnings));
        Progress::new(board.stage.unwrap_or(Stage::Preparing), done, notices, warnings)
    }

    fn now(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One chain's view of the [`Control`].
pub(super) struct ChainWatch<'a> {
    control: &'a Control,
    slot: usize,
    started: f64,
    allowance: Option<f64>,
    is_hurried: AtomicBool,
}

impl ChainWatch<'_> {
    /// Whether the clock changed what the chain did.
    pub fn was_hurried(&self) -> bool {
        /// A chain that ends with more of its time spent was being paced by the clock.
        const PACED: f64 = 0.95;
        self.is_hurried.load(Relaxed) || self.time_spent() > PACED
    }

    /// Notes that the chain has ended.
    pub fn end(&self, has_draws: bool) {
        self.control.has_draws.fetch_or(has_draws, Relaxed);
        self.control.board().chains[self.slot] = (None, 1.0);
    }
}

impl Watch for ChainWatch<'_> {
    fn report(&self, stage: schedule::Stage, done: f64) {
        let stage = match stage {
            schedule::Stage::Scouting => Stage::Scouting,
            schedule::Stage::Fitting => Stage::Fitting,
            schedule::Stage::BurningIn => Stage::BurningIn,
            schedule::Stage::Sampling => Stage::Sampling,
        };
        let slot = &mut self.control.board().chains[self.slot];
        *slot = (Some(stage), slot.1.max(done).min(1.0));
    }

    fn stopped(&self) -> bool {
        self.control.is_stopped() || self.control.is_late()
    }

    fn hurry(&self) {
        self.is_hurried.store(true, Relaxed);
    }

    fn time_spent(&self) -> f64 {
        match self.allowance {
            Some(allowance) if allowance > 0.0 => ((self.control.now() - self.started) / allowance).min(1.0),
            Some(_) => 1.0,
            None => 0.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_leaves_time_for_those_queued_behind_it() {
        let control = Control::new(Some(1000.0));
        let allowance = |turns| control.watch(0, turns).allowance.unwrap();
        assert!((allowance(3) / allowance(1) - 1.0 / 3.0).abs() < 0.01);
        assert_eq!(Control::new(None).watch(0, 1).time_spent(), 0.0);
    }

    #[test]
    fn the_clock_stops_no_chain_until_one_has_draws() {
        let control = Control { deadline: Some(-1.0), ..Control::new(None) };
        control.expect_chains(2);
        let (first, second) = (control.watch(0, 1), control.watch(1, 1));
        assert!(!second.stopped() && second.time_spent() == 1.0);
        first.end(true);
        assert!(second.stopped());
    }
}
