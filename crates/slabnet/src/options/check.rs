//! Refusing options that are out of range or make no sense together.

use super::{Family, FitOptions, Flag, Prior, Width, table::RIVALS, value::Given};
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
        self.check_family()
    }

    fn check_family(&self) -> Result<()> {
        let family = self.family;
        let implied = [
            ("event", self.event.is_some(), Family::Survival),
            ("levels", !self.levels.is_empty(), Family::Ordinal),
        ];
        for (flag, _, own) in implied.into_iter().filter(|&(_, is_given, _)| is_given) {
            if family != Family::Auto && family != own {
                return refuse(
                    flag,
                    format!("--{flag} means --family {own}, not {family}; leave one of them out"),
                );
            }
        }
        match &self.event {
            None if family == Family::Survival => refuse(
                "event",
                "--family survival needs --event, the column that is 0 where a duration is censored".into(),
            ),
            None if !self.event_value.is_empty() => {
                refuse("event", "--event-value needs --event, the column in which to look for it".into())
            }
            Some(_) if self.targets.len() > 1 => {
                refuse("event", "--event is for one duration; fit each target on its own".into())
            }
            Some(_) if self.width == Some(Width::Abc) => refuse(
                "width",
                "--width abc compares simulated targets, which are never censored; give a number".into(),
            ),
            _ => Ok(()),
        }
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
        let (name, word) = match given {
            Given::Word(word) => (flag.name(), format!(" {word}")),
            _ if flag.keyword == "family" => (flag.name(), format!(" {}", self.family)),
            _ => (flag.name(), String::new()),
        };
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
