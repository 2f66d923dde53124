//! The sparse kernel: a network's outputs and gradient, written once and dispatched at run time.
//!
//! Each node's values for a tile of rows sit in a few vectors, so a link is that many fused multiply-adds
//! and a dead link is nothing at all.

mod backward;
mod compiled;
mod few;
mod forward;
mod lookup;
mod pairs;
mod peak;
mod places;
#[cfg(test)]
mod tests;
mod tile;

use std::{cell::Cell, ops::Range};

use pulp::Arch;

use self::{
    backward::{BySource, GradientPass, Sums},
    forward::ForwardPass,
    lookup::Lookups,
    places::Site,
    tile::{Aligned, Tiled},
};
pub use self::{compiled::Compiled, peak::multiply_adds, places::Places};
use crate::{
    base::{data::Matrix, parallel},
    network::Network,
};

/// Turns a tile's outputs into the slopes of the loss: (rows, outputs, slopes), one run per output.
pub type Slopes<'a> = dyn FnMut(Range<usize>, &[f32], &mut [f32]) + 'a;

/// A shard has at least this many rows, to outweigh handing it over, and there are at most so many shards.
const SHARD_ROWS: usize = 128;
const MOST_SHARDS: usize = 8;

/// The gradient of a loss, laid out as the [`Network`] is.
#[derive(Clone, Debug, Default)]
pub struct Gradient {
    /// One per link.
    pub weights: Vec<f32>,
    /// One per unit.
    pub biases: Vec<f32>,
    /// One per knot.
    pub knots: Vec<f32>,
}

/// The memory that a pass works in.
#[derive(Default)]
struct Scratch {
    /// A tile for each node.
    values: Aligned,
    places: Places,
    sums: Sums,
}

impl Scratch {
    /// Lends this thread's to `pass`. A panic drops it, so it is never found half used.
    fn lend<T>(pass: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static OWN: Cell<Option<Box<Scratch>>> = Cell::default());
        let mut scratch = OWN.take().unwrap_or_default();
        let found = pass(&mut scratch);
        OWN.set(Some(scratch));
        found
    }
}

/// What the passes have worked out about one network.
#[derive(Default)]
pub struct Evaluator {
    arch: Arch,
    sites: Vec<Site>,
    lookups: Lookups,
    by_source: BySource,
    /// Each shard's part of the gradient.
    parts: Vec<Vec<f32>>,
    gradient: Gradient,
}

impl Evaluator {
    /// An evaluator on the widest vectors that this machine has.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes the outputs on `rows` of `x` to `out`, as one run of `rows.len()` per output, on this thread.
    pub fn forward(&mut self, network: &Network, x: &Matrix, rows: Range<usize>, out: &mut [f32]) {
        if few::suffices(self.arch, rows.len()) {
            return few::run(self.arch, (network, None), x, rows, out);
        }
        self.prepare_lookups(network);
        self.run_forward(network, x, rows, out);
    }

    /// The outputs on `rows` of `x`, one column per output. Many rows are run in [shards](parallel::shards).
    pub fn outputs(&mut self, network: &Network, x: &Matrix, rows: Range<usize>) -> Matrix {
        let mut out = Matrix::zeros(rows.len(), network.outputs);
        if rows.len() <= 2 * SHARD_ROWS || !parallel::has_helpers() {
            self.forward(network, x, rows, out.values_mut());
            return out;
        }
        for (own, outputs) in self.on_outputs(network, x, rows.clone(), |own, outputs| (own, outputs)) {
            for (output, run) in outputs.chunks_exact(own.len()).enumerate() {
                out.column_mut(output)[own.start - rows.start..][..own.len()].copy_from_slice(run);
            }
        }
        out
    }

    /// `figure` of each shard of `rows`, given its outputs as [`forward`](Self::forward) lays them out.
    pub fn on_outputs<T: Send>(
        &mut self,
        network: &Network,
        x: &Matrix,
        rows: Range<usize>,
        figure: impl Fn(Range<usize>, Vec<f32>) -> T + Sync,
    ) -> Vec<T> {
        self.prepare_lookups(network);
        // Nothing is summed over links here, so more shards cost little.
        let size = shard_rows(rows.len(), 4 * MOST_SHARDS);
        parallel::shards(rows.clone().step_by(size), |start| {
            let own = start..rows.end.min(start + size);
            let mut outputs = vec![0.0; own.len() * network.outputs];
            self.run_forward(network, x, own.clone(), &mut outputs);
            figure(own, outputs)
        })
    }

    /// Learns the structure of `network`. Call it before [`gradient`](Self::gradient), and again
    /// whenever more than the values change.
    pub fn prepare(&mut self, network: &Network) {
        self.by_source.prepare(network);
    }

    /// The gradient of the loss, summed over the rows of `batch`, on this thread.
    pub fn gradient(
        &mut self,
        network: &Network,
        x: &Matrix,
        batch: &[Range<usize>],
        slopes: &mut Slopes,
    ) -> &Gradient {
        let mut parts = self.begin_gradient(network, 1);
        self.run_gradient(network, x, batch, slopes, &mut parts[0]);
        self.finish_gradient(network, parts)
    }

    /// The same in [shards](parallel::shards), each with slopes of its own that start as a copy of `state`. The shards
    /// depend only on the batch, and are added in order. Also gives the state that each ends in.
    pub fn gradient_in_shards<T: Clone + Send + Sync>(
        &mut self,
        network: &Network,
        x: &Matrix,
        batch: &[Range<usize>],
        state: &T,
        slopes: impl Fn(&mut T, Range<usize>, &[f32], &mut [f32]) + Sync,
    ) -> (&Gradient, Vec<T>) {
        let rows: usize = batch.iter().map(Range::len).sum();
        let size = shard_rows(rows, MOST_SHARDS);
        let mut parts = self.begin_gradient(network, rows.div_ceil(size).max(1));
        let states = parallel::shards(parts.iter_mut().enumerate(), |(at, part)| {
            let (own, mut state) = (slice(batch, at * size..(at + 1) * size), state.clone());
            self.run_gradient(
                network,
                x,
                &own,
                &mut |rows, outputs, out| slopes(&mut state, rows, outputs, out),
                part,
            );
            state
        });
        (self.finish_gradient(network, parts), states)
    }

    fn prepare_lookups(&mut self, network: &Network) {
        self.sites.clear();
        self.lookups.prepare(network, |site| {
            if self.sites.last() != Some(&site) {
                self.sites.push(site);
            }
            self.sites.len() - 1
        });
    }

    fn run_forward(&self, network: &Network, x: &Matrix, rows: Range<usize>, out: &mut [f32]) {
        let (lookups, sites) = (&self.lookups, &self.sites[..]);
        Scratch::lend(|scratch| {
            self.arch.dispatch(Tiled(ForwardPass { network, lookups, sites, x, rows, scratch, out }))
        });
    }

    fn begin_gradient(&mut self, network: &Network, shards: usize) -> Vec<Vec<f32>> {
        self.prepare_lookups(network);
        self.by_source.take_weights(network);
        self.parts.resize_with(shards, Vec::new);
        std::mem::take(&mut self.parts)
    }

    fn run_gradient(
        &self,
        network: &Network,
        x: &Matrix,
        batch: &[Range<usize>],
        slopes: &mut Slopes,
        part: &mut Vec<f32>,
    ) {
        Scratch::lend(|scratch| {
            self.arch.dispatch(Tiled(GradientPass {
                evaluator: self,
                network,
                x,
                batch,
                slopes,
                scratch,
                part,
            }))
        });
    }

    fn finish_gradient(&mut self, network: &Network, mut parts: Vec<Vec<f32>>) -> &Gradient {
        backward::add_up(&mut parts);
        self.by_source.unpack(network, &self.lookups, &parts[0], &mut self.gradient);
        self.parts = parts;
        &self.gradient
    }
}

/// The rows in each of at `most` shards.
fn shard_rows(rows: usize, most: usize) -> usize {
    rows.div_ceil(most).max(1).next_multiple_of(SHARD_ROWS)
}

/// The rows at these `places` among those of `batch`.
fn slice(batch: &[Range<usize>], places: Range<usize>) -> Vec<Range<usize>> {
    let mut before = 0;
    let own = batch.iter().map(|rows| {
        let [start, end] =
            [places.start, places.end].map(|it| rows.start + it.saturating_sub(before).min(rows.len()));
        before += rows.len();
        start..end
    });
    own.filter(|rows| !rows.is_empty()).collect()
}
