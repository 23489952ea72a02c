from dataclasses import dataclass
from typing import Any

from bco_gym.arrays import Array
from bco_gym.losses import Loss
from bco_gym.policies.actor import Acting, PolicyPlayer
from bco_gym.policies.outside.model import Sizes
from bco_gym.policies.saved import Policy
from bco_gym.policies.views import ADVERSARY_VIEWS, AdversaryView
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Probe, Situation
from bco_gym.streams import Stream


@dataclass(eq=False)
class State:
    view: AdversaryView
    memory: Any
    acting: Acting


class PolicyAdversary(PolicyPlayer, Adversary):
    """A model, a network or a function that acts as an agent of `bco_gym/Adversary-v1` would."""

    seat = "adversary"

    @property
    def plays_rows(self) -> bool | None:  # type: ignore[override]
        policy = self.actor.policy
        return policy.view.endswith("rows") if isinstance(policy, Policy) else None

    def sizes(self, problem: Problem) -> Sizes:
        return {name: view.sizes(problem) for name, view in self._views(problem).items()}

    def start(self, problem: Problem, stream: Stream) -> State:
        acting = self.actor.start(problem, self.sizes(problem), len(stream))
        view = self._views(problem)[acting.view]
        return State(view, view.start(problem, stream), acting)

    def choose(self, state: State, situation: Situation, stream: Stream) -> Loss:
        observed = state.view.look(state.memory, situation)
        return state.view.loss(state.memory, observed, state.acting(observed.features, stream))

    def observe(self, state: State, t: int, probe: Probe, values: Array) -> None:
        state.view.observe(state.memory, t, probe, values)

    def _views(self, problem: Problem) -> dict[str, AdversaryView]:
        if isinstance(own := self.actor.known_view, AdversaryView):
            return {repr(own): own}
        return {name: ADVERSARY_VIEWS[name] for name in problem.family.views}
