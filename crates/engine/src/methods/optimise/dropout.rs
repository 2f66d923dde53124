//! Monte Carlo dropout: one set of weights with weight decay, and a new mask on the units for each batch and draw.

use rand::RngExt;

use crate::{
    base::random::Random,
    prior::variant::Law,
    train::{
        adam::Adam,
        descent::{Rule, View},
    },
};

/// The probability that a unit is dropped.
pub(super) const RATE: f32 = 0.1;

#[derive(Default)]
pub(super) struct Dropout {
    /// The slots whose law is [`Law::Mask`].
    masks: Vec<usize>,
}

impl Rule for Dropout {
    fn noise_floor(&self, _: f32) -> f32 {
        1.0
    }

    fn rearrange(&mut self, origins: &[Option<usize>], view: &View, _: &mut Random) {
        let is_mask = |&slot: &usize| view.variant.law(view.assembly.parameters[slot]) == Law::Mask;
        self.masks = (0..origins.len()).filter(is_mask).collect();
    }

    fn perturb(&mut self, point: &mut [f32], random: &mut Random) {
        for &slot in &self.masks {
            point[slot] = if random.random::<f32>() < RATE { 0.0 } else { 1.0 / (1.0 - RATE) };
        }
    }

    fn step(&mut self, values: &mut [f32], gradient: &mut [f32], adam: &mut Adam, rate: f32) {
        gradient.iter_mut().zip(&*values).for_each(|(slope, value)| *slope += value);
        adam.step(values, gradient, rate);
        // A dead unit's weights decay without end, and subnormal numbers are slow.
        values.iter_mut().for_each(|value| *value = if value.abs() < 1e-7 { 0.0 } else { *value });
    }
}
