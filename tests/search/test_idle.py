from pathlib import Path

import numpy as np
import pytest

from bco_gym.commands.stress.cases import idle_cases
from bco_gym.commands.stress.options import Plan, StressOptions
from bco_gym.runs.records import load_runs
from bco_gym.runs.runner import Runner
from bco_gym.runs.workers import Workers

HORIZON = 80


class WakesLate:
    """A short game would show nothing of it."""

    def __init__(self, problem, rng):
        self.tilt = problem.tilt_budget * np.eye(problem.dim)[0]

    def choose(self, t, x):
        return self.tilt * (t > 40)


def played(folder, **options):
    """The idle learner's worst figures, and the attacks that played the whole horizon."""
    plan = Plan.of(StressOptions(dim=2, horizon=HORIZON, episodes=32, vectorise=False, **options))
    cases = idle_cases(plan, Runner(Path(folder), Workers()))
    figures = [
        case.fresh[kind].mean() for kind, case in (*cases.judged.items(), *cases.mean.items())
    ]
    runs = load_runs(Path(folder)).values()
    return figures, {r.adversary.label for r in runs if r.identity["problem"]["horizon"] == HORIZON}


@pytest.mark.parametrize("domain", ["ball", "simplex"])
def test_a_short_game_spares_most_attacks_and_loses_no_regret(domain, monkeypatch):
    monkeypatch.setattr("bco_gym.search.idle.SHORT_HORIZON", 40)
    figures, attacks = played("short", domain=domain, adversary=WakesLate)
    monkeypatch.setattr("bco_gym.search.idle.has_one_pace", lambda problem: False)
    whole_figures, all_attacks = played("whole", domain=domain, adversary=WakesLate)
    assert figures == pytest.approx(whole_figures)
    assert len(attacks) < len(all_attacks) / 2
    assert any("WakesLate" in label for label in attacks)
