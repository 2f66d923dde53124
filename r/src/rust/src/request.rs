//! What R sends: a named list, in which each option is text as the command would get it.

use std::sync::Arc;

use savvy::{ListSexp, RawSexp, Sexp, StringSexp, get_external_pointer_addr};
use slabnet::{Error, Model, Result, Table};

use crate::{fault, object::Handle, table, task::Task};

pub struct Request(pub ListSexp);

impl Request {
    /// The element `name`, as an R object of one type.
    pub fn part<T: TryFrom<Sexp, Error = savvy::Error>>(&self, name: &str) -> Result<T> {
        self.0.get(name).ok_or_else(|| fault(format_args!("{name} is missing")))?.try_into().map_err(fault)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|it| !it.is_null())
    }

    /// The option `name`.
    pub fn get<T: FromTexts>(&self, name: &str) -> Result<T> {
        T::from_texts(&self.part::<StringSexp>(name)?.to_vec()).map_err(|error| error.in_option(name))
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        Ok(self.part::<RawSexp>("bytes")?.to_vec())
    }

    /// A copy of the user's columns, which other threads may read.
    pub fn table(&self) -> Result<Table> {
        table::table(&self.part("table")?)
    }

    pub fn model(&self) -> Result<Arc<Model>> {
        let Handle::Model(model) = self.handle("model")? else { return Err(fault("this is no model")) };
        Ok(Arc::clone(model))
    }

    pub fn task(&self) -> Result<Arc<Task>> {
        let Handle::Task(task) = self.handle("task")? else { return Err(fault("this is no task")) };
        Ok(Arc::clone(task))
    }

    fn handle(&self, name: &str) -> Result<&Handle> {
        let pointer: savvy::ExternalPointerSexp = self.part(name)?;
        // SAFETY: the package passes only pointers that were made of a `Handle`, and the request keeps them alive. One
        // from another process is null, which is an error here.
        unsafe { Ok(&*get_external_pointer_addr(pointer.inner()).map_err(fault)?.cast::<Handle>()) }
    }
}

/// `$options`, with each of the fields that `$request` has under the same name.
macro_rules! requested {
    ($options:expr, $request:expr; $($field:ident),+) => {{
        let mut options = $options;
        $(if $request.has(stringify!($field)) {
            options.$field = $request.get(stringify!($field))?;
        })+
        options
    }};
}
pub(crate) use requested;

pub trait FromTexts: Sized {
    fn from_texts(texts: &[&str]) -> Result<Self>;
}

/// The only one of `texts`.
pub fn only<'a>(texts: &[&'a str]) -> Result<&'a str> {
    let [text] = texts else { return Err(Error::input(format!("give one value, not {}", texts.len()))) };
    Ok(text)
}

macro_rules! scalars {
    ($($type:ty: $wanted:literal;)+) => {
        $(impl FromTexts for $type {
            fn from_texts(texts: &[&str]) -> Result<Self> {
                let text = only(texts)?;
                text.parse().map_err(|_| Error::input(format!("{text:?} is not {}", $wanted)))
            }
        })+
    };
}

scalars! {
    f64: "a number";
    usize: "a whole number of 0 or more";
    String: "text";
}

impl FromTexts for bool {
    fn from_texts(texts: &[&str]) -> Result<Self> {
        let text = only(texts)?;
        text.to_lowercase().parse().map_err(|_| Error::input(format!("{text:?} is not TRUE or FALSE")))
    }
}

impl<T: FromTexts> FromTexts for Option<T> {
    fn from_texts(texts: &[&str]) -> Result<Self> {
        T::from_texts(texts).map(Some)
    }
}

impl<T: FromTexts> FromTexts for Vec<T> {
    fn from_texts(texts: &[&str]) -> Result<Self> {
        texts.chunks(1).map(T::from_texts).collect()
    }
}
