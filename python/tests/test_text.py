import pickle

import numpy as np
import pandas as pd
import pytest

from slabnet import SlabClassifier, SlabError, SlabRegressor, plot


def reviews(rows, seed):
    rng = np.random.default_rng(seed)
    kind = rng.integers(0, 3, rows)
    words = np.array(["superb", "awful", "plain"])[kind]
    notes = [f"Order {rng.integers(10**9)} was {word}" for word in words]
    return pd.DataFrame({"note": notes, "x": rng.random(rows)}), kind


def test_prose_is_read_without_a_flag_and_shows_its_terms(tmp_path):
    (X, kind), (new, truth) = reviews(300, 0), reviews(200, 1)
    model = pickle.loads(pickle.dumps(SlabClassifier(effort="quick").fit(X, kind)))
    assert (model.predict(new) == truth).mean() > 0.97
    assert model.effects(target=1)["responses"][0]["columns"][0]["terms"][0]["term"] == "awful"
    labels = plot.effects(model, target=1).axes[0].get_yticklabels()
    assert "awful" in [label.get_text() for label in labels]
    with pytest.raises(SlabError, match="read by its words"):
        model.export(tmp_path / "model.onnx")


def test_text_names_a_column_that_would_be_a_category():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"job": ["senior clerk", "junior clerk", "senior cook", "junior cook"] * 50})
    y = 4 * X.job.str.startswith("senior") + rng.standard_normal(200)
    model = SlabRegressor(effort="quick", text="job").fit(X, y)
    senior, junior = model.predict(pd.DataFrame({"job": ["senior pilot", "junior pilot"]}))
    assert senior - junior > 1
