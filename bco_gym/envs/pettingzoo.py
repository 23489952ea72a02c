"""The two-player game for PettingZoo. It is turn-based, as the adversary sees the centre first."""

import warnings
from typing import Any, ClassVar

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box

from bco_gym.envs import picture
from bco_gym.envs.core import EnvCore
from bco_gym.envs.problems import Problems, expect_arguments
from bco_gym.errors import require
from bco_gym.policies import views
from bco_gym.policies.actor import legal
from bco_gym.policies.outside.model import boxes
from bco_gym.problem import Problem

require("pettingzoo", "pettingzoo")

from pettingzoo import AECEnv  # noqa: E402


def env(**options: Any) -> "TwoPlayerEnv":
    """The agents are "learner" and "adversary". `options` are those of `TwoPlayerEnv`."""
    return TwoPlayerEnv(**options)


class TwoPlayerEnv(AECEnv):  # type: ignore[misc]
    metadata: ClassVar[dict[str, Any]] = picture.METADATA | {
        "name": "bco_gym_v0",
        "is_parallelizable": False,
    }

    def __init__(
        self,
        learner_view: str | None = None,
        adversary_view: str | None = None,
        regret: str = "hindsight",
        render_mode: str | None = None,
        problems: Any = None,
        padded: bool = False,
        **options: Any,
    ) -> None:
        """`padded` gives both agents the same spaces, which some libraries require."""
        super().__init__()
        self.render_mode = picture.render_mode(render_mode)
        expect_arguments(
            options, ("learner_view", "adversary_view", "regret", "problems", "padded")
        )
        self.core = EnvCore(Problems(options, regret, problems), 1)
        self.core.learner = learner = views.learner_view(learner_view)
        self.core.adversary = adversary = views.adversary_view(adversary_view, self.problem)
        self.core.check_problems()
        self.possible_agents = ["learner", "adversary"]
        self.agents: list[str] = []
        self._observations: dict[str, Any] = {}
        self._sizes = {
            "learner": learner.sizes(self.problem),
            "adversary": adversary.sizes(self.problem),
        }
        seen, moves = zip(*self._sizes.values(), strict=True)
        self._spaces = {
            agent: boxes((max(seen), max(moves)) if padded else own)
            for agent, own in self._sizes.items()
        }
        self.state_space = Box(-1, 1, (1 + sum(seen),), np.float32)

    @property
    def problem(self) -> Problem:
        """The problem of the episode under way."""
        return self.core.problem

    def observation_space(self, agent: str) -> Box:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> Box:
        return self._spaces[agent][1]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        options = dict(options or {})
        for name in options.keys() - set(self.core.changeable):
            # PettingZoo's API test requires that an unknown option does not raise.
            warnings.warn(f"The reset option {name!r} is unknown, and ignored.", stacklevel=2)
            del options[name]
        self.core.start_episodes(seed, options)
        self.agents = list(self.possible_agents)
        self.agent_selection = "learner"
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, float]] = {agent: {} for agent in self.agents}
        blank = np.zeros((1, self._sizes["adversary"][0]))
        self._observations = {"learner": self.core.learner_sees(), "adversary": blank}

    def observe(self, agent: str) -> Any:
        observation = np.zeros(self.observation_space(agent).shape, np.float32)
        observation[: self._sizes[agent][0]] = self._observations[agent][0]
        return observation

    def state(self) -> Any:
        """1 if the adversary is to move, then the learner's observation and the adversary's."""
        if not self._observations:
            raise ResetNeeded("No episode has begun. Call reset() first.")
        parts = [
            [self.agent_selection == "adversary"],
            *(o[0] for o in self._observations.values()),
        ]
        return np.concatenate(parts).astype(np.float32)

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeeded("No episode is under way. Call reset() before the next step.")
        core, agent = self.core, self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        actions = legal(action, self.action_space(agent).shape)[:, : self._sizes[agent][1]]
        self._cumulative_rewards[agent] = 0.0
        if agent == "learner":
            core.learner_moves(actions)
            self.rewards = dict.fromkeys(self.agents, 0.0)
            self._observations["adversary"] = core.adversary_sees()
        else:
            core.finish_round(actions)
            self.rewards["learner"] = core.learner_reward().item()
            self.rewards["adversary"] = core.regret_increase().item()
            self._observations["learner"] = core.learner_sees()
            if core.over:
                self._observations["adversary"] = core.adversary_sees()
                self.terminations = dict.fromkeys(self.agents, True)
                self.infos = {name: core.info(0) for name in self.agents}
        self.agent_selection = "adversary" if agent == "learner" else "learner"
        self._accumulate_rewards()

    def render(self) -> Any:
        return picture.frames(self.core.match, [0])[0] if self.render_mode else None

    def close(self) -> None:
        """There is nothing to release."""
