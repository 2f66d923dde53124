//! A Gaussian process that holds no rows. It is all but exact on smooth data, and knows where there were none.

use super::{Fitted, Learner, NOTHING_TO_READ, UNSOLVED, fourier::Design};
use crate::{
    base::{parallel, random::Random},
    posterior::formula::{Role, Term},
    refine::{
        Disclosure, Reason,
        constants::{EXACT_NOISE, FREQUENCIES, KERNEL_STEPS, PROOF},
        shape::{Criterion, Sample, Shape},
        study::Study,
    },
};

const RATE: f32 = 0.25;

pub(super) fn start<'a>(study: &'a Study) -> Result<Learner<'a>, Reason> {
    if study.task.disclosure == Disclosure::Private {
        return Err("it shows where a few rows lie, which --private forbids");
    }
    Shape::suits(study)?;
    let start = Shape::new(study, Criterion::Likelihood).ok_or(NOTHING_TO_READ)?;
    let halves = parallel::map(0..study.whole().min(2), |split| {
        let (sample, random) = (Sample::new(study, split, 0.0), &mut study.random(3, split));
        let shape = learn(start.clone(), &sample, RATE, random)?;
        Ok((design(study, &without_idle(shape.clone(), &sample), random), shape))
    });
    let (designs, halves): (Vec<Design>, Vec<Shape>) = halves.into_iter().collect::<Result<_, Reason>>()?;
    let fit = move |split: usize| {
        let random = &mut study.random(4, split);
        if split < study.whole() {
            return Ok(Term::Features(designs[split % 2].solve(split, random).ok_or(UNSOLVED)?).into());
        }
        let sample = Sample::new(study, split, 0.0);
        let shape = without_idle(learn(Shape::mean(&halves), &sample, RATE / 2.0, random)?, &sample);
        let term = Term::Features(design(study, &shape, random).solve(split, random).ok_or(UNSOLVED)?);
        Ok(Fitted { term, proven: proven(&shape, &sample, random)? })
    };
    Ok(Learner { roles: &[Role::Residual, Role::Target], price: 0.0, fit: Box::new(fit) })
}

fn is_exact(shape: &Shape) -> bool {
    shape.noise(1.0) < EXACT_NOISE
}

fn learn(start: Shape, sample: &Sample, rate: f32, random: &mut Random) -> Result<Shape, Reason> {
    let mut shape = start.clone();
    shape.descend(sample, KERNEL_STEPS, rate, random)?;
    if shape.noise(1.0) < 10.0 * EXACT_NOISE {
        shape.descend(sample, 3 * KERNEL_STEPS, rate, random)?;
    }
    // With next to no noise the descent can leap to a worse mode.
    Ok(if is_exact(&start) && start.loss(sample) < shape.loss(sample) { start } else { shape })
}

fn design<'a>(study: &'a Study, shape: &Shape, random: &mut Random) -> Design<'a> {
    // More features than rows add little.
    let is_fine = is_exact(shape) && study.rows() > FREQUENCIES / 4;
    Design::new(study, shape, if is_fine { 2 * FREQUENCIES } else { FREQUENCIES }, random)
}

/// `shape` without each column that the networks pass over and that it hardly misses.
fn without_idle(mut shape: Shape, sample: &Sample) -> Shape {
    let bar = if is_exact(&shape) { 0.0 } else { PROOF };
    for column in shape.doubtful().into_iter().rev() {
        let without = shape.without(column).filter(|it| it.loss(sample) - shape.loss(sample) < bar);
        shape = without.unwrap_or(shape);
    }
    shape
}

/// The columns outside the slab that an exact table cannot do without, even with a metric learned anew.
fn proven(shape: &Shape, sample: &Sample, random: &mut Random) -> Result<Vec<usize>, Reason> {
    let mut proven = Vec::new();
    for column in shape.doubtful().into_iter().filter(|_| is_exact(shape)) {
        let is_missed = |without: &Shape| without.loss(sample) - shape.loss(sample) > PROOF;
        if let Some(mut without) = shape.without(column).filter(is_missed) {
            without.descend(sample, 2 * KERNEL_STEPS, RATE, random)?;
            proven.extend(is_missed(&without).then_some(column));
        }
    }
    Ok(proven)
}
