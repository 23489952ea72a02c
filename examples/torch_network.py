"""Train a plain torch network in the style of CleanRL, and play it with its wrappers."""

import sys

import gymnasium
import torch
from gymnasium.wrappers.vector import NormalizeObservation
from torch import nn

import bco_gym

updates = int(sys.argv[1]) if len(sys.argv) > 1 else 100
horizon = 64
envs = NormalizeObservation(gymnasium.make_vec("bco_gym/Adversary-v1", 256, horizon=horizon))
envs.reset(seed=0)
torch.manual_seed(0)


class Agent(nn.Module):
    def __init__(self):
        super().__init__()
        self.actor_mean = nn.Sequential(nn.Linear(10, 32), nn.Tanh(), nn.Linear(32, 2))
        nn.init.zeros_(self.actor_mean[2].weight)
        self.actor_mean[2].bias.data = torch.tensor([1.0, 0.0])  # It starts as the greedy attack.
        self.actor_logstd = nn.Parameter(torch.full((2,), -1.0))

    def distribution(self, observations):
        return torch.distributions.Normal(self.actor_mean(observations), self.actor_logstd.exp())


agent = Agent()
optimiser = torch.optim.Adam(agent.parameters(), lr=0.01)
for _ in range(updates):
    observations, _ = envs.reset()
    steps = []
    for _ in range(horizon):
        seen = torch.as_tensor(observations)
        actions = agent.distribution(seen).sample()
        observations, rewards, *_ = envs.step(actions.numpy())
        steps.append((seen, actions, torch.as_tensor(rewards)))
    seen, actions, rewards = map(torch.stack, zip(*steps, strict=True))
    # REINFORCE. The episodes run in step, so their mean is a baseline for each round.
    to_come = rewards.flip(0).cumsum(0).flip(0)
    advantages = to_come - to_come.mean(dim=1, keepdim=True)
    optimiser.zero_grad()
    (-agent.distribution(seen).log_prob(actions).sum(dim=2) * advantages).mean().backward()
    optimiser.step()

# `env` brings the wrappers along, with their statistics as they are now.
adversary = bco_gym.PolicyAdversary(agent.actor_mean, env=envs, name="my network")
result = bco_gym.run(adversary=adversary, horizon=horizon, episodes=256, workers=1)
print(f"{result.adversary}: mean hindsight regret {result.regret.hindsight.mean:.1f}")
