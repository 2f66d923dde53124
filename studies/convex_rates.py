"""Error against rows and columns for each row of Bach's table: learned neurons, sparse ones and the kernel.

In the table every function reads the first four columns only, so that l1 inputs have something to select.
The penalty comes from cross-validation.
"""

import argparse
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from common import Array, Fit, as_table, fit, plot, write_table

NOISE = 0.2
METHODS = {
    "l2": ["--method", "convex", "--input-norm", "l2"],
    "l1": ["--method", "convex", "--input-norm", "l1"],
    "adapted": ["--method", "convex"],
    "kernel": ["--method", "kernel", "--keep-rows"],
}
# Each takes four orthonormal projections of the columns.
Function = Callable[[Array], Array]
FUNCTIONS: dict[str, Function] = {
    "linear": lambda p: p[:, 0],
    "Lipschitz": lambda p: np.abs(np.linalg.norm(p, axis=1) - 2) * 2,
    "2 ridges": lambda p: np.sin(2 * p[:, 0]) + np.abs(p[:, 1]),
    "2 planes": lambda p: np.hypot(p[:, 0], p[:, 1]) + np.tanh(p[:, 2]) * p[:, 3],
}


class Problem(NamedTuple):
    """Training rows, and new rows with the true function's values."""

    table: pd.DataFrame
    new: pd.DataFrame
    truth: Array

    def error(self, model: Fit) -> float:
        return float(np.sqrt(np.mean((model.predict(self.new).prediction - self.truth) ** 2)))

    def errors(self, methods: list[str], *flags: object) -> dict[str, float]:
        found = {"constant": float(self.truth.std())}
        for method in methods:
            with fit(self.table, *METHODS[method], *flags) as model:
                found[method] = self.error(model)
        return found


def simulate(function: Function, rows: int, columns: int, used: int, noise: float, seed: int) -> Problem:
    """The projections mix the first `used` of the Gaussian columns."""
    random = np.random.default_rng(seed)
    directions = np.linalg.qr(random.normal(size=(used, 4)))[0]
    x, new = random.normal(size=(rows, columns)), random.normal(size=(2000, columns))
    y = function(x[:, :used] @ directions) + noise * random.normal(size=rows)
    return Problem(as_table(x, y), as_table(new), function(new[:, :used] @ directions))


def hidden_directions(seeds: range) -> None:
    """Two directions that mix all of 30 columns, with 1,000 rows and every flag at its default."""
    runs = pd.DataFrame(
        {"noise": noise, "seed": seed}
        | simulate(lambda p: np.abs(p[:, 0]) + np.tanh(2 * p[:, 1]), 1000, 30, 30, noise, seed).errors(
            ["l2", "adapted", "kernel"]
        )
        for noise in (0.1, 0.3, 0.5)
        for seed in seeds
    )
    ratios = {f"{method}_ratio": runs[method] / runs["kernel"] for method in ("l2", "adapted")}
    write_table("convex_hidden_directions", runs.assign(**ratios))


def search(seeds: range) -> None:
    """Whether the search is what fails on the Lipschitz function with few rows.

    A network on the four true columns is also one on all of them, with the same objective. If the search on
    all finds a lower objective and yet predicts worse, a better search would not lead to that network.
    """
    runs = []
    for (norm, rows, columns), seed in product([("l2", 1000, 16), ("l1", 3000, 64)], seeds):
        problem = simulate(FUNCTIONS["Lipschitz"], rows, columns, 4, NOISE, seed)
        for penalty, given in product((0.003, 0.001), (4, columns)):
            table = problem.table.drop(columns=problem.new.columns[given:])
            with fit(table, *METHODS[norm], "--raw", "--effort", "quick", "--penalty", penalty) as model:
                runs.append((norm, rows, penalty, given, model.summary["objective"], problem.error(model)))
    keys = ["norm", "rows", "penalty", "columns"]
    found = pd.DataFrame(runs, columns=[*keys, "objective", "error"])
    write_table("convex_search", found.groupby(keys, as_index=False, sort=False).mean())


def rates(seeds: range) -> None:
    sizes = [(300, 16), (1000, 16), (3000, 16), (9000, 16), (3000, 4), (3000, 64)]
    runs = pd.DataFrame(
        {"function": name, "rows": rows, "columns": columns}
        | simulate(function, rows, columns, 4, NOISE, seed).errors(
            list(METHODS), "--raw", "--effort", "quick"
        )
        for name, function in FUNCTIONS.items()
        for rows, columns in sizes
        for seed in seeds
    )
    table = runs.groupby(["function", "rows", "columns"], sort=False, as_index=False).mean()
    write_table("convex_rates", table)
    with plot("convex_rates", panels=len(FUNCTIONS), rows=2) as axes:
        views = [("rows", "columns", 16), ("columns", "rows", 3000)]
        for axis, (name, (varied, held, value)) in zip(
            axes, [(name, view) for view in views for name in FUNCTIONS], strict=True
        ):
            part = table[(table.function == name) & (table[held] == value)].sort_values(varied)
            part.plot(
                x=varied,
                y=list(METHODS),
                ax=axis,
                loglog=True,
                marker="o",
                ylabel="RMSE",
                title=f"{name}, {value} {held}",
            )


def main() -> None:
    parts = {"rates": rates, "hidden-directions": hidden_directions, "search": search}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts, nargs="?", default="rates")
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    parts[arguments.part](range(arguments.seeds))


if __name__ == "__main__":
    main()
