//! Several layers, each a convex network grown by Frank-Wolfe on the inputs and the neurons of the last.
//!
//! Each layer is a convex problem given those below it. The stack as a whole is greedy, and has no
//! certificate. Run it with `cargo run --release --example stacked_layers`.

use rand::RngExt;
use slabnet_engine::{
    base::{
        data::Matrix,
        random::{Random, random},
    },
    methods::convex::{
        Budget, Inputs, Norm,
        frank_wolfe::{FrankWolfe, Hull, StepRule},
        search::Search,
    },
};

/// The first rows train, and as many more test.
const ROWS: usize = 500;
const NEURONS: usize = 60;
const RADIUS: f64 = 20.0;

/// The squared loss over networks whose variation norm is at most `RADIUS`.
struct Layer<'a> {
    inputs: Inputs,
    y: &'a [f64],
    random: &'a mut Random,
}

impl Hull for Layer<'_> {
    /// A neuron's outer weight, and its weights on the columns and then its bias.
    type Atom = (f64, Vec<f64>);

    fn slopes(&mut self, fitted: &[f64]) -> Vec<f64> {
        let intercept = intercept(fitted, self.y);
        fitted.iter().zip(self.y).map(|(f, y)| (f + intercept - y) / ROWS as f64).collect()
    }

    fn best_atom(&mut self, slopes: &[f64]) -> (Self::Atom, Vec<f64>) {
        let best =
            Search::new(&self.inputs, slopes).best(&mut Budget::new(f64::INFINITY, 1.0, &()), self.random);
        let outer = -RADIUS * best.outer[0];
        let values =
            self.inputs.activations(&best.inner).iter().map(|activation| outer * activation).collect();
        ((outer, self.inputs.on_columns(&best.inner)), values)
    }
}

fn intercept(fitted: &[f64], y: &[f64]) -> f64 {
    y.iter().zip(fitted).map(|(y, f)| y - f).sum::<f64>() / y.len() as f64
}

fn main() {
    let mut random = random(0, 0);
    let x = Matrix::from_fn(2 * ROWS, 2, |_, _| random.random_range(-2.0..2.0));
    // Folds of folds: cheap for several layers, and dear for one.
    let y: Vec<f64> =
        (0..2 * ROWS).map(|row| (x.row(row).map(|x| f64::from(x).abs()).sum::<f64>() - 2.0).abs()).collect();
    let training: Vec<usize> = (0..ROWS).collect();
    let mut columns = x.clone();
    println!("layer  inputs  training RMSE  test RMSE");
    for depth in 1..=4 {
        let mut layer = Layer {
            inputs: Inputs::new(&columns.select_rows(&training), Norm::L2),
            y: &y[..ROWS],
            random: &mut random,
        };
        let mut network = FrankWolfe::new(vec![0.0; ROWS], StepRule::LineSearch);
        for _ in 0..NEURONS {
            network.step(&mut layer, 0.0);
        }
        let activations = Matrix::from_fn(2 * ROWS, network.atoms.len(), |row, neuron| {
            let (_, (_, weights)) = &network.atoms[neuron];
            columns.row(row).chain([1.0]).zip(weights).map(|(z, v)| f64::from(z) * v).sum::<f64>().max(0.0)
                as f32
        });
        let intercept = intercept(&network.place, &y[..ROWS]);
        let predict = |row: usize| {
            intercept
                + activations
                    .row(row)
                    .zip(&network.atoms)
                    .map(|(value, (share, (outer, _)))| share * outer * f64::from(value))
                    .sum::<f64>()
        };
        let rmse = |first: usize| {
            ((first..first + ROWS).map(|row| (predict(row) - y[row]).powi(2)).sum::<f64>() / ROWS as f64)
                .sqrt()
        };
        println!("{depth:5}  {:6}  {:13.4}  {:9.4}", columns.columns(), rmse(0), rmse(ROWS));
        let stacked = [x.values(), activations.values()].concat();
        columns = Matrix::from_fn(2 * ROWS, x.columns() + activations.columns(), |row, column| {
            stacked[column * 2 * ROWS + row]
        });
    }
}
