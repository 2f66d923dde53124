//! The terms of a linear model: an intercept, each plain input, and each level of each category.

use std::ops::Range;

use faer::{Accum, Mat, Par, linalg::matmul::matmul};

use crate::{
    base::data::{Data, InputKind},
    network::{InputNode, Network, passes::Gradient},
};

/// The rows that the terms' moments are taken from.
const SAMPLE_ROWS: usize = 2000;
/// With more terms than this, their products with each other cost more than they save.
const MOST_DENSE: usize = 300;

pub(super) struct Design {
    plain: Vec<usize>,
    /// Each category's input and its number of levels.
    categories: Vec<(usize, usize)>,
    /// The mean square of each term.
    pub(super) squares: Vec<f64>,
    /// The factor on each term's penalty: none for the intercept, and for a plain input its variance.
    pub(super) penalties: Vec<f64>,
    /// The mean product of each pair of terms, if they are few.
    pub(super) products: Option<Mat<f64>>,
}

impl Design {
    pub(super) fn new(data: &Data) -> Self {
        let (mut plain, mut categories) = (Vec::new(), Vec::new());
        for (input, spec) in data.inputs.iter().enumerate() {
            match spec.kind {
                InputKind::Number => plain.push(input),
                InputKind::Level { levels } => categories.push((input, levels)),
                InputKind::Position { .. } => {}
            }
        }
        let rows = data.rows().min(SAMPLE_ROWS);
        let sample = |input: usize| data.x.column(input)[..rows].iter().map(|&x| f64::from(x));
        let (mut squares, mut penalties) = (vec![1.0], vec![0.0]);
        for &input in &plain {
            // Every row counts here, so that a rare flag has a variance.
            let values = data.x.column(input).iter().map(|&x| f64::from(x));
            let (sum, square) = values.fold((0.0, 0.0), |(sum, square), x| (sum + x, square + x * x));
            let (mean, square) = (sum / data.rows() as f64, square / data.rows() as f64);
            squares.push(square);
            penalties.push((square - mean * mean).max(1e-9 * square).max(1e-30));
        }
        for &(input, levels) in &categories {
            let first = squares.len();
            squares.resize(first + levels, 0.0);
            sample(input).for_each(|level| squares[first + level as usize] += 1.0 / rows as f64);
            penalties.resize(first + levels, 0.25);
        }
        let products = (squares.len() <= MOST_DENSE).then(|| {
            let mut terms: Vec<Vec<f64>> = vec![vec![1.0; rows]];
            terms.extend(plain.iter().map(|&input| sample(input).collect()));
            for &(input, levels) in &categories {
                terms.extend(
                    (0..levels).map(|level| sample(input).map(|x| f64::from(x as usize == level)).collect()),
                );
            }
            let terms = Mat::from_fn(rows, terms.len(), |row, term| terms[term][row]);
            let mut products = Mat::zeros(squares.len(), squares.len());
            matmul(&mut products, Accum::Replace, terms.transpose(), &terms, 1.0 / rows as f64, Par::Seq);
            products
        });
        Self { plain, categories, squares, penalties, products }
    }

    /// The number of terms.
    pub(super) fn len(&self) -> usize {
        self.squares.len()
    }

    /// Each category's input, and the terms of its levels.
    fn levels(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.categories.iter().scan(1 + self.plain.len(), |end, &(input, count)| {
            *end += count;
            Some((input, *end - count..*end))
        })
    }

    /// The network with these `coefficients`: every term of one output, then of the next.
    pub(super) fn network(&self, coefficients: &[f64]) -> Network {
        let outputs = coefficients.chunks_exact(self.len());
        let input_nodes = self.plain.iter().map(|&input| InputNode::plain(input)).collect();
        let mut network = Network { input_nodes, outputs: outputs.len(), ..Network::default() };
        // Lookups of one input that lie side by side are read together.
        for (input, levels) in self.levels() {
            for own in outputs.clone() {
                network.push_lookup(input, own[levels.clone()].iter().map(|&value| value as f32));
            }
        }
        for (output, own) in outputs.enumerate() {
            let plain = own[1..=self.plain.len()].iter().map(|&value| value as f32).enumerate();
            let lookups = (self.plain.len() + output..network.input_nodes.len()).step_by(network.outputs);
            network.push_unit(own[0] as f32, plain.chain(lookups.map(|input_node| (input_node, 1.0))));
        }
        network
    }

    /// The gradient of such a network, laid out as its coefficients are.
    pub(super) fn flatten(&self, gradient: &Gradient) -> Vec<f64> {
        let (links, outputs) = (self.plain.len() + self.categories.len(), gradient.biases.len());
        let of_output = |output: usize| {
            let weights = &gradient.weights[output * links..][..self.plain.len()];
            let knots = self.levels().flat_map(move |(_, levels)| {
                let before = outputs * (levels.start - 1 - self.plain.len());
                &gradient.knots[before + output * levels.len()..][..levels.len()]
            });
            gradient.biases[output..=output].iter().chain(weights).chain(knots)
        };
        (0..outputs).flat_map(of_output).map(|&slope| slope.into()).collect()
    }
}
