//! The default sampler on rows in groups, in order of time, or both.

use std::ops::Range;

use rand::seq::SliceRandom;
use slabnet_engine::{
    base::{
        data::{Data, GroupInput, Matrix, Relation},
        random::{Random, random},
        standard_normal::strata,
    },
    likelihood::Heads,
    methods::{
        forecast::{History, Outlook},
        sticky,
    },
    network::Network,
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
        Problem,
        relations::{Arrangement, Timeline, by_group},
    },
    options::FitOptions,
};

/// A backtest's chain is this share of the length of the model's.
const BACKTEST_LENGTH: f64 = 0.4;
/// The most rows that a backtest scores, and the paths of the level that each of its draws is tried with.
const BACKTEST_ROWS: usize = 3000;
const PATHS: usize = 3;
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

    fn run(&self, problem: &Problem, index: usize, watch: &dyn Watch) -> Result<ChainResult> {
        let random = random(problem.options.seed, FIRST_STREAM + index as u64);
        let mut run = Run { problem, index, chains: sample::settings(problem, index).chains, random };
        let Some(timeline) = &problem.timeline else {
            return Ok(run.sample(problem.data.clone(), 1.0, watch).1.into());
        };
        let share = 1.0 / (1.0 + BACKTEST_LENGTH);
        let chain = run.carried_on(timeline, &Stretch { watch, shares: 0.0..share });
        let rows = timeline.backtests.iter().cycle().nth(index).filter(|_| !watch.stopped());
        let fold = rows.and_then(|rows| run.backtest(timeline, rows, &Stretch { watch, shares: share..1.0 }));
        Ok(ChainResult { folds: fold.into_iter().collect(), ..chain.into() })
    }
}

/// One chain.
struct Run<'a> {
    problem: &'a Problem,
    index: usize,
    chains: usize,
    random: Random,
}

/// A chain on the rows up to some time, and where the level goes from there.
struct Forecaster {
    chain: Chain,
    /// The times ahead, and for each output that decides a mean its outlook at those.
    ahead: Vec<f64>,
    outlooks: Vec<Vec<Outlook>>,
}

impl Run<'_> {
    /// Runs this share of the usual `length` on `data`, whose last input is any group. Gives the data back.
    fn sample(&mut self, mut data: Data, length: f64, watch: &dyn Watch) -> (Data, Chain) {
        let Problem { heads, options, .. } = self.problem;
        // The network must not read the group, which has its effect in place of that.
        let group = options.group.as_ref().and_then(|_| data.inputs.pop());
        if let Some((group, related)) = group.zip(data.related.as_mut()) {
            let seed = rand::Rng::next_u64(&mut self.random);
            related.by =
                Relation::Group(GroupInput { input: data.inputs.len(), levels: group.kind.knots(), seed });
        }
        let architecture = sample::architecture_of_chain(self.problem, self.index);
        let mut settings = sticky::Settings::new(&data, heads, options.effort.for_engine(), &architecture);
        settings.chains = self.chains;
        for steps in [&mut settings.steps, &mut settings.warm_steps] {
            *steps = (*steps as f64 * length) as usize;
        }
        let mut chain = sticky::run(&data, heads, &settings, options.seed, self.index, watch);
        if group.is_some() {
            groups::complete(&mut chain, data.inputs.len(), (self.index, self.chains), &mut self.random);
        }
        (data, chain)
    }

    /// Fits the rows from `first` on, which are all those before some time.
    fn forecaster(
        &mut self,
        timeline: &Timeline,
        first: usize,
        length: f64,
        watch: &dyn Watch,
    ) -> Forecaster {
        let Problem { data, heads, options, .. } = self.problem;
        let mut rows: Vec<usize> = (first..data.rows()).collect();
        rows.shuffle(&mut self.random);
        let arrangement = match options.group {
            Some(_) => by_group(data, rows.into_iter(), &mut self.random),
            None => Arrangement { rows, related: None },
        };
        let (data, chain) = self.sample(arrangement.of(data), length, watch);
        let times = arrangement.pick(&timeline.times);
        let (ahead, networks) = (timeline.ahead(&times), chain.draws.iter().map(|draw| &draw.network));
        let history = History { data: &data, heads, times: &times, trend: timeline.trend.clone() };
        let outlooks = match &networks.collect::<Vec<&Network>>()[..] {
            [] => Vec::new(),
            networks => history.outlooks(networks, &ahead, options.effort.for_engine(), &mut self.random),
        };
        Forecaster { chain: Chain { draws: chain.draws, ..Chain::default() }, ahead, outlooks }
    }

    /// The chain on all rows. Each draw gets one path of the level, which is zero up to the last time.
    fn carried_on(&mut self, timeline: &Timeline, watch: &dyn Watch) -> Chain {
        let Forecaster { mut chain, outlooks, .. } = self.forecaster(timeline, 0, 1.0, watch);
        let past = self.problem.data.inputs[timeline.position].kind.knots();
        for (output, outlook) in Heads::new(&self.problem.heads).means().zip(outlooks) {
            let scores = strata(chain.draws.len(), (self.index, self.chains), &mut self.random);
            for (draw, score) in chain.draws.iter_mut().zip(scores) {
                let knots = std::iter::repeat_n(0.0, past).chain(path(&outlook, score));
                draw.network.add_lookup(output, 1.0, timeline.position, knots);
            }
        }
        chain
    }

    /// Some of `rows`, with the outputs that a fit to the earlier rows forecasts for them.
    fn backtest(
        &mut self,
        timeline: &Timeline,
        rows: &Range<usize>,
        watch: &dyn Watch,
    ) -> Option<(Range<usize>, Matrix)> {
        let Problem { data, heads, .. } = self.problem;
        let Forecaster { chain, ahead, outlooks } =
            self.forecaster(timeline, rows.end, BACKTEST_LENGTH, watch);
        let last =
            (rows.end..data.rows()).max_by(|&a, &b| timeline.times[a].total_cmp(&timeline.times[b]))?;
        if chain.draws.is_empty() || watch.stopped() {
            return None;
        }
        // As in the model, the networks are held at the last time. One more input is each row's place among the times ahead.
        let rows = rows.start..rows.end.min(rows.start + BACKTEST_ROWS);
        let place = Transform::Position { knots: [&[timeline.times[last]], &ahead[..]].concat(), fill: 0.0 };
        let x = Matrix::from_fn(rows.len(), data.x.columns() + 1, |row, input| match input {
            _ if input == data.x.columns() => place.apply(timeline.times[rows.start + row]),
            _ if timeline.trend.contains(&input) => data.x.column(input)[last],
            _ => data.x.column(input)[rows.start + row],
        });
        let mut networks: Vec<Network> =
            chain.draws.into_iter().flat_map(|draw| vec![draw.network; PATHS]).collect();
        for (output, outlook) in Heads::new(heads).means().zip(outlooks) {
            let scores = strata(networks.len(), (0, 1), &mut self.random);
            for (network, score) in networks.iter_mut().zip(scores) {
                network.add_lookup(
                    output,
                    1.0,
                    data.x.columns(),
                    [0.0].into_iter().chain(path(&outlook, score)),
                );
            }
        }
        let outputs = Ensemble::new(heads, &[], &networks, None).outputs(&x, 0..rows.len());
        Some((rows, outputs))
    }
}

/// The level that stays `score` standard deviations above its mean.
fn path(outlook: &[Outlook], score: f32) -> impl Iterator<Item = f32> {
    outlook.iter().map(move |it| it.mean as f32 + score * it.sd as f32)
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
