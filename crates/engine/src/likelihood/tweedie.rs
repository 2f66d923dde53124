//! A Poisson number of gamma amounts, such as the claims on a policy. The offset scales the number.
//!
//! The first output is the log of the total per unit of exposure. A learned share of its variation goes to the size
//! of an amount and the rest to their number: none where only the number varies, and p − 1 in a Tweedie GLM.

use std::array;

use libm::lgamma;

use super::{
    batch::Runs,
    definition::*,
    marginal::{GammaPart, Gammas},
    poisson::Poisson,
    special::{self, FAST_LOG_MEAN, fast_shape, gamma_height, ln_minus_digamma, probability},
};
use crate::base::{
    math::{at_least, clamp, exp, ln, ln_1p, sigmoid, tanh},
    simd::vectorised,
};

/// How far a row's own output can move its log size. Without a limit a huge size would explain any zero, and
/// nothing would then hold the mean of such rows.
const SIZE_REACH: f32 = 2.0;
/// Amounts that are all equal would otherwise make the density infinite.
const LEAST_DISPERSION: f32 = 0.005;
const MOST_LOG_NUMBER: f32 = 20.0;
/// The numbers of amounts that a slope sums over, and the rows that do so together.
const TERMS: usize = 16;
const LANES: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Tweedie {
    pub log_rate: f32,
}

/// One row's distribution.
struct Compound {
    /// The mean number of amounts.
    number: f64,
    /// The mean of one amount, and its gamma shape.
    size: f64,
    shape: f64,
}

impl Tweedie {
    fn compound(self, outputs: &[f64], offset: f64) -> Compound {
        let (reach, log_mean) = (f64::from(SIZE_REACH), special::log_mean(outputs[0] + offset));
        let followed = probability(outputs[3]) * (outputs[0] - f64::from(self.log_rate));
        let log_size = special::log_mean(outputs[2] + followed + reach * (outputs[1] / reach).tanh())
            .max(log_mean - f64::from(MOST_LOG_NUMBER));
        let shape = 1.0 / (1.0 / special::shape(outputs[4]) + f64::from(LEAST_DISPERSION));
        Compound { number: (log_mean - log_size).exp(), size: log_size.exp(), shape }
    }
}

impl Compound {
    /// The series of Dunn and Smyth, summed outwards from its largest term.
    fn log_density(&self, y: f64) -> f64 {
        let Self { number, size, shape } = *self;
        if y <= 0.0 {
            return if y == 0.0 { -number } else { f64::NEG_INFINITY };
        }
        let x = shape * y / size;
        let growth = number.ln() + shape * x.ln();
        let term = |n: f64| n * growth - lgamma(n + 1.0) - lgamma(n * shape);
        let peak = ((growth - shape * shape.ln()) / (1.0 + shape)).exp().round().clamp(1.0, 1e12);
        // A smooth bump sums as exactly on any grid that is finer than its width.
        let stride = (0.5 * (peak / (1.0 + shape)).sqrt()).floor().max(1.0);
        let (top, mut total) = (term(peak), 1.0);
        for step in [stride, -stride] {
            let numbers = (1..200).map(|steps| peak + f64::from(steps) * step).take_while(|&n| n >= 1.0);
            let logs = numbers.map(|n| (term(n) - top).min(700.0)).take_while(|&log| log > -20.0);
            total += logs.map(f64::exp).sum::<f64>();
        }
        top + (stride * total).ln() - number - x - y.ln()
    }

    /// The probability of any amount. Then exactly one, and the gamma with the moments of two or more.
    fn parts(&self) -> (f64, [GammaPart; 2]) {
        let Self { number, size, shape } = *self;
        let (any, one) = (-(-number).exp_m1(), number * (-number).exp());
        let (more, mean, variance) = if number < 1e-3 {
            (any * number * (0.5 - number / 12.0), 2.0 + number / 3.0, number / 3.0)
        } else {
            let mean = number * any / (any - one);
            (any - one, mean, number * (number + any) / (any - one) - mean * mean)
        };
        let several = GammaPart {
            share: more / any,
            mean: mean * size,
            shape: mean * mean / (mean / shape + variance),
        };
        (any, [GammaPart { share: (one / any).max(1e-100), mean: size, shape }, several])
    }
}

impl Definition for Tweedie {
    fn properties(&self) -> Properties {
        Properties {
            outputs: Outputs { mean: 1, noise: 1, shared: 3 },
            support: Support::NonNegative,
            link: Link::Log,
            loss: Some(Loss::Tweedie),
            baseline: Likelihood::Poisson,
        }
    }

    fn log_density(&self, outputs: &[f64], Observed { y, offset }: Observed) -> f64 {
        self.compound(outputs, offset).log_density(y)
    }

    fn slopes(&self, runs: Runs) {
        vectorised(
            #[inline(always)]
            || self.fill(runs),
        );
    }

    fn constant(&self, sample: &Sample) -> Vec<f64> {
        let log_rate = Poisson.constant(sample)[0];
        let (rate, exposure) = (log_rate.exp(), sample.sum(|_, exposure| exposure));
        let (rows, zeros) = (sample.sum(|_, _| 1.0), sample.sum(|y, _| f64::from(y == 0.0)));
        // The mean square of an amount over its mean.
        let weighted_size = sample.sum(|y, exposure| (y - rate * exposure).powi(2)) / (rate * exposure);
        let size = if zeros > 0.0 {
            let frequency = -(zeros / rows).min(1.0 - 1e-9).ln() * rows / exposure;
            // Unequal exposures leave more zeros than equal ones, which a few fixed-point steps allow for.
            let step = |frequency: f64, _| {
                frequency * (rows - zeros).max(1e-9)
                    / sample.sum(|_, exposure| -(-frequency * exposure).exp_m1())
            };
            rate / (0..4).fold(frequency, step)
        } else {
            (0.5 * weighted_size).min(rate * exposure / rows / rows.ln().max(1.0))
        };
        let dispersion = (weighted_size / size - 1.0).clamp(0.1, 5.0);
        vec![log_rate, 0.0, special::log_mean(size.ln()), -1.0, dispersion.ln()]
    }

    fn widen(&self, biases: &mut [f32], _: &mut [f32], amount: f32) {
        biases[4] += 2.0 * amount;
    }

    fn marginal(&self, _: f64) -> Box<dyn Marginal> {
        let this = *self;
        Gammas::boxed(move |outputs, offset| this.compound(outputs, offset).parts())
    }

    fn is_valid(&self) -> bool {
        self.log_rate.is_finite()
    }
}

type Lanes = [f32; LANES];

impl Tweedie {
    /// Only a row with an amount needs the series, so those rows are packed side by side.
    #[inline(always)]
    fn fill(self, mut runs: Runs) {
        let rows = runs.y.len();
        for start in (0..rows).step_by(LANES) {
            let places = array::from_fn(|lane| (start + lane).min(rows - 1));
            if places.iter().any(|&place| runs.y[place] <= 0.0) {
                self.fill_lanes::<false>(&mut runs, places);
            }
        }
        let (mut places, mut filled) = ([0; LANES], 0);
        for place in 0..rows {
            places[filled] = place;
            filled += usize::from(runs.y[place] > 0.0);
            if filled == LANES || (place + 1 == rows && filled > 0) {
                let first = places[0];
                places[filled..].fill(first);
                self.fill_lanes::<true>(&mut runs, places);
                filled = 0;
            }
        }
    }

    /// Writes the slopes at `places`, taking their targets as zero unless `ANY`.
    #[inline(always)]
    fn fill_lanes<const ANY: bool>(self, runs: &mut Runs, places: [usize; LANES]) {
        let [mut rates, mut owns, mut levels, mut shares, mut dispersions, mut y, mut offsets] =
            [[0.0; LANES]; 7];
        for (lane, &place) in places.iter().enumerate() {
            let output = |output: usize| runs.outputs[output * runs.stride + place];
            (rates[lane], owns[lane], levels[lane]) = (output(0), output(1), output(2));
            (shares[lane], dispersions[lane], y[lane]) = (output(3), output(4), runs.y[place]);
            offsets[lane] = runs.offsets.map_or(0.0, |offsets| offsets[place]);
        }
        let [mut log_numbers, mut sizes, mut shapes] = [[0.0; LANES]; 3];
        for lane in 0..LANES {
            let log_mean = clamp(rates[lane] + offsets[lane], FAST_LOG_MEAN.0, FAST_LOG_MEAN.1);
            rates[lane] = clamp(rates[lane] - self.log_rate, -100.0, 100.0);
            (owns[lane], shares[lane]) =
                (tanh(owns[lane] / SIZE_REACH), sigmoid(clamp(shares[lane], -30.0, 30.0)));
            let log_size = levels[lane] + shares[lane] * rates[lane] + SIZE_REACH * owns[lane];
            let log_size =
                at_least(clamp(log_size, FAST_LOG_MEAN.0, FAST_LOG_MEAN.1), log_mean - MOST_LOG_NUMBER);
            log_numbers[lane] = at_least(log_mean - log_size, -40.0);
            if ANY {
                sizes[lane] = clamp(y[lane] * exp(-log_size), 1e-30, 1e9);
                shapes[lane] = 1.0 / (1.0 / fast_shape(dispersions[lane]) + LEAST_DISPERSION);
            }
        }
        let [numbers, to_shapes] =
            if ANY { expect(&log_numbers, &sizes, &shapes) } else { [[0.0; LANES]; 2] };
        let mut slopes = [[0.0; LANES]; 5];
        for lane in 0..LANES {
            let (share, shape) = (shares[lane], shapes[lane]);
            let to_number = exp(log_numbers[lane]) - numbers[lane];
            let to_size = shape * (numbers[lane] - sizes[lane]) - to_number;
            slopes[0][lane] = to_number + share * to_size;
            slopes[1][lane] = to_size * (1.0 - owns[lane] * owns[lane]);
            slopes[2][lane] = to_size;
            slopes[3][lane] = to_size * rates[lane] * share * (1.0 - share);
            slopes[4][lane] = shape * to_shapes[lane] * (1.0 - LEAST_DISPERSION * shape);
        }
        for (run, slopes) in runs.slopes.chunks_exact_mut(runs.stride).zip(&slopes) {
            places.iter().zip(slopes).for_each(|(&place, &slope)| run[place] = slope);
        }
    }
}

/// Given totals of these many mean `sizes`: the expected number of amounts, and the log density's slope in the shape.
///
/// It sums over whole numbers near the likeliest one, or where those are too many over a coarser grid.
#[inline(always)]
fn expect(log_numbers: &Lanes, sizes: &Lanes, shapes: &Lanes) -> [Lanes; 2] {
    let [mut peaks, mut firsts, mut steps, mut log_ratios] = [[0.0; LANES]; 4];
    for lane in 0..LANES {
        let (shape, log_size) = (shapes[lane], ln(sizes[lane]));
        let log_peak = at_least((log_numbers[lane] + shape * log_size) / (1.0 + shape), -40.0);
        let peak = exp(log_peak);
        let width = (peak / (1.0 + shape)).sqrt();
        let is_coarse = peak > 8.0 && width > 1.4;
        steps[lane] = if is_coarse { 0.7 * width } else { 1.0 };
        let first = if is_coarse { peak - 4.9 * width } else { peak.floor() - 6.0 };
        (peaks[lane], firsts[lane], log_ratios[lane]) = (peak, at_least(first, 1.0), log_size - log_peak);
    }
    let ([mut logs, mut to_shapes], mut tops) = ([[[0.0; LANES]; TERMS]; 2], [f32::MIN; LANES]);
    for term in 0..TERMS {
        for lane in 0..LANES {
            let (n, peak, shape) = (firsts[lane] + term as f32 * steps[lane], peaks[lane], shapes[lane]);
            // Measured from the peak, the large parts of the gamma functions cancel before they are rounded.
            let rise = ln_1p((n - peak) / peak);
            let heights = gamma_height(n) + gamma_height(n * shape) - rise;
            logs[term][lane] = heights - (1.0 + shape) * (n * rise - (n - peak));
            to_shapes[term][lane] =
                n * (log_ratios[lane] - rise + ln_minus_digamma(n * shape)) + (n - sizes[lane]);
            tops[lane] = at_least(logs[term][lane], tops[lane]);
        }
    }
    let [mut totals, mut terms, mut to_shape] = [[0.0; LANES]; 3];
    for term in 0..TERMS {
        for lane in 0..LANES {
            let weight = exp(at_least(logs[term][lane] - tops[lane], -40.0));
            totals[lane] += weight;
            terms[lane] += weight * term as f32;
            to_shape[lane] += weight * to_shapes[term][lane];
        }
    }
    for lane in 0..LANES {
        terms[lane] = firsts[lane] + steps[lane] * terms[lane] / totals[lane];
        to_shape[lane] /= totals[lane];
    }
    [terms, to_shape]
}
