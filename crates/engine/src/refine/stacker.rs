//! Stacking: choosing all the weights together, on rows that neither the networks nor the parts had seen.

use faer::Mat;

use super::{
    blends::{Blends, Quadratic, Unknown, own},
    constants::{LEAST_NOISE, PROOF, RESIDUAL_PRIOR, RIVAL_PRIOR, TEMPERATURE_PRIOR},
    parts::Candidate,
    study::Study,
    working::{RowLoss, tame},
};
use crate::{
    base::{
        data::Matrix,
        linear::{add_scaled, blocks, dot, solve},
        parallel,
    },
    likelihood::Link,
    network::Rows,
    posterior::{
        ensemble::{BLOCK_ROWS, Ensemble},
        formula::{Role, Weights},
    },
};

/// The rounds of Newton's method.
const ROUNDS: usize = 6;
/// The training rows on which the gain of pooling is measured.
const POOLED_ROWS: usize = 1024;

/// Some held-out rows.
struct Trials {
    first: usize,
    /// What the networks said of them.
    outputs: Matrix,
    /// For each unknown, what a unit of it adds to the outputs of the mean.
    directions: Vec<Matrix>,
    /// The variance that the first part leaves in each, if it knows.
    doubts: Vec<f32>,
    /// What each counts for.
    weights: Vec<f64>,
}

impl Trials {
    /// The `loss` of the row at `place`, with these weights.
    fn loss(&self, place: usize, at: &[f64], loss: &mut RowLoss) -> f64 {
        loss.load(&self.outputs, place);
        for (direction, factor) in self.directions.iter().zip(at) {
            loss.outputs
                .iter_mut()
                .zip(direction.row(place))
                .for_each(|(sum, it)| *sum += factor * f64::from(it));
        }
        loss.at(self.first + place)
    }
}

pub(super) struct Stacker<'a> {
    study: &'a Study<'a>,
    /// Any temperature, and then each channel of each part.
    pub unknowns: Vec<Unknown>,
    trials: Vec<Trials>,
    /// The loss that the held-out rows owe to being predicted by one chain, where new rows will have them all.
    pooling: f64,
}

/// The held-out loss near some weights.
pub(super) struct Expansion {
    /// In nats.
    loss: Quadratic,
    /// The squared change in an output, on every row, that costs one nat.
    pub nat: f64,
    /// What the rows' own loss is divided by, and what pooling takes from it for half the square of the networks' weight.
    dispersion: f64,
    saved: f64,
}

impl<'a> Stacker<'a> {
    pub fn new(study: &'a Study, candidates: &[Candidate]) -> Self {
        let Study { task, head, centres, .. } = study;
        let has_temperature = matches!(head.likelihood.link(), Link::Logit | Link::Softmax(_));
        let mut unknowns = Vec::from_iter(has_temperature.then_some(Unknown {
            part: None,
            on_own: 1.0,
            prior: TEMPERATURE_PRIOR,
        }));
        // A row's repeats are held out together. They sharpen the networks and tell nothing of the weights, so a part's
        // prior odds fall by their number.
        let repeats =
            (0..study.rows()).map(|row| f64::from(task.data.weight(row))).sum::<f64>() / study.rows() as f64;
        // The effects of known groups make up for what the networks give them, and a rival upsets that. Held-out groups are
        // new and cannot show it, so they must prove a gain.
        let unseen_harm = if task.groups.is_empty() { 0.0 } else { PROOF };
        for (at, Candidate { learner, .. }) in candidates.iter().enumerate() {
            let price = learner.price + repeats.max(1.0).ln();
            unknowns.extend(learner.roles.iter().map(|role| match role {
                Role::Residual => Unknown { part: Some((at, price)), on_own: 0.0, prior: RESIDUAL_PRIOR },
                Role::Target => {
                    Unknown { part: Some((at, price + unseen_harm)), on_own: -1.0, prior: RIVAL_PRIOR }
                }
            }));
        }
        let of_block = |(fold, rows): (usize, std::ops::Range<usize>)| {
            let (outputs, width) = (task.consensus(&task.folds[fold].unseen, rows.clone()), centres.len());
            let fields: Vec<_> = candidates
                .iter()
                .map(|it| it.of_folds[fold].at(&Rows::new(&task.data.x, rows.clone()), true))
                .collect();
            let channels =
                fields.iter().flat_map(|it| it.means.values().chunks_exact(width * rows.len()).map(Some));
            let direction = |(channel, unknown): (Option<&[f32]>, &Unknown)| {
                Matrix::from_fn(rows.len(), width, |row, at| {
                    let own = outputs.column(head.means.start + at)[row] - centres[at];
                    unknown.on_own as f32 * own + channel.map_or(0.0, |it| it[at * rows.len() + row])
                })
            };
            let directions = has_temperature
                .then_some(None)
                .into_iter()
                .chain(channels)
                .zip(&unknowns)
                .map(direction)
                .collect();
            let doubts = fields.first().into_iter().flat_map(|field| {
                let variance = |row: usize| field.variances.row(row).skip(width).sum::<f32>() / width as f32;
                field.unknown.iter().enumerate().map(move |(row, unknown)| unknown * variance(row))
            });
            // Among exact rows, those far from any other would outweigh the many on which the kernel is precise.
            let precision = |row: usize| {
                let unknown =
                    fields.first().filter(|_| head.likelihood.is_number()).and_then(|it| it.unknown.get(row));
                unknown.map_or(1.0, |it| {
                    f64::from(1.0 + it / candidates[0].noises[fold].max(LEAST_NOISE)).recip()
                })
            };
            let weights = (0..rows.len()).map(precision).collect();
            Trials { first: rows.start, outputs, directions, doubts: doubts.collect(), weights }
        };
        let folds = task.folds.iter().enumerate();
        let mut trials = parallel::map(
            folds.flat_map(|(at, it)| blocks(it.rows.clone(), BLOCK_ROWS).map(move |it| (at, it))),
            of_block,
        );
        let losses: Vec<f64> = trials.iter().flat_map(|it| losses(study, it.first, &it.outputs)).collect();
        let mut shares = tame(head, &losses).into_iter();
        let usual = trials.iter().flat_map(|it| &it.weights).sum::<f64>() / losses.len() as f64;
        for Trials { first, weights, .. } in &mut trials {
            for ((weight, row), share) in weights.iter_mut().zip(*first..).zip(shares.by_ref()) {
                *weight *= share * f64::from(task.data.weight(row)) / usual;
            }
        }
        let total: f64 = trials.iter().flat_map(|it| &it.weights).sum();
        Self {
            study,
            unknowns,
            trials,
            pooling: if task.folds.len() > 1 { total * pooling(study) } else { 0.0 },
        }
    }

    /// The posterior when only the parts for which `is_free` holds may join, and the loss near its mode.
    pub fn posterior(&self, is_free: impl Fn(usize) -> bool) -> (Blends, Expansion) {
        let is_free = |it: &Unknown| it.part.is_none_or(|it| is_free(it.0));
        let round = |weights: &[f64]| {
            let expansion = self.expand(weights);
            (
                Blends::new(
                    (&expansion.loss, |it: &[f64]| self.nats(&expansion, it)),
                    &self.unknowns,
                    is_free,
                ),
                expansion,
            )
        };
        // The dispersion is learned with the weights. From a start with large errors, it would drown any proof against it.
        let none = vec![0.0; self.unknowns.len()];
        let is_rival = self.unknowns.first().is_some_and(is_free) && self.study.head.likelihood.is_number();
        let start = Some(self.first_alone())
            .filter(|it| is_rival && self.loss(it) < self.loss(&none))
            .unwrap_or(none);
        (1..ROUNDS).fold(round(&start), |(blends, _), _| round(&blends.mode()))
    }

    /// The held-out loss at these `weights`, in the units of `expansion` and up to a constant.
    pub fn nats(&self, expansion: &Expansion, weights: &[f64]) -> f64 {
        let likelihood = self.study.head.likelihood;
        if likelihood.link() == Link::Identity || likelihood.is_classes() {
            return expansion.loss.at(weights);
        }
        // An exponential outgrows any quadratic, so a blend that looks fair to that may be far out on some row.
        (self.loss(weights) - expansion.saved * own(&self.unknowns, weights).powi(2) / 2.0)
            / expansion.dispersion
    }

    /// The weights at which the first part takes the networks' place.
    pub fn first_alone(&self) -> Vec<f64> {
        let is_first = |it: &Unknown| it.on_own < 0.0 && it.part.is_some_and(|it| it.0 == 0);
        self.unknowns.iter().map(|it| f64::from(is_first(it))).collect()
    }

    /// The formula's own form of `weights`, for the parts for which `is_kept` holds.
    pub fn weights(&self, weights: &[f64], is_kept: impl Fn(usize) -> bool) -> Weights {
        let kept =
            self.unknowns.iter().zip(weights).filter(|(it, _)| it.part.is_some_and(|it| is_kept(it.0)));
        Weights {
            own: own(&self.unknowns, weights) as f32,
            channels: kept.map(|(_, &weight)| weight as f32).collect(),
        }
    }

    /// The variance that the first part leaves in all but the loneliest of the held-out rows: a few, or this `share`.
    pub fn tested(&self, share: f64) -> f64 {
        let mut all: Vec<f32> = self.trials.iter().flat_map(|it| &it.doubts).copied().collect();
        let place = all.len() - 1 - (all.len().isqrt() / 2).max((share * all.len() as f64) as usize);
        (*all.select_nth_unstable_by(place, f32::total_cmp).1).into()
    }

    /// The held-out loss at these weights.
    fn loss(&self, at: &[f64]) -> f64 {
        let (mut loss, mut sum) = (RowLoss::new(self.study.task.data, &self.study.head), 0.0);
        for trials in &self.trials {
            for (place, weight) in trials.weights.iter().enumerate() {
                sum += weight * trials.loss(place, at, &mut loss);
            }
        }
        sum
    }

    fn expand(&self, at: &[f64]) -> Expansion {
        let (Study { task, head, .. }, size) = (self.study, at.len());
        let (mut loss, mut information) = (RowLoss::new(task.data, head), 0.0);
        let (mut curvatures, mut runs) = (Mat::<f64>::zeros(size, size), Vec::<(usize, Vec<f64>)>::new());
        let (mut along, mut means) = (vec![vec![0.0; head.means.len()]; size], vec![0.0; size]);
        for trials in &self.trials {
            for (place, (row, weight)) in (trials.first..).zip(&trials.weights).enumerate() {
                trials.loss(place, at, &mut loss);
                for (along, direction) in along.iter_mut().zip(&trials.directions) {
                    along.iter_mut().zip(direction.row(place)).for_each(|(own, value)| *own = value.into());
                }
                if runs.last().is_none_or(|run| run.0 != task.data.cut(row)) {
                    runs.push((task.data.cut(row), vec![0.0; size]));
                }
                let (slopes, class) =
                    (&mut runs.last_mut().expect("there is one").1, task.data.y.column(head.target)[row]);
                information += weight * loss.curvatures.iter().sum::<f64>();
                for a in 0..size {
                    let slope = dot(&loss.slopes, &along[a]);
                    slopes[a] += weight * slope;
                    // A class's slope is its probability, less one if it is the row's.
                    let is_softmax = matches!(head.likelihood.link(), Link::Softmax(_));
                    means[a] = if is_softmax { slope + along[a][class as usize] } else { 0.0 };
                    for b in 0..=a {
                        let bend = |it: usize| {
                            if is_softmax {
                                loss.slopes[it] + f64::from(it == class as usize)
                            } else {
                                loss.curvatures[it]
                            }
                        };
                        let term =
                            |it: usize| bend(it) * (along[a][it] - means[a]) * (along[b][it] - means[b]);
                        curvatures[(a, b)] += weight * (0..head.means.len()).map(term).sum::<f64>();
                        curvatures[(b, a)] = curvatures[(a, b)];
                    }
                }
            }
        }
        // Rows count by how independent they are: the sandwich of the runs' slopes, over the curvature.
        let ratio =
            |a: usize| runs.iter().map(|run| run.1[a].powi(2)).sum::<f64>() / curvatures[(a, a)].max(1e-300);
        let freedom = runs.len() as f64 / runs.len().saturating_sub(size / 2 + 1).max(1) as f64;
        let dispersion = (freedom * (0..size).map(ratio).sum::<f64>() / size.max(1) as f64)
            .max(if head.likelihood.is_number() { 1e-300 } else { 1.0 });
        let mut pulls: Vec<f64> = (0..size)
            .map(|a| dot(curvatures.col_as_slice(a), at) - runs.iter().map(|run| run.1[a]).sum::<f64>())
            .collect();
        // What pooling saves goes by the square of the networks' weight. It is at most half of what no part can imitate.
        let on_own: Vec<f64> = self.unknowns.iter().map(|it| it.on_own).collect();
        let mut solved = on_own.clone();
        let most = if solve(curvatures.clone(), &mut solved) {
            0.5 / dot(&solved, &on_own).max(1e-300)
        } else {
            0.0
        };
        let saved = (2.0 * self.pooling).min(most);
        add_scaled(&mut pulls, saved, &on_own);
        let curvatures = Mat::from_fn(size, size, |a, b| {
            (curvatures[(a, b)] - saved * on_own[a] * on_own[b]) / dispersion
        });
        let pulls = pulls.into_iter().map(|pull| pull / dispersion).collect();
        Expansion {
            loss: Quadratic { curvatures, pulls },
            nat: 2.0 * dispersion / information.max(1e-300),
            dispersion,
            saved,
        }
    }
}

/// The loss of each row from `first` on, at these `outputs`.
fn losses(Study { task, head, .. }: &Study, first: usize, outputs: &Matrix) -> Vec<f64> {
    let mut loss = RowLoss::new(task.data, head);
    let of_row = |place: usize| {
        loss.load(outputs, place);
        loss.at(first + place)
    };
    (0..outputs.rows()).map(of_row).collect()
}

/// What pooling the chains saves on a new row. That is about twice what it saves on a training row.
fn pooling(study: &Study) -> f64 {
    let (task, rows) = (study.task, study.rows().min(POOLED_ROWS));
    let mean_loss = |draws: &Ensemble| {
        let weight = |row: usize| f64::from(task.data.weight(row));
        let losses = losses(study, 0, &task.consensus(draws, 0..rows)).into_iter().enumerate();
        losses.map(|(row, loss)| weight(row) * loss).sum::<f64>() / (0..rows).map(weight).sum::<f64>()
    };
    let apart = parallel::map(&task.chains, mean_loss);
    (2.0 * (apart.iter().sum::<f64>() / apart.len() as f64 - mean_loss(&task.draws))).max(0.0)
}
