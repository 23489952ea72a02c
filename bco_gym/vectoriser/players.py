"""Short-form players that play a whole batch, behind the batched protocols."""

from typing import Any

import numpy as np

from bco_gym.arrays import Array
from bco_gym.losses import Loss, Rows, Tilt
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Learner, Points, Probe, Situation, queries_per_round
from bco_gym.streams import Stream
from bco_gym.vectoriser.herd import REVIEW_EVERY, Herd
from bco_gym.vectoriser.moves import Move, Seat
from bco_gym.vectoriser.past import Reach

State = Any


class Vectorised:
    short_form = True
    herd = Herd
    least_batch = 8
    """Smaller batches are quicker as plain objects. So a replay is always the plain object's."""
    plain: Any
    reach: Reach
    role: str

    @property
    def name(self) -> str:
        return str(self.plain.name)

    def start(self, problem: Problem, stream: Stream) -> Any:
        if len(stream) < self.least_batch:
            return self.plain.start(problem, stream)
        empty = self.plain.start(problem, stream.take(np.arange(0)))
        return self.herd(empty, self.plain.factory, problem, stream, self.reach)


class VectorisedLearner(Vectorised, Learner[State]):
    plain: Learner[Any]
    role = "learner"

    def __init__(self, plain: Any) -> None:
        self.plain, self.feedback = plain, plain.feedback

    def center(self, state: State, t: int) -> Array:
        if not isinstance(state, Herd):
            return self.plain.center(state, t)
        shape, stored = (state.size, state.problem.dim), state.stored("center")
        if stored is not None and stored.shape == shape and t % REVIEW_EVERY:
            return np.array(stored, float, order="F")
        centers: Array = state.play(Move(t, _center, (), np.empty(shape[::-1])))
        return centers.T

    def probe(self, state: State, t: int, stream: Stream) -> Probe:
        if not isinstance(state, Herd):
            return self.plain.probe(state, t, stream)
        if self.feedback == "gradient":
            return Points([self.center(state, t)])
        dim = state.problem.dim
        queries = np.empty((queries_per_round(self.feedback, dim), dim, state.size))
        return Points([query.T for query in state.play(Move(t, _ask, (), queries))])

    def update(self, state: State, t: int, probe: Probe, values: Array) -> State:
        if not isinstance(state, Herd):
            return self.plain.update(state, t, probe, values)
        state.play(Move(t, _tell, (values,)))
        state.review(t)
        return state


class VectorisedAdversary(Vectorised, Adversary):
    plain: Adversary
    role = "adversary"
    plays_rows = None

    def __init__(self, plain: Any) -> None:
        self.plain = plain

    def choose(self, state: State, situation: Situation, stream: Stream) -> Loss:
        if not isinstance(state, Herd):
            return self.plain.choose(state, situation, stream)
        problem, t = state.problem, situation.t
        move = Move(t, lambda seat, x: seat[0].choose(t, x), (situation.center,))
        if problem.family.table is not None:
            move.answers = np.empty(state.size, np.int64)
            return Rows(problem, state.play(move))
        move.answers = np.empty((problem.dim, state.size))
        return Tilt(problem, state.play(move).T)

    def observe(self, state: State, t: int, probe: Probe, values: Array) -> None:
        if not isinstance(state, Herd):
            return self.plain.observe(state, t, probe, values)
        if hasattr(state.any_member(), "observe"):
            state.play(Move(t, _observe, (np.stack(probe.points, axis=1), values)))
        return state.review(t)


def _center(seat: Seat) -> Any:
    return seat[0].center


def _ask(seat: Seat) -> Any:
    return seat[0].ask()


def _tell(seat: Seat, values: Any) -> None:
    seat[0].tell(values)


def _observe(seat: Seat, queries: Any, values: Any) -> None:
    seat[0].observe(queries, values)
