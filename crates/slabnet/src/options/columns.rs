//! The options that name columns: the part that each gives its columns, and which parts exclude each other.

use super::{Family, FitOptions, Flag, check::refuse, table::FLAGS, value::Given};
use crate::{
    error::Result,
    pool,
    table::{ReadOptions, Table},
};

/// What a flag makes of the columns that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Not an input, and read as it is spelled.
    Target,
    /// A number about each row that is not an input, such as its weight.
    Measure,
    /// It says which rows are related.
    Group,
    Ignored,
    /// It must be an input.
    Input,
    Category,
    Number,
    /// An input that is read by its words.
    Text,
}

impl Role {
    /// Whether a fit reads the column, but not as an input.
    pub(super) fn is_special(self) -> bool {
        matches!(self, Self::Target | Self::Measure | Self::Group)
    }

    fn excludes(self, other: Self) -> bool {
        match self {
            Self::Target | Self::Measure | Self::Group | Self::Ignored => {
                !matches!(other, Self::Category | Self::Number)
            }
            Self::Category => matches!(other, Self::Number | Self::Measure),
            Self::Text => matches!(other, Self::Category | Self::Number),
            Self::Input | Self::Number => false,
        }
    }
}

impl FitOptions {
    /// `base`, with what these options say about reading the training file.
    pub fn read_options(&self, mut base: ReadOptions) -> ReadOptions {
        for (_, role, name) in self.named() {
            match role {
                // A stray word in a column that is ignored must not stop the fit.
                Role::Category | Role::Text | Role::Group | Role::Ignored => base.text.push(name.clone()),
                Role::Number | Role::Measure => base.numbers.push(name.clone()),
                Role::Target => base.verbatim.push(name.clone()),
                Role::Input => base.keep.push(name.clone()),
            }
        }
        base.threads = pool::size(self.threads);
        base.missing.extend_from_slice(&self.missing);
        base
    }

    /// These options with each column under its exact name and the method filled in, once no two roles clash.
    pub(crate) fn resolve(&self, table: &Table) -> Result<Self> {
        let mut resolved = Self { method: Some(self.method()), threads: None, ..self.clone() };
        for flag in FLAGS.iter().filter(|flag| flag.names_columns()) {
            (flag.get_mut)(&mut resolved).resolve(table).map_err(|error| error.in_option(&flag.name()))?;
        }
        resolved.check()?;
        let mut named: Vec<_> = resolved.named().collect();
        named.sort_by_key(|&(.., name)| name);
        for same in named.chunk_by(|one, other| one.2 == other.2) {
            for (at, (one, role, name)) in same.iter().enumerate() {
                let clash = same[at + 1..].iter().find(|it| role.excludes(it.1) || it.1.excludes(*role));
                if let Some((one, other)) = clash.map(|other| (one.name(), other.0.name())) {
                    return refuse(
                        &other,
                        format!("column {name:?} is named by both --{one} and --{other}; choose one"),
                    );
                }
            }
        }
        let (increasing, decreasing) =
            (("increasing", &resolved.increasing[..]), ("decreasing", &resolved.decreasing[..]));
        let order = ("order", resolved.order.as_slice());
        for ((one, names), (other, others)) in
            [(increasing, decreasing), (increasing, order), (decreasing, order)]
        {
            if let Some(name) = names.iter().find(|name| others.contains(name)) {
                return refuse(
                    other,
                    format!("column {name:?} is named by both --{one} and --{other}; choose one"),
                );
            }
        }
        if resolved.event.is_some() {
            resolved.family = Family::Survival;
        } else if !resolved.levels.is_empty() {
            resolved.family = Family::Ordinal;
        }
        if resolved.family == Family::Auto && resolved.targets.iter().any(|it| resolved.category.contains(it))
        {
            resolved.family = Family::Class;
        }
        Ok(resolved)
    }

    /// Whether the column `name` is in every draw.
    pub(crate) fn is_kept(&self, name: &String) -> bool {
        self.keep.iter().chain(&self.group).chain(&self.order).any(|kept| kept == name)
    }

    /// The columns whose product says how much a row counts in a mean.
    pub(crate) fn weighing(&self) -> impl Iterator<Item = &String> {
        self.weight.iter().chain(&self.repeats)
    }

    /// The columns that a fit reads, but not as inputs.
    pub(crate) fn special(&self) -> impl Iterator<Item = &String> {
        self.named().filter(|(_, role, _)| role.is_special()).map(|(.., name)| name)
    }

    fn named(&self) -> impl Iterator<Item = (&'static Flag, Role, &String)> {
        self.given().flat_map(|(flag, given)| {
            let names = if let Given::Names(names) = given { names } else { &[] };
            names.iter().filter_map(move |name| Some((flag, flag.role?, name)))
        })
    }
}
