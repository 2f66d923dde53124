//! How long the chains are, and how they step, for a table of a given size.

use super::{Start, constants::BATCH};
use crate::{
    base::data::Data,
    likelihood::Likelihood,
    prior::{Architecture, default::DefaultPrior},
    train::{schedule::Effort, start},
};

/// The prior, and the number and length of the chains.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The number of chains.
    pub chains: usize,
    /// The prior.
    pub prior: DefaultPrior,
    /// How the even and the odd chains start. If they start apart and end together, they have forgotten it.
    pub starts: [Start; 2],
    /// Rounds of the search among main effects that goes before the optimiser.
    pub search_rounds: usize,
    /// Steps of the optimiser that finds a start.
    pub warm_steps: usize,
    /// Steps of the sampler, burn-in included.
    pub steps: usize,
    /// How many times their usual rows the batches of both have.
    pub batch_factor: usize,
    /// The blocks of steps from one choice of main effects to the next.
    pub interval: u32,
    /// Draws that each chain keeps.
    pub draws: usize,
    /// The longest step, in standard deviations of a parameter.
    pub step_size: f32,
}

impl Settings {
    /// The settings for `data` at this `effort`.
    pub fn new(data: &Data, heads: &[Likelihood], effort: Effort, architecture: &Architecture) -> Self {
        let rows = data.rows() as f32;
        let (chains, length, draws) = match effort {
            // Steps on less than a batch are cheap, and a brief chain needs all that it can get.
            Effort::Quick => (3, 0.3 * (BATCH as f32 / rows).sqrt().clamp(1.0, 1.7), 12),
            Effort::Standard => (6, 1.0, 16),
            Effort::Thorough => (8, 4.0, 32),
        };
        // With about as many columns as rows, each chain settles on its own few, so it takes more to average them.
        let is_wide = 2 * data.columns() > data.rows().max(100) && data.rows() <= 1000;
        let chains = if is_wide { chains + 2 } else { chains };
        // A brief chain can keep a useless column to its end, so most of them start without such columns.
        let starts =
            if effort == Effort::Quick { [Start::Sparse, Start::Full] } else { [Start::Full, Start::Sparse] };
        // A tiny table mixes at once, and a huge one needs fewer passes than a large one.
        let steps = 3000.0 * (rows / 200.0).clamp(0.1, 1.0).sqrt() * (rows / 16_000.0).max(1.0).powf(0.75);
        let warm_steps = (rows / 10.0).clamp(0.2 * steps, 0.6 * steps);
        // On a long table the noise of a batch limits a step, so fewer and larger batches go as far, on more threads.
        let batch_factor = (steps / 3000.0).sqrt().round().clamp(1.0, 8.0);
        let (steps, warm_steps) = (steps / batch_factor, warm_steps / batch_factor);
        // Minibatch noise heats a chain by the square of its step for each parameter. Where the inputs
        // outnumber what the rows can pin down, and no learned noise absorbs that heat, steps must be short.
        let rows_per_input = rows / data.inputs.len().max(1) as f32;
        let step_size = if heads.iter().any(Likelihood::is_classes) {
            (0.15 * (rows_per_input / 150.0).sqrt()).clamp(0.1, 0.15)
        } else {
            (0.15 * (rows / 4000.0).powf(0.25)).clamp(0.15, 0.18)
        };
        // A choice of main effects passes over the whole table. This keeps it to about a fifth of the work.
        let prior = DefaultPrior::new(data, heads, architecture);
        let regressors = prior.effects.columns.iter().map(Vec::len).sum::<usize>() as f32;
        let interval = 3.0 + rows * (1.0 + regressors / 150.0) / 1500.0 / batch_factor;
        // The fewer the rows for each column, the more sets of columns fit nearly as well as the right one.
        let is_crowded = data.columns() > start::room(data.rows() * 9 / 10);
        let search_rounds =
            if is_crowded { (30.0 * data.columns() as f32 / rows).clamp(6.0, 90.0) } else { 0.0 };
        Self {
            chains,
            prior,
            starts,
            search_rounds: (length * search_rounds) as usize,
            warm_steps: (length * warm_steps) as usize,
            steps: (length * steps) as usize,
            batch_factor: batch_factor as usize,
            interval: interval as u32,
            draws,
            step_size,
        }
    }
}
