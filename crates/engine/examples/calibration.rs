//! Simulation-based calibration, for `studies/calibration.py`. The argument is the number of simulations.
//!
//! Each one draws a network from a prior and a table from that network, runs a whole chain as a fit does,
//! and prints the rank of the truth among the draws. A correct sampler gives uniform ranks.

use rand::{RngExt, seq::index};
use rand_distr::{Geometric, Poisson, StandardNormal};
use slabnet_engine::{
    base::random::{Random, random},
    posterior::chain::Draw,
    prior::blueprint::Assembly,
    train::schedule::Effort,
};

use slabnet_engine::{
    base::data::{Data, Matrix},
    likelihood::Likelihood,
    methods::{
        exact::{self, Plan},
        sticky,
    },
    prior::{
        Architecture, default,
        paper::{self, Core, Link, Sparsity},
        rates,
    },
};

const ROWS: usize = 20;
/// Enough for the default sampler to take its gradients from minibatches.
const MANY_ROWS: usize = 1500;
const NOISE: f64 = 0.3;
const HEADS: [Likelihood; 1] = [Likelihood::Gaussian { sd: NOISE as f32 }];
const PLAN: Plan = Plan { chains: 1, draws: 19, gradients: 16_000 };
const PENALTY: f64 = 0.05;

fn main() {
    let simulations: u64 = std::env::args().nth(1).and_then(|count| count.parse().ok()).unwrap_or(200);
    println!("prior,quantity,rank,draws");
    for seed in 0..simulations {
        let random = &mut random(seed, 1000);
        let blank = Data::numeric(Matrix::from_fn(ROWS, 2, |_, _| random.random()), Matrix::zeros(ROWS, 1));

        // One hidden layer, since a deeper network drawn from this prior is nearly always zero.
        let sparsity = Sparsity::Learned { penalty: PENALTY };
        let prior = paper::PaperPrior { depth: 1, sparsity, ..paper::PaperPrior::new(&blank, &HEADS, true) };
        let truth = from_paper_prior(&prior, random);
        let data = simulate(&blank, &truth, random);
        let chain = exact::paper::run(&data, &HEADS, &prior, &PLAN, seed, 0, &());
        print_ranks("paper", &truth, &chain.draws, &data, random);

        let architecture = Architecture { width: Some(4), ..Architecture::default() };
        let settings = sticky::Settings::new(&blank, &HEADS, Effort::Quick, &architecture);
        let truth = from_default_prior(&settings.prior, random);
        let data = simulate(&blank, &truth, random);
        let chain = exact::default::run(&data, &HEADS, &settings, &PLAN, seed, 0, &());
        print_ranks("default", &truth, &chain.draws, &data, random);

        let x = Matrix::from_fn(MANY_ROWS, 2, |_, _| random.sample(StandardNormal));
        let blank = Data::numeric(x, Matrix::zeros(MANY_ROWS, 1));
        let usual = sticky::Settings::new(&blank, &HEADS, Effort::Standard, &architecture);
        let settings = sticky::Settings { draws: PLAN.draws, ..usual };
        let truth = from_default_prior(&settings.prior, random);
        let data = simulate(&blank, &truth, random);
        let chain = sticky::run(&data, &HEADS, &settings, seed, seed as usize % 2, &());
        print_ranks("default, on minibatches", &truth, &chain.draws, &data, random);
    }
}

fn from_paper_prior(prior: &paper::PaperPrior, random: &mut Random) -> Draw {
    let (widths, sizes) = (Poisson::new(1.0).unwrap(), Geometric::new(-(-PENALTY).exp_m1()).unwrap());
    let multiplier = random.sample_iter(widths).find(|&n: &f64| n >= 1.0).unwrap() as usize;
    let slots: Vec<Link> = prior.every_slot(multiplier).collect();
    let links = random.sample_iter(sizes).find(|&s| s <= slots.len() as u64).unwrap() as usize;
    let pattern = index::sample(random, slots.len(), links);
    let core = Core::new(prior, pattern.iter().map(|slot| (slots[slot], random.random_range(-1.0..1.0))));
    Draw { network: core.network(prior, &[]), links, width_multiplier: Some(multiplier), ..Draw::default() }
}

fn from_default_prior(prior: &default::DefaultPrior, random: &mut Random) -> Draw {
    let all = rates::simulate(prior, random);
    let mut assembly = Assembly::default();
    assembly.build(&prior.blueprint, |parameter| all[parameter] != 0.0);
    let values = assembly.gather(&all);
    assembly.set(&prior.blueprint, &values);
    Draw { network: assembly.network.pruned(), links: assembly.nonzero(&values), ..Draw::default() }
}

fn mean_at(draw: &Draw, x: &Matrix, row: usize) -> f64 {
    draw.network.evaluate(&x.row(row).map(f64::from).collect::<Vec<_>>())[0]
}

fn simulate(blank: &Data, truth: &Draw, random: &mut Random) -> Data {
    let y = |row, _| (mean_at(truth, &blank.x, row) + NOISE * random.sample::<f64, _>(StandardNormal)) as f32;
    Data { y: Matrix::from_fn(blank.rows(), 1, y), ..blank.clone() }
}

fn print_ranks(prior: &str, truth: &Draw, draws: &[Draw], data: &Data, random: &mut Random) {
    let misfit = |draw: &Draw| {
        let square = |(row, &y): (usize, &f32)| (f64::from(y) - mean_at(draw, &data.x, row)).powi(2);
        data.y.column(0).iter().enumerate().map(square).sum::<f64>()
    };
    let size = |draw: &Draw| {
        draw.width_multiplier.unwrap_or_else(|| draw.network.columns_used(&data.inputs, |_| true).len())
    };
    let quantities =
        |draw: &Draw| [mean_at(draw, &data.x, 0), misfit(draw), draw.links as f64, size(draw) as f64];
    let names = [
        "f at a row",
        "squared error",
        "s",
        if truth.width_multiplier.is_some() { "N" } else { "columns used" },
    ];
    let found: Vec<[f64; 4]> = draws.iter().map(quantities).collect();
    for (index, (name, value)) in names.into_iter().zip(quantities(truth)).enumerate() {
        let below = found.iter().filter(|draw| draw[index] < value).count();
        let tied = found.iter().filter(|draw| draw[index] == value).count();
        println!("{prior:?},{name},{},{}", below + random.random_range(0..=tied), draws.len());
    }
}
