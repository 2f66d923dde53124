"""slabnet's error on many real tables, as a share of that of one CatBoost fit at its defaults.

`--data` has suite/INDEX.csv, with each table's name, task and CatBoost's error, and the files
suite/NAME.csv.gz, whose rows are shuffled and whose target is y. Other flags go to `slabnet fit`.
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

from arena import error
from datasets import DEFAULT_DATA, Split, read

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from studies.common import TARGET, command, fit, plot, write_table

MANY_COLUMNS = 15


def tables(data: Path) -> list[dict[str, Any]]:
    index = pd.read_csv(data / "suite" / "INDEX.csv")
    return [it | {"path": data / "suite" / f"{it['name']}.csv.gz"} for it in index.to_dict("records")]


def load(table: dict[str, Any]) -> Split:
    """Every third row, of each class, is for the test."""
    frame, has_classes = read(table["path"]), table["task"] != "regression"
    x, target = frame.drop(columns=TARGET), frame[TARGET]
    y = pd.factorize(target, sort=True)[0] if has_classes else target.to_numpy(float)
    held = (frame.groupby(TARGET).cumcount().to_numpy() if has_classes else np.arange(len(y))) % 3 == 0
    return Split(x[~held], y[~held], x[held], y[held], target.nunique() if has_classes else 0)


def labelled(x: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
    """Test rows need their target too, or one that is all blank would be skipped as an empty line."""
    return x.assign(**{TARGET: y})


def task_flags(split: Split) -> list[str]:
    return ["--family", "class"] if split.classes else ["--number", TARGET]


def run(seeds: list[int], flags: list[str], table: dict[str, Any]) -> dict[str, Any]:
    split, errors, seconds, covered = load(table), [], [], []
    for seed in seeds:
        with fit(labelled(split.train, split.y), *task_flags(split), *flags, "--seed", seed) as model:
            found = model.predict(labelled(split.test, split.y_test))
            errors.append(error(split, found) / table["catboost"])
            seconds.append(model.seconds)
            if not split.classes:
                covered.append(np.mean((found["lower"] <= split.y_test) & (split.y_test <= found["upper"])))
    line = {key: table[key] for key in ("name", "task", "rows", "columns")}
    coverage = np.mean(covered) if covered else np.nan
    return line | {"error": gmean(errors), "coverage": coverage, "seconds": gmean(seconds)}


def summarise(lines: pd.DataFrame) -> dict[str, float]:
    errors = lines["error"]
    return {
        "tables": len(lines),
        "geometric mean": gmean(errors),
        "median": errors.median(),
        "wins": (errors < 1).sum(),
        "losses by over 5%": (errors > 1.05).sum(),
        "coverage": lines["coverage"].mean(),
        "seconds": gmean(lines["seconds"]),
    }


def draw(lines: pd.DataFrame) -> None:
    with plot("suite", panels=2) as axes:
        for axis, is_number, title in zip(axes, (True, False), ("numbers", "classes"), strict=True):
            errors = np.sort(lines["error"][(lines["task"] == "regression") == is_number])
            colours = np.where(errors < 1, "tab:blue", "tab:red")
            axis.bar(range(len(errors)), errors - 1, bottom=1, color=colours)
            axis.axhline(1, color="black", linewidth=0.8)
            axis.set(
                title=f"{len(errors)} tables of {title}", xticks=[], ylim=(0, lines["error"].max() + 0.1)
            )
        axes[0].set_ylabel("slabnet's error ÷ CatBoost's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    arguments, flags = parser.parse_known_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", SLABNET=command())
    with ProcessPoolExecutor(arguments.workers, get_context("spawn")) as pool:
        lines = pd.DataFrame(pool.map(partial(run, arguments.seeds, flags), tables(arguments.data)))
    if not flags:
        write_table("suite", lines.sort_values("error"))
        draw(lines)
    is_many = lines["columns"] >= MANY_COLUMNS
    kinds = {"few columns": lines[~is_many], "many columns": lines[is_many], "all": lines}
    print(pd.DataFrame({name: summarise(own) for name, own in kinds.items()}).T.round(3).to_string())


if __name__ == "__main__":
    main()
