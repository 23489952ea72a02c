from dataclasses import dataclass

from bco_gym.arrays import Array
from bco_gym.game.accounts.base import Account, Totals


@dataclass(frozen=True)
class Hindsight(Account):
    """A_T - min L_T, against the point of K that is best for the episode's own losses."""

    def regret(self, state: None, totals: Totals) -> Array:
        _, regrets = totals.best_point()
        return regrets

    def running(self, state: None, totals: Totals) -> Array:
        """It needs no solver, and is exact for plain tilts."""
        assert totals.total is not None
        return totals.fixed + totals.total.leader_gain()
