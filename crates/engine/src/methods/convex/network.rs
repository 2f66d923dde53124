//! Fits a convex network: the folds, then all rows, then the certificate.

use faer::Mat;

use super::{
    Fit, Inputs, Settings,
    adapt::stretch,
    budget::Budget,
    certify::{certify, close_gap},
    classic::descend,
    grow::{Goal, grow},
    predictor::{Predictor, biases, one_layer},
    problem::{Form, Point, Problem},
    search::Search,
    targets::Targets,
    validation::{Choice, FOLDS_SHARE, Folds, Trial},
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
    let most_neurons = settings.neurons.unwrap_or(if settings.classic.is_some() {
        MOST_CLASSIC_STEPS
    } else {
        MOST_NEURONS
    });
    let goal = Goal { tolerance: settings.tolerance, most_neurons };
    let (folds, mut random) = (Folds::new(data, heads), random(seed, 0));
    let validation = Validation {
        data,
        heads,
        folds: &folds,
        settings,
        goal: Goal { tolerance: FOLD_TOLERANCE.max(goal.tolerance), ..goal },
        seed,
        budget: Budget::new(work, FOLDS_SHARE, watch),
    };
    let (mut inputs, mut is_adapted) = (Inputs::new(&data.x, settings.norm), false);
    let (form, trials) = match settings.form {
        Some(form) if settings.holds_out => (form, validation.of_form(&inputs, form)),
        Some(form) => (form, Vec::new()),
        None => {
            let mut choice = validation.path(|fold| validation.split(&inputs, fold));
            if let Some((stretch, better)) = validation.adapted(&inputs, &choice) {
                (inputs, choice, is_adapted) = (Inputs::stretched(&data.x, stretch), better, true);
            }
            (Form::Penalty(choice.penalty), choice.trials)
        }
    };
    let problem = Problem { inputs, targets: Targets::new(data, heads, &all) };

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
        is_adapted,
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

/// Fits to the folds. Each method has all of `budget`.
struct Validation<'a> {
    data: &'a Data,
    heads: &'a [Likelihood],
    folds: &'a Folds<'a>,
    settings: &'a Settings,
    goal: Goal,
    seed: u64,
    budget: Budget<'a>,
}

/// A fold's training rows, and its held-out rows.
type Split = [Problem; 2];

impl Validation<'_> {
    fn split(&self, inputs: &Inputs, fold: usize) -> Split {
        let held_out = self.folds.ranges[fold].clone();
        let training = (0..held_out.start).chain(held_out.end..inputs.rows()).collect();
        [training, held_out.collect()].map(|rows: Vec<usize>| Problem {
            inputs: inputs.select_rows(&rows),
            targets: Targets::new(self.data, self.heads, &rows),
        })
    }

    fn trial(
        &self,
        fold: usize,
        split: &Split,
        start: Point,
        form: Form,
        budget: &mut Budget,
    ) -> Trial<Point> {
        let ([training, held_out], Form::Penalty(size) | Form::Radius(size)) = (split, form);
        let mut random = random(self.seed, size.to_bits().wrapping_add(fold as u64));
        let state = solve(training, start, form, self.settings, self.goal, budget, &mut random);
        let mut outputs = held_out.outputs(&state.neurons);
        outputs
            .chunks_mut(state.residual.intercept.len())
            .for_each(|row| add_scaled(row, 1.0, &state.residual.intercept));
        Trial { state, outputs }
    }

    /// Each fold's fit to `form`.
    fn of_form(&self, inputs: &Inputs, form: Form) -> Vec<Trial<Point>> {
        let mut budget = self.budget;
        budget.divide(0.4 * budget.left(), self.folds.ranges.len(), |fold, budget| {
            let split = self.split(inputs, fold);
            self.trial(fold, &split, split[0].origin(), form, budget)
        })
    }

    /// The best penalty, for the `split` of each fold.
    fn path(&self, split: impl Fn(usize) -> Split) -> Choice<Point> {
        let (splits, mut budget): (Vec<Split>, _) =
            ((0..self.folds.ranges.len()).map(split).collect(), self.budget);
        let starts: Vec<Point> = splits.iter().map(|[training, _]| training.origin()).collect();
        // Above this penalty the best network is a constant.
        let found = splits[0][0].search(&starts[0]).ascend(1, 1e7, &mut budget, &mut random(self.seed, 1));
        let largest = found.first().map_or(1.0, |best| best.correlation);
        let penalties = (0..PATH_LENGTH).map(|step| 0.9 * largest * PATH_FACTOR.powi(step));
        self.folds.choose(
            penalties,
            PATH_EARLIEST_END,
            starts,
            &mut budget,
            |fold, start, penalty, budget| {
                self.trial(fold, &splits[fold], start.clone(), Form::Penalty(penalty), budget)
            },
        )
    }

    /// A better choice than `plain` under an adapted norm, if there is one, and the stretch of its first fold.
    fn adapted(&self, inputs: &Inputs, plain: &Choice<Point>) -> Option<(Mat<f64>, Choice<Point>)> {
        // Few columns leave little to gain, and there the problem as stated can be proven solved.
        if !self.settings.adapts || !Search::is_too_wide(inputs) || self.budget.is_cut_short() {
            return None;
        }
        // Each fold has a norm of its own, which has not seen its held-out targets.
        let stretches = plain.trials.iter().map(|trial| stretch(inputs, &trial.state.neurons));
        let mut stretches: Vec<Mat<f64>> = stretches.collect::<Option<_>>()?;
        let choice =
            self.path(|fold| self.split(&Inputs::stretched(&self.data.x, stretches[fold].clone()), fold));
        (choice.loss < plain.loss).then(|| (stretches.swap_remove(0), choice))
    }
}
