import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas
import pytest
from support import COMMAND, HERE, numbers, shell, write

import bco_gym
from bco_gym.cli import main

TINY = ["--horizon", "16", "--episodes", "4", "--workers", "1"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("stres", "Did you mean 'stress'"),
        ("run --horizn 5", "--horizon"),
        ("run --episodes 2.5", "whole number"),
        ("run --episodes 1e9", "past the limit"),
        ("run --dim ten", "must be a number"),
        ("run --seed -1", "at least 0"),
        ("stress --delta 1", "strictly between 0 and 1"),
        ("stress --horizon 5", "least horizon that works is 6"),
        ("stress --learner ogd-two-pont", "Did you mean 'ogd-two-point'"),
        ("stress --learner ogd-two-point,step_scal=2", "Did you mean 'step_scale'"),
        ("stress --learner missing.py:Mine", "no file"),
        ("stress --adversary optimal", "limit of 2048"),
        ("run --dim 2 --comparator -1,1", "outside K"),
        ("run --adversary no/such/folder", "policy.json"),
        ("run --config missing.toml", "Cannot read the config"),
        ("tail --down-to 2", "strictly between 0 and 1"),
        ("compare --suite standard", "Did you mean 'standard-v2'"),
        ("compare --horizon 8 --learner shamir --adversary optimal", "only how ogd-two-point"),
        ("replay nowhere", "no finished run"),
    ],
)
def test_bad_input_exits_two_with_one_message_and_leaves_nothing(line, message, capsys):
    with pytest.raises(SystemExit) as stop:
        main(shlex.split(line))
    printed = capsys.readouterr()
    assert (stop.value.code, printed.out, os.listdir()) == (2, "", [])
    assert message in printed.err
    assert "Traceback" not in printed.err


def test_json_is_alone_on_stdout_and_has_the_fixed_keys():
    write(
        "loud.py",
        """
        from support import Plain

        class Loud(Plain):
            def ask(self):
                print("asking")
                return super().ask()
        """,
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)}
    done = shell("run", "--learner", "loud.py:Loud", *TINY, "--json", env=environment)
    run = json.loads(done.stdout, parse_constant=pytest.fail)
    assert run.keys() >= {"learner", "adversary", "episodes", "seed", "delta", "certified"}
    assert run["problem"].keys() >= {"dim", "horizon", "lipschitz", "mu", "inner_radius"}
    assert list(run["regret"]["fixed"]) == [
        "mean",
        "se",
        "quantile",
        "quantile_ci",
        "max",
        "worst_episode",
    ]
    assert run["bounds"]["paper"].keys() == run["bounds"]["sharp"].keys() == {"fixed", "hindsight"}
    assert run["rounds_per_second"] > 0


@pytest.mark.parametrize("line", ["out = 5", "loss = 2", "quiet = 1", 'dim = "8"', "dimm = 3"])
def test_a_config_with_a_wrong_entry_is_refused(line):
    with pytest.raises(bco_gym.InputError, match=line.split()[0]):
        bco_gym.run(config=write("run.toml", line))


def test_flags_override_a_config_and_agree_with_python(capsys):
    write("run.toml", 'dim = 3\nhorizon = 99\nadversary = "leader,weight=0.5"')
    main(["run", "--config", "run.toml", "--comparator", "-0.5,0,0", *TINY, "--json"])
    options = {"dim": 3, "horizon": 16, "episodes": 4, "comparator": [-0.5, 0, 0], **HERE}
    expected = bco_gym.run(adversary="leader,weight=0.5", **options)
    assert numbers(json.loads(capsys.readouterr().out)) == numbers(expected)


@pytest.mark.parametrize(
    ("lines", "shown"),
    [
        (["list"], "step_scale=1.0"),
        (["bound"], "3,159.2"),
        (["stress --help"], "--tune-rounds"),
        (["run --horizon 16 --out a", "replay a --episode 1"], "values seen"),
        (
            ["tail --horizon 16 --down-to 0.01 --no-ceiling --workers 1 --out a", "render a"],
            "95% interval",
        ),
        (["train --horizon 16 --algorithm es --steps 1e4 --workers 1"], "Play it with"),
        (["compare --learner idle --horizon 16 --tune-rounds 0 --workers 1"], "worst attack"),
    ],
)
def test_each_command_prints_its_page(lines, shown, capsys):
    for line in lines:
        main(shlex.split(line))
    assert shown in capsys.readouterr().out


@pytest.mark.parametrize("word", ["--help", "bound"])
def test_the_quick_commands_import_nothing_heavy(word):
    code = f"import sys; from bco_gym.cli import main; main([{word!r}]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "scipy.stats", "torch", "matplotlib"} & set(loaded)


def test_ctrl_c_leaves_only_whole_files():
    words = [
        *COMMAND,
        "run",
        "--horizon",
        "500",
        "--episodes",
        "1e6",
        "--out",
        "cut",
        "--workers",
        "2",
    ]
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(words, **options) as process:
        while process.poll() is None and not any(Path("cut").glob("episodes/*.parquet")):
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert not list(Path("cut").rglob(".*"))
    assert len(pandas.read_parquet("cut/episodes")) > 0
