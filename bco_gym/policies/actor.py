"""Anything that maps observations to actions, behind one batched call."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array, clip
from bco_gym.errors import InputError, one_of
from bco_gym.policies.saved import Policy


def legal(actions: Any, shape: tuple[int, ...]) -> Array:
    """Actions as a float64 batch inside the box. Nothing has moved yet when this raises."""
    try:
        array = np.array(actions, dtype=np.float64, order="F")
    except (TypeError, ValueError):
        raise InputError(f"An action must be numbers of shape {shape}, not {actions!r}.") from None
    if array.shape != shape:
        raise InputError(f"An action must have shape {shape}, not {array.shape}.")
    if not clip(array := array if array.ndim == 2 else array[None]):
        raise InputError("An action holds a NaN or an infinity. Its entries belong in [-1, 1].")
    return array


@dataclass(frozen=True, eq=False)
class Actor:
    """A saved `Policy`, a model with Stable-Baselines3's `predict`, or a plain function."""

    policy: Any
    batched: bool = False
    """Whether a function takes all the episodes' observations at once."""

    def __post_init__(self) -> None:
        if hasattr(self.policy, "get_vec_normalize_env"):
            # A model's normalisation is part of its policy, but its environment cannot be pickled.
            normaliser = copy.deepcopy(self.policy.get_vec_normalize_env())
            object.__setattr__(self, "policy", _Model(self.policy.policy, normaliser))

    @property
    def fast(self) -> bool:
        return isinstance(self.policy, Policy) or self.batched or hasattr(self.policy, "predict")

    def fingerprint(self) -> Any:
        """What decides the actions, in a form that pickles alike every time. Tensors do not."""
        if not isinstance(self.policy, _Model):
            return self
        weights = [tensor.tolist() for tensor in self.policy.network.state_dict().values()]
        return weights, self.policy.normaliser

    def fits(self, sizes: tuple[int, int]) -> bool:
        if isinstance(self.policy, Policy):
            raw = self.policy.view == "raw"
            return self.policy.inputs in (0, sizes[0]) if raw else self.policy.inputs <= sizes[0]
        spaces = [getattr(self.policy, f"{name}_space", None) for name in ("observation", "action")]
        return all(s is None or s.shape == (size,) for s, size in zip(spaces, sizes, strict=True))

    def pick_view(self, named: str | None, sizes: dict[str, tuple[int, int]]) -> str:
        """The view that was named, or else the first of `sizes` that fits the policy's spaces."""
        named = self.policy.view if isinstance(self.policy, Policy) else named
        for name in sizes if named is None else [one_of("view for this problem", named, sizes)]:
            if self.fits(sizes[name]):
                return name
        raise InputError(
            "The policy's spaces do not fit this problem. Name the view that it was trained with "
            "and, for the raw view, play it in the dimension that it was trained in."
        )

    def __call__(self, observations: Array, width: int) -> Array:
        if isinstance(self.policy, Policy):
            actions = self.policy(observations, width)
            clip(actions)
            return actions
        seen = observations.astype(np.float32, order="C")
        if hasattr(self.policy, "predict"):
            answers = self.policy.predict(seen, deterministic=True)[0]
        else:
            answers = self.policy(seen) if self.batched else [self.policy(row) for row in seen]
        return legal(answers, (len(seen), width))


class _Model:
    def __init__(self, network: Any, normaliser: Any) -> None:
        self.network, self.normaliser = network, normaliser
        self.observation_space, self.action_space = network.observation_space, network.action_space

    def predict(self, seen: Any, deterministic: bool) -> Any:
        seen = seen if self.normaliser is None else self.normaliser.normalize_obs(seen)
        return self.network.predict(seen, deterministic=deterministic)
