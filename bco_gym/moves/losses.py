"""What an attack does: from a move for each episode to the round's losses."""

from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import Array, Indices, Mask, add_scaled, batch, dot, multiply, norm
from bco_gym.kernels import kernel
from bco_gym.losses import Kink, Loss, Rows, Tilt
from bco_gym.losses.cone import Cone
from bco_gym.losses.raised import Raised, level_unit
from bco_gym.losses.rows import family_of
from bco_gym.moves.language import DIRECTIONS, LEVELS, PARTS
from bco_gym.moves.observer import AIM, QUERY, Observer
from bco_gym.problem import Problem

SIZE, HOLD, ACROSS, BEND_LAST, BEND_OLDER, BEND_NEXT = range(len(DIRECTIONS), PARTS.index("level"))
LEVEL, RAMP, FLICKER, ECHO, STILL, CONE, KINK = range(PARTS.index("level"), len(PARTS))


def _nearest_rows(problem: Problem, mixes: Array, sizes: Array) -> tuple[Rows, Array]:
    """A size of 1 takes the row that goes furthest along the mix, and 0 the flattest row."""
    rows, gradients = family_of(problem).sample
    lengths = norm(gradients)
    ahead = sizes * lengths.max() / (norm(mixes) + 1e-300)
    places = _best(multiply(mixes, gradients.T), ahead, 1 - sizes, lengths**2)
    return Rows(problem, rows[places]), batch(gradients[places])


@dataclass(eq=False)
class LossMaker:
    """Turns moves into losses, all of one kind, which the attack's vocabulary decides."""

    problem: Problem
    highest_level: float
    climbed: Array
    """What the ramps have added so far."""
    tips: Array
    """Of the cones."""
    loss: Loss | None = None
    """This round's, until the attack has seen the queries."""

    @classmethod
    def start(cls, problem: Problem, highest_level: float, aims: Array, tips: Array) -> "LossMaker":
        """`tips` are shares of the way to K's wall along each aim, or against it if negative."""
        far = batch(np.copysign(problem.domain.outer_radius, tips)[:, None] * aims)
        places = batch(np.abs(tips)[:, None] * problem.domain.nearest(far))
        return cls(problem, highest_level, np.zeros(len(aims)), places)

    def play(self, observer: Observer, moves: Array, t: int) -> Loss:
        """`moves` has a row of `Move`'s fields for each episode."""
        self.loss = self._loss(observer, moves, t)
        return self.loss

    def _loss(self, observer: Observer, moves: Array, t: int) -> Loss:
        problem, vocabulary = self.problem, observer.setup.vocabulary
        parts = vocabulary.parts
        mixes = _mix(moves, vocabulary.part_mask, observer.directions, observer.older_query)
        if observer.setup.predictor:
            mixes = add_scaled(mixes, 1.0, moves[:, BEND_NEXT], observer.predicted(t, mixes))
        if observer.row_total:
            rows, observer.tilt = _nearest_rows(problem, mixes, moves[:, SIZE])
            observer.row_total.add(Tilt(problem, observer.tilt))
            return rows
        observer.tilt = tilts = _tilts(
            mixes, moves, observer.center, problem.curvature, problem.tilt_budget
        )
        flat = np.zeros(len(tilts))
        loss: Raised | Kink
        if "kink" in parts:
            loss = Kink.behind(problem, tilts, observer.center, kink_gaps(problem, moves[:, KINK]))
        elif "cone" in parts:
            slopes = problem.tilt_budget * moves[:, CONE]
            loss = Cone(problem, tilts, levels=flat, slopes=slopes, tips=self.tips)
        elif parts.isdisjoint(LEVELS):
            return Tilt(problem, tilts)
        else:
            loss = Raised(problem, tilts, levels=flat)
        if not parts.isdisjoint(LEVELS):
            loss.levels = self._levels(observer, moves, t, loss)
        return loss

    def _levels(self, observer: Observer, moves: Array, t: int, unraised: Loss) -> Array:
        parts, directions = observer.setup.vocabulary.parts, observer.directions
        coins = sides = values = self.climbed  # A part that is not used has weights of 0.
        if "flicker" in parts:
            coins = observer.setup.stream.uniform(t)[:, 0]
        if "echo" in parts:
            sides = dot(directions[:, :, QUERY], directions[:, :, AIM])
        if "still" in parts:
            values = unraised.values(observer.center)
        unit = level_unit(self.problem)
        return _raise(moves, self.climbed, coins, sides, values, unit, self.highest_level)


def kink_gaps(problem: Problem, closeness: Array) -> Array:
    """From 2D down to 0, on a scale that is logarithmic down to a tenth of a probe radius."""
    span = 2 * problem.domain.outer_radius
    least = problem.probe_radius / (10 * span)
    return np.asarray(span * (least**closeness - least) / (1 - least))


@kernel
def _best(products: Array, ahead: Array, flatness: Array, squares: Array) -> Indices:
    """The first place with the highest score, in each episode."""
    episodes, rows = products.shape
    places, records = np.zeros(episodes, np.int64), np.full(episodes, -np.inf)
    for k in range(rows):
        square = squares[k]
        for i in range(episodes):
            score = products[i, k] * ahead[i] - flatness[i] * square / 2
            better = score > records[i]
            places[i], records[i] = k if better else places[i], score if better else records[i]
    return places


@kernel
def _bend(mixes: Array, weights: Array, sign: float, along: Array) -> None:
    """Add sign * weights times each mix's part along a unit vector."""
    episodes, dim = mixes.shape
    parts = np.zeros(episodes)
    for j in range(dim):
        for i in range(episodes):
            parts[i] += mixes[i, j] * along[i, j]
    for i in range(episodes):
        parts[i] *= sign * weights[i]
    for j in range(dim):
        for i in range(episodes):
            mixes[i, j] += parts[i] * along[i, j]


@kernel
def _add(mixes: Array, moves: Array, directions: Array, k: int) -> None:
    episodes, dim = mixes.shape
    for j in range(dim):
        for i in range(episodes):
            mixes[i, j] += moves[i, k] * directions[i, j, k]


@kernel
def _mix(moves: Array, used: Mask, directions: Array, older_query: Array) -> Array:
    episodes, dim, count = directions.shape
    mixes = np.zeros((dim, episodes)).T
    for k in range(count):
        if used[k] and k != AIM:
            _add(mixes, moves, directions, k)
    if used[ACROSS]:
        _bend(mixes, moves[:, ACROSS], -1.0, directions[:, :, AIM])
    if used[AIM]:
        _add(mixes, moves, directions, AIM)
    if used[BEND_LAST]:
        _bend(mixes, moves[:, BEND_LAST], 1.0, directions[:, :, QUERY])
    if used[BEND_OLDER]:
        _bend(mixes, moves[:, BEND_OLDER], 1.0, older_query)
    return mixes


@kernel
def _tilts(mixes: Array, moves: Array, center: Array, curvature: Array, budget: float) -> Array:
    episodes, dim = mixes.shape
    scale, size = np.zeros(episodes), np.zeros(episodes)
    for j in range(dim):
        for i in range(episodes):
            scale[i] += mixes[i, j] ** 2
    for i in range(episodes):
        length = moves[i, SIZE] * (1 - moves[i, CONE]) * budget
        scale[i] = (scale[i] > 1e-24) * length / np.sqrt(scale[i] + 1e-300)
    for j in range(dim):
        for i in range(episodes):
            mixes[i, j] = scale[i] * mixes[i, j] - moves[i, HOLD] * curvature[j] * center[i, j]
        for i in range(episodes):
            size[i] += mixes[i, j] ** 2
    for i in range(episodes):
        size[i] = min(1.0, (1 - moves[i, CONE]) * budget / np.sqrt(size[i] + 1e-300))
    for j in range(dim):
        for i in range(episodes):
            mixes[i, j] *= size[i]
    return mixes


@kernel
def _raise(
    moves: Array,
    climbed: Array,
    coins: Array,
    sides: Array,
    values: Array,
    unit: float,
    highest: float,
) -> Array:
    levels = np.empty(len(moves))
    for i in range(len(moves)):
        signs = moves[i, FLICKER] * np.sign(coins[i] - 0.5) + moves[i, ECHO] * np.sign(sides[i])
        levels[i] = unit * (moves[i, LEVEL] + signs) - moves[i, STILL] * values[i]
    for i in range(len(moves)):
        climbed[i] = min(max(climbed[i] + unit * moves[i, RAMP], -highest), highest)
        levels[i] = min(max(levels[i] + climbed[i], -highest), highest)
    return levels
