"""The library's errors and warnings as Python's, which name keywords where the command names flags."""

import inspect
import warnings
from collections.abc import Iterable
from types import FrameType

from slabnet import _native
from slabnet._native import with_keywords as with_keywords

# The flags whose keyword is not their own name.
KEYWORDS = dict(_native.KEYWORDS)


class SlabError(ValueError):
    """Bad data or a bad parameter. Each attribute is None if the fault has no such place.

    Attributes
    ----------
    row : int
        The row at fault, counted from 1 as in the message.
    column : str
        The name of the column at fault.
    option : str
        The keyword that is wrong or is needed.
    """

    def __init__(
        self, message: str, row: int | None = None, column: str | None = None, option: str | None = None
    ) -> None:
        super().__init__(message)
        self.row, self.column, self.option = row, column, option


class SlabWarning(UserWarning):
    """A reason to doubt a model or a prediction, or something that a fit left out or merged."""


def from_library(
    message: str, row: int | None, column: str | None, keyword: str | None, has_flags: bool
) -> SlabError:
    """What the binding raises."""
    return SlabError(with_keywords(message) if has_flags else message, row, column, keyword)


def _callers() -> list[FrameType]:
    """From the caller of the function that calls this, outwards."""
    frames = []
    frame = inspect.currentframe()
    while frame and (frame := frame.f_back):
        frames.append(frame)
    return frames[1:]


def calling_packages() -> list[str]:
    """The package of the caller, of its caller, and so on outwards."""
    return [frame.f_globals.get("__name__", "").partition(".")[0] for frame in _callers()]


def calling_functions() -> list[str]:
    """The same for the names of their functions."""
    return [frame.f_code.co_name for frame in _callers()]


def warn(messages: Iterable[str]) -> None:
    """Warns of each message at the line that called slabnet."""
    for message in messages:
        outside = (level for level, package in enumerate(calling_packages(), 1) if package != "slabnet")
        warnings.warn(with_keywords(message), SlabWarning, stacklevel=next(outside, 1))
