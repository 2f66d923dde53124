"""The estimator for classes."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import column_or_1d

from slabnet import _native
from slabnet._answers import Answers
from slabnet._cells import Column, Floats, as_array, is_pandas, spell
from slabnet._keywords import advising, refuse_foreign_family
from slabnet._messages import SlabError, calling_functions, warn
from slabnet._missing import is_code, is_filled, known_score
from slabnet._parameters import Flags, Seed, each
from slabnet._schema import WEIGHT, per_row, target_name

Labels = NDArray[Any]

# Through these, cross_val_predict and the ensembles fit to each label's position among the sorted labels.
_ENCODERS = {"_fit_and_predict", "_fit_single_estimator", "_parallel_build_estimators"}


class SlabClassifier(ClassifierMixin, Answers):
    """Predicts classes, with probabilities, and finds the columns that matter.

    X is a NumPy array or a data frame, with text, categories, dates and blanks as they are. The parameters
    are the flags of `slabnet fit`, and `__init__` describes them.

    Attributes
    ----------
    classes_ : array
        The labels, in the order of the columns of `predict_proba`. They are sorted, even if ordinal.
    inclusion_probabilities_ : array with a value per column of X
        The probability that the column matters, or NaN if the method gives no posterior.
    inclusion_errors_ : array with a value per column of X
        The Monte Carlo standard error of that probability.
    feature_importances_ : array with a value per column of X
        How much the predictions move with the column, scaled to add up to 1.
    n_features_in_, feature_names_in_
        As everywhere in scikit-learn.
    """

    @advising
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fits to the labels y. A row with a blank label is left out.

        `sample_weight` is relative, and adds no evidence. Rows with equal `groups` are related. Ctrl-C ends
        the fit with the draws so far, and a warning.
        """
        family = str(self.family).strip().lower()
        if family not in ("auto", "class", "ordinal"):
            refuse_foreign_family(family)
            raise SlabError(
                f'a classifier\'s family is "class" or "ordinal", not {self.family!r}; use SlabRegressor',
                option="family",
            )
        frame = self._training_frame(X, y)
        is_ordinal = family == "ordinal" or self.levels is not None
        classes, codes = _encode(y, must_be_whole=not is_ordinal, missing=self.missing)
        _refuse_one_class(classes, codes, sample_weight)
        levels = _levels(self.levels, y, classes) if is_ordinal else []
        if levels:
            classes, codes = _with_levels(levels, classes, codes)
        spellings = _distinct_spellings(classes)
        flags = [("levels", spellings[classes.tolist().index(level)]) for level in levels]
        flags += [("family", "class")] if not is_ordinal else []
        target = Column(target_name(y), "categories", codes, spellings)
        raised = self._fit(frame, [target], flags, {"weight": sample_weight, "group": groups})
        self.classes_, self._spellings = classes, spellings
        self._places = np.array([spellings.index(label) for label in self._schema.labels])
        if self._places[0] != 0 and (self.increasing is not None or self.decreasing is not None):
            self._doubts.append(
                f"--increasing and --decreasing act on the probability of {self._schema.labels[1]!r}, "
                "which is classes_[0] here; use the labels 0 and 1 to choose"
            )
        return self._conclude(raised)

    def predict(self, X: Any) -> Labels:
        """The likeliest label of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the labels that are predicted."""
        predicted = self.predict(X)
        return known_score(accuracy_score, self.missing, y, predicted, self._score_weights(X, sample_weight))

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, in the shape (rows, classes)."""
        return self._by_class(self._predict(X)["probabilities"])

    def predict_proba_interval(self, X: Any, level: float = 0.9) -> Floats:
        """The credible interval of each probability, in the shape (rows, classes, 2).

        It is NaN if the method gives no posterior.
        """
        predicted = self._predict(X, level=float(level), intervals=True)
        return np.stack([self._by_class(predicted["lower"]), self._by_class(predicted["upper"])], axis=-1)

    def predict_log_proba(self, X: Any) -> Floats:
        """The natural log of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def sample_y(self, X: Any, n_samples: int = 1, random_state: Seed = 0) -> Labels:
        """Simulated labels, in the shape (rows, n_samples). Rows are simulated independently."""
        sampled = self._sample(X, None, n_samples, random_state)["sampled_classes"]
        return self.classes_[self._places[np.array(sampled, np.intp).T]]

    def _by_class(self, known: list[Floats]) -> Floats:
        # A class whose rows all weighed nothing is unknown to the model.
        probabilities = np.zeros((len(known[0]), len(self.classes_)))
        probabilities[:, self._places] = np.transpose(known)
        return probabilities

    def _target_flags(self, name: str) -> Flags:
        return [("target", name)]

    def _observed(self, y: Any) -> list[Column]:
        classes, codes = _encode(y, must_be_whole=False)
        return [Column("y", "categories", codes, [self._spell_target(label) for label in classes.tolist()])]

    def _spell_target(self, target: Any) -> str:
        known = self.classes_.tolist()
        return self._spellings[known.index(target)] if target in known else spell(target)

    def _labels(self, spellings: list[str]) -> Labels:
        places = {spelling: place for place, spelling in enumerate(self._spellings)}
        return self.classes_[np.array([places[spelling] for spelling in spellings], np.intp)]

    def _recall_targets(self, targets: list[dict[str, Any]]) -> None:
        labels = targets[0]["labels"]
        if not labels:
            raise SlabError("this model predicts numbers; load it with SlabRegressor.load or slabnet.load")
        if targets[0]["family"] == "ordinal":
            self.levels = _typed(labels).tolist()
        self.classes_, order, self._places = np.unique(_typed(labels), return_index=True, return_inverse=True)
        self._spellings = [labels[place] for place in order]


def _encode(y: Any, must_be_whole: bool = True, missing: Any = None) -> tuple[Labels, Floats]:
    """The sorted classes, and each row's position among them, or NaN for a blank."""
    labels = as_array(y)
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    is_object, filled = labels.dtype == object, is_filled(labels)
    if missing is not None:
        filled[filled] = ~is_code(missing, labels[filled])
    try:
        classes, places = np.unique(labels[filled], return_inverse=True)
    except TypeError as cause:
        raise SlabError(f"Unknown label type: the labels in y must be of one type ({cause})") from None
    if is_object and all(isinstance(label, (int, float, np.number, np.bool_)) for label in classes):
        classes = np.array(classes.tolist())
    if must_be_whole and classes.dtype.kind == "f" and not all(it.is_integer() for it in classes.tolist()):
        raise SlabError("Unknown label type: y is continuous; use SlabRegressor, or pass its labels as text")
    codes = np.full(len(labels), np.nan)
    codes[filled] = places
    return classes, codes


def _levels(given: Any, y: Any, classes: Labels) -> list[Any]:
    """The classes in rising order, or none if nothing gives them one."""
    found = classes.tolist()
    may_be_codes = classes.dtype.kind == "i" and 0 in found and not _ENCODERS.isdisjoint(calling_functions())
    if given is not None:
        spelled = {spell(label): label for label in found}
        is_text = isinstance(given, str)
        levels = [spelled.get(part, part) for part in given.split(",")] if is_text else list(each(given))
        if may_be_codes and not set(found) <= set(levels) and found[-1] == len(levels) - 1:
            return np.unique(_typed(given.split(",")) if is_text else levels, return_inverse=True)[1].tolist()
        return levels
    dtype: Any = getattr(y, "dtype", None)
    if is_pandas(dtype, "CategoricalDtype") and dtype.ordered:
        return dtype.categories.tolist()
    if may_be_codes:
        warn(["this tool of scikit-learn sorts the labels, and hides any other order; give that in --levels"])
    return found if classes.dtype.kind in "biuf" else []


def _with_levels(levels: list[Any], classes: Labels, codes: Floats) -> tuple[Labels, Floats]:
    """The levels and any other classes, which the library refuses by row, and each row's place among them.

    They are sorted, since scikit-learn's scorers take that for the order of `predict_proba`.
    """
    if len(set(levels)) < len(levels):
        raise SlabError(f"levels must give each label once, not {levels}", option="levels")
    labels = sorted({*classes.tolist(), *levels}, key=lambda label: (isinstance(label, str), label))
    places = np.array([*map(labels.index, classes.tolist()), np.nan])
    are_numbers = all(isinstance(label, (int, float, np.number, np.bool_)) for label in labels)
    return np.array(labels, None if are_numbers else object), places[
        np.nan_to_num(codes, nan=len(classes)).astype(np.intp)
    ]


def _refuse_one_class(classes: Labels, codes: Floats, sample_weight: Any) -> None:
    """The library would first object to how few rows are left, and scikit-learn's checks expect this."""
    if sample_weight is None or isinstance(sample_weight, str):
        return
    weights = per_row(WEIGHT, sample_weight, len(codes))
    if weights.kind == "numbers" and len(weights.cells) == len(codes):
        counted = np.unique(codes[(np.asarray(weights.cells) != 0) & ~np.isnan(codes)])
        if len(counted) == 1:
            only = spell(classes[int(counted[0])])
            raise SlabError(f"only the class {only!r} has any weight, and a fit needs at least two classes")


def _distinct_spellings(classes: Iterable[Any]) -> list[str]:
    """To the library "a" and "a " are one class, and to scikit-learn two, so such labels are numbered."""
    spellings = [spell(label) for label in classes]
    read = _native.as_categories(spellings)
    counts = Counter(read)
    return _native.as_categories(
        [
            spelling if name and counts[name] == 1 else f"{spelling} ({place + 1})"
            for place, (spelling, name) in enumerate(zip(spellings, read, strict=True))
        ]
    )


def _typed(labels: list[str]) -> Labels:
    """A file holds labels as text. They come back as the numbers or truth values that they spell exactly."""
    if {label.lower() for label in labels} == {"false", "true"}:
        return np.array([label.lower() == "true" for label in labels])
    for number in (int, float):
        with suppress(ValueError):
            if all(str(number(label)) == label for label in labels):
                return np.array([number(label) for label in labels])
    return np.array(labels, object)
