"""Whether chains that start apart, and samplers that differ, reach one posterior on long tables.

crates/engine/examples/agreement.rs runs the chains. Two sides agree on a column if its inclusions differ by
at most 0.1 plus two Monte Carlo errors. Chains are independent, so their spread gives those errors and the
effective draws.
"""

import argparse
from io import StringIO
from typing import Any

import numpy as np
import pandas as pd

from common import output_of, write_table

TABLES = ("noise", "faint", "uneven")
# The study, the rows, and the default sampler's steps as a multiple of the usual.
RUNS = (("starts", 5000, 1), ("starts", 50_000, 2), ("exact", 2000, 4))
# Chains are added to each side, a batch at a time, until every error is under the aim.
BATCH, AIM = 8, 0.05
EXAMPLE = ("cargo", "run", "--release", "--quiet", "--example", "agreement", "--")


def effective_draws(means: pd.DataFrame, variances: pd.Series, seconds: float) -> float:
    """Per CPU second: how many independent draws would make a chain's `means` as steady as they are."""
    return float(variances.sum() / means.var().sum() / seconds) if means.var().sum() > 0 else np.nan


def compare(chains: pd.DataFrame) -> dict[str, Any]:
    """The figures of one table, from a row for each side and chain."""
    sides = [side for _, side in chains.groupby("side", sort=False)]
    inclusions = [side.filter(regex=r"^x\d") for side in sides]
    gap = (inclusions[0].mean() - inclusions[1].mean()).abs()
    error = np.hypot(inclusions[0].sem(), inclusions[1].sem())
    first, shares = sides[0], inclusions[0].mean()
    means, seconds = first.filter(like="mean"), first["seconds"].mean()
    variances = pd.concat([first.filter(like="variance").mean(), means.var()])
    return {
        "chains": len(first),
        "largest_gap": gap.max(),
        "largest_error": max(side.sem().max() for side in inclusions),
        "agree": bool((gap <= 0.1 + 2 * error).all()),
        "width_ratio": first["width"].mean() / sides[1]["width"].mean(),
        "predictions_per_second": effective_draws(means, variances, seconds),
        "inclusions_per_second": effective_draws(inclusions[0], shares * (1 - shares), seconds),
    }


def measure(study: str, table: str, rows: int, length: int, most_chains: int) -> dict[str, Any]:
    """One row of the results."""
    batches = []
    for end in range(BATCH, most_chains + 1, BATCH):
        text = output_of(*EXAMPLE, study, table, rows, length, end - BATCH, end)
        batches.append(pd.read_csv(StringIO(text)))
        figures = compare(pd.concat(batches).pivot_table("value", ["side", "chain"], "quantity", sort=False))
        if end > BATCH and figures["largest_error"] < AIM:
            break
    return {"study": study, "table": table, "rows": rows, "length": length, **figures}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most-chains", type=int, default=96, help="on each side, at least 8")
    most = parser.parse_args().most_chains
    lines = [measure(study, table, rows, length, most) for study, rows, length in RUNS for table in TABLES]
    write_table("agreement", pd.DataFrame(lines))


if __name__ == "__main__":
    main()
