//! Evidence that the exact sampler is right, and that these checks would notice if it were not.
//!
//! Each check gives its largest error in Monte Carlo standard errors. It must pass as it is, and fail with
//! any one of the listed terms taken out of the acceptance ratios.

mod default;
mod paper;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{
    Walk,
    leapfrog::Observations,
    ratio::{REMOVED, Term},
};
use crate::base::random::{Random, random};

use crate::{
    base::data::{Data, Matrix},
    likelihood::Likelihood,
    network::Network,
    posterior::diagnostics::{self, Trace},
};

const STEPS: usize = 5;

fn assert_sensitive(check: impl Fn(&mut Random) -> f64, terms: &[Term]) {
    const LIMIT: f64 = 4.5;
    let seed = std::env::var("SLABNET_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let error = check(&mut random(seed, 0));
    println!("intact: {error:.1}");
    assert!(error < LIMIT, "the sampler is off by {error:.1} standard errors");
    for &term in terms {
        REMOVED.set(Some(term));
        let error = check(&mut random(seed, 0));
        REMOVED.set(None);
        println!("without {term:?}: {error:.1}");
        assert!(error > LIMIT, "without {term:?} the error is only {error:.1} standard errors");
    }
}

fn table(x: &[f32], y: &[f32]) -> Data {
    let column = |values: &[f32]| Matrix::from_fn(values.len(), 1, |row, _| values[row]);
    Data::numeric(column(x), column(y))
}

/// How far the means of `measure` along one chain are from `expected`.
fn chain_error<W: Walk, const N: usize>(
    mut walk: W,
    (data, head): (&Data, Likelihood),
    sweeps: usize,
    measure: impl Fn(&W) -> [f64; N],
    expected: [f64; N],
    random: &mut Random,
) -> f64 {
    let heads = [head];
    let mut observations = Observations::new(data, &heads, 0..0);
    let sweep = |_| {
        walk.sweep(&mut observations, STEPS, false, random);
        measure(&walk)
    };
    let draws: Vec<[f64; N]> = (0..sweeps).map(sweep).skip(sweeps / 20).collect();
    let error = |index: usize| {
        let trace = Trace::new(&[draws.iter().map(|draw| draw[index]).collect()]).unwrap();
        // A broken sampler can wander off for good, and so have a vast standard error. No correct one does.
        let standard_error = trace.standard_error().clamp(1e-9, 0.1 * (1.0 + expected[index].abs()));
        (trace.mean() - expected[index]).abs() / standard_error
    };
    (0..N).map(error).fold(0.0, f64::max)
}

/// Geweke's joint test. From a draw of the prior, drawing the data and then sweeping must leave the joint
/// distribution as it was. Many short independent runs give an honest standard error.
fn geweke_error<W: Walk, const N: usize>(
    from_prior: impl Fn(&mut Random) -> W,
    (x, head): (&[f32], Likelihood),
    runs: usize,
    measure: impl Fn(&W) -> [f64; N],
    random: &mut Random,
) -> f64 {
    const ROUNDS: usize = 8;
    let heads = [head];
    let mut changes = vec![Vec::new(); N + 1];
    for _ in 0..runs {
        let mut walk = from_prior(random);
        let before = measure(&walk);
        let mut drift = 0.0;
        for _ in 0..ROUNDS {
            let network = walk.draw().network;
            let draw = |&x: &f32| {
                let (mean, sd) = mean_and_sd(&network, head, x);
                (mean + sd * random.sample::<f64, _>(StandardNormal)) as f32
            };
            let y: Vec<f32> = x.iter().map(draw).collect();
            let misfit = |network: &Network| {
                let square = |(&x, &y): (&f32, &f32)| {
                    let (mean, sd) = mean_and_sd(network, head, x);
                    ((f64::from(y) - mean) / sd).powi(2).min(9.0)
                };
                x.iter().zip(&y).map(square).sum::<f64>()
            };
            walk.sweep(&mut Observations::new(&table(x, &y), &heads, 0..0), STEPS, false, random);
            // This one joins the parameters to the data: a draw must fit them as well as the truth did.
            drift += misfit(&walk.draw().network) - misfit(&network);
        }
        let differences = measure(&walk).into_iter().zip(before).map(|(after, before)| after - before);
        changes.iter_mut().zip(differences.chain([drift])).for_each(|(list, change)| list.push(change));
    }
    let error = |list: &Vec<f64>| diagnostics::mean(list).abs() / diagnostics::standard_error(list).max(1e-9);
    changes.iter().map(error).fold(0.0, f64::max)
}

fn mean_and_sd(network: &Network, head: Likelihood, x: f32) -> (f64, f64) {
    let outputs = network.evaluate(&[x.into()]);
    match head {
        Likelihood::Gaussian { sd } => (outputs[0], sd.into()),
        Likelihood::Normal { floor } => (outputs[0], outputs[1].exp().hypot(floor.into())),
        _ => unreachable!("the tests use Gaussian noise"),
    }
}
