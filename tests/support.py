"""What many tests share."""

import json
import math
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import bco_gym
from bco_gym.game.match import Match
from bco_gym.loading.players import load_adversary, load_learner

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
TABLE = {"data": EXAMPLES / "breast-cancer.csv", "target": "diagnosis"}
MY_LEARNER = f"{EXAMPLES}/my_learner.py:MyLearner"
COMMAND = [sys.executable, "-m", "bco_gym"]
HERE = {"workers": 1, "quiet": True}
LOCAL_CLUSTER = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
DOMAINS = [
    "ball,radius=0.8",
    "box,low=[0,1,-2],high=[1,2.5,-1]",
    "ellipsoid,axes=[1,0.4,0.7]",
    "l1-ball",
    "simplex",
    "polytope,A=[[-1,0,0],[0,-1,0],[0,0,-1],[1,2,1],[1,-1,0]],b=[0,0,0,2,1]",
]


def match(learner="ogd-two-point", adversary="greedy", episodes=8, seed=0, **options):
    numbers = np.arange(episodes) if isinstance(episodes, int) else np.array(episodes)
    players = load_learner(learner).player, load_adversary(adversary).player
    return Match(bco_gym.make_problem(**{"horizon": 64, **options}), *players, seed, numbers)


def regrets(*arguments, kind="hindsight", **options):
    return match(*arguments, **options).play().game.ledger.regret(kind)


def standard_errors_from(sample, expected, its_error=0.0):
    error = math.hypot(np.std(sample, ddof=1) / math.sqrt(len(sample)), its_error)
    return abs(np.mean(sample) - expected) / error


def commands_in(page):
    """The words of each line of a page that starts with `bco-gym`, from the command's name on."""
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text().replace("\\\n", ""), re.DOTALL)
    lines = re.findall(r"^bco-gym (.*)", "".join(blocks), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(textwrap.dedent(text))
    return name


def standing(header, place):
    """The text of a learner `Mine` that stands at `place`, which is an expression."""
    return f"""
        {header}

        class Mine:
            feedback = "one-point"

            def __init__(self, problem, rng):
                self.t, self.center = 0, [{place}] * problem.dim

            def ask(self):
                return [self.center]

            def tell(self, values):
                self.t += 1
                self.center = [{place}] * len(self.center)
        """


def shell(*arguments, **options):
    words = [*COMMAND, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False, **options)


def numbers(result):
    """A result without what may differ between equal runs: speeds and paths."""

    def keep(document):
        unstable = ("rounds_per_second", "out", "report", "policies", "attack_folder", "path")
        return {key: value for key, value in document.items() if key not in unstable}

    document = result if isinstance(result, dict) else result.to_json()
    return json.loads(json.dumps(document), object_hook=keep)


class Plain:
    """Algorithm 1 in the short form, for tests to break in one place."""

    def __init__(self, problem, rng):
        self.problem, self.rng, self.t = problem, rng, 0
        self.center = np.zeros(problem.dim)

    def direction(self):
        normal = self.rng.standard_normal(self.problem.dim)
        return normal / np.linalg.norm(normal)

    def ask(self):
        self.u = self.direction()
        return self.center + self.problem.probe_radius * np.array([self.u, -self.u])

    def tell(self, values):
        problem = self.problem
        self.t += 1
        gradient = problem.dim * (values[0] - values[1]) / (2 * problem.probe_radius) * self.u
        moved = self.center - 2 / (problem.mu * self.t) * gradient
        self.center = problem.shrunk_domain.project(moved)


def check_in_a_notebook(result):
    """Any result is short to print, small to show and flat as a table, and most can be drawn."""
    assert len(repr(result)) < 400
    assert "\n" not in repr(result)
    html = result._repr_html_()
    assert len(html) < 20_000
    assert "<style" not in html
    frame = result.to_frame()
    assert len(frame)
    for name, column in frame.items():
        cells = column.dropna().tolist()
        assert all(isinstance(cell, str | int | float) for cell in cells), name
        assert column.dtype.kind in "fib" or {*map(type, cells)} in ({str}, {bool}), name
    if result.command_name() not in ("list", "render"):
        assert not re.search(r"\bNone\b", html)
        assert result.plot().axes[0].has_data()
