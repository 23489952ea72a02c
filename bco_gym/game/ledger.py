"""The ledger, which charges the learner for each round and keeps the game's accounts."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bco_gym.arrays import Array, Indices, repeat, take
from bco_gym.errors import unknown
from bco_gym.game.accounts import Account, Totals, account_named
from bco_gym.game.accounts.excess import Excess
from bco_gym.game.variation import Variation
from bco_gym.kernels import kernel
from bco_gym.losses import Loss, Tilt, Total
from bco_gym.problem import EXCESS, PerRegret, Problem, Regret


@dataclass(eq=False)
class Ledger(Totals):
    """Sums each round's charge less the comparator's loss, so a constant in the losses cancels."""

    carry: Array
    """What rounding has lost from `fixed`, to be put back in the next round."""
    comparator_loss: Array
    """L_t(z), levels included."""
    accounts: dict[Regret, Account]
    """One for each of the problem's `regrets`."""
    states: dict[Regret, Any]
    """The states of those accounts that need more than the totals."""

    @classmethod
    def empty(cls, problem: Problem, episodes: int) -> "Ledger":
        options = problem.extra_regrets
        named = (kind for kind in problem.regrets if kind != EXCESS)
        accounts = {kind: account_named(kind)(**options.get(kind, {})) for kind in named}
        accounts |= {EXCESS: Excess(problem.episode_bound)} if problem.episode_bound else {}
        variation = Variation(np.zeros(episodes)) if problem.keeps_variation else None
        started = {kind: account.start(problem, episodes) for kind, account in accounts.items()}
        states = {kind: state for kind, state in started.items() if state is not None}
        fixed, carry, at_z = (np.zeros(episodes) for _ in range(3))
        return cls(problem, fixed, None, variation, carry, at_z, accounts, states)

    def record(self, loss: Loss, values: Array) -> None:
        if self.total is None:
            self.total = loss.new_total(len(self.fixed))
        at_comparator = self.total.add(loss)
        _charge(self.fixed, self.carry, self.comparator_loss, values, at_comparator)
        if self.variation:
            assert isinstance(loss, Tilt)
            self.variation.add(loss)
        for kind in self.states:
            self.accounts[kind].record(self.states[kind], self, loss, values)

    @property
    def paid(self) -> Array:
        """A_t, the sum of the charges."""
        return self.fixed + self.comparator_loss

    def regret(self, kind: Regret) -> Array:
        return self._account(kind).regret(self.states.get(kind), self)

    def regrets(self) -> PerRegret[Array]:
        return PerRegret.of(self.regret, self.accounts)

    def rough_regrets(self) -> PerRegret[Array]:
        return PerRegret.of(self.rough, self.accounts)

    def rough(self, kind: Regret) -> Array:
        return self._account(kind).rough(self.states.get(kind), self)

    def snapshot(self, episodes: int) -> dict[Regret, Array]:
        """The first episodes' regrets so far, in those accounts that cannot recall them later.

        For an excess it has only the bound, as the regret that it comes from may be recalled.
        """
        kinds = [kind for kind, account in self.accounts.items() if not account.recalls]
        states = {kind: self.states[kind] for kind in kinds if kind in self.states}
        few = take(replace(self, accounts={}, states=states), np.arange(episodes))
        few.accounts = self.accounts
        return {
            kind: own.bounds(few)
            if isinstance(own := self.accounts[kind], Excess)
            else few.regret(kind)
            for kind in kinds
        }

    def course(self, kind: Regret, times: Indices, episodes: int) -> Array:
        return self._account(kind).course(self.states.get(kind), self, times, episodes)

    def running(self, kind: Regret) -> Array:
        """A stand-in for `regret` that is cheap enough for every round. It is 0 before round 1."""
        account = self._account(kind)
        if self.total is None:
            return np.zeros(len(self.fixed))
        return account.running(self.states.get(kind), self)

    def footprint(self) -> float:
        """After a round: the bytes by which one episode counts against the limit of a batch."""
        assert self.total is not None
        return self.total.footprint() + self.record_bytes() / 2  # Accounts may hold twice as much.

    def record_bytes(self) -> float:
        """What the accounts keep of one episode by the last round."""
        return sum(account.footprint(self.problem) for account in self.accounts.values())

    def _account(self, kind: Regret) -> Account:
        if kind not in self.accounts:
            raise unknown("regret in this game", kind, self.accounts)
        return self.accounts[kind]


def pseudo_regret(total: Total, sizes: Array, fixed: Array) -> tuple[float, float | None]:
    """E[A_T] - min E[L_T] and its standard error, from groups of episodes.

    `total` and `fixed` hold each group's means, and `sizes` its number of episodes.
    """
    shares = sizes / sizes.sum()
    regrets = _against_the_best_point(total, shares, fixed)
    mean = float((shares * regrets).sum())
    if len(sizes) < 2:
        return mean, None
    return mean, float(np.sqrt((shares * (regrets - mean) ** 2).sum() / (len(sizes) - 1)))


def held_out_pseudo_regret(total: Total, sizes: Array, fixed: Array) -> float | None:
    """The same, where each half of the groups is judged against the other half's best point.

    A point that is fitted to the very episodes that it judges gains from their luck, so
    `pseudo_regret` reads high on average. This reads low, and the truth lies between the two.
    """
    if len(sizes) < 2:
        return None
    even, regrets = np.arange(len(sizes)) % 2 == 0, np.empty(len(sizes))
    for half in (even, ~even):
        others = sizes * ~half
        regrets[half] = _against_the_best_point(total, others / others.sum(), fixed)[half]
    return float((sizes * regrets).sum() / sizes.sum())


def _against_the_best_point(total: Total, shares: Array, fixed: Array) -> Array:
    """Each group's regret against the point that is best for this mixture of the groups."""
    best = best_for_the_mean(total, shares, fixed)
    assert best is not None  # The groups had a mean, so any mixture of them has one.
    return fixed + total.gain(repeat(best, len(shares)))


def best_for_the_mean(total: Total, shares: Array, fixed: Array) -> Array | None:
    """The minimiser of a mixture of the totals, unless they have no short sum."""
    if (summary := total.summary()) is None:
        return None
    overall = total.from_summary(total.problem, (shares[:, None] * summary).sum(axis=0)[None])
    if overall is None:
        return None
    points, _ = overall.minimise(np.array([(shares * fixed).sum()]))
    return np.asarray(points[0])


@kernel
def _charge(
    fixed: Array, carry: Array, comparator_loss: Array, values: Array, at_comparator: Array
) -> None:
    """Add the mean of each episode's values, less the comparator's, by Kahan's summation."""
    episodes, queries = values.shape
    for k in range(queries):
        share = 1 / queries
        for i in range(episodes):
            carry[i] += share * (values[i, k] - at_comparator[i])
    for i in range(episodes):
        updated = fixed[i] + carry[i]
        carry[i] -= updated - fixed[i]
        fixed[i] = updated
    for i in range(episodes):
        comparator_loss[i] += at_comparator[i]
