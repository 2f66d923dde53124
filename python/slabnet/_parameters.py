"""The estimators' parameters, and the command's flags that they stand for."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import joblib
import numpy as np
from joblib.parallel import get_active_backend
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from slabnet._cells import spell
from slabnet._keywords import advising, complaint, refuse_foreign_family
from slabnet._messages import SlabError
from slabnet._native import OPTIONS

# A column's name or position, or several.
Columns = str | int | Iterable[str | int]
Seed = int | np.random.RandomState | np.random.Generator | None
Flags = list[tuple[str, str]]


# Defaults are class attributes, so a pickle from before a parameter existed has that parameter's default.
@dataclass(kw_only=True, eq=False, repr=False)
class Parameters(BaseEstimator):
    """Each parameter is the flag of `slabnet fit` with that name, and None leaves the flag out.

    Parameters
    ----------
    effort : "quick", "standard" or "thorough"
        The one knob.
    family : "auto", "normal", "count", "tweedie", "positive", "zero-heavy", "survival", "class" or "ordinal"
        The likelihood. The last two are the classifier's, and "auto" there means "class".
    levels : list of labels
        The classifier's classes in rising order, which makes the family "ordinal".
    positive : label
        Of two classes, the one that scores, effects and constraints are about. The default is the second.
    time : float
        A cap on the wall time in seconds. A fit that it cuts short is not repeatable.
    random_state : int, RandomState, Generator or None
        The command's seed. None draws one from NumPy's global state.
    n_jobs : int
        Threads, or workers under a joblib backend. None and -1 use them all, but None heeds
        `joblib.parallel_config` and OMP_NUM_THREADS. The model does not depend on it.
    keep_rows : bool
        Whether the model may hold training rows, for its kernel. Its file and its pickle then give them away.
    private : bool
        Whether to keep out of the model each value or label of fewer than five rows.
    verbose : bool
        None shows a bar during a long fit in a terminal or a notebook. True always shows progress, and
        what the fit decided about the table. False shows nothing.
    ignore, keep, category, number, text : names or positions of columns
        Those to leave out, to force in, to treat as categories, to treat as numbers and to read by words.
    increasing, decreasing : names or positions of columns
        Numbers with which the prediction, or the probability of `classes_[1]`, never falls or never rises.
    missing : number, text or a list of them
        More spellings of a blank, such as -999, in X and in y. The model remembers them.
    weight, exposure : name or position of a column
        The column of X that holds these. `fit` also takes them as arrays. Weights are relative.
    repeats : name or position of a column
        The column of X that says how many separate observations each row stands for.
    offset : name or position of a column
        The column of X that is added to the mean on its link's scale, such as the log of a present tariff.
    event : name or position of a column
        The column of X that is 0 or false where y, a duration, is censored. It makes the family "survival".
    event_value : a cell or a list of them
        The cells of `event` that mean an event, such as "DECEASED". Any other is censored.
    group : names or positions of columns
        Those whose equal values mark related rows, nested or crossed. `fit` takes an array as `groups`.
    order : name or position of a column
        The time or number in X that the rows are in order of. The model is for later rows.
    method : "sample", "exact", "em", "vb", "bootstrap", "convex" or "kernel"
        The default is the first that suits the prior.
    prior : "default", "paper", "horseshoe" or "dropout"
    spike : "gaussian" or "laplace"
        For the methods "em" and "bootstrap".
    depth, width : int
        The shape of the network. They may also be "theory" and "abc".
    activation : "relu", "sigmoid" or "tanh"
    raw : bool
        Whether to take numeric inputs and the target as they are, without scaling, clipping or warps.
    noise : float
        A fixed standard deviation of Gaussian noise.
    width_multiplier, width_rate, links, link_penalty, bound
        For the prior "paper".
    penalty, radius, features, tolerance
        For the methods "convex" and "kernel".
    input_norm : "l1" or "l2"
        For the same.
    steps : "refit", "line-search" or "harmonic"
        For the method "convex".
    """

    effort: str = "standard"
    family: str = "auto"
    levels: Iterable[Any] | None = None
    positive: Any = None
    time: float | None = None
    random_state: Seed = 0
    n_jobs: int | None = None
    verbose: bool | int | None = None
    keep_rows: bool = False
    private: bool = False
    ignore: Columns | None = None
    keep: Columns | None = None
    increasing: Columns | None = None
    decreasing: Columns | None = None
    category: Columns | None = None
    number: Columns | None = None
    text: Columns | None = None
    missing: str | float | Iterable[str | float] | None = None
    weight: str | int | None = None
    repeats: str | int | None = None
    exposure: str | int | None = None
    offset: str | int | None = None
    event: str | int | None = None
    event_value: str | float | Iterable[str | float] | None = None
    group: Columns | None = None
    order: str | int | None = None
    method: str | None = None
    prior: str = "default"
    spike: str | None = None
    depth: int | str | None = None
    width: int | str | None = None
    activation: str | None = None
    raw: bool = False
    noise: float | None = None
    width_multiplier: int | None = None
    width_rate: float | None = None
    links: int | None = None
    link_penalty: float | None = None
    bound: float | None = None
    penalty: float | None = None
    radius: float | None = None
    input_norm: str | None = None
    features: int | None = None
    tolerance: float | None = None
    steps: str | None = None

    def set_params(self, **params: Any) -> Self:
        """Sets parameters, as everywhere in scikit-learn."""
        names = (name.partition("__")[0] for name in params)
        if message := complaint(f"{type(self).__name__}.set_params()", names, self._get_param_names()):
            raise SlabError(message)
        super().set_params(**params)
        return self

    def _flags(self, features: Sequence[str]) -> Flags:
        """The flags for a fit to these columns, but for those on the targets and the threads."""
        refuse_foreign_family(self.family)
        flags = [("seed", str(seed_of(self.random_state)))]
        for name, (is_list, names_columns, _) in OPTIONS.items():
            if (
                name in ("target", "levels", "positive", "seed", "threads")
                or (value := getattr(self, name)) is None
            ):
                continue
            if names_columns:
                flags += [(name, column) for column in names_of(value, features)]
            else:
                flags += [(name, spell(item)) for item in each(value)] if is_list else [(name, str(value))]
        return flags

    def _recall(self, settings: dict[str, Any]) -> None:
        """Sets the parameters to the `settings` of a model file."""
        for name in settings.keys() & Parameters._get_param_names():
            value = settings[name]
            if isinstance(value, list):
                value = [column for column in value if column not in settings["targets"]] or None
            setattr(self, name, value)
        self.random_state = settings["seed"]

    def _threads(self) -> int | None:
        """None is one per core."""
        n_jobs = get_active_backend()[1] if self.n_jobs is None else self.n_jobs
        if self.n_jobs is None and n_jobs in (None, -1):
            # joblib sets this in its workers, so that a parallel search does not crowd the cores.
            limit = os.environ.get("OMP_NUM_THREADS", "")
            return (int(limit) or None) if limit.isdecimal() else None
        if not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise SlabError(
                f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}", option="n_jobs"
            )
        if n_jobs == -1:
            return None
        return int(n_jobs) if int(n_jobs) > 0 else max(1, joblib.cpu_count() + 1 + int(n_jobs))


Parameters.__init__.__doc__ = Parameters.__doc__
Parameters.__init__ = advising(Parameters.__init__)  # type: ignore[method-assign]


def seed_of(random_state: Seed) -> int:
    """A whole number is the seed itself, as for the command. A generator is asked for one."""
    if isinstance(random_state, (int, np.integer)):
        return whole("random_state", random_state, least=0)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31 - 1))


def whole(name: str, value: object, least: int = 1) -> int:
    """`value`, if it is a whole number that the library can hold."""
    if not isinstance(value, (int, np.integer)) or not least <= int(value) < 2**64:
        raise SlabError(f"{name} must be a whole number of {least} or more, not {value!r}", option=name)
    return int(value)


def each(value: Any) -> Iterable[Any]:
    """The items of a list, or else `value` alone."""
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def names_of(columns: Columns, features: Sequence[str]) -> list[str]:
    """The names of `columns`, some of which may be positions among `features`."""
    names = []
    for column in each(columns):
        if isinstance(column, bool) or not isinstance(column, (int, np.integer)):
            names.append(str(column))
        elif -len(features) <= column < len(features):
            names.append(features[int(column)])
        else:
            raise SlabError(f"there is no column at position {column}: X has {len(features)}")
    return names
