//! The kernel's speed on a network of 2,000 live links, against the core's measured FMA peak.
//!
//! `cargo run --release --example kernel_speed`

use std::{hint::black_box, time::Instant};

use rand::{RngExt, seq::index::sample};
use slabnet_engine::{
    base::{
        data::{Data, Matrix},
        random::random,
    },
    likelihood::{self, Likelihood},
    network::{
        InputNode, Network,
        passes::{Evaluator, multiply_adds},
    },
};

const ROWS: usize = 512;
const INPUTS: usize = 32;

/// Multiply-adds per second in the best of many short runs, which other programs disturb least.
fn best_rate(mut work: impl FnMut() -> usize) -> f64 {
    let mut rate = || {
        let started = Instant::now();
        work() as f64 / started.elapsed().as_secs_f64()
    };
    (0..3000).map(|_| rate()).fold(0.0, f64::max)
}

fn main() {
    let random = &mut random(0, 0);
    let mut network = Network {
        input_nodes: (0..INPUTS).map(InputNode::plain).collect(),
        outputs: 1,
        ..Network::default()
    };
    let mut layer = 0..INPUTS;
    for (units, fan_in) in [(48, 17), (48, 24), (1, 32)] {
        for _ in 0..units {
            let sources = sample(random, layer.len(), fan_in).into_iter();
            network
                .push_unit(0.1, sources.map(|source| (layer.start + source, random.random_range(-0.3..0.3))));
        }
        layer = layer.end..network.nodes();
    }
    let [x, y] =
        [INPUTS, 1].map(|columns| Matrix::from_fn(ROWS, columns, |_, _| random.random_range(-1.0..1.0)));
    let (data, heads) = (Data::numeric(x, y), [Likelihood::Gaussian { sd: 1.0 }]);
    let links = network.weights.len();
    // A link from an input has no delta to pass back.
    let inner = network.sources.iter().filter(|&&source| source as usize >= INPUTS).count();

    let (mut evaluator, mut out) = (Evaluator::new(), vec![0.0; ROWS]);
    evaluator.prepare(&network);
    let peak = best_rate(|| multiply_adds(50_000));
    let forward = best_rate(|| {
        evaluator.forward(&network, &data.x, 0..ROWS, black_box(&mut out));
        ROWS * links
    });
    let gradient = best_rate(|| {
        let slopes = &mut |rows, outputs: &[f32], slopes: &mut [f32]| {
            likelihood::slopes(&heads, &data, rows, outputs, slopes)
        };
        black_box(evaluator.gradient(&network, &data.x, std::slice::from_ref(&(0..ROWS)), slopes));
        ROWS * (2 * links + inner)
    });
    println!("{links} links, {ROWS} rows");
    for (name, rate) in [("peak", peak), ("forward", forward), ("gradient", gradient)] {
        println!("{name:9}{:6.1} billion multiply-adds a second {:4.0}%", rate / 1e9, 100.0 * rate / peak);
    }
}
