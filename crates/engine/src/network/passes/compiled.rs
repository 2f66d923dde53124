//! Many networks that run on the same rows again and again, as the draws of a model do.

use std::{collections::HashMap, ops::Range};

use pulp::{Arch, Simd, WithSimd};

use super::{
    Scratch, few, forward,
    lookup::Lookups,
    pairs::Pairs,
    places::{Places, Site},
    tile::{self, MOST_ROWS, Pass},
};
use crate::{
    base::{data::Matrix, simd::vectorised},
    network::Network,
};

/// Some networks with their lookups and their units prepared once, and the inputs that they read between them.
#[derive(Clone)]
pub struct Compiled {
    arch: Arch,
    sites: Vec<Site>,
    pub(super) networks: Vec<Prepared>,
}

#[derive(Clone)]
pub(super) struct Prepared {
    lookups: Lookups,
    pairs: Pairs,
}

impl Compiled {
    /// So many rows fill its tiles on any vectors.
    pub const ROWS: usize = 192;

    /// Prepares `networks`. Their `chief` outputs will be the very same as from networks that were pruned to those.
    pub fn new(networks: &[&Network], chief: impl Fn(usize) -> bool) -> Self {
        let (mut sites, mut numbers) = (Vec::new(), HashMap::new());
        let prepare = |&network: &&Network| {
            let mut lookups = Lookups::default();
            lookups.prepare(network, |site| {
                *numbers.entry(site).or_insert_with(|| {
                    sites.push(site);
                    sites.len() - 1
                })
            });
            Prepared { lookups, pairs: Pairs::new(network, &chief) }
        };
        Self { arch: Arch::new(), networks: networks.iter().map(prepare).collect(), sites }
    }

    /// Locates `rows` of `x` for all the networks.
    pub fn locate(&self, x: &Matrix, rows: Range<usize>) -> Places {
        let (mut places, stride) = (Places::default(), rows.len().next_multiple_of(MOST_ROWS) + MOST_ROWS);
        vectorised(
            #[inline(always)]
            || places.fill(&self.sites, x, rows, stride),
        );
        places
    }

    /// [`Evaluator::forward`](super::Evaluator::forward) for the `network` that was prepared at this `position`, on
    /// rows that were [located](Self::locate).
    pub fn forward(
        &self,
        (position, network): (usize, &Network),
        x: &Matrix,
        (rows, places): (Range<usize>, &Places),
        out: &mut [f32],
    ) {
        let prepared = &self.networks[position];
        if few::suffices(self.arch, rows.len()) {
            return few::run(self.arch, (network, Some(&prepared.pairs)), x, rows, out);
        }
        Scratch::lend(|scratch| {
            self.arch.dispatch(CompiledPass { network, prepared, places, x, rows, scratch, out })
        });
    }
}

pub(super) struct CompiledPass<'a> {
    pub network: &'a Network,
    pub prepared: &'a Prepared,
    pub places: &'a Places,
    pub x: &'a Matrix,
    pub rows: Range<usize>,
    pub scratch: &'a mut Scratch,
    pub out: &'a mut [f32],
}

impl WithSimd for CompiledPass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // Two tiles of six vectors are the most that sixteen registers hold.
        if const { tile::is_wide::<S>() } { self.run::<S, 4>(simd) } else { self.run::<S, 6>(simd) }
    }
}

impl Pass for CompiledPass<'_> {
    #[inline(always)]
    fn run<S: Simd, const V: usize>(self, simd: S) {
        let Self { network, prepared: Prepared { lookups, pairs }, places, x, rows, scratch, out } = self;
        let width = V * S::F32_LANES;
        scratch.values.resize((network.nodes() + 1) * width);
        for own in tile::split(rows.clone(), width) {
            let tiles = tile::as_tiles::<S, V>(scratch.values.get_mut());
            forward::inputs(
                simd,
                (network, lookups),
                (x, own.clone()),
                (places, own.start - rows.start),
                tiles,
            );
            tile::apart(
                simd,
                #[inline(always)]
                || pairs.run(simd, network, tiles),
            );
            forward::copy_outputs(network, (scratch.values.get(), width), (&rows, own), out);
        }
    }
}
