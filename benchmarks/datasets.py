"""The real tables and their splits, and the simulated problems whose truth is known."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

DEFAULT_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SEEDED_SPLITS = 5


@dataclass(frozen=True)
class Split:
    """Rows to fit and rows to score. For classes, the targets are indices."""

    train: pd.DataFrame
    y: np.ndarray
    test: pd.DataFrame
    y_test: np.ndarray
    classes: int = 0


@dataclass(frozen=True)
class RealTable:
    """One line of INDEX.tsv."""

    path: Path
    target: str
    task: str
    rows: int
    columns: int

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def has_classes(self) -> bool:
        return self.task in ("binary", "multiclass")

    @property
    def published_splits(self) -> list[str]:
        path = self.path.with_suffix(".splits")
        return path.read_text().splitlines() if path.exists() else []

    @property
    def splits(self) -> int:
        return len(self.published_splits) or SEEDED_SPLITS

    def split(self, index: int) -> Split:
        """A published split where there are any, else a seeded 80/20 one."""
        frame = read(self.path)
        x, target = frame.drop(columns=self.target), frame[self.target]
        y = pd.factorize(target, sort=True)[0] if self.has_classes else target.to_numpy(float)
        held = np.zeros(len(y), bool)
        if self.published_splits:
            held[[int(row) for row in self.published_splits[index].split()]] = True
        else:
            held[np.random.default_rng(index).permutation(len(y))[: len(y) // 5]] = True
        return Split(x[~held], y[~held], x[held], y[held], target.nunique() if self.has_classes else 0)


@cache
def read(path: Path) -> pd.DataFrame:
    """Only an empty cell is blank."""
    return pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)


def real_tables(data: Path = DEFAULT_DATA) -> dict[str, RealTable]:
    """The tables of uci/ and tables/, by name."""
    with (data / "INDEX.tsv").open() as index:
        lines = list(csv.DictReader(index, delimiter="\t", quoting=csv.QUOTE_NONE))
    tables = [
        RealTable(data / line["file"], line["target"], line["task"], int(line["rows"]), int(line["columns"]))
        for line in lines
        if line["task"] != "quirks"
    ]
    return {table.name: table for table in tables}


Function = Callable[[np.ndarray], np.ndarray]

# Each problem: its function, how many leading columns matter, the noise, and how its inputs are drawn.
PROBLEMS: dict[str, tuple[Function, int, float, str]] = {
    "friedman": (
        lambda x: 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4],
        5,
        1.0,
        "uniform",
    ),
    "liang": (
        lambda x: 5 * x[1] / (1 + x[0] ** 2) + 5 * np.sin(x[2] * x[3]) + 2 * x[4],
        5,
        1.0,
        "correlated",
    ),
    "product": (lambda x: 2 * x[0] * x[1] + x[2], 3, 1.0, "normal"),
    "even": (lambda x: 2 * np.cos(2 * x[0]) + x[1], 2, 1.0, "normal"),
    "twins": (lambda x: 2 * np.sin(x[0]) + x[2], 3, 1.0, "twins"),
    "noise": (lambda x: 0 * x[0], 0, 1.0, "uniform"),
    "noise-classes": (lambda x: 0 * x[0], 0, 1.0, "uniform"),
}


def simulated(problem: str, rows: int, columns: int, seed: int) -> Split:
    """A problem of PROBLEMS. The 1,000 test targets of numbers are the true function, without noise."""
    function, _, noise, inputs = PROBLEMS[problem]
    rng, shape = np.random.default_rng(seed), (rows + 1000, columns)
    x = rng.random(shape) if inputs == "uniform" else rng.standard_normal(shape)
    if inputs == "correlated":
        x = (x + rng.standard_normal((shape[0], 1))) / np.sqrt(2)
    if inputs == "twins":
        x[:, 1] = x[:, 0] + 0.005 * x[:, 1]
    frame = pd.DataFrame(x.round(5), columns=[f"x{column}" for column in range(columns)])
    truth = function(frame.to_numpy().T)
    y = truth + noise * rng.standard_normal(len(truth))
    if problem.endswith("classes"):
        labels = (y > 0).astype(int)
        return Split(frame[:rows], labels[:rows], frame[rows:], labels[rows:], 2)
    return Split(frame[:rows], y[:rows], frame[rows:], truth[rows:])
