"""The README's commands and the worked examples. The command's own tests run the tutorial."""

import re
import runpy
import shlex
import tomllib
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def files(houses, new_houses):
    houses[0].assign(price=houses[1]).to_csv("houses.csv", index=False)
    new_houses[0].to_csv("new.csv", index=False)


def test_every_command_of_the_readme_runs(command, files):
    printed = {}
    for line in "".join(blocks("README.md", "sh")).splitlines():
        match shlex.split(line, comments=True):
            case ["slabnet", *words] | ["cargo", "run", "--release", "--", *words]:
                printed[words[0]] = command(*words).stdout
            case ["cargo", "install", "--locked", "--path", crate]:
                # Running it would compile everything again.
                manifest = tomllib.loads((ROOT / crate / "Cargo.toml").read_text("utf-8"))
                assert [it["name"] for it in manifest["bin"]] == ["slabnet"]
            case words:
                assert words == ["./test"], "this test cannot run it"
    assert "5 of the 5 true columns" in printed["demo"]
    assert len(printed["predict"].splitlines()) == 401
    assert "district" in Path("report.html").read_text("utf-8")


def test_the_readmes_python_runs(houses, new_houses):
    names = {"X": houses[0], "y": houses[1], "X_new": new_houses[0]}
    exec("".join(blocks("README.md", "python")), names)
    assert names["model"].score(*new_houses) > 0.95


def example(name):
    return runpy.run_path(str(ROOT / "python" / "examples" / f"{name}.py"))


def test_the_markers_are_few_and_include_tau():
    found = example("markers")
    inclusion = found["table"].inclusion
    assert inclusion["tau"] + inclusion["p_tau"] > 0.5
    assert found["table"].selected.sum() < 20
    assert Path("markers.png").exists()


def test_the_prices_balance_and_fall_with_coinsurance():
    found = example("pricing")
    # The ratio of two halves' mean claims has a standard error of 0.05.
    assert found["score"]["balance"] == pytest.approx(1, abs=0.18)
    assert found["change"].upper < 0
    assert Path("relativities.png").exists()


def test_the_suggested_mixes_keep_their_bounds_and_promise_more():
    found = example("surrogate")
    mixes, lean = pd.DataFrame(found["found"].settings), found["y"][found["X"].cement <= 250]
    assert mixes.cement.between(150, 250).all()
    assert found["found"].prediction[0] > lean.quantile(0.9)
