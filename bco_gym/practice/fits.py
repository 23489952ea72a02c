"""What each attack asks of its practice games."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.arrays import along
from bco_gym.domains.ball import Ball
from bco_gym.errors import InputError
from bco_gym.game.pilot import pilot
from bco_gym.policies.views.gambling import GamblingView
from bco_gym.practice import games
from bco_gym.practice.cues import fit_cues
from bco_gym.practice.lags import fit_lags
from bco_gym.prediction.base import DirectionPredictor
from bco_gym.prediction.lags import LagPredictor
from bco_gym.prediction.learner_copy import CopyPredictor
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import Adversary, Learner

_KEPT_PAIRS = 16
_CAUTION = 1 / 3
"""A gambler that does not know the learner's odds plays for this share of its usual stake."""


class Practice:
    """The fits to one learner on one problem. Each is made when it is first needed, and kept."""

    def __init__(self, problem: Problem, learner: Learner[Any]) -> None:
        self.problem, self.learner = problem, learner
        self._best_script: int | None = None

    @cached_property
    def predictor(self) -> DirectionPredictor:
        """Whichever kind of predictor suits the learner."""
        problem, learner = self.problem, self.learner
        lags = fit_lags(problem, learner)
        if _is_deterministic(lags):
            return CopyPredictor(learner=learner) if self._directions_follow_losses() else lags
        if learner.feedback != "two-point" or problem.dim == 1:
            return lags
        cues, by_last_direction = fit_cues(problem, learner)
        # Cues also pick up a fixed bias or a repeated direction, so they must explain more.
        by_lags = lags.explained - lags.explained_by_bias
        rival = max(cues.explained_by_bias, by_last_direction, by_lags)
        return cues if cues.explained > rival + 0.02 else lags

    def best_forecast_script(self, playbook: Adversary, scripts: int) -> int:
        """Which of `forecast`'s scripts forces the most hindsight regret, in four episodes each."""
        if self._best_script is None:
            match = games.practice_match(self.problem, self.learner, playbook, 4 * scripts)
            match.play(min(self.problem.horizon, games.MOST_ROUNDS))
            regrets = match.game.ledger.regret("hindsight").reshape(-1, scripts)
            self._best_script = int(regrets.mean(axis=0).argmax())
        return self._best_script

    def _directions_follow_losses(self) -> bool:
        """Whether two episodes take different directions where their losses differ."""
        opponent = games.Oblivious(games.random_tilts)
        match = games.practice_match(self.problem, self.learner, opponent, 2)
        for played in games.watch(match, min(self.problem.horizon, 200)):
            first, second = along(played.offsets, 1.0)
            if abs(first @ second) < 1 - 1e-6:
                return True
        return False


def _is_deterministic(lags: LagPredictor) -> bool:
    """Whether, on equal losses, all episodes took the same direction in nearly every round."""
    return bool(lags.common_directions.any(axis=1).mean() > 0.9)


_recent: list[Practice] = []


def practice_against(problem: Problem, learner: Learner[Any]) -> Practice:
    """One command pairs the same problem and learner many times, so the last few are kept."""
    if not learner.plays_alone:
        raise InputError(
            "This attack practises against the learner first, and an agent in the learner's seat "
            "cannot be played on its own. Choose another attack, or `stress` the trained agent."
        )
    for practice in _recent:
        if practice.problem is problem and practice.learner is learner:
            return practice
    _recent[:] = [Practice(problem, learner), *_recent[: _KEPT_PAIRS - 1]]
    return _recent[0]


def fit_predictor(problem: Problem, learner: Learner[Any]) -> DirectionPredictor:
    """The predictor that explains most of this learner's directions in practice games."""
    return practice_against(problem, learner).predictor


def fit_gamble(
    problem: Problem, learner: Learner[Any], given: GamblingView, safe_attack: Adversary
) -> tuple[float, float | None]:
    """A gambler's target and par, where they were not `given`. A par of None is the formula's."""
    formula_holds = learner == OgdTwoPoint() and isinstance(problem.domain, Ball)
    # An agent in the learner's seat cannot be played on its own, so the formula has to do.
    if given.par is not None or formula_holds or not learner.plays_alone:
        return given.aim(problem).target, given.par
    par = measure_par(problem, learner, safe_attack, given.regret)
    target = replace(given, par=par).aim(problem).target
    if given.target is None:
        target = par + _CAUTION * (target - par)
    return target, par


def measure_par(
    problem: Problem, learner: Learner[Any], safe_attack: Adversary, regret: Regret
) -> float:
    """The mean regret that safe play forces from this learner."""
    episodes = par_episodes(problem, learner)
    return float(pilot(problem, learner, safe_attack, regret, episodes).mean())


def par_episodes(problem: Problem, learner: Learner[Any]) -> int:
    """Budgets elsewhere may change. This count may not, so it has a rule of its own."""
    return 64 if problem.family.cost == 1 and learner.batched else 8
