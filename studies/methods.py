"""Every method and prior on the UCI tables and on problems whose true columns are known.

python studies/methods.py [--splits 20] [--everything] [--jobs 8]
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import common

sys.path.append(str(common.ROOT / "benchmarks"))
import datasets

METHODS = {
    "sample": "",
    "em": "--method em",
    "em, laplace": "--method em --spike laplace",
    "vb": "--method vb",
    "bootstrap": "--method bootstrap",
    "horseshoe": "--prior horseshoe",
    "dropout": "--prior dropout",
    "em, abc": "--method em --width abc",
    "sigmoid": "--activation sigmoid",
    "tanh": "--activation tanh",
    "exact": "--method exact",
    "paper": "--prior paper",
    "convex": "--method convex",
    "kernel": "--method kernel --keep-rows",
}
TINY = ["yacht", "energy"]
SMALL = [*TINY, "concrete", "wine-red"]
UCI = [*SMALL, "kin8nm", "power", "naval", "protein"]
# The rows and columns of each simulated problem.
SIMULATED = {"friedman": (250, 250), "product": (600, 50), "noise": (200, 200)}
# Without --everything, these methods run on these tables.
PLAN = [
    (["sample", "em"], UCI),
    (["em, laplace", "vb", "bootstrap", "horseshoe", "dropout"], SMALL),
    (list(METHODS)[:7], list(SIMULATED)),
    (list(METHODS)[7:], TINY),
]


def measure(table: str, method: str, index: int, data: Path) -> dict[str, Any]:
    """One fit to one split, scored on the test rows."""
    if table in SIMULATED:
        split = datasets.simulated(table, *SIMULATED[table], index)
    else:
        real = datasets.real_tables(data)[table]
        split = real.split(index % real.splits)
    train = split.train.assign(**{common.TARGET: split.y})
    with common.fit(train, *METHODS[method].split(), "--seed", index) as model:
        score = model.score(split.test.assign(**{common.TARGET: split.y_test}))
        links = model.summary["links_mean"]
        result = {"table": table, "method": method, "split": index, "rmse": score["rmse"]}
        result |= {"seconds": model.seconds, "links": links and links * model.summary["draws"]}
        if table not in SIMULATED:
            return result | {"log_likelihood": score["log_likelihood"], "coverage": score["coverage_90"]}
        selected, true = model.columns()["selected"].to_numpy(), datasets.PROBLEMS[table][1]
        return result | {"true_picks": int(selected[:true].sum()), "false_picks": int(selected[true:].sum())}


def against_default(means: pd.DataFrame, tables: list[str]) -> pd.DataFrame:
    """For each method that ran on all `tables`: its ratios to the default, as geometric means."""
    means = means.loc[tables]
    default = means.xs("sample", level="method")
    ratios = ["rmse", "links", "seconds"]
    parts = np.log(means[ratios].div(default[ratios], level="table")).assign(
        log_likelihood=means["log_likelihood"].sub(default["log_likelihood"], level="table"),
        coverage=means["coverage"],
    )
    by_method = parts.groupby("method", sort=False)
    summary = by_method.mean()[by_method.size() == len(tables)]
    summary[ratios] = np.exp(summary[ratios])
    return summary.reset_index().assign(tables=len(tables))


def draw(summary: pd.DataFrame) -> None:
    """Error against time and against size."""
    with common.plot("methods", panels=2) as panels:
        for axes, cost, label in zip(panels, ["seconds", "links"], ["CPU time", "total links"], strict=True):
            axes.scatter(summary[cost], summary["rmse"], s=12)
            for _, row in summary.dropna(subset=cost).iterrows():
                axes.annotate(f" {row['method']}", (row[cost], row["rmse"]), fontsize=8)
            axes.set(xscale="log", xlabel=f"{label}, over the default's", ylabel="RMSE, over the default's")
            axes.tick_params(which="minor", labelbottom=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--splits", type=int, default=1, help="splits of each table, or seeds of each problem"
    )
    parser.add_argument("--everything", action="store_true", help="run every method on every table")
    parser.add_argument("--jobs", type=int, default=1, help="fits to run at once")
    parser.add_argument("--data", type=Path, default=datasets.DEFAULT_DATA)
    options = parser.parse_args()
    plan = [(list(METHODS), [*UCI, *SIMULATED])] if options.everything else PLAN
    runs = [
        (table, method, index, options.data)
        for methods, tables in plan
        for table, method, index in product(tables, methods, range(options.splits))
    ]
    common.command()
    with ProcessPoolExecutor(options.jobs) as pool:
        results = []
        for result in pool.map(measure, *zip(*runs, strict=True)):
            print(result, file=sys.stderr)
            results.append(result)
    write(pd.DataFrame(results))


def write(results: pd.DataFrame) -> None:
    """The table of all figures, their summary and the plot."""
    means = results.drop(columns="split").groupby(["table", "method"], sort=False).mean()
    common.write_table("methods_by_table", means.reset_index())
    summaries = [against_default(means, tables) for tables in (UCI, SMALL, TINY)]
    common.write_table("methods", pd.concat(summaries))
    draw(summaries[-1])


if __name__ == "__main__":
    main()
