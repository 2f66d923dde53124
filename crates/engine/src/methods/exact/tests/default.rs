//! The three checks under the default prior, and the default sampler against a known posterior.

use std::array;

use super::{Term::*, assert_sensitive, chain_error, geweke_error, table};
use crate::{
    base::{
        data::{Data, Matrix},
        random::Random,
    },
    likelihood::Likelihood as Head,
    methods::{
        exact::{Walk, default::DefaultWalk},
        sticky,
    },
    posterior::{
        chain::Chain,
        diagnostics::{mean, standard_error},
    },
    prior::{
        Architecture,
        blueprint::{Basis, Blueprint, Destination, Role},
        default::{DefaultPrior, Inclusion},
        effects::Effects,
        rates,
    },
    train::schedule::Effort,
};

const NOISE: Head = Head::Gaussian { sd: 0.5 };
const X: [f32; 4] = [-1.0, -0.3, 0.4, 1.0];

/// The default prior itself, at a small width.
fn small_prior() -> DefaultPrior {
    DefaultPrior::new(
        &table(&X, &X),
        &[NOISE],
        &Architecture { width: Some(2), background: Some(0), ..Architecture::default() },
    )
}

fn from_prior<'a>(prior: &'a DefaultPrior, random: &mut Random) -> DefaultWalk<'a> {
    DefaultWalk::new(prior, rates::simulate(prior, random), 0.25, 0.0)
}

/// Whether the gate is open, its square, and the share of live links and their mean square.
fn sizes(prior: &DefaultPrior, walk: &DefaultWalk) -> [f64; 4] {
    let gate = f64::from(walk.value(prior.gates[0].mean).unwrap());
    let roles = &prior.blueprint.roles;
    let ungated = prior
        .blueprint
        .groups
        .iter()
        .filter(|group| group.factors.iter().all(|&it| roles[it] == Role::Scale));
    let links = ungated
        .flat_map(|group| group.parameters.clone())
        .filter(|&parameter| roles[parameter] == Role::Link);
    let links: Vec<f64> = links.map(|link| walk.value(link).unwrap().into()).collect();
    let average =
        |term: fn(f64) -> f64| links.iter().map(|&link| term(link)).sum::<f64>() / links.len() as f64;
    [f64::from(gate != 0.0), gate * gate, average(|link| f64::from(link != 0.0)), average(|link| link * link)]
}

#[test]
fn with_no_data_it_returns_the_prior() {
    let mut prior = small_prior();
    prior.inclusion[Role::Gate as usize] = Inclusion::Beta(3.0);
    let rate = f64::from(prior.inclusion[Role::Link as usize].mean());
    // A quarter of the draws include the column, and one in seven of those by its main effect alone.
    let open = 0.25 * 6.0 / 7.0;
    let (no_data, expected) = ((&table(&[], &[]), NOISE), [open, open, rate, rate]);
    let measure = |walk: &DefaultWalk| sizes(&prior, walk);
    let check = |random: &mut Random| {
        chain_error(from_prior(&prior, random), no_data, 10_000, measure, expected, random)
    };
    assert_sensitive(check, &[Slab, Kinetic, Odds, Proposal]);
}

#[test]
fn passes_the_joint_test_of_geweke() {
    let mut prior = small_prior();
    prior.inclusion[Role::Gate as usize] = Inclusion::Beta(3.0);
    let measure = |walk: &DefaultWalk| {
        let ([open, gate, live, links], f) = (sizes(&prior, walk), walk.draw().network.evaluate(&[0.7])[0]);
        let width = f64::from(walk.value(prior.blueprint.spike.unwrap().parameter).unwrap());
        [open, gate, live, links, f64::from(width != 0.0), width * width, f.abs().min(5.0)]
    };
    let check = |random: &mut Random| {
        geweke_error(|random| from_prior(&prior, random), (&X, NOISE), 1500, measure, random)
    };
    assert_sensitive(check, &[Likelihood, Slab, Kinetic, Odds, Proposal]);
}

const ROWS: usize = 64;
const SLOPES: [f64; 3] = [0.4, 0.16, 0.0];

/// A regression on three orthogonal columns, in which each slope is a gate times a weight.
struct Linear {
    data: Data,
    settings: sticky::Settings,
}

impl Linear {
    fn new() -> Self {
        let sign = |row: usize, bit: usize| if row >> bit & 1 == 0 { 1.0 } else { -1.0 };
        // The residual is orthogonal to the columns too, so the least-squares slopes are exactly `SLOPES`.
        let y = |row| (0..3).map(|bit| SLOPES[bit] as f32 * sign(row, bit)).sum::<f32>() + 0.5 * sign(row, 3);
        let data = Data::numeric(Matrix::from_fn(ROWS, 3, sign), Matrix::from_fn(ROWS, 1, |row, _| y(row)));
        let mut settings = sticky::Settings::new(&data, &[NOISE], Effort::Standard, &Architecture::default());
        let input_nodes = (0..3).map(|input| (input, Basis::Plain)).collect();
        let mut blueprint = Blueprint { input_nodes, centres: vec![0.0], ..Blueprint::default() };
        for (source, gates) in settings.prior.gates.iter_mut().enumerate() {
            gates.mean = blueprint.add_factor(Role::Gate);
            blueprint.add_group(Destination::Links { source, nodes: 3..4 }, Role::Always, 1.0, [gates.mean]);
        }
        (settings.prior.blueprint, settings.prior.effects) = (blueprint.finish(), Effects::default());
        settings.prior.inclusion[Role::Gate as usize] = Inclusion::Beta(5.0);
        Self { data, settings }
    }

    /// The three inclusion probabilities, then the first slope's mean, its mean squared error and its gate's
    /// mean square.
    /// Given its gate a slope is Gaussian, so each column takes one quadrature, and the models are enumerated.
    fn posterior() -> [f64; 6] {
        let error = 0.25 / ROWS as f64;
        let normal = |value: f64, variance: f64| {
            (-0.5 * value * value / variance).exp() / (std::f64::consts::TAU * variance).sqrt()
        };
        let integral = |slope: f64, term: &dyn Fn(f64, f64, f64) -> f64| {
            let at = |gate: f64| {
                let shrink = gate * gate / (gate * gate + error);
                normal(gate, 1.0)
                    * normal(slope, gate * gate + error)
                    * term(gate, shrink * slope, shrink * error)
            };
            (-6000..6000).map(|step| at(f64::from(step) * 1e-3) * 1e-3).sum::<f64>() / normal(slope, error)
        };
        let factors = SLOPES.map(|slope| integral(slope, &|_, _, _| 1.0));
        // ∫ ρ^k (1 − ρ)^(3−k) under Beta(1, 5), up to a constant: k! (7 − k)!
        let weight = |model: usize| {
            let evidence: f64 = (0..3).filter(|bit| model >> bit & 1 == 1).map(|bit| factors[bit]).product();
            evidence * [5040.0, 720.0, 240.0, 144.0][model.count_ones() as usize]
        };
        let total: f64 = (0..8).map(weight).sum();
        let [a, b, c] = array::from_fn(|bit| {
            (0..8).filter(|model| model >> bit & 1 == 1).map(weight).sum::<f64>() / total
        });
        let given_open = |term: &dyn Fn(f64, f64, f64) -> f64| integral(SLOPES[0], term) / factors[0];
        let square = given_open(&|_, mean, variance| (mean - SLOPES[0]).powi(2) + variance);
        let (slope, gate) = (given_open(&|_, mean, _| mean), given_open(&|gate, _, _| gate * gate));
        [a, b, c, a * slope, (a * square + (1.0 - a) * SLOPES[0].powi(2)) / error, a * gate]
    }

    fn measure(network: &crate::network::Network) -> [f64; 5] {
        let slopes: [f64; 3] =
            array::from_fn(|one| network.evaluate(&[0, 1, 2].map(|it| f64::from(it == one)))[0]);
        let [a, b, c] = slopes.map(|slope| f64::from(slope != 0.0));
        [a, b, c, slopes[0], (slopes[0] - SLOPES[0]).powi(2) * ROWS as f64 / 0.25]
    }
}

#[test]
fn a_gated_regression_matches_enumeration() {
    let (Linear { data, settings }, expected) = (Linear::new(), Linear::posterior());
    let measure = |walk: &DefaultWalk| {
        let [_, b, c, slope, square] = Linear::measure(&walk.draw().network);
        [b, c, slope, square, f64::from(walk.value(settings.prior.gates[0].mean).unwrap()).powi(2)]
    };
    let [_, expected @ ..] = expected;
    let walk = || DefaultWalk::new(&settings.prior, vec![0.5; 6], 0.5, 200.0);
    let check = |random: &mut Random| chain_error(walk(), (&data, NOISE), 100_000, measure, expected, random);
    assert_sensitive(check, &[Likelihood, Slab, Kinetic, Odds, Proposal]);
}

/// That sampler is approximate, so it is allowed a bias on top of its Monte Carlo error.
#[test]
fn the_default_sampler_is_close_to_the_enumerated_posterior() {
    const BIASES: [f64; 5] = [0.05, 0.05, 0.05, 0.01, 0.2];
    let Linear { data, settings } = Linear::new();
    let run = |seed: u64| sticky::run(&data, &[NOISE], &settings, seed, 0, &());
    let chains: Vec<Chain> = (0..150).map(run).collect();
    for (index, (expected, bias)) in Linear::posterior().into_iter().zip(BIASES).enumerate() {
        let of_chain = |chain: &Chain| {
            mean(&chain.draws.iter().map(|draw| Linear::measure(&draw.network)[index]).collect::<Vec<_>>())
        };
        let estimates: Vec<f64> = chains.iter().map(of_chain).collect();
        let (found, error) = (mean(&estimates), standard_error(&estimates));
        println!("{index}: {found:.3} ± {error:.3} for {expected:.3}");
        assert!(
            (found - expected).abs() < bias + 3.0 * error,
            "figure {index} is {found} ± {error}, not {expected}"
        );
    }
}
