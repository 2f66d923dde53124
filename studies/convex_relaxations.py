"""How loose each bound on the neuron search is, for Gaussian slopes, as the columns grow.

The factor is a bound over the best neuron found. Where that neuron is not proven best, the true factor
may be smaller.
"""

import argparse
from io import StringIO

import pandas as pd

from common import output_of, plot, write_table

BOUNDS = ["cauchy_schwarz", "ellipsoid", "semidefinite"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=400)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    example = ["cargo", "run", "--release", "--quiet", "--example", "relaxations", "--"]
    runs = pd.read_csv(StringIO(output_of(*example, arguments.rows, arguments.seeds)))
    means = runs.groupby("columns").mean()
    table = means[BOUNDS].div(means.found, axis=0).assign(share_proven=means.proven)
    write_table("convex_relaxations", table.reset_index())
    with plot("convex_relaxations") as (axis,):
        table[BOUNDS].plot(ax=axis, loglog=True, marker="o", ylabel="κ", title=f"{arguments.rows} rows")


if __name__ == "__main__":
    main()
