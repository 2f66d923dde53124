"""The estimator for numbers."""

from statistics import NormalDist
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Bunch, Tags

from slabnet._answers import Answers
from slabnet._cells import Column, Floats, as_array, read_column
from slabnet._frames import read_frame
from slabnet._keywords import advising
from slabnet._messages import SlabError, calling_packages
from slabnet._missing import known_score
from slabnet._parameters import Flags, Seed
from slabnet._schema import numbered, target_name
from slabnet._survival import survival_functions

# The normal scores whose quantiles give a standard deviation. The steps of counts need them close together.
_REACH = 5.0
_POINTS = 81
# Past this score an ordinary number's noise is mostly the prior's allowance for outliers that no row showed.
_NORMAL_REACH = 3.2


class SlabRegressor(RegressorMixin, Answers):
    """Predicts numbers, with intervals, and finds the columns that matter.

    X is a NumPy array or a data frame, with text, categories, dates and blanks as they are. The parameters
    are the flags of `slabnet fit`, and `__init__` describes them. With several targets, each result has
    an axis for them after that of the rows.

    Attributes
    ----------
    inclusion_probabilities_ : array with a value per column of X
        The probability that the column matters to the mean, or NaN if the method gives no posterior.
    inclusion_errors_ : array with a value per column of X
        The Monte Carlo standard error of that probability.
    feature_importances_ : array with a value per column of X
        How much the predictions move with the column, scaled to add up to 1.
    n_features_in_, feature_names_in_
        As everywhere in scikit-learn.
    """

    @advising
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None, groups: Any = None
    ) -> Self:
        """Fits to one target or several. A row with a blank target is left out.

        `sample_weight` is relative, and adds no evidence. Each row's mean is proportional to its `exposure`.
        Rows with equal `groups` are related. For survival, y may be a structured array of events and
        durations, as in scikit-survival. Ctrl-C ends the fit with the draws so far, and a warning.
        """
        if (family := str(self.family).strip().lower()) in ("class", "ordinal"):
            raise SlabError(f'family="{family}" is for SlabClassifier', option="family")
        for name in ("levels", "positive"):
            if getattr(self, name) is not None:
                raise SlabError(f"{name} is for SlabClassifier", option=name)
        frame = self._training_frame(X, y)
        arrays = {"weight": sample_weight, "exposure": exposure, "group": groups, "event": self._events(y)}
        raised = self._fit(frame, self._observed(y), [], arrays)
        self._has_target_axis = _is_table(y)
        return self._conclude(raised)

    @overload
    def predict(self, X: Any, return_std: Literal[False] = False, *, exposure: Any = None) -> Floats: ...
    @overload
    def predict(
        self, X: Any, return_std: Literal[True], *, exposure: Any = None
    ) -> tuple[Floats, Floats]: ...
    def predict(
        self, X: Any, return_std: bool = False, *, exposure: Any = None
    ) -> Floats | tuple[Floats, Floats]:
        """The mean of each row, and with `return_std` the standard deviation of a new observation there.

        For survival it is the median duration. scikit-survival's scorers take this method for a risk, and
        cannot be told otherwise, so they get one over the median.
        """
        if not return_std:
            prediction = self._figure(self._predict(X, exposure), "prediction")
            return 1 / prediction if self._schema.event and "sksurv" in calling_packages() else prediction
        # Calibration reshapes the distribution, so its variance is a sum over its quantiles.
        scores = np.linspace(-_REACH, _REACH, _POINTS)
        self._fitted()
        is_normal = self._schema.is_normal
        levels = map(NormalDist().cdf, scores.clip(-_NORMAL_REACH, _NORMAL_REACH) if is_normal else scores)
        predicted = self._predict(X, exposure, quantiles=tuple(levels))
        quantiles, weights = self._figure(predicted, "quantiles"), np.exp(-(scores**2) / 2)
        deviations = quantiles - np.average(quantiles, axis=-1, weights=weights, keepdims=True)
        return self._figure(predicted, "prediction"), np.sqrt(
            np.average(deviations**2, axis=-1, weights=weights)
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """R², the share of the variance of y that is predicted. For survival, the concordance."""
        self._fitted()
        if self._schema.event:
            return float(self.evaluate(X, y, sample_weight=sample_weight).get("concordance", np.nan))
        predicted = self.predict(X, exposure=exposure)
        return known_score(r2_score, self.missing, y, predicted, self._score_weights(X, sample_weight))

    def predict_interval(self, X: Any, level: float = 0.9, *, exposure: Any = None) -> Floats:
        """The central interval that holds a new observation with chance `level`, in the shape (rows, 2)."""
        predicted = self._predict(X, exposure, level=float(level))
        return np.stack([self._figure(predicted, "lower"), self._figure(predicted, "upper")], axis=-1)

    def predict_quantiles(
        self, X: Any, quantiles: ArrayLike = (0.05, 0.5, 0.95), *, exposure: Any = None
    ) -> Floats:
        """Quantiles of a new observation, in the shape (rows, quantiles), or (rows,) for a single number."""
        levels = np.asarray(quantiles, np.float64)
        if levels.size == 0:
            raise SlabError("quantiles needs at least one level, such as 0.5", option="quantiles")
        values = self._figure(self._predict(X, exposure, quantiles=tuple(levels.flat)), "quantiles")
        return values.reshape(values.shape[:-1] + levels.shape)

    def predict_survival(self, X: Any, times: ArrayLike) -> Floats:
        """The probability of outlasting each time, in the shape (rows, times), or (rows,) for one."""
        at = np.asarray(times, np.float64)
        if at.size == 0:
            raise SlabError("times needs at least one duration", option="times")
        values = self._figure(self._predict(X, at=tuple(at.flat)), "survival")
        return values.reshape(values.shape[:-1] + at.shape)

    def predict_survival_function(self, X: Any) -> NDArray[np.object_]:
        """For each row, a function from times to `predict_survival` there, as scikit-survival expects."""
        model, table, threads = self._fitted(), self._inputs(X), self._threads()

        def predict(times: tuple[float, ...]) -> Floats:
            return self._figure(model.predict(table, {"at": times, "threads": threads}), "survival")

        return survival_functions(len(self.predict_survival(X, 0.0)), predict)

    def predict_details(self, X: Any, level: float = 0.9, *, exposure: Any = None) -> Bunch:
        """The columns of `slabnet predict`: `prediction`, `lower`, `upper`, `sd_model` and `sd_noise`.

        Also `flagged`, which is true for a row with an unseen category, a new blank, a far-out value or a
        later date. Survival has no standard deviations.
        """
        predicted = self._predict(X, exposure, level=float(level), spread=True)
        names = ("prediction", "lower", "upper", "sd_model", "sd_noise")[: 3 if self._schema.event else 5]
        details = Bunch(**{name: self._figure(predicted, name) for name in names})
        details.flagged = np.isin(np.arange(len(details.prediction)), predicted["flagged"])
        return details

    def sample_y(self, X: Any, n_samples: int = 1, random_state: Seed = 0, *, exposure: Any = None) -> Floats:
        """Simulated new observations, in the shape (rows, n_samples). Rows are simulated independently."""
        return self._figure(self._sample(X, exposure, n_samples, random_state), "samples")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _figure(self, predicted: dict[str, Any], name: str) -> Floats:
        by_target = [np.asarray(target[name]).T for target in predicted["numbers"]]
        return np.stack(by_target, axis=1) if self._has_target_axis else by_target[0]

    def _target_flags(self, name: str) -> Flags:
        # Left to itself, the library takes a target of few values for classes.
        return [("target", name), ("number", name)]

    def _events(self, y: Any) -> Any:
        return y[fields[0]] if (fields := _survival_fields(y)) else None

    def _observed(self, y: Any) -> list[Column]:
        if fields := _survival_fields(y):
            return [read_column(fields[1], y[fields[1]])]
        if not _is_table(y):
            return [read_column(target_name(y), y)]
        frame = read_frame(y)
        return [frame.column(at, name) for at, name in enumerate(frame.names or numbered("y", frame.width))]

    def _recall_targets(self, targets: list[dict[str, Any]]) -> None:
        if targets[0]["labels"]:
            raise SlabError("this model predicts classes; load it with SlabClassifier.load or slabnet.load")
        self._has_target_axis = len(targets) > 1


def _is_table(y: Any) -> bool:
    return len(y.shape if hasattr(y, "shape") else as_array(y).shape) > 1


def _survival_fields(y: Any) -> tuple[str, ...]:
    """The names of the event and the duration, if y is a structured array."""
    if not isinstance(y, np.ndarray) or not (names := y.dtype.names):
        return ()
    if len(names) != 2 or y.dtype[0].kind != "b":
        raise SlabError(
            f"a structured y needs two fields, the event as truth values and then the duration, not {y.dtype}"
        )
    return names
