"""slabnet on tables of TabArena, beside the errors that TabArena published for the same splits.

`--data` has arena/INDEX.tsv, with each table's name, task, target and published errors, and the files
arena/NAME.train.csv.gz and NAME.test.csv.gz. `--timed` also fits a plain CatBoost, for its CPU time.
`--compact` also gives the error of the last seed's compact model, as a share of the whole one's.
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score

from datasets import DEFAULT_DATA, Split, read
from peers import run_peer

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from studies.common import TARGET, command, fit

PUBLISHED = ["lightgbm", "catboost_tuned", "realmlp_tuned", "tabpfn_3"]


def load(folder: Path, table: dict[str, Any]) -> Split:
    train, test = (read(folder / f"{table['name']}.{part}.csv.gz") for part in ("train", "test"))
    target, has_classes = pd.concat([train, test])[table["target"]], table["task"] != "regression"
    y = pd.factorize(target, sort=True)[0] if has_classes else target.to_numpy(float)
    train, test = (frame.drop(columns=table["target"]) for frame in (train, test))
    return Split(train, y[: len(train)], test, y[len(train) :], target.nunique() if has_classes else 0)


def error(split: Split, found: pd.DataFrame) -> float:
    """TabArena's measures: the RMSE, 1 - AUC for two classes, and the log loss for more."""
    if not split.classes:
        return float(np.sqrt(np.mean((found["prediction"] - split.y_test) ** 2)))
    if split.classes == 2:
        return float(1 - roc_auc_score(split.y_test, found["p_1"]))
    chances = found[[f"p_{label}" for label in range(split.classes)]].to_numpy()
    return float(log_loss(split.y_test, chances / chances.sum(axis=1)[:, None], labels=range(split.classes)))


def run(arguments: argparse.Namespace, table: dict[str, Any]) -> dict[str, Any]:
    split, errors, seconds = load(arguments.data / "arena", table), [], []
    task = ["--family", "class"] if split.classes else ["--number", TARGET]
    # With many classes and categories, CatBoost takes over ten minutes.
    is_timed = arguments.timed and split.classes <= 2
    extras = {"catboost_seconds": run_peer("catboost", split).seconds} if is_timed else {}
    for seed in arguments.seeds:
        with fit(
            split.train.assign(**{TARGET: split.y}), *task, "--effort", arguments.effort, "--seed", seed
        ) as model:
            errors.append(error(split, model.predict(split.test)) / table["catboost"])
            seconds.append(model.seconds)
            if arguments.compact and seed == arguments.seeds[-1]:
                small = model.compact(split.train).predict(split.test)
                extras["compact"] = error(split, small) / table["catboost"] / errors[-1]
    line = {"table": table["name"], "slabnet": np.exp(np.log(errors).mean())}
    line |= {peer: table[peer] / table["catboost"] for peer in PUBLISHED} | {"seconds": np.mean(seconds)}
    if is_timed:
        extras["time_ratio"] = line["seconds"] / extras["catboost_seconds"]
    print(line | extras, file=sys.stderr)
    return line | extras


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", default="standard")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--most-rows", type=int, default=sys.maxsize)
    parser.add_argument("--timed", action="store_true")
    parser.add_argument("--compact", action="store_true")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    arguments = parser.parse_args()
    index = pd.read_csv(arguments.data / "arena" / "INDEX.tsv", sep="\t")
    tables = index[index["rows"] <= arguments.most_rows].to_dict("records")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", SLABNET=command())
    with ProcessPoolExecutor(arguments.workers, get_context("spawn")) as pool:
        lines = pd.DataFrame(pool.map(partial(run, arguments), tables)).set_index("table")
    lines.loc["median"], lines.loc["geometric mean"] = lines.median(), np.exp(np.log(lines).mean())
    print("Errors as a share of default CatBoost's.", lines.to_string(float_format="{:.3f}".format), sep="\n")


if __name__ == "__main__":
    main()
