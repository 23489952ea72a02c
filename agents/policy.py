from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bco_gym.arrays import Array
from bco_gym.policies.actor import Actor
from bco_gym.policies.saved import Policy
from bco_gym.policies.views import LEARNER_VIEWS, LearnerView
from bco_gym.policies.views.base import LearnerMemory
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Pair, Probe
from bco_gym.streams import Stream


@dataclass(eq=False)
class State:
    view: LearnerView
    seen: LearnerMemory


class PolicyLearner(Learner[State]):
    """A model or a function that acts as an agent of `bco_gym/Learner-v0` would.

    `view` is the one that it was trained with. A function gets one observation at a time, or all
    the episodes' at once if `batched`.
    """

    def __init__(self, policy: Any, view: str | None = None, batched: bool = False) -> None:
        self.actor, self.view = Actor(policy, batched), view
        self.batched = self.actor.fast

    @classmethod
    def load(cls, folder: Path) -> "PolicyLearner":
        return cls(Policy.load(folder, "learner"))

    def fingerprint(self) -> Any:
        return self.view, self.actor.fingerprint()

    def start(self, problem: Problem, stream: Stream) -> State:
        sizes = {name: view.sizes(problem) for name, view in LEARNER_VIEWS.items()}
        view = LEARNER_VIEWS[self.actor.pick_view(self.view, sizes)]
        return self._act(State(view, view.start(problem, stream)), 1)

    def center(self, state: State, t: int) -> Array:
        return state.seen.center

    def probe(self, state: State, t: int, stream: Stream) -> Probe:
        return state.view.probe(state.seen, t, stream)

    def update(self, state: State, t: int, probe: Pair, values: Array) -> State:
        state.seen = state.view.update(state.seen, t, probe, values)
        return self._act(state, t + 1)

    def _act(self, state: State, t: int) -> State:
        view, seen = state.view, state.seen
        view.act(seen, t, self.actor(view.look(seen, t), view.sizes(seen.problem)[1]))
        return state
