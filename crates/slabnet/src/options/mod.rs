//! The options of a fit: one table, from which the setters, the checks and the command's flags come.

mod check;
mod choices;
mod columns;
mod flag;
mod methods;
mod table;
mod value;

pub(crate) use self::table::MOST_LINKS;
pub use self::{
    choices::{Activation, Depth, Effort, Family, InputNorm, Prior, Spike, Steps, Width},
    flag::Flag,
    methods::Method,
    table::FitOptions,
};
use self::{table::FLAGS, value::Given};
use crate::error::{Error, Result};

impl FitOptions {
    /// The defaults, for predicting `target`.
    pub fn new(target: impl Into<String>) -> Self {
        Self { targets: vec![target.into()], ..Self::default() }
    }

    /// Sets an option from text, by the name of its flag or its field. A list of columns is added to.
    ///
    /// ```
    /// let mut options = slabnet::FitOptions::new("price");
    /// options.set("effort", "quick")?;
    /// assert_eq!(options.effort, slabnet::Effort::Quick);
    /// # Ok::<(), slabnet::Error>(())
    /// ```
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let keyword = name.trim_start_matches('-').replace('-', "_");
        let keyword = if keyword == "targets" { "target" } else { &keyword };
        let Some(flag) = FLAGS.iter().find(|flag| flag.keyword == keyword) else {
            let known: Vec<String> = FLAGS.iter().map(Flag::name).collect();
            return Err(Error::unknown("option", name, known.iter().map(String::as_str)));
        };
        (flag.get_mut)(self).set(value).map_err(|error| error.in_option(&flag.name()))
    }

    /// Every option, for the command and the Python package.
    #[doc(hidden)]
    pub fn flags() -> &'static [Flag] {
        FLAGS
    }

    /// The options that differ from their defaults.
    fn given(&self) -> impl Iterator<Item = (&'static Flag, Given<'_>)> {
        FLAGS.iter().filter_map(|flag| Some((flag, (flag.get)(self).given()?)))
    }
}
