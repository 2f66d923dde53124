"""The estimators among scikit-learn's own tools."""

import joblib
import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from slabnet import SlabClassifier, SlabRegressor

EXCUSED = {
    f"check_sample_weight_equivalence_on_{kind}_data": "weighted and repeated rows have one posterior, "
    "but not the same random draws from it"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [SlabRegressor(effort="quick"), SlabClassifier(effort="quick")], expected_failed_checks=lambda _: EXCUSED
)
def test_estimator_checks(estimator, check):
    check(estimator)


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
