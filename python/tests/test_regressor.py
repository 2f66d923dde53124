"""What the regressor predicts."""

import pickle

import numpy as np
import pandas as pd
import pytest

from slabnet import SlabRegressor, SlabWarning


def test_it_finds_the_function_and_its_columns(regressor, new_houses):
    assert regressor.score(*new_houses) > 0.98
    assert regressor.inclusion_probabilities_[:3].min() > 0.9 > regressor.inclusion_probabilities_[3:].mean()
    assert regressor.feature_importances_.sum() == pytest.approx(1)
    assert np.argsort(-regressor.feature_importances_)[:3].tolist() == [0, 1, 2]


def test_intervals_quantiles_and_samples_describe_one_distribution(regressor, new_houses):
    X, y = new_houses
    interval = regressor.predict_interval(X, 0.8)
    assert np.mean((interval[:, 0] <= y) & (y <= interval[:, 1])) == pytest.approx(0.8, abs=0.12)
    np.testing.assert_allclose(regressor.predict_quantiles(X, [0.1, 0.9]), interval)
    np.testing.assert_allclose(regressor.predict_quantiles(X, 0.9), interval[:, 1])

    samples = regressor.sample_y(X, 200)
    assert np.mean(samples < interval[:, :1]) == pytest.approx(0.1, abs=0.01)
    assert np.array_equal(samples, regressor.sample_y(X, 200))
    assert not np.array_equal(samples, regressor.sample_y(X, 200, random_state=1))


def test_the_std_is_that_of_a_new_observation(line):
    model = SlabRegressor(effort="quick", noise=0.2).fit(line[0][:12], line[1][:12])
    X = line[0][12:20]
    mean, std = model.predict(X, return_std=True)
    assert np.array_equal(mean, model.predict(X))
    np.testing.assert_allclose(model.sample_y(X, 10_000).std(axis=1), std, rtol=0.1)
    assert (std > model.predict_details(X).sd_noise).all()


@pytest.mark.parametrize("method", ["sample", "kernel"])
def test_the_std_follows_the_calibration_and_the_tails(method):
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (400, 2))
    model = SlabRegressor(effort="quick", method=method).fit(X, X[:, 0] + random.standard_t(4, 400))
    std = model.predict(X[:4], return_std=True)[1]
    np.testing.assert_allclose(model.sample_y(X[:4], 10_000).std(axis=1), std, rtol=0.08)


def test_a_suggestion_is_for_one_target(line):
    model = SlabRegressor(effort="quick").fit(line[0], pd.DataFrame({"a": line[1], "b": -line[1]}))
    with pytest.raises(ValueError, match="must be one target"):
        model.suggest("maximise", target=["a", "b"])


def test_the_log_likelihood_is_near_that_of_the_true_noise(regressor, new_houses):
    best = -np.log(10 * np.sqrt(2 * np.pi * np.e))
    assert best - 0.4 < regressor.log_likelihood(*new_houses) < best + 0.15


def test_a_row_is_predicted_the_same_alone_and_among_others(regressor, new_houses):
    X = new_houses[0]
    together = regressor.predict_interval(X)
    for row in (0, 127, 128, 399):
        assert np.array_equal(regressor.predict_interval(X[row : row + 1]), together[row : row + 1])
    assert regressor.predict_interval(X[:0]).shape == (0, 2)


def test_an_unseen_category_is_predicted_and_flagged(regressor, houses):
    X = houses[0][:3].assign(district=["hills", "moon", "harbour"])
    with pytest.warns(SlabWarning, match="moon"):
        details = regressor.predict_details(X)
    assert details.flagged.tolist() == [False, True, False]
    assert np.isfinite(details.prediction).all()


def test_a_target_of_two_values_is_still_a_number(line):
    X, y = line
    predictions = SlabRegressor(effort="quick").fit(X, np.where(y > 0, 20, 10)).predict(X)
    assert np.mean((predictions > 15) == (y > 0)) > 0.9


def test_several_targets_have_an_axis_after_the_rows(line):
    X, y = line
    targets = pd.DataFrame({"up": y, "down": 100 - y})
    model = SlabRegressor(effort="quick").fit(X, targets)
    mean, std = model.predict(X, return_std=True)
    assert model.score(X, targets) > 0.9
    assert mean.shape == std.shape == (60, 2)
    np.testing.assert_allclose(model.predict_interval(X, 0.5).mean(axis=2), mean, atol=0.5)
    np.testing.assert_allclose(model.predict_quantiles(X)[:, :, 1], mean, atol=0.5)
    np.testing.assert_allclose(np.median(model.sample_y(X, 99), axis=2), mean, atol=0.5)
    assert [target["name"] for target in model.evaluate(X, targets)["targets"]] == ["up", "down"]


def test_weights_move_the_fit_towards_the_heavy_rows():
    random = np.random.default_rng(0)
    X, is_high = random.normal(size=(200, 1)), np.arange(200) % 2 == 1
    y, weights = is_high + random.normal(size=200), np.where(is_high, 1.8, 0.2)
    model = SlabRegressor(effort="quick").fit(X, y, sample_weight=weights)
    assert model.predict(X).mean() == pytest.approx(np.average(y, weights=weights), abs=0.15)
    errors = np.abs(model.predict(X) - y)
    assert model.evaluate(X, y)["mae"] == pytest.approx(errors.mean())
    assert model.evaluate(X, y, sample_weight=weights)["mae"] == pytest.approx(
        np.average(errors, weights=weights)
    )


def test_an_exposure_is_an_array_or_a_column():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"age": random.uniform(0, 1, 200), "years": random.uniform(0.5, 5, 200)})
    claims = random.poisson(3 * X.years)
    by_array = SlabRegressor(effort="quick").fit(X[["age"]], claims, exposure=X.years)
    by_column = SlabRegressor(effort="quick", exposure="years").fit(X, claims)
    rates = by_array.predict(X[["age"]], exposure=1)
    assert rates.mean() == pytest.approx(3, rel=0.1)
    np.testing.assert_allclose(by_column.predict(X), rates * X.years, rtol=1e-5)
    assert np.array_equal(by_column.predict(X, exposure=1), rates)
    assert by_array.log_likelihood(X, claims, exposure=X.years) == by_column.log_likelihood(X, claims)
    with pytest.raises(ValueError, match="exposure"):
        by_array.predict(X[["age"]])


def test_scores_by_group_take_a_column_or_an_array(regressor, new_houses):
    X, y = new_houses
    groups = regressor.evaluate(X, y, by="district")["groups"]
    expected = (regressor.predict(X) - y).abs().groupby(X.district).mean()
    assert {group["name"]: group["mae"] for group in groups} == pytest.approx(expected.to_dict())
    assert regressor.evaluate(X, y, by=X.district.to_numpy())["groups"] == groups
    assert regressor.evaluate(X.assign(area_code=X.district), y, by="area_code")["groups"] == groups


def test_arviz_gets_every_chain_and_draw(regressor):
    summary, posterior = regressor.summary(), regressor.to_arviz().posterior
    assert posterior["prediction"].dims == ("chain", "draw", "row")
    assert posterior["links"].shape == (summary["chains"], summary["draws"] / summary["chains"])
    assert float(posterior["links"].mean()) == pytest.approx(summary["links_mean"])


def test_claims_are_priced_against_a_tariff_in_a_private_model():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"town": random.random(2000) < 0.3, "tariff": random.normal(0, 0.5, 2000)})
    X["job"] = ["astronaut"] + ["clerk", "cook", "nurse"] * 666 + ["clerk"]
    counts = random.poisson(0.4 * np.exp(X.tariff) * (1 + X.town))
    cost = random.gamma(2 * counts, 100)
    model = SlabRegressor(effort="quick", offset="tariff", private=True).fit(X, cost)
    assert model.summary()["family"] == "tweedie"
    assert model.evaluate(X[1:], cost[1:])["balance"] == pytest.approx(1, abs=0.01)
    rates = model.predict(X[1:3].assign(tariff=0.0))
    assert model.predict(X[1:3].assign(tariff=1.0)) == pytest.approx(np.e * rates)
    curve = model.effects("town", ratios=True)["responses"][0]["columns"][0]["curve"]
    assert [point["mean"] for point in curve] == pytest.approx([1, 2], rel=0.25)
    assert b"astronaut" not in pickle.dumps(model)


def test_a_fit_that_loses_to_a_line_warns_of_that_first():
    X = np.random.default_rng(0).normal(size=(200, 2))
    with pytest.warns(UserWarning) as caught:
        SlabRegressor(method="convex", penalty=0.1).fit(np.c_[X, np.ones(200)], 3 * X[:, 0] + X[:, 1])
    assert "worse than a linear model" in str(caught[0].message)


def test_the_std_of_clean_data_is_near_its_noise():
    random = np.random.default_rng(1)
    X = random.integers(0, 3, (200, 1))
    model = SlabRegressor(effort="quick").fit(X, 2.0 * X[:, 0] + random.normal(0, 0.2, 200))
    np.testing.assert_allclose(model.predict(X[:5], return_std=True)[1], 0.2, rtol=0.5)


def test_the_score_leaves_out_targets_that_are_codes_for_a_blank(line):
    X, y = line[0], np.where(np.arange(60) < 5, -999, line[1])
    model = SlabRegressor(effort="quick", missing=-999).fit(X, y)
    assert model.score(X, y) == model.score(X[5:], y[5:]) > 0.9


def test_a_saved_model_takes_the_array_that_it_was_fitted_to(line, tmp_path):
    X, patients = np.asarray(line[0]), pd.Series(np.arange(60) // 4, name="patient")
    model = SlabRegressor(effort="quick").fit(X, line[1], groups=patients)
    model.save(tmp_path / "m.slab")
    assert np.array_equal(SlabRegressor.load(tmp_path / "m.slab").predict(X), model.predict(X))
