"""Showing how far a fit has come, in a terminal, a notebook or a log."""

import multiprocessing
import sys
import threading
import time
from collections.abc import Iterable

from slabnet._messages import with_keywords

_BAR_WIDTH = 30
# A fit that ends sooner than this many seconds needs no bar, unless one was asked for.
_PATIENCE = 1.0


class Display:
    """Draws a bar on standard error where it can be redrawn, and elsewhere prints a line per stage."""

    def __init__(self, verbose: bool | int | None) -> None:
        self._verbose = bool(verbose)
        self._has_bar = (self._verbose or verbose is None) and _can_redraw()
        self._started = time.monotonic()
        self._line = ""
        self._stages: set[str] = set()

    def update(self, stage: str, done: float, notices: Iterable[str] = ()) -> None:
        """`done` runs from 0 to 1."""
        if self._verbose:
            for notice in notices:
                self.clear()
                print(f"note: {_printable(with_keywords(notice))}", file=sys.stderr)
        seconds = time.monotonic() - self._started
        if self._has_bar and (self._verbose or seconds >= _PATIENCE):
            bar = "=" * int(done * _BAR_WIDTH)
            line = f"{stage:10} [{bar:{_BAR_WIDTH}}] {done:4.0%}  {seconds:.0f}s"
            if line != self._line:
                self._line = line
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
        elif self._verbose and stage not in self._stages:
            self._stages.add(stage)
            print(stage, file=sys.stderr, flush=True)

    def clear(self) -> None:
        """Takes the bar away. Notebooks know no escape code for that."""
        if self._line:
            print(f"\r{' ' * len(self._line)}\r", end="", file=sys.stderr, flush=True)
            self._line = ""


def _can_redraw() -> bool:
    # The fits of a parallel search would draw over each other.
    in_worker = multiprocessing.current_process().name != "MainProcess"
    if in_worker or threading.current_thread() is not threading.main_thread():
        return False
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return in_notebook or getattr(sys.stderr, "isatty", bool)()


def _printable(text: str) -> str:
    """A column's name must not steer the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
