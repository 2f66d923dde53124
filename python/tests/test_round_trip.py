"""A table that pandas or Polars saves is, to the command, the table that Python was given."""

import datetime as dt
import json
import uuid
from decimal import Decimal
from io import StringIO

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from slabnet import SlabRegressor

ROWS = 36
WORDS = [
    "Total",
    "a,b",
    'say "hi"',
    "two\nlines",
    "semi;colon",
    "naïve",
    "東京",
    "#3",
    "back\\",
    "x y",
    "it's",
]


def draw(random, values):
    """Each of `values` about equally often, so that no column looks like an ID."""
    return random.permutation(np.resize(np.array(values), ROWS))


def times(random, step, low, high):
    return np.datetime64("1970-01-01", "us") + random.integers(low, high, ROWS) * np.timedelta64(1, step)


# What each kind of column is made by, and the kind that it must be read as.
KINDS = {
    "floats": (
        "number",
        lambda it: (it.normal(size=ROWS).round(6) * 1e6).round() / 10.0 ** it.integers(0, 12),
    ),
    "integers": ("number", lambda it: draw(it, it.integers(-(10**12), 10**12, 9))),
    "words": ("text", lambda it: draw(it, it.choice(WORDS, 4, replace=False))),
    "genotypes": ("text", lambda it: draw(it, ["TT", "Tt", "tt"])),
    "postcodes": ("text", lambda it: draw(it, ["01067", "80331", "04109"])),
    "accounts": ("text", lambda it: draw(it, [str(4 * 10**18 + n) for n in range(3)])),
    "days": ("time", lambda it: times(it, "D", -25_000, 20_000)),
    "moments": ("time", lambda it: times(it, "s", 0, 10**9)),
}
# These need a format with types of its own.
TYPED = {
    "waits": (
        "number",
        lambda it: it.integers(0, 10**6, ROWS) * np.timedelta64(1000, it.choice(["ms", "us", "ns"])),
    ),
    "zoned": (
        "time",
        lambda it: pd.Series(times(it, "s", 0, 10**9)).dt.tz_localize("UTC").dt.tz_convert("Asia/Seoul"),
    ),
    "levels": ("text", lambda it: pd.Categorical(draw(it, ["1", "2", "10"]))),
    "long": ("text", lambda it: draw(it, [2**62 + n for n in range(3)])),
    "clocks": ("time", lambda it: [dt.time(hour, 5) for hour in it.integers(0, 24, ROWS)]),
    "prices": ("number", lambda it: [Decimal(int(cents)) / 100 for cents in it.integers(0, 10**6, ROWS)]),
}


def random_table(random, kinds):
    names = random.choice(list(kinds), random.integers(2, 12))
    frame = pd.DataFrame({f"{name} {at}": kinds[name][1](random) for at, name in enumerate(names)})
    for name in frame.columns:
        if frame[name].dtype.kind != "i":
            frame[name] = frame[name].mask(random.random(ROWS) < random.choice([0, 0.2]))
    return frame.assign(y=random.normal(size=ROWS).round(3)), [kinds[name][0] for name in names]


def learned(path):
    """All that a model file says of its training cells. The fingerprint is a hash of every one."""
    raw = path.read_bytes()
    header = json.loads(raw[8 : 8 + int.from_bytes(raw[:8], "little")])
    content = json.loads(header["__metadata__"]["slabnet"])
    training = content["training"]
    return training["rows"], training["fingerprint"], training["meanings"], content["encoder"]


@pytest.fixture
def same_model(command, tmp_path):
    """Asserts that the command learns from `path` what Python does from `frame`, and gives the features."""

    def check(path, frame):
        fit = ["--method", "kernel", "--effort", "quick"]
        command("fit", path, "--target", "y", "--number", "y", *fit, "--out", tmp_path / "file.slab")
        X = frame[[name for name in frame.columns if name != "y"]]
        SlabRegressor(method="kernel", effort="quick").fit(X, frame["y"]).save(tmp_path / "frame.slab")
        assert learned(tmp_path / "file.slab") == learned(tmp_path / "frame.slab")
        return learned(tmp_path / "file.slab")[-1]["features"]

    return check


WRITERS = {
    "pandas.csv": lambda frame, path: frame.to_csv(path, index=False),
    "indexed.csv": lambda frame, path: frame.to_csv(path, sep="\t"),
    "pandas.xlsx": lambda frame, path: frame.to_excel(path, engine="openpyxl"),
    "pandas.parquet": lambda frame, path: frame.to_parquet(path),
    "polars.csv": lambda frame, path: frame.write_csv(path),
    "polars.xlsx": lambda frame, path: frame.write_excel(path),
    "polars.parquet": lambda frame, path: frame.write_parquet(path),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", WRITERS)
def test_a_saved_table_reads_back_as_the_same_cells(name, seed, same_model, command, tmp_path):
    random, path = np.random.default_rng([seed, list(WRITERS).index(name)]), tmp_path / name
    frame, kinds = random_table(random, KINDS | TYPED if name.endswith("parquet") else KINDS)
    table = pl.from_pandas(frame) if name.startswith("polars") else frame
    WRITERS[name](table, path)
    features = same_model(path, table)
    assert [feature["kind"] for feature in features] == kinds
    text = [feature["name"] for feature in features if feature["kind"] == "text"]
    carried = command("predict", tmp_path / "file.slab", path, *(f"--carry={it}" for it in ["y", *text]))
    found = pd.read_csv(StringIO(carried.stdout), dtype=dict.fromkeys(text, str))
    assert found.y.tolist() == frame.y.tolist()
    for feature in (it for it in features if it["name"] in text):
        cells = ["" if pd.isna(cell) else str(cell) for cell in frame[feature["name"]]]
        assert found[feature["name"]].fillna("").tolist() == cells
        assert {level["label"] for level in feature["signals"][0]["source"]["category"]["known"]} == set(
            cells
        )


@pytest.fixture
def plain():
    random = np.random.default_rng(5)
    return pd.DataFrame({"x": random.normal(size=ROWS), "g": draw(random, ["1", "a b", "c/d"])}).assign(
        y=random.normal(size=ROWS)
    )


def test_periods_start_when_pandas_says(plain, same_model, tmp_path):
    starts = pd.Series(times(np.random.default_rng(0), "s", -(10**9), 10**9))
    frequencies = ["Y", "Y-JUN", "Q", "Q-FEB", "M", "2M", "W", "W-WED", "D", "h", "15min", "s", "ms"]
    frame = plain.assign(**{frequency: starts.dt.to_period(frequency) for frequency in frequencies})
    frame.to_parquet(tmp_path / "periods.parquet")
    assert len(same_model(tmp_path / "periods.parquet", frame)) == len(frequencies) + 2


def test_an_index_is_left_out_unless_it_is_kept(plain, same_model, command, tmp_path):
    path = tmp_path / "indexed.parquet"
    plain.set_index([draw(np.random.default_rng(0), ["p", "q"]), "g"]).to_parquet(path)
    assert [feature["name"] for feature in same_model(path, pd.read_parquet(path))] == ["x"]
    kept = command("fit", path, "--target", "y", "--keep", "g", "--effort", "quick", "--json")
    assert [column["name"] for column in json.loads(kept.stdout)["columns"]] == ["x", "y", "g"]
    assert '--keep "__index_level_0__"' in kept.stderr


def test_a_partitioned_folder_is_the_table_that_pandas_reads(plain, same_model, tmp_path):
    plain.to_parquet(tmp_path / "parts", partition_cols=["g"], index=False)
    assert len(same_model(tmp_path / "parts", pd.read_parquet(tmp_path / "parts"))) == 2


def test_arrows_own_types_are_read_as_in_python(plain, same_model, tmp_path):
    random = np.random.default_rng(1)
    table = pa.table(
        {
            "wide": pa.array(
                [Decimal(int(n)) / 8 for n in random.integers(-99, 99, ROWS)], pa.decimal256(60, 40)
            ),
            "key": pa.array([uuid.UUID(int=n % 3).bytes for n in range(ROWS)], pa.uuid()),
            "wait": pa.array(random.integers(0, 10**5, ROWS), pa.duration("s")),
            "day": 20240101 + random.integers(0, 28, ROWS),
            "y": plain.y,
        }
    )
    pq.write_table(table, tmp_path / "arrow.parquet")
    features = same_model(tmp_path / "arrow.parquet", pd.read_parquet(tmp_path / "arrow.parquet"))
    assert [feature["kind"] for feature in features] == ["number", "text", "number", "time"]
