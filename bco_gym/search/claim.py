"""A theorem as its paper states it: assumptions, a regret, a statistic and a bound."""

from dataclasses import dataclass
from typing import Any, Literal

from bco_gym.analysis.bounds import Yardstick
from bco_gym.errors import InputError, one_of
from bco_gym.loading.setting import RegretSetting, Setting
from bco_gym.problem import MOVING, REGRETS, Problem, Regret
from bco_gym.search.objective import Objective, Statistic

PSEUDO = "pseudo"
"""The mean of the fixed regret, against the worst comparator."""
Comparator = Literal["given", "fitted", "sought"]
"""Fixed regret is against the problem's own point, or against the worst one for each attack. That
is `fitted` to the screening. Where it is `sought`, the search for attacks aims at it too."""


@dataclass(frozen=True)
class Claim:
    assumptions: dict[str, Any]
    """The assumptions on the adversary, by the names of their options."""
    regret: Regret | None
    """The regret that the claim is about. None where neither a regret nor a bound was given, so
    that both fixed and hindsight regret are judged."""
    statistic: Literal["mean", "quantile"]
    """What the claim bounds."""
    delta: float | None
    """The risk δ, where the statistic is a quantile."""
    bound: str | None
    """Your own bound, in words."""
    limits: dict[Regret, float]
    """The value that the statistic of each judged regret must not exceed."""
    comparator: Comparator
    """Whether the fixed comparator was given, was fitted to each attack's episodes, or was also
    sought by the search."""
    against: str | None = None
    """The learner whose worst case is the bound, if there is one."""

    @classmethod
    def of(
        cls, setting: Setting, problem: Problem, yardstick: Yardstick, regret: Regret | None
    ) -> "Claim":
        """The yardstick says which statistic it is on."""
        formula, mean = yardstick.formula, yardstick.on_the_mean
        regret = regret or ("hindsight" if formula else None)
        return cls(
            problem.assumptions,
            regret,
            "mean" if mean else "quantile",
            None if mean else yardstick.delta,
            str(formula) if formula else None,
            yardstick.bounds(problem).judged(regret),
            comparator_for(setting, regret),
        )

    def objective(self, regret: Regret) -> Objective:
        return Objective(regret, Statistic(self.delta), (*self.limits.items(),))

    def subject(self, regret: Regret) -> str:
        """What is judged, in words."""
        if regret == "fixed" and self.statistic == "mean" and self.comparator != "given":
            return "pseudo-regret"
        return f"{'mean ' * (self.statistic == 'mean')}{regret} regret"


def claimed_regret(given: str) -> Regret:
    """The account that an option names."""
    named = one_of("regret", given.partition(",")[0], (*REGRETS, PSEUDO, *MOVING))
    return "fixed" if named == PSEUDO else named


class ClaimSetting(RegretSetting):
    """For a command whose `regret` may also be pseudo, or be left out."""

    @property
    def regret_name(self) -> Regret:
        return claimed_regret(self.regret or "hindsight")


def comparator_for(setting: Setting, regret: Regret | None) -> Comparator:
    if setting.comparator is not None or setting.judge_at is not None or regret in MOVING:
        return "given"
    return "sought" if regret == "fixed" else "fitted"


def check_pseudo(setting: Setting, regret: str | None, statistic: str) -> None:
    if regret == PSEUDO and (statistic != "mean" or comparator_for(setting, None) == "given"):
        raise InputError(
            "Pseudo-regret is the mean against the worst fixed comparator. For a quantile, or for "
            "a comparator of your own, give --regret fixed."
        )
