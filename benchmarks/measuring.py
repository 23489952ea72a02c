"""What the benchmarks share."""

import math
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import bco_gym
from bco_gym.game.match import Match
from bco_gym.loading.players import load_adversary, load_learner

EXAMPLES = Path(__file__).parent.parent / "examples"
TABLE = {"data": EXAMPLES / "breast-cancer.csv", "target": "diagnosis"}
_SCRATCH = tempfile.TemporaryDirectory()


def scratch():
    return tempfile.mkdtemp(dir=_SCRATCH.name)


def call(command, **options):
    return getattr(bco_gym, command)(**{"out": scratch(), "quiet": True} | options)


def match(episodes, learner="ogd-two-point", adversary="greedy", **options):
    players = load_learner(learner).player, load_adversary(adversary).player
    return Match(bco_gym.make_problem(**options), *players, 0, np.arange(episodes))


def seconds(*works, repeats=3, clock=time.perf_counter):
    """The least time of each. They take turns, so that a busy spell slows them all."""
    best = [math.inf] * len(works)
    for _ in range(repeats):
        for index, work in enumerate(works):
            began = clock()
            work()
            best[index] = min(best[index], clock() - began)
    return best


def row(work, measured, target, met):
    verdict = ("yes" if met else "**no**") if target else ""
    print(f"| {work} | {measured} | {target} | {verdict} |", flush=True)


def main(parts):
    """Run the parts that the command line names, or all of them, and print a Markdown table."""
    named = {part.__name__: part for part in parts}
    if unknown := set(sys.argv[1:]) - set(named):
        sys.exit(f"Unknown part {unknown.pop()}. Choose from: {', '.join(named)}.")
    print("| work | measured | target | met |\n|---|---|---|---|")
    for name in sys.argv[1:] or named:
        named[name]()
