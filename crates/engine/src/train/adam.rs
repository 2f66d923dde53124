//! Adam: gradient descent with momentum and a step size for each parameter.

use crate::base::simd::vectorised;

const MOMENTUM_RATE: f32 = 0.1;
const SQUARE_RATE: f32 = 0.02;

/// The entries of `old` in a new layout, with `fresh()` for each newcomer.
pub(crate) fn rearranged(old: &[f32], origins: &[Option<usize>], mut fresh: impl FnMut() -> f32) -> Vec<f32> {
    origins.iter().map(|origin| origin.map_or_else(&mut fresh, |origin| old[origin])).collect()
}

/// Running means of the gradient and its square.
pub struct Adam {
    means: Vec<f32>,
    squares: Vec<f32>,
    steps: i32,
}

impl Adam {
    /// The state for `size` parameters.
    pub fn new(size: usize) -> Self {
        Self { means: vec![0.0; size], squares: vec![0.0; size], steps: 0 }
    }

    /// Moves each of `values` against its `gradient`, by about `rate` at most.
    pub fn step(&mut self, values: &mut [f32], gradient: &[f32], rate: f32) {
        self.steps += 1;

        let rate = rate * self.warmth().sqrt() / (1.0 - (1.0 - MOMENTUM_RATE).powi(self.steps));
        let state = self.means.iter_mut().zip(&mut self.squares);
        vectorised(
            #[inline(always)]
            || {
                for ((value, &slope), (mean, square)) in values.iter_mut().zip(gradient).zip(state) {
                    // The small terms keep an idle parameter's state from going subnormal.
                    *mean += MOMENTUM_RATE * (slope - *mean) + 1e-20;
                    *square += SQUARE_RATE * (slope * slope - *square) + 1e-20;
                    *value -= rate * *mean / (square.sqrt() + 1e-6);
                }
            },
        );
    }

    /// Follows a change of layout: parameter `i` was number `origins[i]`, or is new.
    pub fn rearrange(&mut self, origins: &[Option<usize>]) {
        for state in [&mut self.means, &mut self.squares] {
            *state = rearranged(state, origins, || 0.0);
        }
    }

    /// The mean square of each parameter's gradient.
    pub fn mean_squares(&self) -> impl Iterator<Item = f32> {
        let warmth = self.warmth().max(f32::MIN_POSITIVE);
        self.squares.iter().map(move |square| square / warmth)
    }

    fn warmth(&self) -> f32 {
        1.0 - (1.0 - SQUARE_RATE).powi(self.steps)
    }
}
