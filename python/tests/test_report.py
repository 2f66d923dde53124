"""`slabnet report`, opened in Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

NAME = "<script>document.title='run'</script><b id=planted>" + "long" * 20
CATEGORY = '"></text></svg><img src=x id=planted>&amp;'

# The report runs no script, so a page around it takes the measurements.
PROBE = """<!DOCTYPE html><meta charset="utf-8">
<iframe style="width: WIDTHpx; height: 20000px; border: 0" srcdoc="REPORT"></iframe><pre></pre>
<script>
onload = () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  const box = element => element.getBoundingClientRect();
  const spills = text => box(text).left < box(text.parentNode).left - 8
    || box(text).right > box(text.parentNode).right + 8;
  document.querySelector("pre").textContent = JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    foreign: all("script, img, link, iframe, #planted, [src], [href]").length,
    headings: all("h2").length,
    drawings: all("figure svg").length,
    smallest: Math.min(...all("svg text").filter(it => it.textContent)
      .map(it => Math.min(box(it).height, it.hasAttribute("transform") ? box(it).width : Infinity))),
    spilled: all("svg text").filter(it => it.textContent && spills(it)).map(it => it.textContent),
    text: page.documentElement.textContent,
  });
};
</script>"""


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = shutil.which("chromium")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    words = [program, *flags.split(), "--disable-component-update", "--disable-sync"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        words.append("--no-sandbox")

    def run(action, page):
        profile = f"--user-data-dir={tmp_path_factory.mktemp('profile')}"
        done = subprocess.run([*words, profile, action, page.as_uri()], capture_output=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    return run


@pytest.fixture(scope="module")
def report(command, houses, tmp_path_factory):
    """A report on a table with markup in a column's name and in a category."""
    folder = tmp_path_factory.mktemp("report")
    table = houses[0].assign(price=houses[1]).rename(columns={"area": NAME})
    table.assign(district=table.district.replace("hills", CATEGORY)).to_csv(folder / "h.csv", index=False)
    command("fit", folder / "h.csv", "--target", "price", "--effort", "quick", "--out", folder / "h.slab")
    command("report", folder / "h.slab", folder / "h.csv", "--out", folder / "h.html", "--title", NAME)
    return folder / "h.html"


@pytest.mark.parametrize("width", [360, 1200])
def test_it_fits_the_screen_and_markup_stays_text(chromium, report, tmp_path, width):
    probe = PROBE.replace("WIDTH", str(width)).replace("REPORT", html.escape(report.read_text("utf-8")))
    (tmp_path / "probe.html").write_text(probe, "utf-8")
    dom = chromium("--dump-dom", tmp_path / "probe.html")
    found = json.loads(html.unescape(re.findall("<pre>(.*)</pre>", dom)[-1]))
    assert (found["overflow"], found["foreign"], found["spilled"]) == (0, 0, [])
    assert found["headings"] == 5
    assert found["drawings"] >= 9
    assert found["smallest"] >= 9
    assert all(text in found["text"] for text in [NAME, CATEGORY, "made from the training table"])


def test_it_prints_on_a_few_pages(chromium, report, tmp_path):
    chromium(f"--print-to-pdf={tmp_path / 'report.pdf'}", report)
    assert 2 <= len(re.findall(rb"/Type\s*/Page\b", (tmp_path / "report.pdf").read_bytes())) <= 5
