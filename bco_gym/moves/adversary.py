"""What every adversary in the language does, whether a program or a policy steers it."""

import copy
from dataclasses import dataclass
from typing import Any, Self

from bco_gym.arrays import Array, along, batch
from bco_gym.errors import InputError
from bco_gym.losses.raised import highest_level
from bco_gym.moves.language import Vocabulary
from bco_gym.moves.losses import LossMaker
from bco_gym.moves.observer import Observer, Setup
from bco_gym.prediction import DirectionPredictor
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Feedback, Learner, Probe
from bco_gym.streams import Stream


@dataclass(eq=False)
class MoveState:
    observer: Observer
    maker: LossMaker


class MoveAdversary(Adversary):
    predictor: DirectionPredictor | None = None
    """Without one, every direction of the next query counts as equally likely."""
    feedback: Feedback = "two-point"
    """The learner's, which limits the levels."""
    plays_rows: bool | None = None

    def against(self, problem: Problem, learner: Learner[Any]) -> Self:
        self.check_fits(problem)
        bound = copy.copy(self)
        bound.feedback = learner.feedback
        bound.predictor = self.predictor and self.predictor.against(problem, learner)
        # A score of vectors for each episode, which bounds a batch where d is very large.
        bound.round_bytes = 200 * problem.dim / problem.horizon
        bound.round_bytes += bound.predictor.round_bytes(problem) if bound.predictor else 0
        return bound

    def check_fits(self, problem: Problem) -> None:
        if not allows_moves(problem):
            raise InputError(
                "Programs and the view 'full' play any tilt, level or cone, and this family of "
                "losses does not allow those. Use one of its own attacks or views."
            )

    def observe(self, state: MoveState, t: int, probe: Probe, values: Array) -> None:
        assert state.maker.loss is not None
        state.observer.observe(t, state.maker.loss, probe, values)
        state.maker.loss = None

    def _parts(
        self, problem: Problem, stream: Stream, vocabulary: Vocabulary, aims: Array, tips: Array
    ) -> tuple[Observer, LossMaker]:
        if aims.shape[1] != problem.dim:
            raise InputError(f"This attack was made for d = {aims.shape[1]}, not {problem.dim}.")
        setup = Setup(vocabulary, stream, self.predictor if vocabulary.predicts else None)
        aims, highest = along(batch(aims), 1.0), highest_level(problem, self.feedback)
        return Observer.start(problem, setup, aims), LossMaker.start(problem, highest, aims, tips)


def allows_moves(problem: Problem) -> bool:
    """Whether the problem allows the language's moves. A user's own family of losses may not."""
    return bool(problem.family.general_attacks or problem.family.table)
