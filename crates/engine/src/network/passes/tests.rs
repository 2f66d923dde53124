//! Every vector path against the plain f64 network, and every gradient against finite differences.

use rand::RngExt;

use pulp::Simd;

use super::{compiled::CompiledPass, few::FewPass, *};
use crate::{
    base::random::{Random, random},
    network::{Activation, Path, Rows},
};

const INPUTS: usize = 4;
const ROWS: usize = 150;

/// Runs `$pass` and then `$check` on each path that this machine has, and on a portable
/// stand-in for the 32 wide registers of AVX-512.
macro_rules! on_every_path {
    ($pass:expr, $check:expr) => {
        Arch::new().dispatch($pass);
        $check;
        Arch::Scalar.dispatch($pass);
        $check;
        Simd::vectorize(pulp::Scalar512b, $pass);
        $check;
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new() {
            Simd::vectorize(simd, $pass);
            $check;
        }
    };
}

fn case(seed: u64) -> (Network, Matrix) {
    let random = &mut random(seed, 0);
    let number = |random: &mut Random| random.random_range(-1.0..1.0f32);
    let activation = [Activation::Relu, Activation::Sigmoid, Activation::Tanh][seed as usize % 3];
    let bound = seed.is_multiple_of(4).then_some(0.8);
    let mut network = Network { linear: 2, outputs: 3, activation, bound, ..Network::default() };
    for (input, knots, input_nodes) in [(0, 0, 1), (1, 5, 5), (2, 2, 1), (3, 0, 1), (3, 7, 2)] {
        for _ in 0..input_nodes {
            network.push_lookup(input, (0..knots).map(|_| number(random)));
        }
    }
    let first_output = network.input_nodes.len() + 12;
    for _ in 0..15 {
        let sources: Vec<usize> =
            (0..network.nodes().min(first_output)).filter(|_| random.random_bool(0.4)).collect();
        network.push_unit(number(random), sources.into_iter().map(|source| (source, 0.7 * number(random))));
    }
    (network, Matrix::from_fn(ROWS, INPUTS, |_, _| 2.0 + 3.0 * number(random)))
}

fn plain(network: &Network, x: &Matrix, row: usize) -> Vec<f64> {
    network.evaluate(&x.row(row).map(f64::from).collect::<Vec<_>>())
}

#[test]
fn outputs_along_a_path_match_the_plain_network_in_any_batch() {
    let mut constant = Network { outputs: 1, ..Network::default() };
    constant.push_unit(2.0, []);
    for (network, x) in (0..12).map(case).chain([(constant, case(0).1)]) {
        let path = Some(&Path::new(&x, 0, [3..4, 0..2].into_iter()));
        let [all, last] = [5..40, 39..40].map(|range| Rows { x: &x, range, path }.outputs(&network));
        for (step, taken) in [&[][..], &[3], &[3, 0, 1]].into_iter().enumerate() {
            let mixed = Matrix::from_fn(35, INPUTS, |row, input| {
                x.column(input)[if taken.contains(&input) { 5 + row } else { 0 }]
            });
            for row in 0..35 {
                for (found, expected) in all.row(35 * step + row).zip(plain(&network, &mixed, row)) {
                    assert!((f64::from(found) - expected).abs() < 1e-4, "{found} for {expected}");
                }
            }
            assert!(last.row(step).eq(all.row(35 * step + 34)));
        }
    }
}

#[test]
fn outputs_match_the_plain_network() {
    let (evaluator, scratch) = (&mut Evaluator::new(), &mut Scratch::default());
    for seed in 0..12 {
        let (network, x) = &case(seed);
        let rows = seed as usize..ROWS;
        evaluator.prepare_lookups(network);
        let Evaluator { lookups, sites, .. } = &*evaluator;
        let out = &mut vec![0.0; rows.len() * network.outputs];
        on_every_path!(
            Tiled(ForwardPass { network, lookups, sites, x, rows: rows.clone(), scratch, out }),
            {
                for (at, row) in rows.clone().enumerate() {
                    for (output, expected) in plain(network, x, row).into_iter().enumerate() {
                        let found = f64::from(out[output * rows.len() + at]);
                        assert!((found - expected).abs() < 1e-4, "seed {seed}: {found} for {expected}");
                    }
                }
                out.fill(0.0);
            }
        );
        let (out, expected) = (&mut vec![0.0; network.outputs], plain(network, x, 0));
        on_every_path!(FewPass { network, pairs: None, x, rows: 0..1, scratch, out }, {
            assert!(
                out.iter()
                    .zip(&expected)
                    .all(|(&found, expected)| (f64::from(found) - expected).abs() < 1e-4)
            );
            out.fill(0.0);
        });
    }
}

#[test]
fn a_few_rows_get_the_very_outputs_that_they_get_in_a_tile() {
    let evaluator = &mut Evaluator::new();
    for seed in 0..12 {
        let (network, x) = &case(seed);
        let all = evaluator.outputs(network, x, 0..ROWS);
        for rows in (0..ROWS - 4).map(|first| first..first + 1 + first % 4) {
            assert_eq!(
                evaluator.outputs(network, x, rows.clone()),
                all.select_rows(&rows.collect::<Vec<_>>())
            );
        }
    }
}

#[test]
fn compiled_networks_match_the_plain_ones_and_round_alike_on_any_rows() {
    let (mut networks, tables): (Vec<Network>, Vec<Matrix>) = (0..6).map(case).unzip();
    networks[2].add_lookup(1, 0.5, 2, [1.0, -2.0, 3.0]);
    // A unit may read a node twice.
    networks[3].sources.iter_mut().for_each(|source| *source &= !1);
    let (compiled, x) =
        (Compiled::new(&networks.iter().collect::<Vec<_>>(), |output| output < 2), &tables[0]);
    let (places, scratch) = (&compiled.locate(x, 5..ROWS), &mut Scratch::default());
    for (at, network) in networks.iter().enumerate() {
        let (prepared, mut out) = (&compiled.networks[at], Matrix::zeros(ROWS - 5, network.outputs));
        on_every_path!(
            CompiledPass { network, prepared, places, x, rows: 5..ROWS, scratch, out: out.values_mut() },
            {
                for row in 5..ROWS {
                    let mut pairs = out.row(row - 5).zip(plain(network, x, row));
                    assert!(
                        pairs.all(|(found, expected)| (f64::from(found) - expected).abs() < 1e-4),
                        "{at}"
                    );
                }
                out.values_mut().fill(0.0);
            }
        );
        compiled.forward((at, network), x, (5..ROWS, places), out.values_mut());
        let mut alone = vec![0.0; network.outputs];
        compiled.forward((at, network), x, (9..10, &compiled.locate(x, 9..10)), &mut alone);
        assert!(out.row(4).eq(alone));
    }
}

#[test]
fn shards_add_up_to_the_whole_and_alike_on_any_threads() {
    let (network, x) = &case(2);
    let (x, batch) =
        (&x.select_rows(&(0..700).map(|row| row % ROWS).collect::<Vec<_>>()), &[400..700, 0..333]);
    let slopes = |count: &mut usize, rows: Range<usize>, outputs: &[f32], slopes: &mut [f32]| {
        let stride = outputs.len() / network.outputs;
        for (at, (slope, &output)) in slopes.iter_mut().zip(outputs).enumerate() {
            *slope = if at % stride < rows.len() { output } else { 0.0 };
        }
        *count += rows.len();
    };
    let flat = |it: &Gradient| [&it.weights[..], &it.biases, &it.knots].concat();
    let evaluator = &mut Evaluator::new();
    evaluator.prepare(network);
    let whole = flat(
        evaluator.gradient(network, x, batch, &mut |rows, outputs, out| slopes(&mut 0, rows, outputs, out)),
    );
    let [one, three] = [1, 3].map(|threads| {
        let run = || {
            let outputs = evaluator.outputs(network, x, 9..700);
            let (gradient, counts) = evaluator.gradient_in_shards(network, x, batch, &0, slopes);
            (flat(gradient), counts, outputs)
        };
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| parallel::with_helpers(run))
    });
    assert!(one == three);
    assert_eq!(one.1, [128, 128, 128, 128, 121]);
    assert!(whole.iter().zip(one.0).all(|(whole, found)| (whole - found).abs() < 1e-3 * (1.0 + whole.abs())));
}

#[test]
fn pruning_keeps_the_function() {
    for seed in 0..12 {
        let (mut network, x) = case(seed);
        network
            .weights
            .iter_mut()
            .enumerate()
            .filter(|(at, _)| at % 3 > 0)
            .for_each(|(_, weight)| *weight = 0.0);
        let pruned = network.pruned();
        assert!(pruned.weights.len() <= network.weights.len().div_ceil(3));
        assert_eq!(plain(&pruned, &x, 0), plain(&network, &x, 0));
    }
}

#[test]
fn gradients_match_finite_differences() {
    let batch = &[3..70, 80..ROWS];
    let pull = |row: usize, output: usize| ((row * 7 + output * 3) % 5) as f32 - 2.0;
    let evaluator = &mut Evaluator::new();
    for seed in 0..6 {
        let (network, x) = &case(seed);
        let loss = |network: &Network| -> f64 {
            let on_row = |row| -> f64 {
                (plain(network, x, row).iter().enumerate())
                    .map(|(at, value)| f64::from(pull(row, at)) * value)
                    .sum()
            };
            batch.iter().cloned().flatten().map(on_row).sum()
        };
        let differences = |part: fn(&mut Network) -> &mut Vec<f32>| -> Vec<f64> {
            let mut moved = network.clone();
            let mut difference = |at: usize| {
                let centre = part(&mut moved)[at];
                let ends = [centre - 2e-7, centre + 2e-7].map(|end| {
                    part(&mut moved)[at] = end;
                    (f64::from(end), loss(&moved))
                });
                part(&mut moved)[at] = centre;
                (ends[1].1 - ends[0].1) / (ends[1].0 - ends[0].0)
            };
            (0..part(&mut network.clone()).len()).map(&mut difference).collect()
        };
        let expected =
            [differences(|n| &mut n.weights), differences(|n| &mut n.biases), differences(|n| &mut n.knots)];
        let slopes: &mut Slopes = &mut |rows, _, slopes| {
            let stride = slopes.len() / network.outputs;
            for (at, slope) in slopes.iter_mut().enumerate() {
                let row = rows.start + at % stride;
                *slope = if row < rows.end { pull(row, at / stride) } else { 0.0 };
            }
        };
        evaluator.prepare(network);
        evaluator.begin_gradient(network, 1);
        let (scratch, part) = (&mut Scratch::default(), &mut Vec::new());
        on_every_path!(Tiled(GradientPass { evaluator, network, x, batch, slopes, scratch, part }), {
            let Gradient { weights, biases, knots } =
                evaluator.finish_gradient(network, vec![std::mem::take(part)]).clone();
            for (found, expected) in [weights, biases, knots].iter().zip(&expected) {
                assert_eq!(found.len(), expected.len());
                for (&found, expected) in found.iter().zip(expected) {
                    let error = (f64::from(found) - expected).abs();
                    assert!(error < 1e-3 * (1.0 + expected.abs()), "seed {seed}: {found} for {expected}");
                }
            }
        });
    }
}
