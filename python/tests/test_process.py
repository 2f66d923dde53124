"""A fit as a citizen of its process: progress, Ctrl-C, other threads and forks."""

import io
import multiprocessing
import os
import signal
import sys
import threading
import time

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

from slabnet import SlabRegressor, SlabWarning


class Terminal(io.StringIO):
    """Standard error as a terminal, on which the user presses Ctrl-C at the sight of `cue`."""

    def __init__(self, cue=None):
        super().__init__()
        self.cue = cue

    def isatty(self):
        return True

    def write(self, text):
        if self.cue and self.cue in text:
            self.cue = None
            os.kill(os.getpid(), signal.SIGINT)
        return super().write(text)


@pytest.fixture(autouse=True)
def keyboard():
    """A shell makes its background jobs ignore Ctrl-C."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def test_a_terminal_gets_a_bar_that_is_cleared(line, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    SlabRegressor(effort="quick", verbose=True).fit(*line)
    assert "] 100%" in terminal.getvalue()
    assert terminal.getvalue().endswith(" \r")


def test_a_log_gets_stages_and_notices_only_on_request(line, capfd):
    SlabRegressor(effort="quick").fit(*line)
    assert capfd.readouterr() == ("", "")
    SlabRegressor(effort="quick", verbose=True).fit(*line)
    said = capfd.readouterr().err
    assert "note: family normal" in said
    assert "scoring\n" in said
    assert "\r" not in said


def test_ctrl_c_keeps_the_draws_so_far(houses, monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal(cue="==="))
    with pytest.warns(SlabWarning, match="interrupted"):
        model = SlabRegressor(effort="thorough", n_jobs=1, verbose=True).fit(*houses)
    assert model.summary()["chains"] <= 2
    assert model.score(*houses) > 0.9


def test_ctrl_c_ends_a_whole_search(houses, monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal(cue="[="))
    with pytest.raises(KeyboardInterrupt):
        cross_val_score(SlabRegressor(effort="thorough", verbose=True), *houses)


def test_other_threads_run_during_a_fit(houses):
    fitting = threading.Thread(target=SlabRegressor(n_jobs=1).fit, args=houses)
    moments = [time.monotonic()]
    fitting.start()
    while fitting.is_alive():
        time.sleep(0.001)
        moments.append(time.monotonic())
    # The fit calls back twenty times a second, so a held GIL would allow no more turns than that.
    assert np.median(np.diff(moments)) < 0.04
    assert len(moments) > 20


def fit_and_predict(X, y):
    return SlabRegressor(effort="quick", n_jobs=2).fit(X, y).predict(np.tile(X, (5, 1)))


@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_forked_child_fits_after_its_parent_has(line):
    expected = fit_and_predict(*line)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(fit_and_predict, line).get(timeout=120), expected)
