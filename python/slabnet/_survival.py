"""Survival curves as functions of time, which is scikit-survival's form."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from slabnet._cells import Floats


def survival_functions(rows: int, predict: Callable[[tuple[float, ...]], Floats]) -> NDArray[np.object_]:
    """A function for each row. `predict` gives all rows at some times, in the shape (rows, times)."""
    # Callers ask one row after another for the same times.
    predict = lru_cache(maxsize=32)(predict)

    def of_row(row: int, times: ArrayLike) -> Floats:
        at = np.asarray(times, np.float64)
        return predict(tuple(at.flat))[row].reshape(at.shape).copy()

    return np.array([partial(of_row, row) for row in range(rows)], object)
