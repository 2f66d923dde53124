//! The library's errors and results as Python objects.

use std::io;

use pyo3::{
    exceptions::{PyKeyboardInterrupt, PyRuntimeError},
    prelude::*,
    sync::PyOnceLock,
    types::{PyByteArray, PyDict},
};
use serde::Serialize;
use slabnet::{Error, ErrorKind};

use crate::messages::PYTHON;

/// The exception for `error`, with keywords in its message where the command has flags.
pub fn exception(error: Error) -> PyErr {
    raise(&error, true)
}

/// The same for an error about a file, whose path must stay as it is.
pub fn file_exception(error: Error) -> PyErr {
    raise(&error, false)
}

fn raise(error: &Error, has_flags: bool) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Input => Python::attach(|py| {
            let keyword = error.option().map(|flag| PYTHON.argument(flag));
            let fields = (message, error.row(), error.column(), keyword, has_flags);
            let made = py.import("slabnet._messages").and_then(|it| it.call_method1("from_library", fields));
            made.map_or_else(|fault| fault, PyErr::from_value)
        }),
        ErrorKind::Io(kind) => io::Error::new(kind, message).into(),
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// `value` as the dicts and lists of its JSON, so that Python's fields are those of `--json`.
pub fn plain<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    let text = serde_json::to_string(value).map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
    py.import("json")?.call_method1("loads", (text,))
}

/// `$options`, with each of the fields that the dict `$request` has under the same name.
macro_rules! requested {
    ($options:expr, $request:expr; $($field:ident),+) => {{
        let mut options = $options;
        $(if let Some(value) = $request.get_item(stringify!($field))? {
            options.$field = value.extract()?;
        })+
        options
    }};
}
pub(crate) use requested;

/// The options of a call, by the names of the library's fields.
pub type Request<'a, 'py> = &'a Bound<'py, PyDict>;

/// Numbers that reach Python as a NumPy array.
pub struct Array(pub Vec<f64>);

impl Array {
    pub fn each(lists: Vec<Vec<f64>>) -> Vec<Self> {
        lists.into_iter().map(Self).collect()
    }

    pub fn of_positions(positions: Vec<usize>) -> Self {
        Self(positions.into_iter().map(|position| position as f64).collect())
    }
}

impl<'py> IntoPyObject<'py> for Array {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        static FROM_BUFFER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let buffer = PyByteArray::new_with(py, size_of_val(&self.0[..]), |bytes| {
            let places = bytes.as_chunks_mut().0.iter_mut();
            places.zip(&self.0).for_each(|(place, value)| *place = value.to_ne_bytes());
            Ok(())
        })?;
        FROM_BUFFER.import(py, "numpy", "frombuffer")?.call1((buffer,))
    }
}
