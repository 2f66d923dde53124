//! A pull on the mean that the noise model cannot starve.
//!
//! A learned noise can explain hard rows away, and a mixture can even leave its mean far from the data. So part of
//! the mean's slope comes from an estimating equation with one dispersion: least squares for real numbers, and
//! quasi-Poisson for amounts. Where the noise is Gaussian and constant, that changes nothing.

use std::ops::Range;

use super::{Likelihood, special::fast_mean};
use crate::base::{data::Data, math::clamp};

/// The hardest that one row pulls on the mean of an amount, in sds of the quasi-Poisson pull. A very narrow gamma
/// would otherwise bend the log mean into spikes, which the exponential makes enormous between the rows.
const MOST_PULL: f32 = 2.0;
/// An exponential distribution is not narrow, so any row may pull as hard as it does. Rows that are decades below the
/// average would otherwise pull next to nothing, and be left to the noise.
const EXPONENTIAL_PULL: f32 = 1.0;

/// Blends `share` of that pull into the `slopes` of [`slopes`](super::slopes), and updates each head's running
/// dispersion.
pub fn steady(
    heads: &[Likelihood],
    data: &Data,
    rows: Range<usize>,
    (outputs, slopes): (&[f32], &mut [f32]),
    share: f32,
    dispersions: &mut [f32],
) {
    let (stride, mut first) = (outputs.len() / super::Heads::new(heads).outputs(), 0);
    let memory = (rows.len() as f32 / data.rows().clamp(1024, 8192) as f32 / 2.0).min(1.0);
    for (target, (head, dispersion)) in heads.iter().zip(dispersions).enumerate() {
        let (outputs, slopes) = (&outputs[first..], &mut slopes[first..]);
        first += head.outputs() * stride;
        let (floor, is_amount) = match *head {
            Likelihood::Normal { floor } | Likelihood::Mixture { floor } => (floor, false),
            Likelihood::Gamma | Likelihood::Hurdle => (1e-3, true),
            _ => continue,
        };
        let (precision, mut squares, mut total) = (share / dispersion.max(floor * floor), 0.0, 0.0);
        let reach = MOST_PULL / dispersion.max(floor * floor).sqrt();
        let cells = slopes.iter_mut().zip(outputs).zip(&data.y.column(target)[rows.clone()]);
        for (((slope, &output), &y), row) in cells.zip(rows.clone()) {
            let mean = if is_amount { fast_mean(output + data.offset(row)) } else { output };
            let weight = if is_amount && y <= 0.0 { 0.0 } else { data.weight(row) };
            let error = clamp(mean - y, -1e3, 1e3);
            if is_amount {
                let most = (reach * mean.sqrt()).max(EXPONENTIAL_PULL) * data.weight(row);
                *slope = clamp(*slope, -most, most);
            }
            *slope = (1.0 - share) * *slope + precision * weight * error;
            squares += weight * error * error / if is_amount { mean.max(0.1 * y).max(1e-6) } else { 1.0 };
            total += weight;
        }
        if total > 0.0 {
            *dispersion += memory * (squares / total - *dispersion);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::data::Matrix;

    #[test]
    fn a_mean_far_from_the_data_is_pulled_back_whatever_the_noise_says() {
        let data = Data::numeric(Matrix::zeros(2, 1), Matrix::from_fn(2, 1, |row, _| 2.0 * row as f32));
        let cases = [
            (Likelihood::Mixture { floor: 0.0 }, 10.0, [2.5, 2.0]),
            (Likelihood::Hurdle, 10f32.ln(), [0.0, 2.0]),
        ];
        for (head, output, expected) in cases {
            let (outputs, mut slopes) = (vec![output; 2 * head.outputs()], vec![0.0; 2 * head.outputs()]);
            steady(&[head], &data, 0..2, (&outputs, &mut slopes), 0.5, &mut [2.0]);
            assert!(
                slopes.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-4),
                "{slopes:?}"
            );
            assert!(slopes[2..].iter().all(|&slope| slope == 0.0));
        }
    }
}
