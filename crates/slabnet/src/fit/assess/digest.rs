//! What a model keeps for its answers and diagnostics, in place of the training rows.

use slabnet_engine::{
    base::data::{Data, Matrix},
    posterior::{
        diagnostics,
        ensemble::{Ensemble, thinned},
    },
};

use crate::{
    fit::Problem,
    model::{Hashes, Proxies, Sketch},
};

/// The best prediction is sought among so many rows at either end of a target.
const CONTENDERS: usize = 64;
/// Real probes are picked among so many rows.
const PROBED_ROWS: usize = 256;

/// Each draw's predictions at some simulated rows. Those at a training row would be equations enough to solve for it.
/// Draws differ more at simulated rows than at real ones, which have exposures too, so this also gives the ratio of their spreads.
pub(super) fn probe(problem: &Problem, ensemble: &Ensemble) -> (Vec<f32>, f64) {
    let x = problem.background.encoded(&problem.encoder);
    // The rows ask about each class as often as the table has it.
    let mut classes =
        if problem.heads[0].is_classes() { problem.data.y.column(0).to_vec() } else { vec![0.0] };
    classes.sort_unstable_by(f32::total_cmp);
    let places = thinned(classes.len(), x.rows());
    let y = Matrix::from_fn(x.rows(), 1, |row, _| classes[places[row % places.len()]]);
    let simulated = diagnostics::probe(ensemble, &Data { x, y, ..Data::default() });
    let real = diagnostics::probe(ensemble, &problem.data.sample(problem.data.rows().min(PROBED_ROWS)));
    let [at_real, at_simulated] = [&real, &simulated].map(|it| spread(it, ensemble.draws()));
    (simulated, Some(at_real / at_simulated).filter(|ratio| ratio.is_finite()).unwrap_or(1.0))
}

/// The root mean square of each probe's standard error over the `draws`.
fn spread(probed: &[f32], draws: usize) -> f64 {
    let probes = probed.len() / draws;
    let series =
        |probe: usize| probed[probe..].iter().step_by(probes).map(|&it| f64::from(it)).collect::<Vec<_>>();
    ((0..probes).map(|probe| diagnostics::standard_error(&series(probe)).powi(2)).sum::<f64>()
        / probes as f64)
        .sqrt()
}

pub(super) fn sketch(problem: &Problem, ensemble: &Ensemble, proxies: Vec<Proxies>) -> Sketch {
    let used = ensemble.columns_read();
    // A text's scores in training are not those that the model gives the same rows.
    let hashed: Vec<bool> =
        used.iter().zip(&problem.encoder.features).map(|it| *it.0 && it.1.text.is_none()).collect();
    let (hashes, best) = match problem.options.private {
        true => Default::default(),
        false => (Hashes::take(&problem.data, &problem.copied, &hashed), best(problem, ensemble)),
    };
    Sketch {
        background: problem.background.of_features(&used),
        proxies,
        confounders: Vec::new(),
        hashes,
        best,
    }
}

/// [`Sketch::best`]. Going by predictions, not targets, discounts lucky noise.
fn best(problem: &Problem, ensemble: &Ensemble) -> Vec<[f64; 2]> {
    let Problem { data, heads, .. } = problem;
    let of_head = |head: usize| {
        // A censored duration has a minus sign, and what can be improved of a count is its rate.
        let merit = |row: usize| match (data.y.column(head)[row], &data.offsets) {
            (y, _) if heads[head].is_duration() => y.abs(),
            (y, Some(logs)) => y * (-logs[row]).exp(),
            (y, None) => y,
        };
        let mut rows: Vec<(f32, usize)> = (0..data.rows()).map(|row| (merit(row), row)).collect();
        rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let ends = CONTENDERS.min(rows.len() / 2);
        rows.drain(ends..rows.len() - ends);
        let x = data.x.select_rows(&rows.iter().map(|it| it.1).collect::<Vec<_>>());
        let means = ensemble.averages(&x, 0..x.rows()).swap_remove(head);
        [means.iter().copied().fold(f64::MAX, f64::min), means.iter().copied().fold(f64::MIN, f64::max)]
    };
    let best: Vec<[f64; 2]> = (0..heads.len()).filter(|_| !heads[0].is_classes()).map(of_head).collect();
    if best.as_flattened().iter().all(|it| it.is_finite()) { best } else { Vec::new() }
}
