"""Simulated claims against a GLM that is told their form, and what a true monotone constraint costs."""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import TweedieRegressor

from slabnet import SlabRegressor

SEEDS = range(3)
Floats = np.ndarray[Any, np.dtype[np.float64]]


def inputs(rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Three numbers and a category that matter, and four numbers that do not."""
    X = pd.DataFrame(random.uniform(-1, 1, (rows, 7)), columns=list("abcdefg"))
    return X.assign(area=random.choice(list("PQRS"), rows))


def terms(X: pd.DataFrame) -> Floats:
    return np.column_stack([X.a, X.b, X.c**2, *(X.area == area for area in "QRS")]).astype(float)


def log_rate(X: pd.DataFrame) -> Floats:
    return terms(X) @ [0.7, -0.5, 0.6, 0.3, -0.3, 0.5]


def fitted(X: pd.DataFrame, y: Floats, exposure: Any = None, **options: Any) -> tuple[SlabRegressor, float]:
    """A model, and its CPU seconds."""
    start = time.process_time()
    return SlabRegressor(n_jobs=1, **options).fit(X, y, exposure=exposure), time.process_time() - start


def rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def claims(rows: int, frequency: float, size_share: float, seed: int) -> list[float]:
    """`size_share` of the log rate is in the size of a claim, and the rest in their number."""
    random = np.random.default_rng(seed)
    X, new, years = inputs(rows, random), inputs(2000, random), random.uniform(0.05, 1, rows)
    number = random.poisson(frequency * years * np.exp((1 - size_share) * log_rate(X)))
    y, truth = (
        random.gamma(number, 1000 * np.exp(size_share * log_rate(X))),
        1000 * frequency * np.exp(log_rate(new)),
    )
    glm = TweedieRegressor(power=1 + size_share, link="log", alpha=0, solver="newton-cholesky")
    glm.fit(terms(X), y / years, sample_weight=years)
    free, seconds = fitted(X, y, years, random_state=seed)
    held, _ = fitted(X, y, years, random_state=seed, increasing="a", decreasing="b")
    _, plain_seconds = fitted(X, y, random_state=seed, family="normal")
    rates = [glm.predict(terms(new)), free.predict(new, exposure=1), held.predict(new, exposure=1)]
    return [*(rms(np.log(rate / truth)) for rate in rates), seconds, plain_seconds]


def shaped(shape: Callable[[pd.DataFrame], Any], seed: int) -> list[float]:
    random = np.random.default_rng(seed)
    X, new = inputs(1000, random), inputs(2000, random)
    y = shape(X) + random.normal(0, 0.5, len(X))
    models = [fitted(X, y, random_state=seed, **it)[0] for it in ({}, {"increasing": "a", "decreasing": "b"})]
    return [rms(model.predict(new) - shape(new)) for model in models]


SHAPES: dict[str, Callable[[pd.DataFrame], Any]] = {
    "linear": lambda X: X.a - X.b + X.c,
    "step and bend": lambda X: np.tanh(8 * X.a) - np.sqrt(X.b + 1) + np.sin(3 * X.c),
    "interaction": lambda X: np.exp(X.a - X.b) * (0.3 + X.c**2),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("rows, frequency, share in size: error of the GLM, slabnet, monotone; CPU seconds, as normal")
    for case in [(20_000, 0.1, 0.0), (20_000, 0.1, 0.5), (3000, 3.0, 0.5)]:
        print(case, np.mean([claims(*case, seed) for seed in SEEDS], axis=0).round(3), flush=True)
    print("shape: error of slabnet, monotone")
    for name, shape in SHAPES.items():
        print(name, np.mean([shaped(shape, seed) for seed in SEEDS], axis=0).round(3), flush=True)
