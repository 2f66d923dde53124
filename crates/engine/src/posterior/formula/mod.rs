//! The one formula that turns a draw's network into its outputs, on the scale of each head's link:
//!
//! line(centre + own × (network − groups − centre) + Σ weight × part + groups + error)
//!
//! Far from the training rows the weights fade, as [`Doubt`] says.

mod part;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use self::part::{Part, Role, Term};
use super::kriging::Field;
use crate::{
    base::{data::Input, math::at_least, simd::vectorised},
    likelihood::{Head, Heads, Likelihood},
    network::{Network, Rows, look_up},
};

/// So many draws in a row share their [`Weights`]. The second two have the errors of the first two with the other sign,
/// so that errors add up to nothing.
pub const PHASES: usize = 4;

/// That of one fit.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// How many draws it serves.
    pub draws: usize,
    /// The inputs that name a row's groups, whose effects no weight changes.
    pub groups: Vec<usize>,
    /// Whether they take turns at the values of an unknown cell. If not, it is read as a blank.
    pub imputes: bool,
    /// One for each head.
    pub stacks: Vec<Stack>,
}

/// What becomes of the outputs of one head.
#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    /// For each output of the mean, its value in a constant model.
    pub centres: Vec<f32>,
    /// What joins the networks.
    pub parts: Vec<Arc<Part>>,
    /// Draws from their posterior, which are used in a cycle.
    pub weights: Vec<Weights>,
    /// Present if the first part knows where there were no rows.
    pub doubt: Option<Doubt>,
    /// Only files of format 2 have one.
    pub moderation: Option<Moderation>,
    /// A gain and a shift for each of the first outputs. They match the total, and narrow the noise.
    pub lines: Vec<[f32; 2]>,
    /// Columns that a part shows to matter, whether or not a network reads them.
    pub proven: Vec<usize>,
    /// The name of each part that was left out, and why.
    pub left_out: Vec<[String; 2]>,
}

/// How some draws weigh their networks and the parts.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// The factor on the network, about its centre.
    pub own: f32,
    /// One for each channel of each part.
    pub channels: Vec<f32>,
}

/// The weights were chosen on rows like the training rows. On one that leaves more unknown they count by a *trust*
/// under 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Doubt {
    /// The most [`Field::unknown`] at which the trust is whole.
    pub tested: f32,
    /// Past that, the trust is their ratio to this power.
    pub steepness: usize,
    /// The factor on the variance of the errors where there is no trust.
    pub untested: f32,
    /// Whether the rest goes to the first part's [`Role::Target`]. If not, it goes to the centre.
    pub hands_over: bool,
}

/// Log odds shrink by this `rate` for each unit of the first part's [`Field::unknown`] past the `usual`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Moderation {
    pub usual: f32,
    pub rate: f32,
}

/// How much of a formula to evaluate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// All of it.
    Whole,
    /// No errors, and so no doubt that only they would show. Where the rows were, the average of the draws is the same.
    Steady,
    /// The networks and the lines.
    Networks,
}

/// What the draws of a [`Stack`] share on some rows.
pub(super) struct Shared {
    mode: Mode,
    /// For each part, unless it has no say.
    fields: Vec<Option<Field>>,
    trust: Vec<f32>,
}

impl Formula {
    /// That which leaves so many `draws` as they are.
    pub fn plain(heads: &[Likelihood], draws: usize) -> Self {
        Self { draws, groups: Vec::new(), imputes: false, stacks: heads.iter().map(Stack::plain).collect() }
    }

    /// The parts of every head.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.stacks.iter().flat_map(|stack| &stack.parts).map(|part| &**part)
    }

    /// Which of `count` errors `draw` adds to `output`, and with which sign. Draws that are left over could not cancel
    /// one another's, and have none.
    pub fn error(&self, draw: usize, output: usize, count: usize) -> Option<(usize, f32)> {
        let (place, sign) = (2 * (draw / PHASES) + draw % 2, if draw % PHASES < 2 { 1.0 } else { -1.0 });
        (count > 0 && draw / PHASES < self.draws / PHASES).then(|| ((place + output) % count, sign))
    }

    pub(super) fn at(&self, rows: &Rows, mode: Mode) -> Vec<Shared> {
        self.stacks.iter().map(|stack| stack.at(rows, mode)).collect()
    }

    /// Turns the `outputs` of `draw`'s `network` on `rows`, a run for each, into those of the whole draw.
    pub(super) fn apply(
        &self,
        (draw, network): (usize, Option<&Network>),
        (heads, shared): (&[Likelihood], &[Shared]),
        rows: &Rows,
        outputs: &mut [f32],
    ) {
        for ((head, stack), shared) in Heads::new(heads).iter().zip(&self.stacks).zip(shared) {
            for (at, output) in head.outputs.clone().enumerate() {
                let run = &mut outputs[output * rows.count()..][..rows.count()];
                if at < head.means.len() && shared.mode != Mode::Networks && !stack.is_plain() {
                    let mut groups = vec![0.0; rows.count()];
                    for (weight, input, knots) in
                        network.iter().flat_map(|it| it.lookups_into(output, &self.groups))
                    {
                        for (sum, &cell) in groups.iter_mut().zip(&*rows.column(input)) {
                            *sum += weight * look_up(knots, cell.into()) as f32;
                        }
                    }
                    vectorised(
                        #[inline(always)]
                        || self.blend((stack, shared), (draw, at), &groups, run),
                    );
                }
                if let Some(&[gain, shift]) = stack.lines.get(at) {
                    run.iter_mut().for_each(|value| *value = gain * *value + shift);
                }
            }
        }
    }

    #[inline(always)]
    fn blend(
        &self,
        (stack, shared): (&Stack, &Shared),
        (draw, output): (usize, usize),
        groups: &[f32],
        run: &mut [f32],
    ) {
        let (weights, centre, trust) = (stack.weights_of(draw), stack.centres[output], &shared.trust);
        for ((value, trust), group) in run.iter_mut().zip(trust).zip(groups) {
            *value = centre + trust * weights.own * (*value - group - centre) + group;
        }
        for (part, field) in shared.fields.iter().enumerate() {
            let Some(field) = field else { continue };
            let error = self.error(draw, output, field.errors.columns());
            let mut variances = vec![0.0; error.map_or(0, |_| run.len())];
            for (channel, [near, far]) in stack.factors(weights, part).enumerate() {
                let channel = channel * stack.centres.len() + output;
                let add = |sums: &mut [f32], values: &[f32]| {
                    let terms = sums.iter_mut().zip(values).zip(trust);
                    terms.for_each(|((sum, value), trust)| *sum += (far + trust * (near - far)) * value);
                };
                add(run, field.means.column(channel));
                error.inspect(|_| add(&mut variances, field.variances.column(channel)));
            }
            if let Some((error, sign)) = error {
                let untested = stack.doubt.map_or(1.0, |doubt| doubt.untested);
                let terms = run.iter_mut().zip(field.errors.column(error)).zip(variances.iter().zip(trust));
                for ((value, error), (variance, trust)) in terms {
                    *value +=
                        sign * error * at_least(variance * (untested + (1.0 - untested) * trust), 0.0).sqrt();
                }
            }
        }
        if let (Some(Moderation { usual, rate }), Some(Some(field))) =
            (stack.moderation, shared.fields.first())
        {
            run.iter_mut()
                .zip(&field.unknown)
                .for_each(|(value, unknown)| *value *= 1.0 + rate * (usual - unknown));
        }
    }

    /// Whether it is safe to run under these `heads`, as one from a file may not be.
    pub fn is_valid(&self, heads: &[Likelihood], inputs: &[Input]) -> bool {
        self.stacks.len() == heads.len()
            && self.groups.iter().all(|&input| input < inputs.len())
            && Heads::new(heads).iter().zip(&self.stacks).all(|(head, stack)| stack.is_valid(&head, inputs))
    }
}

impl Stack {
    /// The networks alone.
    pub fn plain(head: &Likelihood) -> Self {
        let (parts, lines, proven, left_out) = Default::default();
        let (centres, weights) =
            (vec![0.0; head.mean_outputs()], vec![Weights { own: 1.0, channels: Vec::new() }]);
        Self { centres, parts, weights, doubt: None, moderation: None, lines, proven, left_out }
    }

    /// Whether only its lines change anything.
    pub fn is_plain(&self) -> bool {
        self.parts.is_empty() && self.weights.iter().all(|weights| weights.own == 1.0)
    }

    /// Those of `draw`.
    pub fn weights_of(&self, draw: usize) -> &Weights {
        &self.weights[draw / PHASES % self.weights.len()]
    }

    /// Their mean.
    pub fn mean_weights(&self) -> Weights {
        let mean = |of: &dyn Fn(&Weights) -> f32| {
            self.weights.iter().map(of).sum::<f32>() / self.weights.len() as f32
        };
        let channels = (0..self.weights[0].channels.len()).map(|at| mean(&|it| it.channels[at])).collect();
        Weights { own: mean(&|it| it.own), channels }
    }

    /// For each channel of part number `part`: its factor among `weights` where the trust is whole, and where there is none.
    pub fn factors<'a>(&'a self, weights: &'a Weights, part: usize) -> impl Iterator<Item = [f32; 2]> + 'a {
        let first: usize = self.parts[..part].iter().map(|part| part.roles.len()).sum();
        let takes_over = part == 0 && self.doubt.is_some_and(|it| it.hands_over);
        let channels = self.parts[part].roles.iter().zip(&weights.channels[first..]);
        channels.map(move |(&role, &weight)| [weight, f32::from(takes_over && role == Role::Target)])
    }

    /// Whether part number `part` changes any output in this `mode`.
    pub fn has_say(&self, part: usize, mode: Mode) -> bool {
        let is_weighed =
            || self.weights.iter().flat_map(|it| self.factors(it, part)).any(|[near, _]| near != 0.0);
        match mode {
            Mode::Whole => true,
            Mode::Steady => is_weighed() || (part == 0 && self.moderation.is_some()),
            Mode::Networks => false,
        }
    }

    fn at(&self, rows: &Rows, mode: Mode) -> Shared {
        let field = |(at, part): (usize, &Arc<Part>)| {
            self.has_say(at, mode).then(|| part.at(rows, mode == Mode::Whole))
        };
        let (fields, mut trust): (Vec<_>, _) =
            (self.parts.iter().enumerate().map(field).collect(), vec![1.0; rows.count()]);
        if let (Some(Doubt { tested, steepness, .. }), Some(Some(first))) = (self.doubt, fields.first()) {
            trust.iter_mut().zip(&first.unknown).for_each(|(trust, &unknown)| {
                *trust = (tested / at_least(unknown, tested)).powi(steepness as i32)
            });
        }
        Shared { mode, fields, trust }
    }

    fn is_valid(&self, head: &Head, inputs: &[Input]) -> bool {
        let Self { centres, parts, weights, doubt, moderation, lines, proven, .. } = self;
        let channels: usize = parts.iter().map(|part| part.roles.len()).sum();
        let numbers = (weights.iter().flat_map(|it| it.channels.iter().chain([&it.own])))
            .chain(centres.iter().chain(lines.as_flattened()))
            .chain(doubt.iter().map(|it| &it.untested))
            .chain(moderation.iter().flat_map(|it| [&it.usual, &it.rate]));
        let knows_its_rows = parts.first().is_some_and(|part| !matches!(part.term, Term::Additive(_)));
        { numbers }.all(|number| number.is_finite())
            && centres.len() == head.means.len()
            && lines.len() <= head.outputs.len()
            && !weights.is_empty()
            && weights.iter().all(|it| it.channels.len() == channels)
            && parts.iter().all(|part| part.is_valid(inputs, centres.len()))
            && (knows_its_rows || (doubt.is_none() && moderation.is_none()))
            && doubt
                .is_none_or(|it| it.tested.is_normal() && it.tested > 0.0 && (1..=16).contains(&it.steepness))
            && proven.iter().all(|&column| inputs.iter().any(|input| input.column == column))
    }
}
