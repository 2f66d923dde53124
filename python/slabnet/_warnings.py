"""The library's warnings, as Python's."""

import inspect
import warnings
from collections.abc import Iterable


class SlabWarning(UserWarning):
    """A reason to doubt a model or a prediction, or a row or column that a fit left out."""


def calling_packages() -> list[str]:
    """The package of the caller, of its caller, and so on outwards."""
    packages = []
    frame = inspect.currentframe()
    while frame and (frame := frame.f_back):
        packages.append(frame.f_globals.get("__name__", "").partition(".")[0])
    return packages


def warn(messages: Iterable[str]) -> None:
    """Warns of each message at the line that called slabnet."""
    for message in messages:
        outside = (level for level, package in enumerate(calling_packages(), 1) if package != "slabnet")
        warnings.warn(message, SlabWarning, stacklevel=next(outside, 1))
