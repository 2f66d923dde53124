//! Step sizes. They adapt during burn-in, and are frozen before the first draw is kept.

use rand::RngExt;

use super::leapfrog::Point;
use crate::base::random::Random;

const TARGET_ACCEPTANCE: f64 = 0.7;
const LARGEST_SCALE: f64 = 0.7;

/// Each group of parameters steps by scale / √(1 + its mean squared slope), which estimates its curvature.
#[derive(Clone, Debug)]
pub(super) struct Tuning {
    scale: f64,
    curvatures: Vec<f64>,
    updates: f64,
}

impl Tuning {
    pub(super) fn new(scale: f64, curvatures: Vec<f64>) -> Self {
        Self { scale, curvatures, updates: 0.0 }
    }

    /// The steps for one trajectory. Their common jitter gets a chain out of corners that are stiffer than usual.
    pub(super) fn steps(&self, random: &mut Random) -> Vec<f64> {
        let scale = self.scale * random.random_range(0.4..1.3);
        self.curvatures.iter().map(|curvature| scale / (1.0 + curvature).sqrt()).collect()
    }

    /// Learns from a trajectory's chance of acceptance, and from the slopes at the `point` that was kept.
    pub(super) fn adapt(&mut self, chance: f64, point: &Point, group: impl Fn(usize) -> usize) {
        self.updates += 1.0;
        let rate = 1.0 / (1.0 + self.updates / 4.0).sqrt();
        self.scale = (self.scale * (rate * (chance - TARGET_ACCEPTANCE)).exp()).min(LARGEST_SCALE);

        let mut sums = vec![(0.0, 0.0); self.curvatures.len()];
        for (index, (&value, slope)) in point.values.iter().zip(&point.slopes).enumerate() {
            // Parameters that do nothing have no slope, and would hide the curvature of the rest.
            if value != 0.0 && slope.is_normal() {
                let (sum, count) = &mut sums[group(index)];
                (*sum, *count) = (*sum + f64::from(*slope).powi(2), *count + 1.0);
            }
        }
        for (curvature, (sum, count)) in self.curvatures.iter_mut().zip(sums) {
            if count > 0.0 {
                *curvature += 0.25 * rate * (sum / count - *curvature);
            }
        }
    }
}
