"""Sparse Bayesian networks for tables: predictions, intervals and the columns that matter."""

from importlib import import_module
from typing import TYPE_CHECKING

from slabnet import _native
from slabnet._messages import SlabError, SlabWarning

__version__ = _native.VERSION
__all__ = ["SlabClassifier", "SlabError", "SlabRegressor", "SlabWarning", "load", "merge"]

if TYPE_CHECKING:
    from slabnet import plot as plot
    from slabnet._classifier import SlabClassifier
    from slabnet._models import load, merge
    from slabnet._regressor import SlabRegressor
else:
    # Importing scikit-learn takes a second, which the command should not wait for.
    _HOMES = {
        "SlabClassifier": "_classifier",
        "SlabRegressor": "_regressor",
        "load": "_models",
        "merge": "_models",
    }

    def __getattr__(name: str) -> object:
        if name == "plot":
            return import_module("slabnet.plot")
        if name not in _HOMES:
            raise AttributeError(f"module 'slabnet' has no attribute {name!r}")
        return getattr(import_module(f"slabnet.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
