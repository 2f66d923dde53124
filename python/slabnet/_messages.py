"""The library's errors and warnings as Python's, which name keywords where the command names flags."""

import inspect
import re
import warnings
from collections.abc import Iterable
from types import FrameType

from slabnet import _native

# The flags whose keyword is not their own name.
KEYWORDS = {
    "seed": "random_state",
    "threads": "n_jobs",
    "samples": "n_samples",
    "fix": "fixed",
    "class": "target",
    "from": "start",
    "to": "end",
    "at": "times",
}
# These say how to read a file, which Python leaves to others.
_COMMAND_ONLY = {"sheet", "separator", "decimal", "date_order", "header", "no_header", "encoding"}
# The notices about data that is lost, may be misread or may be given away.
_LOSS = re.compile("^left out|^the model holds | are read as one |, which drops digits| lands in the future")
_WORDS = {name: words for name, (_, _, words) in _native.OPTIONS.items()}
_WORDS |= {"depth": ["theory"], "width": ["abc"]}
# The library puts all of a user's text in quotes, which the first branch passes over.
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_VALUE = rf"{_QUOTED}|-?\d(?:[\d.e-]*\d)?|[a-z][a-z\d-]*"
_FLAG = re.compile(rf"{_QUOTED}|(?<![^ (])--([a-z][a-z-]*)(?: ({_VALUE}))?")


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
    message: str, row: int | None, column: str | None, flag: str | None, has_flags: bool
) -> SlabError:
    """What the binding raises."""
    return SlabError(with_keywords(message) if has_flags else message, row, column, flag and _keyword(flag))


def with_keywords(message: str) -> str:
    """`message` with `--family count` as `family="count"`, and so on."""

    def respell(found: re.Match[str]) -> str:
        flag, after = found.groups()
        if flag is None or (keyword := _keyword(flag)) in _COMMAND_ONLY:
            return found[0]
        if after in _WORDS.get(keyword, ()):
            return f'{keyword}="{after}"'
        if after and not after[0].isalpha():
            return f"{keyword}={after}"
        return found[0].replace(f"--{flag}", f"`{keyword}`")

    message = re.sub(r"; pass --date-order .*", "; convert the column with pandas.to_datetime", message)
    message = re.sub(r"; pass --decimal .*", "; convert the column with pandas.to_numeric", message)
    return _FLAG.sub(respell, message)


def _keyword(flag: str) -> str:
    return KEYWORDS.get(flag, flag.replace("-", "_"))


def losses(notices: Iterable[str]) -> list[str]:
    """Those of a fit's `notices` that are worth a warning."""
    return [notice for notice in notices if _LOSS.search(notice)]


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
