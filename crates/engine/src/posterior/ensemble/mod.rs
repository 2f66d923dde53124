//! Running the draws of a model, be they networks or a kernel in closed form.

mod evaluation;

use std::{borrow::Cow, ops::Range};

pub use self::evaluation::Evaluation;
use super::{
    arc_cosine::KernelModel,
    formula::{Formula, Mode, Part},
    imputation::{Imputation, UNKNOWN},
    limits::Limits,
};
use crate::{
    base::{
        data::{Input, InputKind, Matrix},
        linear::blocks,
        parallel,
    },
    likelihood::{Heads, Likelihood},
    network::{Network, Path, Rows, passes::Compiled},
};

/// How many rows to run at once: enough to fill the SIMD tiles, and few enough to stay in cache.
pub const BLOCK_ROWS: usize = 128;

#[derive(Clone)]
enum Function<'a> {
    Network(Cow<'a, Network>),
    Kernel(&'a KernelModel),
    /// A run for each output, on some rows of the training table alone.
    Known(Range<usize>, &'a [f32]),
}

/// The draws of a model, each a function from inputs to the outputs of the heads. A kernel is one draw.
#[derive(Clone)]
pub struct Ensemble<'a> {
    /// The likelihood of each target.
    pub heads: &'a [Likelihood],
    /// What each input is.
    pub inputs: &'a [Input],
    draws: Vec<Function<'a>>,
    /// The draws, if they are networks that have been prepared.
    compiled: Option<&'a Compiled>,
    /// Those of the first heads.
    limits: Vec<Limits>,
    /// One for each fit that has one.
    formulas: Vec<&'a Formula>,
    /// For each draw that goes through one of them, which that is, and which of its draws this is.
    places: Vec<Option<(usize, usize)>>,
    mode: Mode,
    imputation: Option<&'a Imputation>,
}

impl<'a> Ensemble<'a> {
    /// The ensemble of `networks`, or of a `kernel`.
    pub fn new(
        heads: &'a [Likelihood],
        inputs: &'a [Input],
        networks: impl IntoIterator<Item = &'a Network>,
        kernel: Option<&'a KernelModel>,
    ) -> Self {
        let networks = networks.into_iter().map(|network| Function::Network(Cow::Borrowed(network)));
        Self::of(heads, inputs, networks.chain(kernel.map(Function::Kernel)).collect())
    }

    /// That of draws of which only the `outputs` on these `rows` are known: a column for each output of each draw.
    pub fn known(
        heads: &'a [Likelihood],
        rows: Range<usize>,
        outputs: impl IntoIterator<Item = &'a Matrix>,
    ) -> Self {
        let size = Heads::new(heads).outputs() * rows.len();
        let draws = outputs.into_iter().flat_map(|outputs| outputs.values().chunks_exact(size.max(1)));
        Self::of(heads, &[], draws.map(|draw| Function::Known(rows.clone(), draw)).collect())
    }

    fn of(heads: &'a [Likelihood], inputs: &'a [Input], draws: Vec<Function<'a>>) -> Self {
        let (limits, formulas, places) = (Vec::new(), Vec::new(), vec![None; draws.len()]);
        Self {
            heads,
            inputs,
            draws,
            compiled: None,
            limits,
            formulas,
            places,
            mode: Mode::Whole,
            imputation: None,
        }
    }

    /// The same with its draws from number `first` on going through `formula`.
    pub fn with_formula(mut self, formula: &'a Formula, first: usize) -> Self {
        let own = self.places.iter_mut().skip(first).take(formula.draws);
        own.enumerate().for_each(|(draw, place)| *place = Some((self.formulas.len(), draw)));
        self.formulas.push(formula);
        self
    }

    /// Its draws, repeated to make up those of `formula`, and going through that alone.
    pub fn through(&self, formula: &'a Formula) -> Self {
        let draws = self.draws.iter().cloned().cycle().take(formula.draws).collect();
        Self::of(self.heads, self.inputs, draws).within(self.limits.clone()).with_formula(formula, 0)
    }

    /// The same with these in place of its networks.
    pub fn with_networks(mut self, networks: &'a [Network]) -> Self {
        self.draws
            .iter_mut()
            .zip(networks)
            .for_each(|(draw, network)| *draw = Function::Network(Cow::Borrowed(network)));
        Self { compiled: None, ..self }
    }

    /// The same, given what [`Compiled::new`] made of its [`networks`](Self::networks). That pays where all the draws
    /// run on the same rows.
    pub fn with_compiled(self, compiled: &'a Compiled) -> Self {
        Self { compiled: Some(compiled), ..self }
    }

    /// The same for rows that may have cells that are not known.
    pub fn with_imputation(self, imputation: &'a Imputation) -> Self {
        Self { imputation: Some(imputation), ..self }
    }

    /// `x`, with the last level of each category that is imputed marked as unknown.
    pub fn with_unknown_levels(&self, mut x: Matrix) -> Matrix {
        for (inputs, _) in self.imputation.iter().flat_map(|it| &it.columns) {
            if let InputKind::Level { levels } = self.inputs[inputs.start].kind {
                let cells = x.column_mut(inputs.start).iter_mut();
                cells.filter(|cell| **cell == (levels - 1) as f32).for_each(|cell| *cell = UNKNOWN);
            }
        }
        x
    }

    /// Which of the imputed values `draw` takes, unless it takes none.
    pub fn turn(&self, draw: usize) -> Option<usize> {
        let (formula, own) = self.places[draw]?;
        self.imputation.filter(|_| self.formulas[formula].imputes).map(|it| it.turn(own))
    }

    /// The same with only so much of its formulas.
    pub fn in_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// One for each fit that has one.
    pub fn formulas(&self) -> &[&'a Formula] {
        &self.formulas
    }

    /// Which of them `draw` goes through, and which of that one's draws it is.
    pub fn place(&self, draw: usize) -> Option<(usize, usize)> {
        self.places[draw]
    }

    /// The parts of all its formulas that have a say.
    pub fn parts(&self) -> impl Iterator<Item = &'a Part> {
        self.formulas.iter().flat_map(|formula| self.parts_of(formula))
    }

    fn parts_of(&self, formula: &'a Formula) -> impl Iterator<Item = &'a Part> + use<'a> {
        let mode = self.mode;
        formula.stacks.iter().flat_map(move |stack| {
            (0..stack.parts.len()).filter(move |&at| stack.has_say(at, mode)).map(|at| &*stack.parts[at])
        })
    }

    fn formula(&self, draw: usize) -> Option<&'a Formula> {
        self.places[draw].map(|(formula, _)| self.formulas[formula])
    }

    /// The same with each head's outputs held within its `limits`.
    pub fn within(self, limits: impl IntoIterator<Item = Limits>) -> Self {
        Self { limits: limits.into_iter().collect(), ..self }
    }

    /// Those of the first heads.
    pub fn limits(&self) -> &[Limits] {
        &self.limits
    }

    /// Whether it is safe to run, as one from a file or from a fit that diverged may not be.
    pub fn check(&self) -> Result<(), &'static str> {
        let outputs = Heads::new(self.heads).outputs();
        if !self.formulas.iter().all(|formula| formula.is_valid(self.heads, self.inputs)) {
            return Err("its formula has a part of the wrong size or a number that is not finite");
        }
        self.draws.iter().try_for_each(|draw| match draw {
            Function::Network(network) if network.outputs != outputs || !network.is_valid(self.inputs) => {
                Err("a network has a broken link or a weight that is not finite")
            }
            Function::Kernel(kernel) if self.draws() > 1 || !kernel.is_valid(self.inputs.len(), outputs) => {
                Err("its kernel has the wrong size or a weight that is not finite")
            }
            _ => Ok(()),
        })
    }

    /// The same means and class probabilities, without the parts that only describe the noise.
    pub fn without_noise(mut self) -> Self {
        for draw in &mut self.draws {
            let Function::Network(network) = draw else { continue };
            let network = network.to_mut();
            for output in (0..network.outputs).filter(|&output| !Heads::new(self.heads).moves_mean(output)) {
                let links = network.links(network.biases.len() - network.outputs + output);
                network.weights[links].fill(0.0);
            }
            *network = network.pruned();
        }
        Self { compiled: None, ..self }
    }

    /// At most `most` of its draws, evenly spread.
    pub fn thinned(&self, most: usize) -> Self {
        let kept = thinned(self.draws(), most).into_iter();
        let (draws, places) = kept.map(|draw| (self.draws[draw].clone(), self.places[draw])).unzip();
        Self {
            draws,
            places,
            compiled: None,
            limits: self.limits.clone(),
            formulas: self.formulas.clone(),
            ..*self
        }
    }

    /// The number of draws.
    pub fn draws(&self) -> usize {
        self.draws.len()
    }

    /// The network of `draw`, unless that is a kernel.
    pub fn network(&self, draw: usize) -> Option<&Network> {
        if let Function::Network(network) = &self.draws[draw] { Some(network) } else { None }
    }

    /// Every draw's network. A kernel has none.
    pub fn networks(&self) -> Vec<&Network> {
        (0..self.draws()).filter_map(|draw| self.network(draw)).collect()
    }

    /// What `draw` costs on one row, in links. An input node costs about 8, and an arc cosine 500.
    pub fn cost(&self, draw: usize) -> usize {
        match &self.draws[draw] {
            Function::Network(network) => network.weights.len() + 8 * network.input_nodes.len(),
            Function::Kernel(kernel) => kernel.rows.rows() * (kernel.rows.columns() + 500),
            Function::Known(..) => 0,
        }
    }

    /// What the parts cost on one row, in links. The draws of an [`Evaluation`] pay that once between them.
    pub fn shared_cost(&self) -> usize {
        self.parts().map(Part::cost).sum()
    }

    /// For each of the user's columns, whether any draw reads it.
    pub fn columns_read(&self) -> Vec<bool> {
        let networks = self.networks();
        let mut read = vec![networks.is_empty(); self.inputs.last().map_or(0, |input| input.column + 1)];
        let grids = networks.iter().flat_map(|network| &network.grids).flat_map(|grid| grid.inputs());
        grids.for_each(|input| read[self.inputs[input].column] = true);
        let maps = self.parts().map(Part::network);
        let input_nodes = networks.into_iter().chain(maps).flat_map(|network| &network.input_nodes);
        input_nodes.for_each(|input_node| read[self.inputs[input_node.input as usize].column] = true);
        read
    }

    /// The columns, in order, that `draw` includes for its means, or else for its noise.
    pub fn columns_used(&self, draw: usize, for_mean: bool) -> Vec<usize> {
        let own = match self.network(draw) {
            Some(network) => {
                let heads = Heads::new(self.heads);
                network.columns_used(self.inputs, |it| {
                    if for_mean { heads.moves_mean(it) } else { !heads.is_mean(it) }
                })
            }
            None => (0..self.columns_read().len()).filter(|_| for_mean).collect(),
        };
        union(own, self.columns_proven(draw, None).filter(|_| for_mean))
    }

    /// The columns that the parts of `draw` include for one of several targets or for any, whatever its network does.
    pub fn columns_proven(
        &self,
        draw: usize,
        target: Option<usize>,
    ) -> impl Iterator<Item = usize> + use<'a> {
        let stacks = self.formula(draw).into_iter().flat_map(|formula| formula.stacks.iter().enumerate());
        stacks
            .filter(move |(at, _)| target.is_none_or(|it| it == *at))
            .flat_map(|(_, it)| it.proven.iter().copied())
    }

    /// The columns, in order, on which its means depend: those that it includes, and the others that its parts read.
    pub fn columns_felt(&self, draw: usize) -> Vec<usize> {
        let parts = self.formula(draw).into_iter().flat_map(|formula| self.parts_of(formula));
        union(
            self.columns_used(draw, true),
            parts.flat_map(|part| part.network().columns_used(self.inputs, |_| true)),
        )
    }

    /// The outputs on `rows` of `x`, which are best about [`BLOCK_ROWS`]: a column for each output of each draw.
    pub fn outputs(&self, x: &Matrix, rows: Range<usize>) -> Matrix {
        let (width, at) = (Heads::new(self.heads).outputs(), self.at(x, rows.clone()));
        let mut outputs = Matrix::zeros(rows.len(), self.draws() * width);
        for (draw, own) in outputs.values_mut().chunks_exact_mut(width * rows.len().max(1)).enumerate() {
            at.run(draw, own);
        }
        outputs
    }

    /// The draws on `rows` of `x`, to be run one at a time.
    pub fn at<'e>(&'e self, x: &'e Matrix, rows: Range<usize>) -> Evaluation<'e> {
        Evaluation::new(self, Rows::new(x, rows))
    }

    /// The same at each step of a `path` to those rows.
    pub fn along<'e>(&'e self, path: &'e Path, x: &'e Matrix, range: Range<usize>) -> Evaluation<'e> {
        Evaluation::new(self, Rows { x, range, path: Some(path) })
    }

    /// The average of [`Evaluation::means`] over the draws, as a list of `rows` for each run, on the current pool.
    pub fn averages(&self, x: &Matrix, rows: Range<usize>) -> Vec<Vec<f64>> {
        let of_block = |rows: Range<usize>| self.at(x, rows).average(0..self.draws(), None);
        let runs: usize = self.heads.iter().map(|head| head.classes().max(1)).sum();
        let mut averages = vec![Vec::with_capacity(rows.len()); runs];
        for sums in parallel::map(blocks(rows, 2 * BLOCK_ROWS), of_block) {
            for (all, sums) in averages.iter_mut().zip(sums.chunks_exact(sums.len() / runs)) {
                all.extend(sums);
            }
        }
        averages
    }

    /// [`Evaluation::means`] on all of `x`.
    pub fn means(&self, draw: usize, x: &Matrix, offsets: Option<&[f32]>) -> Vec<f64> {
        self.at(x, 0..x.rows()).means(draw, offsets)
    }
}

fn union(mut columns: Vec<usize>, more: impl Iterator<Item = usize>) -> Vec<usize> {
    columns.extend(more);
    columns.sort_unstable();
    columns.dedup();
    columns
}

/// At most `most` of the numbers below `count`, evenly spread.
pub fn thinned(count: usize, most: usize) -> Vec<usize> {
    let kept = count.min(most);
    (0..kept).map(|step| (2 * step + 1) * count / (2 * kept)).collect()
}
