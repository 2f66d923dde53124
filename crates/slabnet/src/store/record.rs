//! Defining a type of the file together with its conversions from and to the type that the library works with.
//!
//! The conversions name every field and variant, so a change to a working type fails to compile until the schema
//! says what it means for the file.

use serde::{Serialize, de::DeserializeOwned};

/// How a file holds a `Value`.
pub(super) trait Record: Serialize + DeserializeOwned {
    type Value;
    fn of(value: &Self::Value) -> Self;
    fn restore(self) -> Self::Value;
}

impl<T: Record> Record for Vec<T> {
    type Value = Vec<T::Value>;

    fn of(values: &Self::Value) -> Self {
        values.iter().map(T::of).collect()
    }

    fn restore(self) -> Self::Value {
        self.into_iter().map(T::restore).collect()
    }
}

impl<T: Record> Record for Option<T> {
    type Value = Option<T::Value>;

    fn of(value: &Self::Value) -> Self {
        value.as_ref().map(T::of)
    }

    fn restore(self) -> Self::Value {
        self.map(T::restore)
    }
}

impl<T: Record> Record for (String, T) {
    type Value = (String, T::Value);

    fn of((name, value): &Self::Value) -> Self {
        (name.clone(), T::of(value))
    }

    fn restore(self) -> Self::Value {
        (self.0, self.1.restore())
    }
}

/// `plain` lists types that are their own records. In `struct Record = Working { fields; others }` the others are
/// not stored, and come back as their defaults. An `enum` of another crate, which may grow, ends in `; _`.
macro_rules! records {
    () => {};
    (plain $($type:ty),+; $($rest:tt)*) => {
        $(impl Record for $type {
            type Value = Self;
            fn of(value: &Self) -> Self { value.clone() }
            fn restore(self) -> Self { self }
        })+
        records!($($rest)*);
    };
    (
        struct $name:ident = $value:path { $($(#[$with:meta])* $field:ident: $type:ty),+ $(,)? $(; $($other:ident),+)? }
        $($rest:tt)*
    ) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $name { $($(#[$with])* pub $field: $type),+ }

        impl Record for $name {
            type Value = $value;
            fn of(value: &$value) -> Self { Self { $($field: Record::of(&value.$field)),+ } }
            fn restore(self) -> $value {
                Self::Value { $($field: self.$field.restore(),)+ $($($other: Default::default()),+)? }
            }
        }
        records!($($rest)*);
    };
    (
        enum $name:ident = $value:path {
            $($case:ident $({ $($(#[$with:meta])* $field:ident: $type:ty),+ })? $(($($part:ident: $kind:ty),+))?),+ $(,)?
            $(; $other:tt)?
        }
        $($rest:tt)*
    ) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields, rename_all = "snake_case")]
        #[allow(clippy::enum_variant_names)]
        pub(super) enum $name { $($case $({ $($(#[$with])* $field: $type),+ })? $(($($kind),+))?),+ }

        impl Record for $name {
            type Value = $value;
            fn of(value: &$value) -> Self {
                match value {
                    $(Self::Value::$case $({ $($field),+ })? $(($($part),+))? =>
                        Self::$case $({ $($field: Record::of($field)),+ })? $(($(Record::of($part)),+))?,)+
                    $(#[allow(unreachable_patterns)] $other => unreachable!("the schema lacks {value:?}"))?
                }
            }
            fn restore(self) -> $value {
                match self {
                    $(Self::$case $({ $($field),+ })? $(($($part),+))? =>
                        Self::Value::$case $({ $($field: $field.restore()),+ })? $(($($part.restore()),+))?),+
                }
            }
        }
        records!($($rest)*);
    };
}

pub(super) use records;
