"""Pictures of a fitted model. Each function returns a Matplotlib figure."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from slabnet._answers import Answers
from slabnet._cells import Floats, is_pandas
from slabnet._classifier import SlabClassifier
from slabnet._frames import read_frame
from slabnet._messages import SlabError
from slabnet._missing import is_code
from slabnet._parameters import Columns, each, whole

try:
    import matplotlib.pyplot as plt
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
    from matplotlib.figure import Figure
except ImportError as missing:
    raise ImportError("slabnet.plot needs Matplotlib: pip install matplotlib") from missing

__all__ = ["calibration", "columns", "effects", "explanation"]

# For all text that holds a user's: Matplotlib would read what lies between two $ as a formula.
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_LONGEST_LABEL = 32
_TERMS = 6
_MOST_CATEGORIES = 15
_PANELS_ACROSS = 3
_GREY = "0.7"
# An observation's rank among so many simulated ones is one of 100.
_SAMPLES = 99


def columns(model: Answers, *, fdr: float | None = None, count: int = 20) -> Figure:
    """The inclusion and importance of the `count` leading columns. The selected ones are in colour."""
    found = _checked(model).columns(fdr)["columns"]
    found.sort(key=lambda it: (it["selected"], it["importance"] or 0, it["inclusion"] or 0), reverse=True)
    shown = found[: whole("count", count)]
    titles = {"inclusion": "Probability that it matters", "importance": "Importance"}
    fields = [field for field in titles if any(it[field] is not None for it in shown)] or ["importance"]
    figure, axes = _panels(len(fields), 1.2 + 0.25 * len(shown), sharey=True)
    colours = ["C0" if it["selected"] else _GREY for it in shown]
    for axis, field in zip(axes, fields, strict=True):
        errors = _field(shown, "inclusion_error") if field == "inclusion" else None
        axis.barh(range(len(shown)), _field(shown, field), xerr=errors, color=colours)
        axis.set(xlabel=titles[field], xlim=(0, 1 if field == "inclusion" else None))
    _name_rows(axes[0], [it["name"] for it in shown])
    figure.suptitle(f"{sum(it['selected'] for it in found):,} of {len(found):,} columns are selected")
    return figure


def effects(
    model: Answers, columns: Columns = (), *, target: Any = None, level: float = 0.9, ratios: bool = False
) -> Figure:
    """Each column's curve with its credible band, the strongest first.

    The default is the six strongest of the selected columns. With several targets, or more than two classes,
    `target` must say which.
    """
    named = list(each(columns))
    selected = [it["name"] for it in _checked(model).columns()["columns"] if it["selected"]]
    responses = model.effects(named or selected, target=target, level=level, ratios=ratios)["responses"]
    if len(responses) > 1:
        names = [response["name"] for response in responses]
        raise SlabError(f"say which of {names} to draw, with `target`", option="target")
    shown = responses[0]["columns"][: None if named else 6]
    figure, axes = _panels(len(shown), 2.8)
    for axis, column in zip(axes, shown, strict=True):
        _draw_curve(axis, column, neutral=1 if ratios else 0)
    subject = _subject(model, responses[0]["name"])
    figure.suptitle(f"{'Factors on' if ratios else 'Changes in'} {subject}", **_PLAIN)
    return figure


def explanation(
    model: Answers, row: Any, *, target: Any = None, exposure: Any = None, count: int = 12
) -> Figure:
    """What the `count` strongest columns add to one row's prediction, each give or take one posterior sd.

    `row` is a table of one row, a pandas Series, a dict of cells or a list of them.
    """
    found = _checked(model).explain(_as_table(row), target=target, exposure=exposure)
    order = np.argsort(-np.abs(found.mean[0]), kind="stable")
    shown, rest = np.split(order, [whole("count", count)])
    names = [found.feature_names[at] for at in shown]
    means, sds = list(found.mean[0, shown]), list(found.sd[0, shown])
    colours = ["C0" if mean > 0 else "C1" for mean in means]
    if len(rest):
        names, colours = [*names, f"the other {len(rest):,}"], [*colours, _GREY]
        means, sds = [*means, found.mean[0, rest].sum()], [*sds, np.nan]
    figure, (axis,) = _panels(1, 1.2 + 0.3 * len(names))
    axis.barh(range(len(names)), means, xerr=sds, color=colours)
    axis.axvline(0, color="black", linewidth=0.8)
    _name_rows(axis, names)
    name = found.label[0] if "label" in found else model._spell_target(0 if target is None else target)
    axis.set_xlabel(f"From the baseline {found.baseline[0]:,.5g} to {found.prediction[0]:,.5g}")
    figure.suptitle(f"Contributions to {_subject(model, name)}", **_PLAIN)
    return figure


def calibration(model: Answers, X: Any, y: Any, *, exposure: Any = None) -> Figure:
    """Stated probabilities against how often they came true, on rows that the model has best not seen.

    For numbers they are the levels of central intervals. Grey is what chance allows nine times in ten.
    Each row counts once, and one with a blank target is left out.
    """
    if _checked(model)._schema.event:
        raise SlabError("censored durations have no coverage; `report` sets survival against the observed")
    observed = [_known(model, column, read_frame(X).rows) for column in model._observed(y)]
    if len(observed) != len(model._schema.targets):
        raise SlabError(f"y has {len(observed)} columns, but the model predicts {len(model._schema.targets)}")
    if isinstance(model, SlabClassifier):
        return _reliability(model, X, *observed[0])
    return _coverage(model, X, observed, exposure)


def _coverage(model: Answers, X: Any, observed: list[tuple[Any, Any]], exposure: Any) -> Figure:
    targets = model._sample(X, exposure, _SAMPLES, 0)["numbers"]
    figure, axes = _panels(len(targets), 3.8)
    levels = np.linspace(0, 1, (_SAMPLES + 1) // 2 + 1)
    for axis, name, target, (rows, values) in zip(
        axes, model._schema.targets, targets, observed, strict=True
    ):
        samples = np.asarray(target["samples"])[:, rows]
        # Breaking ties at random keeps the ranks uniform for counts and zeros.
        ties = np.random.default_rng(0).integers((samples == values).sum(axis=0) + 1)
        offsets = np.abs(2 * ((samples < values).sum(axis=0) + ties + 0.5) / (_SAMPLES + 1) - 1)
        reach = _chance(levels, len(values))
        axis.fill_between(levels, levels - reach, levels + reach, color=_GREY, alpha=0.5, linewidth=0)
        axis.plot(levels, (offsets[:, None] < levels).mean(axis=0))
        _frame_shares(axis, "Level of the interval", "Share of rows inside it")
        axis.set_title(_label(name), **_PLAIN)
    return figure


def _reliability(model: SlabClassifier, X: Any, rows: Any, labels: Any) -> Figure:
    if model._several:
        raise SlabError("this plot is of one target; report shows the calibration of each of several")
    probabilities = model.predict_proba(X)[rows]
    is_binary = len(model.classes_) == 2
    about = np.full(len(labels), model._places[-1]) if is_binary else probabilities.argmax(axis=1)
    stated = probabilities[np.arange(len(labels)), about]
    happened = labels == np.array(model._spellings, object)[about]
    groups = np.array_split(np.argsort(stated, kind="stable"), np.clip(len(labels) // 25, 1, 12))
    shares = np.array([stated[group].mean() for group in groups])
    figure, (axis,) = _panels(1, 3.8)
    reach = _chance(shares, np.array([len(group) for group in groups]))
    axis.vlines(shares, shares - reach, shares + reach, color=_GREY, alpha=0.5, linewidth=7)
    axis.plot(shares, [happened[group].mean() for group in groups], "o")
    name = _label(model.classes_[model._places[-1]]) if is_binary else "the predicted class"
    _frame_shares(axis, f"Probability of {name}", "How often it happened")
    return figure


def _known(model: Answers, column: Any, rows: int) -> tuple[Any, Any]:
    """The positions of the rows whose target is not blank, and their numbers or labels."""
    if len(column.cells) != rows:
        raise SlabError(f"y has {len(column.cells)} rows, but X has {rows}")
    is_class = isinstance(model, SlabClassifier)
    if not is_class and column.kind != "numbers":
        raise SlabError(f"y must hold numbers, but {column.name!r} holds {column.kind}", column=column.name)
    known = np.flatnonzero(~np.isnan(column.cells))
    values = column.cells[known]
    if is_class:
        values = np.array(column.levels, object)[values.astype(np.intp)]
    is_blank = is_code(model.missing, values)
    if is_blank.all():
        raise SlabError("every target is blank, so there is nothing to draw")
    return known[~is_blank], values[~is_blank]


def _draw_curve(axis: Any, column: dict[str, Any], neutral: float) -> None:
    curve = column["curve"]
    placed = [point for point in curve if point["value"] is not None]
    if terms := column.get("terms"):
        terms = terms[:_TERMS] + terms[_TERMS:][-_TERMS:]
        axis.plot(_field(terms, "effect"), range(len(terms)), "o")
        axis.axvline(0, color=_GREY, linewidth=0.8, zorder=0)
        axis.set_xlabel("change from adding a term")
        _name_rows(axis, [term["term"] for term in terms])
    elif not curve:
        axis.text(0.5, 0.5, "no draw reads it", ha="center", transform=axis.transAxes)
        axis.set(xticks=[], yticks=[])
    elif len(placed) > 2:
        x = _field(placed, "value")
        if column["kind"] == "time":
            x = (1000 * x).astype("datetime64[ms]")
            axis.xaxis.set_major_formatter(ConciseDateFormatter(locator := AutoDateLocator(maxticks=7)))
            axis.xaxis.set_major_locator(locator)
        axis.fill_between(x, _field(placed, "lower"), _field(placed, "upper"), alpha=0.25, linewidth=0)
        axis.plot(x, _field(placed, "mean"))
        axis.axhline(neutral, color=_GREY, linewidth=0.8, zorder=0)
        for blank in (point for point in curve if point["value"] is None):
            axis.axhline(blank["mean"], color="C1", linestyle="--", label="blank")
            axis.legend(frameon=False)
    else:
        strongest = sorted(range(len(curve)), key=lambda at: -abs(curve[at]["mean"] - neutral))
        shown = [curve[at] for at in sorted(strongest[:_MOST_CATEGORIES])]
        axis.hlines(range(len(shown)), _field(shown, "lower"), _field(shown, "upper"))
        axis.plot(_field(shown, "mean"), range(len(shown)), "o")
        axis.axvline(neutral, color=_GREY, linewidth=0.8, zorder=0)
        _name_rows(axis, [point["label"] or "(blank)" for point in shown])
        if len(shown) < len(curve):
            axis.set_xlabel(f"the strongest {len(shown)} of {len(curve):,}")
    axis.set_title(_label(column["name"]), **_PLAIN)


def _checked(model: Answers) -> Answers:
    if not isinstance(model, Answers):
        raise TypeError(
            f"expected a SlabRegressor or a SlabClassifier, not {type(model).__name__}; "
            "of a pipeline pass the last step, and of a search its best_estimator_"
        )
    model._fitted()
    return model


def _as_table(row: Any) -> Any:
    if is_pandas(row, "Series"):
        row = row.to_dict()
    if isinstance(row, Mapping):
        row = {name: cell if np.ndim(cell) else [cell] for name, cell in row.items()}
    elif isinstance(row, (Sequence, np.ndarray)) and np.ndim(row) == 1 and not _is_structured(row):
        row = [list(row)]
    if (rows := read_frame(row).rows) != 1:
        raise SlabError(f"row must be one row, not {rows}; `explain` takes many", option="row")
    return row


def _is_structured(row: Any) -> bool:
    return isinstance(row, np.ndarray) and row.dtype.names is not None


def _panels(count: int, height: float, sharey: bool = False) -> tuple[Figure, list[Any]]:
    across = min(count, _PANELS_ACROSS)
    down = -(-count // across)
    size = (max(6.4, 1.6 + 3.2 * across), height * down)
    figure, grid = plt.subplots(
        down, across, figsize=size, sharey=sharey, squeeze=False, layout="constrained"
    )
    for spare in grid.flat[count:]:
        spare.remove()
    return figure, list(grid.flat[:count])


def _name_rows(axis: Any, names: list[str]) -> None:
    axis.set_yticks(range(len(names)), [_label(name) for name in names], **_PLAIN)
    axis.set_ylim(len(names) - 0.4, -0.6)


def _frame_shares(axis: Any, stated: str, found: str) -> None:
    axis.axline((0, 0), slope=1, color="black", linestyle="--", linewidth=0.8)
    axis.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), ylabel=found, aspect="equal")
    axis.set_xlabel(stated, **_PLAIN)


def _chance(shares: Floats, rows: Any) -> Floats:
    """How far from each share the share of so many rows lies, nine times in ten."""
    return np.asarray(NormalDist().inv_cdf(0.95) * np.sqrt(shares * (1 - shares) / rows))


def _subject(model: Answers, name: object) -> str:
    return f"the probability of {_label(name)}" if model._schema.labels else f"the predicted {_label(name)}"


def _field(records: list[dict[str, Any]], name: str) -> Floats:
    """None becomes NaN, which Matplotlib leaves undrawn."""
    return np.array([record[name] for record in records], np.float64)


def _label(text: object) -> str:
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    # Long names most often differ at one end or the other.
    half = _LONGEST_LABEL // 2
    return line if len(line) <= _LONGEST_LABEL else f"{line[:half]}…{line[1 - half :]}"
