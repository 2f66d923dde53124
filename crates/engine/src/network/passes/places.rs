//! Where each row falls among the knots of a lookup.

use std::ops::Range;

use super::tile::{Aligned, load};
use crate::base::data::Matrix;

/// An input, as lookups of one length read it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub input: usize,
    pub knots: usize,
}

/// For some sites and rows, the bin that each falls in and how far along that bin it is.
#[derive(Default)]
pub struct Places {
    /// The rows for each site, with the padding.
    stride: usize,
    bins: Vec<u32>,
    fractions: Aligned,
}

impl Places {
    /// Locates `rows` of `x`, and pads them to `stride`.
    #[inline(always)]
    pub(super) fn fill(&mut self, sites: &[Site], x: &Matrix, rows: Range<usize>, stride: usize) {
        self.stride = stride;
        self.bins.resize(sites.len() * stride, 0);
        self.fractions.resize(sites.len() * stride);
        let runs = self.bins.chunks_exact_mut(stride).zip(self.fractions.get_mut().chunks_exact_mut(stride));
        for (site, (bins, fractions)) in sites.iter().zip(runs) {
            load(&x.column(site.input)[rows.clone()], fractions);
            for (bin, fraction) in bins.iter_mut().zip(fractions) {
                (*bin, *fraction) = locate(site.knots, *fraction);
            }
        }
    }

    /// Those of `count` rows from the `first`, at one site.
    #[inline(always)]
    pub(super) fn of(&self, site: usize, first: usize, count: usize) -> (&[u32], &[f32]) {
        let start = site * self.stride + first;
        (&self.bins[start..][..count], &self.fractions.get()[start..][..count])
    }
}

/// Splits a `place` among `knots` into its bin and the rest.
#[inline(always)]
pub(super) fn locate(knots: usize, place: f32) -> (u32, f32) {
    // Adding 2²³ leaves a whole number in the low bits, which vectorises where a checked cast does not.
    const SHIFT: f32 = (1 << 23) as f32;
    let last = (knots - 1) as f32;
    let inside = if place > 0.0 { place } else { 0.0 };
    let inside = if inside < last { inside } else { last };
    let bin = inside.floor();
    ((bin + SHIFT).to_bits() - SHIFT.to_bits(), inside - bin)
}
