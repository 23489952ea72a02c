"""The whole language of moves as a view: every move of a searched attack, and all that it sees."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bco_gym.arrays import Array, Indices, Mask, batch, repeat
from bco_gym.kernels import kernel
from bco_gym.losses import Loss
from bco_gym.losses.raised import level_unit
from bco_gym.moves.adversary import MoveAdversary, MoveState
from bco_gym.moves.language import DIRECTIONS, LEVELS, PARTS, SHAPES, SIGNALS, Move, Vocabulary
from bco_gym.moves.losses import BEND_LAST, BEND_NEXT, CONE, KINK, LEVEL, SIZE, STILL, LossMaker
from bco_gym.moves.observer import AIM, CENTER
from bco_gym.policies.saved import Policy
from bco_gym.policies.views.base import AdversaryView, Observation
from bco_gym.policies.views.invariant import FEATURES, describe
from bco_gym.prediction import DirectionPredictor, from_data
from bco_gym.problem import Problem
from bco_gym.protocols import Situation
from bco_gym.streams import Stream

ACTIONS = (*PARTS[:CONE], "shape", "tip")
"""`shape` is the kink where the problem's losses are kinks, and the cone elsewhere."""
REACH = 3.0
"""Lets any other direction outweigh the first two, which a starting policy may be using."""
BEND_REACH = 4.0
LEAST_LEVEL = 0.01
"""In units of GD. Levels are linear in the action up to about this size, and logarithmic beyond."""
_SCALES = np.array([signal.scale or 0.0 for signal in SIGNALS.values()])


class FullView(MoveAdversary, AdversaryView):
    """Its first observations and actions are the invariant view's, and an action of 0 adds nothing.

    So any policy for that view is a start for this one. `aim` is the attack's fixed vector, which
    is the first axis by default.
    """

    def __init__(
        self,
        aim: Sequence[float] | Array | None = None,
        predictor: DirectionPredictor | None = None,
        inputs: Mask | None = None,
        outputs: Mask | None = None,
    ) -> None:
        """`inputs` and `outputs` mark the entries that a policy uses, so the rest are skipped."""
        self.aim, self.predictor = None if aim is None else np.asarray(aim, float), predictor
        self.inputs = np.ones(FEATURES + len(SIGNALS), bool) if inputs is None else inputs
        self.outputs = np.ones(len(ACTIONS), bool) if outputs is None else outputs

    @classmethod
    def of(cls, policy: Policy) -> "FullView":
        """The view that was saved with a policy, which computes only what that policy uses."""
        inputs, outputs = np.zeros(FEATURES + len(SIGNALS), bool), np.zeros(len(ACTIONS), bool)
        for network in policy.networks:
            first, last = network.layers[0][:, :-1], network.layers[-1]
            inputs[: first.shape[1]] |= np.asarray(first.any(axis=(0, 2)))[: len(inputs)]
            outputs[: last.shape[2]] |= np.asarray(last.any(axis=(0, 1)))[: len(outputs)]
        return cls.from_data(policy.view_data, inputs, outputs)

    @classmethod
    def from_data(
        cls, data: Mapping[str, Any], inputs: Mask | None = None, outputs: Mask | None = None
    ) -> "FullView":
        predictor = {name: value for name, value in data.items() if name != "aim"}
        return cls(data.get("aim"), from_data(predictor) if predictor else None, inputs, outputs)

    def data(self) -> dict[str, Any]:
        """What a policy keeps of its view, so that it plays the same for good."""
        aim = {} if self.aim is None else {"aim": self.aim}
        return aim | (self.predictor.to_data() if self.predictor else {})

    def __repr__(self) -> str:
        return f"FullView(aim={None if self.aim is None else self.aim.tolist()})"

    def sizes(self, problem: Problem) -> tuple[int, int]:
        return FEATURES + len(SIGNALS), len(ACTIONS)

    def start(self, problem: Problem, stream: Stream) -> MoveState:
        parts = {"center", "leader", *np.array(ACTIONS)[self.outputs].tolist()}
        if "shape" in parts and (shape := shape_of(problem)):
            parts.add(shape)
        if problem.family.table:
            parts -= {*LEVELS, *SHAPES}
        signals = np.array([*SIGNALS])[self.inputs[FEATURES:]].tolist()
        vocabulary = Vocabulary.of(parts & set(PARTS), signals)
        aims = repeat(np.eye(1, problem.dim)[0] if self.aim is None else self.aim, len(stream))
        return MoveState(*self._parts(problem, stream, vocabulary, aims, np.zeros(len(stream))))

    def look(self, state: Any, situation: Situation) -> Observation:
        observer = state.observer
        observer.look(situation)
        total, first = observer.total(situation), observer.directions[:, :, CENTER]
        tilt_sum = total.tilt_sum if total else observer.tilt
        features, _ = describe(situation, observer.leader, first, tilt_sum)
        wanted = observer.setup.vocabulary.signal_mask
        return Observation(_squashed(features, observer.signals, wanted, _SCALES), situation)

    def loss(self, state: Any, observed: Observation, actions: Array) -> Loss:
        observer, situation = state.observer, observed.situation
        problem, vocabulary = situation.problem, observer.setup.vocabulary
        if situation.t == 1:  # A cone's tip stays where it first was.
            aims = observer.directions[:, :, AIM]
            state.maker = LossMaker.start(problem, state.maker.highest_level, aims, actions[:, -1])
        reach = level_reach(state.maker.highest_level / level_unit(problem))
        moves = _moves(actions, vocabulary.part_places, reach)
        loss: Loss = state.maker.play(observer, moves, situation.t)
        return loss


def move_of(actions: Array) -> Move:
    """The tilt that these actions ask for, as a program would write it."""
    parts = _moves(batch(np.clip(actions, -1, 1)[None]), np.arange(LEVEL), 0.0)
    return Move(*parts[0].tolist())


def actions_of(move: Move) -> Array:
    """The actions that ask for this move's tilt. Its weights must be within the view's reach."""
    actions = np.zeros(len(ACTIONS))
    actions[:LEVEL] = move[:LEVEL]
    actions[2 : len(DIRECTIONS)] /= REACH
    actions[BEND_LAST : BEND_NEXT + 1] /= BEND_REACH
    actions[SIZE] = 1 - math.sqrt(move.size)
    return actions


def signal_in(observations: Array, name: str) -> Array:
    """A signal's own value, from a batch of this view's observations."""
    shown, scale = observations[:, FEATURES + [*SIGNALS].index(name)], SIGNALS[name].scale
    return shown * scale / (1 - np.abs(shown)) if scale else shown


def shape_of(problem: Problem) -> str | None:
    """Hindsight has no solver for a cone that is tilted and unevenly curved."""
    if problem.smooth_only:
        return None
    if problem.family.extra_actions:
        return "kink"
    if problem.moving_regret:
        return None
    return "cone" if problem.family.condition == 1 else None


def level_reach(highest: float) -> float:
    """An action a gives the level ±LEAST_LEVEL·(exp(reach·|a|) - 1), which is `highest` at 1."""
    return math.log1p(highest / LEAST_LEVEL)


@kernel
def _squashed(features: Array, signals: Array, wanted: Mask, scales: Array) -> Array:
    episodes, known = features.shape
    seen = np.zeros((known + len(wanted), episodes))
    for k in range(known):
        for i in range(episodes):
            seen[k, i] = features[i, k]
    for k in range(len(wanted)):
        if wanted[k] and scales[k]:
            for i in range(episodes):
                seen[known + k, i] = signals[i, k] / (abs(signals[i, k]) + scales[k])
        elif wanted[k]:
            for i in range(episodes):
                seen[known + k, i] = min(max(signals[i, k], -1.0), 1.0)
    return seen.T


@kernel
def _moves(actions: Array, used: Indices, reach: float) -> Array:
    episodes = len(actions)
    moves = np.zeros((KINK + 1, episodes))
    moves[SIZE] = 1.0
    for k in used:
        if k < len(DIRECTIONS) or BEND_LAST <= k <= BEND_NEXT:
            factor = 1.0 if k < 2 else REACH if k < len(DIRECTIONS) else BEND_REACH
            for i in range(episodes):
                moves[k, i] = factor * actions[i, k]
        elif k == SIZE:
            for i in range(episodes):
                moves[k, i] = (1 - max(actions[i, k], 0.0)) ** 2
        elif LEVEL <= k < STILL:
            for i in range(episodes):
                size = LEAST_LEVEL * math.expm1(reach * abs(actions[i, k]))
                moves[k, i] = math.copysign(size, actions[i, k])
        else:  # Shares, which a negative action leaves at 0. A kink has the cone's entry.
            column = min(k, CONE)
            for i in range(episodes):
                moves[k, i] = max(actions[i, column], 0.0)
    return moves.T
