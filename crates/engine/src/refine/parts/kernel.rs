//! A Gaussian process that holds no rows. It is all but exact on smooth data, and knows where there were none.

use super::{Fitted, Learner, NOTHING_TO_READ, UNSOLVED, fourier::Design};
use crate::{
    base::{parallel, random::Random},
    posterior::formula::Role,
    refine::{
        Disclosure, Reason,
        constants::{AXES_PER_SET, BLOCK, FREQUENCIES, GRADE, KERNEL_ROWS, KERNEL_STEPS, MOST_SETS, PROOF},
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
            return designs[split % 2].solve(split, random).ok_or(UNSOLVED);
        }
        let sample = Sample::new(study, split, 0.0);
        let shape = without_idle(learn(Shape::mean(&halves), &sample, RATE / 2.0, random)?, &sample);
        let fitted = design(study, &shape, random).solve(split, random).ok_or(UNSOLVED)?;
        Ok(Fitted { proven: proven(&shape, &sample, random)?, ..fitted })
    };
    // Rows that only the networks learn from make those the sharper, by more than the held-out rows can tell.
    let price = (study.task.data.rows() as f64 / KERNEL_ROWS as f64).ln().max(0.0);
    Ok(Learner { roles: &[Role::Residual, Role::Target], price, fit: Box::new(fit) })
}

fn is_exact(shape: &Shape) -> bool {
    shape.roughness() < GRADE * GRADE
}

fn learn(start: Shape, sample: &Sample, rate: f32, random: &mut Random) -> Result<Shape, Reason> {
    let mut shape = start.clone();
    // Steps on less than a block are cheap, and a few rows need them most.
    shape.descend(sample, KERNEL_STEPS * (2 * BLOCK / sample.rows()).clamp(1, 3), rate, random)?;
    // The less noise is left, the more a better metric is worth.
    for (noise, steps) in [(GRADE, 2 * KERNEL_STEPS), (GRADE / 4.0, 6 * KERNEL_STEPS)] {
        if shape.roughness() < noise {
            shape.descend(sample, steps, rate, random)?;
        }
    }
    // With next to no noise the descent can leap to a worse mode.
    Ok(if is_exact(&start) && start.loss(sample) < shape.loss(sample) { start } else { shape })
}

fn design<'a>(study: &'a Study, shape: &Shape, random: &mut Random) -> Design<'a> {
    let doublings = u32::from(shape.roughness() < GRADE) + u32::from(is_exact(shape));
    let times = shape.axes().div_ceil(AXES_PER_SET).min(MOST_SETS).max(1 << doublings);
    // More features than rows add little.
    Design::new(study, shape, (FREQUENCIES * times).min((4 * study.rows()).max(2 * FREQUENCIES)), random)
}

/// `shape` without each column that the networks pass over and that it hardly misses.
fn without_idle(mut shape: Shape, sample: &Sample) -> Shape {
    let bar = if is_exact(&shape) { 0.0 } else { PROOF };
    let mut loss = None;
    for column in shape.doubtful().into_iter().rev() {
        let before = *loss.get_or_insert_with(|| shape.loss(sample));
        let without = shape.without(column).map(|it| (it.loss(sample), it));
        if let Some((after, without)) = without.filter(|it| it.0 - before < bar) {
            (shape, loss) = (without, Some(after));
        }
    }
    shape
}

/// The columns outside the slab that an exact table cannot do without, even with a metric learned anew.
fn proven(shape: &Shape, sample: &Sample, random: &mut Random) -> Result<Vec<usize>, Reason> {
    let mut proven = Vec::new();
    for column in shape.doubtful().into_iter().filter(|_| is_exact(shape)) {
        let is_missed = |without: &Shape| without.loss(sample) - shape.loss(sample) > PROOF;
        if let Some(mut without) = shape.without(column).filter(is_missed) {
            without.descend(sample, 4 * KERNEL_STEPS, RATE, random)?;
            proven.extend(is_missed(&without).then_some(column));
        }
    }
    Ok(proven)
}
