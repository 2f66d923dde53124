"""The package against the signatures and the pickles of the releases, which tests/released holds."""

import inspect
import json
import operator
import pickle
from io import StringIO
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.base import clone

import slabnet

RELEASED = Path(__file__).parents[2] / "tests" / "released"
PINNED = json.loads((RELEASED / "python.json").read_text())
FORMAT_2 = json.loads((RELEASED / "v2-python.json").read_text())
PICKLES = PINNED["pickles"] | FORMAT_2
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


@pytest.mark.parametrize("name", PICKLES)
def test_a_released_pickle_answers_as_it_did_and_fits_again(name):
    then = PICKLES[name]
    train, new = (pd.read_csv(RELEASED / file) for file in then.get("tables", ["train.csv", "new.csv"]))
    model = pickle.loads((RELEASED / f"{name}.pickle").read_bytes())
    assert then["parameters"].items() <= model.get_params().items()
    for call, expected in then["answers"].items():
        assert_same(eval(call, {"model": model, "X": new[then["columns"]]}), expected, call)
    assert type(model).__name__ in repr(model)
    again = clone(model).fit(train[then["columns"]], train[then["target"]])
    assert again.predict(new).shape == model.predict(new).shape


@pytest.mark.parametrize("name", ["all-rows", "nearest-rows", "class-rows", "classes-rows", "naive", "slip"])
def test_the_export_of_a_released_file_predicts_as_the_release_did(name, tmp_path):
    records = map(json.loads, (RELEASED / f"v2-{name}.jsonl").read_text().splitlines())
    then = pd.read_csv(StringIO(next(it["csv"] for it in records if "csv" in it)))
    slabnet.load(RELEASED / f"v2-{name}.slab").export(tmp_path / "model.onnx")
    session, new = (
        onnxruntime.InferenceSession(tmp_path / "model.onnx"),
        pd.read_csv(RELEASED / "long-new.csv"),
    )
    outputs = session.run(None, {it.name: new[[it.name]].to_numpy(float) for it in session.get_inputs()})
    for output, found in zip(session.get_outputs(), outputs, strict=True):
        assert_same(found[:, 0], then[output.name].tolist(), output.name)


def assert_same(found, expected, call):
    if isinstance(expected, dict):
        for field in expected:
            assert_same(found[field], expected[field], f"{call}.{field}")
    elif np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=2e-4, atol=2e-4, err_msg=call)
    else:
        assert np.asarray(found).tolist() == expected, call
