//! What every fitting method is given and what it hands back, one independent chain at a time.

use std::ops::Range;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::network::Network;

/// The random generator of a chain.
pub type Random = ChaCha8Rng;

/// Stream number `stream` of `seed`.
pub fn random(seed: u64, stream: u64) -> Random {
    let mut random = Random::seed_from_u64(seed);
    random.set_stream(stream);
    random
}

/// How much work a fit may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// About a fifth of the standard time.
    Quick,
    /// The default.
    #[default]
    Standard,
    /// Several times the standard time.
    Thorough,
}

/// One network from the posterior, or a method's single answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draw {
    /// Only what lies on a path to an output.
    pub network: Network,
    /// Nonzero weights and biases, on a path to an output or not.
    pub links: usize,
    /// N, under the prior of Polson and Ročková.
    pub width_multiplier: Option<usize>,
}

/// What one chain found. It depends only on the data, the settings, the seed and the chain's index.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chain {
    /// Draws that saw every row, in the order drawn. Empty if the chain was stopped before it had any.
    pub draws: Vec<Draw>,
    /// The rows that `unseen` had not seen.
    pub held_out: Range<usize>,
    /// Draws made without the held-out rows, for an honest score and for calibration.
    pub unseen: Vec<Network>,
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
        self.step = self.step.max(due as usize);
        let done = self.step as f64 / self.steps as f64;
        self.step += steps;
        self.watch.report(stage, self.shares.start + length * done.min(1.0));
        (done < 1.0 && !self.watch.stopped()).then_some(done as f32)
    }
}

/// The rows that chain `index` of `chains` leaves out at first: its own fold, of at most a tenth of the rows.
pub fn fold(rows: usize, index: usize, chains: usize) -> Range<usize> {
    const MOST_ROWS: usize = 5000;
    let size = (rows / chains.max(10)).clamp(1, MOST_ROWS);
    (index * size).min(rows)..((index + 1) * size).min(rows)
}
