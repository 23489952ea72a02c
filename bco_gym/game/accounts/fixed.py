from dataclasses import dataclass

from bco_gym.arrays import Array
from bco_gym.game.accounts.base import Account, Totals


@dataclass(frozen=True)
class Fixed(Account):
    """A_T - L_T(z), against a comparator z that is chosen before play."""

    def regret(self, state: None, totals: Totals) -> Array:
        return totals.fixed.copy()
