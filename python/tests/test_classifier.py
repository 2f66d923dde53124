"""What the classifier predicts, and how labels of any type survive."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import band
from sklearn.metrics import log_loss

import slabnet
from slabnet import SlabClassifier


def test_probabilities_samples_and_the_log_likelihood_agree(classifier, new_houses):
    X, y = new_houses[0], band(new_houses[1])
    probabilities = classifier.predict_proba(X)
    assert classifier.classes_.tolist() == ["high", "low", "mid"]
    assert classifier.score(X, y) > 0.85
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert classifier.log_likelihood(X, y) == pytest.approx(-log_loss(y, probabilities))
    shares = (classifier.sample_y(X[:20], 2500)[:, :, None] == classifier.classes_).mean(axis=1)
    np.testing.assert_allclose(shares, probabilities[:20], atol=0.05)


LABELS = {
    "whole numbers": [10, -1, 9],
    "floats": [2.0, 10.0, 1.0],
    "truths": [True, False, True],
    "text in another order than the library's": ["b", "Z", "a"],
    "digits as text": ["007", "10", "9"],
    "padded": [" a", "b ", "NA"],
    "alike but for case": ["a", "A", ""],
    "huge": [2**62, 2**62 + 1, 0],
}


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_labels_come_back_as_they_were_given(line, labels):
    X = line[0]
    y = np.array(labels)[np.digitize(X[:, 0], [-0.3, 0.3])]
    model = SlabClassifier(effort="quick").fit(X, y)
    assert np.array_equal(model.classes_, np.unique(y))
    assert model.predict(X).dtype == y.dtype
    assert model.evaluate(X, y)["accuracy"] == pytest.approx(model.score(X, y))
    assert model.score(X, y) > 0.8


@pytest.mark.parametrize("name", list(LABELS)[:5])
def test_a_file_keeps_the_type_of_the_labels(line, name, tmp_path):
    X = line[0][:30]
    model = SlabClassifier(effort="quick").fit(X, np.array(LABELS[name])[np.digitize(X[:, 0], [-0.3, 0.3])])
    model.save(tmp_path / "model.slab")
    loaded = slabnet.load(tmp_path / "model.slab")
    assert repr(loaded.classes_.tolist()) == repr(model.classes_.tolist())
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    "series",
    [pd.Series, lambda y: pd.Series(y, dtype="category"), lambda y: pd.array(y, "string"), pl.Series],
)
def test_a_blank_label_leaves_its_row_out(line, series):
    X = line[0]
    model = SlabClassifier(effort="quick").fit(
        X, series([None, *np.where(X[1:, 0] > 0, "yes", "no").tolist()])
    )
    assert model.classes_.tolist() == ["no", "yes"]
    assert model.summary()["rows"] == 59


def test_a_class_without_weight_has_no_probability(line):
    X = line[0]
    y = np.digitize(X[:, 0], [-0.3, 0.3])
    model = SlabClassifier(effort="quick").fit(X, y, sample_weight=y != 1)
    assert not model.predict_proba(X)[:, 1].any()
    assert model.score(X[y != 1], y[y != 1]) > 0.9


@pytest.mark.parametrize("options", [{}, {"family": "ordinal"}, {"levels": "1,2,3"}])
def test_a_code_for_a_blank_is_no_class(options):
    X = np.linspace(1, 4, 60, endpoint=False)[:, None]
    y = np.where(np.arange(60) % 6 == 0, -999, X[:, 0].astype(int))
    model = SlabClassifier(effort="quick", missing=-999, **options).fit(X, y)
    assert model.classes_.tolist() == [1, 2, 3]
    assert model.score(X, y) == model.score(X[y > 0], y[y > 0])


def test_a_code_for_a_blank_label_matches_in_any_case(line):
    X, y = line
    labels = np.where(y > np.median(y), "high", "low").astype(object)
    labels[:5] = "Unknown"
    model = SlabClassifier(effort="quick", missing="unknown").fit(X, labels)
    assert list(model.classes_) == ["high", "low"]
    assert model.score(X, labels) == model.score(X[5:], labels[5:])
