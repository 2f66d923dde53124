"""Error against rows and columns for each row of Bach's table: learned neurons, sparse ones and the kernel.

Every function reads the first four columns only, so that l1 inputs have something to select. The penalty
comes from cross-validation.
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd

from common import Array, as_table, fit, plot, write_table

NOISE = 0.2
METHODS = {
    "convex l2": ["--method", "convex"],
    "convex l1": ["--method", "convex", "--input-norm", "l1"],
    "kernel": ["--method", "kernel"],
}
# Each takes four orthonormal projections of the columns.
FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "linear": lambda p: p[:, 0],
    "Lipschitz": lambda p: np.abs(np.linalg.norm(p, axis=1) - 2) * 2,
    "2 ridges": lambda p: np.sin(2 * p[:, 0]) + np.abs(p[:, 1]),
    "2 planes": lambda p: np.hypot(p[:, 0], p[:, 1]) + np.tanh(p[:, 2]) * p[:, 3],
}


def errors(function: str, rows: int, columns: int, used: int, seed: int, effort: str) -> dict[str, float]:
    """Each method's RMSE against the truth, when the projections mix the first `used` columns."""
    random = np.random.default_rng(seed)
    directions = np.linalg.qr(random.normal(size=(used, 4)))[0]
    x, new = random.normal(size=(rows, columns)), random.normal(size=(2000, columns))
    y = FUNCTIONS[function](x[:, :used] @ directions) + NOISE * random.normal(size=rows)
    truth = FUNCTIONS[function](new[:, :used] @ directions)
    found = {}
    for method, flags in METHODS.items():
        with fit(as_table(x, y), "--raw", "--effort", effort, *flags) as model:
            found[method] = float(np.sqrt(np.mean((model.predict(as_table(new)).prediction - truth) ** 2)))
    return found


def hidden_directions(seeds: range) -> None:
    """Two directions that mix all of 30 columns, with 1,000 rows."""
    runs = pd.DataFrame(errors("2 ridges", 1000, 30, 30, seed, "standard") for seed in seeds)
    write_table("convex_hidden_directions", runs.assign(ratio=runs["convex l2"] / runs["kernel"]))


def rates(seeds: range) -> None:
    sizes = [(100, 16), (300, 16), (900, 16), (300, 4), (300, 64)]
    runs = pd.DataFrame(
        {"function": name, "rows": rows, "columns": columns} | errors(name, rows, columns, 4, seed, "quick")
        for name in FUNCTIONS
        for rows, columns in sizes
        for seed in seeds
    )
    table = runs.groupby(["function", "rows", "columns"], sort=False, as_index=False).mean()
    write_table("convex_rates", table)
    with plot("convex_rates", panels=len(FUNCTIONS), rows=2) as axes:
        views = [("rows", "columns", 16), ("columns", "rows", 300)]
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
    parts = {"rates": rates, "hidden-directions": hidden_directions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts, nargs="?", default="rates")
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    parts[arguments.part](range(arguments.seeds))


if __name__ == "__main__":
    main()
