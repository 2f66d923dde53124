//! Fits a convex network: the folds, then all rows, then the certificate.

use super::{
    Fit, Inputs, Settings,
    budget::Budget,
    certify::{certify, close_gap},
    classic::descend,
    grow::{Goal, grow},
    predictor::{Predictor, biases, one_layer},
    problem::{Form, Point, Problem},
    targets::Targets,
    validation::{FOLDS_SHARE, Folds, Trial},
};
use crate::{
    base::{
        data::Data,
        linear::add_scaled,
        random::{Random, random},
    },
    likelihood::Likelihood,
    train::schedule::Watch,
};

/// Each penalty on the path is this share of the last.
const PATH_FACTOR: f64 = 0.45;
const PATH_LENGTH: i32 = 20;
const PATH_EARLIEST_END: usize = 4;
/// Folds only compare penalties and measure residuals, so they stop early.
const FOLD_TOLERANCE: f64 = 0.02;
const MOST_NEURONS: usize = 600;
const MOST_CLASSIC_STEPS: usize = 5000;

/// The convex network for `data`, whose inputs must be plain numbers. Uses the current rayon pool.
pub fn fit(data: &Data, heads: &[Likelihood], settings: &Settings, seed: u64, watch: &dyn Watch) -> Fit {
    let (work, all): (f64, Vec<usize>) = (settings.work(&data.x), (0..data.rows()).collect());
    let problem =
        Problem { inputs: Inputs::new(&data.x, settings.norm), targets: Targets::new(data, heads, &all) };
    let most_neurons = settings.neurons.unwrap_or(if settings.classic.is_some() {
        MOST_CLASSIC_STEPS
    } else {
        MOST_NEURONS
    });
    let goal = Goal { tolerance: settings.tolerance, most_neurons };
    let (folds, mut random) = (Folds::new(data, heads), random(seed, 0));
    let (form, trials) = match settings.form {
        Some(form) if !settings.holds_out => (form, Vec::new()),
        _ => {
            let select = |rows: Vec<usize>| Problem {
                inputs: problem.inputs.select_rows(&rows),
                targets: Targets::new(data, heads, &rows),
            };
            let split = |held_out: &std::ops::Range<usize>| {
                [
                    select([&all[..held_out.start], &all[held_out.end..]].concat()),
                    select(all[held_out.clone()].to_vec()),
                ]
            };
            let splits: Vec<[Problem; 2]> = folds.ranges.iter().map(split).collect();
            let goal = Goal { tolerance: FOLD_TOLERANCE.max(goal.tolerance), ..goal };
            validate(&folds, &splits, settings, goal, seed, &mut Budget::new(work, FOLDS_SHARE, watch))
        }
    };

    let mut budget = Budget::new(if settings.form.is_some() { 0.6 } else { 0.35 } * work, 0.9, watch);
    budget.report(FOLDS_SHARE);
    let start = match trials.first() {
        Some(Trial { state, .. }) => problem.point(state.neurons.clone(), state.residual.intercept.clone()),
        None => problem.origin(),
    };
    let point = solve(&problem, start, form, settings, goal, &mut budget, &mut random);

    // Someone who names the problem is more likely to want its proof.
    let mut budget = Budget::new(if settings.form.is_some() { 1.5 } else { 0.15 } * work, 0.97, watch);
    budget.report(0.85);
    let (point, certificate) = if settings.classic.is_some() {
        let certificate = certify(&problem, &point, form, goal.tolerance, &mut budget);
        (point, certificate)
    } else {
        close_gap(&problem, point, form, goal, &mut budget, &mut random)
    };

    let noise = folds.noise(&trials);
    let neurons: Vec<_> = point
        .neurons
        .iter()
        .map(|neuron| (problem.inputs.on_columns(&neuron.inner), neuron.outer.clone()))
        .collect();
    let network =
        one_layer(heads, data.x.columns(), &neurons, &biases(heads, &point.residual.intercept, &noise));
    Fit {
        predictor: Predictor::Network(network),
        held_out: folds.held_out(&trials, &noise),
        form,
        norm: point.variation(),
        certificate,
    }
}

/// Solves one form by the steps that `settings` ask for. Classic steps ignore `start`.
fn solve(
    problem: &Problem,
    start: Point,
    form: Form,
    settings: &Settings,
    goal: Goal,
    budget: &mut Budget,
    random: &mut Random,
) -> Point {
    match settings.classic {
        Some(_) if budget.is_cut_short() => start,
        Some(rule) => descend(problem, form, rule, goal, budget, random),
        None => grow(problem, start, form, goal, budget, random),
    }
}

/// The given form or the best penalty, and each fold's fit to it. A split is its training and its held-out rows.
fn validate(
    folds: &Folds,
    splits: &[[Problem; 2]],
    settings: &Settings,
    goal: Goal,
    seed: u64,
    budget: &mut Budget,
) -> (Form, Vec<Trial<Point>>) {
    let starts: Vec<Point> = splits.iter().map(|[training, _]| training.origin()).collect();
    let trial = |fold: usize, start: &Point, form: Form, budget: &mut Budget| {
        let ([training, held_out], Form::Penalty(size) | Form::Radius(size)) = (&splits[fold], form);
        let mut random = random(seed, size.to_bits().wrapping_add(fold as u64));
        let state = solve(training, start.clone(), form, settings, goal, budget, &mut random);
        let mut outputs = held_out.outputs(&state.neurons);
        outputs
            .chunks_mut(state.residual.intercept.len())
            .for_each(|row| add_scaled(row, 1.0, &state.residual.intercept));
        Trial { state, outputs }
    };
    if let Some(form) = settings.form {
        return (
            form,
            budget.divide(0.4 * budget.left(), splits.len(), |fold, budget| {
                trial(fold, &starts[fold], form, budget)
            }),
        );
    }
    // Above this penalty the best network is a constant.
    let found = splits[0][0].search(&starts[0]).ascend(1, 1e7, budget, &mut random(seed, 1));
    let largest = found.first().map_or(1.0, |best| best.correlation);
    let penalties = (0..PATH_LENGTH).map(|step| 0.9 * largest * PATH_FACTOR.powi(step));
    let (penalty, trials) =
        folds.choose(penalties, PATH_EARLIEST_END, starts, budget, |fold, start, penalty, budget| {
            trial(fold, start, Form::Penalty(penalty), budget)
        });
    (Form::Penalty(penalty), trials)
}
