import gc
import importlib
import os

import pytest
from hypothesis import settings
from markupsafe import Markup

# The tests run side by side, so each keeps to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    """Every library is imported by now, and each full garbage collection would walk them all."""
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def _words_only(gallery, name, title, figure):
    labels = (text.get_text() for legend in figure.legends for text in legend.get_texts())
    gallery[name] = Markup("<p>{}</p>").format("; ".join([title, *labels]))


@pytest.fixture(scope="session", autouse=True)
def _less_waiting():
    """Rendering a report's figures takes several times as long as the games of most tests.

    So they are drawn but not rendered, and the page has their words. No test cuts the power
    either, so none needs to wait for the disk. This gives the real way to keep a figure.
    """
    from bco_gym.report.drawing import Gallery

    rendering = Gallery.keep
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Gallery, "keep", _words_only)
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield rendering


@pytest.fixture
def figures(_less_waiting, monkeypatch):
    """Asks for the figures of the test's pages to be rendered, as SVG and as PDF."""
    monkeypatch.setattr("bco_gym.report.drawing.Gallery.keep", _less_waiting)


@pytest.fixture
def _no_page(monkeypatch):
    """For tests that never open the report, its tables or its figures."""
    importlib.import_module("bco_gym.commands.render")  # It must not import the stand-in.
    monkeypatch.setattr("bco_gym.commands.stored.make_page", lambda folder: None)


@pytest.fixture
def _few_held_out(monkeypatch):
    """For tests that do not ask how good a policy is. Scoring it takes longer than training it."""
    monkeypatch.setattr("bco_gym.training.recipes.held_out", lambda task: 32)


@pytest.fixture
def _untrained_policies_play(monkeypatch):
    """So a test has a `tuned` attack without paying for a search that changes it."""
    monkeypatch.setattr("bco_gym.search.linear.LinearPolicies.usual_name", lambda *_: None)
