"""Targets that the keyword `missing` names as blanks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from slabnet import _native
from slabnet._cells import Column, as_floats, spell
from slabnet._parameters import each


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
    """The `metric` on the rows whose target the keyword `missing` does not name."""
    if missing is not None and len(y) == len(predicted):
        known = ~is_code(missing, y).reshape(len(y), -1).any(axis=1)
        y, predicted = np.asarray(y)[known], predicted[known]
        weights = weights if weights is None else np.asarray(weights)[known]
    return float(metric(y, predicted, sample_weight=weights))
