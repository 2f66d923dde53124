//! The fastest that a core can multiply and add, which the kernel's speed is stated against.

use std::hint::black_box;

use pulp::{Arch, Simd, WithSimd};

/// Runs `rounds` of multiply-adds that touch no memory, and gives how many scalar ones that was.
pub fn multiply_adds(rounds: usize) -> usize {
    Arch::new().dispatch(Spin(rounds))
}

struct Spin(usize);

impl WithSimd for Spin {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        const CHAINS: usize = 12;
        let (factor, term) = (simd.splat_f32s(black_box(0.5)), simd.splat_f32s(black_box(1.0)));
        let mut sums = black_box([term; CHAINS]);
        for _ in 0..self.0 {
            for sum in &mut sums {
                *sum = simd.mul_add_e_f32s(*sum, factor, term);
            }
        }
        black_box(sums);
        self.0 * CHAINS * S::F32_LANES
    }
}
