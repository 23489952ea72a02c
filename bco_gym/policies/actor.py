"""Anything that maps observations to actions, behind one batched call."""

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from bco_gym.arrays import Array, Shared, clip, row_sums
from bco_gym.errors import InputError, one_of
from bco_gym.policies.outside.harness import Wrap
from bco_gym.policies.outside.model import Model, ModelState, Sizes
from bco_gym.policies.saved import Policy
from bco_gym.policies.views import AdversaryView
from bco_gym.policies.views.info import Info
from bco_gym.problem import Problem
from bco_gym.protocols import Player
from bco_gym.streams import Stream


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
class Actor(Shared):
    """A saved `Policy`, or a `Model` from elsewhere, and the view that was named for it."""

    policy: Any
    view: Any = None
    """A name or, for an adversary, a view with options of its own."""

    @property
    def known_view(self) -> Any:
        if isinstance(self.policy, Policy):
            return self.policy.view
        return self.view or self.policy.own.view

    def views(self, sizes: Sizes) -> Sizes:
        """Those of the problem's views that it may have been trained with."""
        if not isinstance(named := self.known_view, str):
            return sizes
        return {one_of("view for this problem", named, sizes): sizes[named]}

    def __call__(self, observations: Array, width: int) -> Array:
        """The actions of a saved policy, which remembers nothing."""
        actions: Array = self.policy(observations, width)
        clip(actions)
        return actions

    def start(self, problem: Problem, sizes: Sizes, episodes: int) -> "Acting":
        sizes = self.views(sizes)
        if isinstance(self.policy, Model):
            model_state = self.policy.start(problem, sizes, episodes)
            return Acting(
                self, model_state.prepared.view, sizes[model_state.prepared.view][1], model_state
            )
        view, inputs = self.policy.view, self.policy.inputs
        if inputs > sizes[view][0] or (view == "raw" and inputs not in (0, sizes[view][0])):
            raise InputError(
                "The policy's spaces do not fit this problem. Play a raw view in the dimension "
                "that it was trained in."
            )
        return Acting(self, view, sizes[view][1], None)


@dataclass(eq=False)
class Acting:
    """An actor's state in a batch of episodes. Calling it gives their actions."""

    actor: Actor
    view: str
    width: int
    model_state: ModelState | None

    @property
    def reads_info(self) -> bool:
        """Only wrappers can, so nobody else pays for it."""
        return bool(self.model_state and self.model_state.wrapped)

    def __call__(
        self, observations: Array, info: Info, stream: Stream, values: Array | None = None
    ) -> Array:
        """`values` are what a learner saw in the last round, which make its reward."""
        if self.model_state is None:
            return self.actor(observations, self.width)
        rewards = np.zeros(len(stream)) if values is None else -row_sums(values) / 2
        actions = self.model_state(observations, rewards, info, stream)
        return legal(actions, (len(stream), self.width))


class PolicyPlayer(Player, ABC):
    """What a policy is in either seat."""

    seat: ClassVar[str]

    def __init__(
        self,
        policy: Any,
        view: str | AdversaryView | None = None,
        batched: bool = False,
        *,
        env: Any = None,
        wrap: Wrap | None = None,
        normalize: Any = None,
        name: str | None = None,
    ) -> None:
        """`policy` is an SB3 model or its file, a torch module, or a function of an observation.

        A `batched` function takes many observations at once. `view` is the one that it was trained
        with. Its wrappers are copied from `env`, which is an SB3 model's own by default, or made by
        `wrap`. `normalize` is a `VecNormalize` or its file, and `name` is what reports call it.
        """
        if not isinstance(policy, Policy):
            policy = Model(policy, self.seat, batched, env, wrap, normalize)
            policy.name = name or policy.name
            self.batched = policy.quick
        self.actor, self._name = Actor(policy, view), name

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Policy.load(folder, cls.seat))

    @property
    def name(self) -> str:
        policy = self.actor.policy
        return policy.name if isinstance(policy, Model) else self._name or super().name

    def roughly(self) -> Self:
        player = copy.copy(self)
        if isinstance(self.actor.policy, Policy):
            player.actor = replace(self.actor, policy=self.actor.policy.roughly())
        return player

    @abstractmethod
    def sizes(self, problem: Problem) -> Sizes:
        """The sizes of each view that this seat has in this problem."""

    def fingerprint(self) -> Any:
        policy = self.actor.policy
        return self.actor.view, policy.digest if isinstance(
            policy, Policy
        ) else policy.fingerprint()

    def played_with(self, problem: Problem) -> str | None:
        """A model's view and wrappers in words, for its user to see whether one is missing."""
        if isinstance(self.actor.policy, Policy):
            return None
        return str(self.actor.policy.prepare(problem, self.actor.views(self.sizes(problem))))
