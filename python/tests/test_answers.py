"""Effects, explanations, the report, the export and suggestions, on houses whose true prices are known."""

import json

import numpy as np
import onnxruntime
import pytest
from conftest import band

from slabnet import SlabClassifier, SlabRegressor


def test_columns_and_effects_are_what_the_command_prints(regressor, command, tmp_path):
    regressor.save(model := tmp_path / "model.slab")
    assert regressor.columns(fdr=0.01) == json.loads(
        command("columns", model, "--fdr", 0.01, "--json").stdout
    )
    assert regressor.effects() == json.loads(command("effects", model, "--json").stdout)
    [area] = regressor.effects(0, points=5)["responses"][0]["columns"]
    assert area["slope"]["mean"] == pytest.approx(3, rel=0.1)
    assert len(area["curve"]) <= 5


def test_contributions_add_up_and_line_up_with_the_columns(regressor, new_houses):
    X = new_houses[0][:40]
    explained = regressor.explain(X[X.columns[::-1]])
    assert explained.feature_names == X.columns.tolist()
    np.testing.assert_allclose(
        explained.baseline + explained.mean.sum(axis=1), regressor.predict(X), atol=0.01
    )
    assert np.polyfit(X.area, explained.mean[:, 0], 1)[0] == pytest.approx(3, rel=0.1)
    assert (explained.sd[:, 0] > 0).all()


def test_gradients_are_per_unit_and_only_for_numbers(regressor, new_houses):
    gradients = regressor.gradients(new_houses[0][:40]).mean
    assert np.median(gradients[:, 0]) == pytest.approx(3, rel=0.15)
    assert np.isnan(gradients[:, 1]).all()


def test_a_class_is_named_by_its_label(line):
    X = line[0]
    model = SlabClassifier(effort="quick").fit(X, np.array([10, 9, -1])[np.digitize(X[:, 0], [-0.3, 0.3])])
    assert np.array_equal(model.explain(X).label, model.predict(X))
    np.testing.assert_allclose(
        model.explain(X, target=10).prediction, model.predict_proba(X)[:, 2], atol=1e-5
    )
    assert model.suggest("maximise", target=10).settings["x0"][0] < -0.3


def test_a_target_is_named_by_its_position_too(line):
    X, y = line
    model = SlabRegressor(effort="quick").fit(X, np.column_stack([y, -y]))
    np.testing.assert_allclose(model.explain(X, target=1).prediction, model.predict(X)[:, 1], atol=1e-4)


def test_the_report_knows_the_training_table(classifier, houses, new_houses, tmp_path):
    def page(X, price):
        classifier.report(X, band(price), tmp_path / "report.html", title="<Houses>")
        return (tmp_path / "report.html").read_text()

    assert "<Houses>" not in page(*houses)
    assert "made from the training table" in page(*houses)
    assert "made from the training table" not in page(*new_houses)


def test_onnx_runtime_predicts_as_the_estimator_does(houses, tmp_path):
    X, y = houses[0][["area", "district", "decoy"]], houses[1]
    model = SlabRegressor(effort="quick").fit(X, y)
    described = model.export(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    [predicted] = session.run(["prediction"], {name: X[[name]].to_numpy() for name in described["inputs"]})
    np.testing.assert_allclose(predicted.ravel(), model.predict(X), atol=1e-4 * y.std())
    assert model.export(tmp_path / "small.onnx", max_draws=4)["losses"][0]["rms"] > 0


def test_a_compact_copy_predicts_nearly_as_the_model_does(regressor, new_houses):
    X, y = new_houses
    small = regressor.compact(X)
    assert (small.summary()["draws"], regressor.summary()["draws"] > 1) == (1, True)
    assert np.std(small.predict(X) - regressor.predict(X)) < 0.02 * y.std()
    with pytest.raises(ValueError, match="only the mean"):
        small.log_likelihood(X, y)


def test_suggestions_are_settings_that_predict_takes(regressor):
    found = regressor.suggest("maximize", 2, fixed={"district": "harbour", "garden": False})
    assert (found.settings["area"] > 180).all()
    assert found.settings["district"].tolist() == ["harbour"] * 2
    np.testing.assert_allclose(regressor.predict(found.settings), found.prediction, rtol=1e-4)


def test_suggestions_keep_to_bounds_inside_or_outside_the_training_range(regressor):
    for low, high in [(60.5, 70), (400, 500)]:
        found = regressor.suggest("maximise", 2, bounds={"area": (low, high)}, reach=1)
        assert ((low <= found.settings["area"]) & (found.settings["area"] <= high)).all()
    with pytest.raises(ValueError, match="lower first"):
        regressor.suggest("maximise", bounds={"area": (9, 1)})
    with pytest.raises(ValueError, match="a category has no range"):
        regressor.suggest("maximise", bounds={"district": ("harbour", "harbour")})


def test_suggestions_from_candidates_are_their_positions(regressor, new_houses):
    X, y = new_houses
    assert (
        y[regressor.suggest("minimise", 3, candidates=X, strategy="thompson").rows] < y.quantile(0.1)
    ).all()
    with pytest.raises(ValueError, match='nearest are "minimise"'):
        regressor.suggest("minimse")
