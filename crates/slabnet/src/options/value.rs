//! The types that an option can have, and reading each from text.

use super::choices::{Depth, Width};
use crate::{
    choice::Choice,
    error::{Error, Result},
    table::Table,
};

/// A field of the options.
pub(super) trait Value {
    /// Sets it, or adds to a list.
    fn set(&mut self, text: &str) -> Result<()>;
    /// What it holds, if that is not the default.
    fn given(&self) -> Option<Given<'_>>;
    fn words(&self) -> &'static [&'static str] {
        &[]
    }
    fn is_list(&self) -> bool {
        false
    }
    /// Spells the columns that it names as `table` does.
    fn resolve(&mut self, _: &Table) -> Result<()> {
        Ok(())
    }
}

/// What the checks need to know of a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Given<'a> {
    Number(f64),
    /// A word in place of a number, which counts as an option of its own.
    Word(&'static str),
    Names(&'a [String]),
    Other,
}

impl Value for Vec<String> {
    fn set(&mut self, text: &str) -> Result<()> {
        self.push(text.to_owned());
        Ok(())
    }
    fn given(&self) -> Option<Given<'_>> {
        (!self.is_empty()).then_some(Given::Names(self))
    }
    fn is_list(&self) -> bool {
        true
    }
    fn resolve(&mut self, table: &Table) -> Result<()> {
        table.resolve(self).map(|exact| *self = exact)
    }
}

impl Value for Option<String> {
    fn set(&mut self, text: &str) -> Result<()> {
        *self = Some(text.to_owned());
        Ok(())
    }
    fn given(&self) -> Option<Given<'_>> {
        self.is_some().then_some(Given::Names(self.as_slice()))
    }
    fn resolve(&mut self, table: &Table) -> Result<()> {
        self.iter_mut().try_for_each(|name| table.column(name).map(|exact| *name = exact.name().to_owned()))
    }
}

impl<T: Scalar + Default> Value for T {
    fn set(&mut self, text: &str) -> Result<()> {
        T::parse(text).map(|value| *self = value)
    }
    fn given(&self) -> Option<Given<'_>> {
        (*self != T::default()).then(|| self.as_given())
    }
    fn words(&self) -> &'static [&'static str] {
        T::WORDS
    }
}

impl<T: Scalar> Value for Option<T> {
    fn set(&mut self, text: &str) -> Result<()> {
        T::parse(text).map(|value| *self = Some(value))
    }
    fn given(&self) -> Option<Given<'_>> {
        self.map(T::as_given)
    }
    fn words(&self) -> &'static [&'static str] {
        T::WORDS
    }
}

trait Scalar: Copy + PartialEq {
    const WORDS: &'static [&'static str] = &[];
    fn parse(text: &str) -> Result<Self>;
    fn as_given(self) -> Given<'static> {
        Given::Other
    }
}

impl<T: Choice> Scalar for T {
    const WORDS: &'static [&'static str] = T::WORDS;
    fn parse(text: &str) -> Result<Self> {
        text.parse()
    }
}

macro_rules! scalars {
    ($($type:ty: $parse:expr, $as_given:expr;)+) => {
        $(impl Scalar for $type {
            fn parse(text: &str) -> Result<Self> {
                $parse(text)
            }
            fn as_given(self) -> Given<'static> {
                $as_given(self)
            }
        })+
    };
}

scalars! {
    bool: |text: &str| parse(&text.to_lowercase(), "true or false"), |_| Given::Other;
    f64: |text| parse(text, "a number"), Given::Number;
    u64: |text| parse(text, "a whole number of 0 or more"), |count| Given::Number(count as f64);
    usize: |text| parse(text, "a whole number of 0 or more"), |count| Given::Number(count as f64);
    Depth: str::parse, |it| if let Depth::Layers(count) = it { count.as_given() } else { Given::Word("theory") };
    Width: str::parse, |it| if let Width::Units(count) = it { count.as_given() } else { Given::Word("abc") };
}

fn parse<T: std::str::FromStr>(text: &str, wanted: &str) -> Result<T> {
    text.trim().parse().map_err(|_| Error::input(format!("{text:?} is not {wanted}")))
}

/// A list that is written as null if it is empty, and as its one name if it has one.
pub(super) mod one_or_more {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Names {
        One(Option<String>),
        More(Vec<String>),
    }

    pub fn serialize<S: Serializer>(names: &[String], serializer: S) -> Result<S::Ok, S::Error> {
        if names.len() > 1 { names.serialize(serializer) } else { names.first().serialize(serializer) }
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<String>, D::Error> {
        Ok(match Names::deserialize(deserializer)? {
            Names::One(name) => Vec::from_iter(name),
            Names::More(names) => names,
        })
    }
}
