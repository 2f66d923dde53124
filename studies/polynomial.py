"""The paper's experiment: f = (x1² x2² - x1² x2 + 1)² on a 201 by 201 grid over [-1, 1]².

A random fifth of the grid is kept for validation. The paper's two architectures are trained here by Adam.
"""

import argparse
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from common import Array, as_table, cpu_seconds, fit, plot, write_table

SIDE = 201
DEEP = (9,) + (3,) * 10
SHALLOW = (2048,)
# What the paper reports, in training and in validation.
REPORTED = {"11 layers": (0.0229, 0.0112), "1 layer of 2,048": (0.0441, 0.09)}


def network(layers: tuple[int, ...], epochs: int, seed: int) -> MLPRegressor:
    return MLPRegressor(hidden_layer_sizes=layers, max_iter=epochs, tol=0, alpha=0, random_state=seed)


def deep_fit(x: Array, y: Array, seed: int) -> MLPRegressor:
    """Most starts leave a layer of three units dead, so take the best of twelve short runs."""
    trials = {start: network(DEEP, 2, start).fit(x, y).loss_ for start in range(12 * seed, 12 * seed + 12)}
    return network(DEEP, 60, min(trials, key=trials.__getitem__)).fit(x, y)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    warnings.simplefilter("ignore", ConvergenceWarning)

    x1, x2 = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-1, 1, SIDE)] * 2))
    grid, truth = np.column_stack([x1, x2]), (x1**2 * x2**2 - x1**2 * x2 + 1) ** 2
    is_training = np.random.default_rng(seed).permutation(len(truth)) >= len(truth) // 5
    x, y = grid[is_training], truth[is_training]

    def slabnet(*flags: str) -> Array:
        with fit(as_table(x, y), "--seed", seed, *flags) as model:
            return model.predict(as_table(grid), "--mean-only")["prediction"].to_numpy()

    methods: dict[str, Callable[[], Array]] = {
        "11 layers": lambda: deep_fit(x, y, seed).predict(grid),
        "1 layer of 2,048": lambda: network(SHALLOW, 20, seed).fit(x, y).predict(grid),
        "random forest": lambda: RandomForestRegressor(random_state=seed).fit(x, y).predict(grid),
        "slabnet --prior paper": lambda: slabnet("--prior", "paper"),
        "slabnet": slabnet,
    }
    rows, errors = [], {}
    for name, predict in methods.items():
        start = cpu_seconds()
        errors[name] = predict() - truth
        squares = [np.mean(errors[name][part] ** 2) for part in (is_training, ~is_training)]
        rows.append((name, *squares, *REPORTED.get(name, (None, None)), cpu_seconds() - start))
    columns = ["model", "training_mse", "validation_mse", "paper_training", "paper_validation", "cpu_seconds"]
    write_table("polynomial", pd.DataFrame(rows, columns=columns))

    with plot("polynomial", panels=3, rows=2) as axes:
        panels = {"f": truth} | {
            f"log10 |error|, {name}": np.log10(abs(e) + 1e-9) for name, e in errors.items()
        }
        for axis, (title, values) in zip(axes, panels.items(), strict=True):
            low, high = (0, 9) if title == "f" else (-4, -1)
            shades = values.reshape(SIDE, SIDE)[::2, ::2]
            image = axis.imshow(shades, origin="lower", extent=(-1, 1, -1, 1), vmin=low, vmax=high)
            axis.set_title(title, fontsize=10)
            axis.figure.colorbar(image)


if __name__ == "__main__":
    main()
