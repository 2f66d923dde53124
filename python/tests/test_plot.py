"""What the pictures show, read back from their figures."""

import html
import io
import re
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from conftest import band

import slabnet
from slabnet import SlabClassifier, SlabError, SlabRegressor, plot


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def bars(axis):
    return [bar.get_width() for bar in axis.patches]


def row_names(axis):
    return [label.get_text() for label in axis.get_yticklabels()]


def largest_miss(figure):
    (curve,) = (line for line in figure.axes[0].lines if line.get_linestyle() != "--")
    return np.abs(curve.get_ydata() - curve.get_xdata()).max()


def test_columns_are_ranked_with_their_inclusion(regressor):
    inclusion, importance = plot.columns(regressor, count=4).axes
    assert row_names(inclusion)[:3] == ["area", "district", "garden"]
    assert bars(inclusion)[:3] == pytest.approx(regressor.inclusion_probabilities_[:3])
    assert len(bars(importance)) == 4
    assert bars(importance)[0] > 10 * bars(importance)[3]


def test_effects_show_the_slope_and_the_step(regressor):
    area, district, _ = plot.effects(regressor).axes
    assert np.polyfit(*area.lines[0].get_data(), 1)[0] == pytest.approx(3, rel=0.05)
    heights = dict(zip(row_names(district), district.lines[0].get_xdata(), strict=True))
    assert heights["hills"] - heights["harbour"] == pytest.approx(100, abs=8)


def test_more_than_two_classes_need_a_target(classifier):
    with pytest.raises(SlabError, match="'high'.*`target`"):
        plot.effects(classifier)
    (axis,) = plot.effects(classifier, "area", target="high").axes
    assert np.diff(axis.lines[0].get_ydata()[[0, -1]]) > 0.5


def test_an_explanation_adds_up_whatever_form_the_row_has(regressor, houses):
    X = houses[0]
    found = regressor.explain(X[:1])
    for row in (X[:1], X.iloc[0], X.iloc[0].to_dict(), X.iloc[0].tolist()):
        (axis,) = plot.explanation(regressor, row, count=2).axes
        assert row_names(axis)[-1] == "the other 3"
        assert sum(bars(axis)) == pytest.approx(found.prediction[0] - found.baseline[0], rel=1e-4)
    with pytest.raises(SlabError, match="one row, not 300"):
        plot.explanation(regressor, X)


def test_calibration_tells_honest_intervals_from_narrow_ones(regressor, new_houses):
    X, y = new_houses
    noisier = y + np.random.default_rng(0).normal(0, 25, len(y))
    # A share of 400 rows, from a model of 300, has a standard error of up to 0.04.
    assert largest_miss(plot.calibration(regressor, X, y.mask(y.index < 5))) < 0.14
    assert largest_miss(plot.calibration(regressor, X, noisier)) > 0.3


def test_tied_counts_do_not_look_miscalibrated():
    random = np.random.default_rng(0)
    X = random.random((800, 1))
    y = random.poisson(0.6 * X[:, 0])
    model = SlabRegressor(effort="quick", family="count", missing=-9).fit(X[:400], y[:400])
    assert largest_miss(plot.calibration(model, X[400:], np.r_[[-9] * 150, y[550:]])) < 0.14


def test_calibration_tells_right_labels_from_shuffled_ones(classifier, new_houses):
    X, y = new_houses[0], band(new_houses[1]).to_numpy()
    # A dot is a share of 33 rows, with a standard error of up to 0.09.
    assert largest_miss(plot.calibration(classifier, X, y)) < 0.3
    assert largest_miss(plot.calibration(classifier, X, y[::-1])) > 0.5


def test_dollars_stay_text_and_a_method_needs_no_posterior(line):
    text = r"$\nothing$"
    X = {f"a{text}": line[0][:, 0], "kind": np.where(line[0][:, 1] > 0, f"b{text}", "other")}
    y = np.where(line[0][:, 0] + np.sign(line[0][:, 1]) / 2 > 0, f"z{text}", "no")
    model = SlabClassifier(effort="quick", method="em").fit(X, y)
    row = {name: cells[0] for name, cells in X.items()}
    for figure in (
        plot.columns(model),
        plot.effects(model, list(X)),
        plot.explanation(model, row),
        plot.calibration(model, X, y),
    ):
        with plt.rc_context({"svg.fonttype": "none"}):
            figure.savefig(drawn := io.StringIO(), format="svg")
        assert text in drawn.getvalue()


def test_without_matplotlib_the_message_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "slabnet.plot")
    monkeypatch.delattr(slabnet, "plot")
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        slabnet.plot.columns(None)


def test_a_report_without_a_path_is_that_page_in_a_frame(regressor, new_houses, tmp_path):
    title = '"></iframe><b>'
    assert regressor.report(*new_houses, tmp_path / "page.html", title=title) is None
    shown = regressor.report(*new_houses, title=title)._repr_html_()
    inside = re.fullmatch(r'<iframe [^<>]* sandbox [^<>]*srcdoc="([^"<>]*)"></iframe>', shown)[1]
    assert html.unescape(inside) == (tmp_path / "page.html").read_text("utf-8")
