"""The regret accounts."""

from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import Array
from bco_gym.kernels import kernel
from bco_gym.losses import Loss, Total
from bco_gym.problem import Regret


@dataclass(eq=False)
class Ledger:
    """Sums each round's charge less the comparator's loss, so a constant in the losses cancels."""

    fixed: Array
    """A_t - L_t(z) for each episode."""
    carry: Array
    """What rounding has lost from `fixed`, to be put back in the next round."""
    total: Total | None = None

    @classmethod
    def empty(cls, episodes: int) -> "Ledger":
        return cls(np.zeros(episodes), np.zeros(episodes))

    def record(self, loss: Loss, values: Array) -> None:
        if self.total is None:
            self.total = loss.new_total(len(self.fixed))
        _charge(self.fixed, self.carry, values, self.total.add(loss))

    def best_point(self) -> tuple[Array, Array]:
        """The minimiser over K of the losses so far, and the regret against it."""
        assert self.total is not None
        points, gain = self.total.minimise(self.fixed)
        return points, self.fixed + gain

    def regret(self, kind: Regret) -> Array:
        return self.fixed.copy() if kind == "fixed" else self.best_point()[1]

    def running(self, kind: Regret) -> Array:
        """A stand-in for `regret` that is cheap enough for every round. Exact for plain tilts."""
        if kind == "fixed" or self.total is None:
            return self.fixed.copy()
        return self.fixed + self.total.leader_gain()


def pseudo_regret(total: Total, sizes: Array, fixed: Array) -> tuple[float, float | None]:
    """E[A_T] - min E[L_T] and its standard error, from groups of episodes.

    `total` and `fixed` hold each group's means, and `sizes` its number of episodes.
    """
    shares = sizes / sizes.sum()
    summary = total.summary()
    assert summary is not None
    pooled = total.from_summary(total.problem, (shares[:, None] * summary).sum(axis=0)[None])
    best, _ = pooled.minimise(np.array([(shares * fixed).sum()]))
    regrets = fixed + total.gain(np.asfortranarray(np.repeat(best, len(sizes), axis=0)))
    mean = float((shares * regrets).sum())
    if len(sizes) < 2:
        return mean, None
    return mean, float(np.sqrt((shares * (regrets - mean) ** 2).sum() / (len(sizes) - 1)))


@kernel
def _charge(fixed: Array, carry: Array, values: Array, at_comparator: Array) -> None:
    episodes, queries = values.shape
    for k in range(queries):
        share = 1 / queries
        for i in range(episodes):
            carry[i] += share * (values[i, k] - at_comparator[i])
    for i in range(episodes):
        updated = fixed[i] + carry[i]
        carry[i] -= updated - fixed[i]
        fixed[i] = updated
