"""How many episodes and rounds each kind of work gets. Nothing else asks what a player costs."""

import math
from dataclasses import dataclass, replace

from bco_gym.analysis.verdict import PLAIN_SAMPLING_DOWN_TO, RISK, Sampling
from bco_gym.errors import count
from bco_gym.problem import Problem
from bco_gym.protocols import Player
from bco_gym.runs.jobs import MAX_EPISODES

_EPISODES_BEYOND = 4.75
"""So many fresh episodes are expected beyond a quantile, which gives its interval an upper end."""
_LONG_HORIZON = 2500
_MEAN_SCREENING = 1024


@dataclass(frozen=True)
class Budget:
    """It is counted in episodes and rounds, never in seconds, so no machine changes a result."""

    quick: bool
    """Whether rounds are as cheap as they come: tilts, static regret and batched players."""
    search_rounds: int
    """The most that the search for new attacks may play."""
    screening: int
    """The episodes that every attack gets."""
    glance: int
    """The episodes of an earlier look at every attack, which may make the rest needless."""
    fresh: int
    """The episodes of the worst attack from which its figure is taken."""
    most_fresh: int
    """The same, for a mean whose verdict took more episodes."""
    deciding: int
    """The most episodes that one attack gets for a verdict on its mean."""
    splitting_rounds: int
    """The most that one estimate of a tail may play."""
    aiming: int
    """The episodes with which one target of the gambler is tried."""
    run: int
    """The episodes of a single pairing."""
    measuring: int
    """The episodes of a measurement that needs no tail, such as a diagnosis."""
    practice: int
    """The episodes with which `harden` tries one set of options against one attack."""
    cycles: int
    """How often `harden` improves the learner, and then searches for new attacks on it."""
    kept_attacks: int
    """The attacks of each such search that every later set of options must meet."""
    training_rounds: int
    """For the evolution strategy of `train`."""
    long_training_rounds: int
    """The same, for a tail or a mix of problems."""
    evaluation: int
    """The episodes on which a trained policy and its rivals are scored."""
    held_out: int
    """The episodes on which training chooses its best policy."""

    @classmethod
    def of(cls, problem: Problem, *players: Player, delta: float | None = None) -> "Budget":
        """The defaults for the (1 - δ)-quantile, or for the mean where there is no δ."""
        horizon, dim = problem.horizon, problem.dim
        batched = all(player.batched for player in players)
        quick = batched and problem.family.cost == 1 and not problem.moving_regret
        most = min(10**8, 6 * 10**7 + 4000 * horizon) if batched else 8 * 10**6
        rounds = min(most, 10**9 // dim, 10**8 // problem.family.cost)
        screening, fresh = (64, 256) if delta is None else _sampling(problem, delta, quick)
        # Long episodes differ less from each other, so fewer of them can rank the candidates.
        practice = min(max(few := 32 if batched else 4, few * 10_000 // horizon), 256)
        slow = not batched and horizon > _LONG_HORIZON
        return cls(
            quick=quick,
            search_rounds=round(min(rounds, horizon * (150_000 if batched else 8000))),
            screening=screening,
            glance=_glance(screening, quick),
            fresh=fresh,
            most_fresh=2048,
            deciding=min(max((10**8 if quick else 4 * 10**6) // horizon, 1024), 20_000),
            splitting_rounds=4 * 10**9 if quick else 10**8,
            aiming=min((6_400_000 if quick else 200_000) // (horizon * max(dim, 8)), 4096),
            run=1000 if batched else 128,
            measuring=32 if batched else 8,
            practice=practice if delta is None else 512,
            cycles=2 if slow else 3,
            kept_attacks=1 if slow else 3,
            training_rounds=8 * 10**7 if quick else 10**7,
            long_training_rounds=6 * 10**8 if quick else 10**7,
            evaluation=1024 if quick else 128,
            held_out=max(32, (2**20 if quick else 2**15) // horizon),
        )

    def given(
        self,
        episodes: int | None = None,
        tune_rounds: int | None = None,
        max_rounds: int | None = None,
    ) -> "Budget":
        """With the user's own counts, under the names of their options."""
        budget = self
        if episodes is not None:
            episodes = count("episodes", episodes, most=MAX_EPISODES)
            glance = _glance(episodes, self.quick)
            budget = replace(budget, screening=episodes, fresh=episodes, glance=glance)
            budget = replace(budget, most_fresh=episodes, deciding=max(episodes, budget.deciding))
        if tune_rounds is not None:
            budget = replace(budget, search_rounds=count("tune_rounds", tune_rounds, 0, 10**12))
        if max_rounds is not None:
            budget = replace(budget, splitting_rounds=count("max_rounds", max_rounds))
        return budget

    @property
    def baseline_rounds(self) -> int:
        """The search's, for a learner that is only shown beside the one under test."""
        return min(self.search_rounds, 6 * 10**6)

    def for_a_mean(self) -> "Budget":
        """Attacks that so many episodes cannot tell apart have the same mean, near enough."""
        return replace(self, screening=min(self.screening, _MEAN_SCREENING))

    def for_self_play(self, rounds_given: bool) -> "Budget":
        """For one cycle of `harden`, which needs the ranking of the attacks and no fresh figure."""
        half = replace(self, search_rounds=self.search_rounds // 2)
        return replace(
            self,
            search_rounds=half.search_rounds if rounds_given else half.baseline_rounds,
            screening=min(self.practice, self.fresh),
            glance=0,
            fresh=1,
        )

    def for_idle(self) -> "Budget":
        """A learner that never moves has no flaw to search for, and its regret hardly varies."""
        screening, fresh = min(self.glance or self.screening, 64), min(self.fresh, 128)
        return replace(self, search_rounds=0, screening=screening, glance=0, fresh=fresh)

    @staticmethod
    def least_for_quantile(delta: float) -> int:
        """The fresh episodes whose quantile has an interval. Beyond sampling, those of δ = 0.01."""
        return math.ceil(_EPISODES_BEYOND / (0.01 if delta < PLAIN_SAMPLING_DOWN_TO else delta))

    def splits(self, delta: float) -> bool:
        """Whether δ is beyond what the screening can show."""
        return delta < PLAIN_SAMPLING_DOWN_TO and self.screening * delta < -math.log(RISK)


def _sampling(problem: Problem, delta: float, quick: bool) -> tuple[int, int]:
    """The episodes for each attack, and the fresh ones."""
    # Past the reach of sampling, it still goes as deep as the learner's speed allows.
    beyond = delta < PLAIN_SAMPLING_DOWN_TO
    sampled = (PLAIN_SAMPLING_DOWN_TO if quick else 0.01) if beyond else delta
    screening = Sampling.usual_episodes(sampled)
    fresh = Budget.least_for_quantile(delta)
    if not quick:
        return screening, fresh
    # More episodes, where they are cheap, tell the attacks' quantiles apart.
    screening = max(screening, min(1400, 3 * 10**6 // (problem.horizon * max(problem.dim, 8))))
    return screening, max(fresh, min(2048, 2 * 10**8 // (problem.horizon * problem.dim)))


def _glance(screening: int, quick: bool) -> int:
    """There is a glance only where the screening is costly."""
    costly = screening > 2048 or not quick
    return min(screening // 10, 256) if costly and screening >= 300 else 0
