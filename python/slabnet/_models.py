"""Estimators from elsewhere than a fit: from a file, or from other estimators."""

import copy
from collections.abc import Iterable
from typing import TypeVar

from slabnet import _native
from slabnet._classifier import SlabClassifier
from slabnet._estimator import Path
from slabnet._regressor import SlabRegressor

Fitted = TypeVar("Fitted", SlabRegressor, SlabClassifier)


def load(path: Path) -> SlabRegressor | SlabClassifier:
    """Reads a model file, from `save` or from the command, as the estimator that suits it."""
    model = _native.Model.load(path)
    if model.summary()["targets"][0]["labels"]:
        return SlabClassifier._around(model)
    return SlabRegressor._around(model)


def merge(estimators: Iterable[Fitted]) -> Fitted:
    """One estimator with the draws of all, which were fitted to one table with different `random_state`.

    It has the parameters and the held-out score of the first.
    """
    estimators = list(estimators)
    model = _native.Model.merge([estimator._fitted() for estimator in estimators])
    merged = copy.copy(estimators[0])
    merged._model = model
    merged._keep_findings()
    return merged
