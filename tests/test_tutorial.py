"""The commands of docs/tutorials/test-a-learner.md, as they stand there but for their size."""

import json
import re
import shlex
from pathlib import Path

import pytest
from support import EXAMPLES, ROOT

from bco_gym.cli import main

PAGE = (ROOT / "docs/tutorials/test-a-learner.md").read_text()
COMMANDS = [
    shlex.split(line) for line in re.findall(r"^bco-gym (.*)", PAGE.replace("\\\n", ""), re.M)
]


@pytest.fixture
def follow(capsys):
    """Each of the page's commands with this name, and its JSON."""
    Path("examples").symlink_to(EXAMPLES)

    def results(name, smaller):
        for words in (words for words in COMMANDS if words[0] == name):
            main([*words, *smaller.split(), "--workers", "1", "--quiet", "--json"])
            yield json.loads(capsys.readouterr().out)

    return results


def test_the_learner_plays_as_one_batch(follow):
    [run] = follow("run", "--horizon 64 --episodes 16")
    assert run["vectorised"]
    assert run["regret"]["hindsight"]["max"] < 4 * 4 * (8 * 64) ** 0.5


@pytest.mark.usefixtures("_no_page")
def test_its_regret_grows_like_a_root(follow):
    [growth] = follow(
        "growth", "--values 64,256,1024 --episodes 16 --tune-rounds 0 --adversary random"
    )
    ours, _ = growth["laws"]
    assert (ours["learner"], ours["best_fit"]) == ("Ours", "power")
    assert ours["power"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.usefixtures("figures")
def test_the_papers_files_are_made(follow):
    [compared] = follow(
        "compare", "--horizon 48 --episodes 8 --tune-rounds 1000 --adversary leader"
    )
    scores = {row["learner"]: row["score"] for row in compared["leaderboard"]}
    assert scores["Ours"] < scores["idle"]
    promised = re.findall(r"(?:^\| |(?<=`), )`(\S+)`", PAGE[PAGE.index("| `report.html`") :], re.M)
    assert len(promised) == 6
    assert all(Path("results/paper", name).stat().st_size for name in promised)


@pytest.mark.usefixtures("_no_page")
def test_the_claim_holds_and_the_bolder_one_does_not(follow):
    claim, bolder = follow("stress", "--horizon 128 --tune-rounds 0 --delta 0.05 --episodes 128")
    assert (claim["verdict"], bolder["verdict"]) == ("within", "exceeds")
    assert claim["bound_scale"] < 1 < bolder["bound_scale"]
