//! What the Python and R packages share: messages that name arguments where the command has flags, and a few
//! judgements that must be the same in both. None of it is stable.

use crate::{
    error::Result,
    model::Model,
    options::{Family, FitOptions},
    table::{Column, Notice},
};
pub use crate::{pool::guard, table::MOST_CELLS};

/// These say how to read a file, which a language leaves to its own readers.
const COMMAND_ONLY: &[&str] =
    &["sheet", "separator", "decimal", "date-order", "header", "no-header", "encoding"];

/// How a language writes the command's flags.
#[derive(Clone, Copy, Debug)]
pub struct Language {
    /// The flags whose argument is not their own name with `_` for `-`.
    pub renamed: &'static [(&'static str, &'static str)],
    /// What stands between an argument and its value.
    pub equals: &'static str,
    /// The function that makes dates of text.
    pub to_dates: &'static str,
    /// The function that makes numbers of text.
    pub to_numbers: &'static str,
}

impl Language {
    /// The argument for `flag`, which has no dashes in front.
    pub fn argument(&self, flag: &str) -> String {
        self.renamed.iter().find(|it| it.0 == flag).map_or_else(|| flag.replace('-', "_"), |it| it.1.into())
    }

    /// `message` with `--family count` as `family="count"`, and so on. Users' text is in quotes, and stays.
    pub fn reword(&self, message: &str) -> String {
        let remedies = [("; pass --date-order ", self.to_dates), ("; pass --decimal ", self.to_numbers)];
        let (mut reworded, mut rest) = (String::new(), message);
        while let Some(first) = rest.chars().next() {
            if let Some((_, function)) = remedies.iter().find(|it| rest.starts_with(it.0)) {
                return format!("{reworded}; convert the column with {function}");
            }
            let starts_word = reworded.is_empty() || reworded.ends_with([' ', '(']);
            let (text, after) = self.flag(rest).filter(|_| starts_word).unwrap_or_else(|| {
                let (same, after) = rest.split_at(quoted(rest).map_or(first.len_utf8(), str::len));
                (same.into(), after)
            });
            reworded += &text;
            rest = after;
        }
        reworded
    }

    /// The flag that `text` starts with, and any value of it, as an argument. Also gives the text after them.
    fn flag<'a>(&self, text: &'a str) -> Option<(String, &'a str)> {
        let text = text.strip_prefix("--").filter(|it| it.starts_with(|c: char| c.is_ascii_lowercase()))?;
        let flag = leading(text, |c| c.is_ascii_lowercase() || c == '-');
        if COMMAND_ONLY.contains(&flag) {
            return None;
        }
        let (argument, after) = (self.argument(flag), &text[flag.len()..]);
        let next = after.strip_prefix(' ').unwrap_or_default();
        let word = leading(next, |c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
        Some(if words_of(flag).contains(&word) {
            (format!("{argument}{}{word:?}", self.equals), &next[word.len()..])
        } else if let Some(value) = quoted(next).or_else(|| number(next)) {
            (format!("{argument}{}{value}", self.equals), &next[value.len()..])
        } else {
            (format!("`{argument}`"), after)
        })
    }
}

fn words_of(flag: &str) -> &'static [&'static str] {
    match flag {
        "depth" => &["theory"],
        "width" => &["abc"],
        _ => FitOptions::flags().iter().find(|it| it.name() == flag).map_or(&[], |it| it.words()),
    }
}

fn leading(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !belongs(c)).unwrap_or(text.len())]
}

fn quoted(text: &str) -> Option<&str> {
    let mut is_escaped = false;
    let end = text.strip_prefix('"')?.find(|c| {
        let closes = c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    })?;
    Some(&text[..end + 2])
}

fn number(text: &str) -> Option<&str> {
    let is_digit = |c: char| c.is_ascii_digit();
    let number = leading(text, |c| is_digit(c) || ".e-".contains(c)).trim_end_matches(|c| !is_digit(c));
    number.strip_prefix('-').unwrap_or(number).starts_with(is_digit).then_some(number)
}

/// The notices of the fit that made `model` which are worth a warning: data is lost, may be misread or may be given away.
pub fn losses(model: &Model) -> Vec<String> {
    Notice::losses(&Vec::from_iter(model.notices()))
}

/// The family to use where another library has one called `name`.
pub fn family_in_place_of(name: &str) -> Option<Family> {
    Some(match &*name.trim().to_lowercase().replace(['-', ' ', '.'], "_") {
        "poisson" | "quasipoisson" | "negative_binomial" | "negativebinomial" | "negbin" | "nb" => {
            Family::Count
        }
        "gaussian" | "squared_error" | "regression" => Family::Normal,
        "gamma" | "lognormal" | "inverse_gaussian" => Family::Positive,
        "hurdle" | "zero_inflated" => Family::ZeroHeavy,
        "cox" | "weibull" | "aft" => Family::Survival,
        "binomial" | "quasibinomial" | "bernoulli" | "binary" | "logistic" | "multinomial" | "multiclass"
        | "categorical" => Family::Class,
        _ => return None,
    })
}

/// Each of `labels` as a model will spell it. Those that it takes for one category come out equal.
pub fn as_categories(labels: Vec<String>) -> Result<Vec<String>> {
    let codes = (0..labels.len() as u32).map(Some);
    let column = Column::categories("labels", labels, codes)?;
    Ok((0..column.rows()).map(|row| column.cell(row).into_owned()).collect())
}
