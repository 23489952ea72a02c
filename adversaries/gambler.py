from dataclasses import replace
from typing import Any

from bco_gym.adversaries.greedy import Greedy
from bco_gym.adversaries.learned import SHIPPED, Learned
from bco_gym.adversaries.pilot import pilot
from bco_gym.adversaries.policy import PolicyAdversary, State
from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.domains.ball import Ball
from bco_gym.game.cost import is_quick
from bco_gym.policies.actor import Actor
from bco_gym.policies.saved import Policy
from bco_gym.policies.views import LearnerView
from bco_gym.policies.views.gambling import GamblingView
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import Learner
from bco_gym.streams import Stream

LONG_HORIZON = 2048
"""Past it, the policy's first network does as well alone, in a quarter of the time."""
_CAUTION = 1 / 3
"""The share of the usual stake to play for where the odds are unknown: a lost gamble is ruinous."""


class Gambler(PolicyAdversary):
    """A shipped policy that gives up its mean for the (1 - δ)-quantile of the `regret`.

    It gambles until safe play would take it past the `target`. `par` is the regret that safe play
    ends with, which by default comes from a formula or from a few pilot episodes.
    """

    def __init__(
        self,
        regret: Regret = "hindsight",
        delta: float = 0.01,
        target: float | None = None,
        par: float | None = None,
    ) -> None:
        self.aimed = GamblingView(regret, delta, target, par)
        policy = Policy.load(SHIPPED / "gambler" / regret, "adversary")
        self.plain = Actor(replace(policy, networks=policy.networks[:1]))
        super().__init__(policy)

    @property
    def aims_at_delta(self) -> bool:
        return self.aimed.target is None

    def against(self, problem: Problem, learner: Learner[Any]) -> "Gambler":
        self.check_fits(problem)
        aimed = self.aimed
        by_formula = learner == OgdTwoPoint() and isinstance(problem.domain, Ball)
        # An agent in the learner's seat is not there to practise on.
        if aimed.par is not None or by_formula or isinstance(learner, LearnerView):
            return self
        par = measure_par(problem, learner, aimed.regret)
        target = replace(aimed, par=par).aim(problem).target
        if aimed.target is None:
            target = par + _CAUTION * (target - par)
        return Gambler(aimed.regret, aimed.delta, target, par)

    def fingerprint(self) -> object:
        return self.aimed, super().fingerprint()

    def start(self, problem: Problem, stream: Stream) -> State:
        actor = self.plain if problem.horizon > LONG_HORIZON else self.actor
        acting = actor.start(problem, self.sizes(problem), len(stream))
        return State(self.aimed, self.aimed.start(problem, stream), acting)


def measure_par(problem: Problem, learner: Learner[Any], regret: Regret) -> float:
    """The mean regret that safe play forces from this learner, on episodes of its own."""
    safe = Greedy() if regret == "fixed" else Learned()
    episodes = 64 if is_quick(problem, learner) else 8
    return float(pilot(problem, learner, safe, regret, episodes).mean())


def can_gamble(problem: Problem) -> bool:
    family = problem.family
    return bool(problem.mu and family.general_attacks and "gambling" in family.views)


def gamblers(problem: Problem, regret: Regret, delta: float) -> list[str]:
    """The name of the one that aims at this quantile, if it can play the problem."""
    return [f"gambler,regret={regret},delta={delta!r},label=gambler"] if can_gamble(problem) else []
