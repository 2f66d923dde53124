"""Other tools at their defaults, on one thread. Each is imported only when it is asked for."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from scipy.stats import norm

from datasets import Split


@dataclass
class Score:
    """`error` is the RMSE, or the log loss for classes. A figure that a tool cannot give is NaN."""

    error: float
    log_likelihood: float = np.nan
    coverage: float = np.nan
    seconds: float = np.nan


def gaussian_score(y: np.ndarray, means: np.ndarray, sds: np.ndarray) -> Score:
    """Scores an even mixture of Gaussians, given as [component, row]."""
    density = logsumexp(norm.logpdf(y, means, sds), axis=0) - np.log(len(means))
    inside = np.abs(norm.cdf(y, means, sds).mean(axis=0) - 0.5) < 0.45
    return Score(_rmse(y, means.mean(axis=0)), density.mean(), inside.mean())


def _rmse(y: np.ndarray, predictions: np.ndarray) -> float:
    return float(np.sqrt(np.mean((y - predictions) ** 2)))


def _point_score(model: Any, test: Any, split: Split) -> Score:
    if not split.classes:
        return Score(_rmse(split.y_test, model.predict(test)))
    chosen = model.predict_proba(test)[np.arange(len(test)), split.y_test]
    return Score(float(-np.log(chosen + 1e-12).mean()))


def dense(split: Split) -> tuple[np.ndarray, np.ndarray]:
    """One-hot categories, with the training median in each blank."""
    both = pd.get_dummies(pd.concat([split.train, split.test])).astype(float)
    both = both.fillna(both[: len(split.y)].median()).to_numpy()
    return both[: len(split.y)], both[len(split.y) :]


def _standardised(split: Split) -> tuple[np.ndarray, np.ndarray]:
    train, test = dense(split)
    centre, spread = train.mean(axis=0), np.maximum(train.std(axis=0), 1e-12)
    return (train - centre) / spread, (test - centre) / spread


def for_catboost(split: Split) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    """An unfitted model, and the training and test rows as it takes them."""
    import catboost

    text = [name for name, column in split.train.items() if not pd.api.types.is_numeric_dtype(column)]
    train, test = (
        frame.assign(**{str(name): frame[name].astype(object).fillna("") for name in text})
        for frame in (split.train, split.test)
    )
    kind = catboost.CatBoostClassifier if split.classes else catboost.CatBoostRegressor
    return kind(verbose=0, thread_count=1, cat_features=text, allow_writing_files=False), train, test


def catboost(split: Split) -> Score:
    model, train, test = for_catboost(split)
    return _point_score(model.fit(train, split.y), test, split)


def lightgbm(split: Split) -> Score:
    import lightgbm

    train, test = dense(split)
    kind = lightgbm.LGBMClassifier if split.classes else lightgbm.LGBMRegressor
    return _point_score(kind(verbose=-1, n_jobs=1).fit(train, split.y), test, split)


def lasso(split: Split) -> Score:
    from sklearn.linear_model import LassoCV, LogisticRegressionCV

    train, test = _standardised(split)
    logistic = {"penalty": "l1", "solver": "liblinear", "scoring": "neg_log_loss", "random_state": 0}
    model = LogisticRegressionCV(**logistic) if split.classes else LassoCV()
    return _point_score(model.fit(train, split.y), test, split)


def ridge(split: Split) -> Score:
    from sklearn.linear_model import LogisticRegressionCV, RidgeCV

    train, test = _standardised(split)
    penalties = np.logspace(-2, 5, 29)
    model = LogisticRegressionCV(scoring="neg_log_loss") if split.classes else RidgeCV(penalties)
    return _point_score(model.fit(train, split.y), test, split)


def ngboost(split: Split) -> Score:
    import ngboost

    train, test = dense(split)
    found = ngboost.NGBRegressor(verbose=False, random_state=0).fit(train, split.y).pred_dist(test).params
    return gaussian_score(split.y_test, found["loc"][None], found["scale"][None])


def bart(split: Split) -> Score:
    import stochtree

    train, test = dense(split)
    model, general = stochtree.BARTModel(), {"num_threads": 1, "random_seed": 0}
    model.sample(
        X_train=train, y_train=split.y, X_test=test, num_gfr=10, num_mcmc=500, general_params=general
    )
    return gaussian_score(split.y_test, model.y_hat_test.T, np.sqrt(model.global_var_samples)[:, None])


def bde(split: Split) -> Score:
    """sklearn-contrib-bde, with the settings of the regression example in its README."""
    from bde import BdeRegressor
    from bde.loss import GaussianNLL

    train, test = _standardised(split)
    centre, spread = split.y.mean(), split.y.std()
    model = BdeRegressor(
        hidden_layers=[16, 16], n_members=8, seed=0, loss=GaussianNLL(), epochs=200, validation_split=0.15,
        lr=1e-3, weight_decay=1e-4, warmup_steps=5000, n_samples=2000, n_thinning=2, patience=10,
    )  # fmt: skip
    model.fit(x=train, y=(split.y - centre) / spread)
    outputs = np.asarray(model.predict(test, raw=True), float).reshape(-1, len(test), 2)
    outputs = outputs[np.isfinite(outputs).all(axis=(1, 2))]
    sds = np.logaddexp(0, outputs[..., 1]) + 1e-6
    return gaussian_score(split.y_test, centre + spread * outputs[..., 0], spread * sds)


PEERS: dict[str, Callable[[Split], Score]] = {
    peer.__name__: peer for peer in (catboost, lightgbm, lasso, ridge, ngboost, bart, bde)
}
SLOW_PEERS = ("ngboost", "bart", "bde")
MODULES = {"lasso": "sklearn.linear_model", "ridge": "sklearn.linear_model", "bart": "stochtree"}


def run_peer(name: str, split: Split) -> Score:
    """Fits and scores one peer. Its time leaves out importing it."""
    __import__(MODULES.get(name, name))
    started = time.process_time()
    score = PEERS[name](split)
    score.seconds = time.process_time() - started
    return score
