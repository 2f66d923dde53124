"""What convex networks can represent: Barron's rate, Lipschitz functions, and a few neurons by each norm."""

import argparse
from typing import Any

import numpy as np
import pandas as pd

from common import Array, as_table, fit, plot, write_table


def neurons(count: int, columns: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Random neurons of norm one, and outer weights whose sizes sum to one."""
    inner = random.normal(size=(columns + 1, count))
    return inner / np.linalg.norm(inner, axis=0), random.choice([-1.0, 1.0], count) / count


def outputs(x: Array, inner: Array, outer: Array) -> Array:
    values: Array = np.maximum(x @ inner[:-1] + inner[-1], 0) @ outer
    return values


def training_rmse(x: Array, y: Array, radius: float, *flags: object) -> float:
    """The radius form's objective is half the mean squared error."""
    with fit(
        as_table(x, y), "--method", "convex", "--raw", "--effort", "quick", "--radius", radius, *flags
    ) as model:
        return float(np.sqrt(2 * model.summary["objective"]))


def barron(seed: int) -> list[dict[str, Any]]:
    """Error against k, for a function of 200 neurons whose variation norm is at most one."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(500, 10))
    y = outputs(x, *neurons(200, 10, random))
    steps = ["harmonic", "line-search", "refit"]
    return [
        {"neurons": k} | {kind: training_rmse(x, y, 1, "--steps", kind, "--features", k) for kind in steps}
        for k in [4, 8, 16, 32, 64]
    ]


def lipschitz(seed: int) -> list[dict[str, Any]]:
    """Error against the radius, for the distance to a set of points with structure at many scales."""
    random = np.random.default_rng(seed)
    found: dict[str, list[float]] = {}
    radii = [1, 4, 16, 64]
    for columns in [1, 2, 8]:
        x = random.uniform(-1, 1, size=(400, columns))
        points = random.uniform(-1, 1, size=(30, columns))
        y = np.linalg.norm(x[:, None] - points, axis=2).min(axis=1)
        found[f"d = {columns}"] = [training_rmse(x, y, radius) for radius in radii]
    return [
        {"radius": radius} | {name: errors[at] for name, errors in found.items()}
        for at, radius in enumerate(radii)
    ]


def few_neurons(seed: int) -> list[dict[str, Any]]:
    """Test error against the rows, over the sd of a network of k neurons in 20 columns, with 10% noise."""
    random = np.random.default_rng(seed)
    networks, new = {k: neurons(k, 20, random) for k in [1, 5]}, random.normal(size=(2000, 20))
    table = []
    for rows in [100, 300, 900]:
        x, line = random.normal(size=(rows, 20)), {"rows": float(rows)}
        for k, network in networks.items():
            truth = outputs(new, *network)
            y = outputs(x, *network) + 0.1 * truth.std() * random.normal(size=rows)
            for norm, method in [("γ₁", ["convex"]), ("γ₂", ["kernel", "--keep-rows"])]:
                with fit(
                    as_table(x, y), "--method", *method, "--input-norm", "l2", "--raw", "--effort", "quick"
                ) as model:
                    error = model.predict(as_table(new)).prediction - truth
                line[f"{norm}, k = {k}"] = np.sqrt(np.mean(error**2)) / truth.std()
        table.append(line)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    seeds = range(parser.parse_args().seeds)
    with plot("convex_approximation", panels=3) as axes:
        for axis, study in zip(axes, [barron, lipschitz, few_neurons], strict=True):
            runs = pd.DataFrame(line for seed in seeds for line in study(seed))
            table = runs.groupby(runs.columns[0]).mean()
            write_table(f"convex_{study.__name__}", table.reset_index())
            slopes = np.polyfit(np.log(table.index), np.log(table), 1)[0]
            print(
                "log-log slopes:", dict(zip(table.columns, slopes.round(2).tolist(), strict=True)), end="\n\n"
            )
            table.plot(
                ax=axis, loglog=True, marker="o", ylabel="RMSE", title=study.__name__.replace("_", " ")
            )


if __name__ == "__main__":
    main()
