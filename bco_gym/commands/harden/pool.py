"""The attacks that self-play has found so far, and how any values of the options fare on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import geometric_mean
from typing import Any

from bco_gym.commands.harden.attacking import attack
from bco_gym.commands.harden.options import Plan, Values
from bco_gym.errors import InputError
from bco_gym.loading.players import Loaded
from bco_gym.loading.preparing import prepared
from bco_gym.protocols import Learner
from bco_gym.runs.jobs import Job
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.runner import Runner, or_error
from bco_gym.sweeps.entries import TUNED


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
    _ready: dict[tuple[Values, int], Loaded[Learner[Any]]] = field(default_factory=dict)

    def grow(self, values: Values) -> None:
        """Tune attacks against these values, and keep the policy and the worst attack of all."""
        plan, sweep = self.plan, self.plan.practice
        cases = or_error(
            lambda: attack(plan.entries(values), sweep, plan.options.delta, self.runner)
        )
        if isinstance(cases, InputError):
            self.failures[values] = cases
            return
        for place, case in enumerate(cases):
            if case.error:
                self.failures[values] = case.error
                continue
            worst = max(case.screened, key=lambda outcome: plan.score(outcome[sweep.regret]))
            for job in (o.job for o in case.screened if o is worst or _is_tuned(o)):
                screening = replace(job, purpose="screen")
                self.found.setdefault((place, job.adversary.identity), screening)

    def scores(self, label: str, candidates: Sequence[Values]) -> list[float]:
        """Each one's worst case so far. It is infinite for values at which the learner fails."""
        jobs = []
        for values in dict.fromkeys(candidates):
            own = self.failures.get(values) or or_error(partial(self._jobs, values))
            if isinstance(own, InputError):
                self.failures[values] = own
            else:
                jobs += [(values, place, job) for place, job in own]
        worst = {values: [-math.inf] * len(self.plan.before) for values in candidates}
        outcomes = self.runner.attempt(label, [job for *_, job in jobs])
        for (values, place, _), outcome in zip(jobs, outcomes, strict=True):
            if isinstance(outcome, InputError):
                self.failures.setdefault(values, outcome)
            else:
                score = self.plan.score(outcome[self.plan.practice.regret])
                worst[values][place] = max(worst[values][place], score)
        return [math.inf if v in self.failures else overall(worst[v]) for v in candidates]

    def _jobs(self, values: Values) -> list[tuple[int, Job]]:
        for place, entry in enumerate(self.plan.before):
            if (values, place) not in self._ready:
                learner, vectorise = self.plan.learner(values), self.plan.practice.vectorise
                self._ready[values, place] = prepared(learner, entry.problem, vectorise)
        return [
            (place, replace(job, learner=self._ready[values, place]))
            for (place, _), job in self.found.items()
        ]


def _is_tuned(outcome: Outcome) -> bool:
    return outcome.job.adversary.label == TUNED
