//! Mean-field variational Bayes: each parameter is zero, or else Gaussian with a mean and sd of its own.
//!
//! Means and sds follow reparameterised gradients. The probability of the slab is not trained: it is the one
//! that is best for them if the loss is quadratic in that parameter, which is exact for a linear model.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::{
    base::{math, random::Random, simd::vectorised},
    prior::variant::Law,
    train::{
        adam::{Adam, rearranged},
        descent::{Rule, View},
    },
};

/// Log odds that leave no doubt.
const CERTAIN: f32 = 60.0;
/// Late in the fit, a parameter that is less likely than this leaves for good.
const LEAST_INCLUSION: f32 = 0.01;
/// The largest log sd of a log scale. A wider one would now and then throw a draw's outputs far off.
const WIDEST_SCALE: f32 = -0.7;
/// Each step of a block reads the block's random numbers from a new one of this many starting places.
const SHIFTS: usize = 1024;

pub(super) struct Vb {
    log_sds: Vec<f32>,
    sd_adam: Adam,
    sd_gradient: Vec<f32>,
    prior_log_odds: Vec<f32>,
    inclusion: Vec<f32>,
    /// The slots whose law is [`Law::LogHalfCauchy`].
    scales: Vec<usize>,
    normals: Vec<f32>,
    uniforms: Vec<f32>,
    /// At the last point: 1 for the slab and 0 for the spike, and the distance from the slab's mean.
    live: Vec<f32>,
    jitters: Vec<f32>,
}

impl Vb {
    pub(super) fn new() -> Self {
        let (log_sds, sd_gradient, prior_log_odds, inclusion, scales) = Default::default();
        let (normals, uniforms, live, jitters) = Default::default();
        let sd_adam = Adam::new(0);
        Self {
            log_sds,
            sd_adam,
            sd_gradient,
            prior_log_odds,
            inclusion,
            scales,
            normals,
            uniforms,
            live,
            jitters,
        }
    }

    /// The scales under which no weight stands out from zero.
    fn idle_scales(&self, view: &View) -> Vec<usize> {
        let mut clearest = vec![0.0_f32; view.values.len()];
        for run in &view.assembly.runs {
            let clarity = |slot: usize| view.values[slot].abs() * math::exp(-self.log_sds[slot]);
            let best = run.slots.clone().map(clarity).fold(0.0, f32::max);
            run.factors().for_each(|factor| clearest[factor] = clearest[factor].max(best));
        }
        self.scales.iter().copied().filter(|&slot| clearest[slot] < 1.0).collect()
    }
}

impl Rule for Vb {
    fn noise_floor(&self, done: f32) -> f32 {
        0.7 * (1.0 - done / 0.8).max(0.0)
    }

    fn boost(&self, done: f32) -> f32 {
        10.0_f32.powf((1.0 - done / 0.7).max(0.0))
    }

    fn rearrange(&mut self, origins: &[Option<usize>], view: &View, _: &mut Random) {
        let first_sd = (0.3 * view.resolution).min(0.1);
        self.log_sds = rearranged(&self.log_sds, origins, || first_sd.ln());
        self.inclusion = rearranged(&self.inclusion, origins, || 1.0);
        self.sd_adam.rearrange(origins);
        let is_scale = |&slot: &usize| view.variant.law(view.assembly.parameters[slot]) == Law::LogHalfCauchy;
        self.scales = (0..origins.len()).filter(is_scale).collect();
        for scratch in [&mut self.sd_gradient, &mut self.live, &mut self.jitters] {
            scratch.resize(origins.len(), 0.0);
        }
    }

    fn review(&mut self, view: &View, random: &mut Random) {
        let parameters = &view.assembly.parameters;
        let log_odds = view.variant.log_odds(parameters, &self.inclusion);
        // The spike comes in by degrees, so that a weight can learn its use before it is judged.
        let grace = 8.0 * (1.0 - view.done / 0.5).max(0.0);
        let of = |&parameter: &u32| {
            log_odds[view.variant.role(parameter) as usize].map_or(CERTAIN, |it| it + grace)
        };
        self.prior_log_odds = parameters.iter().map(of).collect();
        let count = parameters.len() + SHIFTS;
        self.normals = (0..count).map(|_| random.sample(StandardNormal)).collect();
        self.uniforms = (0..count).map(|_| random.random()).collect();
    }

    fn spent(&mut self, view: &View) -> Vec<usize> {
        if view.done < 0.7 {
            return Vec::new();
        }
        let unlikely = (0..view.values.len()).filter(|&slot| self.inclusion[slot] < LEAST_INCLUSION);
        unlikely.chain(self.idle_scales(view)).collect()
    }

    fn perturb(&mut self, point: &mut [f32], random: &mut Random) {
        let (count, shift) = (point.len(), random.random_range(0..SHIFTS));
        let (normals, uniforms) = (&self.normals[shift..][..count], &self.uniforms[shift..][..count]);
        let (log_sds, prior_log_odds) = (&self.log_sds[..count], &self.prior_log_odds[..count]);
        let (inclusion, live) = (&mut self.inclusion[..count], &mut self.live[..count]);
        let jitters = &mut self.jitters[..count];
        vectorised(
            #[inline(always)]
            || {
                for slot in 0..count {
                    let sd = math::exp(log_sds[slot]);
                    let score = math::at_most((point[slot] / sd).abs(), 10.0);
                    inclusion[slot] =
                        math::sigmoid(prior_log_odds[slot] + log_sds[slot] + 0.5 * score * score);
                    live[slot] = if uniforms[slot] < inclusion[slot] { 1.0 } else { 0.0 };
                    jitters[slot] = sd * normals[slot];
                    point[slot] = live[slot] * (point[slot] + jitters[slot]);
                }
            },
        );
    }

    fn step(&mut self, means: &mut [f32], gradient: &mut [f32], adam: &mut Adam, rate: f32) {
        // What follows adds the slope of a standard normal prior to all, which these trade for their own.
        for &slot in &self.scales {
            let value = means[slot] + self.jitters[slot];
            gradient[slot] += math::tanh(value) - value;
        }
        let drawn = self.live.iter().zip(&self.jitters).zip(&*means);
        for ((slope, sd_slope), ((live, jitter), mean)) in
            gradient.iter_mut().zip(&mut self.sd_gradient).zip(drawn)
        {
            *slope = live * (*slope + mean + jitter);
            *sd_slope = *slope * jitter - live;
        }
        adam.step(means, gradient, rate);
        self.sd_adam.step(&mut self.log_sds, &self.sd_gradient, rate);
        self.log_sds.iter_mut().for_each(|log_sd| *log_sd = math::clamp(*log_sd, -12.0, 0.5));
        self.scales.iter().for_each(|&slot| self.log_sds[slot] = self.log_sds[slot].min(WIDEST_SCALE));
    }
}
