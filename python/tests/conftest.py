"""Tables and models that several tests share."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from slabnet import SlabClassifier, SlabRegressor


def make_houses(rows, seed):
    """The price is 3 * area, plus 100 on the hills and 60 with a garden, with noise of sd 10."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "area": random.integers(160, 800, rows) / 4,
            "district": random.choice(["harbour", "hills", "old town"], rows),
            "garden": random.random(rows) < 0.5,
            "sold": np.datetime64("2015-01-01") + random.integers(0, 2000, rows),
            "decoy": np.where(random.random(rows) < 0.1, np.nan, random.integers(0, 400, rows) / 8),
        }
    )
    price = 3 * X.area + 100 * (X.district == "hills") + 60 * X.garden + random.normal(0, 10, rows)
    return X, price.round(2).rename("price")


def band(price):
    return pd.cut(price, [0, 330, 500, np.inf], labels=["low", "mid", "high"]).astype(str).rename("band")


@pytest.fixture(scope="session")
def houses():
    return make_houses(300, seed=1)


@pytest.fixture(scope="session")
def new_houses():
    return make_houses(400, seed=2)


@pytest.fixture(scope="session")
def regressor(houses):
    return SlabRegressor(effort="quick").fit(*houses)


@pytest.fixture(scope="session")
def classifier(houses):
    return SlabClassifier(effort="quick").fit(houses[0], band(houses[1]))


@pytest.fixture(scope="session")
def line():
    """Sixty rows in which y = 4 * x0, with noise of sd 0.2."""
    random = np.random.default_rng(3)
    X = random.uniform(-1, 1, (60, 3))
    return X, 4 * X[:, 0] + random.normal(0, 0.2, 60)


@pytest.fixture(scope="session")
def command():
    """Runs the command from the wheel, checks its exit code, and gives the finished process."""

    def run(*arguments, code=0):
        words = [sys.executable, "-m", "slabnet", *map(str, arguments)]
        done = subprocess.run(words, capture_output=True, text=True, timeout=300)
        assert done.returncode == code, done.stderr
        return done

    return run
