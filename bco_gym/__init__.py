"""How bad can an adaptive adversary make a bandit learner, and how rarely?

Importing this registers the environments with Gymnasium. The names in `__init__.pyi` are imported
on first use, so that a command pays only for what it needs.
"""

import gymnasium
import lazy_loader

from bco_gym.tasks import TASKS as _TASKS

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)

# Against `greedy` alone, an agent would learn never to move.
_POOL = ["constant", "random", "alternating", "switch", "greedy", "leader,weight=0.5", "leader"]
_V1 = {"horizon": 256, "running_info": True}
for _seat, _version, _defaults in (
    ("Adversary", 0, {}),
    ("Learner", 0, {}),
    ("Adversary", 1, _V1),
    ("Learner", 1, {**_V1, "adversary": _POOL}),
):
    gymnasium.register(
        f"bco_gym/{_seat}-v{_version}",
        entry_point=f"bco_gym.envs.single:{_seat}Env",
        vector_entry_point=f"bco_gym.envs.vector:{_seat}VectorEnv",
        kwargs=_defaults,
    )
for _task in _TASKS.values():
    gymnasium.register(
        _task.id,
        entry_point="bco_gym.envs.single:TaskEnv",
        vector_entry_point="bco_gym.envs.vector:TaskVectorEnv",
        reward_threshold=_task.reward_threshold,
        kwargs={"task": _task.id, "running_info": True},
    )
