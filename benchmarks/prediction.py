"""The time to predict from Python on one thread, beside CatBoost and LightGBM at their defaults.

It needs `pip install .`. Each table's rows are repeated to make up the batch.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd

from datasets import DEFAULT_DATA, Split, real_tables
from slabnet import SlabRegressor, SlabWarning

BATCH = 100_000


def best_seconds(call: Callable[[], object], repeats: int) -> float:
    """The mean CPU time of a call, in the best of three rounds."""
    rounds = []
    for _ in range(3):
        start = time.process_time()
        for _ in range(repeats):
            call()
        rounds.append((time.process_time() - start) / repeats)
    return min(rounds)


def predictors(split: Split) -> dict[str, Callable[[Any], Any]]:
    x = split.train.to_numpy(float)
    trees = catboost.CatBoostRegressor(verbose=0, thread_count=1, allow_writing_files=False).fit(x, split.y)
    model = SlabRegressor(n_jobs=1).fit(x, split.y)
    return {
        "CatBoost": partial(trees.predict, thread_count=1),
        "LightGBM": lightgbm.LGBMRegressor(verbose=-1, n_jobs=1).fit(x, split.y).predict,
        "slabnet": model.predict,
        "compact": model.compact(x).predict,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", default=["concrete", "kin8nm", "power", "cpu_act"])
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", SlabWarning)
    warnings.filterwarnings("ignore", "X does not have valid feature names")
    lines = []
    for name in arguments.tables:
        split = real_tables(arguments.data)[name].split(0)
        test = split.test.to_numpy(float)
        batch = np.resize(test, (BATCH, test.shape[1]))
        for tool, predict in predictors(split).items():
            error = np.sqrt(np.mean((predict(test) - split.y_test) ** 2))
            times = best_seconds(partial(predict, batch), 1), best_seconds(partial(predict, test[:1]), 200)
            lines.append((name, tool, error, 1e3 * times[0], 1e6 * times[1]))
    table = pd.DataFrame(lines, columns=["table", "tool", "rmse", "batch_ms", "row_us"]).set_index(
        ["tool", "table"]
    )
    ratios = np.log(table.div(table.loc["CatBoost"], level="table")).groupby("tool", sort=False).mean()
    print(table.swaplevel().to_string(float_format="{:.4g}".format))
    print("\nAs a share of CatBoost's, in the geometric mean:", np.exp(ratios).round(2).to_string(), sep="\n")


if __name__ == "__main__":
    main()
