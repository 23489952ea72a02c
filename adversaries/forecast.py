from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bco_gym.adversaries.phases import Phases, Playbook
from bco_gym.practice.fits import practice_against
from bco_gym.problem import Problem
from bco_gym.protocols import Attack, Learner

_BENDS = (0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1.0, 1.2)


@dataclass(frozen=True)
class Forecast(Attack):
    """Learns to foresee the learner's next direction from its past queries, and hides from it.
    Where nothing can be foreseen, it pushes along the direction that did most harm in practice.

    For an aim w and a forecast M of u·uᵀ, it tilts along w - λ·d·M·w. That adds most along w for a
    given slope that the learner measures. Practice games give M, and pick w and λ.
    """

    def against(self, problem: Problem, learner: Learner[Any]) -> Playbook:
        self.check_fits(problem)
        practice = practice_against(problem, learner)
        # Against directions that lie on the axes, only an aim between the axes works.
        diagonal = Phases(aim=(1.0,) * problem.dim, push=(-1, -1))
        if not practice.predictor.explained:
            return Playbook([diagonal], name="forecast")
        oblique = Phases(aim=tuple(np.cos(np.arange(problem.dim) ** 2)), push=(1, 1))
        unbent = diagonal, oblique, Phases(push=(1, 1)), Phases(diagonal.aim, chase=(1, 1))
        scripts = [replace(script, bend=bend) for script in unbent for bend in _BENDS]
        best = practice.best_forecast_script(Playbook(scripts, practice.predictor), len(scripts))
        return Playbook([scripts[best]], practice.predictor, "forecast").against(problem, learner)
