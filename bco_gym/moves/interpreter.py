"""Which move each program makes in each round, for a batch in which programs may differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import Array, Indices, Shared, zeros
from bco_gym.kernels import kernel
from bco_gym.moves.language import PARTS, Move
from bco_gym.moves.observer import PLACES
from bco_gym.moves.program import Phase, Program, Rhythm, Trigger

# The columns of a phase's row. Its last round is a column too, so that no phase knows the next.
LAST, RULE, PERIOD, SPAN, SHIFT, GROWTH, SPAN_GROWTH, SIGNAL, SIGN, THRESHOLD, LINGER = range(11)
NO_RULE, RHYTHM, TRIGGER = range(3)


@dataclass(frozen=True, eq=False)
class Tables(Shared):
    """Programs as arrays. Phase p has row p of `phases`, and rows 2p and 2p + 1 of `moves`."""

    phases: Array
    moves: Array
    first_phases: Indices

    @classmethod
    def of(cls, programs: Sequence[Program]) -> "Tables":
        rows: list[tuple[float, ...]] = []
        moves: list[Move] = []
        firsts = []
        for program in programs:
            firsts.append(len(rows))
            lasts = [*(phase.start - 1 for phase in program.phases[1:]), np.inf]
            for phase, last in zip(program.phases, lasts, strict=True):
                rows.append(_row(phase, last))
                moves += phase.usual, phase.special
        return cls(np.array(rows, np.float64), np.array(moves, np.float64), np.array(firsts))


def _row(phase: Phase, last: float) -> tuple[float, ...]:
    match phase.rule:
        case Rhythm(period, span, shift, growth, span_grows):
            return last, RHYTHM, period, span, shift, growth, growth if span_grows else 1, *[0] * 4
        case Trigger(signal, above, threshold, linger):
            return last, TRIGGER, *[0] * 5, PLACES[signal], 1 if above else -1, threshold, linger
    return last, NO_RULE, *[0] * 9


@dataclass(eq=False)
class Progress:
    """How far each episode has come in its program."""

    tables: Tables
    places: Indices
    """For each episode: its phase's row, and the row of the move that it made last."""
    timers: Array
    """For each episode: the round after which its period began, the period, and its span. Under a
    trigger, the first is the last round in which that holds."""
    moves: Array

    @classmethod
    def start(cls, tables: Tables, programs: Indices) -> "Progress":
        """Episode i of the batch plays the program with the number `programs[i]`."""
        size = len(programs)
        places = np.column_stack([tables.first_phases[programs], np.full(size, -1)])
        return cls(tables, np.asfortranarray(places), zeros(size, 3), zeros(size, len(PARTS)))

    def advance(self, signals: Array, t: int) -> Array:
        """The moves of round t."""
        tables = self.tables
        _advance(tables.phases, tables.moves, self.places, self.timers, self.moves, signals, t)
        return self.moves


@kernel
def _advance(
    phases: Array,
    table: Array,
    places: Indices,
    timers: Array,
    moves: Array,
    signals: Array,
    t: int,
) -> None:
    for i in range(len(places)):
        p = places[i, 0]
        if t == 1 or t > phases[p, LAST]:
            p += 1 if t > 1 else 0
            places[i, 0] = p
            timers[i, 0], timers[i, 1] = phases[p, SHIFT], phases[p, PERIOD]
            timers[i, 2] = phases[p, SPAN]
        special = False
        if phases[p, RULE] == RHYTHM:
            # Periods count from the start of the game, so that moving a phase keeps the beat.
            while t > timers[i, 0] + timers[i, 1]:
                timers[i, 0] += timers[i, 1]
                timers[i, 1] *= phases[p, GROWTH]
                timers[i, 2] *= phases[p, SPAN_GROWTH]
            special = (timers[i, 0] < t) & (t <= timers[i, 0] + timers[i, 2])
        elif phases[p, RULE] == TRIGGER:
            if phases[p, SIGN] * (signals[i, int(phases[p, SIGNAL])] - phases[p, THRESHOLD]) > 0:
                timers[i, 0] = t + phases[p, LINGER] - 1
            special = t <= timers[i, 0]
        row = 2 * p + (1 if special else 0)
        if row != places[i, 1]:
            places[i, 1] = row
            for k in range(table.shape[1]):
                moves[i, k] = table[row, k]
