"""Groups, order, survival, ordinal targets and contrasts, from Python and from the command."""

import json
from io import StringIO

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.metrics import average_precision_score, brier_score_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_predict, cross_val_score
from sksurv import metrics

import slabnet
from slabnet import SlabClassifier, SlabError, SlabRegressor, SlabWarning

LEVELS = ["low", "mid", "high"]


@pytest.fixture(scope="module")
def visits():
    """Twenty patients of six visits. Their effects have an sd of 2, and the noise one of 0.2."""
    random = np.random.default_rng(0)
    X = pd.DataFrame({"dose": random.normal(size=120), "patient": np.repeat(np.arange(20), 6)})
    return X, X.dose + random.normal(0, 2, 20)[X.patient] + random.normal(0, 0.2, 120)


@pytest.fixture(scope="module")
def durations():
    random = np.random.default_rng(1)
    X = pd.DataFrame({"risk": random.normal(size=200)})
    days, limit = 100 * np.exp(-X.risk) * random.weibull(2, 200), random.uniform(0, 300, 200)
    return X, np.rec.fromarrays([days < limit, np.minimum(days, limit)], names="died,days")


def test_groups_may_be_a_parameter_a_column_of_x_or_an_array(visits, tmp_path):
    X, y = visits
    named = SlabRegressor(effort="quick", group="patient").fit(X, y)
    assert named.score(X, y) > 0.95
    assert np.array_equal(
        SlabRegressor(effort="quick").fit(X, y, groups=X.patient).predict(X), named.predict(X)
    )

    apart = SlabRegressor(effort="quick").fit(X[["dose"]], y, groups=X.patient.to_numpy())
    assert np.array_equal(apart.predict(X[["dose"]]), named.predict(X.assign(patient=-1)))
    assert np.array_equal(apart.predict(X.rename(columns={"patient": "groups"})), named.predict(X))
    assert apart.explain(X[["dose"]][:2]).feature_names == ["dose", "groups"]
    apart.save(tmp_path / "model.slab")
    assert slabnet.load(tmp_path / "model.slab").n_features_in_ == 1
    with pytest.raises(SlabError, match="not both"):
        named.fit(X, y, groups=X.patient)


def test_there_may_be_several_groupings(visits, tmp_path):
    X, y = visits
    X = X.assign(nurse=np.arange(120) % 11)
    y = y + np.random.default_rng(3).normal(0, 2, 11)[X.nurse]
    model = SlabRegressor(effort="quick", group=["patient", 2]).fit(X, y)
    assert model.score(X, y) > 0.98
    model.save(tmp_path / "model.slab")
    loaded = slabnet.load(tmp_path / "model.slab")
    assert loaded.group == ["patient", "nurse"] and np.array_equal(loaded.predict(X), model.predict(X))


def test_groups_that_are_routed_to_a_splitter_need_no_request(visits):
    X, y = visits
    with sklearn.config_context(enable_metadata_routing=True):
        model, groups = SlabRegressor(effort="quick"), {"groups": X.patient}
        assert np.isfinite(cross_val_score(model, X[["dose"]], y, cv=GroupKFold(2), params=groups)).all()


def test_order_takes_a_position_and_carries_a_trend_on():
    years = np.arange(1950.0, 2020.0)[:, None]
    y = years[:, 0] - 1950 + np.random.default_rng(2).normal(0, 0.5, 70)
    assert SlabRegressor(effort="quick", order=0).fit(years[:60], y[:60]).predict(years[-1:]) > 65


def test_survival_takes_a_structured_target_or_a_column_of_events(durations, command, tmp_path):
    X, y = durations
    model = SlabRegressor(effort="quick").fit(X, y)
    with_events = X.assign(died=y.died)
    named = SlabRegressor(effort="quick", event="died").fit(with_events, y.days)
    assert np.array_equal(named.predict(X), model.predict(X))

    first, second = np.nonzero(y.died[:, None] & (y.days[:, None] < y.days))
    medians = model.predict(X)
    assert model.score(X, y) == pytest.approx(np.mean(medians[first] < medians[second]))
    assert named.score(with_events, y.days) == model.score(X, y) > 0.75

    model.save(tmp_path / "model.slab")
    X.to_csv(tmp_path / "new.csv", index=False)
    printed = command("predict", tmp_path / "model.slab", tmp_path / "new.csv", "--at", "30,90.5").stdout
    printed = pd.read_csv(StringIO(printed))
    assert list(printed) == ["prediction", "lower", "upper", "survival_30", "survival_90.5"]
    curves = slabnet.load(tmp_path / "model.slab").predict_survival(X, [30, 90.5])
    np.testing.assert_allclose(printed.iloc[:, 3:], curves, atol=1e-5)
    with pytest.raises(SlabError, match="two fields"):
        model.fit(X, y[["days", "died"]])


def test_coded_events_are_named_by_a_parameter(durations):
    X, y = durations
    coded = X.assign(state=np.where(y.died, "dead", "alive"))
    model = SlabRegressor(effort="quick", event="state", event_value="dead").fit(coded, y.days)
    assert model.score(coded, y.days) == SlabRegressor(effort="quick").fit(X, y).score(X, y)


@pytest.mark.parametrize(
    ("scorer", "keywords", "least"),
    [
        (metrics.as_concordance_index_ipcw_scorer, {"tau": 100}, 0.7),
        (metrics.as_cumulative_dynamic_auc_scorer, {"times": [30, 60]}, 0.75),
        (metrics.as_integrated_brier_score_scorer, {"times": [30, 60, 90]}, -0.17),
    ],
)
def test_a_search_by_scikit_survivals_scorers_keeps_the_signal(durations, scorer, keywords, least):
    X, y = durations[0].assign(decoy=np.random.default_rng(5).normal(size=200)), np.asarray(durations[1])
    # Its weights need each test row to end within the training rows' follow-up.
    order = np.argsort(y["days"])
    folds = [(order[1::2], order[::2])]
    grid = {"estimator__ignore": ["risk", "decoy"]}
    search = GridSearchCV(
        scorer(SlabRegressor(effort="quick"), **keywords), grid, cv=folds, error_score="raise"
    )
    assert search.fit(X, y).best_params_ == {"estimator__ignore": "decoy"}
    assert search.best_score_ > least


@pytest.mark.parametrize(("levels", "scoring"), [(LEVELS, "roc_auc_ovr"), (["low", "high"], "roc_auc")])
def test_a_search_over_levels_that_are_not_sorted_keeps_the_signal(line, levels, scoring):
    X, y = line[0], np.asarray(pd.qcut(line[1], len(levels), labels=levels))
    model = SlabClassifier(effort="quick", levels=levels)
    search = GridSearchCV(model, {"ignore": [0, 1]}, cv=2, scoring=scoring).fit(X, y)
    assert search.best_params_ == {"ignore": 1} and search.best_score_ > 0.9


def test_tools_that_encode_the_labels_keep_their_order_or_say_so(line):
    X, bands = line[0], pd.Series(pd.qcut(line[1], 3, labels=LEVELS))
    model, y = SlabClassifier(effort="quick", levels=LEVELS), np.asarray(bands)
    found = cross_val_predict(model, X, y, cv=KFold(2), method="predict_proba")
    np.testing.assert_allclose(found[:30], model.fit(X[30:], y[30:]).predict_proba(X[:30]))
    with pytest.warns(SlabWarning, match="hides any other order"):
        cross_val_predict(
            model.set_params(levels=None, family="ordinal"), X, bands, cv=2, method="predict_proba"
        )
    with pytest.raises(SlabError, match="not among the levels"):
        model.set_params(levels=LEVELS).fit(X, bands.cat.codes)


def test_only_the_ordinal_family_takes_the_order_of_a_categorical(line, tmp_path):
    X, y = line
    bands = pd.cut(y, [-np.inf, -1, 1, np.inf], labels=LEVELS)
    assert list(SlabClassifier(effort="quick").fit(X, bands).classes_) == sorted(LEVELS)
    model = SlabClassifier(effort="quick", family="ordinal").fit(X, bands)
    assert list(model.classes_) == sorted(LEVELS) and model.summary()["targets"][0]["labels"] == LEVELS
    assert model.predict([[-1, 0, 0], [0, 0, 0], [1, 0, 0]]).tolist() == LEVELS

    listed = SlabClassifier(effort="quick", levels=LEVELS).fit(X, list(bands))
    listed.save(tmp_path / "model.slab")
    loaded = slabnet.load(tmp_path / "model.slab")
    assert loaded.levels == LEVELS and list(loaded.classes_) == sorted(LEVELS)
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
    with pytest.raises(SlabError, match='"mid", which is not among the levels') as refusal:
        SlabClassifier(levels=["low", "high"]).fit(X, bands)
    assert refusal.value.row == list(bands).index("mid") + 1
    with pytest.raises(SlabError, match="no order"):
        SlabClassifier(family="ordinal").fit(X, list(bands))


def test_two_classes_get_intervals_and_scikit_learns_scores(line, command, tmp_path):
    X, y = pd.DataFrame(line[0]).add_prefix("x"), line[1] > np.random.default_rng(3).normal(0, 2, 60)
    model = SlabClassifier(effort="quick").fit(X, y)
    chances, score = model.predict_proba(X), model.evaluate(X, y)
    assert score["average_precision"] == pytest.approx(average_precision_score(y, chances[:, 1]))
    assert score["brier"] == pytest.approx(brier_score_loss(y, chances[:, 1]))

    ends = model.predict_proba_interval(X, 0.95)
    assert (ends[..., 0] < chances).all() and (chances < ends[..., 1]).all()
    model.save(tmp_path / "model.slab")
    X.to_csv(tmp_path / "new.csv", index=False)
    printed = command(
        "predict", tmp_path / "model.slab", tmp_path / "new.csv", "--intervals", "--level", 0.95
    )
    printed = pd.read_csv(StringIO(printed.stdout))
    assert list(printed)[3:] == ["lower_False", "upper_False", "lower_True", "upper_True"]
    np.testing.assert_allclose(printed.iloc[:, 3:], ends.reshape(60, 4), atol=1e-5)
    assert np.isnan(SlabClassifier(effort="quick", method="em").fit(X, y).predict_proba_interval(X)).all()


def test_a_contrast_is_the_commands(regressor, houses, command, tmp_path):
    with pytest.warns(SlabWarning, match='keep="garden"'):
        found = regressor.contrast(houses[0], "garden", False, True)
    # Least squares has a standard error of 1.2.
    assert found.lower < found.difference < found.upper and abs(found.difference - 60) < 5
    regressor.save(tmp_path / "model.slab")
    houses[0].to_csv(tmp_path / "houses.csv", index=False)
    words = ["contrast", tmp_path / "model.slab", tmp_path / "houses.csv"]
    words += ["--column", "garden", "--from", 0, "--to", 1]
    assert json.loads(command(*words, "--json").stdout)["difference"] == pytest.approx(found.difference)
    done = command(*words)
    assert "90% interval" in done.stdout and "hidden confounding" in done.stderr
