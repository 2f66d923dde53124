"""Targets that the keyword `missing` names as blanks."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from slabnet._cells import spell
from slabnet._parameters import each


def is_code(missing: Any, values: Any) -> Any:
    """For each of the `values`, whether the keyword `missing` names it as a blank."""
    values, codes = (
        np.asarray(values),
        {spell(code) for code in each(missing)} if missing is not None else set(),
    )
    codes |= {part.strip() for code in codes for part in code.split(",")}
    if values.dtype.kind not in "iuf":
        return np.vectorize(lambda value: spell(value) in codes, [bool])(values)
    found = np.zeros(values.shape, bool)
    for code in codes:
        with suppress(ValueError):
            found |= values == float(code)
    return found


def known_score(metric: Callable[..., Any], missing: Any, y: Any, predicted: Any, weights: Any) -> float:
    """The `metric` on the rows whose target the keyword `missing` does not name."""
    if missing is not None and len(y) == len(predicted):
        known = ~is_code(missing, y).reshape(len(y), -1).any(axis=1)
        y, predicted = np.asarray(y)[known], predicted[known]
        weights = weights if weights is None else np.asarray(weights)[known]
    return float(metric(y, predicted, sample_weight=weights))
