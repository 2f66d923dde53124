//! Two ways to the same posterior, for `studies/agreement.py`. The arguments are the study, the table, its rows, the
//! default sampler's steps as a multiple of the usual, and the first chain and the one after the last.
//!
//! `starts` runs the default sampler from every gate open and from every gate closed. `exact` sets it beside the
//! exact sampler, on a small network, with that one started from an optimiser's run of its own. Each chain's figures are printed.

use std::time::Instant;

use rand::RngExt;
use rand_distr::StandardNormal;
use slabnet_engine::{
    base::{
        data::{Data, Input, InputKind, Matrix},
        random::random,
    },
    likelihood::Likelihood,
    methods::{
        exact::{self, Plan},
        sticky::{self, Settings, Start},
    },
    posterior::{
        chain::Chain,
        ensemble::Ensemble,
        inclusion::Usage,
        predictive::{Calibration, Predictive},
    },
    prior::Architecture,
    train::schedule::Effort,
};
use statrs::distribution::{ContinuousCDF, Normal};

const HEADS: [Likelihood; 1] = [Likelihood::Mixture { floor: 1e-3 }];
const COLUMNS: usize = 10;
const KNOTS: usize = 65;
/// The rows at which intervals are compared.
const PROBES: usize = 100;

/// The target, from a row, a standard normal noise, and the standard error of a slope.
type Target = fn(&[f32], f32, f32) -> f32;

/// Besides its plain signals, each has some of a few standard errors, which leave the posterior in doubt.
const TABLES: [(&str, Target); 3] = [
    ("noise", |_, noise, _| noise),
    ("faint", |x, noise, error| {
        0.5 * x[0].abs() + error * (2.5 * x[1] + 3.5 * x[2] + 6.0 * x[3].abs() + 7.0 * x[0] * x[4]) + noise
    }),
    ("uneven", |x, noise, error| {
        let faint = 0.3 * error * (2.5 * x[3] + 3.5 * x[4]);
        0.6 * x[0].abs() + 0.8 * x[1].sin() * x[2] + faint + 0.4 * (0.4 * x[0] + 0.4 * x[5]).exp() * noise
    }),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [rows, length, first, end] =
        [2, 3, 4, 5].map(|at| arguments[at].parse::<usize>().expect("a whole number"));
    let table = TABLES.iter().position(|table| table.0 == arguments[1]).expect("the name of a table");
    let data = &simulate(rows, TABLES[table].1, table as u64);
    println!("side,chain,quantity,value");
    let report = |side: &str, run: &dyn Fn(usize) -> Chain| {
        for index in first..end {
            let clock = Instant::now();
            let chain = run(index);
            let seconds = ("seconds".to_owned(), clock.elapsed().as_secs_f64());
            for (quantity, value) in figures(data, &chain).into_iter().chain([seconds]) {
                println!("{side},{index},{quantity},{value}");
            }
        }
    };
    let settings = |architecture: &Architecture| {
        let usual = Settings::new(data, &HEADS, Effort::Standard, architecture);
        Settings { steps: length * usual.steps, draws: length * usual.draws, ..usual }
    };
    let sticky = |settings: &Settings, index: usize| {
        sticky::run(data, &HEADS, settings, index as u64, index % settings.chains, &())
    };
    if arguments[0] == "starts" {
        for (side, start) in [("open", Start::Full), ("closed", Start::Empty)] {
            let settings = Settings { starts: [start; 2], ..settings(&Architecture::default()) };
            report(side, &|index| sticky(&settings, index));
        }
    } else {
        let settings = settings(&Architecture { depth: Some(1), width: Some(12), ..Architecture::default() });
        report("default", &|index| sticky(&settings, index));
        // The optimiser holds the noise up. A few steps let it go, or the exact sampler could start with none at all.
        let apart = Settings { starts: [Start::Full; 2], steps: 200, ..settings };
        let plan = Plan { chains: 1, draws: 100, gradients: 100_000 };
        report("exact", &|index| exact::default::run(data, &HEADS, &apart, &plan, !(index as u64), 0, &()));
    }
}

/// Standard normal columns, each a number and a place for its warp, as the library encodes them.
fn simulate(rows: usize, target: Target, seed: u64) -> Data {
    let random = &mut random(seed, 1000);
    let x = Matrix::from_fn(rows, COLUMNS, |_, _| random.sample(StandardNormal));
    let error = (rows as f32).powf(-0.5);
    let y = |row, _| target(&x.row(row).collect::<Vec<_>>(), random.sample(StandardNormal), error);
    let kinds = [InputKind::Number, InputKind::Position { knots: KNOTS }];
    let cell = |row: usize, input: usize| match x.column(input / 2)[row] {
        value if input.is_multiple_of(2) => value,
        value => Normal::standard().cdf(value.into()) as f32 * (KNOTS - 1) as f32,
    };
    Data {
        inputs: (0..2 * COLUMNS).map(|input| Input { column: input / 2, kind: kinds[input % 2] }).collect(),
        x: Matrix::from_fn(rows, 2 * COLUMNS, cell),
        y: Matrix::from_fn(rows, 1, y),
        ..Data::default()
    }
}

/// Each column's inclusion, the mean width of the 90% interval, and the mean and the variance of some predictions.
fn figures(data: &Data, chain: &Chain) -> Vec<(String, f64)> {
    let ensemble = Ensemble::new(&HEADS, &data.inputs, chain.draws.iter().map(|draw| &draw.network), None);
    let inclusion = Usage::new(&ensemble, true).shares(0..ensemble.draws(), COLUMNS);
    let mut figures: Vec<_> =
        inclusion.into_iter().enumerate().map(|(at, it)| (format!("x{at}"), it)).collect();
    let (mut predictive, mut width) = (Predictive::new(HEADS[0], Calibration::default()), 0.0);
    let outputs = ensemble.outputs(&data.x, 0..PROBES);
    for row in 0..PROBES {
        let outputs: Vec<f64> = outputs.row(row).map(f64::from).collect();
        predictive.set(outputs.chunks_exact(HEADS[0].outputs()), 0.0);
        width += (predictive.quantile(0.95) - predictive.quantile(0.05)) / PROBES as f64;
        figures.push((format!("mean{row}"), predictive.mean()));
        figures.push((format!("variance{row}"), predictive.sd_model().powi(2)));
    }
    figures.push(("width".into(), width));
    figures
}
