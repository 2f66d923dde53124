"""The CPU time to fit and to predict on one thread, beside CatBoost at its defaults in the same run.

It needs `pip install .`, and takes the tables of suite.py. Their test rows are repeated to make up the batch.
"""

import argparse
import os
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

from arena import error
from datasets import DEFAULT_DATA, Split
from peers import for_catboost
from slabnet import SlabClassifier, SlabRegressor, SlabWarning
from suite import labelled, load, tables, task_flags

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from studies.common import command, fit, write_table

BATCH = 100_000
ROW_REPEATS = 100
EXPLAINED = 100


def cpu_time(call: Callable[[], object], repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - start) / repeats


def serve(split: Split, model: Any, test: pd.DataFrame, **keywords: int) -> np.ndarray:
    """A model's error, and its times for the batch and for one row."""
    predict = partial(model.predict_proba if split.classes else model.predict, **keywords)
    names = [f"p_{label}" for label in range(split.classes)] or ["prediction"]
    found = pd.DataFrame(predict(test), columns=names)
    batch, row = test.iloc[np.arange(BATCH) % len(test)], test[:1]
    seconds = cpu_time(partial(predict, batch)), cpu_time(partial(predict, row), ROW_REPEATS)
    return np.array([error(split, found), *seconds])


def run(table: dict[str, Any]) -> dict[str, Any]:
    warnings.simplefilter("ignore", SlabWarning)
    split = load(table)
    trees, train, test = for_catboost(split)
    seconds = cpu_time(partial(trees.fit, train, split.y))
    peer = serve(split, trees, test, thread_count=1)

    line = {"table": table["name"], "catboost_seconds": seconds}
    for effort in ("standard", "quick"):
        with fit(labelled(split.train, split.y), *task_flags(split), "--effort", effort) as saved:
            line[f"{effort}_fit"] = saved.seconds / seconds
            line[f"{effort}_error"] = (
                error(split, saved.predict(labelled(split.test, split.y_test))) / peer[0]
            )
    model = (SlabClassifier if split.classes else SlabRegressor)(n_jobs=1)
    line["python_fit"] = cpu_time(partial(model.fit, split.train, split.y)) / seconds
    for name, own in {"whole": model, "compact": model.compact(split.train)}.items():
        ratios = serve(split, own, split.test) / peer
        line |= {f"{name}_{key}": it for key, it in zip(("error", "batch", "row"), ratios, strict=True)}
    rows = split.test[:EXPLAINED]
    return line | {"explain_ms": 1e3 * cpu_time(partial(model.explain, rows)) / len(rows)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=3, help="take one table in so many")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    arguments = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", SLABNET=command())
    with ProcessPoolExecutor(arguments.workers, get_context("spawn")) as pool:
        lines = pd.DataFrame(pool.map(run, tables(arguments.data)[:: arguments.every])).set_index("table")
    lines.loc["median"], lines.loc["geometric mean"] = lines.median(), gmean(lines)
    print("As a share of CatBoost's, but for the first and the last column.")
    write_table("speed", lines.reset_index())


if __name__ == "__main__":
    main()
