//! Naive Bayes: what each input says of the class by itself.
//!
//! The networks learn only from rows that they are unsure of, and where classes hardly overlap those are few. A model
//! of the inputs given the class learns from every row, but is wrong where they depend on one another.

use super::{Learner, additive};
use crate::{
    base::linear::add_scaled,
    likelihood::Link,
    posterior::formula::{Role, Term},
    refine::{
        Reason,
        constants::{LEAST_SPREAD, PRIOR_ROWS},
        study::Study,
    },
    train::linear::Design,
};

/// The class and the weight of a row.
type Label = (usize, f64);

pub(super) fn start<'a>(study: &'a Study) -> Result<Learner<'a>, Reason> {
    if !matches!(study.head.likelihood.link(), Link::Logit | Link::Softmax(_)) {
        return Err("the target is not a class");
    }
    let design = additive::design(study)?;
    let fit = move |split: usize| {
        Ok(Term::Additive(design.network(&coefficients(study, &design, split)).pruned()).into())
    };
    Ok(Learner { roles: &[Role::Target], price: 0.0, fit: Box::new(fit) })
}

/// The log of how much likelier each class makes each input in `split`, times the cube root of its usage.
fn coefficients(study @ Study { task, head, .. }: &Study, design: &Design, split: usize) -> Vec<f64> {
    let (data, rows) = (task.data, &study.splits[split].rows);
    let label = |&row: &usize| (data.y.column(head.target)[row] as usize, f64::from(data.weight(row)));
    let labels: Vec<Label> = rows.iter().map(label).collect();
    // A fold may hold every row of a class.
    let mut sizes = vec![1.0; head.likelihood.classes()];
    labels.iter().for_each(|&(class, weight)| sizes[class] += weight);
    let (mut classes, usage) =
        (vec![vec![0.0; design.len()]; sizes.len()], |input| study.usage(split, input).cbrt());
    for (input, term) in design.numbers() {
        let values: Vec<f64> = rows.iter().map(|&row| design.number(term, row)).collect();
        for (own, [weight, shift]) in classes.iter_mut().zip(of_number(&values, &labels, &sizes)) {
            (own[term], own[0]) = (usage(input) * weight, own[0] + usage(input) * shift);
        }
    }
    for (input, terms) in design.levels() {
        let codes: Vec<u32> = rows.iter().map(|&row| data.x.column(input)[row] as u32).collect();
        for (own, logs) in classes.iter_mut().zip(of_category(&codes, terms.len(), &labels, &sizes)) {
            add_scaled(&mut own[terms.clone()], usage(input), &logs);
        }
    }
    match &classes[..] {
        [first, second] if head.means.len() == 1 => second.iter().zip(first).map(|(a, b)| a - b).collect(),
        _ => classes.concat(),
    }
}

/// For each class, a value for each category.
fn of_category(codes: &[u32], levels: usize, labels: &[Label], sizes: &[f64]) -> Vec<Vec<f64>> {
    let (mut counts, mut totals) = (vec![vec![0.0; levels]; sizes.len()], vec![0.0; levels]);
    for (&code, &(class, weight)) in codes.iter().zip(labels) {
        counts[class][code as usize] += weight;
        totals[code as usize] += weight;
    }
    let rows: f64 = sizes.iter().sum();
    let of_class = |(counts, size): (&Vec<f64>, &f64)| {
        let log =
            |(count, total): (&f64, &f64)| ((count * rows / size + PRIOR_ROWS) / (total + PRIOR_ROWS)).ln();
        counts.iter().zip(&totals).map(log).collect()
    };
    counts.iter().zip(sizes).map(of_class).collect()
}

/// For each class, a weight and a shift: the number is normal, with one variance in all of them.
fn of_number(values: &[f64], labels: &[Label], sizes: &[f64]) -> Vec<[f64; 2]> {
    let rows = || values.iter().zip(labels).map(|(&value, &(class, weight))| (value, class, weight));
    let total = rows().map(|(.., weight)| weight).sum::<f64>().max(f64::MIN_POSITIVE);
    let mean = rows().map(|(value, _, weight)| weight * value).sum::<f64>() / total;
    let mut gaps = vec![0.0; sizes.len()];
    rows().for_each(|(value, class, weight)| gaps[class] += weight * (value - mean) / sizes[class]);
    let square = |(value, class, weight): (f64, usize, f64)| {
        weight * ((value - mean - gaps[class]).powi(2) + LEAST_SPREAD * (value - mean).powi(2))
    };
    let variance = (rows().map(square).sum::<f64>() / total).max(1e-12);
    gaps.iter().map(|gap| [gap / variance, -gap * (mean + gap / 2.0) / variance]).collect()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::base::random::random;

    /// A quarter of the rows are of the second class. Its rows have a third of the weight of the first's.
    fn labels() -> (Vec<Label>, [f64; 2]) {
        let label = |row: usize| if row.is_multiple_of(4) { (1, 0.5) } else { (0, 1.5) };
        ((0..40_000).map(label).collect(), [45_001.0, 5001.0])
    }

    #[test]
    fn a_category_has_its_likelihood_ratio_and_an_empty_one_says_nothing() {
        let (labels, sizes) = labels();
        // The second category has 2/3 of the first class, and 1/5 of the second.
        let codes: Vec<u32> = (0..40_000).map(|row| u32::from(row % 4 > 1 || row % 20 == 0)).collect();
        let logs = of_category(&codes, 3, &labels, &sizes);
        for (code, ratio) in [0.8 * 3.0, 0.2 * 1.5, 1.0].into_iter().enumerate() {
            assert!((logs[1][code] - logs[0][code] - f64::ln(ratio)).abs() < 2e-3, "{logs:?}");
        }
    }

    #[test]
    fn a_normal_number_has_its_likelihood_ratio() {
        let ((labels, sizes), random) = (labels(), &mut random(1, 0));
        let value = |&(class, _): &Label| 3.0 + class as f64 + 2.0 * random.sample::<f64, _>(StandardNormal);
        let lines = of_number(&labels.iter().map(value).collect::<Vec<_>>(), &labels, &sizes);
        let [weight, shift] = [0, 1].map(|at| lines[1][at] - lines[0][at]);
        // The standard errors of the gap between the means, and of the point halfway.
        let error = 2.0 * f64::sqrt(1.0 / 30_000.0 + 1.0 / 10_000.0);
        assert!((weight * 4.0 * (1.0 + LEAST_SPREAD) - 1.0).abs() < 4.0 * error, "{weight}");
        assert!((-shift / weight - 3.5).abs() < 2.0 * error, "{shift}");
    }
}
