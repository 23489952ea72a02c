import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import numpy as np

from bco_gym.agents.probing import checked_radius
from bco_gym.arrays import Array, batch, norm
from bco_gym.errors import PlayerError, one_of, positive, require
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Pair, Points, Probe
from bco_gym.streams import Stream


@dataclass(eq=False)
class State:
    problem: Problem
    optimizers: list[Any]
    candidates: list[Any]
    center: Array
    spread: Array
    """Half the difference of a pair, or the way from K to a single point that was asked for."""


class Nevergrad(Learner[State]):
    """An optimiser of nevergrad, by name, unless it runs in a thread. It needs that extra.

    It makes one query a round, at the point of K nearest to the one that it asks for, and is told
    G times their distance on top of the loss. SPSA asks in pairs, so it gets two-point feedback,
    and its centre moves inwards to keep the pair symmetric. `scale` is the first spread, over r.
    """

    batched = False

    def __init__(self, optimizer: str = "OnePlusOne", scale: float = 0.1) -> None:
        registry = require("nevergrad", "nevergrad").optimizers.registry
        self.optimizer = one_of("nevergrad optimizer", optimizer, sorted(registry))
        self.scale = min(positive("scale", scale), 1.0)
        self.feedback = "two-point" if optimizer == "SPSA" else "one-point"

    @property
    def name(self) -> str:
        return f"nevergrad,optimizer={self.optimizer}"

    def start(self, problem: Problem, stream: Stream) -> State:
        # SPSA's pairs begin at a tenth of the spread, and narrow with the rounds.
        narrowing = 0.1 * problem.horizon**-0.101 if self.feedback == "two-point" else 1
        checked_radius(narrowing * self.scale * problem.domain.inner_radius, problem)
        optimizers = [self._make(problem, stream.generator(i)) for i in range(len(stream))]
        return self._ask(problem, optimizers)

    def probe(self, state: State, t: int, stream: Stream) -> Probe:
        paired = self.feedback == "two-point"
        return Pair(state.center, state.spread, 1.0) if paired else Points([state.center])

    def update(self, state: State, t: int, probe: Probe, values: Array) -> State:
        if self.feedback == "one-point":
            values = values + state.problem.lipschitz * norm(state.spread)[:, None]
        with self._running():
            for optimizer, candidate, told in zip(
                state.optimizers, state.candidates, values.tolist(), strict=True
            ):
                optimizer.tell(candidate, told[0])
                if len(told) == 2:  # It gives a pair's second point only after a tell.
                    optimizer.tell(optimizer.ask(), told[1])
        return state if t == state.problem.horizon else self._ask(state.problem, state.optimizers)

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Some run another library in a thread, which can hang, and be neither seeded nor copied.

        Portfolios pick those late, so they are stopped where they would begin.
        """

        def refuse(*_: object, **__: object) -> None:
            raise RuntimeError("it runs in a thread of its own, so its episodes cannot be repeated")

        threads = require("nevergrad.optimization.recaster", "nevergrad")
        try:
            with (
                warnings.catch_warnings(action="ignore"),
                patch.object(threads, "MessagingThread", refuse),
            ):
                yield
        except Exception as error:
            raise PlayerError(
                f"nevergrad's {self.optimizer} cannot play: {str(error).rstrip('.')}. Choose "
                "another optimizer, such as OnePlusOne, SPSA, CMA or TwoPointsDE."
            ) from error

    def _make(self, problem: Problem, generator: np.random.Generator) -> Any:
        nevergrad = require("nevergrad", "nevergrad")
        sigma = self.scale * problem.domain.inner_radius / math.sqrt(problem.dim)
        space = nevergrad.p.Array(init=np.zeros(problem.dim)).set_mutation(sigma=sigma)
        space.random_state = np.random.RandomState(generator.integers(2**32))
        budget = problem.horizon * (2 if self.feedback == "two-point" else 1)
        with self._running():
            optimizer = nevergrad.optimizers.registry[self.optimizer](space, budget=budget)
        if self.feedback == "two-point":
            # Its own gain of 1e-5 would leave it standing still. This one matches `spsa`.
            first = 0.05 * problem.domain.outer_radius / (problem.lipschitz * problem.dim**0.5)
            optimizer.a = first * (1 + optimizer.A) ** 0.602 / sigma**2
        return optimizer

    def _ask(self, problem: Problem, optimizers: list[Any]) -> State:
        with self._running():
            candidates = [optimizer.ask() for optimizer in optimizers]
        asked = batch([candidate.value for candidate in candidates])
        if self.feedback == "one-point":
            center = problem.domain.nearest(asked)
            return State(problem, optimizers, candidates, center, asked - center)
        sigma = self.scale * problem.domain.inner_radius / math.sqrt(problem.dim)
        middle = sigma * batch([optimizer.t for optimizer in optimizers])
        room = problem.with_margin(optimizers[0].c * sigma * math.sqrt(problem.dim) * (1 + 1e-9))
        center = room.nearest(middle)
        for optimizer, point in zip(optimizers, center, strict=True):
            optimizer.t = point / sigma
        return State(problem, optimizers, candidates, center, asked - middle)
