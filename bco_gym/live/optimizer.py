"""Algorithm 1 outside the game, for a user's own live system."""

import secrets
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.arrays import Array, batch
from bco_gym.errors import InputError, count, positive
from bco_gym.loading.setting import make_domain
from bco_gym.loading.spec import Spec
from bco_gym.plumbing import files
from bco_gym.problem import MAX_HORIZON, Family, Problem
from bco_gym.protocols import Pair
from bco_gym.streams import Stream


class Optimizer:
    """Call `ask` for two points, measure the loss at each, and `tell` the two values.

    Points are in the user's own coordinates. `horizon` is the number of rounds that are planned:
    it sets how far apart the two points lie. The default seed is fresh, so that nobody can know
    a direction early.
    """

    def __init__(
        self,
        *,
        dim: int | None = None,
        horizon: int = 10_000,
        mu: float = 1.0,
        domain: Any = "ball",
        step_scale: float = 1.0,
        seed: int | None = None,
    ) -> None:
        shape, mu = make_domain(domain, dim), positive("mu", mu)
        horizon = count("horizon", horizon, most=MAX_HORIZON)
        seed = secrets.randbits(63) if seed is None else count("seed", seed, least=0)
        # Algorithm 1 never reads G, so the least legal one stands in.
        problem = Problem(
            shape, horizon, mu * shape.outer_radius, mu, np.zeros(shape.dim), Family()
        )
        self._learner = OgdTwoPoint(step_scale)
        self._stream = Stream.of(seed, "play", "learner", np.arange(1))
        self._state = self._learner.start(problem, self._stream)
        self._asked = False
        self._options = {
            "dim": len(shape.anchor),
            "horizon": horizon,
            "mu": mu,
            "domain": str(Spec.parse("domain", domain).absolute())
            if isinstance(domain, str)
            else None,
            "step_scale": float(step_scale),
            "seed": seed,
        }
        self.rounds = 0
        """The number of rounds that have been told."""

    @property
    def center(self) -> Array:
        """The point to recommend now, and the middle of the next two queries."""
        return self._state.problem.domain.to_user(self._state.center[0])

    def ask(self) -> Array:
        """The two points to measure, as rows. Until `tell`, asking again gives the same two."""
        self._asked = True
        return self._state.problem.domain.to_user(np.concatenate(self._probe().points))

    def tell(self, values: ArrayLike) -> None:
        """The loss at each of the two points. After an error the state is as it was."""
        if not self._asked:
            raise InputError("tell() needs the values at two new points. Call ask() first.")
        try:
            told = np.array(values, dtype=np.float64)
        except (TypeError, ValueError):
            told = np.array([])
        if told.shape != (2,) or not (np.abs(told) < 1e100).all():
            raise InputError(
                f"tell() takes two finite numbers below 1e100, not {values!r}. Nothing has "
                "changed: measure the same two points again."
            )
        self._state = self._learner.update(self._state, self.rounds + 1, self._probe(), told[None])
        self.rounds, self._asked = self.rounds + 1, False

    def save(self, path: str | Path) -> None:
        """Write the whole state as JSON. It may be saved between `ask` and `tell` too."""
        state = {"rounds": self.rounds, "asked": self._asked, "center": self._state.center.tolist()}
        files.write_json(Path(path), {"optimizer": self._options, **state})

    @classmethod
    def load(cls, path: str | Path, domain: Any = None) -> "Optimizer":
        """Go on from a saved state. A domain that was given as an object must be given again."""
        if not Path(path).is_file():
            raise InputError(f"There is no saved optimiser at {path}. Check the path.")
        saved = files.read_json(Path(path))
        try:
            options, center = saved["optimizer"], batch(saved["center"])
            domain = domain or options["domain"]
            rounds, asked = count("rounds", saved["rounds"], least=0), bool(saved["asked"])
        except (KeyError, TypeError, ValueError) as error:
            raise files.damaged(Path(path), error) from None
        if domain is None:
            raise InputError("Its domain was an object. Pass it again: load(path, domain=...).")
        optimizer = cls(**options | {"domain": domain})
        state = optimizer._state
        if center.shape != state.center.shape or not state.shrunk_domain.contains(center[0]):
            raise files.damaged(Path(path), "its centre is not in the domain")
        state.center, optimizer.rounds, optimizer._asked = center, rounds, asked
        return optimizer

    def _probe(self) -> Pair:
        return self._learner.probe(self._state, self.rounds + 1, self._stream)
