"""A learner outside the game, for a user's own live system."""

import os
import secrets
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bco_gym.arrays import Array
from bco_gym.errors import InputError, count, positive
from bco_gym.live.episode import Episode
from bco_gym.live.setup import (
    check_options,
    check_resolution,
    first_center,
    live_learner,
    live_problem,
)
from bco_gym.loading.models import runs_code
from bco_gym.loading.setting import make_domain
from bco_gym.loading.spec import Spec
from bco_gym.plumbing import files
from bco_gym.problem import MAX_HORIZON

_DEFAULT = "ogd-two-point"


class Optimizer:
    """Call `ask` for the points, measure the loss at each, and `tell` the values.

    Points are in the user's own coordinates, as is `start`. `radius` is how far the points lie from
    the centre. By default the learner sets it from `horizon`, the number of rounds that are
    planned. The default seed is fresh, so that nobody can know a direction early.
    """

    def __init__(
        self,
        *,
        learner: Any = _DEFAULT,
        dim: int | None = None,
        horizon: int = 10_000,
        mu: float = 1.0,
        lipschitz: float | None = None,
        domain: Any = "ball",
        start: ArrayLike | None = None,
        radius: float | None = None,
        step_scale: float = 1.0,
        seed: int | None = None,
    ) -> None:
        shape, mu = make_domain(domain, dim), positive("mu", mu, or_zero=True)
        horizon = count("horizon", horizon, most=MAX_HORIZON)
        seed = secrets.randbits(63) if seed is None else count("seed", seed, least=0)
        problem = live_problem(shape, horizon, mu, lipschitz, radius)
        step_scale = positive("step_scale", step_scale, or_zero=True)
        loaded = live_learner(learner, problem.radius, step_scale)
        check_resolution(loaded.player, problem, seed)
        check_options(loaded.player, problem, seed, knows_g=lipschitz is not None)
        center = None if start is None else first_center(loaded.player, problem, seed, start)
        self._begin = partial(Episode, loaded.player, problem, seed, center)
        self._episode = self._begin()
        # Only a built-in state is known to be all in its numbers. Any other is made again from
        # the values that it was told.
        self._told: list[list[float]] | None = (
            None if loaded.built_in and self._episode.numbers() else []
        )
        self._options = {
            "learner": str(loaded.specs[0]) if len(loaded.specs) == 1 else None,
            "dim": len(shape.anchor),
            "horizon": horizon,
            "mu": mu,
            "lipschitz": lipschitz and problem.lipschitz,
            "domain": str(Spec.parse("domain", domain).absolute())
            if isinstance(domain, str)
            else None,
            "start": None if start is None else np.array(start, dtype=np.float64, ndmin=1),
            "radius": problem.radius,
            "step_scale": step_scale,
            "seed": seed,
        }

    @property
    def rounds(self) -> int:
        """The number of rounds that have been told."""
        return self._episode.rounds

    @property
    def center(self) -> Array:
        """The learner's centre, around which the next queries lie. It is not the best so far."""
        return np.asarray(self._episode.problem.domain.to_user_inside(self._episode.centers())[0])

    def ask(self) -> Array:
        """The points to measure, as rows. Until `tell`, asking again gives the same ones."""
        return self._episode.problem.domain.to_user_inside(self._episode.ask())

    def tell(self, values: ArrayLike) -> None:
        """The loss at each of the points. After an error the state is as it was."""
        episode = self._episode
        if episode.probe is None:
            raise InputError("tell() needs the values at new points. Call ask() first.")
        told = _checked(values, episode.queries)
        try:
            episode.tell(told.copy())
        except InputError:
            if self._told is not None:  # A user's class may have changed itself before it failed.
                self._replay(self._told)
                self._episode.ask()
            raise
        if self._told is not None:
            self._told.append(told.tolist())

    def save(self, path: str | Path) -> None:
        """Write the whole state as JSON. It may be saved between `ask` and `tell` too."""
        episode = self._episode
        memory = {"state": episode.numbers()} if self._told is None else {"told": self._told}
        progress = {"rounds": self.rounds, "asked": episode.probe is not None}
        center = {"center": episode.center[None]}
        document = {"optimizer": self._options} | progress | center | memory
        files.write_json(files.target(path), document)

    @classmethod
    def load(cls, path: str | Path, domain: Any = None, learner: Any = None) -> "Optimizer":
        """Go on from a saved state. A domain or a learner of your own must be given again.

        A state is data: it never makes code run that the caller did not name.
        """
        if not os.path.isfile(path := files.expanded(path)):
            raise InputError(f"There is no saved optimiser at {path}. Check the path.")
        saved = files.read_json(path)
        try:
            given = {"domain": domain, "learner": learner}
            options = saved["optimizer"] | {name: v for name, v in given.items() if v is not None}
            for name in given:
                if given[name] is None and name in options:
                    _expect_no_code(name, options[name])
            optimizer = cls(**options)
            optimizer._resume(saved)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise files.damaged(path, error) from None
        return optimizer

    def _resume(self, saved: dict[str, Any]) -> None:
        center = np.array(saved["center"], dtype=np.float64)
        if "told" in saved:
            self._replay(saved["told"])
        else:
            name = Spec.parse("learner", saved["optimizer"].get("learner", _DEFAULT)).source
            if Spec.parse("learner", str(self._options["learner"])).source != name:
                raise InputError(f"This is a state of {name}. Load it without learner=.")
            rounds = count("rounds", saved["rounds"], least=0)
            self._episode.resume(rounds, saved.get("state", {}) | {"center": center})
        domain = self._episode.problem.domain
        if not domain.contains(center[0]):
            raise ValueError("its centre is not in the domain")
        if not np.allclose(self._episode.center, center, rtol=0, atol=1e-6 * domain.outer_radius):
            raise InputError(
                "The saved values no longer lead the learner to the saved centre. Its code must be "
                "as it was, and draw all its randomness from `rng`. To go on from there anyway, "
                f"make an Optimizer with start={domain.to_user(center[0]).tolist()}."
            )
        if saved["asked"]:
            self._episode.ask()

    def _replay(self, told: list[list[float]]) -> None:
        self._episode, self._told = self._begin(), told
        for values in told:
            self._episode.tell(np.array(values))


def _expect_no_code(kind: str, saved: str | None) -> None:
    if saved is None:
        raise InputError(f"Its {kind} was an object. Pass it again: load(path, {kind}=...).")
    if runs_code(Spec.parse(kind, saved)):
        raise InputError(
            f"Its {kind} is not built in, and loading it would run its code. If you trust that, "
            f"name it: load(path, {kind}={saved!r})."
        )


def _checked(values: ArrayLike, queries: int) -> Array:
    try:
        told = np.ma.array(values, dtype=np.float64, ndmin=1, copy=True).filled(np.nan)
    except (TypeError, ValueError):
        told = np.array([])
    if told.shape != (queries,) or not (np.abs(told) < 1e100).all():
        wanted = {1: "one finite number", 2: "two finite numbers"}.get(queries)
        raise InputError(
            f"tell() takes {wanted or f'{queries} finite numbers'} below 1e100, not {values!r}. "
            "Nothing has changed: measure the same points again."
        )
    return told
