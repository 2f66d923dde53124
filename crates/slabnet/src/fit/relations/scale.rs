//! The scale on which to fit a target whose rows are related.

use slabnet_engine::{
    base::{data::Data, sort::sortable},
    likelihood::{Head, Heads, Likelihood, Link},
    posterior::diagnostics::mean,
};

use crate::encode::targets::Target;

/// A target's unit is at most so many sds of what is left of it within a group, or from one time to the next.
const WITHIN: f32 = 4.0;
/// The log likelihood by which changes in proportion must beat changes by amounts.
const CLEARLY: f64 = 3.0;
/// The share of the largest changes that has no say in that. It is at least two, as one wild value makes.
const TRIMMED: f64 = 0.02;

/// The changes in `values` within `pairs` of rows, where those are finite.
fn changes(values: &[f32], pairs: &[[usize; 2]]) -> Vec<f64> {
    pairs.iter().map(|&[a, b]| f64::from(values[a] - values[b])).filter(|it| it.is_finite()).collect()
}

/// The sd of the noise in `values`, roughly: that of their [`changes`] over √2.
fn noise(values: &[f32], pairs: &[[usize; 2]]) -> f32 {
    (0.5 * mean(&changes(values, pairs).iter().map(|it| it * it).collect::<Vec<_>>())).sqrt() as f32
}

/// Shortens the unit of each number in `data` whose groups or trend dwarf what is left to the network, as `pairs` of
/// neighbouring rows show. The prior and the steps are made for effects of about one unit.
pub(in crate::fit) fn shorten_units(data: &mut Data, targets: &mut [Target], pairs: &[[usize; 2]]) {
    for (at, target) in targets.iter_mut().enumerate() {
        let unit = WITHIN * noise(data.y.column(at), pairs);
        if let Likelihood::Normal { floor } | Likelihood::Mixture { floor } = &mut target.likelihood
            && (1e-4..1.0).contains(&unit)
        {
            (*floor, target.scale) = (*floor / unit, target.scale * f64::from(unit));
            data.y.column_mut(at).iter_mut().for_each(|y| *y /= unit);
        }
    }
}

/// Narrows the noise among `centres`, which are the outputs of a constant model, to what `pairs` of neighbouring rows
/// suggest. A chain that started from all the target's variance would take long to tell effects from noise.
pub(crate) fn narrow_noises(
    centres: &mut [f32],
    (data, heads): (&Data, &[Likelihood]),
    pairs: &[[usize; 2]],
) {
    let far_apart: Vec<[usize; 2]> =
        (0..data.rows()).map(|row| [row, (row + data.rows() / 2) % data.rows()]).collect();
    for head in Heads::new(heads).iter().filter(|head| !head.noises.is_empty()) {
        let Some(values) = on_link(data, &head) else { continue };
        let ratio = noise(&values, pairs) / noise(&values, &far_apart);
        if (1e-6..1.0).contains(&ratio) {
            head.likelihood.widen(&mut centres[head.outputs], &mut [], ratio.ln());
        }
    }
}

/// For each of `heads`, how large an effect to expect of the network beside levels in time, as `pairs` of neighbouring
/// rows show. Where the levels could undo an effect, nothing but this holds it down.
pub(crate) fn effect_sizes(data: &Data, heads: &[Likelihood], pairs: &[[usize; 2]]) -> Vec<f32> {
    let of_head = |head: Head| {
        let changes = changes(&on_link(data, &head)?, pairs);
        let size = WITHIN * mean(&changes.iter().map(|it| it.abs()).collect::<Vec<_>>()) as f32;
        (1e-4..1.0).contains(&size).then_some(size)
    };
    Heads::new(heads).iter().map(|head| of_head(head).unwrap_or(1.0)).collect()
}

/// The target of `head` on the scale of its link, if it is an amount.
fn on_link(data: &Data, head: &Head) -> Option<Vec<f32>> {
    let y = data.y.column(head.target);
    match head.likelihood.link() {
        Link::Identity => Some(y.to_vec()),
        link if link.is_log() => {
            Some(y.iter().enumerate().map(|(row, y)| y.ln() - data.offset(row)).collect())
        }
        _ => None,
    }
}

/// Whether `y` is above zero, and its changes within `pairs` of neighbouring rows are clearly in proportion to it. Either
/// kind of change is taken to have Laplace's distribution.
pub(in crate::fit) fn moves_in_proportion(y: &[f64], pairs: &[[usize; 2]]) -> bool {
    let kept = pairs.len().saturating_sub(((TRIMMED * pairs.len() as f64) as usize).max(2));
    let log_size = |read: fn(f64) -> f64| {
        let mut changes: Vec<(f64, f64)> =
            pairs.iter().map(|&[a, b]| ((read(y[a]) - read(y[b])).abs(), 0.5 * (y[a] * y[b]).ln())).collect();
        changes.sort_by_cached_key(|it| sortable(it.0));
        let (size, logs) = changes[..kept].iter().fold((0.0, 0.0), |sums, it| (sums.0 + it.0, sums.1 + it.1));
        (kept as f64 * f64::ln(size), logs)
    };
    let ((by_amounts, _), (in_proportion, jacobian)) = (log_size(|it| it), log_size(f64::ln));
    y.iter().all(|&it| it > 0.0) && by_amounts - in_proportion - jacobian > CLEARLY
}
