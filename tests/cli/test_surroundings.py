"""The command works, or says why not, whatever surrounds it."""

import json
import os
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from support import HERE, numbers, shell, standing, write

import bco_gym
from bco_gym import InputError
from bco_gym.cli import main

TINY = ["--horizon", "16", "--episodes", "2", "--workers", "1"]


def test_a_stdout_in_cp1252_gets_greek_spelt_out():
    done = shell("bound", env=os.environ | {"PYTHONIOENCODING": "cp1252"}, encoding="cp1252")
    assert "sharp, delta = 0.01" in done.stdout


def test_what_a_player_writes_below_python_stays_out_of_the_json():
    write("loud.py", standing("import os; os.system('echo a')", "0 * os.write(1, b'b')"))
    done = shell("run", "--learner", "loud.py:Mine", *TINY, "--json")
    assert json.loads(done.stdout)["episodes"] == 2
    assert "a\nbb" in done.stderr


@pytest.mark.usefixtures("figures")
def test_a_users_matplotlib_settings_do_not_reach_the_page():
    report = Path(bco_gym.tail(horizon=8, down_to=0.1, ceiling=False, **HERE).report)
    before = report.read_bytes()
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "red"}):
        bco_gym.render(report.parent)
    assert report.read_bytes() == before


def test_numpy_values_are_options():
    shared = {"learner": "idle", "adversary": "greedy", "tune_rounds": 0, "workers": 1}
    plain = {"dim": [2, 3], "horizon": 16, "episodes": 4, "mu": 0.5, "seed": 1, "quiet": True}
    from_numpy = {name: np.array(value)[()] for name, value in plain.items()}
    assert numbers(bco_gym.compare(**shared, **from_numpy)) == numbers(
        bco_gym.compare(**shared, **plain)
    )


def test_a_damaged_kernel_cache_is_made_again():
    from bco_gym.kernels import kernel

    def double(x):
        return 2 * x

    def compiled():
        return kernel(double).compile()

    first = compiled()
    assert first(1.0) == 2
    for path in Path(first.stats.cache_path).glob("*damaged_kernel*"):
        path.write_bytes(b"")
    assert compiled()(2.0) == 4


def test_a_disabled_compiler_is_one_message():
    done = shell("run", *TINY, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "Unset NUMBA_DISABLE_JIT" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learner": "adx-multipoint", "dim": 10_000}, "would need 1.6 GB"),
        ({"domain": "ball,radius=1e12", "mu": 1e-12}, "would cancel"),
    ],
)
def test_what_cannot_be_played_is_refused_before_a_round(options, message):
    with pytest.raises(InputError, match=message):
        bco_gym.run(horizon=64, **options, **HERE)


LONG = "x" * 300
GRID = f"dim = {list(range(1, 626))}\nhorizon = {list(range(100, 725))}"


@pytest.mark.parametrize(
    ("words", "text", "message"),
    [
        (["run", "--config", "in.toml"], "dim = " + "[" * 5000 + "]" * 5000, "nests more than"),
        (["run", "--config", "in.toml"], "a" + ".a" * 1500 + " = 1", "nests more than"),
        (["compare", "--suite", "in.toml"], "dim = " + "[" * 5000 + "]" * 5000, "nests more than"),
        (["compare", "--suite", "in.toml"], f'learner = "idle"\n{GRID}', "390,625 problems"),
        (["run", *TINY, "--out", LONG], "", "too long"),
        (["run", "--learner", f"{LONG}.py:Mine"], "", "too long"),
        (["run", "--learner", "~nobody-of-this-name/mine.py:Mine"], "", "no file"),
        (["run", "--domain", "box,high=1,low=" + "-" * 5000 + "1"], "", "must be finite numbers"),
        (["run", "--config", "in.toml"], 'out = "a\\u0000b"', "NUL character"),
        (["replay", "a\0b"], "", "NUL character"),
        (["replay", "folder", "--gif", "a\0b"], "", "NUL character"),
        (["replay", LONG], "", "too long"),
        (["render", LONG], "", "too long"),
        (["run", "--bound", "1e-320"], "", "outside the limits"),
        (["run", "--bound", "1e308"], "", "outside the limits"),
        (["run", "--bound=" + "-" * 498 + "1"], "", "nests too deeply"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_outsize_input_is_one_message(words, text, message, capsys):
    write("in.toml", text)
    with pytest.raises(SystemExit, match="2"):
        main(words)
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize(
    ("command", "warnings"), [("run", 5), ("compare", 6), ("bound", 3), ("replay", 1)]
)
def test_the_help_says_what_can_run_code(command, warnings, capsys):
    main([command, "--help"])
    words = " ".join(capsys.readouterr().out.replace("│", " ").split())
    assert words.count("is imported") + words.count("are imported") == warnings
