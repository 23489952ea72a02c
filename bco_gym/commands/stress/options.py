"""The options of `stress`, and the plan that settles their defaults."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bco_gym.analysis.bounds import Yardstick
from bco_gym.commands.options import Bounded, Stored, several
from bco_gym.errors import InputError, count, one_of, positive, require
from bco_gym.loading.copies import check_copies
from bco_gym.loading.players import Loaded, told_apart
from bco_gym.problem import REGRETS, Problem, Regret
from bco_gym.protocols import Attack, Learner
from bco_gym.runs.budget import Budget
from bco_gym.search.claim import PSEUDO, Claim, ClaimSetting, check_pseudo, claimed_regret
from bco_gym.search.named import meets_creases, tail_attacks, usual_attacks
from bco_gym.search.scenario import Scenario
from bco_gym.training import recipes

_BASELINE_EPISODES = 512
_USUAL_MARGIN = 1.25


@dataclass(frozen=True, kw_only=True)
class StressOptions(Stored, Bounded, ClaimSetting):
    learner: object = "ogd-two-point"
    """The learner to test: a name, file.py:Class, package.module:Class or a saved policy, then
    ,key=value options."""
    adversary: object = ()
    """Adds an attack, such as a model.zip, to the built-in ones. May be given several times."""
    regret: str | None = None  # type: ignore[assignment]
    """The regret that the claim is about: hindsight, fixed, pseudo, switching, dynamic or interval.
    By default it is hindsight for a bound of your own, and both fixed and hindsight for the sharp
    bound."""
    statistic: str | None = None
    """What the claim bounds: quantile, for the (1 - δ)-quantile, or mean. The default is
    quantile."""
    against: object = None
    """Another learner. The bound is then its worst case, times --margin."""
    margin: float | None = None
    """The factor on the worst case of --against. It is 1.25 by default."""
    comparator: str | Sequence[float] | None = None
    """The fixed comparator's coordinates, as in -0.5,0,0. By default, the worst that is found."""
    episodes: int | None = None
    """The episodes for each attack, at least ⌈3.5/δ⌉ by default. An undecided attack may get
    more."""
    tune_rounds: int | None = None
    """The most rounds that the search for attacks may play. The default depends on the problem and
    the learner's speed, and is at most 1e8. With 0, only the named attacks are judged."""
    train: str | None = None
    """Also train an attack from scratch, with ppo, sac or es."""
    steps: int | None = None
    """The rounds of that training."""
    max_rounds: int | None = None
    """Below δ = 0.001, the most rounds that each estimate of a tail may play."""
    ceiling: bool | None = None
    """Draw the ceilings of ogd-two-point on a ball, which can take minutes to compute. By default,
    the report has the one on fixed regret for horizons up to 1,024."""
    check: bool = False
    """Exit with 1 unless the verdict is within or likely, and informative. With --against, it need
    not be informative."""

    @property
    def yardstick(self) -> Yardstick:
        usual = "mean" if self.regret == PSEUDO else "quantile"
        statistic = one_of("statistic", self.statistic or usual, ("quantile", "mean"))
        check_pseudo(self, self.regret, statistic)
        return replace(
            super().yardstick, on_the_mean=statistic == "mean", own_regret=self.regret_name
        )

    @property
    def claimed_regret(self) -> Regret | None:
        return self.regret and claimed_regret(self.regret)

    def problem(self) -> Problem:
        return self.yardstick.by_episode(super().problem(), self.claimed_regret or "hindsight")


@dataclass(frozen=True)
class Plan:
    options: StressOptions
    learner: Loaded[Learner[Any]]
    scenario: Scenario
    """With all the named attacks."""
    tail_attacks: frozenset[str]
    """The labels of those among them that are there only for the quantile."""
    claim: Claim
    yardstick: Yardstick
    reference: Loaded[Learner[Any]] | None
    """The learner of `--against`. The claim has its bound once that one's worst case is known."""

    @classmethod
    def of(cls, options: StressOptions) -> "Plan":
        """Whatever cannot be played says so here, before any long work."""
        problem, yardstick, regret = options.problem(), options.yardstick, options.claimed_regret
        regret = regret or (None if options.against is None else "hindsight")
        claim = Claim.of(options, problem, yardstick, regret)
        _check(options, claim)
        learner, reference = options.load("learner", options.learner, problem), None
        if options.against is not None:
            reference = options.load("learner", options.against, problem)
        attacks, only_tail = _attacks(options, problem, claim, learner, reference)
        game = options.setting(), problem, attacks, options.seed
        scenario = Scenario(
            *game, claim.comparator, traced=True, prefix="", main_regret=problem.main_regret
        )
        plan = cls(options, learner, scenario, only_tail, claim, yardstick, reference)
        episodes = max(plan.budget.screening, plan.budget.fresh)
        for attack in attacks:
            scenario.job(learner, attack, episodes, "play").chunks()
        if claim.delta and plan.budget.splits(claim.delta):
            check_copies(problem, learner.player, attacks[0].player)
        return plan

    @property
    def problem(self) -> Problem:
        return self.scenario.problem

    @property
    def margin(self) -> float:
        return _USUAL_MARGIN if self.options.margin is None else self.options.margin

    def held_to(self, worst_case: float) -> "Plan":
        """With the bound that the reference's worst case gives."""
        assert self.reference is not None
        if worst_case <= 0:
            raise InputError(
                f"The worst case of {self.reference.label} is {worst_case:.3g}, which no margin "
                "can scale. Take another --regret or --comparator."
            )
        yardstick = replace(self.yardstick, own=self.margin * worst_case)
        claim = Claim.of(self.options, self.problem, yardstick, self.claim.regret)
        words = f"{self.margin:g} times the worst case of {self.reference.label}"
        claim = replace(claim, bound=words, against=self.reference.label)
        return replace(self, claim=claim, yardstick=yardstick)

    @cached_property
    def budget(self) -> Budget:
        """For the claim. The scale of a user's bound needs all the episodes of every attack."""
        budget = self.budget_for(self.learner, self.claim.delta)
        return replace(budget, glance=0) if self.claim.bound or self.reference else budget

    def budget_for(self, learner: Loaded[Learner[Any]], delta: float | None) -> Budget:
        options, usual = self.options, Budget.of(self.problem, learner.player, delta=delta)
        return usual.given(options.episodes, options.tune_rounds, options.max_rounds)

    def baseline_budget(self, learner: Loaded[Learner[Any]], delta: float | None) -> Budget:
        """The user's own counts, or else smaller ones than the learner under test gets."""
        budget, options = self.budget_for(learner, delta), self.options
        rounds = budget.search_rounds if options.tune_rounds is not None else budget.baseline_rounds
        most = _BASELINE_EPISODES
        if self.problem.moving_regret:  # Its baselines each run many descents.
            most, rounds = most // 4, rounds if options.tune_rounds is not None else rounds // 2
        if options.episodes is not None and options.episodes <= _BASELINE_EPISODES:
            return replace(budget, search_rounds=rounds)
        screening, fresh = (min(n, most) for n in (budget.screening, budget.fresh))
        return replace(budget, search_rounds=rounds, screening=screening, glance=32, fresh=fresh)

    @property
    def usual_search_rounds(self) -> int:
        return Budget.of(self.problem, self.learner.player).search_rounds

    @property
    def ceilings(self) -> Sequence[Regret]:
        """The regrets whose ceiling the report draws, if it is known."""
        if self.claim.statistic == "mean" or self.problem.moving_regret:
            return []
        if self.options.ceiling is None:
            return ["fixed"] if self.problem.horizon <= 1024 else []
        return REGRETS if self.options.ceiling else []

    def config(self) -> dict[str, object]:
        options = self.options
        return {
            "problem": options.identity(self.problem),
            "learner": self.learner.identity,
            "attacks": [attack.identity for attack in self.scenario.attacks],
            "claim": [self.claim.regret, self.claim.statistic, self.claim.comparator],
            "against": self.reference and [self.reference.identity, self.margin],
            "episodes": [self.budget.screening, self.budget.fresh],
            "tune_rounds": self.budget.search_rounds,
            "train": [options.train, options.steps],
        }


def _attacks(
    options: StressOptions,
    problem: Problem,
    claim: Claim,
    *learners: Loaded[Learner[Any]] | None,
) -> tuple[list[Loaded[Attack]], frozenset[str]]:
    """All the named ones, and the labels of those that are there only for the quantile."""
    creases = any(meets_creases(problem, each.player) for each in learners if each)
    names = (
        usual_attacks(problem) + ["crease"] * creases,
        tail_attacks(problem, options.tune_rounds != 0) if claim.delta else [],
        several(options.adversary),
    )
    usual, tail, own = (options.load_all("adversary", given, problem) for given in names)
    own = [replace(a, label=f"{a.label}'") if a.label in recipes.ALGORITHMS else a for a in own]
    only_tail = frozenset(a.label for a in tail if all(a.identity != b.identity for b in own))
    attacks = told_apart({attack.identity: attack for attack in usual + tail + own}.values())
    if not attacks:
        raise InputError("No usual attack keeps to these assumptions. Give one with --adversary.")
    return attacks, only_tail


def _check(options: StressOptions, claim: Claim) -> None:
    if options.against is not None and options.bound is not None:
        raise InputError("--against sets the bound. Drop it, or --bound.")
    if options.margin is not None:
        if options.against is None:
            raise InputError("--margin goes with --against.")
        positive("margin", options.margin)
    if options.check and not claim.limits and options.against is None:
        raise InputError(
            "There is no bound for --check to hold, as the sharp one needs μ > 0 and fixed or "
            "hindsight regret. Give one with --bound, or a learner with --against."
        )
    for name in ("steps", "max_rounds"):
        if getattr(options, name) is not None:
            count(name, getattr(options, name))
    if options.train and one_of("training algorithm", options.train, recipes.ALGORITHMS) != "es":
        require("stable_baselines3", "rl")
