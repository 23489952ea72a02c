"""From an optimiser's options to its episode. One that the learner would ignore is refused."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bco_gym.arrays import Array, norm
from bco_gym.domains import Domain
from bco_gym.domains.base import numbers
from bco_gym.errors import InputError, positive
from bco_gym.game.match import make_read_only
from bco_gym.live.episode import Episode
from bco_gym.loading.players import Loaded, load_learner
from bco_gym.loading.variants import Variants
from bco_gym.problem import Family, Problem
from bco_gym.protocols import Learner

_TRIAL_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class LiveProblem(Problem):
    radius: float | None = None
    """The user's own, in place of Theorem 1's."""

    def __post_init__(self) -> None:
        if self.radius is None:
            super().__post_init__()
        elif 2 * self.radius >= self.domain.inner_radius:
            raise InputError(
                f"A radius of {self.radius:g} leaves the centre no room to move. Keep it below "
                f"{self.domain.inner_radius / 2:.4g}, half the radius of the largest ball that "
                "fits in the domain."
            )

    @cached_property
    def probe_radius(self) -> float:
        return self.radius or super().probe_radius


def live_problem(
    domain: Domain, horizon: int, mu: float, lipschitz: float | None, radius: float | None
) -> LiveProblem:
    # Where G is not given, a legal one stands in, and `check_options` sees that it plays no part.
    steepest = positive("lipschitz", lipschitz) if lipschitz is not None else None
    stand_in = 2 * mu * domain.outer_radius or 1.0
    reach = None if radius is None else positive("radius", radius)
    origin = np.zeros(domain.dim)
    problem = LiveProblem(domain, horizon, steepest or stand_in, mu, origin, Family(), radius=reach)
    make_read_only(problem)
    return problem


def live_learner(given: object, radius: float | None, step_scale: float) -> Loaded[Learner[Any]]:
    changes = {} if step_scale == 1 else {"step_scale": step_scale}
    if radius is not None and "radius" in Variants.of(given).parameters:
        changes["radius"] = radius
    loaded = load_learner(Variants.of(given).with_options(changes) if changes else given)
    if loaded.player.feedback == "gradient":
        raise InputError(f"{loaded.label} needs gradients, and an Optimizer is told only values.")
    return loaded


def check_resolution(learner: Learner[Any], problem: LiveProblem, seed: int) -> None:
    """Far from the user's origin, float64 may be too coarse to tell a query from its centre."""
    domain, episode = problem.domain, Episode(learner, problem, seed)
    if 0 < (reach := float(norm(episode.ask() - episode.center).max())) < 50 * domain.blur:
        raise InputError(
            f"The queries would lie {reach:.3g} from the centre, but this domain's coordinates "
            f"round by {domain.blur:.3g}. Give a larger radius, or measure from a point inside it."
        )


def check_options(learner: Learner[Any], problem: LiveProblem, seed: int, knows_g: bool) -> None:
    if problem.radius is not None:
        episode = Episode(learner, problem, seed)
        offsets = episode.ask() - episode.center
        reach, in_l1 = float(norm(offsets).max()), np.abs(offsets).sum(axis=1).max()
        if not np.isclose([reach, in_l1], problem.radius, rtol=1e-3, atol=0).any():
            raise InputError(
                f"{learner.name} probes at a distance of {reach:.4g}, not at this radius. Leave "
                "radius out. A class of your own follows it through an option named radius, or "
                "through problem.probe_radius."
            )
    if not knows_g:
        steeper = replace(problem, lipschitz=3 * problem.lipschitz)
        first, again, other = (_opening(learner, p, seed) for p in (problem, problem, steeper))
        if np.array_equal(first, again) and not np.array_equal(first, other):
            raise InputError(
                f"{learner.name} sets its steps by G, a bound on the loss's slope. Give lipschitz=."
            )


def first_center(learner: Learner[Any], problem: Problem, seed: int, start: object) -> Array:
    """The start in the game's coordinates, or the nearest centre that leaves the queries room."""
    domain, given = problem.domain, numbers("start", start)
    if given.shape != domain.anchor.shape:
        raise InputError(f"start needs {len(domain.anchor)} coordinates, not {given.size}.")
    if not domain.contains(point := domain.from_user(given)):
        nearest = domain.to_user(domain.project(point)).tolist()
        raise InputError(f"start is outside the domain. The nearest point inside is {nearest}.")
    # A flat loss gives a learner no cause to move, but for keeping its distance from the wall.
    moved, unmoved = (Episode(learner, problem, seed, center) for center in (point, None))
    for episode in (moved, unmoved):
        episode.tell(np.zeros(episode.queries))
    if np.array_equal(moved.center, unmoved.center) and not np.allclose(point, unmoved.center):
        raise InputError(
            f"{learner.name} works out each centre from a state of its own, so it would forget "
            "this start after one round. Leave start out, or use a learner such as hardened."
        )
    return moved.center


def _opening(learner: Learner[Any], problem: Problem, seed: int) -> Array:
    """Its first queries, on a gentle slope that keeps it off the wall."""
    episode, asked = Episode(learner, problem, seed), []
    slope = 1e-3 * (problem.mu or 1) * problem.domain.inner_radius
    for _ in range(_TRIAL_ROUNDS):
        asked.append(episode.ask())
        episode.tell(slope * asked[-1].sum(axis=1))
    return np.array(asked)
