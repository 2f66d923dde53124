"""The estimators among scikit-learn's own tools."""

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

from slabnet import SlabClassifier, SlabError, SlabRegressor

REASON = "it leaves fewer than 10 rows with any weight, and takes a weight for a number of repeats"
EXCUSED = {f"check_sample_weight_equivalence_on_{kind}_data": REASON for kind in ("dense", "sparse")}


@parametrize_with_checks(
    [SlabRegressor(effort="quick"), SlabClassifier(effort="quick")], expected_failed_checks=lambda _: EXCUSED
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", EXCUSED)
@pytest.mark.parametrize("kind", [SlabRegressor, SlabClassifier])
def test_the_excused_checks_fail_for_the_reason_given(kind, name):
    with pytest.raises(SlabError, match="needs at least 10"):
        getattr(estimator_checks, name)(kind.__name__, kind(effort="quick"))


def test_a_score_passes_over_the_blank_targets_that_a_fit_does(line):
    X, y = line
    is_blank = np.arange(60) % 7 == 0
    for model, full, blank in [
        (SlabRegressor, y, np.nan),
        (SlabClassifier, np.where(y > 0, "yes", "no"), None),
        (SlabClassifier, (y > 0).astype(int), None),
    ]:
        gappy = np.where(is_blank, blank, full)
        fitted = model(effort="quick").fit(X, gappy)
        assert fitted.score(X, gappy) == fitted.score(X[~is_blank], full[~is_blank]) > 0.8


def test_a_score_counts_rows_by_the_column_of_weights(line):
    X, y = line
    weights = np.where(X[:, 1] > 0, 9.0, 1.0)
    for table, column in [
        (np.c_[X, weights], 3),
        (pd.DataFrame(X, columns=list("abc")).assign(w=weights), "w"),
    ]:
        model = SlabRegressor(effort="quick", weight=column).fit(table, y)
        assert model.score(table, y) == pytest.approx(
            r2_score(y, model.predict(table), sample_weight=weights)
        )
        assert model.score(table, y) != model.score(table, y, sample_weight=np.ones(60))


def test_repeats_are_a_column_that_counts_in_scores(line, tmp_path):
    X, y = pd.DataFrame(line[0], columns=list("abc")).assign(n=1 + np.arange(60) % 3), line[1]
    model = SlabRegressor(effort="quick", repeats="n").fit(X, y)
    errors = np.abs(model.predict(X.drop(columns="n")) - y)
    assert model.evaluate(X, y)["mae"] == pytest.approx(np.average(errors, weights=X.n))
    assert model.score(X, y) == pytest.approx(r2_score(y, model.predict(X), sample_weight=X.n))
    model.save(tmp_path / "model.slab")
    loaded = SlabRegressor.load(tmp_path / "model.slab")
    assert (loaded.repeats, loaded.n_features_in_) == ("n", 3)


def test_a_grid_search_over_a_pipeline_rejects_ignoring_the_signal(line):
    pipeline = make_pipeline(StandardScaler(), SlabRegressor(effort="quick"))
    search = GridSearchCV(pipeline, {"slabregressor__ignore": [[0], [1]]}, cv=2).fit(*line)
    assert search.best_params_ == {"slabregressor__ignore": [1]}
    assert search.best_score_ > 0.9


def test_a_sparse_one_hot_table_gives_the_model_of_a_dense_one(houses):
    X, y = houses[0][["district", "garden"]], houses[1] - 3 * houses[0].area
    sparse, dense = (
        make_pipeline(OneHotEncoder(sparse_output=is_sparse), SlabRegressor(effort="quick")).fit(X, y)
        for is_sparse in (True, False)
    )
    assert np.array_equal(sparse.predict(X), dense.predict(X))
    assert sparse.score(X, y) > 0.9


def test_cross_validation_takes_a_frame_as_it_is(houses):
    assert cross_val_score(SlabRegressor(effort="quick"), *houses, cv=2).min() > 0.95


@pytest.mark.parametrize("getter", ["auto", "inclusion_probabilities_"])
def test_select_from_model_keeps_the_column_that_matters(line, getter):
    X, y = line
    with_a_constant = np.column_stack([np.ones(len(X)), X])
    selector = SelectFromModel(SlabRegressor(effort="quick"), importance_getter=getter, threshold=0.8)
    assert selector.fit(with_a_constant, y).get_support().tolist() == [False, True, False, False]


def test_the_seed_decides_the_model_and_the_threads_do_not(line):
    def predictions(**parameters):
        return clone(SlabRegressor(effort="quick", **parameters)).fit(*line).predict(line[0])

    assert np.array_equal(predictions(n_jobs=1), predictions(n_jobs=-1))
    assert not np.array_equal(predictions(), predictions(random_state=1))
    assert np.array_equal(*(predictions(random_state=np.random.RandomState(5)) for _ in range(2)))


def test_an_exposure_is_routed_to_fit_and_to_score(line):
    random, X = np.random.default_rng(0), line[0]
    exposure = random.uniform(1, 100, len(X))
    y = random.poisson(exposure * np.exp(X[:, 0]))
    with sklearn.config_context(enable_metadata_routing=True):
        model = SlabRegressor(effort="quick").set_fit_request(exposure=True).set_score_request(exposure=True)
        assert cross_val_score(model, X, y, cv=2, params={"exposure": exposure}).min() > 0.8


def test_weights_that_add_up_to_one_work_inside_adaboost(line):
    X, y = line
    boosted = AdaBoostClassifier(SlabClassifier(effort="quick"), n_estimators=2, random_state=0)
    assert boosted.fit(X, y > 0).score(X, y > 0) > 0.9
    assert SlabRegressor(effort="quick").fit(X, y, sample_weight=1 / len(y)).score(X, y) > 0.95


def test_joblibs_count_of_jobs_is_the_default(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert SlabRegressor()._threads() is None
    with joblib.parallel_config(n_jobs=1):
        assert (SlabRegressor()._threads(), SlabRegressor(n_jobs=3)._threads()) == (1, 3)
