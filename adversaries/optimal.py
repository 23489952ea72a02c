from dataclasses import dataclass
from typing import Any

from bco_gym.errors import InputError, one_of, probability, real
from bco_gym.optimum.players import BestForMean, BestForTail
from bco_gym.optimum.tail_plan import LEAST_DELTA
from bco_gym.optimum.units import MAX_HORIZON, obstacle
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import Attack, Learner


@dataclass(frozen=True)
class Optimal(Attack):
    """The best tilts against ogd-two-point on a ball, by dynamic programming.

    They maximise the `mean` of the `regret`, or with the objective `tail` its (1 - δ)-quantile.
    Given a `threshold`, they maximise the chance of passing that instead.
    """

    regret: Regret = "hindsight"
    objective: str = "mean"
    delta: float = 0.01
    threshold: float | None = None

    def __post_init__(self) -> None:
        one_of("objective", self.objective, MAX_HORIZON)
        one_of("regret", self.regret, MAX_HORIZON[self.objective])
        probability("delta", self.delta)
        if self.threshold is not None:
            real("threshold", self.threshold)
            if self.objective != "tail":
                raise InputError("A threshold goes with objective=tail.")

    @property
    def aims_at_delta(self) -> bool:
        return self.objective == "tail" and self.threshold is None

    def against(self, problem: Problem, learner: Learner[Any]) -> BestForMean | BestForTail:
        self.check_fits(problem)
        if reason := self.obstacle(problem, learner):
            others = "`learned`" if self.objective == "mean" else "`gambler`"
            raise InputError(f"optimal cannot be computed here: {reason}. Use {others} or `train`.")
        if self.objective == "mean":
            return BestForMean.solved(problem, learner, self.regret)
        return BestForTail.solved(problem, learner, self.regret, self.delta, self.threshold)

    def obstacle(self, problem: Problem, learner: Learner[Any]) -> str | None:
        """Why this attack cannot be computed, or None if it can."""
        reason = obstacle(problem, learner, self.regret, self.objective)
        if not reason and self.aims_at_delta and self.delta < LEAST_DELTA:
            return f"δ is below its limit of {LEAST_DELTA:g}"
        return reason
