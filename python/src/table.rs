//! A table from the columns that `_cells.py` prepares.

use std::sync::Arc;

use pyo3::{buffer::PyBuffer, exceptions::PyValueError, prelude::*, pybacked::PyBackedStr};
use slabnet::{Column, ReadOptions, binding};
use slabnet_table::units;

use crate::convert::exception;

/// A column's name, kind, cells, levels, unit and offset from UTC.
type Parts<'py> = (String, PyBackedStr, Bound<'py, PyAny>, Vec<String>, PyBackedStr, Option<i32>);

/// A copy of the user's columns, so that Python may change them while the library runs.
#[pyclass(frozen, module = "slabnet._native")]
pub struct Table(pub Arc<slabnet::Table>);

#[pymethods]
impl Table {
    #[new]
    fn new(columns: Vec<Parts<'_>>) -> PyResult<Self> {
        let columns = columns.into_iter().map(column).collect::<PyResult<_>>()?;
        Ok(Self(Arc::new(slabnet::Table::new(columns).map_err(exception)?)))
    }
}

fn column((name, kind, cells, levels, unit, offset): Parts<'_>) -> PyResult<Column> {
    let unit = offset.map_or_else(|| unit.to_string(), units::at_offset);
    let numbers = || PyBuffer::<f64>::get(&cells)?.to_vec(cells.py());
    let codes = || numbers().map(|it| it.into_iter().map(|code| (code >= 0.0).then_some(code as u32)));
    match &*kind {
        "numbers" => Ok(Column::numbers(name, numbers()?).with_unit(&unit)),
        "times" => Ok(Column::times(name, numbers()?).with_unit(&unit)),
        "text" if levels.is_empty() => Ok(Column::text(name, cells.extract::<Vec<PyBackedStr>>()?)),
        "text" => Column::coded_text(name, levels, codes()?).map_err(exception),
        "categories" => Column::categories(name, levels, codes()?).map_err(exception),
        other => Err(PyValueError::new_err(format!("there is no kind of column {other:?}"))),
    }
}

/// Each of `labels` as the library will spell it. Those that it takes for one category come out equal.
#[pyfunction]
pub fn as_categories(labels: Vec<String>) -> PyResult<Vec<String>> {
    binding::as_categories(labels).map_err(exception)
}

/// For each row of the first column of `table`, whether `missing` makes a blank of it.
#[pyfunction]
pub fn are_codes(table: &Table, missing: Vec<String>) -> PyResult<Vec<bool>> {
    let mut options = ReadOptions::default();
    options.missing = missing;
    let read = table.0.interpret(&options).map_err(exception)?;
    let is_blank = |table: &slabnet::Table, row: usize| table.columns()[0].cell(row).is_empty();
    Ok((0..read.rows()).map(|row| is_blank(&read, row) && !is_blank(&table.0, row)).collect())
}
