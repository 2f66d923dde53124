"""A whole table of NumPy, pandas, Polars or Arrow, behind one interface."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from slabnet._cells import Column, as_array, from_array, is_pandas, read_column


class Frame(NamedTuple):
    """A table whose columns are converted only when they are asked for."""

    names: list[str] | None
    rows: int
    width: int
    # Takes a position, and the name to give that column.
    column: Callable[[int, str], Column]


def read_frame(table: Any) -> Frame:
    """A data frame, a dict of columns, a structured array, or anything that NumPy makes a matrix of."""
    if isinstance(table, np.ndarray) and table.dtype.names:
        return _of_columns(table.dtype.names, [table[name] for name in table.dtype.names])
    if is_pandas(table, "DataFrame"):
        return _of_pandas(table)
    if hasattr(table, "toarray"):
        raise ValueError("sparse matrices are not supported; pass X.toarray(), or categories as they are")
    if isinstance(table, Mapping):
        return _of_columns(table.keys(), list(table.values()))
    if not isinstance(table, np.ndarray):
        frame = nw.from_native(table, pass_through=True)
        if isinstance(frame, nw.LazyFrame):
            raise ValueError("a lazy frame has no rows yet; collect it first")
        if isinstance(frame, nw.DataFrame):
            return _of_columns(frame.columns, [series.to_native() for series in frame.iter_columns()])
    return _of_matrix(None, as_array(table))


def _names(labels: Iterable[object]) -> list[str] | None:
    """As in scikit-learn, columns that are only numbered have no names."""
    labels = list(labels)
    return list(map(str, labels)) if any(isinstance(label, str) for label in labels) else None


def _of_pandas(frame: Any) -> Frame:
    labels = frame.columns.tolist()
    if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in frame.dtypes.tolist()):
        # Making a series of each column would take longer than predicting a row.
        return _of_matrix(_names(labels), frame.to_numpy(np.float64))
    return _of_columns(labels, [series for _, series in frame.items()])


def _of_columns(labels: Iterable[object], columns: list[Any]) -> Frame:
    rows = len(columns[0]) if columns else 0
    return Frame(_names(labels), rows, len(columns), lambda at, name: read_column(name, columns[at]))


def _of_matrix(names: list[str] | None, matrix: NDArray[Any]) -> Frame:
    if matrix.ndim != 2:
        raise ValueError(
            f"Expected a table of rows and columns, but its shape is {matrix.shape}. Reshape your data with "
            "reshape(-1, 1) if it is one column, or with reshape(1, -1) if it is one row"
        )
    rows, width = matrix.shape
    return Frame(names, rows, width, lambda at, name: from_array(name, matrix[:, at]))
