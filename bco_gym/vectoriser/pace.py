"""Whether a batch pays, by the processor time that it really takes.

An episode's numbers are the same in a batch and as a plain object, so the clock decides only the
speed. What a batch has spent is wasted if its episodes leave it, since plain objects begin again
from round 1, and that may happen in the last round. So a batch plays only while it looks set to
take at most 0.3 of their time.
"""

import time
from dataclasses import dataclass

LEAST_BATCH = 32
"""No smaller batch pays. So a replay is always the plain object's."""

clock = time.thread_time

# These are shares of the time that plain objects would take for the whole game.
_WORTH_IT = 0.3
_NOISE = 0.03
_PAST_RETURN = 0.25

_SETUP_ROUNDS = 8
"""Translating the user's code takes about as long as this many rounds of a small batch."""


@dataclass(frozen=True)
class Costs:
    """The seconds that a round of the trial took. The default lets every batch play to the end."""

    plain_object: float = float("inf")
    small_batch: float = 0.0
    seeding: float = 0.0
    """Not for a round, but for making one episode's generator."""

    def may_pay(self, size: int, horizon: int) -> bool:
        least = self.small_batch * (horizon + _SETUP_ROUNDS) + self.seeding * size
        return size >= LEAST_BATCH and least < _WORTH_IT * self.plain_object * size * horizon


@dataclass(eq=False)
class Pace:
    """The time that one batch has taken. Its state adds to `this_round`."""

    plain_seconds: float
    horizon: int
    size: int
    this_round: float = 0.0
    last_round: float = 0.0
    first_round: float = 0.0
    spent: float = 0.0
    rate: float = 0.0
    """What recent rounds took, on average."""

    def _share(self, seconds: float) -> float:
        return seconds / (self.plain_seconds * self.horizon * self.size)

    def is_overrun(self, seconds: float) -> bool:
        """Whether a single move that has taken this long so far should be broken off."""
        return self._share(seconds) > max(2 * _NOISE, 1 / self.horizon)

    def is_losing(self, t: int, batched: int) -> bool:
        """Call it at the end of round t, when so many episodes are still in the batch."""
        self.spent += self.this_round
        # One slow round may be the garbage collector, and the first one loads compiled code.
        steady = min(self.this_round, self.last_round)
        self.this_round, self.last_round = 0.0, self.this_round
        self.rate += (steady - self.rate) / max(1, min(t - 1, self.horizon / 50))
        self.first_round = self.spent if t == 1 else self.first_round
        rate = max(self.rate, (self.spent - self.first_round) / max(1, t - 1))
        spent, ahead = self._share(self.spent), self._share(rate * (self.horizon - t))
        if spent < _NOISE or t == self.horizon:
            return False
        if spent < _PAST_RETURN:
            return spent + ahead > _WORTH_IT
        return ahead > batched / self.size
