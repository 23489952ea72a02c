import html
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support import HERE

import bco_gym
from bco_gym.cli import main

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
MEASURE = """<iframe src="report.html" style="width:{width}px;height:600px;border:0" onload="
  const page = this.contentDocument, root = page.documentElement;
  const drawn = [...page.querySelectorAll('svg')].filter(svg => svg.clientHeight > 100).length;
  const fetched = this.contentWindow.performance.getEntriesByType('resource').length;
  document.title = [root.scrollWidth - root.clientWidth, drawn, fetched].join(' ')"></iframe>"""


@pytest.fixture(scope="module")
def home(tmp_path_factory, _less_waiting):
    """A working folder with one result, whose figures are rendered."""
    options = {"horizon": 48, "dim": 2, "comparator": [-0.5, 0], "episodes": 128, "tune_rounds": 0}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("page"))
        patch.setattr("bco_gym.report.drawing.Gallery.keep", _less_waiting)
        bco_gym.stress(learner="shamir", out="my results", **options, **HERE)
    return folder


@pytest.fixture
def report(home):
    return Path(shutil.copytree(home / "my results", "my results"), "report.html")


def test_the_page_needs_no_network_and_its_commands_work(report, capsys):
    page = report.read_text()
    assert not re.search(r"https?:|<script|\bsrc=", page)
    assert page.index("Verdict") < page.index("<table") < page.index("<svg")
    assert "not peer reviewed" in page
    repeat, replay, worst = (
        shlex.split(html.unescape(x))[1:] for x in re.findall("<pre>(.*?)</pre>", page)
    )
    main([*repeat, "--out", "my results", "--workers", "1"])  # Any other config would be refused.
    main([*worst, "--workers", "1"])
    main(replay)
    assert "values seen" in capsys.readouterr().out


@pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")
@pytest.mark.parametrize("width", [360, 1200])
def test_a_browser_draws_every_figure_and_nothing_overflows(report, width, tmp_path):
    frame = report.resolve().with_name("frame.html")
    frame.write_text(MEASURE.format(width=width))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync allow-file-access-from-files dump-dom"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    words = [
        BROWSER,
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path}/profile",
    ]
    shown = subprocess.run([*words, frame.as_uri()], capture_output=True, text=True, timeout=120)
    assert "<title>0 9 0</title>" in shown.stdout
