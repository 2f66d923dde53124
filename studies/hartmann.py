"""Minimising Hartmann's function of 6 inputs among 14 decoys, in 100 evaluations.

Every searcher starts from the same random points and then proposes a batch at a time. Regret is how far the
best value found lies above the true minimum.
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from common import Array, as_table, fit, plot, slabnet, write_table

INPUTS, FIRST, EVALUATIONS = 20, 20, 100
MINIMUM = -3.32237
DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
STEEPNESS = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)

Searcher = Callable[[Array, Array, int, np.random.Generator], Array]


def hartmann(x: Array) -> Array:
    return -np.exp(-(STEEPNESS * (x[:, None, :6] - CENTRES) ** 2).sum(axis=2)) @ DEPTHS


def at_random(x: Array, y: Array, count: int, random: np.random.Generator) -> Array:
    return random.random((count, INPUTS))


def by_slabnet(
    strategy: str, effort: str, x: Array, y: Array, count: int, random: np.random.Generator
) -> Array:
    seed = ("--seed", random.integers(1 << 30))
    with fit(as_table(x, y), "--effort", effort, *seed) as model:
        flags = ("--minimise", "--count", count, "--strategy", strategy, "--threads", 1, *seed)
        settings = slabnet("suggest", model.path, *flags)["settings"]
    return np.column_stack([setting["numbers"] for setting in settings])


def by_process(scales: int, x: Array, y: Array, count: int, random: np.random.Generator) -> Array:
    """A Matérn 5/2 process fitted by marginal likelihood. In a batch it takes its own mean as observed."""
    matern = Matern(np.ones(scales), (0.05, 100), nu=2.5)
    kernel = ConstantKernel(1, (0.05, 20)) * matern + WhiteKernel(1e-2, (1e-6, 1))
    y = (y - y.mean()) / y.std()
    process = GaussianProcessRegressor(kernel).fit(x, y)
    for _ in range(count):
        point = most_improving(process, x[np.argsort(y)[:5]], y.min(), random)
        x, y = np.vstack([x, point]), np.append(y, process.predict(point))
        process = GaussianProcessRegressor(process.kernel_, optimizer=None).fit(x, y)
    return x[-count:]


def most_improving(
    process: GaussianProcessRegressor, starts: Array, best: float, random: np.random.Generator
) -> Array:
    """The best of many random points and of ever smaller changes to the best so far."""
    points = np.vstack([starts, random.random((1000, INPUTS))])
    leaders = starts
    for reach in 0.3 * 0.75 ** np.arange(12):
        parents = leaders[random.integers(len(leaders), size=192)]
        changed = random.random(parents.shape) < INPUTS ** -random.random((len(parents), 1))
        points = np.vstack(
            [points, (parents + reach * changed * random.normal(size=parents.shape)).clip(0, 1)]
        )
        mean, sd = process.predict(points, return_std=True)
        z = (best - mean) / sd
        points = leaders = points[np.argsort(-sd * (z * norm.cdf(z) + norm.pdf(z)))[:8]]
    return points[:1]


def regrets(searcher: Searcher, seed: int, batch: int) -> Array:
    """The regret after each evaluation."""
    random = np.random.default_rng(seed)
    x = random.random((FIRST, INPUTS))
    while len(x) < EVALUATIONS:
        x = np.vstack([x, searcher(x, hartmann(x), min(batch, EVALUATIONS - len(x)), random)])
    return np.minimum.accumulate(hartmann(x)) - MINIMUM


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--batch", type=int, default=10)
    parser.add_argument("--effort", default="quick")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    searchers: dict[str, Searcher] = {
        "slabnet, expected improvement": partial(by_slabnet, "improvement", arguments.effort),
        "slabnet, Thompson sampling": partial(by_slabnet, "thompson", arguments.effort),
        "Gaussian process, a scale per input": partial(by_process, INPUTS),
        "Gaussian process, one scale": partial(by_process, 1),
        "random search": at_random,
    }
    rows = []
    with plot("hartmann") as (axis,):
        for name, searcher in searchers.items():
            runs = np.array([regrets(searcher, seed, arguments.batch) for seed in range(arguments.seeds)])
            last = runs[:, -1]
            rows.append((name, last.mean(), last.std(ddof=1) / len(last) ** 0.5, np.median(last)))
            axis.plot(np.arange(EVALUATIONS) + 1, runs.mean(axis=0), label=name)
        axis.set(xlabel="evaluations", ylabel="mean regret", ylim=(0, None))
        axis.legend(fontsize=7)
    columns = ["searcher", "mean_regret", "standard_error", "median_regret"]
    write_table("hartmann", pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    main()
