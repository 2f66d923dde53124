"""Misspelt keywords, and those of other libraries."""

import pytest
from sklearn.base import clone

from slabnet import SlabClassifier, SlabError, SlabRegressor


@pytest.mark.parametrize(
    ("keyword", "advice"),
    [
        ("class_weight", "pass sample_weight to fit"),
        ("n_estimators", "use effort"),
        ("seed", "random_state"),
        ("efort", "did you mean 'effort'"),
        ("zzz", "it takes .*effort"),
    ],
)
def test_an_unknown_keyword_names_what_to_use(keyword, advice):
    with pytest.raises(TypeError, match=f"SlabClassifier.*'{keyword}'.*{advice}"):
        SlabClassifier(**{keyword: 1})
    model = SlabClassifier()
    with pytest.raises(ValueError, match=f"'{keyword}'.*{advice}"):
        model.set_params(depth=3, **{keyword: 1})
    assert model.depth is None


@pytest.mark.parametrize(("keyword", "advice"), [("eval_set", "evaluate"), ("effort", "of the estimator")])
def test_so_does_one_of_fit(line, keyword, advice):
    with pytest.raises(TypeError, match=f"'{keyword}'.*{advice}"):
        SlabRegressor().fit(*line, **{keyword: 1})


@pytest.mark.parametrize(
    ("estimator", "family", "advice"),
    [
        (SlabRegressor, "poisson", 'family="count"'),
        (SlabRegressor, "Gamma", 'family="positive"'),
        (SlabRegressor, "binomial", "SlabClassifier"),
        (SlabClassifier, "binomial", "with no family"),
    ],
)
def test_a_foreign_family_names_ours(line, estimator, family, advice):
    with pytest.raises(SlabError, match=advice) as caught:
        estimator(family=family).fit(line[0], line[1] > 0)
    assert caught.value.option == "family"


def test_a_subclass_may_have_keywords_of_its_own():
    class Weighted(SlabClassifier):
        def __init__(self, class_weight=None, effort="quick"):
            super().__init__(effort=effort)
            self.class_weight = class_weight

    assert clone(Weighted().set_params(class_weight="balanced")).class_weight == "balanced"
