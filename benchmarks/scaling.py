"""Wall time, CPU time and peak memory of a fit, by threads and by rows. Run it on an idle machine."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from datasets import DEFAULT_DATA, simulated

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from studies.common import TARGET, command, slabnet

# A child's peak memory counts that of the process it was forked from, so a small launcher stands between.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def measure(*arguments: object) -> dict[str, float]:
    words, started = [sys.executable, "-c", LAUNCHER, command(), *map(str, arguments)], time.perf_counter()
    cpu, memory = map(float, subprocess.run(words, capture_output=True, check=True).stdout.split())
    return {"wall": time.perf_counter() - started, "cpu": cpu, "MiB": memory}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    parser.add_argument("--rows", type=int, nargs="*", default=[100_000, 1_000_000])
    arguments = parser.parse_args()
    lines = {}
    with tempfile.TemporaryDirectory() as name:
        model, train, test = (Path(name) / file for file in ("model.slab", "train.csv", "test.csv"))
        for table, target in [("kin8nm", "y"), ("protein", "rmsd")]:
            path = arguments.data / "uci" / f"{table}.csv"
            for threads in (1, 2):
                fit = ["fit", path, "--target", target, "--out", model]
                lines[f"fit {table}, {threads} threads"] = measure(*fit, "--threads", threads)
        for threads in (1, 2):
            predict = ["predict", model, path, "--out", os.devnull]
            lines[f"predict protein, {threads} threads"] = measure(*predict, "--threads", threads)
        for rows in arguments.rows:
            split = simulated("friedman", rows, 20, seed=0)
            split.train.assign(**{TARGET: split.y}).round(5).to_csv(train, index=False)
            split.test.assign(**{TARGET: split.y_test}).to_csv(test, index=False)
            cost = measure("fit", train, "--target", TARGET, "--out", model)
            lines[f"fit friedman, {rows} rows"] = cost | {"rmse": slabnet("score", model, test)["rmse"]}
    print(pd.DataFrame(lines).T.to_string(float_format="{:.4g}".format, na_rep=""))


if __name__ == "__main__":
    main()
