"""Each section of docs/recipes.md runs as it is written, and finds what its table was made from."""

import json
import re
import runpy
import shlex
from io import StringIO
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

ROOT = Path(__file__).parents[2]
SECTIONS = re.split(r"^## ", (ROOT / "docs" / "recipes.md").read_text("utf-8"), flags=re.M)[1:]
RECIPES = {text.split("\n")[0]: re.findall(r"^slabnet (.*)", text, re.M) for text in SECTIONS}


def churn(_):
    current, risks, reasons = (pd.read_csv(f"{name}.csv") for name in ("current", "risks", "reasons"))
    assert risks.id.equals(current.id) and roc_auc_score(current.left == "yes", risks.p_yes) > 0.68
    assert reasons.complaints.abs().mean() > 5 * reasons.age.abs().mean()


def claims(ask):
    (area,) = ask("effects")["responses"][0]["columns"]
    ratios = {point["label"]: point["mean"] for point in area["curve"]}
    # Some 1,000 claims give the log of either ratio a standard error of 0.08.
    assert np.log(ratios["town"] / 2) == pytest.approx(0, abs=0.25)
    assert [it["balance"] for it in ask("score")["groups"]] == pytest.approx([1, 1], abs=0.25)


def trial(ask):
    found = {it["name"]: it["difference"] for it in ask("contrast")["groups"]}
    # Each has a standard error of 0.7.
    assert found == pytest.approx({"severe": -10, "mild": -2}, abs=2.1)


def markers(ask):
    selected = {it["name"] for it in ask("columns")["columns"] if it["selected"]}
    assert selected == {"gene_7", "gene_70", "gene_170"}


def forecast(_):
    found, last_year = pd.read_csv("forecast.csv"), pd.read_csv("sales.csv").query("date >= '2024'")
    assert (
        np.abs(found.prediction - found.units).mean()
        < 0.7 * np.abs(last_year.units.values - found.units).mean()
    )
    assert found.units.between(found.lower, found.upper).mean() > 0.75


def text(ask):
    (comment,) = ask("effects")["responses"][0]["columns"]
    ranked = sorted(comment["terms"], key=lambda it: it["effect"])
    assert (ranked[0]["term"], ranked[-1]["term"]) == ("broken", "sturdy")


def experiment(ask):
    first = pd.read_csv(StringIO(ask("suggest", as_json=False))).iloc[0]
    assert [first.degrees, first.minutes] == pytest.approx([70, 40], abs=4)


def deploying(_):
    current, session = pd.read_csv("current.csv"), onnxruntime.InferenceSession("churn.onnx")
    kinds = {it.name: object if "string" in it.type else float for it in session.get_inputs()}
    (risks,) = session.run(["p_yes"], {name: current[[name]].to_numpy(kind) for name, kind in kinds.items()})
    assert roc_auc_score(current.left == "yes", risks) > 0.68


CHECKS = [churn, claims, trial, markers, forecast, text, experiment, deploying]


@pytest.mark.parametrize(("title", "check"), list(zip(RECIPES, CHECKS, strict=True)))
def test_a_recipe(title, check, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "python" / "examples" / "practice.py"))
    lines = {words[0]: words for words in map(shlex.split, RECIPES[title])}
    printed = {name: command(*words).stdout for name, words in lines.items()}

    def ask(name, as_json=True):
        return json.loads(command(*lines[name], "--json").stdout) if as_json else printed[name]

    check(ask)
