"""Whether chains that start apart, and samplers that differ, reach one posterior on long tables.

crates/engine/examples/agreement.rs runs the chains. Two sides agree on a column if its inclusions differ by at most
0.1 plus two Monte Carlo errors. Chains are independent, so their spread gives those errors and the effective draws.
"""

import argparse
from io import StringIO
from typing import Any

import numpy as np
import pandas as pd

from common import output_of, write_table

# The study, the rows, the chains on each side, and the default sampler's steps as a multiple of the usual.
RUNS = (("starts", 5000, 24, 1), ("starts", 5000, 24, 8), ("starts", 50_000, 16, 4), ("exact", 2000, 16, 4))


def effective_draws(means: pd.DataFrame, variances: pd.Series, seconds: float) -> float:
    """Per CPU second: how many independent draws would make a chain's `means` as steady as they are."""
    return float(variances.sum() / means.var().sum() / seconds) if means.var().sum() > 0 else np.nan


def compare(chains: pd.DataFrame) -> dict[str, Any]:
    """The figures of one table, from a row for each side and chain."""
    sides = [side for _, side in chains.groupby("side", sort=False)]
    inclusions = [side.filter(regex=r"^x\d") for side in sides]
    print(pd.DataFrame([side.mean() for side in inclusions]).round(2).to_string(index=False))
    gap = (inclusions[0].mean() - inclusions[1].mean()).abs()
    error = np.hypot(inclusions[0].sem(), inclusions[1].sem())
    first, shares = sides[0], inclusions[0].mean()
    means, seconds = first.filter(like="mean"), first["seconds"].mean()
    variances = pd.concat([first.filter(like="variance").mean(), means.var()])
    return {
        "largest_gap": gap.max(),
        "largest_error": max(side.sem().max() for side in inclusions),
        "agree": bool((gap <= 0.1 + 2 * error).all()),
        "width_ratio": first["width"].mean() / sides[1]["width"].mean(),
        "predictions_per_second": effective_draws(means, variances, seconds),
        "inclusions_per_second": effective_draws(inclusions[0], shares * (1 - shares), seconds),
    }


def summarise(text: str) -> pd.DataFrame:
    """A row for each table in what the example printed."""
    index = ["table", "side", "chain"]
    chains = pd.read_csv(StringIO(text)).pivot_table("value", index, "quantity", sort=False)
    tables = chains.groupby("table", sort=False)
    return pd.DataFrame([{"table": name, **compare(table)} for name, table in tables])


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    parts = []
    for study, rows, chains, length in RUNS:
        text = output_of("cargo", "run", "--release", "--quiet", "--example", "agreement", "--", study, rows, chains, length)
        parts.append(summarise(text).assign(study=study, rows=rows, length=length))
    write_table("agreement", pd.concat(parts).set_index(["study", "rows", "length"]).reset_index())


if __name__ == "__main__":
    main()
