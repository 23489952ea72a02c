"""Gymnasium environments for one episode at a time."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray

from bco_gym.envs import picture
from bco_gym.envs.seats import AdversarySeat, LearnerSeat, Seat
from bco_gym.policies.actor import legal

Observation = NDArray[np.float32]


class SeatEnv(gymnasium.Env[Any, Any]):
    metadata = picture.METADATA
    seat_type: ClassVar[type[AdversarySeat] | type[LearnerSeat]]

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self.metadata = dict(self.metadata)  # Gymnasium's vectorisers write to it.
        self.render_mode = picture.render_mode(render_mode)
        self.seat: Seat = self.seat_type(1, **options)
        self.problem = self.seat.problem
        self.observation_space = self.seat.observation_space
        self.action_space = self.seat.action_space
        self._action_shape = self.seat.action_space.shape

    def set_opponent(self, opponent: Any) -> None:
        """Takes effect at the next reset. A list is a pool, drawn from for each episode."""
        self.seat.set_opponent(opponent)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        return self.seat.reset(seed, options)[0].astype(np.float32), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        seat = self.seat
        seat.expect_move()
        reward = seat.step(legal(action, self._action_shape)).item()
        info = seat.info(0)
        return seat.observe()[0].astype(np.float32), reward, bool(info), False, info

    def render(self) -> Any:
        return picture.frames(self.seat.match, [0])[0] if self.render_mode else None


class AdversaryEnv(SeatEnv):
    """`bco_gym/Adversary-v0`: the agent picks the loss, and its rewards sum to the regret."""

    seat_type = AdversarySeat


class LearnerEnv(SeatEnv):
    """`bco_gym/Learner-v0`: the agent picks the centre, and its return is minus the regret."""

    seat_type = LearnerSeat
