"""Each user's file plays its own code and its own helpers, wherever it plays."""

import importlib
import shutil
import sys

import numpy as np
import pytest
from distributed import LocalCluster
from support import HERE, LOCAL_CLUSTER, match, regrets, standing, write

import bco_gym
from bco_gym.runs import workers

IMPORTS = {
    "at the top": ("from helper import PLACE", "PLACE"),
    "from a package": ("import parts.inner.helper", "parts.inner.helper.PLACE"),
    "in a method": ("", "__import__('helper').PLACE"),
    "by importlib": ("import importlib", "importlib.import_module('helper').PLACE"),
    "from a pickle": ("import pickle", "pickle.loads(b'chelper\\nPLACE\\n.')"),
    "as a package's data": (
        "from importlib.resources import files",
        "float(files('parts.inner').joinpath('helper.py').read_text()[8:])",
    ),
    "compiled in": (
        "import helper, numba; get = numba.njit(cache=True)(lambda: helper.PLACE)",
        "get()",
    ),
    "by its file": (
        "import os, runpy",
        "runpy.run_path(os.path.dirname(__file__) + '/helper.py')['PLACE']",
    ),
    "on an added path": (
        "import os, sys; sys.path.append(os.path.dirname(__file__) + '/lib'); import added",
        "added.PLACE",
    ),
}
RUN = {"adversary": "constant", "dim": 1, "horizon": 16, "episodes": 130, "quiet": True}


def project(folder, place, imports="at the top"):
    for helper in ("helper.py", "parts/inner/helper.py", "lib/added.py"):
        write(f"{folder}/{helper}", f"PLACE = {place}")
    write(f"{folder}/parts/inner/__init__.py", "")
    return write(f"{folder}/mine.py", standing(*IMPORTS[imports])) + ":Mine"


def place_of(result):
    """Where the learner stood, from its regret of 16·(x²/2 + 3x)."""
    return round((9 + result.regret.fixed.mean / 8) ** 0.5 - 3, 3)


@pytest.mark.parametrize("imports", IMPORTS)
def test_two_files_keep_their_own_helpers_and_an_edit_takes_effect(imports):
    first, second = project("a", 0.1, imports), project("b", 0.2, imports)
    games = (match(learner, dim=1) for learner in (first, second, first))
    assert [game.play(2).center[0, 0] for game in games] == [0.1, 0.2, 0.1]
    assert match(project("a", 0.3, imports), dim=1).play(2).center[0, 0] == 0.3


def test_a_module_is_found_from_the_working_folder_and_read_again_after_an_edit():
    write("toolbox/learners.py", standing("from .constants import PLACE", "PLACE"))
    for place in (0.1, 0.2):
        write("toolbox/constants.py", f"PLACE = {place}")
        assert place_of(bco_gym.run(learner="toolbox.learners:Mine", workers=1, **RUN)) == place
    assert "toolbox" not in sys.modules


def test_a_helper_that_one_file_lacks_is_not_borrowed_from_another():
    match(project("a", 0.1), dim=1).play(1)
    with pytest.raises(bco_gym.InputError, match="No module named 'helper'"):
        match(write("b/mine.py", standing("import helper", "0")) + ":Mine")


def test_each_command_imports_the_file_afresh(monkeypatch):
    write("mine.py", standing("import os; PLACE = float(os.environ['PLACE'])", "PLACE"))
    for place in (0.1, 0.2):
        monkeypatch.setenv("PLACE", str(place))
        assert place_of(bco_gym.run(learner="mine.py:Mine", workers=1, **RUN)) == place


def test_a_library_is_shared_and_a_broken_helper_is_shown():
    learner = write("mine.py", standing("import numpy as NUMPY, broken", "0")) + ":Mine"
    write("broken.py", "1 / 0")
    with pytest.raises(bco_gym.InputError, match=r"(?s)broken\.py.*ZeroDivisionError"):
        regrets(learner)
    write("broken.py", "")
    assert match(learner).learner_state.members[0].ask.__globals__["NUMPY"] is np


def test_local_workers_play_what_this_process_would(monkeypatch):
    monkeypatch.setattr(workers, "_START_UP_SECONDS", 0)
    monkeypatch.syspath_prepend(".")
    write(
        "in_memory.py",
        standing(
            "import functools; PLACE = 0; get = functools.lru_cache(0)(lambda: PLACE)", "get()"
        ),
    )
    module = importlib.import_module("in_memory")
    for place in (0.1, 0.2):
        module.PLACE = place
        for learner in (project("a", place), module.Mine):
            assert place_of(bco_gym.run(learner=learner, workers=2, **RUN)) == place


def test_dask_workers_are_sent_the_helpers():
    with LocalCluster(n_workers=1, **LOCAL_CLUSTER) as cluster:
        for place, imports in ((0.1, "from a package"), (0.2, "in a method")):
            learner = bco_gym.loading.players.load_learner(project("a", place, imports)).player
            match(learner, dim=1).play(2)
            shutil.rmtree("a")
            played = bco_gym.run(learner=learner, scheduler=cluster.scheduler_address, **RUN)
            assert place_of(played) == place


def test_a_label_names_a_player():
    named = bco_gym.run(learner="idle,label=Still", adversary="greedy,label=G", horizon=8, **HERE)
    assert (named.learner, named.adversary) == ("Still", "G")
    assert bco_gym.replay(named.out).learner == "Still"
