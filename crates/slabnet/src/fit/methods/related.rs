//! The default sampler on rows in groups, in order of time, or both.

use std::ops::Range;

use rand::Rng;
use slabnet_engine::{
    base::{
        data::{Data, Matrix, Related as Runs, Relation, Structure, Time},
        random::{Random, random},
    },
    methods::sticky,
    posterior::{chain::Chain, ensemble::Ensemble},
    train::{
        groups,
        schedule::{Stage, Watch},
    },
};

use super::{
    ChainResult, Fitter, Needs,
    sample::{self, Sample},
};
use crate::{
    encode::Transform,
    error::Result,
    fit::{
        Plan, Problem,
        relations::{Timeline, scale},
    },
    options::FitOptions,
};

/// The model's chain and a backtest's, beside a plain one. Effects and their spreads take longer to settle than weights.
const LENGTH: f64 = 1.25;
const BACKTEST_LENGTH: f64 = 0.5;
/// The most rows that a backtest scores.
const BACKTEST_ROWS: usize = 3000;
/// With time a choice of main effects costs more, and is made this many times less often.
const RARER: u32 = 3;
/// The chains of the sampler use the streams from zero, and the fit's shuffles the last ones.
const FIRST_STREAM: u64 = 1 << 32;

pub(super) struct Related;

impl Fitter for Related {
    fn needs(&self, options: &FitOptions) -> Needs {
        Sample.needs(options)
    }

    fn chains(&self, problem: &Problem) -> Result<usize> {
        Sample.chains(problem)
    }

    fn demand(&self, problem: &Problem, watch: &dyn Watch) -> f32 {
        Sample.demand(problem, watch)
    }

    fn run(&self, problem: &Problem, plan: &Plan, index: usize, watch: &dyn Watch) -> Result<ChainResult> {
        let random = random(problem.options.seed, FIRST_STREAM + index as u64);
        let mut run = Run { problem, plan, index, random };
        let Some(timeline) = &problem.timeline else {
            return Ok(run.sample(problem.data.clone(), None, LENGTH, watch).into());
        };
        let share = LENGTH / (LENGTH + BACKTEST_LENGTH);
        let chain = run.forecaster(timeline, 0, LENGTH, &Stretch { watch, shares: 0.0..share }).0;
        let rows = timeline.backtests.iter().cycle().nth(index).filter(|_| !watch.stopped());
        let fold = rows.and_then(|rows| run.backtest(timeline, rows, &Stretch { watch, shares: share..1.0 }));
        Ok(ChainResult { folds: fold.into_iter().collect(), ..chain.into() })
    }
}

/// One chain.
struct Run<'a> {
    problem: &'a Problem,
    plan: &'a Plan,
    index: usize,
    random: Random,
}

impl Run<'_> {
    /// Runs this share of the usual `length` on `data`, whose last inputs are any groupings.
    fn sample(&mut self, mut data: Data, time: Option<Time>, length: f64, watch: &dyn Watch) -> Chain {
        let Problem { heads, options, groups, timeline, .. } = self.problem;
        let pairs = groups.neighbours(&data, 0..data.rows());
        // The network must not read the groups, which have their effects in place of that.
        data.inputs.truncate(data.inputs.len() - options.group.len());
        let (nested, crossed) = (&groups.nested[..], &groups.crossed[..]);
        let groupings = if time.is_some() { [crossed, nested] } else { [nested, crossed] }.concat();
        let structure = Structure { groupings, time, seed: self.random.next_u64() };
        if let Some(related) = data.related.as_mut().filter(|_| groups.have_effects) {
            related.by = Relation::Effects(structure);
        }
        let mut architecture = sample::architecture_of_chain(self.problem, self.index);
        if let Some(timeline) = timeline {
            architecture.unread = timeline.unread.clone();
            architecture.beside_levels = scale::effect_sizes(&data, heads, &pairs);
        }
        if architecture.unread.len() == data.inputs.len() {
            // Hidden units that read nothing would only cost time.
            (architecture.depth, architecture.width) = (Some(1), Some(1));
        }
        let mut settings = sticky::Settings::new(&data, heads, self.plan.budget, &architecture);
        settings.chains = self.plan.chains;
        settings.interval *= if timeline.is_some() { RARER } else { 1 };
        for steps in [&mut settings.steps, &mut settings.warm_steps] {
            *steps = (*steps as f64 * length) as usize;
        }
        // A backtest has only some of the chains, so each gives more draws.
        settings.draws *= if length < LENGTH { 2 } else { 1 };
        scale::narrow_noises(&mut settings.prior.blueprint.centres, (&data, heads), &pairs);
        let mut chain = sticky::run(&data, heads, &settings, options.seed, self.index, watch);
        if let Some(structure) = data.structure() {
            groups::complete(&mut chain, structure, (self.index, self.plan.chains), &mut self.random);
        }
        chain
    }

    /// Fits the rows from `first` on, which are all those before some time. Also gives the knots of its effects of time.
    fn forecaster(
        &mut self,
        timeline: &Timeline,
        first: usize,
        length: f64,
        watch: &dyn Watch,
    ) -> (Chain, Vec<f64>) {
        let Problem { data: all, groups, .. } = self.problem;
        let rows = groups.series(all, timeline.in_order(first)).concat();
        let (mut data, row) = (all.select_rows(&rows), all.x.columns());
        data.x = Matrix::from_fn(rows.len(), row + 1, |at, input| {
            if input == row { at as f32 } else { data.x.column(input)[at] }
        });
        data.related = Some(Runs { cuts: (0..=rows.len()).collect(), by: Relation::Key });

        let times: Vec<f64> = rows.iter().map(|&row| timeline.times[row]).collect();
        let (knots, last) = (timeline.knots(&times), times.iter().copied().fold(f64::MIN, f64::max));
        let places = |times: &[f64]| times.iter().map(|time| (time - knots[0]) / (last - knots[0])).collect();
        let time = Time {
            places: places(&times),
            input: timeline.position,
            knots: places(&knots),
            cycles: timeline.cycles.clone(),
            row,
        };
        (self.sample(data, Some(time), length, watch), knots)
    }

    /// Some of `rows`, with the outputs that a fit to the earlier rows forecasts for them.
    fn backtest(
        &mut self,
        timeline: &Timeline,
        rows: &Range<usize>,
        watch: &dyn Watch,
    ) -> Option<(Range<usize>, Matrix)> {
        let Problem { data, heads, .. } = self.problem;
        let (chain, knots) = self.forecaster(timeline, rows.end, BACKTEST_LENGTH, watch);
        if chain.draws.is_empty() || watch.stopped() {
            return None;
        }
        let (rows, position) =
            (rows.start..rows.end.min(rows.start + BACKTEST_ROWS), Transform::Position { knots, fill: 0.0 });
        let x =
            Matrix::from_fn(rows.len(), data.x.columns(), |row, input| match input == timeline.position {
                true => position.apply(timeline.times[rows.start + row]),
                false => data.x.column(input)[rows.start + row],
            });
        let outputs = Ensemble::new(heads, &[], chain.draws.iter().map(|draw| &draw.network), None)
            .outputs(&x, 0..rows.len());
        Some((rows, outputs))
    }
}

/// Some `shares` of a chain's progress and time, as if they were all of it.
struct Stretch<'a> {
    watch: &'a dyn Watch,
    shares: Range<f64>,
}

impl Watch for Stretch<'_> {
    fn report(&self, stage: Stage, done: f64) {
        let Range { start, end } = self.shares;
        self.watch.report(if start > 0.0 { Stage::Sampling } else { stage }, start + (end - start) * done);
    }

    fn stopped(&self) -> bool {
        self.watch.stopped()
    }

    fn time_spent(&self) -> f64 {
        ((self.watch.time_spent() - self.shares.start) / (self.shares.end - self.shares.start)).max(0.0)
    }

    fn hurry(&self) {
        self.watch.hurry();
    }
}
