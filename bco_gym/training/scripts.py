"""A search among the options of `phases`, for the flaws that a policy's small steps cannot find.

Such a flaw shows on one axis, after a wait, at one rhythm or under one kind of loss, and gives no
hint elsewhere. So the first generation is wide, and later ones keep each kind of script alive.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bco_gym.adversaries.phases import PER_PHASE, RANGES, Phases, Playbook
from bco_gym.adversaries.practice import practice_against
from bco_gym.arrays import Array
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Learner
from bco_gym.training.evolution import Evolution, ranked

Rng = np.random.Generator
_MOVES = {"push": 0.42, "chase": 0.26, "rest": 0.1, "shake": 0.06, "mix": 0.08, "cone": 0.08}


def tuned_scripts(evolution: Evolution, rounds: int, smooth: bool, known: Array) -> list[Phases]:
    """The best script for each regret, and one more if it had a far worse episode than they."""
    # Hindsight has no solver for a cone that is tilted and unevenly curved.
    cones = not smooth and evolution.problem.family.condition == 1
    entries = evolution.run(Scripts(evolution.learner, cones), rounds, known)
    best = []
    for kind in evolution.aims:
        ranking = ranked(entries, kind)[:12]
        enough = ranking[0].mean(kind) - 0.005 * abs(ranking[0].mean(kind))
        equals = [e for e in ranking if e.mean(kind) >= enough and e.episodes > 1] or ranking[:1]
        best.append(min(equals, key=lambda entry: len(str(entry.candidate))))
    wildest = max(entries, key=lambda entry: max(entry.regrets["hindsight"]))
    if max(wildest.regrets["hindsight"]) > 1.3 * max(max(e.regrets["hindsight"]) for e in best):
        best.append(wildest)
    return list(dict.fromkeys(entry.candidate for entry in best))


@dataclass
class Scripts:
    learner: Learner[Any]
    cones: bool
    name: str = "a script"
    least_episodes: int = 300
    first_share: int = 2
    progress: float = 0.02

    def founders(self, problem: Problem, size: int, rng: Rng) -> list[Phases]:
        """A steady push to either side of each axis that there is room for. The rest are drawn."""
        axes = rng.permutation(problem.dim)[: size // 8].tolist()
        steady = [Phases(axis + 1, push=(side, side)) for axis in axes for side in (1, -1)]
        drawn = (self._drawn(problem, rng) for _ in range(size - len(steady)))
        return [*steady, *map(_tidy, drawn)]

    def children(
        self, problem: Problem, ranked: Sequence[Phases], size: int, rng: Rng
    ) -> list[Phases]:
        champions: dict[object, Phases] = {}
        for script in ranked:
            champions.setdefault(_kind(script), script)
        pools = (ranked, 0.3), (list(champions.values()), 0.1)
        born = []
        for index in range(size):
            pool, chance = pools[index % 2]
            script = pool[min(rng.geometric(chance), len(pool)) - 1]
            for _ in range(rng.geometric(0.55)):
                script = self._varied(problem, script, rng)
            born.append(_tidy(script))
        return born

    def adversary(self, problem: Problem, candidates: Sequence[Phases], first: int) -> Adversary:
        scripts = [candidates[(k - first) % len(candidates)] for k in range(len(candidates))]
        return Playbook(scripts, practice_against(problem, self.learner))

    def _drawn(self, problem: Problem, rng: Rng) -> Phases:
        first, second = self._move(rng), self._move(rng)
        timing = _timing(problem, rng)
        if rng.random() < 0.5:  # The second push undoes the first.
            second["push"] = -np.copysign(second["push"], first["push"])
        options: dict[str, Any] = {name: (first[name], second[name]) for name in first}
        options |= {"weight": rng.choice([0, 0.5, 1, 1]), "tip": rng.choice([0, 0.5, 0.9])}
        if rng.random() < 0.25:
            side = rng.choice([-1, 1])
            levels: list[dict[str, Any]] = [
                {"level": (side, side)},
                {"level": (side, -side)},
                {"flicker": 1},
                {"echo": side},
            ]
            options |= levels[rng.choice(4, p=[0.25, 0.45, 0.15, 0.15])]
        if practice_against(problem, self.learner).foresight and rng.random() < 0.4:
            options["bend"] = 10 ** rng.uniform(-0.8, 0.3)
        return Phases(_aim(problem, rng), **options, **timing)

    def _move(self, rng: Rng) -> dict[str, float]:
        kind = rng.choice(list(_MOVES), p=list(_MOVES.values()))
        size = 1.0 if rng.random() < 0.6 else 10 ** rng.uniform(-1.5, 0)
        move = dict.fromkeys(("push", "chase", "shake", "cone"), 0.0)
        if kind == "mix":
            move |= {"push": rng.uniform(-1, 1), rng.choice(["chase", "shake"]): 1.0}
        elif kind == "cone":
            move |= {"cone": size * self.cones, "push": rng.choice([0, 0, 1])}
        elif kind != "rest":
            move[kind] = size * (rng.choice([-1, 1]) if kind == "push" else 1)
        return move

    def _varied(self, problem: Problem, script: Phases, rng: Rng) -> Phases:
        """One option is nudged, or one part is taken from a new script."""
        other, step = self._drawn(problem, rng), 10 ** rng.uniform(-1.3, -0.2) * rng.normal()
        phase, change = int(rng.integers(2)), rng.random()
        if change < 0.2:
            aim = _turned(script.direction(problem.dim), rng) if change < 0.15 else other.aim
            return replace(script, aim=aim)
        if change < 0.4:
            period = script.period and max(2, round(script.period * np.exp(2 * step * phase)))
            turn = min(1.0, script.turn * np.exp(step * (not phase or not period)))
            return replace(script, turn=turn, period=period)
        if change < 0.5:
            return replace(script, turn=other.turn, period=other.period)
        if change < 0.62:
            names = ("push", "chase", "shake", "cone")
            return _with(script, phase, {name: getattr(other, name)[phase] for name in names})
        if change < 0.7:
            names = ("level", "flicker", "echo", "bend")
            return replace(script, **{name: getattr(other, name) for name in names})
        used = [name for name in RANGES if np.any(getattr(script, name))]
        if change < 0.76:  # An option that does nothing would only hide what the script exploits.
            return replace(script, **{n: getattr(Phases(), n) for n in used if rng.random() < 0.3})
        name = rng.choice([*used, *used, "push", "chase", "shake"])
        value = getattr(script, name)[phase] if name in PER_PHASE else getattr(script, name)
        value = np.clip(value + step * max(abs(value), 0.3) * 2, *RANGES[name])
        return _with(script, phase, {name: value})


def _aim(problem: Problem, rng: Rng) -> int | tuple[float, ...]:
    kind, dim = rng.random(), problem.dim
    if kind < 0.5:
        return int(rng.integers(dim)) + 1
    vector = np.ones(dim) if kind < 0.7 else rng.standard_normal(dim)
    return tuple(vector / np.abs(vector).max())


def _turned(aim: Array, rng: Rng) -> int | tuple[float, ...]:
    """A little to one side, or further towards the axes that it already favours."""
    if rng.random() < 0.25:
        aim = aim**3
    else:
        aim = aim + 10 ** rng.uniform(-1, 0) * rng.standard_normal(len(aim)) / np.sqrt(len(aim))
    return tuple(aim / np.abs(aim).max())


def _timing(problem: Problem, rng: Rng) -> dict[str, Any]:
    kind, brief = rng.random(), 10 ** rng.uniform(-2, -0.3)
    if kind < 0.2:
        return {"turn": 1.0}
    if kind < 0.62:
        return {"turn": brief if kind < 0.3 else rng.uniform(0.05, 0.9)}
    period = round(np.exp(rng.uniform(np.log(1.6), np.log(max(2, problem.horizon / 2)))))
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
    options: dict[str, Any] = {n: np.round(getattr(script, n), 3).tolist() for n in RANGES}
    if options["turn"] == 1:
        options |= {"period": None} | {name: options[name][0] for name in PER_PHASE}
    if not isinstance(script.aim, int):
        options["aim"] = np.round(script.aim, 2).tolist()
    if not np.any(options["chase"]):
        options["weight"] = 1.0
    if not np.any(options["cone"]):
        options["tip"] = 0.0
    return replace(script, **options)


def _kind(script: Phases) -> object:
    """Its main move in each phase, the scale of its rhythm, and whether it shifts the level."""
    moves = np.abs([script.push, script.chase, script.shake, script.cone, (0.02, 0.02)])
    rhythm = script.period and script.period.bit_length() // 3 + 1
    return *moves.argmax(axis=0), rhythm, any((*script.level, script.flicker, script.echo))
