"""Minimising Branin's function, and Hartmann's of 6 inputs, alone and among 14 decoys.

Every searcher starts from the same random points and then proposes a batch at a time. Regret is how far the
best value found lies above the true minimum.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from common import Array, as_table, fit, plot, slabnet, write_table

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


def branin(x: Array) -> Array:
    a, b = 15 * x[:, 0] - 5, 15 * x[:, 1]
    valley = b - 5.1 * (a / (2 * np.pi)) ** 2 + 5 * a / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


@dataclass
class Problem:
    """A function on the unit box, and how it is searched."""

    function: Callable[[Array], Array]
    minimum: float
    inputs: int
    first: int
    batch: int
    batches: int


PROBLEMS = {
    "Branin": Problem(branin, 0.397887, inputs=2, first=12, batch=3, batches=6),
    "Hartmann": Problem(hartmann, -3.32237, inputs=6, first=20, batch=5, batches=8),
    "Hartmann with decoys": Problem(hartmann, -3.32237, inputs=20, first=20, batch=10, batches=8),
}


def at_random(x: Array, y: Array, count: int, random: np.random.Generator) -> Array:
    return random.random((count, x.shape[1]))


def by_slabnet(
    strategy: str, effort: str, x: Array, y: Array, count: int, random: np.random.Generator
) -> Array:
    seed = ("--seed", random.integers(1 << 30))
    with fit(as_table(x, y), "--effort", effort, *seed) as model:
        flags = ("--minimise", "--count", count, "--strategy", strategy, "--threads", 1, *seed)
        bounds = [f"--bounds={name}=0:1" for name in as_table(x)]
        tried = model.path.with_name("train.csv")
        settings = slabnet("suggest", model.path, "--tried", tried, *flags, *bounds)["settings"]
    return np.column_stack([setting["numbers"] for setting in settings])


def by_process(x: Array, y: Array, count: int, random: np.random.Generator) -> Array:
    """A Matérn 5/2 process with a length scale per input. In a batch it takes its own mean as observed."""
    matern = Matern(np.ones(x.shape[1]), (0.05, 100), nu=2.5)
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
    points = np.vstack([starts, random.random((1000, starts.shape[1]))])
    leaders = starts
    for reach in 0.3 * 0.75 ** np.arange(12):
        parents = leaders[random.integers(len(leaders), size=192)]
        changed = random.random(parents.shape) < starts.shape[1] ** -random.random((len(parents), 1))
        points = np.vstack(
            [points, (parents + reach * changed * random.normal(size=parents.shape)).clip(0, 1)]
        )
        mean, sd = process.predict(points, return_std=True)
        z = (best - mean) / sd
        points = leaders = points[np.argsort(-sd * (z * norm.cdf(z) + norm.pdf(z)))[:8]]
    return points[:1]


def regrets(problem: Problem, searcher: Searcher, seed: int) -> Array:
    """The regret after each evaluation."""
    random = np.random.default_rng(seed)
    x = random.random((problem.first, problem.inputs))
    for _ in range(problem.batches):
        x = np.vstack([x, searcher(x, problem.function(x), problem.batch, random)])
    return np.minimum.accumulate(problem.function(x)) - problem.minimum


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--effort", default="quick")
    parser.add_argument("--strategy", default="improvement")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    searchers: dict[str, Searcher] = {
        "slabnet": partial(by_slabnet, arguments.strategy, arguments.effort),
        "Gaussian process": by_process,
        "random search": at_random,
    }
    rows = []
    with plot("hartmann", len(PROBLEMS)) as axes:
        for axis, (title, problem) in zip(axes, PROBLEMS.items(), strict=True):
            for name, searcher in searchers.items():
                runs = np.array([regrets(problem, searcher, seed) for seed in range(arguments.seeds)])
                last = runs[:, -1]
                rows.append((title, name, last.mean(), last.std(ddof=1) / len(last) ** 0.5, np.median(last)))
                axis.semilogy(np.arange(runs.shape[1]) + 1, runs.mean(axis=0), label=name)
            axis.set(title=title, xlabel="evaluations", ylabel="mean regret")
        axes[0].legend(fontsize=7)
    columns = ["problem", "searcher", "mean_regret", "standard_error", "median_regret"]
    write_table("hartmann", pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    main()
