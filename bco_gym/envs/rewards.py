"""What an agent's return is: the regret itself, or a measure of its tail."""

from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import Array
from bco_gym.errors import InputError, one_of, real

REWARDS = ("regret", "exceeds", "excess")


@dataclass(frozen=True)
class Reward:
    kind: str = "regret"
    threshold: float | None = None

    def __post_init__(self) -> None:
        one_of("reward", self.kind, REWARDS)
        if self.threshold is None and self.of_the_tail:
            raise InputError(f'reward="{self.kind}" needs threshold=, the regret to be passed.')
        if self.threshold is not None:
            real("threshold", self.threshold)
            if not self.of_the_tail:
                raise InputError('threshold= goes with reward="exceeds" or reward="excess".')

    @property
    def of_the_tail(self) -> bool:
        """Such a reward comes whole in the last round, since regret can fall as well as rise."""
        return self.kind != "regret"

    def at_the_end(self, regrets: Array) -> Array:
        assert self.threshold is not None
        if self.kind == "exceeds":
            return (regrets > self.threshold).astype(np.float64)
        return np.maximum(regrets - self.threshold, 0.0)
