"""What can be read back from a model's file, its pickle and its export."""

import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from slabnet import SlabRegressor, SlabWarning

ROWS = 90


@pytest.fixture(scope="module")
def people():
    """Each row has a rare value in every column, and the target is smooth enough to earn a kernel part."""
    random = np.random.default_rng(0)
    X = pd.DataFrame({name: random.uniform(-1, 1, ROWS).round(7) for name in ("dose", "age")})
    return X, np.sin(3 * X.dose) * X.age + X.dose**2


def forms(model, folder):
    model.save(folder / "model.slab")
    model.export(folder / "model.onnx", max_draws=4)
    return [(folder / "model.slab").read_bytes(), pickle.dumps(model), (folder / "model.onnx").read_bytes()]


def holds_column(stored, column):
    """Whether some run of floats is `column`, in any order and on any scale."""
    for start in range(4):
        floats = np.frombuffer(stored, "<f4", (len(stored) - start) // 4, start)
        runs = np.sort(sliding_window_view(np.where(np.abs(floats) < 1e6, floats, 0), len(column)), axis=1)
        runs, wanted = runs - runs.mean(axis=1, keepdims=True, dtype=float), np.sort(column) - column.mean()
        lengths = np.linalg.norm(runs, axis=1) * np.linalg.norm(wanted)
        if np.any(runs @ wanted > (1 - 1e-7) * lengths + 1e-12):
            return True
    return False


def simulated_rows(stored):
    header = json.loads(stored[8 : 8 + int.from_bytes(stored[:8], "little")])
    cells = json.loads(header["__metadata__"]["slabnet"])["digest"]["background"]["cells"]
    return set(zip(*cells, strict=True))


@pytest.mark.parametrize("method", ["sample", "kernel"])
def test_no_row_is_in_the_file_the_pickle_or_the_export(people, method, tmp_path):
    X, y = people
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        model = SlabRegressor(effort="quick", method=method).fit(X, y)
        stored = [forms(it, tmp_path) for it in (model, model.compact(X))]
    assert not any("training row" in str(it.message) for it in said)
    for own in stored:
        assert not simulated_rows(own[0]) & set(X.itertuples(index=False))
        assert not any(holds_column(form, column) for form in own for column in (X.dose, X.age, y))


def test_the_search_finds_a_column_that_is_shuffled_and_rescaled(people):
    X, _ = people
    stored = b"x" + (3 + 2 * X.dose.sample(frac=1, random_state=0)).to_numpy("<f4").tobytes() + bytes(9)
    assert holds_column(stored, X.dose) and not holds_column(stored, X.age)


def test_a_model_that_keeps_rows_says_so_each_time(people, tmp_path):
    """Only detail that is too fine for the kernel earns the neighbours their place."""
    X, _ = people
    with pytest.warns(SlabWarning, match=f"holds {ROWS} training rows.*keep_rows") as said:
        forms(SlabRegressor(effort="quick", keep_rows=True).fit(X, X.dose * 3 % 1 + X.age), tmp_path)
    assert sum("training rows" in str(it.message) for it in said) == 3


def test_suggest_takes_the_runs_that_the_model_lacks(people):
    X, y = people
    model, poor = SlabRegressor(effort="quick").fit(X, y), y < y.median()
    alone = model.suggest("maximise", reach=1).expected_improvement[0]
    for tried in (X[poor], (X[poor], y[poor])):
        assert model.suggest("maximise", reach=1, tried=tried).expected_improvement[0] > alone + 0.5
