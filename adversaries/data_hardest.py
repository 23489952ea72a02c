from dataclasses import dataclass

from bco_gym.errors import count
from bco_gym.losses import Rows
from bco_gym.losses.rows import family_of
from bco_gym.protocols import Adversary, Situation
from bco_gym.streams import Stream


@dataclass(frozen=True)
class DataHardest(Adversary):
    """The row on which the learner does worst, compared with the fixed comparator.

    It scans every row, or with `among` just so many: the steepest, and others drawn in each round.
    """

    among: int | None = None
    plays_rows = True

    def __post_init__(self) -> None:
        if self.among is not None:
            object.__setattr__(self, "among", count("among", self.among))

    def choose(self, state: None, situation: Situation, stream: Stream) -> Rows:
        problem = situation.problem
        candidates = family_of(problem).candidates(problem.comparator, situation.t, self.among)
        return Rows(problem, candidates.hardest(situation.center))
