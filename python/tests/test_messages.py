"""The parameters against the library's table of options, and what errors and warnings say."""

import pickle

import numpy as np
import pandas as pd
import pytest

import slabnet
from slabnet import SlabClassifier, SlabError, SlabRegressor, SlabWarning, _native
from slabnet._messages import KEYWORDS, with_keywords


@pytest.mark.parametrize("estimator", [SlabRegressor, SlabClassifier])
def test_the_parameters_are_the_table_of_options(estimator):
    keywords = {KEYWORDS.get(name, name) for name in _native.OPTIONS} - {"target"}
    assert set(estimator().get_params()) == keywords | {"verbose"}


def test_every_parameter_is_described_with_all_its_words():
    described = SlabRegressor.__init__.__doc__
    for name, (_, _, words) in _native.OPTIONS.items():
        assert name == "target" or KEYWORDS.get(name, name) in described
        assert [word for word in words if f'"{word}"' not in described] == []


def test_the_defaults_are_the_commands(line, command, tmp_path):
    X, y = line
    pd.DataFrame({"x": X[:, 0], "y": y}).to_csv(tmp_path / "line.csv", index=False)
    command("fit", tmp_path / "line.csv", "--target", "y", "--method", "kernel")
    assert slabnet.load(tmp_path / "line.slab").get_params() == SlabRegressor(method="kernel").get_params()


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("use --family zero-heavy, or drop --raw", 'use family="zero-heavy", or drop `raw`'),
        (
            "--link-penalty 0.5 is low; try another --seed.",
            "link_penalty=0.5 is low; try another `random_state`.",
        ),
        (
            "--width abc needs --input-norm l1 (--keep helps)",
            'width="abc" needs input_norm="l1" (`keep` helps)',
        ),
        ('pass --category "a --raw" to read it', 'pass category="a --raw" to read it'),
        (r'column "x\" --seed 1" is odd--raw', r'column "x\" --seed 1" is odd--raw'),
    ],
)
def test_flags_become_keywords_outside_quotes(said, meant):
    assert with_keywords(said) == meant


def test_an_error_names_the_keyword_and_survives_pickling(line):
    with pytest.raises(SlabError, match='`link_penalty` has no meaning for method="sample"') as caught:
        SlabRegressor(link_penalty=1).fit(*line)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (str(error), error.row, error.column, error.option) == (
        str(caught.value),
        None,
        None,
        "link_penalty",
    )


def test_an_error_gives_the_cell_and_leaves_its_text_alone(line):
    X = pd.DataFrame({"a --seed": line[0][:, 0].astype(str)})
    X.iloc[6, 0] = "try --raw"
    with pytest.raises(SlabError, match='"try --raw"') as caught:
        SlabRegressor(number="a --seed").fit(X, line[1])
    assert (caught.value.row, caught.value.column) == (7, "a --seed")
    assert '"a --seed"' in str(caught.value)


def test_a_path_is_left_alone(tmp_path):
    path = tmp_path / "run --seed 1.slab"
    path.write_text("a,b,c,d,e\n1,2,3,4,5\n")
    with pytest.raises(SlabError, match="run --seed 1.slab"):
        slabnet.load(path)


def test_a_warning_names_the_keyword(line):
    X, y = line
    with pytest.warns(SlabWarning, match='"copy --ignore".*with `ignore`'):
        SlabRegressor(method="kernel").fit({"x": X[:, 1], "copy --ignore": np.exp(y)}, y)


def test_dates_of_doubtful_order_get_advice_for_python():
    X = pd.DataFrame({"day": [f"0{1 + row % 9}/0{1 + row // 9}/2020" for row in range(60)]})
    with pytest.raises(SlabError, match=r"pandas\.to_datetime"):
        SlabRegressor(effort="quick").fit(X, np.sqrt(np.arange(60.0)))
