"""A search among the options of `phases`, for the flaws that a policy's small steps cannot find.

Such a flaw shows on one axis, after a wait, at one rhythm or under one kind of loss, and gives no
hint elsewhere. So the first generation is wide, and later ones keep each kind of script alive.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import numpy as np

from bco_gym.adversaries.phases import PER_PHASE, RANGES, Phases, playbook
from bco_gym.arrays import Array
from bco_gym.practice.fits import fit_predictor
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Learner
from bco_gym.training.evolution import Evolution, proven

Aim = int | tuple[float, ...]
_MOVES = {"push": 42, "chase": 26, "rest": 6, "hold": 10, "shake": 6, "mix": 8, "cone": 8}
_TILT = ("push", "chase", "shake", "cone", "hold")
_PLAIN = Phases()
SCRIPTS_SHARE = 0.4
"""Of the rounds for tuning."""


def takes_scripts(problem: Problem) -> bool:
    """A user's own family may not allow what the scripts play."""
    return bool(problem.family.general_attacks or problem.family.table)


def tuned_scripts(
    evolution: Evolution, rounds: int, delta: float, smooth: bool, known: Array
) -> list[Phases]:
    """The best script for each regret, and one more if it had a far worse episode than they."""
    # Hindsight has no solver for a cone that is tilted and unevenly curved.
    cones = not smooth and evolution.problem.family.condition == 1
    # A failure in one episode of 1/δ needs that many founders to show at all.
    breed = Scripts(evolution.learner, cones, least_founders=max(512, min(round(4 / delta), 4000)))
    entries, best = evolution.run(breed, rounds, known), []
    for kind in evolution.aims:
        ranking = proven(entries, kind)[:12]
        enough = ranking[0].mean(kind) - 0.005 * abs(ranking[0].mean(kind))
        equals = [entry for entry in ranking if entry.mean(kind) >= enough]
        best.append(min(equals, key=lambda entry: len(str(entry.candidate))))
    wildest = max(entries, key=lambda entry: max(entry.regrets["hindsight"]))
    if max(wildest.regrets["hindsight"]) > 1.3 * max(max(e.regrets["hindsight"]) for e in best):
        best.append(wildest)
    return list(dict.fromkeys(entry.candidate for entry in best))


@dataclass
class Scripts:
    learner: Learner[Any]
    cones: bool
    least_founders: int
    name: str = "a script"
    least_episodes: int = 300
    progress: float = 0.02

    def founders(self, problem: Problem, size: int, rng: Random) -> list[Phases]:
        """A steady push to either side of each axis that there is room for. The rest are drawn."""
        axes = rng.sample(range(problem.dim), min(problem.dim, size // 8))
        steady = [Phases(axis + 1, push=(side, side)) for axis in axes for side in (1, -1)]
        drawn = (self._drawn(problem, rng) for _ in range(size - len(steady)))
        return [*steady, *map(_tidy, drawn)]

    def children(
        self, problem: Problem, ranked: Sequence[Phases], size: int, rng: Random
    ) -> list[Phases]:
        champions: dict[object, Phases] = {}
        for script in ranked:
            champions.setdefault(_kind(script), script)
        pools = (ranked, 0.3), (list(champions.values()), 0.1)
        born = []
        for index in range(size):
            pool, bias = pools[index % 2]
            script = pool[int(rng.expovariate(bias)) % len(pool)]
            for _ in range(rng.choice([1, 1, 1, 2, 2, 4])):
                script = self._varied(problem, script, rng)
            born.append(_tidy(script))
        return born

    def adversary(self, problem: Problem, candidates: Sequence[Phases], first: int) -> Adversary:
        scripts = [candidates[(k - first) % len(candidates)] for k in range(len(candidates))]
        return playbook(scripts, problem, self.learner)

    def _drawn(self, problem: Problem, rng: Random) -> Phases:
        first, second, timing = self._move(rng), self._move(rng), _timing(problem, rng)
        if rng.random() < 0.5:  # The second push undoes the first.
            second["push"] = -math.copysign(second["push"], first["push"])
        options: dict[str, Any] = {name: (first[name], second[name]) for name in _TILT}
        if problem.family.table:
            return Phases(_aim(problem, rng), options["push"], **timing)
        options |= {"weight": rng.choice([0, 0.5, 1, 1]), "tip": rng.choice([0, 0.5, 0.9])}
        if rng.random() < 0.12:  # Large slopes across the aim hide a gentle push along it.
            options |= {rng.choice(["chase", "shake"]): (1.0, 1.0), "across": 1.0, "weight": 0}
            if rng.random() < 0.5:
                options["push"] = rng.uniform(0, 0.4), -rng.uniform(0.3, 1)
                timing = {"period": None, "turn": rng.uniform(0.1, 0.5)}
        # A learner that is lured to the far wall before it is stalled loses twice as much.
        if rng.random() < (0.7 if any(options["hold"]) else 0.1):
            options["lure"] = 10 ** rng.uniform(-2.3, -1)
        if rng.random() < 0.25:
            side = rng.choice([-1, 1])
            shifts = [("level", side), ("level", (side, -side)), ("flicker", 1), ("echo", side)]
            options.update(rng.choices(shifts, [25, 45, 15, 15]))
        if fit_predictor(problem, self.learner).explained and rng.random() < 0.4:
            options["bend"] = 10 ** rng.uniform(-0.8, 0.3)
        return Phases(_aim(problem, rng), **options, **timing)

    def _move(self, rng: Random) -> dict[str, float]:
        [kind] = rng.choices(list(_MOVES), list(_MOVES.values()))
        size = 1.0 if rng.random() < 0.6 else 10 ** rng.uniform(-1.5, 0)
        move = dict.fromkeys(_TILT, 0.0)
        if kind == "mix":
            move |= {"push": rng.uniform(-1, 1), rng.choice(["chase", "shake"]): 1.0}
        elif kind == "cone":
            move |= {"cone": size * self.cones, "push": rng.choice([0, 0, 1])}
        elif kind == "hold":
            move[kind] = 1.0
        elif kind != "rest":
            move[kind] = size * (rng.choice([-1, 1]) if kind == "push" else 1)
        return move

    def _varied(self, problem: Problem, script: Phases, rng: Random) -> Phases:
        """One option is nudged or dropped, or one part is taken from a new script."""
        step = 10 ** rng.uniform(-1.3, -0.2) * rng.gauss()
        phase, change = rng.randrange(2), rng.random()
        used = [name for name in RANGES if getattr(script, name) not in (0, (0, 0))]
        if change < 0.2:
            turned = _turned(script.direction(problem.dim), rng)
            return replace(script, aim=turned if change < 0.15 else _aim(problem, rng))
        if change < 0.4 and script.period and phase:
            return replace(script, period=max(2, round(script.period * math.exp(2 * step))))
        if change < 0.4:
            return replace(script, turn=min(1.0, script.turn * math.exp(step)))
        if change < 0.5:
            return replace(script, **_timing(problem, rng))
        if change < 0.7:
            other = self._drawn(problem, rng)
            if change < 0.62:
                return _with(script, phase, {name: getattr(other, name)[phase] for name in _TILT})
            extras = ("level", "flicker", "echo", "bend", "across")
            return replace(script, **{name: getattr(other, name) for name in extras})
        if change < 0.74 and not problem.family.table:
            lure = script.lure * math.exp(3 * step) if script.lure else 10 ** rng.uniform(-2.3, -1)
            return replace(script, lure=min(lure, 1.0))
        if change < 0.8:  # An option that does nothing would only hide what the script exploits.
            return replace(script, **{n: getattr(_PLAIN, n) for n in used if rng.random() < 0.3})
        name = rng.choice([*used, *used, *_TILT[: 1 if problem.family.table else 3]])
        value = getattr(script, name)[phase] if name in PER_PHASE else getattr(script, name)
        low, high = RANGES[name]
        value += 2 * step * max(abs(value), 0.3)
        return _with(script, phase, {name: min(max(value, low), high)})


def _aim(problem: Problem, rng: Random) -> Aim:
    kind = rng.random()
    if kind < 0.5:
        return rng.randrange(problem.dim) + 1
    return _rounded(np.ones(problem.dim) if kind < 0.7 else _normal(problem.dim, rng))


def _turned(aim: Array, rng: Random) -> Aim:
    """Further towards the axes that it already favours, or a little to one side."""
    if rng.random() < 0.25:
        return _rounded(aim**3)
    return _rounded(aim + 10 ** rng.uniform(-1, 0) * _normal(len(aim), rng) / math.sqrt(len(aim)))


def _normal(dim: int, rng: Random) -> Array:
    return np.array([rng.gauss() for _ in range(dim)])


def _rounded(vector: Array) -> Aim:
    return tuple((vector / np.abs(vector).max()).round(2).tolist())


def _timing(problem: Problem, rng: Random) -> dict[str, Any]:
    kind, brief = rng.random(), 10 ** rng.uniform(-2, -0.3)
    if kind < 0.2:
        return {"period": None, "turn": 1.0}
    if kind < 0.62:
        return {"period": None, "turn": brief if kind < 0.3 else rng.uniform(0.05, 0.9)}
    period = round(1.6 * (problem.horizon / 3.2 + 1) ** rng.random())
    return {"period": period, "turn": max(1 / period, rng.choice([0.5, brief]))}


def _with(script: Phases, phase: int, values: dict[str, Any]) -> Phases:
    """With these options changed: those that have two values, in one phase only."""
    for name in values.keys() & PER_PHASE:
        both = list(getattr(script, name))
        both[phase] = values[name]
        values[name] = both
    return replace(script, **values)


def _tidy(script: Phases) -> Phases:
    """Short enough to print, and without the options that do nothing."""
    options: dict[str, Any] = {}
    for name in RANGES:
        value = getattr(script, name)
        options[name] = [round(v, 3) + 0.0 for v in value] if name in PER_PHASE else round(value, 3)
    if options["turn"] == 1 or all(options[n][0] == options[n][1] for n in PER_PHASE):
        options |= {"turn": 1.0, "period": None} | {n: options[n][:1] * 2 for n in PER_PHASE}
    if not any(options["chase"]):
        options["weight"] = 1.0
    if not any(options["chase"] + options["shake"]):
        options["across"] = 0.0
    if not any(options["cone"]):
        options["tip"] = 0.0
    return replace(script, **options)


def _kind(script: Phases) -> object:
    """Its main move in each phase, the scale of its rhythm, and whether it shifts the level."""
    sizes = ([0.02, *(abs(getattr(script, name)[phase]) for name in _TILT)] for phase in (0, 1))
    moves = (own.index(max(own)) for own in sizes)
    rhythm = script.period and script.period.bit_length() // 3 + 1
    return *moves, rhythm, any((*script.level, script.flicker, script.echo))
