"""One side of the self-play: a learner's worst case, under attacks that are made for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bco_gym.loading.players import Loaded, load_adversary
from bco_gym.loading.preparing import prepared
from bco_gym.protocols import Adversary
from bco_gym.runs.runner import Runner
from bco_gym.runs.worst import WorstCase
from bco_gym.sweeps.entries import Entry, distinct_players
from bco_gym.sweeps.sweep import Sweep
from bco_gym.training.evolution import Evolution
from bco_gym.training.scripts import tuned_scripts

_SCRIPTS_SHARE = 0.4
"""Of the rounds that a policy is tuned for."""


def attack(entries: Sequence[Entry], sweep: Sweep, delta: float, runner: Runner) -> list[WorstCase]:
    """Each entry meets its own attacks, a tuned policy and tuned scripts."""
    armed = [
        replace(e, attacks=distinct_players([*e.attacks, *_scripts(e, sweep, delta, runner)]))
        for e in entries
    ]
    return list(sweep.play(armed, runner).values())


def _scripts(entry: Entry, sweep: Sweep, delta: float, runner: Runner) -> list[Loaded[Adversary]]:
    """They find the flaws that show only on one axis or at one rhythm, as in `stress`."""
    problem, rounds = entry.problem, round(_SCRIPTS_SHARE * sweep.tune_rounds)
    if not (rounds and (problem.family.general_attacks or problem.family.table)):
        return []
    whose = f"{entry.setting.describe()} {entry.learner.identity} {sweep.seed}"

    def compute(pieces: Mapping[str, Callable[[], Any]], seconds: float) -> list[dict[str, Any]]:
        return runner.compute("", {f"{whose} {name}": pieces[name] for name in pieces}, seconds)

    learner = prepared(entry.learner, problem, sweep.vectorise).player
    search = Evolution(problem, learner, sweep.seed, compute, [sweep.regret], quiet=runner.quiet)
    scripts = tuned_scripts(search, rounds, delta, False, np.array([-np.inf]))
    return [load_adversary(str(script)) for script in scripts]
