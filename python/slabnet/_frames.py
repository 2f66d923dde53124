"""A whole table of NumPy, pandas, Polars or Arrow, behind one interface."""

import math
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from slabnet._cells import Column, as_array, as_floats, from_array, has_long, is_pandas, read_column
from slabnet._messages import SlabError
from slabnet._native import MOST_CELLS

# Any mix of these has a NumPy type that holds them all.
_PLAIN = {nw.Float64, nw.Float32, nw.Int64, nw.Int32, nw.Int16, nw.Int8, nw.UInt32, nw.UInt16, nw.UInt8}
# For so few, an object for each cell costs less than a pandas series for each column.
_FEW_ROWS = 32


class Frame(NamedTuple):
    """A table whose columns are converted only when they are asked for."""

    names: list[str] | None
    rows: int
    width: int
    # Takes a position, and the name to give that column.
    column: Callable[[int, str], Column]


def read_frame(table: Any) -> Frame:
    """A data frame, a dict of columns, a structured array, or a matrix, sparse or not."""
    if isinstance(table, np.ndarray) and table.dtype.names:
        return _of_columns(table.dtype.names, [table[name] for name in table.dtype.names])
    if is_pandas(table, "DataFrame"):
        return _of_pandas(table)
    if hasattr(table, "toarray"):
        return _of_sparse(table)
    if isinstance(table, Mapping):
        return _of_columns(table.keys(), list(table.values()))
    if not isinstance(table, np.ndarray):
        frame = nw.from_native(table, pass_through=True)
        if frame is table and hasattr(table, "__arrow_c_stream__") and "pyarrow" in sys.modules:
            # A record batch, a reader of them, or another library's table. NumPy would drop its names.
            with suppress(TypeError, ValueError):
                frame = nw.from_native(sys.modules["pyarrow"].table(table))
        if isinstance(frame, nw.LazyFrame):
            raise SlabError("a lazy frame has no rows yet; collect it first")
        if isinstance(frame, nw.DataFrame):
            return _of_narwhals(frame)
    return _of_matrix(as_array(table))


def _names(labels: Iterable[object]) -> list[str] | None:
    """As in scikit-learn, columns that are only numbered have no names."""
    labels = list(labels)
    return list(map(str, labels)) if any(isinstance(label, str) for label in labels) else None


def _of_pandas(frame: Any) -> Frame:
    dtypes = frame.dtypes.tolist()
    plain = [at for at, dtype in enumerate(dtypes) if isinstance(dtype, np.dtype) and dtype.kind in "fiu"]
    is_mixed = len(plain) < len(dtypes)
    objects = frame.to_numpy(object) if is_mixed and len(frame) <= _FEW_ROWS else None
    if objects is None:
        block = (frame.take(plain, axis=1) if is_mixed else frame).to_numpy(np.float64)
    else:
        block = objects[:, plain]

    def series(at: int) -> Any:
        if objects is not None and (is_pandas(dtypes[at], "StringDtype") or dtypes[at] == np.object_):
            return objects[:, at]
        return frame.iloc[:, at]

    return Frame(_names(frame.columns.tolist()), len(frame), len(dtypes), _from_block(plain, block, series))


def _of_narwhals(frame: nw.DataFrame[Any]) -> Frame:
    names = frame.columns
    plain = [at for at, dtype in enumerate(frame.schema.values()) if type(dtype) in _PLAIN]
    block = frame[:, plain].to_numpy() if plain else np.empty((0, 0))
    column = _from_block(plain, block, lambda at: frame.get_column(names[at]).to_native())
    return Frame(_names(names), len(frame), len(names), column)


def _from_block(
    plain: Iterable[int], block: NDArray[Any], series: Callable[[int], Any]
) -> Callable[[int, str], Column]:
    """Plain numbers come in one block, because a series for each would take longer than predicting a row."""
    floats = as_floats(block.T)
    # A column of long integers is read again from its own type.
    numbers = {
        at: cells for at, cells, is_long in zip(plain, floats, has_long(floats), strict=True) if not is_long
    }
    return lambda at, name: (
        Column(name, "numbers", numbers[at]) if at in numbers else read_column(name, series(at))
    )


def _of_columns(labels: Iterable[object], columns: list[Any]) -> Frame:
    rows = len(columns[0]) if columns else 0
    return Frame(_names(labels), rows, len(columns), lambda at, name: read_column(name, columns[at]))


def _of_sparse(matrix: Any) -> Frame:
    """The library holds every cell, so a sparse matrix saves no memory."""
    if (cells := math.prod(map(int, matrix.shape))) > MOST_CELLS:
        shape = " × ".join(f"{side:,}" for side in matrix.shape)
        raise SlabError(
            f"this sparse table of {shape} would take {8 * cells / 1e9:,.1f} GB with its zeros, and the "
            f"limit is {MOST_CELLS:,} cells; pass categories as they are, without one-hot encoding, or use "
            "fewer rows or columns at a time"
        )
    return _of_matrix(matrix.toarray(order="F"))


def _of_matrix(matrix: NDArray[Any]) -> Frame:
    if matrix.ndim != 2:
        raise SlabError(
            f"Expected a table of rows and columns, but its shape is {matrix.shape}. Reshape your data with "
            "reshape(-1, 1) if it is one column, or with reshape(1, -1) if it is one row"
        )
    rows, width = matrix.shape
    if matrix.dtype.kind in "fiu":
        numbers = as_floats(matrix.T)
        if matrix.dtype.kind == "f" or not has_long(numbers).any():
            return Frame(None, rows, width, lambda at, name: Column(name, "numbers", numbers[at]))
    return Frame(None, rows, width, lambda at, name: from_array(name, matrix[:, at]))
