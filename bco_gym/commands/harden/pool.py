"""The attacks that self-play has found so far, and how any values of the options fare on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import geometric_mean

from bco_gym.commands.harden.options import Plan, Values
from bco_gym.errors import InputError
from bco_gym.runs.failures import or_error
from bco_gym.runs.jobs import Job
from bco_gym.runs.runner import Runner

_KEPT = 3
"""Of a cycle's attacks, the worst for the learner. A slow learner keeps just one."""

Meeting = tuple[Values, int, str]
"""A candidate, a problem's place, and an attack's identity."""


def overall(worst: Sequence[float]) -> float:
    """One figure for several problems. One without regret counts as having next to none."""
    return worst[0] if len(worst) == 1 else geometric_mean(max(each, 1e-9) for each in worst)


@dataclass
class Pool:
    plan: Plan
    runner: Runner
    found: dict[tuple[int, str], Job] = field(default_factory=dict)
    """By the problem's place and the attack's identity. Every candidate plays these episodes."""
    failures: dict[Values, InputError] = field(default_factory=dict)
    _played: dict[Meeting, float] = field(default_factory=dict)

    def grow(self, values: Values) -> None:
        """Tune attacks against these values, and keep the worst of them and of the usual ones."""
        if error := or_error(partial(self._attack, values)):
            self.failures[values] = error

    def scores(self, label: str, candidates: Sequence[Values]) -> list[float]:
        """Each one's worst case so far. It is infinite for values at which the learner fails."""
        due: dict[Meeting, Job] = {}
        for values in dict.fromkeys(v for v in candidates if v not in self.failures):
            jobs = or_error(partial(self._unplayed, values))
            if isinstance(jobs, InputError):
                self.failures[values] = jobs
            else:
                due |= jobs
        for key, outcome in zip(due, self.runner.attempt(label, [*due.values()]), strict=True):
            if isinstance(outcome, InputError):
                self.failures.setdefault(key[0], outcome)
            else:
                self._played[key] = self.plan.score(outcome)
        return [math.inf if v in self.failures else self._worst(v) for v in candidates]

    def _attack(self, values: Values) -> None:
        plan, entries = self.plan, self.plan.entries(values)
        kept = 1 if plan.slow else _KEPT
        if plan.slow and plan.practice.tune_rounds and self.found:  # It met the usual ones once.
            entries = [replace(entry, attacks=()) for entry in entries]
        for place, jobs in enumerate(plan.practice.screenings(entries, self.runner)):
            outcomes = self.runner.play("Screening the attacks", jobs)
            for outcome in sorted(outcomes, key=plan.score, reverse=True)[:kept]:
                self.found.setdefault((place, outcome.job.adversary.identity), outcome.job)
            for outcome in outcomes:
                self._played[values, place, outcome.job.adversary.identity] = plan.score(outcome)

    def _unplayed(self, values: Values) -> dict[Meeting, Job]:
        due: dict[Meeting, Job] = {}
        seated, learner = {}, self.plan.learner(values)
        for (place, attack), job in self.found.items():
            if (values, place, attack) not in self._played:
                if place not in seated:
                    seated[place] = self.plan.practice.seated(replace(job, learner=learner)).learner
                due[values, place, attack] = replace(job, learner=seated[place])
        return due

    def _worst(self, values: Values) -> float:
        worst = [-math.inf] * len(self.plan.before)
        for place, attack in self.found:
            worst[place] = max(worst[place], self._played[values, place, attack])
        return overall(worst)
