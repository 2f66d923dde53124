"""Simulation-based calibration of the exact sampler under both priors, and of the default sampler.

crates/engine/examples/calibration.rs runs the simulations. This tests their ranks for uniformity.
"""

import argparse
from io import StringIO

import numpy as np
import pandas as pd
from scipy import stats

from common import output_of, plot, write_table

BINS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=300)
    count = parser.parse_args().simulations
    text = output_of("cargo", "run", "--release", "--quiet", "--example", "calibration", "--", count)
    ranks = pd.read_csv(StringIO(text))
    ranks["bin"] = ranks["rank"] * BINS // (ranks["draws"] + 1)

    rows = []
    with plot("calibration", panels=4, rows=3) as axes:
        groups = ranks.groupby(["prior", "quantity"], sort=False)
        for axis, ((prior, quantity), group) in zip(axes, groups, strict=True):
            counts = np.bincount(group["bin"], minlength=BINS)
            inside = group["rank"].between(1, group["draws"] - 1).mean()
            rows.append((prior, quantity, len(group), stats.chisquare(counts).pvalue, inside))
            axis.axhspan(*stats.binom.interval(0.99, len(group), 1 / BINS), color="0.9")
            axis.bar(range(BINS), counts)
            axis.set(title=f"{prior}: {quantity}", xlabel="rank of the truth, in tenths (99% band)")
    columns = ["prior", "quantity", "simulations", "chi_square_p", "coverage_90"]
    write_table("calibration", pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    main()
