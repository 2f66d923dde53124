//! Prints, as CSV, each upper bound on the neuron search beside the best neuron found, for Gaussian slopes.
//!
//! Its arguments are the numbers of rows and of seeds. `studies/convex_relaxations.py` runs it.

use rand::RngExt;
use rand_distr::StandardNormal;
use slabnet_engine::{
    base::{data::Matrix, random::random},
    methods::convex::{
        Budget, Inputs, Norm,
        search::{Search, Verdict},
    },
};

fn main() {
    let argument = |place: usize| std::env::args().nth(place).and_then(|text| text.parse().ok());
    let (rows, seeds) = (argument(1).unwrap_or(400), argument(2).unwrap_or(5));
    let budget = |work: f64| Budget::new(work, 1.0, &());
    println!("columns,seed,found,proven,cauchy_schwarz,ellipsoid,semidefinite");
    for columns in [1, 2, 4, 8, 16, 32, 64] {
        for seed in 0..seeds {
            let mut random = random(seed as u64, columns as u64);
            let inputs =
                Inputs::new(&Matrix::from_fn(rows, columns, |_, _| random.sample(StandardNormal)), Norm::L2);
            let slopes: Vec<f64> =
                (0..rows).map(|_| random.sample::<f64, _>(StandardNormal) / rows as f64).collect();
            let search = Search::new(&inputs, &slopes);
            let starts = search.ascend(8, 1e8, &mut budget(1e9), &mut random);
            let found = starts
                .into_iter()
                .map(|start| search.polish(start, &mut budget(1e9)).correlation)
                .fold(0.0, f64::max);
            let proven = columns <= 4
                && matches!(search.branch_and_bound(1.01 * found, &mut budget(1e9)), Verdict::Below(_));
            let [ellipsoid, semidefinite] =
                [search.ellipsoid(&mut budget(1e12)), search.semidefinite(&mut budget(1e12))]
                    .map(|bound| bound.unwrap_or(f64::NAN));
            println!(
                "{columns},{seed},{found},{proven},{},{ellipsoid},{semidefinite}",
                search.cauchy_schwarz()
            );
        }
    }
}
