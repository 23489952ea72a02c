from dataclasses import replace

from bco_gym.adversaries.learned import SHIPPED
from bco_gym.adversaries.policy import PolicyAdversary, State
from bco_gym.losses import Loss
from bco_gym.policies.actor import Actor
from bco_gym.policies.saved import Policy
from bco_gym.policies.views.gambling import GamblingView
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import Situation
from bco_gym.streams import Stream

LONG_HORIZON = 2048
"""Past it, the policy's first network does as well alone, in a quarter of the time."""


class Gambler(PolicyAdversary):
    """A shipped policy that gives up its mean for the (1 - δ)-quantile of the `regret`.

    It gambles until safe play would take it past the `target`. `par` is the regret that safe play
    ends with. Both have defaults that suit Algorithm 1.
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

    def fingerprint(self) -> object:
        return self.aimed, super().fingerprint()

    def start(self, problem: Problem, stream: Stream) -> State:
        return State(self.aimed, self.aimed.sizes(problem)[1], self.aimed.start(problem, stream))

    def choose(self, state: State, situation: Situation, stream: Stream) -> Loss:
        actor = self.plain if situation.problem.horizon > LONG_HORIZON else self.actor
        observed = self.aimed.look(state.memory, situation)
        return self.aimed.loss(state.memory, observed, actor(observed.features, state.width))
