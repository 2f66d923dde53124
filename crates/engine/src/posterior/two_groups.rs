//! The two-groups model of effect sizes, in standard errors: normal in the spike and Cauchy in the slab.

use std::f64::consts::{PI, TAU};

use crate::{base::linear::add_scaled, likelihood::special::log_total};

/// The narrowest and the widest spike, in standard errors. No number of rows tells the narrowest from none, and a
/// column is plain to see at twice the widest.
const WIDTHS: [f64; 2] = [0.5, 2.5];
/// The scale of the slab's Cauchy distribution, in standard errors, or in widths of a spike that is wider than one.
const SLAB: f64 = 5.0;
const STEPS: i32 = 8;

/// The grid over which the spike's width and the slab's rate are summed out.
pub(super) struct TwoGroups {
    /// Evenly spread in their logs.
    widths: Vec<f64>,
    /// Each rate, with the log of its prior probability. They are evenly spread in their log odds.
    rates: Vec<(f64, f64)>,
}

impl TwoGroups {
    /// For so many `columns`, with a rate from Beta(1, `b`).
    pub fn new(columns: usize, b: f64) -> Self {
        let width =
            |step: i32| WIDTHS[0] * (WIDTHS[1] / WIDTHS[0]).powf(f64::from(step) / f64::from(STEPS - 1));
        let lowest = -(columns as f64 + b).ln() - 4.0;
        let rate = |step: i32| 1.0 / (1.0 + (-lowest - 0.4 * f64::from(step)).exp());
        let rates =
            (0..).map(rate).take_while(|&rate| rate < 0.995).map(|it| (it, it.ln() + b * (1.0 - it).ln()));
        Self { widths: (0..STEPS).map(width).collect(), rates: rates.collect() }
    }

    /// The same with the spike at its widest.
    pub fn at_widest(self) -> Self {
        Self { widths: vec![WIDTHS[1]], ..self }
    }

    /// The posterior probability that each of `sizes` is from the slab. A size of zero is not.
    pub fn chances(&self, sizes: &[f64]) -> Vec<f64> {
        let live: Vec<f64> = sizes.iter().copied().filter(|&size| size > 0.0).collect();
        let zeros = (sizes.len() - live.len()) as f64;
        let (mut logs, mut points) = (Vec::new(), Vec::new());
        for &width in &self.widths {
            let [spike, slab] = [in_spike, in_slab]
                .map(|density| live.iter().map(|&size| density(size, width)).collect::<Vec<f64>>());
            for &(rate, log_prior) in &self.rates {
                let either: Vec<f64> =
                    slab.iter().zip(&spike).map(|(slab, spike)| rate * slab + (1.0 - rate) * spike).collect();
                let of_zeros = zeros * ((1.0 - rate) * in_spike(0.0, width)).ln();
                logs.push(log_prior + of_zeros + either.iter().map(|it| it.ln()).sum::<f64>());
                points.push(
                    slab.iter().zip(either).map(|(slab, either)| rate * slab / either).collect::<Vec<f64>>(),
                );
            }
        }
        let (total, mut sums) = (log_total(&logs), vec![0.0; live.len()]);
        logs.iter()
            .zip(points)
            .for_each(|(log, chances)| add_scaled(&mut sums, (log - total).exp(), &chances));
        let mut sums = sums.into_iter();
        sizes.iter().map(|&size| if size > 0.0 { sums.next().unwrap_or(0.0).min(1.0) } else { 0.0 }).collect()
    }
}

fn in_spike(size: f64, width: f64) -> f64 {
    (-0.5 * (size / width).powi(2)).exp() / (width * TAU.sqrt())
}

fn in_slab(size: f64, width: f64) -> f64 {
    let scale = SLAB * width.max(1.0);
    1.0 / (PI * scale * (1.0 + (size / scale).powi(2)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_sum_over_every_set_of_columns() {
        let (sizes, model) = ([0.4, 2.0, 3.5, 9.0], TwoGroups::new(4, 2.0));
        // Under Beta(1, 2), a set of k among four has the weight k! (5 − k)!.
        let weight = |set: usize| {
            let density = |width: f64, at: usize| {
                if set >> at & 1 == 1 { in_slab(sizes[at], width) } else { in_spike(sizes[at], width) }
            };
            let over_widths =
                model.widths.iter().map(|&width| (0..4).map(|at| density(width, at)).product::<f64>());
            over_widths.sum::<f64>() * [120.0, 24.0, 12.0, 12.0, 24.0][set.count_ones() as usize]
        };
        for (at, found) in model.chances(&sizes).into_iter().enumerate() {
            let expected = (0..16).filter(|set| set >> at & 1 == 1).map(weight).sum::<f64>()
                / (0..16).map(weight).sum::<f64>();
            assert!((found - expected).abs() < 1e-3, "{found} for {expected}");
        }
    }

    #[test]
    fn a_size_stands_out_among_zeros_and_not_among_its_like() {
        let first = |others: f64| TwoGroups::new(40, 20.0).chances(&[&[3.5][..], &[others; 39]].concat())[0];
        assert!(first(0.0) > 0.99 && first(2.0) < 0.05, "{} and {}", first(0.0), first(2.0));
    }
}
