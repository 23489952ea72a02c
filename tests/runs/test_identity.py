"""A resumed or replayed folder is never of other code, and a moved one still works."""

import importlib
import json
import os
import shutil
from pathlib import Path

import pandas
import pytest
from support import EXAMPLES, HERE, TABLE, Plain, numbers, standing, write

import bco_gym
from bco_gym import InputError

RUN = {"dim": 2, "horizon": 64, "episodes": 4, "out": "results/out", **HERE}
LATE = "if self.t > 50 else 0.1"
EDITS = {
    "a helper package": ("from parts import helper", f"helper.PLACE {LATE}", "parts/helper.py"),
    "a late import": ("", f"__import__('late').PLACE {LATE}", "late.py"),
    "data read at import": ("PLACE = float(open('x.txt').read()[8:])", f"PLACE {LATE}", "x.txt"),
    "data read late": ("", f"float(open('x.txt').read()[8:]) {LATE}", "x.txt"),
    "data that is cached": (
        "import functools; read = functools.cache(lambda: open('x.txt').read())",
        f"float(read()[8:]) {LATE}",
        "x.txt",
    ),
}


def learner(header, place):
    text = standing(header, place).replace("self.t, self.center = 0,", "self.t = 0; self.center =")
    return write("mine.py", text) + ":Mine"


def refused(**options):
    with pytest.raises(InputError, match="Choose another --out"):
        bco_gym.run(**options, **RUN)
    with pytest.raises(InputError, match="has changed"):
        bco_gym.replay(RUN["out"], **{k: v for k, v in options.items() if not isinstance(v, str)})


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_refused_and_its_undoing_is_not(edit):
    header, place, file = EDITS[edit]
    write(file, "PLACE = 0.2")
    first = bco_gym.run(learner=(mine := learner(header, place)), **RUN)
    write(file, "PLACE = 0.3")
    refused(learner=mine)
    write(file, "PLACE = 0.2")
    assert numbers(bco_gym.run(learner=mine, **RUN)) == numbers(first)
    assert bco_gym.replay(RUN["out"]).drift is None


def test_an_edit_to_a_factory_function_is_refused():
    text = "from support import Plain\ndef make(problem, rng):\n    return Plain(problem, rng)\n"
    bco_gym.run(learner=write("mine.py", text) + ":make", **RUN)
    write("mine.py", text.replace("(problem, rng)\n", "(problem, rng.spawn(1)[0])\n"))
    refused(learner="mine.py:make")


def test_a_constant_set_from_python_is_refused(monkeypatch):
    monkeypatch.syspath_prepend(".")
    learner("PLACE = 0.2", f"PLACE {LATE}")
    module = importlib.import_module(Path("mine.py").rename("with_constant.py").stem)
    bco_gym.run(learner=module.Mine, **RUN)
    assert bco_gym.replay(RUN["out"]).drift is None  # From its file.
    module.PLACE = 0.3
    refused(learner=module.Mine)


def test_a_function_in_a_pool_is_known_by_its_code():
    def pool(turn):
        return ["greedy", lambda seen: [1, turn * (seen[0] > 0.9)]]

    first = bco_gym.run(adversary=pool(0.5), **RUN)
    assert numbers(bco_gym.run(adversary=pool(0.5), **RUN)) == numbers(first)
    refused(adversary=pool(0.6))


def test_what_no_file_shows_is_found_by_playing_again(monkeypatch):
    mine = learner("import os", f"float(os.environ['PLACE']) {LATE} * float(os.environ['EARLY'])")
    monkeypatch.setattr(os, "environ", os.environ | {"PLACE": "0.2", "EARLY": "1"})
    bco_gym.run(learner=mine, **RUN)
    os.environ["EARLY"] = "2"
    refused(learner=mine)
    os.environ.update(EARLY="1", PLACE="0.3")
    with pytest.raises(InputError, match="now plays differently, by round 5"):
        bco_gym.run(learner=mine, **RUN)
    assert "first differs by round 54" in bco_gym.replay(RUN["out"]).drift


def test_a_difference_in_the_last_bit_is_drift_of_no_known_cause(monkeypatch, capsys):
    text = (EXAMPLES / "my_learner.py").read_text()
    text = text.replace("slope = ", "slope = float(__import__('os').getenv('BIT', 1)) * ")
    options = RUN | {"learner": write("mine.py", text) + ":MyLearner", "horizon": 5000}
    options |= {"dim": 8, "episodes": 1, "adversary": "learned"}
    first = bco_gym.run(**options)
    monkeypatch.setenv("BIT", str(1 + 2**-52))
    again = bco_gym.replay(RUN["out"])
    assert again.regret["hindsight"] != pytest.approx(first.regret.hindsight.max, rel=1e-6)
    assert f"{first.regret.hindsight.max:,.10g} hindsight" in again.drift
    assert numbers(bco_gym.run(**options)) == numbers(first)
    for said in (again.drift, capsys.readouterr().err):
        assert "first differs by round" in said
        assert "The cause is not known." in said
        assert "processor" not in said


def test_a_log_that_the_learner_writes_is_no_input():
    class Logs(Plain):
        def tell(self, values):
            with open("log.txt", "a+") as log:
                log.write(".")
            assert Path("log.txt").read_text()
            super().tell(values)

    assert numbers(bco_gym.run(learner=Logs, **RUN)) == numbers(bco_gym.run(learner=Logs, **RUN))


@pytest.mark.parametrize("named", ["mine.py:Mine", "mine:Mine"])
def test_a_moved_project_replays_from_anywhere_and_resumes(named, monkeypatch, tmp_path):
    Path("before").mkdir()
    monkeypatch.chdir("before")
    write("helper.py", "PLACE = 0.1")
    learner("import helper", "helper.PLACE")
    shutil.copy(TABLE["data"], "table.csv")
    options = RUN | {"learner": named, "data": "table.csv", "target": "diagnosis", "dim": None}
    first = bco_gym.run(**options)
    assert not [p for p in Path("results").rglob("*.json") if str(tmp_path) in p.read_text()]
    monkeypatch.chdir(tmp_path)
    shutil.move("before", "lr=1,mu=2/after")
    assert (
        bco_gym.replay("lr=1,mu=2/after/results/out").regret["hindsight"]
        == first.regret.hindsight.max
    )
    assert Path(bco_gym.load("lr=1,mu=2/after/results/out").out, "result.json").exists()
    monkeypatch.chdir("lr=1,mu=2/after")
    assert numbers(bco_gym.run(**options)) == numbers(first)
    assert len(pandas.read_parquet("results/out/episodes")) == 4
    shutil.move("results/out", "alone")
    assert bco_gym.replay("alone").drift is None
    write("table.csv", Path("table.csv").read_text().replace("17.99", "17.98"))
    with pytest.raises(InputError, match="has changed"):
        bco_gym.replay("alone")


@pytest.mark.parametrize("pattern", ["episodes/*", "cache/*"])
def test_a_damaged_piece_is_played_again(pattern):
    first = numbers(bco_gym.run(**RUN))
    for share in (0.1, 0.3, 0.5, 0.7, 0.9):
        [path] = Path(RUN["out"]).glob(pattern)
        content = bytearray(path.read_bytes())
        content[int(share * len(content))] ^= 4
        path.write_bytes(content)
        assert numbers(bco_gym.run(**RUN)) == first
        assert pattern == "cache/*" or path.read_bytes() != content


@pytest.mark.parametrize("change", [{"episodes": 5}, {"regret": None}])
def test_an_altered_result_is_refused(change):
    bco_gym.run(**RUN)
    path = Path(RUN["out"], "result.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=r"result\.json is damaged"):
        bco_gym.load(RUN["out"])


def test_a_second_writer_is_refused():
    class Intrudes(Plain):
        def __init__(self, problem, rng):
            super().__init__(problem, rng)
            if Path(RUN["out"], "config.json").exists():
                bco_gym.run(seed=1, **RUN)

    with pytest.raises(InputError, match="Another command is writing"):
        bco_gym.run(learner=Intrudes, **RUN)
