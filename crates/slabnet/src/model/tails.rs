//! What a few simulated rows miss of a column: values that are rare, and may yet matter most.

use crate::{
    encode::{CROWD, Feature, pool_values},
    table::Kind,
};

/// So many of the simulated cells at either end give way to finer ones.
const OUTER_CELLS: usize = 4;

/// A value, or none for a blank, and how much likelier it is in the table than among the simulated rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Excess {
    pub value: Option<f64>,
    pub share: f64,
}

/// What must be added to the simulated `cells` of a number or a time for them to have the blanks and the tails of its
/// `values`, which come with their weights. The shares add up to zero.
pub(super) fn of_numbers(
    feature: &Feature,
    cells: &[f64],
    values: &[(f64, f64)],
    is_private: bool,
) -> Vec<Excess> {
    let (total, each) = (values.iter().map(|it| it.1).sum::<f64>(), 1.0 / cells.len() as f64);
    let mut sorted: Vec<f64> = cells.iter().copied().filter(|it| !it.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let mut found = Vec::new();
    let mut shift = |value: Option<f64>, share: f64, from: Option<f64>| {
        for (value, share) in [(value, share), (from, -share)] {
            match found.iter_mut().find(|it: &&mut Excess| it.value == value) {
                Some(known) => known.share += share,
                None => found.push(Excess { value, share }),
            }
        }
    };
    let middle = sorted.get(sorted.len() / 2).copied();
    let blank = values.iter().filter(|it| it.0.is_nan()).map(|it| it.1).sum::<f64>() / total;
    shift(None, blank - each * (cells.len() - sorted.len()) as f64, middle);
    // A time far out is no rare event.
    for sign in [-1.0, 1.0].into_iter().filter(|_| feature.kind == Kind::Number) {
        let mut inwards = sorted.clone();
        inwards.sort_unstable_by(|a, b| (sign * b).total_cmp(&(sign * a)));
        // A column that is nearly always blank is all tail.
        let cut = inwards.get(OUTER_CELLS).copied();
        let is_beyond =
            |value: f64| cut.map_or(sign > 0.0 && !value.is_nan(), |cut| sign * value > sign * cut);
        let mut tail: Vec<(f64, f64)> = values.iter().copied().filter(|it| is_beyond(it.0)).collect();
        if is_private && tail.len() < CROWD {
            continue;
        }
        tail.sort_unstable_by(|a, b| (sign * b.0).total_cmp(&(sign * a.0)));
        inwards.into_iter().filter(|&cell| is_beyond(cell)).for_each(|cell| shift(Some(cell), -each, cut));
        coarsened(tail).into_iter().for_each(|(value, weight)| shift(Some(value), weight / total, cut));
    }
    found.retain(|excess| excess.share.abs() > 1e-12);
    found
}

/// The same for a category, whose counts the feature has.
pub(super) fn of_categories(feature: &Feature, cells: &[f64]) -> Vec<Excess> {
    let Some(levels) = feature.levels() else { return Vec::new() };
    let (known, each) = (cells.iter().filter(|it| !it.is_nan()), 1.0 / cells.len() as f64);
    let unit = each * known.clone().count() as f64 / levels.known.iter().map(|it| it.count).sum::<f64>();
    let excess = |(at, level): (usize, &crate::encode::Level)| Excess {
        value: Some(at as f64),
        share: unit * level.count,
    };
    let mut found: Vec<Excess> = levels.known.iter().enumerate().map(excess).collect();
    for &cell in known {
        found.get_mut(cell as usize).into_iter().for_each(|excess| excess.share -= each);
    }
    found
}

/// The means and the weights of groups of a `tail`, from its end inwards. Each weighs about as much as all before it.
fn coarsened(mut tail: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    pool_values(&mut tail, 1.0);
    let (mut groups, mut before) = (Vec::<(f64, f64)>::new(), 0.0);
    for ties in tail.chunk_by(|a, b| a.0 == b.0) {
        let (value, weight) = (ties[0].0, ties.iter().map(|it| it.1).sum::<f64>());
        match groups.last_mut() {
            Some((mean, own)) if *own + weight <= before - *own => {
                *own += weight;
                *mean += (value - *mean) * weight / *own;
            }
            _ => groups.push((value, weight)),
        }
        before += weight;
    }
    groups
}
