"""Python and the command share one model file, one fit and one set of messages."""

import json
import pickle
import subprocess
import sys
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from conftest import band
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import slabnet
from slabnet import SlabClassifier, SlabRegressor


def read(done):
    return pd.read_csv(StringIO(done.stdout))


def test_the_command_reads_a_saved_model(regressor, new_houses, command, tmp_path):
    X, y = new_houses
    model, data = tmp_path / "model.slab", tmp_path / "new.csv"
    regressor.save(model)
    X.assign(price=y).to_csv(data, index=False)
    details = regressor.predict_details(X)
    for name, values in read(command("predict", model, data)).items():
        np.testing.assert_allclose(details[name], values, rtol=1e-6)
    assert json.loads(command("inspect", model, "--json").stdout) == regressor.summary()
    assert json.loads(command("columns", model, "--json").stdout) == regressor.columns()
    scores = [json.loads(command("score", model, data, "--json").stdout), regressor.evaluate(X, y)]
    # A warning of one names a line of the file, and of the other a row.
    assert len(scores[0].pop("warnings", [])) == len(scores[1].pop("warnings", []))
    assert scores[0] == scores[1]


def test_the_commands_fit_loads_and_is_the_fit_that_python_makes(houses, command, tmp_path):
    X, y = houses[0], band(houses[1])
    data = tmp_path / "houses.csv"
    X.assign(band=y).to_csv(data, index=False)
    command("fit", data, "--target", "band", "--effort", "quick", "--seed", 7, "--ignore", "decoy")
    loaded = SlabClassifier.load(tmp_path / "houses.slab")
    assert (loaded.effort, loaded.random_state, loaded.ignore) == ("quick", 7, ["decoy"])
    assert loaded.feature_names_in_.tolist() == X.columns.tolist()
    assert (
        loaded.predict(X).tolist()
        == read(command("predict", tmp_path / "houses.slab", data)).prediction.tolist()
    )
    refitted = clone(loaded).set_params(category="garden").fit(X, y)
    assert np.array_equal(refitted.predict_proba(X), loaded.predict_proba(X))


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_a_pickle_keeps_everything(regressor, houses, protocol):
    copy = pickle.loads(pickle.dumps(regressor, protocol))
    assert copy.summary() == regressor.summary()
    assert np.array_equal(copy.predict_interval(houses[0]), regressor.predict_interval(houses[0]))


def test_an_array_model_loads_without_its_weights(line, tmp_path):
    X, y = line
    model = SlabRegressor(effort="quick").fit(X, y, sample_weight=2)
    model.save(str(tmp_path / "model.slab"))
    loaded = slabnet.load(tmp_path / "model.slab")
    assert not hasattr(loaded, "feature_names_in_")
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert np.array_equal(clone(loaded).fit(X, y, sample_weight=2).predict(X), model.predict(X))


def test_a_bad_file_raises_the_commands_message(regressor, command, tmp_path):
    path = tmp_path / "model.slab"
    with pytest.raises(FileNotFoundError) as missing:
        slabnet.load(path)
    assert str(missing.value) in command("inspect", path, code=2).stderr
    with pytest.raises(OSError, match="cannot write"):
        regressor.save(tmp_path / "nowhere" / "model.slab")
    with pytest.raises(NotFittedError):
        SlabRegressor().save(path)

    regressor.save(path)
    with pytest.raises(ValueError, match="predicts numbers"):
        SlabClassifier.load(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match="truncated") as truncated:
        slabnet.load(path)
    assert str(truncated.value) in command("inspect", path, code=2).stderr


def test_merging_pools_the_draws(line):
    X, y = line
    models = [SlabRegressor(effort="quick", family="normal", random_state=seed).fit(X, y) for seed in (0, 1)]
    merged = slabnet.merge(models)
    assert merged.summary()["draws"] == sum(model.summary()["draws"] for model in models)
    np.testing.assert_allclose(
        merged.predict(X), np.mean([model.predict(X) for model in models], 0), atol=1e-6
    )
    with pytest.raises(ValueError, match="same draws"):
        slabnet.merge([models[0], models[0]])


def test_the_command_does_not_wait_for_scikit_learn():
    probe = "import sys, slabnet.__main__; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0
