//! Means and class probabilities for many rows at once.

use super::Link;
use crate::base::{
    math::{at_least, exp},
    simd::vectorised,
};

impl Link {
    /// Adds the mean, or each class's probability, to the runs of `sums`. It uses up `outputs`, which has a run of `rows`
    /// for each.
    pub(crate) fn add_means(
        self,
        (outputs, rows): (&mut [f32], usize),
        offsets: Option<&[f32]>,
        sums: &mut [f64],
    ) {
        vectorised(
            #[inline(always)]
            || match self {
                Self::Identity => sums.iter_mut().zip(outputs).for_each(|(sum, it)| *sum += f64::from(*it)),
                Self::Logit => {
                    outputs.iter_mut().zip(offsets.unwrap_or_default()).for_each(|(it, by)| *it += by);
                    add_two(outputs, sums);
                }
                Self::Log => {
                    for (row, (sum, &output)) in sums.iter_mut().zip(&*outputs).enumerate() {
                        let offset = offsets.map_or(0.0, |it| it[row].into());
                        *sum += self.mean(&[output.into()], offset) + f64::from(fault(output));
                    }
                }
                Self::Softmax(_) => add_many(outputs, rows, sums),
                _ => self.add_by_row((outputs, rows), offsets, sums),
            },
        );
    }

    fn add_by_row(self, (outputs, rows): (&[f32], usize), offsets: Option<&[f32]>, sums: &mut [f64]) {
        let (mut own, mut means) = (vec![0.0; outputs.len() / rows], vec![0.0; sums.len() / rows]);
        for row in 0..rows {
            own.iter_mut().enumerate().for_each(|(output, own)| *own = outputs[output * rows + row].into());
            let offset = offsets.map_or(0.0, |offsets| offsets[row].into());
            if let [mean] = &mut means[..] {
                *mean =
                    self.mean(&own, offset) + own.iter().map(|&it| f64::from(fault(it as f32))).sum::<f64>();
            } else {
                own[0] += if self == Self::Logit { offset } else { 0.0 };
                self.probabilities(&own, &mut means);
            }
            means.iter().enumerate().for_each(|(run, mean)| sums[run * rows + row] += mean);
        }
    }
}

/// Zero, unless `output` is not finite, which [`exp`] would hide.
#[inline(always)]
fn fault(output: f32) -> f32 {
    0.0 * output
}

#[inline(always)]
fn add_two(log_odds: &[f32], sums: &mut [f64]) {
    let (firsts, seconds) = sums.split_at_mut(log_odds.len());
    for ((first, second), &log_odds) in firsts.iter_mut().zip(seconds).zip(log_odds) {
        let against = exp(-log_odds.abs()) + fault(log_odds);
        let lesser = f64::from(against / (1.0 + against));
        *first += if log_odds > 0.0 { lesser } else { 1.0 - lesser };
        *second += if log_odds > 0.0 { 1.0 - lesser } else { lesser };
    }
}

#[inline(always)]
fn add_many(scores: &mut [f32], rows: usize, sums: &mut [f64]) {
    let (mut tops, mut totals) = (vec![f32::MIN; rows], vec![0.0; rows]);
    for run in scores.chunks_exact(rows) {
        tops.iter_mut().zip(run).for_each(|(top, &score)| *top = at_least(score, *top));
    }
    for run in scores.chunks_exact_mut(rows) {
        for ((score, top), total) in run.iter_mut().zip(&tops).zip(&mut totals) {
            *score = exp(*score - top) + fault(*score);
            *total += f64::from(*score);
        }
    }
    totals.iter_mut().for_each(|total| *total = total.recip());
    for (run, sums) in scores.chunks_exact(rows).zip(sums.chunks_exact_mut(rows)) {
        sums.iter_mut()
            .zip(run)
            .zip(&totals)
            .for_each(|((sum, &odds), scale)| *sum += f64::from(odds) * scale);
    }
}

#[cfg(test)]
mod tests {
    use crate::likelihood::Likelihood;

    const ROWS: usize = 37;
    const FAST: [Likelihood; 4] = [
        Likelihood::Bernoulli,
        Likelihood::Softmax { classes: 5 },
        Likelihood::Mixture { floor: 0.0 },
        Likelihood::Poisson,
    ];

    #[test]
    fn runs_agree_with_one_row_at_a_time_even_for_tiny_probabilities() {
        let offsets: Vec<f32> = (0..ROWS).map(|row| (row % 5) as f32).collect();
        for likelihood in FAST {
            let wave = |at: usize| (256.0 * ((at * at) as f32).sin()).round() / 8.0;
            let mut outputs: Vec<f32> = (0..ROWS * likelihood.outputs()).map(wave).collect();
            let [mut slow, mut fast] = [(); 2].map(|()| vec![0.0; ROWS * likelihood.classes().max(1)]);
            likelihood.link().add_by_row((&outputs, ROWS), Some(&offsets), &mut slow);
            likelihood.link().add_means((&mut outputs, ROWS), Some(&offsets), &mut fast);
            for (slow, fast) in slow.into_iter().zip(fast) {
                assert!((slow - fast).abs() <= 1e-6 * slow.abs(), "{likelihood:?}: {fast} for {slow}");
            }
        }
    }

    #[test]
    fn an_overflow_shows_in_its_own_row() {
        for (likelihood, wild) in FAST.into_iter().flat_map(|it| [(it, f32::NAN), (it, f32::NEG_INFINITY)]) {
            let (mut outputs, mut sums) =
                (vec![0.5; ROWS * likelihood.outputs()], vec![0.0; ROWS * likelihood.classes().max(1)]);
            outputs[3] = wild;
            likelihood.link().add_means((&mut outputs, ROWS), None, &mut sums);
            assert!(sums.iter().enumerate().all(|(at, sum)| sum.is_finite() == (at % ROWS != 3)));
        }
    }
}
