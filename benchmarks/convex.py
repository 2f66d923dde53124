"""The convex network's CPU time against pyscnn at the same objective, and against CatBoost on a large table.

Run one part at a time: `pyscnn` needs that package, and `catboost` needs CatBoost. Set OMP_NUM_THREADS=1.
slabnet's times are those of the whole command, with its reading, its folds and its certificate.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from studies.common import Array, as_table, cpu_seconds, fit


def problem(rows: int, columns: int) -> tuple[Array, Array]:
    """A function of three hidden directions, with noise."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns))
    p = x @ np.linalg.qr(random.normal(size=(columns, 3)))[0]
    return x, np.sin(2 * p[:, 0]) + np.abs(p[:, 1]) + np.tanh(p[:, 2]) * p[:, 0] + 0.2 * random.normal(
        size=rows
    )


def pyscnn_objective(x: Array, y: Array, penalty: float, neurons: int) -> tuple[float, float]:
    """The objective of pyscnn's ReLU network, given the best intercept for free, and its CPU time."""
    from scnn.optimize import optimize
    from scnn.regularizers import NeuronGL1

    z = np.column_stack([x, np.ones(len(x))])
    start = cpu_seconds()
    model, _ = optimize("relu", neurons, z, y - y.mean(), regularizer=NeuronGL1(penalty), unitize_data=False)
    seconds = cpu_seconds() - start
    inner, outer = model.parameters[0], model.parameters[1].ravel()
    residual = y - np.maximum(z @ inner.T, 0) @ outer
    return float(residual.var() / 2 + penalty * np.linalg.norm(inner, axis=1) @ np.abs(outer)), seconds


def against_pyscnn() -> pd.DataFrame:
    lines = []
    for rows, columns, penalty, neurons in [(200, 5, 0.01, 100), (500, 10, 0.01, 100)]:
        x, y = problem(rows, columns)
        target, seconds = pyscnn_objective(x, y, penalty, neurons)
        line = {"rows": rows, "columns": columns, "penalty": penalty, "pyscnn": target, "pyscnn_s": seconds}
        flags = ["--method", "convex", "--raw", "--penalty", penalty]
        with fit(as_table(x, y), *flags) as model:
            line |= {"default": model.summary["objective"], "default_s": model.seconds}
        # The loosest tolerance that reaches pyscnn's objective.
        for tolerance in [1, 0.3, 0.1, 0.03, 0.01, 0.001]:
            with fit(as_table(x, y), *flags, "--tolerance", tolerance) as model:
                if model.summary["objective"] <= target:
                    line |= {
                        "tolerance": tolerance,
                        "reached_s": model.seconds,
                        "ratio": seconds / model.seconds,
                    }
                    break
        lines.append(line)
    return pd.DataFrame(lines)


def against_catboost() -> pd.DataFrame:
    from catboost import CatBoostRegressor

    x, y = problem(12_000, 50)
    (train, test), (y_train, y_test) = np.split(x, [10_000]), np.split(y, [10_000])
    start = cpu_seconds()
    peer = CatBoostRegressor(thread_count=1, verbose=False, allow_writing_files=False).fit(train, y_train)
    lines = [
        {
            "fit": "CatBoost",
            "seconds": cpu_seconds() - start,
            "rmse": np.sqrt(np.mean((peer.predict(test) - y_test) ** 2)),
        }
    ]
    for penalty in [1e-2, 1e-3]:
        with fit(as_table(train, y_train), "--method", "convex", "--raw", "--penalty", penalty) as model:
            rmse = model.score(as_table(test, y_test))["rmse"]
            lines.append(
                {
                    "fit": f"--penalty {penalty}",
                    "seconds": model.seconds,
                    "rmse": rmse,
                    "neurons": model.summary["neurons"],
                }
            )
    return pd.DataFrame(lines)


def main() -> None:
    parts = {"pyscnn": against_pyscnn, "catboost": against_catboost}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    print(parts[parser.parse_args().part]().to_string(index=False, float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
