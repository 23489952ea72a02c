"""A batched `VecEnv` for Stable-Baselines3."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bco_gym.arrays import Array
from bco_gym.envs import picture
from bco_gym.envs.seats import AdversarySeat, LearnerSeat, Seat
from bco_gym.errors import InputError, one_of, require
from bco_gym.policies.actor import legal

require("stable_baselines3", "rl")

from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices  # noqa: E402

_SEATS = {"bco_gym/Adversary-v0": AdversarySeat, "bco_gym/Learner-v0": LearnerSeat}


def make_vec_env(
    id: str,
    n_envs: int = 1,
    seed: int | None = None,
    render_mode: str | None = None,
    **options: Any,
) -> "SeatVecEnv":
    """`n_envs` episodes in step. `options` are those of `gymnasium.make(id, ...)`."""
    env = SeatVecEnv(_SEATS[one_of("environment", id, _SEATS)](n_envs, **options), render_mode)
    if seed is not None:
        env.seed(seed)
    return env


class SeatVecEnv(VecEnv):
    def __init__(self, seat: Seat, render_mode: str | None = None) -> None:
        self.seat, self.problem = seat, seat.problem
        self.render_mode = picture.render_mode(render_mode)
        self._next_seed: int | None = None
        super().__init__(seat.size, seat.observation_space, seat.action_space)
        self.metadata = dict(picture.METADATA)

    def set_opponent(self, opponent: Any) -> None:
        """Takes effect at the next reset. A list is a pool, drawn from for each episode."""
        self.seat.set_opponent(opponent)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        # Not seed + i, with which runs of neighbouring seeds would share their episodes.
        self._next_seed = seed
        return [seed] * self.num_envs

    def reset(self) -> Any:
        observations = self.seat.reset(self._next_seed, self._options[0])
        self._next_seed = None
        self._reset_options()
        return observations.astype(np.float32, order="C")

    def step_async(self, actions: Any) -> None:
        self.seat.expect_move()
        self._actions = legal(actions, (self.num_envs, *self.seat.action_space.shape))

    def step_wait(self) -> Any:
        seat = self.seat
        rewards = self.advance(self._actions)
        observations, over = seat.observe().astype(np.float32, order="C"), seat.over
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if over:
            for place, info in enumerate(infos):
                info |= seat.info(place)
                info |= {"terminal_observation": observations[place], "TimeLimit.truncated": False}
            observations = seat.reset().astype(np.float32, order="C")
        return observations, rewards, np.full(self.num_envs, over), infos

    def advance(self, actions: Array) -> Array:
        """Play a round, and return its rewards."""
        return self.seat.step(actions)

    def close(self) -> None:
        """There is nothing to release."""

    def get_images(self) -> Sequence[Any]:
        return picture.frames(self.seat.match, range(self.num_envs))

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._expect_all(indices)
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **options: Any
    ) -> list[Any]:
        self._expect_all(indices)
        return [getattr(self, method_name)(*arguments, **options)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _expect_all(self, indices: VecEnvIndices) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise InputError("The environments are one batched game. Leave out `indices`.")
