"""Problems whose truth is known: the error against the true function, and the columns selected."""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from datasets import PROBLEMS, simulated
from peers import run_peer

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from studies.common import TARGET, fit

# Problem, rows, columns, seeds.
CASES = [
    ("friedman", 250, 250, 10),
    ("product", 500, 100, 5),
    ("even", 500, 100, 5),
    ("twins", 500, 20, 5),
    ("noise", 200, 200, 20),
    ("noise-classes", 200, 200, 20),
    ("liang", 10_000, 2000, 1),
]


def measure(problem: str, rows: int, columns: int, seed: int) -> dict[str, float]:
    split, real = simulated(problem, rows, columns, seed), PROBLEMS[problem][1]
    with fit(split.train.assign(**{TARGET: split.y})) as model:
        score = model.score(split.test.assign(**{TARGET: split.y_test}))
        selected = model.columns()["selected"].reindex(split.train.columns).to_numpy(bool)
    boosted = run_peer("lightgbm", split)
    return {
        "error": score["log_loss" if split.classes else "rmse"],
        "lightgbm": boosted.error,
        "true": selected[:real].sum(),
        "false": selected[real:].sum(),
        "exact": float(selected[:real].all() and not selected[real:].any()),
        "seconds": model.seconds,
        "lightgbm_seconds": boosted.seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", nargs="+", choices=list(PROBLEMS), default=list(PROBLEMS))
    wanted = parser.parse_args().problems
    lines = {}
    for problem, rows, columns, seeds in CASES:
        if problem in wanted:
            runs = pd.DataFrame([measure(problem, rows, columns, seed) for seed in range(seeds)])
            lines[f"{problem} {rows} x {columns}"] = {"runs": np.int64(seeds), **runs.mean()}
    print(pd.DataFrame(lines).T.to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
