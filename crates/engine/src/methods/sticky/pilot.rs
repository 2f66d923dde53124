//! A brief fit that tells how much work a table repays.
//!
//! Most tables are nearly linear beside their noise, and there short chains of narrow networks predict as well as any. A
//! few have far more structure, and go on gaining from width and length.

use std::ops::Range;

use super::{Budget, Settings, Start, constants::LEAST_SQUARES, warm_up};
use crate::{
    base::{data::Data, random::random},
    likelihood::{Heads, Likelihood},
    methods::baseline,
    network::Network,
    posterior::ensemble::Ensemble,
    prior::Architecture,
    train::{
        objective::Objective,
        schedule::{Clock, Effort, Watch},
    },
};

/// The least and the greatest demand.
const DEMANDS: [f32; 2] = [0.15, 2.0];
/// The rows times the squared log of the ratio of errors at which it is 1.
const RICH: f32 = 5000.0;
/// Past so many pairs of a column and an output, the least grows by their square, as their interactions do.
const FEW_EFFECTS: f32 = 12.0;
const MOST_OUTPUTS: usize = 10;
const ROWS_PER_OUTPUT: usize = 5;
/// A quick fit meets this share of a demand, down to the least. Rich tables and rare classes lose by it.
const QUICK_SHARE: f32 = 0.4;
/// The demand that the pilot itself meets.
const OWN_DEMAND: f32 = 0.3;
/// Past so many rows a chain grows with the table anyway. A wide one gives fewer, down to the least.
const ROWS: Range<usize> = 2000..16_000;
const MOST_CELLS: usize = 1 << 21;
/// Chains count their streams up from zero.
const STREAM: u64 = 1 << 61;

impl Budget {
    /// What this `effort` spends on a table of this [`demand`].
    pub fn new(effort: Effort, demand: f32) -> Self {
        let share = if effort == Effort::Quick { QUICK_SHARE } else { 1.0 };
        Self { effort, demand: (share * demand).max(DEMANDS[0]) }
    }
}

/// The [`Budget::demand`] of `data`, apart from the inputs that no network reads: the `unread` ones, and the last, which
/// are so many `groupings`. It grows with how far a small network beats a linear model on held-out rows, and with the
/// rows that could show more.
pub fn demand(
    data: &Data,
    heads: &[Likelihood],
    (unread, groupings): (Range<usize>, usize),
    seed: u64,
    watch: &dyn Watch,
) -> f32 {
    let rows = data.rows().min((MOST_CELLS / data.inputs.len().max(1)).clamp(ROWS.start, ROWS.end));
    let (mut data, held_out) = (data.sample(rows), 0..(rows / 5).clamp(1, ROWS.start));
    data.inputs.truncate(data.inputs.len() - groupings);
    unread.for_each(|input| data.x.column_mut(input).fill(0.0));

    let budget = Budget { effort: Effort::Quick, demand: OWN_DEMAND };
    let usual = Settings::new(&data, heads, budget, &Architecture::default());
    let settings = Settings { search_rounds: 0, batch_factor: 2, ..usual };
    let mut objective = Objective::new(&data, &settings.prior.blueprint, heads, held_out.clone());
    (objective.least_squares, objective.batch_factor) = (LEAST_SQUARES, settings.batch_factor);
    let clock = Clock { watch, shares: 0.0..1.0, steps: settings.warm_steps, step: 0 };
    let end = warm_up::run(&mut objective, &settings, Start::Full, &mut random(seed, STREAM), clock);
    let values = objective.assembly.gather(&end.values);

    let simple: Vec<Likelihood> = heads.iter().map(Likelihood::baseline).collect();
    let linear = baseline::linear(&data, &simple, std::slice::from_ref(&held_out));
    let gain = squared_error(&data, &simple, &linear[0], &held_out).ln()
        - squared_error(&data, heads, objective.network(&values), &held_out).ln();
    (rows as f32 * gain.max(0.0).powi(2) / RICH).cbrt().max(least(&data, heads)).min(DEMANDS[1])
}

/// A brief fit cannot show what many columns or classes hold, so those ask for more by themselves. Classes of a few rows
/// each do not.
fn least(data: &Data, heads: &[Likelihood]) -> f32 {
    let outputs = Heads::new(heads).means().count();
    let effects =
        data.columns() * outputs.min(data.rows() / (ROWS_PER_OUTPUT * outputs)).clamp(1, MOST_OUTPUTS);
    (DEMANDS[0] * (effects as f32 / FEW_EFFECTS).powi(2)).clamp(DEMANDS[0], 1.0)
}

/// That of the means, or of the classes' probabilities, that `network` gives these `rows`.
fn squared_error(data: &Data, heads: &[Likelihood], network: &Network, rows: &Range<usize>) -> f32 {
    let (ensemble, offsets) = (Ensemble::new(heads, &data.inputs, [network], None), data.offsets.as_deref());
    let means = ensemble.at(&data.x, rows.clone()).means(0, offsets.map(|it| &it[rows.clone()]));
    let (mut runs, mut sum) = (means.chunks_exact(rows.len()), 0.0);
    for head in Heads::new(heads).iter() {
        let (y, likelihood) = (data.y.column(head.target), head.likelihood);
        for (class, run) in (0..likelihood.classes().max(1)).zip(runs.by_ref()) {
            let truth = |y: f32| match likelihood {
                _ if likelihood.is_classes() => f32::from(y as usize == class),
                _ if likelihood.is_duration() => y.abs(),
                _ => y,
            };
            let square =
                |(row, &mean): (usize, &f64)| data.weight(row) * (mean as f32 - truth(y[row])).powi(2);
            sum += rows.clone().zip(run).map(square).sum::<f32>();
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::{
        super::tests::{MIXTURE, table},
        *,
    };

    #[test]
    fn structure_asks_for_more_than_a_line_or_noise_does() {
        let of = |f: fn(&[f32], f32) -> f32| demand(&table(5000, 4, f), &MIXTURE, (0..0, 0), 1, &());
        assert_eq!([of(|_, noise| noise), of(|x, noise| x[0] + 0.1 * noise)], [DEMANDS[0]; 2]);
        let (rough, precise) =
            (of(|x, noise| 0.5 * x[0] * x[1] + noise), of(|x, noise| x[0] * x[1] + 0.1 * noise));
        assert!(DEMANDS[0] < rough && rough < 0.5 && precise == DEMANDS[1], "{rough} and {precise}");
    }
}
