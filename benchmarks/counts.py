"""Held-out Poisson deviance on the count tables, against a Poisson GLM and LightGBM's Poisson objective."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from datasets import DEFAULT_DATA, Split, real_tables
from peers import dense

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from studies.common import TARGET, fit

EXPOSURE = "exposure"


def deviances(split: Split) -> dict[str, float]:
    """The peers fit the rate with the exposure as a weight, which for a Poisson loss equals an offset."""
    flags = ["--exposure", EXPOSURE] if EXPOSURE in split.train else []
    with fit(split.train.assign(**{TARGET: split.y}), *flags) as model:
        means = {"slabnet": model.predict(split.test)["prediction"].to_numpy()}

    exposure, exposure_test = (
        np.asarray(rows.get(EXPOSURE, np.ones(len(rows)))) for rows in (split.train, split.test)
    )
    inputs = [name for name in split.train if name != EXPOSURE]
    train, test = dense(replace(split, train=split.train[inputs], test=split.test[inputs]))
    glm = make_pipeline(StandardScaler(), PoissonRegressor(alpha=1e-6, max_iter=1000))
    glm.fit(train, split.y / exposure, poissonregressor__sample_weight=exposure)
    boosted = LGBMRegressor(objective="poisson", verbose=-1, n_jobs=1)
    boosted.fit(train, split.y / exposure, sample_weight=exposure)
    means |= {"glm": glm.predict(test) * exposure_test, "lightgbm": boosted.predict(test) * exposure_test}
    return {tool: mean_poisson_deviance(split.y_test, mean) for tool, mean in means.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    parser.add_argument("--splits", type=int, default=3, help="seeded 80/20 splits of each table")
    arguments = parser.parse_args()
    lines = {}
    for name, table in real_tables(arguments.data).items():
        if table.task == "count":
            found = pd.DataFrame([deviances(table.split(index)) for index in range(arguments.splits)])
            gap = found["slabnet"] - found[found.drop(columns="slabnet").mean().idxmin()]
            lines[name] = {
                **found.mean(),
                "gap to the best peer": gap.mean(),
                "its standard error": gap.sem(),
            }
    print(pd.DataFrame(lines).T.to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
