import gc
import importlib
import os

import pytest
from hypothesis import settings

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


@pytest.fixture
def _no_page(monkeypatch):
    """Drawing takes longer than a small run does."""
    importlib.import_module("bco_gym.commands.render")  # It must not import the stand-in.
    monkeypatch.setattr("bco_gym.commands.stored.make_page", lambda folder: None)


@pytest.fixture
def _few_held_out(monkeypatch):
    """For tests that do not ask how good a policy is. Scoring it takes longer than training it."""
    monkeypatch.setattr("bco_gym.training.recipes.held_out", lambda task: 32)
