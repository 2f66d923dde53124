"""What the regressor and the classifier share: fitting, saving, predicting and scoring."""

from abc import ABCMeta, abstractmethod
from collections.abc import Callable
from functools import reduce
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from slabnet import _fitting, _native
from slabnet._arviz import inference_data
from slabnet._cells import Column, Floats
from slabnet._frames import Frame, read_frame
from slabnet._messages import SlabError, calling_packages, warn
from slabnet._parameters import Flags, Parameters, Seed, names_of, seed_of, whole
from slabnet._progress import Display
from slabnet._schema import EXPOSURE, GROUPS, WEIGHT, Schema, add_column, numbered, per_row, target_name

Path = str | PathLike[str]
# For each flag that names a column, what `fit` was given for it: a value per row, a name or None.
Arrays = dict[str, Any]

_ARGUMENTS = {"weight": WEIGHT, "exposure": EXPOSURE, "group": GROUPS, "event": "y"}


class Estimator(Parameters, metaclass=ABCMeta):
    """A model of the library behind scikit-learn's interface."""

    _model: _native.Model
    _schema: Schema
    _doubts: list[str]
    # Groups that are routed to a splitter need not be refused here.
    __metadata_request__fit = {"groups": False}

    def save(self, path: Path) -> None:
        """Writes the model file that the command reads. If that fails, an earlier file is left as it was."""
        self._fitted().save(path)
        warn(filter(None, [self._model.held_rows()]))

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads a model file, from `save` or from the command."""
        return cls._around(_native.Model.load(path))

    def summary(self) -> dict[str, Any]:
        """What `slabnet inspect --json` prints: settings, column types, held-out score and diagnostics."""
        return self._fitted().summary()

    def evaluate(
        self, X: Any, y: Any, *, by: Any = None, sample_weight: Any = None, exposure: Any = None
    ) -> dict[str, Any]:
        """What `slabnet score --json` prints: log likelihood, errors and coverage.

        `by` is the name or position of a column of X, or a value per row. Each of its values then has a score
        under "groups". Only a model that was fitted with weights takes `sample_weight`.
        """
        model = self._fitted()
        columns, group = self._grouped(by, lambda also: self._labelled(X, y, sample_weight, exposure, also))
        score = model.score(_native.Table(columns), group, self._threads())
        warn(score.get("warnings", ()))
        return score

    def log_likelihood(self, X: Any, y: Any, *, exposure: Any = None) -> float:
        """The mean over rows of the log density, or log probability, of y. Higher is better."""
        mean = self.evaluate(X, y, exposure=exposure)["log_likelihood"]
        if mean is None and "compact" in self.summary():
            raise SlabError("a compact model gives only the mean; ask the whole model for a log likelihood")
        return -np.inf if mean is None else float(mean)

    def to_arviz(self) -> Any:
        """The chains as ArviZ's InferenceData, or from ArviZ 1 as a DataTree.

        Weights are not identified, so the posterior holds each draw's `prediction` at up to 64 simulated
        rows, and its number of `links`.
        """
        return inference_data(self._fitted().traces())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.sparse = True
        return tags

    @abstractmethod
    def _observed(self, y: Any) -> list[Column]:
        """The target columns of rows to score."""

    @abstractmethod
    def _recall_targets(self, targets: list[dict[str, Any]]) -> None:
        """Takes what the estimator needs to know of its targets from a model file's summary."""

    def _events(self, y: Any) -> Any:
        """Whether each duration ended in the event, if y says."""
        return None

    def _training_frame(self, X: Any, y: Any) -> Frame:
        frame = read_frame(X)
        if y is None:
            raise SlabError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        # scikit-learn's checks look for these words.
        if frame.width == 0:
            raise SlabError(f"X has 0 feature(s) (shape=({frame.rows}, 0)) while a minimum of 1 is required.")
        if frame.rows == 1:
            raise SlabError("X has 1 sample, which is too few to learn from")
        return frame

    def _fit(
        self, frame: Frame, targets: list[Column], target_flags: Flags, arrays: Arrays
    ) -> BaseException | None:
        """Fits and keeps a model. Gives what cut the fit short, for `_conclude`."""
        features = frame.names or numbered("x", frame.width)
        flags = self._flags(features) + target_flags
        labelling = (text for flag, text in flags if flag in ("category", "text", "group"))
        categories = {name for text in labelling for name in (text, *text.split(","))}
        columns = [frame.column(at, name) for at, name in enumerate(features)]
        columns = [column.as_category() if column.name in categories else column for column in columns]
        for target in targets:
            flags += self._target_flags(add_column(columns, target))
        for flag, values in arrays.items():
            if values is None:
                continue
            name = _ARGUMENTS[flag]
            if any(given == flag and text in features for given, text in flags):
                raise SlabError(f"give the parameter {flag} or the argument {name}, not both", option=flag)
            if not isinstance(values, str):
                column = per_row("event" if flag == "event" else name, values, frame.rows)
                values = (
                    _add_groups(columns, column, values) if flag == "group" else add_column(columns, column)
                )
            flags.append((flag, values))
        model, raised = _fitting.run(columns, flags, self._threads(), self.n_jobs, Display(self.verbose))
        self._doubts = self._keep(model, frame)["warnings"] + model.losses()
        return raised

    @abstractmethod
    def _target_flags(self, name: str) -> Flags:
        """The flags that make this column a target."""

    def _conclude(self, raised: BaseException | None) -> Self:
        """Ends a fit, once the estimator is whole."""
        # Ctrl-C ends one fit with the draws so far. In a search, which joblib drives, it must end them all.
        if raised and (not isinstance(raised, KeyboardInterrupt) or "joblib" in calling_packages()):
            raise raised
        # They may quote cells of the table, which a pickle of a private model must not hold.
        doubts, self._doubts = self._doubts, []
        warn(doubts)
        return self

    def _keep(self, model: _native.Model, frame: Frame | None) -> dict[str, Any]:
        summary = model.summary()
        self._model, self._schema = model, Schema.of(summary, frame)
        self.n_features_in_ = len(self._schema.features)
        if self._schema.named:
            self.feature_names_in_ = np.array(self._schema.features, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        self._keep_findings()
        return summary

    def _keep_findings(self) -> None:
        findings = {column["name"]: column for column in self._model.columns(None)["columns"]}

        def of_features(field: str) -> Floats:
            found = [findings[name][field] if name in findings else 0.0 for name in self._schema.features]
            return np.array(found, np.float64)

        self.inclusion_probabilities_ = of_features("inclusion")
        self.inclusion_errors_ = of_features("inclusion_error")
        importances = of_features("importance")
        self.feature_importances_ = importances / importances.sum() if importances.sum() > 0 else importances

    @classmethod
    def _around(cls, model: _native.Model) -> Self:
        estimator = cls()
        summary = estimator._keep(model, None)
        estimator._recall(summary["settings"])
        if estimator.weight == WEIGHT:
            estimator.weight = None
        if estimator.group == GROUPS:
            estimator.group = None
        estimator._recall_targets(summary["targets"])
        return estimator

    def _fitted(self) -> _native.Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._model

    def _inputs(self, X: Any, exposure: Any = None) -> _native.Table:
        return _native.Table(self._schema.inputs(read_frame(X), type(self).__name__, exposure))

    def _grouped(self, by: Any, read: Callable[[list[str]], list[Column]]) -> tuple[list[Column], str | None]:
        """The columns that `read` gives, with the one that `by` names or holds, and its name."""
        named = names_of(by, self._schema.features) if isinstance(by, (str, int)) else []
        columns = [column.as_category() if column.name in named else column for column in read(named)]
        if named or by is None:
            return columns, named[0] if named else None
        return columns, add_column(columns, per_row("group", by, len(columns[0].cells)).as_category())

    def _labelled(self, X: Any, y: Any, sample_weight: Any, exposure: Any, also: list[str]) -> list[Column]:
        schema, frame, targets = self._schema, read_frame(X), self._observed(y)
        if len(targets) != len(schema.targets):
            raise SlabError(f"y has {len(targets)} columns, but the model predicts {len(schema.targets)}")
        if sample_weight is not None and schema.weight is None:
            raise SlabError(
                "the model was fitted without weights, so its score cannot take sample_weight",
                option="sample_weight",
            )
        also = [
            *also,
            *(name for name in frame.names or () if name in (schema.weight, schema.repeats, schema.event)),
        ]
        columns = {it.name: it for it in schema.inputs(frame, type(self).__name__, exposure, also)}
        columns |= {name: it._replace(name=name) for name, it in zip(schema.targets, targets, strict=True)}
        if schema.event and (events := self._events(y)) is not None:
            columns[schema.event] = per_row(schema.event, events, frame.rows)
        if schema.weight and (sample_weight is not None or schema.weight not in columns):
            weights = 1.0 if sample_weight is None else sample_weight
            columns[schema.weight] = per_row(schema.weight, weights, frame.rows)
        return list(columns.values())

    def _score_weights(self, X: Any, sample_weight: Any) -> Any:
        """How much each row counts in a score: `sample_weight` or else its weight in X, times its repeats."""
        frame, schema = read_frame(X), self._schema
        names = frame.names if frame.names and schema.named else schema.features
        factors = [] if sample_weight is None else [sample_weight]
        for name in (None if factors else schema.weight, schema.repeats):
            if name in names:
                factors.append(frame.column(names.index(name), name).written_out().cells)
        return reduce(np.multiply, (np.asarray(it, np.float64) for it in factors)) if factors else None

    def _predict(self, X: Any, exposure: Any = None, **figures: Any) -> dict[str, Any]:
        model = self._fitted()
        predicted = model.predict(self._inputs(X, exposure), figures | {"threads": self._threads()})
        warn(predicted["warnings"])
        return predicted

    def _sample(self, X: Any, exposure: Any, n_samples: int, random_state: Seed) -> dict[str, Any]:
        return self._predict(X, exposure, samples=whole("n_samples", n_samples), seed=seed_of(random_state))


def _add_groups(columns: list[Column], groups: Column, given: Any) -> str:
    """Gives the name of the column of groups. A series that was taken from X is that column, and no input."""
    name = getattr(given, "name", None)
    own = next((at for at, column in enumerate(columns) if column.name == name), None)
    if own is None:
        return add_column(columns, groups._replace(name=target_name(given, GROUPS)).as_category())
    cells = columns[own].written_out().cells, groups.written_out().cells
    if not np.array_equal(*cells, equal_nan=groups.kind == columns[own].kind != "text"):
        raise SlabError(f"groups differs from the column {name!r} of X; rename one of them", option="group")
    columns[own] = columns[own].as_category()
    return columns[own].name
