from dataclasses import dataclass

from bco_gym.arrays import Array
from bco_gym.policies.actor import Acting, PolicyPlayer
from bco_gym.policies.outside.model import Sizes
from bco_gym.policies.views import LEARNER_VIEWS, LearnerView
from bco_gym.policies.views.base import LearnerMemory
from bco_gym.policies.views.info import Info, blank_info, round_info
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Pair, Probe
from bco_gym.streams import Stream


@dataclass(eq=False)
class State:
    view: LearnerView
    seen: LearnerMemory
    acting: Acting
    stream: Stream


class PolicyLearner(PolicyPlayer, Learner[State]):
    """A model, a network or a function that acts as an agent of `bco_gym/Learner-v1` would."""

    seat = "learner"

    def sizes(self, problem: Problem) -> Sizes:
        return {name: view.sizes(problem) for name, view in LEARNER_VIEWS.items()}

    def start(self, problem: Problem, stream: Stream) -> State:
        acting = self.actor.start(problem, self.sizes(problem), len(stream))
        view = LEARNER_VIEWS[acting.view]
        info = blank_info(problem, len(stream)) if acting.reads_info else {}
        return self._act(State(view, view.start(problem, stream), acting, stream), 1, info)

    def center(self, state: State, t: int) -> Array:
        return state.seen.center

    def probe(self, state: State, t: int, stream: Stream) -> Probe:
        state.stream = stream  # A copied episode goes on with the stream of its new place.
        return state.view.probe(state.seen, t, stream)

    def update(self, state: State, t: int, probe: Pair, values: Array) -> State:
        info: Info = {}
        if state.acting.reads_info:
            info = {"center": probe.center.copy(), **round_info(probe, values)}
        state.seen = state.view.update(state.seen, t, probe, values)
        return self._act(state, t + 1, info)

    def _act(self, state: State, t: int, info: Info) -> State:
        view, seen = state.view, state.seen
        view.act(seen, t, state.acting(view.look(seen, t), info, state.stream, seen.values))
        return state
