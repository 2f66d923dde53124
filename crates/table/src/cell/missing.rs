//! The spellings of a blank that the user adds.

use super::{Kind, Ways, time};
use crate::base::unpadded;

/// What `--missing` lists. A number or a date stands for its value, however a cell writes it.
#[derive(Debug, Default)]
pub struct Missing {
    texts: Vec<String>,
    numbers: Vec<f64>,
    times: Vec<f64>,
}

impl Missing {
    /// Each of `lists` is one text, or several with commas between.
    pub fn new(lists: &[String]) -> Self {
        let parts = lists.iter().flat_map(|list| list.split(',').chain([list.as_str()])).map(unpadded);
        let texts: Vec<String> = parts.filter(|text| !text.is_empty()).map(String::from).collect();
        // A code such as -99.9 may have been stored in single precision. But 99999999 would then be a round number.
        let stored = |x: f64| [x, if x.fract() != 0.0 || x.abs() > 1e15 { (x as f32).into() } else { x }];
        let numbers = texts.iter().filter_map(|text| text.parse().ok()).flat_map(stored);
        let times = texts.iter().filter_map(|text| time::read(text)?.value(Ways::all(Kind::Time)));
        Self { numbers: numbers.collect(), times: times.collect(), texts }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    /// Whether unpadded `text` is one of them as it stands.
    pub(crate) fn has_text(&self, text: &str) -> bool {
        self.texts.iter().any(|missing| missing.eq_ignore_ascii_case(text))
    }

    /// Each code as it was given.
    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    /// The values that are blank in a column of `kind`.
    pub fn values(&self, kind: Kind) -> &[f64] {
        if kind == Kind::Time { &self.times } else { &self.numbers }
    }
}

/// `list` with a point, if its two codes could as well be one number with a decimal comma.
pub(crate) fn as_one_code(list: &str) -> Option<String> {
    let (whole, fraction) = unpadded(list).split_once(',')?;
    (whole.parse::<i64>().is_ok() && !fraction.is_empty() && fraction.bytes().all(|b| b.is_ascii_digit()))
        .then(|| format!("{whole}.{fraction}"))
}

/// `lists` that a fit took for lists, in a form that stays so in a file with decimal commas.
pub fn settled_missing(lists: &[String]) -> Vec<String> {
    let parts = |list: &String| match as_one_code(list) {
        Some(_) => list.split(',').map(String::from).collect(),
        None => vec![list.clone()],
    };
    lists.iter().flat_map(parts).collect()
}
