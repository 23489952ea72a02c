"""The game for RL tools: Gymnasium, Stable-Baselines3 and PettingZoo."""

import lazy_loader

# These adapters need extras, so each is imported on first use.
__getattr__, __dir__, _ = lazy_loader.attach(__name__, ["pettingzoo", "sb3"])
