"""Draws the forecast of docs/recipes.md."""

import contextlib
import runpy
import tempfile

import pandas as pd

from common import ROOT, fit, plot


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        tables = runpy.run_path(str(ROOT / "python" / "examples" / "practice.py"))["tables"]
    past, later = tables["sales"], tables["next_year"].reset_index(drop=True)
    with fit(past, "--order", "date", "--group", "shop", target="units") as model:
        found = pd.concat([later, model.predict(later)], axis=1)
    with plot("forecast", panels=3) as axes:
        for axis, (shop, own) in zip(axes, found.groupby("shop"), strict=True):
            axis.plot("date", "units", ".", color="black", data=pd.concat([past[past.shop == shop], own]))
            axis.plot(own.date, own.prediction)
            axis.fill_between(own.date, own.lower, own.upper, alpha=0.3)
            axis.set_title(str(shop))
        axes[0].set_ylabel("units")


if __name__ == "__main__":
    main()
