//! The library's messages in Python's terms.

use pyo3::prelude::*;
use slabnet::binding::{self, Language};

pub const PYTHON: Language = Language {
    renamed: &[
        ("seed", "random_state"),
        ("threads", "n_jobs"),
        ("samples", "n_samples"),
        ("fix", "fixed"),
        ("class", "target"),
        ("from", "start"),
        ("to", "end"),
        ("at", "times"),
    ],
    equals: "=",
    to_dates: "pandas.to_datetime",
    to_numbers: "pandas.to_numeric",
};

/// `message` with `--family count` as `family="count"`, and so on.
#[pyfunction]
pub fn with_keywords(message: &str) -> String {
    PYTHON.reword(message)
}

#[pyfunction]
pub fn family_in_place_of(name: &str) -> Option<&'static str> {
    binding::family_in_place_of(name).map(|family| family.name())
}
