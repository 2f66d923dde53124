//! The spread of a mode's predictions. A mode fits its own rows too well, so held-out rows widen it.

use std::ops::Range;

use crate::{
    adam::Adam,
    data::{Data, Matrix},
    kernel::Kernel,
    likelihood::{self, Likelihood},
    network::Network,
};

/// More rows than this add nothing to an estimate of so few numbers.
const MOST_ROWS: usize = 1024;

/// Refits the constant noise of `network` to its residuals on `rows`, free of the floor that training set.
pub(super) fn refit_noise(network: &mut Network, data: &Data, heads: &[Likelihood], rows: Range<usize>) {
    const STEPS: usize = 80;
    let noises: Vec<usize> =
        (0..network.outputs).filter(|&output| !likelihood::is_mean_output(heads, output)).collect();
    if noises.is_empty() {
        return;
    }
    let (rows, centres) = (first_rows(rows), likelihood::initial_biases(heads, data));
    let mut outputs = Kernel::new().outputs(network, &data.x, rows.clone());
    let mut slopes = Matrix::zeros(rows.len(), network.outputs);
    let (mut shifts, mut adam) = (vec![0.0; noises.len()], Adam::new(noises.len()));
    for step in 0..STEPS {
        for (&output, shift) in noises.iter().zip(&shifts) {
            outputs.column_mut(output).fill(centres[output] + shift);
        }
        likelihood::slopes(heads, data, rows.clone(), outputs.values(), slopes.values_mut());
        // Each shift has a prior with an sd of 2.
        let slope = |(&output, shift): (&usize, &f32)| slopes.column(output).iter().sum::<f32>() + shift / 4.0;
        let gradient: Vec<f32> = noises.iter().zip(&shifts).map(slope).collect();
        adam.step(&mut shifts, &gradient, 0.3 * (1.0 - step as f32 / STEPS as f32));
    }
    let first = network.biases.len() - network.outputs;
    for (&output, shift) in noises.iter().zip(shifts) {
        network.biases[first + output] = centres[output] + shift;
    }
}

/// For each head, the log of the factor by which to [`widen`] it to suit the held-out `rows`.
pub(super) fn widenings(network: &Network, data: &Data, heads: &[Likelihood], rows: Range<usize>) -> Vec<f32> {
    const CANDIDATES: [f32; 12] = [0.0, 0.05, 0.1, 0.17, 0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 3.0];
    let (rows, mut kernel) = (first_rows(rows), Kernel::new());
    let mut best = vec![0.0; heads.len()];
    for head in 0..heads.len() {
        let costs = CANDIDATES.map(|amount| {
            best[head] = amount;
            let mut wider = network.clone();
            widen(&mut wider, heads, &best);
            let outputs = kernel.outputs(&wider, &data.x, rows.clone());
            // The amount has a half-normal prior with an sd of 0.5, so that a few rows cannot decide it.
            likelihood::loss(heads, data, rows.clone(), outputs.values()) + f64::from(2.0 * amount * amount)
        });
        let cheapest = CANDIDATES.into_iter().zip(costs).min_by(|a, b| a.1.total_cmp(&b.1));
        best[head] = cheapest.map_or(0.0, |(amount, _)| amount);
    }
    best
}

/// Multiplies each head's noise by the exponential of its amount, or divides its log odds by that.
pub(super) fn widen(network: &mut Network, heads: &[Likelihood], amounts: &[f32]) {
    let mut first = network.biases.len() - network.outputs;
    for (head, &amount) in heads.iter().zip(amounts) {
        let units = first..first + head.outputs();
        first = units.end;
        let links = network.links(units.start).start..network.links(units.end - 1).end;
        let biases = &mut network.biases[units];
        match head {
            Likelihood::Gaussian { .. } | Likelihood::Poisson => {}
            Likelihood::Normal { .. } => biases[1] += amount,
            Likelihood::Mixture { .. } => {
                biases[1] += amount;
                biases[2] *= amount.exp();
                biases[3] += amount;
            }
            Likelihood::NegativeBinomial | Likelihood::Gamma => biases[1] += 2.0 * amount,
            Likelihood::Hurdle => biases[2] += 2.0 * amount,
            Likelihood::Bernoulli | Likelihood::Softmax { .. } => {
                biases.iter_mut().chain(&mut network.weights[links]).for_each(|it| *it *= (-amount).exp());
            }
        }
    }
}

fn first_rows(rows: Range<usize>) -> Range<usize> {
    rows.start..rows.end.min(rows.start + MOST_ROWS)
}
