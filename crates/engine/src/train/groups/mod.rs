//! Effects of groups and of time, added to the outputs that decide a mean. Those of groups are normal, and those of
//! time drift. How far either spreads is learned.
//!
//! Held still, they would pin the network's value on each group and at each time, and a column that is constant within
//! groups, or that drifts, could neither enter nor leave. So between two draws of the effects they *give way* to any
//! rise in the network's mean on a few rows of each cell, the anchors. That is an exact change of variables whatever
//! the share. At the share by which the data outweigh the prior, the network moves as if the effects were integrated out.
//!
//! Partitions that nest give way from the outermost in. With time those are the level that all rows share and then that
//! of each series. Crossed groups give way to their own columns. The others are held still.

mod absorb;
mod band;
mod cells;
mod crossed;
mod draws;
mod drift;
mod field;
mod gradient;
mod independent;
mod losses;
mod process;
mod quadratic;
mod seasonal;
#[cfg(test)]
mod tests;
mod update;
mod volatility;

use std::ops::Range;

pub use self::draws::{complete, spread};
use self::{
    cells::Cells,
    crossed::Crossed,
    field::{Field, Law},
    seasonal::Seasonal,
};
use crate::{
    base::{
        data::{Data, Matrix, Structure, span},
        random::{Random, random},
    },
    likelihood::{Heads, Likelihood},
    network::{
        Network,
        passes::{Evaluator, Gradient},
    },
};

/// Related rows lie side by side, so a batch is made of pieces about this long from all over the table.
const PIECE: usize = 128;

/// The effects in one table, in one chain.
pub(crate) struct GroupEffects<'a> {
    data: &'a Data,
    structure: &'a Structure,
    partitions: Vec<Cells>,
    fields: Vec<Field>,
    /// The partitions that give way, from the outermost in.
    nest: Vec<Tier>,
    crossed: Vec<Crossed>,
    /// See [`Cells::holders`].
    holders: Vec<Option<usize>>,
    seasonals: Vec<Seasonal>,
    is_sampling: bool,
    steps: usize,
    next_update: usize,
    updates: usize,
    /// How many draws it has been added to.
    draws: u64,
    pieces: Vec<Range<usize>>,
    anchors: Matrix,
    evaluator: Evaluator,
    gradient: Gradient,
    random: Random,
}

/// A partition that gives way.
struct Tier {
    cells: usize,
    blocks: Vec<Range<usize>>,
    /// Its field on each output that decides a mean.
    fields: Vec<usize>,
}

/// For each tier, some runs of whole blocks, in order.
type Touched = Vec<Vec<Range<usize>>>;

impl<'a> GroupEffects<'a> {
    /// Effects of zero, if `data` has groups or time.
    pub(crate) fn new(data: &'a Data, heads: &[Likelihood]) -> Option<Self> {
        let structure = data.structure()?;
        let mut partitions = Cells::all(data, structure);
        let means = || {
            Heads::new(heads)
                .iter()
                .flat_map(|head| head.means.clone().map(move |it| (head.clone(), it)))
                .enumerate()
        };
        let (mut fields, count) = (Vec::new(), means().count());
        for partition in partitions.iter().enumerate() {
            fields.extend(
                means().map(|(mean, (head, output))| Field::on(data, partition, &head, (mean, output))),
            );
        }
        let mut tier = |at: usize| {
            let (cells, own) = (&partitions[at], at * count..(at + 1) * count);
            let (blocks, zeros) = (cells.blocks(), vec![0.0; cells.count()]);
            fields[own.clone()]
                .iter_mut()
                .for_each(|field| field.pin((cells, &blocks), zeros.clone(), zeros.clone()));
            Tier { cells: at, blocks, fields: own.collect() }
        };
        let (nested, holders) = (Cells::nest(&partitions, structure), Cells::holders(&partitions, data));
        let nest: Vec<Tier> = nested.iter().copied().map(&mut tier).collect();
        let cross = |at: usize| {
            let own = (0..holders.len()).filter(|&column| holders[column] == Some(at));
            let inputs: Vec<usize> = own.flat_map(|column| span(&data.inputs, column)).collect();
            (!inputs.is_empty()).then(|| Crossed {
                cells: at,
                fields: tier(at).fields,
                inputs,
                touched: Vec::new(),
            })
        };
        let crossed = (0..partitions.len()).filter(|at| !nested.contains(at)).filter_map(cross).collect();
        let series = structure.time.as_ref().and(nest.last()).map(|tier| &tier.fields);
        if let Some((series, &grouping)) = series.zip(structure.groupings.last()) {
            for (mean, (head, _)) in means().filter(|(_, (head, output))| *output == head.means.start) {
                let Law::Drift(drift) = &fields[series[mean]].law else { continue };
                let sizes = drift.sizes.iter().map(|&size| size as f32).collect();
                fields.extend(Field::on_noise(partitions.len(), (&head, mean), sizes));
            }
            partitions.push(Cells::new(data, Some(grouping), None, None));
        }
        Some(Self {
            data,
            structure,
            seasonals: Seasonal::all(&partitions),
            partitions,
            fields,
            nest,
            crossed,
            holders,
            is_sampling: false,
            steps: 0,
            next_update: 0,
            updates: 0,
            draws: 0,
            pieces: Vec::new(),
            anchors: Matrix::default(),
            evaluator: Evaluator::new(),
            gradient: Gradient::default(),
            random: random(structure.seed, 0),
        })
    }

    /// From now on the spreads of groups are learned, and every update has the posterior as its target.
    pub(crate) fn start_sampling(&mut self) {
        (self.is_sampling, self.steps, self.next_update) = (true, 0, 0);
    }

    /// See [`Evaluator::prepare`].
    pub(crate) fn prepare(&mut self, network: &Network) {
        self.evaluator.prepare(network);
    }

    /// The curvature that an intercept would have if the effects did not give way to it.
    pub(crate) fn information(&self) -> f32 {
        let fields = self.nest.iter().take(1).flat_map(|tier| &tier.fields);
        fields.map(|&field| self.fields[field].information.iter().sum()).fold(0.0, f32::max)
    }

    /// Brings the effects on `rows` into line with `network`.
    pub(crate) fn follow(&mut self, network: &Network, rows: Range<usize>) {
        let touched = self.touch(&[rows]);
        self.anchor(network, &touched);
    }

    /// Adds the effects, as last followed, to `outputs`. Each run of those starts with `rows`.
    pub(crate) fn shift(&self, rows: Range<usize>, outputs: &mut [f32], stride: usize) {
        self.fields
            .iter()
            .for_each(|it| it.shift(&self.partitions[it.cells].owners[rows.clone()], outputs, stride));
    }

    /// The share of `rows` in the negative log prior of the effects that give way, as last followed.
    pub(crate) fn penalty(&self, rows: Range<usize>) -> f64 {
        let of_field = |field: &Field| {
            let cells = &self.partitions[field.cells];
            let of_cell = |own: &[u32]| {
                own.len() as f64 / cells.sizes[own[0] as usize] as f64 * field.penalty(own[0] as usize)
            };
            cells.owners[rows.clone()].chunk_by(u32::eq).map(of_cell).sum::<f64>()
        };
        self.fields.iter().filter(|field| field.pin.is_some()).map(of_field).sum()
    }

    /// Lets the effects give way to a `change` on each row in output number `mean` of those that decide a mean. Gives
    /// the changes in their [`innovations`](Self::innovations).
    pub(crate) fn foresee(&self, mean: usize, change: &mut [f32]) -> Vec<f32> {
        let taken: Vec<_> =
            self.crossed.iter().map(|it| Crossed::take(&self.partitions[it.cells], change)).collect();
        let of_tier = |tier: &Tier| {
            let cells = &self.partitions[tier.cells];
            let rise = |cell: usize| {
                cells.anchors(cell).map(|row| change[row]).sum::<f32>() / cells.anchors(cell).len() as f32
            };
            let (moves, innovations) =
                self.fields[tier.fields[mean]].foresee(&(0..cells.count()).map(rise).collect::<Vec<_>>());
            change.iter_mut().zip(&cells.owners).for_each(|(it, &cell)| *it += moves[cell as usize]);
            innovations
        };
        let mut innovations: Vec<f32> = self.nest.iter().flat_map(of_tier).collect();
        for (crossed, rises) in self.crossed.iter().zip(taken) {
            let (moves, own) = self.fields[crossed.fields[mean]].foresee(&rises);
            let rows = change.iter_mut().zip(&self.partitions[crossed.cells].owners);
            rows.for_each(|(it, &cell)| *it += rises[cell as usize] + moves[cell as usize]);
            innovations.extend(own);
        }
        innovations
    }

    /// Numbers that are standard normal under the prior of the effects that give way on that output. Those of nested
    /// groups that are `left_out` are `None`.
    pub(crate) fn innovations(&self, mean: usize, left_out: &Range<usize>) -> Vec<Option<f32>> {
        let of_field = |field: usize, left_out: &Range<usize>| -> Vec<_> {
            let field = &self.fields[field];
            match &field.law {
                Law::Independent(law) => {
                    let groups = field.effects.iter().zip(&self.partitions[field.cells].firsts);
                    groups
                        .map(|(effect, first)| (!left_out.contains(first)).then(|| effect / law.spread))
                        .collect()
                }
                Law::Drift(drift) => {
                    let states = field.states(drift);
                    drift.innovations.iter().map(|it| Some(it.of(&states) as f32)).collect()
                }
            }
        };
        let nested = self.nest.iter().flat_map(|tier| of_field(tier.fields[mean], left_out));
        nested.chain(self.crossed.iter().flat_map(|it| of_field(it.fields[mean], &(0..0)))).collect()
    }

    /// Notes the crossed groups that have rows in a `batch`. Gives the innermost blocks that do, and the outer ones that
    /// those depend on.
    fn touch(&mut self, batch: &[Range<usize>]) -> Touched {
        self.crossed.iter_mut().for_each(|it| it.touch(&self.partitions[it.cells], batch));
        let mut touched = vec![Vec::<Range<usize>>::new(); self.nest.len()];
        for (at, Tier { cells, blocks, .. }) in self.nest.iter().enumerate().rev() {
            let block = |cell: usize| blocks.partition_point(|block| block.end <= cell);
            let owner = |row: usize| block(self.partitions[*cells].owners[row] as usize);
            let mut found: Vec<usize> = match touched.get(at + 1) {
                None => batch
                    .iter()
                    .filter(|rows| !rows.is_empty())
                    .flat_map(|rows| owner(rows.start)..=owner(rows.end - 1))
                    .collect(),
                Some(runs) => {
                    runs.iter().cloned().flatten().map(|cell| block(self.parent(at + 1, cell))).collect()
                }
            };
            found.dedup();
            found.sort_unstable();
            found.dedup();
            let runs = found.chunk_by(|a, b| a + 1 == *b);
            touched[at] = runs.map(|run| blocks[run[0]].start..blocks[run[run.len() - 1]].end).collect();
        }
        touched
    }

    /// The cell of the tier before number `tier` that holds `cell`.
    fn parent(&self, tier: usize, cell: usize) -> usize {
        let [outer, inner] = [tier - 1, tier].map(|it| &self.partitions[self.nest[it].cells]);
        outer.owners[inner.firsts[cell]] as usize
    }

    /// Runs `network` on the anchors of the crossed groups and then of the `touched` cells, whose effects give way. Gives
    /// its outputs there.
    fn anchor(&mut self, network: &Network, touched: &Touched) -> Matrix {
        let (mut rows, mut donors) = (Vec::new(), Vec::new());
        for (at, crossed) in self.crossed.iter().enumerate() {
            for [own, base] in crossed.anchors(&self.partitions[crossed.cells]) {
                rows.push(base);
                donors.push((at, own));
            }
        }
        for (tier, runs) in self.nest.iter().zip(touched) {
            rows.extend(
                runs.iter().cloned().flatten().flat_map(|cell| self.partitions[tier.cells].anchors(cell)),
            );
        }
        if self.anchors.rows() < rows.len() {
            self.anchors = Matrix::zeros(rows.len().next_multiple_of(PIECE), self.data.x.columns());
        }
        for nodes in network.input_nodes.chunk_by(|a, b| a.input == b.input) {
            let input = nodes[0].input as usize;
            let (cells, anchors) = (self.data.x.column(input), self.anchors.column_mut(input));
            if let Some(holder) = self.crossed.iter().position(|it| it.inputs.contains(&input)) {
                anchors.fill(cells[0]);
                let own = anchors.iter_mut().zip(&donors).filter(|(_, donor)| donor.0 == holder);
                own.for_each(|(cell, donor)| *cell = cells[donor.1]);
            } else {
                anchors.iter_mut().zip(&rows).for_each(|(cell, &row)| *cell = cells[row]);
            }
        }
        let outputs = self.evaluator.outputs(network, &self.anchors, 0..rows.len());
        for mean in 0..self.nest.first().map_or(0, |tier| tier.fields.len()) {
            let mut outputs = outputs.column(self.fields[self.nest[0].fields[mean]].direction[0].0);
            self.crossed.iter().for_each(|it| it.follow(&mut self.fields[it.fields[mean]], &mut outputs));
            let mut outputs = outputs.iter();
            for (at, runs) in touched.iter().enumerate() {
                let (cells, field) = (&self.partitions[self.nest[at].cells], self.nest[at].fields[mean]);
                for run in runs {
                    for cell in run.clone() {
                        let count = cells.anchors(cell).len();
                        let value = outputs.by_ref().take(count).sum::<f32>() / count as f32;
                        let of_outer = |tier: &Tier| {
                            let holder = self.partitions[tier.cells].owners[cells.firsts[cell]] as usize;
                            self.fields[tier.fields[mean]].pinned().moves[holder] as f32
                        };
                        let outer: f32 = self.nest[..at].iter().map(of_outer).sum();
                        let pin = self.fields[field].pinned_mut();
                        (pin.means[cell], pin.rises[cell]) = (value, value - pin.origins[cell] + outer);
                    }
                    self.fields[field].give_way(run);
                }
            }
        }
        outputs
    }
}
