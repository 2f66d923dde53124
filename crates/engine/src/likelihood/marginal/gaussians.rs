//! A mixture of hundreds of Gaussians, whose cdf is vectorised because quantiles are most of a prediction's cost.

use std::{array, slice::ChunksExact};

use super::{
    Marginal, Moments, noise_weight,
    solve::{Point, solve},
};
use crate::base::{
    math::{at_most, exp},
    simd::vectorised,
    standard_normal,
};

const LANES: usize = 16;

/// As many Gaussians as fill the widest vector.
#[derive(Clone, Copy, Default)]
struct Block {
    shares: [f32; LANES],
    /// From the mixture's mean, so that `f32` resolves them however large that is.
    centers: [f32; LANES],
    inverse_sds: [f32; LANES],
}

/// How one draw's Gaussians lie around its mean, which is its first output.
pub(crate) struct Spread {
    pub variance: f32,
    pub wide: Option<Wide>,
}

/// A second Gaussian.
pub(crate) struct Wide {
    pub share: f32,
    /// From the first one's centre to its own.
    pub shift: f32,
    /// What it adds to the first one's variance.
    pub extra: f32,
}

pub(crate) struct Gaussians<const N: usize, F> {
    spread_of: F,
    blocks: Vec<Block>,
    mean: f64,
    sd: f64,
}

impl<const N: usize, F: Fn([f32; N]) -> Spread + Send + Sync + 'static> Gaussians<N, F> {
    /// `spread_of` takes a draw's outputs. It is vectorised, so it must inline and not branch.
    pub fn boxed(spread_of: F) -> Box<dyn Marginal> {
        Box::new(Self { spread_of, blocks: Vec::new(), mean: 0.0, sd: 0.0 })
    }

    #[inline(always)]
    fn fill(&mut self, mut draws: ChunksExact<f64>, moments: &mut Vec<Moments>) {
        let each = 1.0 / draws.len() as f32;
        while draws.len() > 0 {
            let (mut runs, mut first, mut variances) = ([[0.0; LANES]; N], Block::default(), [0.0; LANES]);
            let own = draws.clone().take(LANES);
            for (lane, draw) in draws.by_ref().take(LANES).enumerate() {
                (first.shares[lane], first.centers[lane]) = (each, (draw[0] - self.mean) as f32);
                (1..N).for_each(|output| runs[output][lane] = draw[output] as f32);
            }
            let (mut second, mut has_second) = (first, false);
            for (lane, whole) in variances.iter_mut().enumerate() {
                let Spread { variance, wide } = (self.spread_of)(array::from_fn(|output| runs[output][lane]));
                (*whole, first.inverse_sds[lane]) = (variance, 1.0 / variance.sqrt());
                let Some(Wide { share, shift, extra }) = wide else { continue };
                has_second = true;
                *whole += noise_weight(share) * share * (extra + (1.0 - share) * shift * shift);
                first.shares[lane] *= 1.0 - share;
                first.centers[lane] -= share * shift;
                second.shares[lane] *= share;
                second.centers[lane] += (1.0 - share) * shift;
                second.inverse_sds[lane] = 1.0 / (variance + extra).sqrt();
            }
            self.blocks.extend(has_second.then_some(second).into_iter().chain([first]));
            moments
                .extend(own.zip(variances).map(|(draw, it)| Moments { mean: draw[0], variance: it.into() }));
        }
    }

    fn at(&self, x: f64) -> Point {
        // The smaller tail keeps its digits, so the upper one is found as the lower one of a mirror image.
        let side = if x > 0.0 { -1.0 } else { 1.0 };
        let [tail, density] = vectorised(
            #[inline(always)]
            || tail(&self.blocks, x as f32, side),
        );
        Point { score: f64::from(side) * standard_normal::score(tail), density }
    }
}

impl<const N: usize, F: Fn([f32; N]) -> Spread + Send + Sync + 'static> Marginal for Gaussians<N, F> {
    fn set(&mut self, draws: ChunksExact<f64>, _: f64, moments: &mut Vec<Moments>) {
        let count = draws.len() as f64;
        self.mean = draws.clone().map(|draw| draw[0]).sum::<f64>() / count;
        self.blocks.clear();
        vectorised(
            #[inline(always)]
            || self.fill(draws, moments),
        );
        let squares = moments.iter().map(|draw| draw.variance + (draw.mean - self.mean).powi(2));
        self.sd = (squares.sum::<f64>() / count).sqrt();
    }

    /// Good to about 1e-6 near the middle, and 1e-3 at five standard deviations.
    fn score(&self, y: f64) -> f64 {
        self.at(y - self.mean).score
    }

    fn precise_score(&self, y: f64) -> (f64, f64) {
        let side = if y > self.mean { -1.0 } else { 1.0 };
        let (mut tail, mut total) = (0.0, 0.0);
        for block in &self.blocks {
            for lane in (0..LANES).filter(|&lane| block.shares[lane] > 0.0) {
                let z = (y - self.mean - f64::from(block.centers[lane])) * f64::from(block.inverse_sds[lane]);
                tail += f64::from(block.shares[lane]) * standard_normal::cdf(side * z);
                total += f64::from(block.shares[lane]);
            }
        }
        (side * standard_normal::score(tail / total), standard_normal::FARTHEST)
    }

    fn quantile(&self, score: f64) -> f64 {
        self.mean + solve(score, score * self.sd, self.sd, |x| self.at(x))
    }
}

/// The mass below `x`, or above it if `side` is −1, and the density there.
#[inline(always)]
fn tail(blocks: &[Block], x: f32, side: f32) -> [f64; 2] {
    let [mut tails, mut densities] = [[0.0; LANES]; 2];
    for block in blocks {
        for lane in 0..LANES {
            let (share, inverse_sd) = (block.shares[lane], block.inverse_sds[lane]);
            let (cdf, density) = standard(side * (x - block.centers[lane]) * inverse_sd);
            tails[lane] += share * cdf;
            densities[lane] += share * inverse_sd * density;
        }
    }
    [tails, densities].map(|lanes| lanes.iter().map(|&sum| f64::from(sum)).sum())
}

/// The standard normal cdf and density, by formula 26.2.17 of Abramowitz and Stegun.
#[inline(always)]
fn standard(z: f32) -> (f32, f32) {
    // Past 10 the products would turn subnormal, and so slow.
    let size = at_most(z.abs(), 10.0);
    let density = 0.398_942_3 * exp(-0.5 * size * size);
    let t = 1.0 / (1.0 + 0.231_641_9 * size);
    let ratio =
        t * (0.319_381_54 + t * (-0.356_563_78 + t * (1.781_477_9 + t * (-1.821_256 + t * 1.330_274_5))));
    (if z > 0.0 { 1.0 - density * ratio } else { density * ratio }, density)
}
