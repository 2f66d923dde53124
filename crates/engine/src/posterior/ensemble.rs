//! Running the draws of a model, be they networks or a kernel in closed form.

use std::{borrow::Cow, cell::RefCell, ops::Range, sync::OnceLock};

use super::{
    arc_cosine::KernelModel,
    limits::Limits,
    process::{Process, Shared},
};
use crate::{
    base::{
        data::{Input, Matrix},
        linear::{add_scaled, blocks},
        parallel,
    },
    likelihood::{Heads, Likelihood, Link},
    network::{
        Network,
        passes::{Compiled, Evaluator, Places},
    },
};

/// How many rows to run at once: enough to fill the SIMD tiles, and few enough to stay in cache.
pub const BLOCK_ROWS: usize = 128;

thread_local! {
    /// A forward pass never yields to another task, so one evaluator serves a thread.
    static EVALUATOR: RefCell<Evaluator> = RefCell::default();
}

#[derive(Clone)]
enum Function<'a> {
    Network(Cow<'a, Network>),
    Kernel(&'a KernelModel),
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
    /// The kernel parts: one for each fit that has one.
    processes: Vec<&'a Process>,
    /// For each draw that is blended with one of them, which that is, and which of its draws this is.
    blended: Vec<Option<(usize, usize)>>,
    /// Whether the draws carry the uncertainty of the kernel parts.
    has_waves: bool,
}

/// An ensemble on some rows. Its draws share the work of the kernel parts.
pub struct Evaluation<'a> {
    ensemble: &'a Ensemble<'a>,
    x: &'a Matrix,
    rows: Range<usize>,
    places: Option<Places>,
    fields: Vec<OnceLock<Shared>>,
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
        let draws: Vec<Function> = networks.chain(kernel.map(Function::Kernel)).collect();
        let (limits, processes, blended) = (Vec::new(), Vec::new(), vec![None; draws.len()]);
        Self { heads, inputs, draws, compiled: None, limits, processes, blended, has_waves: true }
    }

    /// The same with `process` blended into its draws, from number `first` on.
    pub fn with_process(mut self, process: &'a Process, first: usize) -> Self {
        let own = self.blended.iter_mut().skip(first).take(process.blending.draws);
        own.enumerate().for_each(|(draw, blended)| *blended = Some((self.processes.len(), draw)));
        self.processes.push(process);
        self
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

    /// The networks alone.
    pub fn without_processes(self) -> Self {
        Self { processes: Vec::new(), blended: vec![None; self.draws()], ..self }
    }

    /// The same average, from draws that leave out the uncertainty of the kernel parts.
    pub fn without_waves(self) -> Self {
        Self { has_waves: false, ..self }
    }

    /// The kernel parts.
    pub fn processes(&self) -> &[&'a Process] {
        &self.processes
    }

    /// Which of them `draw` is blended with, and which of that one's draws it is.
    pub fn blended(&self, draw: usize) -> Option<(usize, usize)> {
        self.blended[draw]
    }

    fn process(&self, draw: usize) -> Option<&'a Process> {
        self.blended[draw].map(|(process, _)| self.processes[process])
    }

    /// The same with each head's outputs held within its `limits`.
    pub fn within(self, limits: impl IntoIterator<Item = Limits>) -> Self {
        Self { limits: limits.into_iter().collect(), ..self }
    }

    /// Whether it is safe to run, as one from a file or from a fit that diverged may not be.
    pub fn check(&self) -> Result<(), &'static str> {
        let outputs = Heads::new(self.heads).outputs();
        if !self.processes.iter().all(|process| process.is_valid(self.heads, self.inputs)) {
            return Err("its kernel part has the wrong size or a number that is not finite");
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
        let (draws, blended) = kept.map(|draw| (self.draws[draw].clone(), self.blended[draw])).unzip();
        Self {
            draws,
            blended,
            compiled: None,
            limits: self.limits.clone(),
            processes: self.processes.clone(),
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
        }
    }

    /// What the kernel parts cost on one row, in links. The draws of an [`Evaluation`] pay that once between them.
    pub fn shared_cost(&self) -> usize {
        self.processes.iter().map(|process| process.kriging.cost()).sum()
    }

    /// For each of the user's columns, whether any draw reads it.
    pub fn columns_read(&self) -> Vec<bool> {
        let networks = self.networks();
        let mut read = vec![networks.is_empty(); self.inputs.last().map_or(0, |input| input.column + 1)];
        let maps = self.processes.iter().map(|process| &process.kriging.observations().metric.map);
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
        union(own, for_mean.then(|| self.columns_proven(draw).to_vec()))
    }

    /// The columns that the kernel part of `draw` includes, whatever its network does.
    pub fn columns_proven(&self, draw: usize) -> &'a [usize] {
        self.process(draw).map_or(&[], |process| &process.blending.proven)
    }

    /// The columns, in order, on which its means depend: those, and the others that its kernel part reads.
    pub fn columns_felt(&self, draw: usize) -> Vec<usize> {
        union(
            self.columns_used(draw, true),
            self.process(draw).map(|process| process.kriging.columns(self.inputs)),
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
        Evaluation {
            ensemble: self,
            x,
            places: self.compiled.map(|compiled| compiled.locate(x, rows.clone())),
            rows,
            fields: self.processes.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    /// The average of [`Evaluation::means`] over the draws, as a list of `rows` for each run, on the current pool.
    pub fn averages(&self, x: &Matrix, rows: Range<usize>) -> Vec<Vec<f64>> {
        let of_block = |rows: Range<usize>| {
            let at = self.at(x, rows);
            let mut sums = at.means(0, None);
            (1..self.draws()).for_each(|draw| add_scaled(&mut sums, 1.0, &at.means(draw, None)));
            sums
        };
        let runs: usize = self.heads.iter().map(|head| head.classes().max(1)).sum();
        let mut averages = vec![Vec::with_capacity(rows.len()); runs];
        for sums in parallel::map(blocks(rows, 2 * BLOCK_ROWS), of_block) {
            for (all, sums) in averages.iter_mut().zip(sums.chunks_exact(sums.len() / runs)) {
                all.extend(sums.iter().map(|sum| sum / self.draws() as f64));
            }
        }
        averages
    }

    /// [`Evaluation::means`] on all of `x`.
    pub fn means(&self, draw: usize, x: &Matrix, offsets: Option<&[f32]>) -> Vec<f64> {
        self.at(x, 0..x.rows()).means(draw, offsets)
    }
}

impl Evaluation<'_> {
    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// `draw`'s mean of each target, or its probability of each class: for each a run over the rows.
    pub fn means(&self, draw: usize, offsets: Option<&[f32]>) -> Vec<f64> {
        let (rows, heads) = (self.rows.len(), self.ensemble.heads);
        let mut outputs = Matrix::zeros(rows, Heads::new(heads).outputs());
        self.run(draw, outputs.values_mut());
        let (mut means, mut first) = (Vec::new(), 0);
        for head in heads {
            let (mut own, mut of_row) = (vec![0.0; head.outputs()], vec![0.0; head.classes().max(1)]);
            let (start, read) =
                (means.len(), if head.link().reads_noise() { head.outputs() } else { head.mean_outputs() });
            means.resize(start + of_row.len() * rows, 0.0);
            for row in 0..rows {
                (0..read).for_each(|output| own[output] = outputs.column(first + output)[row].into());
                let offset = offsets.map_or(0.0, |offsets| offsets[row].into());
                if head.is_classes() {
                    own[0] += if head.link() == Link::Logit { offset } else { 0.0 };
                    head.probabilities(&own, &mut of_row);
                } else {
                    of_row[0] = head.mean(&own, offset);
                }
                of_row.iter().enumerate().for_each(|(run, &mean)| means[start + run * rows + row] = mean);
            }
            first += head.outputs();
        }
        means
    }

    /// A run over the rows for each of these `outputs`, with its average over the draws.
    pub fn average(&self, outputs: &[usize]) -> Vec<f64> {
        let (rows, draws) = (self.rows.len(), self.ensemble.draws());
        let mut own = Matrix::zeros(rows, Heads::new(self.ensemble.heads).outputs());
        let mut sums = vec![0.0; outputs.len() * rows];
        for draw in 0..draws {
            self.run(draw, own.values_mut());
            for (run, &output) in sums.chunks_exact_mut(rows).zip(outputs) {
                run.iter_mut().zip(own.column(output)).for_each(|(sum, &value)| *sum += f64::from(value));
            }
        }
        sums.into_iter().map(|sum| sum / draws as f64).collect()
    }

    fn run(&self, draw: usize, out: &mut [f32]) {
        let (Self { ensemble, x, .. }, rows) = (self, || self.rows.clone());
        match &ensemble.draws[draw] {
            Function::Network(network) => match ensemble.compiled.zip(self.places.as_ref()) {
                Some((compiled, places)) => compiled.forward((draw, network), x, (rows(), places), out),
                None => EVALUATOR.with_borrow_mut(|it| it.forward(network, x, rows(), out)),
            },
            Function::Kernel(kernel) => out.copy_from_slice(kernel.outputs(x, rows()).values()),
        }
        if let Some((at, own)) = ensemble.blended[draw] {
            let (process, has_waves) = (ensemble.processes[at], ensemble.has_waves);
            let field = self.fields[at].get_or_init(|| process.at(x, rows()));
            process.apply(own, field, has_waves, out);
        }
        for (head, limits) in Heads::new(ensemble.heads).iter().zip(&ensemble.limits) {
            limits.apply(&head, out, self.rows.len());
        }
    }
}

fn union(mut columns: Vec<usize>, more: Option<Vec<usize>>) -> Vec<usize> {
    columns.extend(more.into_iter().flatten());
    columns.sort_unstable();
    columns.dedup();
    columns
}

/// At most `most` of the numbers below `count`, evenly spread.
pub fn thinned(count: usize, most: usize) -> Vec<usize> {
    let kept = count.min(most);
    (0..kept).map(|step| (2 * step + 1) * count / (2 * kept)).collect()
}
