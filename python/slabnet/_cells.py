"""One column of NumPy, pandas or Polars, in a form that the library takes."""

import datetime as dt
import sys
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from slabnet._messages import SlabError

Floats = NDArray[np.float64]

_SECOND = np.timedelta64(1, "s")
_EPOCH = np.datetime64(0, "s")
# From here on, a float cannot tell every integer from the next.
_LONG = 2.0**53
_TRUTHS = (bool, np.bool_)
_NUMBERS = (Real, Decimal, np.bool_)
_TIMES = (dt.date, dt.time, np.datetime64)
_WIDE = (nw.Int128, nw.UInt128)
_DURATIONS = (dt.timedelta, np.timedelta64)


class Column(NamedTuple):
    """Numbers, times in seconds and positions among `levels` are floats, with NaN for a blank.

    Text is either strings or such positions.
    """

    name: str
    kind: Literal["numbers", "times", "text", "categories"]
    cells: Floats | list[str]
    levels: Sequence[str] = ()
    # A model remembers that its times had a zone, or that its numbers were durations.
    unit: str = ""
    # How far ahead of UTC its times all were, in seconds, if they had a zone of one offset.
    offset: int | None = None

    def as_category(self) -> "Column":
        """Truth values are numbers with `levels`, until they are wanted as the words that a file has."""
        return self._replace(kind="categories") if self.kind == "numbers" and self.levels else self

    def written_out(self) -> "Column":
        """The same, with any text as strings."""
        if self.kind != "text" or not self.levels:
            return self
        cells = np.array([*self.levels, ""], object)[np.asarray(self.cells, np.intp)]
        return self._replace(cells=cells.tolist(), levels=())


def read_column(name: str, values: Any) -> Column:
    """A series, or anything that NumPy makes a vector of."""
    if is_pandas(values, "Categorical"):
        values = sys.modules["pandas"].Series(values)
    if is_pandas(values, "Series"):
        return _from_pandas(name, values)
    if not isinstance(values, np.ndarray) and nw.dependencies.is_into_series(values):
        return _from_narwhals(name, nw.from_native(values, series_only=True))
    array = as_array(values)
    if array.ndim != 1:
        raise SlabError(f"{name} must have one value per row, but its shape is {array.shape}")
    return from_array(name, array)


def is_pandas(value: object, type_name: str) -> bool:
    """Whether `value` is of this pandas type, without importing pandas."""
    return isinstance(value, getattr(sys.modules.get("pandas"), type_name, ()))


def as_array(values: Any) -> NDArray[Any]:
    """Like `np.asarray`, but masked cells become blank, and numbers in a list with text stay numbers."""
    if isinstance(values, np.ma.MaskedArray):
        if values.dtype.kind == "f" or (
            values.dtype.kind in "iu" and not has_long(as_floats(values.data)).any()
        ):
            return np.ma.filled(values.astype(np.float64), np.nan)
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data.astype(object))
    array = np.asarray(values)
    return np.array(values, object) if array.dtype.kind in "SU" and isinstance(values, Sequence) else array


def from_array(name: str, array: NDArray[Any]) -> Column:
    """A vector of any dtype, byte order and stride."""
    match array.dtype.kind:
        case "f":
            return Column(name, "numbers", as_floats(array))
        case "i" | "u":
            return _integers(name, as_floats(array), array.tolist)
        case "b":
            return _truths(name, as_floats(array))
        case "M":
            # Months and years are of no fixed length, so they cannot be subtracted as they are.
            moments = array.astype(np.promote_types(array.dtype, _EPOCH.dtype))
            return Column(name, "times", (moments - _EPOCH) / _SECOND)
        case "m":
            return Column(name, "numbers", array / _SECOND, unit="s")
        case "c":
            raise SlabError(f"Complex data not supported: split column {name!r} into two real ones")
    return _from_objects(name, array.tolist())


def is_blank(cell: object) -> bool:
    """Whether `cell` is None, or any library's NaN, NA or NaT."""
    if isinstance(cell, (float, np.floating, Decimal, np.datetime64, np.timedelta64)):
        return bool(cell != cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def spell(cell: object) -> str:
    """`cell` as a file would hold it."""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if is_blank(cell) else str(cell)


def as_floats(array: NDArray[Any]) -> Floats:
    """`array` as the contiguous, aligned doubles that the library reads."""
    floats = np.ascontiguousarray(array, np.float64)
    return floats if floats.flags.aligned else floats.copy()


def has_long(floats: Floats) -> NDArray[np.bool_]:
    """Along the last axis, whether any number is too large to stand for one integer."""
    return np.asarray(((floats >= _LONG) | (floats <= -_LONG)).any(axis=-1))


def _integers(name: str, floats: Floats, exact: Callable[[], list[Any]]) -> Column:
    """Long ones go as their digits, for the library to read as it would a file's."""
    if has_long(floats):
        return Column(name, "text", [spell(cell) for cell in exact()])
    return Column(name, "numbers", floats)


def _truths(name: str, cells: Floats) -> Column:
    return Column(name, "numbers", cells, ("false", "true"))


def _from_pandas(name: str, series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return from_array(name, series.to_numpy())
    if is_pandas(dtype, "CategoricalDtype"):
        levels = [spell(level) for level in dtype.categories.tolist()]
        return Column(name, "categories", as_floats(series.array.codes), levels)
    if is_pandas(dtype, "PeriodDtype"):
        return _from_pandas(name, series.dt.to_timestamp())
    if is_pandas(dtype, "DatetimeTZDtype"):
        column = _from_pandas(name, series.dt.tz_convert(None))
        return _zoned(column, _from_pandas(name, series.dt.tz_localize(None)))
    if hasattr(getattr(dtype, "pyarrow_dtype", None), "index_type"):
        # An Arrow dictionary.
        return _categories_of(name, series.tolist())
    if dtype.kind in "fiub":
        cells = as_floats(series.to_numpy(np.float64, na_value=np.nan))
        if dtype.kind in "iu":
            return _integers(name, cells, series.tolist)
        return _truths(name, cells) if dtype.kind == "b" else Column(name, "numbers", cells)
    if is_pandas(dtype, "StringDtype") and dtype.storage == "pyarrow":
        # Arrow would make a new object of every cell. A blank has the code -1.
        codes, distinct = series.array.factorize()
        if len(distinct):
            return Column(name, "text", as_floats(codes), distinct.tolist())
    return _from_objects(name, series.tolist())


def _from_narwhals(name: str, series: nw.Series[Any]) -> Column:
    dtype = series.dtype
    if isinstance(dtype, (nw.Categorical, nw.Enum)) or dtype.is_nested():
        return _categories_of(name, series.to_list())
    if dtype.is_integer():
        floats = series.cast(nw.Float64).to_numpy() if isinstance(dtype, _WIDE) else series.to_numpy()
        return _integers(name, as_floats(floats), series.to_list)
    column = from_array(name, series.to_numpy())
    if getattr(dtype, "time_zone", None):
        return _zoned(column, from_array(name, series.dt.replace_time_zone(None).to_numpy()))
    return column


def _zoned(in_utc: Column, local: Column) -> Column:
    ahead = np.round(np.subtract(local.cells, in_utc.cells))
    return _at_offsets(in_utc, np.unique(ahead[~np.isnan(ahead)]))


def _at_offsets(column: Column, offsets: Iterable[float]) -> Column:
    distinct = set(map(int, offsets))
    return column._replace(unit="UTC", offset=distinct.pop() if len(distinct) == 1 else None)


def _from_objects(name: str, cells: list[Any]) -> Column:
    types = set(map(type, cells))
    if types == {str}:
        return Column(name, "text", cells)
    cells = [cell if type(cell) is str or not is_blank(cell) else None for cell in cells]
    types = set(map(type, cells)) - {type(None)}

    def holds_only(*wanted: type) -> bool:
        return all(issubclass(found, wanted) for found in types)

    def floats(convert: Callable[[Any], Any]) -> Floats:
        return np.array([np.nan if cell is None else convert(cell) for cell in cells], np.float64)

    if holds_only(*_TRUTHS):
        return _truths(name, floats(float))
    if holds_only(*_DURATIONS):
        return Column(name, "numbers", floats(lambda cell: np.timedelta64(cell) / _SECOND), unit="s")
    if holds_only(Integral, Decimal):
        return _integers(name, floats(float), lambda: cells)
    if holds_only(*_NUMBERS):
        return Column(name, "numbers", floats(float))
    if holds_only(*_TIMES):
        column = Column(name, "times", floats(_seconds))
        offsets = [cell.utcoffset() or dt.timedelta() for cell in cells if getattr(cell, "tzinfo", None)]
        return _at_offsets(column, (offset.total_seconds() for offset in offsets)) if offsets else column
    if holds_only(str, bytes, *_NUMBERS, *_TIMES):
        return Column(name, "text", [cell if type(cell) is str else spell(cell) for cell in cells])
    return _categories_of(name, cells)


def _seconds(moment: dt.date | dt.time | np.datetime64) -> float:
    """Seconds since 1970 in UTC, which a moment without a zone is taken to be in."""
    if isinstance(moment, np.datetime64):
        return float((moment.astype("datetime64[us]") - _EPOCH) / _SECOND)
    if isinstance(moment, dt.time):
        moment = dt.datetime.combine(dt.date(1970, 1, 1), moment)
    elif not isinstance(moment, dt.datetime):
        moment = dt.datetime.combine(moment, dt.time())
    return (moment if moment.tzinfo else moment.replace(tzinfo=dt.UTC)).timestamp()


def _categories_of(name: str, cells: list[Any]) -> Column:
    codes: dict[str, int] = {}
    positions = [codes.setdefault(spell(cell), len(codes)) for cell in cells]
    return Column(name, "categories", np.array(positions, np.float64), list(codes))
