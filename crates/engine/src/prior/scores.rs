//! Normal scores: a number's rank, as the quantile of a standard normal. No skew or outlier survives in them.

use crate::{
    base::{
        data::{Data, InputKind},
        standard_normal,
    },
    network::look_up,
};

/// The rows that the shape of a column is judged on.
const ROWS: usize = 2048;
/// A number whose slope on its normal scores is below this crowds most rows into a sliver of its range.
const LEAST_SLOPE: f64 = 0.8;

/// The share of the rows below each knot, counting half of its own, given the `shares` at each.
pub(crate) fn mid_ranks(shares: &[f32]) -> Vec<f32> {
    let mid_rank = |below: &mut f32, share: &f32| {
        *below += share;
        Some(*below - share / 2.0)
    };
    shares.iter().scan(0.0, mid_rank).collect()
}

/// The share of the rows nearest each knot, mixed with an `even` share so that rare values can differ too.
pub(crate) fn knot_shares(places: &[f32], knots: usize, even: f32) -> Vec<f32> {
    let Some(last) = knots.checked_sub(1) else { return Vec::new() };
    let (places, even) = (&places[..places.len().min(ROWS)], if places.is_empty() { 1.0 } else { even });
    let mut shares = vec![even / knots as f32; knots];
    for place in places {
        shares[((place + 0.5) as usize).min(last)] += (1.0 - even) / places.len() as f32;
    }
    shares
}

/// The input that gives the rank of the number at `input`, if there is one.
pub(crate) fn position_of(data: &Data, input: usize) -> Option<usize> {
    let (own, next) = (data.inputs[input], data.inputs.get(input + 1)?);
    let is_position = matches!(next.kind, InputKind::Position { .. });
    (own.kind == InputKind::Number && is_position && next.column == own.column).then_some(input + 1)
}

/// The knots that turn the input `position` into normal scores, with a mean of 0 and a variance of 1.
pub(crate) fn normal_scores(data: &Data, position: usize) -> Vec<f32> {
    let shares = knot_shares(data.x.column(position), data.inputs[position].kind.knots(), 0.05);
    let scores: Vec<f32> =
        mid_ranks(&shares).into_iter().map(|rank| standard_normal::score(rank.into()) as f32).collect();
    let mean_of =
        |term: &dyn Fn(f32) -> f32| scores.iter().zip(&shares).map(|(&z, p)| p * term(z)).sum::<f32>();
    let mean = mean_of(&|score| score);
    let sd = mean_of(&|score| (score - mean).powi(2)).sqrt();
    scores.iter().map(|score| (score - mean) / sd).collect()
}

/// The input and the knots that give the normal scores of the number at `input`, if that is far from normal.
pub(crate) fn of_skewed(data: &Data, input: usize) -> Option<(usize, Vec<f32>)> {
    let position = position_of(data, input)?;
    let knots = normal_scores(data, position);
    let pairs = data.x.column(input).iter().zip(data.x.column(position)).take(ROWS);
    let pairs = pairs.map(|(&number, &place)| [number.into(), look_up(&knots, place.into())]);
    let moment = |a: usize, b: usize| {
        let sum = |term: &dyn Fn([f64; 2]) -> f64| pairs.clone().map(term).sum::<f64>();
        sum(&|pair| pair[a] * pair[b]) - sum(&|pair| pair[a]) * sum(&|pair| pair[b]) / sum(&|_| 1.0)
    };
    // Far outliers inflate the scale, which leaves the other rows with a variance well under 1.
    let is_skewed = moment(0, 1) < LEAST_SLOPE * moment(1, 1);
    is_skewed.then_some((position, knots))
}
