//! The three checks under the prior of Polson and Ročková.

use libm::lgamma;
use rand::{RngExt, seq::index};
use rand_distr::{StandardNormal, weighted::WeightedIndex};

use super::{Term::*, assert_sensitive, chain_error, geweke_error, table};
use crate::base::random::{Random, random};

use crate::{
    likelihood::Likelihood as Head,
    methods::exact::{
        Plan, Walk,
        paper::{self, PaperWalk, State},
    },
    prior::paper::{Core, Link, Output, PaperPrior, Sparsity, Width, ln_choose},
};

const MEAN: Output = Output { origin: 0.0, is_noise: false };
const NOISE: Output = Output { origin: -3.0, is_noise: true };
const FIXED_NOISE: Head = Head::Gaussian { sd: 0.3 };

fn prior(depth: usize, width: Width, sparsity: Sparsity) -> PaperPrior {
    PaperPrior { inputs: 1, depth, width, sparsity, bound: Some(0.8), gain: 1.0, outputs: vec![MEAN] }
}

/// The prior probabilities of N = 0, 1, ..., straight from the paper.
fn width_chances(rate: f64) -> Vec<f64> {
    let chance = |n: f64| if n == 0.0 { 0.0 } else { rate.powf(n) / (rate.exp_m1() * lgamma(n + 1.0).exp()) };
    (0..20).map(|n| chance(n.into())).collect()
}

/// The prior probabilities of s = 0..=T.
fn link_chances(prior: &PaperPrior, multiplier: usize) -> Vec<f64> {
    let weight = |s: usize| match prior.sparsity {
        Sparsity::Links(links) => f64::from(s == links),
        Sparsity::Learned { penalty } => (-penalty * s as f64).exp(),
    };
    let weights: Vec<f64> = (0..=prior.slots(multiplier) as usize).map(weight).collect();
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

/// Draws N, then s, then the pattern among all T slots, then the values.
fn from_prior<'a>(prior: &'a PaperPrior, random: &mut Random) -> PaperWalk<'a> {
    let multiplier = match prior.width {
        Width::Learned { rate } => random.sample(WeightedIndex::new(width_chances(rate)).unwrap()),
        _ => 1,
    };
    let count = random.sample(WeightedIndex::new(link_chances(prior, multiplier)).unwrap());
    let slots: Vec<Link> = prior.every_slot(multiplier).collect();
    let pattern = index::sample(random, slots.len(), count);
    let core = Core::new(prior, pattern.iter().map(|slot| (slots[slot], random.random_range(-1.0..1.0))));
    let noise = (1..prior.outputs.len()).map(|_| 3.0 * random.sample::<f32, _>(StandardNormal)).collect();
    let state = State { idle: count - core.links.len(), core, multiplier, noise };
    PaperWalk::new(prior, state, 0.3, 0.0)
}

/// The number of output weights, the sum of their values and that of their squares.
fn output_weights(walk: &PaperWalk) -> [f64; 3] {
    let core = &walk.state.core;
    let last = core.links.iter().filter(|(link, _)| link.layer == core.units.len() - 1);
    [0, 1, 2].map(|power| last.clone().map(|&(_, value)| f64::from(value).powi(power)).sum())
}

#[test]
fn with_no_data_it_returns_the_prior_on_width_sparsity_and_weights() {
    let rate = 1.5;
    let sparsity = Sparsity::Learned { penalty: 0.01 };
    let prior = PaperPrior { outputs: vec![MEAN, NOISE], ..prior(1, Width::Learned { rate }, sparsity) };
    let mean = |chances: &[f64]| chances.iter().enumerate().map(|(k, chance)| k as f64 * chance).sum::<f64>();
    let widths = width_chances(rate);
    let links: f64 = (1..widths.len()).map(|n| widths[n] * mean(&link_chances(&prior, n))).sum();
    // A third of the slots are output weights, and a uniform weight has a mean square of a third.
    let expected = [mean(&widths), widths[1], links, links / 3.0, 0.0, links / 9.0, 9.0];
    let measure = |walk: &PaperWalk| {
        let ([count, sum, squares], state) = (output_weights(walk), &walk.state);
        let (width, noise) = (state.multiplier as f64, f64::from(state.noise[0]));
        [width, f64::from(width == 1.0), state.links() as f64, count, sum, squares, noise * noise]
    };
    let no_data = (&table(&[], &[]), Head::Normal { floor: 0.1 });
    let check = |random: &mut Random| {
        chain_error(from_prior(&prior, random), no_data, 20_000, measure, expected, random)
    };
    assert_sensitive(check, &[WidthPrior, Labels, IdlePattern, Pattern, Normaliser, Slab, Kinetic]);
}

#[test]
fn with_no_data_and_s_fixed_the_pattern_is_uniform() {
    // Three of the 21 slots are output weights, so their count is hypergeometric.
    let prior = prior(2, Width::Units(3), Sparsity::Links(4));
    let none = (ln_choose(18.0, 4.0) - ln_choose(21.0, 4.0)).exp();
    let expected = [4.0, none, 4.0 / 7.0, 0.0, 4.0 / 21.0];
    let measure = |walk: &PaperWalk| {
        let [count, sum, squares] = output_weights(walk);
        [walk.state.links() as f64, f64::from(count == 0.0), count, sum, squares]
    };
    let no_data = (&table(&[], &[]), FIXED_NOISE);
    let check = |random: &mut Random| {
        chain_error(from_prior(&prior, random), no_data, 60_000, measure, expected, random)
    };
    assert_sensitive(check, &[Remainder]);
}

const X: [f32; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];
const Y: [f32; 5] = [0.1, 0.4, 0.1, 0.6, 0.5];

/// The posterior means of s, f(0), f(1) and f(1)² for f = c · relu(a x + b), summed over all eight patterns.
fn by_quadrature(prior: &PaperPrior) -> [f64; 4] {
    const POINTS: u32 = 60;
    // (value, slab mass, links)
    let slab =
        (0..POINTS).map(|k| (f64::from(2 * k + 1) / f64::from(POINTS) - 1.0, 1.0 / f64::from(POINTS), 1));
    let grid: Vec<(f64, f64, usize)> = slab.chain([(0.0, 1.0, 0)]).collect();
    let chances = link_chances(prior, 1);
    let (mut sums, mut total) = ([0.0; 4], 0.0);
    for a in &grid {
        for b in &grid {
            for c in &grid {
                let f = |x: f32| (c.0 * (a.0 * f64::from(x) + b.0).max(0.0)).clamp(-0.8, 0.8);
                let misfit: f64 = X.iter().zip(Y).map(|(&x, y)| ((f64::from(y) - f(x)) / 0.3).powi(2)).sum();
                let s = a.2 + b.2 + c.2;
                let weight = chances[s] / [1.0, 3.0, 3.0, 1.0][s] * a.1 * b.1 * c.1 * (-0.5 * misfit).exp();
                total += weight;
                for (sum, value) in sums.iter_mut().zip([s as f64, f(0.0), f(1.0), f(1.0).powi(2)]) {
                    *sum += weight * value;
                }
            }
        }
    }
    sums.map(|sum| sum / total)
}

#[test]
fn a_tiny_network_matches_quadrature() {
    let measure = |walk: &PaperWalk| {
        let draw = walk.draw();
        let [low, high] = [0.0, 1.0].map(|x| draw.network.evaluate(&[x])[0]);
        [draw.links as f64, low, high, high * high]
    };
    for sparsity in [Sparsity::Learned { penalty: 0.7 }, Sparsity::Links(2)] {
        let prior = prior(1, Width::Units(1), sparsity);
        let (data, expected) = ((&table(&X, &Y), FIXED_NOISE), by_quadrature(&prior));
        let check = |random: &mut Random| {
            chain_error(from_prior(&prior, random), data, 30_000, measure, expected, random)
        };
        assert_sensitive(check, &[Likelihood, Kinetic]);
    }
}

#[test]
fn passes_the_joint_test_of_geweke() {
    let measure = |walk: &PaperWalk| {
        let ([count, _, squares], state) = (output_weights(walk), &walk.state);
        let (f, noise) = (walk.draw().network.evaluate(&[0.7])[0], f64::from(state.noise[0]));
        [
            state.multiplier as f64,
            state.links() as f64,
            state.core.links.len() as f64,
            count,
            squares,
            f * f,
            noise * noise,
        ]
    };
    let learned = prior(2, Width::Learned { rate: 1.0 }, Sparsity::Learned { penalty: 0.05 });
    let fixed = prior(3, Width::Units(2), Sparsity::Links(9));
    let dense = prior(1, Width::Units(2), Sparsity::Links(5));
    let dense = PaperPrior { bound: None, ..dense };
    // Long steps change the pattern often, and short ones get through a sharp likelihood.
    let cases: [(PaperPrior, f64, &[_]); 3] = [
        (learned, 0.3, &[WidthPrior, Labels, IdlePattern, Pattern]),
        (fixed, 0.3, &[Slab]),
        (dense, 0.06, &[Likelihood, Kinetic]),
    ];
    for (prior, step, terms) in cases {
        let prior = PaperPrior { outputs: vec![MEAN, NOISE], gain: 2.0, ..prior };
        let start = |random: &mut Random| PaperWalk::new(&prior, from_prior(&prior, random).state, step, 0.0);
        let data = (&X[..], Head::Normal { floor: 0.15 });
        assert_sensitive(|random| geweke_error(start, data, 2000, measure, random), terms);
    }
}

#[test]
fn whole_chains_learn_within_the_support_of_the_prior() {
    let random = &mut random(1, 0);
    let x: Vec<f32> = (0..200).map(|_| random.random()).collect();
    let truth = |x: f32| (x - 0.5).abs() - 0.25;
    let y: Vec<f32> = x.iter().map(|&x| truth(x) + 0.05 * random.sample::<f32, _>(StandardNormal)).collect();
    let (data, heads) = (table(&x, &y), [Head::Normal { floor: 0.001 }]);
    let usual = PaperPrior::new(&data, &heads, true);
    let dense = PaperPrior { sparsity: Sparsity::Links(192), ..usual.clone() };
    let few = PaperPrior { sparsity: Sparsity::Links(20), ..usual.clone() };
    let deep = PaperPrior { depth: crate::prior::theory::depth(200, 1), ..usual.clone() };
    for prior in [usual, dense, few, deep] {
        let plan = Plan { chains: 4, draws: 20, gradients: 16_000 };
        let draws = paper::run(&data, &heads, &prior, &plan, 0, 0, &()).draws;
        assert_eq!(draws.len(), 20);
        for draw in &draws {
            let network = &draw.network;
            assert!(network.is_valid(&data.inputs));
            assert!(network.weights.iter().all(|weight| weight.abs() <= 1.0));
            assert!(!matches!(prior.sparsity, Sparsity::Links(links) if links != draw.links));
        }
        for x in [0.1, 0.5, 0.9] {
            let mean = draws.iter().map(|draw| draw.network.evaluate(&[x.into()])[0]).sum::<f64>() / 20.0;
            assert!((mean - f64::from(truth(x))).abs() < 0.07, "{prior:?}: f({x}) = {mean}");
        }
    }
}
