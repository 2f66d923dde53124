//! `slabnet._native`: the library's calls, for the Python package around it. `_native.pyi` gives their types.

mod answers;
mod convert;
mod fit;
mod messages;
mod model;
mod table;
mod wait;

use std::{
    ffi::OsString,
    io::{self, Write},
};

use pyo3::prelude::*;

/// Runs the `slabnet` command and gives its exit code.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    let code = py.detach(|| slabnet_cli::run(arguments));
    // Python's exit does not flush Rust's buffer, and by now there is nowhere to report a failure.
    let _ = io::stdout().flush();
    code
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("OPTIONS", fit::table())?;
    module.add("KEYWORDS", messages::PYTHON.renamed)?;
    module.add("MOST_CELLS", slabnet::binding::MOST_CELLS)?;
    module.add_class::<fit::Job>()?;
    module.add_class::<model::Model>()?;
    module.add_class::<table::Table>()?;
    module.add_function(wrap_pyfunction!(answers::contrast, module)?)?;
    module.add_function(wrap_pyfunction!(answers::effects, module)?)?;
    module.add_function(wrap_pyfunction!(answers::explain, module)?)?;
    module.add_function(wrap_pyfunction!(answers::export, module)?)?;
    module.add_function(wrap_pyfunction!(answers::report, module)?)?;
    module.add_function(wrap_pyfunction!(answers::suggest, module)?)?;
    module.add_function(wrap_pyfunction!(fit::fit, module)?)?;
    module.add_function(wrap_pyfunction!(messages::family_in_place_of, module)?)?;
    module.add_function(wrap_pyfunction!(messages::with_keywords, module)?)?;
    module.add_function(wrap_pyfunction!(table::are_codes, module)?)?;
    module.add_function(wrap_pyfunction!(table::as_categories, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)
}
