//! An effect for each group of rows, added to the outputs that decide a mean. The effects are normal, with a spread
//! that is learned.
//!
//! Held still, they would pin the network's value on each group, and a column that is constant within groups could
//! neither enter nor leave. So what a chain holds still is each group's *level*: its effect, plus a share of the
//! network's mean on a few of its rows, the anchors. That is an exact change of variables whatever the share. At the
//! share by which the data outweigh the prior, the network moves as if the effects were integrated out.

mod draws;
#[cfg(test)]
mod tests;
mod update;

use std::ops::Range;

use rand::seq::SliceRandom;

pub use self::draws::{complete, spread};
use crate::{
    base::{
        data::{Data, GroupInput, Matrix, Related, Relation},
        linear::blocks,
        random::{Random, random},
    },
    likelihood::{Heads, Likelihood, Link, Sample},
    network::{
        Network,
        passes::{Evaluator, Gradient, Slopes},
    },
};

/// A group has an anchor for every so many rows, and at most so many anchors.
const ANCHORS: usize = 4;
/// A group's rows lie side by side, so a batch is made of pieces this long from all over the table.
const PIECE: usize = 128;
/// The steps between updates, for each [`UPDATED_ROWS`] of the table: an update reads every row.
const STEPS: usize = 10;
const UPDATED_ROWS: usize = 2000;

/// The effects of the groups of one table, in one chain.
pub(crate) struct GroupEffects<'a> {
    data: &'a Data,
    cuts: &'a [usize],
    input: GroupInput,
    /// The group of each row.
    owners: Vec<u32>,
    /// One for each output that decides a mean.
    parts: Vec<Part>,
    /// Until the sampler starts, the spreads stay wide. A network that has learned the groups by heart would shrink
    /// them, and that in turn would keep it from forgetting.
    is_sampling: bool,
    steps: usize,
    next_update: usize,
    updates: usize,
    pieces: Vec<Range<usize>>,
    anchors: Matrix,
    evaluator: Evaluator,
    gradient: Gradient,
    random: Random,
}

/// The effects on one output.
struct Part {
    output: usize,
    /// The mean of the spread's exponential prior.
    scale: f32,
    spread: f32,
    groups: Vec<Group>,
}

#[derive(Clone, Copy, Default)]
struct Group {
    level: f32,
    share: f32,
    /// The network's mean on the anchors, when it was last followed.
    anchored: f32,
    /// The running mean of the loss's curvature in the effect.
    information: f32,
}

impl Group {
    fn effect(&self) -> f32 {
        self.level - self.share * self.anchored
    }
}

/// How one group's effect on one output answers to the network.
pub(crate) struct Pin {
    pub(crate) rows: Range<usize>,
    pub(crate) anchors: Range<usize>,
    /// The effect falls by this share of any rise in the network's mean on the anchors.
    pub(crate) share: f32,
    pub(crate) effect: f32,
    /// That of the effect's prior.
    pub(crate) precision: f32,
}

impl<'a> GroupEffects<'a> {
    /// Effects of zero, if `data` has groups.
    pub(crate) fn new(data: &'a Data, heads: &[Likelihood]) -> Option<Self> {
        let &Related { ref cuts, by: Relation::Group(input) } = data.related.as_ref()? else { return None };
        let mut parts = Vec::new();
        for head in Heads::new(heads).iter() {
            let sample = Sample { data, target: head.target };
            let mean = sample.mean(|y, _| y);
            let is_number = head.likelihood.link() == Link::Identity;
            let scale =
                if is_number { sample.mean(|y, _| (y - mean).powi(2)).sqrt().max(1e-6) as f32 } else { 1.0 };
            let groups = vec![Group::default(); cuts.len() - 1];
            parts.extend(head.means.map(|output| Part {
                output,
                scale,
                spread: scale,
                groups: groups.clone(),
            }));
        }
        let of_group = |(ends, group): (&[usize], u32)| std::iter::repeat_n(group, ends[1] - ends[0]);
        Some(Self {
            data,
            cuts,
            input,
            owners: cuts.windows(2).zip(0..).flat_map(of_group).collect(),
            parts,
            is_sampling: false,
            steps: 0,
            next_update: 0,
            updates: 0,
            pieces: Vec::new(),
            anchors: Matrix::default(),
            evaluator: Evaluator::new(),
            gradient: Gradient::default(),
            random: random(input.seed, 0),
        })
    }

    /// From now on the spreads are learned, and every update has the posterior as its target.
    pub(crate) fn start_sampling(&mut self) {
        (self.is_sampling, self.next_update) = (true, self.steps);
    }

    /// See [`Evaluator::prepare`].
    pub(crate) fn prepare(&mut self, network: &Network) {
        self.evaluator.prepare(network);
    }

    /// Brings the effects on `rows` into line with `network`.
    pub(crate) fn follow(&mut self, network: &Network, rows: Range<usize>) {
        for groups in blocks(self.touched(&rows), PIECE) {
            self.anchor(network, &groups.collect::<Vec<_>>());
        }
    }

    /// Adds the effects, as last followed, to `outputs`. Each run of those starts with `rows`.
    pub(crate) fn shift(&self, rows: Range<usize>, outputs: &mut [f32], stride: usize) {
        shift(&self.parts, &self.owners[rows], outputs, stride);
    }

    /// The share of `rows` in the negative log prior of the effects, as last followed. With Laplace's term for
    /// their uncertainty, this and the rows' loss make about the loss with the effects integrated out.
    pub(crate) fn penalty(&self, rows: Range<usize>) -> f64 {
        let of_group = |group: usize| {
            let own = self.rows_of(group);
            let share = (own.end.min(rows.end) - own.start.max(rows.start)) as f64 / own.len() as f64;
            let of_part = |part: &Part| {
                let (group, variance) = (part.groups[group], f64::from(part.spread).powi(2));
                f64::from(group.effect()).powi(2) / variance
                    + (variance * f64::from(group.information)).ln_1p()
            };
            0.5 * share * self.parts.iter().map(of_part).sum::<f64>()
        };
        self.touched(&rows).map(of_group).sum()
    }

    /// Each group's pin on output number `mean` of those that decide a mean.
    pub(crate) fn pins(&self, mean: usize) -> impl Iterator<Item = Pin> {
        let part = &self.parts[mean];
        part.groups.iter().enumerate().map(|(at, group)| Pin {
            rows: self.rows_of(at),
            anchors: self.anchors_of(at),
            share: group.share,
            effect: group.effect(),
            precision: part.spread.powi(-2),
        })
    }

    /// The gradient of the loss and the penalty of `size` of the rows `in_use`, with the levels held still. Every
    /// few calls it first draws the effects anew.
    pub(crate) fn gradient(
        &mut self,
        (network, heads): (&Network, &[Likelihood]),
        in_use: Range<usize>,
        size: usize,
        slopes: &mut Slopes,
    ) -> &Gradient {
        if self.steps >= self.next_update {
            self.update(network, heads, &in_use);
            let usual = STEPS * self.data.rows().div_ceil(UPDATED_ROWS);
            self.next_update = self.steps + usual.min(STEPS + self.steps / 4);
        }
        self.steps += 1;
        let batch = self.batch(in_use, size);
        let mut groups: Vec<usize> = batch.iter().flat_map(|rows| self.touched(rows)).collect();
        groups.sort_unstable();
        groups.dedup();
        let anchored = self.anchor(network, &groups);

        // For each part and each of `groups`, the slope in its effect.
        let (mut pulls, mut shifted) = (vec![0.0; self.parts.len() * groups.len()], Vec::new());
        let Self { data, cuts, ref owners, ref parts, .. } = *self;
        let on_rows = &mut |rows: Range<usize>, outputs: &[f32], found: &mut [f32]| {
            let (stride, owners) = (outputs.len() / network.outputs, &owners[rows.clone()]);
            shifted.clear();
            shifted.extend_from_slice(outputs);
            shift(parts, owners, &mut shifted, stride);
            slopes(rows, &shifted, found);
            let first = groups.partition_point(|&group| group < owners[0] as usize);
            for (part, pulls) in parts.iter().zip(pulls.chunks_exact_mut(groups.len())) {
                let mut found = found[part.output * stride..].iter();
                for (own, pull) in owners.chunk_by(u32::eq).zip(&mut pulls[first..]) {
                    let group = own[0] as usize;
                    let share = own.len() as f32 / (cuts[group + 1] - cuts[group]) as f32;
                    *pull += found.by_ref().take(own.len()).sum::<f32>()
                        + share * part.groups[group].effect() / part.spread.powi(2);
                }
            }
        };
        let direct = self.evaluator.gradient(network, &data.x, &batch, on_rows);
        let Gradient { weights, biases, knots } = &mut self.gradient;
        let mut sums = [weights, biases, knots];
        for (sums, own) in sums.iter_mut().zip([&direct.weights, &direct.biases, &direct.knots]) {
            sums.clone_from(own);
        }

        let on_anchors = &mut |anchors: Range<usize>, outputs: &[f32], found: &mut [f32]| {
            let stride = outputs.len() / network.outputs;
            found.fill(0.0);
            for (part, pulls) in parts.iter().zip(pulls.chunks_exact(groups.len())) {
                for (slope, &(at, weight)) in
                    found[part.output * stride..].iter_mut().zip(&anchored[anchors.clone()])
                {
                    *slope = -weight * part.groups[groups[at]].share * pulls[at];
                }
            }
        };
        let all = 0..anchored.len();
        let through = self.evaluator.gradient(network, &self.anchors, std::slice::from_ref(&all), on_anchors);
        let times = size as f32 / batch.iter().map(Range::len).sum::<usize>() as f32;
        for (sums, own) in sums.into_iter().zip([&through.weights, &through.biases, &through.knots]) {
            sums.iter_mut().zip(own).for_each(|(sum, own)| *sum = times * (*sum + own));
        }
        &self.gradient
    }

    /// About `size` of the rows `in_use`, which may wrap around the end of the table.
    fn batch(&mut self, in_use: Range<usize>, size: usize) -> Vec<Range<usize>> {
        let stretches = self.data.unwrapped(&in_use);
        if size >= in_use.len() {
            return stretches.into_iter().filter(|rows| !rows.is_empty()).collect();
        }
        let (mut batch, mut rows) = (Vec::new(), 0);
        while rows + PIECE / 2 < size || rows == 0 {
            match self.pieces.pop() {
                Some(piece) if stretches.iter().any(|it| it.start <= piece.start && piece.end <= it.end) => {
                    rows += piece.len();
                    batch.push(piece);
                }
                Some(_) => {}
                None => {
                    self.pieces = stretches.iter().flat_map(|rows| blocks(rows.clone(), PIECE)).collect();
                    self.pieces.shuffle(&mut self.random);
                }
            }
        }
        batch
    }

    /// Gathers the anchors of `groups` and runs `network` on them. Gives each anchor's place among `groups`, and its
    /// weight in that group's mean.
    fn anchor(&mut self, network: &Network, groups: &[usize]) -> Vec<(usize, f32)> {
        let (mut rows, mut anchored) = (Vec::new(), Vec::new());
        for (at, &group) in groups.iter().enumerate() {
            let own = self.anchors_of(group);
            anchored.extend(own.clone().map(|_| (at, 1.0 / own.len() as f32)));
            rows.extend(own);
        }
        if self.anchors.rows() < rows.len() {
            self.anchors = Matrix::zeros(rows.len().next_multiple_of(PIECE), self.data.x.columns());
        }
        for nodes in network.input_nodes.chunk_by(|a, b| a.input == b.input) {
            let input = nodes[0].input as usize;
            let cells = self.data.x.column(input);
            self.anchors.column_mut(input).iter_mut().zip(&rows).for_each(|(cell, &row)| *cell = cells[row]);
        }
        let outputs = self.evaluator.outputs(network, &self.anchors, 0..rows.len());
        for part in &mut self.parts {
            groups.iter().for_each(|&group| part.groups[group].anchored = 0.0);
            for (&(at, weight), output) in anchored.iter().zip(outputs.column(part.output)) {
                part.groups[groups[at]].anchored += weight * output;
            }
        }
        anchored
    }

    fn touched(&self, rows: &Range<usize>) -> Range<usize> {
        if rows.is_empty() {
            0..0
        } else {
            self.owners[rows.start] as usize..self.owners[rows.end - 1] as usize + 1
        }
    }

    fn rows_of(&self, group: usize) -> Range<usize> {
        self.cuts[group]..self.cuts[group + 1]
    }

    fn anchors_of(&self, group: usize) -> Range<usize> {
        let rows = self.rows_of(group);
        rows.start..rows.start + rows.len().div_ceil(ANCHORS).min(ANCHORS)
    }
}

fn shift(parts: &[Part], owners: &[u32], outputs: &mut [f32], stride: usize) {
    for part in parts {
        for (output, &group) in outputs[part.output * stride..].iter_mut().zip(owners) {
            *output += part.groups[group as usize].effect();
        }
    }
}
