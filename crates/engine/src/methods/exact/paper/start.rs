//! Where a chain starts: a shallow sparse fit, padded to the full depth with identity links.
//!
//! A chain would not find a path through many sparse layers unaided. The start affects how soon the
//! chain is useful, and not what it converges to.

use std::collections::BTreeSet;

use rand::seq::SliceRandom;

use super::{
    State,
    shallow::{Fit, WIDTHS},
    size::ln_weight,
};
use crate::{
    base::{data::Data, random::Random, sort::sortable},
    methods::exact::{STARTED, leapfrog::Observations},
    prior::paper::{Core, Link, PaperPrior, Sparsity, Width},
    train::schedule::{Stage, Watch},
};

const RUNGS: i32 = 5;
const MOST_DOUBLINGS: usize = 4;
const MOST_INPUTS: usize = 100;
const FEWEST_INPUTS: usize = 8;
/// A fit whose loss on the rows set aside exceeds its own by this much per row has memorised them.
const MEMORISED: f64 = 0.4;

/// A fit of the ladder, padded to the full depth.
struct Rung {
    cost: f32,
    /// Those that it was given.
    inputs: Vec<usize>,
    core: Core,
    noise: Vec<f32>,
    /// On the rows that it was fitted to, and on those set aside.
    losses: [f64; 2],
}

/// What the fits share.
struct Ladder<'a> {
    prior: &'a PaperPrior,
    training: Observations<'a>,
    aside: Observations<'a>,
    steps: usize,
    watch: &'a dyn Watch,
}

/// The best of a few fits, each of which takes about `steps` steps.
pub(super) fn optimise(
    prior: &PaperPrior,
    observations: &Observations,
    steps: usize,
    random: &mut Random,
    watch: &dyn Watch,
) -> State {
    let (training, aside) = observations.split(8);
    let mut ladder = Ladder { prior, training, aside, steps, watch };
    let best = ladder.climb(random);
    ladder.widen(best, random)
}

impl Ladder<'_> {
    /// Each fit has twice the penalty and half the inputs of the one before. Gives the one that best predicts
    /// the rows set aside.
    fn climb(&mut self, random: &mut Random) -> Rung {
        let mut inputs = promising_inputs(self.training.data);
        let mut best: Option<Rung> = None;
        let rows = [&self.training, &self.aside].map(|rows| rows.rows().max(1) as f64);
        for rung in 0..RUNGS {
            self.watch.report(Stage::Fitting, STARTED * f64::from(rung) / f64::from(RUNGS));
            let (fitted, strongest) = self.fit(inputs, 2.0_f32.powi(rung), 1, random);
            inputs = strongest;
            match best.as_ref().map(|best| best.losses) {
                Some([own, aside]) if fitted.losses[1] >= aside => {
                    if aside / rows[1] <= own / rows[0] + MEMORISED {
                        break;
                    }
                }
                _ => best = Some(fitted),
            }
            if self.is_late() {
                break;
            }
        }
        best.expect("the first rung always gives a fit")
    }

    /// Doubles a learned N for as long as the likelihood rises by more than the prior falls.
    ///
    /// The chain seldom can: a step up in N makes the present pattern far less likely, and pays only once many new
    /// units are fitted.
    fn widen(&mut self, best: Rung, random: &mut Random) -> State {
        let prior = self.prior;
        let mut state = complete(prior, best.core, best.noise, random);
        let Width::Learned { rate } = prior.width else { return state };
        if prior.units(prior.least_multiplier()) > WIDTHS[0] {
            // The fit had fewer units than the prior allows, so N did not hold it back.
            return state;
        }
        let ln_prior = |state: &State| {
            let penalty = if let Sparsity::Learned { penalty } = prior.sparsity { penalty } else { 0.0 };
            ln_weight(prior, rate, state, state.multiplier) - penalty * state.links() as f64
        };
        let mut loss: f64 = best.losses.iter().sum();
        for doublings in 1..=MOST_DOUBLINGS {
            if self.is_late() {
                break;
            }
            let (wider, _) = self.fit(best.inputs.clone(), best.cost, 1 << doublings, random);
            let proposed = complete(prior, wider.core, wider.noise, random);
            let gain = loss - wider.losses.iter().sum::<f64>();
            // A fit that is only sparser is no reason to move: the chain can drop links by itself.
            if gain <= (ln_prior(&state) - ln_prior(&proposed)).max(0.0) {
                break;
            }
            (state, loss) = (proposed, loss - gain);
        }
        state
    }

    /// One fit at `growth` times the least width, and the half of `inputs` that it leans on most.
    fn fit(
        &mut self,
        inputs: Vec<usize>,
        cost: f32,
        growth: usize,
        random: &mut Random,
    ) -> (Rung, Vec<usize>) {
        let (prior, shallow) = (self.prior, Fit::prior(self.prior, growth));
        let mut fit = Fit::new(&shallow, growth, &inputs, random);
        let most = |fit: &Fit| match prior.sparsity {
            Sparsity::Links(links) => {
                let links_now = fit.links().count();
                links.saturating_sub(padded(prior, shallow.depth, fit.links()).len() - links_now)
            }
            Sparsity::Learned { .. } => usize::MAX,
        };
        fit.run(&self.training, self.steps, cost, most, self.watch);
        let strongest = fit.strongest_inputs(inputs.clone(), FEWEST_INPUTS.max(inputs.len() / 2));
        let core = Core::new(prior, padded(prior, shallow.depth, fit.links()));
        let network = core.network(prior, fit.noise());
        let losses = [&mut self.training, &mut self.aside].map(|rows| rows.loss(&network));
        (Rung { cost, inputs, core, noise: fit.noise().to_vec(), losses }, strongest)
    }

    fn is_late(&self) -> bool {
        self.watch.stopped() || self.watch.is_past(STARTED)
    }
}

/// The inputs most correlated with a target, where there are too many to try them all.
fn promising_inputs(data: &Data) -> Vec<usize> {
    let centred = |values: &[f32]| -> Vec<f32> {
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        values.iter().map(|value| value - mean).collect()
    };
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let targets: Vec<Vec<f32>> = (0..data.y.columns()).map(|target| centred(data.y.column(target))).collect();
    let promise = |input: usize| {
        let x = centred(data.x.column(input));
        targets.iter().map(|y| dot(&x, y).powi(2)).sum::<f32>() / (dot(&x, &x) + f32::MIN_POSITIVE)
    };
    let mut ranked: Vec<(f32, usize)> = (0..data.inputs.len()).map(|input| (promise(input), input)).collect();
    ranked.sort_by_cached_key(|it| sortable(-it.0));
    ranked.into_iter().take(MOST_INPUTS).map(|(_, input)| input).collect()
}

/// Carries each output of a network of `depth` layers up through the rest, as its positive and negative parts.
fn padded(prior: &PaperPrior, depth: usize, links: impl Iterator<Item = (Link, f32)>) -> Vec<(Link, f32)> {
    if depth == prior.depth {
        return links.collect();
    }
    let mut padded = Vec::new();
    for (link, value) in links {
        if link.layer < depth {
            padded.push((link, value));
        } else {
            padded.push((Link { unit: 2 * link.unit, ..link }, value));
            padded.push((Link { unit: 2 * link.unit + 1, ..link }, -value));
        }
    }
    for part in 0..2 * prior.signals() {
        let source = Some(part);
        padded.extend((depth + 1..prior.depth).map(|layer| (Link { layer, unit: part, source }, 1.0)));
        padded.push((
            Link { layer: prior.depth, unit: part / 2, source },
            if part % 2 == 0 { 1.0 } else { -1.0 },
        ));
    }
    padded
}

/// Gives `core` the least N that holds it, and makes up a fixed s: with idle links if they fit, or else with links too small to matter.
fn complete(prior: &PaperPrior, core: Core, noise: Vec<f32>, random: &mut Random) -> State {
    let widest = core.units[..prior.depth].iter().max().map_or(0, |units| units.div_ceil(prior.units(1)));
    let multiplier = prior.least_multiplier().max(widest);
    let mut state = State { core, idle: 0, multiplier, noise };
    let Sparsity::Links(links) = prior.sparsity else { return state };
    if state.core.links.len() > links {
        state.core = Core::new(prior, []);
    }
    let missing = links - state.core.links.len();
    if missing as f64 > state.idle_slots(prior, multiplier) {
        let taken: BTreeSet<Link> = state.core.links.iter().map(|&(link, _)| link).collect();
        let mut free: Vec<Link> = prior.every_slot(multiplier).filter(|link| !taken.contains(link)).collect();
        free.shuffle(random);
        let fillers = free.into_iter().take(missing).map(|link| (link, 1e-4));
        state.core = Core::new(prior, state.core.links.iter().copied().chain(fillers));
    }
    state.idle = links - state.core.links.len();
    state
}
