//! The loss and its slopes over a run of rows.

use std::{array, ops::Range};

use super::{Heads, Likelihood, Observed};
use crate::base::{data::Data, simd::vectorised};

/// Writes the slope of the weighted negative log likelihood with respect to each output.
///
/// Both slices hold one run of equal length per output. The first `rows.len()` places of a run stand for
/// `rows`, and the slopes in the other places are set to zero. Every slope is finite.
pub fn slopes(heads: &[Likelihood], data: &Data, rows: Range<usize>, outputs: &[f32], slopes: &mut [f32]) {
    if outputs.is_empty() {
        return;
    }
    let stride = outputs.len() / Heads::new(heads).outputs();
    for head in Heads::new(heads).iter() {
        let own = head.outputs.start * stride..head.outputs.end * stride;
        let y = &data.y.column(head.target)[rows.clone()];
        let offsets = data.offsets.as_ref().map(|offsets| &offsets[rows.clone()]);
        let runs = Runs { y, offsets, stride, outputs: &outputs[own.clone()], slopes: &mut slopes[own] };
        head.likelihood.ask(|it| it.slopes(runs));
    }
    for run in slopes.chunks_exact_mut(stride) {
        run[rows.len()..].fill(0.0);
        if let Some(weights) = &data.weights {
            run.iter_mut().zip(&weights[rows.clone()]).for_each(|(slope, weight)| *slope *= weight);
        }
    }
}

/// The weighted negative log likelihood of `rows`, from outputs laid out as for [`slopes`].
pub fn loss(heads: &[Likelihood], data: &Data, rows: Range<usize>, outputs: &[f32]) -> f64 {
    let stride = outputs.len() / Heads::new(heads).outputs();
    let (mut total, mut own) = (0.0, Vec::new());
    for head in Heads::new(heads).iter() {
        for (place, row) in rows.clone().enumerate() {
            own.clear();
            own.extend(head.outputs.clone().map(|run| f64::from(outputs[run * stride + place])));
            let observed = Observed::new(data, head.target, row);
            total -= f64::from(data.weight(row)) * head.likelihood.log_density(&own, observed);
        }
    }
    total
}

/// The slopes of one row's negative log likelihood with respect to `N` outputs, without branches.
pub(super) trait RowSlope<const N: usize> {
    /// Whether the first output is a log mean or log odds, to which the row's offset is added.
    const TAKES_OFFSET: bool = false;

    fn at(&self, outputs: [f32; N], y: f32) -> [f32; N];
}

/// One head's share of a call.
pub(crate) struct Runs<'a> {
    pub y: &'a [f32],
    pub offsets: Option<&'a [f32]>,
    pub stride: usize,
    pub outputs: &'a [f32],
    pub slopes: &'a mut [f32],
}

/// Rows are copied through arrays of this length, which the compiler knows not to overlap.
pub(super) const BLOCK: usize = 64;

impl Runs<'_> {
    /// Everything that this calls is inlined, and so compiled once for each instruction set.
    pub(super) fn fill<const N: usize>(self, slope: impl RowSlope<N>) {
        vectorised(
            #[inline(always)]
            || self.by_blocks(slope),
        );
    }

    #[inline(always)]
    fn by_blocks<const N: usize, R: RowSlope<N>>(self, slope: R) {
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
