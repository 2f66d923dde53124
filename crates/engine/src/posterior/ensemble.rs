//! Running the draws of a model, be they networks or a kernel in closed form.

use std::{borrow::Cow, cell::RefCell, ops::Range};

use super::{arc_cosine::KernelModel, limits::Limits};
use crate::{
    base::data::{Input, Matrix},
    likelihood::{Heads, Likelihood, Link},
    network::{Network, passes::Evaluator},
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
    /// Those of the first heads.
    limits: Vec<Limits>,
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
        let draws = networks.chain(kernel.map(Function::Kernel)).collect();
        Self { heads, inputs, draws, limits: Vec::new() }
    }

    /// The same with each head's outputs held within its `limits`.
    pub fn within(self, limits: impl IntoIterator<Item = Limits>) -> Self {
        Self { limits: limits.into_iter().collect(), ..self }
    }

    /// Whether it is safe to run, as one from a file or from a fit that diverged may not be.
    pub fn check(&self) -> Result<(), &'static str> {
        let outputs = Heads::new(self.heads).outputs();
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
            for output in (0..network.outputs).filter(|&output| !Heads::new(self.heads).is_mean(output)) {
                let links = network.links(network.biases.len() - network.outputs + output);
                network.weights[links].fill(0.0);
            }
            *network = network.pruned();
        }
        self
    }

    /// At most `most` of its draws, evenly spread.
    pub fn thinned(&self, most: usize) -> Self {
        let draws = thinned(self.draws(), most).into_iter().map(|draw| self.draws[draw].clone()).collect();
        Self { draws, limits: self.limits.clone(), ..*self }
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

    /// For each of the user's columns, whether any draw reads it.
    pub fn columns_read(&self) -> Vec<bool> {
        let networks = self.networks();
        let mut read = vec![networks.is_empty(); self.inputs.last().map_or(0, |input| input.column + 1)];
        let input_nodes = networks.iter().flat_map(|network| &network.input_nodes);
        input_nodes.for_each(|input_node| read[self.inputs[input_node.input as usize].column] = true);
        read
    }

    /// The columns, in order, on which `draw`'s means depend, or else its noise.
    pub fn columns_used(&self, draw: usize, for_mean: bool) -> Vec<usize> {
        match self.network(draw) {
            Some(network) => {
                network.columns_used(self.inputs, |it| Heads::new(self.heads).is_mean(it) == for_mean)
            }
            None => (0..self.columns_read().len()).filter(|_| for_mean).collect(),
        }
    }

    /// The outputs on `rows` of `x`, which are best about [`BLOCK_ROWS`]: a column for each output of each draw.
    pub fn outputs(&self, x: &Matrix, rows: Range<usize>) -> Matrix {
        let width = Heads::new(self.heads).outputs();
        let mut outputs = Matrix::zeros(rows.len(), self.draws() * width);
        for (draw, own) in outputs.values_mut().chunks_exact_mut(width * rows.len().max(1)).enumerate() {
            self.run(draw, x, rows.clone(), own);
        }
        outputs
    }

    /// `draw`'s mean of each target, or its probability of each class: for each a run over the rows of `x`.
    pub fn means(&self, draw: usize, x: &Matrix, offsets: Option<&[f32]>) -> Vec<f64> {
        let rows = x.rows();
        let mut outputs = Matrix::zeros(rows, Heads::new(self.heads).outputs());
        self.run(draw, x, 0..rows, outputs.values_mut());
        let (mut means, mut first) = (Vec::new(), 0);
        for head in self.heads {
            let (mut own, mut of_row) = (vec![0.0; head.outputs()], vec![0.0; head.classes().max(1)]);
            let (start, read) = (means.len(), head.mean_outputs());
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

    fn run(&self, draw: usize, x: &Matrix, rows: Range<usize>, out: &mut [f32]) {
        match &self.draws[draw] {
            Function::Network(network) => EVALUATOR.with_borrow_mut(|it| it.forward(network, x, rows, out)),
            Function::Kernel(kernel) => out.copy_from_slice(kernel.outputs(x, rows).values()),
        }
        for (head, limits) in Heads::new(self.heads).iter().zip(&self.limits) {
            limits.apply(&head, out, out.len() / Heads::new(self.heads).outputs());
        }
    }
}

/// At most `most` of the numbers below `count`, evenly spread.
pub fn thinned(count: usize, most: usize) -> Vec<usize> {
    let kept = count.min(most);
    (0..kept).map(|step| (2 * step + 1) * count / (2 * kept)).collect()
}
