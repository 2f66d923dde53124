//! The loss and its slopes over a run of rows.

use std::{array, ops::Range};

use super::{Head, Heads, Likelihood, Observed};
use crate::base::{
    data::{Data, Matrix},
    simd::vectorised,
};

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

/// The same for `outputs` that are a column for each, on `rows` alone.
pub fn slopes_at(heads: &[Likelihood], data: &Data, rows: Range<usize>, outputs: &Matrix) -> Matrix {
    let mut found = Matrix::zeros(outputs.rows(), outputs.columns());
    slopes(heads, data, rows, outputs.values(), found.values_mut());
    found
}

/// The weighted negative log likelihood of each of `rows`, from outputs laid out as for [`slopes`].
pub fn losses(heads: &[Likelihood], data: &Data, rows: Range<usize>, outputs: &[f32]) -> Vec<f64> {
    let (stride, mut losses) = (outputs.len() / Heads::new(heads).outputs(), vec![0.0; rows.len()]);
    for head in Heads::new(heads).iter().filter(|_| !rows.is_empty()) {
        let own = &outputs[head.outputs.start * stride..head.outputs.end * stride];
        add_losses(&head, data, rows.clone(), own, &mut losses);
    }
    if let Some(weights) = &data.weights {
        losses.iter_mut().zip(&weights[rows]).for_each(|(loss, &weight)| *loss *= f64::from(weight));
    }
    losses
}

/// Adds those of one `head`, without the weights, from its own `outputs`.
pub(crate) fn add_losses(head: &Head, data: &Data, rows: Range<usize>, outputs: &[f32], losses: &mut [f64]) {
    head.likelihood.ask(|it| it.add_losses(Rows::new(data, head.target, rows, outputs), losses));
}

/// The total of the [`losses`].
pub fn loss(heads: &[Likelihood], data: &Data, rows: Range<usize>, outputs: &[f32]) -> f64 {
    losses(heads, data, rows, outputs).into_iter().sum()
}

/// One head's share of a call for losses.
pub(crate) struct Rows<'a> {
    pub y: &'a [f32],
    pub offsets: Option<&'a [f32]>,
    /// Runs of equal length.
    pub outputs: &'a [f32],
}

impl<'a> Rows<'a> {
    fn new(data: &'a Data, target: usize, rows: Range<usize>, outputs: &'a [f32]) -> Self {
        let offsets = data.offsets.as_ref().map(|offsets| &offsets[rows.clone()]);
        Self { y: &data.y.column(target)[rows], offsets, outputs }
    }

    /// Adds minus the `log_density` of each row, which has so many `outputs`, to its loss.
    pub(super) fn add_exact(
        self,
        outputs: usize,
        log_density: impl Fn(&[f64], Observed) -> f64,
        losses: &mut [f64],
    ) {
        let (stride, mut own) = (self.outputs.len() / outputs, vec![0.0; outputs]);
        for (place, (loss, &y)) in losses.iter_mut().zip(self.y).enumerate() {
            own.iter_mut()
                .enumerate()
                .for_each(|(run, own)| *own = self.outputs[run * stride + place].into());
            let offset = self.offsets.map_or(0.0, |offsets| offsets[place].into());
            *loss -= log_density(&own, Observed { y: y.into(), offset });
        }
    }

    /// Adds a `loss` of each row's outputs, target and offset. It must have no branches, and be `#[inline(always)]`.
    pub(super) fn add<const N: usize>(self, loss: impl Fn([f32; N], f32, f32) -> f32, losses: &mut [f64]) {
        let count = losses.len();
        let zeros = vec![0.0; if self.offsets.is_none() { count } else { 0 }];
        let (y, offsets) = (&self.y[..count], &self.offsets.unwrap_or(&zeros)[..count]);
        vectorised(
            #[inline(always)]
            || {
                for (block, losses) in losses.chunks_mut(BLOCK).enumerate() {
                    let (start, mut runs) = (block * BLOCK, [[0.0; BLOCK]; N]);
                    for (run, all) in runs.iter_mut().zip(self.outputs.chunks_exact(self.outputs.len() / N)) {
                        run[..losses.len()].copy_from_slice(&all[start..][..losses.len()]);
                    }
                    let rows = losses.iter_mut().zip(&y[start..]).zip(&offsets[start..]).zip(0..BLOCK);
                    for (((sum, &y), &offset), place) in rows {
                        *sum += f64::from(loss(array::from_fn(|output| runs[output][place]), y, offset));
                    }
                }
            },
        );
    }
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
