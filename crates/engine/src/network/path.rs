//! A network along a path that leads from one row to each of some others, a few inputs at a time.
//!
//! What the input nodes give to a unit is a sum, which a step changes by a few terms. So only the links between units
//! are run at every step.

use std::ops::Range;

use super::{InputNode, Network, Rows};
use crate::base::{data::Matrix, simd::vectorised};

/// Step 0 is the start. Each later one takes on some inputs of the row that the path leads to.
pub struct Path {
    start: Matrix,
    /// For each input, the step that takes it on, or `steps` if none does.
    taken: Vec<usize>,
    steps: usize,
}

impl Path {
    /// That from `row` of `x` which takes on each of these runs of inputs in turn.
    pub fn new(x: &Matrix, row: usize, order: impl ExactSizeIterator<Item = Range<usize>>) -> Self {
        let steps = order.len() + 1;
        let mut taken = vec![steps; x.columns()];
        order.zip(1..).for_each(|(inputs, step)| taken[inputs].fill(step));
        Self { start: x.select_rows(&[row]), taken, steps }
    }

    /// How many steps it has, with the start.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// The values of `input` at each step towards these `cells` of it.
    pub(super) fn column(&self, input: usize, cells: &[f32]) -> Vec<f32> {
        let mut column = vec![self.start.column(input)[0]; self.taken[input] * cells.len()];
        (self.taken[input]..self.steps).for_each(|_| column.extend(cells));
        column
    }

    /// Writes the outputs of `network` at each step towards the rows `ends`.
    pub(super) fn run(&self, network: &Network, ends: &Rows, out: &mut [f32]) {
        let (lookups, rest) = (lookups_of(network), rest_of(network));
        let (before, after) = (Rows::all(&self.start).outputs(&lookups), ends.outputs(&lookups));
        let (rows, before) = (ends.count(), before.values());
        let mut sums = Matrix::zeros(self.steps * rows, rest.input_nodes.len());
        let fed = (0..network.biases.len()).filter(|&unit| entries(network, unit).next().is_some());
        vectorised(
            #[inline(always)]
            || {
                for (unit, sums) in fed.zip(sums.values_mut().chunks_exact_mut(self.steps * rows)) {
                    let mut first = 0.0;
                    for (node, weight) in entries(network, unit) {
                        let (step, before) =
                            (self.taken[network.input_nodes[node].input as usize], before[node]);
                        first += weight * before;
                        let changes = sums[step * rows..].iter_mut().zip(after.column(node));
                        changes.for_each(|(change, after)| *change += weight * (after - before));
                    }
                    accumulate(first, sums, rows);
                }
            },
        );
        Rows::all(&sums).run(&rest, out);
    }
}

/// Turns the changes in `sums`, which have a run of `rows` for each step, into totals that begin at `first`.
#[inline(always)]
fn accumulate(first: f32, sums: &mut [f32], rows: usize) {
    const LANES: usize = 16;
    let whole = rows - rows % LANES;
    for row in (0..whole).step_by(LANES) {
        let mut totals = [first; LANES];
        for run in sums.chunks_exact_mut(rows) {
            let run = &mut run[row..][..LANES];
            totals.iter_mut().zip(&*run).for_each(|(total, change)| *total += change);
            run.copy_from_slice(&totals);
        }
    }
    for row in whole..rows {
        let mut total = first;
        for cell in sums[row..].iter_mut().step_by(rows) {
            total += *cell;
            *cell = total;
        }
    }
}

/// The source and the weight of each link into `unit`.
#[inline(always)]
fn links(network: &Network, unit: usize) -> impl Iterator<Item = (usize, f32)> {
    let links = network.links(unit);
    network.sources[links.clone()].iter().map(|&it| it as usize).zip(network.weights[links].iter().copied())
}

/// Those from input nodes.
#[inline(always)]
fn entries(network: &Network, unit: usize) -> impl Iterator<Item = (usize, f32)> {
    links(network, unit).filter(|&(source, _)| source < network.input_nodes.len())
}

/// The network whose outputs are the input nodes of this one.
fn lookups_of(network: &Network) -> Network {
    let (input_nodes, knots) = (network.input_nodes.clone(), network.knots.clone());
    let mut lookups = Network { outputs: input_nodes.len(), input_nodes, knots, ..Network::default() };
    (0..lookups.outputs).for_each(|node| _ = lookups.push_unit(0.0, [(node, 1.0)]));
    lookups
}

/// The same units, with an input for each sum of [`entries`].
fn rest_of(network: &Network) -> Network {
    let &Network { linear, outputs, activation, bound, .. } = network;
    let is_fed = |unit: &usize| entries(network, *unit).next().is_some();
    let (sums, nodes) = ((0..network.biases.len()).filter(is_fed).count(), network.input_nodes.len());
    let input_nodes = (0..sums).map(InputNode::plain).collect();
    let mut rest = Network { input_nodes, linear, outputs, activation, bound, ..Network::default() };
    let mut unused = 0..sums;
    for (unit, &bias) in network.biases.iter().enumerate() {
        let own = is_fed(&unit).then(|| unused.next()).flatten().map(|sum| (sum, 1.0));
        let inner =
            links(network, unit).filter_map(|(it, weight)| Some((it.checked_sub(nodes)? + sums, weight)));
        rest.push_unit(bias, own.into_iter().chain(inner));
    }
    rest
}
