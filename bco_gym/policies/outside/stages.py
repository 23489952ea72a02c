"""What vectorised wrappers do to observations, for a batch of any size."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space

from bco_gym.policies.outside.networks import Batch

Frames = tuple[Batch, ...]


@dataclass(frozen=True, eq=False)
class Normalise:
    """Running statistics, frozen as for an evaluation."""

    name: str
    inner: Space[Any]
    outer: Space[Any]
    moments: dict[str | None, tuple[Any, Any]]
    """The mean and the deviation, for each key that is normalised."""
    limit: float
    untrained: bool

    @classmethod
    def of(cls, wrapper: Any, inner: Space[Any], outer: Space[Any]) -> "Normalise":
        """From SB3's `VecNormalize`, or Gymnasium's `vector.NormalizeObservation`."""
        settings = vars(wrapper)  # A `VecNormalize` from a file fails on attributes that it lacks.
        found = settings["obs_rms"] if settings.get("norm_obs", True) else {}
        statistics = found if isinstance(found, dict) else {None: found}
        moments = {
            key: (rms.mean.copy(), np.sqrt(rms.var + settings["epsilon"]))
            for key, rms in statistics.items()
        }
        limit = float(settings.get("clip_obs", np.inf))
        untrained = any(rms.count < 1 for rms in statistics.values())
        return cls(type(wrapper).__name__, inner, outer, moments, limit, untrained)

    def fingerprint(self) -> Any:
        return self.moments, self.limit

    def __call__(self, seen: Batch, frames: Frames) -> tuple[Batch, Frames]:
        scaled = {
            key: np.clip((seen[key] - mean) / deviation, -self.limit, self.limit).astype(np.float32)
            for key, (mean, deviation) in self.moments.items()
        }
        return seen | scaled, ()


@dataclass(frozen=True, eq=False)
class Stack:
    """SB3's `VecFrameStack`: the last observations side by side, with zeros before the first."""

    name: str
    inner: Space[Any]
    outer: Space[Any]
    size: int
    axes: dict[str | None, int]

    @classmethod
    def of(cls, wrapper: Any) -> "Stack":
        whole = wrapper.stacked_obs
        parts = getattr(whole, "sub_stacked_observations", {None: whole})
        axes = {key: part.stack_dimension for key, part in parts.items()}
        spaces = whole.observation_space, wrapper.observation_space
        return cls(f"VecFrameStack({whole.n_stack})", *spaces, whole.n_stack, axes)

    def fingerprint(self) -> Any:
        return self.size, self.axes

    def __call__(self, seen: Batch, frames: Frames) -> tuple[Batch, Frames]:
        frames = frames or ({key: np.zeros_like(part) for key, part in seen.items()},) * self.size
        frames = (*frames[1:], seen)
        stacked = {
            key: np.concatenate([frame[key] for frame in frames], axis)
            for key, axis in self.axes.items()
        }
        return stacked, frames


Stage = Normalise | Stack
