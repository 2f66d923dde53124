//! The spread of predictions from weights that were optimised. Those fit their own rows too well, so
//! held-out rows widen it.

use std::ops::Range;

use crate::{
    base::data::{Data, Matrix},
    likelihood::{self, Head, Heads, Likelihood, Observed},
    network::{Network, passes::Evaluator},
    posterior::chain::Draw,
    train::adam::Adam,
};

/// More rows than this add little to an estimate of so few numbers.
const MOST_ROWS: usize = 1024;

/// Sets the constant noise of draws from before and from after a fit saw the `held_out` rows.
pub(super) fn settle(
    unseen: &mut [Draw],
    draws: &mut [Draw],
    data: &Data,
    heads: &[Likelihood],
    held_out: Range<usize>,
) {
    let first_rows = |rows: Range<usize>| rows.start..rows.end.min(rows.start + MOST_ROWS);
    let (before, after) = (0..held_out.start, held_out.end..data.rows());
    let seen = first_rows(if before.len() > after.len() { before } else { after });
    refit_noise(unseen, data, heads, seen.clone());
    refit_noise(draws, data, heads, seen);
    for head in Heads::new(heads).iter() {
        let amount = widening(unseen, data, &head, first_rows(held_out.clone()));
        unseen.iter_mut().chain(&mut *draws).for_each(|draw| widen(&mut draw.network, &head, amount));
    }
}

/// Fits the noise to the residuals of the draws' mean outputs, free of the floor that training set.
fn refit_noise(draws: &mut [Draw], data: &Data, heads: &[Likelihood], rows: Range<usize>) {
    const STEPS: usize = 80;
    let centres = Heads::new(heads).constants(data);
    let noises: Vec<usize> = (0..centres.len()).filter(|&it| !Heads::new(heads).is_mean(it)).collect();
    if noises.is_empty() {
        return;
    }
    let (mut outputs, mut evaluator) = (Matrix::zeros(rows.len(), centres.len()), Evaluator::new());
    for draw in &*draws {
        let own = evaluator.outputs(&draw.network, &data.x, rows.clone());
        outputs
            .values_mut()
            .iter_mut()
            .zip(own.values())
            .for_each(|(sum, own)| *sum += own / draws.len() as f32);
    }
    let (mut shifts, mut adam) = (vec![0.0; noises.len()], Adam::new(noises.len()));
    for step in 0..STEPS {
        for (&output, shift) in noises.iter().zip(&shifts) {
            outputs.column_mut(output).fill(centres[output] + shift);
        }
        let slopes = likelihood::slopes_at(heads, data, rows.clone(), &outputs);
        // Each shift has a prior with an sd of 2.
        let slope =
            |(&output, shift): (&usize, &f32)| slopes.column(output).iter().sum::<f32>() + shift / 4.0;
        let gradient: Vec<f32> = noises.iter().zip(&shifts).map(slope).collect();
        adam.step(&mut shifts, &gradient, 0.5 * (1.0 - step as f32 / STEPS as f32));
    }
    for Draw { network, .. } in draws {
        let first = network.biases.len() - network.outputs;
        noises.iter().zip(&shifts).for_each(|(&it, shift)| network.biases[first + it] = centres[it] + shift);
    }
}

/// The amount by which to [`widen`] the draws, for their mixture to suit one target on `rows`.
fn widening(draws: &[Draw], data: &Data, head: &Head, rows: Range<usize>) -> f32 {
    const CANDIDATES: [f32; 12] = [0.0, 0.05, 0.1, 0.17, 0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 3.0];
    let (mut evaluator, mut own) = (Evaluator::new(), Vec::new());
    let costs = CANDIDATES.map(|amount| {
        let mut densities = vec![f64::MIN_POSITIVE; rows.len()];
        for mut network in draws.iter().map(|draw| draw.network.clone()) {
            widen(&mut network, head, amount);
            let outputs = evaluator.outputs(&network, &data.x, rows.clone());
            for (place, row) in rows.clone().enumerate() {
                own.clear();
                own.extend(outputs.row(place).skip(head.outputs.start).map(f64::from));
                let observed = Observed::new(data, head.target, row);
                densities[place] += head.likelihood.log_density(&own, observed).exp();
            }
        }
        let fit: f64 =
            rows.clone().zip(densities).map(|(row, it)| f64::from(data.weight(row)) * it.ln()).sum();
        // The amount has a half-normal prior with an sd of 0.5, so that a few rows cannot decide it.
        f64::from(2.0 * amount * amount) - fit
    });
    CANDIDATES.into_iter().zip(costs).min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |(amount, _)| amount)
}

/// Multiplies one target's noise by the exponential of `amount`, or divides its log odds by that.
fn widen(network: &mut Network, head: &Head, amount: f32) {
    let first = network.biases.len() - network.outputs;
    let units = first + head.outputs.start..first + head.outputs.end;
    let links = network.links(units.start).start..network.links(units.end - 1).end;
    head.likelihood.widen(&mut network.biases[units], &mut network.weights[links], amount);
}
