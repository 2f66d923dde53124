"""The positive class, several targets of two labels each, and for whom a change matters."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

import slabnet
from slabnet import SlabClassifier, SlabError, SlabRegressor


@pytest.mark.parametrize("labels", [("bad", "good"), (0, 1), (False, True)])
def test_the_positive_class_changes_the_answers_and_not_the_order_of_classes(line, labels):
    X, y = line
    y = np.where(y > 0, *labels)
    model = SlabClassifier(effort="quick", positive=labels[0], increasing=[0]).fit(X, y)
    assert model.classes_.tolist() == list(labels) and model.score(X, y) > 0.85
    explained = model.explain(X)
    np.testing.assert_allclose(explained.prediction, model.predict_proba(X)[:, 0], atol=1e-5)
    assert explained.label[0] == model.suggest("maximise").label == labels[0]
    assert model.evaluate(X, y)["positive"].lower() == str(labels[0]).lower()
    with pytest.raises(SlabError, match="SlabClassifier"):
        SlabRegressor(positive=1).fit(*line)


def test_several_targets_of_two_labels_are_fitted_together(line, tmp_path):
    X, _ = line
    y = pd.DataFrame({"wet": np.where(X[:, 0] > 0, "yes", "no"), "cold": np.where(X[:, 1] > 0, "so", "not")})
    fitted = SlabClassifier(effort="quick").fit(X, y)
    fitted.save(tmp_path / "model.slab")
    for model in (fitted, pickle.loads(pickle.dumps(fitted)), slabnet.load(tmp_path / "model.slab")):
        assert [own.tolist() for own in model.classes_] == [["no", "yes"], ["not", "so"]]
        assert model.predict(X).shape == (60, 2) and model.score(X, y) > 0.85
        explained = model.explain(X, target="cold")
        np.testing.assert_allclose(explained.prediction, model.predict_proba(X)[1][:, 1], atol=1e-5)
        assert explained.label[0] == "so"
    assert [own.shape for own in fitted.predict_proba_interval(X)] == [(60, 2, 2)] * 2
    assert (fitted.sample_y(X, 3) == y.to_numpy()[:, :, None]).mean() > 0.7
    assert [own["positive"] for own in fitted.evaluate(X, y)["targets"]] == ["yes", "so"]
    assert cross_val_score(fitted, X, (X[:, :2] > 0).astype(int), scoring="roc_auc", cv=2).min() > 0.85
    assert fitted.fit(X, y.wet).predict(X).shape == (60,)


def test_a_contrast_is_given_for_each_row_or_each_group(regressor, houses):
    X = houses[0]
    each = regressor.contrast(X, "area", 80, 90, rows=True)
    expected = regressor.predict(X.assign(area=90)) - regressor.predict(X.assign(area=80))
    np.testing.assert_allclose(each.difference, expected, atol=1e-2)
    assert (each.lower < each.upper).all()
    for by in ("district", X.district.to_numpy()):
        found = regressor.contrast(X, "area", 80, 90, by=by)
        means = pd.Series(each.difference).groupby(X.district).agg(["mean", "size"])
        assert found.groups == means.index.tolist() and found.rows.tolist() == means["size"].tolist()
        np.testing.assert_allclose(found.difference, means["mean"])
