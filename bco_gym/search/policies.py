"""The space of policies, searched by reinforcement learning with CMA-ES.

A policy adds a linear map to a share of the shipped attack `learned`. The map first reads only the
clocks, which takes so few weights that a thousand episodes can fit them. Once the learner has shown
a weakness, it also reads the learner's moves. CMA-ES climbs one hill, so half of each generation
are scouts, which look far from it. The training moves to any scout that proves better.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from bco_gym.arrays import Array, Indices
from bco_gym.moves.program import Phase, Program
from bco_gym.policies.saved import Policy
from bco_gym.problem import Problem, Regret
from bco_gym.search.arena import Arena, Regrets, Tryout
from bco_gym.search.drawing import axis
from bco_gym.search.linear import LinearPolicies
from bco_gym.search.objective import Statistic
from bco_gym.search.space import Estimate, Space
from bco_gym.streams import derive

_RECHECKED = 3
"""So many of a generation's best are measured again in the next."""
_NARROW_GENERATIONS = 4
_RESTART_AFTER = 4
"""CMA-ES starts again, with steps of a new size, after so many generations without a gain."""


class _Strategy:
    """One run of CMA-ES. Weights with a spread of 0 stay as they are."""

    def __init__(self, start: Array, spreads: Array, seed: int, population: int) -> None:
        from cmaes import SepCMA

        self.start, self.spreads, self.free = start, spreads, np.flatnonzero(spreads)
        self.population, self.points = population, np.zeros((1, len(self.free)))
        self.cma = SepCMA(self.points[0], 1.0, population_size=population, seed=seed)

    @property
    def mean(self) -> Array:
        return np.asarray(self._weights(self.cma.mean[None])[0])

    def ask(self) -> Array:
        """In mirrored pairs, whose difference is free of what all steps cost alike."""
        half = np.array([self.cma.ask() for _ in range(self.population // 2)])
        self.points = np.concatenate([half, 2 * self.cma.mean - half])
        return self._weights(self.points)

    def tell(self, figures: Array) -> None:
        self.cma.tell(list(zip(self.points, -figures, strict=True)))

    def _weights(self, points: Array) -> Array:
        weights = np.tile(self.start, (len(points), 1))
        weights[:, self.free] += points * self.spreads[self.free]
        return weights


@dataclass(eq=False)
class _Training:
    """For one regret."""

    start: Array
    strategy: _Strategy | None = None
    stalled: int = 0
    history: list[tuple[Estimate, Array]] = field(default_factory=list)
    """What its mean forced in each generation, with the mean's weights."""
    promising: list[Array] = field(default_factory=list)

    @property
    def mean(self) -> Array:
        return self.strategy.mean if self.strategy else self.start

    @property
    def best(self) -> tuple[Estimate, Array]:
        unknown = Estimate(-math.inf, 0.0), self.start
        return max(self.history, key=lambda entry: entry[0].doubted, default=unknown)


class Policies(Space):
    gradual = True

    def __init__(
        self,
        arena: Arena,
        statistic: Statistic,
        first_episode: int,
        inherited: Mapping[Regret, Array] | None = None,
    ) -> None:
        """Training goes on from the `inherited` weights, or else from the usual attacks."""
        self.problem, self.statistic, self._next_episode = arena.problem, statistic, first_episode
        self.family = family = LinearPolicies.of(arena.problem, arena.allowed.predictor)
        self.rng = np.random.default_rng(derive(arena.seed, "policies", first_episode))
        self.each = 2 if statistic.delta is None else 16
        """The episodes that a new policy gets."""
        starts = inherited or {kind: family.usual(kind) for kind in arena.problem.attacked_regrets}
        self.trainings = {kind: _Training(start) for kind, start in starts.items()}

    def ask(self, size: int, aims: Sequence[Regret], eager: bool) -> list[Tryout]:
        """New policies all meet the same episodes. Those that are checked meet others."""
        variants = max(16, size // len(self.trainings) // self.each)
        checks = max(2, variants // 24)
        numbers = self._next_episode + np.arange((1 + checks) * self.each).reshape(-1, self.each)
        self._next_episode += numbers.size
        trainings = [self.trainings[kind] for kind in aims]
        wide = eager and all(len(t.history) >= _NARROW_GENERATIONS for t in trainings)
        strategies = [self._strategy(t, variants // 4 * 2, wide) for t in trainings]
        self._aims, self._new = [*aims], [weights for s in strategies for weights in s.ask()]
        self._checked = [training.mean for training in trainings]
        self._checked += [weights for training in trainings for weights in training.promising]
        room = len(aims) * variants - len(self._new) - checks * len(self._checked)
        self._new += [self._scout(wide) for _ in range(room)]
        tryouts = [self.tryout(weights, numbers[0]) for weights in self._new]
        return tryouts + [self.tryout(w, own) for w in self._checked for own in numbers[1:]]

    def tell(self, results: Sequence[Regrets]) -> None:
        statistic, first = self.statistic, 0
        for own, kind in enumerate(self._aims):
            training, rows = self.trainings[kind], np.array([result[kind] for result in results])
            assert training.strategy is not None
            figures = np.array([statistic.of(row) for row in rows[: len(self._new)]])
            training.strategy.tell(figures[first : first + training.strategy.population])
            first += training.strategy.population
            training.promising = [self._new[k] for k in np.argsort(-figures)[:_RECHECKED]]
            samples = rows[len(self._new) :].reshape(len(self._checked), -1)
            estimates = [Estimate.of(sample, statistic) for sample in samples]
            if not training.history:
                training.history.append((estimates[own], self._checked[own]))
            best = estimates.index(max(estimates))
            chosen = best if estimates[best].beats(estimates[own], 0.02) else own
            if chosen != own:
                training.start, training.strategy = self._checked[chosen], None
            gained = estimates[chosen] > max(estimate for estimate, _ in training.history)
            training.stalled = 0 if gained else training.stalled + 1
            training.history.append((estimates[chosen], self._checked[chosen]))

    def best(self, kind: Regret) -> Estimate:
        return self.trainings[kind].best[0]

    def usual(self, kind: Regret) -> Estimate:
        return self.trainings[kind].history[0][0]

    def champions(self, kind: Regret) -> list[Array]:
        """The mean that measured best, which may be luck, and the latest."""
        return [self.trainings[kind].best[1], self.trainings[kind].mean]

    def tryout(self, candidate: Array, episodes: Indices) -> Tryout:
        return Tryout(self.family.line_up(len(episodes)), candidate, episodes)

    def heir(self, arena: Arena, statistic: Statistic) -> "Policies":
        best = {kind: training.best[1] for kind, training in self.trainings.items()}
        return Policies(arena, statistic, self._next_episode, best)

    def attacks(self, candidate: Array, problem: Problem) -> dict[str, Policy]:
        return {"tuned": self.family.policy(candidate[None])}

    def name_of(self, candidate: Array) -> str | None:
        return self.family.usual_name(candidate, self.problem)

    def sketch(self, kind: Regret) -> Program | None:
        """A program that roughly follows the best policy through time."""
        training, horizon, rng = self.trainings[kind], self.problem.horizon, self.rng
        if self.family.view != "full" or not training.history:
            return None
        cuts = np.unique([1, *rng.integers(2, horizon, rng.integers(1, 4)), horizon]).tolist()
        phases = (
            Phase(start, self.family.move(training.best[1], self.problem, (start + end) // 2, rng))
            for start, end in itertools.pairwise(cuts)
        )
        return Program(tuple(phases), axis(self.problem.dim, 0))

    def _strategy(self, training: _Training, population: int, wide: bool) -> _Strategy:
        if training.strategy is None or training.stalled >= _RESTART_AFTER:
            spreads = self.family.spreads(wide and self.rng.random() < 0.5)
            spreads *= 10 ** self.rng.uniform(-0.9, 0.1) if training.history else 1
            seed, training.stalled = int(self.rng.integers(2**32)), 0
            training.strategy = _Strategy(training.mean, spreads, seed, population)
        return training.strategy

    def _scout(self, wide: bool) -> Array:
        starts = [training.mean for training in self.trainings.values()]
        starts += map(self.family.usual, self.trainings)
        return self.family.leap(starts[self.rng.integers(len(starts))], wide, self.rng)
