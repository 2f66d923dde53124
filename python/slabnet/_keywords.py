"""What to use in place of a misspelt keyword, or of another library's."""

import difflib
import functools
import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar, cast

from slabnet import _native
from slabnet._messages import SlabError

Method = TypeVar("Method", bound=Callable[..., Any])

_KEYWORDS = {
    "class_weight scale_pos_weight is_unbalance class_weights auto_class_weights": (
        "pass sample_weight to fit, or keep the probabilities calibrated and choose a threshold for them"
    ),
    "objective loss loss_function distribution criterion link": (
        'use family, such as family="count"; predict_quantiles gives quantiles of any fit'
    ),
    "power tweedie_variance_power": 'use family="tweedie", which learns the power',
    "n_estimators iterations max_iter epochs num_boost_round n_iter draws chains": (
        'use effort, which is "quick", "standard" or "thorough"'
    ),
    "learning_rate learning_rate_init eta batch_size solver": "the fit sets its own steps, so leave it out",
    "alpha C l1_ratio reg_alpha reg_lambda l2_leaf_reg": "the fit learns its shrinkage, so leave it out",
    "early_stopping early_stopping_rounds eval_set eval_metric validation_fraction": (
        "the fit holds out rows by itself, and evaluate scores any others"
    ),
    "max_depth num_leaves hidden_layer_sizes": "use depth and width, though their defaults suit most tables",
    "cat_features categorical_feature categorical_features enable_categorical": (
        "text is read as categories already, and the parameter category names any other columns"
    ),
    "monotone_constraints monotonic_cst": "name the columns in the parameters increasing and decreasing",
    "base_margin init_score baseline": "put it in a column of X, and name that in the parameter offset",
    "seed random_seed": "use the parameter random_state",
    "threads nthread num_threads thread_count": "use the parameter n_jobs",
    "verbosity silent": "use the parameter verbose",
    "time_limit timeout max_time": "use the parameter time, in seconds",
    "target": "pass the target to fit, as y",
    "weights sample_weights sample_weight": "pass sample_weight to fit, or name a column in weight",
}
_ESTIMATORS = {
    "survival": "SlabRegressor with the parameter event",
    "class": "SlabClassifier, with no family",
}


def _advice(word: str) -> str:
    return next((advice for words, advice in _KEYWORDS.items() if word in words.split()), "")


def refuse_foreign_family(family: object) -> None:
    """Names our family for another library's."""
    if ours := _native.family_in_place_of(str(family)):
        advice = _ESTIMATORS.get(ours, f'SlabRegressor(family="{ours}")')
        raise SlabError(f"there is no family {family!r}; use {advice}", option="family")


def complaint(owner: str, given: Iterable[str], known: Collection[str], others: Collection[str] = ()) -> str:
    """What is wrong with the first of `given` that is not `known`, or "". `others` are the parameters."""
    for keyword in given:
        if keyword in known:
            continue
        if keyword in others:
            advice = "it is a parameter of the estimator, so give it there"
        elif instead := _advice(keyword):
            advice = instead
        elif nearest := difflib.get_close_matches(keyword, known, n=1):
            advice = f"did you mean {nearest[0]!r}?"
        else:
            advice = f"it takes {', '.join(name for name in known if name != 'self')}"
        return f"{owner} got an unexpected keyword argument {keyword!r}; {advice}"
    return ""


def advising(method: Method) -> Method:
    """`method`, whose TypeError for an unknown keyword says what to use. Its signature stays the same."""
    known = inspect.signature(method).parameters

    @functools.wraps(method)
    def checked(self: Any, *arguments: Any, **keywords: Any) -> Any:
        if keywords.keys() - known:
            owner, others = f"{type(self).__name__}.{method.__name__}()", self._get_param_names()
            raise TypeError(complaint(owner, keywords, known, others))
        return method(self, *arguments, **keywords)

    return cast(Method, checked)
