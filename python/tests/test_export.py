"""`slabnet export`, run by ONNX Runtime and compared with `slabnet predict`."""

import json
from io import StringIO
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest

RELEASED = Path(__file__).parents[2] / "tests" / "released"
INPUTS = ["size", "colour", "_7", "open", "when", "decoy"]


def make_table(rows, seed):
    """Text, blanks, times, a large offset, and a column named like a tensor inside the graph."""
    random = np.random.default_rng(seed)
    size, other, hours = random.normal(size=rows), random.normal(size=rows), random.integers(0, 20_000, rows)
    colour = random.choice(["Red", "green", "grün blau", ""], rows)
    blank, is_open = random.random(rows) < 0.15, random.random(rows) < 0.5
    cycles = np.sin(hours * 2 * np.pi / 24) + np.cos(hours * 2 * np.pi / 8766) + ((hours // 24 + 2) % 7 > 4)
    signal = np.where(blank, 1, np.tanh(size) * other) + (colour == "Red") - (colour == "") + is_open + cycles
    span = random.uniform(0.5, 2, rows)
    table = {
        "size": np.where(blank, np.nan, 1e9 + size),
        "colour": colour,
        "_7": other,
        "open": np.where(is_open, "yes", "no"),
        "when": np.datetime64("2020-01-01T00") + hours,
        "decoy": random.random(rows),
        "span": span,
        "y": 1e4 + signal + random.normal(0, 0.2, rows),
        "noise": random.normal(size=rows),
        "events": random.poisson(span * np.exp(signal / 2)),
        "amount": random.gamma(4, np.exp(signal / 2)) * (random.random(rows) < 0.6),
        "pair": np.where(signal > 1, "high", "low"),
        "other": np.where(other > 0, "high", "low"),
        "band": np.array(["a", "b c", "D"])[np.digitize(signal, [0, 1.5])],
    }
    return pd.DataFrame(table)


def run_graph(path, table):
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    table = table.assign(when=(table.when - np.datetime64("1970-01-01")) / np.timedelta64(1, "s"))
    types = {"tensor(double)": float, "tensor(string)": object}
    feed = {it.name: table[[it.name]].to_numpy(types[it.type]) for it in session.get_inputs()}
    outputs = dict(zip([it.name for it in session.get_outputs()], session.run(None, feed), strict=True))
    assert all(output.shape == (len(table), 1) for output in outputs.values())
    return list(feed), {name: output[:, 0] for name, output in outputs.items()}


def fit_and_predict(command, folder, targets, flags, inputs=INPUTS):
    """New rows, some of them unlike any in training, and what `predict` says of them."""
    roles = ["span"] if "span" in flags else []
    make_table(200, 1)[inputs + roles + targets].to_csv(folder / "train.csv", index=False)
    new = make_table(150, 2)
    new.loc[:2, "colour"] = ["purple", "RED", "NA"]
    new.loc[3:5, "_7"] = [np.nan, 30, -30]
    new.loc[6, ["open", "when"]] = ["", pd.NaT]
    new.to_csv(folder / "new.csv", index=False)
    model = folder / "train.slab"
    command(
        "fit",
        folder / "train.csv",
        "--target",
        ",".join(targets),
        "--effort",
        "quick",
        *flags,
        "--out",
        model,
    )
    return model, new, pd.read_csv(StringIO(command("predict", model, folder / "new.csv").stdout))


@pytest.mark.parametrize(
    ("targets", "flags"),
    [
        ("y", ""),
        ("y noise", "--activation tanh"),
        ("events", "--family count --exposure span"),
        ("amount", "--family zero-heavy"),
        ("amount", "--family tweedie --offset span"),
        ("y", "--offset span"),
        ("pair", "--offset span"),
        ("pair", "--activation sigmoid"),
        ("band", ""),
        ("pair other", "--positive high"),
        ("events", "--family ordinal"),
        ("pair", "--levels low,high"),
        ("y", "--order _7"),
        ("y", "--prior paper --depth 2 --bound 1"),
        ("y", "--method kernel --features 50"),
    ],
)
def test_onnx_runtime_agrees_with_predict(command, tmp_path, targets, flags):
    targets, flags = targets.split(), flags.split()
    model, new, expected = fit_and_predict(command, tmp_path, targets, flags)
    command("export", model, "--out", tmp_path / "model.onnx")
    inputs, outputs = run_graph(tmp_path / "model.onnx", new)
    assert inputs == INPUTS + ["span"] * ("span" in flags)
    assert {name for name in expected if name.endswith("prediction") or name.startswith("p_")} <= set(outputs)
    for name, output in outputs.items():
        if output.dtype == object:
            assert list(output) == list(expected[name].astype(str))
        else:
            target = next((it for it in targets if name.startswith(it)), targets[0])
            scale = 1 if name.startswith("p_") or "_p_" in name else new[target].std()
            np.testing.assert_allclose(output, expected[name], rtol=0, atol=1e-4 * scale)


def test_fewer_draws_make_a_smaller_file_and_the_loss_is_as_reported(command, tmp_path):
    model, _, _ = fit_and_predict(command, tmp_path, ["y"], [])
    whole, part = tmp_path / "whole.onnx", tmp_path / "part.onnx"
    assert json.loads(command("export", model, "--out", whole, "--json").stdout)["losses"] == []
    said = json.loads(command("export", model, "--out", part, "--max-draws", 3, "--json").stdout)
    assert said["draws"] == 3
    assert part.stat().st_size < whole.stat().st_size / 2
    rows = make_table(1000, 3)
    gaps = run_graph(part, rows)[1]["prediction"] - run_graph(whole, rows)[1]["prediction"]
    assert said["losses"][0]["rms"] == pytest.approx(np.sqrt(np.mean(gaps**2)), rel=0.4)


@pytest.mark.parametrize("classes", [2, 3])
def test_rare_categories_are_exported(command, tmp_path, classes):
    random, table = np.random.default_rng(0), make_table(5000, 1)[["_7", "when"]]
    shops = random.integers(1300, size=5000)
    y = np.digitize(table._7 + shops % 2 / 2, [0, 1][: classes - 1])
    y = np.where(random.random(5000) < 0.03, random.integers(classes, size=5000), y)
    table = table.assign(shop=[f"shop {shop}" for shop in shops], y=np.array(list("abc"))[y])
    table.drop(columns="when").to_csv(tmp_path / "train.csv", index=False)
    model = tmp_path / "train.slab"
    flags = ("--target", "y", "--effort", "quick", "--keep", "shop", "--category", "shop")
    command("fit", tmp_path / "train.csv", *flags, "--out", model)
    command("export", model, "--out", tmp_path / "model.onnx")
    expected = pd.read_csv(StringIO(command("predict", model, tmp_path / "train.csv").stdout)).filter(
        like="p_"
    )
    outputs = pd.DataFrame(run_graph(tmp_path / "model.onnx", table[:300])[1])
    np.testing.assert_allclose(outputs[expected.columns], expected[:300], rtol=0, atol=2e-4)


@pytest.mark.parametrize("flags", [[], ["--order", "when"]])
def test_known_and_new_groups_and_later_times_are_exported(command, tmp_path, flags):
    model, new, expected = fit_and_predict(command, tmp_path, ["y"], ["--group", "colour", *flags])
    command("export", model, "--out", tmp_path / "model.onnx")
    outputs = run_graph(tmp_path / "model.onnx", new)[1]
    np.testing.assert_allclose(pd.DataFrame(outputs), expected[list(outputs)], rtol=0, atol=1e-3)


@pytest.mark.parametrize(("rows", "is_rough"), [(150, False), (600, True)])
def test_onnx_runtime_agrees_with_predict_on_the_kernel_and_the_neighbours(command, tmp_path, rows, is_rough):
    """Whether a fit keeps one for a class is chance, so test_released.py exports those from files."""
    random = np.random.default_rng(0)
    table = make_table(rows + 100, 1)[["_7", "decoy", "open", "when"]]
    # Only detail that is too fine for the kernel earns the neighbours their place.
    ripples = np.sin(3 * table.decoy) + is_rough * ((3 * table.decoy + table._7) % 1)
    y = table._7 / 2 + table.decoy + ripples + (table.open == "yes") / 3 + random.normal(0, 0.01, len(table))
    table.assign(y=y)[:rows].drop(columns="when").to_csv(tmp_path / "train.csv", index=False)
    table[rows:].to_csv(tmp_path / "new.csv", index=False)
    model, graph = tmp_path / "train.slab", tmp_path / "model.onnx"
    flags = ("--target", "y", "--effort", "quick", "--keep-rows", "--out", model, "--json")
    fitted = command("fit", tmp_path / "train.csv", *flags)
    summary, note = json.loads(fitted.stdout), f"holds {rows} training rows"
    weights = {it["name"]: it.get("weight") for it in summary["parts"]}
    assert weights["neighbours" if is_rough else "kernel"] and (note in fitted.stderr) == is_rough
    assert (summary.get("kernel_rows") == rows) == is_rough
    expected = pd.read_csv(StringIO(command("predict", model, tmp_path / "new.csv").stdout))
    for flags, measure, tolerance in [((), np.max, 2e-4), (("--max-draws", 17), np.mean, 0.03)]:
        assert (note in command("export", model, "--out", graph, *flags).stderr) == is_rough
        for name, output in run_graph(graph, table[rows:])[1].items():
            if output.dtype != object:
                assert measure(np.abs(output - expected[name])) < tolerance


def test_a_compact_model_says_how_close_it_is_and_exports(command, tmp_path):
    model, new, whole = fit_and_predict(command, tmp_path, ["pair"], [])
    small = tmp_path / "small.slab"
    assert "p_high" in command("compact", model, tmp_path / "train.csv", "--out", small).stdout
    expected = pd.read_csv(StringIO(command("predict", small, tmp_path / "new.csv").stdout))
    assert np.abs(expected.p_high - whole.p_high).mean() < 0.05
    command("export", small)
    np.testing.assert_allclose(
        run_graph(tmp_path / "small.onnx", new)[1]["p_high"], expected.p_high, atol=1e-4
    )


def test_a_code_for_a_blank_is_one_in_the_graph_too(command, tmp_path):
    train, new = make_table(300, 1), make_table(40, 2)
    for table in (train, new):
        table["size"] = (table["size"] - 1e9).fillna(-99.9)
        table["colour"] = table.colour.replace("", "Refused")
        table.loc[::7, "when"] = np.datetime64("1900-01-01T00")
    new.loc[:3, "colour"] = ["refused", "-99.9", "", "purple"]
    train[[*INPUTS, "y"]].to_csv(tmp_path / "train.csv", index=False)
    new.to_csv(tmp_path / "new.csv", index=False)
    flags = ["--effort", "quick", "--keep", "size,colour,when", "--missing=-99.9,REFUSED,1900-01-01"]
    command("fit", tmp_path / "train.csv", "--target", "y", *flags)
    command("export", tmp_path / "train.slab")
    expected = pd.read_csv(StringIO(command("predict", tmp_path / "train.slab", tmp_path / "new.csv").stdout))
    found = run_graph(tmp_path / "train.onnx", new)[1]["prediction"]
    np.testing.assert_allclose(found, expected.prediction, rtol=0, atol=1e-3)


@pytest.mark.parametrize("name", ["all-rows", "nearest-rows"])
def test_a_kernel_part_takes_a_batch_of_any_length_in_little_memory(command, tmp_path, name):
    command("export", RELEASED / f"v2-{name}.slab", "--max-draws", 1, "--out", tmp_path / "model.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_profiling = 1, True
    options.profile_file_prefix = str(tmp_path / "profile")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx", options)
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 1000, 1))
    (whole,) = session.run(["prediction"], {"a": a, "b": b})
    events = json.loads(Path(session.end_profiling()).read_text())
    # The distances from the whole batch to the kept rows would take 800 kB or more.
    assert 0 < max(int(event["args"].get("output_size", 0)) for event in events) < 400_000
    for rows in (0, 1, 64, 65):
        (part,) = session.run(["prediction"], {"a": a[:rows], "b": b[:rows]})
        np.testing.assert_allclose(part, whole[:rows], atol=1e-5)
