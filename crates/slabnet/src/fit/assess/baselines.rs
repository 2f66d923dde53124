//! Setting a fit beside a constant and a linear model, and saying so if it is clearly worse than either.

use std::{borrow::Cow, ops::Range};

use slabnet_engine::{
    base::{
        data::{Data, Matrix},
        parallel,
    },
    likelihood::{Likelihood, Link},
    methods::baseline,
    network::Network,
    posterior::ensemble::Ensemble,
    refine::Fold,
};

use super::folds::measure;
use crate::{
    encode::{
        SOFT_CLIP, Transform,
        targets::{Family, Target},
    },
    fit::Problem,
    metrics::RowScore,
    options::{Effort, Method},
    words::{rounded, short},
};

/// A loss is clearly worse if it is this many times another and this many standard errors above it.
const WORSE: f64 = 1.05;
const STANDARD_ERRORS: f64 = 3.0;
/// A few wild rows swell the standard error as much as the loss, so a loss this many times another needs no test.
const FAR_WORSE: f64 = 2.0;

type Baseline = fn(&Data, &[Likelihood], &[Range<usize>]) -> Vec<Network>;

/// How the baselines fare on some rows: for each row, a score for each target.
pub(super) struct Baselines {
    pub constant: Vec<RowScore>,
    pub linear: Vec<RowScore>,
    pub naive: Option<Vec<RowScore>>,
    weights: Vec<f64>,
    /// That of each target.
    scales: Vec<f64>,
}

impl Baselines {
    /// Scores each of `folds` by baselines that have not seen it, on the current pool.
    pub fn score(problem: &Problem, folds: &[Range<usize>]) -> Option<Self> {
        let simple: Vec<Target> = problem.targets.iter().map(Target::for_baseline).collect();
        let heads: Vec<Likelihood> = simple.iter().map(|target| target.likelihood).collect();
        let score_outputs = |outputs: Vec<Matrix>| {
            let fold = |(rows, outputs): (&Range<usize>, _)| Fold {
                rows: rows.clone(),
                unseen: Ensemble::known(&heads, rows.clone(), [outputs]),
            };
            let folds: Vec<Fold> = folds.iter().zip(&outputs).map(fold).collect();
            let mut scores = measure(problem, &simple, &folds, RowScore::of_point)?;
            // Amounts have a Poisson baseline too, but their Poisson deviance means nothing.
            let amounts =
                scores.iter_mut().zip(problem.heads.iter().cycle()).filter(|(_, head)| !head.is_count());
            amounts.for_each(|(score, _)| score.deviance = None);
            Some(scores)
        };
        let score = |fit: Baseline, data: &Data| {
            let run = |(rows, network): (&Range<usize>, _)| {
                Ensemble::new(&heads, &data.inputs, [network], None).outputs(&data.x, rows.clone())
            };
            score_outputs(folds.iter().zip(&fit(data, &heads, folds)).map(run).collect())
        };
        let naive =
            folds.iter().map(|rows| naive(problem, rows)).collect::<Option<_>>().and_then(score_outputs);
        let score_linear = |mut data: Cow<Data>| {
            // To held-out draws every group is new, even a crossed one that has rows in other folds.
            if problem.timeline.is_none() && !problem.groups.crossed.is_empty() {
                data.to_mut().inputs.truncate(problem.data.inputs.len() - problem.options.group.len());
            }
            score(baseline::linear, &data)
        };
        let (linear, straight) = parallel::join(
            || score_linear(Cow::Borrowed(&problem.data)),
            || score_linear(Cow::Owned(unclipped(problem, folds)?)),
        );
        let rows = folds.iter().cloned().flatten();
        let weights = rows.map(|row| problem.data.weight(row).into()).collect();
        let scales = simple.iter().map(|target| target.scale).collect();
        let mut found = Self {
            constant: score(baseline::constant, &problem.data)?,
            linear: linear?,
            naive,
            weights,
            scales,
        };
        if let Some(straight) = straight {
            for head in 0..heads.len() {
                if found.mean_loss(&straight, head) < found.mean_loss(&found.linear, head) {
                    let rows = found.linear.iter_mut().zip(&straight).skip(head).step_by(heads.len());
                    rows.for_each(|(own, better)| *own = *better);
                }
            }
        }
        Some(found)
    }

    fn losses<'a>(&self, scores: &'a [RowScore], head: usize) -> impl Iterator<Item = f64> + use<'a> {
        let scale = self.scales[head];
        scores.iter().skip(head).step_by(self.scales.len()).map(move |score| score.loss(scale))
    }

    fn mean_loss(&self, scores: &[RowScore], head: usize) -> f64 {
        let sum: f64 = self.losses(scores, head).zip(&self.weights).map(|(loss, weight)| loss * weight).sum();
        sum / self.weights.iter().sum::<f64>()
    }

    /// A warning if the `model`'s scores of one target on the same rows, which are `which`, are clearly worse.
    pub fn shortfall(
        &self,
        problem: &Problem,
        model: &[RowScore],
        head: usize,
        which: &str,
    ) -> Option<String> {
        let (target, total) = (&problem.targets[head], self.weights.iter().sum::<f64>());
        let own = self.mean_loss(model, head);
        // Where both are nearly perfect, their ratio is of no account.
        let slight =
            self.mean_loss(&self.constant, head) * if target.likelihood.is_classes() { 0.05 } else { 1e-4 };
        // A few large claims decide a deviance, and rows that happen to lack them show no sign of that.
        let amounts = model.iter().skip(head).step_by(self.scales.len()).filter_map(|score| score.amount);
        let claims = amounts
            .map(|amount| amount.observed / target.scale)
            .zip(&self.weights)
            .map(|(y, weight)| y * weight);
        let lumpiness = claims.clone().map(|y| y * y).sum::<f64>().sqrt() / claims.sum::<f64>();
        let worse = WORSE + if target.likelihood.link().is_log() { lumpiness } else { 0.0 };
        let ratio_to = |baseline: &[RowScore]| {
            let other = self.mean_loss(baseline, head);
            let gaps = self.losses(model, head).zip(self.losses(baseline, head)).zip(&self.weights);
            let squares: f64 = gaps.map(|((a, b), weight)| (weight * (a - b - (own - other))).powi(2)).sum();
            if target.likelihood.is_duration() {
                // A log likelihood has no zero, so it is the likelihoods that have a ratio.
                let is_clear = own - other > WORSE.ln().max(STANDARD_ERRORS * squares.sqrt() / total);
                return is_clear.then(|| (own - other).exp());
            }
            let is_clear = own > worse * other && own - other > STANDARD_ERRORS * squares.sqrt() / total;
            (own - other > slight && (is_clear || own > FAR_WORSE * worse * other)).then_some(own / other)
        };
        let (rival, ratio) = (ratio_to(&self.constant).map(|ratio| ("a constant", ratio)))
            .or_else(|| Some(("a linear model", ratio_to(&self.linear)?)))?;
        let (figure, ratio) = match target.family() {
            Family::Class | Family::Ordinal => ("log loss", ratio),
            Family::Survival => ("likelihood per row", ratio.recip()),
            Family::Auto | Family::Normal => ("RMSE", ratio.sqrt()),
            Family::Count => ("Poisson deviance", ratio),
            Family::Positive | Family::ZeroHeavy | Family::Tweedie => ("Tweedie deviance", ratio),
        };
        let (name, ratio) = (&target.name, short(rounded(ratio, 3)));
        Some(format!(
            "this model predicts {name:?} worse than {rival} does: its {figure} on {which} is {ratio} times as \
             large; do not rely on it, and {}",
            remedy(problem)
        ))
    }
}

/// The outputs of the naive forecast on the `rows` of a backtest, if every target is an amount.
fn naive(Problem { data, heads, groups, timeline, .. }: &Problem, rows: &Range<usize>) -> Option<Matrix> {
    /// A rate of zero would have no finite deviance.
    const LEAST_RATE: f32 = 1e-6;
    let are_amounts = heads.iter().all(|head| head.link() == Link::Identity || head.link().is_log());
    let timeline = timeline.as_ref().filter(|_| are_amounts)?;
    let (sets, places) =
        timeline.naive_rows((data, groups), timeline.backtests.iter().find(|it| it.start == rows.start)?);
    let output = |set: usize, head: usize| {
        let sum = |term: &dyn Fn(usize) -> f32| {
            sets[set].iter().map(|&row| data.weight(row) * term(row)).sum::<f32>()
        };
        let mean = sum(&|row| data.y.column(head)[row]) / sum(&|row| data.offset(row).exp());
        if heads[head].link().is_log() { mean.max(LEAST_RATE).ln() } else { mean }
    };
    let of_sets = Matrix::from_fn(sets.len(), heads.len(), output);
    Some(of_sets.select_rows(&places[..rows.len()]))
}

fn remedy(problem: &Problem) -> &'static str {
    let options = &problem.options;
    match options.method() {
        _ if !options.increasing.is_empty() || !options.decreasing.is_empty() => {
            "check that --increasing and --decreasing go the way that the rows do"
        }
        _ if options.time.is_some() => "allow more --time",
        Method::Sample if options.effort == Effort::Quick => "try --effort standard",
        Method::Sample if options.raw => "try without --raw",
        Method::Sample => "look for wild values, or try another --family or --raw",
        _ => "try the default method",
    }
}

/// The rows that a linear model needs for `folds`, with its numbers as they were before their soft clip.
fn unclipped(problem: &Problem, folds: &[Range<usize>]) -> Option<Data> {
    // Log odds that go straight on past the clip would hardly move a probability.
    problem.heads.iter().find(|head| !head.is_classes())?;
    let transforms = problem.encoder.features.iter().flat_map(|feature| feature.transforms());
    let is_clipped = |(_, it): &(usize, &Transform)| matches!(it, Transform::Scaled { clip: Some(_), .. });
    let clipped: Vec<usize> = transforms.enumerate().filter(is_clipped).map(|(input, _)| input).collect();
    let rows =
        folds.iter().map(|fold| fold.end + baseline::ROWS.end).max().filter(|_| !clipped.is_empty())?;
    let mut data = problem.data.select_rows(&(0..rows.min(problem.data.rows())).collect::<Vec<_>>());
    data.related.clone_from(&problem.data.related);
    for input in clipped {
        for cell in data.x.column_mut(input) {
            *cell /= (1.0 - (f64::from(*cell) / SOFT_CLIP).powi(2)).max(1e-7).sqrt() as f32;
        }
    }
    Some(data)
}
