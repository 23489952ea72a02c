"""Games that find the mistakes in a user's player which would silently give wrong numbers."""

from typing import Any

import numpy as np

from bco_gym.agents.shamir import Shamir
from bco_gym.arrays import Array
from bco_gym.errors import InputError, PlayerError
from bco_gym.game.match import Match
from bco_gym.loading.check_game import CheckGame
from bco_gym.loading.convex import check_plays_without_mu
from bco_gym.loading.players import load_adversary, load_learner
from bco_gym.loading.setting import make_problem
from bco_gym.losses.custom import spot_check
from bco_gym.problem import Problem
from bco_gym.protocols import Attack, Learner, Pair, Player
from bco_gym.streams import Stream

_SHORT_PLAY = 24


def check_learner(learner: object, **options: Any) -> None:
    """Play a learner through whole episodes, and raise a `PlayerError` that says what to fix.

    `learner` is anything that `--learner` takes, or a class. `options` describe the problem.
    """
    problem, player = make_problem(**{"horizon": 256, **options}), load_learner(learner).player
    # The first check's attack presses the learner against K's wall, and the second's follows it.
    vet_learner(player, problem)
    CheckGame.of(problem, player, problem.family.default_attack).check(f"The learner {player.name}")


def check_adversary(adversary: object, **options: Any) -> None:
    """Play an adversary through whole episodes, and raise a `PlayerError` that says what to fix."""
    problem, player = make_problem(**{"horizon": 256, **options}), load_adversary(adversary).player
    vet_adversary(player, problem)
    CheckGame.of(problem, "idle", player).match().play().game.ledger.best_point()


def vet_learner(
    learner: Learner[Any],
    problem: Problem,
    rounds: int | None = None,
    reimported: Player | None = None,
) -> None:
    """Check the learner over the whole horizon, unless `rounds` cuts that short."""
    family, player = problem.family, f"The learner {learner.name}"
    check_plays_without_mu(problem, learner)
    steady = CheckGame.of(problem, learner, family.steady_attack, rounds)
    steady.check(player, reimported=reimported)
    if learner.feedback == "one-point":
        random = CheckGame.of(problem, learner, family.random_attack, rounds)
        centers, queries = _opening(steady.match())
        other_centers, other_queries = _opening(random.match())
        center_moves = np.ptp([*centers, *other_centers], axis=0).any()
        if not center_moves and (queries != other_queries).any():
            raise PlayerError(
                f"{player} moves its queries with the losses, but never its center, which blinds "
                "the adversary. Set self.center in tell(), to the point that ask() explores around."
            )


def vet_adversary(
    adversary: Attack, problem: Problem, rounds: int | None = None, reimported: Player | None = None
) -> None:
    game = CheckGame.of(problem, SameDirections(), adversary, rounds)
    game.check(f"The adversary {adversary.name}", reimported=reimported)


class SameDirections(Shamir):
    """A learner that needs no μ, and takes the same directions in every episode."""

    def probe(self, state: Any, t: int, stream: Stream) -> Pair:
        return super().probe(state, t, Stream(stream.key, 0 * stream.episodes))


def _opening(match: Match) -> tuple[Array, Array]:
    """The centres and the queries of the first rounds."""
    rounds = range(1, min(_SHORT_PLAY, match.problem.horizon) + 1)
    moves = [(match.play(t).center.copy(), match.probe.points[0].copy()) for t in rounds]
    centers, queries = zip(*moves, strict=True)
    return np.array(centers), np.array(queries)


def check_loss(loss: str | None = None, **options: Any) -> None:
    """Spot-check a family's G, μ and gradients: `check_loss("ridge", data=..., target=...)`."""
    problem = make_problem(**{"horizon": 256, "loss": loss, **options})
    match = CheckGame.of(problem, "idle", problem.family.random_attack).match(range(64))
    for t in range(1, min(problem.horizon, 16)):
        if fault := spot_check(match.play(t).loss, 64, t):
            raise InputError(f"The family {loss} fails its check: {fault[1]}")
