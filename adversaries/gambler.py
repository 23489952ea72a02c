from bco_gym.adversaries.learned import SHIPPED
from bco_gym.adversaries.policy import PolicyAdversary, State
from bco_gym.policies.saved import Policy
from bco_gym.policies.views.gambling import GamblingView
from bco_gym.problem import Problem, Regret
from bco_gym.streams import Stream


class Gambler(PolicyAdversary):
    """A shipped policy that gives up its mean for the (1 - δ)-quantile of the `regret`.

    It gambles until safe play would take it past the `target`. `par` is the regret that safe play
    ends with. Both have defaults that suit Algorithm 1, and `stress` fits them to its learner.
    """

    def __init__(
        self,
        regret: Regret = "hindsight",
        delta: float = 0.01,
        target: float | None = None,
        par: float | None = None,
    ) -> None:
        self.aimed = GamblingView(regret, delta, target, par)
        super().__init__(Policy.load(SHIPPED / "gambler" / regret, "adversary"))

    def fingerprint(self) -> object:
        return self.aimed, super().fingerprint()

    def start(self, problem: Problem, stream: Stream) -> State:
        return State(self.aimed, self.aimed.sizes(problem)[1], self.aimed.start(problem, stream))
