"""The family that `auto` chooses for each table, its 90% coverage, and its scores beside `normal`."""

import argparse
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from datasets import DEFAULT_DATA, RealTable, real_tables

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from studies.common import TARGET, fit


def measure(table: RealTable, family: str, least_rows: int, most_splits: int) -> dict[str, Any]:
    """Scores one split after another until `least_rows` have been scored, and averages them."""
    scores: list[dict[str, float]] = []
    for index in range(min(table.splits, most_splits)):
        split = table.split(index)
        with fit(split.train.assign(**{TARGET: split.y}), "--family", family) as model:
            scores.append(model.score(split.test.assign(**{TARGET: split.y_test})))
        if (rows := sum(score["rows"] for score in scores)) >= least_rows:
            break
    means = pd.DataFrame(scores)[["coverage_90", "rmse", "log_likelihood"]].mean()
    return {"family": model.summary["family"], "rows": rows, **means}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="the default is every regression table")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    parser.add_argument("--rows", type=int, default=500, help="held-out rows to gather for each table")
    parser.add_argument("--splits", type=int, default=5, help="the most splits to gather them from")
    arguments = parser.parse_args()
    tables, lines = real_tables(arguments.data), {}
    for name in arguments.tables or [name for name, table in tables.items() if table.task == "regression"]:
        line = lines[name] = measure(tables[name], "auto", arguments.rows, arguments.splits)
        if line["family"] != "normal":
            normal = measure(tables[name], "normal", arguments.rows, arguments.splits)
            line |= {f"normal_{figure}": normal[figure] for figure in ("rmse", "log_likelihood")}
        print(name, line, file=sys.stderr)
    print(pd.DataFrame.from_dict(lines, orient="index").to_string(float_format="{:.4g}".format, na_rep=""))


if __name__ == "__main__":
    main()
