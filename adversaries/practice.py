"""The practice games that an attack may play against a learner, before the games that count."""

from functools import cached_property
from typing import Any

import numpy as np

from bco_gym.adversaries.cues import fit_cues
from bco_gym.adversaries.foresight import PRACTICE_ROUNDS, foresee
from bco_gym.adversaries.sight import Sight
from bco_gym.adversaries.twin import Twin, follows_the_losses
from bco_gym.arrays import Array
from bco_gym.errors import InputError
from bco_gym.game.match import Match
from bco_gym.policies.views import LearnerView
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Learner

_KEPT = 16


class Practice:
    """Nothing is played until it is needed, and then once. No seed has a say in it."""

    def __init__(self, problem: Problem, learner: Learner[Any]) -> None:
        self.problem, self.learner = problem, learner
        self._regrets: dict[object, Array] = {}

    @cached_property
    def foresight(self) -> Sight:
        """The best of the ways to foresee a direction."""
        problem, learner = self.problem, self.learner
        lags = foresee(problem, learner)
        if lags.shared.any(axis=1).mean() > 0.9:  # It draws next to nothing.
            return Twin(learner) if follows_the_losses(problem, learner) else lags
        if learner.feedback != "two-point" or problem.dim == 1:
            return lags
        cues = fit_cues(problem, learner)
        telling = cues.share > max(cues.uneven, cues.plain_share, lags.share - lags.uneven) + 0.02
        return cues if telling else lags

    def regrets(self, name: object, adversary: Adversary, episodes: int) -> Array:
        """The hindsight regrets against an adversary that `name` stands for."""
        if name not in self._regrets:
            match = Match(self.problem, self.learner, adversary, 0, np.arange(episodes), "practice")
            match.play(min(self.problem.horizon, PRACTICE_ROUNDS))
            self._regrets[name] = match.game.ledger.regret("hindsight")
        return self._regrets[name]


_recent: list[Practice] = []


def practice_against(problem: Problem, learner: Learner[Any]) -> Practice:
    """One command pairs the same two many times, so the last few are kept."""
    if isinstance(learner, LearnerView):
        raise InputError(
            "This attack practises against the learner first, and an agent in the learner's seat "
            "cannot be played on its own. Choose another attack, or `stress` the trained agent."
        )
    for practice in _recent:
        if practice.problem is problem and practice.learner is learner:
            return practice
    _recent[:] = [Practice(problem, learner), *_recent[: _KEPT - 1]]
    return _recent[0]
