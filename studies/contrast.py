"""How often the 90% interval of `contrast` holds the effect of a treatment that depends on other columns."""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

from common import Array, as_table, fit, slabnet, write_table

ROWS = 500
DESIGNS = ("linear", "curved", "weak confounders", "two classes")


def simulate(design: str, random: np.random.Generator) -> tuple[pd.DataFrame, float]:
    """A table of ten columns and the treatment, and the true mean effect on its rows."""
    x = random.normal(size=(ROWS, 10))
    effect: Array | float = 0.3
    if design == "curved":
        odds, mean = np.abs(x[:, 0]) - 0.8 + x[:, 1], 1.5 * np.abs(x[:, 0]) + np.sin(1.5 * x[:, 1]) + x[:, 2]
        effect = 0.3 + 0.3 * x[:, 2]
    elif design == "weak confounders":
        # Each says much about the treatment and little about the target, so selection tends to drop it.
        odds, mean = 0.7 * x[:, :4].sum(axis=1), 0.1 * x[:, :4].sum(axis=1) + x[:, 4]
    else:
        odds, mean = x[:, 0] + 0.5 * x[:, 1], x[:, 0] + 0.5 * x[:, 1] + 0.5 * x[:, 2]
    treated = (odds > random.logistic(size=ROWS)).astype(int)
    if design == "two classes":
        y, effect = mean + 0.6 * treated > random.logistic(size=ROWS), expit(mean + 0.6) - expit(mean)
    else:
        y = mean + effect * treated + random.normal(size=ROWS)
    return as_table(x, y.astype(float)).assign(treated=treated), float(np.mean(effect))


def compare(design: str, seed: int) -> dict[str, object]:
    table, truth = simulate(design, np.random.default_rng([seed, DESIGNS.index(design)]))
    with fit(table, "--seed", seed, "--keep", "treated") as model:
        data = model.path.with_name("train.csv")
        found = slabnet("contrast", model.path, data, "--column", "treated", "--from", 0, "--to", 1)
    return {
        "design": design,
        "truth": truth,
        "estimate": found["difference"],
        "width": found["upper"] - found["lower"],
        "coverage": found["lower"] <= truth <= found["upper"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=25)
    seeds = range(100, 100 + parser.parse_args().seeds)
    rows = pd.DataFrame([compare(design, seed) for design in DESIGNS for seed in seeds])
    write_table("contrast", rows.groupby("design", sort=False).mean().reset_index())


if __name__ == "__main__":
    main()
