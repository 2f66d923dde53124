//! A Gaussian mixture grown one component at a time, on the Frank-Wolfe loop of the convex networks.
//!
//! The negative log likelihood is convex in the density, and mixtures are the convex hull of their
//! components. Here those come from a grid, so the search is exact and the gap bounds how much better any
//! mixture from the grid could be. Run it with `cargo run --release --example gaussian_mixture`.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_distr::StandardNormal;
use slabnet_engine::{
    base::random::random,
    methods::convex::frank_wolfe::{FrankWolfe, Hull, StepRule},
};

#[derive(Clone, Copy)]
struct Gaussian {
    mean: f64,
    sd: f64,
}

impl Gaussian {
    fn densities(self, sample: &[f64]) -> Vec<f64> {
        sample
            .iter()
            .map(|x| (-0.5 * ((x - self.mean) / self.sd).powi(2)).exp() / (self.sd * TAU.sqrt()))
            .collect()
    }
}

/// Each Gaussian of the grid, with its density at each point of the sample.
struct Mixtures(Vec<(Gaussian, Vec<f64>)>);

impl Hull for Mixtures {
    type Atom = Gaussian;

    fn slopes(&mut self, densities: &[f64]) -> Vec<f64> {
        densities.iter().map(|density| -1.0 / (density.max(1e-100) * densities.len() as f64)).collect()
    }

    fn best_atom(&mut self, slopes: &[f64]) -> (Gaussian, Vec<f64>) {
        let scored = self.0.iter().map(|atom| {
            (atom.1.iter().zip(slopes).map(|(density, slope)| density * slope).sum::<f64>(), atom)
        });
        scored.min_by(|left, right| left.0.total_cmp(&right.0)).expect("the grid is not empty").1.clone()
    }
}

fn mean_log(densities: &[f64]) -> f64 {
    densities.iter().map(|density| density.ln()).sum::<f64>() / densities.len() as f64
}

fn main() {
    let truth = [(-3.0, 0.5), (0.0, 1.0), (2.5, 0.25)].map(|(mean, sd)| Gaussian { mean, sd });
    let mut random = random(0, 0);
    let sample: Vec<f64> = truth
        .iter()
        .cycle()
        .take(900)
        .map(|part| part.mean + part.sd * random.sample::<f64, _>(StandardNormal))
        .collect();
    let [first, second, third] = truth.map(|part| part.densities(&sample));
    let true_densities: Vec<f64> =
        (0..sample.len()).map(|at| (first[at] + second[at] + third[at]) / 3.0).collect();
    println!("The true mixture has a mean log likelihood of {:.4}.\n", mean_log(&true_densities));

    let grid = (-50..=50)
        .flat_map(|tenths| [0.25, 0.5, 1.0, 2.0].map(|sd| Gaussian { mean: f64::from(tenths) / 10.0, sd }));
    let mut mixtures = Mixtures(grid.map(|part| (part, part.densities(&sample))).collect());
    let mut mixture =
        FrankWolfe::new(Gaussian { mean: 0.0, sd: 2.0 }.densities(&sample), StepRule::LineSearch);
    println!("step  log likelihood     gap  next mean  next sd");
    for step in 0..=256_usize {
        let fit = mean_log(&mixture.place);
        let gap = mixture.step(&mut mixtures, 0.0);
        if let Some((_, Gaussian { mean, sd })) =
            mixture.atoms.last().filter(|_| step < 4 || step.is_power_of_two())
        {
            println!("{step:4}  {fit:14.4}  {gap:6.4}  {mean:9.1}  {sd:7.2}");
        }
    }
}
