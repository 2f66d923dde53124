//! Results, in a form that any thread can make and R's thread can turn into R's objects.

use std::{fmt, sync::Arc};

use savvy::{IntoExtPtrSexp, NotAvailableValue, OwnedListSexp, OwnedRealSexp, Sexp};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{MapAccess, SeqAccess, Visitor},
};
use slabnet::{Error, Model, Result};

use crate::{R, fault, task::Task};

pub enum Object {
    Null,
    /// NaN becomes NA.
    Numbers(Vec<f64>),
    Texts(Vec<String>),
    Truths(Vec<bool>),
    Bytes(Vec<u8>),
    List(Vec<Object>),
    Named(Vec<(String, Object)>),
    Handle(Handle),
}

/// What an external pointer holds. There is one type, so that no pointer can be taken for another.
pub enum Handle {
    Model(Arc<Model>),
    Task(Arc<Task>),
}

impl IntoExtPtrSexp for Handle {}

/// A named list, with the syntax of a struct's fields.
macro_rules! list {
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
    ($($name:ident $(: $value:expr)?),+) => {
        $crate::object::Object::Named(vec![$((stringify!($name).into(), list!(@value $name $($value)?).into())),+])
    };
}
pub(crate) use list;

impl Object {
    /// `value` as the lists of its JSON, so that R's fields are those of `--json`, in their order.
    pub fn plain(value: &impl Serialize) -> Result<Self> {
        serde_json::to_string(value).and_then(|text| serde_json::from_str(&text)).map_err(fault)
    }

    pub fn each<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(T::into).collect())
    }

    pub fn into_sexp(self) -> savvy::Result<Sexp> {
        match self {
            Self::Null => ().try_into(),
            Self::Numbers(mut numbers) => {
                numbers.iter_mut().filter(|number| number.is_nan()).for_each(|number| *number = f64::na());
                OwnedRealSexp::try_from_slice(numbers)?.into()
            }
            Self::Texts(texts) => texts.try_into(),
            Self::Truths(truths) => truths.try_into(),
            Self::Bytes(bytes) => bytes.try_into(),
            Self::Handle(handle) => Ok(handle.into_external_pointer()),
            Self::List(items) => {
                let mut list = OwnedListSexp::new(items.len(), false)?;
                for (at, item) in items.into_iter().enumerate() {
                    list.set_value(at, item.into_sexp()?)?;
                }
                list.into()
            }
            Self::Named(items) => {
                let mut list = OwnedListSexp::new(items.len(), true)?;
                for (at, (name, item)) in items.into_iter().enumerate() {
                    list.set_name_and_value(at, &name, item.into_sexp()?)?;
                }
                list.into()
            }
        }
    }
}

macro_rules! conversions {
    ($($type:ty: $convert:expr;)+) => {
        $(impl From<$type> for Object {
            fn from(value: $type) -> Self {
                $convert(value)
            }
        })+
    };
}

conversions! {
    Vec<f64>: Object::Numbers;
    Vec<String>: Object::Texts;
    Vec<bool>: Object::Truths;
    f64: |number| Object::Numbers(vec![number]);
    usize: |count| Object::Numbers(vec![count as f64]);
    &str: |text: &str| Object::Texts(vec![text.into()]);
    String: |text| Object::Texts(vec![text]);
    Model: |model| Object::Handle(Handle::Model(Arc::new(model)));
    Task: |task| Object::Handle(Handle::Task(Arc::new(task)));
    Error: |error: Error| list!(
        message: error.to_string(),
        row: error.row(),
        column: error.column(),
        argument: error.option().map(|flag| R.argument(flag))
    );
}

impl<T: Into<Object>> From<Option<T>> for Object {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, T::into)
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(json: D) -> std::result::Result<Self, D::Error> {
        json.deserialize_any(Json)
    }
}

struct Json;
type Visited<E> = std::result::Result<Object, E>;

impl<'de> Visitor<'de> for Json {
    type Value = Object;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }
    fn visit_unit<E>(self) -> Visited<E> {
        Ok(Object::Null)
    }
    fn visit_bool<E>(self, truth: bool) -> Visited<E> {
        Ok(vec![truth].into())
    }
    fn visit_i64<E>(self, number: i64) -> Visited<E> {
        Ok((number as f64).into())
    }
    fn visit_u64<E>(self, number: u64) -> Visited<E> {
        Ok((number as f64).into())
    }
    fn visit_f64<E>(self, number: f64) -> Visited<E> {
        Ok(number.into())
    }
    fn visit_str<E>(self, text: &str) -> Visited<E> {
        Ok(text.into())
    }
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Visited<A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<std::result::Result<_, _>>()
            .map(Object::List)
    }
    fn visit_map<A: MapAccess<'de>>(self, mut items: A) -> Visited<A::Error> {
        std::iter::from_fn(|| items.next_entry().transpose())
            .collect::<std::result::Result<_, _>>()
            .map(Object::Named)
    }
}
