//! EM for a mode of the posterior, with a continuous spike that narrows along a path.
//!
//! The E-step gives each parameter's probability of being in the slab, and so a penalty of its own. The
//! M-step is a block of proximal Adam steps. At the end of the path, what is in the spike becomes zero.

use rand::RngExt;
use rand_distr::Exp1;

use super::{
    descent::{Rule, View, rearranged},
    trial,
};
use crate::{adam::Adam, blueprint::Role, chain::Random, math, prior::variant::Law};

/// Smaller values count as zero, which keeps their products from going subnormal.
const NEGLIGIBLE: f32 = 1e-7;

/// The shape of the spike, and of the slab, whose scale is 1.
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

    /// The scale of the spike. It starts as wide as the slab, and ends where the data resolve a weight.
    fn scale(view: &View) -> f32 {
        let (start, end) = (trial("start", 0.1), trial("cut", 0.74));
        let along = ((view.done - start) / (end - start)).clamp(0.0, 1.0);
        (trial("narrow", 1.0) * view.resolution).min(0.1).powf(along.powf(trial("curve", 1.0)))
    }
}

impl Rule for Em {
    fn noise_floor(&self, _: f32) -> f32 {
        trial("trust", 0.8)
    }

    fn rearrange(&mut self, origins: &[Option<usize>], _: &View, random: &mut Random) {
        let weight = || if self.reweighted { random.sample(Exp1) } else { 1.0 };
        self.weights = rearranged(&self.weights, origins, weight);
        self.inclusion = rearranged(&self.inclusion, origins, || 1.0);
    }

    fn review(&mut self, view: &View, _: &mut Random) {
        let parameters = &view.assembly.parameters;
        let log_odds = view.variant.log_odds(parameters, &self.inclusion);
        let scale = Self::scale(view);
        let gate_scale =
            scale.max(trial("gate_floor", 0.0)).powf(trial("gate_pow", 1.0)).max(trial("gate_floor", 0.0));
        let [of_links, of_gates] = [scale, gate_scale].map(|scale| (scale.ln(), 1.0 / scale));
        let (slab_weight, gate_weight, spike_weight) =
            (trial("slab_w", 1.0), trial("gate_w", 1.0), trial("spike_w", 1.0));
        self.ridges.clear();
        self.lassos.clear();
        for (slot, (&parameter, value)) in parameters.iter().zip(view.values).enumerate() {
            let (ridge, lasso) = match log_odds[view.variant.role(parameter) as usize] {
                None => (1.0, 0.0),
                Some(log_odds) => {
                    let is_gate = view.variant.role(parameter) == Role::Gate;
                    let (log_scale, steepness) = if is_gate { of_gates } else { of_links };
                    let (size, penalty) = match self.spike {
                        Spike::Gaussian => (0.5 * value * value, steepness * steepness),
                        Spike::Laplace => (value.abs(), steepness),
                    };
                    let evidence = log_scale + size * (penalty - 1.0);
                    let slab = if self.is_cut { 1.0 } else { math::sigmoid(log_odds + evidence) };
                    self.inclusion[slot] = slab;
                    let expected = if is_gate {
                        gate_weight * (slab + (1.0 - slab) * penalty)
                    } else {
                        slab * slab_weight + (1.0 - slab) * (penalty * spike_weight).max(slab_weight)
                    };
                    if self.spike == Spike::Gaussian { (expected, 0.0) } else { (0.0, expected) }
                }
            };
            self.ridges.push(self.weights[slot] * ridge);
            self.lassos.push(self.weights[slot] * lasso);
        }
    }

    fn spent(&mut self, view: &View) -> Vec<usize> {
        self.is_cut = view.done >= trial("cut", 0.74);
        // Until then, only those leave that the data hardly pull away from zero.
        let least = trial("deep", 0.02) * Self::scale(view);
        let is_spent = |&slot: &usize| {
            matches!(view.variant.law(view.assembly.parameters[slot]), Law::Spiked(_))
                && (view.values[slot].abs() < least || self.is_cut && self.inclusion[slot] < 0.5)
        };
        (0..view.values.len()).filter(is_spent).collect()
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
