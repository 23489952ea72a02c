"""The game for RL tools: Gymnasium, Stable-Baselines3 and PettingZoo."""

import lazy_loader

# These adapters need extras, so each is imported on first use.
__getattr__, __dir__, _ = lazy_loader.attach(__name__, ["pettingzoo", "sb3"])

POOL = ["constant", "random", "alternating", "switch", "greedy", "leader,weight=0.5", "leader"]
"""The attacks of `Learner-v1`. Against `greedy` alone, the best learner would never move."""
