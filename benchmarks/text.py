"""What a text column costs: in accuracy where it means nothing, and in time and memory where it is long."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import numpy as np
import pandas as pd

from scaling import measure

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from studies.common import command

VOCABULARY = 50_000


def prose(rng: np.random.Generator, rows: int, length: int) -> tuple[list[str], np.ndarray]:
    """Made-up words with Zipf's frequencies, and the sum of their effects at a variance of one."""
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    words = np.array(["".join(rng.choice(letters, size)) for size in rng.integers(2, 10, VOCABULARY)])
    shares = 1 / (np.arange(VOCABULARY) + 3)
    chosen = rng.choice(VOCABULARY, (rows, length), p=shares / shares.sum())
    sums = rng.standard_normal(VOCABULARY)[chosen].sum(axis=1)
    return [" ".join(words[row]) for row in chosen], sums / sums.std()


def numbers(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    table = pd.DataFrame(rng.standard_normal((rows, 5)), columns=list("abcde"))
    return table.assign(y=table.a + np.sin(2 * table.b) + table.c * table.d + rng.standard_normal(rows))


def fitting(folder: Path, table: pd.DataFrame, *flags: str) -> list[str]:
    table.to_csv(folder / "fit.csv", index=False)
    files = [str(folder / "fit.csv"), "--out", str(folder / "fit.slab")]
    return ["fit", *files, "--target", "y", "--threads", "1", *flags]


def answer(*arguments: object) -> dict:
    words = [command(), *map(str, arguments), "--json"]
    return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)


def junk(folder: Path, seed: int) -> list[dict[str, object]]:
    rng, lines = np.random.default_rng(seed), []
    table, model = numbers(rng, 6000), folder / "fit.slab"
    kinds = {
        "none": None,
        "words": prose(rng, 6000, 20)[0],
        "UUIDs": [str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(6000)],
    }
    for kind, cells in kinds.items():
        whole = table.assign(text=cells) if cells else table
        whole[1000:].to_csv(folder / "test.csv", index=False)
        for flags in [[], ["--text", "text"]] if cells else [[]]:
            answer(*fitting(folder, whole[:1000], *flags))
            found = {it["name"]: it["inclusion"] for it in answer("columns", model)["columns"]}
            error = answer("score", model, folder / "test.csv")["rmse"]
            lines.append({"text": kind, "forced": bool(flags), "inclusion": found.get("text"), "rmse": error})
    return [line | {"seed": seed} for line in lines]


def seconds_to_encode(arguments: list[str]) -> float:
    """A fit says how it read its columns once they are encoded."""
    started = time.perf_counter()
    with subprocess.Popen([command(), *arguments], stderr=subprocess.PIPE, text=True) as fit:
        next(line for line in fit.stderr or () if "by words" in line)
        fit.kill()
    return time.perf_counter() - started


def size(folder: Path, rows: int, length: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    table, (cells, effects) = numbers(rng, rows), prose(rng, rows, length)
    table["y"] += effects
    without = measure(*fitting(folder, table))
    arguments = fitting(folder, table.assign(text=cells))
    line = {"rows": rows, "words": length, "encode": seconds_to_encode(arguments), **measure(*arguments)}
    return line | {"cpu without": without["cpu"], "file MB": (folder / "fit.slab").stat().st_size / 1e6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["junk", "size"])
    part = parser.parse_args().part
    with tempfile.TemporaryDirectory() as name:
        if part == "junk":
            lines = pd.DataFrame(line for seed in range(5) for line in junk(Path(name), seed))
        else:
            sizes = [(10_000, 50), (100_000, 50), (10_000, 500)]
            lines = pd.DataFrame(size(Path(name), *it) for it in sizes)
    print(lines.to_string(index=False, float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
