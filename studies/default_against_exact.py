"""The default sampler against the exact one, on small problems under the same prior.

Each default fit is compared with a long exact run. Pooling the seeds leaves the bias, and two halves of the
exact run show how much of a difference is the reference's own Monte Carlo error.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from common import Array, as_table, fit, plot, write_table

NEW_ROWS = 200


@dataclass
class Problem:
    rows: int
    columns: int
    target: Callable[[Array, np.random.Generator], Array]
    flags: tuple[str, ...] = ()


def noisy(mean: Callable[[Array], Array], sd: float) -> Callable[[Array, np.random.Generator], Array]:
    return lambda x, random: mean(x) + sd * random.normal(size=len(x))


def labels(x: Array, random: np.random.Generator) -> Array:
    return (2 * x[:, 0] + x[:, 1] ** 2 - 1 + random.logistic(size=len(x)) > 0).astype(float)


PROBLEMS = {
    "weak slopes": Problem(80, 6, noisy(lambda x: x[:, :4] @ np.array([1, 0.4, 0.25, 0.15]), 1)),
    "curve": Problem(100, 5, noisy(lambda x: np.sin(2 * x[:, 0]) + 0.15 * x[:, 1], 0.4)),
    "interaction": Problem(150, 6, noisy(lambda x: x[:, 0] * x[:, 1] + 0.15 * x[:, 2], 0.5)),
    "pure noise": Problem(60, 4, noisy(lambda x: np.zeros(len(x)), 1)),
    "two classes": Problem(150, 5, labels, ("--family", "class")),
}


@dataclass
class Answer:
    inclusion: Array
    # Of the 90% interval for a new observation, and of the doubt about the mean. Classes have neither.
    width: float
    sd_model: float


def answer(table: pd.DataFrame, new: pd.DataFrame, *flags: object) -> Answer:
    with fit(table, *flags) as model:
        found = model.predict(new).reindex(columns=["lower", "upper", "sd_model"])
        width = (found["upper"] - found["lower"]).mean()
        return Answer(model.columns()["inclusion"].to_numpy(), width, found["sd_model"].mean())


def pooled(answers: list[Answer]) -> Answer:
    inclusion = np.mean([one.inclusion for one in answers], axis=0)
    return Answer(inclusion, *np.mean([(one.width, one.sd_model) for one in answers], axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4, help="default fits for each problem")
    parser.add_argument("--exact-seeds", type=int, default=2, help="exact fits for each problem, at least 2")
    options = parser.parse_args()

    rows = []
    with plot("default_against_exact", panels=2) as (inclusions, widths):
        for number, (name, problem) in enumerate(PROBLEMS.items()):
            random = np.random.default_rng(number)
            x, new = (random.normal(size=(count, problem.columns)) for count in (problem.rows, NEW_ROWS))
            tables = as_table(x, problem.target(x, random)), as_table(new)
            fast = [answer(*tables, *problem.flags, "--seed", seed) for seed in range(options.seeds)]
            flags = *problem.flags, "--method", "exact"
            slow = [answer(*tables, *flags, "--seed", seed) for seed in range(options.exact_seeds)]
            default, exact = pooled(fast), pooled(slow)
            gaps = np.abs([one.inclusion - exact.inclusion for one in fast])
            halves = pooled(slow[::2]).inclusion - pooled(slow[1::2]).inclusion
            rows.append(
                {
                    "problem": name,
                    "inclusion_gap_one_fit": gaps.mean(),
                    "inclusion_bias_mean": abs(default.inclusion - exact.inclusion).mean(),
                    "inclusion_bias_largest": abs(default.inclusion - exact.inclusion).max(),
                    "exact_error": np.sqrt(np.mean(halves**2)) / 2,
                    "width_ratio": default.width / exact.width,
                    "sd_model_ratio": default.sd_model / exact.sd_model,
                }
            )
            print(name, "default", default.inclusion.round(2), "exact", exact.inclusion.round(2))
            spread = np.std([one.inclusion for one in fast], axis=0)
            inclusions.errorbar(exact.inclusion, default.inclusion, spread, fmt="o", ms=4, label=name)
            widths.plot([one.width / exact.width for one in fast], [name] * len(fast), "o", ms=4)
        inclusions.fill_between([0, 1], [-0.05, 0.95], [0.05, 1.05], color="0.9")
        inclusions.set(xlabel="inclusion, exact", ylabel="inclusion, default (± sd over seeds)")
        inclusions.legend(fontsize=7)
        widths.axvspan(0.9, 1.1, color="0.9")
        widths.set(xlabel="width of the 90% interval, default / exact")
    write_table("default_against_exact", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
