//! One row of the table of options: what the flag is called, and what it may be.

use super::{FitOptions, columns::Role, value::Value};

/// One option of a fit, as the command and the Python package need to know it.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Flag {
    /// Its name, with `_` between words.
    pub keyword: &'static str,
    pub heading: &'static str,
    /// What the help calls its value. A switch has none.
    pub value_name: &'static str,
    pub help: &'static str,
    pub(super) role: Option<Role>,
    pub(super) range: Option<Range>,
    /// Whether the method and the prior of these options read it.
    pub(super) is_read: fn(&FitOptions) -> bool,
    pub(super) get: fn(&FitOptions) -> &dyn Value,
    pub(super) get_mut: fn(&mut FitOptions) -> &mut dyn Value,
}

impl Flag {
    pub(super) const fn new(
        keyword: &'static str,
        heading: &'static str,
        value_name: &'static str,
        help: &'static str,
        get: fn(&FitOptions) -> &dyn Value,
        get_mut: fn(&mut FitOptions) -> &mut dyn Value,
    ) -> Self {
        let help = help.trim_ascii();
        Self { keyword, heading, value_name, help, role: None, range: None, is_read: |_| true, get, get_mut }
    }

    /// For a flag that is not called as its field is.
    pub(super) const fn spelled(self, keyword: &'static str) -> Self {
        Self { keyword, ..self }
    }

    /// For a flag that names columns.
    pub(super) const fn role(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    pub(super) const fn range(self, range: Range) -> Self {
        Self { range: Some(range), ..self }
    }

    /// For a flag that only some methods read. The others refuse it.
    pub(super) const fn only(self, is_read: fn(&FitOptions) -> bool) -> Self {
        Self { is_read, ..self }
    }

    /// Its name, with `-` between words.
    pub fn name(&self) -> String {
        self.keyword.replace('_', "-")
    }

    pub fn is_list(&self) -> bool {
        (self.get)(&FitOptions::default()).is_list()
    }

    pub fn names_columns(&self) -> bool {
        self.role.is_some()
    }

    /// Whether the columns that it names are read, but not as inputs.
    pub fn names_special_columns(&self) -> bool {
        self.role.is_some_and(Role::is_special)
    }

    /// The words that it takes.
    pub fn words(&self) -> &'static [&'static str] {
        (self.get)(&FitOptions::default()).words()
    }
}

/// The numbers that an option takes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Range {
    /// From 1 to this.
    Count(usize),
    Positive,
    NotNegative,
}

impl Range {
    /// What `value` must be, if it is not.
    pub fn unmet_by(self, value: f64) -> Option<String> {
        let (holds, wanted) = match self {
            Self::Count(most) => ((1.0..=most as f64).contains(&value), format!("from 1 to {most}")),
            Self::Positive => (value > 0.0, "a finite number above 0".into()),
            Self::NotNegative => (value >= 0.0, "finite and 0 or more".into()),
        };
        (!holds || !value.is_finite()).then_some(wanted)
    }
}
