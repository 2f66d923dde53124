//! Values of a target that are probably not what they seem: codes for "unknown", and bounds.

use crate::{
    table::{Column, Table, Values},
    words::counted,
};

/// Surveys give several reasons for a blank, each with its code.
const MOST_CODES: usize = 3;
/// With fewer other values than this, there is no telling what is far from them.
const FEWEST_OTHERS: usize = 5;

/// The warnings about `rows` of the numeric `target`.
pub(super) fn about_target(table: &Table, target: &Column, rows: &[usize]) -> Vec<String> {
    let Values::Numbers(values) = target.values() else { return Vec::new() };
    let tally = |wanted: &dyn Fn(f64) -> bool| {
        let mut found = rows.iter().filter(|&&row| wanted(values[row]));
        let first = *found.next()?;
        Some((first, counted(1 + found.count(), "row"), table.locate(first)))
    };
    let (name, codes) = (target.name(), missing_codes(rows.iter().map(|&row| values[row]).collect()));
    let of_codes = tally(&|value| codes.contains(&value)).map(|(_, rows, place)| {
        let codes: Vec<String> = codes.iter().map(f64::to_string).collect();
        format!(
            "the target {name:?} is {} in {rows} (first: {place}), apart from all its other values; if that is a \
             code for unknown, pass --missing {:?}",
            codes.join(" or "),
            codes.join(",")
        )
    });
    let of_bounds = tally(&|value| target.bound_at(value).is_some()).map(|(row, rows, place)| {
        format!(
            "the target {name:?} is a bound such as {} in {rows} (first: {place}); those are fitted as if they \
             were at their limits, so predictions will not reach past them",
            target.value(row)
        )
    });
    of_codes.into_iter().chain(of_bounds).collect()
}

/// The values at either end that look like codes.
fn missing_codes(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let distinct: Vec<(f64, usize)> = values.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect();
    let splits = (0..=MOST_CODES).flat_map(|low| (0..=MOST_CODES).map(move |high| (low, high)));
    let codes = |(low, high): (usize, usize)| {
        let others =
            distinct.get(low..distinct.len().checked_sub(high)?).filter(|it| it.len() >= FEWEST_OTHERS)?;
        let (least, greatest) = (others[0].0, others[others.len() - 1].0);
        let ends = distinct[..low].iter().chain(&distinct[distinct.len() - high..]);
        let is_code = |&(value, count): &(f64, usize)| {
            // In lengths of the others' range.
            let distance = (least - value).max(value - greatest) / (greatest - least);
            let is_lone_negative = value < 0.0 && least >= 0.0 && low == 1 && count > 2;
            let is_unlike = || is_nines(value) || others.iter().any(|(other, _)| other.fract() != 0.0);
            match value {
                0.0 => false,
                _ if is_lone_negative && value.fract() == 0.0 && is_unlike() => true,
                _ if is_nines(value) => {
                    distance > if count > 1 || value < 0.0 && least >= 0.0 { 0.5 } else { 2.0 }
                }
                _ => value.fract() == 0.0 && count > 2 && distance > 2.0,
            }
        };
        ends.clone().all(is_code).then(|| ends.map(|&(value, _)| value).collect::<Vec<f64>>())
    };
    splits.filter_map(codes).max_by_key(Vec::len).unwrap_or_default()
}

/// Whether `value` is like −9, 999, 9998 or −99.9.
fn is_nines(value: f64) -> bool {
    let digits = (value.abs() as f32).to_string().replace('.', "");
    let rest = digits.trim_start_matches('9');
    rest.is_empty() || digits.len() > 1 && matches!(rest, "6" | "7" | "8")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn codes(others: impl Fn(f64) -> f64, extra: &[f64]) -> Vec<f64> {
        missing_codes((1..=200).map(f64::from).map(others).chain(extra.iter().copied()).collect())
    }

    #[test]
    fn codes_are_found_at_either_end() {
        assert_eq!(codes(|n| n / 7.0, &[-999.0; 10]), [-999.0]);
        assert_eq!(codes(|n| n % 60.0, &[-99.9, 998.0, 998.0, 999.0]), [-99.9, 998.0, 999.0]);
        assert_eq!(codes(|n| n / 7.0, &[-1.0; 5]), [-1.0]);
        assert_eq!(codes(|n| n * 90.0, &[-9.0; 5]), [-9.0]);
        assert_eq!(codes(|n| n % 9.0, &[888.0; 5]), [888.0]);
    }

    #[test]
    fn zeros_caps_tails_and_the_ends_of_a_scale_are_not_codes() {
        assert!(codes(|n| 1000.0 + n, &[0.0; 50]).is_empty());
        assert!(codes(|n| n % 99.0, &[99.0; 30]).is_empty());
        assert!(codes(|n| n % 9.0, &[-1.0; 30]).is_empty());
        assert!(codes(|n| (2000.0 / n).round(), &[25_000.0]).is_empty());
    }
}
