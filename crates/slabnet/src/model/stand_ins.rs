//! Rows that are like those of a table, made from summaries that are too coarse to give any of its rows back.
//!
//! Each column takes evenly spaced quantiles, smoothed over groups of its sorted values. A Gaussian [`copula`] then
//! puts the columns together.

use rand::seq::SliceRandom;
use slabnet_engine::base::{parallel, random::random};

use super::copula::{self, order};
use crate::{
    encode::{CROWD, Feature, Source, pool_values},
    table::DAY,
};

/// A column with up to so many values, which repeat, holds settings or grades. Those are kept as they are.
const FEW_VALUES: usize = 16;

/// So many `rows` of each of `features`. `values` gives a feature's cells in some different rows with these `weights`,
/// or none to have none simulated.
pub(super) fn stand_ins(
    features: &[Feature],
    values: &(dyn Fn(usize) -> Vec<f64> + Sync),
    weights: &[f64],
    rows: usize,
    is_private: bool,
) -> Vec<Vec<f64>> {
    let summarise = |(at, feature): (usize, &Feature)| {
        let values = values(at);
        let margin = Margin { weights, rows, is_private }.of(feature, &values);
        (margin, copula::scores(&values))
    };
    let (margins, scores): (Vec<_>, Vec<_>) =
        parallel::map(features.iter().enumerate(), summarise).into_iter().unzip();
    let place = |(margin, latent): (Vec<f64>, Vec<f64>)| {
        let mut cells = margin.clone();
        order(&latent).into_iter().zip(margin).for_each(|(row, value)| cells[row] = value);
        cells
    };
    margins.into_iter().zip(copula::simulate(&scores, rows)).map(place).collect()
}

/// How to simulate one column by itself.
struct Margin<'a> {
    weights: &'a [f64],
    rows: usize,
    is_private: bool,
}

/// Some neighbouring values, as their mean and their weight.
struct Group {
    mean: f64,
    weight: f64,
    /// Whether the mean is a value that may be shown as it is.
    is_common: bool,
}

impl Margin<'_> {
    /// Cells like `values`, in about rising order and with blanks last.
    fn of(&self, feature: &Feature, values: &[f64]) -> Vec<f64> {
        match &feature.signals[0].source {
            _ if values.is_empty() => Vec::new(),
            Source::Category(_) | Source::Score => self.quantiles(values, None, 1.0),
            Source::Number(spread) => {
                self.quantiles(values, self.is_fine(values).then(|| spread.range()), 1.0)
            }
            Source::Time(..) if !self.is_fine(values) => self.quantiles(values, None, 1.0),
            Source::Time(_, days) => {
                let (low, high) = days.range();
                self.times(values, (low * DAY, high * DAY), if days.whole { DAY } else { 1.0 })
            }
        }
    }

    /// Whether single rows could be known by their `values`.
    fn is_fine(&self, values: &[f64]) -> bool {
        let mut different: Vec<f64> = values.iter().copied().filter(|it| !it.is_nan()).collect();
        let known = different.len();
        different.sort_unstable_by(f64::total_cmp);
        different.dedup();
        self.is_private || different.len() > FEW_VALUES.min(known / 2)
    }

    /// Times within `range`, on the weekdays and at the hours that `seconds` have.
    fn times(&self, seconds: &[f64], range: (f64, f64), step: f64) -> Vec<f64> {
        let mut times = self.quantiles(seconds, Some(range), step);
        let periods = [7.0 * DAY, DAY].into_iter().filter(|&period| period > step);
        let Some(period) = { periods }.find(|period| 4.0 * period < range.1 - range.0) else { return times };
        let phases: Vec<f64> = seconds.iter().map(|time| time.rem_euclid(period)).collect();
        let mut phases = self.quantiles(&phases, Some((0.0, period)), step);
        phases.retain(|phase| !phase.is_nan());
        phases.shuffle(&mut random(0, 3));
        for (time, phase) in times.iter_mut().zip(phases) {
            let turns = |time: f64| (time - phase) / period;
            *time =
                phase + period * turns(*time).round().clamp(turns(range.0).ceil(), turns(range.1).floor());
        }
        times
    }

    /// Evenly spaced quantiles. With a `range` to stay in, they are spread about the means of groups of rare values.
    /// Multiples of `step` give multiples of it.
    fn quantiles(&self, values: &[f64], range: Option<(f64, f64)>, step: f64) -> Vec<f64> {
        let groups = self.groups(values, range.map(|_| step));
        let is_stepped = values.iter().all(|value| value.is_nan() || value % step == 0.0);
        let (total, mut below, mut at) = (self.weights.iter().sum::<f64>(), 0.0, 0);
        let quantile = |row: usize| {
            let wanted = total * (row as f64 + 0.5) / self.rows as f64;
            while let Some(group) = groups.get(at).filter(|group| below + group.weight <= wanted) {
                (below, at) = (below + group.weight, at + 1);
            }
            let Some(&Group { mean, weight, is_common }) = groups.get(at) else { return f64::NAN };
            let Some((low, high)) = range.filter(|_| !is_common) else { return mean };
            // An even spread on either side keeps the mean.
            let before = at.checked_sub(1).map_or(low, |it| groups[it].mean.midpoint(mean));
            let after = groups.get(at + 1).map_or(high, |it| it.mean.midpoint(mean));
            let reach = (mean - before).min(after - mean).max(0.0);
            let value = mean + reach * (2.0 * (wanted - below) / weight - 1.0);
            if is_stepped { (value / step).round() * step } else { shortened(value, reach) }
        };
        (0..self.rows).map(quantile).collect()
    }

    /// The `values` that are not blank, in rising order. With a `step`, rare ones are pooled.
    fn groups(&self, values: &[f64], step: Option<f64>) -> Vec<Group> {
        let known = order(values).into_iter().filter(|&row| !values[row].is_nan());
        let exact: Vec<(f64, f64)> = known.map(|row| (values[row], self.weights[row])).collect();
        let mut pooled = exact.clone();
        step.inspect(|&step| pool_values(&mut pooled, step));
        let mut exact = exact.into_iter();
        let group = |cells: &[(f64, f64)]| {
            let ties = exact.by_ref().take(cells.len()).filter(|cell| cell.0 == cells[0].0).count();
            Group {
                mean: cells[0].0,
                weight: cells.iter().map(|cell| cell.1).sum(),
                is_common: ties >= CROWD,
            }
        };
        pooled.chunk_by(|a, b| a.0 == b.0).map(group).collect()
    }
}

/// `value` without the digits that are below a thousandth of `reach`.
fn shortened(value: f64, reach: f64) -> f64 {
    let digits = (value.abs().log10().floor() - reach.log10().floor() + 4.0).clamp(1.0, 17.0);
    if digits.is_nan() { value } else { crate::words::rounded(value, digits as usize) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_keep_the_mean_the_common_values_and_the_blanks_but_no_rare_value() {
        let rare = (1..=20).map(|step| f64::from(step).powf(1.7) + 0.123_456_7);
        let values: Vec<f64> = [0.0; 10].into_iter().chain(rare).chain([f64::NAN; 10]).collect();
        let margin = Margin { weights: &[1.0; 40], rows: 200, is_private: false };
        let found = margin.quantiles(&values, Some((0.0, values[29])), 1.0);
        assert!(found[..50] == [0.0; 50] && found[150..].iter().all(|it| it.is_nan()));
        assert!(found[50..150].is_sorted_by(|a, b| a < b) && found[149] < values[29]);
        assert!(found[50..150].iter().all(|it| !values.contains(it)));
        assert!((found[..150].iter().sum::<f64>() / 5.0 - values[..30].iter().sum::<f64>()).abs() < 0.1);
    }

    #[test]
    fn times_keep_to_working_days_and_hours() {
        // Day 4 is a Monday.
        let time = |row: u32| f64::from(4 + 7 * (row / 10) + row % 5) * DAY + f64::from(9 + row % 8) * 3600.0;
        let seconds: Vec<f64> = (0..400).map(time).collect();
        let margin = Margin { weights: &[1.0; 400], rows: 256, is_private: false };
        for time in margin.times(&seconds, (seconds[0], seconds[399]), 1.0) {
            assert!((time / DAY - 4.0) % 7.0 < 5.0 && (9.0..17.0).contains(&(time % DAY / 3600.0)), "{time}");
            assert!((seconds[0]..=seconds[399]).contains(&time));
        }
    }
}
