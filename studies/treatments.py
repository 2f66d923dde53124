"""The error and coverage of `contrast --rows` where an effect varies, beside a Bayesian causal forest."""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
import stochtree

from common import Array, as_table, fit, slabnet, write_table

ROWS = 1000
EFFECTS: dict[str, Callable[[Array], Array]] = {
    "constant": lambda x: np.full(len(x), 0.5),
    "linear": lambda x: 0.5 + 0.5 * x[:, 2],
    "subgroup": lambda x: 1.0 * (x[:, 3] > 0.5),
    "interaction": lambda x: 0.5 + np.tanh(x[:, 2] * x[:, 3]),
}


def by_slabnet(x: Array, treated: Array, y: Array, seed: int) -> Array:
    """Each row's estimate, and the ends of its 90% interval."""
    with fit(as_table(x, y).assign(treated=treated), "--seed", seed, "--keep", "treated") as model:
        change = ("--column", "treated", "--from", 0, "--to", 1, "--threads", 1)
        found = slabnet("contrast", model.path, model.path.with_name("train.csv"), *change, "--rows")
    return pd.DataFrame(found["each_row"])[["difference", "lower", "upper"]].to_numpy().T


def by_forest(x: Array, treated: Array, y: Array, seed: int) -> Array:
    """The same from stochtree's forest, which is told that the treatment was random."""
    model, general = stochtree.BCFModel(), {"num_threads": 1, "random_seed": seed}
    chances = np.full(len(y), 0.5)
    model.sample(x, treated, y, chances, num_gfr=10, num_mcmc=500, general_params=general)
    draws = model.tau_hat_train
    return np.vstack([draws.mean(axis=1), np.quantile(draws, [0.05, 0.95], axis=1)])


def compare(design: str, seed: int) -> list[dict[str, object]]:
    random = np.random.default_rng([seed, list(EFFECTS).index(design)])
    x, treated = random.normal(size=(ROWS, 10)), random.integers(0, 2, ROWS).astype(float)
    truth = EFFECTS[design](x)
    y = np.abs(x[:, 0]) + np.sin(1.5 * x[:, 1]) + x[:, 2] + truth * treated + random.normal(size=ROWS)
    rows: list[dict[str, object]] = []
    for name, method in (("slabnet", by_slabnet), ("forest", by_forest)):
        estimate, lower, upper = method(x, treated, y, seed)
        figures = {
            "rmse": np.sqrt(np.mean((estimate - truth) ** 2)),
            "coverage": np.mean((lower <= truth) & (truth <= upper)),
            "width": np.mean(upper - lower),
        }
        rows.append({"design": design, "method": name, **figures})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(parser.parse_args().seeds)
    rows = pd.DataFrame([row for design in EFFECTS for seed in seeds for row in compare(design, seed)])
    write_table("treatments", rows.groupby(["design", "method"], sort=False).mean().reset_index())


if __name__ == "__main__":
    main()
