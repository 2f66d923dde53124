//! A duration with the column that says whether it ended in the event.

use std::collections::BTreeSet;

use slabnet_engine::likelihood::{Curve, Likelihood};

use super::{
    Target,
    roles::{numbers, require},
};
use crate::{
    error::{Error, Result},
    table::{Table, category_key, other_truth},
    words::{counted, listed, rounded, short},
};

/// With fewer events than this, the fit warns.
const FEW_EVENTS: usize = 10;
/// In units of the median event, a duration is held within these, as it must fit in an `f32`.
const RANGE: (f64, f64) = (1e-15, 1e15);

/// What a fit makes of a column of durations.
pub(super) struct Learned {
    pub likelihood: Likelihood,
    pub scale: f64,
    pub notice: String,
    pub warnings: Vec<String>,
}

/// Learns the durations `name` in `rows`, each of which counts `weight(place)` times.
pub(super) fn learn(
    table: &Table,
    (name, event, values): (&str, &str, &[String]),
    rows: &[usize],
    weight: impl Fn(usize) -> f64,
) -> Result<Learned> {
    let all = read(table, name, event, values)?;
    let column = table.column(event)?;
    let cells = |are_events: bool| {
        let own = rows.iter().filter(|&&row| all[row].is_sign_positive() == are_events);
        let cells: BTreeSet<_> = own.map(|&row| column.value(row)).collect();
        listed(&cells.iter().map(|cell| &**cell).collect::<Vec<_>>())
    };
    let mut ended: Vec<f64> = rows.iter().map(|&row| all[row]).filter(|it| it.is_sign_positive()).collect();
    ended.sort_unstable_by(f64::total_cmp);
    let events = counted(ended.len(), "event");
    let Some(&scale) = ended[ended.len() / 2..].iter().find(|&&duration| duration > 0.0) else {
        let (what, first) =
            (if ended.is_empty() { "" } else { " after time zero" }, rows.iter().min().unwrap_or(&0));
        let remedy = match values {
            [_, ..] if ended.is_empty() => format!("--event-value must be among its cells, {}", cells(false)),
            _ => "it must be 1 or true where the event happened".into(),
        };
        return Err(Error::input(format!(
            "column {event:?} marks no event{what} in any of the {} from {} on, so there is no duration to learn; \
             {remedy}",
            counted(rows.len(), "row"),
            table.locate(*first)
        ))
        .with_column(event)
        .with_option("event"));
    };
    let lengths = || rows.iter().map(|&row| all[row].abs());
    let first = (0.5 * lengths().filter(|&it| it > 0.0).fold(scale, f64::min) / scale).max(RANGE.0);
    let scaled: Vec<(f64, f64)> = rows
        .iter()
        .enumerate()
        .map(|(place, &row)| (signed(all[row] / scale, first), weight(place)))
        .collect();
    let outlasting = kaplan_meier(scaled.clone(), &[f64::INFINITY])[0];
    let likelihood = Likelihood::Survival { curve: Curve::new(scaled, first), flexible: true };

    let longest = lengths().fold(0.0, f64::max);
    let mut notice = format!(
        "family survival for {name:?}, with {events} and {} censored; past the longest duration, {}, the hazard is \
         taken to stay as it was",
        counted(rows.len() - ended.len(), "row"),
        short(longest)
    );
    if lengths().any(|duration| duration == 0.0) {
        notice += &format!("; a duration of 0 is read as {}", short(rounded(first * scale, 3)));
    }
    if !values.is_empty() && ended.len() < rows.len() {
        notice += &format!("; {} is an event, and {} censored", cells(true), cells(false));
    }
    let few = (ended.len() < FEW_EVENTS)
        .then(|| format!("column {event:?} marks only {events}, too few to learn much from"));
    let unreached = (outlasting > 0.5).then(|| {
        format!(
            "more than half of the rows outlast the longest {name:?}, {}, so most medians are extrapolated; they rank \
             the rows, but for figures to rely on ask for survival at earlier times",
            short(longest)
        )
    });
    Ok(Learned { likelihood, scale, notice, warnings: few.into_iter().chain(unreached).collect() })
}

impl Target {
    /// The longest duration in training, if it is a duration.
    pub fn follow_up(&self) -> Option<f64> {
        let Likelihood::Survival { curve, .. } = self.likelihood else { return None };
        Some(rounded(self.scale * curve.range().1, 6))
    }

    /// [`observed`](Self::observed), for a duration with this `curve`.
    pub(super) fn durations(&self, table: &Table, event: &str, curve: &Curve) -> Result<Vec<f64>> {
        let all = read(table, &self.name, event, &self.event_values)?.into_iter();
        Ok(all.map(|it| if it.is_nan() { it } else { signed(it / self.scale, curve.range().0) }).collect())
    }
}

/// `duration`, with zero read as `first`. The log of zero would be no use.
fn signed(duration: f64, first: f64) -> f64 {
    (if duration == 0.0 { first } else { duration.abs().clamp(RANGE.0, RANGE.1) }).copysign(duration)
}

/// Each row's duration, with a minus sign if it is censored. It is NaN if either column is blank.
fn read(table: &Table, name: &str, event: &str, values: &[String]) -> Result<Vec<f64>> {
    let durations =
        numbers(table, name).map_err(|error| error.within(format_args!("the target {name:?}")))?;
    let rule = "a duration cannot be negative; correct the row, or leave the cell blank";
    require(table, name, &durations, |duration| duration >= 0.0 || duration.is_nan(), rule)?;
    let column = table.column(event).map_err(|error| error.in_option("event"))?;
    let keys: Vec<String> =
        values.iter().flat_map(|list| list.split(',').chain([&**list])).map(category_key).collect();
    let is_listed = |key: &str| keys.iter().any(|listed| listed == key || other_truth(key) == Some(listed));
    let of_row = |(row, duration): (usize, f64)| match &*category_key(&column.value(row)) {
        "" => Ok(f64::NAN),
        key if !keys.is_empty() => Ok(if is_listed(key) { duration.abs() } else { -duration.abs() }),
        "1" | "true" | "yes" => Ok(duration.abs()),
        "0" | "false" | "no" => Ok(-duration.abs()),
        _ => {
            let message = format!(
                "column {event:?} is {:?}, but an event must be 1, true or yes, and a censored row 0, false or no; \
                 name the cells that mean an event in --event-value",
                column.cell(row)
            );
            Err(table.at_row(row, Error::input(message).with_column(event).with_option("event-value")))
        }
    };
    durations.into_iter().enumerate().map(of_row).collect()
}

/// The share that outlasts each of the rising `times`, while any row is still followed. Each of `rows` is a duration,
/// negative if it is censored, and its weight.
pub(crate) fn kaplan_meier(mut rows: Vec<(f64, f64)>, times: &[f64]) -> Vec<f64> {
    rows.sort_by(|a, b| a.0.abs().total_cmp(&b.0.abs()).then(b.0.total_cmp(&a.0)));
    let (mut at_risk, mut surviving) = (rows.iter().map(|row| row.1).sum::<f64>(), 1.0);
    let mut rows = rows.into_iter().peekable();
    let at = |&time: &f64| {
        rows.peek()?;
        while let Some((duration, weight)) = rows.next_if(|row| row.0.abs() <= time) {
            surviving *= if duration > 0.0 { (1.0 - weight / at_risk).max(0.0) } else { 1.0 };
            at_risk -= weight;
        }
        Some(surviving)
    };
    times.iter().map_while(at).collect()
}

#[cfg(test)]
mod tests {
    use super::kaplan_meier;

    #[test]
    fn a_censored_row_is_at_risk_until_it_leaves() {
        let rows = vec![(-1.0, 1.0), (1.0, 2.0), (2.0, 1.0), (-2.5, 3.0), (-1.5, 1.0)];
        assert_eq!(kaplan_meier(rows, &[0.0, 1.0, 2.0, 3.0, 4.0]), [1.0, 0.75, 0.5625, 0.5625]);
    }
}
