//! The terms of a linear model: an intercept, each number, and each level of each category.

use std::{ops::Range, sync::OnceLock};

use faer::Mat;

use crate::{
    base::{
        data::{Data, InputKind},
        linear::view,
    },
    network::{Network, look_up, passes::Gradient},
    prior::scores,
};

/// The rows that the terms' products are taken from.
const SAMPLE_ROWS: usize = 2000;
/// With more terms than this, their products with each other cost more than they save.
const MOST_DENSE: usize = 300;

pub(crate) struct Design<'a> {
    pub(super) data: &'a Data,
    /// Each number's input, and any lookup through which it is read.
    numbers: Vec<(usize, Vec<f32>)>,
    /// Each category's input and its number of levels.
    categories: Vec<(usize, usize)>,
    /// The mean square of each term.
    pub(super) squares: Vec<f64>,
    /// A scale for each term's penalty: none for the intercept, a number's variance, or that of an even flag.
    pub variances: Vec<f64>,
    products: OnceLock<Option<Mat<f64>>>,
}

impl<'a> Design<'a> {
    /// That of these `inputs`. A position is read as its normal score.
    pub fn new(data: &'a Data, inputs: impl IntoIterator<Item = usize>) -> Self {
        let (numbers, categories, products) = Default::default();
        let mut design =
            Self { data, numbers, categories, squares: vec![1.0], variances: vec![0.0], products };
        for input in inputs {
            match data.inputs[input].kind {
                InputKind::Number => design.numbers.push((input, Vec::new())),
                InputKind::Position { .. } => {
                    design.numbers.push((input, scores::normal_scores(data, input)))
                }
                InputKind::Level { levels } => design.categories.push((input, levels)),
            }
        }
        let share = 1.0 / data.rows() as f64;
        for term in 1..=design.numbers.len() {
            let values = (0..data.rows()).map(|row| design.number(term, row));
            let (mean, square) =
                values.fold((0.0, 0.0), |(mean, square), x| (mean + share * x, square + share * x * x));
            design.squares.push(square);
            design.variances.push((square - mean * mean).max(1e-9 * square).max(1e-30));
        }
        for &(input, levels) in &design.categories {
            let first = design.squares.len();
            design.squares.resize(first + levels, 0.0);
            data.x.column(input).iter().for_each(|&level| design.squares[first + level as usize] += share);
            design.variances.resize(first + levels, 0.25);
        }
        design
    }

    /// The value in `row` of a `term` that is a number.
    pub fn number(&self, term: usize, row: usize) -> f64 {
        let (input, knots) = &self.numbers[term - 1];
        look_up(knots, self.data.x.column(*input)[row].into())
    }

    /// The mean product of each pair of terms, if they are few.
    pub(super) fn products(&self) -> Option<&Mat<f64>> {
        let products = || {
            let rows = self.data.rows().min(SAMPLE_ROWS);
            let mut cells = vec![1.0; rows];
            self.numbers().for_each(|(_, term)| cells.extend((0..rows).map(|row| self.number(term, row))));
            for (input, levels) in self.levels() {
                cells.resize(levels.end * rows, 0.0);
                let codes = self.data.x.column(input)[..rows].iter().enumerate();
                codes.for_each(|(row, &level)| cells[(levels.start + level as usize) * rows + row] = 1.0);
            }
            view(&cells, rows).transpose() * view(&cells, rows) / rows as f64
        };
        self.products.get_or_init(|| (self.len() <= MOST_DENSE).then(products)).as_ref()
    }

    /// Each number's input, and its term.
    pub fn numbers(&self) -> impl Iterator<Item = (usize, usize)> {
        self.numbers.iter().map(|it| it.0).zip(1..)
    }

    /// The number of terms.
    pub fn len(&self) -> usize {
        self.squares.len()
    }

    /// Each category's input, and the terms of its levels.
    pub fn levels(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.categories.iter().scan(1 + self.numbers.len(), |end, &(input, count)| {
            *end += count;
            Some((input, *end - count..*end))
        })
    }

    /// The network with these `coefficients`: every term of one output, then of the next.
    pub fn network(&self, coefficients: &[f64]) -> Network {
        let outputs = coefficients.chunks_exact(self.len());
        let mut network = Network { outputs: outputs.len(), ..Network::default() };
        self.numbers.iter().for_each(|(input, knots)| _ = network.push_lookup(*input, knots.iter().copied()));
        // Lookups of one input that lie side by side are read together.
        for (input, levels) in self.levels() {
            for own in outputs.clone() {
                network.push_lookup(input, own[levels.clone()].iter().map(|&value| value as f32));
            }
        }
        for (output, own) in outputs.enumerate() {
            let numbers = own[1..=self.numbers.len()].iter().map(|&value| value as f32).enumerate();
            let lookups = (self.numbers.len() + output..network.input_nodes.len()).step_by(network.outputs);
            network.push_unit(own[0] as f32, numbers.chain(lookups.map(|input_node| (input_node, 1.0))));
        }
        network
    }

    /// The gradient of such a network, laid out as its coefficients are.
    pub(super) fn flatten(&self, gradient: &Gradient) -> Vec<f64> {
        let (links, outputs) = (self.numbers.len() + self.categories.len(), gradient.biases.len());
        let fixed: usize = self.numbers.iter().map(|(_, knots)| knots.len()).sum();
        let of_output = |output: usize| {
            let weights = &gradient.weights[output * links..][..self.numbers.len()];
            let knots = self.levels().flat_map(move |(_, levels)| {
                let before = fixed + outputs * (levels.start - 1 - self.numbers.len());
                &gradient.knots[before + output * levels.len()..][..levels.len()]
            });
            gradient.biases[output..=output].iter().chain(weights).chain(knots)
        };
        (0..outputs).flat_map(of_output).map(|&slope| slope.into()).collect()
    }
}
