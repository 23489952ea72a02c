"""A model with its wrappers: it plays as in its training environment, or it is refused."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from bco_gym.arrays import Array, Shared, single_precision
from bco_gym.errors import InputError
from bco_gym.policies.outside.baselines import LastObservations, read_archive, read_statistics
from bco_gym.policies.outside.harness import Harness, Wrap, alike
from bco_gym.policies.outside.networks import Batch, FrozenNetwork, Hidden
from bco_gym.policies.outside.stages import Frames
from bco_gym.policies.outside.wrappers import StandIn, WrapperCopies, layers, placeholder_info
from bco_gym.policies.views.info import Info
from bco_gym.problem import Problem
from bco_gym.streams import Stream

Sizes = dict[str, tuple[int, int]]
"""For each view, the lengths of an observation and of an action."""


def boxes(sizes: tuple[int, int]) -> tuple[Box, Box]:
    return Box(-1, 1, sizes[:1], np.float32), Box(-1, 1, sizes[1:], np.float32)


@dataclass(frozen=True, eq=False)
class PreparedModel(Shared):
    """A model, ready for one problem."""

    network: FrozenNetwork
    harness: Harness
    view: str

    def __str__(self) -> str:
        names = ", ".join(self.harness.names)
        return f"the {self.view} view, " + (f"under {names}" if names else "with no wrappers")


@dataclass(eq=False)
class ModelState:
    """What a model remembers of each episode."""

    prepared: PreparedModel
    wrapped: WrapperCopies | None
    frames: tuple[Frames, ...]
    hidden: Hidden = ()

    def __call__(self, observations: Array, rewards: Array, info: Info, stream: Stream) -> Any:
        shown = single_precision(observations)
        seen: Batch = {None: shown}
        if self.wrapped:
            seen = self.wrapped.observe(shown, rewards, info, stream)
        kept = []
        for stage, frames in zip(self.prepared.harness.stages, self.frames, strict=True):
            seen, frames = stage(seen, frames)
            kept.append(frames)
        self.frames = tuple(kept)
        actions, self.hidden = self.prepared.network(seen, self.hidden, stream.episodes)
        return self.wrapped.act(actions) if self.wrapped else actions


class Model:
    """A snapshot: nothing that happens to the user's model or environment later reaches it."""

    def __init__(
        self, policy: Any, seat: str, batched: bool, env: Any, wrap: Wrap | None, normalize: Any
    ) -> None:
        self.seat, self.wrap, self.last_observations = seat, wrap, None
        self.env_is_known = False
        self.name: str = getattr(policy, "__name__", type(policy).__name__)
        if isinstance(policy, str | Path):
            self.name = str(policy)
            policy, self.last_observations = read_archive(Path(os.path.expanduser(policy)))
        elif hasattr(policy, "get_vec_normalize_env"):
            env = policy.env if env is None else env
            policy, self.last_observations = policy.policy, LastObservations.of(vars(policy))
            # Its last observations are from the environment that it holds, which shows the rest.
            self.env_is_known = env is not None and self.last_observations.seen is not None
        if not (hasattr(policy, "predict") or callable(policy)):
            raise InputError(f"A {self.name} is no policy. Give a model, a network or a function.")
        if not (wrap is None or callable(wrap)):
            raise InputError("wrap= takes a function from an environment to the wrapped one.")
        self.network = FrozenNetwork(policy, batched)
        self.own = Harness() if env is None else Harness.of(env, single=wrap is None)
        if self.own.seat not in (None, seat):
            raise InputError(f"{self.name} was trained as the {self.own.seat}. It is no {seat}.")
        self.statistics = None if normalize in (None, False) else read_statistics(normalize)
        if normalize is False:
            self.last_observations = None
        self._prepared: dict[Any, PreparedModel] = {}

    def __deepcopy__(self, memo: Any) -> "Model":
        return self

    @property
    def quick(self) -> bool:
        """Whether a round costs about as little as a built-in player's."""
        wrapped = self.wrap or self.own.wrapped
        return self.network.batched and not (self.network.in_torch or wrapped)

    def fingerprint(self) -> Any:
        statistics = self.statistics and self.statistics.fingerprint()
        return self.network.fingerprint(), self.own.fingerprint(), self.wrap, statistics

    def prepare(self, problem: Problem, sizes: Sizes) -> PreparedModel:
        """It takes the first view that gives the model the spaces that it was trained with."""
        key = (*sizes.items(), problem.dim, problem.horizon, problem.lipschitz, problem.mu)
        if key not in self._prepared:
            prepared = self._search(problem, sizes)
            self._check_statistics(prepared.harness)
            if self.seat == "adversary" and prepared.harness.wrapped is not None:
                self._check_rewards_are_unseen(prepared.harness.wrapped, problem)
            self._prepared[key] = prepared
        return self._prepared[key]

    def start(self, problem: Problem, sizes: Sizes, episodes: int) -> ModelState:
        prepared = self.prepare(problem, sizes)
        wrapped = prepared.harness.wrapped
        copies = None if wrapped is None else WrapperCopies.start(wrapped, problem, episodes)
        return ModelState(prepared, copies, ((),) * len(prepared.harness.stages))

    def _search(self, problem: Problem, sizes: Sizes) -> PreparedModel:
        offers, failures = list[str](), list[InputError]()
        for view, lengths in sizes.items():
            game, harness = boxes(lengths), self.own
            try:
                if self.wrap:
                    harness = harness.under(self.wrap, StandIn(*game, problem))
            except InputError as error:  # The function may be written for another view.
                failures.append(error)
                continue
            if self.statistics:
                harness = harness.normalised(self.statistics, game[0])
            offered = harness.spaces(*game)
            wanted = zip(self.network.spaces, offered or (), strict=False)
            if offered and all(own is None or alike(own, space) for own, space in wanted):
                same_sized = [name for name in sizes if sizes[name] == lengths]
                # The first view is the default. Between two others, only the user can choose.
                if len(same_sized) > 1 and (offers or failures):
                    raise InputError(
                        f"{self.name} fits the views {' and '.join(same_sized)}. "
                        "Name the one that it was trained with, as view=NAME."
                    )
                return PreparedModel(self.network, harness, view)
            offer = _shown(offered) if offered else "spaces that its wrappers were not made for"
            offers.append(f"the {view} view gives {offer}")
        if failures:
            raise failures[0]
        needs = "" if None in self.network.spaces else f" It needs {_shown(self.network.spaces)}."
        raise InputError(
            f"The spaces of {self.name} do not fit the {self.seat}'s seat in this problem.{needs} "
            f"Here {'; '.join(offers)}. Give the wrappers that it was trained with as "
            "wrap=file.py:function, and play a raw view in the dimension that it was trained in."
        )

    def _check_statistics(self, harness: Harness) -> None:
        if self.last_observations is None or harness.normalises:
            return
        changed = any(isinstance(w, gymnasium.ObservationWrapper) for w in layers(harness.wrapped))
        normalised = self.last_observations.normalised(plain_clock=not changed)
        if normalised:
            raise InputError(
                f"{self.name} was trained under VecNormalize, whose statistics are not in the "
                "model. Save them with env.save(FILE), and give them as normalize=FILE. If only "
                "other wrappers changed its observations, give wrap= and normalize=false."
            )
        if normalised is None and not self.env_is_known:
            raise InputError(
                f"{self.name} does not show whether VecNormalize scaled its observations. If it "
                "did, give the file that env.save wrote as normalize=FILE. If not, give "
                "normalize=false."
            )

    def _check_rewards_are_unseen(self, wrapped: Any, problem: Problem) -> None:
        """An adversary's reward is a change in regret, which a match does not tell its players."""
        copies, stream = (
            WrapperCopies.start(wrapped, problem, 2),
            Stream(0, np.zeros(2, dtype=np.int64)),
        )
        shown = np.full((2, *wrapped.unwrapped.game_spaces[0].shape), 0.5, np.float32)
        action = np.zeros(wrapped.action_space.shape, wrapped.action_space.dtype)
        for t in range(8):
            rewards = np.array([0.3, -0.7]) * 4.0**t
            seen = copies.observe(shown, rewards, placeholder_info(problem, 2), stream)
            pairs = [*seen.values(), copies.act([action, action])]
            if not all(np.array_equal(one, other, equal_nan=True) for one, other in pairs):
                raise InputError(
                    f"The wrappers of {self.name} show it its rewards, or draw from a generator "
                    "other than self.np_random. An adversary in a match has neither. "
                    "Train it without that wrapper."
                )


def _shown(spaces: Any) -> str:
    def short(space: Any) -> str:
        if not isinstance(space, Box):
            return str(space)
        return f"{'×'.join(map(str, space.shape))} in [{space.low.min():g}, {space.high.max():g}]"

    return f"observations of {short(spaces[0])} and actions of {short(spaces[1])}"
