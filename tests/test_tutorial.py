"""The commands of the README and the tutorials, as they stand there but for their size."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from support import EXAMPLES, ROOT, commands_in, regrets, write

import bco_gym
from bco_gym.cli import main
from bco_gym.moves.language import Move
from bco_gym.moves.program import Phase, Program
from bco_gym.moves.sentences import steps
from bco_gym.moves.source import source

TUTORIALS = ROOT / "docs/tutorials"


def resized(words, smaller):
    """The command, with the options of `smaller` in place of its own."""
    options = shlex.split(smaller)
    replaced = {place for place, word in enumerate(words) if word in options[::2]}
    kept = [word for place, word in enumerate(words) if not {place, place - 1} & replaced]
    return [*kept, *options]


@pytest.fixture(autouse=True)
def _as_in_a_clone():
    Path("examples").symlink_to(EXAMPLES)


@pytest.fixture
def follow(capsys):
    """Runs all of a tutorial's commands in their order, and gives the JSON of each."""

    def results(page, **smaller):
        for words in commands_in(TUTORIALS / page):
            alone = [] if words[0] == "replay" else ["--workers", "1", "--quiet"]
            main([*resized(words, smaller.get(words[0], "")), *alone, "--json"])
            yield json.loads(capsys.readouterr().out)

    return results


def test_the_readmes_counterexample_breaks_its_learner():
    """The README's whole `stress` takes too long for a test, so this plays the attack it quotes."""
    [words] = commands_in(ROOT / "README.md")
    given = dict(zip(words[1::2], words[2::2], strict=True))
    size = {"dim": int(given["--dim"]), "horizon": int(given["--horizon"])}
    program, problem = Program((Phase(1, Move(chase=1.0)),), (1, 0)), bco_gym.make_problem(**size)
    [sentence] = steps(program, problem)
    assert f"\n  {sentence}\n" in (ROOT / "README.md").read_text()

    write("attack.py", source(program, problem, "two-point", "The attack of the README"))
    attack, bound = "attack.py:Attack", bco_gym.bound(**size).bounds.sharp.hindsight
    assert np.median(regrets(given["--learner"], attack, 5, **size)) > bound
    assert regrets("ogd-two-point", attack, 2, **size).max() < bound


@pytest.mark.usefixtures("_no_page")
def test_testing_a_learner(follow):
    first, claim, bolder, again, replayed = follow(
        "test-a-learner.md",
        run="--horizon 40 --episodes 32",
        stress="--horizon 40 --tune-rounds 0 --delta 0.2 --episodes 24",
    )
    assert first["vectorised"]
    assert (claim["verdict"], bolder["verdict"]) == ("within", "exceeds")
    assert claim["bound_scale"] < 1 < bolder["bound_scale"]
    assert again["regret"]["hindsight"]["mean"] > bolder["bounds"]["own"]
    assert replayed["regret"]["hindsight"] > bolder["bounds"]["own"]


@pytest.mark.usefixtures("_no_page", "_few_held_out")
def test_training_an_adversary(follow):
    trained, stressed = follow(
        "train-an-adversary.md",
        train="--horizon 32 --steps 20000 --episodes 16",
        stress="--horizon 32 --tune-rounds 0 --delta 0.2 --episodes 16",
    )
    assert (trained["view"], trained["algorithm"]) == ("full", "es")
    assert "results/attack" in [run["adversary"] for run in stressed["attacks"]]


@pytest.mark.usefixtures("figures")
def test_benchmarking_learners(follow, monkeypatch):
    results = follow(
        "benchmark-learners.md",
        compare="--horizon 48 --episodes 8 --tune-rounds 0 --adversary leader",
        growth="--values 32,128,512 --episodes 16 --tune-rounds 0 --adversary random",
    )
    scores = {row["learner"]: row["score"] for row in next(results)["leaderboard"]}
    assert scores.keys() == {"Ours", "shamir", "idle"}
    assert scores["Ours"] < scores["idle"]
    promised = re.findall(r"^\| `(\S+)`", (TUTORIALS / "benchmark-learners.md").read_text(), re.M)
    assert len(promised) == 6
    assert all(Path("results/paper", name).stat().st_size for name in promised)

    monkeypatch.setattr("bco_gym.commands.stored.make_page", lambda folder: None)
    [growth] = results
    ours, _ = growth["laws"]
    assert (ours["learner"], ours["best_fit"]) == ("Ours", "power")
    assert ours["power"] == pytest.approx(0.5, abs=0.1)
