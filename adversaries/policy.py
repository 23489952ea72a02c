from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bco_gym.arrays import Array
from bco_gym.losses import Loss
from bco_gym.policies.actor import Actor
from bco_gym.policies.saved import Policy
from bco_gym.policies.views import ADVERSARY_VIEWS, AdversaryView
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Probe, Situation
from bco_gym.streams import Stream


@dataclass(eq=False)
class State:
    view: AdversaryView
    width: int
    memory: Any


class PolicyAdversary(Adversary):
    """A model or a function that acts as an agent of `bco_gym/Adversary-v0` would.

    `view` is the one that it was trained with. A function gets one observation at a time, or all
    the episodes' at once if `batched`.
    """

    def __init__(self, policy: Any, view: str | None = None, batched: bool = False) -> None:
        self.actor, self.view = Actor(policy, batched), view
        self.batched = self.actor.fast
        self.plays_rows = policy.view.endswith("rows") if isinstance(policy, Policy) else None

    @classmethod
    def load(cls, folder: Path) -> "PolicyAdversary":
        return cls(Policy.load(folder, "adversary"))

    def fingerprint(self) -> Any:
        return self.view, self.actor.fingerprint()

    def start(self, problem: Problem, stream: Stream) -> State:
        sizes = {name: ADVERSARY_VIEWS[name].sizes(problem) for name in problem.family.views}
        name = self.actor.pick_view(self.view, sizes)
        view = ADVERSARY_VIEWS[name]
        return State(view, sizes[name][1], view.start(problem, stream))

    def choose(self, state: State, situation: Situation, stream: Stream) -> Loss:
        observed = state.view.look(state.memory, situation)
        return state.view.loss(state.memory, observed, self.actor(observed.features, state.width))

    def observe(self, state: State, t: int, probe: Probe, values: Array) -> None:
        state.view.observe(state.memory, t, probe, values)
