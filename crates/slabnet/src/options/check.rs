//! Refusing options that are out of range or make no sense together.

use super::{Family, FitOptions, Flag, Prior, table::RIVALS, value::Given};
use crate::error::{Error, Result};

impl FitOptions {
    /// Checks all that can be checked without the table. A fit does so too.
    pub fn check(&self) -> Result<()> {
        if self.targets.is_empty() {
            return refuse("target", "name the column to predict with --target".into());
        }
        for (flag, given) in self.given() {
            if let (Some(range), Given::Number(value)) = (flag.range, given)
                && let Some(wanted) = range.unmet_by(value)
            {
                return refuse(&flag.name(), format!("--{} must be {wanted}, not {value}", flag.name()));
            }
        }
        self.check_method()?;
        let has =
            |name: &str| self.given().any(|(flag, it)| flag.name() == name && !matches!(it, Given::Word(_)));
        if let Some((one, other, reason)) = RIVALS.iter().find(|(one, other, _)| has(one) && has(other)) {
            return refuse(one, format!("give --{one} or --{other}, not both: {reason}"));
        }
        if self.noise.is_some() && !matches!(self.family, Family::Auto | Family::Normal) {
            let family = self.family;
            return refuse("noise", format!("--noise fixes a Gaussian noise, which --family {family} lacks"));
        }
        Ok(())
    }

    fn check_method(&self) -> Result<()> {
        let (method, prior) = (self.method(), self.prior);
        if prior.methods().all(|suitable| suitable != method) {
            let suitable = prior.methods().map(|it| it.name()).collect::<Vec<_>>().join(" or ");
            return refuse(
                "method",
                format!(
                    "--method {method} cannot fit --prior {prior}; use --method {suitable}, or leave --method out"
                ),
            );
        }
        let Some((flag, given)) = self.given().find(|(flag, _)| !(flag.is_read)(self)) else { return Ok(()) };
        let (name, word) =
            (flag.name(), if let Given::Word(word) = given { format!(" {word}") } else { String::new() });
        let (here, there) = (self.route(), self.readers_of(flag).join(", or "));
        refuse(&name, format!("--{name}{word} has no meaning for {here}; it goes with {there}"))
    }

    /// The methods and priors that would read `flag`, as flags.
    fn readers_of(&self, flag: &Flag) -> Vec<String> {
        let under =
            |&prior: &Prior| prior.methods().map(move |it| Self { method: Some(it), prior, ..self.clone() });
        Prior::ALL.iter().flat_map(under).filter(flag.is_read).map(|other| other.route()).collect()
    }

    /// The method and the prior, as flags.
    fn route(&self) -> String {
        match self.prior {
            Prior::Default => format!("--method {}", self.method()),
            prior => format!("--method {} --prior {prior}", self.method()),
        }
    }
}

pub(super) fn refuse<T>(option: &str, message: String) -> Result<T> {
    Err(Error::input(message).with_option(option))
}
