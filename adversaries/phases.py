"""One script with many options, which between them reach most ways to mislead a learner."""

import copy
import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.adversaries.row_cycles import RowCycles
from bco_gym.arrays import Array, add_scaled, along, batch, dot, norm, zeros
from bco_gym.domains.base import numbers
from bco_gym.errors import InputError, count, real
from bco_gym.kernels import kernel
from bco_gym.losses import Loss, Tilt
from bco_gym.losses.cone import Cone
from bco_gym.losses.raised import Raised, level_unit
from bco_gym.practice.fits import practice_against
from bco_gym.prediction import DirectionPredictor, Round, offsets_of
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Attack, Learner, Probe, Situation
from bco_gym.streams import Stream

PerPhase = tuple[float, float]
PER_PHASE = ("push", "chase", "shake", "cone", "level", "hold")
"""Each of these options takes one number, or one for each of the two phases."""
_PUSH, _CHASE, _SHAKE, _CONE, _LEVEL, _HOLD = range(len(PER_PHASE))
RANGES = {
    **dict.fromkeys(("push", "chase", "level", "echo"), (-1.0, 1.0)),
    **dict.fromkeys(
        ("shake", "cone", "hold", "flicker", "turn", "tip", "lure", "across"), (0.0, 1.0)
    ),
    "weight": (-1.0, 2.0),
    "bend": (0.0, 4.0),
}


@dataclass(frozen=True)
class Phases(Attack):
    """Plays one way for the share `turn` of each `period`, and another way for the rest.

    The tilt is β times push·aim + chase·(the way from weight·leader to the centre) + shake·(a
    random direction), cut to length β. `aim` is a vector, or the number of an axis. `across` takes
    that share of the aim out of the chase and the shake. `hold` cancels that share of the bowl's
    slope at the centre, so that the learner sees flat ground. For the first share `lure` of the
    game it only pushes, against the larger of its two pushes. The share `cone` of β goes to a
    cone, whose tip lies the share `tip` of the way to K's wall along the aim.
    The loss is raised by GD times level + flicker·(a random sign) + echo·(the side of the aim on
    which the last query lay). `bend` turns the tilt from what the next query is forecast to see.

    On a table, a phase repeats the row whose gradient at the origin goes furthest along push·aim.
    With a push of 0 it plays random rows, and the other moves do nothing.
    """

    aim: int | tuple[float, ...] = 1
    push: PerPhase = (0.0, 0.0)
    chase: PerPhase = (0.0, 0.0)
    shake: PerPhase = (0.0, 0.0)
    cone: PerPhase = (0.0, 0.0)
    level: PerPhase = (0.0, 0.0)
    hold: PerPhase = (0.0, 0.0)
    lure: float = 0.0
    turn: float = 1.0
    period: int | None = None
    weight: float = 1.0
    across: float = 0.0
    tip: float = 0.0
    flicker: float = 0.0
    echo: float = 0.0
    bend: float = 0.0
    plays_rows = None

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            given = getattr(self, name)
            several = name in PER_PHASE and isinstance(given, list | tuple) and len(given) == 2
            first, second = (real(name, value) for value in (given if several else [given] * 2))
            if not (low <= first <= high and low <= second <= high):
                raise InputError(f"{name} must lie between {low:g} and {high:g}, not {given}.")
            object.__setattr__(self, name, (first, second) if name in PER_PHASE else first)
        if self.period is not None:
            object.__setattr__(self, "period", count("period", self.period))
        if not isinstance(self.aim, int):
            object.__setattr__(self, "aim", tuple(numbers("aim", self.aim).tolist()))

    def __str__(self) -> str:
        """As `--adversary` takes it."""

        def written(value: Any) -> str:
            return f"[{','.join(map(repr, value))}]" if isinstance(value, tuple) else repr(value)

        options = ((f.name, getattr(self, f.name), f.default) for f in dataclasses.fields(self))
        aim_last = sorted(options, key=lambda option: option[0] == "aim")
        return "phases" + "".join(f",{n}={written(v)}" for n, v, usual in aim_last if v != usual)

    def direction(self, dim: int) -> Array:
        if isinstance(self.aim, int):
            return np.eye(1, dim, count("aim", self.aim, most=dim) - 1).ravel()
        if len(self.aim) != dim or not any(self.aim):
            raise InputError(f"aim must be an axis from 1 to {dim}, or {dim} numbers, not all 0.")
        return np.asarray(along(batch([self.aim]), 1.0)[0])

    def against(self, problem: Problem, learner: Learner[Any]) -> Adversary:
        self.direction(problem.dim)
        return playbook([self], problem, learner)


def playbook(scripts: Sequence[Phases], problem: Problem, learner: Learner[Any]) -> Adversary:
    """The player of these scripts on this problem. If one bends, a predictor is fitted for it."""
    if problem.family.table:
        timings = [(s.period or problem.horizon, s.turn) for s in scripts]
        pushes = [np.outer(s.push, s.direction(problem.dim)) for s in scripts]
        return RowCycles.along(problem, np.array(pushes), np.array(timings))
    bends = any(script.bend for script in scripts)
    predictor = practice_against(problem, learner).predictor if bends else None
    return Playbook(scripts, predictor).against(problem, learner)


@dataclass(eq=False)
class State:
    options: dict[str, Array]
    aims: Array
    tips: Array
    per_phase: Array
    """Shape (episodes, options, phases), with the options in the order of `PER_PHASE`."""
    center: Array
    side: Array
    """The side of the aim on which the last query lay."""
    predictor_state: Any
    loss: Loss | None = None
    """The loss of the open round, which the predictor is shown when the round ends."""


class Playbook(Adversary):
    """Episode k plays script k modulo their number, so that one batch can try many scripts.

    A script's `bend` turns away from what the `predictor` foresees. This class fits nothing.
    """

    def __init__(
        self,
        scripts: Sequence[Phases],
        predictor: DirectionPredictor | None = None,
        name: str = "phases",
    ) -> None:
        self.scripts, self._name = scripts, name
        # A round skips the work of each option that is 0 in all scripts.
        self.uses = {option for option in RANGES if np.any([getattr(s, option) for s in scripts])}
        helps = predictor is not None and predictor.explained > 0 and "bend" in self.uses
        self.predictor = predictor if helps else None

    @property
    def name(self) -> str:
        return self._name

    def against(self, problem: Problem, learner: Learner[Any]) -> "Playbook":
        self.check_fits(problem)
        if self.predictor is None:
            return self
        bound = copy.copy(self)
        bound.predictor = self.predictor.against(problem, learner)
        bound.round_bytes = bound.predictor.round_bytes(problem)
        return bound

    def start(self, problem: Problem, stream: Stream) -> State:
        scripts = [self.scripts[k] for k in stream.episodes % len(self.scripts)]
        options = {name: np.array([getattr(s, name) for s in scripts]) for name in RANGES}
        options["period"] = np.array([float(s.period or problem.horizon) for s in scripts])
        options["bait"] = np.array([-math.copysign(1, max(s.push, key=abs)) for s in scripts])
        per_phase = batch(np.stack([options.pop(name) for name in PER_PHASE], axis=1))
        aims = batch([script.direction(problem.dim) for script in scripts])
        tips = options["tip"][:, None] * problem.domain.nearest(problem.domain.outer_radius * aims)
        predictor_state = self.predictor.start(problem, stream) if self.predictor else None
        origin, side = zeros(len(stream), problem.dim), np.zeros(len(stream))
        return State(options, aims, batch(tips), per_phase, origin, side, predictor_state)

    def choose(self, state: State, situation: Situation, stream: Stream) -> Loss:
        state.loss = self._loss(state, situation, stream)
        return state.loss

    def _loss(self, state: State, situation: Situation, stream: Stream) -> Loss:
        problem, t, options, uses = situation.problem, situation.t, state.options, self.uses
        state.center = center = situation.center
        now = _in_force(state.per_phase, options["period"], options["turn"], t)
        if "lure" in uses and (luring := t <= options["lure"] * problem.horizon).any():
            now[luring] = 0.0
            now[luring, _PUSH] = options["bait"][luring]
        holds = "hold" in uses and problem.tilt_budget
        bowl = center * (problem.curvature / problem.tilt_budget) if holds else center
        leader = situation.leader() if "chase" in uses else center
        noise = stream.sphere(t, problem.dim) if "shake" in uses else center
        if "across" in uses:
            center, leader, noise = (
                add_scaled(way, -1.0, options["across"] * dot(way, state.aims), state.aims)
                for way in (center, leader, noise)
            )
        tilts = _tilts(now, options["weight"], state.aims, center, leader, noise, bowl)
        if self.predictor:
            measured = self.predictor.apply(state.predictor_state, t, state.center, tilts)
            bent = tilts - options["bend"][:, None] * measured
            tilts = along(bent, 1.0) * norm(tilts)[:, None]
        tilts *= problem.tilt_budget
        if not uses & {"cone", "level", "flicker", "echo"}:
            return Tilt(problem, tilts)
        levels = now[:, _LEVEL] + options["echo"] * state.side
        if "flicker" in uses:
            levels += np.copysign(options["flicker"], stream.uniform(t)[:, 0] - 0.5)
        levels = level_unit(problem) * np.minimum(np.maximum(levels, -1), 1)
        if "cone" not in uses:
            return Raised(problem, tilts, levels=levels)
        slopes = problem.tilt_budget * now[:, _CONE]
        return Cone(problem, tilts, levels=levels, slopes=slopes, tips=state.tips)

    def observe(self, state: State, t: int, probe: Probe, values: Array) -> None:
        if self.predictor or "echo" in self.uses:
            offsets = offsets_of(probe, state.center)
            state.side = np.sign(dot(offsets, state.aims))
            if self.predictor and state.loss:
                played = Round(t, state.center, state.loss, offsets, values)
                self.predictor.observe(state.predictor_state, played)
        state.loss = None


@kernel
def _in_force(per_phase: Array, period: Array, turn: Array, t: int) -> Array:
    """Shape (episodes, options): the `PER_PHASE` options of the phase that round t falls in."""
    episodes, width, _ = per_phase.shape
    first, now = np.empty(episodes, dtype=np.bool_), np.empty((width, episodes)).T
    for i in range(episodes):
        first[i] = t - 0.5 - period[i] * np.floor((t - 0.5) / period[i]) < turn[i] * period[i]
    for k in range(width):
        for i in range(episodes):
            now[i, k] = per_phase[i, k, 0] if first[i] else per_phase[i, k, 1]
    return now


@kernel
def _tilts(
    now: Array, weight: Array, aims: Array, center: Array, leader: Array, noise: Array, bowl: Array
) -> Array:
    """The tilts, in units of β. While the centre is at the leader, the chase is along the aim."""
    episodes, dim = center.shape
    chase, push, size = np.zeros(episodes), np.empty(episodes), np.zeros(episodes)
    for j in range(dim):
        for i in range(episodes):
            chase[i] += (center[i, j] - weight[i] * leader[i, j]) ** 2
    for i in range(episodes):
        push[i] = now[i, _PUSH] + now[i, _CHASE] * (chase[i] < 1e-280)
        chase[i] = now[i, _CHASE] * (chase[i] >= 1e-280) / np.sqrt(chase[i] + 1e-300)
    tilts = np.empty((dim, episodes)).T
    for j in range(dim):
        for i in range(episodes):
            away = center[i, j] - weight[i] * leader[i, j]
            tilts[i, j] = push[i] * aims[i, j] + chase[i] * away + now[i, _SHAKE] * noise[i, j]
            tilts[i, j] -= now[i, _HOLD] * bowl[i, j]
        for i in range(episodes):
            size[i] += tilts[i, j] ** 2
    for i in range(episodes):
        size[i] = (1 - now[i, _CONE]) / max(1.0, np.sqrt(size[i]))
    for j in range(dim):
        for i in range(episodes):
            tilts[i, j] *= size[i]
    return tilts
