//! Finding a column by the name that a user typed or a model stored.

use std::{collections::HashMap, sync::OnceLock};

use crate::base::{Error, Result, category_key, quoted};

/// The name of the column at `position` when the file gives it none.
pub(crate) fn positional_name(position: usize) -> String {
    format!("column {}", position + 1)
}

/// Column names, indexed so that a wide table is searched in constant time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    names: Vec<String>,
    exact: HashMap<String, usize>,
    /// By `category_key`, with `None` where several names share one.
    alike: OnceLock<HashMap<String, Option<usize>>>,
    /// Why the names may have been misread.
    pub(crate) doubt: Option<String>,
}

impl Names {
    pub(crate) fn new(names: Vec<String>) -> Self {
        let exact = names.iter().cloned().zip(0..).collect();
        Self { names, exact, alike: OnceLock::new(), doubt: None }
    }

    pub(crate) fn all(&self) -> &[String] {
        &self.names
    }

    /// A name that occurs more than once.
    pub(crate) fn repeated(&self) -> Option<&str> {
        self.names.iter().zip(0..).find(|&(name, at)| self.exact[name] != at).map(|(name, _)| name.as_str())
    }

    /// The position of `name` itself, or of the only name that differs from it just in case, padding or
    /// Unicode form.
    pub(crate) fn spelled(&self, name: &str) -> Option<usize> {
        let index = || {
            let mut alike = HashMap::new();
            for (position, name) in self.names.iter().enumerate() {
                alike.entry(category_key(name)).and_modify(|only| *only = None).or_insert(Some(position));
            }
            alike
        };
        self.exact.get(name).copied().or_else(|| *self.alike.get_or_init(index).get(&category_key(name))?)
    }

    /// As [`spelled`](Self::spelled), but `column 3` also answers to `3`, `col3`, `column_3`, `#3` and `V3`.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.spelled(name).or_else(|| {
            let key = category_key(name);
            let number = ["column", "col", "v", ""].iter().find_map(|word| key.strip_prefix(word))?;
            let number: usize = number.trim_start_matches([' ', '_', '-', '#']).parse().ok()?;
            self.exact.get(&positional_name(number.checked_sub(1)?)).copied()
        })
    }

    /// As [`position`](Self::position), with an error that lists the nearest names.
    pub(crate) fn find(&self, name: &str) -> Result<usize> {
        self.position(name).ok_or_else(|| {
            if !self.names.is_empty() && self.names.iter().zip(0..).all(|(n, at)| *n == positional_name(at)) {
                return Error::input(format!(
                    "there is no column {name:?}; the table has no header, so its columns are \"column 1\" to \
                     \"column {}\". If its first row holds the names, pass --header",
                    self.names.len()
                )).with_column(name);
            }
            if let [only] = &self.names[..] && only.contains([',', ';', '\t', '|']) {
                let remedy = "if it has several, pass --separator";
                let message = format!("there is no column {name:?}; the table was read as the one column {}, so {remedy}", quoted(only));
                return Error::input(message).with_column(name);
            }
            let unknown = Error::unknown("column", name, self.names.iter().map(String::as_str));
            let doubt = self.doubt.as_ref().map(|doubt| format!("; {doubt}")).unwrap_or_default();
            Error::input(format!("{unknown}{doubt}")).with_column(name)
        })
    }

    /// The names in `list`: itself if it is a column's name, otherwise its parts between commas.
    pub(crate) fn split<'a>(&self, list: &'a str) -> Vec<&'a str> {
        if !list.contains(',') || self.position(list).is_some() {
            return vec![list];
        }
        list.split(',').filter(|name| !name.trim().is_empty()).collect()
    }

    /// The positions that `lists` mention, once each.
    pub(crate) fn resolve(&self, lists: &[String]) -> Result<Vec<usize>> {
        let mut seen = vec![false; self.names.len()];
        let mut positions = Vec::new();
        for name in lists.iter().flat_map(|list| self.split(list)) {
            let position = self.find(name)?;
            if !std::mem::replace(&mut seen[position], true) {
                positions.push(position);
            }
        }
        Ok(positions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(names: &[&str]) -> Names {
        Names::new(names.iter().map(|name| name.to_string()).collect())
    }

    #[test]
    fn columns_without_a_header_answer_to_their_number() {
        let unnamed = Names::new((0..30).map(positional_name).collect());
        for typed in ["24", "column 24", "Column24", "col_24", "#24", "V24"] {
            assert_eq!(unnamed.position(typed), Some(23), "{typed}");
        }
        assert!(unnamed.find("0").unwrap_err().to_string().contains("\"column 1\" to \"column 30\""));
        assert_eq!(names(&["a", "b"]).position("2"), None, "a missing name must not become a position");
    }

    #[test]
    fn an_exact_name_wins_over_case_and_over_commas() {
        let names = names(&["Unit", "UNIT", "a,b", "a", "b"]);
        assert_eq!([names.position("UNIT"), names.position("unit")], [Some(1), None]);
        assert_eq!(names.resolve(&["a,b".into(), "B, a,b".into()]).unwrap(), [2, 4, 3]);
    }
}
