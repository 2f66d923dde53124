"""Targets that are blank, or that the keyword `missing` names as blanks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slabnet import _native
from slabnet._cells import Column, as_array, as_floats, is_blank, spell
from slabnet._parameters import each


def is_filled(values: NDArray[Any]) -> NDArray[np.bool_]:
    """For each of the `values`, whether it is not blank."""
    if values.dtype != object:
        return np.asarray(values == values)
    return np.array([not is_blank(value) for value in values.flat], bool).reshape(values.shape)


def is_code(missing: Any, values: Any) -> Any:
    """For each of the `values`, whether the keyword `missing` names it as a blank."""
    values = np.asarray(values)
    if missing is None or values.size == 0:
        return np.zeros(values.shape, bool)
    if values.dtype.kind in "iuf":
        column = Column("y", "numbers", as_floats(values.ravel()))
    else:
        labels = [spell(value) for value in values.ravel()]
        column = Column("y", "categories", np.arange(len(labels), dtype=float), labels)
    found = _native.are_codes(_native.Table([column]), [spell(code) for code in each(missing)])
    return np.reshape(found, values.shape)


def known_score(metric: Callable[..., Any], missing: Any, y: Any, predicted: Any, weights: Any) -> float:
    """The `metric` on the rows that a fit would take: those with no target that is blank or `missing`."""
    cells = as_array(y)
    if len(cells) == len(predicted):
        unknown = ~is_filled(cells) | is_code(missing, cells)
        if not (known := ~unknown.reshape(len(cells), -1).any(axis=1)).all():
            # Blanks may have made objects of numbers, which scikit-learn's metrics refuse.
            y, predicted = np.array(cells[known].tolist()), predicted[known]
            weights = weights if weights is None else np.asarray(weights)[known]
    return float(metric(y, predicted, sample_weight=weights))
