//! EM for a mode of the posterior, with a continuous spike that narrows along a path.
//!
//! The E-step gives each parameter's probability of being in the slab, and so a penalty of its own. The
//! M-step is a block of proximal Adam steps. At the end of the path, what is in the spike becomes zero.

use rand::RngExt;
use rand_distr::Exp1;

use crate::{
    base::{math, random::Random},
    prior::{blueprint::Role, variant::Law},
    train::{
        adam::{Adam, rearranged},
        descent::{Rule, View},
    },
};

/// The stretch of the first stage over which the spike narrows.
const PATH: std::ops::Range<f32> = 0.4..0.74;
/// The precision or the rate of the slab, but for a gate's, which is 1. A mode shrinks products of weights
/// far more than a posterior does, so this slab is wider than the sampler's.
pub(super) const SLAB: f32 = 0.3;
/// Smaller values count as zero, which keeps their products from going subnormal.
const NEGLIGIBLE: f32 = 1e-7;

/// The shape of the spike and of the slab.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spike {
    /// EMVS, of Ročková and George.
    Gaussian,
    /// Their spike-and-slab lasso.
    Laplace,
}

pub(super) struct Em {
    spike: Spike,
    /// Whether each parameter's log prior has a random weight, as in the bootstrap.
    reweighted: bool,
    weights: Vec<f32>,
    inclusion: Vec<f32>,
    /// The penalty on a value w is ridge · w² / 2 + lasso · |w|.
    ridges: Vec<f32>,
    lassos: Vec<f32>,
    /// Whether the spike has become a point, so that all that remains is in the slab.
    is_cut: bool,
}

impl Em {
    pub(super) fn new(spike: Spike, reweighted: bool) -> Self {
        let (weights, inclusion, ridges, lassos) = Default::default();
        Self { spike, reweighted, weights, inclusion, ridges, lassos, is_cut: false }
    }

    /// The scale of the spike. It starts at 1, and ends where the data resolve a weight.
    fn scale(view: &View) -> f32 {
        view.resolution.min(0.1).powf(((view.done - PATH.start) / (PATH.end - PATH.start)).clamp(0.0, 1.0))
    }
}

impl Rule for Em {
    fn noise_floor(&self, _: f32) -> f32 {
        0.8
    }

    fn boost(&self, done: f32) -> f32 {
        3.0_f32.powf((1.0 - done / 0.3).max(0.0))
    }

    fn rearrange(&mut self, origins: &[Option<usize>], _: &View, random: &mut Random) {
        let weight = || if self.reweighted { random.sample(Exp1) } else { 1.0 };
        self.weights = rearranged(&self.weights, origins, weight);
        self.inclusion = rearranged(&self.inclusion, origins, || 1.0);
    }

    fn review(&mut self, view: &View, _: &mut Random) {
        let parameters = &view.assembly.parameters;
        let log_odds = view.variant.log_odds(parameters, &self.inclusion);
        // Either density is proportional to penalty^(1/order) · exp(−penalty · |w|^order / order).
        let is_gaussian = self.spike == Spike::Gaussian;
        let order = if is_gaussian { 2.0 } else { 1.0 };
        let spike = Self::scale(view).powf(-order);
        let [of_gates, of_others] = [1.0, SLAB].map(|slab| (slab, (slab / spike).ln() / order));
        self.ridges.clear();
        self.lassos.clear();
        for (slot, (&parameter, value)) in parameters.iter().zip(view.values).enumerate() {
            let role = view.variant.role(parameter);
            let (ridge, lasso) = match log_odds[role as usize] {
                None => (1.0, 0.0),
                Some(log_odds) => {
                    let (slab, at_zero) = if role == Role::Gate { of_gates } else { of_others };
                    let size = if is_gaussian { 0.5 * value * value } else { value.abs() };
                    let log_odds = log_odds + at_zero + size * (spike - slab);
                    let inclusion = if self.is_cut { 1.0 } else { math::sigmoid(log_odds) };
                    self.inclusion[slot] = inclusion;
                    let expected = inclusion * slab + (1.0 - inclusion) * spike;
                    if is_gaussian { (expected, 0.0) } else { (0.0, expected) }
                }
            };
            self.ridges.push(self.weights[slot] * ridge);
            self.lassos.push(self.weights[slot] * lasso);
        }
    }

    fn spent(&mut self, view: &View) -> Vec<usize> {
        self.is_cut = view.done >= PATH.end;
        // Until then, only those leave that the data hardly pull away from zero.
        let least = 0.02 * Self::scale(view);
        let is_spent = |&slot: &usize| {
            matches!(view.variant.law(view.assembly.parameters[slot]), Law::Spiked(_))
                && (view.values[slot].abs() < least || self.is_cut && self.inclusion[slot] < 0.5)
        };
        (0..view.values.len()).filter(is_spent).collect()
    }

    fn is_at_mode(&self) -> bool {
        self.is_cut
    }

    fn step(&mut self, values: &mut [f32], gradient: &mut [f32], adam: &mut Adam, rate: f32) {
        adam.step(values, gradient, rate);
        let penalties = self.ridges.iter().zip(&self.lassos);
        for ((value, square), (ridge, lasso)) in values.iter_mut().zip(adam.mean_squares()).zip(penalties) {
            // The penalty is applied exactly, at the step size that Adam gave this parameter.
            let inertia = square.sqrt() + 1e-6;
            let size = (value.abs() * inertia - rate * lasso) / (inertia + rate * ridge);
            *value = if size > NEGLIGIBLE { size.copysign(*value) } else { 0.0 };
        }
    }
}
