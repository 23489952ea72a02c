"""Tells a user's learner that it cannot do without μ."""

from dataclasses import replace
from typing import Any

import numpy as np

from bco_gym.agents.common import NeedsMu
from bco_gym.errors import PlayerError
from bco_gym.loading.check_game import CheckGame
from bco_gym.problem import Problem
from bco_gym.protocols import Learner


def check_plays_without_mu(problem: Problem, learner: Learner[Any]) -> None:
    """μ is to blame if a short play fails at μ = 0, and passes with a little curvature.

    NumPy is made to raise, as a projection could turn an infinite step into a legal point.
    """

    def failure(on: Problem) -> PlayerError | None:
        try:
            with np.errstate(divide="raise"):
                CheckGame.of(on, learner, on.family.steady_attack).match().play(min(on.horizon, 16))
        except PlayerError as error:
            return error
        return None

    if not problem.mu and (error := failure(problem)):
        mu = problem.lipschitz / (problem.family.condition * problem.domain.outer_radius)
        if not failure(replace(problem, mu=mu, lipschitz=2 * problem.lipschitz)):
            raise NeedsMu.because(
                f"{error}\nIt plays where μ > 0, so it seems to divide by problem.mu."
            )
