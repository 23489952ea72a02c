import csv
import json
import os
import random
import signal
import subprocess
import threading
import time
from pathlib import Path

import pandas
import pytest
from distributed import LocalCluster
from support import COMMAND, EXAMPLES, HERE, Plain, numbers, write

import bco_gym
from bco_gym import InputError
from bco_gym.commands.compare.command import CompareOptions
from bco_gym.sweeps.suite import Suite

SMALL = {"horizon": 32, "episodes": 32, "tune_rounds": 0, **HERE}
SWEEP = """
    learner = ["mine.py:MyLearner", "ogd-two-point", "fkm"]
    adversary = ["greedy", "random", "learned"]
    dim = [2, 5]
    horizon = 100
    episodes = 300
    tune-rounds = 10000
"""


def sweep():
    write("mine.py", (EXAMPLES / "my_learner.py").read_text())
    return write("sweep.toml", SWEEP)


def chunks(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).glob("episodes/*.parquet")}


def wait_for_chunks(folder, count):
    deadline = time.monotonic() + 240
    while len(chunks(folder)) < count and time.monotonic() < deadline:
        time.sleep(0.01)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("undisturbed"))
        return numbers(bco_gym.compare(config=sweep(), **HERE))


def test_a_killed_sweep_does_only_what_is_missing(undisturbed):
    words = [*COMMAND, "compare", "--config", sweep(), "--out", "cut", "--workers", "2"]
    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
        wait_for_chunks("cut", random.Random(0).randint(1, 12))
        process.kill()
    before = chunks("cut")
    assert not Path("cut/result.json").exists()
    assert numbers(bco_gym.compare(config="sweep.toml", out="cut", **HERE)) == undisturbed
    assert before.items() < chunks("cut").items()


def test_a_sweep_that_loses_a_dask_worker_is_the_same(undisturbed):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster:
        worker = cluster.workers[0].process.process

        def kill():
            wait_for_chunks("dask", 2)
            os.kill(worker.pid, signal.SIGKILL)

        killer = threading.Thread(target=kill)
        killer.start()
        address = cluster.scheduler_address
        result = bco_gym.compare(config=sweep(), scheduler=address, out="dask", quiet=True)
        killer.join()
        assert not worker.is_alive()
    assert numbers(result) == undisturbed


def test_the_score_is_the_worst_case_and_like_ranks_with_like(undisturbed):
    board = [row for row in undisturbed["leaderboard"] if row["dim"] == 2]
    assert [(row["rank"], row["queries_per_round"]) for row in board] == [(1, 2), (2, 2), (1, 1)]
    assert "tuned" in {run["adversary"] for run in undisturbed["runs"]}
    for row in board:
        runs = [
            r
            for r in undisturbed["runs"]
            if (r["learner"], r["problem"]["dim"]) == (row["learner"], 2)
        ]
        assert {run["adversary"] for run in runs} >= {"greedy", "random", "learned"}
        assert (
            row["worst_attack"]
            == max(runs, key=lambda r: r["regret"]["hindsight"]["mean"])["adversary"]
        )


def test_differences_are_paired():
    learners = ["ogd-two-point", "ogd-two-point,step_scale=1.01"]
    second = bco_gym.compare(learner=learners, adversary="random", **SMALL).leaderboard[1]
    assert second.behind_best_ci[1] - second.behind_best_ci[0] < (second.ci[1] - second.ci[0]) / 10


def test_a_crash_is_a_marked_row_and_the_rest_goes_on():
    class Late(Plain):
        def tell(self, values):
            super().tell(values)
            assert self.t < 30, "too late"

    result = bco_gym.compare(learner=[Late, "idle"], **SMALL)
    assert [(row.learner, row.rank) for row in result.leaderboard] == [("idle", 1), ("Late", None)]
    assert "too late" in result.leaderboard[1].error
    assert "too late" in Path(result.report).read_text()


def test_a_users_learner_joins_the_standard_field():
    result = bco_gym.compare(learner=Plain, adversary="greedy", **SMALL)
    assert len(result.leaderboard) == 17


def test_another_config_or_a_changed_file_is_refused():
    sweep()
    options = {
        "learner": ["mine.py:MyLearner", "idle"],
        "adversary": "greedy",
        "out": "out",
        **SMALL,
    }
    bco_gym.compare(**options)
    with pytest.raises(InputError, match="differs in: seed"):
        bco_gym.compare(seed=1, **options)
    write("mine.py", Path("mine.py").read_text().replace("1.5", "1.6"))
    with pytest.raises(InputError, match="differs in: learners"):
        bco_gym.compare(**options)


@pytest.mark.usefixtures("figures")
def test_the_folder_opens_in_pandas_and_gives_its_report_again():
    result = bco_gym.compare(
        learner=["adx", "idle"], dim=[2, 3], out="out", **SMALL | {"horizon": [16, 32]}
    )
    table = pandas.read_parquet("out/episodes").query("purpose == 'final'")
    means = table.groupby(["problem", "learner"]).regret_hindsight.mean()
    assert [means[row.problem, row.learner] for row in result.leaderboard] == pytest.approx(
        [row.score for row in result.leaderboard]
    )
    assert json.loads(Path("out/config.json").read_text())["format_version"] == 3
    made = [Path("out", name) for name in ("report.html", "leaderboard.tex", "leaderboard.csv")]
    made += sorted(Path("out/figures").glob("*.pdf"))
    before = [path.read_bytes() for path in made]
    for path in made:
        path.unlink()
    bco_gym.render("out")
    assert [path.read_bytes() for path in made] == before
    assert len(made) == 3 + 3 * 4 + 4 + 4


@pytest.mark.usefixtures("figures")
def test_a_users_name_stays_text():
    name = "=<b>&$x_1$%"
    bco_gym.compare(
        learner=[type(name, (Plain,), {}), "idle"], adversary="greedy", out="out", **SMALL
    )
    assert name not in Path("out/report.html").read_text()
    assert r"=\textless{}b\textgreater{}\&\$x\_1\$\%" in Path("out/leaderboard.tex").read_text()
    with Path("out/leaderboard.csv").open() as file:
        assert f"'{name}" in [row["learner"] for row in csv.DictReader(file)]


@pytest.mark.usefixtures("_no_page")
def test_a_found_attack_plays_from_its_folder_after_a_move():
    options = SMALL | {"dim": 2, "adversary": "constant", "tune_rounds": 40_000, "out": "a,b=1"}
    bco_gym.compare(learner="adx", **options)
    Path("a,b=1").rename("c,d=2")
    result = bco_gym.load("c,d=2")
    [row] = result.leaderboard
    assert Path(row.attack_folder).parent == Path("c,d=2/tuned")
    game = {"learner": "adx", "dim": 2, "horizon": 32, "episodes": 32, **HERE}
    again = bco_gym.run(adversary=row.attack_folder, **game)
    [screened] = [run for run in result.runs if run.adversary == row.worst_attack]
    assert again.regret.hindsight.mean == screened.regret.hindsight.mean


@pytest.mark.parametrize(
    ("options", "rounds"),
    [
        ({}, 10**7),
        ({"suite": "convex-v1", "lipschitz": 8}, 10**7),
        ({"suite": "standard-v1"}, 4 * 10**6),
        ({"dim": 2}, None),
        ({"problems": [{"dim": 2}]}, None),
        ({"suite": "silent.toml"}, None),
        ({"suite": "own.toml", "dim": 2}, 500),
        ({"dim": 2, "tune_rounds": 0}, 0),
    ],
)
def test_a_built_in_suites_rounds_are_for_its_own_sizes(options, rounds):
    write("silent.toml", 'learner = "idle"')
    write("own.toml", "tune-rounds = 500")
    options = CompareOptions(**options)
    assert options.search_rounds(Suite.load(options.suite)) == rounds
