"""How bad can an adaptive adversary make a bandit learner, and how rarely?

Importing this registers the environments with Gymnasium. The names in `__init__.pyi` are imported
on first use, so that a command pays only for what it needs.
"""

import gymnasium
import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)

for _seat in ("Adversary", "Learner"):
    gymnasium.register(
        f"bco_gym/{_seat}-v0",
        entry_point=f"bco_gym.envs.single:{_seat}Env",
        vector_entry_point=f"bco_gym.envs.vector:{_seat}VectorEnv",
    )
