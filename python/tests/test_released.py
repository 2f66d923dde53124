"""The package against the signatures and the pickles of the release, which tests/released holds."""

import inspect
import json
import operator
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import slabnet

RELEASED = Path(__file__).parents[2] / "tests" / "released"
PINNED = json.loads((RELEASED / "python.json").read_text())
EMPTY = inspect.Parameter.empty


@pytest.mark.parametrize("name", PINNED["signatures"])
def test_a_released_call_still_binds_as_it_did(name):
    then = PINNED["signatures"][name]
    now = inspect.signature(operator.attrgetter(name)(slabnet)).parameters
    for position, (keyword, kind, default) in enumerate(then):
        parameter = now[keyword]
        assert default is None or repr(parameter.default) == default, keyword
        assert kind == "KEYWORD_ONLY" or (list(now).index(keyword), parameter.kind.name) == (position, kind)
    added = [now[keyword] for keyword in now.keys() - {keyword for keyword, *_ in then}]
    assert all(parameter.default is not EMPTY for parameter in added)


def test_the_released_names_are_still_exported():
    assert set(PINNED["names"]) <= set(slabnet.__all__)
    assert issubclass(slabnet.SlabWarning, UserWarning)
    assert isinstance(slabnet.__version__, str)


@pytest.mark.parametrize("name", PINNED["pickles"])
def test_a_released_pickle_answers_as_it_did_and_fits_again(name):
    then, new = PINNED["pickles"][name], pd.read_csv(RELEASED / "new.csv")
    model = pickle.loads((RELEASED / f"{name}.pickle").read_bytes())
    assert then["parameters"].items() <= model.get_params().items()
    for call, expected in then["answers"].items():
        assert_same(eval(call, {"model": model, "X": new[then["columns"]]}), expected, call)
    assert type(model).__name__ in repr(model)
    train = pd.read_csv(RELEASED / "train.csv")
    again = clone(model).fit(train[then["columns"]], train[then["target"]])
    assert again.predict(new).shape == model.predict(new).shape


def assert_same(found, expected, call):
    if isinstance(expected, dict):
        for field in expected:
            assert_same(found[field], expected[field], f"{call}.{field}")
    elif np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=2e-4, atol=2e-4, err_msg=call)
    else:
        assert np.asarray(found).tolist() == expected, call
