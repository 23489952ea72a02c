"""Short plays that find the mistakes which would otherwise give wrong numbers silently."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array
from bco_gym.errors import InputError, PlayerError
from bco_gym.game.match import Match
from bco_gym.loading.players import Loaded, Role, load_adversary, load_learner, load_player
from bco_gym.loading.setting import make_problem
from bco_gym.loading.short_form import Instances
from bco_gym.losses.custom import spot_check
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Learner

SHORT_PLAY = 24


@dataclass(frozen=True)
class _Record:
    centers: Array
    queries: Array
    values: Array
    match: Match


def check_learner(learner: Any, **options: Any) -> None:
    """Play a learner through whole episodes, and raise a `PlayerError` that says what to fix.

    `learner` is anything that `--learner` takes, or a class. `options` describe the problem.
    """
    problem = make_problem(**{"horizon": 256, **options})
    player, family = load_learner(learner).player, problem.family
    vet_learner(player, problem)
    # Between them, these press it against the wall and shake it.
    for attack in (family.steady_attack, family.default_attack):
        _game(problem, player, attack).play()


def check_adversary(adversary: Any, **options: Any) -> None:
    """Play an adversary through whole episodes, and raise a `PlayerError` that says what to fix."""
    problem = make_problem(**{"horizon": 256, **options})
    player = load_adversary(adversary).player
    vet_adversary(player, problem)
    for learner in ("ogd-two-point", "idle"):
        _game(problem, learner, player).play().game.ledger.best_point()


def load_vetted(role: Role, given: object, problem: Problem) -> Loaded[Any]:
    """A player, with a user's own checked for the mistakes that would go unseen."""
    loaded = load_player(role, given)
    if not loaded.built_in:
        (vet_learner if role == "learner" else vet_adversary)(loaded.player, problem)
    return loaded


def vet_learner(learner: Learner[Any], problem: Problem) -> None:
    """The quick part of `check_learner`, which every command runs on a user's learner."""
    player = f"The learner {learner.name}"
    record = _check_repeatable(player, problem, learner, problem.family.steady_attack)
    state = record.match.learner_state
    if isinstance(state, Instances) and _same(record.queries[0], record.queries[1]):
        for name, value in getattr(state.members[0], "__dict__", {}).items():
            generator = isinstance(
                value, np.random.Generator | np.random.RandomState | random.Random
            )
            if generator and value is not state.generators[0]:
                raise PlayerError(
                    f"{player} draws from self.{name}, which has the same seed in every episode, "
                    "so all episodes would be one. Draw from the `rng` that it is given."
                )
    if learner.feedback == "one-point" and (record.centers == record.centers[:, :1]).all():
        other = _record(_game(problem, learner, problem.family.random_attack))
        if _same(other.centers, record.centers) and not _same(other.queries, record.queries):
            raise PlayerError(
                f"{player} moves its queries with the losses, but never its center, which blinds "
                "the adversary. Set self.center in tell(), to the point that ask() explores around."
            )


def vet_adversary(adversary: Adversary, problem: Problem) -> None:
    _check_repeatable(f"The adversary {adversary.name}", problem, "ogd-two-point", adversary)


def _check_repeatable(player: str, problem: Problem, learner: object, adversary: object) -> _Record:
    first, again = (_record(_game(problem, learner, adversary)) for _ in range(2))
    if not (_same(first.queries, again.queries) and _same(first.values, again.values)):
        raise PlayerError(
            f"{player} played differently twice with one seed. Draw all randomness from the `rng` "
            "that it is given, not from np.random, `random` or a new generator, and keep all "
            "state on self."
        )
    alone = _record(_game(problem, learner, adversary, [1]))
    # Loose, as a neural network's rounding may depend on the size of its batch.
    if not np.allclose(alone.values[0, :3], first.values[1, :3], rtol=1e-3, atol=1e-9):
        raise PlayerError(
            f"{player} plays an episode differently alone and beside another. Keep all state on "
            "self, not on the class or in a global, and draw only from the `rng` that it is given."
        )
    return first


def _game(
    problem: Problem, learner: object, adversary: object, episodes: Sequence[int] = (0, 1)
) -> Match:
    players = load_learner(learner).player, load_adversary(adversary).player
    return Match(problem, *players, 0, np.array(episodes), "check")


def _record(match: Match) -> _Record:
    rounds = []
    for _ in range(min(SHORT_PLAY, match.problem.horizon)):
        center = match.commit().center.copy()
        match.play_round()
        rounds.append((center, np.stack(match.probe.points, axis=1), match.values.copy()))
    centers, queries, values = (np.stack(part, axis=1) for part in zip(*rounds, strict=True))
    return _Record(centers, queries, values, match)


def _same(first: Array, second: Array) -> bool:
    return bool(np.array_equal(first, second))


def check_copies_diverge(problem: Problem, learner: Learner[Any], adversary: Adversary) -> None:
    """Particle splitting copies episodes, so a random player's copies must go their own ways."""
    cases: dict[str, tuple[object, object]] = {
        f"The learner {learner.name}": (learner, problem.family.steady_attack),
        f"The adversary {adversary.name}": ("adx-multipoint", adversary),
    }
    for player, players in cases.items():
        match = _game(problem, *players)
        if not match.batched and _part_ways(match, min(problem.horizon // 2, 1000)):
            match.resample(np.zeros(2, dtype=np.int64))
            if not _part_ways(match, min(problem.horizon, 5000)):
                raise PlayerError(
                    f"{player} is random, but copies of it play on alike, so rare tails cannot be "
                    "estimated. Keep the `rng` that it is given on self, and draw from it in each "
                    "round: neither seed another generator from it nor draw everything ahead."
                )


def _part_ways(match: Match, until: int) -> bool:
    while match.game.t <= until:
        match.play_round()
        queries = np.stack(match.probe.points, axis=1)
        if not (_same(queries[0], queries[1]) and _same(match.values[0], match.values[1])):
            return True
    return False


def check_loss(loss: str | None = None, **options: Any) -> None:
    """Spot-check a family's G, μ and gradients: `check_loss("ridge", data=..., target=...)`."""
    problem = make_problem(**{"horizon": 256, "loss": loss, **options})
    match = _game(problem, "idle", problem.family.random_attack, range(64))
    for t in range(1, min(problem.horizon, 16)):
        if fault := spot_check(match.play(t).loss, 64, t):
            raise InputError(f"The family {loss} fails its check: {fault[1]}")
