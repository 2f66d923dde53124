//! Drawing the groups' effects and their spread, given the network.

use std::ops::Range;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::GroupEffects;
use crate::{
    base::{
        data::{Data, Matrix},
        random::Random,
    },
    likelihood::{self, Head, Heads, Likelihood, Observed},
    network::Network,
};

/// How fast a group's information follows its curvature once the chain samples: slowly enough not to bias it much.
const INFORMATION_RATE: f32 = 0.1;
/// The Metropolis steps for the spread given the effects. They read no row.
const SPREAD_STEPS: usize = 8;

impl GroupEffects<'_> {
    /// Draws the effects on the next output in turn. A group that is not `in_use` gets an effect too, from its own
    /// rows, but has no say in the spread.
    pub(super) fn update(&mut self, network: &Network, heads: &[Likelihood], in_use: &Range<usize>) {
        let (data, rows, turn) = (self.data, 0..self.data.rows(), self.updates % self.parts.len());
        let rate = if self.is_sampling { INFORMATION_RATE } else { 1.0 };
        self.updates += 1;
        self.follow(network, rows.clone());
        let mut outputs = self.evaluator.outputs(network, &data.x, rows.clone());
        let (output, random) = (self.parts[turn].output, &mut self.random);
        let bare = outputs.column(output).to_vec();
        super::shift(&self.parts, &self.owners, outputs.values_mut(), rows.len());
        let part = &mut self.parts[turn];
        let head =
            Heads::new(heads).iter().find(|head| head.means.contains(&output)).expect("it decides a mean");
        let per_row = part.groups.iter().map(|group| group.information).sum::<f32>() / rows.len() as f32;
        let reach = 0.5 / per_row.sqrt().max(1.0 / part.scale);
        let slopes = outputs.clone();
        let mut losses = Losses {
            data,
            heads,
            head,
            output,
            cuts: self.cuts,
            owners: &self.owners,
            bare,
            outputs,
            slopes,
            reach,
        };

        let mut effects: Vec<f32> = part.groups.iter().map(|group| group.effect()).collect();
        let forward = losses.proposals(&effects, part.spread, part.scale);
        let proposed: Vec<f32> = forward.iter().map(|it| it.draw(random)).collect();
        if self.is_sampling {
            let backward = losses.proposals(&proposed, part.spread, part.scale);
            let (mut before, after) = (losses.of_groups(&effects), losses.of_groups(&proposed));
            for (group, (effect, &new)) in effects.iter_mut().zip(&proposed).enumerate() {
                let prior = 0.5 * f64::from((*effect * *effect - new * new) / part.spread.powi(2));
                let hastings = backward[group].log_density(*effect) - forward[group].log_density(new);
                if random.random::<f64>().ln() < before[group] - after[group] + prior + hastings {
                    (*effect, before[group]) = (new, after[group]);
                }
            }
            let is_used =
                |&group: &usize| [0, rows.end].iter().any(|lap| in_use.contains(&(self.cuts[group] + lap)));
            let used: Vec<usize> = (0..effects.len()).filter(is_used).collect();
            let squares = used.iter().map(|&group| f64::from(effects[group]).powi(2)).sum();
            part.spread = spread_given(used.len(), squares, (part.spread, part.scale), random);

            // Where the rows say little of each effect, the effects pin the spread. So both move together too.
            let information: f32 = used.iter().map(|&group| part.groups[group].information).sum();
            let step = 2.0 / (information + part.scale.powi(-2)).sqrt();
            let spread = (part.spread + step * random.sample::<f32, _>(StandardNormal)).abs();
            let stretched: Vec<f32> = effects.iter().map(|effect| effect * (spread / part.spread)).collect();
            let after = losses.of_groups(&stretched);
            let gain: f64 = used.iter().map(|&group| before[group] - after[group]).sum();
            if random.random::<f64>().ln() < gain + f64::from((part.spread - spread) / part.scale)
                && is_usable(spread, part.scale)
            {
                (part.spread, effects) = (spread, stretched);
            }
        } else {
            effects = proposed;
        }
        for ((group, effect), proposal) in part.groups.iter_mut().zip(effects).zip(forward) {
            group.information += rate * (proposal.curvature - group.information);
            group.share = group.information / (group.information + part.spread.powi(-2));
            group.level = effect + group.share * group.anchored;
        }
    }
}

/// Under this an effect would be lost in the rounding of its level.
fn is_usable(spread: f32, scale: f32) -> bool {
    spread > 1e-4 * scale
}

/// A new spread for `count` effects with this sum of `squares`, under an exponential prior with the mean `scale`.
fn spread_given(count: usize, squares: f64, (spread, scale): (f32, f32), random: &mut Random) -> f32 {
    let log_density = |log: f64| {
        (1.0 - count as f64) * log - 0.5 * squares * (-2.0 * log).exp() - log.exp() / f64::from(scale)
    };
    let mut log = f64::from(spread).ln();
    for _ in 0..SPREAD_STEPS {
        let new = log + 1.7 / (count as f64 + 1.0).sqrt() * random.sample::<f64, _>(StandardNormal);
        if random.random::<f64>().ln() < log_density(new) - log_density(log)
            && is_usable(new.exp() as f32, scale)
        {
            log = new;
        }
    }
    log.exp() as f32
}

/// A normal distribution at the end of a Newton step, which under Gaussian noise is the effect's posterior.
struct Proposal {
    mean: f32,
    precision: f32,
    /// The rows' part of the precision.
    curvature: f32,
}

impl Proposal {
    fn draw(&self, random: &mut Random) -> f32 {
        self.mean + random.sample::<f32, _>(StandardNormal) / self.precision.sqrt()
    }

    fn log_density(&self, effect: f32) -> f64 {
        0.5 * f64::from(self.precision.ln() - self.precision * (effect - self.mean).powi(2))
    }
}

/// The loss of each group's rows, as a function of its effect on one output.
struct Losses<'a> {
    data: &'a Data,
    heads: &'a [Likelihood],
    head: Head,
    output: usize,
    cuts: &'a [usize],
    owners: &'a [u32],
    /// That output on each row, without the effect.
    bare: Vec<f32>,
    outputs: Matrix,
    slopes: Matrix,
    /// A curvature is a secant over this distance each way, about half the noise.
    reach: f32,
}

impl Losses<'_> {
    fn set(&mut self, effects: &[f32], shift: f32) {
        let cells = self.outputs.column_mut(self.output).iter_mut().zip(&self.bare).zip(self.owners);
        cells.for_each(|((output, bare), &group)| *output = bare + effects[group as usize] + shift);
    }

    fn slopes(&mut self, effects: &[f32], shift: f32) -> Vec<f32> {
        self.set(effects, shift);
        let rows = 0..self.data.rows();
        likelihood::slopes(self.heads, self.data, rows, self.outputs.values(), self.slopes.values_mut());
        self.cuts
            .windows(2)
            .map(|ends| self.slopes.column(self.output)[ends[0]..ends[1]].iter().sum())
            .collect()
    }

    /// No step is longer than `farthest`, since a loss that is nearly flat says little of where its minimum is.
    fn proposals(&mut self, effects: &[f32], spread: f32, farthest: f32) -> Vec<Proposal> {
        let [low, middle, high] = [-self.reach, 0.0, self.reach].map(|shift| self.slopes(effects, shift));
        let of_group = |(group, &effect): (usize, &f32)| {
            let curvature = ((high[group] - low[group]) / (2.0 * self.reach)).max(0.0);
            let precision = curvature + spread.powi(-2);
            let step = (middle[group] + effect * spread.powi(-2)) / precision;
            Proposal { mean: effect - step.clamp(-farthest, farthest), precision, curvature }
        };
        effects.iter().enumerate().map(of_group).collect()
    }

    fn of_groups(&mut self, effects: &[f32]) -> Vec<f64> {
        self.set(effects, 0.0);
        let (mut losses, mut own) = (vec![0.0; effects.len()], Vec::new());
        for (row, &group) in self.owners.iter().enumerate() {
            own.clear();
            own.extend(self.head.outputs.clone().map(|output| f64::from(self.outputs.column(output)[row])));
            let log_density =
                self.head.likelihood.log_density(&own, Observed::new(self.data, self.head.target, row));
            losses[group as usize] -= f64::from(self.data.weight(row)) * log_density;
        }
        losses
    }
}
