"""What the studies share: the built command, and where tables and plots go."""

import json
import os
import resource
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "studies" / "results"
TARGET = "y"

Array = NDArray[np.float64]


@cache
def command() -> str:
    """The slabnet command: the one that $SLABNET names, or else a fresh release build."""
    if "SLABNET" in os.environ:
        return os.environ["SLABNET"]
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    return str(ROOT / "target" / "release" / "slabnet")


def output_of(*arguments: object) -> str:
    """Runs a program and gives its standard output. A failure raises, with the program's message."""
    words = [str(argument) for argument in arguments]
    done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stdout


def slabnet(*arguments: object) -> Any:
    """Runs a subcommand with --json and gives the object that it prints."""
    return json.loads(output_of(command(), *arguments, "--json"))


def cpu_seconds() -> float:
    """The CPU time of this process and of its finished children."""
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def as_table(x: Array, y: Array | None = None) -> pd.DataFrame:
    """A table with the columns x1, x2, ... and, if given, the target."""
    table = pd.DataFrame(x, columns=[f"x{column + 1}" for column in range(x.shape[1])])
    return table if y is None else table.assign(**{TARGET: y})


@dataclass
class Fit:
    """A model file, what `inspect --json` says of it, and the CPU time that it took."""

    path: Path
    summary: dict[str, Any]
    seconds: float

    def predict(self, table: pd.DataFrame, *flags: object) -> pd.DataFrame:
        """The output of `slabnet predict`."""
        text = output_of(command(), "predict", self.path, self._saved(table), "--threads", 1, *flags)
        return pd.read_csv(StringIO(text))

    def score(self, table: pd.DataFrame) -> Any:
        """The output of `slabnet score`."""
        return slabnet("score", self.path, self._saved(table))

    def columns(self) -> pd.DataFrame:
        """The output of `slabnet columns`, indexed by name."""
        return pd.DataFrame(slabnet("columns", self.path)["columns"]).set_index("name")

    def compact(self, table: pd.DataFrame) -> "Fit":
        """The model that `slabnet compact` makes, beside this one."""
        path, start = self.path.with_name("compact.slab"), cpu_seconds()
        summary = slabnet("compact", self.path, self._saved(table), "--out", path, "--threads", 1)
        return Fit(path, summary, cpu_seconds() - start)

    def _saved(self, table: pd.DataFrame) -> Path:
        path = self.path.with_name("new.csv")
        table.to_csv(path, index=False)
        return path


@contextmanager
def fit(table: pd.DataFrame, *flags: object, target: str = TARGET) -> Iterator[Fit]:
    """Fits on one thread. The model file lasts until the end of the `with` block."""
    command()
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder) / "train.csv", Path(folder) / "model.slab"
        table.to_csv(data, index=False)
        start = cpu_seconds()
        summary = slabnet("fit", data, "--target", target, "--out", model, "--threads", 1, *flags)
        yield Fit(model, summary, cpu_seconds() - start)


def write_table(name: str, table: pd.DataFrame) -> None:
    """Prints the table, and writes it to studies/results/NAME.csv."""
    RESULTS.mkdir(exist_ok=True)
    table.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.4g")
    print(table.to_string(index=False, float_format="{:.4g}".format), end="\n\n")


@contextmanager
def plot(name: str, panels: int = 1, rows: int = 1) -> Iterator[list[Any]]:
    """Gives the axes of `rows` rows of `panels` panels, then writes studies/results/NAME.png."""
    figure, axes = plt.subplots(
        rows, panels, figsize=(4 * panels, 3.2 * rows), squeeze=False, layout="constrained"
    )
    yield list(axes.flat)
    RESULTS.mkdir(exist_ok=True)
    figure.savefig(RESULTS / f"{name}.png", dpi=80)
    plt.close(figure)
