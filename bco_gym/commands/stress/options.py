"""The options of `stress`, and the plan that settles their defaults."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bco_gym.adversaries.constant import Constant
from bco_gym.analysis.bounds import Bounds
from bco_gym.analysis.verdict import PLAIN_SAMPLING_DOWN_TO, RISK, Sampling
from bco_gym.commands.options import Bounded, Stored, budget, several
from bco_gym.commands.stress.losses import is_smooth
from bco_gym.errors import InputError, count, one_of, require
from bco_gym.game.cost import is_quick
from bco_gym.game.match import dry_run
from bco_gym.loading.copies import check_copies
from bco_gym.loading.players import Loaded, told_apart
from bco_gym.losses.newton import MAX_DIM
from bco_gym.problem import REGRETS, Problem, Regret, regret_named
from bco_gym.protocols import Attack, Learner
from bco_gym.runs.jobs import MAX_EPISODES, Job
from bco_gym.training import recipes, tuning

POLICY_NAMES: dict[Regret, str] = {"fixed": "tuned-fixed", "hindsight": "tuned"}
_MADE_HERE = (*POLICY_NAMES.values(), *recipes.ALGORITHMS)
"""The labels of the policies that the command saves, which are also their folders' names."""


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
    """The most rounds for tuning attacks to this learner. 0 turns it off."""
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
    job: Job
    """The learner on the fresh episodes that its worst attacks get."""
    attacks: list[Loaded[Attack]]
    episodes: int
    """What each attack gets."""
    tune_rounds: int

    @classmethod
    def of(cls, options: StressOptions) -> "Plan":
        """Whatever cannot be played says so here, before any long work."""
        problem = options.problem()
        family = problem.family
        _check(options, options.bounds(problem))
        learner = options.load("learner", options.learner, problem)
        quick = is_quick(problem, learner.player)
        named = [*family.attacks, *family.general_attacks, *family.tail_attacks]
        named += ["crease"] if _meets_creases(problem, learner.player) else []
        usual, own = (
            options.load_all("adversary", given, problem)
            for given in (named, several(options.adversary))
        )
        own = [replace(a, label=f"{a.label}'") if a.label in _MADE_HERE else a for a in own]
        loaded = told_apart({attack.identity: attack for attack in usual + own}.values())
        # Past the reach of sampling, it still goes as deep as the learner's speed allows.
        beyond = options.delta < PLAIN_SAMPLING_DOWN_TO
        delta = (PLAIN_SAMPLING_DOWN_TO if quick else 0.01) if beyond else options.delta
        each, fresh = Sampling.usual_episodes(delta), math.ceil(4.75 / (0.01 if beyond else delta))
        if quick:  # More episodes, where they are cheap, tell the attacks' quantiles apart.
            each = max(each, min(1400, 3 * 10**6 // (problem.horizon * max(problem.dim, 8))))
            fresh = max(fresh, min(2048, 2 * 10**8 // (problem.horizon * problem.dim)))
        each = budget("episodes", options.episodes, each, most=MAX_EPISODES)
        fresh = fresh if options.episodes is None else each
        job = Job(options.setting(), problem, learner, loaded[0], options.seed, fresh, traced=True)
        rounds = tuning.default_rounds(problem, learner.player)
        plan = cls(options, job, [], each, budget("tune_rounds", options.tune_rounds, rounds, 0))
        plan.attacks.extend(filter(plan.allows, loaded))
        kept = {attack.identity for attack in plan.attacks}
        if rough := [attack.label for attack in own if attack.identity not in kept]:
            raise InputError(f"The losses of {rough[0]} are not smooth. Drop it, or --smooth-only.")
        if not plan.attacks:
            raise InputError("No loss of this problem is smooth. Drop --smooth-only.")
        if plan.splits:
            check_copies(problem, learner.player, plan.attacks[0].player)
        return plan

    @cached_property
    def limits(self) -> dict[Regret, float]:
        """The bound on each regret that is judged. There may be none."""
        bounds = self.options.bounds(self.job.problem)
        if bounds.own is not None:
            return {regret_named(self.options.regret or "hindsight"): bounds.own}
        return dict(bounds.sharp) if bounds.sharp else {}

    @property
    def splits(self) -> bool:
        """Whether δ is beyond what the episodes can show."""
        delta = self.options.delta
        return delta < PLAIN_SAMPLING_DOWN_TO and self.episodes * delta < -math.log(RISK)

    @property
    def ceilings(self) -> Sequence[Regret]:
        """The regrets whose ceiling the report draws, if it is known."""
        if self.options.ceiling is None:
            return ["fixed"] if self.job.problem.horizon <= 1024 else []
        return REGRETS if self.options.ceiling else []

    def allows(self, attack: Loaded[Attack]) -> bool:
        """Whether it is played. Raises if it cannot be."""
        job = replace(self.job, adversary=attack, episodes=max(self.episodes, self.job.episodes))
        job.chunks()
        return is_smooth(job.dry_run.loss) or not self.options.smooth_only

    def sampling(self, attacks: int) -> Sampling:
        """A glance comes first where episodes are dear, and may make most of them needless."""
        dear = self.episodes > 2048 or not is_quick(self.job.problem, self.job.learner.player)
        # The scale of a user's bound needs all the episodes of every attack.
        early = dear and self.episodes >= 300 and self.options.bound is None
        glance = min(self.episodes // 10, 256) if early else 0
        tests = attacks * (len(self.limits) or len(REGRETS))
        return Sampling(self.options.delta, self.episodes, tests, glance)

    def config(self) -> dict[str, object]:
        options = self.options
        return {
            "problem": options.identity(self.job.problem),
            "learner": self.job.learner.identity,
            "attacks": [attack.identity for attack in self.attacks],
            "smooth_only": options.smooth_only,
            "judged": list(self.limits),
            "episodes": [self.episodes, self.job.episodes],
            "tune_rounds": self.tune_rounds,
            "train": [options.train, options.steps],
        }


def _meets_creases(problem: Problem, learner: Learner[Any]) -> bool:
    """Kinks keep every loss for hindsight, so only differences to one side are worth that cost."""
    family, size = problem.family, problem.dim * problem.horizon
    if not family.general_attacks or family.condition != 1 or size > 10**6 or problem.dim > MAX_DIM:
        return False
    match = dry_run(problem, learner, Constant())
    queries = match.probe.points
    return len(queries) > 1 and any(np.array_equal(query, match.center) for query in queries)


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
