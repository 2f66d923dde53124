"""Are inclusion probabilities calibrated on real, correlated columns, and does another seed repeat them?

`--data` has suite/NAME.csv.gz for each of TABLES. Four columns get a slope of the slab's size, and in
half the runs all others get a faint one, of about a standard error.
"""

import argparse
import itertools
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from common import ROOT, TARGET, command, fit, plot, write_table

TABLES = [
    "body_weight",
    "ionosphere",
    "personality_gender",
    "steel_faults",
    "vehicle_silhouettes",
    "young_men_wage",
]
ROWS, TRUE_COLUMNS, SLAB = 200, 4, 0.5
FITTED_TWICE = 4
BANDS = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]


def run(folder: Path, seed: int, case: tuple[str, bool, int]) -> pd.DataFrame:
    """A line for each column. The first repeats of a case are fitted at a second seed too."""
    name, has_background, repeat = case
    rng = np.random.default_rng([seed, repeat, has_background, *name.encode()])
    x = pd.read_csv(folder / f"{name}.csv.gz").drop(columns=TARGET).select_dtypes("number").dropna()
    x = x.sample(ROWS, random_state=rng)
    x = x.loc[:, x.std() > 0]
    is_true = rng.permutation(x.shape[1]) < TRUE_COLUMNS
    slopes = rng.standard_normal(x.shape[1]) * np.where(is_true, SLAB, has_background / np.sqrt(ROWS))
    table = x.assign(**{TARGET: (x - x.mean()) / x.std() @ slopes + rng.standard_normal(ROWS)})
    found = pd.DataFrame({"background": has_background, "true": is_true}, index=x.columns)
    for suffix in ["", "_again"] if repeat < FITTED_TWICE else [""]:
        with fit(table, "--number", TARGET, "--seed", rng.integers(1 << 30)) as model:
            found = found.join(model.columns()[["inclusion", "inclusion_error"]].add_suffix(suffix))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    os.environ["SLABNET"] = command()
    cases = itertools.product(TABLES, (False, True), range(arguments.repeats))
    with ProcessPoolExecutor(2) as pool:
        found = pd.concat(
            pool.map(partial(run, arguments.data / "suite", arguments.seed), cases), ignore_index=True
        )

    found["band"] = pd.cut(found["inclusion"], BANDS, include_lowest=True, labels=BANDS[:-1])
    figures = {"columns": ("true", "size"), "inclusion": ("inclusion", "mean"), "true": ("true", "mean")}
    bands = found.groupby(["background", "band"], observed=True).agg(**figures).reset_index()
    bands["chance"] = np.sqrt(bands["inclusion"] * (1 - bands["inclusion"]) / bands["columns"])
    write_table("inclusion", bands)
    with plot("inclusion") as (axis,):
        axis.fill_between([0, 1], [-0.1, 0.9], [0.1, 1.1], color="0.9")
        for has_background, own in bands.groupby("background"):
            label = "faint background" if has_background else "no background"
            axis.errorbar(own["inclusion"], own["true"], 2 * own["chance"], fmt="o-", ms=4, label=label)
        axis.set(xlabel="inclusion", ylabel="share of true columns (± 2 standard errors)", ylim=(0, 1.05))
        axis.legend(fontsize=8)

    twice = found.dropna(subset="inclusion_again")
    gaps = ((twice["inclusion"] - twice["inclusion_again"]) ** 2).sum()
    errors = (twice["inclusion_error"] ** 2 + twice["inclusion_error_again"] ** 2).sum()
    print(f"Two seeds differ by {np.sqrt(gaps / errors):.2f} times what inclusion_error says.")


if __name__ == "__main__":
    main()
