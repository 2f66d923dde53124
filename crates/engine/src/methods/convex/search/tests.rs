//! The searches and bounds against one another, and against brute force.

use super::{zonotope::Zonotope, *};
use crate::base::{
    data::Matrix,
    linear::{add_scaled, gaussian, length},
    random::random,
};

/// Gaussian rows, or rows on a coarse grid with many ties, and centred slopes.
fn case(rows: usize, columns: usize, outputs: usize, norm: Norm, seed: u64) -> (Inputs, Vec<f64>) {
    let mut random = random(seed, 0);
    let cells = gaussian(rows * columns, &mut random);
    let cell = |row: usize, column: usize| cells[column * rows + row] as f32;
    let x = Matrix::from_fn(rows, columns, |row, column| {
        if seed.is_multiple_of(2) { cell(row, column) } else { cell(row, column).round() }
    });
    let mut slopes = gaussian(rows * outputs, &mut random);
    for output in 0..outputs {
        let mean = slopes.iter().skip(output).step_by(outputs).sum::<f64>() / rows as f64;
        slopes
            .iter_mut()
            .skip(output)
            .step_by(outputs)
            .for_each(|slope| *slope = (*slope - mean) / rows as f64);
    }
    (Inputs::new(&x, norm), slopes)
}

fn cases(columns: &[usize], rows: usize) -> Vec<(Inputs, Vec<f64>)> {
    let kinds = [(1, Norm::L2), (3, Norm::L2), (1, Norm::L1), (2, Norm::L1)];
    let shapes = columns.iter().flat_map(|&columns| kinds.map(|kind| (columns, kind)));
    shapes
        .flat_map(|(columns, (outputs, norm))| {
            (0..6).map(move |seed| case(rows, columns, outputs, norm, seed))
        })
        .collect()
}

fn ample() -> Budget<'static> {
    Budget::new(1e12, 1.0, &())
}

#[test]
fn the_sweep_beats_every_sampled_direction_and_branch_and_bound_agrees() {
    for (inputs, slopes) in cases(&[1, 2], 25) {
        let (search, mut random) = (Search::new(&inputs, &slopes), random(0, 1));
        let best = search.exact(&mut ample()).unwrap().correlation;
        let sampled = (0..1000)
            .map(|_| search.candidate(gaussian(inputs.size(), &mut random)).correlation)
            .fold(0.0, f64::max);
        assert!(sampled <= best * (1.0 + 1e-12), "{sampled} {best}");
        assert!(
            matches!(search.branch_and_bound(best * 1.00001, &mut ample()), Verdict::Below(bound) if bound >= best * (1.0 - 1e-12))
        );
        assert!(matches!(search.branch_and_bound(best * 0.99999, &mut ample()), Verdict::Above(_)));
    }
}

#[test]
fn ascent_comes_close_to_the_proven_maximum() {
    for (inputs, slopes) in cases(&[2, 4], 30) {
        let search = Search::new(&inputs, &slopes);
        let found = search.best(&mut ample(), &mut random(0, 1)).correlation;
        assert!(
            matches!(search.branch_and_bound(found * 1.02, &mut ample()), Verdict::Below(bound) if bound >= found * (1.0 - 1e-12))
        );
    }
}

#[test]
fn no_relaxation_is_below_a_neuron() {
    for (inputs, slopes) in cases(&[1, 2, 9], 40) {
        let search = Search::new(&inputs, &slopes);
        let found = search.best(&mut ample(), &mut random(0, 1)).correlation;
        let bounds = [
            search.cauchy_schwarz(),
            search.ellipsoid(&mut ample()).unwrap(),
            search.semidefinite(&mut ample()).unwrap(),
        ];
        assert!(bounds.iter().all(|&bound| bound >= found), "{bounds:?} {found}");
        assert!(inputs.norm == Norm::L1 || bounds[2] < bounds[0], "{bounds:?}");
        assert!(search.bound(0.0, &mut Budget::new(1e7, 1.0, &())).0 >= found * (1.0 - 1e-12));
    }
}

/// The largest Euclidean distance from a corner of either zonotope to the other one, padded by `padding`.
fn hausdorff_distance(inputs: &Inputs, slopes: &[f64], padding: f64) -> f64 {
    let mut largest = 0.0f64;
    for sign in [1.0, -1.0] {
        let mut other = Zonotope::new(inputs.z(), slopes, -sign);
        other.padding = padding;
        let own: Vec<usize> = (0..slopes.len()).filter(|&row| sign * slopes[row] > 0.0).collect();
        for subset in 0..1 << own.len() {
            let mut corner = vec![0.0; inputs.size()];
            for (_, &row) in own.iter().enumerate().filter(|(bit, _)| subset >> bit & 1 == 1) {
                add_scaled(
                    &mut corner,
                    slopes[row].abs(),
                    &inputs.z().row(row).iter().copied().collect::<Vec<_>>(),
                );
            }
            largest = largest.max(length(&other.offset_to(&corner, &corner, &mut ample())));
        }
    }
    largest
}

#[test]
fn the_search_is_the_hausdorff_distance_between_two_zonotopes() {
    for seed in 0..8 {
        let (inputs, slopes) = case(12, 2, 1, Norm::L2, seed);
        let direct = Search::new(&inputs, &slopes).exact(&mut ample()).unwrap().correlation;
        assert!((hausdorff_distance(&inputs, &slopes, 0.0) / direct - 1.0).abs() < 1e-7);

        // In ℓ∞ the distance is the least padding that covers every corner.
        let (inputs, slopes) = case(12, 2, 1, Norm::L1, seed);
        let direct = Search::new(&inputs, &slopes).exact(&mut ample()).unwrap().correlation;
        assert!(hausdorff_distance(&inputs, &slopes, direct * 1.001) < 1e-6 * direct);
        assert!(hausdorff_distance(&inputs, &slopes, direct * 0.999) > 5e-4 * direct);
    }
}
