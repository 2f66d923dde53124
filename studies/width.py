"""The posterior of the width N, for functions that the narrowest network cannot draw.

With one column and one hidden layer there are 12N units. No weight passes 1, so each adds at most 1 to the
slope, and to its total change. The noise is N(0, 1), and x is uniform on [0, 1].
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from common import Array, as_table, fit, write_table

SIZES = (250, 2000, 16000)
FLAGS = ("--prior", "paper", "--raw", "--noise", 1, "--depth", 1, "--effort", "quick")
FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "x": lambda x: x,
    "30x": lambda x: 30 * x,
    "60x": lambda x: 60 * x,
    "sin 2πx": lambda x: np.sin(2 * np.pi * x),
}


def measure(name: str, rows: int, seed: int) -> dict[str, Any]:
    random = np.random.default_rng([seed, rows])
    x, grid = random.random((rows, 1)), np.linspace(0, 1, 200)[:, None]
    table = as_table(x, FUNCTIONS[name](x[:, 0]) + random.normal(size=rows))
    record: dict[str, Any] = {"function": name, "rows": rows}
    for field, flags in (("error_at_1", ("--width-multiplier", 1)), ("error", ())):
        with fit(table, *FLAGS, *flags, "--seed", seed) as model:
            found = model.predict(as_table(grid))
        misses = found["prediction"] - FUNCTIONS[name](grid[:, 0])
        record[field] = np.sqrt(np.mean(misses**2 + found["sd_model"] ** 2))
    width = model.summary["width_posterior"]
    return record | {"N": width["mean"], "N_5": width["lower"], "N_95": width["upper"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4, help="tables of each size")
    seeds = range(parser.parse_args().seeds)
    runs = pd.DataFrame(measure(name, rows, seed) for name in FUNCTIONS for rows in SIZES for seed in seeds)
    groups = runs.groupby(["function", "rows"], sort=False)
    write_table("width", groups.mean().assign(N_standard_error=groups["N"].sem()).reset_index())


if __name__ == "__main__":
    main()
