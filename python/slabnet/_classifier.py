"""The estimator for classes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, column_or_1d

from slabnet import _native
from slabnet._answers import Answers
from slabnet._cells import Column, Floats, as_array, is_pandas, spell
from slabnet._estimator import Arrays
from slabnet._frames import Frame, read_frame
from slabnet._keywords import advising, refuse_foreign_family
from slabnet._messages import SlabError, calling_functions, warn
from slabnet._missing import is_code, is_filled, known_score
from slabnet._parameters import Flags, Seed, each, names_of
from slabnet._schema import WEIGHT, numbered, per_row, target_name

Labels = NDArray[Any]

# Through these, cross_val_predict and the ensembles fit to each label's position among the sorted labels.
_ENCODERS = {"_fit_and_predict", "_fit_single_estimator", "_parallel_build_estimators"}


class _Classes(NamedTuple):
    """The classes of one target."""

    labels: Labels
    # How the library spells each of them.
    spellings: list[str]
    # Where each of the library's classes is among them.
    places: NDArray[np.intp]

    @classmethod
    def recalled(cls, spellings: list[str]) -> "_Classes":
        labels, order, places = np.unique(_typed(spellings), return_index=True, return_inverse=True)
        return cls(labels, [spellings[place] for place in order], places)


class SlabClassifier(ClassifierMixin, Answers):
    """Predicts classes, with probabilities, and finds the columns that matter.

    X is a NumPy array or a data frame, with text, categories, dates and blanks as they are. The parameters
    are the flags of `slabnet fit`, and `__init__` describes them.

    Attributes
    ----------
    classes_ : array
        The labels, in the order of the columns of `predict_proba`. They are sorted, even if ordinal.
        With several targets it is a list of such arrays, and so is each result that has an axis of classes.
    inclusion_probabilities_ : array with a value per column of X
        The probability that the column matters, or NaN if the method gives no posterior.
    inclusion_errors_ : array with a value per column of X
        The Monte Carlo standard error of that probability.
    feature_importances_ : array with a value per column of X
        How much the predictions move with the column, scaled to add up to 1.
    n_features_in_, feature_names_in_
        As everywhere in scikit-learn.
    """

    classes_: Any
    # With several targets, the classes of each.
    _several: Sequence[_Classes] = ()

    @advising
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fits to the labels y, or to several columns of two labels. A row with a blank label is left out.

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
        arrays = {"weight": sample_weight, "group": groups}
        if columns := _columns(y):
            if is_ordinal:
                raise SlabError("an ordinal y must be one column; fit each on its own", option="family")
            return self._conclude(self._fit_several(frame, columns, arrays))
        classes, codes = _encode(y, must_be_whole=not is_ordinal, missing=self.missing)
        _refuse_one_class(classes, codes, sample_weight)
        levels = _levels(self.levels, y, classes) if is_ordinal else []
        if levels:
            classes, codes = _with_levels(levels, classes, codes)
        spellings = _distinct_spellings(classes)
        flags = [("levels", spellings[classes.tolist().index(level)]) for level in levels]
        flags += [("family", "class")] if not is_ordinal else []
        flags += self._positive_flags(classes, spellings)
        target = Column(target_name(y), "categories", codes, spellings)
        raised = self._fit(frame, [target], flags, arrays)
        self.classes_, self._spellings, self._several = classes, spellings, ()
        self._places = np.array([spellings.index(label) for label in self._schema.labels])
        is_constrained = self.increasing is not None or self.decreasing is not None
        if is_constrained and self._places[0] != 0 and self.positive is None:
            self._doubts.append(
                f"--increasing and --decreasing act on the probability of {self._schema.labels[1]!r}, "
                "which is classes_[0] here; choose with --positive"
            )
        return self._conclude(raised)

    def predict(self, X: Any) -> Labels:
        """The likeliest label of each row."""
        probabilities = self._by_class(self._predict(X)["probabilities"])
        likeliest = [
            it.labels[own.argmax(axis=1)] for it, own in zip(self._targets(), probabilities, strict=True)
        ]
        return np.stack(likeliest, axis=1) if self._several else likeliest[0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows whose labels are all predicted."""
        predicted, metric = self.predict(X), _all_right if self._several else accuracy_score
        return known_score(metric, self.missing, y, predicted, self._score_weights(X, sample_weight))

    def predict_proba(self, X: Any) -> Any:
        """The probability of each of `classes_`, in the shape (rows, classes)."""
        return self._one_or_all(self._by_class(self._predict(X)["probabilities"]))

    def predict_proba_interval(self, X: Any, level: float = 0.9) -> Any:
        """The credible interval of each probability, in the shape (rows, classes, 2).

        It is NaN if the method gives no posterior.
        """
        predicted = self._predict(X, level=float(level), intervals=True)
        ends = zip(self._by_class(predicted["lower"]), self._by_class(predicted["upper"]), strict=True)
        return self._one_or_all([np.stack(own, axis=-1) for own in ends])

    def predict_log_proba(self, X: Any) -> Any:
        """The natural log of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return self._one_or_all(
                [np.log(own) for own in self._by_class(self._predict(X)["probabilities"])]
            )

    def sample_y(self, X: Any, n_samples: int = 1, random_state: Seed = 0) -> Labels:
        """Simulated labels, in the shape (rows, n_samples). Rows are simulated independently."""
        sampled = np.array(self._sample(X, None, n_samples, random_state)["sampled_classes"], np.intp)
        runs = zip(self._targets(), np.split(sampled, len(self._targets())), strict=True)
        labels = [target.labels[target.places[run.T]] for target, run in runs]
        return np.stack(labels, axis=1) if self._several else labels[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _fit_several(
        self, frame: Frame, columns: list[tuple[str, Labels]], arrays: Arrays
    ) -> BaseException | None:
        targets, found = [], []
        for name, labels in columns:
            classes, codes = _encode(labels, missing=self.missing)
            found.append((classes, _distinct_spellings(classes)))
            targets.append(Column(name, "categories", codes, found[-1][1]))
        raised = self._fit(frame, targets, [("family", "class"), *self._positive_flags(*found[0])], arrays)
        known = [target["labels"] for target in self.summary()["targets"]]
        self._several = [
            _Classes(classes, spellings, np.array([spellings.index(label) for label in own]))
            for (classes, spellings), own in zip(found, known, strict=True)
        ]
        self.classes_ = [target.labels for target in self._several]
        return raised

    def _positive_flags(self, classes: Labels, spellings: list[str]) -> Flags:
        return [] if self.positive is None else [("positive", _spelled(self.positive, classes, spellings))]

    def _targets(self) -> Sequence[_Classes]:
        return self._several or [_Classes(self.classes_, self._spellings, self._places)]

    def _one_or_all(self, by_target: list[Floats]) -> Any:
        return by_target if self._several else by_target[0]

    def _by_class(self, known: list[Floats]) -> list[Floats]:
        """For each target, the figures that the library gives for its classes, in the order of `classes_`."""
        by_target = []
        for target, own in zip(self._targets(), np.split(np.array(known), len(self._targets())), strict=True):
            # A class whose rows all weighed nothing is unknown to the model.
            by_target.append(np.zeros((own.shape[1], len(target.labels))))
            by_target[-1][:, target.places] = own.T
        return by_target

    def _target_flags(self, name: str) -> Flags:
        return [("target", name)]

    def _observed(self, y: Any) -> list[Column]:
        observed, columns = [], _columns(y) or [("y", y)]
        if len(columns) != len(self._targets()):
            raise SlabError(f"y has {len(columns)} columns, but the model predicts {len(self._targets())}")
        for (name, labels), target in zip(columns, self._targets(), strict=True):
            classes, codes = _encode(labels, must_be_whole=False)
            spellings = [_spelled(label, target.labels, target.spellings) for label in classes.tolist()]
            observed.append(Column(name, "categories", codes, spellings))
        return observed

    def _spell_target(self, target: Any) -> str:
        if self._several:
            return super()._spell_target(target)
        return _spelled(target, self.classes_, self._spellings)

    def _labels(self, spellings: list[str], target: Any) -> Labels:
        targets = self._schema.targets
        name = names_of(target, targets)[0] if self._several and target is not None else None
        own = self._targets()[targets.index(name) if name in targets else 0]
        places = {spelling: place for place, spelling in enumerate(own.spellings)}
        return own.labels[np.array([places[spelling] for spelling in spellings], np.intp)]

    def _recall_targets(self, targets: list[dict[str, Any]]) -> None:
        if not targets[0]["labels"]:
            raise SlabError("this model predicts numbers; load it with SlabRegressor.load or slabnet.load")
        if targets[0]["family"] == "ordinal":
            self.levels = _typed(targets[0]["labels"]).tolist()
        found = [_Classes.recalled(target["labels"]) for target in targets]
        if len(found) > 1:
            self._several, self.classes_ = found, [target.labels for target in found]
        else:
            self.classes_, self._spellings, self._places = found[0]


def _columns(y: Any) -> list[tuple[str, Labels]]:
    """The name and the labels of each column of y, if it has several."""
    labels = as_array(y)
    if labels.ndim != 2 or labels.shape[1] < 2:
        return []
    names = read_frame(y).names if hasattr(y, "columns") else None
    return list(zip(names or numbered("y", labels.shape[1]), labels.T, strict=True))


def _spelled(label: Any, classes: Labels, spellings: list[str]) -> str:
    known = classes.tolist()
    return spellings[known.index(label)] if label in known else spell(label)


def _all_right(y: Any, predicted: Labels, sample_weight: Any) -> float:
    return float(np.average((as_array(y) == predicted).all(axis=1), weights=sample_weight))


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
