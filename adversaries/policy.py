import copy
from dataclasses import dataclass, field
from typing import Any, Self

from bco_gym.arrays import Array
from bco_gym.losses import Loss
from bco_gym.policies.actor import Acting, PolicyPlayer
from bco_gym.policies.outside.model import Sizes
from bco_gym.policies.saved import Policy
from bco_gym.policies.views import ADVERSARY_VIEWS, AdversaryView
from bco_gym.policies.views.full import FullView
from bco_gym.policies.views.info import Info, blank_info, regret_info, round_info
from bco_gym.practice.viewing import predicting
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Feedback, Learner, Probe, Situation
from bco_gym.streams import Stream


@dataclass(eq=False)
class State:
    view: AdversaryView
    memory: Any
    acting: Acting
    last_round: Info = field(default_factory=dict)
    """Kept only for a model whose wrappers may read it."""


class PolicyAdversary(PolicyPlayer, Adversary):
    """A model, a network or a function that acts as an agent of `bco_gym/Adversary-v1` would."""

    seat = "adversary"
    full_view: FullView | None = None
    """In a match: the view `full`, as it is set up for that learner."""
    feedback: Feedback = "two-point"
    """In a match: the learner's."""

    @property
    def plays_rows(self) -> bool | None:  # type: ignore[override]
        policy = self.actor.policy
        if not isinstance(policy, Policy) or policy.view == "full":
            return None
        return policy.view.endswith("rows")

    def against(self, problem: Problem, learner: Learner[Any]) -> Self:
        self.check_fits(problem)
        policy, view = self.actor.policy, self.actor.known_view
        if isinstance(policy, Policy):
            view = FullView.of(policy) if view == "full" else None
        elif not isinstance(view, AdversaryView):
            view = policy.prepare(problem, self.actor.views(self.sizes(problem))).view
            view = ADVERSARY_VIEWS[view]
        bound = copy.copy(self)
        bound.feedback = learner.feedback
        if not isinstance(view, FullView):
            return bound
        # A saved policy brings its predictor. A model gets the one that its environment had.
        view = view if isinstance(policy, Policy) else predicting(view, problem, learner)
        bound.full_view = view.against(problem, learner)
        bound.round_bytes = bound.full_view.round_bytes
        return bound

    def sizes(self, problem: Problem) -> Sizes:
        return {name: view.sizes(problem) for name, view in self._views(problem).items()}

    def start(self, problem: Problem, stream: Stream) -> State:
        acting = self.actor.start(problem, self.sizes(problem), len(stream))
        view = self.full_view or self._views(problem)[acting.view]
        shown = acting.reads_info and not problem.oblivious
        blank = blank_info(problem, len(stream), self.feedback) if shown else {}
        return State(view, view.start(problem, stream), acting, blank)

    def choose(self, state: State, situation: Situation, stream: Stream) -> Loss:
        observed = state.view.look(state.memory, situation)
        info = _info(state.last_round, situation) if state.last_round else {}
        actions = state.acting(observed.features, info, stream)
        return state.view.loss(state.memory, observed, actions)

    def observe(self, state: State, t: int, probe: Probe, values: Array) -> None:
        state.view.observe(state.memory, t, probe, values)
        if state.last_round:
            state.last_round = round_info(probe, values)

    def _views(self, problem: Problem) -> dict[str, AdversaryView]:
        if isinstance(own := self.actor.known_view, AdversaryView):
            return {repr(own): own}
        return {name: ADVERSARY_VIEWS[name] for name in problem.family.views}


def _info(last_round: Info, situation: Situation) -> Info:
    """As the environment gives it."""
    regrets = regret_info(situation.problem, situation.regret)
    return regrets | last_round | {"center": situation.center.copy()}
