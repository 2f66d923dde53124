//! Fits in the space F₂: the arc-cosine kernel in closed form, or random ReLU features.

mod basis;
mod solver;

use super::{
    Budget, Certificate, Fit, Form, Norm, Settings,
    predictor::biases,
    search::Proof,
    targets::Targets,
    validation::{Choice, FOLDS_SHARE, Folds, Trial},
};
use crate::{
    base::{
        data::Data,
        linear::{add_scaled, dot, length, root, scale, view},
        random::random,
    },
    likelihood::Likelihood,
    train::schedule::{Effort, Watch},
};
use basis::Basis;
use solver::Solver;

const PATH_FACTOR: f64 = 0.25;
const PATH_LENGTH: i32 = 16;
const PATH_EARLIEST_END: usize = 8;
const FOLD_STEPS: usize = 25;
const FINAL_STEPS: usize = 1000;

/// The number of random features for a table of `rows`, or none for the closed form.
pub fn features(rows: usize, settings: &Settings) -> Option<usize> {
    let (most_rows, cells, most_features) = match settings.effort {
        Effort::Quick => (1500, 6_000_000, 700),
        Effort::Standard => (3000, 20_000_000, 1500),
        Effort::Thorough => (6000, 80_000_000, 3000),
    };
    let needs_features = !settings.may_keep_rows || rows > most_rows || settings.norm == Norm::L1;
    settings.neurons.or(needs_features.then(|| (cells / rows).clamp(100, most_features)))
}

/// The kernel fit for `data`, whose inputs must be plain numbers. A penalty λ stands for λ γ₂² / 2.
pub fn fit(data: &Data, heads: &[Likelihood], settings: &Settings, seed: u64, watch: &dyn Watch) -> Fit {
    let (work, all): (f64, Vec<usize>) = (settings.work(&data.x), (0..data.rows()).collect());
    let basis = Basis::new(&data.x, features(data.rows(), settings), settings.norm, &mut random(seed, 0));
    // A fit with many features is asked for, and its factorisations cannot be cut down.
    let work = work.max(0.4 * (basis.features.len() as f64 / data.rows() as f64).powi(3));
    let mut budget = Budget::new(work, 0.95, watch);
    let solver = Solver::new(view(&basis.features, data.rows()), Targets::new(data, heads, &all), &budget);
    let (folds, origin) = (Folds::new(data, heads), solver.origin());
    let largest = solver.largest_penalty(&origin);
    let solve = |start: Vec<f64>, penalty: f64, budget: &mut Budget| {
        solver.solve(start, penalty, FINAL_STEPS, 1e-6 * settings.tolerance, budget)
    };
    let given = settings.form.map(|form| match form {
        Form::Penalty(penalty) => {
            (penalty, budget.lend(0.5 * work, |budget| solve(origin.clone(), penalty, budget)))
        }
        Form::Radius(radius) => at_radius(&solver, radius, largest, &mut budget, solve),
    });

    let mut fold_budget = Budget::new(work, if given.is_some() { 0.95 } else { FOLDS_SHARE }, watch);
    let ranges = if given.is_none() || settings.holds_out { &folds.ranges[..] } else { &[] };
    let solvers: Vec<Solver> = ranges.iter().map(|rows| solver.without(rows.clone(), &budget)).collect();
    let trial = |fold: usize, start: Vec<f64>, penalty: f64, steps: usize, budget: &mut Budget| {
        let state = solvers[fold].solve(start, penalty, steps, 1e-4, budget);
        Trial { outputs: solvers[fold].outputs(&state, ranges[fold].clone()), state }
    };
    let (penalty, weights, trials) = if let Some((penalty, weights)) = given {
        let trial = |fold: usize, budget: &mut Budget| {
            trial(fold, solvers[fold].origin(), penalty, 4 * FOLD_STEPS, budget)
        };
        (penalty, weights, fold_budget.divide(0.3 * work, solvers.len(), trial))
    } else {
        let penalties = (0..PATH_LENGTH).map(|step| largest * PATH_FACTOR.powi(step));
        let starts = solvers.iter().map(Solver::origin).collect();
        let Choice { penalty, trials, .. } = folds.choose(
            penalties,
            PATH_EARLIEST_END,
            starts,
            &mut fold_budget,
            |fold, start, penalty, budget| trial(fold, start.clone(), penalty, FOLD_STEPS, budget),
        );
        (penalty, budget.lend(0.4 * work, |budget| solve(trials[0].state.clone(), penalty, budget)), trials)
    };

    let (form, weights, noise) =
        (settings.form.unwrap_or(Form::Penalty(penalty)), solver.centred(weights), folds.noise(&trials));
    let penalised = solver.penalised(&weights);
    Fit {
        predictor: basis.predictor(heads, penalised, &biases(heads, &weights[penalised.len()..], &noise)),
        held_out: folds.held_out(&trials, &noise),
        form,
        norm: length(penalised),
        is_adapted: false,
        certificate: certify(&solver, &weights, form, settings.tolerance),
    }
}

/// As [`fit`], or if time is short the fit to as many of the first rows, with as many features, as it allows.
///
/// A fit that the clock stopped half way would be near a constant. So this fits ever larger problems, and starts
/// each only if the time of the last says that it will end.
pub fn fit_in_time(
    data: &Data,
    heads: &[Likelihood],
    settings: &Settings,
    seed: u64,
    watch: &dyn Watch,
) -> Fit {
    const FEWEST_ROWS: usize = 200;
    const FEWEST_FEATURES: usize = 30;
    /// How many times longer than the last each problem is expected to take.
    const GROWTH: f64 = 6.0;
    let features = features(data.rows(), settings);
    let problem = |halvings: u32| {
        let neurons = features.map(|all| (all / (1 << halvings.div_ceil(2))).max(FEWEST_FEATURES.min(all)));
        (data.rows() >> halvings, Settings { neurons, ..*settings })
    };
    for halvings in (1..=(data.rows() / FEWEST_ROWS).max(1).ilog2()).rev() {
        let ((rows, settings), started) = (problem(halvings), watch.time_spent());
        let trial = fit(&data.select_rows(&Vec::from_iter(0..rows)), heads, &settings, seed, watch);
        let spent = watch.time_spent();
        let is_in_reach = |steps: u32| spent + GROWTH.powi(steps as i32) * (spent - started) < 0.9;
        if watch.stopped() || !is_in_reach(1) {
            watch.hurry();
            return trial;
        } else if is_in_reach(halvings) {
            break;
        }
    }
    fit(data, heads, settings, seed, watch)
}

/// The penalty whose solution has the norm `radius`, or a tiny one if none has, and that solution.
fn at_radius(
    solver: &Solver,
    radius: f64,
    largest: f64,
    budget: &mut Budget,
    solve: impl Fn(Vec<f64>, f64, &mut Budget) -> Vec<f64>,
) -> (f64, Vec<f64>) {
    let mut weights = solver.origin();
    // At this penalty the constant's gradient could not push the weights past the radius.
    let mut log_penalty = (length(&solver.loss(&weights).1) / radius).max(1e-12 * largest).ln();
    let mut room = |log_penalty: f64| {
        if budget.is_spent() {
            return 0.0;
        }
        weights =
            budget.lend(0.25 * budget.left(), |budget| solve(weights.clone(), log_penalty.exp(), budget));
        (radius / length(solver.penalised(&weights))).ln()
    };
    let mut last = room(log_penalty);
    while last > 0.0 && log_penalty > (1e-12 * largest).ln() {
        let ends = [(log_penalty - 3.0, room(log_penalty - 3.0)), (log_penalty, last)];
        (log_penalty, last) = ends[0];
        if last < 0.0 {
            log_penalty = root(&mut room, ends, 1e-7);
        }
    }
    let (count, norm) = (solver.penalised(&weights).len(), length(solver.penalised(&weights)));
    scale(&mut weights[..count], (radius / norm).min(1.0));
    (log_penalty.exp(), weights)
}

/// The duality gap of `weights`, whose intercept must be the best for them.
fn certify(solver: &Solver, weights: &[f64], form: Form, tolerance: f64) -> Certificate {
    let (loss, gradient) = solver.loss(weights);
    let (weights, mut gradient) = (solver.penalised(weights), solver.penalised(&gradient).to_vec());
    let (objective, gap) = match form {
        Form::Penalty(penalty) => {
            add_scaled(&mut gradient, penalty, weights);
            (loss + 0.5 * penalty * dot(weights, weights), 0.5 * dot(&gradient, &gradient) / penalty)
        }
        Form::Radius(radius) => (loss, (dot(&gradient, weights) + radius * length(&gradient)).max(0.0)),
    };
    Certificate::new(objective, gap, tolerance, Proof::Exact)
}
