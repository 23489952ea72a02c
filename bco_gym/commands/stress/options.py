"""The options of `stress`, and the plan that settles their defaults."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bco_gym.analysis.bounds import Bounds
from bco_gym.commands.options import Bounded, Stored, several
from bco_gym.errors import InputError, count, one_of, require
from bco_gym.loading.copies import check_copies
from bco_gym.loading.players import Loaded, told_apart
from bco_gym.losses.kinds import is_smooth
from bco_gym.problem import REGRETS, Problem, Regret, regret_named
from bco_gym.protocols import Attack, Learner
from bco_gym.runs.budget import Budget
from bco_gym.runs.jobs import Job
from bco_gym.search.named import meets_creases, tail_attacks, usual_attacks
from bco_gym.search.scenario import Scenario
from bco_gym.training import recipes

_BASELINE_EPISODES = 512


@dataclass(frozen=True, kw_only=True)
class StressOptions(Stored, Bounded):
    learner: object = "ogd-two-point"
    """A name, file.py:Class, package.module:Class or a saved policy, then ,key=value options."""
    adversary: object = ()
    """Adds an attack, such as a model.zip, to the suite, which is still played in full. May be
    given several times."""
    smooth_only: bool = False
    """Leave out the attacks whose losses are not smooth, for a learner that assumes smoothness."""
    regret: str | None = None
    """The regret that your --bound is about: hindsight, the default, or fixed."""
    episodes: int | None = None
    """Episodes for each attack, at least ⌈3.5/δ⌉ by default. One with a breach may get more."""
    tune_rounds: int | None = None
    """The most rounds that the search for attacks may play. With 0, only the named attacks are
    judged."""
    train: str | None = None
    """Also train an attack from scratch, with ppo, sac or es."""
    steps: int | None = None
    """Rounds for that training."""
    max_rounds: int | None = None
    """Below δ = 0.001, the most rounds that each estimate of a tail may play."""
    ceiling: bool | None = None
    """Draw the ceilings of ogd-two-point on a ball, which can take minutes to compute. By default,
    the report has the one on fixed regret for horizons up to 1,024."""
    check: bool = False
    """Exit with 1 unless the verdict is within or likely, and informative."""


@dataclass(frozen=True)
class Plan:
    options: StressOptions
    learner: Loaded[Learner[Any]]
    scenario: Scenario
    """With all the named attacks."""
    tail_attacks: frozenset[str]
    """The labels of those among them that are there only for the quantile."""

    @classmethod
    def of(cls, options: StressOptions) -> "Plan":
        """Whatever cannot be played says so here, before any long work."""
        problem, setting = options.problem(), options.setting()
        _check(options, options.bounds(problem))
        learner = options.load("learner", options.learner, problem)
        named = usual_attacks(problem) + (
            ["crease"] if meets_creases(problem, learner.player) else []
        )
        usual, tail, own = (
            options.load_all("adversary", given, problem)
            for given in (
                named,
                tail_attacks(problem, options.tune_rounds != 0),
                several(options.adversary),
            )
        )
        own = [replace(a, label=f"{a.label}'") if a.label in recipes.ALGORITHMS else a for a in own]
        attacks: list[Loaded[Attack]] = []
        scenario = Scenario(
            setting, problem, attacks, options.seed, options.smooth_only, traced=True, prefix=""
        )
        only_tail = {a.label for a in tail if all(a.identity != b.identity for b in own)}
        plan = cls(options, learner, scenario, frozenset(only_tail))
        loaded = told_apart({attack.identity: attack for attack in usual + tail + own}.values())
        attacks += filter(plan.allows, loaded)
        kept = {attack.identity for attack in attacks}
        if rough := [attack.label for attack in own if attack.identity not in kept]:
            raise InputError(f"The losses of {rough[0]} are not smooth. Drop it, or --smooth-only.")
        if not attacks:
            raise InputError("No loss of this problem is smooth. Drop --smooth-only.")
        if plan.budget.splits(options.delta):
            check_copies(problem, learner.player, attacks[0].player)
        return plan

    @property
    def problem(self) -> Problem:
        return self.scenario.problem

    @cached_property
    def budget(self) -> Budget:
        """For the quantile. The scale of a user's bound needs all the episodes of every attack."""
        budget = self.budget_for(self.learner, self.options.delta)
        return budget if self.options.bound is None else replace(budget, glance=0)

    def budget_for(self, learner: Loaded[Learner[Any]], delta: float | None) -> Budget:
        options, usual = self.options, Budget.of(self.problem, learner.player, delta=delta)
        return usual.given(options.episodes, options.tune_rounds, options.max_rounds)

    def baseline_budget(self, learner: Loaded[Learner[Any]], delta: float | None) -> Budget:
        """The user's own counts, or else smaller ones than the learner under test gets."""
        budget, options = self.budget_for(learner, delta), self.options
        rounds = budget.search_rounds if options.tune_rounds is not None else budget.baseline_rounds
        if options.episodes is not None and options.episodes <= _BASELINE_EPISODES:
            return replace(budget, search_rounds=rounds)
        screening, fresh = (min(n, _BASELINE_EPISODES) for n in (budget.screening, budget.fresh))
        return replace(budget, search_rounds=rounds, screening=screening, glance=32, fresh=fresh)

    @property
    def usual_search_rounds(self) -> int:
        return Budget.of(self.problem, self.learner.player).search_rounds

    @cached_property
    def limits(self) -> dict[Regret, float]:
        """The bound on each regret that is judged. There may be none."""
        regret = regret_named(self.options.regret or "hindsight")
        return self.options.bounds(self.problem).judged(regret)

    @property
    def ceilings(self) -> Sequence[Regret]:
        """The regrets whose ceiling the report draws, if it is known."""
        if self.options.ceiling is None:
            return ["fixed"] if self.problem.horizon <= 1024 else []
        return REGRETS if self.options.ceiling else []

    def allows(self, attack: Loaded[Attack]) -> bool:
        """Whether it is played. Raises if it cannot be."""
        game, budget = (self.scenario.setting, self.problem, self.learner), self.budget
        job = Job(*game, attack, self.options.seed, max(budget.screening, budget.fresh))
        job.chunks()
        return is_smooth(job.dry_run.loss) or not self.options.smooth_only

    def config(self) -> dict[str, object]:
        options = self.options
        return {
            "problem": options.identity(self.problem),
            "learner": self.learner.identity,
            "attacks": [attack.identity for attack in self.scenario.attacks],
            "smooth_only": options.smooth_only,
            "judged": list(self.limits),
            "episodes": [self.budget.screening, self.budget.fresh],
            "tune_rounds": self.budget.search_rounds,
            "train": [options.train, options.steps],
        }


def _check(options: StressOptions, bounds: Bounds) -> None:
    if options.regret is not None and bounds.own is None:
        raise InputError(
            "--regret names the regret of your own --bound. Without one, both regrets are judged."
        )
    regret_named(options.regret or "hindsight")
    if options.check and not bounds.on("fixed"):
        raise InputError("With μ = 0 there is no bound for --check to hold. Give one with --bound.")
    for name in ("steps", "max_rounds"):
        if getattr(options, name) is not None:
            count(name, getattr(options, name))
    if options.train and one_of("training algorithm", options.train, recipes.ALGORITHMS) != "es":
        require("stable_baselines3", "rl")
