from pathlib import Path

from bco_gym.adversaries.policy import PolicyAdversary
from bco_gym.errors import one_of
from bco_gym.policies.saved import Policy

SHIPPED = Path(__file__).parent / "shipped"


class Learned(PolicyAdversary):
    """A shipped policy, trained against Algorithm 1 for the hindsight regret's `mean` or `tail`."""

    def __init__(self, objective: str = "mean") -> None:
        folder = SHIPPED / one_of("objective", objective, ("mean", "tail"))
        super().__init__(Policy.load(folder, "adversary"))
