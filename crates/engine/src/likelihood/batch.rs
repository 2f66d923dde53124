//! The loss and its slopes over a run of rows.

use std::{array, ops::Range};

use pulp::{Arch, Simd, WithSimd};

use super::{
    Likelihood, bernoulli, gamma, gaussian, hurdle, mixture, negative_binomial, normal, poisson, softmax,
};
use crate::base::data::Data;

/// Writes the slope of the weighted negative log likelihood with respect to each output.
///
/// Both slices hold one run of equal length per output. The first `rows.len()` places of a run stand for
/// `rows`, and the slopes in the other places are set to zero. Every slope is finite.
pub fn slopes(heads: &[Likelihood], data: &Data, rows: Range<usize>, outputs: &[f32], slopes: &mut [f32]) {
    if !outputs.is_empty() {
        Arch::new().dispatch(Slopes { heads, data, rows, outputs, slopes });
    }
}

/// The weighted negative log likelihood of `rows`, from outputs laid out as for [`slopes`].
pub fn loss(heads: &[Likelihood], data: &Data, rows: Range<usize>, outputs: &[f32]) -> f64 {
    let stride = outputs.len() / super::outputs(heads);
    let (mut total, mut first, mut own) = (0.0, 0, Vec::new());
    for (target, head) in heads.iter().enumerate() {
        for (place, row) in rows.clone().enumerate() {
            own.clear();
            own.extend((first..first + head.outputs()).map(|run| f64::from(outputs[run * stride + place])));
            let y = data.y.column(target)[row];
            total -= f64::from(data.weight(row)) * head.log_density(&own, y.into(), data.offset(row).into());
        }
        first += head.outputs();
    }
    total
}

struct Slopes<'a> {
    heads: &'a [Likelihood],
    data: &'a Data,
    rows: Range<usize>,
    outputs: &'a [f32],
    slopes: &'a mut [f32],
}

impl WithSimd for Slopes<'_> {
    type Output = ();

    // Everything below is inlined into this function, and so compiled once for each instruction set.
    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { heads, data, rows, outputs, slopes } = self;
        let stride = outputs.len() / super::outputs(heads);
        let mut first = 0;
        for (target, head) in heads.iter().enumerate() {
            let own = first..first + head.outputs() * stride;
            first = own.end;
            let y = &data.y.column(target)[rows.clone()];
            let offsets = data.offsets.as_ref().map(|offsets| &offsets[rows.clone()]);
            let runs = Runs { y, offsets, stride, outputs: &outputs[own.clone()], slopes: &mut slopes[own] };
            match *head {
                Likelihood::Gaussian { sd } => runs.fill(gaussian::Slope { precision: sd.powi(-2) }),
                Likelihood::Normal { floor } => runs.fill(normal::Slope { floor }),
                Likelihood::Mixture { floor } => runs.fill(mixture::Slope { floor }),
                Likelihood::Bernoulli => runs.fill(bernoulli::Slope),
                Likelihood::Softmax { .. } => softmax::slopes(y, stride, runs.outputs, runs.slopes),
                Likelihood::Poisson => runs.fill(poisson::Slope),
                Likelihood::NegativeBinomial => runs.fill(negative_binomial::Slope),
                Likelihood::Gamma => runs.fill(gamma::Slope),
                Likelihood::Hurdle => runs.fill(hurdle::Slope),
            }
        }
        for run in slopes.chunks_exact_mut(stride) {
            run[rows.len()..].fill(0.0);
            if let Some(weights) = &data.weights {
                for (slope, weight) in run.iter_mut().zip(&weights[rows.clone()]) {
                    *slope *= weight;
                }
            }
        }
    }
}

/// The slopes of one row's negative log likelihood with respect to `N` outputs, without branches.
pub(super) trait RowSlope<const N: usize> {
    /// Whether the first output is a log mean, to which the row's offset is added.
    const TAKES_OFFSET: bool = false;

    fn at(&self, outputs: [f32; N], y: f32) -> [f32; N];
}

/// One head's share of a call.
struct Runs<'a> {
    y: &'a [f32],
    offsets: Option<&'a [f32]>,
    stride: usize,
    outputs: &'a [f32],
    slopes: &'a mut [f32],
}

/// Rows are copied through arrays of this length, which the compiler knows not to overlap.
pub(super) const BLOCK: usize = 64;

impl Runs<'_> {
    #[inline(always)]
    fn fill<const N: usize, R: RowSlope<N>>(self, slope: R) {
        let (mut y, mut block) = ([0.0; BLOCK], [[0.0; BLOCK]; N]);
        for start in (0..self.y.len()).step_by(BLOCK) {
            let count = BLOCK.min(self.y.len() - start);
            y[..count].copy_from_slice(&self.y[start..][..count]);
            for (output, run) in block.iter_mut().enumerate() {
                run[..count].copy_from_slice(&self.outputs[output * self.stride + start..][..count]);
            }
            if let Some(offsets) = self.offsets.filter(|_| R::TAKES_OFFSET) {
                for (log_mean, offset) in block[0].iter_mut().zip(&offsets[start..]) {
                    *log_mean += offset;
                }
            }
            for (place, &y) in y.iter().enumerate() {
                let slopes = slope.at(array::from_fn(|output| block[output][place]), y);
                for (run, slope) in block.iter_mut().zip(slopes) {
                    run[place] = slope;
                }
            }
            for (output, run) in block.iter().enumerate() {
                self.slopes[output * self.stride + start..][..count].copy_from_slice(&run[..count]);
            }
        }
    }
}
