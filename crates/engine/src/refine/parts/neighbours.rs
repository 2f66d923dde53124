//! Kriging from the training rows themselves, which follows finer detail than any summary of them can.

use std::collections::HashMap;

use super::{Learner, NOTHING_TO_READ, UNSOLVED};
use crate::{
    base::{data::Matrix, parallel},
    network::Rows,
    posterior::{
        formula::{PHASES, Role, Term},
        kriging::{Kriging, Neighbourhood, Observations, Wave},
    },
    refine::{
        Disclosure, Reason,
        constants::{EXPLAINED, LEAST_PRICE, NEIGHBOUR_STEPS, PRICE_PER_ROW},
        shape::{Criterion, Sample, Shape},
        study::Study,
    },
    train::schedule::Effort,
};

pub(super) fn start<'a>(study: &'a Study) -> Result<Learner<'a>, Reason> {
    let task = study.task;
    if task.disclosure != Disclosure::Rows {
        return Err("it holds training rows, which needs --keep-rows");
    }
    Shape::suits(study)?;
    // With no column in the slab, they would be credited with shrinking the networks' noise.
    let start = Shape::new(study, Criterion::LeftOut).filter(|_| task.inclusion.iter().sum::<f64>() >= 1.0);
    let start = start.ok_or(NOTHING_TO_READ)?;
    // Blocks differ more in a longer table, which repays more and shorter steps.
    let patience =
        if task.effort == Effort::Quick { 1.0 } else { (task.data.rows() as f32 / 3000.0).clamp(1.0, 3.0) };
    let (steps, rate) = ((NEIGHBOUR_STEPS as f32 * patience) as usize, 0.1 / patience.sqrt());
    let learn = move |mut shape: Shape, split: usize, rate: f32| {
        let sample = Sample::new(study, split, EXPLAINED);
        shape.descend(&sample, steps, rate, &mut study.random(1, split)).map(|()| shape)
    };
    let halves = parallel::map(0..study.whole().min(2), |split| learn(start.clone(), split, rate));
    let halves = halves.into_iter().collect::<Result<Vec<Shape>, _>>()?;
    let fit = move |split: usize| {
        let is_whole = split == study.whole();
        let shape = if is_whole {
            learn(Shape::mean(&halves), split, rate / 2.0)?
        } else {
            halves[split % 2].clone()
        };
        let kriging = krige(study, &shape, split).ok_or(UNSOLVED)?;
        let count = if study.head.likelihood.is_classes() { 0 } else { task.draws.draws() / PHASES };
        let waves = Wave::draw(kriging.observations(), count, &mut study.random(2, split));
        Ok(Term::Neighbours { kriging, waves }.into())
    };
    let price = (PRICE_PER_ROW * task.held_out() as f64).max(LEAST_PRICE);
    Ok(Learner { roles: &[Role::Residual, Role::Target], price, fit: Box::new(fit) })
}

/// Rows at one point become one, with their mean values.
fn krige(study: &Study, shape: &Shape, split: usize) -> Option<Kriging> {
    let (metric, channels, working) = (shape.metric(), study.channels(split), study.working(split));
    let (all, width) = (metric.points(&Rows::new(&study.task.data.x, 0..study.rows())), channels.columns());
    let (mut places, mut firsts, mut weights, mut sums) =
        (HashMap::new(), Vec::new(), Vec::new(), Vec::new());
    for &row in &study.splits[split].rows {
        let place = *places.entry(all.row(row).map(f32::to_bits).collect::<Vec<_>>()).or_insert(firsts.len());
        if place == firsts.len() {
            firsts.push(row);
            weights.push(0.0);
            sums.resize(sums.len() + width, 0.0);
        }
        let weight = f64::from(working.weights[row]);
        weights[place] += weight;
        sums[place * width..]
            .iter_mut()
            .zip(channels.row(row))
            .for_each(|(sum, value)| *sum += weight * f64::from(value));
    }
    Kriging::new(Observations {
        metric,
        covariance: shape.covariance(),
        neighbourhood: Neighbourhood::among(firsts.len()),
        points: all.select_rows(&firsts),
        values: Matrix::from_fn(firsts.len(), width, |place, at| {
            (sums[place * width + at] / weights[place].max(1e-30)) as f32
        }),
        noises: weights.iter().map(|&weight| shape.noise(weight) as f32).collect(),
    })
}
