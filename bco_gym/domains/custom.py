"""A user's own domain, known only by its projection."""

from typing import Any

import numpy as np

from bco_gym.arrays import Array, Mask, norm
from bco_gym.domains.base import Domain, dimension, numbers
from bco_gym.errors import USER_ERRORS, InputError, positive, user_frames
from bco_gym.streams import Stream


class CustomDomain(Domain):
    """Wraps an object with `project(x)`, `inner_radius`, `outer_radius` and maybe `anchor`.

    The object works in the user's coordinates, on one point at a time.
    """

    def __init__(self, shape: Any, dim: int | None) -> None:
        for name in ("project", "inner_radius", "outer_radius"):
            if not hasattr(shape, name):
                raise InputError(f"The domain {type(shape).__name__} needs `{name}`.")
        self.shape = shape
        anchor = numbers("anchor", shape.anchor) if hasattr(shape, "anchor") else None
        super().__init__(
            dimension(dim, getattr(shape, "dim", None) if anchor is None else len(anchor)),
            positive("inner_radius", shape.inner_radius),
            positive("outer_radius", shape.outer_radius),
            anchor,
        )

    def nearest(self, points: Array) -> Array:
        try:
            answers = [np.array(self.shape.project(x), float) for x in points + self.anchor]
        except USER_ERRORS as error:
            raise InputError(f"The domain's project(x) {user_frames(error)}") from error
        if any(answer.shape != (self.dim,) for answer in answers):
            raise InputError(f"The domain's project(x) must return shape ({self.dim},).")
        return np.asfortranarray(np.array(answers) - self.anchor)

    def inside(self, points: Array, tolerance: float) -> Mask:
        return super().inside(points, tolerance + self.blur / self.outer_radius)


def check_domain(domain: Domain) -> None:
    """Spot-check a domain's radii and its projection. Raises an `InputError` that names the fix."""
    stream = Stream.of(0, "check", "domain", np.arange(128))
    directions = stream.sphere(1, domain.dim)
    axes = np.eye(min(domain.dim, 32), domain.dim)
    directions[: 2 * len(axes)] = np.vstack([axes, -axes])
    far = directions * domain.outer_radius * 10 ** (3 * stream.uniform(1) - 1)
    near = domain.nearest(far)
    slack = 1e-7 * domain.outer_radius
    if not np.isfinite(near).all():
        raise InputError("The domain's project(x) returns a NaN. It must return a point of K.")
    if norm(near).max() > domain.outer_radius + slack:
        raise InputError(
            f"The domain has a point {norm(near).max():.6g} from its anchor, beyond its "
            f"outer_radius of {domain.outer_radius:.6g}. Raise outer_radius."
        )
    inner = directions * domain.inner_radius
    if norm(domain.nearest(inner) - inner).max() > slack:
        raise InputError(
            "The ball of inner_radius around the anchor is not inside the domain. "
            "Lower inner_radius, or set `anchor` to a point deep inside."
        )
    # A projection leaves an obtuse angle to every other point of a convex set.
    residuals = far - near
    angles = residuals @ near.T - (residuals * near).sum(axis=1, keepdims=True)
    rounding = 4 * domain.blur * domain.outer_radius
    if (angles > slack * (norm(residuals)[:, None] + slack) + rounding).any():
        raise InputError(
            "The domain's project(x) does not return the nearest point of a convex set. "
            "It must be the Euclidean projection: rescaling or clipping in turn is not."
        )
