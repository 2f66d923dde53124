"""The posterior's error against n for functions of known smoothness, beside the paper's rate and BART.

The setting is the paper's: x uniform on [0, 1]², N(0, 1) noise, and the priors of Theorem 6.2. The error
is the root of the posterior mean of the squared distance from the truth, over training rows.
"""

import argparse
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from stochtree import BARTModel

from common import Array, as_table, fit, plot, slabnet, write_table

SIZES = (250, 1000, 4000, 16000)
SMOOTHNESS = (0.5, 1.2, 1.8)
COLUMNS = 2
MEASURED_ROWS = 1000
# "raw, L*" is the paper's model as it stands. "scaled" is the same prior on standardised data.
FORMS = {
    "raw, L*": ("--raw", "--depth", "theory"),
    "raw, 2": ("--raw", "--depth", "2"),
    "scaled, L*": ("--depth", "theory"),
    "scaled, 2": ("--depth", "2"),
}


def truth(x: Array, smoothness: float) -> Array:
    """A lacunary series: each octave is 2^-α of the one before, so it is α-Hölder and no smoother."""
    octaves = np.arange(14)
    phases = np.pi * 2.0**octaves * x[:, :, None] + octaves
    return 2 * np.cos(phases).prod(axis=1) @ 2.0 ** (-smoothness * octaves)


def paper_fit(x: Array, y: Array, f: Array, *flags: object) -> dict[str, float]:
    with fit(as_table(x, y), "--prior", "paper", "--noise", 1, *flags) as model:
        found = model.predict(as_table(x[: len(f)]))
    return {
        "error": np.sqrt(np.mean((found["prediction"] - f) ** 2 + found["sd_model"] ** 2)),
        "N_95": model.summary["width_posterior"]["upper"],
        "s_95": model.summary["sparsity_posterior"]["upper"],
    }


def bart_fit(x: Array, y: Array, f: Array, seed: int) -> dict[str, float]:
    model = BARTModel()
    model.sample(
        x,
        y,
        X_test=x[: len(f)],
        num_gfr=5,
        num_burnin=20,
        num_mcmc=40,
        general_params={"random_seed": seed, "num_threads": 1},
        mean_forest_params={"num_trees": 50},
    )
    return {"error": np.sqrt(np.mean((model.y_hat_test - f[:, None]) ** 2))}


def measure(smoothness: float, rows: int, seed: int, effort: str) -> list[dict[str, Any]]:
    random = np.random.default_rng([seed, rows])
    x = random.random((rows, COLUMNS))
    f = truth(x, smoothness)
    tables = x, f + random.normal(size=rows), f[:MEASURED_ROWS]
    fits = {
        form: paper_fit(*tables, *flags, "--seed", seed, "--effort", effort) for form, flags in FORMS.items()
    }
    theory = slabnet("theory", "--rows", rows, "--columns", COLUMNS, "--smoothness", smoothness)
    shared = {"smoothness": smoothness, "rows": rows}
    ceilings = {"N_n": theory["width_multiplier_ceiling"], "s_n": theory["links_ceiling"]}
    records = [shared | {"model": form} | found | ceilings for form, found in fits.items()]
    return [*records, shared | {"model": "BART"} | bart_fit(*tables, seed)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4, help="tables of each size")
    parser.add_argument("--effort", default="quick")
    options = parser.parse_args()
    cases = [(alpha, rows, seed) for alpha in SMOOTHNESS for rows in SIZES for seed in range(options.seeds)]
    runs = pd.DataFrame([record for case in cases for record in measure(*case, options.effort)])
    means = runs.groupby(["smoothness", "model", "rows"], as_index=False).agg(
        error=("error", "mean"),
        standard_error=("error", "sem"),
        **{name: (name, "max") for name in ("N_95", "s_95", "N_n", "s_n")},
    )
    write_table("contraction", means)

    slopes = []
    with plot("contraction", panels=len(SMOOTHNESS)) as axes:
        for alpha, axis in zip(SMOOTHNESS, axes, strict=True):
            rate = -alpha / (2 * alpha + COLUMNS)
            for model, group in means[means["smoothness"] == alpha].groupby("model"):
                own = runs[(runs["smoothness"] == alpha) & (runs["model"] == model)]
                line = stats.linregress(np.log(own["rows"]), np.log(own["error"]))
                long = own[own["rows"] > SIZES[0]]
                later = stats.linregress(np.log(long["rows"]), np.log(long["error"]))
                slopes.append((alpha, model, line.slope, line.stderr, later.slope, later.stderr, rate))
                label = f"{model}: {line.slope:.2f}"
                axis.errorbar(group["rows"], group["error"], group["standard_error"], capsize=2, label=label)
            guide = group["error"].iloc[0] * (group["rows"] / SIZES[0]) ** rate
            axis.loglog(group["rows"], guide, "k:", label=f"theory: {rate:.2f}")
            axis.set(title=f"α = {alpha}", xlabel="n", ylabel="posterior error")
            axis.legend(fontsize=8)
    columns = ["smoothness", "model", "slope", "standard_error", "from_1000", "its_error", "theory"]
    write_table("contraction_slopes", pd.DataFrame(slopes, columns=columns))


if __name__ == "__main__":
    main()
