"""slabnet and its peers on the same splits of real tables: error, density, coverage and CPU time.

The first method is compared with each of the others. Peers' scores are cached, but a ratio of times uses
only fits of this run, so `--timed` says how many splits of each table to fit afresh in any case.
"""

import argparse
import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from datasets import DEFAULT_DATA, RealTable, Split, real_tables
from peers import PEERS, SLOW_PEERS, Score, run_peer

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from studies.common import TARGET, command, fit

CACHE = Path(__file__).with_name("cache") / "peers.jsonl"
EFFORTS = ("quick", "standard", "thorough")
SMALL_ROWS = 2000
LARGE_ROWS = 15_000

Job = tuple[str, RealTable, int]


def run_slabnet(effort: str, split: Split) -> Score:
    """Like its peers, slabnet is told whether the target is a class, and nothing else."""
    family = ["--family", "class"] if split.classes else []
    with fit(split.train.assign(**{TARGET: split.y}), "--effort", effort, *family) as model:
        found = model.score(split.test.assign(**{TARGET: split.y_test}))
        if split.classes:
            return Score(found["log_loss"], seconds=model.seconds)
        coverage = found["coverage_90"]
        if model.summary["family"] == "count":
            coverage = randomised_coverage(model.predict(split.test, "--samples", 400), split.y_test)
    return Score(found["rmse"], found["log_likelihood"], coverage, model.seconds)


def randomised_coverage(predictions: pd.DataFrame, y: np.ndarray) -> float:
    """The share of rows whose rank among their samples, with ties broken at random, is in the middle 90%."""
    samples = predictions.filter(like="sample").to_numpy().T
    level = (samples < y).mean(axis=0) + np.random.default_rng(0).random(len(y)) * (samples == y).mean(axis=0)
    return float(np.mean(np.abs(level - 0.5) <= 0.45))


def run(job: Job) -> dict[str, Any]:
    method, table, index = job
    score = (run_slabnet if method in EFFORTS else run_peer)(method, table.split(index))
    return {"method": method, "table": table.name, "split": index, **asdict(score)}


def plan(arguments: argparse.Namespace) -> list[Job]:
    tables = real_tables(arguments.data)
    names = {"all": list(tables), "uci": [name for name, table in tables.items() if table.published_splits]}
    jobs = []
    for name in (name for word in arguments.tables for name in names.get(word, [word])):
        table = tables[name]
        is_small = table.rows <= SMALL_ROWS and table.columns <= 30
        is_large = table.rows > LARGE_ROWS or table.columns > 400
        splits = min(table.splits, arguments.large_splits if is_large else arguments.splits)
        for method in arguments.methods:
            if method not in SLOW_PEERS or (is_small and not table.has_classes):
                jobs += [(method, table, index) for index in range(splits)]
    return jobs


def measure(jobs: list[Job], timed: int, workers: int) -> pd.DataFrame:
    """One line per job. A cached line has no time."""
    CACHE.parent.mkdir(exist_ok=True)
    CACHE.touch()
    cached = {(row["method"], row["table"], row["split"]): row for row in map(json.loads, CACHE.open())}
    lines, fresh = [], []
    for method, table, index in jobs:
        if index >= timed and (method, table.name, index) in cached:
            lines.append(cached[method, table.name, index] | {"seconds": np.nan})
        else:
            fresh.append((method, table, index))
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", SLABNET=command())
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool, CACHE.open("a", buffering=1) as cache:
        for line in pool.map(run, fresh):
            lines.append(line)
            print(json.dumps(line), file=sys.stderr if line["method"] in EFFORTS else cache)
    return pd.DataFrame(lines)


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values.dropna()).mean()))


def report(lines: pd.DataFrame, methods: list[str]) -> None:
    means = lines.groupby(["table", "method"], sort=False).mean().drop(columns="split").unstack()
    means = means.reindex(lines["table"].drop_duplicates())
    for figure in ("error", "log_likelihood", "coverage", "seconds"):
        shown = means[figure].reindex(columns=methods).dropna(how="all").dropna(axis=1, how="all")
        print(f"{figure}\n{shown.to_string(float_format='{:.4g}'.format, na_rep='')}\n")
    for other in methods[1:]:
        errors = (means["error"][methods[0]] / means["error"][other]).dropna()
        times = means["seconds"][methods[0]] / means["seconds"][other]
        print(
            f"{methods[0]} / {other}: error {geometric_mean(errors):.3f} as a geometric mean, "
            f"{errors.median():.3f} as a median, {errors.max():.3f} at worst ({errors.idxmax()}); "
            f"better on {(errors < 1).sum()} of {len(errors)}; "
            f"CPU time {geometric_mean(times):.2f} on the {times.count()} timed"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    methods = [*EFFORTS, *PEERS]
    parser.add_argument("--methods", nargs="+", choices=methods, default=["standard", "catboost", "lightgbm"])
    parser.add_argument("--tables", nargs="+", default=["all"], help="names, `uci` or `all`")
    parser.add_argument("--splits", type=int, default=3, help="the most splits of a table")
    parser.add_argument("--large-splits", type=int, default=1, help="the same, for long or wide tables")
    parser.add_argument("--timed", type=int, default=1, help="splits on which peers ignore the cache")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    arguments = parser.parse_args()
    report(measure(plan(arguments), arguments.timed, arguments.workers), arguments.methods)


if __name__ == "__main__":
    main()
