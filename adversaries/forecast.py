from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bco_gym.adversaries.phases import Phases, Playbook
from bco_gym.adversaries.practice import Practice, practice_against
from bco_gym.losses import Loss
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Learner, Situation
from bco_gym.streams import Stream

_BENDS = (0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1.0, 1.2)


@dataclass(frozen=True)
class Forecast(Adversary):
    """Learns to foresee the learner's next direction from its past queries, and hides from it.

    For an aim w and a forecast M of u·uᵀ, it tilts along w - λ·d·M·w. That adds most along w for a
    given slope that the learner measures. Practice games give M, and pick w and λ.
    """

    def against(self, problem: Problem, learner: Learner[Any]) -> Adversary:
        self.check_fits(problem)
        return Practised(practice_against(problem, learner))

    def choose(self, state: None, situation: Situation, stream: Stream) -> Loss:
        raise NotImplementedError("`against` gives the adversary that plays.")


class Practised(Playbook):
    def __init__(self, practice: Practice) -> None:
        self.practice: Practice = practice

    @property
    def name(self) -> str:
        return "forecast"

    @cached_property
    def scripts(self) -> list[Phases]:  # type: ignore[override]
        """The best in practice. Against directions on the axes, only an aim between them works."""
        practice, dim = self.practice, self.practice.problem.dim
        diagonal = Phases(aim=(1.0,) * dim, push=(-1, -1))
        if not practice.foresight:
            return [diagonal]
        oblique = Phases(aim=tuple(np.cos(np.arange(dim) ** 2)), push=(1, 1))
        plain = diagonal, oblique, Phases(push=(1, 1)), Phases(diagonal.aim, chase=(1, 1))
        scripts = [Phases(s.aim, s.push, s.chase, bend=bend) for s in plain for bend in _BENDS]
        regrets = practice.regrets("forecast", Playbook(scripts, practice), 4 * len(scripts))
        return [scripts[regrets.reshape(-1, len(scripts)).mean(axis=0).argmax()]]
