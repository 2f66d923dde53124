"""How scikit-learn's X, y, weights and exposures become the named columns of one table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from slabnet._cells import Column, read_column
from slabnet._frames import Frame
from slabnet._messages import SlabError, warn

# The names of the columns for weights, exposures and groups that come as arrays.
WEIGHT = "sample_weight"
EXPOSURE = "exposure"
GROUPS = "groups"


def numbered(stem: str, count: int) -> list[str]:
    """The names that scikit-learn gives to columns that have none."""
    return [f"{stem}{position}" for position in range(count)]


def target_name(y: Any, default: str = "y") -> str:
    """The name of a series, which the command then knows the column by."""
    name = getattr(y, "name", None)
    return name if isinstance(name, str) and name else default


def add_column(columns: list[Column], column: Column) -> str:
    """Appends `column` under a name that is free, and gives that name."""
    taken = {other.name for other in columns}
    while column.name in taken:
        column = column._replace(name=f"{column.name}_")
    columns.append(column)
    return column.name


def per_row(name: str, values: Any, rows: int) -> Column:
    """A column from a value per row, or from one value for all rows."""
    return read_column(name, np.full(rows, values) if np.isscalar(values) else values)


@dataclass(frozen=True)
class Schema:
    """The columns of a fitted model."""

    # The columns of X, in order.
    features: list[str]
    # Whether X had names of its own.
    named: bool
    categories: Collection[str]
    targets: list[str]
    # The classes, in the library's order and spelling.
    labels: list[str]
    weight: str | None
    exposure: str | None
    event: str | None = None
    # One grouping is its name, and several are a list.
    group: str | list[str] | None = None
    is_normal: bool = False
    repeats: str | None = None

    @classmethod
    def of(cls, summary: dict[str, Any], frame: Frame | None) -> Self:
        """For a model that was fitted to `frame`, or else came from a file."""
        columns, settings = summary["columns"], summary["settings"]
        if frame:
            features, named = [column["name"] for column in columns[: frame.width]], bool(frame.names)
        else:
            roles = ("target", "weight", "repeats", "exposure", "event")
            features = [column["name"] for column in columns if column["role"] not in roles]
            # Groups that came as an array or a series were no column of X.
            others = [name for name in features if name != settings["group"]]
            if settings["group"] == GROUPS or others == numbered("x", len(others)):
                features = others
            named = features != numbered("x", len(features))
        categories = frozenset(column["name"] for column in columns if column["kind"] == "text")
        targets, labels = settings["targets"], summary["targets"][0]["labels"]
        is_normal = all(target["family"] == "normal" for target in summary["targets"])
        special = {role: settings[role] for role in ("weight", "repeats", "exposure", "event", "group")}
        return cls(features, named, categories, targets, labels, is_normal=is_normal, **special)

    def inputs(
        self, frame: Frame, owner: str, exposure: Any = None, also: Sequence[str] = ()
    ) -> list[Column]:
        """The columns of `frame` that the model knows or that are named in `also`, and the exposure."""
        groupings = [self.group] if isinstance(self.group, str) else self.group or []
        places = self._find(frame, owner, [*also, *(name for name in frame.names or () if name in groupings)])
        if exposure is not None:
            if self.exposure is None:
                raise SlabError(
                    "the model was fitted without an exposure, so it cannot take one", option="exposure"
                )
            places = [(at, name) for at, name in places if name != self.exposure]
        columns = [frame.column(at, name) for at, name in places]
        columns = [column.as_category() if column.name in self.categories else column for column in columns]
        if self.exposure is not None and exposure is not None:
            columns.append(per_row(self.exposure, exposure, frame.rows))
        # Groups that came as an array are new in these rows.
        given = {*self.features, *(column.name for column in columns)}
        return columns + [Column(name, "text", [""] * frame.rows) for name in groupings if name not in given]

    def _find(self, frame: Frame, owner: str, also: Sequence[str]) -> list[tuple[int, str]]:
        if frame.names and (self.named or set(self.features) <= set(frame.names)):
            known = {*self.features, self.exposure, *also}
            places = [(at, name) for at, name in enumerate(frame.names) if name in known]
            if len(places) >= len(known - {None}):
                return places
            # The library forgives a name's case and padding, and says which column is missing.
            return [(at, name) for at, name in enumerate(frame.names) if name not in self.targets]
        if frame.width != len(self.features):
            found, expected = frame.width, len(self.features)
            raise SlabError(f"X has {found} features, but {owner} is expecting {expected} features as input")
        if self.named:
            warn([f"X does not have valid feature names, but {owner} was fitted with feature names"])
        elif frame.names:
            warn([f"X has feature names, but {owner} was fitted without feature names"])
        return list(enumerate(self.features))
