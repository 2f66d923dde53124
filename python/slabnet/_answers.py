"""What a fitted model can tell beyond predictions."""

import copy
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from slabnet import _native
from slabnet._cells import spell
from slabnet._estimator import Estimator, Path
from slabnet._frames import read_frame
from slabnet._messages import SlabError, warn
from slabnet._page import Page
from slabnet._parameters import Columns, Seed, names_of, seed_of, whole


class Answers(Estimator):
    """The methods for the commands that question a model.

    Where one takes a `target`, that is the name of one of several targets, or one of `classes_`.
    """

    def columns(self, fdr: float | None = None) -> dict[str, Any]:
        """What `slabnet columns --json` prints: which columns matter, and how surely.

        With `fdr`, it selects as many columns as keep the expected share of false picks below that.
        """
        return self._fitted().columns(fdr)

    def effects(
        self,
        columns: Columns = (),
        *,
        target: Any = None,
        level: float = 0.9,
        points: int = 33,
        ratios: bool = False,
    ) -> dict[str, Any]:
        """What `slabnet effects --json` prints: curves, shares of the variance and interactions.

        The default is every column and every target. Each figure has a credible interval at `level`.
        With `ratios`, a family with a log link gives each curve as ratios to the column's `base` level.
        A column that is read by its words has the `terms` that raise and lower the prediction most.
        """
        model, request = self._fitted(), self._request(target)
        request |= {
            "columns": names_of(columns, self._schema.features),
            "level": level,
            "ratios": bool(ratios),
        }
        effects = _native.effects(model, request | {"points": whole("points", points)})
        warn(effects["warnings"])
        return effects

    def explain(
        self, X: Any, *, target: Any = None, passes: int | None = None, exposure: Any = None
    ) -> Bunch:
        """What each column adds to each row's prediction.

        `mean` has a column for each of `feature_names`, and a row of it adds up to its `prediction` minus its
        `baseline`. `sd` is their posterior standard deviation. A classifier explains the probability of
        `label`, which by default is the positive one of two classes, or else each row's likeliest. More
        `passes` take longer and share out interactions more exactly.
        """
        passes = None if passes is None else whole("passes", passes)
        return self._by_row(X, target, exposure, gradients=False, passes=passes)

    def gradients(self, X: Any, *, target: Any = None, exposure: Any = None) -> Bunch:
        """The derivative of each row's prediction per unit of each column, in the form of `explain`.

        It is NaN for a blank cell, and for a column that is not a numeric input.
        """
        return self._by_row(X, target, exposure, gradients=True, passes=None)

    def contrast(
        self,
        X: Any,
        column: str | int,
        start: Any,
        end: Any,
        *,
        target: Any = None,
        level: float = 0.9,
        rows: bool = False,
        by: Any = None,
        exposure: Any = None,
    ) -> Bunch:
        """The mean change in the prediction over the rows of X, when `column` goes from `start` to `end`.

        It is the `difference`, with its credible interval from `lower` to `upper`. Name the column in `keep`,
        or selection shrinks it. It is a causal effect only without hidden confounding, as its `note` says.

        With `rows`, those three are arrays with the change in each row. With `by`, which is a column of X
        or a value per row, they have the mean change in each of its `groups`, and `rows` has their sizes.
        """
        model, request = self._fitted(), self._request(target) | {"level": float(level)}
        (name,) = names_of([column], self._schema.features)
        if rows and by is not None:
            raise SlabError("give rows or by, not both", option="by")
        columns, group = self._grouped(
            by, lambda also: self._schema.inputs(read_frame(X), type(self).__name__, exposure, also)
        )
        request |= {"rows": bool(rows), "by": group}
        found = _native.contrast(model, _native.Table(columns), (name, spell(start), spell(end)), request)
        warn(found["warnings"])
        if changes := found.pop("each_row", []) or found.get("groups", []):
            for field in ("difference", "lower", "upper"):
                found[field] = np.array([change[field] for change in changes], np.float64)
        if group is not None:
            found["rows"] = np.array([change["rows"] for change in changes], np.intp)
            found["groups"] = [change["name"] for change in changes]
        return Bunch(**found)

    def report(
        self,
        X: Any,
        y: Any,
        path: Path | None = None,
        *,
        title: str | None = None,
        sample_weight: Any = None,
        exposure: Any = None,
    ) -> Page | None:
        """Writes one self-contained HTML page on the model and on how it does on these rows.

        Without a `path` it gives the page, which a notebook shows. Its `html` is the text.
        """
        model = self._fitted()
        table = _native.Table(self._labelled(X, y, sample_weight, exposure, also=[]))
        page = _native.report(model, table, path, title, self._threads())
        return Page(page) if path is None else None

    def export(self, path: Path, max_draws: int | None = None) -> dict[str, Any]:
        """Writes the model as ONNX. Gives its `inputs` and `outputs`, and the `losses` due to `max_draws`."""
        most = None if max_draws is None else whole("max_draws", max_draws)
        export = _native.export(self._fitted(), path, most)
        warn(export["warnings"])
        return export

    def compact(self, X: Any, *, exposure: Any = None, random_state: Seed = 0) -> Self:
        """A copy with one small network, which imitates the means or probabilities on rows like those of X.

        It predicts far faster and gives no intervals. Its `summary()["compact"]` says how close it is.
        """
        model, request = self._fitted(), {"seed": seed_of(random_state), "threads": self._threads()}
        compact = copy.copy(self)
        compact._model = model.compact(self._inputs(X, exposure), request)
        compact._keep_findings()
        return compact

    def suggest(
        self,
        goal: str,
        count: int = 1,
        *,
        candidates: Any = None,
        tried: Any = None,
        fixed: Mapping[str | int, object] | None = None,
        bounds: Mapping[str | int, tuple[object, object]] | None = None,
        reach: float | None = None,
        strategy: str = "improvement",
        target: Any = None,
        random_state: Seed = 0,
    ) -> Bunch:
        """The next `count` settings to try, in order to "maximise" or "minimise" the target.

        They are `rows` of `candidates`, by position, or else points within the training ranges at which the
        columns in `fixed` have the given values. `bounds` gives some columns another range, as (low, high).
        `settings` is a dict of columns, which `predict` takes. Each has its `prediction`, `sd_model` and
        `expected_improvement`. The other `strategy` is "thompson".
        `tried` gives the runs so far, which the model does not hold, as X or as the tuple (X, y).
        After up to 256 rows it looks near the best one: `reach` says how far, as a share of each range.
        """
        model, request, fixed = self._fitted(), self._request(target), fixed or {}
        names, bounds = names_of(fixed, self._schema.features), bounds or {}
        ranges = zip(names_of(bounds, self._schema.features), bounds.values(), strict=True)
        request |= {
            "bounds": [(name, spell(low), spell(high)) for name, (low, high) in ranges],
            "count": whole("count", count),
            "reach": None if reach is None else float(reach),
            "fixed": list(zip(names, map(spell, fixed.values()), strict=True)),
            "seed": seed_of(random_state),
        }
        table = None if candidates is None else self._inputs(candidates)
        runs: _native.Table | None
        if isinstance(tried, tuple) and len(tried) == 2:
            runs = _native.Table(self._labelled(tried[0], tried[1], None, None, also=[]))
        else:
            runs = None if tried is None else self._inputs(tried)
        goal = str(goal).replace("mize", "mise")
        found = Bunch(**_native.suggest(model, table, runs, goal, strategy, request))
        warn(found.pop("warnings"))
        found.settings = {
            name: numbers if len(numbers) else np.array(cells, object)
            for name, numbers, cells in found.settings
        }
        found.label = self._label_of(found.label, target)
        found.rows = None if candidates is None else np.array(found.rows, np.intp)
        return found

    def _request(self, target: Any) -> dict[str, Any]:
        return {"target": None if target is None else self._spell_target(target), "threads": self._threads()}

    def _spell_target(self, target: Any) -> str:
        """The library's name for one target or class."""
        names = names_of(target, self._schema.targets)
        if len(names) != 1:
            raise SlabError(
                f"target must be one target, not {names}; ask about each in turn", option="target"
            )
        return names[0]

    def _labels(self, spellings: list[str], target: Any) -> NDArray[Any] | None:
        """The classes that the library spells so, in an answer about `target`."""
        return None

    def _label_of(self, spelling: str | None, target: Any) -> Any:
        labels = None if spelling is None else self._labels([spelling], target)
        return None if labels is None else labels[0]

    def _by_row(self, X: Any, target: Any, exposure: Any, gradients: bool, passes: int | None) -> Bunch:
        model, names = self._fitted(), self._schema.features
        request = self._request(target) | {"passes": passes}
        found = _native.explain(model, self._inputs(X, exposure), gradients, request)
        warn(found["warnings"])
        # Groups that came as an array have a share too.
        names = names + [name for name, _, _ in found["columns"] if name not in names]
        values, sd = np.full((2, len(found["prediction"]), len(names)), np.nan if gradients else 0.0)
        places = {name: place for place, name in enumerate(names)}
        for name, means, spreads in found["columns"]:
            values[:, places[name]] = means
            sd[:, places[name]] = spreads if len(spreads) else np.nan
        explained = Bunch(feature_names=list(names), mean=values, sd=sd, prediction=found["prediction"])
        if not gradients:
            explained.baseline = found["baseline"]
        if self._schema.labels:
            explained.label = self._labels(found["labels"], target)
        return explained
