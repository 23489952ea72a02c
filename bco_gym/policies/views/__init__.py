"""Views: what an agent observes, and how its action becomes a legal move.

Every observation and action lies in [-1, 1]. A view is shared by the environments and by trained
players, so a policy sees in play exactly what it saw in training.
"""

from bco_gym.errors import one_of
from bco_gym.losses.rows import SAMPLE
from bco_gym.policies.views.base import AdversaryView, LearnerView
from bco_gym.policies.views.extended import ExtendedView
from bco_gym.policies.views.full import FullView
from bco_gym.policies.views.gambling import GamblingView
from bco_gym.policies.views.invariant import InvariantView
from bco_gym.policies.views.learner import CenterView, StepView
from bco_gym.policies.views.raw import RawView
from bco_gym.policies.views.rows import RowsView
from bco_gym.policies.views.steering import SteeringView
from bco_gym.problem import Problem

__all__ = ["ADVERSARY_VIEWS", "LEARNER_VIEWS", "AdversaryView", "LearnerView"]

ADVERSARY_VIEWS: dict[str, AdversaryView] = {
    "invariant": InvariantView(),
    "extended": ExtendedView(),
    "steering": SteeringView(),
    "full": FullView(),
    "raw": RawView(),
    "rows": RowsView(),
    "sampled-rows": RowsView(among=SAMPLE),
    "gambling": GamblingView("hindsight"),
    "gambling-fixed": GamblingView("fixed"),
}
LEARNER_VIEWS: dict[str, LearnerView] = {"raw": CenterView(), "step": StepView()}


def adversary_view(view: str | AdversaryView | None, problem: Problem) -> AdversaryView:
    """A view by its name, or one that was made with options of its own."""
    if not isinstance(view, AdversaryView):
        view = ADVERSARY_VIEWS[one_of("view", view or problem.family.views[0], ADVERSARY_VIEWS)]
    view.check_fits(problem)
    return view


def learner_view(name: str | None) -> LearnerView:
    return LEARNER_VIEWS[one_of("view", name or "raw", LEARNER_VIEWS)]
