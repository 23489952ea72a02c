"""The policies that the search trains, as vectors of weights.

A vector holds a linear map from observations to actions, row by row, with a last row for the
constant. Its last entry is the share of the shipped attack `learned` that the map is added to.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from bco_gym.adversaries.learned import Learned
from bco_gym.adversaries.policy import PolicyAdversary
from bco_gym.arrays import Array
from bco_gym.moves.adversary import allows_moves
from bco_gym.moves.language import SIGNALS, Move
from bco_gym.policies.saved import Network, Policy
from bco_gym.policies.views import ADVERSARY_VIEWS
from bco_gym.policies.views.base import clock
from bco_gym.policies.views.full import ACTIONS, REACH, FullView, move_of
from bco_gym.policies.views.invariant import FEATURES
from bco_gym.prediction import DirectionPredictor
from bco_gym.problem import Problem, Regret

_TIME, _LOG_TIME, _CONSTANT = 0, 6, -1
"""Rows of the map."""
_SEEN = FEATURES + [*SIGNALS].index("radius")
"""So many of the view's observations are read."""
_STEERED = ("center", "leader", "chase", "aim", "step", "drift", "last_tilt", "turn")
"""The actions that may depend on all of those."""
_LEANED = ("mean_tilt", "query", "corner", "blind_axis", "size", "bend_last")
"""The actions that get only a constant. Levels and shapes are left to the programs."""


@dataclass(frozen=True)
class LinearPolicies:
    view: str
    inputs: int
    outputs: int
    predictor: DirectionPredictor | None
    each: int = 1
    """As a line-up: the episodes of each policy, which a batch needs to be equal."""

    @classmethod
    def of(cls, problem: Problem, predictor: DirectionPredictor | None) -> "LinearPolicies":
        """A table's own view knows its rows, and a user's own family may allow no other."""
        views = problem.family.views
        full = allows_moves(problem) and not problem.family.table
        view = "full" if full else "steering" if "steering" in views else views[0]
        inputs, outputs = ADVERSARY_VIEWS[view].sizes(problem)
        return cls(view, min(inputs, _SEEN), outputs, predictor if full else None)

    def line_up(self, each: int) -> "LinearPolicies":
        return replace(self, each=each)

    def __call__(self, candidates: Sequence[Array], counts: Sequence[int]) -> PolicyAdversary:
        return PolicyAdversary(self.policy(np.array(candidates)))

    def policy(self, weights: Array) -> Policy:
        """With a variant for each row of weights."""
        shares = weights[:, -1:, None]
        kept = [
            replace(network, layers=(*network.layers[:-1], shares * network.layers[-1]))
            for network in _shipped(self.view)
        ]
        layer = weights[:, :-1].reshape(len(weights), -1, self.outputs)
        # The rows and columns that hold only zeros are cut off, since they would cost time.
        read = max(np.flatnonzero(layer[:, :-1].any(axis=(0, 2))), default=0) + 1
        written = max(np.flatnonzero(layer.any(axis=(0, 1))), default=0) + 1
        added = Network((np.ascontiguousarray(layer[:, [*range(read), _CONSTANT], :written]),))
        data = FullView(None, self.predictor).data() if self.view == "full" else {}
        return Policy("adversary", self.view, (*kept, added), data)

    def usual(self, kind: Regret) -> Array:
        """`greedy` for fixed regret, and `learned` for any other."""
        weights = np.zeros((self.inputs + 1) * self.outputs + 1)
        if kind == "fixed" and _shipped(self.view):
            self._map(weights)[_CONSTANT, ACTIONS.index("center")] = 0.5
        else:
            weights[-1] = 1.0
        return weights

    def usual_name(self, weights: Array, problem: Problem) -> str | None:
        """The named attack that these weights play, up to rounding, if they are still `usual`."""
        if self.view != "full" or problem.family.extra_actions:  # The named ones may shape a loss.
            return None
        names: dict[Regret, str] = {"fixed": "greedy", "hindsight": "learned"}
        same = (name for kind, name in names.items() if np.array_equal(weights, self.usual(kind)))
        return next(same, None)

    def spreads(self, wide: bool) -> Array:
        """Of the first steps in each weight. A `wide` map reads more than the clocks."""
        spreads = np.full((self.inputs + 1) * self.outputs + 1, 0.2 * bool(_shipped(self.view)))
        layer = self._map(spreads)
        if self.view != "full":
            layer[:] = 0.1 if _shipped(self.view) else 0.3
            return spreads
        steered, leaned = ([ACTIONS.index(name) for name in n] for n in (_STEERED, _LEANED))
        layer[:] = 0
        layer[:, steered] = 0.05 * wide
        layer[_CONSTANT, leaned + [ACTIONS.index("bend_next")] * bool(self.predictor)] = 0.04
        layer[np.ix_([_TIME, _LOG_TIME, _CONSTANT], steered)] = 0.08
        layer[:, :2] *= REACH  # The view scales all other directions up by that.
        return spreads

    def leap(self, start: Array, wide: bool, rng: np.random.Generator) -> Array:
        """One or two actions get a large weight. It is steady, changes sign, or follows a
        signal."""
        weights = start.copy()
        layer, free = self._map(weights), self._map(self.spreads(wide)) > 0
        for action in rng.choice(np.flatnonzero(free[_TIME]), rng.integers(1, 3)):
            size = rng.choice((-1, 1)) * 10 ** rng.uniform(-1, 0.3)
            if wide and rng.random() < 0.4:
                layer[rng.choice(np.flatnonzero(free[:, action])), action] += size
            elif rng.random() < 1 / 3:
                layer[_CONSTANT, action] += size / 2
            else:
                layer[_TIME, action] += size
                layer[_CONSTANT, action] -= size * rng.random()
        return weights

    def move(self, weights: Array, problem: Problem, t: int, rng: np.random.Generator) -> Move:
        """Roughly what the policy does in round t, going by its clocks alone."""
        rows = self._map(weights)[[_TIME, _LOG_TIME, _CONSTANT]]
        actions = np.array([*clock(problem, t), 1]) @ rows
        actions[ACTIONS.index("chase")] += weights[-1] * rng.random() / REACH  # For `learned`.
        return move_of(actions)

    def _map(self, weights: Array) -> Array:
        return weights[:-1].reshape(self.inputs + 1, self.outputs)


@cache
def _shipped(view: str) -> tuple[Network, ...]:
    """The networks of `learned`, if this view begins with the one that they were trained in."""
    networks: tuple[Network, ...] = Learned().actor.policy.networks
    return networks if view in ("full", "steering") else ()
