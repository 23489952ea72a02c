"""PPO and SAC from Stable-Baselines3. Only this file needs torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from statistics import NormalDist
from typing import Any

import numpy as np

from bco_gym.arrays import Array, clip, dot
from bco_gym.envs.one_agent import AdversaryCore, LearnerCore, OneAgentCore
from bco_gym.envs.sb3 import BatchedVecEnv
from bco_gym.policies.saved import Network, Policy
from bco_gym.policies.views.full import FullView
from bco_gym.streams import derive
from bco_gym.training.task import Task

# After the import above, which names the extra that is missing.
import torch  # isort: skip
from stable_baselines3 import PPO, SAC  # isort: skip
from stable_baselines3.common.logger import Logger  # isort: skip

_ROLLOUT = 32_768
_RETURN = 10.0
"""The size to which returns are scaled."""


class _TrainingEnv(BatchedVecEnv):
    """Rewards each round's change in regret, in both seats. The policy never observes a reward."""

    def __init__(self, task: Task, size: int) -> None:
        problem, start = task.problems[0], task.start
        view = FullView.from_data(start.view_data) if start.view == "full" else start.view
        kind = AdversaryCore if task.start.seat == "adversary" else LearnerCore
        opponent = {kind.opponent_role: task.opponent}
        core: OneAgentCore = kind(size, view, task.regret, [problem], **opponent)
        core.purpose, core.seed = "train", task.seed
        self.task, self.scale = task, task.sign * _RETURN / task.references[0]
        self.owed: Array | float = 0.0
        super().__init__(core)

    def advance(self, actions: Array) -> Array:
        core, task = self.core, self.task
        if task.start.networks:
            actions += task.start(core.observe(), actions.shape[1])
            clip(actions)
        rewards = core.step(actions)
        if task.start.seat == "learner":
            before, self.owed = self.owed, _owed(core)
            rewards = core.regret_increase() + self.owed - before
        if task.tail and core.over:
            # With this bonus the mean return has the gradient of mean + z·deviation, the quantile.
            regrets = core.regrets[f"regret_{task.regret}"]
            z = NormalDist().inv_cdf(1 - task.tail)
            rewards = rewards + z * (regrets - regrets.mean()) ** 2 / (2 * regrets.std() + 1e-12)
        return self.scale * rewards


def _owed(core: OneAgentCore) -> Array | float:
    """What a learner's distance from the leader will cost it later, as in the analysis of descent.

    Charging it at once shows a critic which step was to blame. It is 0 at both ends of an episode,
    so returns stay as they are.
    """
    match, problem = core.match, core.problem
    if core.over or problem.family.table or not match.loss.certified:
        return 0.0
    gaps, t = match.center - match.situation.leader(), match.game.t
    return problem.stiffness(t) * (1 - t / problem.horizon) / 2 * dot(gaps, gaps)


class Deep:
    """One step is a rollout of whole episodes. A shorter one would see one phase of the game."""

    def __init__(self, task: Task, algorithm: str, rounds: int, hidden: int) -> None:
        horizon = task.problems[0].horizon
        size = max(4, min(_ROLLOUT if algorithm == "ppo" else _ROLLOUT // 4, rounds) // horizon)
        self.task, self.env = task, _TrainingEnv(task, size)
        self.rounds_per_step = size * horizon
        self.steps, self.done = max(1, rounds // self.rounds_per_step), 0
        # Regret is undiscounted: any other gamma would change the objective.
        shared: dict[str, Any] = {"gamma": 1.0, "device": "cpu", "learning_rate": self._rate}
        network = {"net_arch": [hidden, hidden], "activation_fn": torch.nn.Tanh}
        # A learner cannot see the loss, so its critic is biased, and whole returns must guide it.
        blind = task.start.seat == "learner"
        self.model: Any
        with self._own_randomness():
            if algorithm == "ppo":
                batches = max(k for k in range(1, 17) if self.rounds_per_step % k == 0)
                self.model = PPO(
                    "MlpPolicy",
                    self.env,
                    n_steps=horizon,
                    batch_size=max(2, self.rounds_per_step // batches),
                    n_epochs=5,
                    gae_lambda=1.0 if blind else 0.95,
                    policy_kwargs=network | {"log_std_init": -1},
                    **shared,
                )
            else:
                # SAC's critic would learn to make the hidden attack look like a mild one. It gets
                # just one round's reward, in which `_owed` stands for the rest of the episode.
                myopic = blind and not task.problems[0].family.table
                shared["gamma"] = 0.0 if myopic else 1.0
                self.model = SAC(
                    "MlpPolicy",
                    self.env,
                    buffer_size=min(rounds, 500_000),
                    learning_starts=0,
                    ent_coef=0.002,
                    n_steps=1 if myopic else 8,
                    tau=0.02,
                    policy_kwargs=network,
                    **shared,
                )
        self.model.set_logger(Logger(None, []))

    def step(self) -> None:
        # Each step seeds itself, so that PPO resumes to the very same policy.
        self.env.core.next_episode = self.done * self.env.num_envs
        with self._own_randomness():
            self.model.set_env(self.env)
            self.model.learn(self.rounds_per_step, reset_num_timesteps=False)
        self.done += 1

    @property
    def diagnostics(self) -> dict[str, float]:
        """SB3's figures of the last step, such as its losses."""
        recorded = self.model.logger.name_to_value
        return {name: float(value) for name, value in recorded.items() if name.startswith("train/")}

    def policy(self) -> Policy:
        actor = self.model.policy
        if isinstance(self.model, PPO):
            modules, output = [*actor.mlp_extractor.policy_net, actor.action_net], "clip"
        else:
            modules, output = [*actor.actor.latent_pi, actor.actor.mu], "tanh"
        layers = [
            torch.vstack([module.weight.T, module.bias]).detach().double().numpy()[None]
            for module in modules
            if isinstance(module, torch.nn.Linear)
        ]
        return self.task.start.plus([Network(tuple(layers), output)])

    def state(self) -> dict[str, Any]:
        """Weights and Adam's moments as plain arrays. SAC's replay buffer fills again instead."""
        state: dict[str, Any] = {}
        for part, contents in self.model.get_parameters().items():
            if "param_groups" not in contents:
                state |= {f"{part}/{name}": value.numpy() for name, value in contents.items()}
                continue
            for index, moments in contents["state"].items():
                state |= {
                    f"{part}/{index}/{name}": value.numpy() for name, value in moments.items()
                }
        return state

    def restore(self, state: dict[str, Any], steps: int) -> None:
        parameters = self.model.get_parameters()
        for key, array in state.items():
            part, *index, name = key.split("/")
            contents = parameters[part]
            place = contents["state"].setdefault(int(index[0]), {}) if index else contents
            place[name] = torch.from_numpy(array)
        self.model.set_parameters(parameters)
        self.done = steps

    def _rate(self, remaining: float) -> float:
        return 3e-3 * min(1.0, 2 * (1 - self.done / self.steps))

    @contextmanager
    def _own_randomness(self) -> Iterator[None]:
        """SB3 draws from the global generators. Seed them, and give the caller's back after."""
        saved, threads = np.random.get_state(), torch.get_num_threads()
        seed = derive(self.task.seed, "deep", self.done) % 2**32
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            np.random.seed(seed)
            torch.set_num_threads(1)  # The networks are too small to gain from more.
            try:
                yield
            finally:
                np.random.set_state(saved)
                torch.set_num_threads(threads)
