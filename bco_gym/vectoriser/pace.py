"""Whether a batch still pays, by the processor time that it really takes.

An episode's numbers are the same in a batch and as a plain object, so the clock decides only the
speed. Giving up wastes what was spent so far, since plain objects begin again from round 1. So a
batch that does not look twice as fast as they are gives up before it has spent a fifth of their
time.
"""

import time
from dataclasses import dataclass

LEAST_BATCH = 32
"""Smaller batches are about as quick as plain objects. So a replay is always the plain object's."""

clock = time.thread_time

_NOISE, _MOST_WASTE, _WORTH_IT = 0.04, 0.2, 0.5
"""Shares of the time that plain objects would take for the whole game."""


@dataclass(eq=False)
class Pace:
    plain_seconds: float
    """What a plain object takes for one round."""
    horizon: int
    size: int
    spent: float = 0.0
    this_round: float = 0.0
    last_round: float = 0.0
    first_round: float = 0.0

    def _share(self, seconds: float) -> float:
        return seconds / (self.plain_seconds * self.horizon * self.size)

    def is_overrun(self, seconds: float) -> bool:
        """Whether a single move that has taken this long so far should be broken off."""
        return self._share(seconds) > max(2 * _NOISE, _WORTH_IT / self.horizon)

    def is_losing(self, t: int, batched: int) -> bool:
        """Call it at the end of round t, when so many episodes are still in the batch."""
        # One slow round may be the garbage collector, and the first one loads compiled code.
        recent = min(self.this_round, self.last_round)
        self.spent += self.this_round
        self.first_round = self.spent if t == 1 else self.first_round
        self.this_round, self.last_round = 0.0, self.this_round
        usual = (self.spent - self.first_round) / max(1, t - 1)
        spent, ahead = self._share(self.spent), self._share(max(recent, usual) * (self.horizon - t))
        if spent < _NOISE:
            return False
        if spent < _MOST_WASTE:
            return spent + ahead > _WORTH_IT
        return ahead > batched / self.size
