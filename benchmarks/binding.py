"""What the Python package adds to the library's time, for a fit and for predicting one row.

The native time is that of the library's call on a table that is already in Rust. It needs `pip install .`.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
from sklearn.datasets import make_friedman1

from slabnet import SlabRegressor, SlabWarning, _native


def tables(rows: int, columns: int) -> tuple[dict[str, Any], Any]:
    """Friedman's function in each container. A mixed one has two of text and one of dates."""
    x, y = make_friedman1(rows, columns, noise=1.0, random_state=0)
    numbers = pd.DataFrame(x).add_prefix("x")
    mixed = numbers.assign(
        x3=pd.cut(numbers.x3, 8, labels=list("abcdefgh")).astype(str),
        x4=np.datetime64("2020-01-01") + (1000 * x[:, 4]).astype(int),
        x5=np.where(x[:, 5] > 0.5, "yes", "no"),
    )
    return {
        "NumPy": x,
        "pandas, numbers": numbers,
        "pandas, mixed": mixed,
        "Polars, mixed": pl.from_pandas(mixed),
    }, y


def cpu_seconds(call: Callable[[], object], repeats: int = 1) -> float:
    """The mean CPU time of a call, over all threads."""
    start = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - start) / repeats


def time_fit(model: SlabRegressor, x: Any, y: Any) -> tuple[float, float]:
    """The time of the library's fit, and the rest: converting the table, showing progress and summing up.

    Both come from one fit, because two fits differ by more than the binding costs.
    """
    library_fit, inside = _native.fit, []

    def timed(*arguments: Any) -> Any:
        start, own_start = time.process_time(), time.thread_time()
        outcome = library_fit(*arguments)
        # The library works on threads of its own. This one only wakes to call Python back.
        inside.append(time.process_time() - start - (time.thread_time() - own_start))
        return outcome

    with mock.patch.object(_native, "fit", timed):
        whole = cpu_seconds(partial(model.fit, x, y))
    return inside[0], whole - inside[0]


def time_row(model: SlabRegressor, row: Any) -> tuple[float, float]:
    """The time of the library's prediction of one row, and that of `predict`: the best of five rounds."""
    table = model._inputs(row)
    calls = [lambda: model._model.predict(table, {}), lambda: model.predict(row)]
    native, whole = np.min([[cpu_seconds(call, 200) for call in calls] for _ in range(5)], axis=0)
    return native, whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--columns", type=int, default=20)
    parser.add_argument("--effort", default="standard")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", SlabWarning)

    print("| Input | Native fit | Added by Python | Native row | `predict` of a row | Ratio |")
    print("|---|---|---|---|---|---|")
    containers, y = tables(arguments.rows, arguments.columns)
    for name, x in containers.items():
        # The first fit of a process also imports modules.
        SlabRegressor(effort="quick").fit(x[:20], y[:20])
        model = SlabRegressor(effort=arguments.effort, n_jobs=1)
        fit, added = time_fit(model, x, y)
        native, whole = time_row(model, x[:1])
        print(
            f"| {name} | {fit:.2f} s | {1e3 * added:.0f} ms, {added / fit:.1%} "
            f"| {1e6 * native:.0f} µs | {1e6 * whole:.0f} µs | {whole / native:.1f} |"
        )


if __name__ == "__main__":
    main()
