"""The same cells give the same model and the same predictions, whatever holds them."""

import datetime as dt
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from slabnet import SlabError, SlabRegressor, SlabWarning


def polars(X):
    return pl.from_pandas(X)


FRAMES = {
    "nullable": lambda X: X.convert_dtypes(),
    "arrow-backed": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda X: X.astype(object).where(X.notna(), None),
    "categorical": lambda X: X.astype({"district": "category", "area": np.float32}),
    "zoned": lambda X: X.assign(sold=X.sold.dt.tz_localize("UTC")),
    "periods": lambda X: X.assign(sold=X.sold.dt.to_period("D")),
    "dates and decimals": lambda X: X.assign(sold=X.sold.dt.date, area=X.area.map(Decimal)),
    "spelled out": lambda X: X.assign(sold=X.sold.dt.strftime("%Y-%m-%d"), area=X.area.astype(str)),
    "shuffled index": lambda X: X.set_axis(np.arange(len(X))[::-1]),
    "polars": polars,
    "polars types": lambda X: polars(X).cast(
        {"district": pl.Categorical, "sold": pl.Date, "area": pl.Decimal(8, 2), "decoy": pl.Float32}
    ),
    "polars zoned": lambda X: polars(X).with_columns(pl.col("sold").dt.replace_time_zone("UTC")),
    "arrow": pa.Table.from_pandas,
    "record batch": pa.RecordBatch.from_pandas,
    "records": lambda X: X.to_records(index=False),
    "dict": lambda X: X.to_dict("list"),
    "object array": lambda X: X.to_numpy(),
    "lists": lambda X: X.to_numpy().tolist(),
}


@pytest.fixture(scope="module")
def few_houses(houses):
    X, y = (part[:40] for part in houses)
    # Keeping every column makes a misread one change the predictions.
    return X, y, SlabRegressor(effort="quick", keep=range(5)).fit(X, y).predict(X)


@pytest.mark.parametrize("convert", FRAMES.values(), ids=FRAMES)
def test_every_kind_of_frame_gives_one_model(few_houses, convert):
    X, y, expected = few_houses
    model = SlabRegressor(effort="quick", keep=range(5)).fit(convert(X), y)
    assert np.array_equal(model.predict(convert(X)), expected)
    assert np.array_equal(model.predict(X), expected)
    # A few rows are read another way.
    assert np.array_equal(model.predict(convert(X[:7])), expected[:7])


@pytest.mark.parametrize("rows", [3, 60])
@pytest.mark.parametrize("cells", [["hills", None, "Hills "], [None] * 3, ["a\0b", "hills", ""]])
def test_text_in_arrow_is_read_as_text_in_a_list(regressor, houses, cells, rows):
    X, cells = houses[0][:rows], cells * (rows // 3)
    with warnings.catch_warnings(action="ignore", category=SlabWarning):
        found = regressor.predict(X.assign(district=pd.array(cells, "string[pyarrow]")))
        assert np.array_equal(found, regressor.predict(X.to_dict("list") | {"district": cells}))


def test_text_in_arrow_serves_as_weights_and_groups(houses):
    X, y = houses
    listed = X.assign(w=pd.Series(["3", "1", "2"] * 100, dtype=object), district=X.district.astype(object))
    coded = listed.astype({"w": "string[pyarrow]", "district": "string[pyarrow]"})
    model = SlabRegressor(effort="quick", weight="w").fit(coded, y, groups=listed.district)
    assert model.score(coded, y) == model.score(listed, y) == model.score(listed, y, [3, 1, 2] * 100)


ZONED = {
    "pandas": lambda X: X,
    "arrow-backed": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda X: X.astype(object),
    "polars": polars,
    "arrow": pa.Table.from_pandas,
}


@pytest.mark.parametrize("convert", ZONED.values(), ids=ZONED)
def test_times_that_lose_their_zone_are_read_at_its_one_offset_or_refused(convert):
    local = pd.DataFrame({"at": pd.date_range("2024-02-01 12:00", periods=40, freq="49h")})
    local = local[local["at"].dt.hour != 2]
    y = local["at"].dt.hour + np.random.default_rng(0).normal(size=len(local))
    lima, paris = (convert(local.assign(at=local["at"].dt.tz_localize(it))) for it in ("America/Lima", "CET"))
    model = SlabRegressor(effort="quick", keep="at").fit(lima, y)
    assert np.array_equal(model.predict(local), model.predict(lima))
    with pytest.raises(SlabError, match="no single known offset"):
        model.fit(paris, y).predict(local)


def test_an_arrow_dictionary_of_digits_is_categories(line):
    X, y = line
    codes = pa.array([None, *np.where(X[1:, 0] > 0, "10", "20").tolist()]).dictionary_encode()
    frame = pd.DataFrame({"code": pd.arrays.ArrowExtensionArray(codes)})
    assert SlabRegressor(effort="quick").fit(frame, y).summary()["columns"][0]["kind"] == "text"


def test_names_that_the_fit_did_not_have_get_a_warning(line):
    model = SlabRegressor(effort="quick").fit(*line)
    with pytest.warns(SlabWarning, match="fitted without feature names"):
        model.predict(pd.DataFrame(line[0], columns=list("abc")))


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(order="F"), offset=1).reshape(X.shape, order="F")


ARRAYS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X[::-1], 2, axis=0), 3, axis=1)[::-2, ::3],
    "unaligned": unaligned,
    "masked": np.ma.masked_invalid,
    "numbered frame": pd.DataFrame,
    "text": lambda X: X.astype(str),
    "bytes": lambda X: X.astype("S8"),
    **{name: lambda X, name=name: X.astype(name) for name in ["f2", "f4", ">f8", "g", "i1", ">u4", "O"]},
}


@pytest.fixture(scope="module")
def grid():
    X = np.random.default_rng(0).integers(0, 20, (50, 3)).astype(float)
    return X, SlabRegressor(effort="quick").fit(X, X @ [1, 2, 3])


@pytest.mark.parametrize("convert", ARRAYS.values(), ids=ARRAYS)
def test_every_dtype_order_and_stride_is_read_alike(grid, convert):
    X, model = grid
    assert np.array_equal(model.predict(convert(X)), model.predict(X))


def test_a_masked_cell_is_blank(grid):
    X, model = grid
    masked = np.ma.masked_greater(X.astype(int), 15)
    assert np.array_equal(model.predict(masked), model.predict(np.where(X > 15, np.nan, X)))


def test_every_blank_is_the_same_blank(regressor, houses):
    row = houses[0][:1].to_dict("list")
    blanks = [None, np.nan, pd.NA, pd.NaT, "", np.datetime64("NaT", "s")]
    predictions = {regressor.predict(row | {"area": [it], "district": [it]})[0] for it in blanks}
    assert len(predictions) == 1
    assert predictions != {regressor.predict(row)[0]}


CODES = {
    "pandas": pd.Categorical,
    "arrow": lambda codes: pa.chunked_array([pa.array(codes).dictionary_encode()]),
    "polars lists": lambda codes: pl.Series([code and [code] for code in codes], dtype=pl.Array(pl.Int8, 1)),
}


@pytest.mark.parametrize("convert", CODES.values(), ids=CODES)
def test_categorical_numbers_stay_categories_and_keep_their_blanks(convert):
    model = SlabRegressor(effort="quick").fit({"code": convert([1, 2, None] * 10)}, np.arange(30) % 3)
    assert model.summary()["columns"][0]["details"] == "3 categories"


def test_durations_are_seconds_and_times_of_day_are_times():
    minutes = np.arange(0, 1200, 30)
    X = {"wait": minutes.astype("m8[m]"), "at": [dt.time(*divmod(int(it), 60)) for it in minutes[::-1]]}
    model = SlabRegressor(effort="quick", keep="wait").fit(X, np.sqrt(minutes))
    assert [column["kind"] for column in model.summary()["columns"][:2]] == ["number", "time"]
    for wait in (minutes * 60, [dt.timedelta(minutes=int(it)) for it in minutes]):
        assert np.array_equal(model.predict(X | {"wait": wait}), model.predict(X))


def test_truth_values_are_numbers_unless_named_as_categories(houses, regressor):
    X, y = houses
    assert np.array_equal(regressor.predict(X.astype({"garden": float})), regressor.predict(X))
    model = SlabRegressor(effort="quick", category="garden").fit(X, y)
    assert np.array_equal(model.predict(X.astype({"garden": str})), model.predict(X))
    assert model.predict(X.assign(garden=True)).mean() - model.predict(X.assign(garden=False)).mean() > 50


def test_columns_are_matched_by_name(regressor, houses):
    X = houses[0]
    rearranged = X[X.columns[::-1]].assign(extra=1j)
    assert np.array_equal(regressor.predict(rearranged), regressor.predict(X))
    with pytest.raises(ValueError, match='column "area" is missing'):
        regressor.predict(X.drop(columns="area"))
    with pytest.warns(SlabWarning, match="does not have valid feature names"):
        regressor.predict(X.to_numpy())


def test_columns_may_have_the_names_of_the_target_and_the_weights(line):
    X, y = line
    frame = pd.DataFrame(X, columns=["y", "sample_weight", "a,b"])
    weights = np.arange(len(y)) % 3
    named = SlabRegressor(effort="quick").fit(frame, y, sample_weight=weights)
    assert np.array_equal(named.predict(frame), SlabRegressor(effort="quick").fit(X, y, weights).predict(X))


def test_what_a_fit_leaves_out_is_a_warning_at_the_callers_line(line):
    X, y = line
    with pytest.warns(SlabWarning) as caught:
        model = SlabRegressor(effort="quick").fit({"id": range(60), "x": X[:, 0]}, [None, *y[1:]])
    said = " ".join(str(warning.message) for warning in caught)
    assert "1 row with a blank target" in said
    assert 'ID-like: "id"' in said
    assert {warning.filename for warning in caught} == {__file__}
    assert model.feature_importances_.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"a": [*range(59), np.inf]}, 'row 60.*"a".*inf'),
        ({"a": [*range(59), "many"]}, "row 60.*many"),
        ({"a": range(59)}, '"y" has 60 rows but "a" has 59'),
        (pd.DataFrame(np.eye(60, 2), columns=["a", "a"]), 'two columns are named "a"'),
        (scipy.sparse.eye(60, 5_000_000), r"60 × 5,000,000 would take 2\.4 GB"),
        (pl.LazyFrame({"a": range(60)}), "collect"),
        (np.zeros((60, 2, 2)), r"shape is \(60, 2, 2\)"),
    ],
)
def test_a_bad_table_is_a_value_error_that_names_the_cause(line, X, message):
    with pytest.raises(ValueError, match=message):
        SlabRegressor().fit(X, line[1])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"effort": "quik"}, 'nearest are "quick"'),
        ({"depth": -1}, "`depth`"),
        ({"ignore": ["x7"]}, 'no column "x7"'),
        ({"keep": 3}, "no column at position 3"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_state": -1}, "random_state"),
        ({"family": "class"}, "SlabClassifier"),
    ],
)
def test_a_bad_parameter_leaves_the_earlier_fit(grid, parameters, message):
    X, model = grid
    earlier, expected = model.get_params(), model.predict(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**parameters).fit(X, X[:, 0])
    assert np.array_equal(model.set_params(**earlier).predict(X), expected)


def test_a_record_batch_is_matched_by_name(regressor, houses):
    X = houses[0]
    assert np.array_equal(
        regressor.predict(pa.RecordBatch.from_pandas(X[X.columns[::-1]])), regressor.predict(X)
    )


LONG = [2**62 + n % 3 for n in range(30)]
LONG_CODES = {
    "matrix": np.array(LONG)[:, None],
    "unsigned": pd.DataFrame({"code": np.array(LONG, np.uint64), "other": np.arange(30) % 2}),
    "nullable": pd.DataFrame({"code": pd.array([None, *LONG[1:]], "Int64")}),
    "polars": pl.DataFrame({"code": [None, *LONG[1:]], "other": np.arange(30) / 7}),
    "objects": {"code": [code * 1000 for code in LONG]},
}


@pytest.mark.parametrize("X", LONG_CODES.values(), ids=LONG_CODES)
@pytest.mark.parametrize("category", [None, 0])
def test_long_integers_stay_apart(X, category):
    y = np.arange(30) % 3 + np.arange(30) / 300
    model = SlabRegressor(effort="quick", category=category).fit(X, y)
    assert np.abs(model.predict(X) - y)[1:].max() < 0.4


def test_case_is_merged_with_a_warning_unless_the_column_is_categorical():
    cells, y = ["oak", "Oak", "elm"] * 10, np.arange(30) % 3
    with pytest.warns(SlabWarning, match='"oak" and "Oak" are read as one category; `category` keeps'):
        merged = SlabRegressor(effort="quick").fit({"tree": cells}, y)
    apart = SlabRegressor(effort="quick").fit({"tree": pd.Categorical(cells)}, y)
    assert [it.summary()["columns"][0]["details"] for it in (merged, apart)] == [
        "2 categories",
        "3 categories",
    ]


def test_missing_values_are_blank_at_the_fit_and_afterwards(line):
    X, y = (np.array(part) for part in line)
    X[::5, 0], y[1] = np.nan, np.nan
    coded = SlabRegressor(effort="quick", missing=-999).fit(*(np.nan_to_num(it, nan=-999) for it in (X, y)))
    expected = SlabRegressor(effort="quick").fit(X, y).predict(X)
    assert np.array_equal(coded.predict(np.nan_to_num(X, nan=-999)), expected)
    assert coded.evaluate(X, np.nan_to_num(y, nan=-999))["rows"] == len(y) - 1


def test_a_zone_that_training_lacked_is_a_warning(houses):
    X, y = (part[:40] for part in houses)
    model = SlabRegressor(effort="quick", keep="sold").fit(X, y)
    for zoned in (FRAMES["zoned"], FRAMES["polars zoned"]):
        with pytest.warns(SlabWarning, match='"sold" had no time zone in training'):
            model.predict(zoned(X))
