//! The prior of Polson and Ročková: equal widths, no skip links, a uniform pattern and a uniform slab.
//!
//! Layers are numbered from zero, and layer `depth` holds the outputs. A *slot* is a place for a weight or
//! a shift, and a *link* is a slot that is not zero.

mod wiring;

use libm::lgamma;

pub use self::wiring::{Core, Link, Wiring};
use crate::{
    base::data::Data,
    likelihood::{Heads, Likelihood, Support},
    prior::theory::UNITS_PER_INPUT,
};

/// The number of units in each hidden layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Width {
    /// This many, whatever the number of inputs.
    Units(usize),
    /// 12pN, for this N.
    Multiplier(usize),
    /// 12pN, where N is Poisson with this rate, given N ≥ 1.
    Learned {
        /// λ, above zero.
        rate: f64,
    },
}

/// The number s of nonzero weights and shifts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sparsity {
    /// This many.
    Links(usize),
    /// In proportion to exp(−penalty · s) on 0..=T.
    Learned {
        /// λ_s, zero or more.
        penalty: f64,
    },
}

/// One output of the likelihood.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Output {
    /// Its value when every parameter is zero.
    pub origin: f32,
    /// Whether it is one constant with a wide Gaussian prior, instead of an output of f.
    pub is_noise: bool,
}

/// The prior's settings for one table.
#[derive(Clone, Debug, PartialEq)]
pub struct PaperPrior {
    /// p
    pub inputs: usize,
    /// L, at least one.
    pub depth: usize,
    /// The width, or its prior.
    pub width: Width,
    /// The sparsity, or its prior.
    pub sparsity: Sparsity,
    /// F, for the first output.
    pub bound: Option<f32>,
    /// What f is multiplied by to reach the scale of the target. It is 1 in the paper.
    pub gain: f32,
    /// What the likelihood reads.
    pub outputs: Vec<Output>,
}

impl PaperPrior {
    /// The prior's standard deviation for a noise output, such as the log of the noise level.
    pub const NOISE_SD: f64 = 3.0;
    /// Weights of at most 1 need many links to draw a steep function, so a standardised target is shrunk.
    const GAIN: f32 = 4.0;

    /// The defaults. With `raw`, f itself is the model. Otherwise it is scaled, and added to the best constant.
    pub fn new(data: &Data, heads: &[Likelihood], raw: bool) -> Self {
        let output = |(output, constant): (usize, f32)| {
            let is_noise = !Heads::new(heads).is_mean(output);
            Output { origin: if raw && !is_noise { 0.0 } else { constant }, is_noise }
        };
        let largest = data.y.column(0).iter().fold(1.0_f32, |largest, y| largest.max(y.abs()));
        let is_regression = matches!(heads, [head] if head.support() == Support::Real);
        Self {
            inputs: data.inputs.len(),
            depth: 2,
            width: Width::Learned { rate: 1.0 },
            sparsity: Sparsity::Learned { penalty: 0.1 },
            bound: is_regression.then_some(10.0 * largest),
            gain: if raw { 1.0 } else { Self::GAIN },
            outputs: Heads::new(heads).constants(data).into_iter().enumerate().map(output).collect(),
        }
    }

    /// The number of outputs of f.
    pub fn signals(&self) -> usize {
        self.outputs.iter().filter(|output| !output.is_noise).count()
    }

    /// The units in a hidden layer when N is `multiplier`.
    pub fn units(&self, multiplier: usize) -> usize {
        match self.width {
            Width::Units(units) => units,
            _ => (UNITS_PER_INPUT * self.inputs).saturating_mul(multiplier),
        }
    }

    /// The number of nodes that a unit of `layer` can read.
    pub fn sources(&self, layer: usize, multiplier: usize) -> usize {
        if layer == 0 { self.inputs } else { self.units(multiplier) }
    }

    /// The slots of one unit of `layer`: its weights and, if it is hidden, its shift.
    pub fn unit_slots(&self, layer: usize, multiplier: usize) -> usize {
        self.sources(layer, multiplier).saturating_add(usize::from(layer < self.depth))
    }

    /// T
    pub fn slots(&self, multiplier: usize) -> f64 {
        let slots =
            |layer| self.layer_units(layer, multiplier) as f64 * self.unit_slots(layer, multiplier) as f64;
        (0..=self.depth).map(slots).sum()
    }

    /// All T slots, one by one.
    pub fn every_slot(&self, multiplier: usize) -> impl Iterator<Item = Link> {
        (0..=self.depth).flat_map(move |layer| {
            let (shift, slots) = (self.sources(layer, multiplier), self.unit_slots(layer, multiplier));
            (0..self.layer_units(layer, multiplier)).flat_map(move |unit| {
                (0..slots).map(move |slot| Link { layer, unit, source: (slot < shift).then_some(slot) })
            })
        })
    }

    fn layer_units(&self, layer: usize, multiplier: usize) -> usize {
        if layer < self.depth { self.units(multiplier) } else { self.signals() }
    }

    /// The least N that the prior allows.
    pub fn least_multiplier(&self) -> usize {
        match (self.width, self.sparsity) {
            (Width::Multiplier(multiplier), _) => multiplier,
            (Width::Learned { .. }, Sparsity::Links(links)) => {
                (1..).find(|&multiplier| self.slots(multiplier) >= links as f64).unwrap_or(1)
            }
            _ => 1,
        }
    }
}

/// ln(n! / (n − k)!), or minus infinity if k > n.
pub fn ln_falling(n: f64, k: f64) -> f64 {
    if k > n {
        f64::NEG_INFINITY
    } else if n - k < 1e6 {
        lgamma(n + 1.0) - lgamma(n - k + 1.0)
    } else {
        // Stirling's formula, arranged so that the two huge terms cancel before they are rounded.
        k * (n.ln() - 1.0) - (n - k + 0.5) * (-k / n).ln_1p()
    }
}

/// ln C(n, k), or minus infinity if k is outside 0..=n.
pub fn ln_choose(n: f64, k: f64) -> f64 {
    if k < 0.0 { f64::NEG_INFINITY } else { ln_falling(n, k) - lgamma(k + 1.0) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::data::Matrix;

    #[test]
    fn counts_the_slots_as_the_paper_does() {
        let data = Data::numeric(Matrix::zeros(1, 2), Matrix::zeros(1, 1));
        let prior =
            PaperPrior { depth: 3, ..PaperPrior::new(&data, &[Likelihood::Normal { floor: 0.1 }], true) };
        let widths = [2, 120, 120, 120, 1];
        let expected: usize = widths.windows(2).map(|pair| pair[1] * (pair[0] + 1)).sum::<usize>() - 1;
        assert_eq!(prior.slots(5), expected as f64);
    }

    #[test]
    fn falling_factorials_keep_their_precision() {
        for n in [50.0, 9e5, 2e6, 1e15] {
            let direct: f64 = (0..40).map(|step| (n - f64::from(step)).ln()).sum();
            assert!((ln_falling(n, 40.0) - direct).abs() < 1e-7, "{n}");
        }
    }
}
