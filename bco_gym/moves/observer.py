"""What an attack sees: the language's directions and signals, for a batch of episodes."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array, Indices, Mask, Shared, along, dot, zeros
from bco_gym.kernels import kernel
from bco_gym.losses import Loss
from bco_gym.losses.quadratic import TiltTotal
from bco_gym.moves.language import DIRECTIONS, SIGNALS, Vocabulary
from bco_gym.prediction import DirectionPredictor, Round, offsets_of
from bco_gym.problem import Problem
from bco_gym.protocols import Pair, Probe, Situation
from bco_gym.streams import Stream

# Kernels take these places as constants.
CENTER, LEADER, CHASE, AIM, SIDE, STEP, DRIFT, MEAN_TILT, LAST_TILT, TURN, QUERY = range(11)
NOISE, CORNER, BLIND_AXIS = range(11, len(DIRECTIONS))
SURGE, STRIDE, DRIFT_SIZE, STILL_FOR, CALM_FOR = range(5)
PLACES = {name: place for place, name in enumerate(SIGNALS)}
VALUE, RISE, SLOPE = (PLACES[name] for name in ("value", "rise", "slope"))
_JUMP = 3.0
"""A move counts as a jump if it is so many times as long as the recent ones."""
_GEOMETRY = np.array(
    [
        [PLACES[name], *(DIRECTIONS.index(signal.of[k]) for k in (0, -1)), signal.projected]
        for name, signal in SIGNALS.items()
        if signal.of
    ]
)
"""For each length or cosine among the signals: its place, its directions, and `projected`."""


@dataclass(frozen=True, eq=False)
class Setup(Shared):
    """What stays with each place of a batch when splitting copies the episodes."""

    vocabulary: Vocabulary
    stream: Stream
    predictor: DirectionPredictor | None


@dataclass(eq=False)
class Observer:
    """An attack's memory. Call `look` before each move, and `observe` after it."""

    setup: Setup
    directions: Array
    """Shape (episodes, dim, directions): unit vectors, or 0 where there is no direction yet."""
    lengths: Array
    """Shape (episodes, directions): of the vectors before they were scaled."""
    signals: Array
    center: Array
    leader: Array
    trail: Array
    """A running mean of the centres."""
    pace: Array
    """A running mean of the lengths of the centre's moves."""
    tilt: Array
    """The last one. For a row of a table, it is the gradient at the origin."""
    older_query: Array
    attention: Array
    """How far the queries have spread along each axis."""
    row_total: TiltTotal | None
    """On a table, the sum of the tilts, whose minimiser stands in for the leader."""
    predicting: Any

    @classmethod
    def start(cls, problem: Problem, setup: Setup, aims: Array) -> "Observer":
        episodes, dim = aims.shape
        directions = np.zeros((episodes, dim, len(DIRECTIONS)), order="F")
        directions[:, :, AIM], directions[:, :, SIDE] = aims, side_of(aims)
        directions[:, :, STEP] = aims
        predictor = setup.predictor
        return cls(
            setup,
            directions,
            lengths=zeros(episodes, len(DIRECTIONS)),
            signals=zeros(episodes, len(SIGNALS)),
            center=zeros(episodes, dim),
            leader=zeros(episodes, dim),
            trail=zeros(episodes, dim),
            pace=np.zeros(episodes),
            tilt=zeros(episodes, dim),
            older_query=zeros(episodes, dim),
            attention=zeros(episodes, dim),
            row_total=TiltTotal(problem, 0, zeros(episodes, dim)) if problem.family.table else None,
            predicting=predictor.start(problem, setup.stream) if predictor else None,
        )

    def total(self, situation: Situation) -> TiltTotal | None:
        """The sum of the tilts so far, or of what stands in for them. None in round 1."""
        if situation.total is None:
            return None
        total: object = getattr(situation.total, "slopes", situation.total)
        total = self.row_total or total
        assert isinstance(total, TiltTotal)
        return total

    def look(self, situation: Situation) -> None:
        problem, t, center = situation.problem, situation.t, situation.center
        vocabulary, total = self.setup.vocabulary, self.total(situation)
        needed, wanted = vocabulary.directions, vocabulary.signals
        if total and ("leader" in needed or "chase" in needed or "hindsight_regret" in wanted):
            self.leader = total.leader()
        if "step" in needed:
            usual_step = problem.lipschitz / problem.stiffness(max(t - 1, 1))
            memory = self.center if t > 1 else center, self.trail, self.pace
            _follow(self.directions, self.lengths, self.signals, center, *memory, usual_step)
        self.center = center.copy(order="F")
        sources = center, situation.offset(), self.leader, self.tilt
        tilt_sum = total.tilt_sum if total else self.tilt
        _point(self.directions, self.lengths, vocabulary.direction_mask, *sources, tilt_sum)
        if "noise" in needed:
            self.directions[:, :, NOISE] = self.setup.stream.sphere(t, problem.dim)
        if "corner" in needed:
            far = 8 * problem.domain.outer_radius * self.directions[:, :, CENTER]
            corner = problem.domain.nearest_overwriting(far)
            _set(self.directions, self.lengths, CORNER, corner, 1.0, center)
        if "blind_axis" in needed:
            self.directions[:, :, BLIND_AXIS] = blind_axis(self.attention, center)
        if wanted:
            self._measure(situation, total)

    def predicted(self, t: int, vectors: Array) -> Array:
        """The gradient that the next query is expected to measure of each of these tilts."""
        predictor = self.setup.predictor
        return predictor.apply(self.predicting, t, self.center, vectors) if predictor else vectors

    def observe(self, t: int, loss: Loss, probe: Probe, values: Array) -> None:
        problem, vocabulary = loss.problem, self.setup.vocabulary
        needed, wanted, predictor = vocabulary.directions, vocabulary.signals, self.setup.predictor
        if "value" in wanted or "rise" in wanted:
            unit = values.shape[1] * problem.lipschitz * problem.domain.outer_radius
            _note_values(self.signals, values, unit)
        if not (predictor or "query" in needed or "blind_axis" in needed or "slope" in wanted):
            return
        offsets = offsets_of(probe, self.center)
        if "query" in needed:
            self.older_query[:] = self.directions[:, :, QUERY]
            _set(self.directions, self.lengths, QUERY, offsets, 0.0, offsets)
        if "blind_axis" in needed:
            _add_squares(self.attention, offsets)
        if "slope" in wanted:
            apart = 2.0 if isinstance(probe, Pair) else 1.0
            two = bool(isinstance(probe, Pair) or len(probe.points) > 1)
            _note_slope(self.signals, values, dot(offsets, offsets), apart, two, problem.lipschitz)
        if predictor:
            predictor.observe(self.predicting, Round(t, self.center, loss, offsets, values))

    def _measure(self, situation: Situation, total: TiltTotal | None) -> None:
        problem, signals, vocabulary = situation.problem, self.signals, self.setup.vocabulary
        wanted, radius = vocabulary.signals, problem.domain.outer_radius
        _geometry(signals, vocabulary.signal_mask, _GEOMETRY, self.directions, self.lengths, radius)
        aims, query = self.directions[:, :, AIM], self.directions[:, :, QUERY]
        unit = problem.lipschitz * radius * math.sqrt(problem.dim * problem.horizon)
        if "fixed_regret" in wanted:
            signals[:, PLACES["fixed_regret"]] = situation.regret("fixed") / unit
        if "hindsight_regret" in wanted and total:
            regret = situation.regret("fixed") + total.gain(self.leader)
            signals[:, PLACES["hindsight_regret"]] = regret / unit
        if "probed" in wanted:
            signals[:, PLACES["probed"]] = problem.dim * dot(query, aims) ** 2
        if "repeated" in wanted:
            signals[:, PLACES["repeated"]] = problem.dim * dot(query, self.older_query) ** 2
        if "exposed" in wanted:
            signals[:, PLACES["exposed"]] = dot(self.predicted(situation.t, aims), aims)
        if "coin" in wanted:
            signals[:, PLACES["coin"]] = self.setup.stream.uniform(situation.t, draw=1)[:, 0]


def side_of(aims: Array) -> Array:
    """The axis on which each aim has least, less its part along the aim. At d = 1 it is 0."""
    axes = np.zeros_like(aims)
    axes[np.arange(len(aims)), np.abs(aims).argmin(axis=1)] = 1.0
    across = np.asfortranarray(axes - dot(axes, aims)[:, None] * aims)
    return along(across, float(aims.shape[1] > 1))


@kernel
def blind_axis(attention: Array, center: Array) -> Array:
    """The least probed axis, on the centre's side. Its length says how neglected it is."""
    episodes, dim = center.shape
    least, total = attention[:, 0].copy(), np.zeros(episodes)
    for j in range(dim):
        for i in range(episodes):
            least[i] = min(least[i], attention[i, j])
            total[i] += attention[i, j]
    axes = np.empty((dim, episodes)).T
    for j in range(dim):
        for i in range(episodes):
            neglect = 1 - dim * least[i] / (total[i] + 1e-300)
            axes[i, j] = np.copysign(neglect, center[i, j]) if attention[i, j] == least[i] else 0.0
    return axes


@kernel
def _add_squares(attention: Array, offsets: Array) -> None:
    for j in range(offsets.shape[1]):
        for i in range(offsets.shape[0]):
            attention[i, j] += offsets[i, j] * offsets[i, j]


@kernel
def _note_values(signals: Array, values: Array, unit: float) -> None:
    episodes, queries = values.shape
    sums = np.zeros(episodes)
    for k in range(queries):
        for i in range(episodes):
            sums[i] += values[i, k]
    for i in range(episodes):
        mean = sums[i] / unit
        signals[i, RISE], signals[i, VALUE] = mean - signals[i, VALUE], mean


@kernel
def _note_slope(
    signals: Array, values: Array, squares: Array, apart: float, two: bool, lipschitz: float
) -> None:
    """The first and the last query lie `apart` offsets apart, whose lengths have these squares."""
    last = values.shape[1] - 1
    for i in range(len(signals)):
        difference = abs(values[i, 0] - values[i, last]) * two
        signals[i, SLOPE] = difference / (np.sqrt(squares[i]) * apart + 1e-300) / lipschitz


@kernel
def _set(directions: Array, lengths: Array, k: int, end: Array, share: float, start: Array) -> None:
    """Direction k becomes that of end - share * start."""
    episodes, dim = end.shape
    scale = np.zeros(episodes)
    for j in range(dim):
        for i in range(episodes):
            scale[i] += (end[i, j] - share * start[i, j]) ** 2
    for i in range(episodes):
        lengths[i, k] = length = np.sqrt(scale[i])
        scale[i] = (length > 1e-140) / (length + 1e-300)
    for j in range(dim):
        for i in range(episodes):
            directions[i, j, k] = (end[i, j] - share * start[i, j]) * scale[i]


@kernel
def _or_the_aim(directions: Array, lengths: Array, k: int) -> None:
    episodes, dim, _ = directions.shape
    for i in range(episodes):
        if lengths[i, k] <= 1e-140:
            for j in range(dim):
                directions[i, j, k] = directions[i, j, AIM]


@kernel
def _cosines(directions: Array, first: int, second: int) -> Array:
    episodes, dim, _ = directions.shape
    cosines = np.zeros(episodes)
    for j in range(dim):
        for i in range(episodes):
            cosines[i] += directions[i, j, first] * directions[i, j, second]
    return cosines


@kernel
def _point(
    directions: Array,
    lengths: Array,
    needed: Mask,
    center: Array,
    offset: Array,
    leader: Array,
    tilt: Array,
    tilt_sum: Array,
) -> None:
    """The directions that follow from the centre, the leader and the past tilts."""
    episodes, dim = center.shape
    if needed[CENTER]:
        _set(directions, lengths, CENTER, offset, 0.0, offset)
        _or_the_aim(directions, lengths, CENTER)
    if needed[LEADER]:
        ahead, rest = np.zeros(episodes), np.empty_like(center)
        for j in range(dim):
            for i in range(episodes):
                ahead[i] += leader[i, j] * directions[i, j, CENTER]
        for j in range(dim):
            for i in range(episodes):
                part = leader[i, j] - ahead[i] * directions[i, j, CENTER]
                rest[i, j] = part * (abs(part) > 1e-12 * abs(ahead[i]))  # The rest is rounding.
        _set(directions, lengths, LEADER, rest, 0.0, rest)
    if needed[CHASE]:
        _set(directions, lengths, CHASE, center, 1.0, leader)
        _or_the_aim(directions, lengths, CHASE)
    if needed[MEAN_TILT]:
        _set(directions, lengths, MEAN_TILT, tilt_sum, 0.0, tilt_sum)
    if needed[LAST_TILT]:
        _set(directions, lengths, LAST_TILT, tilt, 0.0, tilt)
        _or_the_aim(directions, lengths, LAST_TILT)
    if needed[TURN]:
        ahead, aside = _cosines(directions, LAST_TILT, AIM), _cosines(directions, LAST_TILT, SIDE)
        for j in range(dim):
            for i in range(episodes):
                turned = ahead[i] * directions[i, j, SIDE] - aside[i] * directions[i, j, AIM]
                directions[i, j, TURN] = turned


@kernel
def _follow(
    directions: Array,
    lengths: Array,
    signals: Array,
    center: Array,
    last: Array,
    trail: Array,
    pace: Array,
    usual_step: float,
) -> None:
    """The directions and signals that follow from the centre's moves."""
    episodes, dim = center.shape
    moved, scale = np.zeros(episodes), np.empty(episodes)
    for j in range(dim):
        for i in range(episodes):
            moved[i] += (center[i, j] - last[i, j]) ** 2
    for i in range(episodes):
        moved[i] = np.sqrt(moved[i])
        scale[i] = (moved[i] > 1e-9 * usual_step) / (moved[i] + 1e-300)
    for j in range(dim):
        for i in range(episodes):
            kept = directions[i, j, STEP] * (scale[i] == 0)
            directions[i, j, STEP] = kept + (center[i, j] - last[i, j]) * scale[i]
    _set(directions, lengths, DRIFT, center, 1.0, trail)
    _or_the_aim(directions, lengths, DRIFT)
    for j in range(dim):
        for i in range(episodes):
            trail[i, j] += (center[i, j] - trail[i, j]) / 16
    for i in range(episodes):
        signals[i, SURGE] = moved[i] / (pace[i] + 1e-6 * usual_step)
        pace[i] += (moved[i] - pace[i]) / 16
    for i in range(episodes):
        signals[i, STRIDE] = moved[i] / usual_step
        signals[i, DRIFT_SIZE] = lengths[i, DRIFT] / (pace[i] + 1e-6 * usual_step)
    for i in range(episodes):
        signals[i, STILL_FOR] = (signals[i, STILL_FOR] + 1) * (scale[i] == 0)
        signals[i, CALM_FOR] = (signals[i, CALM_FOR] + 1) * (signals[i, SURGE] <= _JUMP)


@kernel
def _geometry(
    signals: Array, wanted: Mask, table: Indices, directions: Array, lengths: Array, radius: float
) -> None:
    for row in range(len(table)):
        place, first, second, projected = table[row, 0], table[row, 1], table[row, 2], table[row, 3]
        if not wanted[place]:
            continue
        cosines = _cosines(directions, first, second)
        if projected or first == second:
            for i in range(len(signals)):
                cosines[i] *= lengths[i, first] / radius
        for i in range(len(signals)):
            signals[i, place] = cosines[i]
