//! How long the chains are, and how they step, for a table of a given size.

use super::{Start, constants::BATCH};
use crate::{
    base::data::Data,
    likelihood::Likelihood,
    prior::{
        Architecture,
        default::{DefaultPrior, default_size},
    },
    train::{schedule::Effort, start},
};

/// How much work a fit may do, and how much its table repays.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The user's choice.
    pub effort: Effort,
    /// The width of the layers and the length of the chains go by about its root. See [`demand`](super::demand).
    pub demand: f32,
}

impl From<Effort> for Budget {
    fn from(effort: Effort) -> Self {
        Self { effort, demand: 1.0 }
    }
}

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
    /// So many draws in a row share the linear model by which their columns are weighed.
    pub alike: usize,
    /// The longest step, in standard deviations of a parameter.
    pub step_size: f32,
}

impl Settings {
    /// The settings for `data` within this `budget`.
    pub fn new(
        data: &Data,
        heads: &[Likelihood],
        budget: impl Into<Budget>,
        architecture: &Architecture,
    ) -> Self {
        let (rows, Budget { effort, demand }) = (data.rows() as f32, budget.into());
        // With about as many columns as rows, each chain settles on its own few, so it takes more to average them.
        let is_wide = 2 * data.columns() > data.rows().max(100) && data.rows() <= 1000;
        // A chain keeps much of its start, so more and shorter ones steady the inclusions. Rich tables need the length.
        // The optimiser's steps are cheap, and a brief chain cannot make up for a poor start.
        let (chains, length, warm_length, draws) = match effort {
            Effort::Quick => (if is_wide { 5 } else { 3 }, 0.5, 1.0, 12),
            Effort::Standard if is_wide => (8, 1.0, 1.0, 12),
            Effort::Standard => (8, 0.7 * demand.max(1.0).sqrt(), 0.8, 12),
            Effort::Thorough => (if is_wide { 10 } else { 8 }, 4.0, 4.0, 32),
        };
        // A brief chain can keep a useless column to its end, so most of them start without such columns.
        let starts =
            if effort == Effort::Quick { [Start::Sparse, Start::Full] } else { [Start::Full, Start::Sparse] };
        // A tiny table mixes at once, and a huge one needs fewer passes than a large one.
        let steps = 3000.0 * (rows / 200.0).clamp(0.1, 1.0).sqrt() * (rows / 16_000.0).max(1.0).powf(0.75);
        let warm_steps = (rows / 10.0).clamp(0.2 * steps, 0.6 * steps);
        // On a long table the noise of a batch limits a step, so fewer and larger batches go as far, on more threads.
        let batch_factor = (steps / 3000.0).sqrt().round().clamp(1.0, 8.0);
        let [steps, warm_steps] = [steps, warm_steps].map(|it| it * demand.sqrt() / batch_factor);
        // Heat costs a precise fit more than it does a rough one.
        let batch_factor = batch_factor * if demand > 0.5 { 2.0 } else { 1.0 };
        // Minibatch noise heats a chain by the square of its step for each parameter. Where the inputs
        // outnumber what the rows can pin down, and no learned noise absorbs that heat, steps must be short.
        let rows_per_input = rows / data.inputs.len().max(1) as f32;
        let step_size = if heads.iter().any(Likelihood::is_classes) {
            (0.15 * (rows_per_input / 150.0).sqrt()).clamp(0.1, 0.15)
        } else {
            (0.15 * (rows / 4000.0).powf(0.25)).clamp(0.15, 0.18)
        };
        // A choice of main effects passes over the whole table. This keeps it to about a fifth of the work.
        let usual = default_size(data.rows(), heads).1 as f32 * demand.powf(0.42);
        let width = architecture.width.or(Some(usual as usize));
        let prior = DefaultPrior::new(data, heads, &Architecture { width, ..architecture.clone() });
        let regressors = prior.effects.columns.iter().map(Vec::len).sum::<usize>() as f32;
        let interval = 3.0 + rows * (1.0 + regressors / 150.0) / 750.0 / batch_factor;
        // The fewer the rows for each column, the more sets of columns fit nearly as well as the right one.
        let is_crowded = data.columns() > start::room(data.rows() * 9 / 10);
        let (columns, ratio) = (data.columns() as f32, data.columns() as f32 / rows);
        // With several for each row, true ones must be met in pairs. A round reads them all, which bounds the rounds.
        let most_rounds = (4e5 / columns).max((1.2e6 / columns).clamp(90.0, 270.0));
        let rounds = (45.0 * ratio * (ratio / 3.0).max(1.0)).clamp(6.0, most_rounds);
        let search_rounds = if is_crowded { rounds } else { 0.0 };
        // A linear model costs a pass for each doubtful column, and says something new once the chain has made ten.
        let passes = length * steps * (batch_factor * BATCH as f32 / rows).min(1.0);
        let alike =
            if effort == Effort::Quick { 4.0 } else { (10.0 * draws as f32 / passes).clamp(1.0, 4.0) };
        Self {
            chains,
            prior,
            starts,
            search_rounds: (length * search_rounds) as usize,
            warm_steps: (warm_length * warm_steps) as usize,
            steps: (length * steps) as usize,
            batch_factor: batch_factor as usize,
            interval: interval as u32,
            draws,
            alike: alike.round() as usize,
            step_size,
        }
    }
}
