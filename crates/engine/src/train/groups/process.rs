//! How an effect moves with time. It is a level, which follows a slope and a random walk, plus a swing. Slopes and
//! swings fade. Time is in lengths of the training period.

use super::band::Innovation;

/// Times are rounded to so many steps.
pub(super) const TICKS: f64 = 32_768.0;
/// The numbers that describe an effect at one time: its slope, its level and its swing.
pub(super) const STATES: usize = 3;

/// The logs of: the sds of the first level, of the walk over a unit of time, of the slope and of the swing; and then
/// the times in which the slope and the swing fade by a factor of e.
#[derive(Clone, Copy, Debug)]
pub(super) struct Process(pub [f64; 6]);

/// From one time to the next.
#[derive(Clone, Copy)]
pub(super) struct Step {
    gap: f64,
    /// For each state, the share that is kept and the variance that is added.
    kept: [f64; STATES],
    pub added: [f64; STATES],
}

/// What the rows of one cell say of its effect.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub value: f64,
    pub precision: f64,
}

impl Process {
    fn variance(&self, part: usize) -> f64 {
        (2.0 * self.0[part]).exp()
    }

    /// The step into a first time, for a series that moves by this `factor` on the usual variances.
    pub fn first(&self, factor: f64) -> Step {
        Step {
            gap: 0.0,
            kept: [0.0; STATES],
            added: [factor * self.variance(2), self.variance(0), factor * self.variance(3)],
        }
    }

    pub fn step(&self, gap: f64) -> Step {
        let [slope, swing] = [4, 5].map(|life| -gap * (-self.0[life]).exp());
        let renewed = |part: usize, log: f64| -self.variance(part) * (2.0 * log).exp_m1();
        Step {
            gap,
            kept: [slope.exp(), 1.0, swing.exp()],
            added: [renewed(2, slope), gap * self.variance(1), renewed(3, swing)],
        }
    }

    /// The factor on each state in the mean of the effect so far `ahead`, and its variance about that. The variances
    /// of the walk and the swing are multiplied by `jumps`.
    pub fn outlook(&self, ahead: f64, jumps: [f64; 2]) -> ([f64; STATES], f64) {
        let (Step { kept, added, .. }, life) = (self.step(ahead), self.0[4].exp());
        let (lives, faded) = (ahead / life, -(-ahead / life).exp_m1());
        let of_slope = self.variance(2) * life * life * (2.0 * (lives - faded) - faded * faded).max(0.0);
        ([life * faded, 1.0, kept[2]], of_slope + jumps[0] * added[1] + jumps[1] * added[2])
    }
}

impl Step {
    /// The same with a `factor` on its variances, and further ones on those of the walk and the swing.
    pub fn scaled(self, factor: f64, jumps: [f64; 2]) -> Self {
        let [slope, walk, swing] = self.added;
        Self { added: [factor * slope, factor * jumps[0] * walk, factor * jumps[1] * swing], ..self }
    }

    /// Carries the first of some `states` through it, without what it adds by chance.
    #[inline(always)]
    pub fn carry(&self, states: &mut [f64]) {
        states[1] += self.gap * states[0];
        states[0] *= self.kept[0];
        states[2] *= self.kept[2];
    }

    /// The transpose of that.
    pub fn carry_back(&self, pulls: &mut [f64]) {
        pulls[0] = self.kept[0] * pulls[0] + self.gap * pulls[1];
        pulls[2] *= self.kept[2];
    }

    /// The same for the `covariance` of so many states, with what it adds.
    #[inline(always)]
    pub fn carry_covariance(&self, covariance: &mut [f64], size: usize) {
        covariance.chunks_exact_mut(size).for_each(|row| self.carry(row));
        let (slopes, rest) = covariance.split_at_mut(size);
        let (levels, swings) = rest.split_at_mut(size);
        for ((slope, level), swing) in slopes.iter_mut().zip(levels).zip(swings) {
            (*slope, *level, *swing) =
                (self.kept[0] * *slope, *level + self.gap * *slope, self.kept[2] * *swing);
        }
        (0..STATES).for_each(|state| covariance[state * (size + 1)] += self.added[state]);
    }

    pub fn sds(&self) -> [f64; STATES] {
        self.added.map(f64::sqrt)
    }

    /// Those of the states of `cell`.
    pub fn innovations(&self, cell: usize) -> [Innovation; STATES] {
        std::array::from_fn(|state| {
            let (own, size) = ((STATES * cell + state) as u32, self.added[state].sqrt().recip());
            let earlier = |back: usize, factor: f64| {
                if factor == 0.0 { (own, 0.0) } else { (own - back as u32, -size * factor) }
            };
            Innovation([
                (own, size),
                earlier(STATES, self.kept[state]),
                earlier(STATES + 1, if state == 1 { self.gap } else { 0.0 }),
            ])
        })
    }
}

/// The log likelihood of the readings of one track, up to a term that no step changes, by Kalman's filter.
pub(super) fn evidence(track: impl Iterator<Item = (Step, Reading)>) -> f64 {
    // The means of the slope, the level and the swing, and their covariances.
    let [mut s, mut l, mut w, mut ss, mut sl, mut sw, mut ll, mut lw, mut ww] = [0.0; 9];
    let (mut misfit, mut volume) = (0.0, 1.0_f64);
    for (Step { gap, kept: [of_s, _, of_w], added }, Reading { value, precision }) in track {
        (s, l, w) = (of_s * s, l + gap * s, of_w * w);
        ll += gap * (2.0 * sl + gap * ss) + added[1];
        (sl, lw, sw) = (of_s * (sl + gap * ss), of_w * (lw + gap * sw), of_s * of_w * sw);
        (ss, ww) = (of_s * of_s * ss + added[0], of_w * of_w * ww + added[2]);
        let (with_s, with_l, with_w, error) = (sl + sw, ll + lw, lw + ww, value - l - w);
        let ratio = 1.0 + precision * (with_l + with_w).max(0.0);
        let gain = precision / ratio;
        (s, l, w) = (s + gain * with_s * error, l + gain * with_l * error, w + gain * with_w * error);
        (ss, sl, sw) =
            (ss - gain * with_s * with_s, sl - gain * with_s * with_l, sw - gain * with_s * with_w);
        (ll, lw, ww) =
            (ll - gain * with_l * with_l, lw - gain * with_l * with_w, ww - gain * with_w * with_w);
        (misfit, volume) = (misfit + gain * error * error, volume * ratio);
        if volume > 1e100 {
            (misfit, volume) = (misfit + volume.ln(), 1.0);
        }
    }
    -0.5 * (misfit + volume.ln())
}
