//! A mixture of hundreds of Gaussians, whose cdf is vectorised because quantiles are most of a prediction's cost.

use pulp::{Arch, Simd, WithSimd};

use super::{
    Moments, credence,
    solve::{Point, solve},
    standard_normal,
};
use crate::{
    base::math::{at_most, exp},
    likelihood::{Likelihood, mixture, normal},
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

#[derive(Default)]
pub(super) struct Gaussians {
    blocks: Vec<Block>,
    mean: f64,
    sd: f64,
}

impl Gaussians {
    pub(super) fn set(&mut self, likelihood: Likelihood, outputs: &[f64], moments: &mut Vec<Moments>) {
        let draws = outputs.chunks_exact(likelihood.outputs());
        let count = draws.len() as f64;
        self.mean = draws.map(|draw| draw[0]).sum::<f64>() / count;
        self.blocks.clear();
        Arch::new().dispatch(Fill { gaussians: self, likelihood, outputs, moments });
        let squares = moments.iter().map(|draw| draw.variance + (draw.mean - self.mean).powi(2));
        self.sd = (squares.sum::<f64>() / count).sqrt();
    }

    /// The score to within about 1e-6 near the middle, and 1e-3 at five standard deviations.
    pub(super) fn score(&self, y: f64) -> f64 {
        self.at(y - self.mean).score
    }

    /// The score in `f64`, far into the tails.
    pub(super) fn precise_score(&self, y: f64) -> f64 {
        let side = if y > self.mean { -1.0 } else { 1.0 };
        let (mut tail, mut total) = (0.0, 0.0);
        for block in &self.blocks {
            for lane in (0..LANES).filter(|&lane| block.shares[lane] > 0.0) {
                let z = (y - self.mean - f64::from(block.centers[lane])) * f64::from(block.inverse_sds[lane]);
                tail += f64::from(block.shares[lane]) * standard_normal::cdf(side * z);
                total += f64::from(block.shares[lane]);
            }
        }
        side * standard_normal::score(tail / total)
    }

    pub(super) fn quantile(&self, score: f64) -> f64 {
        self.mean + solve(score, score * self.sd, self.sd, |x| self.at(x))
    }

    fn at(&self, x: f64) -> Point {
        // The smaller tail keeps its digits, so the upper one is found as the lower one of a mirror image.
        let side = if x > 0.0 { -1.0 } else { 1.0 };
        let [tail, density] = Arch::new().dispatch(Tail { blocks: &self.blocks, x: x as f32, side });
        Point { score: f64::from(side) * standard_normal::score(tail), density }
    }
}

struct Fill<'a> {
    gaussians: &'a mut Gaussians,
    likelihood: Likelihood,
    outputs: &'a [f64],
    moments: &'a mut Vec<Moments>,
}

impl WithSimd for Fill<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { gaussians, likelihood, outputs, moments } = self;
        let width = likelihood.outputs();
        let each = width as f32 / outputs.len() as f32;
        for draws in outputs.chunks(LANES * width) {
            let (mut runs, mut present) = ([[0.0; LANES]; 5], [0.0; LANES]);
            for (lane, draw) in draws.chunks_exact(width).enumerate() {
                present[lane] = each;
                runs[0][lane] = (draw[0] - gaussians.mean) as f32;
                (1..width).for_each(|output| runs[output][lane] = draw[output] as f32);
            }
            let mut variances = [0.0; LANES];
            let mut first = Block { shares: present, centers: runs[0], ..Block::default() };
            if let Likelihood::Mixture { floor } = likelihood {
                let mut wide = first;
                for lane in 0..LANES {
                    let noise = [runs[1][lane], runs[2][lane], runs[3][lane], runs[4][lane]];
                    let mixture::Noise { own, extra, shift, share, .. } = mixture::Noise::new(noise);
                    let narrow = own + floor * floor;
                    variances[lane] =
                        narrow + credence(share) * share * (extra + (1.0 - share) * shift * shift);
                    first.shares[lane] *= 1.0 - share;
                    first.centers[lane] -= share * shift;
                    first.inverse_sds[lane] = 1.0 / narrow.sqrt();
                    wide.shares[lane] *= share;
                    wide.centers[lane] += (1.0 - share) * shift;
                    wide.inverse_sds[lane] = 1.0 / (narrow + extra).sqrt();
                }
                gaussians.blocks.push(wide);
            } else {
                for (lane, variance) in variances.iter_mut().enumerate() {
                    *variance = match likelihood {
                        Likelihood::Normal { floor } => normal::fast_variance(runs[1][lane], floor),
                        Likelihood::Gaussian { sd } => sd * sd,
                        _ => 1.0,
                    };
                    first.inverse_sds[lane] = 1.0 / variance.sqrt();
                }
            }
            gaussians.blocks.push(first);
            let own = draws.chunks_exact(width).zip(variances);
            moments.extend(own.map(|(draw, variance)| Moments { mean: draw[0], variance: variance.into() }));
        }
    }
}

/// The mass below `x`, or above it if `side` is −1, and the density there.
struct Tail<'a> {
    blocks: &'a [Block],
    x: f32,
    side: f32,
}

impl WithSimd for Tail<'_> {
    type Output = [f64; 2];

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> [f64; 2] {
        let [mut tails, mut densities] = [[0.0; LANES]; 2];
        for block in self.blocks {
            for lane in 0..LANES {
                let (share, inverse_sd) = (block.shares[lane], block.inverse_sds[lane]);
                let (cdf, density) = standard(self.side * (self.x - block.centers[lane]) * inverse_sd);
                tails[lane] += share * cdf;
                densities[lane] += share * inverse_sd * density;
            }
        }
        [tails, densities].map(|lanes| lanes.iter().map(|&sum| f64::from(sum)).sum())
    }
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
